"""Charts that take scores as probabilities: calibration and net benefit."""

import math
from typing import Any

from matplotlib.axes import Axes

from reportgen.render import selection
from reportgen.render.charts import canvas, marks
from reportgen.render.charts.canvas import ACCENT, RARE, REFERENCE, Drawn, chart, series
from reportgen.report.records import CalibrationBin, ReportData

_DOTTED: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.1}


@chart
def calibration(report: ReportData) -> Drawn:
    curves = report.curves.calibration
    if report.task == "multilabel":
        curves = {result.label: curves[result.label] for result in selection.worst_classes(report, 6, "brier_skill")}
    several = len(curves) > 1
    stated = [point.predicted for bins in curves.values() for point in bins]
    log = report.task == "binary" and 0 < report.classes[1].share < RARE and max(stated) > 0
    names = list(curves) if several else ["Model"]
    styles = [series(index) | _DOTTED for index in range(len(curves))]
    legend = [*zip(names, styles, strict=True), ("Perfect", REFERENCE)]
    scale = canvas.log_note(log)
    figure, axes = canvas.plot_area(f"Stated probability{scale}", f"Observed rate{scale}", legend)
    canvas.as_shares(axes)
    floor = 0.0
    if log:
        floor = max(min(stated) / 2, report.classes[1].share / 200)
        canvas.as_log(axes, "x", floor, 1.2)
        canvas.as_log(axes, "y", floor, 1.2)
    axes.plot([floor, 1], [floor, 1], **REFERENCE)
    for bins, style in zip(curves.values(), styles, strict=True):
        x = [max(point.predicted, floor) for point in bins]
        axes.plot(x, [max(point.observed, floor) for point in bins], **style, clip_on=False)
        if not several:
            _draw_intervals(axes, bins, floor)
    return figure, "Calibration: observed rates against stated probabilities."


def _draw_intervals(axes: Axes, bins: list[CalibrationBin], floor: float) -> None:
    x: list[float] = []
    y: list[float] = []
    for point in bins:
        x += [max(point.predicted, floor)] * 3
        y += [max(point.low, floor), max(point.high, floor), math.nan]
    axes.plot(x, y, color=ACCENT, linewidth=0.8)


@chart
def decision_curve(report: ReportData) -> Drawn:
    curve, prevalence = report.curves.decision, report.classes[1].share
    assert curve is not None
    cut_legend, cut = marks.cut(report)
    legend = [("Model", series(0)), ("Treat all", series(1)), ("Treat none", REFERENCE), *cut_legend]
    figure, axes = canvas.plot_area("Risk at which you would act", "Net benefit per 1,000 rows", legend)
    canvas.as_shares(axes, y=False)
    axes.plot(curve.threshold, [1000 * value for value in curve.model], **series(0))
    axes.plot(curve.threshold, [1000 * value for value in curve.treat_all], **series(1))
    axes.axhline(0, **REFERENCE)
    axes.set_ylim(-250 * prevalence, 1080 * prevalence)
    if cut is not None and 0 <= cut <= 1:
        axes.axvline(cut, **marks.LINE)
    return figure, "Decision curve: the model's net benefit against treating all rows and none."
