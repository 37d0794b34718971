"""Quantiles, significance tests, and the correction for making many. All but Fisher's test take arrays."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from reportgen.records import Record
from reportgen.rows import Array
from reportgen.stats.arithmetic import quietly

Tested = TypeVar("Tested", bound=Record)
_erfc = np.vectorize(math.erfc, otypes=[float])


@cache
def z_value(confidence: float) -> float:
    return NormalDist().inv_cdf(0.5 + confidence / 2)


def t_value(confidence: float, degrees: Any) -> Any:
    is_known = np.isfinite(degrees)
    if not is_known.any():
        return z_value(confidence)
    from scipy.special import stdtrit  # slow to import

    quantiles = np.full(np.shape(degrees), z_value(confidence))
    few, places = np.unique(np.asarray(degrees)[is_known], return_inverse=True)
    quantiles[is_known] = stdtrit(few, 0.5 + confidence / 2)[places]
    return quantiles[()]


def holm(p_values: Sequence[float] | Array, tests: int = 0) -> list[float]:
    """`tests` may exceed the p-values given; the others count as 1."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, dtype=float)[order] * (max(tests, len(order)) - np.arange(len(order)))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def with_holm(tested: Sequence[Tested], tests: int = 0) -> list[Tested]:
    """The same records, with their p-values corrected."""
    adjusted = holm([vars(each)["p_value"] or 0 for each in tested], tests)
    return [each.having(p_value=p) for each, p in zip(tested, adjusted, strict=True)]


@quietly()
def normal_p(difference: Any, standard_error: Any) -> Any:
    tail = _erfc(np.abs(difference) / standard_error / math.sqrt(2))
    return np.where(np.equal(standard_error, 0), np.equal(difference, 0), tail)[()]


@quietly()
def student_p(difference: Any, standard_error: Any, degrees: Any) -> Any:
    is_normal = np.equal(standard_error, 0) | np.isinf(degrees)
    if is_normal.all():
        return normal_p(difference, standard_error)
    from scipy.special import stdtr  # slow to import

    tails = 2 * stdtr(degrees, -np.abs(difference) / standard_error)
    return np.where(is_normal, normal_p(difference, standard_error), tails)[()]


@quietly()
def poisson_p(observed: Array, expected: Array) -> Any:
    """The likelihood-ratio test of counts against their means, on one degree of freedom. It holds for few events.

    The counts of one test lie along the first axis.
    """
    deviance = 2 * (np.where(observed > 0, observed * np.log(observed / expected), 0) - (observed - expected))
    return normal_p(np.sqrt(np.maximum(deviance.sum(axis=0), 0)), 1)


def fisher_p(hits: int, trials: int, other_hits: int, other_trials: int) -> float:
    """Fisher's exact test of two proportions: twice the smaller tail."""
    all_hits, total = hits + other_hits, trials + other_trials
    expected = trials * all_hits / total
    # The distribution is negligible this far from its mean, which bounds the work for huge counts.
    reach = 40 * math.sqrt(expected) + 200
    first = max(0, trials + all_hits - total, int(expected - reach))
    k = np.arange(first, min(trials, all_hits, int(expected + reach)) + 1, dtype=float)
    step = (all_hits - k[:-1]) * (trials - k[:-1]) / (k[1:] * (total - all_hits - trials + k[1:]))
    log_mass = np.concatenate([[0], np.cumsum(np.log(step))])
    mass = np.exp(log_mass - log_mass.max())
    return float(min(1, 2 * min(mass[k <= hits].sum(), mass[k >= hits].sum()) / mass.sum()))


def fisher_between(rates: Array, sizes: Array) -> Array:
    """Fisher's test for each of many pairs of rates, (2, pairs), which are each worth so many independent rows."""
    sizes = np.maximum(np.rint(sizes), 1)
    hits = np.rint(rates * sizes)
    tables = np.array([hits[0], sizes[0], hits[1], sizes[1]], dtype=np.int64).T.tolist()
    test = cache(fisher_p)  # small groups often have the same counts
    return np.array([test(*table) for table in tables])


def mcnemar_p(gained: Any, lost: Any) -> Any:
    from scipy.special import bdtr  # slow to import

    fewer, more = np.sort(np.rint(np.nan_to_num([gained, lost])).astype(np.int64), axis=0)
    return np.where(fewer == more, 1.0, np.minimum(1.0, 2 * bdtr(fewer, fewer + more, 0.5)))[()]


def score_limits(plausible: Callable[[Array], Array], value: Any, lowest: float) -> tuple[Any, Any]:
    """By bisection, how far figures stay plausible on either side of a value, within `lowest` and 1."""
    inside = np.array([value, value], dtype=float)
    outside = np.array([np.full_like(inside[0], lowest), np.ones_like(inside[0])])
    for _ in range(40):
        middle = (inside + outside) / 2
        holds = plausible(middle)
        inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
    return inside[0], inside[1]


def tango(gained: Any, lost: Any, pairs: Any, confidence: float) -> tuple[Any, Any]:
    """Tango's score interval for the difference of two paired proportions."""
    z_squared = z_value(confidence) ** 2

    def plausible(difference: Array) -> Array:
        b = -gained - lost + (2 * pairs - gained + lost) * difference
        root = np.sqrt(np.maximum(b * b + 8 * pairs * lost * difference * (1 - difference), 0))
        lost_rate = (root - b) / (4 * pairs)
        variance = pairs * (2 * lost_rate + difference * (1 - difference))
        return (gained - lost - pairs * difference) ** 2 <= z_squared * variance

    return score_limits(plausible, (gained - lost) / pairs, -1.0)
