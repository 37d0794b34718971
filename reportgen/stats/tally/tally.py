"""The tally: all that the metrics need. Two add, so blocks, partitions, slices and folds are one mechanism."""

from dataclasses import dataclass, field, replace
from operator import add
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Predictions, Problem, RowNames
from reportgen.stats.tally.losses import Losses, events, sum_losses, top_k_credit
from reportgen.stats.tally.mistakes import WorstRows, worst_rows
from reportgen.stats.tally.outcomes import Outcomes, count_outcomes
from reportgen.stats.tally.score_tables import ScoreTable, score_table
from reportgen.stats.uncertainty.intervals import kish


def either(first: Any, second: Any) -> Any:
    """The sum of two parts, either of which may be absent."""
    return second if first is None else first if second is None else first + second


@dataclass(frozen=True)
class Tally:
    outcomes: Outcomes  # without predicted labels, the truth stands in for them
    scores: ScoreTable | None = None
    top_scores: ScoreTable | None = None  # multiclass: the top probability, by whether it was right
    losses: tuple[Losses, ...] = ()
    in_top_k: float = 0.0
    # Binary: the highest score called negative and the lowest called positive.
    boundary: tuple[float, float] = (-np.inf, np.inf)
    worst: WorstRows = field(default_factory=WorstRows)
    groups: dict[tuple[int, int], "Tally"] = field(default_factory=dict)  # by (grouping, code)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.outcomes + other.outcomes,
            either(self.scores, other.scores),
            either(self.top_scores, other.top_scores),
            tuple(map(add, self.losses, other.losses)),
            self.in_top_k + other.in_top_k,
            (max(self.boundary[0], other.boundary[0]), min(self.boundary[1], other.boundary[1])),
            self.worst + other.worst,
            {key: either(self.groups.get(key), other.groups.get(key)) for key in self.groups | other.groups},
        )

    @property
    def rows(self) -> int:
        return int(self.outcomes.rows.sum())

    @property
    def weight(self) -> float:
        return float(self.outcomes.weight.sum())

    @property
    def size(self) -> float:
        return float(kish(self.weight, self.outcomes.square.sum()))

    def by_class(self, amounts: Array) -> Array:
        """An amount per outcome, summed by true class."""
        truth = self.outcomes.labels[0]
        if truth.ndim == 2:
            return np.array([amounts[member].sum() for member in truth])
        return np.bincount(truth, amounts, self.outcomes.classes)


def tally_rows(block: Predictions, problem: Problem, options: StatisticsOptions) -> Tally:
    predicted = block.truth if block.predicted is None else block.predicted
    tally = Tally(count_outcomes([block.truth, predicted], len(problem.classes), block.weights))
    if block.scores is None:
        return tally
    if problem.scores == "class":
        tally = replace(tally, scores=score_table(block.truth, block.scores, block.weights, problem))
    if problem.probabilities:
        happened, chance = events(block, problem)
        losses = tuple(sum_losses(block, problem, *event) for event in zip(happened, chance, strict=True))
        tally = replace(tally, losses=losses)
        if problem.task == "multiclass":
            tally = replace(tally, top_scores=score_table(happened, chance, block.weights, problem))
    if problem.task == "multiclass" and problem.scores == "class":
        credit = top_k_credit(block, options.top_k_for(len(problem.classes)))
        tally = replace(tally, in_top_k=float(np.sum(credit if block.weights is None else credit * block.weights)))
    return tally


def tally_block(block: Predictions, names: RowNames, problem: Problem, options: StatisticsOptions) -> Tally:
    """A block's tally, with its groups' tallies and its worst rows."""
    groups = {}
    for grouping, codes in enumerate(block.groups):
        order = np.argsort(codes, kind="stable")
        for code, rows in enumerate(np.split(order, np.cumsum(np.bincount(codes))[:-1])):
            if len(rows):
                groups[grouping, code] = tally_rows(block.take(rows), problem, options)
    tally = replace(tally_rows(block, problem, options), groups=groups, worst=worst_rows(block, names, problem))
    if problem.task == "binary" and block.scores is not None and block.predicted is not None:
        called, scores = block.predicted == 1, block.scores[0]
        boundary = np.where(called, -np.inf, scores).max(), np.where(called, scores, np.inf).min()
        tally = replace(tally, boundary=(float(boundary[0]), float(boundary[1])))
    return tally
