"""Do the probabilities mean what they say?"""

from collections.abc import Iterator

from reportgen.analyses.calibration import CalibrationGap
from reportgen.records import Estimate, Metrics
from reportgen.report.findings.facts import events_against_risks, is_off_risk, with_interval
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import capitalised, count, counted, listing, number, quote, share, significant

_STANDARD_ERRORS = 3  # and not two, because several tests are made


def _stated(report: ReportData, name: str) -> str:
    figure = with_interval(report.judged_calibration[name], name, report)
    return f"{report.info(name).spoken(capital=True)} is {figure}{report.in_deployment}"


def answers(report: ReportData) -> Iterator[str]:
    ratio = report.deployed_calibration.get("oe_ratio", Estimate())
    if report.deployment and ratio.value is not None and "oe_ratio" in report.headline:
        yield f"{_stated(report, 'oe_ratio')}, which is what is judged. The headline metrics are the sample's."


def _standard_errors_off(fit: Estimate, ideal: float) -> float:
    if fit.value is None or not fit.standard_error:
        return 0
    return (fit.value - ideal) / fit.standard_error


def _calibration_error(metrics: Metrics, rate: float, subject: str, report: ReportData) -> str | None:
    """A sentence on the calibration error, if it is large and is no noise."""
    # Bins of equal width hold nearly all of a rare event's risks in one, where errors cancel.
    is_smooth = report.is_risk_model and metrics.get("ici", Estimate()).value is not None
    error = metrics.get("ici" if is_smooth else "ece")
    # An error of one point matters where the event itself happens once in a hundred.
    matters = report.limits.calibration_error * (min(1, 4 * min(rate, 1 - rate)) or 1)
    if error is None or error.value is None or error.value < matters:
        return None
    level = _standard_errors_off(metrics["calibration_intercept"], 0)
    slope = _standard_errors_off(metrics["calibration_slope"], 1)
    message = f"{subject} miss the observed rates by {number(error.value)} on average."
    if abs(level) >= max(abs(slope), _STANDARD_ERRORS):
        return f"{message} They run too {'low' if level > 0 else 'high'}."
    if abs(slope) >= _STANDARD_ERRORS:
        return f"{message} They are too {'timid' if slope > 0 else 'extreme'}."
    beyond_noise = (error.low or 0) > (matters / 2 if is_smooth else 0)
    return message if beyond_noise else None


def _settled_slope(report: ReportData) -> str | None:
    """The mean error misses this in a strong model, most of whose probabilities lie near 0 or 1."""
    slope, most = report.judged_calibration.get("calibration_slope", Estimate()), report.limits.group_oe_ratio
    errors_off = _standard_errors_off(slope, 1)
    if abs(errors_off) < _STANDARD_ERRORS or not _is_clearly_off_one(slope, 1 / most, most):
        return None
    return "timid" if errors_off > 0 else "extreme"


def _worst_calibration_error(report: ReportData) -> str | None:
    if report.task != "multilabel":
        rate = report.classes[1].share if report.task == "binary" else 0.5
        rate = report.deployment.prevalence if report.deployment else rate
        error = _calibration_error(report.judged_calibration, rate, "stated probabilities", report)
        if error is None and report.is_risk_model and (fault := _settled_slope(report)):
            return f"stated probabilities are too {fault}. {_stated(report, 'calibration_slope')}, where 1 is ideal."
        return error
    worst_first = sorted(report.classes, key=lambda result: -(result.metrics.get("ece", Estimate()).value or 0))
    sentences = (
        _calibration_error(result.metrics, result.share, f"stated probabilities of {quote(result.label)}", report)
        for result in worst_first
    )
    return next(filter(None, sentences), None)


def _events(gap: CalibrationGap) -> str:
    observed, expected = (
        count(round(amount) if amount >= 100 else float(f"{amount:.3g}")) for amount in (gap.observed, gap.expected)
    )
    return f"{observed} {quote(gap.label)} where {expected} were expected (O:E {gap.ratio:,.2f})"


def _is_clearly_off_one(fit: Estimate | None, lowest: float, highest: float) -> bool:
    if fit is None or fit.value is None or fit.low is None or fit.high is None:
        return False
    return not lowest <= fit.value <= highest and not fit.low <= 1 <= fit.high


def unsettled_calibration(report: ReportData) -> Observation | None:
    """Page one's own interval says that the risks are off, though the stricter test for a warning does not."""
    error, most = report.limits.oe_error, report.limits.group_oe_ratio
    figures = report.judged_calibration
    if _is_clearly_off_one(figures.get("oe_ratio"), 1 - error, 1 + error):
        name, gist = "oe_ratio", events_against_risks(figures["oe_ratio"].value or 0, report.positive or "", report)
    elif fault := _settled_slope(report):
        return Observation(
            f"The probabilities are too {fault}",
            f"{_stated(report, 'calibration_slope')}, where 1 is ideal. On average they miss by little, but the lowest "
            "and the highest cannot be taken at their word.",
            "If you read the scores as risks, recalibrate them on separate data. Their order is not affected.",
            severity="note",
            gist=f"its probabilities are too {fault}",
            unsettled=True,
        )
    elif _is_clearly_off_one(figures.get("calibration_slope"), 1 / most, most):
        name = "calibration_slope"
        gist = f"its probabilities look too {'timid' if (figures[name].value or 0) > 1 else 'extreme'}"
    else:
        return None
    return Observation(
        "The probabilities may not be what they claim",
        f"{_stated(report, name)}, where 1 is ideal. That would matter, but so few rows do not settle it.",
        "Check again on more rows before reading the scores as risks.",
        severity="note",
        gist=f"{gist}, which may be chance",
        unsettled=True,
    )


