"""A ranking's rows gathered into levels, within which every row has the same influence on a ranking metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.arithmetic import bessel, kish
from reportgen.stats.tally.ranking import Ranking, SortedScores

# Past these counts, neighbouring scores share a level. That moves a standard error in its seventh digit or so.
_ANCHORS_OF_THE_RARER = 100_000
_ANCHORS_OF_THE_COMMONER = 1_000
_QUICK_SEARCH = 256
_SEARCHED_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Levels:
    """From the lowest score up. Odd levels tie with an anchor, and even ones lie between two.

    The first axis holds the negatives, then the positives.
    """

    anchors: Array
    weight: Array
    square: Array

    @cached_property
    def totals(self) -> Array:
        return self.weight.sum(axis=1, keepdims=True)

    @cached_property
    def sizes(self) -> Array:
        """How many equally weighted negatives and positives the rows are worth."""
        return kish(self.totals[:, 0], self.square.sum(axis=1))

    @cached_property
    def prevalence_error(self) -> float:
        """The standard error of either class's share of the rows."""
        weight = self.totals[:, 0]
        return float(np.sqrt(weight[::-1] ** 2 @ self.square.sum(axis=1)) / weight.sum() ** 2)

    @cached_property
    def reached(self) -> Array:
        """False and true positives, when a level and all above it are called positive."""
        return np.cumsum(self.weight[:, ::-1], axis=1)[:, ::-1]

    @cached_property
    def mid_rates(self) -> Array:
        """False and true positive rates halfway through each level."""
        return (self.reached - self.weight / 2) / self.totals

    @cached_property
    def widest_gap(self) -> tuple[int, float, float]:
        """The level at which the two rates differ most, and those rates."""
        fpr, tpr = self.reached / self.totals
        level = int(np.abs(tpr - fpr).round(12).argmax())  # rounded, so that dust does not decide a tie
        return level, float(fpr[level]), float(tpr[level])

    def influence_on_means(self, of_negatives: Array, of_positives: Array) -> Array:
        """The influence on the sum of two means, one over each class."""
        figures = np.array([of_negatives, of_positives], dtype=float)
        figures -= (figures * self.weight).sum(axis=1, keepdims=True) / self.totals
        return figures / self.totals

    @cached_property
    def _correction(self) -> Array:
        return np.sqrt(bessel(self.sizes))[:, None]

    @cached_property
    def _typical_square(self) -> Array:
        return self.weight * (self.totals / self.sizes[:, None])

    def corrected(self, influence: Array) -> Array:
        """With each class's n / (n − 1), as in DeLong's variance."""
        return influence * self._correction

    def variance(self, influence: Array) -> float:
        """The larger of the sum row by row and Kish's form. The first is noisy where a few rows are heavy."""
        squared = influence**2
        return float(max(np.vdot(squared, self.square), np.vdot(squared, self._typical_square)))

    def mirrored(self) -> "Levels":
        """With the other class as the positive one. Reversing both axes of a table undoes it."""
        return Levels(-self.anchors[::-1], self.weight[::-1, ::-1], self.square[::-1, ::-1])


def _anchors(side: SortedScores, most: int) -> Array:
    if len(side.scores) <= most:
        return side.scores
    ends = np.geomspace(1 / len(side.scores), 0.5, most // 8)
    return side.quantiles(np.concatenate([np.linspace(0, 1, most // 2), ends, 1 - ends]))


def levels_of(ranking: Ranking, for_both_classes: bool) -> Levels:
    rarer, commoner = sorted(ranking.sides, key=lambda side: len(side.scores))
    anchors = [_anchors(rarer, _ANCHORS_OF_THE_RARER)]
    if for_both_classes or commoner is ranking.positives:
        anchors.append(_anchors(commoner, _ANCHORS_OF_THE_COMMONER))
    distinct = np.unique(np.concatenate(anchors))
    sums = np.array([side.sums_around(distinct) for side in (ranking.negatives, ranking.positives)])
    return Levels(distinct, sums[:, 0], sums[:, 1])


def level_of(anchors: Array, scores: Array) -> Array:
    padded = np.append(anchors, np.inf)

    def search(wanted: Array) -> Array:
        place = np.searchsorted(padded, wanted)
        return 2 * place + (padded[place] == wanted)

    levels = np.zeros(len(scores), dtype=np.intp)
    if len(anchors) <= _QUICK_SEARCH:
        # Beside a rare class, most rows lie under all of its scores.
        rows = np.flatnonzero(scores >= anchors[0])
        levels[rows] = search(scores[rows])
        return levels
    for start in range(0, len(scores), _SEARCHED_AT_ONCE):
        # Searching in sorted order is several times faster than at random.
        rows = start + np.argsort(scores[start : start + _SEARCHED_AT_ONCE])
        levels[rows] = search(scores[rows])
    return levels
