"""Interval methods that belong to no one metric. docs/methods.md gives the reasons."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records import Estimate
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics.catalog import Metric


class Interval(NamedTuple):
    """The limits are numbers, or arrays of them."""

    low: Any
    high: Any
    method: str


NO_INTERVAL = Interval(math.nan, math.nan, "")


@cache
def z_value(confidence: float) -> float:
    return NormalDist().inv_cdf(0.5 + confidence / 2)


def t_value(confidence: float, degrees: float) -> float:
    """Student's quantile by Fisher's expansion, within 0.5% from four degrees up. SciPy's is slow to import."""
    z = z_value(confidence)
    if math.isinf(degrees):
        return z
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / float(degrees) ** power for power, term in enumerate(terms, 1))


def _wilson_of_one(share: float, size: float, confidence: float) -> tuple[float, float]:
    pull = z_value(confidence) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return centre - half, centre + half


def wilson(share: Any, size: Any, confidence: float) -> tuple[Any, Any]:
    if isinstance(share, float) and isinstance(size, float) and 0 < share < 1 and size > 0:
        return _wilson_of_one(float(share), float(size), confidence)  # ten times as fast as NumPy, for many groups
    pull = ratio(z_value(confidence) ** 2, size)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.where(share <= 0, 0, centre - half), np.where(share >= 1, 1, centre + half)


def size_for(share: float, variance: float, otherwise: float) -> float:
    """The number of trials at which a proportion would have this variance."""
    varies = variance > 0 and 1e-12 < share < 1 - 1e-12
    return share * (1 - share) / variance if varies else otherwise


def on_logit_scale(share: float, reach: float) -> tuple[float, float]:
    """A margin around a share strictly between 0 and 1, carried to the log-odds and back."""
    stretch = math.exp(min(reach / (share * (1 - share)), 700))
    return share / (share + (1 - share) * stretch), share / (share + (1 - share) / stretch)


def on_log_scale(value: float, reach: float) -> tuple[float, float]:
    stretch = math.exp(min(reach / value, 50))
    return value / stretch, value * stretch


def to_unit(value: Any, metric: Metric) -> Any:
    """A bounded metric on a scale of 0 to 1."""
    assert metric.lowest is not None and metric.highest is not None
    return (value - metric.lowest) / (metric.highest - metric.lowest)


def from_unit(ends: tuple[Any, Any], method: str, metric: Metric) -> Interval:
    low, high = (metric.lowest + end * span_of(metric) for end in ends)
    return Interval(low, high, method)


def span_of(metric: Metric) -> float:
    return math.inf if metric.lowest is None or metric.highest is None else metric.highest - metric.lowest


def within_bounds(interval: Interval, metric: Metric) -> Interval:
    lowest = -math.inf if metric.lowest is None else metric.lowest
    highest = math.inf if metric.highest is None else metric.highest
    if isinstance(interval.low, float):  # a NaN stays, since it comes first
        return Interval(max(interval.low, lowest), min(interval.high, highest), interval.method)
    return Interval(np.maximum(interval.low, lowest), np.minimum(interval.high, highest), interval.method)


def newcombe_variance(auc: float, positives: float, negatives: float) -> float:
    shared = max((positives + negatives) / 2 - 1, 0)
    return auc * (1 - auc) * (1 + shared * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (positives * negatives)


def score_limits(plausible: Callable[[float], bool], value: float, lowest: float) -> tuple[float, float]:
    """By bisection, how far figures stay plausible on either side of a value, within `lowest` and 1."""

    def limit(outside: float) -> float:
        inside = value
        for _ in range(40):
            middle = (inside + outside) / 2
            if plausible(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return limit(lowest), limit(1.0)


@lru_cache(maxsize=4)  # Gini asks the same again
def newcombe(auc: float, positives: float, negatives: float, confidence: float) -> tuple[float, float]:
    """Newcombe's score interval for an AUC."""
    z_squared, auc = z_value(confidence) ** 2, float(auc)
    return score_limits(lambda t: (auc - t) ** 2 <= z_squared * newcombe_variance(t, positives, negatives), auc, 0.0)


def averaged_margin(reach: float, margins: Array, reaches: Array) -> float:
    """How far the interval of an average extends on one side.

    `reach` is its normal margin. `margins` are its classes' own on that side and `reaches` their normal ones, both
    times each class's share. Where one class dominates, this gives that class's margin. Where many take part it tends
    to `reach`, yet classes that show no error still leave doubt.
    """
    squares = margins**2
    if not squares.any():
        return reach
    skew = float(squares @ (margins - reaches) / squares.sum())
    # A class's short side is short partly because it is small, which an average of several is not.
    dominance = float(squares.max() / squares.sum())
    return max(reach + (skew if skew > 0 else skew * dominance), 0)


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def estimate(value: Any, interval: Interval, *, standard_error: Any = None, trivial: Any = None) -> Estimate:
    """A defined estimate, whose interval always contains it."""
    has_interval = math.isfinite(interval.low) and math.isfinite(interval.high)
    return Estimate(
        value=float(value),
        low=float(min(interval.low, value)) if has_interval else None,
        high=float(max(interval.high, value)) if has_interval else None,
        method=interval.method if has_interval else None,
        standard_error=finite(standard_error),
        trivial=finite(trivial),
    )
