"""Metrics that read all the classes' scores together."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Predictions, concatenate
from reportgen.stats.arithmetic import bessel, kish, ratio_or
from reportgen.stats.metrics.catalog import MulticlassMetric
from reportgen.stats.metrics.measures import Measure, undefined
from reportgen.stats.tally.cases import Cases
from reportgen.stats.tally.levels import level_of
from reportgen.stats.tally.score_tables import ExactScores
from reportgen.stats.tally.tally import Tally


@dataclass(frozen=True)
class _Misorderings:
    """For one class's scores: how much a row at each level is misordered against. Every class weighs 1 in all."""

    column: int
    anchors: Array
    table: Array  # for rows outside the class, then inside it

    def of(self, truth: Array, scores: Array) -> Array:
        return self.table.take(level_of(self.anchors, scores) + self.table.shape[1] * (truth == self.column))


def _misorderings(column: int, scores: Array, truth: Array, balanced: Array) -> tuple[_Misorderings, Array]:
    """The table, and every row's entry in it."""
    own = truth == column
    anchors = np.unique(scores[own])
    levels = 2 * len(anchors) + 1
    places = level_of(anchors, scores) + levels * own
    others, members = np.bincount(places, balanced, 2 * levels).reshape(2, levels)
    members_below = np.cumsum(members) - members / 2
    others_above = np.cumsum(others[::-1])[::-1] - others / 2
    table = np.stack([members_below, others_above])
    return _Misorderings(column, anchors, table), table.take(places)


@MulticlassMetric(
    "ROC AUC, one against one", "ROC AUC averaged over all pairs of classes, whatever their sizes.",
    "Hand and Till's M", interval="mean-area",
)  # fmt: skip
def roc_auc_ovo(tally: Tally, options: StatisticsOptions) -> Measure[Cases]:
    if not isinstance(tally.scores, ExactScores):
        return undefined("It needs exact score tables, and this many scores are binned.")
    support = tally.by_class(tally.outcomes.weight)
    present = np.flatnonzero(support).tolist()
    if len(present) < 2:
        return undefined("All rows are of one class, so there is no pair to compare.")
    blocks, pairs = tally.scores.blocks, len(present) * (len(present) - 1)
    rows = concatenate([Predictions(block.truth, weights=block.weights) for block in blocks])
    per_weight = ratio_or(1, support, 0)
    balanced = per_weight[rows.truth] * (1 if rows.weights is None else rows.weights)
    tables, misordered = [], np.zeros(len(rows))
    for column in present:
        scores = np.concatenate([block.scores[column] for block in blocks if block.scores is not None])
        table, entries = _misorderings(column, scores, rows.truth, balanced)
        tables.append(table)
        misordered += entries
    class_means = np.bincount(rows.truth, balanced * misordered, len(support))
    scale = per_weight / pairs * np.sqrt(bessel(kish(support, tally.by_class(tally.outcomes.square))))
    by_block = list(zip(blocks, np.split(misordered, np.cumsum(list(map(len, blocks)))), strict=False))

    def entries_of(truth: Array, scores: Array) -> Array:
        for block, entries in by_block:
            if block.scores is scores:
                return entries
        # A paired comparison cuts the rows into other blocks.
        return reduce(add, (table.of(truth, scores[table.column]) for table in tables))

    def influence(cases: Cases) -> Array:
        assert cases.rows is not None and cases.rows.scores is not None
        return (class_means[cases.truth] - entries_of(cases.truth, cases.rows.scores)) * scale[cases.truth]

    # Each misordered pair of rows was counted from both of its ends.
    return Measure(float(np.clip(1 - class_means.sum() / (2 * pairs), 0, 1)), influence, trivial=0.5)


@MulticlassMetric(
    "Top-{k} accuracy", "The share of rows whose true class is among the {k} highest scores.",
    "rows with the truth in the top k / rows", percent=True, interval="wilson", mean_of_rows=True,
)  # fmt: skip
def top_k_accuracy(tally: Tally, options: StatisticsOptions) -> Measure[Cases]:
    k, weight = options.top_k_for(tally.outcomes.classes), tally.weight
    value = min(tally.in_top_k / weight, 1)
    commonest = np.sort(tally.by_class(tally.outcomes.weight))[-k:].sum()
    return Measure(value, lambda cases: (cases.top_k_credit(k) - value) / weight, commonest / weight)
