"""Means and spreads that add without losing digits, and quantiles and ranks of weighted numbers."""

from dataclasses import dataclass

import numpy as np

from reportgen.rows import Array
from reportgen.stats.arithmetic import each_array, ratio_or, times

_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Moments:
    """Of each part. Squares are summed about the part's own mean, so numbers near a billion keep their digits."""

    weight: Array
    mean: Array
    squares: Array
    lowest: Array  # of the values that have weight
    highest: Array

    def __add__(self, other: "Moments") -> "Moments":
        weight, step = self.weight + other.weight, other.mean - self.mean
        share = ratio_or(other.weight, weight, 0)
        return Moments(
            weight=weight,
            mean=self.mean + share * step,
            squares=self.squares + other.squares + self.weight * share * step**2,
            lowest=np.minimum(self.lowest, other.lowest),
            highest=np.maximum(self.highest, other.highest),
        )

    def narrowed(self, parts: slice) -> "Moments":
        return each_array(self, lambda values: values[parts])

    @property
    def variance(self) -> Array:
        """Exactly 0 where only rounding keeps it from that."""
        variance = ratio_or(self.squares, self.weight, 0)
        return np.where(variance > (1e-15 * self.mean) ** 2, variance, 0.0)


def moments_of(values: Array, weights: Array | None, codes: Array, count: int) -> Moments:
    def mean(terms: Array) -> Array:
        return ratio_or(np.bincount(codes, times(terms, weights), count), weight, 0)

    codes = codes.astype(np.intp)  # which NumPy would otherwise do at every step
    weight = np.bincount(codes, weights, count).astype(float)
    rough = mean(values)
    centre = rough + mean(values - rough[codes])  # a long sum loses digits, which this wins back
    lowest, highest = np.full(count, np.inf), np.full(count, -np.inf)
    counted = slice(None) if weights is None else weights > 0
    np.minimum.at(lowest, codes[counted], values[counted])
    np.maximum.at(highest, codes[counted], values[counted])
    return Moments(weight, centre, weight * mean((values - centre[codes]) ** 2), lowest, highest)


def quantiles(values: Array, weights: Array | None, shares: Array) -> Array:
    """The least value that so large a share is at or under; where the share falls between two, their middle.

    It reorders `values`, which saves a copy.
    """
    if weights is None:
        total = len(values)
        below, above = np.ceil(shares * total - 1e-9) - 1, np.floor(shares * total + 1e-9)
        places = np.clip([below, above], 0, total - 1).astype(np.intp)
        values.sort()  # which is quicker than partitioning at several places
        return values[places].mean(axis=0)
    order = np.argsort(values)
    order = order[weights[order] > 0]
    reached = np.cumsum(weights[order])
    places = np.searchsorted(reached, np.outer([1 - 1e-12, 1 + 1e-12], shares * reached[-1]))
    return values[order[np.minimum(places, len(order) - 1)]].mean(axis=0)


def doubled_ranks(values: Array, weights: Array | None) -> Array:
    """For each value, the weight of those under it plus that of those at or under it."""
    order = np.argsort(values)
    reached = None if weights is None else np.append(0, np.cumsum(weights[order]))
    ranks = np.empty(len(values), np.int32 if weights is None else float)
    for start in range(0, len(values), _AT_ONCE):
        own = values[order[start : start + _AT_ONCE]]
        changes = 1 + np.flatnonzero(own[1:] != own[:-1])
        # Where each tie begins, and the last one ends. The outer two may reach beyond these values.
        first, last = values.searchsorted(own[0], sorter=order), values.searchsorted(own[-1], "right", order)
        edges = np.concatenate([[first], start + changes, [last]])
        edges = edges if reached is None else reached[edges]
        sizes = np.diff(changes, prepend=0, append=len(own))
        ranks[order[start : start + _AT_ONCE]] = np.repeat(edges[:-1] + edges[1:], sizes)
    return ranks
