"""The scores in a tally: exact while they fit, and in log-odds bins beyond that. Both kinds add."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from reportgen.predictions import Array, Predictions, Problem, concatenate
from reportgen.stats.tally.ranking import Ranking, SortedScores, sorted_scores

BINS_PER_LOG_ODDS = 256
_MARGIN_BINS = 65_536
_MOST_WAITING_ROWS = 2_000


def members(truth: Array, column: int, columns: int) -> Array:
    """Which rows are the positives of a score column."""
    if truth.ndim == 2:
        return truth[column]
    return truth == (1 if columns == 1 else column)


@dataclass(frozen=True)
class ExactScores:
    """Blocks are only gathered; each column is sorted once, when it is asked for."""

    blocks: tuple[Predictions, ...]
    columns: int

    def __add__(self, other: "ExactScores") -> "ExactScores":
        return ExactScores(self.blocks + other.blocks, self.columns)

    def ranking(self, columns: Sequence[int]) -> Ranking:
        """One column's ranking, or several pooled."""
        pieces = [
            (members(block.truth, column, self.columns), block.scores[column], block.weights)
            for block in self.blocks
            if block.scores is not None
            for column in columns
        ]
        sides = []
        for wanted in (True, False):
            chosen = [(member == wanted, scores, weights) for member, scores, weights in pieces]
            weighted = [weights[rows] for rows, _, weights in chosen if weights is not None]
            scores = _gather((rows, scores) for rows, scores, _ in chosen)
            sides.append(sorted_scores(scores, np.concatenate(weighted) if weighted else None))
        return Ranking(sides[0], sides[1])


def _gather(pieces: Iterable[tuple[Array, Array]]) -> Array:
    """The chosen values of every piece in one array, without holding them twice."""
    sized = [(rows, values, int(np.count_nonzero(rows))) for rows, values in pieces]
    gathered, start = np.empty(sum(size for *_, size in sized)), 0
    for rows, values, size in sized:
        gathered[start : start + size] = values[rows]
        start += size
    return gathered


@dataclass(frozen=True)
class Bins:
    """The occupied bins of one column."""

    keys: Array
    lowest: Array
    highest: Array
    weights: Array  # (2, bins): positives, then negatives
    squares: Array  # (2,)
    score_sum: float

    def __add__(self, other: "Bins") -> "Bins":
        parts = ("keys", "lowest", "highest", "weights")
        keys, lowest, highest, weights = (np.hstack([getattr(self, part), getattr(other, part)]) for part in parts)
        return _merged(keys, lowest, highest, weights, self.squares + other.squares, self.score_sum + other.score_sum)


def _merged(keys: Array, lowest: Array, highest: Array, weights: Array, squares: Array, score_sum: float) -> Bins:
    first = keys.min()
    place, size = keys - first, keys.max() - first + 1
    low, high = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(low, place, lowest)
    np.maximum.at(high, place, highest)
    used = np.flatnonzero(low <= high)
    sums = np.stack([np.bincount(place, side, size)[used] for side in weights])
    return Bins(used + first, low[used], high[used], sums, squares, score_sum)


@dataclass(frozen=True)
class BinnedScores:
    """A few rows take less room than their bins, and many small groups less time, so they wait to be binned."""

    problem: Problem
    bins: tuple[Bins, ...] = ()  # one for each column, or none
    waiting: Predictions | None = None

    def __add__(self, other: "BinnedScores") -> "BinnedScores":
        bins = self.bins or other.bins
        if self.bins and other.bins:
            bins = tuple(map(add, self.bins, other.bins))
        waiting = [each.waiting for each in (self, other) if each.waiting is not None]
        return BinnedScores(self.problem, bins, concatenate(waiting) if waiting else None).settled()

    def settled(self) -> "BinnedScores":
        if self.waiting is None or self.waiting.scores is None or len(self.waiting) <= _MOST_WAITING_ROWS:
            return self
        return BinnedScores(self.problem, tuple(map(self._of_column, range(len(self.waiting.scores)))))

    def _of_column(self, column: int) -> Bins:
        if self.waiting is None:
            return self.bins[column]
        latest = _bins_of(self.waiting, column, self.problem)
        return self.bins[column] + latest if self.bins else latest

    def ranking(self, columns: Sequence[int]) -> Ranking:
        bins = reduce(add, map(self._of_column, columns))
        # A bin stands at its lowest score, so a reported threshold still cuts exactly there.
        positives, negatives = (
            SortedScores(bins.lowest[side > 0], side[side > 0], float(square), binned=True)
            for side, square in zip(bins.weights, bins.squares, strict=True)
        )
        # Only pairs that share a bin without being tied can be misjudged, each by one half.
        doubtful = bins.weights.prod(axis=0)[bins.lowest < bins.highest].sum()
        error_bound = float(doubtful and doubtful / 2 / positives.total / negatives.total)
        return Ranking(positives, negatives, error_bound, bins.score_sum)


def log_odds(probabilities: Array, nearest: float = np.finfo(float).eps) -> Array:
    clipped = np.clip(probabilities, nearest, 1 - np.finfo(float).eps)
    return np.log(clipped / (1 - clipped))


def _bin_keys(scores: Array, problem: Problem) -> Array:
    if problem.probabilities:
        return np.floor(log_odds(scores, 1e-300) * BINS_PER_LOG_ODDS).astype(np.int64)
    # Margins have no natural unit; arcsinh keeps a few huge ones from crowding out the rest.
    low, high = np.arcsinh(problem.score_range)
    return ((np.arcsinh(scores) - low) * (_MARGIN_BINS / (high - low or 1))).astype(np.int64)


def _bins_of(rows: Predictions, column: int, problem: Problem) -> Bins:
    assert rows.scores is not None
    member, values = members(rows.truth, column, len(rows.scores)), rows.scores[column]
    sides = np.stack([member, ~member]) * (1.0 if rows.weights is None else rows.weights)
    score_sum = float((sides @ values).sum()) if problem.probabilities else 0.0
    return _merged(_bin_keys(values, problem), values, values, sides, (sides**2).sum(axis=1), score_sum)


ScoreTable = ExactScores | BinnedScores


def score_table(truth: Array, scores: Array, weights: Array | None, problem: Problem) -> ScoreTable:
    rows = Predictions(truth, None, scores, weights)
    return BinnedScores(problem, waiting=rows).settled() if problem.binned else ExactScores((rows,), len(scores))
