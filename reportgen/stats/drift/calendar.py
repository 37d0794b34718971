"""A model's rows in the order of their periods."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array, Model, Predictions
from reportgen.stats.drift.samples import every_row, weights_of


@dataclass(frozen=True)
class Calendar:
    """Every row that has a date, from the earliest period on."""

    column: str
    labels: list[str]
    rows: Predictions
    period: Array
    labelled: Array
    undated: int  # the rows that are left out

    @cached_property
    def starts(self) -> Array:
        return np.searchsorted(self.period, np.arange(len(self.labels) + 1))

    @cached_property
    def with_weight(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.period, weights_of(self.rows))).tolist()

    def between(self, first: int, last: int) -> Predictions:
        return self.rows.view(slice(self.starts[first], self.starts[last + 1]))

    def labelled_between(self, first: int, last: int) -> Predictions:
        start, end = self.starts[first], self.starts[last + 1]
        return self.rows.take(start + np.flatnonzero(self.labelled[start:end]))


def calendar_of(model: Model) -> Calendar:
    index, grouping = next(each for each in enumerate(model.problem.groupings) if each[1].kind == "period")
    rows, known = every_row(model), [code for code in range(len(grouping.labels)) if code not in grouping.unknown]
    # NumPy sorts so narrow a type in linear time.
    places: Array = np.full(len(grouping.labels), -1, np.int16 if len(known) < 2**15 else np.int32)
    places[known] = range(len(known))
    period = places[rows.groups[index]]
    undated = int(np.count_nonzero(period < 0))
    order = np.argsort(period, kind="stable")[undated:]
    labels = [grouping.labels[code] for code in known]
    return Calendar(grouping.name, labels, rows.take(order), period[order], order < len(model.rows), undated)
