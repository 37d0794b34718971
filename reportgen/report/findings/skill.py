"""Does the model know anything, and can its figures be believed?"""

from reportgen.report.findings.facts import SLACK, against_chance, averaged, present, stated
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import ReportData
from reportgen.wording import counted, quote, typed

_TELLING_ALARM = 3  # times the odds


@rule("critical")
def truth_may_be_prediction(report: ReportData) -> Observation | None:
    if not report.reading.truth_may_be_prediction:
        return None
    return Observation(
        "The true labels may be the model's own predictions",
        f"In all {counted(report.rows, 'row')}, {report.reading.columns['truth']} is just what the scores give, and "
        "tools use that name for their output. If so, these figures compare the model with itself.",
        "Give the real truth with --truth-file, or if that column is the truth, confirm it with --truth.",
    )


@rule("critical")
def worse_than_random(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or not test.clearly_below:
        return None
    if not test.metric.startswith("roc_auc"):
        advice = "Check whether the predicted labels use the same coding as the true ones."
    elif report.lower_is_positive:
        advice = "If high scores are meant to be positive, drop --lower-is-positive."
    elif report.task == "binary" and not report.reading.probabilities:
        advice = "If low scores are meant to be positive, as on a scorecard, give --lower-is-positive."
    else:
        advice = "Check whether the score is another class's; --score CLASS=COL says whose it is."
    guessing = report.info(test.metric).show(test.chance)
    return Observation(
        "The model does worse than guessing",
        f"{stated(report, test.metric)}, clearly under the {guessing} that guessing gets.",
        f"{advice} Reverse nothing until you know the cause.",
    )


@rule("critical")
def no_better_than_chance(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or test.clearly_below or test.clearly_above:
        return None
    return Observation(
        "The model cannot be told apart from guessing",
        f"{stated(report, test.metric)}, and guessing gets {report.info(test.metric).show(test.chance)}.",
        "If the interval is wide, evaluate on more rows. If not, check that the rows line up with their truth.",
    )


@rule("warning", needs_truth=False)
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


@rule("warning")
def barely_better_than_chance(report: ReportData) -> Observation | None:
    test = against_chance(report)
    if test is None or not test.clearly_above:
        return None
    by_labels = not test.metric.startswith("roc_auc")
    margin = report.limits.barely_better * ((report.value("coverage") or 1) if by_labels else 1)
    if test.high > test.chance + margin + SLACK or (by_labels and _flags_few_but_surely(report)):
        return None
    return Observation(
        "The model is barely better than guessing",
        f"{stated(report, test.metric)}, and guessing gets {report.info(test.metric).show(test.chance)}. "
        "The edge is real, but it is small.",
        "Do not decide single cases by it. Whether so small an edge pays over many depends on your costs.",
    )


@rule("note")
def suspiciously_perfect(report: ReportData) -> Observation | None:
    if len(present(report)) < 2 or report.reading.truth_may_be_prediction:
        return None
    for name in (averaged(report, "roc_auc"), "balanced_accuracy", "balanced_accuracy_macro"):
        value = report.value(name)
        if value is not None and value >= report.limits.perfect:
            info = report.info(name)
            return Observation(
                "The result is suspiciously good",
                f"{info.spoken(capital=True)} is {info.show(value)} on {counted(report.rows, 'row')}.",
                "Check that the truth has not leaked into the features, and that the model never saw these rows.",
            )
    return None
