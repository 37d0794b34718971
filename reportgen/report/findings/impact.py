"""Does a protected group get the favourable decision much less often than the most selected one?"""

from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import ReportData
from reportgen.report.records.impact import ImpactGroup
from reportgen.wording import counted, number, p_value, plain, quote, share


def under_the_limit(report: ReportData) -> list[ImpactGroup]:
    """From the lowest ratio up."""
    groups = (group for table in report.adverse_impact for group in table.groups)
    return sorted((g for g in groups if g.falls_under(report.limits.impact_ratio)), key=lambda group: group.ratio or 0)


def _against_the_highest(group: ImpactGroup, report: ReportData) -> str:
    table = next(table for table in report.adverse_impact if table.by == group.by)
    highest = next(each for each in table.groups if each.label == table.highest)
    own, best = (share(each.metrics["selection_rate"].value or 0) for each in (group, highest))
    ratio = group.metrics["impact_ratio"]
    value, low, high = (number(part or 0) for part in (ratio.value, ratio.low, ratio.high))
    return (
        f"{quote(group.label)} is selected at {own}, against {best} for {quote(highest.label)}: an impact ratio of "
        f"{value} ({share(report.confidence)} interval {low} to {high})."
    )


def _assumptions(report: ReportData) -> str:
    text = f"This takes the positive class, {quote(report.positive or '')}, as the favourable outcome"
    return f"{text}, at a threshold of 0.5 that was assumed." if report.reading.threshold_assumed else f"{text}."


@rule("warning", needs_truth=False)
def adverse_impact(report: ReportData) -> Observation | None:
    under = under_the_limit(report)
    if not under:
        return None
    clear = [group for group in under if group.p_value is not None and group.p_value < 1 - report.confidence]
    first = (clear or under)[0]
    p = first.p_value or 0
    test = f"(adjusted p {'' if p < 0.001 else '= '}{p_value(p)})"
    title = f"The impact ratio is under {plain(report.limits.impact_ratio)} for {counted(len(under), 'group')}"
    gap = _against_the_highest(first, report)
    if not clear:
        return Observation(
            f"{title}, which may be chance",
            f"{gap} Chance could explain that gap {test}. {_assumptions(report)}",
            "Too few rows cannot show that the groups are treated alike, either. Repeat this on more decisions.",
            severity="note",
        )
    others = ""
    if len(under) > 1:
        others = f" Of the {len(under)} gaps, chance could explain {len(under) - len(clear) or 'none'}."
    return Observation(
        title,
        f"{gap} Chance is unlikely to explain that gap {test}.{others} {_assumptions(report)}",
        "If the other class is the favourable one, name it with --positive. Otherwise find what drives the gap, and "
        "take advice before setting a threshold for each group, which may be unlawful.",
    )
