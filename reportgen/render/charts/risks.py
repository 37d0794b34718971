"""Charts of a binary model's risks: their calibration, their spread, and the event rate in each band."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter

from reportgen.predictions import Array
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, HALF, INK, REFERENCE, WIDE, Drawn, chart, series
from reportgen.report.records import CalibrationBin, Curves, ReportData
from reportgen.report.records.curves import RiskHistogram, SmoothCalibration

_DOT: dict[str, Any] = {"marker": "o", "markersize": 3, "linestyle": "none"}
_DASH: dict[str, Any] = {"marker": "_", "markersize": 11, "markeredgewidth": 1.4, "linestyle": "none", "color": INK}
_LEGEND_ROWS = 2
_LEAST_LOG_RISK = 1e-6
_FEW_DECADES = 700  # on a shorter logarithmic axis, the powers of ten are too few ticks


@dataclass(frozen=True)
class _Scale:
    """An axis of risks."""

    low: float
    high: float
    logarithmic: bool

    def apply(self, axes: Axes, which: str) -> None:
        axis = axes.xaxis if which == "x" else axes.yaxis
        if not self.logarithmic:
            axes.set(**{f"{which}lim": (-0.025 * self.high, 1.025 * self.high)})
            canvas.as_percent(axis)
            return
        canvas.as_log(axes, which, self.low, self.high * 1.1)
        if self.high < _FEW_DECADES * self.low:
            ticks = [step * 10.0**power for power in range(-12, 1) for step in (1, 3)]
            axis.set_major_locator(FixedLocator([tick for tick in ticks if self.low <= tick <= self.high * 1.1]))

    def widths(self, edges: Sequence[float]) -> Array:
        return np.diff(np.log(self.floored(edges)) if self.logarithmic else edges)

    def floored(self, values: Sequence[float]) -> list[float]:
        return [max(value, self.low) for value in values]


def models_of(report: ReportData) -> list[tuple[str, Curves]]:
    """The curves to draw together, each with its name in a legend."""
    baseline = report.comparison.risks if report.comparison else None
    return [("This model", report.curves), ("Baseline", baseline.curves)] if baseline else [("Model", report.curves)]


def _scale_of(models: Sequence[tuple[str, Curves]]) -> _Scale:
    histograms = [curves.risks for _, curves in models if curves.risks]
    high, logarithmic = max(each.edges[-1] for each in histograms), histograms[0].logarithmic
    low = min(each.edges[0] for each in histograms if each.logarithmic) if logarithmic else 0
    return _Scale(low, high, logarithmic)


def draw_intervals(
    axes: Axes,
    x: Sequence[float],
    low: Sequence[float],
    high: Sequence[float],
    colour: str = ACCENT,
    width: float = 0.8,
) -> None:
    """As one broken line, which is much quicker to draw than a line for each."""
    ends = np.column_stack([low, high, np.full(len(x), math.nan)])
    axes.plot(np.repeat(x, 3), ends.ravel(), color=colour, linewidth=width)


def _draw_curve(axes: Axes, curve: SmoothCalibration, scale: _Scale, style: dict[str, Any]) -> None:
    outline = scale.floored(curve.low + curve.high[::-1])
    axes.fill(curve.predicted + curve.predicted[::-1], outline, color=style["color"], alpha=0.16, linewidth=0)
    axes.plot(curve.predicted, curve.observed, **style)


def _draw_bins(axes: Axes, bins: Sequence[CalibrationBin], scale: _Scale) -> None:
    x, y = scale.floored([each.predicted for each in bins]), scale.floored([each.observed for each in bins])
    low, high = scale.floored([each.low for each in bins]), scale.floored([each.high for each in bins])
    draw_intervals(axes, x, low, high, INK, width=0.5)
    axes.plot(x, y, color=INK, **_DOT)


@chart
def smooth_calibration(report: ReportData) -> Drawn:
    models = models_of(report)
    curves = [(name, curves.smooth_calibration) for name, curves in models if curves.smooth_calibration]
    bins = next(iter(report.curves.calibration.values())) if len(models) == 1 else []
    across = _scale_of(models)
    highest = max(across.high, *(max(curve.observed) for _, curve in curves), *(each.observed for each in bins))
    up = _Scale(across.low, highest, across.logarithmic)
    legend = [(name, series(index)) for index, (name, _) in enumerate(curves)] + [("Perfect", REFERENCE)]
    if bins:
        legend.append(("Rows of like risk", _DOT | {"color": INK}))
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


def _outline(histogram: RiskHistogram, scale: _Scale, per: RiskHistogram) -> tuple[list[float], list[float]]:
    """Heights are for bins as wide as those of `per`, so that two models' areas compare."""
    own, unit = scale.widths(histogram.edges), scale.widths(per.edges)[0]
    heights = np.array(histogram.shares) * unit / np.where(own > 0, own, unit)
    return scale.floored(np.repeat(histogram.edges, 2).tolist()), [0, *np.repeat(heights, 2).tolist(), 0]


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
        x, y = _outline(histogram, scale, own)
        axes.fill(x, y, color=series(index)["color"], alpha=0.16, linewidth=0)
        axes.plot(x, y, linewidth=1.1, **series(index))
    axes.set_ylim(bottom=0)
    canvas.as_percent(axes.yaxis)
    return figure, "Histogram of the stated probabilities."


def _label_bands(axes: Axes, labels: Sequence[str], width: float) -> None:
    room = (width - 0.8) / len(labels)
    step = math.ceil(min(max(map(canvas.text_width, labels)) + 0.1, 0.6) / room)
    axes.xaxis.set_major_locator(FixedLocator(range(0, len(labels), step)))
    names = {place: canvas.fitted(label, room * step) for place, label in enumerate(labels)}
    axes.xaxis.set_major_formatter(FuncFormatter(lambda place, _: names.get(round(place), "")))
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.grid(False, axis="x")


@chart
def band_rates(report: ReportData) -> Drawn:
    bands = report.bands
    places = [place for place, band in enumerate(bands) if band.support]
    rates = [bands[place].metrics["prevalence"] for place in places]
    low, value, high = np.array([[rate.low, rate.value, rate.high] for rate in rates], dtype=float).T
    stated = [bands[place].mean_score or 0 for place in places] if report.reading.probabilities else []
    shown = [each for each in (*value, *stated) if each > 0] or [1]
    logarithmic = max(shown) > 20 * min(shown)
    scale = _Scale(max(min(shown) / 3, _LEAST_LOG_RISK) if logarithmic else 0, max(*high, *shown), logarithmic)
    observed: dict[str, Any] = _DOT | {"color": ACCENT, "markersize": 4}
    legend = [("Observed rate", observed), ("Mean probability", _DASH)] if stated else []
    kind = "Grade" if bands[0].edges is None else "Band"
    y_title = f"Event rate{canvas.log_note(logarithmic)}"
    labels = [band.label for band in bands]
    width = HALF if len(labels) * (max(map(canvas.text_width, labels)) + 0.06) < HALF - 0.8 else WIDE
    figure, axes = canvas.plot_area(f"{kind}, from the lowest risk up", y_title, legend, width=width)
    scale.apply(axes, "y")
    _label_bands(axes, labels, width)
    if stated:
        axes.plot(places, scale.floored(stated), **_DASH)
    draw_intervals(axes, places, scale.floored(low), scale.floored(high), width=1.3)
    axes.plot(places, scale.floored(value), clip_on=False, **observed)
    return figure, f"The observed event rate in each {kind.lower()}, with its interval."
