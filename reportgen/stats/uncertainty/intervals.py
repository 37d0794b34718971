"""Interval methods that belong to no one metric. docs/methods.md gives the reasons."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records import Estimate


@cache
def z_value(confidence: float) -> float:
    return NormalDist().inv_cdf(0.5 + confidence / 2)


def ratio(top: Any, bottom: Any) -> Array:
    """Division in which anything over zero is undefined (NaN)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom > 0, np.divide(top, bottom), np.nan)


def kish(weight: Any, square: Any) -> Array:
    """Effective sample size, from the sums of the weights and of their squares."""
    return np.nan_to_num(ratio(weight, square) * weight)


def wilson(share: Any, size: Any, confidence: float) -> tuple[Array, Array]:
    pull = ratio(z_value(confidence) ** 2, size)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.where(share <= 0, 0, centre - half), np.where(share >= 1, 1, centre + half)


def percentiles(draws: Array, confidence: float) -> tuple[Array, Array]:
    """Central limits along the first axis, passing over undefined draws."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum((~np.isnan(draws)).sum(axis=0) - 1, 0)
    cut = np.floor(last * (1 - confidence) / 2).astype(int)
    low, high = (np.take_along_axis(ordered, np.expand_dims(at, 0), axis=0)[0] for at in (cut, last - cut))
    return low, high


def newcombe_variance(auc: float, positives: float, negatives: float) -> float:
    shared = (positives + negatives) / 2 - 1
    return auc * (1 - auc) * (1 + shared * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (positives * negatives)


def score_limits(plausible: Callable[[float], bool], value: float, lowest: float) -> tuple[float, float]:
    """By bisection, how far figures stay plausible on either side of a value, within `lowest` and 1."""

    def limit(outside: float) -> float:
        inside = value
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if plausible(middle) else (inside, middle)
        return inside

    return limit(lowest), limit(1.0)


def newcombe(auc: float, positives: float, negatives: float, confidence: float) -> tuple[float, float]:
    """Newcombe's score interval for an AUC."""
    z_squared = z_value(confidence) ** 2
    return score_limits(lambda t: (auc - t) ** 2 <= z_squared * newcombe_variance(t, positives, negatives), auc, 0.0)


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def estimate(
    value: Any, low: Any, high: Any, method: str, *, standard_error: Any = None, trivial: Any = None
) -> Estimate:
    """A defined estimate, whose interval always contains it."""
    has_interval = finite(low) is not None and finite(high) is not None
    return Estimate(
        value=float(value),
        low=float(min(low, value)) if has_interval else None,
        high=float(max(high, value)) if has_interval else None,
        method=method if has_interval else None,
        standard_error=finite(standard_error),
        trivial=finite(trivial),
    )


def average_of(members: Sequence[Estimate], weights: Sequence[float], *, share_rows: bool) -> Estimate:
    """The weighted mean of per-class estimates whose covariance the tally does not hold.

    Labels that share their positive rows may be perfectly correlated, so their limits are averaged.
    Exclusive classes are tied only through each other's negatives, which at most doubles the variance.
    """
    shares = np.array(weights) / sum(weights)
    value, low, high, trivial = (
        np.array([getattr(member, part) for member in members], dtype=float)
        for part in ("value", "low", "high", "trivial")
    )

    def reach(distances: Array) -> float:
        together = float(shares @ distances)
        # Averaging cancels noise but not a small class's bias, which is of the order of its margin squared.
        apart = math.sqrt(2 * np.sum((shares * distances) ** 2)) + float(shares @ distances**2)
        return together if share_rows else min(together, apart)

    mean = np.average(value, weights=weights)
    method = "mean-of-limits" if share_rows else "combined-limits"
    lowest = round(mean - reach(value - low), 15)  # or dust would be left of a zero
    return estimate(mean, lowest, mean + reach(high - value), method, trivial=shares @ trivial)
