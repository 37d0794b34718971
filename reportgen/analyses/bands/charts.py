"""The event rate in each band."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, HALF, INK, WIDE, Drawn, chart
from reportgen.render.charts.risks import DOT, RiskScale, draw_intervals
from reportgen.report.report import ReportData

_DASH: dict[str, Any] = {"marker": "_", "markersize": 11, "markeredgewidth": 1.4, "linestyle": "none", "color": INK}
_LEAST_LOG_RISK = 1e-6


def _label_bands(axes: Axes, labels: Sequence[str], width: float) -> None:
    room = (width - 0.8) / len(labels)
    step = math.ceil(min(max(map(canvas.text_width, labels)) + 0.1, 0.6) / room)
    axes.xaxis.set_major_locator(FixedLocator(range(0, len(labels), step)))
    canvas.name_places(axes.xaxis, dict(enumerate(labels)), room * step)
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
    scale = RiskScale(max(min(shown) / 3, _LEAST_LOG_RISK) if logarithmic else 0, max(*high, *shown), logarithmic)
    observed: dict[str, Any] = DOT | {"color": ACCENT, "markersize": 4}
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
