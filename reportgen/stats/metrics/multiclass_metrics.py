"""Metrics that read all the classes' scores together."""

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Predictions, Problem, concatenate
from reportgen.report.records import Estimate
from reportgen.stats.metrics.catalog import metric
from reportgen.stats.tally.ranking import pile_of
from reportgen.stats.tally.score_tables import ExactScores
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import average_of, estimate, kish, newcombe, ratio, wilson


@metric(
    "tally", "ROC AUC, one against one", "ROC AUC averaged over all pairs of classes, whatever their sizes.",
    "Hand and Till's M",
)  # fmt: skip
def roc_auc_ovo(tally: Tally, problem: Problem, options: StatisticsOptions) -> Estimate:
    if not isinstance(tally.scores, ExactScores):
        return Estimate(undefined="It needs exact score tables, and this many scores are binned.")
    support = tally.by_class(tally.outcomes.weight)
    present = np.flatnonzero(support)
    if len(present) < 2:
        return Estimate(undefined="All rows are of one class, so there is no pair to compare.")
    blocks = tally.scores.blocks
    rows = concatenate([Predictions(block.truth, weights=block.weights) for block in blocks])
    # The mean over pairs is each class against the rest, with every other class weighted equally.
    balanced = (1 if rows.weights is None else rows.weights) * np.nan_to_num(ratio(1, support))[rows.truth]
    squares = np.bincount(rows.truth, balanced**2, len(support))
    others = len(present) - 1
    members = []
    for column in present:
        scores = np.concatenate([block.scores[column] for block in blocks if block.scores is not None])
        own = rows.truth == column
        positives = pile_of(scores[own], balanced[own])
        contested = np.flatnonzero((scores >= positives.scores[0]) & ~own)
        beaten = (positives.more_than(scores[contested]) + positives.at_least(scores[contested])) / 2
        auc = float(np.clip(1 - balanced[contested] @ (1 - beaten / positives.total) / others, 0, 1))
        negatives = float(kish(others, squares.sum() - squares[column]))
        low, high = newcombe(auc, positives.size, negatives, options.confidence)
        members.append(estimate(auc, low, high, "newcombe", trivial=0.5))
    return average_of(members, [1] * len(members), share_rows=False)


@metric(
    "tally", "Top-{k} accuracy", "The share of rows whose true class is among the {k} highest scores.",
    "rows with the truth in the top k / rows", percent=True,
)  # fmt: skip
def top_k_accuracy(tally: Tally, problem: Problem, options: StatisticsOptions) -> Estimate:
    value = min(tally.in_top_k / tally.weight, 1)
    commonest = np.sort(tally.by_class(tally.outcomes.weight))[-options.top_k_for(len(problem.classes)) :].sum()
    low, high = wilson(value, tally.size, options.confidence)
    return estimate(value, low, high, "wilson", trivial=commonest / tally.weight)
