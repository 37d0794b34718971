"""How a figure varies from sample to sample. It follows from any influence, and clusters of rows widen it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.hashing import scrambled
from reportgen.rows import Array, Rows
from reportgen.stats.arithmetic import DUST, LEAST_DEGREES, Amounts, amounts_of, quietly, ratio_or, times
from reportgen.stats.segments import Segments, distinct, segments_of
from reportgen.stats.significance import t_value, z_value

# Fewer clusters cannot show how alike a cluster's rows are, so each then counts as one row.
ENOUGH_CLUSTERS = 10
_MOST_LEVERAGE = 0.75
_CLUSTERS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class DesignEffect:
    ratio: Any = 1.0  # the variance, over what independent rows would give
    degrees: Any = np.inf

    def widening(self, confidence: float) -> Any:
        """What to divide a sample size by. It allows for the variance itself being estimated from few clusters."""
        return self.ratio * (t_value(confidence, self.degrees) / z_value(confidence)) ** 2


INDEPENDENT = DesignEffect()


@dataclass(frozen=True)
class Noise:
    """Each part's sums over the rows of the powers of ψ, a row's influence times its weight."""

    second: Array
    third: Any = 0.0
    fourth: Any = 0.0
    effect: DesignEffect = INDEPENDENT
    # For means over training runs: on each side, Σ var(ψ) over the runs. The spread between them already holds it.
    luck: Any = 0.0

    def __add__(self, other: "Noise") -> "Noise":
        """Of other, independent rows."""
        sums = self.second + other.second, self.third + other.third, self.fourth + other.fourth
        return Noise(*sums, luck=self.luck + other.luck)

    def times(self, factor: Array) -> "Noise":
        return replace(self, second=factor * self.second, third=factor * self.third, fourth=factor * self.fourth)

    @property
    def error(self) -> Array:
        return np.sqrt(self.second * self.effect.ratio)

    @property
    def degrees(self) -> Array:
        """Satterthwaite's degrees of freedom of the variance, which are few where a few rows carry most of it."""
        return np.maximum(ratio_or(2 * self.second**2, self.fourth, np.inf), LEAST_DEGREES)

    def reach(self, confidence: float, degrees: Any = np.inf) -> Array:
        return t_value(confidence, np.minimum(degrees, self.effect.degrees)) * self.error


class Occupancy(NamedTuple):
    """How the rows that a figure mainly rests on lie among each part's clusters."""

    clusters: Array
    rows_together: Array  # the design effect if a cluster's rows were all alike


class Naming(NamedTuple):
    """Which few classes each unit has to do with, and what it is to each. To all others it is the same."""

    unit: Array  # rising
    label: Array
    role: Array
    usual: Array  # each unit's role for the classes that it does not name


