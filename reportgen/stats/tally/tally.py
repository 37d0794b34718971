"""The tally: all that the metrics need. Two add, so blocks, partitions, slices and folds are one mechanism."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Predictions, Problem, RowNames
from reportgen.stats.arithmetic import kish
from reportgen.stats.tally.cases import class_cases, multiclass_cases
from reportgen.stats.tally.kept_rows import SAMPLED_SCORES, AllRows, KeptRows, sample_of
from reportgen.stats.tally.losses import Losses, sum_losses
from reportgen.stats.tally.mistakes import WorstRows, worst_rows
from reportgen.stats.tally.outcomes import Outcomes, count_outcomes
from reportgen.stats.tally.score_tables import ScoreTable, score_table


def either(first: Any, second: Any) -> Any:
    """The sum of two parts, either of which may be absent."""
    if first is None:
        return second
    if second is None:
        return first
    return first + second


@dataclass(frozen=True)
class Tally:
    outcomes: Outcomes  # without predicted labels, the truth stands in for them
    scores: ScoreTable | None = None
    top_scores: ScoreTable | None = None  # multiclass: the top probability, by whether it was right
    losses: tuple[Losses, ...] = ()
    in_top_k: float = 0.0
    kept: KeptRows | None = None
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
            either(self.kept, other.kept),
            (max(self.boundary[0], other.boundary[0]), min(self.boundary[1], other.boundary[1])),
            self.worst + other.worst,
            {key: either(self.groups.get(key), other.groups.get(key)) for key in self.groups | other.groups},
        )

    @cached_property
    def rows(self) -> int:
        return int(self.outcomes.rows.sum())

    @cached_property
    def weight(self) -> float:
        return float(self.outcomes.weight.sum())

    @cached_property
    def size(self) -> float:
        return float(kish(self.weight, self.outcomes.square.sum()))

    @cached_property
    def evenly_weighted(self) -> bool:
        return abs(self.size - self.rows) < 1e-9 * self.rows

    def by_class(self, amounts: Array) -> Array:
        """An amount per outcome, summed by true class."""
        truth = self.outcomes.labels[0]
        if truth.ndim == 2:
            return np.array([amounts[member].sum() for member in truth])
        return np.bincount(truth, amounts, self.outcomes.classes)


def _kept(block: Predictions, problem: Problem, siblings: int) -> KeptRows | None:
    if block.clusters is not None:
        return AllRows((block,))
    if problem.task == "binary" or block.scores is None:
        return None
    return sample_of(block, SAMPLED_SCORES // siblings) if problem.binned else AllRows((block,))


def label_columns(block: Predictions) -> list[Array]:
    return [block.truth, block.truth if block.predicted is None else block.predicted]


def tally_rows(block: Predictions, problem: Problem, options: StatisticsOptions, siblings: int = 1) -> Tally:
    """`siblings` is the number of groups, this one among them, that share the room for a sample of rows."""
    outcomes = count_outcomes(label_columns(block), len(problem.classes), block.weights)
    tally = Tally(outcomes, kept=_kept(block, problem, siblings))
    if block.scores is None:
        return tally
    if problem.scores == "class":
        tally = replace(tally, scores=score_table(block.truth, block.scores, block.weights, problem))
    if problem.task != "multiclass":
        columns = range(len(block.scores) if problem.probabilities else 0)
        return replace(tally, losses=tuple(sum_losses(class_cases(block, column), block.weights) for column in columns))

    cases = multiclass_cases(block, problem)
    if problem.probabilities:
        top_scores = score_table(cases.happened[None], cases.score[None], block.weights, problem)
        tally = replace(tally, losses=(sum_losses(cases, block.weights),), top_scores=top_scores)
    if problem.scores == "class":
        credit = cases.top_k_credit(options.top_k_for(len(problem.classes)))
        tally = replace(tally, in_top_k=float(np.sum(credit if block.weights is None else credit * block.weights)))
    return tally


def tally_block(block: Predictions, names: RowNames, problem: Problem, options: StatisticsOptions) -> Tally:
    """A block's tally, with its groups' tallies and its worst rows."""
    groups = {}
    for grouping, codes in enumerate(block.groups):
        if problem.groupings[grouping].kind == "period":
            continue  # these are measured together with the rows that have no truth yet
        order, siblings = np.argsort(codes, kind="stable"), len(problem.groupings[grouping].labels)
        for code, rows in enumerate(np.split(order, np.cumsum(np.bincount(codes))[:-1])):
            if len(rows):
                groups[grouping, code] = tally_rows(block.take(rows), problem, options, siblings)
    tally = replace(tally_rows(block, problem, options), groups=groups, worst=worst_rows(block, names, problem))
    if problem.task == "binary" and block.scores is not None and block.predicted is not None:
        scores = block.scores[0]
        boundary = (
            np.where(block.predicted == 0, scores, -np.inf).max(),
            np.where(block.predicted == 1, scores, np.inf).min(),
        )
        tally = replace(tally, boundary=(float(boundary[0]), float(boundary[1])))
    return tally


def tally_model(model: Model, options: StatisticsOptions) -> Tally:
    return reduce(add, (tally_block(block, names, model.problem, options) for block, names in model.blocks()))
