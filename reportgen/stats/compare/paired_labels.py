"""Differences in label metrics between two models, from the joint table (truth, model, baseline)."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Pair
from reportgen.stats.arithmetic import kish, ratio_or
from reportgen.stats.compare.differences import Uncertainties, Uncertainty, normal_uncertainty
from reportgen.stats.metrics.label_figures import (
    Figure,
    Slopes,
    cell_slopes,
    class_figures,
    occurring,
    part_of,
    summary_figures,
    summary_slopes,
)
from reportgen.stats.metrics.score_figures import Moments
from reportgen.stats.tally.outcomes import Outcomes, count_outcomes
from reportgen.stats.tally.tables import CELLS, FN, FP, TN, TP, Table, Tabulator, table_of, tabulator_of
from reportgen.stats.uncertainty.class_intervals import rarer_side
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters, DesignEffect
from reportgen.stats.uncertainty.influence import Noise
from reportgen.stats.uncertainty.intervals import span_of
from reportgen.stats.uncertainty.significance import mcnemar_p, student_p, tango

# A class's joint table splits each of the model's cells by the baseline's answer.
_OWN_CELL, _BASELINE_ANSWER = np.divmod(np.arange(3 * CELLS), 3)
_BASELINE_CELL = _OWN_CELL // 3 * 3 + _BASELINE_ANSWER


def _class_count(pair: Pair) -> int:
    return max(len(pair.model.problem.classes), int(pair.translation.max()) + 1)


def _label_columns(pair: Pair, cut: slice) -> list[Array]:
    """The truth and both models' predictions in one numbering, whose last index is no answer."""
    rows, classes = pair.model.rows.view(cut), _class_count(pair)
    own, theirs = rows.predicted, pair.baseline.rows.view(cut).predicted
    assert own is not None and theirs is not None
    if theirs.ndim == 2:
        return [rows.truth, own, theirs[np.argsort(pair.translation)]]
    index_type = np.min_scalar_type(classes)
    if classes > pair.model.problem.no_answer:
        own = np.append(np.arange(pair.model.problem.no_answer), classes).astype(index_type)[own]
    return [rows.truth, own, np.append(pair.translation, classes).astype(index_type)[theirs]]


def _joint_outcomes(pair: Pair) -> Outcomes:
    blocks = (
        count_outcomes(_label_columns(pair, cut), _class_count(pair), pair.model.rows.view(cut).weights)
        for cut in pair.model.cuts()
    )
    return reduce(add, blocks)


def _normal(figure: Figure, value: float, noise: Noise, confidence: float) -> Uncertainty:
    found, most = normal_uncertainty(value, noise, confidence), span_of(figure.metric)
    return replace(found, low=max(found.low, -most), high=min(found.high, most))


def _mcnemar(change: Array, weight: Array, square: Array, noise: Noise, confidence: float) -> Uncertainty:
    """`change` is 1 for the kinds of row that only the model hits, and −1 for those that only the baseline does."""
    differs, trials = np.abs(change) > 0.5, weight.sum()
    counted = differs if weight[differs].any() else weight > 0
    typical_weight = square[counted].sum() / weight[counted].sum()
    gained, lost = (weight[sign * change > 0.5].sum() / typical_weight for sign in (1, -1))
    pairs, widening = trials / typical_weight, noise.effect.widening(confidence)
    low, high = tango(gained / widening, lost / widening, pairs / widening, confidence)
    p = mcnemar_p(gained, lost)
    if noise.effect != INDEPENDENT:
        p = max(p, student_p((gained - lost) / pairs, noise.error, noise.effect.degrees))
    is_even = math.isclose(pairs, kish(trials, square.sum()), rel_tol=1e-9)
    return Uncertainty(low, high, "tango-mcnemar" if is_even else "tango-mcnemar-weighted", p)


@dataclass(frozen=True)
class _Joint:
    outcomes: Outcomes
    clusters: Clusters | None
    row_outcomes: Array | None  # with clusters
    options: StatisticsOptions

    @cached_property
    def both(self) -> Tabulator:
        return tabulator_of(self.outcomes, 1, 2)

    @cached_property
    def each(self) -> list[Tabulator]:
        return [tabulator_of(self.outcomes, model) for model in (1, 2)]

    @cached_property
    def tables(self) -> list[Table]:
        return [tabulator.table(self.outcomes.weight) for tabulator in self.each]

    @cached_property
    def cells(self) -> tuple[Array, Array]:
        """Each class's joint table, as weights and as squared weights."""
        return self.both.cell_sums(self.outcomes.weight), self.both.cell_sums(self.outcomes.square)

    @cached_property
    def typical_weights(self) -> Array:
        """Of each class's negatives, and of its positives."""
        weight, square = (sums.reshape(2, -1, self.outcomes.classes).sum(axis=1) for sums in self.cells)
        return ratio_or(square, weight, 0)

    def unseen_variance(self, slopes: Sequence[Array], correct: float = 0) -> Array:
        """For each class's negatives and positives, what one more row would add that only one model gets right.

        Models that happen to agree on every row of a small sample may yet differ.
        """
        jumps = [np.array([each[TN] - each[FP], each[TP] - each[FN]]) + correct for each in slopes]
        return np.mean(np.square(jumps), axis=0) * self.typical_weights**2


