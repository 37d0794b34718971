"""Does the model serve some groups worse than others?"""

from collections.abc import Sequence

from reportgen.analyses.groups import GroupGap
from reportgen.records import Group
from reportgen.report.findings.facts import falls_far_short
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import adjusted_p, count, counted, quote, share


def _group(gap: GroupGap, report: ReportData) -> Group:
    return next(group for group in report.slices if group.label == gap.group)


def _is_large(gap: GroupGap, others: float, report: ReportData) -> bool:
    return falls_far_short(gap.value, others, report.info(gap.metric), report.limits.gap_size)


def _comes_from_the_mix(gap: GroupGap, report: ReportData) -> bool:
    """Whether the group merely has more rows of the harder classes."""
    if gap.others_at_same_mix is None:
        return False
    within_reach = (_group(gap, report).metrics[gap.metric].high or 0) >= gap.others_at_same_mix
    return within_reach or not _is_large(gap, gap.others_at_same_mix, report)


def _comes_from_the_size(gap: GroupGap, report: ReportData) -> bool:
    """Whether a regression's group merely has larger values, and is no worse as a share of them."""
    own, overall = _group(gap, report).metrics.get("wape"), report.value("wape")
    if own is None or own.value is None or overall is None or report.residuals is None:
        return False
    return report.residuals.target.lowest >= 0 and own.value < report.limits.gap_size * overall


def _groups(gaps: Sequence[GroupGap]) -> list[str]:
    return list(dict.fromkeys(gap.group for gap in gaps))


def _clearest_cases(gaps: Sequence[GroupGap], report: ReportData) -> str:
    cases = []
    for group in _groups(gaps)[:2]:
        gap = next(gap for gap in gaps if gap.group == group)
        info = report.info(gap.metric)
        cases.append(
            f"{quote(group)} has {info.spoken()} {info.show(gap.value)} against {info.show(gap.others)} elsewhere "
            f"{adjusted_p(gap.p_value)}"
        )
    return f"{'; '.join(cases)}."


def _gist(gap: GroupGap, report: ReportData) -> str:
    info, where = report.info(gap.metric), f"in {quote(gap.group)}"
    if gap.metric != "recall":
        return f"{info.beside(gap.value, gap.others, where)} elsewhere"
    label, group = quote(report.positive or ""), _group(gap, report)
    if report.effective_rows is not None or report.repeats:
        return f"it misses {share(1 - gap.value)} of the {label} rows {where}"
    positives = round(group.rows * (group.metrics["prevalence"].value or 0))
    return f"it misses {count(round(positives * (1 - gap.value)))} of {count(positives)} {label} rows {where}"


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
        gist=_gist(gap, report),
        parts=[gap.group],
    )


@rule("warning", tasks=EVERY_TASK)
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
    if all(_comes_from_the_size(gap, report) for gap in large):
        return Observation(
            "Groups with larger values have larger errors",
            f"{_clearest_cases(large, report)} As a share of the true values, the errors are no larger there.",
            "If an error costs the same whatever the value, state your limit with --slice-gate.",
            severity="note",
        )
    unexplained = [gap for gap in large if not (_comes_from_the_mix(gap, report) or _comes_from_the_size(gap, report))]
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
        gist=_gist(worse[0], report),
        parts=_groups(unexplained),
    )
