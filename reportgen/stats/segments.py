"""Many short arrays laid end to end, one for each part, so that a single NumPy call serves them all."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.rows import Array

_DENSE_KEYS = 1 << 16
_MANY_QUERIES = 1000


@dataclass(frozen=True)
class Segments:
    """The lengths of the short arrays. They lie along the last axis."""

    sizes: Array

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Array:
        """With the end of the last."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def slices(self) -> list[slice]:
        starts = self.starts.tolist()
        return list(map(slice, starts[:-1], starts[1:]))

    @cached_property
    def codes(self) -> Array:
        """Each entry's segment."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def index(self) -> Array:
        """The codes, in a form that only broadcasts against the entries."""
        return np.zeros(1, dtype=np.intp) if len(self) == 1 else self.codes

    def longer_than(self, size: int) -> Iterator[tuple[int, slice]]:
        return ((index, self.slices[index]) for index in np.flatnonzero(self.sizes > size).tolist())

    def spread(self, values: Array) -> Array:
        """Each segment's value, in a form that broadcasts against the entries."""
        return values if len(self) == 1 else np.repeat(values, self.sizes, axis=-1)

    def among(self, places: Array) -> "Segments":
        """Of the entries at these rising places."""
        return Segments(np.diff(np.searchsorted(places, self.starts)))

    def members(self, chosen: Array) -> Array:
        """The places of these segments' entries, in that order."""
        sizes = self.sizes[chosen]
        return np.repeat(self.starts[chosen] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

    @cached_property
    def _padding(self) -> tuple[Array, Array]:
        """With a gap before each segment: the gaps' places, and which places are not gaps."""
        gaps, is_entry = self.starts[:-1] + np.arange(len(self)), np.ones(self.starts[-1] + len(self), dtype=bool)
        is_entry[gaps] = False
        return gaps, is_entry

    def _reduced(self, operation: np.ufunc, values: Array, initial: float) -> Array:
        if len(self) == 1:
            return operation.reduce(values, axis=-1, dtype=float, keepdims=True, initial=initial)
        if values.ndim > 1:
            return np.array([self._reduced(operation, each, initial) for each in values])
        gaps, is_entry = self._padding
        padded = np.full(len(is_entry), initial)
        padded[is_entry] = values
        return operation.reduceat(padded, gaps)

    def sum(self, values: Array) -> Array:
        """To the last digit what each segment would give alone, so a part's figures do not depend on its company."""
        return self._reduced(np.add, values, 0.0)

    def max(self, values: Array) -> Array:
        return self._reduced(np.maximum, values, -np.inf)

    def min(self, values: Array) -> Array:
        return self._reduced(np.minimum, values, np.inf)

    def argmax(self, values: Array) -> Array:
        """The place of each segment's first highest value. None may be empty, or hold NaN."""
        highest = np.flatnonzero(values == self.spread(self.max(values)))
        return highest[np.searchsorted(highest, self.starts[:-1])]

    def dot(self, first: Array, second: Array) -> Array:
        sums = np.zeros(len(self))
        for index, rows in self.longer_than(0):
            sums[index] = first[rows] @ second[rows]
        return sums

    def cumsum(self, values: Array, backwards: bool = False) -> Array:
        sums, step = np.array(values, dtype=float), -1 if backwards else 1
        for _, rows in self.longer_than(1):
            own = sums[..., rows][..., ::step]
            np.add.accumulate(own, -1, None, own)
        return sums

    @cached_property
    def _backwards(self) -> Array:
        return self.spread(self.starts[:-1] + self.starts[1:] - 1) - np.arange(self.starts[-1])

    def flipped(self, values: Array) -> Array:
        """With each segment reversed."""
        return values[..., ::-1] if len(self) == 1 else values[..., self._backwards]

    def search(self, values: Array, queries: Array, of_queries: "Segments", end_of_tie: Any = "left") -> Array:
        """Where each query belongs among its own segment's rising values, counted from the start of all."""
        places = np.empty(len(queries), dtype=np.intp)
        for index, rows in of_queries.longer_than(0):
            own, wanted = values[self.slices[index]], queries[rows]
            if len(wanted) < _MANY_QUERIES:
                places[rows] = own.searchsorted(wanted, end_of_tie)
            else:  # often they lie close together, in a stretch that fits the cache
                start, end = own.searchsorted([wanted.min(), wanted.max()], end_of_tie)
                places[rows] = start + own[start:end].searchsorted(wanted, end_of_tie)
        return places + of_queries.spread(self.starts[:-1])


def one_segment(size: int) -> Segments:
    return Segments(np.array([size]))


def segments_of(codes: Array, count: int) -> Segments:
    """Of entries that are in the order of their codes."""
    return Segments(np.bincount(codes, minlength=count))


def in_order_of(codes: Array, count: int) -> Array:
    """The places that put entries in the order of their codes, and otherwise leave them as they are."""
    return np.argsort(codes.astype(np.min_scalar_type(count)), kind="stable")  # narrow integers sort fastest


def _ranks(keys: Array, possible: int) -> tuple[Array, int]:
    if possible <= max(_DENSE_KEYS, 8 * len(keys)):
        occurs = np.zeros(possible, dtype=bool)
        occurs[keys] = True
        found, ranks = np.flatnonzero(occurs), np.empty(possible, dtype=np.intp)
        ranks[found] = np.arange(len(found))
        return ranks.take(keys), len(found)
    bits = len(keys).bit_length()
    if possible << bits >= 1 << 63:
        found, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(found)
    # Sorting keys that carry their places in their last bits is several times faster than argsort.
    ordered, is_new = np.sort(keys << bits | np.arange(len(keys))), np.zeros(len(keys), dtype=bool)
    is_new[1:] = (ordered[1:] ^ ordered[:-1]) >> bits
    ranks = np.empty(len(keys), dtype=np.intp)
    ranks[ordered & ((1 << bits) - 1)] = np.cumsum(is_new)
    return ranks, int(ranks.max(initial=-1)) + 1


def distinct(columns: Iterable[Array]) -> tuple[Array, Array]:
    """Each entry's kind, by its whole numbers in all the columns, and one entry of each kind. Kinds are in order."""
    keys, possible = np.zeros(1, dtype=np.int64), 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if possible * size >= 1 << 62:
            keys, possible = _ranks(keys, possible)
        keys, possible = keys * size + column, possible * size
    kinds, count = _ranks(keys, possible)
    examples = np.empty(count, dtype=np.intp)
    examples[kinds] = np.arange(len(kinds))
    return kinds, examples


def chunks(*budgets: tuple[Array, float]) -> Iterator[slice]:
    """Runs of parts that stay within every budget, which is a cost for each part and a limit. One may exceed it."""
    spent = [(np.concatenate([[0], np.cumsum(costs)]), most) for costs, most in budgets]
    start = 0
    while start < len(budgets[0][0]):
        end = min(int(np.searchsorted(sums, sums[start] + most, "right")) - 1 for sums, most in spent)
        yield slice(start, max(end, start + 1))
        start = max(end, start + 1)
