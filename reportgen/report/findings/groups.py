"""Does the model serve some groups worse than others?"""

from collections.abc import Sequence

from reportgen.report.findings.facts import SLACK, loses_a_fifth, shortfall
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import Group, GroupGap, ReportData
from reportgen.wording import counted, p_value, quote, share


def _group(gap: GroupGap, report: ReportData) -> Group:
    return next(group for group in report.slices if group.label == gap.group)


def _is_large(gap: GroupGap, others: float, report: ReportData) -> bool:
    info = report.info(gap.metric)
    falls_short = shortfall(gap.value, info) >= report.limits.gap_size * shortfall(others, info) - SLACK
    return falls_short or loses_a_fifth(gap.value, others, info)


def _comes_from_the_mix(gap: GroupGap, report: ReportData) -> bool:
    """Whether the group merely has more rows of the harder classes."""
    if gap.others_at_same_mix is None:
        return False
    within_reach = (_group(gap, report).metrics[gap.metric].high or 0) >= gap.others_at_same_mix
    return within_reach or not _is_large(gap, gap.others_at_same_mix, report)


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


def _trade_off(gap: GroupGap, report: ReportData) -> Observation:
    assert gap.trade_off is not None
    rates = {each.metric: f"{share(each.value)} against {share(each.others)}" for each in (gap, gap.trade_off)}
    base_rate, overall = _group(gap, report).metrics["prevalence"], report.value("prevalence") or 0
    if gap.metric == "fpr":
        often, amount, follows_base_rate = "more", "more", (base_rate.low or 0) > overall
    else:
        often, amount, follows_base_rate = "less", "fewer", (base_rate.high or 0) < overall
    if follows_base_rate:
        cause = "Where base rates differ, even a calibrated model does this. Decide which error harms people more here"
    else:
        cause = "The base rate does not explain this. Find out why the model treats the group differently"
    return Observation(
        "The groups trade one kind of error for the other",
        f"{quote(gap.group)} is flagged {often} often than the other rows, so {amount} of its positives are found "
        f"({rates['recall']}) and {amount} of its negatives are flagged wrongly ({rates['fpr']}). "
        f"Its base rate is {share(base_rate.value or 0)}, against {share(overall)} overall.",
        f"{cause}, and take advice before setting a threshold for each group, which may be unlawful.",
    )


@rule("warning")
def slice_gap(report: ReportData) -> Observation | None:
    if not report.slice_gaps:
        return None
    large = [gap for gap in report.slice_gaps if _is_large(gap, gap.others, report)]
    if not large:
        return Observation(
            "Groups differ, by too little to matter",
            _clearest_cases(report.slice_gaps, report),
            "If so small a gap matters in your use, state that with --slice-gate.",
            severity="note",
        )
    unexplained = [gap for gap in large if not _comes_from_the_mix(gap, report)]
    if not unexplained:
        return Observation(
            "Groups differ in their mix of classes",
            f"{_clearest_cases(large, report)} With the same mix, the other rows would get "
            f"{share(large[0].others_at_same_mix or 0)}.",
            "To serve those groups better, improve the classes that are common there.",
            severity="note",
        )
    worse, traded = [gap for gap in unexplained if not gap.trade_off], [gap for gap in unexplained if gap.trade_off]
    if not worse:
        return _trade_off(traded[0], report)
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