def classes_off(report: ReportData) -> list[CalibrationGap]:
    overall = [gap for gap in report.calibration_gaps if gap.group is None]
    return [gap for gap in overall if abs(gap.ratio - 1) > report.limits.oe_error]


def advises_recalibration(report: ReportData) -> bool:
    return bool(classes_off(report) or _worst_calibration_error(report))


def _remedy(report: ReportData) -> str:
    found, general = report.recalibration, "recalibrate on separate data before reading the scores as risks"
    if found is None:
        return f"{general}."
    if found.helps:
        return f"recalibrate before reading the scores as risks: {found.recipe}."
    if found.still_off:
        left = listing(map(quote, found.still_off), 3)
        return f"{general}, with an offset for each class. A temperature alone would leave {left} off."
    return f"{general}. {'A temperature' if found.temperature else 'An intercept and a slope'} alone would not do."


def _as_weighted(report: ReportData) -> str:
    """It begins a sentence."""
    return f"weighted to a prevalence of {share(report.deployment.prevalence)}, " if report.deployment else ""


@rule("warning")
def miscalibrated(report: ReportData) -> Observation | None:
    off = classes_off(report)
    sentences = [f"the rows hold {listing(map(_events, off), 3)}."] if off else []
    if error := _worst_calibration_error(report):
        sentences.append(error)
    if not sentences:
        return unsettled_calibration(report)
    unless_sampled = "" if report.deployment else "If these rows were sampled by class, give --weight first. Otherwise "
    gist = f"its probabilities are not what they claim{report.in_deployment}"
    return Observation(
        f"The probabilities are not what they claim{report.in_deployment}",
        capitalised(_as_weighted(report) + " ".join([sentences[0], *map(capitalised, sentences[1:])])),
        capitalised(unless_sampled + _remedy(report)),
        gist=events_against_risks(off[0].ratio, off[0].label, report) if off else gist,
    )


def miscalibrated_groups(report: ReportData) -> list[CalibrationGap]:
    of_groups = (gap for gap in report.calibration_gaps if gap.others is not None)
    return [gap for gap in of_groups if is_off_risk(gap.ratio, gap.others or 0, report)]


@rule("warning")
def slice_miscalibrated(report: ReportData) -> Observation | None:
    # By part, the clearest gap in words: where it is, the clause for the first line, and its figures.
    cases: dict[str, tuple[str, str, str]] = {}
    for gap in miscalibrated_groups(report):
        group = quote(gap.group or "")
        words = f"in {group}", events_against_risks(gap.ratio, gap.label, report), f"{group} holds {_events(gap)}"
        cases.setdefault(gap.group or "", words)
    for part in report.parts_off_risk:
        events = events_against_risks(part.value, report.positive or "", report)
        cases.setdefault(part.label, (part.where, events, f"{part.where} {events} (O:E {part.value:,.2f})"))
    if not cases:
        return None
    wheres, clauses, figures = zip(*cases.values(), strict=True)
    which = listing(wheres, 3)
    return Observation(
        f"The probabilities are off {which}",
        f"{capitalised(_as_weighted(report) + '; '.join(figures[:3]))}.",
        "The same score means another risk there, so moving all the risks up or down will not mend that. First check "
        "that the outcome is recorded alike everywhere.",
        gist=f"{clauses[0]} {wheres[0]}",
        parts=list(cases),
    )


@rule("note", "data")
def scores_not_probabilities(report: ReportData) -> Observation | None:
    reading = report.reading
    if reading.score_range and not reading.probabilities:
        low, high = map(significant, reading.score_range)
        logits = "" if report.lower_is_positive else ", or give --logits if the scores are logits"
        remedy = "" if "accuracy" in report.metrics or report.is_risk_model else " The label metrics need --threshold."
        return Observation(
            "The scores are not probabilities",
            f"They run from {low} to {high}, so they are used to rank the rows and nothing is rescaled.",
            f"For log loss and calibration, save probabilities{logits}.{remedy}",
        )
    if reading.rows_not_summing_to_one:
        return Observation(
            "The probabilities do not sum to 1",
            f"In {counted(reading.rows_not_summing_to_one, 'row')} the sum is off by more than rounding explains. "
            "Nothing was rescaled, so log loss, Brier score and calibration may mislead.",
            "Check that no class's column is missing. Rescale the rows only if the model in use does so too.",
        )
    return None
