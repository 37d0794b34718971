"""Findings: rules that read a report and say, with its own numbers, what a reader must know."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.errors import ReportError, suggestion
from reportgen.options import Severity
from reportgen.report.records import ClassResult, Estimate, Finding, ReportData
from reportgen.wording import count, counted, listing, number, p_value, plain, quote, share

SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "note")
Said = tuple[str, str, str] | None  # title, message, advice
Check = Callable[[ReportData], Said]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    check: Check


RULES: list[Rule] = []


def rule(severity: Severity) -> Callable[[Check], Check]:
    """Register a rule, whose code is its function's name."""

    def register(check: Check) -> Check:
        RULES.append(Rule(check.__name__.replace("_", "-"), severity, check))
        return check

    return register


def check_codes(codes: tuple[str, ...]) -> None:
    known = [each.code for each in RULES]
    for code in codes:
        if code not in known:
            raise ReportError(
                f"There is no finding {quote(code)} (given to --ignore). {suggestion(code, known, 'codes')}"
            )


def findings_of(report: ReportData, ignored: tuple[str, ...]) -> list[Finding]:
    found = [
        Finding(
            code=each.code,
            severity=each.severity,
            title=said[0],
            message=said[1],
            advice=said[2],
            acknowledged=each.code in ignored,
        )
        for each in RULES
        if (said := each.check(report))
    ]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def present(report: ReportData) -> list[ClassResult]:
    return [result for result in report.classes if result.support]


def imbalance(report: ReportData) -> float:
    """How many times the largest class exceeds the smallest; for labels, the same of having and lacking one."""
    if report.task == "multilabel":
        return max((_odds(result) for result in present(report) if result.share < 1), default=1)
    sizes = [result.support for result in present(report)]
    return max(sizes) / min(sizes)


def _odds(label: ClassResult) -> float:
    return round(max(label.share, 1 - label.share) / min(label.share, 1 - label.share), 9)


def is_imbalanced(report: ReportData) -> bool:
    return imbalance(report) >= report.limits.imbalance


def _names(results: list[ClassResult], last: str = "and") -> str:
    return listing((quote(result.label) for result in results), 3, last)


def _averaged(report: ReportData, name: str) -> str:
    return name if report.task == "binary" else f"{name}_macro"


def _stated(report: ReportData, name: str) -> str:
    """Such as 'ROC AUC is 0.512 (95% interval 0.431 to 0.590)'."""
    info, result = report.info(name), report.metrics[name]
    value, low, high = (info.show(part or 0) for part in (result.value, result.low, result.high))
    return f"{info.spoken(capital=True)} is {value} ({share(report.confidence)} interval {low} to {high})"


def _better_metrics(report: ReportData) -> str:
    names = ["recall", "balanced accuracy"] if report.task == "binary" else ["each class's recall", "macro F1"]
    if report.value(_averaged(report, "average_precision")) is not None:
        names = [*(names if "accuracy" in report.metrics else []), "average precision"]
    return listing(names)


def _against_chance(report: ReportData, by_labels: bool = False) -> tuple[str, Estimate, float] | None:
    """The metric that says whether the model beats chance, and what chance gets."""
    if report.value(name := _averaged(report, "roc_auc")) is not None and not by_labels:
        chance = 0.5
    elif report.task == "multilabel":
        name, chance = "balanced_accuracy_macro", 0.5
    else:
        name, chance = "balanced_accuracy", 1 / len(present(report))
    result = report.metrics.get(name)
    return (name, result, chance) if result and result.low is not None and chance < 1 else None


@rule("critical")
def class_never_predicted(report: ReportData) -> Said:
    missed = [result for result in present(report) if result.counts and not result.counts.tp + result.counts.fp]
    if not missed:
        return None
    rows = sum(result.rows for result in missed)
    remedy = "Lower the threshold, or retrain" if report.curves.sweep else "Retrain"
    return (
        f"The model never predicts {_names(missed, 'or')}",
        f"{counted(rows, 'row belongs', 'rows belong')} to {_names(missed, 'or')}, and the model finds none.",
        f"{remedy} with class weights or more examples.",
    )


@rule("critical")
def worse_than_random(report: ReportData) -> Said:
    if not (judged := _against_chance(report)) or (judged[1].high or 0) >= judged[2] - 1e-12:
        return None
    name, _, chance = judged
    cause = "the score is another class's" if name.startswith("roc_auc") else "the labels are swapped"
    return (
        "The model does worse than guessing",
        f"{_stated(report, name)}, clearly under the {report.info(name).show(chance)} that guessing gets.",
        f"Perhaps {cause}. Check how the file was read; --score CLASS=COL says whose a score is.",
    )


