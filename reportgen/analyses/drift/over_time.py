"""The figures of each period, what changed over them, and since when."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyses.drift import Drift, OverTime, Period, Shift, ShiftedPeriods
from reportgen.analyses.drift.changes import drift_over_time
from reportgen.analyses.drift.periods import Calendar, calendar_of, labelled_counts
from reportgen.analyses.drift.shifts import (
    BaseSample,
    band_counts,
    bandings,
    base_sample_of,
    clearest,
    shown_scores,
    surge_tests,
)
from reportgen.analyses.residuals import Target
from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.records import Metrics, split_average
from reportgen.rows import Array, Predictions, Problem
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.evaluation import evaluate
from reportgen.stats.parts import calibration_series, skill_series
from reportgen.stats.samples import sample_of
from reportgen.stats.tally import tally_rows

# Without a reference, PSI starts from the earliest periods that hold this many rows, within these shares of all.
_BASE_ROWS, _LEAST_BASE, _MOST_BASE = 1000, 0.1, 1 / 3
# Of the usual share labelled. The first labels to arrive are often the events', which says nothing of calibration.
_MATURE = 0.9
# A chart of more periods shows only their noise, so neighbours are then pooled as well, into so many spans.
_READABLE_PERIODS, _SPANS = 60, 30
# So many periods then get only the metrics that monitoring reads.
_MAIN_OF_LABELS = (
    "prevalence",
    "selection_rate",
    "recall",
    "precision",
    "deployed_precision",
    "fpr",
    "f1",
    "balanced_accuracy",
    "accuracy",
)
_MAIN_OF_SCORES = ("roc_auc", "brier", "oe_ratio")


def _clearest_start(calendar: Calendar, later: list[int], base_sample: BaseSample, of: str) -> int:
    """The period from which on the rows differ most clearly from the base sample's and all before them, by χ²."""
    banding, base = next(pair for pair in zip(base_sample.bandings, base_sample.mixes, strict=True) if pair[0].of == of)
    counts = band_counts(calendar, banding)[later]
    after = np.cumsum(counts[::-1], axis=0)[::-1]
    total = after[0] + base.shares * base.size
    share = after.sum(axis=1) / total.sum()
    departures = ratio_or((after - share[:, None] * total) ** 2, total, 0).sum(axis=1)
    return later[int(ratio_or(departures, share * (1 - share), 0).round(6).argmax())]


