"""What changed over the periods, and since when."""

from dataclasses import dataclass

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records.stability import Drift, OverTime, Shift
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.drift.banding import bandings
from reportgen.stats.drift.calendar import Calendar
from reportgen.stats.drift.changes import drift_over_time
from reportgen.stats.drift.psi import Yardstick, yardstick_of
from reportgen.stats.drift.series import DatedRows, calibration_series, skill_series
from reportgen.stats.drift.shifted_periods import shifted_periods

# Without a reference, PSI starts from the earliest periods that hold this many rows, within these shares of all.
_BASE_ROWS, _LEAST_BASE, _MOST_BASE = 1000, 0.1, 1 / 3
# Of the usual share labelled. The first labels to arrive are often the events', which says nothing of calibration.
_MATURE = 0.9


def _base_periods(calendar: Calendar) -> list[int]:
    """Never all of them."""
    total = len(calendar.rows)
    enough = np.clip(_BASE_ROWS, _LEAST_BASE * total, _MOST_BASE * total)
    earlier = [index for index in calendar.with_weight[:-1] if calendar.starts[index] < enough]
    return earlier or calendar.with_weight[:1]


def _mature(calendar: Calendar) -> Array:
    """Which periods have about as many of their labels as the well-labelled ones."""
    labelled = np.bincount(calendar.period, calendar.labelled, len(calendar.labels))
    shares = ratio_or(labelled, np.diff(calendar.starts), 0)
    return shares >= _MATURE * np.quantile(shares[shares > 0], 0.75)


@dataclass(frozen=True)
class TimeTests:
    """What the rest of the report decides about the tests over time."""

    by_labels: bool  # whether the labels are the model's own doing, so that they may be judged
    yardstick: Yardstick | None = None  # the reference's

    @property
    def chances(self) -> int:
        """A reference can raise the same findings, so the two share the room for false alarms."""
        return 1 if self.yardstick is None else 2


def _drifts(calendar: Calendar, problem: Problem, tests: TimeTests, confidence: float) -> tuple[list[str], list[Drift]]:
    """The metrics that could be tested, and those that moved."""
    labelled = np.flatnonzero(calendar.labelled)
    if not len(labelled):
        return [], []
    dated = DatedRows(calendar.rows.take(labelled), calendar.period[labelled], len(calendar.labels))
    skills = skill_series(dated, problem, problem.scores == "class", tests.by_labels)
    tested = [(series, len(skills) * tests.chances) for series in skills]
    if problem.task == "binary" and problem.probabilities:
        calibration = calibration_series(dated, _mature(calendar))
        if len(calibration.defined) > 1:
            tested.append((calibration, 2))  # it is a fault in either direction
    drifts = (drift_over_time(series, calendar.labels, count, confidence) for series, count in tested)
    return [series.metric for series, _ in tested], [drift for drift in drifts if drift]


def changes_over_time(
    calendar: Calendar, problem: Problem, tests: TimeTests, options: StatisticsOptions
) -> tuple[OverTime, Yardstick, dict[int, Shift]]:
    """With what PSI starts from, and the shift of each period that has rows."""
    base, yardstick = [], tests.yardstick
    if yardstick is None:
        base = _base_periods(calendar)
        earliest = calendar.between(0, base[-1])
        yardstick = yardstick_of(earliest, bandings(problem, earliest, calendar.rows), options.confidence)
    shifts = {index: yardstick.shift(calendar.between(index, index)) for index in calendar.with_weight}
    later = {index: shift for index, shift in shifts.items() if index not in base}
    tested, drifts = _drifts(calendar, problem, tests, options.confidence)
    changes = OverTime(
        column=calendar.column,
        base=[calendar.labels[index] for index in base],
        undated=calendar.undated,
        shifted=shifted_periods(calendar, later, yardstick, options.limits.psi),
        tested=tested,
        drifts=drifts,
    )
    return changes, yardstick, shifts