@rule("critical")
def no_better_than_chance(report: ReportData) -> Said:
    if not (judged := _against_chance(report)):
        return None
    name, result, chance = judged
    if not (result.low or 0) - 1e-12 <= chance <= (result.high or 0) + 1e-12:
        return None
    return (
        "The model cannot be told apart from guessing",
        f"{_stated(report, name)}, and guessing gets {report.info(name).show(chance)}.",
        "Improve the model, or evaluate on more rows if the interval is wide.",
    )


@rule("warning")
def labels_near_chance(report: ReportData) -> Said:
    scores, labels = _against_chance(report), _against_chance(report, by_labels=True)
    if not scores or not labels or (scores[1].low or 0) <= scores[2] or (labels[1].low or 0) > labels[2]:
        return None
    if class_never_predicted(report):  # which says it better
        return None
    return (
        "The scores beat guessing, but the predicted labels may not",
        f"{_stated(report, labels[0])}, and guessing gets {share(labels[2])}.",
        "Check the threshold, and that the predicted labels use the same coding as the true ones.",
    )


@rule("warning")
def class_mostly_missed(report: ReportData) -> Said:
    if is_imbalanced(report):  # accuracy-misleading says it there
        return None
    guessing = 1 / (2 if report.task == "multilabel" else len(report.classes))
    missed = [
        (result.counts.tp, result)
        for result in present(report)
        if result.counts and result.counts.tp + result.counts.fp and (result.metrics["recall"].high or 0) < guessing / 2
    ]
    if not missed:
        return None
    cases = (f"{count(found)} of {count(result.support)} {quote(result.label)} rows" for found, result in missed)
    return (
        f"The model misses most of {_names([result for _, result in missed])}",
        f"It finds {listing(cases, 3)}, where guessing would find {share(guessing)}.",
        "Check the threshold, and which class it predicts for them instead.",
    )


@rule("warning")
def regression(report: ReportData) -> Said:
    if not report.comparison or not report.comparison.worse:
        return None
    changes = []
    for name in report.comparison.worse:
        info, before = report.info(name), report.comparison.baseline_metrics[name].value or 0
        changes.append(f"{info.spoken()} from {info.show(before)} to {info.show(report.value(name) or 0)}")
    return (
        "Worse than the baseline",
        f"Against {quote(report.comparison.baseline)}, these moved by more than chance explains: {listing(changes)}.",
        "Look at what changed, class by class, before replacing the baseline.",
    )


@rule("warning")
def accuracy_misleading(report: ReportData) -> Said:
    accuracy = report.metrics.get("accuracy")
    if not is_imbalanced(report) or not accuracy or accuracy.value is None or accuracy.trivial is None:
        return None
    worst = min(present(report), key=lambda result: result.metrics["recall"].value or 0)
    recall = worst.metrics["recall"].value or 0
    majority = quote(max(report.classes, key=lambda result: result.support).label)
    always = "always giving the commonest answer" if report.task == "multilabel" else f"always answering {majority}"
    found = f"only {share(recall)}" if recall else "none"
    stated, trivial = f"Its {share(accuracy.value)} accuracy", share(accuracy.trivial)
    if abs(accuracy.value - accuracy.trivial) < 1e-12:
        message = f"{stated} is what {always} gets."
    elif accuracy.value < accuracy.trivial:
        message = f"{stated} is below the {trivial} that {always} gets."
    elif (accuracy.low or 0) <= accuracy.trivial:
        message = f"{stated} cannot be told apart from the {trivial} that {always} gets."
    elif accuracy.value - recall >= report.limits.recall_gap - 1e-12:
        message = f"{stated} hides that it finds {found} of {quote(worst.label)}; {always} gets {trivial}."
    else:
        return None
    return "Accuracy flatters this model", message, f"Read {_better_metrics(report)} instead."


