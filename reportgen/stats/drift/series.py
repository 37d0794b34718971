"""A figure in each of several periods, with what a test of its change needs. Two samples are two periods."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Predictions, Problem
from reportgen.stats.arithmetic import ratio, ratio_or
from reportgen.stats.drift.samples import weights_of
from reportgen.stats.tally.score_tables import members


@dataclass(frozen=True)
class DatedRows:
    rows: Predictions  # all with a true label
    period: Array
    periods: int

    @cached_property
    def weights(self) -> Array:
        return weights_of(self.rows)

    def sums(self, amounts: Array) -> Array:
        return np.bincount(self.period, amounts, self.periods)


@dataclass(frozen=True)
class Series:
    """NaN in the periods that cannot define the figure."""

    metric: str
    dated: DatedRows
    values: Array
    # Each row's influence on its own period's value, times its weight. It is taken about the value of all periods,
    # since a test supposes them alike, and a period with one event would otherwise show no variance.
    influence: Array
    noise: Array  # proportional to each period's variance, and known without looking at its errors

    @cached_property
    def defined(self) -> Array:
        return np.flatnonzero(np.isfinite(self.values) & (self.noise > 0))

    @cached_property
    def own_variances(self) -> Array:
        return self.dated.sums(self.influence**2)[self.defined]

    @cached_property
    def pooled_variances(self) -> Array:
        noise = self.noise[self.defined]
        return noise * np.average(self.own_variances / noise, weights=1 / noise)


@dataclass(frozen=True)
class _ClassFigure:
    """One class's figure in each period: the mean credit of the rows on any one of its sides."""

    credit: Array
    sides: tuple[Array, ...]  # which rows are in the class; for an AUC, also which are not


def _mean_over_classes(metric: str, dated: DatedRows, figures: Iterable[_ClassFigure]) -> Series:
    """A class that a period lacks is left out there, and does not move the mean by being easy or hard."""
    levels, influence = [], np.zeros(len(dated.rows))
    departures, noise, classes = np.zeros((3, dated.periods))
    for figure in figures:
        weights = [dated.weights * side for side in figure.sides]
        totals = [dated.sums(side) for side in weights]
        occurs = np.all(np.array(totals) > 0, axis=0)
        if occurs.sum() < 2:
            continue
        values = ratio_or(dated.sums(weights[0] * figure.credit), totals[0], 0)
        level = float(np.average(values[occurs], weights=totals[0][occurs]))
        for side, total in zip(weights, totals, strict=True):
            shares = side * ratio_or(occurs, total, 0)[dated.period]
            influence += shares * (figure.credit - level)
            noise += dated.sums(shares**2) * level * (1 - level)
        levels.append(level)
        departures += np.where(occurs, values - level, 0)
        classes += occurs
    values = np.clip(np.mean(levels or [np.nan]) + ratio(departures, classes), 0, 1)
    return Series(metric, dated, values, ratio_or(influence, classes[dated.period], 0), ratio_or(noise, classes**2, 0))


def _placements(dated: DatedRows, scores: Array, positive: Array) -> Array:
    """The share of its period's other class that each row is rightly ordered against. Ties count half."""
    order = np.argsort(scores)
    order = order[np.argsort(dated.period[order], kind="stable")]
    period, scores, positive, weights = (each[order] for each in (dated.period, scores, positive, dated.weights))
    starts_tie = np.concatenate([[True], (period[1:] != period[:-1]) | (scores[1:] != scores[:-1])])
    tie, tie_period = np.cumsum(starts_tie) - 1, period[starts_tie]

    def share_below(side: Array) -> Array:
        tied = np.bincount(tie, weights * side)
        totals = np.bincount(tie_period, tied, dated.periods)
        earlier = np.cumsum(totals) - totals
        return ratio_or(np.cumsum(tied) - tied / 2 - earlier[tie_period], totals[tie_period], 0)[tie]

    placements = np.empty(len(order))
    placements[order] = np.where(positive, share_below(~positive), 1 - share_below(positive))
    return placements


def ranking_series(dated: DatedRows, problem: Problem) -> Series:
    def figures(scores: Array) -> Iterator[_ClassFigure]:
        for column, values in enumerate(scores):
            positive = members(dated.rows.truth, column, len(scores))
            yield _ClassFigure(_placements(dated, values, positive), (positive, ~positive))

    assert dated.rows.scores is not None
    metric = "roc_auc" if problem.task == "binary" else "roc_auc_macro"
    return _mean_over_classes(metric, dated, figures(dated.rows.scores))


def label_series(dated: DatedRows, problem: Problem) -> Series:
    """Balanced accuracy, the mean of the classes' recalls."""
    truth, right = dated.rows.truth, dated.rows.truth == dated.rows.predicted
    if problem.task == "multilabel":
        figures = (
            _ClassFigure(hits, (has == side,)) for has, hits in zip(truth, right, strict=True) for side in (True, False)
        )
        return _mean_over_classes("balanced_accuracy_macro", dated, figures)
    figures = (_ClassFigure(right, (truth == index,)) for index in np.unique(truth))
    return _mean_over_classes("balanced_accuracy", dated, figures)


def calibration_series(dated: DatedRows, counted: Array) -> Series:
    """Observed over expected events of a binary model, in the periods that `counted` marks."""
    assert dated.rows.scores is not None
    happened, stated, weights = dated.rows.truth, dated.rows.scores[0], dated.weights * counted[dated.period]
    observed, expected = dated.sums(weights * happened), dated.sums(weights * stated)
    expected[expected < 1e-100] = 0
    risks = stated * ratio_or(observed.sum(), expected.sum(), 0)
    levers = ratio_or(weights, expected[dated.period], 0)
    noise = dated.sums(levers**2 * risks * (1 - np.minimum(risks, 0.95)))
    return Series("oe_ratio", dated, ratio(observed, expected), levers * (happened - risks), noise)


def skill_series(dated: DatedRows, problem: Problem, by_scores: bool, by_labels: bool) -> list[Series]:
    """The figures that do not move with the classes' shares, as far as two periods define them."""
    found = []
    if by_scores:
        found.append(ranking_series(dated, problem))
    if by_labels:
        found.append(label_series(dated, problem))
    return [series for series in found if len(series.defined) > 1]
