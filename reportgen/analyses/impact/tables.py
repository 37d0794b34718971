"""An adverse-impact table as rows of text."""

from reportgen.analyses.impact import ImpactTable
from reportgen.render import figures
from reportgen.report.report import ReportData
from reportgen.wording import count, printable, quote, share, shorten

_LISTED_GROUPS = 12


def impact_lines(report: ReportData, table: ImpactTable, favourable: str) -> list[list[str]]:
    lines = [
        [
            f"{'If' if report.other_reading else 'As'} {quote(favourable)} is favourable",
            "rows",
            f"selected{report.in_deployment}" if report.effective_rows is None else "selected, by weight",
            "rate",
            "impact ratio",
            f"{share(report.confidence)} interval",
            "",
        ]
    ]
    for group in table.shown(_LISTED_GROUPS):
        line = [printable(shorten(group.label, 30)), count(group.rows)]
        if group.selected is None:
            lines.append([*line, "", "", "", "", "withheld"])
            continue
        line.append(count(group.selected))
        line += [figures.value_of(result, report.info(name)) for name, result in group.metrics.items()]
        interval = figures.interval(group.metrics["impact_ratio"], report.info("impact_ratio"))
        line.append("highest" if group.label == table.highest else interval)
        lines.append([*line, "not judged" if group.exempt else ""])
    if more := table.groups[_LISTED_GROUPS:]:
        lines.append([f"and {len(more):,} more", *[""] * (len(lines[0]) - 1)])
    return lines
