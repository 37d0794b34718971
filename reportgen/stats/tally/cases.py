"""Rows as one forecast sees them: what happened, what was stated, and what that cost."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Predictions, Problem
from reportgen.stats.tally.levels import level_of
from reportgen.stats.tally.ranking import Ranking, SortedScores
from reportgen.stats.tally.score_tables import log_odds, members

EPSILON = float(np.finfo(float).eps)
ECE_BINS = 10
_FEW_ENOUGH = 5_000
_BINS = 2_500


@dataclass(frozen=True)
class Cases:
    happened: Array
    score: Array
    # Multiclass: the event is that the top score was right, and the rows give every class's score.
    rows: Predictions | None = None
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

    def top_k_credit(self, k: int) -> Array:
        """Whether the true class is among the k highest scores. Classes tied at the edge share the places left."""
        assert self.rows is not None and self.rows.scores is not None
        above, tied = (self.rows.scores > self.given).sum(axis=0), (self.rows.scores == self.given).sum(axis=0)
        return np.clip((k - above) / tied, 0, 1)

    def look_up(self, anchors: Array, table: Array) -> Array:
        """Each row's entry in a table by class and level."""
        if id(anchors) not in self._places:
            self._places[id(anchors)] = level_of(anchors, self.score) + table.shape[1] * self.happened
        return table.take(self._places[id(anchors)])


def class_cases(block: Predictions, column: int) -> Cases:
    assert block.scores is not None
    return Cases(members(block.truth, column, len(block.scores)), block.scores[column])


def multiclass_cases(block: Predictions, problem: Problem) -> Cases:
    assert block.scores is not None
    if problem.scores == "top":
        return Cases(block.truth == block.predicted, block.scores[0])
    return Cases(block.truth == block.scores.argmax(axis=0), block.scores.max(axis=0), block)


@dataclass(frozen=True)
class Condensed:
    """Cases that each stand for the rows of nearly one probability."""

    cases: Cases
    weight: Array
    square: Array


def _condensed_side(side: SortedScores) -> tuple[Array, Array, Array]:
    scores = side.scores
    if len(scores) <= _FEW_ENOUGH:
        return scores, *side.sums_between(np.arange(len(scores) + 1))
    lowest, highest = log_odds(scores[[0, -1]])
    # Off the round places, where the last digit of exp() could put a whole tie on either side of a cut.
    places = (np.arange(_BINS) + 2**-0.5) / _BINS
    cuts = 1 / (1 + np.exp(-lowest - places * (highest - lowest)))
    edges = np.unique(np.concatenate([[0, len(scores)], np.searchsorted(scores, cuts)]))
    weight, square = side.sums_between(edges)
    stated = np.add.reduceat(scores if side.weights is None else scores * side.weights, edges[:-1])
    return np.clip(stated / weight, scores[edges[:-1]], scores[edges[1:] - 1]), weight, square


def condensed(ranking: Ranking) -> Condensed:
    """A ranking of probabilities, in few enough cases that a variance costs little."""
    positives, negatives = map(_condensed_side, ranking.sides)
    score, weight, square = map(np.concatenate, zip(positives, negatives, strict=True))
    return Condensed(Cases(np.arange(len(score)) < len(positives[0]), score), weight, square)
