"""Limits that hold for many figures at once, worked out from each one's own interval (Bonferroni)."""

import math
from statistics import NormalDist

from reportgen.records import Difference, Estimate, MetricInfo

_SMALLEST_P = 1e-300


def _z(p: float) -> float:
    """The normal quantile of a two-sided p-value."""
    return -NormalDist().inv_cdf(max(p, _SMALLEST_P) / 2)


def _score_limit(value: float, limit: float, factor: float) -> float:
    """Wilson's limit at a wider level, for the sample size that gives `limit`. It keeps a small sample's skew."""
    if not 0 < limit < 1:
        return limit
    step = factor**2 * (limit - value) ** 2 / (limit * (1 - limit))
    reach = math.sqrt(step * value * (1 - value) + step**2 / 4)
    return (value + step / 2 + math.copysign(reach, limit - value)) / (1 + step)


def _of_difference(found: Difference, value: float, limit: float, factor: float, z: float) -> float:
    margin = abs(limit - value) * factor
    faces_zero = (limit - value) * value < 0
    if faces_zero and found.p_value is not None and 0 < found.p_value < 1 and z > _z(found.p_value):
        # A few discordant rows give a margin that grows faster than z. The limits must agree with their test.
        margin = max(margin, abs(value) * min(z / _z(found.p_value), factor))
    return value + math.copysign(margin, limit - value)


def simultaneous(found: Estimate, info: MetricInfo, figures: int, confidence: float, error: float = 0) -> Estimate:
    """`found` as one of so many figures. `error` is the chance that any misses, if that is not 1 − `confidence`."""
    value, z = found.value, _z((error or 1 - confidence) / figures)
    if value is None or found.low is None or found.high is None:
        return found
    factor = z / _z(1 - confidence)

    def widened(limit: float) -> float:
        if isinstance(found, Difference):
            return _of_difference(found, value, limit, factor, z)
        if (info.lowest, info.highest) == (0, 1):
            return _score_limit(value, limit, factor)
        if info.lowest == 0 and min(value, limit) > 0:
            return value * math.exp(min(factor * math.log(limit / value), 100))
        lowest = -math.inf if info.lowest is None else info.lowest
        highest = math.inf if info.highest is None else info.highest
        return min(max(value + factor * (limit - value), lowest), highest)

    return found if factor == 1 else found.having(low=widened(found.low), high=widened(found.high))
