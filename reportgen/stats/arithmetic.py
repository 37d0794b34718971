"""Small sums that every step of the statistics needs."""

from typing import Any

import numpy as np

from reportgen.predictions import Array

# No variance is taken to rest on fewer degrees of freedom, and the t quantile's expansion needs as many.
LEAST_DEGREES = 4


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def ratio(top: Any, bottom: Any) -> Array:
    """Division in which anything over zero is undefined (NaN)."""
    return np.where(np.real(bottom) > 0, np.divide(top, bottom), np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def ratio_or(top: Any, bottom: Any, otherwise: Any) -> Array:
    return np.where(bottom > 0, np.divide(top, bottom), otherwise)


def kish(weight: Any, square: Any) -> Array:
    """Effective sample size, from the sums of the weights and of their squares."""
    return ratio_or(weight, square, 0) * weight


def bessel(size: Any) -> Array:
    """n / (n − 1), which undoes the shrinking of a variance taken about a sample's own mean."""
    return np.where(size > 1 + 1e-9, ratio_or(size, size - 1, 1), 1)


def sums_of_the_rest(sums: Array) -> Array:
    """For each row, the sum of all the others. Subtracting it from the total would lose them beside a heavy row."""
    padded = np.pad(sums, ((1, 1), (0, 0)))
    return padded.cumsum(axis=0)[:-2] + padded[::-1].cumsum(axis=0)[::-1][2:]


def amount(value: float) -> int | float:
    """A count where it is one, and otherwise a sum of weights."""
    is_count = value == int(value) and abs(value) < 2**53
    return int(value) if is_count else float(value)
