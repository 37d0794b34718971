"""The search for groups whose rows have a high loss: every single condition, then the best of those with all others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from reportgen.analyses.scan.features import Feature
from reportgen.rows import Array
from reportgen.stats.arithmetic import ratio_or
from reportgen.wording import plain

LEAST_ROWS = 50
_MISSING = "(missing)"
_PAIRED = 10
_KEPT = 3
_LOOKED_THROUGH = 300  # of the best candidates, for some that do not overlap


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


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]
    z: float

    @property
    def label(self) -> str:
        return "+".join(condition.label for condition in self.conditions)

    def holds(self, rows: Array) -> Array:
        return reduce(np.logical_and, (condition.holds(rows) for condition in self.conditions))


def _z_scores(sums: Array, totals: Array) -> Array:
    """How far each group's loss is above the rest's, in standard errors times the losses' own spread."""
    (rows, weight, square, loss), (all_rows, all_weight, all_square, _) = sums, totals
    share = weight / all_weight
    variance = square * (1 - share) ** 2 + (all_square - square) * share**2
    is_large_enough = (rows >= LEAST_ROWS) & (all_rows - rows >= LEAST_ROWS)
    # Rounded, so that dust does not decide between two names for the same rows.
    return np.where(is_large_enough, ratio_or(loss, np.sqrt(np.maximum(variance, 0)), 0), 0).round(9)


def _narrowed(base: tuple[Condition, ...], columns: Sequence[BinnedColumn], amounts: Array) -> list[Candidate]:
    """The best groups that one more condition makes of these. A condition of a column that is in use is not tried."""
    among = np.flatnonzero(base[0].holds(base[0].column.searched)) if base else slice(None)
    own, totals, found = amounts[:, among], amounts.sum(axis=1), []
    for column in columns:
        if not base or column is not base[0].column:
            scores = _z_scores(column.sums(among, own), totals)
            best = np.argsort(-scores, kind="stable")[:_LOOKED_THROUGH]
            found += [
                Candidate((*base, column.conditions[place]), scores[place]) for place in best if scores[place] > 0
            ]
    return found


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.z)


def _overlap(first: Array, second: Array) -> float:
    return np.count_nonzero(first & second) / min(np.count_nonzero(first), np.count_nonzero(second))


def search(features: Sequence[Feature], rows: Array, losses: Array, weights: Array) -> list[Candidate]:
    """The few best groups that overlap by under half. `losses` and `weights` are those of `rows`."""
    columns = [BinnedColumn(feature, rows) for feature in features]
    amounts = np.array([np.ones(len(rows)), weights, weights**2, weights * losses])
    singles = _best_first(_narrowed((), columns, amounts))
    pairs = [pair for single in singles[:_PAIRED] for pair in _narrowed(single.conditions, columns, amounts)]
    kept: dict[Candidate, Array] = {}
    for candidate in _best_first(singles + pairs)[:_LOOKED_THROUGH]:
        members = candidate.holds(rows)
        if all(_overlap(members, others) < 0.5 for others in kept.values()):
            kept[candidate] = members
        if len(kept) == _KEPT:
            break
    return list(kept)
