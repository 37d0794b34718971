"""What the sections on the reference and on time show, and say first."""

from collections.abc import Sequence

from reportgen.analyses.drift import OverTime, Period, Reference
from reportgen.analyses.drift.findings import (
    drift_sentence,
    part_sentences,
    shift_from_reference,
    shift_over_time,
    surge_sentences,
)
from reportgen.report.report import ReportData
from reportgen.wording import counted, listing, share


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
    if report.traits.mean_of_rows:
        return _known(report, report.traits.of_groups)
    if report.task == "multilabel":
        return _known(report, ["f1_macro", "f1_micro"])
    if report.task == "multiclass":
        return _known(report, ["balanced_accuracy", "accuracy", "f1_macro"])
    return _known(
        report, ["recall", "precision", "deployed_precision", "fpr"] if _has_chosen_labels(report) else ["brier"]
    )


def period_columns(report: ReportData) -> list[str]:
    if report.task != "binary":
        usual = _known(report, ["roc_auc_macro", *error_metrics(report), "bias"])
    else:
        usual = _known(report, ["prevalence", "oe_ratio", "roc_auc", *error_metrics(report)])[:5]
    return _known(report, report.with_faulted("period", usual))


def _on_drifts(part: Reference | OverTime, report: ReportData, steady: str) -> list[str]:
    sentences = [drift_sentence(drift, report) for drift in part.drifts]
    moved = {drift.metric for drift in part.drifts}
    if others := [report.info(name).spoken() for name in part.tested if name not in moved]:
        sentences.append(steady.format(listing(others, last="or")))
    return sentences


def reference_sentences(report: ReportData) -> list[str]:
    assert report.reference is not None
    reference = report.reference
    steady = f"{'Overall, the' if reference.parts_worse else 'The'} samples do not differ beyond chance in {{}}."
    return [
        shift_from_reference(report),
        *surge_sentences(report, reference.surge),
        *_on_drifts(reference, report, steady),
        *part_sentences(reference.parts_worse, report),
    ]


def on_immature_periods(report: ReportData) -> str:
    periods = report.immature_periods
    named = (
        listing(period.label for period in periods)
        if len(periods) < 3
        else f"{periods[0].label} to {periods[-1].label}"
    )
    rows, unlabelled = sum(period.rows for period in periods), sum(period.unlabelled for period in periods)
    if rows == unlabelled:
        return f"The figures leave out {named}, whose {counted(rows, 'row has', 'rows have')} no true label yet."
    return (
        f"The figures leave out {named}, whose labels seem to be still arriving: {share(1 - unlabelled / rows)} of "
        f"those {counted(rows, 'row')} have one, and their outcomes are unlike the earlier periods'."
    )


def time_sentences(report: ReportData) -> list[str]:
    assert report.over_time is not None
    sentences = _on_drifts(report.over_time, report, "These periods show no change beyond chance in {}.")
    if not report.over_time.tested:
        sentences = ["No change in the model is tested: fewer than two periods can judge it, or it is perfect in all."]
    return [*sentences, shift_over_time(report), *surge_sentences(report, report.over_time.surge)]
