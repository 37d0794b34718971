"""What page one says first, and which metrics it leads with."""

from reportgen.report.findings import is_imbalanced, present
from reportgen.report.records import ReportData, Verdict
from reportgen.wording import count, counted, quote, share

_HEADLINES = {
    "binary": ("recall", "precision", "f1", "balanced_accuracy", "average_precision", "roc_auc", "brier"),
    "multiclass": ("balanced_accuracy", "f1_macro", "mcc", "average_precision_macro", "roc_auc_macro", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "recall_macro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
}
_SPARE = ("specificity", "mcc", "precision_macro", "f1_weighted", "ks", "ece")
_LEAST = 6


def headline_of(report: ReportData) -> list[str]:
    names = [name for name in _HEADLINES[report.task] if name in report.metrics]
    names += [name for name in _SPARE if name in report.metrics and name not in names][: max(_LEAST - len(names), 0)]
    if "accuracy" not in report.metrics:
        return names
    leads = not is_imbalanced(report) and report.task != "multilabel"
    return ["accuracy", *names] if leads else [*names, "accuracy"]


def _summary(report: ReportData) -> str:
    weighted = "It" if report.effective_rows is None else "By weight, it"
    if "accuracy" not in report.metrics:
        name = "roc_auc" if report.task == "binary" else "roc_auc_macro"
        if (auc := report.value(name)) is None:
            return "The scores cannot be judged: every row is of one class."
        subject = quote(report.positive) if report.positive else "labelled"
        return f"It scores a random {subject} row above a random other row {share(auc)} of the time."
    if report.task == "binary":
        counts, label = report.classes[1].counts, quote(report.classes[1].label)
        assert counts is not None
        alarms = counted(counts.fp, "false alarm") if counts.fp else "no false alarms"
        if not counts.tp + counts.fn:
            return f"No row belongs to {label}. {weighted} raises {alarms} on {counted(counts.fp + counts.tn, 'row')}."
        found = f"{weighted} finds {count(counts.tp)} of {count(counts.tp + counts.fn)} {label} rows, with {alarms}"
        return f"{found} among the other {count(counts.fp + counts.tn)}." if counts.fp + counts.tn else f"{found}."
    kind = "labels" if report.task == "multilabel" else "classes"
    right = "gets every label right on" if report.task == "multilabel" else "is right on"
    text = f"{weighted} {right} {share(report.value('accuracy') or 0)} of {counted(report.rows, 'row')}, "
    text += f"across {len(report.classes):,} {kind}."
    worst = min(present(report), key=lambda result: result.metrics["recall"].value or 0, default=None)
    if worst and worst.counts and worst.counts.fn:
        found = f"{count(worst.counts.tp)} of {count(worst.support)}"
        text += f" It is weakest on {quote(worst.label)}, where it finds {found}."
    return text


def lead_of(report: ReportData) -> Verdict:
    """The verdict as every format shows it. Release 0.1 stored the judgement alone, even beside a failed gate."""
    assert report.verdict is not None
    failed = [gate for gate in report.gates if not gate.passed]
    if report.verdict.judgement is not None or not failed:
        return report.verdict
    return Verdict(
        level="unsound" if report.verdict.level == "unsound" else "caution",
        headline=f"Failed {len(failed)} of {counted(len(report.gates), 'gate')}",
        summary=report.verdict.summary,
        judgement=report.verdict.headline,
    )


def verdict_of(report: ReportData) -> Verdict:
    severities = [finding.severity for finding in report.findings]
    critical = {finding.code for finding in report.findings if finding.severity == "critical"}
    summary = _summary(report)
    if len(present(report)) < (1 if report.task == "multilabel" else 2):
        return Verdict(level="caution", headline="This data cannot judge the model: it has one class", summary=summary)
    if critical == {"no-better-than-chance"}:
        return Verdict(level="unsound", headline="This data does not show that the model works", summary=summary)
    if critical:
        return Verdict(level="unsound", headline="Do not rely on this model as it stands", summary=summary)
    if warnings := severities.count("warning"):
        read = "the warning" if warnings == 1 else f"the {warnings} warnings"
        return Verdict(level="caution", headline=f"Better than guessing, but read {read} first", summary=summary)
    return Verdict(level="sound", headline="Clearly better than guessing, with no warnings", summary=summary)
