"""A metric from release to release."""

from itertools import pairwise
from typing import Any

from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import SECOND, Drawn, chart
from reportgen.render.charts.timeline import Course, course_style, draw_course, timeline_area
from reportgen.report.history import History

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
