"""ROC and precision-recall curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.render import selection
from reportgen.render.charts import canvas, marks
from reportgen.render.charts.canvas import RARE, REFERENCE, Drawn, Legend, chart, series
from reportgen.report.records import Line, OperatingPoint, ReportData
from reportgen.wording import number, percent, quote

_SHAPES = ("D", "s", "^", "v", "P", "X")


@dataclass(frozen=True)
class Kind:
    title: str
    area: str  # the metric that sums the curve up
    area_title: str
    x: str  # the metrics along the axes
    y: str


# By the records' field that holds the curve.
KINDS = {
    "roc": Kind("ROC", "roc_auc", "ROC AUC", x="fpr", y="recall"),
    "precision_recall": Kind("Precision-recall", "average_precision", "Avg. precision", x="recall", y="precision"),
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


def curve_chart(
    kind: str,
    curves: Sequence[Curve],
    prevalence: float | None,
    markers: Legend = (),
    log_from: float = 0,
    paired: bool = False,
) -> tuple[Figure, Axes]:
    """ROC or precision-recall curves on shared axes. Paired curves come two by two, and share a colour."""
    styles = _styles(len(curves), paired)
    legend = [(curve.label, style) for curve, style in zip(curves, styles, strict=True)]
    guessing: tuple[list[float], list[float]] | None = None
    if kind == "roc":
        titles, steps = (f"False positive rate{canvas.log_note(log_from > 0)}", "Recall"), "default"
        diagonal = canvas.log_diagonal(log_from) if log_from else [0.0, 1.0]
        guessing = diagonal, diagonal
        legend.append(("Chance", REFERENCE))
    else:
        titles, steps = ("Recall", "Precision"), "steps-pre"
        if prevalence is not None:
            guessing = [0, 1], [prevalence, prevalence]
            legend.append((f"Prevalence {percent(prevalence)}", REFERENCE))
    long_names = any(canvas.text_width(curve.name) > 0.92 for curve in curves)
    entries = len(curves) + 1 + len(markers)
    rows = entries if long_names else math.ceil(entries / 2)
    figure, axes = canvas.plot_area(*titles, [*legend, *markers], rows=rows, one_column=long_names)
    canvas.as_shares(axes)
    if log_from:
        canvas.as_log(axes, "x", log_from, 1.2)
    if guessing:
        axes.plot(*guessing, **REFERENCE)
    width = 1.6 if len(curves) < 4 else 1.2
    for curve, style in zip(curves, styles, strict=True):
        if curve.line is not None:
            x, y = _bent(curve.line) if log_from else (curve.line.x, curve.line.y)
            axes.plot(np.maximum(x, log_from), y, drawstyle=steps, linewidth=width, **style)
    return figure, axes


def _of_each_class(report: ReportData, kind: str) -> Drawn:
    about, shown = KINDS[kind], selection.curve_classes(report)
    curves = [Curve(result.label, result.metrics[about.area].value, getattr(result, kind)) for result in shown]
    has_labels = "recall" in shown[0].metrics
    dot = marks.DOT | {"markersize": 5}
    figure, axes = curve_chart(kind, curves, None, [(marks.label(report), dot)] if has_labels else [])
    if has_labels:
        for index, result in enumerate(shown):
            x, y = result.metrics[about.x].value, result.metrics[about.y].value
            style: dict[str, Any] = dot | {"color": series(index)["color"]}
            axes.plot(x or 0, y or 0, **style)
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


def _of_the_positive_class(report: ReportData, kind: str, every_point: bool) -> Drawn:
    about, (negative, positive) = KINDS[kind], report.classes
    marked = [mark for mark in _marked_points(report, every_point) if mark[0].metrics[about.y].value is not None]
    points_would_crowd = every_point and kind == "roc" and positive.share < RARE
    log_from = 0.5 / negative.rows if points_would_crowd else 0
    curve = Curve(about.area_title, positive.metrics[about.area].value, getattr(positive, kind))
    markers = [(label, style) for _, label, style in marked]
    figure, axes = curve_chart(kind, [curve], positive.share, markers, log_from)
    for point, _, style in marked:
        x, y = point.metrics[about.x].value, point.metrics[about.y].value
        axes.plot(max(x or 0, log_from), y or 0, **style, clip_on=False)
    area = f"{report.info(about.area).spoken()} is {number(curve.area or 0)}"
    return figure, f"{about.title} curve of {quote(positive.label)}; {area}."


def _curves(report: ReportData, kind: str, every_point: bool) -> Drawn:
    if report.task == "binary":
        return _of_the_positive_class(report, kind, every_point)
    return _of_each_class(report, kind)


@chart
def roc(report: ReportData, every_point: bool = False) -> Drawn:
    return _curves(report, "roc", every_point)


@chart
def precision_recall(report: ReportData, every_point: bool = False) -> Drawn:
    return _curves(report, "precision_recall", every_point)
