"""What page one says first, and which metrics it leads with."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from reportgen.analyses.comparison import Comparison
from reportgen.analyses.comparison.findings import change_in, change_of, large_changes
from reportgen.analyses.impact.findings import impact_judgement, impact_summary
from reportgen.options import Severity
from reportgen.records import Estimate, Finding, Verdict
from reportgen.report.findings.facts import (
    against_chance,
    are_whole,
    averaged,
    is_imbalanced,
    mean_error,
    misses,
    present,
    typical_error,
)
from reportgen.report.findings.labels import cut_is_assumed_and_poor
from reportgen.report.findings.rules import is_about_the_model
from reportgen.report.findings.skill import may_be_luck
from reportgen.report.report import ReportData
from reportgen.wording import capitalised, count, counted, number, quantity, quote, share

Level = Literal["sound", "caution", "unsound"]
_OF_RISKS = (
    *("roc_auc", "gini", "ks", "oe_ratio", "calibration_slope", "calibration_intercept"),
    *("brier", "deployed_log_loss"),
)
_SPARE = ("specificity", "mcc", "precision_macro", "f1_weighted", "ks", "ece")
_OF_ABSTENTIONS = ("coverage", "answered_accuracy")
_LEAST = 6
_SAID_ALREADY = ("barely-better-than-chance", "regression")  # by the answer itself, and by the comparison
_LONGEST_CLAUSES = 150  # characters; past that, the first line names one thing
_ENOUGH_COVERAGE = 0.8


def headline_of(report: ReportData) -> list[str]:
    """Whoever wrote a metric wants to see it."""
    return [*_built_in_headline(report), *report.own_metrics]


def _built_in_headline(report: ReportData) -> list[str]:
    if not report.has_truth:
        return []
    if report.traits.mean_of_rows:
        return [name for name in report.traits.headline if name in report.metrics]
    if report.is_risk_model:
        return [name for name in _OF_RISKS if name in report.metrics and (name != "gini" or report.speaks_of_gini)]
    names = [name for name in (*report.traits.headline, *_OF_ABSTENTIONS) if name in report.metrics]
    names += [name for name in _SPARE if name in report.metrics and name not in names][: max(_LEAST - len(names), 0)]
    if "accuracy" not in report.metrics:
        return names
    if cut_is_assumed_and_poor(report):
        return sorted([*names, "accuracy"], key=lambda name: report.info(name).family == "labels")
    if is_imbalanced(report) or report.task == "multilabel":
        return [*names, "accuracy"]
    return ["accuracy", *names]


def _manner(report: ReportData) -> str:
    """How the rows were counted, where that is not one by one. It begins a sentence."""
    runs = f"on average over {len(report.repeats):,} runs, " if report.repeats else ""
    return runs if report.effective_rows is None else f"{runs}by weight, "


def _of_scores(report: ReportData) -> str:
    auc = report.value(averaged(report, "roc_auc"))
    if auc is None:
        return "The scores cannot be judged: every row is of one class."
    subject = quote(report.positive) if report.positive else "labelled"
    direction = "below" if report.lower_is_positive else "above"
    return f"It scores a random {subject} row {direction} a random other row {share(auc)} of the time."


def _of_risks(report: ReportData) -> str:
    ratio, events = report.judged_calibration.get("oe_ratio", Estimate()).value, report.classes[1]
    if not ratio:
        return _of_scores(report)
    if report.deployment:
        rate = report.deployment.prevalence
        return f"{_of_scores(report)} At a prevalence of {share(rate)}, its risks average {share(rate / ratio)}."
    its = "Its risks" if report.effective_rows is None else "By weight, its risks"
    expected = events.support / ratio
    expected = round(expected, 1 if expected < 100 else 0)
    return (
        f"{_of_scores(report)} {its} add up to {count(expected)} {quote(events.label)} rows, "
        f"and there were {count(events.support)}."
    )


def _of_two_classes(report: ReportData, it: str, judgement: str) -> str:
    counts, label = report.classes[1].counts, quote(report.classes[1].label)
    assert counts is not None
    alarms = counted(counts.fp, "false alarm") if counts.fp else "no false alarms"
    positives, negatives = counts.tp + counts.fn, counts.fp + counts.tn + counts.unanswered
    if not positives:
        return f"No row belongs to {label}. {it} raises {alarms} on {counted(negatives, 'row')}."
    is_said_already = counts.fn and misses(report.classes[1]) in judgement
    missed = "" if is_said_already else f" and misses {count(counts.fn) if counts.fn else 'none'}"
    found = f"{it} finds {count(counts.tp)} of {count(positives)} {label} rows{missed}, with {alarms}"
    return f"{found} among the other {count(negatives)}." if negatives else f"{found}."


def _of_many_classes(report: ReportData, it: str) -> str:
    kind, right = ("labels", "gets every label right on") if report.task == "multilabel" else ("classes", "is right on")
    text = f"{it} {right} {share(report.value('accuracy') or 0)} of {counted(report.rows, 'row')}, "
    text += f"across {len(report.classes):,} {kind}."
    worst = min(present(report), key=lambda result: result.metrics["recall"].value or 0, default=None)
    if worst and worst.counts and worst.counts.fn:
        found = f"{count(worst.counts.tp)} of {count(worst.support)}"
        if not are_whole(worst.counts.tp, worst.support):
            found = share(worst.counts.tp / worst.support)
        text += f" By recall, it is weakest on {quote(worst.label)}, where it finds {found}."
    return text


def _of_numbers(report: ReportData) -> str:
    median = quantity(report.value("median_absolute_error") or 0)
    text = f"{_manner(report)}half of its predictions are within {median} of the truth."
    if (explained := report.value("r2") or 0) > 0:
        text += f" It explains {share(explained)} of the truth's variance."
    return capitalised(text)


def _of_a_scale(report: ReportData) -> str:
    text = f"it is exactly right on {share(report.value('accuracy') or 0)} of {counted(report.rows, 'row')}"
    if (near := report.value("within_one")) is not None:
        text += f", and within one step on {share(near)}"
    return f"{capitalised(_manner(report) + text)}. {capitalised(mean_error(report))}."


def _marks(report: ReportData) -> str:
    if not report.pass_or_fail:
        return f"{_manner(report)}its mean grade is {number(report.value('mean_grade') or 0)}"
    accuracy = report.value("accuracy") or 0
    if _manner(report):
        return f"{_manner(report)}it is right on {share(accuracy)} of {counted(report.rows, 'row')}"
    return f"it is right on {round(accuracy * report.rows):,} of {counted(report.rows, 'row')} ({share(accuracy)})"


def _has_a_yardstick(report: ReportData) -> bool:
    """A gate on a figure says what is enough. A baseline speaks only for a model that beats it."""
    is_gated = any(map(report.provenance.options.get, ("gate", "slice_gate")))
    return report.task != "graded" or is_gated or bool(report.comparison and report.comparison.better)


def _of_marks(report: ReportData) -> str:
    (name,), sentences = report.traits.headline, []
    result, say = report.metrics[name], report.info(name).say
    if result.low is not None and result.high is not None:
        sentences.append(f"On questions like these, expect {say(result.low)} to {say(result.high)}.")
    if not _has_a_yardstick(report):
        remedy = "give a gate" if report.comparison else "give a gate or a baseline"
        sentences.append(f"Marks do not show what guessing gets, or what is enough: {remedy}.")
    return " ".join(sentences)


def summary_of(report: ReportData, judgement: str) -> str:
    if not report.has_truth:
        return impact_summary(report)
    if report.task == "regression":
        return _of_numbers(report)
    if report.task == "graded":
        return _of_marks(report)
    if report.scale:
        return _of_a_scale(report)
    if report.is_risk_model:
        return _of_risks(report)
    has_auc = report.value(averaged(report, "roc_auc")) is not None
    if "accuracy" not in report.metrics or (has_auc and cut_is_assumed_and_poor(report)):
        return _of_scores(report)
    it = capitalised(f"{_manner(report)}it")
    text = _of_two_classes(report, it, judgement) if report.task == "binary" else _of_many_classes(report, it)
    coverage = report.value("coverage")
    if coverage is not None and coverage < 1:
        text += f" It gives no answer for {share(1 - coverage)} of the rows, and those count as wrong."
    return text


def _open(report: ReportData, severity: Severity) -> list[Finding]:
    return [found for found in report.findings if found.severity == severity and not found.acknowledged]


def _without_shared_start(clause: str, first: str) -> str:
    verb = "it misses "
    return clause.removeprefix(verb) if first.startswith(verb) else clause


def _worst(findings: Sequence[Finding]) -> str:
    """The first of them, and after it the next harm that lies in some other part of the rows."""
    first, *others = findings
    clause = first.clause
    for other in others:
        is_elsewhere = other.parts and not set(other.parts) & set(first.parts)
        if is_elsewhere and other.gist and is_about_the_model(other):
            both = f"{clause}, and {_without_shared_start(other.gist, clause)}"
            return both if len(both) <= _LONGEST_CLAUSES else clause
    return clause


class _Answer(NamedTuple):
    """How the model stands against guessing, where no finding is critical."""

    text: str
    is_praise: bool = True  # so that a fault follows it with "but"
    can_clear: bool = True  # whether it is enough for an all-clear, where there is no fault


def _answer(report: ReportData, warnings: Sequence[Finding]) -> _Answer:
    codes, coverage = {found.code for found in report.findings}, report.value("coverage")
    if report.task == "graded":
        return _Answer(capitalised(_marks(report)), can_clear=_has_a_yardstick(report))
    if "barely-better-than-chance" in codes:
        figures = f": {typical_error(report)}" if report.task == "regression" else ""
        return _Answer(f"Barely better than {report.traits.guessing}{figures}", is_praise=False, can_clear=False)
    if report.task == "regression":
        return _Answer(capitalised(typical_error(report)))
    if coverage is not None and coverage < _ENOUGH_COVERAGE:
        text = f"Better than guessing when it answers, but it answers only {share(coverage)} of the time"
        return _Answer(text, is_praise=False, can_clear=False)
    overall = " overall" if any(found.code == "part-at-chance" for found in warnings) else ""
    if report.is_risk_model and warnings:
        return _Answer(f"It ranks better than guessing{overall}")
    if "assumed-threshold" in codes:
        return _Answer("The scores beat guessing")
    if any(map(is_about_the_model, warnings)):
        return _Answer(f"Better than guessing{overall}")
    return _Answer("Clearly better than guessing")


def _of_unsound(report: ReportData, critical: Sequence[Finding], warnings: Sequence[Finding]) -> str:
    codes = {found.code for found in critical}
    if "truth-may-be-prediction" in codes:
        return "These figures may compare the model with itself"
    if codes == {"no-better-than-chance"}:
        causes = [f": {found.gist}" for found in warnings if found.code == "part-at-chance"]
        if report.task == "regression":
            causes = [f": {typical_error(report)}"]
        if may_be_luck(report):
            causes = [f": {critical[0].gist}"]
        return f"This data does not show that the model works{''.join(causes)}"
    return f"Do not rely on this model as it stands: {_worst(critical)}"


def judgement_of(report: ReportData) -> tuple[Level, str]:
    """What the findings say of the model, whatever its gates and its baseline: the answer, and the worst thing."""
    if not report.has_truth:
        return impact_judgement(report)
    if report.task == "regression" and against_chance(report) is None:
        return "caution", "This data cannot judge the model: its truth has one value"
    if report.classes and len(present(report)) < (1 if report.task == "multilabel" else 2):
        return "caution", "This data cannot judge the model: it has one class"
    warnings = _open(report, "warning")
    # Acknowledging that a model does not work does not make it work.
    if critical := [found for found in report.findings if found.severity == "critical"]:
        return "unsound", _of_unsound(report, critical, warnings)
    unsettled = [found for found in _open(report, "note") if found.unsettled]
    unsaid = [found for found in warnings if found.code not in _SAID_ALREADY]
    answer = _answer(report, unsaid)
    if unsaid or unsettled:
        return "caution", f"{answer.text}, {'but' if answer.is_praise else 'and'} {_worst(unsaid or unsettled)}"
    if warnings or not answer.can_clear:
        return "caution", answer.text
    acknowledged = any(found.severity == "warning" for found in report.findings)
    return "sound", f"{answer.text}, with no {'open ' if acknowledged else ''}warnings"


def _failure(report: ReportData) -> str:
    failed = [gate.clause for gate in report.gates if not gate.passed]
    which = "a gate" if len(failed) == 1 else f"{len(failed)} of {len(report.gates)} gates"
    # A gate on findings comes last, and may only repeat the start of another's clause.
    both = "; ".join([failed[0], *(clause for clause in failed[1:2] if not failed[0].startswith(clause))])
    return f"Failed {which}: {both if len(both) <= _LONGEST_CLAUSES else failed[0]}"


def against_baseline(report: ReportData, comparison: Comparison) -> str:
    """Which is better, with the chief gain and the chief loss that are beyond chance and large enough to matter."""
    elsewhere = " (tested on other data)" if comparison.other_data else ""
    baseline, on_page_one = f"the baseline {quote(comparison.baseline)}{elsewhere}", headline_of(report)

    def place(name: str) -> int:
        return on_page_one.index(name) if name in on_page_one else len(on_page_one)

    better, worse = (
        [change_in(report, name) for name in large_changes(report, sorted(names, key=place))]
        for names in (comparison.better, comparison.worse)
    )
    gains, losses = (
        [change_of(report, part) for part in parts] for parts in (comparison.parts_better, comparison.parts_worse)
    )
    if better and losses and not worse:
        return f"Better than {baseline} overall, but {losses[0]}"
    if worse and gains and not better:
        return f"Worse than {baseline} overall: {worse[0]}, though {gains[0]}"
    if (better or gains) and (worse or losses):
        gain, loss = (better or gains)[0], (losses or worse)[0]
        return f"Better than {baseline} in some ways, and worse in others: {gain}, but {loss}"
    if better or worse:
        in_part = f", and {losses[0]}" if losses else ""
        return f"{'Better' if better else 'Worse'} than {baseline}: {(better or worse)[0]}{in_part}"
    if gains or losses:
        return f"Much like {baseline} overall, but {(gains or losses)[0]}"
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
    level, judgement = judgement_of(report)
    summary = summary_of(report, judgement)
    if report.best_of > 1:
        summary += f" It was picked as the best of {report.best_of:,} on these rows, so expect less on new ones."
    return _led(report, level, judgement, summary)


def lead_of(report: ReportData) -> Verdict:
    """The verdict as every format shows it. Release 0.1 stored the judgement alone, even beside a failed gate."""
    verdict = report.verdict
    assert verdict is not None
    return verdict if verdict.judgement else _led(report, verdict.level, verdict.headline, verdict.summary)