@rule("warning")
def class_imbalance(report: ReportData) -> Said:
    if not is_imbalanced(report):
        return None
    ratio, limits = imbalance(report), report.limits
    degree = (
        "extremely " if ratio >= limits.extreme_imbalance else "strongly " if ratio >= limits.strong_imbalance else ""
    )
    times = count(round(ratio, 1 if ratio < 10 else 0))
    if report.task == "multilabel":
        uneven = sorted((r for r in present(report) if r.share < 1 and _odds(r) >= limits.imbalance), key=_odds)
        shares = listing((f"{quote(result.label)} on {share(result.share)}" for result in reversed(uneven)), 3)
        subject = "labels"
        message = (
            f"{len(uneven)} of {len(report.classes)} labels are imbalanced, by up to {times} to 1: {shares} of rows."
        )
    else:
        ordered = sorted(present(report), key=lambda result: result.support)
        rare, common, subject = ordered[0], ordered[-1], "classes"
        message = (
            f"{quote(common.label)} outnumbers {quote(rare.label)} {times} to 1: {count(common.support)} against "
            f"{count(rare.support)}, so {quote(rare.label)} is {share(rare.share)} of the data."
        )
    return (f"The {subject} are {degree}imbalanced", message, f"Judge by {_better_metrics(report)}, not by accuracy.")


@rule("warning")
def slice_gap(report: ReportData) -> Said:
    if not report.slice_gaps:
        return None
    groups = list(dict.fromkeys(gap.group for gap in report.slice_gaps))
    clearest = [next(gap for gap in report.slice_gaps if gap.group == group) for group in groups[:2]]
    cases = [
        f"{quote(gap.group)} has {info.spoken()} {info.show(gap.value)} against {info.show(gap.others)} elsewhere "
        f"(adjusted p {'' if gap.p_value < 0.001 else '= '}{p_value(gap.p_value)})"
        for gap in clearest
        for info in [report.info(gap.metric)]
    ]
    return (
        f"The model does worse for {counted(len(groups), 'group')}",
        f"{'; '.join(cases)}.",
        "Find the cause, and decide whether the gap is acceptable for this use.",
    )


@rule("warning")
def few_examples(report: ReportData) -> Said:
    judged = report.classes if report.task == "binary" else [result for result in report.classes if result.rows]
    few = sorted((r for r in judged if r.examples < report.limits.few_examples), key=lambda result: result.examples)
    if not few:
        return None
    fewest, recall = few[0], few[0].metrics.get("recall")
    has = "has" if fewest.examples == fewest.rows else "counts, with its weights, as"
    message = f"{quote(fewest.label)} {has} {'only ' + counted(fewest.examples, 'row') if fewest.rows else 'no rows'}"
    if recall and recall.low is not None and recall.high is not None:
        message += f", so its recall could be anywhere from {share(recall.low)} to {share(recall.high)}"
    if len(few) > 1:
        others = counted(len(few) - 1, "other class has", "other classes have")
        message += f". {others} under {report.limits.few_examples} rows too"
    if fewest.examples < report.limits.very_few_examples:
        return (
            "Far too few examples to judge",
            f"{message}.",
            "Treat these figures as a first look, and collect more.",
        )
    return (
        "Few examples, so the figures are rough",
        f"{message}.",
        "Quote the intervals, and collect more if you can.",
    )


@rule("warning")
def roc_flatters(report: ReportData) -> Said:
    auc, precision = (report.value(_averaged(report, name)) for name in ("roc_auc", "average_precision"))
    limits = report.limits
    if auc is None or precision is None or auc < limits.flattering_auc or precision >= limits.low_average_precision:
        return None
    average = "" if report.task == "binary" else "Macro "
    return (
        "ROC AUC flatters this model",
        f"{average}ROC AUC is {number(auc)}, but {average.lower()}average precision is only {number(precision)}: "
        "a small rate of false alarms still outnumbers the rare positives.",
        "Read the precision-recall curve instead.",
    )


@rule("warning")
def miscalibrated(report: ReportData) -> Said:
    judged = [(r.label, r.metrics, r.share) for r in report.classes]
    if report.task != "multilabel":
        judged = [("", report.metrics, report.classes[1].share if report.task == "binary" else 0.5)]
    for label, metrics, rate in judged:
        error = metrics.get("ece")
        # An error of one point matters where the event itself happens once in a hundred.
        matters = report.limits.calibration_error * (min(1, 4 * min(rate, 1 - rate)) or 1)
        if error is None or error.value is None or error.value < matters:
            continue
        # Three standard errors, because several tests are made.
        level, slope = (
            ((fit.value - ideal) / fit.standard_error if fit.value is not None and fit.standard_error else 0)
            for fit, ideal in ((metrics["calibration_intercept"], 0), (metrics["calibration_slope"], 1))
        )
        if max(abs(level), abs(slope)) < 3 and not (error.low or 0) > 0:
            continue
        if abs(level) >= max(abs(slope), 3):
            how = f" They run too {'low' if level > 0 else 'high'}."
        else:
            how = f" They are too {'timid' if slope > 0 else 'extreme'}." if abs(slope) >= 3 else ""
        return (
            "The probabilities are not what they claim",
            f"Stated probabilities{f' of {quote(label)}' if label else ''} miss the observed rates by "
            f"{number(error.value)} on average.{how}",
            "Recalibrate on held-out data before reading them as risks.",
        )
    return None


