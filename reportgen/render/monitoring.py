"""What the sections on the reference and on time show and say first, and their rows in a CSV file."""

from collections.abc import Iterator, Mapping, Sequence

from reportgen.report.findings.drift import drift_sentence, shift_from_reference, shift_over_time
from reportgen.report.records import Estimate, ReportData
from reportgen.report.records.stability import OverTime, Period, Reference
from reportgen.wording import listing


def _has_chosen_labels(report: ReportData) -> bool:
    return "accuracy" in report.metrics and not report.reading.threshold_assumed


def _known(report: ReportData, names: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name in report.metrics]


def reference_metrics(report: ReportData) -> list[str]:
    assert report.reference is not None
    of_two_classes = ["prevalence", "selection_rate"] if report.task == "binary" else []
    names = [*of_two_classes, *report.reference.tested, *report.headline, "oe_ratio", "calibration_slope"]
    return [name for name in dict.fromkeys(names) if name in report.reference.differences]


def shown_periods(report: ReportData) -> list[Period]:
    assert report.over_time is not None
    return report.over_time.spans or report.periods


def error_metrics(report: ReportData) -> list[str]:
    """Those to draw over time. Labels from a cut that nobody chose give way to the probabilities' error."""
    if report.task == "multilabel":
        return _known(report, ["f1_macro", "f1_micro"])
    if report.task == "multiclass":
        return _known(report, ["balanced_accuracy", "accuracy", "f1_macro"])
    return _known(report, ["recall", "precision", "fpr"] if _has_chosen_labels(report) else ["brier"])


def period_columns(report: ReportData) -> list[str]:
    if report.task != "binary":
        return _known(report, ["roc_auc_macro", *error_metrics(report)])
    names = _known(report, ["prevalence", "oe_ratio", "roc_auc", *error_metrics(report)])
    return names[:5]


def _on_drifts(part: Reference | OverTime, report: ReportData, steady: str) -> list[str]:
    sentences = [drift_sentence(drift, report) for drift in part.drifts]
    moved = {drift.metric for drift in part.drifts}
    if others := [report.info(name).spoken() for name in part.tested if name not in moved]:
        sentences.append(steady.format(listing(others, last="or")))
    return sentences


def reference_sentences(report: ReportData) -> list[str]:
    assert report.reference is not None
    steady = "The samples do not differ beyond chance in {}."
    return [shift_from_reference(report), *_on_drifts(report.reference, report, steady)]


def time_sentences(report: ReportData) -> list[str]:
    assert report.over_time is not None
    sentences = _on_drifts(report.over_time, report, "These periods show no change beyond chance in {}.")
    if not report.over_time.tested:
        sentences = ["Fewer than two periods have labels that can judge the model, so no change in it is tested."]
    return [*sentences, shift_over_time(report)]


def _without_intervals(**values: float | None) -> dict[str, Estimate]:
    return {name: Estimate(value=value) for name, value in values.items() if value is not None}


def monitoring_scopes(report: ReportData) -> Iterator[tuple[str, str, Mapping[str, Estimate]]]:
    if reference := report.reference:
        yield "reference", reference.label, reference.metrics
        yield "reference_difference", reference.label, reference.differences
        for band in reference.shift.bands:
            parts = _without_intervals(share=band.share, reference_share=band.reference, psi=band.contribution)
            yield "psi_band", band.label, parts
    for period in report.periods:
        counts = _without_intervals(rows=period.rows, unlabelled=period.unlabelled, mean_score=period.mean_score)
        yield "period", period.label, counts | period.metrics
