"""Charts along the score: ROC, precision-recall, thresholds, calibration, gain and net benefit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reportgen.render import selection
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, INK, PAPER, REFERENCE, Drawn, Legend, chart, series
from reportgen.report.records import Line, OperatingPoint, ReportData
from reportgen.wording import number, percent, plain, quote

_IN_USE: dict[str, Any] = {
    "marker": "o",
    "markersize": 6,
    "color": INK,
    "markeredgecolor": PAPER,
    "linestyle": "none",
    "zorder": 4,
}
_CUT: dict[str, Any] = {"color": INK, "linewidth": 0.9}
_SHAPES = ("D", "s", "^", "v", "P", "X")
_RARE = 0.03  # below this prevalence, a linear axis hides the positives

Curve = tuple[str, float | None, Line | None]  # name, its area, its points


def _bent(line: Line) -> tuple[Any, Any]:
    """More points along the same straight segments, which a logarithmic axis must bend."""
    along = np.arange(len(line.x))
    sloped = np.flatnonzero((np.diff(line.x) > 0.2 * np.array(line.x[1:])) & (np.diff(line.y) > 0))
    places = np.union1d(along, (sloped[:, None] + np.geomspace(0.002, 1, 16)).ravel())
    return np.interp(places, along, line.x), np.interp(places, along, line.y)


def curve_chart(
    kind: str,
    curves: Sequence[Curve],
    chance: float | None,
    marks: Legend = (),
    log_from: float = 0,
    paired: bool = False,
) -> tuple[Any, Axes]:
    """ROC or precision-recall curves on shared axes. Paired curves come two by two, and share a colour."""
    styles = [
        series(index % 2) | {"color": series(index // 2)["color"]} if paired else series(index)
        for index in range(len(curves))
    ]
    legend = [
        (f"{canvas.fitted(name, 2.5)} {'' if area is None else f'({number(area)})'}", style)
        for (name, area, _), style in zip(curves, styles, strict=True)
    ]
    is_roc = kind == "roc"
    if is_roc or chance is not None:
        legend.append(("Chance" if is_roc else f"Prevalence {percent(chance or 0)}", REFERENCE))
    x_title = "False positive rate" + (" (log scale)" if log_from else "")
    titles = (x_title, "Recall") if is_roc else ("Recall", "Precision")
    long_names = any(canvas.text_width(name) > 0.92 for name, *_ in curves)
    rows = math.ceil((len(curves) + 1 + len(marks)) / (1 if long_names else 2))
    figure, axes = canvas.plot_area(*titles, [*legend, *marks], rows=rows, one_column=long_names)
    canvas.as_shares(axes)
    if log_from:
        canvas.as_log(axes, "x", log_from, 1.2)
    if is_roc:
        diagonal = [log_from ** (1 - step / 40) for step in range(41)] if log_from else [0, 1]
        axes.plot(diagonal, diagonal, **REFERENCE)
    elif chance is not None:
        axes.plot([0, 1], [chance, chance], **REFERENCE)
    for index, (*_, line) in enumerate(curves):
        if line is not None:
            style: dict[str, Any] = {
                "drawstyle": "default" if is_roc else "steps-pre",
                "linewidth": 1.6 if len(curves) < 4 else 1.2,
            }
            x, y = _bent(line) if log_from else (line.x, line.y)
            axes.plot(np.maximum(x, log_from), y, **style, **styles[index])
    return figure, axes


def _in_use(report: ReportData) -> tuple[str, OperatingPoint] | None:
    point = report.point("in-use")
    if point is None:
        return None
    return "In use" if point.short_threshold is None else f"In use: {plain(point.short_threshold)}", point


def _marked(report: ReportData, kind: str, every_point: bool) -> Drawn:
    metric, (x, y) = ("roc_auc", ("fpr", "recall")) if kind == "roc" else ("average_precision", ("recall", "precision"))
    if report.task != "binary":
        shown = selection.curve_classes(report)
        curves = [(result.label, result.metrics[metric].value, getattr(result, kind)) for result in shown]
        marks: Legend = [("In use", _IN_USE | {"markersize": 5})] if "recall" in shown[0].metrics else []
        figure, axes = curve_chart(kind, curves, None, marks)
        for index, result in enumerate(shown if marks else ()):
            axes.plot(
                result.metrics[x].value or 0,
                result.metrics[y].value or 0,
                **marks[0][1] | {"color": series(index)["color"]},
            )
        return figure, f"{report.info(metric).title} curves of {len(shown)} classes, each against the rest."
    positive = report.classes[1]
    points: list[tuple[str, dict[str, Any], OperatingPoint]] = []
    points += [(used[0], _IN_USE, used[1])] if (used := _in_use(report)) else []
    others = [p for p in report.operating_points if every_point and p.label != "in-use" and p.threshold is not None]
    for index, (point, shape) in enumerate(zip(others, _SHAPES, strict=False)):
        style: dict[str, Any] = {
            "marker": shape,
            "markersize": 6.5,
            "markerfacecolor": "none",
            "linestyle": "none",
            "zorder": 5,
        }
        points.append((point.title, style | {"color": series(index % 4 + 1)["color"], "markeredgewidth": 1.1}, point))
    points = [entry for entry in points if entry[2].metrics[y].value is not None]
    log_from = 0.5 / report.classes[0].rows if every_point and kind == "roc" and positive.share < _RARE else 0
    name = "ROC AUC" if kind == "roc" else "Avg. precision"
    area = positive.metrics[metric].value
    figure, axes = curve_chart(
        kind, [(name, area, getattr(positive, kind))], positive.share, [p[:2] for p in points], log_from
    )
    for _, style, point in points:
        axes.plot(max(point.metrics[x].value or 0, log_from), point.metrics[y].value or 0, **style, clip_on=False)
    title = "ROC" if kind == "roc" else "Precision-recall"
    return (figure, f"{title} curve of {quote(positive.label)}; {report.info(metric).spoken()} is {number(area or 0)}.")


@chart
def roc(report: ReportData, every_point: bool = False) -> Drawn:
    return _marked(report, "roc", every_point)


@chart
def precision_recall(report: ReportData, every_point: bool = False) -> Drawn:
    return _marked(report, "precision_recall", every_point)


def _cut(report: ReportData) -> tuple[Legend, float | None]:
    used = _in_use(report)
    return ([(used[0], _CUT)], used[1].threshold) if used and used[1].threshold is not None else ([], None)


@chart
def thresholds(report: ReportData) -> Drawn:
    sweep, (marks, cut) = report.curves.sweep, _cut(report)
    assert sweep is not None
    names = ("recall", "precision", "specificity", "f1")
    legend = [(name.capitalize(), series(index)) for index, name in enumerate(names)]
    figure, axes = canvas.plot_area("Threshold", "Value at that threshold", [*legend, *marks])
    canvas.as_shares(axes, x=False)
    for name, (_, style) in zip(names, legend, strict=True):
        axes.plot(sweep.threshold, getattr(sweep, name), linewidth=1.3, **style)
    if cut is not None:
        axes.axvline(cut, **_CUT)
    return figure, "Recall, precision, specificity and F1 against the threshold."


@chart
def score_distribution(report: ReportData) -> Drawn:
    histogram, (marks, cut) = report.curves.histogram, _cut(report)
    assert histogram is not None
    binary = report.task == "binary"
    names = [result.label for result in report.classes[::-1]] if binary else ["Right", "Wrong"]
    legend = [(name, series(index)) for index, name in enumerate(names)]
    shares = [share for share in (*histogram.positive, *histogram.negative) if share]
    # Where nearly all of a class is in one bin, its tail is what matters.
    log = max(shares) > 0.5 and min(shares) < 0.004
    y_title = f"Share of {'its class' if binary else 'such rows'}{' (log scale)' if log else ''}"
    figure, axes = canvas.plot_area(
        "Score" if binary else "Top probability", y_title, [*legend, *marks], rows=3 if binary else 1
    )
    floor = min(shares) / 2 if log else 0
    for heights, (_, style) in zip((histogram.positive, histogram.negative), legend, strict=True):
        x = [edge for edge in histogram.edges for _ in range(2)]
        y = [floor, *(max(height, floor) for height in heights for _ in range(2)), floor]
        axes.fill(x, y, color=style["color"], alpha=0.16, linewidth=0)
        axes.plot(x, y, linewidth=1.1, **style)
    if log:
        canvas.as_log(axes, "y", floor, 1.3)
    else:
        axes.set_ylim(bottom=0)
        canvas.as_percent(axes.yaxis)
    if cut is not None:
        axes.axvline(cut, **_CUT)
    return figure, f"Distribution of scores for {quote(names[0])} and {quote(names[1])} rows."


@chart
def calibration(report: ReportData) -> Drawn:
    curves = report.curves.calibration
    if report.task == "multilabel":
        curves = {result.label: curves[result.label] for result in selection.worst_classes(report, 6, "brier_skill")}
    several = len(curves) > 1
    stated = [point.predicted for bins in curves.values() for point in bins]
    log = report.task == "binary" and 0 < report.classes[1].share < _RARE and max(stated) > 0
    styles: list[dict[str, Any]] = [
        series(index) | {"marker": "o", "markersize": 3.5, "linewidth": 1.1} for index in range(len(curves))
    ]
    legend = [*zip(curves if several else ["Model"], styles, strict=True), ("Perfect", REFERENCE)]
    scale = " (log scale)" if log else ""
    figure, axes = canvas.plot_area(f"Stated probability{scale}", f"Observed rate{scale}", legend)
    canvas.as_shares(axes)
    floor = max(min(stated) / 2, report.classes[1].share / 200) if log else 0
    for which in "xy" if log else ():
        canvas.as_log(axes, which, floor, 1.2)
    axes.plot([floor, 1], [floor, 1], **REFERENCE)
    for bins, style in zip(curves.values(), styles, strict=True):
        x = [max(point.predicted, floor) for point in bins]
        axes.plot(x, [max(point.observed, floor) for point in bins], **style, clip_on=False)
        if not several:
            ends = [end for point in bins for end in (max(point.low, floor), max(point.high, floor), math.nan)]
            axes.plot([value for value in x for _ in range(3)], ends, color=ACCENT, linewidth=0.8)
    return figure, "Calibration: observed rates against stated probabilities."


def _along_selection(report: ReportData, y_title: str, values: list[float], in_use: float | None) -> tuple[Any, Axes]:
    sweep, used = report.curves.sweep, _in_use(report)
    assert sweep is not None
    log = report.classes[1].share < _RARE
    flagged = report.value("selection_rate")
    marks = [(used[0], _IN_USE)] if used and flagged and in_use is not None else []
    legend = [("Model", series(0)), ("Random order", REFERENCE), *marks]
    figure, axes = canvas.plot_area(
        f"Rows reviewed, highest score first{' (log scale)' if log else ''}", y_title, legend
    )
    canvas.as_shares(axes, y=False)
    if log:
        canvas.as_log(axes, "x", min(report.classes[1].share / 20, (flagged or 1) / 2), 1.2)
    axes.plot(sweep.selection_rate, values, **series(0))
    if marks and flagged and in_use is not None:
        axes.plot(flagged, in_use, **_IN_USE)
    return figure, axes


@chart
def gain(report: ReportData) -> Drawn:
    sweep = report.curves.sweep
    assert sweep is not None
    figure, axes = _along_selection(report, "Positives found", sweep.recall, report.value("recall"))
    canvas.as_shares(axes, x=False)
    start = max(axes.get_xlim()[0], 1e-12)
    diagonal = [start ** (1 - step / 40) for step in range(41)]
    axes.plot(diagonal, diagonal, **REFERENCE)
    if axes.get_xscale() == "linear":
        axes.plot([0, sweep.selection_rate[0]], [0, sweep.recall[0]], **series(0))
    return figure, "Cumulative gain: the share of positives found against the share of rows reviewed."


@chart
def lift(report: ReportData) -> Drawn:
    sweep, precision = report.curves.sweep, report.value("precision")
    assert sweep is not None
    in_use = None if precision is None else precision / report.classes[1].share
    figure, axes = _along_selection(report, "Lift (times the prevalence)", sweep.lift, in_use)
    axes.axhline(1, **REFERENCE)
    axes.set_ylim(bottom=0)
    return figure, f"Lift against the share of rows reviewed; it peaks at {number(max(sweep.lift))}."


@chart
def decision_curve(report: ReportData) -> Drawn:
    curve, (marks, cut) = report.curves.decision, _cut(report)
    assert curve is not None
    legend = [("Model", series(0)), ("Treat all", series(1)), ("Treat none", REFERENCE), *marks]
    figure, axes = canvas.plot_area("Risk at which you would act", "Net benefit per 1,000 rows", legend)
    canvas.as_shares(axes, y=False)
    axes.plot(curve.threshold, [1000 * value for value in curve.model], **series(0))
    axes.plot(curve.threshold, [1000 * value for value in curve.treat_all], **series(1))
    axes.axhline(0, **REFERENCE)
    axes.set_ylim(-250 * report.classes[1].share, 1080 * report.classes[1].share)
    if cut is not None and 0 <= cut <= 1:
        axes.axvline(cut, **_CUT)
    return figure, "Decision curve: the model's net benefit against treating all rows and none."
