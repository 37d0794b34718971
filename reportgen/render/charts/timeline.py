"""Figures along a row of periods or releases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from reportgen.records import Estimate
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import HALF, SECOND, Drawn, Legend, chart, series
from reportgen.report.history import History

_INCHES = HALF - 0.76  # of the axis
_OVERHANG = 0.16  # how far a tick's label may reach past its right end
_FEW = 30  # so many points can each have a marker


@dataclass(frozen=True)
class Course:
    name: str
    estimates: Sequence[Estimate | None]
    banded: bool = True


def timeline_area(labels: Sequence[str], x_title: str, y_title: str, legend: Legend) -> tuple[Figure, Axes]:
    """Its places are 0, 1, 2 and so on, and as many of them are named as fit."""
    figure, axes = canvas.plot_area(canvas.fitted(x_title, _INCHES, 8), canvas.fitted(y_title, 2, 8), legend)
    slot = _INCHES / len(labels)
    width = min(max(map(canvas.text_width, labels)), 0.8)
    step = math.ceil((width + 0.06) / slot)
    last = len(labels) - 1 - max(math.ceil((width / 2 - _OVERHANG) / slot - 0.5), 0)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.xaxis.set_major_locator(FixedLocator(range(last % step, last + 1, step)))
    canvas.name_places(axes.xaxis, dict(enumerate(labels)), width)
    return figure, axes


def course_style(index: int, points: int) -> dict[str, Any]:
    if points <= _FEW:
        return series(index) | {"linewidth": 1.3, "marker": "osD"[index % 3], "markersize": 3}
    return series(index) | {"linewidth": 1.1}


def draw_course(axes: Axes, course: Course, style: dict[str, Any], start: int = 0) -> None:
    estimates = [estimate or Estimate() for estimate in course.estimates]
    low, value, high = np.array([[each.low, each.value, each.high] for each in estimates], dtype=float).T
    places, known = start + np.arange(len(value)), np.pad(~np.isnan(value), 1)
    axes.plot(places, value, label=course.name, **style)
    # A point without neighbours makes neither a line nor a band.
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        axes.plot(places[alone], value[alone], "o", color=style["color"], markersize=style.get("markersize", 1.2))
    if course.banded:
        axes.fill_between(places, low, high, color=style["color"], alpha=0.16, linewidth=0)
    if course.banded and alone.any():
        axes.vlines(places[alone], low[alone], high[alone], color=style["color"], alpha=0.3, linewidth=1.5)


def timeline(
    labels: Sequence[str], titles: tuple[str, str], courses: Sequence[Course], percent: bool, marks: Legend = ()
) -> tuple[Figure, Axes]:
    """`titles` are those of the two axes, and `marks` the legend's entries for what the caller adds."""
    styles = [course_style(index, len(labels)) for index in range(len(courses))]
    legend = [(course.name, style) for course, style in zip(courses, styles, strict=True)]
    figure, axes = timeline_area(labels, *titles, [*legend, *marks])
    for course, style in zip(courses, styles, strict=True):
        draw_course(axes, course, style)
    if percent:
        canvas.as_percent(axes.yaxis)
    return figure, axes


_BREAK: dict[str, Any] = {"color": SECOND, "linewidth": 1, "linestyle": (0, (3, 2))}


@chart
def by_release(history: History, metric: str) -> Drawn:
    """No line joins releases that were tested on different data."""
    releases, info = history.releases, history.info(metric)
    breaks = [place for place, release in enumerate(releases) if release.test_data == "changed"]
    legend = [("Test data changed", _BREAK)] if breaks else []
    figure, axes = timeline_area([release.label for release in releases], "Release", info.title, legend)
    for start, end in pairwise([0, *breaks, len(releases)]):
        course = Course(info.title, [release.metrics.get(metric) for release in releases[start:end]])
        draw_course(axes, course, course_style(0, len(releases)), start)
    for place in breaks:
        axes.axvline(place - 0.5, **_BREAK)
    if info.percent:
        canvas.as_percent(axes.yaxis)
    return figure, f"{info.title} with its interval for each of {len(releases)} releases."
