"""Does the model still behave as it did: on the reference, and in earlier periods?"""

from collections.abc import Sequence

from reportgen.analyses.drift import Drift, Shift, Surge
from reportgen.records import PartGap
from reportgen.report.findings.facts import (
    NAMED_PARTS,
    beyond_the_named,
    events_against_risks,
    falls_far_short,
    where_all,
    with_interval,
)
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import adjusted_p, capitalised, listing, quote, share


def _main_band(shift: Shift) -> str:
    band = max(shift.bands, key=lambda band: round(band.contribution, 12))
    return f"Most changed is {quote(band.label)}, from {share(band.reference)} of the rows to {share(band.share)}."


def has_shifted(report: ReportData) -> bool:
    """From the reference. The periods' tests have the other half of the room for false alarms."""
    assert report.reference is not None
    shift = report.reference.shift
    return shift.is_over(report.limits.psi) and shift.p_value < (1 - report.confidence) / 2


def shift_from_reference(report: ReportData) -> str:
    assert report.reference is not None
    shift = report.reference.shift
    stated = f"Against the reference, the PSI of the {shift.of} is {with_interval(shift.psi, 'psi', report)}"
    if has_shifted(report):
        return f"{stated}. {_main_band(shift)}"
    if (shift.psi.value or 0) > report.limits.psi:
        return f"{stated}, which chance could explain on so few rows."
    doubt = ", though so few rows cannot rule out more" if (shift.psi.high or 0) > 2 * report.limits.psi else ""
    return f"{stated}, within the limit of {report.limits.psi:g}{doubt}."


def shift_over_time(report: ReportData) -> str:
    assert report.over_time is not None
    shifted, against = report.over_time.shifted, "the reference" if report.reference else "the earliest periods"
    if shifted is None:
        return f"No period's PSI against {against} is over {report.limits.psi:g} beyond chance."
    of, psi = shifted.shift.of, with_interval(shifted.shift.psi, "psi", report)
    if shifted.lasting and shifted.periods[0] == report.periods[0].label:
        return f"The {of} have differed from {against} since the first period."
    if shifted.lasting:
        return f"Since {shifted.periods[0]}, the PSI of the {of} against {against} is {psi}."
    verb = "is" if len(shifted.periods) == 1 else "reaches"
    return f"In {listing(shifted.periods, 4)}, the PSI of the {of} against {against} {verb} {psi}."


def _surge(surge: Surge, report: ReportData) -> str:
    moved = "rose" if surge.after > surge.before else "fell"
    before, when = share(surge.before), ""
    if report.reference:
        before += " in the reference"
    if surge.first and surge.first == surge.last:
        when = f" in {surge.first}"
    elif surge.first:
        when = f" since {surge.first}"
    return f"the share of rows {surge.of} {moved} from {before} to {share(surge.after)}{when}"


def _dated_surge(report: ReportData) -> Surge | None:
    """One that spans all periods is the reference's over again."""
    surge = report.over_time.surge if report.over_time else None
    is_repeat = surge and report.reference and report.reference.surge and surge.first == report.periods[0].label
    return None if is_repeat else surge


def surge_sentences(report: ReportData, surge: Surge | None) -> list[str]:
    return [f"{capitalised(_surge(surge, report))}."] if surge else []


@rule("warning", "evidence", tasks=EVERY_TASK)
def score_drift(report: ReportData) -> Observation | None:
    if report.task == "graded":  # marks that shift are performance that does
        return None
    shifted = report.over_time.shifted if report.over_time else None
    surge, gist = _dated_surge(report) or (report.reference.surge if report.reference else None), ""
    if report.reference and has_shifted(report):
        title = f"The {report.reference.shift.of} have shifted from the reference"
        sentences = [shift_from_reference(report), *([shift_over_time(report)] if shifted else [])]
    elif shifted:
        when = f"since {shifted.periods[0]}" if shifted.lasting else f"in {listing(shifted.periods, 2)}"
        title = f"The {shifted.shift.of} have shifted {when}"
        sentences = [shift_over_time(report), _main_band(shifted.shift)]
    elif surge:
        title = f"Far {'more' if surge.after > surge.before else 'fewer'} rows are {surge.of}"
        sentences, gist = [], _surge(surge, report)
    else:
        return None
    return Observation(
        title,
        " ".join([*sentences, *surge_sentences(report, surge)]),
        "Find out whether the population changed or an input broke. A shift alone does not make the model wrong.",
        gist=gist,
        parts=shifted.periods if shifted else (),
    )


def drift_sentence(drift: Drift, report: ReportData) -> str:
    info = report.info(drift.metric)
    name, before, after = info.spoken(capital=True), info.show(drift.before), info.show(drift.after)
    name += report.in_deployment if drift.metric == "oe_ratio" else ""
    test = adjusted_p(drift.p_value)
    if drift.first is None:
        return f"{name} is {after} here, against {before} on the reference {test}."
    moved = "fell" if drift.after < drift.before else "rose"
    if drift.course == "trend":
        return f"{name} {moved} gradually: it averages {after} since {drift.first}, against {before} before {test}."
    if drift.course == "step":
        return f"{name} {moved} from {before} to {after} since {drift.first} {test}."
    when = f"in {drift.first}" if drift.first == drift.last else f"from {drift.first} to {drift.last}"
    return f"{name} varies: it is {after} {when}, against {before} before {test}."


