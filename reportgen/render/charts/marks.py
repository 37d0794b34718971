"""How the threshold in use is marked on a chart."""

from typing import Any

from reportgen.render.charts.canvas import INK, PAPER, Legend
from reportgen.render.phrases import cut_name
from reportgen.report.report import ReportData
from reportgen.wording import plain

DOT: dict[str, Any] = {
    "marker": "o",
    "markersize": 6,
    "color": INK,
    "markeredgecolor": PAPER,
    "linestyle": "none",
    "zorder": 4,
}
LINE: dict[str, Any] = {"color": INK, "linewidth": 0.9}


def label(report: ReportData) -> str:
    point = report.point("in-use")
    if point is None or point.short_threshold is None:
        return cut_name(report)
    return f"{cut_name(report)}: {plain(point.short_threshold)}"


def cut(report: ReportData) -> tuple[Legend, float | None]:
    """The line's entry in a legend and its place, if labels come from a threshold."""
    point = report.point("in-use")
    if point is None or point.threshold is None:
        return [], None
    return [(label(report), LINE)], point.threshold
