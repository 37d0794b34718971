"""Metrics of ordered classes. They share the error, the bias and the rank correlation with number_metrics.py."""

from typing import TYPE_CHECKING

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics import MeanMetric
from reportgen.stats.number_metrics import absolute_errors, errors_of

if TYPE_CHECKING:
    from reportgen.stats.tally import Tally

_ONE = 1 + 1e-9  # 1.1 − 0.1 is not quite 1


def _kappa(disagreement: Array, truth: Array, predicted: Array, squares: Array) -> Array:
    by_chance = squares - 2 * truth * predicted
    return np.where(by_chance.real > 1e-12 * squares.real, 1 - ratio(disagreement, by_chance), np.nan)


@MeanMetric(
    "Quadratic kappa", "Agreement beyond chance, in which a far miss counts for much more than a near one.",
    "1 − mean of (prediction − truth)² / the same if the two were unrelated", lowest=-1, interval="fisher-z",
    applies=lambda problem: bool(problem.scale), from_means=_kappa, trivial=lambda tally: np.zeros(tally.count),
    undefined="Every row has the same true and predicted class, so chance agrees as well.", of_numbers=True,
)  # fmt: skip
def quadratic_kappa(rows: Rows, options: StatisticsOptions) -> list[Array]:
    assert rows.predicted is not None
    return [errors_of(rows) ** 2, rows.truth, rows.predicted, rows.truth**2 + rows.predicted**2]


def _has_near_and_far(problem: Problem) -> bool:
    """On 10, 20 and 30 no mistake is within one, and from 0 to 1 all are."""
    return bool(problem.scale) and np.diff(problem.scale).min() <= _ONE < np.ptp(problem.scale)


def _best_constant(tally: "Tally") -> Array:
    is_near = np.abs(np.subtract.outer(tally.problem.scale, tally.problem.scale)) <= _ONE
    return np.minimum((tally.support @ is_near).max(axis=1) / tally.weight, 1)


@MeanMetric(
    "Within one", "The share of rows that are right, or off by at most one.", "share of |prediction − truth| ≤ 1",
    percent=True, interval="wilson", mean_of_rows=True, applies=_has_near_and_far, trivial=_best_constant,
    of_numbers=True, is_share=True,
)  # fmt: skip
def within_one(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return [(absolute_errors(rows) <= _ONE).astype(float)]
