"""The figures of each period."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.predictions import Model, Predictions, Problem
from reportgen.report.records import Metrics, split_average
from reportgen.report.records.stability import OverTime, Period, Shift
from reportgen.stats.drift.banding import shown_scores
from reportgen.stats.drift.calendar import Calendar, calendar_of
from reportgen.stats.drift.psi import Yardstick
from reportgen.stats.drift.time_tests import TimeTests, changes_over_time
from reportgen.stats.evaluation import evaluate
from reportgen.stats.tally.tally import tally_rows
from reportgen.stats.uncertainty.label_estimates import LabelTally

# A chart of more periods shows only their noise, so neighbours are then pooled as well, into so many spans.
_READABLE_PERIODS, _SPANS = 60, 30


@dataclass(frozen=True)
class _Measurer:
    calendar: Calendar
    problem: Problem
    options: StatisticsOptions

    def _metrics(self, rows: Predictions) -> Metrics:
        if not len(rows):
            return {}
        tally = tally_rows(rows, self.problem, self.options, siblings=len(self.calendar.labels))
        metrics = evaluate(LabelTally(tally), self.problem, self.options).metrics
        if self.problem.task != "binary":
            return metrics
        return {name: result for name, result in metrics.items() if split_average(name)[1] is None}

    def period(self, first: int, last: int, shift: Shift | None) -> Period:
        """`shift` is None where no row has any weight."""
        rows, labelled = self.calendar.between(first, last), self.calendar.labelled_between(first, last)
        metrics, mean_score, flagged = {}, None, None
        if shift is not None:
            metrics = self._metrics(labelled) | {"psi": shift.psi}
            if rows.scores is not None and self.problem.task != "multilabel":
                mean_score = float(np.average(shown_scores(rows, self.problem), weights=rows.weights))
            if rows.predicted is not None and self.problem.task == "binary":
                flagged = float(np.average(rows.predicted == 1, weights=rows.weights))
        return Period(
            label=self.calendar.labels[first],
            periods=last - first + 1,
            rows=len(rows),
            unlabelled=len(rows) - len(labelled),
            mean_score=mean_score,
            flagged=flagged,
            metrics=metrics,
        )

    def spans(self, yardstick: Yardstick) -> list[Period]:
        """Counted back from the latest period, so that only the earliest span can be short."""
        count, with_weight = len(self.calendar.labels), set(self.calendar.with_weight)
        if count <= _READABLE_PERIODS:
            return []
        spans, length = [], math.ceil(count / _SPANS)
        for last in range((count - 1) % length, count, length):
            first = max(last - length + 1, 0)
            is_empty = with_weight.isdisjoint(range(first, last + 1))
            spans.append(
                self.period(first, last, None if is_empty else yardstick.shift(self.calendar.between(first, last)))
            )
        return spans


def over_time(model: Model, tests: TimeTests, options: StatisticsOptions) -> tuple[list[Period], OverTime]:
    calendar, problem = calendar_of(model), replace(model.problem, groupings=())
    if len(calendar.with_weight) < 2:
        raise ReportError("--time needs two periods whose rows have some weight. Check the weights, or drop --time.")
    changes, yardstick, shifts = changes_over_time(calendar, problem, tests, options)
    measurer = _Measurer(calendar, problem, options)
    periods = [measurer.period(index, index, shifts.get(index)) for index in range(len(calendar.labels))]
    return periods, changes.model_copy(update={"spans": measurer.spans(yardstick)})