def _gist(drift: Drift, report: ReportData) -> str:
    info = report.info(drift.metric)
    if drift.first is None:
        return f"{info.beside(drift.after, drift.before)} on the reference"
    return f"{info.moved(drift.before, drift.after)} {_when(drift)}"


def _when(drift: Drift) -> str:
    if drift.course:
        return f"since {drift.first}"
    return f"in {drift.first}" if drift.first == drift.last else f"between {drift.first} and {drift.last}"


def _periods(drifts: Sequence[Drift]) -> list[str]:
    return list(dict.fromkeys(drift.first for drift in drifts if drift.first))


def _drifts(report: ReportData) -> list[Drift]:
    return [drift for part in (report.over_time, report.reference) if part for drift in part.drifts]


def _is_large(metric: str, before: float, after: float, report: ReportData) -> bool:
    return falls_far_short(after, before, report.info(metric), report.limits.drift_size)


def _large_parts(report: ReportData) -> list[PartGap]:
    parts = report.reference.parts_worse if report.reference else []
    return [gap for gap in parts if gap.metric == "oe_ratio" or _is_large(gap.metric, gap.against, gap.value, report)]


def _part_gist(gap: PartGap, report: ReportData) -> str:
    verb = "averages" if gap.kind == "each group" else "is"
    return f"{report.info(gap.metric).beside(gap.value, gap.against, gap.where, verb)} on the reference"


def part_sentences(gaps: Sequence[PartGap], report: ReportData) -> list[str]:
    if not gaps:
        return []
    cases = "; ".join(_part_gist(gap, report) for gap in gaps[:NAMED_PARTS])
    return [f"{capitalised(cases)}.{beyond_the_named(gaps, 'It is worse')}"]


def _stands_out(gap: PartGap, fall: Drift) -> bool:
    """Whether a part lost far more than the whole did against the reference."""
    return fall.first is None and abs(gap.against - gap.value) >= 1.5 * abs(fall.before - fall.after)


def _title(falls: Sequence[Drift]) -> str:
    if lasting := [fall for fall in falls if fall.course]:
        is_gradual = lasting[0].course == "trend"
        return "Performance has fallen over time" if is_gradual else f"Performance has fallen since {lasting[0].first}"
    if any(fall.first is None for fall in falls):
        return "Performance is worse than on the reference"
    return "Performance varies between periods"


def _advice(falls: Sequence[Drift]) -> str:
    if any(fall.course for fall in falls):
        return "The pooled figures flatter the model as it is now. Check the inputs and labels of those periods first."
    if any(fall.first is None for fall in falls):
        return "Go by the figures here. If the model was fitted on the reference, the gap may be overfitting."
    return "These periods do not show whether that lasts. Check their inputs and labels, and watch the next."


@rule("warning", tasks=EVERY_TASK)
def performance_drift(report: ReportData) -> Observation | None:
    falls = [drift for drift in _drifts(report) if report.info(drift.metric).is_worse(drift.after, drift.before)]
    parts = _large_parts(report)
    if not (falls or parts):
        return None
    large = [fall for fall in falls if _is_large(fall.metric, fall.before, fall.after, report)]
    message = " ".join([*(drift_sentence(fall, report) for fall in large or falls), *part_sentences(parts, report)])
    if parts and (not large or _stands_out(parts[0], large[0])):
        return Observation(
            f"Performance is worse than on the reference {where_all(parts)}",
            message,
            "The overall figures can hide this, above all where the mix of rows has changed. Check the inputs and "
            "labels of those rows first.",
            gist=_part_gist(parts[0], report),
            parts=[gap.label for gap in parts],
        )
    if not large:
        advice = "If so small a loss matters in your use, state the least that you need as a gate."
        return Observation("Performance differs, by too little to matter", message, advice, severity="note")
    worst = large[0]
    return Observation(_title(large), message, _advice(large), gist=_gist(worst, report), parts=_periods(large))


@rule("warning")
def calibration_drift(report: ReportData) -> Observation | None:
    drift = next((drift for drift in _drifts(report) if drift.metric == "oe_ratio"), None)
    if drift is None:
        return None
    limit = report.limits.group_oe_ratio
    is_too_high, is_too_low = drift.after > max(limit, drift.before), drift.after < min(1 / limit, drift.before)
    if not (is_too_high or is_too_low):
        return None
    when = f"since {drift.first}" if drift.course else "in some periods"
    return Observation(
        f"The probabilities are too {'low' if is_too_high else 'high'} {when}",
        drift_sentence(drift, report),
        "Check that those periods' labels are complete. If they are, and it lasts, recalibrate on recent rows.",
        gist=f"{events_against_risks(drift.after, report.positive or '', report)} {_when(drift)}",
        parts=_periods([drift]),
    )
