"""Adverse impact and weak groups as rows, for the CSV file and the terminal."""

from collections.abc import Iterator, Mapping

from reportgen.render import figures
from reportgen.report.records import Estimate, ReportData
from reportgen.report.records.impact import ImpactTable
from reportgen.wording import count, printable, share, shorten

_LISTED_GROUPS = 12


def group_scopes(report: ReportData) -> Iterator[tuple[str, str, Mapping[str, Estimate]]]:
    for table in report.adverse_impact:
        for group in table.groups:
            counts = {"rows": Estimate(value=group.rows), "selected": Estimate(value=group.selected)}
            yield "exempt_group" if group.exempt else "protected_group", group.label, counts | group.metrics
    hard_groups = report.scan.hard_groups if report.scan else []
    for scope, groups in (("weak_group", report.weak_groups), ("hard_group", hard_groups)):
        for each in groups:
            yield scope, each.label, {"rows": Estimate(value=each.rows), "excess_loss": each.excess_loss} | each.metrics


def impact_lines(report: ReportData, table: ImpactTable) -> list[list[str]]:
    lines = [["", "rows", "selected", "rate", "impact ratio", f"{share(report.confidence)} interval", ""]]
    for group in table.shown(_LISTED_GROUPS):
        line = [printable(shorten(group.label, 30)), count(group.rows), count(group.selected)]
        line += [figures.value_of(result, report.info(name)) for name, result in group.metrics.items()]
        interval = figures.interval(group.metrics["impact_ratio"], report.info("impact_ratio"))
        line.append("highest" if group.label == table.highest else interval)
        lines.append([*line, "not judged" if group.exempt else ""])
    if more := table.groups[_LISTED_GROUPS:]:
        lines.append([f"and {len(more):,} more", *[""] * (len(lines[0]) - 1)])
    return lines
