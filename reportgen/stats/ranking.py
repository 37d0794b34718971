"""One class's scores against the rest, sorted once within each part. Every curve and ranking metric reads this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.rows import Array
from reportgen.stats.arithmetic import bessel, kish, ratio_or, times
from reportgen.stats.segments import Segments, in_order_of, one_segment

# Long arrays are worked through in pieces that fit the processor's cache.
PIECE = 1 << 16
# Past these counts, neighbouring scores share a level. That moves a standard error in its seventh digit or so.
_ANCHORS_OF_THE_RARER = 100_000
_ANCHORS_OF_THE_COMMONER = 1_000
_QUICK_SEARCH = 256
_SEARCHED_AT_ONCE = 1 << 18


class Ties(NamedTuple):
    """Distinct scores, from the top down in each part."""

    parts: Segments
    scores: Array
    above: Array  # the weight of higher scores
    reached: Array  # and with that of the tie itself


@dataclass(frozen=True)
class Side:
    """The positives' or the negatives' scores, rising within each part. Without weights, each counts once."""

    parts: Segments
    scores: Array
    weights: Array | None = None
    squares: Array | None = None
    binned: bool = False  # each entry is a bin of rows

    def _with(self, parts: Segments, scores: Array, chosen: Any) -> "Side":
        weights, squares = (None if each is None else chosen(each) for each in (self.weights, self.squares))
        return Side(parts, scores, weights, squares, self.binned)

    def only(self, part: int) -> "Side":
        if len(self.parts) == 1:
            return self
        rows = self.parts.slices[part]
        return self._with(one_segment(rows.stop - rows.start), self.scores[rows], lambda each: each[rows])

    def mirrored(self) -> "Side":
        return self._with(self.parts, -self.parts.flipped(self.scores), self.parts.flipped)

    @cached_property
    def _tails(self) -> Array:
        assert self.weights is not None
        return np.insert(self.parts.cumsum(self.weights, backwards=True), self.parts.starts[1:], 0.0)

    def weight_from(self, places: Any, part: Any) -> Array:
        """From a place up to the end of its part."""
        if self.weights is None:
            return np.subtract(self.parts.starts[part + 1], places, dtype=float)
        return self._tails[places + part]

    @cached_property
    def total(self) -> Array:
        return self.weight_from(self.parts.starts[:-1], np.arange(len(self.parts)))

    @cached_property
    def square(self) -> Array:
        return self.total if self.squares is None else self.parts.sum(self.squares)

    def reaching(self, thresholds: Array, parts: Segments, end_of_tie: str = "left") -> Array:
        """The weight at or above each threshold; with "right", above it."""
        return self.weight_from(self.parts.search(self.scores, thresholds, parts, end_of_tie), parts.index)

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """Each part's lowest and highest score. Without any, ∞ and −∞."""
        filled, starts = self.parts.sizes > 0, self.parts.starts
        lowest, highest = np.full(len(filled), np.inf), np.full(len(filled), -np.inf)
        lowest[filled], highest[filled] = self.scores[starts[:-1][filled]], self.scores[starts[1:][filled] - 1]
        return lowest, highest

    def sums_between(self, edges: Array) -> tuple[Array, Array]:
        """The weights, and the squared weights, from each place up to the next. The last is the end."""
        if self.weights is None or self.squares is None:
            counts = np.diff(edges).astype(float)
            return counts, counts
        return _summed(self.weights, edges), _summed(self.squares, edges)

    def scores_between(self, edges: Array) -> Array:
        """The weighted sums of the scores, likewise."""
        return _summed(times(self.scores, self.weights), edges)

    def edges(self, places: Array, parts: Segments) -> Array:
        """For `sums_between`: each part's start, and then its own places."""
        return np.append(np.insert(places, parts.starts[:-1], self.parts.starts[:-1]), len(self.scores))

    def _pieces(self) -> Iterator[tuple[int, int, Segments]]:
        end = len(self.scores)
        if len(self.parts) > 1:  # parts come together only while they are small
            yield 0, end, self.parts
            return
        while end:
            start = int(np.searchsorted(self.scores, self.scores[max(end - PIECE, 0)]))
            yield start, end, one_segment(end - start)
            end = start

    def ties(self) -> Iterator[Ties]:
        """In pieces, from the top down."""
        for start, end, parts in self._pieces():
            scores, is_edge = self.scores[start:end], np.empty(end - start + 1, dtype=bool)
            is_edge[1:-1], is_edge[parts.starts] = scores[1:] != scores[:-1], True
            edges = np.flatnonzero(is_edge)
            parts = parts.among(edges[:-1])
            first, beyond = (start + parts.flipped(each) for each in (edges[:-1], edges[1:]))
            above, reached = self.weight_from(beyond, parts.index), self.weight_from(first, parts.index)
            yield Ties(parts, self.scores[first], above, reached)

    def quantiles(self, shares_from_top: Array) -> Array:
        """Of a single part: scores that occur, at these shares of the weight counted from the top."""
        if not len(self.scores):
            return self.scores
        amounts = shares_from_top * self.total.item()
        steps = amounts.astype(int) if self.weights is None else np.searchsorted(self._tails[-2::-1], amounts)
        return self.scores[np.clip(len(self.scores) - 1 - steps, 0, None)]


