"""What a tally keeps for what counts cannot tell: rows, or log-odds bins of scores that are too many. Both add."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from reportgen.rows import Array, Problem, Rows, concatenate
from reportgen.stats.arithmetic import Amounts, amounts_of, joined, log_odds, ratio, ratio_or, times
from reportgen.stats.moments import quantiles
from reportgen.stats.ranking import Anchors, Rankings, Side, levels_of, sorted_side
from reportgen.stats.segments import Segments, distinct, in_order_of, one_segment, segments_of

EPSILON = float(np.finfo(float).eps)
ECE_BINS = 10
SAMPLED_SCORES = 1 << 22
_LEAST_SAMPLED_ROWS = 2_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_ROWS_IN_A_PIECE = 1 << 17
BINS_PER_LOG_ODDS = 256
_MARGIN_BINS = 65_536
_MOST_WAITING_ROWS = 10_000  # for each part


def members(truth: Array, column: int, columns: int) -> Array:
    """Which rows are the positives of a score column."""
    if truth.ndim == 2:
        return truth[column]
    return truth == (1 if columns == 1 else column)


def codes_of(rows: Rows) -> Array:
    """Each kept row's part, which is its only group. Rows of the whole have none."""
    return rows.groups[0] if rows.groups else np.zeros(len(rows), dtype=np.uint8)


@dataclass(frozen=True)
class Cases:
    """Rows as one forecast sees them: what happened, what was stated, and what that cost."""

    happened: Array
    score: Array
    parts: Segments
    # Multiclass: the event is that the top score was right, and the rows give every class's score.
    rows: Rows | None = None
    _places: dict[int, Array] = field(default_factory=dict)

    @property
    def truth(self) -> Array:
        return self.happened.view(np.uint8) if self.rows is None else self.rows.truth

    @cached_property
    def given(self) -> Array:
        """The probability of what happened."""
        if self.rows is None or self.rows.scores is None:
            return np.where(self.happened, self.score, 1 - self.score)
        return self.rows.scores[self.rows.truth, np.arange(len(self.rows))]

    @cached_property
    def log_loss(self) -> Array:
        return -np.log(np.clip(self.given, EPSILON, 1 - EPSILON))

    @cached_property
    def squared_error(self) -> Array:
        if self.rows is None or self.rows.scores is None:
            return (self.score - self.happened) ** 2
        return np.einsum("cr,cr->r", self.rows.scores, self.rows.scores) - self.given**2 + (1 - self.given) ** 2

    @cached_property
    def log_odds(self) -> Array:
        return log_odds(self.score)

    @cached_property
    def ece_bin(self) -> Array:
        """Equal-width bins that include their upper edge."""
        return np.maximum(np.ceil(self.score * ECE_BINS).astype(np.intp) - 1, 0)

    def of_part(self, values: Array) -> Array:
        """For each row, its part's value."""
        return self.parts.spread(values)

    def in_part(self, table: Array, index: Array) -> Array:
        """Each row's entry in a table by some index and part."""
        return table[:, 0].take(index) if len(self.parts) == 1 else table[index, self.parts.codes]

    def look_up(self, anchors: Anchors, table: Array) -> Array:
        """Each row's entry in a table by class and level."""
        if id(anchors) not in self._places:
            self._places[id(anchors)] = anchors.places(self.score, self.happened, self.parts)
        return table.take(self._places[id(anchors)])


