"""Charts of the probabilities: their calibration, and their spread."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from reportgen.records import CalibrationBin, Curves, RiskHistogram, SmoothCalibration
from reportgen.render import selection
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import INK, RARE, REFERENCE, Drawn, chart, series
from reportgen.render.charts.risks import DOT, RiskScale, draw_intervals, models_of
from reportgen.report.report import ReportData

_LEGEND_ROWS = 2


def _scale_of(models: Sequence[tuple[str, Curves]]) -> RiskScale:
    histograms = [curves.risks for _, curves in models if curves.risks]
    high, logarithmic = max(each.edges[-1] for each in histograms), histograms[0].logarithmic
    low = min(each.edges[0] for each in histograms if each.logarithmic) if logarithmic else 0
    return RiskScale(low, high, logarithmic)


def _draw_curve(axes: Axes, curve: SmoothCalibration, scale: RiskScale, style: dict[str, Any]) -> None:
    outline = scale.floored(curve.low + curve.high[::-1])
    axes.fill(curve.predicted + curve.predicted[::-1], outline, color=style["color"], alpha=0.16, linewidth=0)
    axes.plot(curve.predicted, curve.observed, **style)


def _draw_bins(axes: Axes, bins: Sequence[CalibrationBin], scale: RiskScale) -> None:
    x, y = scale.floored([each.predicted for each in bins]), scale.floored([each.observed for each in bins])
    low, high = scale.floored([each.low for each in bins]), scale.floored([each.high for each in bins])
    draw_intervals(axes, x, low, high, INK, width=0.5)
    axes.plot(x, y, color=INK, **DOT)


@chart
def smooth_calibration(report: ReportData) -> Drawn:
    models = models_of(report)
    curves = [(name, curves.smooth_calibration) for name, curves in models if curves.smooth_calibration]
    bins = next(iter(report.curves.calibration.values())) if len(models) == 1 else []
    across = _scale_of(models)
    highest = max(across.high, *(max(curve.observed) for _, curve in curves), *(each.observed for each in bins))
    up = RiskScale(across.low, highest, across.logarithmic)
    legend = [(name, series(index)) for index, (name, _) in enumerate(curves)] + [("Perfect", REFERENCE)]
    if bins:
        legend.append(("Rows of like risk", DOT | {"color": INK}))
    note = canvas.log_note(across.logarithmic)
    figure, axes = canvas.plot_area(f"Stated probability{note}", f"Observed rate{note}", legend, _LEGEND_ROWS)
    across.apply(axes, "x")
    up.apply(axes, "y")
    axes.plot([across.low, across.high], [across.low, across.high], **REFERENCE)
    for index, (_, curve) in enumerate(curves):
        _draw_curve(axes, curve, up, series(index))
    if bins:
        _draw_bins(axes, bins, up)
    return figure, "Calibration: a smooth curve of the observed rate against the stated probability, with its band."


def _heights(histogram: RiskHistogram, scale: RiskScale, per: RiskHistogram) -> list[float]:
    """They are for bins as wide as those of `per`, so that two models' areas compare."""
    own, unit = scale.widths(histogram.edges), scale.widths(per.edges)[0]
    return list(np.array(histogram.shares) * unit / np.where(own > 0, own, unit))


@chart
def risk_histogram(report: ReportData) -> Drawn:
    models, own = models_of(report), report.curves.risks
    assert own is not None
    scale = _scale_of(models)
    histograms = [(name, curves.risks) for name, curves in models if curves.risks]
    legend = [(name, series(index)) for index, (name, _) in enumerate(histograms)] if len(histograms) > 1 else []
    x_title = f"Stated probability{canvas.log_note(scale.logarithmic)}"
    figure, axes = canvas.plot_area(x_title, "Share of rows", legend, _LEGEND_ROWS)
    scale.apply(axes, "x")
    for index, (_, histogram) in enumerate(histograms):
        canvas.histogram(axes, scale.floored(histogram.edges), _heights(histogram, scale, own), series(index))
    axes.set_ylim(bottom=0)
    canvas.as_percent(axes.yaxis)
    return figure, "Histogram of the stated probabilities."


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
            draw_intervals(
                axes, x, [max(point.low, floor) for point in bins], [max(point.high, floor) for point in bins]
            )
    return figure, "Calibration: observed rates against stated probabilities."
