"""What page one says first, and which metrics it leads with."""

from typing import Literal

from reportgen.report.findings.baseline import large_changes
from reportgen.report.findings.facts import averaged, is_imbalanced, present
from reportgen.report.findings.predicted_labels import cut_is_assumed_and_poor
from reportgen.report.impact_verdict import impact_judgement, impact_summary
from reportgen.report.records import Comparison, ReportData, Verdict
from reportgen.wording import count, counted, listing, quote, share, shorten

Level = Literal["sound", "caution", "unsound"]
_HEADLINES = {
    "binary": ("recall", "precision", "f1", "balanced_accuracy", "average_precision", "roc_auc", "brier"),
    "multiclass": ("balanced_accuracy", "f1_macro", "mcc", "average_precision_macro", "roc_auc_macro", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "recall_macro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
}
_OF_RISKS = ("roc_auc", "gini", "ks", "oe_ratio", "calibration_slope", "calibration_intercept", "brier")
_SPARE = ("specificity", "mcc", "precision_macro", "f1_weighted", "ks", "ece")
_OF_ABSTENTIONS = ("coverage", "answered_accuracy")
_LEAST = 6
_ENOUGH_COVERAGE = 0.8


def headline_of(report: ReportData) -> list[str]:
    if not report.classes:
        return []
    if report.is_risk_model:
        return [name for name in _OF_RISKS if name in report.metrics]
    names = [name for name in (*_HEADLINES[report.task], *_OF_ABSTENTIONS) if name in report.metrics]
    names += [name for name in _SPARE if name in report.metrics and name not in names][: max(_LEAST - len(names), 0)]
    if "accuracy" not in report.metrics:
        return names
    if cut_is_assumed_and_poor(report):
        return sorted([*names, "accuracy"], key=lambda name: report.info(name).family == "labels")
    if is_imbalanced(report) or report.task == "multilabel":
        return [*names, "accuracy"]
    return ["accuracy", *names]


def _of_scores(report: ReportData) -> str:
    auc = report.value(averaged(report, "roc_auc"))
    if auc is None:
        return "The scores cannot be judged: every row is of one class."
    subject = quote(report.positive) if report.positive else "labelled"
    direction = "below" if report.lower_is_positive else "above"
    return f"It scores a random {subject} row {direction} a random other row {share(auc)} of the time."


def _of_risks(report: ReportData) -> str:
    ratio, events = report.value("oe_ratio"), report.classes[1]
    if not ratio:
        return _of_scores(report)
    its = "Its risks" if report.effective_rows is None else "By weight, its risks"
    expected = events.support / ratio
    expected = round(expected, 1 if expected < 100 else 0)
    return (
        f"{_of_scores(report)} {its} add up to {count(expected)} {quote(events.label)} rows, "
        f"and there were {count(events.support)}."
    )


def _of_two_classes(report: ReportData, it: str) -> str:
    counts, label = report.classes[1].counts, quote(report.classes[1].label)
    assert counts is not None
    alarms = counted(counts.fp, "false alarm") if counts.fp else "no false alarms"
    positives, negatives = counts.tp + counts.fn, counts.fp + counts.tn + counts.unanswered
    if not positives:
        return f"No row belongs to {label}. {it} raises {alarms} on {counted(negatives, 'row')}."
    misses = count(counts.fn) if counts.fn else "none"
    found = f"{it} finds {count(counts.tp)} of {count(positives)} {label} rows and misses {misses}, with {alarms}"
    return f"{found} among the other {count(negatives)}." if negatives else f"{found}."


def _of_many_classes(report: ReportData, it: str) -> str:
    kind, right = ("labels", "gets every label right on") if report.task == "multilabel" else ("classes", "is right on")
    text = f"{it} {right} {share(report.value('accuracy') or 0)} of {counted(report.rows, 'row')}, "
    text += f"across {len(report.classes):,} {kind}."
    worst = min(present(report), key=lambda result: result.metrics["recall"].value or 0, default=None)
    if worst and worst.counts and worst.counts.fn:
        found = f"{count(worst.counts.tp)} of {count(worst.support)}"
        text += f" By recall, it is weakest on {quote(worst.label)}, where it finds {found}."
    return text


def summary_of(report: ReportData) -> str:
    if not report.classes:
        return impact_summary(report)
    if report.is_risk_model:
        return _of_risks(report)
    has_auc = report.value(averaged(report, "roc_auc")) is not None
    if "accuracy" not in report.metrics or (has_auc and cut_is_assumed_and_poor(report)):
        return _of_scores(report)
    it = "It" if report.effective_rows is None else "By weight, it"
    if report.repeats:
        it = f"On average over {len(report.repeats):,} runs, {it[0].lower()}{it[1:]}"
    text = _of_two_classes(report, it) if report.task == "binary" else _of_many_classes(report, it)
    coverage = report.value("coverage")
    if coverage is not None and coverage < 1:
        text += f" It gives no answer for {share(1 - coverage)} of the rows, and those count as wrong."
    return text


def judgement_of(report: ReportData) -> tuple[Level, str]:
    """What the findings say of the model, whatever its gates and its baseline."""
    if not report.classes:
        return impact_judgement(report)
    critical = {finding.code for finding in report.findings if finding.severity == "critical"}
    warnings = {finding.code for finding in report.findings if finding.severity == "warning"}
    if len(present(report)) < (1 if report.task == "multilabel" else 2):
        return "caution", "This data cannot judge the model: it has one class"
    if "truth-may-be-prediction" in critical:
        return "unsound", "These figures may compare the model with itself"
    if critical == {"no-better-than-chance"}:
        return "unsound", "This data does not show that the model works"
    if critical:
        return "unsound", "Do not rely on this model as it stands"
    if "barely-better-than-chance" in warnings:
        return "caution", "Barely better than guessing"
    coverage = report.value("coverage")
    if coverage is not None and coverage < _ENOUGH_COVERAGE:
        return "caution", f"Better than guessing when it answers, but it answers only {share(coverage)} of the time"
    if not warnings:
        return "sound", "Clearly better than guessing, with no warnings"
    if report.is_risk_model and "miscalibrated" in warnings:
        return "caution", "It ranks better than guessing, but its risks cannot be taken at face value"
    read = "the warning" if len(warnings) == 1 else f"the {len(warnings)} warnings"
    if "assumed-threshold" in warnings:
        return "caution", f"The scores beat guessing, but read {read} first"
    return "caution", f"Better than guessing, but read {read} first"


def _failure(report: ReportData) -> str:
    failed = [shorten(gate.label, 40) for gate in report.gates if not gate.passed]
    which = "its gate" if len(report.gates) == 1 else f"{len(failed)} of {len(report.gates)} gates"
    return f"Failed {which}: {listing(failed, 2)}"


def against_baseline(report: ReportData, comparison: Comparison) -> str:
    baseline = f"the baseline {quote(comparison.baseline)}"
    better, worse = large_changes(report, comparison.better), large_changes(report, comparison.worse)
    if better and worse:
        return f"Better than {baseline} in some ways, and worse in others"
    if better or worse:
        return f"{'Better' if better else 'Worse'} than {baseline}"
    if not comparison.tested:
        return f"It could not be tested against {baseline}"
    if comparison.verdict == "indistinguishable":
        return f"This data cannot tell it from {baseline}"
    return f"It differs from {baseline} by too little to matter"


def _led(report: ReportData, level: Level, judgement: str, summary: str) -> Verdict:
    """The first line answers the reader's question: a failed gate, else the comparison, else the judgement."""
    if not report.passed:
        level, headline = "caution" if level == "sound" else level, _failure(report)
    elif report.comparison is None:
        return Verdict(level=level, headline=judgement, summary=summary)
    else:
        headline = against_baseline(report, report.comparison)
        if level == "sound" and not report.comparison.tested:
            level = "caution"
        if level == "unsound":  # beating a baseline is no comfort then
            headline += "; either way, not shown to be fit for use"
    return Verdict(level=level, headline=headline, summary=summary, judgement=judgement)


def verdict_of(report: ReportData) -> Verdict:
    return _led(report, *judgement_of(report), summary_of(report))


def lead_of(report: ReportData) -> Verdict:
    """The verdict as every format shows it. Release 0.1 stored the judgement alone, even beside a failed gate."""
    verdict = report.verdict
    assert verdict is not None
    return verdict if verdict.judgement else _led(report, verdict.level, verdict.headline, verdict.summary)
