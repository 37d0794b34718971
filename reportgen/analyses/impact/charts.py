"""The chart of an adverse-impact table."""

from reportgen.analyses.groups.tables import group_name
from reportgen.render.charts.canvas import Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.report import ReportData


@chart
def impact_ratios(report: ReportData, by: str, most: int, reading: int = 0) -> Drawn:
    """Of the judged groups alone: a tiny group's interval would squeeze the others'."""
    table = next(table for table in report.impact_readings[reading].tables if table.by == by)
    groups = [group for group in table.shown(most) if group.exempt is None]
    ratios = [group.metrics["impact_ratio"] for group in groups]
    panel = Panel(report.info("impact_ratio"), ratios, report.limits.impact_ratio)
    return forest(list(map(group_name, groups)), [panel]), f"Impact ratios of {len(groups)} groups."
