"""Do the probabilities mean what they say?"""

from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import CalibrationGap, Estimate, Metrics, ReportData
from reportgen.wording import count, counted, listing, number, quote, significant

_STANDARD_ERRORS = 3  # and not two, because several tests are made


def _standard_errors_off(fit: Estimate, ideal: float) -> float:
    if fit.value is None or not fit.standard_error:
        return 0
    return (fit.value - ideal) / fit.standard_error


def _calibration_error(metrics: Metrics, rate: float, subject: str, report: ReportData) -> str | None:
    """A sentence on the calibration error, if it is large and is no noise."""
    # Bins of equal width hold nearly all of a rare event's risks in one, where errors cancel.
    is_smooth = report.is_risk_model and report.value("ici") is not None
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


def _worst_calibration_error(report: ReportData) -> str | None:
    if report.task != "multilabel":
        rate = report.classes[1].share if report.task == "binary" else 0.5
        return _calibration_error(report.metrics, rate, "Stated probabilities", report)
    worst_first = sorted(report.classes, key=lambda result: -(result.metrics.get("ece", Estimate()).value or 0))
    sentences = (
        _calibration_error(result.metrics, result.share, f"Stated probabilities of {quote(result.label)}", report)
        for result in worst_first
    )
    return next(filter(None, sentences), None)


def _events(gap: CalibrationGap) -> str:
    expected = count(round(gap.expected) if gap.expected >= 100 else float(f"{gap.expected:.3g}"))
    return f"{count(gap.observed)} {quote(gap.label)} where {expected} were expected (O:E {gap.ratio:,.2f})"


@rule("warning")
def miscalibrated(report: ReportData) -> Observation | None:
    overall = [gap for gap in report.calibration_gaps if gap.group is None]
    off = [gap for gap in overall if abs(gap.ratio - 1) > report.limits.oe_error]
    sentences = [f"The rows hold {listing(map(_events, off), 3)}."] if off else []
    if error := _worst_calibration_error(report):
        sentences.append(error)
    if not sentences:
        return None
    return Observation(
        "The probabilities are not what they claim",
        " ".join(sentences),
        "If these rows were sampled by class, give --weight first. Otherwise recalibrate on separate data before "
        "reading the scores as risks.",
    )


def _stands_apart(gap: CalibrationGap, report: ReportData) -> bool:
    most = report.limits.group_oe_ratio
    if gap.others is None or 1 / most <= gap.ratio <= most:
        return False
    # What all groups share, `miscalibrated` reports.
    return abs(gap.ratio - gap.others) > report.limits.oe_error * gap.others


def miscalibrated_groups(report: ReportData) -> list[CalibrationGap]:
    return [gap for gap in report.calibration_gaps if _stands_apart(gap, report)]


@rule("warning")
def slice_miscalibrated(report: ReportData) -> Observation | None:
    off = miscalibrated_groups(report)
    groups = list(dict.fromkeys(gap.group or "" for gap in off))
    if not groups:
        return None
    clearest = (next(gap for gap in off if gap.group == group) for group in groups[:2])
    return Observation(
        f"The probabilities are off for {counted(len(groups), 'group')}",
        "; ".join(f"{quote(gap.group or '')} holds {_events(gap)}" for gap in clearest) + ".",
        "The same score means another risk there, and one recalibration of all rows will not mend that. First check "
        "that the outcome is recorded alike in every group.",
    )


@rule("note")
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
