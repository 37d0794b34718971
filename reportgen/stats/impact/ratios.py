"""Each group's selection rate over the highest, with an interval and a test that allow for picking the highest."""

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.impact.rates import Rates
from reportgen.stats.uncertainty.intervals import Interval
from reportgen.stats.uncertainty.significance import fisher_p


def _least_ratio(top: Array, top_low: Array, bottom: Array, bottom_high: Array, correlation: Array) -> Array:
    """The lower limit of a ratio, from the limits of its two parts (Donner and Zou's MOVER)."""
    product = top * bottom - correlation * (top - top_low) * (bottom_high - bottom)
    of_top, of_bottom = top_low * (2 * top - top_low), bottom_high * (2 * bottom - bottom_high)
    return ratio_or(of_top, product + np.sqrt(np.maximum(product**2 - of_top * of_bottom, 0)), 0)


def ratio_limits(rates: Rates, judged: Array, confidence: float) -> Interval:
    """Any of the `judged` groups may be the highest in truth, so a ratio is the least of its ratios to each.

    The upper limit is the least of several, which must then hold all at once (Bonferroni).
    """
    at_once = 1 - (1 - confidence) / max(len(judged) - 1, 1)
    (low, high), (wide_low, wide_high) = rates.limits(confidence), rates.limits(at_once)
    least, inverse_of_most = np.full(rates.groups, np.inf), np.zeros(rates.groups)
    for other in judged:
        rate, rivalry = rates.rate[other], rates.rivalry(other)
        lower = _least_ratio(rates.rate, low, rate, high[other], rivalry)
        inverse = _least_ratio(rate, wide_low[other], rates.rate, wide_high, rivalry)
        lower[other] = inverse[other] = 1
        least, inverse_of_most = np.minimum(least, lower), np.maximum(inverse_of_most, inverse)
    return Interval(least, ratio_or(1, inverse_of_most, np.inf), "ratio-to-highest")


def p_values(rates: Rates, tested: list[int], highest: int, confidence: float) -> list[float]:
    """Fisher's test of each group against the highest, with no correction."""
    sizes, rivalry = rates.sizes(confidence), rates.rivalry(highest)
    found = []
    for code in tested:
        counts = []
        for side in (code, highest):
            size = max(round(sizes[side] / (1 - rivalry[code])), 1)
            counts += [round(rates.rate[side] * size), size]
        found.append(fisher_p(*counts))
    return found