@dataclass(frozen=True)
class Sample:
    """Rows of `count` parts. They are gathered as they come, and `narrowed` puts them in the order of their parts."""

    blocks: tuple[Rows, ...]
    count: int = 1
    start: int = 0  # of a piece: the rows before it
    is_ordered: bool = False

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(self.blocks + other.blocks, self.count)

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def narrowed(self, parts: slice) -> "Sample":
        count, chosen = parts.stop - parts.start, []
        for block in self.blocks:
            codes = codes_of(block)
            rows = np.flatnonzero((codes >= parts.start) & (codes < parts.stop))
            chosen.append((block, rows, codes[rows].astype(np.intp) - parts.start))
        codes = np.concatenate([codes for *_, codes in chosen])
        together = concatenate([block.take(rows) for block, rows, _ in chosen])
        if count == 1:
            return Sample((together,))
        order = in_order_of(codes, count)
        return Sample((replace(together.take(order), groups=(codes[order],)),), count, is_ordered=True)

    @cached_property
    def parts(self) -> Segments:
        return one_segment(len(self)) if self.count == 1 else segments_of(codes_of(self.without_scores), self.count)

    def sums(self, values: Array) -> Array:
        """By part, of a value for each row."""
        if self.count == 1 or self.is_ordered:
            return self.parts.sum(values)
        return np.bincount(codes_of(self.without_scores), values, self.count)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + len(self))

    @cached_property
    def rows(self) -> Rows:
        return self.blocks[0] if len(self.blocks) == 1 else concatenate(self.blocks)

    @cached_property
    def without_scores(self) -> Rows:
        """All the rows at once, which takes little room."""
        return Sample(tuple(replace(block, scores=None) for block in self.blocks)).rows

    @property
    def truth(self) -> Array:
        return self.without_scores.truth

    @property
    def is_clustered(self) -> bool:
        return self.blocks[0].clusters is not None

    def pieces(self, least: int = _ROWS_IN_A_PIECE) -> Iterator["Sample"]:
        """Runs of blocks: long enough to keep the steps few, and short enough to keep the arrays small."""
        first, start, rows = 0, self.start, 0
        for end, block in enumerate(self.blocks, 1):
            rows += len(block)
            if rows >= least or end == len(self.blocks):
                yield Sample(self.blocks[first:end], self.count, start)
                first, start, rows = end, start + rows, 0

    def weighted_parts(self) -> Iterator[tuple[int, slice, Array | None]]:
        """Once narrowed: each part that has some weight, with its rows and their weights."""
        weights = joined([block.weights for block in self.blocks])
        for part, rows in self.parts.longer_than(0):
            if weights is None or weights[rows].any():
                yield part, rows, None if weights is None else weights[rows]

    def by_part(self, column: "Column") -> Iterator[tuple[int, Array, Array | None]]:
        """Likewise, with a number for each row in place of the rows. The caller may reorder those."""
        values = np.empty(len(self))
        for piece in self.pieces():
            values[piece.span] = column(piece)
        return ((part, values[rows], weights) for part, rows, weights in self.weighted_parts())

    def quantiles(self, column: "Column", shares: Array) -> Array:
        """By share and part, given `shares` by part and share."""
        found = np.full(shares.shape, np.nan)
        for part, values, weights in self.by_part(column):
            found[part] = quantiles(values, weights, shares[part])
        return found.T

    def means(self, column: "Column") -> Array:
        """By part. A column may give several numbers for each row."""
        sums, weight = [], []
        for piece in self.pieces():
            weights = piece.rows.weights
            sums.append(piece.parts.sum(times(column(piece), weights)))
            weight.append(piece.parts.sizes if weights is None else piece.parts.sum(weights))
        return ratio(np.sum(sums, axis=0), np.sum(weight, axis=0))

    def cases(self, column: int) -> Cases:
        scores = [block.scores for block in self.blocks if block.scores is not None]
        return Cases(members(self.truth, column, len(scores[0])), joined([each[column] for each in scores]), self.parts)

    def top_cases(self, problem: Problem) -> Cases:
        """Of a multiclass model: was its top score right?"""
        rows = self.rows
        assert rows.scores is not None
        if problem.scores == "top":
            return Cases(rows.truth == rows.predicted, rows.scores[0], self.parts)
        return Cases(rows.truth == rows.scores.argmax(axis=0), rows.scores.max(axis=0), self.parts, rows)

    def rankings(self, columns: Sequence[int]) -> Rankings:
        """One column's, or those of several pooled."""
        pieces = [
            (members(block.truth, column, len(block.scores)), block.scores[column], amounts_of(block))
            for block in self.blocks
            if block.scores is not None
            for column in columns
        ]
        if self.count == 1:
            return Rankings(_side_of_the_whole(pieces, True), _side_of_the_whole(pieces, False))
        # Row by row, so that the parts stay together.
        positive, scores = (np.column_stack([piece[index] for piece in pieces]).ravel() for index in (0, 1))
        parts, amounts, sides = Segments(self.parts.sizes * len(columns)), pieces[0][2], []
        for places in (np.flatnonzero(positive), np.flatnonzero(~positive)):
            own = amounts if amounts.weight is None else amounts.take(places // len(columns))
            sides.append(sorted_side(parts.among(places), scores[places], own.weight, own.square))
        return Rankings(sides[0], sides[1])

    def placements(self, column: int) -> Array:
        """The share of its part's other class that each row is rightly ordered against. Ties count half."""
        anchors, levels = levels_of(self.rankings([column]), exact=True)
        return self.cases(column).look_up(anchors, levels.placements)


Column = Callable[[Sample], Array]  # a number for each row of a piece


def _side_of_the_whole(pieces: Sequence[tuple[Array, Array, Amounts]], positive: bool) -> Side:
    """The chosen scores of every piece go into one array, and are never held twice."""
    chosen = [member == positive for member, _, _ in pieces]
    sizes = Segments(np.array([np.count_nonzero(rows) for rows in chosen]))
    scores = np.empty(sizes.starts[-1])
    for (_, values, _), rows, place in zip(pieces, chosen, sizes.slices, strict=True):
        scores[place] = values[rows]
    amounts = [each.take(rows) for (*_, each), rows in zip(pieces, chosen, strict=True)]
    weight, square = joined([each.weight for each in amounts]), joined([each.square for each in amounts])
    return sorted_side(one_segment(len(scores)), scores, weight, square)


def sample_of(rows: Rows, codes: Array | None = None, count: int = 1) -> Sample:
    return Sample((replace(rows, groups=() if codes is None or count == 1 else (codes,)),), count)


@dataclass(frozen=True)
class ThinnedSample:
    """For rows too many to keep: it is thinned as it grows. A row stays while its draw is under its part's share."""

    sample: Sample
    draws: Array
    shares: Array
    most: int  # rows of each part

    def __add__(self, other: "ThinnedSample") -> "ThinnedSample":
        sample, draws = self.sample + other.sample, np.concatenate([self.draws, other.draws])
        codes, shares = np.concatenate(list(map(codes_of, sample.blocks))), np.minimum(self.shares, other.shares)
        while (is_full := np.bincount(codes, draws < shares[codes], len(shares)) > self.most).any():
            shares[is_full] /= 2
        kept = np.flatnonzero(draws < shares[codes])
        if len(kept) < len(draws):
            sample = sample_of(sample.rows.take(kept), codes[kept], sample.count)
        return ThinnedSample(sample, draws[kept], shares, self.most)


def even_draws(places: Array, start: float = 0) -> Array:
    """Multiples of the golden ratio spread evenly, and fall in step with no pattern that rows are likely to have."""
    return (places * _GOLDEN_RATIO + start) % 1


def thinned(sample: Sample) -> ThinnedSample:
    rows, codes = sample.rows, codes_of(sample.rows)
    scores = rows.truth[None] if rows.scores is None else rows.scores
    order, draws = in_order_of(codes, sample.count), np.empty(len(rows))
    for _, part in segments_of(codes, sample.count).longer_than(0):
        # Draws start from a place that the block's scores set, so that small blocks do not all make the same draws.
        start = zlib.crc32(scores[:, order[part.start]].tobytes()) / 2**32
        draws[order[part]] = even_draws(np.arange(part.stop - part.start), start)
    most = max(SAMPLED_SCORES // sample.count // len(scores), _LEAST_SAMPLED_ROWS)
    return ThinnedSample(sample, draws, np.ones(sample.count), most)


@dataclass(frozen=True)
class _Bins:
    """Bins of one column. Once merged, they are the occupied ones in the order of their parts and keys."""

    part: Array
    keys: Array
    lowest: Array
    highest: Array
    weights: Array  # (2, bins): positives, then negatives
    sums: Array  # (3, parts): those two sides' squared weights, and the weighted scores

    def __add__(self, other: "_Bins") -> "_Bins":
        return replace(joined([self, other]), sums=self.sums + other.sums).merged()

    def merged(self) -> "_Bins":
        place, first = distinct([self.part, self.keys - self.keys.min(initial=0)])
        low, high = np.full(len(first), np.inf), np.full(len(first), -np.inf)
        np.minimum.at(low, place, self.lowest)
        np.maximum.at(high, place, self.highest)
        weights = np.stack([np.bincount(place, side, len(first)) for side in self.weights])
        return _Bins(self.part[first], self.keys[first], low, high, weights, self.sums)

    def narrowed(self, parts: slice) -> "_Bins":
        own = slice(*np.searchsorted(self.part, [parts.start, parts.stop]))
        part = self.part[own].astype(np.intp) - parts.start
        return _Bins(
            part, self.keys[own], self.lowest[own], self.highest[own], self.weights[:, own], self.sums[:, parts]
        )

    def _side(self, weights: Array, square: Array) -> Side:
        # A bin stands at its lowest score, so a reported threshold still cuts exactly there.
        used = weights > 0
        parts = segments_of(self.part[used], len(square))
        squares = weights[used] * parts.spread(ratio_or(square, parts.sum(weights[used]), 0))
        return Side(parts, self.lowest[used], weights[used], squares, binned=True)

    def rankings(self) -> Rankings:
        positives, negatives = map(self._side, self.weights, self.sums)
        # Only pairs that share a bin without being tied can be misjudged, each by one half.
        doubtful = np.bincount(self.part, self.weights.prod(axis=0) * (self.lowest < self.highest), self.sums.shape[1])
        return Rankings(
            positives, negatives, ratio_or(doubtful / 2, positives.total * negatives.total, 0), self.sums[2]
        )


def _bin_keys(scores: Array, problem: Problem) -> Array:
    if problem.probabilities:
        return np.floor(log_odds(scores, 1e-300) * BINS_PER_LOG_ODDS).astype(np.int32)
    # Margins have no natural unit; arcsinh keeps a few huge ones from crowding out the rest.
    low, high = np.arcsinh(problem.score_range)
    return ((np.arcsinh(scores) - low) * (_MARGIN_BINS / (high - low or 1))).astype(np.int32)


def _bins_of(sample: Sample, column: int, problem: Problem) -> _Bins:
    cases, rows = sample.cases(column), sample.without_scores
    amounts, part, sides = amounts_of(rows), codes_of(rows), np.array([cases.happened, ~cases.happened], dtype=float)
    stated = times(cases.score, amounts.weight) if problem.probabilities else np.zeros(len(rows))
    sums = np.array([sample.sums(each) for each in (*times(sides, amounts.square), stated)])
    keys = _bin_keys(cases.score, problem)
    return _Bins(part, keys, cases.score, cases.score, times(sides, amounts.weight), sums).merged()


@dataclass(frozen=True)
class BinnedScores:
    """A few rows take less room than their bins, so they wait to be binned."""

    problem: Problem
    bins: tuple[_Bins, ...] = ()  # one for each column, or none
    waiting: Sample | None = None

    def __add__(self, other: "BinnedScores") -> "BinnedScores":
        bins = self.bins or other.bins
        if self.bins and other.bins:
            bins = tuple(map(add, self.bins, other.bins))
        waiting = [each.waiting for each in (self, other) if each.waiting is not None]
        return BinnedScores(self.problem, bins, reduce(add, waiting) if waiting else None).settled()

    def settled(self) -> "BinnedScores":
        if self.waiting is None or len(self.waiting) <= _MOST_WAITING_ROWS * self.waiting.count:
            return self
        assert self.waiting.blocks[0].scores is not None
        return BinnedScores(self.problem, tuple(map(self._of_column, range(len(self.waiting.blocks[0].scores)))))

    def narrowed(self, parts: slice, narrow: Callable[[Sample], Sample]) -> "BinnedScores":
        waiting = None if self.waiting is None else narrow(self.waiting)
        return BinnedScores(self.problem, tuple(bins.narrowed(parts) for bins in self.bins), waiting)

    def _of_column(self, column: int) -> _Bins:
        if self.waiting is None:
            return self.bins[column]
        latest = _bins_of(self.waiting, column, self.problem)
        return self.bins[column] + latest if self.bins else latest

    def rankings(self, columns: Sequence[int]) -> Rankings:
        return reduce(add, map(self._of_column, columns)).rankings()
