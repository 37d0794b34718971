"""The figures of each period."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.predictions import Model, Problem
from reportgen.report.records import Metrics
from reportgen.report.records.stability import OverTime, Period, Shift
from reportgen.stats.drift.banding import shown_scores
from reportgen.stats.drift.calendar import Calendar, calendar_of
from reportgen.stats.drift.period_metrics import all_metrics, main_metrics
from reportgen.stats.drift.samples import weights_of
from reportgen.stats.drift.time_tests import TimeTests, changes_over_time
from reportgen.stats.tally.tally import tally_rows
from reportgen.stats.uncertainty.label_estimates import LabelTally

# A chart of more periods shows only their noise, so neighbours are then pooled as well, into so many spans.
_READABLE_PERIODS, _SPANS = 60, 30


@dataclass(frozen=True)
class _Measurer:
    calendar: Calendar
    problem: Problem
    options: StatisticsOptions

    def _tally(self, first: int, last: int) -> LabelTally | None:
        rows = self.calendar.labelled_between(first, last)
        if not weights_of(rows).any():
            return None
        return LabelTally(tally_rows(rows, self.problem, self.options, siblings=len(self.calendar.labels)))

    def _record(self, first: int, last: int, metrics: Metrics, shift: Shift | None) -> Period:
        """`shift` is None where no row has any weight."""
        rows, mean_score, flagged = self.calendar.between(first, last), None, None
        if shift and rows.scores is not None and self.problem.task != "multilabel":
            mean_score = float(np.average(shown_scores(rows, self.problem), weights=rows.weights))
        if shift and rows.predicted is not None and self.problem.task == "binary":
            flagged = float(np.average(rows.predicted == 1, weights=rows.weights))
        return Period(
            label=self.calendar.labels[first],
            periods=last - first + 1,
            rows=len(rows),
            unlabelled=len(rows) - len(self.calendar.labelled_between(first, last)),
            mean_score=mean_score,
            flagged=flagged,
            metrics=metrics | {"psi": shift.psi} if shift else {},
        )

    def in_full(self, stretches: Sequence[tuple[int, int]], shifts: Sequence[Shift | None]) -> list[Period]:
        """Each stretch is its first and its last period."""
        tallies = (self._tally(*stretch) for stretch in stretches)
        metrics = (all_metrics(tally, self.problem, self.options) if tally else {} for tally in tallies)
        parts = zip(stretches, metrics, shifts, strict=True)
        return [self._record(*stretch, own, shift) for stretch, own, shift in parts]

    def in_brief(self, stretches: Sequence[tuple[int, int]], shifts: Sequence[Shift | None]) -> list[Period]:
        tallies = {stretch: tally for stretch in stretches if (tally := self._tally(*stretch))}
        metrics = dict(zip(tallies, main_metrics(list(tallies.values()), self.problem, self.options), strict=True))
        pairs = zip(stretches, shifts, strict=True)
        return [self._record(*stretch, metrics.get(stretch, {}), shift) for stretch, shift in pairs]


def _spans(count: int) -> list[tuple[int, int]]:
    """Counted back from the latest period, so that only the earliest span can be short."""
    length = math.ceil(count / _SPANS)
    return [(max(last - length + 1, 0), last) for last in range((count - 1) % length, count, length)]


def over_time(model: Model, tests: TimeTests, options: StatisticsOptions) -> tuple[list[Period], OverTime]:
    calendar, problem = calendar_of(model), replace(model.problem, groupings=())
    if len(calendar.with_weight) < 2:
        raise ReportError("--time needs two periods whose rows have some weight. Check the weights, or drop --time.")
    changes, yardstick, by_period = changes_over_time(calendar, problem, tests, options)
    measurer, count = _Measurer(calendar, problem, options), len(calendar.labels)
    singles, shifts = [(index, index) for index in range(count)], list(map(by_period.get, range(count)))
    if count <= _READABLE_PERIODS:
        return measurer.in_full(singles, shifts), changes
    pooled = (calendar.between(*span) for span in _spans(count))
    spans = measurer.in_brief(
        _spans(count), [yardstick.shift(rows) if weights_of(rows).any() else None for rows in pooled]
    )
    return measurer.in_brief(singles, shifts), changes.model_copy(update={"spans": spans})
