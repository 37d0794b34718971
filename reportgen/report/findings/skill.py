"""Does the model know anything, and can its figures be believed?"""

import math
from statistics import NormalDist

from reportgen.records import SLACK
from reportgen.report.findings.facts import ChanceTest, against_chance, averaged, present, stated, typical_error
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.report.simultaneous import simultaneous
from reportgen.tasks import EVERY_TASK
from reportgen.wording import counted, quote, typed

_TELLING_ALARM = 3  # times the odds


@rule("critical", "evidence")
def truth_may_be_prediction(report: ReportData) -> Observation | None:
    if not report.reading.truth_may_be_prediction:
        return None
    return Observation(
        "The true labels may be the model's own predictions",
        f"In all {counted(report.rows, 'row')}, {report.reading.columns['truth']} is just what the scores give, and "
        "tools use that name for their output. If so, these figures compare the model with itself.",
        "Give the real truth with --truth-file, or if that column is the truth, confirm it with --truth.",
    )


@rule("critical", tasks=EVERY_TASK)
def worse_than_random(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or not test.clearly_below:
        return None
    if not report.classes:
        advice = "Check that the predictions are in the truth's units, and that the rows line up."
    elif report.scale:
        advice = "Check whether the predictions count the scale from its other end."
    elif not test.metric.startswith("roc_auc"):
        advice = "Check whether the predicted labels use the same coding as the true ones."
    elif report.lower_is_positive:
        advice = "If high scores are meant to be positive, drop --lower-is-positive."
    elif report.task == "binary" and not report.reading.probabilities:
        advice = "If low scores are meant to be positive, as on a scorecard, give --lower-is-positive."
    else:
        advice = "Check whether the score is another class's; --score CLASS=COL says whose it is."
    chance, guessing = report.info(test.metric).show(test.chance), report.traits.guessing
    return Observation(
        f"The model does worse than {guessing}",
        f"{stated(report, test.metric)}, clearly under the {chance} that {guessing} gets.",
        f"{advice} Reverse nothing until you know the cause." if report.classes else advice,
        gist=typical_error(report) if report.task == "regression" else f"it does worse than {guessing}",
    )


def _beside_chance(report: ReportData, test: ChanceTest) -> str:
    chance = report.info(test.metric).show(test.chance)
    return f"{stated(report, test.metric)}, and {report.traits.guessing} gets {chance}."


def may_be_luck(report: ReportData) -> bool:
    """Whether it beats guessing by its own interval, and not once its folds or its rivals are allowed for."""
    test = against_chance(report)
    if test is None or not test.clearly_above:
        return False
    error = 1 - report.confidence
    if report.folds:
        # Each fold's model was fitted on the other folds' rows, which doubles the variance of one that knows nothing.
        error = 2 * NormalDist().cdf(math.sqrt(2) * NormalDist().inv_cdf(error / 2))
    found, info = report.metrics[test.metric], report.info(test.metric)
    widened = simultaneous(found, info, report.best_of, report.confidence, error)
    return widened.low is not None and widened.low <= test.chance + SLACK


@rule("critical", tasks=EVERY_TASK)
def no_better_than_chance(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or test.clearly_below:
        return None
    if may_be_luck(report) and report.best_of == 1:
        return Observation(
            f"The model cannot be told apart from {report.traits.guessing}",
            f"{_beside_chance(report, test)} But the folds' models share training rows, and an interval that allows "
            f"for that includes {report.traits.guessing}.",
            "Evaluate it on more rows, or on rows that no fold was trained on.",
            gist="across folds, so small an edge could be luck",
        )
    if may_be_luck(report):
        return Observation(
            "The model cannot be told apart from a lucky guess",
            f"{_beside_chance(report, test)} But it was picked as the best of {report.best_of:,} on these rows, and an "
            f"interval that allows for that includes {report.traits.guessing}.",
            "Evaluate it on rows that had no part in choosing it.",
            gist=f"the best of {report.best_of:,} guesses could do as well by luck",
        )
    if test.clearly_above:
        return None
    return Observation(
        f"The model cannot be told apart from {report.traits.guessing}",
        _beside_chance(report, test),
        "If the interval is wide, evaluate on more rows. If not, check that the rows line up with their truth.",
        gist=f"it cannot be told apart from {report.traits.guessing}",
    )


@rule("warning", "evidence", needs_truth=False)
def dependent_rows(report: ReportData) -> Observation | None:
    repeated = report.reading.repeated_subjects
    if repeated is None:
        return None
    return Observation(
        "Rows repeat their subjects, so the intervals may be too narrow",
        f"The {report.rows:,} rows have only {repeated.subjects:,} different values of {quote(repeated.column)}. "
        "Intervals and tests here take every row to be independent.",
        f"Keep the rows, and give {typed('--cluster', repeated.column)}.",
    )


def _flags_few_but_surely(report: ReportData) -> bool:
    """Such a model has a balanced accuracy near chance, and yet each of its alarms says a lot."""
    odds_factor = report.metrics.get("lr_positive")
    if odds_factor is None:
        return False
    return odds_factor.low is None or odds_factor.low > _TELLING_ALARM


@rule("warning", tasks=EVERY_TASK)
def barely_better_than_chance(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or not test.clearly_above or may_be_luck(report):
        return None
    by_labels = not test.metric.startswith("roc_auc")
    margin = report.limits.barely_better * ((report.value("coverage") or 1) if by_labels else 1)
    if test.high > test.chance + margin + SLACK or (by_labels and _flags_few_but_surely(report)):
        return None
    return Observation(
        f"The model is barely better than {report.traits.guessing}",
        f"{_beside_chance(report, test)} The edge is real, but it is small.",
        "Do not decide single cases by it. Whether so small an edge pays over many depends on your costs.",
    )


@rule("note", "evidence", tasks=EVERY_TASK)
def suspiciously_perfect(report: ReportData) -> Observation | None:
    if (report.classes and len(present(report)) < 2) or report.reading.truth_may_be_prediction:
        return None
    for name in (averaged(report, "roc_auc"), "balanced_accuracy", "balanced_accuracy_macro", *report.traits.skills):
        value = report.value(name)
        if value is not None and value >= report.limits.perfect:
            info = report.info(name)
            return Observation(
                "The result is suspiciously good",
                f"{info.spoken(capital=True)} is {info.show(value)} on {counted(report.rows, 'row')}.",
                "Check that the truth has not leaked into the features, and that the model never saw these rows.",
            )
    return None
