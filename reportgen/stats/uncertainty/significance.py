"""Significance tests, and the correction for making many of them."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from reportgen.report.records import CalibrationGap, Difference, GroupGap
from reportgen.stats.uncertainty.intervals import score_limits, z_value

Tested = TypeVar("Tested", CalibrationGap, Difference, GroupGap)


def holm(p_values: Sequence[float], tests: int = 0) -> list[float]:
    """`tests` may exceed the p-values given; the others count as 1."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values, dtype=float)[order] * (max(tests, len(order)) - np.arange(len(order)))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def with_holm(tested: Sequence[Tested], tests: int = 0) -> list[Tested]:
    """The same records, with their p-values corrected."""
    adjusted = holm([each.p_value or 0 for each in tested], tests)
    return [each.model_copy(update={"p_value": p}) for each, p in zip(tested, adjusted, strict=True)]


def student_p(difference: float, standard_error: float, degrees: float) -> float:
    if standard_error == 0 or math.isinf(degrees):
        return normal_p(difference, standard_error)
    from scipy.special import stdtr  # slow to import, and only comparisons and clusters need it

    return float(2 * stdtr(degrees, -abs(difference) / standard_error))


def poisson_p(observed: Sequence[float], expected: Sequence[float]) -> float:
    """The likelihood-ratio test of counts against their means, on one degree of freedom. It holds for few events."""
    deviance = 0.0
    for count, mean in zip(observed, expected, strict=True):
        deviance += 2 * ((count * math.log(count / mean) if count else 0) - (count - mean))
    return normal_p(math.sqrt(max(deviance, 0)), 1)


def normal_p(difference: float, standard_error: float) -> float:
    if standard_error == 0:
        return float(difference == 0)
    return math.erfc(abs(difference) / standard_error / math.sqrt(2))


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


def mcnemar_p(gained: float, lost: float) -> float:
    from scipy.special import bdtr  # slow to import, and only comparisons need it

    fewer, more = sorted((round(gained), round(lost)))
    return 1.0 if fewer == more else min(1.0, 2 * float(bdtr(fewer, fewer + more, 0.5)))


def tango(gained: float, lost: float, pairs: float, confidence: float) -> tuple[float, float]:
    """Tango's score interval for the difference of two paired proportions."""
    z_squared = z_value(confidence) ** 2

    def plausible(difference: float) -> bool:
        b = -gained - lost + (2 * pairs - gained + lost) * difference
        root = math.sqrt(max(b * b + 8 * pairs * lost * difference * (1 - difference), 0))
        lost_rate = (root - b) / (4 * pairs)
        variance = pairs * (2 * lost_rate + difference * (1 - difference))
        return (gained - lost - pairs * difference) ** 2 <= z_squared * variance

    return score_limits(plausible, (gained - lost) / pairs, -1.0)
