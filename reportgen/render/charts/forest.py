"""Estimates and their intervals, one row each, in panels side by side."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, INK, MUTED, PAPER, REFERENCE, RULE, WIDE
from reportgen.report.records import Estimate, MetricInfo

_ROW = 0.19  # inches


@dataclass(frozen=True)
class Panel:
    info: MetricInfo
    estimates: Sequence[Estimate | None]
    reference: float | None = None
    title: str | None = None


def _figures(panels: Sequence[Panel]) -> list[float]:
    """Every figure that an axis must reach."""
    ends = [end for panel in panels for e in panel.estimates if e for end in (e.low, e.value, e.high)]
    return [end for end in (*ends, *(panel.reference for panel in panels)) if end is not None] or [0, 1]


def forest(
    labels: Sequence[str], panels: Sequence[Panel], hollow: Collection[int] = (), same_scale: bool = False
) -> Figure:
    """Rows in `hollow` get an open marker."""
    names = [canvas.fitted(label, WIDE * (0.27 if len(panels) > 2 else 0.36)) for label in labels]
    left = max(map(canvas.text_width, names)) + 0.15
    height, gap = _ROW * len(labels) + 0.06, 0.3
    each = (WIDE - left - 0.15 - gap * (len(panels) - 1)) / len(panels)
    figure = Figure(figsize=(WIDE, height + 0.5))
    for row, name in enumerate(names):
        canvas.write(
            figure, left - 0.08, 0.22 + height * (1 - (row + 0.5) / len(names)) - 0.035, name, ha="right", size=7.5
        )
    for place, panel in enumerate(panels):
        start = left + place * (each + gap)
        axes = canvas.frame(figure, start, 0.22, each, height)
        title = canvas.fitted(panel.title or panel.info.title, each + gap, 8)
        canvas.write(figure, start + each / 2, height + 0.32, title, ha="center", color=INK)
        ends = np.array([[e.low, e.value, e.high] if e else [None] * 3 for e in panel.estimates], dtype=float)
        rows, blank = np.arange(len(ends)), np.full(len(ends), np.nan)
        axes.plot(
            np.column_stack([ends[:, 0], ends[:, 2], blank]).ravel(), np.repeat(rows, 3), color=ACCENT, linewidth=1.3
        )
        is_hollow = np.isin(rows, list(hollow))
        for chosen, face in ((~is_hollow, ACCENT), (is_hollow, PAPER)):
            if chosen.any():
                axes.plot(
                    ends[chosen, 1], rows[chosen], "o", color=ACCENT, markerfacecolor=face, markersize=4, clip_on=False
                )
        for row in rows[np.isnan(ends[:, 1])]:
            axes.text(
                0.5,
                row,
                "undefined",
                transform=axes.get_yaxis_transform(),
                ha="center",
                va="center",
                size=7,
                color=MUTED,
            )
        if panel.reference is not None:
            axes.axvline(panel.reference, **REFERENCE)
        known = _figures(panels if same_scale else [panel])
        margin = (max(known) - min(known)) * 0.06 or 0.01
        axes.set(xlim=(min(known) - margin, max(known) + margin), ylim=(len(rows) - 0.5, -0.5), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.grid(True, axis="x", color=RULE)
        axes.xaxis.set_major_locator(MaxNLocator(max(3, min(int(each / 0.42), 7)), steps=[1, 2, 2.5, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: canvas.compact(round(value, 12))))
        if panel.info.percent:
            canvas.as_percent(axes.xaxis)
    return figure
