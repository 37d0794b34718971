"""Rows that come in clusters: how much less they tell than independent ones. It follows from any influence."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Predictions, concatenate
from reportgen.stats.arithmetic import LEAST_DEGREES
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import Interval, t_value, z_value

# Fewer clusters cannot show how alike a cluster's rows are, so each then counts as one row.
ENOUGH_CLUSTERS = 10
_MOST_LEVERAGE = 0.75


@dataclass(frozen=True)
class DesignEffect:
    ratio: float = 1.0  # the variance, over what independent rows would give
    degrees: float = math.inf

    def widening(self, confidence: float) -> float:
        """What to divide a sample size by. It allows for the variance itself being estimated from few clusters."""
        return self.ratio * (t_value(confidence, self.degrees) / z_value(confidence)) ** 2


INDEPENDENT = DesignEffect()


def for_clusters(interval: Interval) -> Interval:
    return interval._replace(method=f"{interval.method}-clustered")


@dataclass(frozen=True)
class Occupancy:
    """How the rows that a figure mainly rests on lie among the clusters."""

    clusters: int
    rows_together: float  # the design effect if a cluster's rows were all alike


def occupancy(rows: Array) -> Occupancy:
    return Occupancy(int(np.count_nonzero(rows)), max(float(rows @ rows) / max(float(rows.sum()), 1), 1))


def design_effect(sums: Array, squares: Array, rows: Occupancy) -> DesignEffect:
    """From each cluster's sum of ψ and of ψ², where ψ is a row's influence times its weight."""
    independent = float(squares.sum())
    if independent <= 0:
        return DesignEffect(rows.rows_together)
    leverage = np.minimum(squares / independent, _MOST_LEVERAGE)
    ratio = max(float((sums / (1 - leverage)) @ sums) / independent, 1)
    if rows.clusters < ENOUGH_CLUSTERS and ratio < rows.rows_together:
        return DesignEffect(rows.rows_together)
    return DesignEffect(ratio, max(1 / float(leverage @ leverage) - 1, LEAST_DEGREES))


@dataclass(frozen=True)
class ClusterCells:
    """Sums by cell and cluster, for figures on which all of a cell's rows have the same influence."""

    rows: Array
    weight: Array
    square: Array
    _occupancies: dict[bytes, Occupancy] = field(default_factory=dict)

    @cached_property
    def cell_rows(self) -> Array:
        return self.rows.sum(axis=1)

    def effect(self, influence: Array, among: Array) -> DesignEffect:
        """`among` marks the cells that the figure mainly rests on."""
        if among.tobytes() not in self._occupancies:
            self._occupancies[among.tobytes()] = occupancy(among @ self.rows)
        return design_effect(influence @ self.weight, influence**2 @ self.square, self._occupancies[among.tobytes()])


@dataclass(frozen=True)
class Clusters:
    rows: Predictions  # all of them at once

    @cached_property
    def codes(self) -> Array:
        """Numbered without gaps, also where these rows are one group's."""
        assert self.rows.clusters is not None
        present = np.bincount(self.rows.clusters) > 0
        return self.rows.clusters.astype(np.intp) if present.all() else (np.cumsum(present) - 1)[self.rows.clusters]

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def of_all_rows(self) -> Occupancy:
        return occupancy(np.bincount(self.codes))

    def of_rarer_side(self, members: Array) -> Occupancy:
        rarer = members if 2 * np.count_nonzero(members) <= len(members) else ~members
        return occupancy(np.bincount(self.codes[rarer]))

    def effect(self, influence: Array, among: Occupancy | None = None) -> DesignEffect:
        terms = influence if self.rows.weights is None else influence * self.rows.weights
        sums, squares = np.bincount(self.codes, terms), np.bincount(self.codes, terms**2)
        return design_effect(sums, squares, among or self.of_all_rows)

    def effect_among(self, rows: Array, influence: Array) -> DesignEffect:
        """For a figure that only these rows bear on."""
        codes = self.codes[rows]
        terms = influence if self.rows.weights is None else influence * self.rows.weights[rows]
        return design_effect(np.bincount(codes, terms), np.bincount(codes, terms**2), occupancy(np.bincount(codes)))

    def by_cell(self, cells: Array, cell_count: int) -> ClusterCells:
        places = cells.astype(np.intp) * self.count + self.codes

        def summed(amounts: Array | None) -> Array:
            return np.bincount(places, amounts, cell_count * self.count).reshape(cell_count, -1).astype(float)

        rows, weights = summed(None), self.rows.weights
        if weights is None:
            return ClusterCells(rows, rows, rows)
        return ClusterCells(rows, summed(weights), summed(weights**2))


def clusters_of(tally: Tally) -> Clusters | None:
    if tally.kept is None or not tally.kept.blocks or tally.kept.blocks[0].clusters is None:
        return None
    return Clusters(concatenate(tally.kept.blocks))
