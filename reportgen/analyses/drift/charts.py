"""Charts of the model beside its reference, and over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from reportgen.analyses.drift.tables import shown_periods
from reportgen.records import Estimate
from reportgen.render.charts import canvas, marks, readout
from reportgen.render.charts.canvas import ACCENT, INK, MUTED, REFERENCE, Drawn, Legend, chart, series
from reportgen.render.charts.timeline import Course, timeline, timeline_area
from reportgen.report.report import ReportData
from reportgen.wording import listing

_LEVEL: dict[str, Any] = {"color": INK, "linewidth": 1.1}
_TICKS_OF_A_DECADE = (1, 3)


@chart
def both_samples(report: ReportData) -> Drawn:
    assert report.reference is not None and report.reference.distributions is not None
    found = report.reference.distributions
    low, high = found.edges[0], found.edges[-1]
    cut_legend, cut = marks.cut(report)
    shows_cut = cut is not None and low <= cut <= high and not report.reading.threshold_assumed
    legend = [("These rows", series(0)), ("Reference", series(1))]
    x_title = {"binary": "Score", "regression": "Prediction"}.get(report.task, "Top score")
    x_title += canvas.log_note(found.logarithmic)
    figure, axes = canvas.plot_area(x_title, "Share of its sample", [*legend, *(cut_legend if shows_cut else [])])
    for heights, (_, style) in zip((found.current, found.reference), legend, strict=True):
        canvas.histogram(axes, found.edges, heights, style)
    if found.logarithmic:
        canvas.as_log(axes, "x", low / 1.2, high * 1.2)
        ticks = [step * 10.0**power for power in range(-12, 1) for step in _TICKS_OF_A_DECADE]
        if len(within := [tick for tick in ticks if low <= tick <= high]) <= 6:
            axes.xaxis.set_major_locator(FixedLocator(within))
    axes.set_ylim(bottom=0)
    canvas.as_percent(axes.yaxis)
    if cut is not None and shows_cut:
        axes.axvline(cut, **marks.LINE)
    return figure, "Distribution of the scores in these rows and in the reference."


def _labels(report: ReportData) -> list[str]:
    return [period.label for period in shown_periods(report)]


def _x_title(report: ReportData) -> str:
    pooled = shown_periods(report)[-1].periods
    return "Period" if pooled == 1 else f"Start of each span of {pooled} periods"


def _edges(report: ReportData, first: str, last: str) -> tuple[float, float]:
    """Where on the axis one period begins, and another ends."""
    labels = [period.label for period in report.periods]
    starts = np.cumsum([0, *(period.periods for period in shown_periods(report))])
    start, end = np.interp([labels.index(first), labels.index(last) + 1], starts, np.arange(len(starts)) - 0.5)
    return start, end


def _course(report: ReportData, metric: str, banded: bool = True) -> Course:
    return Course(report.info(metric).title, [period.settled.get(metric) for period in shown_periods(report)], banded)


def _plain_course(name: str, values: Sequence[float | None]) -> Course:
    return Course(name, [Estimate(value=value) for value in values], banded=False)


def _over_time(
    report: ReportData, y_title: str, courses: Sequence[Course], percent: bool, marks: Legend = ()
) -> tuple[Figure, Axes]:
    return timeline(_labels(report), (_x_title(report), y_title), courses, percent, marks)


@chart
def period_volume(report: ReportData) -> Drawn:
    rows = np.array([period.rows / period.periods for period in shown_periods(report)])
    labelled = rows - [period.unlabelled / period.periods for period in shown_periods(report)]
    legend = [("All rows", series(0)), ("With a true label", series(1))][: 1 + bool((labelled < rows).any())]
    figure, axes = timeline_area(_labels(report), _x_title(report), "Rows in a period", legend)
    edges = np.repeat(np.arange(len(rows) + 1) - 0.5, 2)[1:-1]
    for heights, (_, style) in zip((rows, labelled), legend, strict=False):
        (steps,) = axes.plot(edges, np.repeat(heights, 2), linewidth=1.3, **style)
        readout.describe(steps, range(len(heights)), heights)
    axes.fill_between(edges, np.repeat(labelled, 2), color=ACCENT, alpha=0.12, linewidth=0)
    axes.set_ylim(0, rows.max() * 1.1)
    return figure, "The number of rows in each period."


@chart
def period_rates(report: ReportData) -> Drawn:
    observed = "prevalence" if report.task == "binary" else "accuracy"
    courses = [Course("Observed", _course(report, observed).estimates)]
    if report.reading.probabilities:
        name = "Mean probability" if report.task == "binary" else "Mean top probability"
        courses.append(_plain_course(name, [period.mean_score for period in shown_periods(report)]))
    elif any(period.flagged is not None for period in shown_periods(report)):
        courses.append(_plain_course("Predicted positive", [period.flagged for period in shown_periods(report)]))
    figure, axes = _over_time(report, "Share positive" if report.task == "binary" else "Share right", courses, True)
    if report.task == "binary":
        axes.set_ylim(bottom=0)
    return figure, "The observed and the predicted rate in each period."


@chart
def period_scores(report: ReportData) -> Drawn:
    course = _plain_course("Mean score", [period.mean_score for period in shown_periods(report)])
    return _over_time(report, "Score", [course], False)[0], "The mean score in each period."


def _level_to_beat(report: ReportData, metric: str) -> tuple[str, float | None]:
    if metric == "oe_ratio":
        return "Ideal", 1
    if metric == "bias":
        return "Ideal", 0
    return "Reference", report.reference.metrics.get(metric, Estimate()).value if report.reference else None


@chart
def period_metrics(report: ReportData, names: Sequence[str]) -> Drawn:
    """The first has its interval, and the change that was found in it."""
    assert report.over_time is not None
    first, info = names[0], report.info(names[0])
    drift = next((drift for drift in report.over_time.drifts if drift.metric == first), None)
    legend = [("Before and after", _LEVEL)] if drift else []
    name, level = _level_to_beat(report, first) if len(names) == 1 else ("", None)
    if level is not None:
        legend.append((name, REFERENCE))
    courses = [_course(report, name, banded=name == first) for name in names]
    figure, axes = _over_time(report, info.title if len(names) == 1 else "Value", courses, info.percent, legend)
    if drift and drift.first and drift.last:
        start, end = _edges(report, drift.first, drift.last)
        (levels,) = axes.plot([-0.5, start, np.nan, start, end], [drift.before] * 3 + [drift.after] * 2, **_LEVEL)
        sides = {f"Before {drift.first}": drift.before, f"From {drift.first}": drift.after}
        texts = [f"{side}: {info.show(value)}" for side, value in sides.items()]
        readout.describe(levels, [(start - 0.5) / 2, (start + end) / 2], list(sides.values()), texts)
    if level is not None:
        axes.axhline(level, **REFERENCE)
    return figure, f"{listing(course.name for course in courses)} in each period."


@chart
def period_psi(report: ReportData) -> Drawn:
    assert report.over_time is not None
    limit, course = report.limits.psi, Course("PSI", _course(report, "psi").estimates)
    figure, axes = _over_time(report, "PSI", [course], False, [(f"Limit: {limit:g}", REFERENCE)])
    axes.axhline(limit, **REFERENCE)
    if base := report.over_time.base:
        axes.axvspan(*_edges(report, base[0], base[-1]), color=MUTED, alpha=0.14, linewidth=0)
    highest = max(estimate.value or 0 for estimate in course.estimates if estimate)
    axes.set_ylim(0, 1.4 * max(highest, limit) or 1)
    return figure, "The population stability index of each period."
