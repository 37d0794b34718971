"""Uneven classes, and the figures that they make look better than they are."""

from reportgen.records import SLACK, ClassResult
from reportgen.report.findings.facts import (
    are_whole,
    averaged,
    imbalance,
    is_imbalanced,
    misses,
    odds,
    present,
    some_rows,
)
from reportgen.report.findings.labels import cut_is_assumed_and_poor
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import count, listing, number, quote, share

_FLATTERING = 0.5  # an accuracy under this impresses nobody


def _better_metrics(report: ReportData) -> str:
    if report.scale:
        return "the quadratic kappa and the mean absolute error"
    has_scores = report.value(averaged(report, "average_precision")) is not None
    if has_scores and cut_is_assumed_and_poor(report):
        return "average precision, ROC AUC and calibration"
    names = ["recall", "balanced accuracy"] if report.task == "binary" else ["each class's recall", "macro F1"]
    if has_scores and "accuracy" not in report.metrics:
        return "average precision"
    return listing([*names, "average precision"] if has_scores else names)


def _false_alarms(result: ClassResult) -> str:
    assert result.counts is not None
    wrong, answers = result.counts.fp, result.counts.tp + result.counts.fp
    some = f"{count(wrong)} of the {count(answers)}" if are_whole(wrong, answers) else some_rows(wrong, answers)
    words = f"{some} rows that it calls {quote(result.label)} are not"
    deployed = result.metrics.get("deployed_precision")
    return (
        words
        if deployed is None or deployed.value is None
        else f"{words} (in deployment, {share(1 - deployed.value)} would not be)"
    )


def _worst_error(report: ReportData) -> tuple[str, str]:
    """The class with the lowest recall or precision, and what that means in rows."""
    errors = [
        (value, result.label, words(result))
        for name, words in (("recall", misses), ("precision", _false_alarms))
        for result in present(report)
        if (value := result.metrics[name].value) is not None
    ]
    return min(errors, key=lambda error: error[0])[1:]


@rule("warning")
def accuracy_misleading(report: ReportData) -> Observation | None:
    accuracy = report.metrics.get("accuracy")
    if not is_imbalanced(report) or not accuracy or accuracy.value is None or accuracy.trivial is None:
        return None
    if accuracy.value < _FLATTERING or report.scale:  # a scale's report does not lead with it
        return None
    worst = min(present(report), key=lambda result: result.metrics["recall"].value or 0)
    recall = worst.metrics["recall"].value or 0
    majority = quote(max(report.classes, key=lambda result: result.support).label)
    always = "always giving the commonest answer" if report.task == "multilabel" else f"always answering {majority}"
    stated, trivial = f"Its {share(accuracy.value)} accuracy", share(accuracy.trivial)
    if abs(accuracy.value - accuracy.trivial) < SLACK:
        message = f"{stated} is what {always} gets."
    elif accuracy.value < accuracy.trivial and share(accuracy.value) == trivial:
        message = f"{stated} is just under what {always} gets."
    elif accuracy.value < accuracy.trivial:
        message = f"{stated} is below the {trivial} that {always} gets."
    elif (accuracy.low or 0) <= accuracy.trivial:
        message = f"{stated} cannot be told apart from the {trivial} that {always} gets."
    elif accuracy.value - recall >= report.limits.recall_gap - SLACK:
        found = f"only {share(recall)}" if recall else "none"
        message = f"{stated} hides that it finds {found} of {quote(worst.label)}; {always} gets {trivial}."
    else:
        return None
    label, gist = _worst_error(report)
    advice = f"Read {_better_metrics(report)} instead."
    return Observation("Accuracy flatters this model", message, advice, gist=gist, parts=[label])


def _degree(report: ReportData) -> str:
    if imbalance(report) >= report.limits.extreme_imbalance:
        return "extremely imbalanced"
    if imbalance(report) >= report.limits.strong_imbalance:
        return "strongly imbalanced"
    return "imbalanced"


@rule("warning", "data")
def class_imbalance(report: ReportData) -> Observation | None:
    # Rare events are a risk model's daily work, and none of its figures is flattered by them.
    if not is_imbalanced(report) or report.is_risk_model:
        return None
    ratio, advice = imbalance(report), f"Judge by {_better_metrics(report)}, not by accuracy."
    times = count(round(ratio, 1 if ratio < 10 else 0))
    if report.task == "multilabel":
        varying = (result for result in present(report) if result.share < 1)
        uneven = sorted((result for result in varying if odds(result) >= report.limits.imbalance), key=odds)
        shares = listing((f"{quote(result.label)} on {share(result.share)}" for result in reversed(uneven)), 3)
        extent = "is imbalanced, by" if len(uneven) == 1 else "are imbalanced, by up to"
        message = f"{len(uneven)} of {len(report.classes)} labels {extent} {times} to 1: {shares} of rows."
        return Observation(f"The labels are {_degree(report)}", message, advice)
    rare, *_, common = sorted(present(report), key=lambda result: result.support)
    message = (
        f"{quote(common.label)} outnumbers {quote(rare.label)} {times} to 1: {count(common.support)} against "
        f"{count(rare.support)}, so {quote(rare.label)} is {share(rare.share)} of the data."
    )
    gist = f"only {share(rare.share)} of the rows are {quote(rare.label)}, so do not judge it by accuracy"
    return Observation(f"The classes are {_degree(report)}", message, advice, gist=gist)


@rule("warning")
def roc_flatters(report: ReportData) -> Observation | None:
    auc, precision = (report.value(averaged(report, name)) for name in ("roc_auc", "average_precision"))
    if auc is None or precision is None or report.is_risk_model:
        return None
    if auc < report.limits.flattering_auc or precision >= report.limits.low_average_precision:
        return None
    average = "" if report.task == "binary" else "Macro "
    return Observation(
        "ROC AUC flatters this model",
        f"{average}ROC AUC is {number(auc)}, but {average.lower()}average precision is only {number(precision)}: "
        "a small rate of false alarms still outnumbers the rare positives.",
        "Read the precision-recall curve as well, to see how many alarms would be false.",
        gist="finding most of the rare rows takes many false alarms",
    )
