"""ROC and precision-recall curves, on axes where strong models do not crowd into a corner."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reportgen.analyses.comparison.tables import curves_compared
from reportgen.analyses.thresholds import OperatingPoint
from reportgen.records import Line, Metrics
from reportgen.render import selection
from reportgen.render.charts import canvas, marks, readout
from reportgen.render.charts.canvas import RARE, REFERENCE, Drawn, Legend, chart, series
from reportgen.report.report import ReportData
from reportgen.wording import number, percent, quote

Point = tuple[float, float]
_SPANS = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4)
_CROWDED = 1 / 7  # curves that all bend this near the ideal corner are enlarged
_LEAST_LOG_RATE = 1e-8


@dataclass(frozen=True)
class Window:
    """The part of the unit square that is shown. It reaches from the ideal corner, at (`ideal_x`, 1)."""

    ideal_x: float
    width: float = 1
    height: float = 1
    log_from: float = 0  # where a logarithmic x axis starts

    @property
    def notes(self) -> tuple[str, str]:
        """The ends of the axes' titles."""
        x, y = (" (zoomed in)" if span < 1 else "" for span in (self.width, self.height))
        return x or canvas.log_note(self.log_from > 0), y

    def apply(self, axes: Axes) -> None:
        canvas.as_shares(axes)
        if self.log_from:
            canvas.as_log(axes, "x", self.log_from, 1.2)
        for which, span, ideal in (("x", self.width, self.ideal_x), ("y", self.height, 1)):
            if span < 1:
                low = ideal * (1 - span)
                axes.set(**{f"{which}lim": (low - 0.025 * span, low + 1.025 * span)})
                getattr(axes, f"{which}axis").set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10]))


def _span(*needed: float) -> float:
    """A perfect curve has no bend to enlarge."""
    return next((span for span in _SPANS if 0 < max(needed) <= span), 1)


def _bend(line: Line, ideal_x: float) -> float:
    """How near the curve comes to the ideal corner."""
    return float(np.maximum(np.abs(np.subtract(line.x, ideal_x)), np.subtract(1, line.y)).min())


def is_crowded(roc: Line) -> bool:
    return _bend(roc, ideal_x=0) <= _CROWDED


def around_the_bends(lines: Sequence[Line], marks: Sequence[Point], ideal_x: float) -> Window:
    """It holds every mark, and each curve where that is nearest the ideal."""
    bend = max((_bend(line, ideal_x) for line in lines), default=1)
    if bend > _CROWDED:
        return Window(ideal_x)
    width = _span(2 * bend, *(abs(x - ideal_x) for x, _ in marks))
    return Window(ideal_x, width, _span(2 * bend, *(1 - y for _, y in marks)))


def along_small_rates(lines: Sequence[Line], marks: Sequence[Point]) -> Window:
    """For ROC curves of a rare class, which differ at false positive rates that a linear axis hides."""
    least = min([0.02, *(rate for line in lines for rate in line.x if rate)])
    missed_without_alarms = (1 - np.interp(0, line.x, line.y) for line in lines)
    height = _span(0, *missed_without_alarms, *(1 - y for _, y in marks))
    return Window(0, height=height, log_from=max(least / 2, _LEAST_LOG_RATE))


_SHAPES = ("D", "s", "^", "v", "P", "X", "p", "<", ">", "d")
_STRONG = 0.9  # ROC AUC


@dataclass(frozen=True)
class Kind:
    title: str
    area: str  # the metric that sums the curve up
    area_title: str
    x: str  # the metrics along the axes
    y: str
    axis_titles: tuple[str, str]


# By the records' field that holds the curve.
KINDS = {
    "roc": Kind("ROC", "roc_auc", "ROC AUC", "fpr", "recall", ("False positive rate", "Recall")),
    "precision_recall": Kind(
        "Precision-recall", "average_precision", "Avg. precision", "recall", "precision", ("Recall", "Precision")
    ),
}


