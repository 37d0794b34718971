"""Small sums that every step of the statistics needs."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from reportgen.rows import Array, Rows

# No variance is taken to rest on fewer degrees of freedom.
LEAST_DEGREES = 4
# A figure that no row moves, such as a perfect one, is left a standard error under this by rounding.
DUST = 1e-13
Arrays = TypeVar("Arrays")


def quietly() -> np.errstate:
    """For arithmetic on all parts at once, in which those that cannot define a figure come out as NaN."""
    return np.errstate(divide="ignore", invalid="ignore", over="ignore")


@quietly()
def ratio(top: Any, bottom: Any) -> Array:
    """Division in which anything over zero is undefined (NaN)."""
    return np.where(np.real(bottom) > 0, np.divide(top, bottom), np.nan)


@quietly()
def ratio_or(top: Any, bottom: Any, otherwise: Any) -> Array:
    return np.where(bottom > 0, np.divide(top, bottom), otherwise)


def times(values: Array, weights: Array | None) -> Array:
    return values if weights is None else values * weights


def kish(weight: Any, square: Any) -> Array:
    """Effective sample size, from the sums of the weights and of their squares."""
    return ratio_or(weight, square, 0) * weight


def bessel(size: Any) -> Array:
    """n / (n − 1), which undoes the shrinking of a variance taken about a sample's own mean."""
    return np.where(size > 1 + 1e-9, ratio_or(size, size - 1, 1), 1)


def log_odds(probabilities: Array, nearest: float = np.finfo(float).eps) -> Array:
    clipped = np.clip(probabilities, nearest, 1 - np.finfo(float).eps)
    return np.log(clipped / (1 - clipped))


def from_log_odds(x: Array) -> Array:
    return np.exp(-np.logaddexp(0, -x))


def sums_of_the_rest(sums: Array) -> Array:
    """For each row, the sum of all the others. Subtracting it from the total would lose them beside a heavy row."""
    padded = np.pad(sums, ((1, 1), (0, 0)))
    return padded.cumsum(axis=0)[:-2] + padded[::-1].cumsum(axis=0)[::-1][2:]


def amount(value: float) -> int | float:
    """A count where it is one, and otherwise a sum of weights."""
    is_count = value == int(value) and abs(value) < 2**53
    return int(value) if is_count else float(value)


def either(first: Any, second: Any) -> Any:
    """The sum of two things, either of which may be absent."""
    if first is None:
        return second
    if second is None:
        return first
    return first + second


def _may_hold_arrays(value: object) -> bool:
    return isinstance(value, np.ndarray | dict) or is_dataclass(value)


def _combined(records: Sequence[Any], combine: Callable[[Sequence[Array]], Array]) -> Any:
    first = records[0]
    if isinstance(first, np.ndarray):
        return combine(records)
    if isinstance(first, dict):
        return {key: _combined([each[key] for each in records], combine) for key in first}
    if is_dataclass(first) and not isinstance(first, type):
        names = (field.name for field in fields(first) if _may_hold_arrays(getattr(first, field.name)))
        changes = {name: _combined([getattr(each, name) for each in records], combine) for name in names}
        return replace(first, **changes) if changes else first
    return first


def joined(records: Sequence[Arrays], axis: int = -1) -> Arrays:
    """Arrays, or records of them, end to end. Whatever else a record holds is the first one's."""
    return records[0] if len(records) == 1 else cast(Arrays, _combined(records, partial(np.concatenate, axis=axis)))


def each_array(record: Arrays, change: Callable[[Array], Array]) -> Arrays:
    """The record, with that change to every array in it."""
    return cast(Arrays, _combined([record], lambda arrays: change(arrays[0])))


class Amounts(NamedTuple):
    """What each of some units stands for: rows, their weight, and their squared weights. None is 1 for each.

    The statistics count in no other way, so a unit of several like rows gives what those rows would.
    """

    rows: Any
    weight: Any
    square: Any

    def take(self, units: Array | slice) -> "Amounts":
        return Amounts(*(None if each is None else each[units] for each in self))

    def summed(self, codes: Array, count: int) -> "Amounts":
        rows = np.bincount(codes, self.rows, count).astype(float)
        if self.weight is self.rows:
            return Amounts(rows, rows, rows)
        return Amounts(rows, np.bincount(codes, self.weight, count), np.bincount(codes, self.square, count))


def amounts_of(rows: Rows) -> Amounts:
    return Amounts(None, rows.weights, None if rows.weights is None else rows.weights**2)