def _summed(amounts: Array, edges: Array) -> Array:
    sums, filled = np.zeros(len(edges) - 1), np.diff(edges) > 0
    sums[filled] = np.add.reduceat(amounts, edges[:-1][filled])
    return sums


def sorted_side(parts: Segments, scores: Array, weights: Array | None, squares: Array | None) -> Side:
    """Sort scores that the caller has no further use for."""
    if weights is None or squares is None:
        for _, rows in parts.longer_than(1):
            scores[rows].sort()
        return Side(parts, scores)
    order = np.flatnonzero(weights > 0)
    parts = parts.among(order)
    for _, rows in parts.longer_than(1):
        order[rows] = order[rows][np.argsort(scores[order[rows]])]
    return Side(parts, scores[order], weights[order], squares[order])


class Corners(NamedTuple):
    """Each part's ROC curve, in amounts. Runs of one class collapse without changing it."""

    parts: Segments
    tp: Array
    fp: Array


@dataclass(frozen=True)
class Rankings:
    """One ranking for each part."""

    positives: Side
    negatives: Side
    error_bound: Array | None = None  # how far binning may have moved the AUC
    binned_score_sum: Array | None = None  # bins cannot give it themselves

    def __len__(self) -> int:
        return len(self.positives.parts)

    def __getitem__(self, part: int) -> "Ranking":
        bound = 0.0 if self.error_bound is None else float(self.error_bound[part])
        return Ranking(SortedScores(self.positives.only(part)), SortedScores(self.negatives.only(part)), bound)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.positives, self.negatives

    @property
    def has_both(self) -> Array:
        return (self.positives.total > 0) & (self.negatives.total > 0)

    @property
    def prevalence(self) -> Array:
        return self.positives.total / (self.positives.total + self.negatives.total)

    @cached_property
    def score_sum(self) -> Array:
        """The weighted sum of the scores. Of probabilities, the number of events that they expect."""
        if self.binned_score_sum is not None:
            return self.binned_score_sum
        of_positives, of_negatives = (side.parts.sum(times(side.scores, side.weights)) for side in self.sides)
        return of_positives + of_negatives

    def steps(self) -> Iterator[tuple[Ties, Array]]:
        """Pieces of the positives' ties, with the false positives at each."""
        for ties in self.positives.ties():
            yield ties, self.negatives.reaching(ties.scores, ties.parts)

    @cached_property
    def corners(self) -> Corners:
        swapped = len(self.positives.scores) > len(self.negatives.scores)
        few, many = self.sides[::-1] if swapped else self.sides
        pieces, sizes = [np.zeros((2, 0))], np.zeros(len(self), dtype=np.intp)
        for parts, scores, above, reached in few.ties():
            along = np.column_stack([above, reached]).ravel()
            across = np.column_stack([many.reaching(scores, parts, end) for end in ("right", "left")]).ravel()
            points, turns = Segments(2 * parts.sizes), np.ones(len(along), dtype=bool)
            turns[1:-1] = across[:-2] != across[2:]
            turns[points.starts[:-1][points.sizes > 0]] = turns[points.starts[1:][points.sizes > 0] - 1] = True
            pieces.append(np.array([along[turns], across[turns]]))
            sizes += points.among(np.flatnonzero(turns)).sizes
        ends = np.stack([np.zeros((2, len(self))), [few.total, many.total]], axis=-1).reshape(2, -1)
        first, second = np.insert(np.hstack(pieces), np.repeat(Segments(sizes).starts, 2)[1:-1], ends, axis=1)
        return Corners(Segments(sizes + 2), *((second, first) if swapped else (first, second)))

    def mirrored(self) -> "Rankings":
        """The same rows with the other class as the positive one."""
        mirror, (parts, tp, fp) = Rankings(self.negatives.mirrored(), self.positives.mirrored()), self.corners
        left_alone, missed = parts.spread(self.negatives.total) - fp, parts.spread(self.positives.total) - tp
        vars(mirror)["corners"] = Corners(parts, parts.flipped(left_alone), parts.flipped(missed))
        return mirror


