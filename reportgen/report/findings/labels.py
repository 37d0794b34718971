"""Do the predicted labels find each class, and is the threshold behind them a good one?"""

from reportgen.analyses.thresholds import OperatingPoint
from reportgen.options import Severity
from reportgen.records import ClassResult
from reportgen.report.findings.facts import (
    against_chance,
    cut,
    is_imbalanced,
    labels_against_chance,
    misses,
    names_of,
    never_predicted,
    present,
    some_rows,
    stated,
    steady_bias_in,
)
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import counted, listing, number, quote, share


def _guessing_recall(report: ReportData) -> float:
    return 1 / (2 if report.task == "multilabel" else len(report.classes))


def _mostly_missed(report: ReportData) -> list[ClassResult]:
    if is_imbalanced(report) or report.scale:  # accuracy-misleading says it there, and a near miss is no failure
        return []
    predicted = [result for result in present(report) if result.counts and result.counts.tp + result.counts.fp]
    return [result for result in predicted if (result.metrics["recall"].high or 0) < _guessing_recall(report) / 2]


def _only_scores_beat_chance(report: ReportData) -> bool:
    scores, labels = against_chance(report), labels_against_chance(report)
    return scores is not None and labels is not None and scores.clearly_above and not labels.clearly_above


def _much_better_cut(report: ReportData) -> OperatingPoint | None:
    best, now, scores = report.point("best-f1"), report.metrics.get("f1"), against_chance(report)
    if best is None or best.short_threshold is None or now is None or scores is None or not scores.clearly_above:
        return None
    reachable = best.metrics["f1"].value or 0
    gains_enough = reachable - (now.value or 0) >= report.limits.threshold_gain
    return best if gains_enough and reachable > (now.high or 0) else None


def _better_cut_for_both_classes(report: ReportData) -> bool:
    """Flagging nearly every row raises a weak model's F1, which does not make 0.5 a poor cut."""
    youden = report.point("youden")
    if youden is None or _much_better_cut(report) is None:
        return False
    return (youden.metrics["balanced_accuracy"].value or 0) > (report.metrics["balanced_accuracy"].high or 0)


def cut_is_assumed_and_poor(report: ReportData) -> bool:
    """The labels' faults are then those of a default, and say nothing against the model."""
    signs = (never_predicted, _mostly_missed, _only_scores_beat_chance, _better_cut_for_both_classes)
    return report.reading.threshold_assumed and any(sign(report) for sign in signs)


def _found(result: ClassResult) -> str:
    assert result.counts is not None
    return f"{some_rows(result.counts.tp, result.support)} {quote(result.label)} rows"


@rule("critical")
def class_never_predicted(report: ReportData) -> Observation | None:
    missed = never_predicted(report)
    if not missed or cut_is_assumed_and_poor(report):
        return None
    names, rows = names_of(missed, "or"), sum(result.rows for result in missed)
    severity: Severity | None = None
    if report.scale:
        # Its answers may still be near. A steady bias is the cause, and its own finding should lead.
        severity = "note" if steady_bias_in(report.metrics, 1, report) else "warning"
        advice = "See in the matrix what it answers instead, and decide whether that is near enough."
    elif report.curves.sweep:
        advice = "If the scores rank well, move the threshold; choose it from your costs, on separate data."
    elif report.reading.score_range:
        advice = "A rare class seldom has the top score. Judge its scores with --positive before changing the model."
    else:
        advice = "Save the model's scores and evaluate those: another threshold may be all that it needs."
    return Observation(
        f"The model never predicts {names}",
        f"{counted(rows, 'row belongs', 'rows belong')} to {names}, and the model finds none.",
        advice,
        severity,
        gist=f"it never predicts {names}",
        parts=[result.label for result in missed],
    )


@rule("warning", "evidence")
def assumed_threshold(report: ReportData) -> Observation | None:
    if not cut_is_assumed_and_poor(report):
        return None
    worst = sorted(present(report), key=lambda result: result.metrics["recall"].value or 0)
    missed = never_predicted(report)
    effect = f"it never predicts {names_of(missed, 'or')}" if missed else f"it finds {_found(worst[0])}"
    return Observation(
        "The threshold of 0.5 was assumed, and suits these scores poorly",
        f"The file has no predicted labels, so the scores were cut at 0.5. There {effect}. Recall, precision, F1 "
        "and accuracy describe that cut, not the model.",
        "Give the threshold that you use with --threshold. Do not reweight or resample the model to suit 0.5: that "
        "distorts its probabilities.",
        gist="the assumed threshold of 0.5 suits them poorly",
    )


@rule("warning")
def labels_near_chance(report: ReportData) -> Observation | None:
    labels = labels_against_chance(report)
    if labels is None or not _only_scores_beat_chance(report):
        return None
    if never_predicted(report) or cut_is_assumed_and_poor(report):  # another finding says it better
        return None
    message = f"{stated(report, labels.metric)}, and guessing gets {share(labels.chance)}."
    advice = "Check the threshold, and that the predicted labels use the same coding as the true ones."
    if labels.clearly_below:
        return Observation(
            "The scores beat guessing, but the predicted labels do worse",
            message,
            advice,
            "critical",
            "its predicted labels do worse than guessing",
        )
    return Observation(
        "The scores beat guessing, but the predicted labels may not",
        message,
        advice,
        gist="its predicted labels may be no better",
    )


@rule("warning")
def class_mostly_missed(report: ReportData) -> Observation | None:
    missed = _mostly_missed(report)
    if not missed or cut_is_assumed_and_poor(report):
        return None
    return Observation(
        f"The model misses most of {names_of(missed)}",
        f"It finds {listing(map(_found, missed), 3)}, where guessing would find {share(_guessing_recall(report))}.",
        "Look at what it answers for them instead. If it is meant to flag only the surest cases, this may be intended.",
        gist=misses(missed[0]),
        parts=[result.label for result in missed],
    )


@rule("note")
def poor_threshold(report: ReportData) -> Observation | None:
    best = _much_better_cut(report)
    if best is None or best.short_threshold is None or cut_is_assumed_and_poor(report):
        return None
    now, reachable = number(report.value("f1") or 0), number(best.metrics["f1"].value or 0)
    return Observation(
        "Another threshold would give a higher F1",
        f"F1 is {now} now, and {reachable} at a threshold of {cut(best.short_threshold, report)}.",
        "F1 knows nothing of your costs, so keep a threshold that was set for them. Otherwise choose one on separate "
        "data: one picked on these rows looks better than it is.",
    )
