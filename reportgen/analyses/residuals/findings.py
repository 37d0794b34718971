"""Does a regression's good figure flatter it?"""

import math
from collections import Counter

from reportgen.analyses.residuals import Extremes, Residuals
from reportgen.records import Metrics, PartGap, PartKind
from reportgen.report.findings.facts import NAMED_PARTS, against_chance, names_of, never_predicted, steady_bias_in
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import capitalised, count, counted, listing, number, quantity, share

_RANKS_WELL = 0.5
_SPELLS = 0.3  # an autocorrelation that nearly doubles the variance of a mean
_MOST = 0.5
_LEAST_ROWS = 30
_LEAST_EXTREMES = 10
# A sound model draws every extreme towards the middle. With normal errors, theirs are at most 3.1 times the others'.
_FAR_WORSE, _SHORT_BY = 3.5, 1 / 3


def _residuals(report: ReportData) -> Residuals:
    assert report.residuals is not None
    return report.residuals


@rule("warning", tasks=("regression",))
def worse_than_previous_value(report: ReportData) -> Observation | None:
    previous = _residuals(report).previous_value
    if previous is None or previous.difference.high is None or previous.difference.high < 0:
        return None
    own, theirs = quantity(previous.mae + (previous.difference.value or 0)), quantity(previous.mae)
    message = f"Repeating the previous date's true value is off by {theirs} on average, and the model by {own}."
    advice = (
        "A series that moves slowly makes any R² look good. If the previous value is known when you predict, that is "
        "the forecast to beat."
    )
    if (previous.difference.low or 0) > 0:
        title, gist = "The model does worse than repeating the previous value", f"is off by only {theirs}"
    else:
        title, gist = "The model is not shown to beat repeating the previous value", f"is off by {theirs}"
    return Observation(title, message, advice, gist=f"repeating the previous value {gist}")


def _off_by(bias: float) -> str:
    return f"{quantity(abs(bias))} too {'high' if bias > 0 else 'low'}"


def _on_a_scale(bias: float, report: ReportData) -> Observation:
    ranks, message = report.metrics["spearman"], f"It rates {_off_by(bias)} on average"
    advice = "Check that the model is given the same scale as those who labelled the rows."
    if unsaid := never_predicted(report):
        message += f", and never answers {names_of(unsaid, 'or')}"
    if ranks.value is not None and (ranks.low or 0) > _RANKS_WELL:
        message += f". Yet it orders the rows well: the rank correlation is {number(ranks.value)}"
        advice = "Map its answers onto the scale, on separate data, and evaluate it again."
    return Observation(
        f"The model rates too {'high' if bias > 0 else 'low'}",
        f"{message}.",
        advice,
        gist=f"it rates {_off_by(bias)} on average",
    )


def _biased_parts(report: ReportData) -> list[PartGap]:
    """From the largest bias down. Where periods are many and short, spans of them are asked too."""
    parts: list[tuple[PartKind, str, Metrics]] = [
        ("group", group.label, group.metrics) for group in report.slices if not group.small
    ]
    for period in (*report.periods, *(report.over_time.spans if report.over_time else ())):
        if period.rows - period.unlabelled >= report.limits.small_group:
            label = period.label if period.periods == 1 else f"the {period.periods:,} periods from {period.label}"
            parts.append(("period", label, period.settled))
    gaps = [
        PartGap(kind=kind, label=label, metric="bias", value=bias, against=0)
        for kind, label, metrics in parts
        if (bias := steady_bias_in(metrics, len(parts), report))
    ]
    return sorted(gaps, key=lambda gap: -abs(gap.value))


@rule("warning", tasks=("regression", "multiclass"))
def steady_bias(report: ReportData) -> Observation | None:
    if bias := steady_bias_in(report.metrics, 1, report):
        if report.scale:
            return _on_a_scale(bias, report)
        return Observation(
            f"The predictions are too {'high' if bias > 0 else 'low'}",
            f"They are {_off_by(bias)} on average, where the mean absolute error is "
            f"{quantity(report.value('mae') or 0)}. Such errors do not cancel in a total.",
            "Find the cause, such as a transformed target or a shift since training. A model of the median or of a "
            "quantile has a bias by design.",
            gist=f"it predicts {_off_by(bias)} on average",
        )
    biased = _biased_parts(report)
    if not biased:
        return None
    cases = [f"{_off_by(gap.value)} {gap.where}" for gap in biased[:NAMED_PARTS]]
    kinds = listing(counted(parts, kind) for kind, parts in Counter(gap.kind for gap in biased).items())
    return Observation(
        f"The predictions are steadily off in {kinds}",
        f"On average they are {'; '.join(cases)}. The overall bias hides that.",
        "Find out what the model lacks there before you use its predictions to compare or total such rows.",
        gist=f"it predicts {cases[0]}",
        parts=[gap.label for gap in biased],
    )