def shifted_periods(
    calendar: Calendar, later: Mapping[int, Shift], base_sample: BaseSample, limit: float
) -> ShiftedPeriods | None:
    """`later` holds the shift of each period that is no part of the base sample."""
    if not later:
        return None
    # Each period is tested alone and as the start of a stretch. A reference's own test takes the other half.
    tests, level, last = 2 * len(later), (1 - base_sample.confidence) / 2, max(later)

    def lasting_from(start: int) -> ShiftedPeriods | None:
        stretch = [index for index in later if index >= start]
        shift = base_sample.shift(calendar.between(start, last), tests)
        if len(stretch) < 2 or not shift.is_over(limit) or shift.p_value >= level:
            return None
        latest_half = base_sample.shift(calendar.between(stretch[len(stretch) // 2], last))
        goes_on = latest_half.is_over(limit) and latest_half.p_value < level
        has_passed = not goes_on or (later[last].psi.high or 0) < limit
        if has_passed:
            return None
        return ShiftedPeriods(periods=[calendar.labels[index] for index in stretch], lasting=True, shift=shift)

    alone = [index for index, shift in later.items() if shift.is_over(limit) and shift.p_value * tests < level]
    largest = max(alone or later, key=lambda index: later[index].psi.value or 0)
    start = _clearest_start(calendar, list(later), base_sample, later[largest].of)
    # A slow shift is under the limit at first, and then lasts from when it crossed it.
    lasting = lasting_from(start) or (lasting_from(alone[0]) if alone and alone[0] > start else None)
    if lasting or not alone:
        return lasting
    shift = later[largest].having(p_value=later[largest].p_value * tests)
    return ShiftedPeriods(periods=[calendar.labels[index] for index in alone], lasting=False, shift=shift)


def _base_periods(calendar: Calendar) -> list[int]:
    """Never all of them."""
    total = len(calendar.rows)
    enough = np.clip(_BASE_ROWS, _LEAST_BASE * total, _MOST_BASE * total)
    earlier = [index for index in calendar.with_weight[:-1] if calendar.starts[index] < enough]
    return earlier or calendar.with_weight[:1]


def _mature(calendar: Calendar) -> Array:
    """Which periods have about as many of their labels as the well-labelled ones."""
    labelled, rows, usual = labelled_counts(calendar)
    return ratio_or(labelled, rows, 0) >= _MATURE * usual


@dataclass(frozen=True)
class TimeTests:
    """What the rest of the report decides about the tests over time."""

    by_labels: bool  # whether the labels are the model's own doing, so that they may be judged
    base_sample: BaseSample | None = None  # the reference's
    immature: Sequence[str] = ()  # the periods whose labels are not to be judged
    target: Target | None = None  # a regression's

    @property
    def chances(self) -> int:
        """A reference can raise the same findings, so the two share the room for false alarms."""
        return 1 if self.base_sample is None else 2


def _drifts(calendar: Calendar, problem: Problem, tests: TimeTests, confidence: float) -> tuple[list[str], list[Drift]]:
    """The metrics that could be tested, and those that moved."""
    labelled = np.flatnonzero(calendar.labelled & (calendar.period < len(calendar.labels) - len(tests.immature)))
    if not len(labelled):
        return [], []
    dated = sample_of(calendar.rows.take(labelled), calendar.period[labelled], len(calendar.labels))
    skills = skill_series(dated, problem, problem.scores == "class", tests.by_labels)
    tested = [(series, len(skills) * tests.chances) for series in skills]
    if problem.task == "binary" and problem.probabilities:
        rows = problem.as_deployed(calendar.rows.take(labelled))
        calibration = calibration_series(sample_of(rows, calendar.period[labelled], dated.count), _mature(calendar))
        if len(calibration.defined) > 1:
            tested.append((calibration, 2))  # it is a fault in either direction
    drifts = (drift_over_time(series, calendar.labels, count, confidence) for series, count in tested)
    return [series.metric for series, _ in tested], [drift for drift in drifts if drift]


def changes_over_time(
    sample: Calendar, calendar: Calendar, problem: Problem, tests: TimeTests, options: StatisticsOptions
) -> tuple[OverTime, BaseSample, dict[int, Shift]]:
    """With what PSI starts from, and the shift of each period that has rows. `calendar` is weighted as that is."""
    base, base_sample = [], tests.base_sample
    if base_sample is None:
        base = _base_periods(calendar)
        earliest = calendar.between(0, base[-1])
        base_sample = base_sample_of(earliest, bandings(problem, earliest, calendar.rows), options.confidence)
    shifts = {index: base_sample.shift(calendar.between(index, index)) for index in calendar.with_weight}
    later = {index: shift for index, shift in shifts.items() if index not in base}
    tested, drifts = _drifts(sample, problem, tests, options.confidence)
    of_surges = surge_tests(problem, base_sample.rows, calendar.rows, options) if later else []
    changes = OverTime(
        column=calendar.column,
        base=[calendar.labels[index] for index in base],
        undated=calendar.undated,
        shifted=shifted_periods(calendar, later, base_sample, options.limits.psi),
        tested=tested,
        drifts=drifts,
        surge=clearest([list(test.over_time(calendar, list(later))) for test in of_surges]),
        rows_set_aside=int(calendar.labelled[calendar.starts[len(calendar.labels) - len(tests.immature)] :].sum()),
    )
    return changes, base_sample, shifts


def _in_brief(metrics: Metrics, problem: Problem) -> Metrics:
    if problem.task != "binary":
        return metrics
    of_labels = {name: metrics[name].having(trivial=None) for name in _MAIN_OF_LABELS if name in metrics}
    return of_labels | {name: result for name, result in metrics.items() if name in _MAIN_OF_SCORES}


def _metrics(
    calendar: Calendar, firsts: Array, problem: Problem, options: StatisticsOptions, brief: bool
) -> list[Metrics]:
    """Of the stretches that start at these periods."""
    labelled = np.flatnonzero(calendar.labelled)
    if not len(labelled):
        return [{} for _ in firsts]
    codes = np.searchsorted(firsts, calendar.period[labelled], "right") - 1
    tally = tally_rows(calendar.rows.take(labelled), problem, options, codes, len(firsts))
    main = problem.traits.on_leaderboards if problem.traits.mean_of_rows else _MAIN_OF_LABELS + _MAIN_OF_SCORES
    found = evaluate(tally, main if brief else None)
    if problem.task == "binary":
        found = replace(
            found, overall={name: each for name, each in found.overall.items() if not split_average(name)[1]}
        )
    return [_in_brief(metrics, problem) if brief else metrics for metrics in found.metrics()]


def _period(
    calendar: Calendar, first: int, last: int, metrics: Metrics, shift: Shift | None, problem: Problem
) -> Period:
    """`shift` is None where no row has any weight."""
    rows, mean_score, flagged = calendar.between(first, last), None, None
    if shift and rows.scores is not None and problem.task != "multilabel":
        mean_score = float(np.average(shown_scores(rows, problem), weights=rows.weights))
    if shift and rows.predicted is not None and problem.task == "binary":
        flagged = float(np.average(rows.predicted == 1, weights=rows.weights))
    return Period(
        label=calendar.labels[first],
        periods=last - first + 1,
        rows=len(rows),
        unlabelled=int(np.count_nonzero(~calendar.labelled[calendar.starts[first] : calendar.starts[last + 1]])),
        mean_score=mean_score,
        flagged=flagged,
        metrics=metrics | {"psi": shift.psi} if shift else {},
    )


def _errors_of_constant(calendar: Calendar, first: int, last: int, target: Target | None) -> dict[str, float]:
    if target is None:
        return {}
    rows = calendar.between(first, last)
    weights = rows.weights_or_ones * calendar.labelled[calendar.starts[first] : calendar.starts[last + 1]]
    if not weights.any():
        return {}
    return {
        "mae": float(np.average(np.abs(rows.truth - target.median), weights=weights)),
        "rmse": math.sqrt(np.average((rows.truth - target.mean) ** 2, weights=weights)),
    }


def _spans(count: int) -> list[tuple[int, int]]:
    """Counted back from the latest period, so that only the earliest span can be short."""
    length = math.ceil(count / _SPANS)
    return [(max(last - length + 1, 0), last) for last in range((count - 1) % length, count, length)]


def over_time(model: Predictions, tests: TimeTests, options: StatisticsOptions) -> tuple[list[Period], OverTime]:
    calendar, problem = calendar_of(model), replace(model.problem, groupings=())
    if len(calendar.with_weight) < 2:
        raise ReportError("--time needs two periods whose rows have some weight. Check the weights, or drop --time.")
    like_the_base = calendar_of(model.as_deployed()) if tests.base_sample and problem.deployment else calendar
    changes, base_sample, by_period = changes_over_time(calendar, like_the_base, problem, tests, options)
    count = len(calendar.labels)

    def measured(stretches: Sequence[tuple[int, int]], shifts: Iterable[Shift | None]) -> list[Period]:
        """Each stretch is its first and its last period."""
        metrics = _metrics(calendar, np.array(stretches)[:, 0], problem, options, brief=count > _READABLE_PERIODS)
        return [
            _period(calendar, *stretch, own, shift, problem).having(
                immature=stretch[1] >= count - len(tests.immature),
                constant=_errors_of_constant(calendar, *stretch, tests.target),
            )
            for stretch, own, shift in zip(stretches, metrics, shifts, strict=True)
        ]

    periods = measured([(index, index) for index in range(count)], map(by_period.get, range(count)))
    if count <= _READABLE_PERIODS:
        return periods, changes
    pooled = (like_the_base.between(*span) for span in _spans(count))
    spans = measured(
        _spans(count), (base_sample.shift(rows) if rows.weights_or_ones.any() else None for rows in pooled)
    )
    return periods, changes.having(spans=spans)
