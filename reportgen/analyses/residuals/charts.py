"""Charts of a regression's errors. Their size does not depend on the number of rows."""

import math
from typing import Any

import numpy as np

from reportgen.analyses.residuals import Density, Residuals
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, REFERENCE, SECOND, Drawn, chart, series
from reportgen.report.report import ReportData
from reportgen.wording import quantity

_MEANS: dict[str, Any] = {"color": SECOND, "linewidth": 1.3, "marker": "o", "markersize": 3}
_DECILES: dict[str, Any] = {"color": ACCENT, "linewidth": 1.0}
_SHADES = (0.22, 0.4, 0.6, 0.85)
_PLOT_HEIGHT = 124  # points


def _residuals(report: ReportData) -> Residuals:
    assert report.residuals is not None
    return report.residuals


def _origin(density: Density) -> float:
    """What to take off values that lie too far from zero for a tick's label to tell them apart."""
    low, span = density.edges[0], density.edges[-1] - density.edges[0]
    return round(low, -math.ceil(math.log10(span))) if abs(low) > 1000 * span else 0


def _title(name: str, density: Density) -> str:
    origin = _origin(density)
    if origin:
        return f"{name} {'−' if origin > 0 else '+'} {abs(origin):,.15g}"
    return name + canvas.log_note(density.logarithmic)


@chart
def predicted_against_actual(report: ReportData) -> Drawn:
    density, along = _residuals(report).density, _residuals(report).along
    origin, legend = _origin(density), [("Mean truth", _MEANS), ("Ideal", REFERENCE)]
    figure, axes = canvas.plot_area(_title("Predicted", density), _title("True", density), legend)
    edges, shares = np.array(density.edges) - origin, np.array(density.shares)
    across, up, middles = np.array(density.predicted), np.array(density.truth), (edges[1:] + edges[:-1]) / 2
    shades = (np.sqrt(shares / shares.max()) * len(_SHADES) - 1e-9).astype(int)
    # Each shade's cells are one thick, broken line, which is far smaller and quicker than a shape for each.
    for shade, alpha in enumerate(_SHADES):
        x, y = across[shades == shade], middles[up[shades == shade]]
        ends = np.column_stack([edges[x], edges[x + 1], np.full(len(x), np.nan)]).ravel()
        axes.plot(ends, np.repeat(y, 3), color=ACCENT, alpha=alpha, linewidth=_PLOT_HEIGHT / len(middles))
    axes.plot(edges[[0, -1]], edges[[0, -1]], **REFERENCE)
    axes.plot(np.subtract(along.predicted, origin), np.subtract(along.truth, origin), **_MEANS)
    axes.set(xlim=edges[[0, -1]], ylim=edges[[0, -1]])
    for which in "xy" if density.logarithmic else "":
        canvas.as_log(axes, which, edges[0], edges[-1], percent=False)
    return figure, "True values against predicted ones, with the mean truth at each level of the prediction."


@chart
def error_distribution(report: ReportData) -> Drawn:
    errors = _residuals(report).errors
    figure, axes = canvas.plot_area("Prediction minus truth", "Share of rows", rows=1)
    canvas.histogram(axes, errors.edges, errors.shares, series(0))
    axes.axvline(0, **REFERENCE)
    axes.set_ylim(bottom=0)
    canvas.as_percent(axes.yaxis)
    return figure, f"Distribution of the errors, from {quantity(errors.edges[0])} to {quantity(errors.edges[-1])}."


@chart
def error_along_prediction(report: ReportData) -> Drawn:
    density, along = _residuals(report).density, _residuals(report).along
    legend = [("Bias", _MEANS), ("8 errors in 10", _DECILES)]
    figure, axes = canvas.plot_area(_title("Predicted", density), "Prediction minus truth", legend)
    x = np.subtract(along.predicted, _origin(density))
    axes.fill_between(x, along.first_decile, along.last_decile, color=ACCENT, alpha=0.12, linewidth=0)
    axes.plot(x, along.first_decile, label="First decile", **_DECILES)
    axes.plot(x, along.last_decile, label="Last decile", **_DECILES)
    axes.vlines(x, np.array(along.low, float), np.array(along.high, float), color=SECOND, linewidth=0.8)
    axes.plot(x, along.bias, **_MEANS)
    axes.axhline(0, **REFERENCE)
    if density.logarithmic and x[0] > 0:
        canvas.as_log(axes, "x", density.edges[0], density.edges[-1], percent=False)
    return figure, "The mean error and the spread of the errors at each level of the prediction."