def _is_badly_missed(extremes: Extremes, median: float) -> bool:
    falls_short = (extremes.truth - extremes.predicted) / (extremes.truth - median) >= _SHORT_BY
    return extremes.rows >= _LEAST_EXTREMES and falls_short and extremes.mae >= _FAR_WORSE * extremes.mae_of_others


@rule("warning", tasks=("regression",))
def extremes_missed(report: ReportData) -> Observation | None:
    residuals, skill = _residuals(report), against_chance(report)
    if skill is None or not skill.clearly_above:  # there is no good figure to flatter
        return None
    missed = [each for each in residuals.extremes if _is_badly_missed(each, residuals.target.median)]
    if not missed:
        return None
    worst = max(missed, key=lambda each: each.mae)
    truth, predicted = map(residuals.target.show, (worst.truth, worst.predicted))
    clause = f"the {count(worst.rows)} {worst.label} values average {truth}, and it predicts {predicted} for them"
    return Observation(
        f"The model misses the {worst.label} values badly",
        f"{capitalised(clause)}. It is off by {quantity(worst.mae)} there, and by {quantity(worst.mae_of_others)} "
        "elsewhere.",
        "Do not use it to foresee such cases. Do not stretch its predictions either: if they cannot be told from the "
        "inputs, that only adds error.",
        gist=clause,
    )


@rule("warning", "evidence", tasks=("regression",))
def outlying_errors(report: ReportData) -> Observation | None:
    largest = _residuals(report).largest
    if largest is None or largest.share < _MOST or report.rows < _LEAST_ROWS:
        return None
    rows = f"{count(largest.rows)} of {count(report.rows)} rows {'carries' if largest.rows == 1 else 'carry'}"
    clause = f"{rows} {share(largest.share)} of the squared error"
    if report.rows > largest.rows / 0.005:  # the hundredth is by weight
        clause = f"the largest 1% of the errors make {share(largest.share)} of the squared error"
    return Observation(
        "A few rows carry most of the error",
        f"{capitalised(clause)}. RMSE is {quantity(report.value('rmse') or 0)} with them, and "
        f"{quantity(largest.rmse_of_others)} without. Its interval and that of R² may then be too narrow.",
        "Go by the mean absolute error, and look at the largest errors. Leave a row out only if its data is wrong.",
        gist=clause,
    )


@rule("warning", "evidence", tasks=("regression",))
def errors_in_spells(report: ReportData) -> Observation | None:
    series = _residuals(report).previous_value
    if series is None or series.autocorrelation is None or report.clusters:
        return None
    if series.autocorrelation < max(_SPELLS, 3 / math.sqrt(series.rows)):
        return None
    return Observation(
        "The errors run in spells, so the intervals are too narrow",
        f"Each date's error has a correlation of {series.autocorrelation:.2f} with the one before. Intervals and "
        "tests here take the errors to be independent.",
        "Give --cluster a column of weeks or months, each longer than a spell.",
    )


@rule("warning", "data", tasks=("regression",))
def mostly_one_value(report: ReportData) -> Observation | None:
    target = _residuals(report).target
    if target.share_at_median <= _MOST or target.lowest == target.highest or report.rows < _LEAST_ROWS:
        return None
    value = f"{target.median:,.15g}".replace("-", "−")
    clause = f"{share(target.share_at_median)} of the true values are {value}"
    return Observation(
        f"The target is mostly {value}",
        f"{capitalised(clause)}, so always answering that is off by only "
        f"{quantity(report.metrics['mae'].trivial or 0)} on average, and mostly not at all.",
        f"Judge by RMSE and bias, not by absolute errors. Keep the rows of {value} in: without them, a sound model "
        "looks biased.",
        gist=f"{clause}, so small errors come easily",
    )
