"""The chart of an adverse-impact table."""

from reportgen.render import selection
from reportgen.render.charts.canvas import Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.records import ReportData


@chart
def impact_ratios(report: ReportData, by: str, most: int) -> Drawn:
    """Of the judged groups alone: a tiny group's interval would squeeze the others'."""
    table = next(table for table in report.adverse_impact if table.by == by)
    groups = [group for group in table.shown(most) if group.exempt is None]
    ratios = [group.metrics["impact_ratio"] for group in groups]
    panel = Panel(report.info("impact_ratio"), ratios, report.limits.impact_ratio)
    return forest(list(map(selection.group_name, groups)), [panel]), f"Impact ratios of {len(groups)} groups."
