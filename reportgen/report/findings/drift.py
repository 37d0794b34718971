"""Does the model still behave as it did: on the reference, and in earlier periods?"""

from collections.abc import Sequence

from reportgen.report.findings.facts import SLACK, loses_a_fifth, present, shortfall
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import ReportData
from reportgen.report.records.stability import Drift, Shift
from reportgen.wording import counted, listing, number, p_value, quote, share

_ROWS_THAT_CURB_OPTIMISM = 1000  # of the rarer class


def _psi(shift: Shift, report: ReportData) -> str:
    value, low, high = (number(part or 0) for part in (shift.psi.value, shift.psi.low, shift.psi.high))
    return f"{value} ({share(report.confidence)} interval {low} to {high})"


def _main_band(shift: Shift) -> str:
    band = max(shift.bands, key=lambda band: round(band.contribution, 12))
    return f"Most changed is {quote(band.label)}, from {share(band.reference)} of the rows to {share(band.share)}."


def has_shifted(report: ReportData) -> bool:
    """From the reference. The periods' tests have the other half of the room for false alarms."""
    assert report.reference is not None
    shift = report.reference.shift
    return (shift.psi.value or 0) > report.limits.psi and shift.p_value < (1 - report.confidence) / 2


def shift_from_reference(report: ReportData) -> str:
    assert report.reference is not None
    shift = report.reference.shift
    stated = f"Against the reference, the PSI of the {shift.of} is {_psi(shift, report)}"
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
    of, psi = shifted.shift.of, _psi(shifted.shift, report)
    if shifted.lasting and shifted.periods[0] == report.periods[0].label:
        return f"The {of} have differed from {against} since the first period."
    if shifted.lasting:
        return f"Since {shifted.periods[0]}, the PSI of the {of} against {against} is {psi}."
    verb = "is" if len(shifted.periods) == 1 else "reaches"
    return f"In {listing(shifted.periods, 4)}, the PSI of the {of} against {against} {verb} {psi}."


@rule("warning")
def score_drift(report: ReportData) -> Observation | None:
    shifted = report.over_time.shifted if report.over_time else None
    if report.reference and has_shifted(report):
        title = f"The {report.reference.shift.of} have shifted from the reference"
        sentences = [shift_from_reference(report), *([shift_over_time(report)] if shifted else [])]
    elif shifted:
        when = f"since {shifted.periods[0]}" if shifted.lasting else f"in {counted(len(shifted.periods), 'period')}"
        title = f"The {shifted.shift.of} have shifted {when}"
        sentences = [shift_over_time(report), _main_band(shifted.shift)]
    else:
        return None
    return Observation(
        title,
        " ".join(sentences),
        "Find out whether the population changed or an input broke. A shift alone does not make the model wrong.",
    )


def drift_sentence(drift: Drift, report: ReportData) -> str:
    info = report.info(drift.metric)
    name, before, after = info.spoken(capital=True), info.show(drift.before), info.show(drift.after)
    test = f"(adjusted p {'' if drift.p_value < 0.001 else '= '}{p_value(drift.p_value)})"
    if drift.first is None:
        return f"{name} is {after} here, against {before} on the reference {test}."
    moved = "fell" if drift.after < drift.before else "rose"
    if drift.course == "trend":
        return f"{name} {moved} gradually: it averages {after} since {drift.first}, against {before} before {test}."
    if drift.course == "step":
        return f"{name} {moved} from {before} to {after} since {drift.first} {test}."
    when = f"in {drift.first}" if drift.first == drift.last else f"from {drift.first} to {drift.last}"
    return f"{name} varies: it is {after} {when}, against {before} before {test}."


def _drifts(report: ReportData) -> list[Drift]:
    return [drift for part in (report.over_time, report.reference) if part for drift in part.drifts]


def _is_large(fall: Drift, report: ReportData) -> bool:
    info = report.info(fall.metric)
    enough = report.limits.drift_size * shortfall(fall.before, info)
    return shortfall(fall.after, info) >= enough - SLACK or loses_a_fifth(fall.after, fall.before, info)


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


@rule("warning")
def performance_drift(report: ReportData) -> Observation | None:
    falls = [drift for drift in _drifts(report) if drift.metric != "oe_ratio" and drift.after < drift.before]
    if not falls:
        return None
    large = [fall for fall in falls if _is_large(fall, report)]
    message = " ".join(drift_sentence(fall, report) for fall in large or falls)
    if not large:
        advice = "If so small a loss matters in your use, state the least that you need as a gate."
        return Observation("Performance differs, by too little to matter", message, advice, severity="note")
    return Observation(_title(large), message, _advice(large))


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
    )


@rule("warning")
def optimistic_threshold(report: ReportData) -> Observation | None:
    choice = report.threshold_choice
    if choice is None or choice.on_reference:
        return None
    rarer = min(present(report), key=lambda result: result.examples)
    return Observation(
        "The figures at this threshold are optimistic",
        f"The threshold {quote(choice.label)} was chosen on the same rows that judge it, of which "
        f"{counted(rarer.rows, 'is', 'are')} {quote(rarer.label)}. Recall, precision and their like will tend to be "
        "worse on new rows, and their intervals do not allow for that.",
        "Give --reference FILE to choose it on other rows.",
        severity="note" if rarer.examples >= _ROWS_THAT_CURB_OPTIMISM else None,
    )
