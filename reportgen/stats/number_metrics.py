"""Metrics of predicted numbers. The trivial model answers the constant that suits each: the mean, or the median."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics import MeanMetric, Measure, WholeMetric
from reportgen.stats.moments import doubled_ranks
from reportgen.stats.samples import Sample
from reportgen.stats.significance import z_value

if TYPE_CHECKING:
    from reportgen.stats.tally import Tally

_ONE_VALUE = "Every row has the same true value, so a constant is already perfect."
_NEAR_ZERO = 0.02  # of the median truth
_RANK_LEVELS = 1 << 14
_AT_ONCE = 1 << 16


def _is_regression(problem: Problem) -> bool:
    return problem.task == "regression"


def _has_distances(problem: Problem) -> bool:
    return _is_regression(problem) or bool(problem.scale)


def errors_of(rows: Rows) -> Array:
    return rows.predicted - rows.truth


def absolute_errors(rows: Rows) -> Array:
    return np.abs(errors_of(rows))


def _kept_rows(tally: "Tally") -> Sample:
    assert tally.sample is not None
    return tally.sample


def _answering_the_median(sample: Sample, tally: "Tally") -> Rows:
    return replace(tally.problem.as_numbers(sample.rows), predicted=sample.parts.spread(tally.median_truth))


@dataclass(eq=False, kw_only=True)
class _MeanOfErrors(MeanMetric):
    """Unless it states a trivial figure, that is what it makes of always answering the median."""

    applies: Callable[[Problem], bool] | None = field(default=_is_regression)
    of_numbers: bool = True

    def measure(self, tally: "Tally") -> Measure[Sample]:
        found = super().measure(tally)
        return found if self.trivial else replace(found, trivial=self._of_the_median(tally))

    def _of_the_median(self, tally: "Tally") -> Array:
        def terms(piece: Sample) -> Array:
            return np.array(self.compute(_answering_the_median(piece, tally), tally.options))

        return self.combination(tally.problem)(*_kept_rows(tally).means(terms))


@_MeanOfErrors(
    "Mean absolute error", "How far a prediction is from the truth, on average (MAE).", "mean of |prediction − truth|",
    better="lower", highest=None, in_units=True, interval="skewed-mean", mean_of_rows=True, applies=_has_distances,
)  # fmt: skip
def mae(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return [absolute_errors(rows)]


def _spread_of_truth(tally: "Tally") -> Array:
    assert tally.target is not None
    return np.sqrt(tally.target.variance)


@_MeanOfErrors(
    "Root mean squared error", "A typical error, in which large ones count for more (RMSE).",
    "√ mean of (prediction − truth)²", better="lower", highest=None, in_units=True, interval="log-of-loss",
    from_means=np.sqrt, trivial=_spread_of_truth,
)  # fmt: skip
def rmse(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return [errors_of(rows) ** 2]


def _widening_for_a_sample(tally: "Tally") -> Array:
    """Where only a sample of the rows is kept, this gives an influence the variance of a figure from that sample."""
    return np.sqrt(tally.rows_per_kept_row)


@WholeMetric(
    "Median absolute error", "Half of the predictions are within this of the truth.",
    "median of |prediction − truth|", better="lower", highest=None, in_units=True, interval="order-statistics",
    applies=_is_regression,
)  # fmt: skip
def median_absolute_error(tally: "Tally") -> Measure[Sample]:
    sample, scale = _kept_rows(tally), _widening_for_a_sample(tally)
    reach = z_value(tally.options.confidence) * scale / (2 * np.sqrt(tally.size))
    # The outer shares lie half a row further out, since a count moves in whole rows.
    shares = np.clip(0.5 + np.outer(reach + 0.25 * scale**2 / tally.size, [-1, 0, 1]), 0, 1)
    low, median, high = sample.quantiles(lambda piece: absolute_errors(piece.rows), shares)
    (trivial,) = sample.quantiles(lambda piece: absolute_errors(_answering_the_median(piece, tally)), shares[:, 1:2])
    # One over the errors' density at their median, which the distance between the limits shows.
    lever = (high - low) / (shares[:, 2] - shares[:, 0]) * scale / tally.weight

    def influence(piece: Sample) -> Array:
        is_above = absolute_errors(piece.rows) > piece.parts.spread(median)
        return (is_above - 0.5) * piece.parts.spread(lever)

    return Measure(median, influence, trivial, limits=np.array([low, high]))


@_MeanOfErrors(
    "Bias", "Ideally 0. Above 0 the predictions are too high on average; below, too low.",
    "mean of (prediction − truth)", better="neither", lowest=None, highest=None, in_units=True, interval="student",
    mean_of_rows=True, trivial=lambda tally: np.zeros(tally.count), applies=_has_distances,
)  # fmt: skip
def bias(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return [errors_of(rows)]


def _skill(loss: Callable[[Array], Array], total: Array, constant: Array, its_total: Array) -> Measure[Sample]:
    """The share of a constant's loss that the model removes. The best constant's own noise has no say in that."""
    left = ratio(total, its_total)

    def influence(piece: Sample) -> Array:
        rows, spread = piece.rows, piece.parts.spread
        return (spread(left) * loss(rows.truth - spread(constant)) - loss(errors_of(rows))) / spread(its_total)

    return Measure(1 - left, influence, 0, _ONE_VALUE)


@WholeMetric(
    "R²", "How much of the squared error of always answering the mean the model removes. Under 0, it does worse.",
    "1 − mean squared error / variance of the truth", lowest=None, interval="log-of-loss", applies=_is_regression,
)  # fmt: skip
def r2(tally: "Tally") -> Measure[Sample]:
    assert tally.target is not None
    return _skill(np.square, tally.sums["rmse"][0], tally.target.mean, tally.target.variance * tally.weight)


@WholeMetric(
    "D²", "How much of the absolute error of always answering the median the model removes.",
    "1 − mean absolute error / that of the median", lowest=None, interval="log-of-loss", applies=_is_regression,
)  # fmt: skip
def d2(tally: "Tally") -> Measure[Sample]:
    sample = _kept_rows(tally)
    own = sample.means(lambda piece: absolute_errors(piece.rows))
    constant = sample.means(lambda piece: absolute_errors(_answering_the_median(piece, tally)))
    weight = tally.weight / _widening_for_a_sample(tally)
    return _skill(np.abs, own * weight, tally.median_truth, constant * weight)


@_MeanOfErrors(
    "Weighted absolute % error", "All the errors as a share of all the true values (WAPE).",
    "Σ |prediction − truth| / Σ |truth|", better="lower", percent=True, highest=None, interval="skewed-mean",
    from_means=ratio, undefined="Every true value is 0, so no error is a share of it.",
)  # fmt: skip
def wape(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return [absolute_errors(rows), np.abs(rows.truth)]


class _MeanOfShares(_MeanOfErrors):
    """Where a truth can come near 0, the shares have no mean in the population, and any interval would be false."""

    def measure(self, tally: "Tally") -> Measure[Sample]:
        assert tally.target is not None
        found, median = super().measure(tally), tally.median_truth
        least = np.where(median > 0, tally.target.lowest, -tally.target.highest)  # in the median's direction
        has_a_mean = least > _NEAR_ZERO * np.abs(median)

        def influence(piece: Sample) -> Array:
            return np.where(piece.parts.spread(has_a_mean), found.influence(piece), np.nan)

        return replace(found, influence=influence)


@_MeanOfShares(
    "Mean absolute % error", "Each error as a share of its true value, on average (MAPE). Small truths sway it.",
    "mean of |prediction − truth| / |truth|", better="lower", percent=True, highest=None, interval="skewed-mean",
    mean_of_rows=True, undefined="A true value is 0, and no error is a share of that. Read WAPE instead.",
)  # fmt: skip
def mape(rows: Rows, options: StatisticsOptions) -> list[Array]:
    shares = ratio(absolute_errors(rows), np.abs(rows.truth))
    return [shares if rows.weights is None else np.where(rows.weights > 0, shares, 0)]


def _rank_correlation(ranks: list[Array], weights: Array | None, influence: Array) -> float:
    """Of one part, from two columns' doubled ranks. It fills `influence` in."""
    total = len(influence) if weights is None else weights.sum()
    count = min(8 * len(influence), _RANK_LEVELS)

    def chunks() -> Iterator[tuple[slice, Array, Array]]:
        """Some rows, their two ranks from −0.5 to 0.5, and their shares of the weight."""
        for start in range(0, len(influence), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            centred = np.array([each[some] for each in ranks]) / (2 * total) - 0.5
            yield some, centred, np.full(centred.shape[1], 1 / total) if weights is None else weights[some] / total

    def levels(centred: Array) -> Array:
        return np.minimum(((centred + 0.5) * count).astype(np.intp), count - 1)

    products = np.sum([(centred * shares) @ centred.T for _, centred, shares in chunks()], axis=0)
    if products.diagonal().min() < 1e-20:
        return np.nan
    spreads = np.sqrt(products.diagonal())[:, None]
    value = float(np.clip(products[0, 1] / spreads.prod(), -1, 1))
    # A row also raises the rank of every row above it. These are the slopes by those ranks, summed by level.
    slopes = np.zeros((2, count))
    for some, centred, shares in chunks():
        first, second = standard = centred / spreads
        influence[some] = first * second - value * (first**2 + second**2) / 2
        pulls = (standard[::-1] - value * standard) / spreads * shares
        slopes += [np.bincount(level, pull, count) for level, pull in zip(levels(centred), pulls, strict=True)]
    from_above = slopes[:, ::-1].cumsum(axis=1)[:, ::-1] - slopes / 2
    for some, centred, _ in chunks():
        influence[some] += np.take_along_axis(from_above, levels(centred), axis=1).sum(axis=0)
    return value


@WholeMetric(
    "Rank correlation", "How well the predictions order the rows, whatever their scale (Spearman's).",
    "correlation of the ranks of prediction and truth", lowest=-1, interval="fisher-z", applies=_has_distances,
)  # fmt: skip
def spearman(tally: "Tally") -> Measure[Sample]:
    sample = _kept_rows(tally)
    columns = (lambda piece: piece.rows.truth), (lambda piece: piece.rows.predicted)
    ranks = [[doubled_ranks(values, weights) for _, values, weights in sample.by_part(column)] for column in columns]
    value, influence, scale = (
        np.full(tally.count, np.nan),
        np.zeros(len(sample)),
        _widening_for_a_sample(tally) / tally.weight,
    )
    for (part, rows, weights), *own in zip(sample.weighted_parts(), *ranks, strict=True):
        value[part] = _rank_correlation(own, weights, influence[rows])
        influence[rows] *= scale[part]
    reason = "Every row has the same true value, or the same prediction, so there is no order to compare."
    return Measure(value, lambda piece: influence[piece.span], 0, reason)
