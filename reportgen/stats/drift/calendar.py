"""A model's rows in the order of their periods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Grouping, Model, Predictions, Problem
from reportgen.stats.drift.samples import every_row, weights_of


@dataclass(frozen=True)
class Calendar:
    """Every row that has a date, from the earliest period on."""

    labels: list[str]
    rows: Predictions
    period: Array
    labelled: Array

    @cached_property
    def starts(self) -> Array:
        return np.searchsorted(self.period, np.arange(len(self.labels) + 1))

    @cached_property
    def with_weight(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.period, weights_of(self.rows))).tolist()

    def between(self, first: int, last: int) -> Predictions:
        return self.rows.view(slice(self.starts[first], self.starts[last + 1]))

    def labelled_in(self, index: int) -> Predictions:
        start, end = self.starts[index : index + 2]
        return self.rows.take(start + np.flatnonzero(self.labelled[start:end]))


def period_grouping(problem: Problem) -> tuple[int, Grouping]:
    return next((index, grouping) for index, grouping in enumerate(problem.groupings) if grouping.kind == "period")


def calendar_of(model: Model) -> Calendar:
    (index, grouping), rows = period_grouping(model.problem), every_row(model)
    known = [code for code in range(len(grouping.labels)) if code not in grouping.unknown]
    places = np.full(len(grouping.labels), -1, np.int16 if len(known) < 2**15 else np.int32)
    places[known] = range(len(known))
    period = places[rows.groups[index]]
    order = np.argsort(period, kind="stable")[np.count_nonzero(period < 0) :]
    labels = [grouping.labels[code].removeprefix(f"{grouping.name}=") for code in known]
    return Calendar(labels, rows.take(order), period[order], order < len(model.rows))
