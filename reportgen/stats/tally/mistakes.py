"""The few rows that a tally keeps: the most confident mistakes."""

from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array, Predictions, Problem, RowNames
from reportgen.report.records import Mistake

KEPT = 10


@dataclass(frozen=True)
class WorstRows:
    """Lists of (confidence, mistake). Binary data keeps misses and false alarms apart, so both are seen."""

    kinds: tuple[tuple[tuple[float, Mistake], ...], ...] = ()

    def __add__(self, other: "WorstRows") -> "WorstRows":
        merged = (first + second for first, second in zip(self.kinds, other.kinds, strict=True))
        kept = KEPT // max(len(self.kinds), 1)
        return WorstRows(tuple(tuple(sorted(kind, key=lambda pair: -pair[0])[:kept]) for kind in merged))

    def listed(self) -> list[Mistake]:
        return [mistake for kind in self.kinds for _, mistake in kind]


def _highest(confidence: Array, kept: int) -> Array:
    """Positions of the highest values; among equals, the earliest."""
    edge = np.partition(confidence, -kept)[-kept] if len(confidence) > kept else -np.inf
    places = np.flatnonzero(confidence >= edge)
    return places[np.argsort(-confidence[places], kind="stable")[:kept]]


def worst_rows(block: Predictions, names: RowNames, problem: Problem) -> WorstRows:
    if block.predicted is None or block.scores is None:
        return WorstRows()
    wrong = block.truth != block.predicted
    if problem.abstains:
        wrong &= block.predicted != problem.no_answer
    if block.weights is not None:
        wrong &= block.weights > 0
    if problem.task == "multiclass":
        rows = np.flatnonzero(wrong)
        columns = block.predicted[rows] if problem.scores == "class" else np.zeros(len(rows), dtype=int)
        kinds = [(rows, columns, 1)]
    else:
        sides = (np.nonzero(np.atleast_2d(wrong & (block.truth == side)).T) for side in (1, 0))
        kinds = [(rows, columns, sign) for (rows, columns), sign in zip(sides, (-1, 1), strict=True)]

    def mistake(row: int, column: int, score: float) -> Mistake:
        assert block.predicted is not None
        if problem.task == "multilabel":
            pair = (f"not {problem.classes[column]}", problem.classes[column])
            truth, predicted = pair[::-1] if block.truth[column, row] else pair
        else:
            truth, predicted = problem.classes[block.truth[row]], problem.classes[block.predicted[row]]
        cells = list(names.cells(row))
        return Mistake(row=names.name(row), truth=truth, predicted=predicted, score=score, cells=cells)

    lists = []
    for rows, columns, sign in kinds:
        scores = block.scores[columns, rows]
        chosen = _highest(sign * scores, KEPT // len(kinds))
        lists.append(tuple((sign * scores[i], mistake(int(rows[i]), columns[i], scores[i])) for i in chosen))
    return WorstRows(tuple(lists))
