"""The selection rate of each group, and how much evidence lies beneath it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.arithmetic import kish, ratio_or
from reportgen.stats.uncertainty.class_intervals import uneven_size
from reportgen.stats.uncertainty.clusters import INDEPENDENT, DesignEffect, design_effect, occupancy
from reportgen.stats.uncertainty.intervals import wilson


@dataclass(frozen=True)
class Rates:
    """The fields have an entry for each row, and the properties one for each group."""

    codes: Array
    is_selected: Array
    weights: Array
    clusters: Array | None
    groups: int

    def summed(self, amounts: Array | None) -> Array:
        return np.bincount(self.codes, amounts, self.groups)

    @cached_property
    def weight(self) -> Array:
        return self.summed(self.weights)

    @cached_property
    def selected(self) -> Array:
        return self.summed(self.weights * self.is_selected)

    @cached_property
    def rate(self) -> Array:
        return ratio_or(self.selected, self.weight, 0)

    @cached_property
    def _size(self) -> Array:
        """The number of evenly weighted rows that would say as much."""
        sides = (self.is_selected, ~self.is_selected)
        hits, misses, hit_square, miss_square = (self.summed(self.weights**n * side) for n in (1, 2) for side in sides)
        # Σψ² is too small when, by chance, no heavy row is on the rarer side.
        return np.minimum(
            uneven_size(hits, misses, hit_square, miss_square), kish(self.weight, hit_square + miss_square)
        )

    @cached_property
    def _terms(self) -> Array:
        """Each row's ψ on the rate of its own group."""
        return (self.is_selected - self.rate[self.codes]) * ratio_or(self.weights, self.weight[self.codes], 0)

    @cached_property
    def _by_cluster(self) -> tuple[Array, Array, Array]:
        """For each (group, cluster) that occurs, in that order: the group, the cluster, and the sums of 1, ψ and ψ²."""
        assert self.clusters is not None
        count = int(self.clusters.max()) + 1
        pairs, places = np.unique(self.codes.astype(np.int64) * count + self.clusters, return_inverse=True)
        sums = np.array([np.bincount(places, self._terms**power) for power in range(3)])
        return pairs // count, pairs % count, sums

    @cached_property
    def _effects(self) -> list[DesignEffect]:
        if self.clusters is None:
            return [INDEPENDENT] * self.groups
        groups, _, sums = self._by_cluster
        of_each = np.split(sums, np.searchsorted(groups, np.arange(1, self.groups)), axis=1)
        return [design_effect(terms, squares, occupancy(rows)) for rows, terms, squares in of_each]

    def sizes(self, confidence: float) -> Array:
        """The number of independent, evenly weighted rows that would say as much."""
        widenings = {effect: effect.widening(confidence) for effect in set(self._effects)}
        return self._size / [widenings[effect] for effect in self._effects]

    def limits(self, confidence: float) -> tuple[Array, Array]:
        return wilson(self.rate, self.sizes(confidence), confidence)

    def rivalry(self, other: int) -> Array:
        """The correlation of each rate with another group's where it is negative, and otherwise 0.

        It is negative where a cluster's rows compete, as the applicants for one post do. That widens a gap's interval.
        """
        if self.clusters is None:
            return np.zeros(self.groups)
        groups, clusters, (_, terms, squares) = self._by_cluster
        of_other = np.bincount(clusters, terms * (groups == other))
        covariance = np.bincount(groups, terms * of_other[clusters], self.groups)
        variance = np.maximum(*(np.bincount(groups, each, self.groups) for each in (terms**2, squares)))
        return np.clip(ratio_or(covariance, np.sqrt(variance * variance[other]), 0), -1, 0)
