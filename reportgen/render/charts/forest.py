"""Estimates and their intervals, one row each, in panels side by side or, on a phone, one under the other."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen.records import Estimate, MetricInfo
from reportgen.render.charts import canvas, readout
from reportgen.render.charts.canvas import ACCENT, HALF, INK, MUTED, PAPER, REFERENCE, SECOND, WIDE
from reportgen.render.figures import interval, value_of
from reportgen.wording import shorten

_ROW = 0.19  # inches
_NOTE: dict[str, Any] = {
    "ha": "center",
    "va": "center",
    "size": 7,
    "color": MUTED,
    "bbox": {"facecolor": PAPER, "linewidth": 0, "pad": 1},  # hides the lines behind it
}


@dataclass(frozen=True)
class Panel:
    info: MetricInfo
    estimates: Sequence[Estimate | None]
    reference: float | None = None
    title: str | None = None
    whole_ticks: bool = False
    marked: Sequence[int] = ()  # the rows that a finding is about get a ring


def _limits(panels: Sequence[Panel]) -> tuple[float, float]:
    """The ends of an axis that reaches every figure of these panels."""
    figures = [panel.reference for panel in panels]
    for panel in panels:
        for estimate in filter(None, panel.estimates):
            figures += [estimate.low, estimate.value, estimate.high]
    known = [figure for figure in figures if figure is not None] or [0, 1]
    margin = (max(known) - min(known)) * 0.06 or 0.01
    return min(known) - margin, max(known) + margin


def _in_words(label: str, estimate: Estimate, info: MetricInfo) -> str:
    limits = interval(estimate, info)
    return f"{shorten(label)}: {value_of(estimate, info)}" + (f" ({limits})" if limits else "")


def _draw_estimates(axes: Axes, labels: Sequence[str], panel: Panel, hollow: Collection[int]) -> None:
    estimates = [estimate or Estimate() for estimate in panel.estimates]
    low, value, high = np.array([[e.low, e.value, e.high] for e in estimates], dtype=float).T
    rows, breaks = np.arange(len(value)), np.full(len(value), np.nan)
    # One broken line is much quicker to draw than a line for each row.
    ends = np.column_stack([low, high, breaks]).ravel()
    (line,) = axes.plot(ends, np.repeat(rows, 3), color=ACCENT, linewidth=1.3, label=panel.title or panel.info.title)
    texts = [_in_words(label, estimate, panel.info) for label, estimate in zip(labels, estimates, strict=True)]
    readout.describe(line, value, rows, texts)
    is_hollow = np.isin(rows, list(hollow))
    for chosen, face in ((~is_hollow, ACCENT), (is_hollow, PAPER)):
        if chosen.any():
            axes.plot(value[chosen], rows[chosen], "o", color=ACCENT, markerfacecolor=face, markersize=4, clip_on=False)
    if marked := list(panel.marked):
        axes.plot(value[marked], marked, "o", color=SECOND, markerfacecolor="none", markersize=9, clip_on=False)
    across = axes.get_yaxis_transform()
    for row in rows[np.isnan(value)]:
        axes.text(0.5, row, "undefined", transform=across, **_NOTE)
    if panel.reference is not None:
        axes.axvline(panel.reference, **REFERENCE)


def _draw_scale(axes: Axes, inches: float, panel: Panel) -> None:
    axes.spines["left"].set_visible(False)
    axes.grid(True, axis="x")
    ticks = max(3, min(int(inches / 0.42), 7))
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10], integer=panel.whole_ticks))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: canvas.compact(round(value, 12))))
    if panel.info.percent:
        canvas.as_percent(axes.xaxis)


def _room_for_names(width: float, across: int) -> float:
    if width == HALF:
        return 1.5
    return WIDE * (0.27 if across > 2 else 0.36)


def _forest(
    labels: Sequence[str], panels: Sequence[Panel], hollow: Collection[int], same_scale: bool, width: float
) -> Figure:
    across = len(panels) if width == WIDE else 1
    names = [canvas.fitted(label, _room_for_names(width, across)) for label in labels]
    left = max(map(canvas.text_width, names)) + 0.15
    height, gap = _ROW * len(labels) + 0.06, 0.3
    each = (width - left - 0.15 - gap * (across - 1)) / across
    storeys, storey_height = len(panels) // across, height + 0.5
    figure = Figure(figsize=(width, storeys * storey_height))
    for place, panel in enumerate(panels):
        storey, column = divmod(place, across)
        start, bottom = left + column * (each + gap), 0.22 + (storeys - 1 - storey) * storey_height
        if column == 0:
            for row, name in enumerate(names):
                middle = bottom + height * (1 - (row + 0.5) / len(names))
                canvas.write(figure, left - 0.08, middle - 0.035, name, ha="right", size=7.5)
        axes = canvas.frame(figure, start, bottom, each, height)
        title = canvas.fitted(panel.title or panel.info.title, each + gap, 8)
        canvas.write(figure, start + each / 2, bottom + height + 0.1, title, ha="center", color=INK)
        _draw_estimates(axes, labels, panel, hollow)
        limits = _limits(panels if same_scale else [panel])
        axes.set(xlim=limits, ylim=(len(labels) - 0.5, -0.5), yticks=[])
        _draw_scale(axes, each, panel)
    return figure


def forest(
    labels: Sequence[str], panels: Sequence[Panel], hollow: Collection[int] = (), same_scale: bool = False
) -> Figure:
    """Rows in `hollow` get an open marker."""
    at_width = partial(_forest, labels, panels, hollow, same_scale)
    # Of three or more, each panel fits a phone as it is.
    return at_width(WIDE) if len(panels) > 2 else canvas.with_phone_version(at_width)
