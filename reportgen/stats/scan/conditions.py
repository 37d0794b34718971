"""The conditions that the search tries on a column: its quartiles, its common categories, and being missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Feature
from reportgen.wording import plain

LEAST_ROWS = 50
_MISSING = "(missing)"


@dataclass(frozen=True)
class Condition:
    """A run of one column's bins."""

    label: str
    column: "BinnedColumn"
    first: int
    last: int

    def holds(self, rows: Array) -> Array:
        bins = self.column.bins_of(rows)
        return (bins >= self.first) & (bins <= self.last)


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """Bin 0 holds the missing values. Bins are chosen on the searched rows alone."""

    feature: Feature
    searched: Array

    @cached_property
    def _quartiles(self) -> list[float]:
        values = self.feature.values[self.searched]
        values = np.sort(values[np.isfinite(values)])
        if not len(values) or values[0] == values[-1]:
            return []
        # A cut at the highest value would leave nothing above it.
        places = np.minimum((len(values) - 1) * np.arange(1, 4) // 4, np.searchsorted(values, values[-1]) - 1)
        return [_rounded_cut(values, place) for place in places]

    @cached_property
    def _cuts(self) -> list[float]:
        return sorted(set(self._quartiles))

    def bins_of(self, rows: Array) -> Array:
        values = self.feature.values[rows]
        if self.feature.categories is not None:
            return values.astype(np.int32) + 1
        bins = (~np.isnan(values)).astype(np.uint8)
        for cut in self._cuts:
            bins += values > cut
        return bins

    @cached_property
    def bins(self) -> Array:
        return self.bins_of(self.searched)

    @property
    def size(self) -> int:
        return 1 + (len(self._cuts) + 1 if self.feature.categories is None else len(self.feature.categories))

    @cached_property
    def conditions(self) -> list[Condition]:
        name, categories = self.feature.name, self.feature.categories
        found = [Condition(f"{name}={_MISSING}", self, 0, 0)]
        if categories is not None:
            common = np.flatnonzero(np.bincount(self.bins)[1:] >= LEAST_ROWS).tolist()
            return found + [Condition(f"{name}={categories[code]}", self, code + 1, code + 1) for code in common]
        for place, cut in enumerate(self._cuts, 1):
            if cut in self._quartiles[:2]:
                found.append(Condition(f"{name}<={plain(cut)}", self, 1, place))
            if cut in self._quartiles[1:]:
                found.append(Condition(f"{name}>{plain(cut)}", self, place + 1, self.size - 1))
        return found

    def sums(self, among: Array | slice, amounts: Array) -> Array:
        """For each kind of amount and each condition, the sum over those of the searched rows that meet it."""
        bins = self.bins[among].astype(np.intp)
        running = np.zeros((len(amounts), self.size + 1))
        running[:, 1:] = np.cumsum([np.bincount(bins, each, self.size) for each in amounts], axis=1)
        first, last = np.array([(condition.first, condition.last) for condition in self.conditions]).T
        return running[:, last + 1] - running[:, first]


def _rounded_cut(ordered: Array, place: int) -> float:
    """The value at this place, with the fewest digits that move under 1% of the rows to the other side."""
    value = float(ordered[place])
    at_or_under = np.searchsorted(ordered, value, "right")
    for digits in range(2, 17):
        cut = float(f"{value:.{digits}g}")
        if abs(np.searchsorted(ordered, cut, "right") - at_or_under) < len(ordered) / 100:
            return cut
    return value