def _class_uncertainties(joint: _Joint, figures: Sequence[Figure], indices: Sequence[int]) -> dict[int, Uncertainties]:
    weight, square = joint.cells
    by_name = {figure.name: figure for figure in figures}
    values, changes, variances = {}, {}, {}
    for figure in figures:
        own, theirs = (cell_slopes(figure.value, table) for table in joint.tables)
        values[figure.name] = figure.value(joint.tables[0]) - figure.value(joint.tables[1])
        changes[figure.name] = own[_OWN_CELL] - theirs[_BASELINE_CELL]
        unseen = joint.unseen_variance([own, theirs]).sum(axis=0)
        variances[figure.name] = (changes[figure.name] ** 2 * square).sum(axis=0) + unseen
    counted = {figure.name: figure.compute(table_of(np.eye(CELLS))) for figure in figures if figure.shared_trials}

    found: dict[int, Uncertainties] = {index: {} for index in indices}
    for index in indices:
        by_cluster = None
        if joint.clusters is not None:
            by_cluster = joint.clusters.by_cell(joint.both.cells_of(index)[joint.row_outcomes], 3 * CELLS)
        for name in (name for name in values if not math.isnan(values[name][index])):
            is_trial = counted[name][1][_OWN_CELL] > 0 if name in counted else None
            effect = INDEPENDENT
            if by_cluster is not None:
                among = rarer_side(by_cluster.cell_rows) if is_trial is None else is_trial
                effect = by_cluster.effect(changes[name][:, index], among)
            noise = Noise(Moments(variances[name][index]), effect)
            if is_trial is None:
                found[index][name] = _normal(by_name[name], values[name][index], noise, joint.options.confidence)
                continue
            change = counted[name][0][_OWN_CELL] - counted[name][0][_BASELINE_CELL]
            trials = change[is_trial], weight[is_trial, index], square[is_trial, index]
            found[index][name] = _mcnemar(*trials, noise, joint.options.confidence)
    return found


def _summary_uncertainty(joint: _Joint, figures: Sequence[Figure]) -> Uncertainty | None:
    """`figures` is one summary, as each of the two models defines it."""
    outcomes, confidence = joint.outcomes, joint.options.confidence
    value = (figures[0].value(joint.tables[0]) - figures[1].value(joint.tables[1])).item()
    if math.isnan(value):
        return None

    def change_in(slopes: Sequence[Slopes]) -> Array:
        return slopes[0].by_outcome(joint.each[0]) - slopes[1].by_outcome(joint.each[1])

    slopes = [summary_slopes(figure.value, table) for figure, table in zip(figures, joint.tables, strict=True)]
    change = change_in(slopes)
    effect: DesignEffect = joint.clusters.effect(change[joint.row_outcomes]) if joint.clusters else INDEPENDENT
    unseen = joint.unseen_variance([each.by_cell for each in slopes], slopes[0].by_correct)[1].mean()
    if figures[0].metric.better == "neither":  # a share of the rows, which being right does not move
        unseen = 0
    noise = Noise(Moments(change**2 @ outcomes.square + unseen), effect)
    result = figures[0].compute(joint.tables[0])
    if not (figures[0].shared_trials and isinstance(result, tuple)):
        return _normal(figures[0], value, noise, confidence)
    hits = change_in([summary_slopes(part_of(figures[0], "hits"), table) for table in joint.tables])
    return _mcnemar(hits, outcomes.weight, outcomes.square, noise, confidence)


def label_uncertainty(
    pair: Pair, clusters: Clusters | None, options: StatisticsOptions, only: Collection[str] | None = None
) -> tuple[Uncertainties, dict[int, Uncertainties]]:
    """Overall, and by class. With `only`, those overall figures alone."""
    problem, outcomes = pair.model.problem, _joint_outcomes(pair)
    row_outcomes = outcomes.of_rows(_label_columns(pair, slice(None))) if clusters else None
    joint = _Joint(outcomes, clusters, row_outcomes, options)
    own, theirs = (summary_figures(problem, occurring(each.table(outcomes.rows)), options) for each in joint.each)
    of_class = class_figures(options)
    by_class = {} if only else _class_uncertainties(joint, of_class, range(len(problem.classes)))

    if problem.task == "binary":
        # Every summary is then a function of the positive class's own table.
        figures = {figure.name: figure.of_each_class() for figure in own} | {f.name: f for f in of_class}
        known = by_class.get(1, {})
        wanted = [figure for name, figure in figures.items() if name in (only or figures) and name not in known]
        return known | _class_uncertainties(joint, wanted, [1])[1], by_class
    summaries = {
        both[0].name: _summary_uncertainty(joint, both)
        for both in zip(own, theirs, strict=True)
        if only is None or both[0].name in only
    }
    return {name: found for name, found in summaries.items() if found is not None}, by_class