@rule("warning")
def rows_dropped(report: ReportData) -> Said:
    dropped = report.reading.rows_dropped
    if not dropped:
        return None
    total = sum(dropped.values())
    reasons = listing(f"{rows:,} with {reason}" for reason, rows in dropped.items())
    return (
        f"{counted(total, 'row was', 'rows were')} left out",
        f"Of {total + report.rows:,} rows, {share(total / (total + report.rows))} could not be evaluated: {reasons}.",
        "Find out why. If the hard cases are the missing ones, these figures are too good.",
    )


@rule("warning")
def lookalike_labels(report: ReportData) -> Said:
    if not report.reading.lookalikes:
        return None
    groups = listing((" / ".join(map(quote, group[:4])) for group in report.reading.lookalikes), 3)
    return (
        "Some classes look like one class spelt two ways",
        f"These differ only in case or punctuation, and were kept apart: {groups}.",
        "If they are the same, spell them one way in the file.",
    )


@rule("warning")
def repeated_ids(report: ReportData) -> Said:
    if not report.reading.repeated_ids:
        return None
    return (
        "Ids repeat",
        f"{counted(report.reading.repeated_ids, 'row has', 'rows have')} the id of an earlier row. "
        "Intervals take rows to be independent, so repeats make them too narrow.",
        "Remove duplicates, or pick one run with --where.",
    )


@rule("note")
def poor_threshold(report: ReportData) -> Said:
    best, now = report.point("best-f1"), report.metrics.get("f1")
    if not best or not now or best.short_threshold is None or (report.metrics["roc_auc"].low or 0) <= 0.5:
        return None
    reachable = best.metrics["f1"].value or 0
    if reachable - (now.value or 0) < report.limits.threshold_gain or reachable <= (now.high or 0):
        return None
    return (
        "Another threshold would do better",
        f"F1 is {number(now.value or 0)} now, and {number(reachable)} at a threshold of {plain(best.short_threshold)}.",
        "Choose a threshold on separate data: one picked on these rows looks better than it is.",
    )


@rule("note")
def suspiciously_perfect(report: ReportData) -> Said:
    for name in (_averaged(report, "roc_auc"), "balanced_accuracy", "balanced_accuracy_macro"):
        value = report.value(name)
        if value is not None and value >= report.limits.perfect and len(present(report)) > 1:
            info = report.info(name)
            return (
                "The result is suspiciously good",
                f"{info.spoken(capital=True)} is {info.show(value)} on {counted(report.rows, 'row')}.",
                "Check that the truth has not leaked into the features, and that the model never saw these rows.",
            )
    return None


@rule("note")
def scores_not_probabilities(report: ReportData) -> Said:
    reading = report.reading
    if reading.score_range and not reading.probabilities:
        low, high = (f"{end:.4g}" for end in reading.score_range)
        remedy = "" if "accuracy" in report.metrics else ", and give --threshold for the label metrics"
        return (
            "The scores are not probabilities",
            f"They run from {low} to {high}, so they are used to rank the rows and nothing is rescaled.",
            f"Save probabilities for log loss and calibration{remedy}.",
        )
    if reading.rows_not_summing_to_one:
        return (
            "The probabilities do not sum to 1",
            f"In {counted(reading.rows_not_summing_to_one, 'row')} the sum is off by more than rounding explains. "
            "Nothing was rescaled, so log loss, Brier score and calibration may mislead.",
            "Check that no class's column is missing, and normalise the rows.",
        )
    return None


@rule("note")
def unseen_class(report: ReportData) -> Said:
    unseen = [result for result in report.classes if not result.rows]
    if not unseen:
        return None
    predicted = sum(result.counts.fp for result in unseen if result.counts)
    return (
        f"No row belongs to {_names(unseen, 'or')}",
        f"This data cannot show whether the model finds {'that class' if len(unseen) == 1 else 'those classes'}"
        + (f", which it predicts {counted(predicted, 'time')}." if predicted else "."),
        "Add examples, or check the labels' spelling.",
    )
