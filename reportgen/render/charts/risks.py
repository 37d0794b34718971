"""What the charts of a binary model's risks share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from reportgen.records import Curves
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT
from reportgen.report.report import ReportData
from reportgen.rows import Array

DOT: dict[str, Any] = {"marker": "o", "markersize": 3, "linestyle": "none"}
_FEW_DECADES = 700  # on a shorter logarithmic axis, the powers of ten are too few ticks


@dataclass(frozen=True)
class RiskScale:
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