@dataclass(frozen=True)
class Curve:
    name: str
    area: float | None
    line: Line | None

    @property
    def label(self) -> str:
        name = canvas.fitted(self.name, 2.5)
        return name if self.area is None else f"{name} ({number(self.area)})"


def _bent(line: Line) -> tuple[Any, Any]:
    """More points along the same straight segments, which a logarithmic axis must bend."""
    along = np.arange(len(line.x))
    is_long = np.diff(line.x) > 0.2 * np.array(line.x[1:])
    sloped = np.flatnonzero(is_long & (np.diff(line.y) > 0))
    places = np.union1d(along, (sloped[:, None] + np.geomspace(0.002, 1, 16)).ravel())
    return np.interp(places, along, line.x), np.interp(places, along, line.y)


def _styles(curves: int, paired: bool) -> list[dict[str, Any]]:
    if paired:
        return [series(index % 2) | {"color": series(index // 2)["color"]} for index in range(curves)]
    return [series(index) for index in range(curves)]


def _window(kind: str, curves: Sequence[Curve], prevalence: float | None, points: Sequence[Point]) -> Window:
    lines = [curve.line for curve in curves if curve.line]
    is_rare = prevalence is not None and prevalence < RARE
    would_crowd = len(points) > 1 or all((curve.area or 0) > _STRONG for curve in curves)
    if kind == "roc" and is_rare and would_crowd:
        return along_small_rates(lines, points)
    return around_the_bends(lines, points, ideal_x=0 if kind == "roc" else 1)


def _guessing(kind: str, prevalence: float | None, window: Window) -> tuple[str, Line] | None:
    """What scores drawn at random would give, and its name, if the window shows any of it."""
    if kind == "roc" and window.width + window.height > 1:
        diagonal = canvas.log_diagonal(window.log_from) if window.log_from else [0.0, 1.0]
        return "Chance", Line(x=diagonal, y=diagonal)
    if kind != "roc" and prevalence is not None and prevalence >= 1 - window.height:
        return f"Prevalence {percent(prevalence)}", Line(x=[0, 1], y=[prevalence, prevalence])
    return None


def _draw_curve(axes: Axes, kind: str, line: Line, log_from: float, style: dict[str, Any]) -> None:
    x, y = _bent(line) if log_from else (line.x, line.y)
    (drawn,) = axes.plot(np.maximum(x, log_from), y, drawstyle="default" if kind == "roc" else "steps-pre", **style)
    first = 0 if kind == "roc" else 1  # where nothing is flagged, there is no precision
    readout.describe(drawn, line.x[first:], line.y[first:])


def curve_chart(
    kind: str,
    curves: Sequence[Curve],
    prevalence: float | None,
    markers: Legend = (),
    points: Sequence[Point] = (),
    paired: bool = False,
    log_from: float = 0,
) -> tuple[Figure, Axes]:
    """ROC or precision-recall curves on shared axes, which also hold the `points` that the caller will mark.

    Paired curves come two by two, and share a colour.
    """
    styles, window = _styles(len(curves), paired), _window(kind, curves, prevalence, points)
    legend = [(curve.label, style) for curve, style in zip(curves, styles, strict=True)]
    guessing = _guessing(kind, prevalence, window)
    if guessing:
        legend.append((guessing[0], REFERENCE))
    long_names = any(canvas.text_width(curve.name) > 0.92 for curve in curves)
    entries = len(curves) + 1 + len(markers)
    rows = entries if long_names else math.ceil(entries / 2)
    x_title, y_title = (title + note for title, note in zip(KINDS[kind].axis_titles, window.notes, strict=True))
    figure, axes = canvas.plot_area(x_title, y_title, [*legend, *markers], rows=rows, one_column=long_names)
    window.apply(axes)
    if guessing:
        axes.plot(guessing[1].x, guessing[1].y, **REFERENCE)
    width = 1.6 if len(curves) < 4 else 1.2
    for curve, style in zip(curves, styles, strict=True):
        if curve.line is not None:
            name = "Model" if curve.name == KINDS[kind].area_title else curve.name
            _draw_curve(axes, kind, curve.line, window.log_from, style | {"linewidth": width, "label": name})
    return figure, axes


def _place(metrics: Metrics, about: Kind) -> Point:
    return metrics[about.x].value or 0, metrics[about.y].value or 0


def _of_each_class(report: ReportData, kind: str) -> Drawn:
    about, shown = KINDS[kind], selection.curve_classes(report)
    curves = [Curve(result.label, result.metrics[about.area].value, getattr(result, kind)) for result in shown]
    points = [_place(result.metrics, about) for result in shown if "recall" in result.metrics]
    dot = marks.DOT | {"markersize": 5}
    figure, axes = curve_chart(kind, curves, None, [(marks.label(report), dot)] if points else [], points)
    for index, point in enumerate(points):
        style: dict[str, Any] = dot | {"color": series(index)["color"]}
        axes.plot(*point, **style)
    return figure, f"{report.info(about.area).title} curves of {len(shown)} classes, each against the rest."


def _marked_points(report: ReportData, every_point: bool) -> list[tuple[OperatingPoint, str, dict[str, Any]]]:
    """Operating points, each with its label and its marker."""
    marked = []
    if in_use := report.point("in-use"):
        marked.append((in_use, marks.label(report), marks.DOT))
    if not every_point:
        return marked
    others = [point for point in report.operating_points if point is not in_use and point.threshold is not None]
    outline = {"markersize": 6.5, "markerfacecolor": "none", "markeredgewidth": 1.1, "linestyle": "none", "zorder": 5}
    for index, (point, shape) in enumerate(zip(others, _SHAPES, strict=False)):
        marked.append((point, point.title, outline | {"marker": shape, "color": series(index % 4 + 1)["color"]}))
    return marked


def _positive_curves(report: ReportData, kind: str, with_baseline: bool) -> list[Curve]:
    about, positive = KINDS[kind], report.classes[1]
    area, line = positive.metrics[about.area].value, getattr(positive, kind)
    for result, theirs in curves_compared(report) if with_baseline else []:
        if result is positive:
            baseline = Curve("Baseline", theirs.baseline[about.area].value, getattr(theirs, kind))
            return [Curve("This model", area, line), baseline]
    return [Curve(about.area_title, area, line)]


def _of_the_positive_class(report: ReportData, kind: str, every_point: bool, with_baseline: bool) -> Drawn:
    about, positive = KINDS[kind], report.classes[1]
    marked = [mark for mark in _marked_points(report, every_point) if mark[0].metrics[about.y].value is not None]
    curves, points = _positive_curves(report, kind, with_baseline), [_place(mark[0].metrics, about) for mark in marked]
    markers = [(label, style) for _, label, style in marked]
    figure, axes = curve_chart(kind, curves, positive.share, markers, points)
    for (x, y), (_, style) in zip(points, markers, strict=True):
        (drawn,) = axes.plot(max(x, axes.get_xlim()[0]), y, **style, clip_on=False)
        readout.describe(drawn, [x], [y])
    readout.follow_slider(axes, about.x, about.y)
    area = f"{report.info(about.area).spoken()} is {number(curves[0].area or 0)}"
    return figure, f"{about.title} curve of {quote(positive.label)}; {area}."


def _curves(report: ReportData, kind: str, every_point: bool, with_baseline: bool) -> Drawn:
    if report.task == "binary":
        return _of_the_positive_class(report, kind, every_point, with_baseline)
    return _of_each_class(report, kind)


@chart
def roc(report: ReportData, every_point: bool = False, with_baseline: bool = False) -> Drawn:
    return _curves(report, "roc", every_point, with_baseline)


@chart
def precision_recall(report: ReportData, every_point: bool = False, with_baseline: bool = False) -> Drawn:
    return _curves(report, "precision_recall", every_point, with_baseline)
