"""One class's scores against the rest, sorted once. Every curve and ranking metric reads this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.arithmetic import kish

# Long arrays are worked through in pieces that fit the processor's cache.
PIECE = 1 << 16


@dataclass(frozen=True)
class SortedScores:
    """Scores in ascending order. Without weights, each counts once."""

    scores: Array
    weights: Array | None
    square: float  # sum of the rows' squared weights
    binned: bool = False  # each entry is a bin of rows

    @cached_property
    def _tails(self) -> Array:
        assert self.weights is not None
        return np.append(np.cumsum(self.weights[::-1])[::-1], 0.0)

    def from_index(self, index: Any) -> Array:
        """The weight from a position upwards."""
        return np.subtract(float(len(self.scores)), index) if self.weights is None else self._tails[index]

    @cached_property
    def total(self) -> float:
        return float(self.from_index(0))

    @cached_property
    def size(self) -> float:
        return float(kish(self.total, self.square))

    def at_least(self, thresholds: Any) -> Array:
        return self.from_index(self._positions(thresholds, "left"))

    def more_than(self, thresholds: Any) -> Array:
        return self.from_index(self._positions(thresholds, "right"))

    def _positions(self, thresholds: Any, end_of_tie: Any) -> Array:
        if np.size(thresholds) < 1000:
            return np.searchsorted(self.scores, thresholds, end_of_tie)
        start, end = np.searchsorted(self.scores, [thresholds.min(), thresholds.max()], end_of_tie)
        return start + np.searchsorted(self.scores[start:end], thresholds, end_of_tie)

    def sums_between(self, edges: Array) -> tuple[Array, Array]:
        """The weights, and the squared weights, from each position up to the next. The last is the end."""
        counts = np.diff(edges)
        if self.weights is None:
            return counts.astype(float), counts.astype(float)

        def summed(amounts: Array) -> Array:
            return np.where(counts > 0, np.add.reduceat(np.append(amounts, 0), edges[:-1]), 0)

        weight = summed(self.weights)
        if self.binned:
            return weight, weight * self.square / (self.total or 1)
        return weight, summed(self.weights**2)

    def sums_around(self, anchors: Array) -> tuple[Array, Array]:
        """The same under the first anchor, at it, between it and the next, and so on."""
        ties = np.column_stack([self._positions(anchors, "left"), self._positions(anchors, "right")])
        return self.sums_between(np.concatenate([[0], ties.ravel(), [len(self.scores)]]))

    def ties(self) -> Iterator[tuple[Array, Array, Array]]:
        """Pieces of (distinct score, weight above it, weight at or above it), from the top down."""
        end = len(self.scores)
        while end:
            start = int(np.searchsorted(self.scores, self.scores[max(end - PIECE, 0)]))
            piece = self.scores[start:end]
            edges = np.concatenate([[start], start + 1 + np.flatnonzero(piece[1:] != piece[:-1]), [end]])[::-1]
            above = self.from_index(edges)
            yield self.scores[edges[1:]], above[:-1], above[1:]
            end = start

    def quantiles(self, shares_from_top: Array) -> Array:
        """Scores that occur, at these shares of the weight counted from the top."""
        if not len(self.scores):
            return self.scores
        amounts = shares_from_top * self.total
        steps = amounts.astype(int) if self.weights is None else np.searchsorted(self._tails[-2::-1], amounts)
        return self.scores[np.clip(len(self.scores) - 1 - steps, 0, None)]

    def mirrored(self) -> "SortedScores":
        weights = None if self.weights is None else self.weights[::-1]
        return SortedScores(-self.scores[::-1], weights, self.square, self.binned)


def sorted_scores(scores: Array, weights: Array | None) -> SortedScores:
    """Sort scores that the caller has no further use for."""
    if weights is None:
        scores.sort()
        return SortedScores(scores, None, len(scores))
    scores, weights = scores[weights > 0], weights[weights > 0]
    order = np.argsort(scores)
    return SortedScores(scores[order], weights[order], float(np.sum(weights**2)))


@dataclass(frozen=True)
class Ranking:
    positives: SortedScores
    negatives: SortedScores
    error_bound: float = 0.0  # how far binning may have moved the AUC
    binned_score_sum: float | None = None  # bins cannot give it themselves

    @property
    def has_both(self) -> bool:
        return self.positives.total > 0 and self.negatives.total > 0

    @property
    def sides(self) -> tuple[SortedScores, SortedScores]:
        return self.positives, self.negatives

    @property
    def total(self) -> float:
        return self.positives.total + self.negatives.total

    @property
    def prevalence(self) -> float:
        return self.positives.total / self.total

    @cached_property
    def score_sum(self) -> float:
        """The weighted sum of the scores. Of probabilities, the number of events that they expect."""
        if self.binned_score_sum is not None:
            return self.binned_score_sum
        return float(
            sum(side.scores.sum() if side.weights is None else side.scores @ side.weights for side in self.sides)
        )

    @property
    def extent(self) -> tuple[float, float]:
        ends = [side.scores[end] for side in self.sides if len(side.scores) for end in (0, -1)]
        return float(min(ends)), float(max(ends))

    def at(self, thresholds: Any) -> tuple[Array, Array]:
        """True and false positives when score >= threshold is called positive."""
        return self.positives.at_least(thresholds), self.negatives.at_least(thresholds)

    def next_below(self, threshold: float) -> float | None:
        places = ((side.scores, np.searchsorted(side.scores, threshold)) for side in self.sides)
        return max((float(scores[place - 1]) for scores, place in places if place), default=None)

    def steps(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Pieces of (threshold, positives at it, TP, FP) for each score that a positive has."""
        for scores, above, tp in self.positives.ties():
            yield scores, tp - above, tp, self.negatives.at_least(scores)

    @cached_property
    def corners(self) -> tuple[Array, Array]:
        """The ROC curve as (TP, FP) amounts. Runs of one class collapse without changing it."""
        swapped = len(self.positives.scores) > len(self.negatives.scores)
        few, many = self.sides[::-1] if swapped else self.sides
        own, other = [np.zeros(1)], [np.zeros(1)]
        for scores, above, including in few.ties():
            along = np.column_stack([above, including]).ravel()
            across = np.column_stack([many.more_than(scores), many.at_least(scores)]).ravel()
            turns = np.concatenate([[True], across[:-2] != across[2:], [True]])
            own.append(along[turns])
            other.append(across[turns])
        first, second = np.concatenate([*own, [few.total]]), np.concatenate([*other, [many.total]])
        return (second, first) if swapped else (first, second)

    def mirrored(self) -> "Ranking":
        """The same rows with the other class as the positive one."""
        mirror = Ranking(self.negatives.mirrored(), self.positives.mirrored(), self.error_bound)
        tp, fp = self.corners
        vars(mirror)["corners"] = (self.negatives.total - fp[::-1], self.positives.total - tp[::-1])
        return mirror