@dataclass(frozen=True)
class SortedScores:
    """One part's side, in plain numbers."""

    side: Side

    @property
    def scores(self) -> Array:
        return self.side.scores

    @cached_property
    def total(self) -> float:
        return float(self.side.total[0])

    @cached_property
    def size(self) -> float:
        return float(kish(self.side.total, self.side.square)[0])

    def from_index(self, index: Any) -> Array:
        return self.side.weight_from(index, 0)

    def at_least(self, thresholds: Any) -> Array:
        return self.from_index(self.scores.searchsorted(thresholds, "left"))

    def more_than(self, thresholds: Any) -> Array:
        return self.from_index(self.scores.searchsorted(thresholds, "right"))

    def quantiles(self, shares_from_top: Array) -> Array:
        return self.side.quantiles(shares_from_top)


def sorted_scores(scores: Array, weights: Array | None) -> SortedScores:
    """Sort scores that the caller has no further use for."""
    return SortedScores(sorted_side(one_segment(len(scores)), scores, weights, None if weights is None else weights**2))


@dataclass(frozen=True)
class Ranking:
    """One part's ranking, in plain numbers, for curves and thresholds."""

    positives: SortedScores
    negatives: SortedScores
    error_bound: float = 0.0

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

    def steps(self) -> Iterator[tuple[Array, Array, Array]]:
        """Pieces of (threshold, TP, FP) for each score that a positive has, from the top down."""
        for ties, fp in Rankings(self.positives.side, self.negatives.side).steps():
            yield ties.scores, ties.reached, fp


def _level_among(anchors: Array, scores: Array) -> Array:
    def search(wanted: Array) -> Array:
        place = anchors.searchsorted(wanted)
        return 2 * place + (anchors.take(place, mode="clip") == wanted)

    levels = np.zeros(len(scores), dtype=np.intp)
    if len(anchors) <= _QUICK_SEARCH:
        # Beside a rare class, most rows lie under all of its scores.
        (rows,) = (scores >= anchors[0]).nonzero()
        levels[rows] = search(scores[rows])
        return levels
    for start in range(0, len(scores), _SEARCHED_AT_ONCE):
        # Searching in sorted order is several times faster than at random.
        rows = start + np.argsort(scores[start : start + _SEARCHED_AT_ONCE])
        levels[rows] = search(scores[rows])
    return levels


@dataclass(frozen=True)
class Anchors:
    """Rising scores that cut each part into levels. Its odd levels tie with an anchor, and even ones lie between."""

    parts: Segments
    scores: Array

    @cached_property
    def levels(self) -> Segments:
        return Segments(2 * self.parts.sizes + 1)

    def places(self, scores: Array, positive: Array, parts: Segments) -> Array:
        """Each row's place in a flattened table of the negatives' levels, and then the positives'."""
        levels = np.zeros(len(scores), dtype=np.intp)
        for part, own in self.parts.longer_than(0):
            levels[parts.slices[part]] = _level_among(self.scores[own], scores[parts.slices[part]])
        if len(parts) > 1:
            levels += parts.spread(self.levels.starts[:-1])
        levels += self.levels.starts[-1] * positive
        return levels


def anchors_of(scores: Sequence[Array], parts: Sequence[Array], count: int) -> Anchors:
    """The distinct ones among these scores, each of which is of the part beside it."""
    every, part = np.concatenate(scores), np.concatenate(parts)
    if count == 1:
        every = np.unique(every)
        return Anchors(one_segment(len(every)), every)
    order = np.argsort(every)
    order = order[in_order_of(part[order], count)]
    every, part, is_new = every[order], part[order], np.ones(len(order), dtype=bool)
    is_new[1:] = (every[1:] != every[:-1]) | (part[1:] != part[:-1])
    return Anchors(Segments(np.bincount(part[is_new], minlength=count)), every[is_new])


