"""Does a protected group get the favourable decision much less often than the most selected one?"""

from collections.abc import Mapping
from typing import Literal

from reportgen.analyses.impact import ImpactGroup, ImpactReading
from reportgen.report.findings.facts import with_interval
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import adjusted_p, capitalised, counted, number, plain, quote, share


def _under_the_limit(reading: ImpactReading, report: ReportData) -> list[ImpactGroup]:
    """From the lowest ratio up."""
    groups = (group for table in reading.tables for group in table.groups)
    return sorted((g for g in groups if g.falls_under(report.limits.impact_ratio)), key=lambda group: group.ratio or 0)


def _is_clear(group: ImpactGroup, report: ReportData) -> bool:
    return group.p_value is not None and group.p_value < 1 - report.confidence


def _worst(reading: ImpactReading, report: ReportData) -> ImpactGroup | None:
    return min(_under_the_limit(reading, report), key=lambda group: not _is_clear(group, report), default=None)


def _in_full(reading: ImpactReading, report: ReportData) -> str:
    group, outcome = _worst(reading, report), quote(reading.favourable)
    condition = (
        f"If {outcome} is the favourable outcome" if report.favourable is None else f"With {outcome} as favourable"
    )
    if group is None:
        return f"{condition}, no ratio is under {plain(report.limits.impact_ratio)}."
    table = next(table for table in reading.tables if table.by == group.by)
    highest = next(each for each in table.groups if each.label == table.highest)
    own, best = (share(each.metrics["selection_rate"].value or 0) for each in (group, highest))
    ratio = with_interval(group.metrics["impact_ratio"], "impact_ratio", report)
    chance = "Chance is unlikely to explain" if _is_clear(group, report) else "Chance could explain"
    text = (
        f"{condition}, {quote(group.label)} is selected at {own}{report.in_deployment}, against {best} for "
        f"{quote(highest.label)}: an impact ratio of {ratio}. {chance} that gap {adjusted_p(group.p_value or 0)}."
    )
    under = _under_the_limit(reading, report)
    if len(under) > 1:
        doubtful = sum(not _is_clear(each, report) for each in under)
        text += f" Of the {len(under)} gaps, chance could explain {doubtful or 'none'}."
    return text


def _gist(worst: Mapping[str, ImpactGroup], report: ReportData) -> str:
    """`worst` holds the lowest group of each reading that has one under the limit."""
    (outcome, group), *other = worst.items()
    if other:
        names = " and ".join(f"{quote(each.label)} if it is {quote(label)}" for label, each in worst.items())
        return f"some group gets the favourable outcome far less often: {names}"
    gap = f"{quote(group.label)} gets {quote(outcome)} at {number(group.ratio or 0)} times the highest rate"
    return f"{gap}, which matters if that is the favourable outcome" if report.other_reading else gap


def small_and_far_under(report: ReportData) -> Observation | None:
    """A small group fails nothing. But no all-clear may stand above its row where its whole interval is too low."""
    limit = report.limits.impact_ratio
    groups = ((each, group) for each in report.impact_readings for table in each.tables for group in table.groups)
    small = [(reading, group) for reading, group in groups if group.exempt == "small"]
    under = [(reading, group) for reading, group in small if (group.metrics["impact_ratio"].high or limit) < limit]
    if not under:
        return None
    reading, group = min(under, key=lambda pair: pair[1].metrics["impact_ratio"].high or 0)
    gap = _gist({reading.favourable: group}, report)
    return Observation(
        f"A small group's impact ratio is under {plain(limit)}",
        f"With {quote(reading.favourable)} as favourable, the ratio of {quote(group.label)} is "
        f"{with_interval(group.metrics['impact_ratio'], 'impact_ratio', report)}. It has {counted(group.rows, 'row')}, "
        f"and a group of under {report.limits.small_group} fails no gate.",
        "Look at these decisions one by one, and repeat this on more.",
        severity="note",
        gist=f"in {counted(group.rows, 'row')}, {gap}",
        parts=list(dict.fromkeys(group.label for _, group in under)),
        unsettled=True,
    )


@rule("warning", needs_truth=False)
def adverse_impact(report: ReportData) -> Observation | None:
    readings = report.impact_readings
    worst = {reading.favourable: group for reading in readings if (group := _worst(reading, report))}
    if not worst:
        return small_and_far_under(report)
    clear = {outcome: group for outcome, group in worst.items() if _is_clear(group, report)}
    under = list(dict.fromkeys(group.label for reading in readings for group in _under_the_limit(reading, report)))
    limit = plain(report.limits.impact_ratio)
    title = f"The impact ratio is under {limit} for {counted(len(under), 'group')}"
    message = " ".join(_in_full(reading, report) for reading in readings)
    if report.reading.threshold_assumed:
        message += " The threshold of 0.5 was assumed."
    ask = ""
    if report.other_reading:
        title = f"An impact ratio is under {limit}, " + (
            "whichever outcome is favourable" if len(worst) > 1 else f"if {quote(next(iter(worst)))} is favourable"
        )
        ask = "Say with --favourable LABEL which decision is good for the person. "
    if clear:
        advice = "Find what drives the gap. Take advice before setting a threshold per group, which may be unlawful."
        return Observation(title, message, ask + advice, gist=_gist(clear, report), parts=under)
    return Observation(
        f"{title}, which may be chance",
        message,
        f"{ask}Too few rows cannot show that the groups are treated alike, either. Repeat this on more decisions.",
        severity="note",
        gist=f"{_gist(worst, report)}, though that may be chance",
        parts=under,
        unsettled=True,
    )


def impact_judgement(report: ReportData) -> tuple[Literal["sound", "caution"], str]:
    """Where there is no truth, adverse impact is all that a report can judge."""
    if seen := adverse_impact(report):
        return "caution", capitalised(seen.gist)
    tables = [table for reading in report.impact_readings for table in reading.tables]
    compared = [table for table in tables if table.lowest is not None]
    if not compared:
        return "caution", "This data cannot compare the groups"
    text = f"No group that could be judged has an impact ratio under {plain(report.limits.impact_ratio)}"
    if report.other_reading:
        text += ", whichever outcome is favourable"
    if warnings := [found for found in report.findings if found.severity == "warning" and not found.acknowledged]:
        return "caution", f"{text}, but {warnings[0].gist}"
    lows = (group.metrics["impact_ratio"].low or 0 for table in compared for group in table.judged)
    if len(compared) < len(tables) or min(lows) < report.limits.impact_ratio:
        return "caution", f"{text}, but the data cannot rule that out"
    return "sound", text


def impact_summary(report: ReportData) -> str:
    of_rows = f"of {counted(report.rows, 'row')}{'' if report.effective_rows is None else ', by weight,'}"
    outcome = quote(report.favourable or report.positive or "")
    which = "Nobody said which outcome is favourable, so both readings are given." if report.other_reading else ""
    got = f"got {outcome}. {which}" if which else f"were selected, taking {outcome} as the favourable outcome."
    return (
        f"{share(report.value('selection_rate') or 0)} {of_rows} {got} "
        "Without the truth, nothing here says whether the decisions are right."
    )
