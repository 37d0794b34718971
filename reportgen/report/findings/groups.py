"""Does the model serve some groups worse than others?"""

from collections.abc import Sequence

from reportgen.report.findings.facts import SLACK, shortfall
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import GroupGap, ReportData
from reportgen.wording import counted, p_value, quote, share


def _is_large(gap: GroupGap, report: ReportData) -> bool:
    info = report.info(gap.metric)
    return shortfall(gap.value, info) >= report.limits.gap_size * shortfall(gap.others, info) - SLACK


def _groups(gaps: Sequence[GroupGap]) -> list[str]:
    return list(dict.fromkeys(gap.group for gap in gaps))


def _clearest_cases(gaps: Sequence[GroupGap], report: ReportData) -> str:
    cases = []
    for group in _groups(gaps)[:2]:
        gap = next(gap for gap in gaps if gap.group == group)
        info, equals = report.info(gap.metric), "" if gap.p_value < 0.001 else "= "
        cases.append(
            f"{quote(group)} has {info.spoken()} {info.show(gap.value)} against {info.show(gap.others)} elsewhere "
            f"(adjusted p {equals}{p_value(gap.p_value)})"
        )
    return f"{'; '.join(cases)}."


def _trade_off(gap: GroupGap, report: ReportData) -> str:
    assert gap.trade_off is not None
    rates = {each.metric: f"{share(each.value)} against {share(each.others)}" for each in (gap, gap.trade_off)}
    often, amount = ("more", "more") if gap.metric == "fpr" else ("less", "fewer")
    group = next(group for group in report.slices if group.label == gap.group)
    base_rate, overall = group.metrics["prevalence"].value or 0, report.value("prevalence") or 0
    return (
        f"{quote(gap.group)} is flagged {often} often than the other rows, so {amount} of its positives are found "
        f"({rates['recall']}) and {amount} of its negatives are flagged wrongly ({rates['fpr']}). "
        f"Its base rate is {share(base_rate)}, against {share(overall)} overall."
    )


@rule("warning")
def slice_gap(report: ReportData) -> Observation | None:
    if not report.slice_gaps:
        return None
    large = [gap for gap in report.slice_gaps if _is_large(gap, report)]
    if not large:
        return Observation(
            "Groups differ, by too little to matter",
            _clearest_cases(report.slice_gaps, report),
            "If so small a gap matters in your use, state that with --slice-gate.",
            matters=False,
        )
    worse, traded = [gap for gap in large if not gap.trade_off], [gap for gap in large if gap.trade_off]
    if not worse:
        return Observation(
            "The groups trade one kind of error for the other",
            _trade_off(traded[0], report),
            "Where base rates differ, even a calibrated model does this. Decide which error harms people more here, "
            "and take advice before setting a threshold for each group, which may be unlawful.",
        )
    message = _clearest_cases(worse, report)
    if others := [group for group in _groups(traded) if group not in _groups(worse)]:
        message += (
            f" {counted(len(others), 'other group trades', 'other groups trade')} one kind of error for the other."
        )
    return Observation(
        f"The model does worse for {counted(len(_groups(worse)), 'group')}",
        message,
        "Find the cause, and decide whether the gap is acceptable for this use.",
    )