@dataclass(frozen=True)
class Clusters:
    """How the rows of some units lie among clusters. An entry is what one unit has in one cluster.

    A cluster that reaches into several parts is a separate one in each.
    """

    count: int  # of parts
    part: Array  # of each cluster
    cluster: Array  # of each entry
    amounts: Amounts
    unit: Array | None = None  # None where each entry is a unit of its own
    copies: Array | None = None  # how many like clusters each stands for

    def _of_entries(self, values: Array) -> Array:
        return values if self.unit is None else values[self.unit]

    def _by_cluster(self, values: Array | None) -> Array:
        return np.bincount(self.cluster, values, len(self.part))

    def by_part(self, values: Array) -> Array:
        """The sums of a value for each cluster."""
        values = times(values, self.copies)
        return values.sum(keepdims=True) if self.count == 1 else np.bincount(self.part, values, self.count)

    def rows_among(self, units: Array | None = None) -> Array:
        """In each cluster: the rows of the units that are marked, or of all."""
        return self._by_cluster(
            self.amounts.rows if units is None else times(self._of_entries(units), self.amounts.rows)
        )

    def occupancy(self, rows: Array) -> Occupancy:
        together = self.by_part(rows.astype(float) ** 2) / np.maximum(self.by_part(rows), 1)
        return Occupancy(self.by_part(rows > 0), np.maximum(together, 1))

    @cached_property
    def _rows(self) -> Array:
        return self.rows_among()

    @cached_property
    def of_all_rows(self) -> Occupancy:
        return self.occupancy(self._rows)

    def of_rarer_side(self, members: Array) -> Occupancy:
        inside = self.rows_among(members)
        are_few = 2 * self.by_part(inside) <= self.by_part(self._rows)
        return self.occupancy(np.where(are_few[self.part], inside, self._rows - inside))

    def sums(self, influence: Array) -> Array:
        """Each cluster's Σψ."""
        return self._by_cluster(times(self._of_entries(influence), self.amounts.weight))

    def squares(self, influence: Array) -> Array:
        """Each cluster's Σψ²."""
        return self._by_cluster(times(self._of_entries(influence**2), self.amounts.square))

    @quietly()
    def effect(self, influence: Array, among: Occupancy | None = None) -> DesignEffect:
        sums, squares, rows = self.sums(influence), self.squares(influence), among or self.of_all_rows
        independent = self.by_part(squares)
        leverage = np.minimum(squares / (independent if self.count == 1 else independent[self.part]), _MOST_LEVERAGE)
        ratio = np.maximum(self.by_part(sums**2 / (1 - leverage)) / independent, 1)
        degrees = np.maximum(1 / self.by_part(leverage**2) - 1, LEAST_DEGREES)
        varies = independent > DUST**2
        is_unknown = ~varies | ((rows.clusters < ENOUGH_CLUSTERS) & (ratio < rows.rows_together))
        return DesignEffect(np.where(is_unknown, rows.rows_together, ratio), np.where(is_unknown, np.inf, degrees))

    def regrouped(self, units: Array) -> "Clusters":
        """For coarser units, of which each present one is given its own. Entries come in the order of the clusters."""
        units = self._of_entries(units)
        entry, first = distinct([self.cluster, units])
        return replace(
            self, cluster=self.cluster[first], amounts=self.amounts.summed(entry, len(first)), unit=units[first]
        )

    @cached_property
    def _entries(self) -> Segments:
        return segments_of(self.cluster, len(self.part))

    @cached_property
    def _first_alike(self) -> Array:
        """Once regrouped: for each cluster, the first of its part that has the same entries, by a hash of 64 bits."""
        assert self.unit is not None
        hashes = scrambled(self.part[self.cluster].astype(np.uint64) + np.uint64(1))
        for column in (self.unit.astype(float), *self.amounts):
            hashes = scrambled(hashes ^ column.view(np.uint64))
        sums = np.add.reduceat(hashes, self._entries.starts[:-1])
        _, first, kind = np.unique(sums, return_index=True, return_inverse=True)
        return first[kind]

    def condensed(self) -> "Clusters":
        """Once regrouped: with one cluster for all that are alike, which without weights leaves few."""
        assert self.unit is not None
        copies = np.bincount(self._first_alike, self.copies, len(self.part))
        is_kept = copies > 0
        entries = np.flatnonzero(is_kept[self.cluster])
        cluster = (np.cumsum(is_kept) - 1)[self.cluster[entries]]
        amounts = self.amounts.take(entries)
        return Clusters(self.count, self.part[is_kept], cluster, amounts, self.unit[entries], copies[is_kept])

    def against_the_rest(self, naming: Naming, classes: range) -> Iterator[tuple[range, "Clusters"]]:
        """The same rows once for each class, a few classes at a time. A part is a (part, class), and a unit a role.

        Most clusters have nothing to do with most classes, and one then stands for all that are alike.
        """
        usual = self.regrouped(naming.usual)
        kinds, kind = np.unique(usual._first_alike, return_inverse=True)
        step = max(_CLUSTERS_AT_ONCE // max(len(kinds), 1), 1)
        for start in range(classes.start, classes.stop, step):
            some = range(start, min(start + step, classes.stop))
            yield some, self._for_classes(naming, some, usual, kinds, kind)

    def _for_classes(self, naming: Naming, classes: range, usual: "Clusters", kinds: Array, kind: Array) -> "Clusters":
        assert self.unit is not None and usual.unit is not None
        wanted = np.flatnonzero((naming.label >= classes.start) & (naming.label < classes.stop))
        of_units = segments_of(naming.unit[wanted], len(naming.usual))
        entry = np.repeat(np.arange(len(self.unit)), of_units.sizes[self.unit])
        named = wanted[of_units.members(self.unit)]
        label = naming.label[named].astype(np.intp) - classes.start

        # A new cluster is a class and an old cluster that names it, or a class and a kind of those that do not.
        new, first = distinct([label, self.cluster[entry]])
        label, old = label[first], self.cluster[entry][first]
        copies = np.ones(len(self.part)) if self.copies is None else self.copies
        taken = np.bincount(label * len(kinds) + kind[old], copies[old], len(classes) * len(kinds))
        left = np.bincount(kind, copies) - taken.reshape(len(classes), -1)
        other_label, other_kind = np.nonzero(left)
        copies = np.concatenate([copies[old], left[other_label, other_kind]])
        label, old = np.concatenate([label, other_label]), np.concatenate([old, kinds[other_kind]])

        # Every row starts in its usual role, and those that name the class then move.
        starting = usual._entries.members(old)
        cluster = np.concatenate([np.repeat(np.arange(len(old)), usual._entries.sizes[old]), new, new])
        role = np.concatenate([usual.unit[starting], naming.usual[self.unit[entry]], naming.role[named]])
        place, first = distinct([cluster, role])

        def moved(of_usual: Array, of_entries: Array) -> Array:
            terms = np.concatenate([of_usual[starting], -of_entries[entry], of_entries[entry]])
            sums = np.bincount(place, terms)
            return np.where(sums > 1e-13 * np.bincount(place, np.abs(terms)), sums, 0.0)  # subtracting leaves dust

        amounts = Amounts(*map(moved, usual.amounts, self.amounts))
        filled, part = np.flatnonzero(amounts.rows), self.part[old].astype(np.intp) * len(classes) + label
        first = first[filled]
        return Clusters(self.count * len(classes), part, cluster[first], amounts.take(filled), role[first], copies)


def clusters_of(rows: Rows, codes: Array | None = None, count: int = 1) -> Clusters | None:
    """With each row as a unit, in the part that `codes` give it."""
    if rows.clusters is None:
        return None
    codes = np.zeros(len(rows), dtype=np.uint8) if codes is None else codes
    cluster, first = distinct([codes, rows.clusters])
    return Clusters(count, codes[first].astype(np.intp), cluster, amounts_of(rows))


@dataclass(frozen=True)
class Units:
    """What an influence is stated for, in the order of the parts: single rows, or kinds of row."""

    parts: Segments
    amounts: Amounts
    clusters: Clusters | None = None

    def sum_of_squares(self, influence: Array) -> Array:
        """Σψ², as if the rows were independent."""
        if len(self.parts) == 1:
            return np.array([influence @ times(influence, self.amounts.square)])
        return self.parts.sum(times(influence**2, self.amounts.square))

    def effect(self, influence: Array, among: Occupancy | None = None) -> DesignEffect:
        return INDEPENDENT if self.clusters is None else self.clusters.effect(influence, among)

    def noise(self, influence: Array, among: Occupancy | None = None) -> Noise:
        return Noise(self.sum_of_squares(influence), effect=self.effect(influence, among))

    @cached_property
    def _typical_weight(self) -> Array | None:
        return (
            None
            if self.amounts.weight is self.amounts.square
            else ratio_or(self.amounts.square, self.amounts.weight, 0)
        )

    def skewed_noise(self, influence: Array, among: Occupancy | None = None) -> Noise:
        """With the third and fourth powers too."""
        squares, of_one_row = times(influence**2, self.amounts.square), times(influence, self._typical_weight)
        cubes = squares * of_one_row
        sums = self.parts.sum(squares), self.parts.sum(cubes), self.parts.sum(cubes * of_one_row)
        return Noise(*sums, effect=self.effect(influence, among))

    def _luck(self, runs: Sequence[Array], mean: Array) -> Array:
        def spread(departure: Array) -> Array:
            if self.clusters is None:
                return self.sum_of_squares(departure)
            return self.clusters.by_part(self.clusters.sums(departure) ** 2)

        if len(runs) == 1:
            return np.zeros(len(self.parts))
        return np.sum([spread(run - mean) for run in runs], axis=0) / (len(runs) - 1)

    def noise_between(self, sides: Sequence[Sequence[Array]], among: Occupancy | None = None) -> Noise:
        """Of one side's mean over its runs, less that of a second side if there is one. Each run has an influence."""
        means = list(map(mean_influence, sides))
        noise = self.noise(means[0] if len(means) == 1 else means[0] - means[1], among)
        return replace(noise, luck=np.array(list(map(self._luck, sides, means))))


def mean_influence(runs: Sequence[Array]) -> Array:
    return runs[0] if len(runs) == 1 else sum(runs[1:], runs[0]) / len(runs)
