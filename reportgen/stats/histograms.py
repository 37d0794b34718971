"""The axis and the bins of a histogram, whose outer bins hold all that lies beyond them."""

import numpy as np

from reportgen.rows import Array

_TAIL = 0.002  # left beyond each end of an axis
AXIS_QUANTILES = np.array([_TAIL, 0.5, 1 - _TAIL])  # its start, the median and its end
_SKEWED = 8  # the highest values are this many times the median


def is_skewed(median: float, high: float) -> bool:
    """Whether a logarithmic axis suits the values better."""
    return bool(median > 0 and high > _SKEWED * median)


def bins_of(values: Array, edges: Array) -> Array:
    # Off the round places, where the last digit of an edge could put a whole tie on either side.
    return np.searchsorted(edges[1:-1] - np.diff(edges)[:-1] * 1e-6, values)


def shares_of(bins: Array, weights: Array | None, count: int) -> Array:
    sums = np.bincount(bins, weights, count)
    return sums / sums.sum()