@dataclass(frozen=True)
class Levels:
    """Rankings gathered into levels, within which every row has the same influence on a ranking metric.

    The first axis holds the negatives, then the positives. Each part's levels run from its lowest score up.
    """

    parts: Segments
    weight: Array
    square: Array

    @cached_property
    def totals(self) -> Array:
        return self.parts.sum(self.weight)

    @cached_property
    def _totals(self) -> Array:
        return self.parts.spread(self.totals)

    @cached_property
    def sizes(self) -> Array:
        """How many equally weighted negatives and positives the rows are worth."""
        return kish(self.totals, self.parts.sum(self.square))

    @property
    def prevalence_error(self) -> Array:
        """The standard error of either class's share of the rows."""
        return (
            np.sqrt((self.totals[::-1] ** 2 * self.parts.sum(self.square)).sum(axis=0)) / self.totals.sum(axis=0) ** 2
        )

    @cached_property
    def reached(self) -> Array:
        """False and true positives, when a level and all above it are called positive."""
        return self.parts.cumsum(self.weight, backwards=True)

    @cached_property
    def mid_rates(self) -> Array:
        """False and true positive rates halfway through each level."""
        return ratio_or(self.reached - self.weight / 2, self._totals, 0)

    @property
    def placements(self) -> Array:
        """DeLong's: the share of the other class that a row is rightly ordered against. Ties count half."""
        fpr, tpr = self.mid_rates
        return np.array([tpr, 1 - fpr])

    @cached_property
    def widest_gap(self) -> tuple[Array, Array, Array]:
        """The level at which the two rates differ most, and those rates."""
        fpr, tpr = ratio_or(self.reached, self._totals, 0)
        level = self.parts.argmax(np.abs(tpr - fpr).round(12))  # rounded, so that dust does not decide a tie
        return level, fpr[level], tpr[level]

    def influence_on_means(self, of_negatives: Array, of_positives: Array) -> Array:
        """The influence on the sum of two means, one over each class."""
        figures = np.array([of_negatives, of_positives], dtype=float)
        figures -= self.parts.spread(self.parts.sum(figures * self.weight) / self.totals)
        return figures / self._totals

    @cached_property
    def correction(self) -> Array:
        """For an influence: each class's n / (n − 1), as in DeLong's variance."""
        return self.parts.spread(np.sqrt(bessel(self.sizes)))

    @cached_property
    def _typical_square(self) -> Array:
        return self.weight * self.parts.spread(self.totals / self.sizes)

    def variance(self, influence: Array) -> Array:
        """The larger of the sum row by row and Kish's form. The first is noisy where a few rows are heavy."""
        squared = influence**2
        return np.maximum(
            *(self.parts.sum((squared * each).sum(axis=0)) for each in (self.square, self._typical_square))
        )

    def turned(self, table: Array) -> Array:
        """A table by class and level, as it is with the other class as the positive one."""
        return self.parts.flipped(table[::-1])

    def mirrored(self) -> "Levels":
        return Levels(self.parts, self.turned(self.weight), self.turned(self.square))


def _anchors_from(side: Side, most: Array) -> Iterator[tuple[Array, Array]]:
    """Up to so many of each part's scores, beside their parts."""
    whole = np.flatnonzero(side.parts.sizes <= most)
    yield side.scores[side.parts.members(whole)], np.repeat(whole, side.parts.sizes[whole])
    for part in np.flatnonzero((side.parts.sizes > most) & (most > 0)).tolist():
        ends = np.geomspace(1 / side.parts.sizes[part], 0.5, most[part] // 8)
        scores = side.only(part).quantiles(np.concatenate([np.linspace(0, 1, most[part] // 2), ends, 1 - ends]))
        yield scores, np.full(len(scores), part)


def levels_of(rankings: Rankings, for_both_classes: bool = False, exact: bool = False) -> tuple[Anchors, Levels]:
    """With `exact`, no level is shared by untied rows of both classes, however many levels that takes."""
    positives, negatives = rankings.sides
    few_positives = positives.parts.sizes <= negatives.parts.sizes
    of_the_rarer = len(positives.scores) if exact else _ANCHORS_OF_THE_RARER
    of_positives = np.where(few_positives, of_the_rarer, _ANCHORS_OF_THE_COMMONER)
    of_negatives = np.where(few_positives, _ANCHORS_OF_THE_COMMONER * for_both_classes, of_the_rarer)
    scores, parts = zip(*_anchors_from(positives, of_positives), *_anchors_from(negatives, of_negatives), strict=True)
    anchors = anchors_of(scores, parts, len(rankings))

    def sums(side: Side) -> tuple[Array, Array]:
        ties = [side.parts.search(side.scores, anchors.scores, anchors.parts, end) for end in ("left", "right")]
        return side.sums_between(side.edges(np.column_stack(ties).ravel(), Segments(2 * anchors.parts.sizes)))

    weight, square = map(np.array, zip(sums(negatives), sums(positives), strict=True))
    return anchors, Levels(anchors.levels, weight, square)
