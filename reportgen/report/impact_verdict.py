"""What page one says where there is no truth, and adverse impact is all that a report can judge."""

from typing import Literal

from reportgen.report.findings.impact import under_the_limit
from reportgen.report.records import ReportData
from reportgen.wording import counted, plain, quote, share


def impact_judgement(report: ReportData) -> tuple[Literal["sound", "caution"], str]:
    limit, under = plain(report.limits.impact_ratio), under_the_limit(report)
    warnings = {finding.code for finding in report.findings if finding.severity == "warning"}
    if under:
        text = f"{counted(len(under), 'group is', 'groups are')} selected at under {limit} times the highest rate"
        return "caution", text if "adverse-impact" in warnings else f"{text}, which may be chance"
    compared = [table for table in report.adverse_impact if table.lowest is not None]
    if not compared:
        return "caution", "This data cannot compare the groups"
    text = f"No group that could be judged has an impact ratio under {limit}"
    if warnings:
        return "caution", f"{text}, but read the {'warning' if len(warnings) == 1 else 'warnings'} first"
    lows = (group.metrics["impact_ratio"].low or 0 for table in compared for group in table.judged)
    if len(compared) < len(report.adverse_impact) or min(lows) < report.limits.impact_ratio:
        return "caution", f"{text}, but the data cannot rule that out"
    return "sound", text


def impact_summary(report: ReportData) -> str:
    of_rows = f"of {counted(report.rows, 'row')}{'' if report.effective_rows is None else ', by weight,'}"
    return (
        f"{share(report.value('selection_rate') or 0)} {of_rows} were selected, taking {quote(report.positive or '')} "
        "as the favourable outcome. Without the truth, nothing here says whether the decisions are right."
    )
