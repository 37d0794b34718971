"""What several rules, and the verdict, need to know of a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.records import SLACK, ClassResult, Estimate, MetricInfo, Metrics, PartGap
from reportgen.report.report import ReportData
from reportgen.report.simultaneous import simultaneous
from reportgen.wording import count, counted, listing, plain, quantity, quote, share

_LARGE_BIAS = 0.25  # of the mean absolute error
_BIAS_LEVEL = 0.005  # for the whole, and again for all the groups together
NAMED_PARTS = 3  # in one message


def present(report: ReportData) -> list[ClassResult]:
    return [result for result in report.classes if result.support]


def never_predicted(report: ReportData) -> list[ClassResult]:
    return [result for result in present(report) if result.counts and not result.counts.tp + result.counts.fp]


def names_of(results: Sequence[ClassResult], last: str = "and") -> str:
    return listing((quote(result.label) for result in results), 3, last)


def averaged(report: ReportData, name: str) -> str:
    """The name of a per-class metric's figure for the whole model."""
    return name if report.task == "binary" else f"{name}_macro"


def with_interval(result: Estimate, metric: str, report: ReportData) -> str:
    """Such as '0.512 (95% interval 0.431 to 0.590)'."""
    value, low, high = (report.info(metric).show(part or 0) for part in (result.value, result.low, result.high))
    return f"{value} ({share(report.confidence)} interval {low} to {high})"


def stated(report: ReportData, name: str) -> str:
    return f"{report.info(name).spoken(capital=True)} is {with_interval(report.metrics[name], name, report)}"


def where_all(gaps: Sequence[PartGap]) -> str:
    """Such as "in 2025-03, for 'cat' and 2 more"."""
    return listing((gap.where for gap in gaps), 2)


def beyond_the_named(gaps: Sequence[PartGap], start: str) -> str:
    """A further sentence that counts the parts for which a message has no room."""
    return f" {start} in {counted(len(gaps) - NAMED_PARTS, 'more part')}." if gaps[NAMED_PARTS:] else ""


def odds(label: ClassResult) -> float:
    return round(max(label.share, 1 - label.share) / min(label.share, 1 - label.share), 9)


def imbalance(report: ReportData) -> float:
    """How many times the largest class exceeds the smallest; for labels, the same of having and lacking one."""
    if report.task == "multilabel":
        return max((odds(result) for result in present(report) if result.share < 1), default=1)
    sizes = [result.support for result in present(report)]
    return max(sizes) / min(sizes) if sizes else 1


def is_imbalanced(report: ReportData) -> bool:
    return imbalance(report) >= report.limits.imbalance


def shortfall(value: float, info: MetricInfo) -> float:
    """How far a figure is from perfect: 1 − value, or a loss itself."""
    return value if info.better == "lower" else 1 - value


def loses_a_fifth(value: float, before: float, info: MetricInfo) -> bool:
    """Near zero, a figure can vanish while its shortfall hardly moves."""
    return info.better == "higher" and value < 0.8 * before


def falls_far_short(value: float, other: float, info: MetricInfo, factor: float) -> bool:
    """Whether it is so many times as far from perfect as the other figure, or has lost a fifth of it."""
    return shortfall(value, info) >= factor * shortfall(other, info) - SLACK or loses_a_fifth(value, other, info)


def is_off_risk(ratio: float, others: float, report: ReportData) -> bool:
    """Whether a part's O:E is far from 1, and from the other parts'. What all of them share is the whole's fault."""
    most = report.limits.group_oe_ratio
    return not 1 / most <= ratio <= most and abs(ratio - others) > report.limits.oe_error * others


def events_against_risks(ratio: float, label: str, report: ReportData) -> str:
    """Such as "there were 14% more 'default' rows than predicted". The ratio is at any stated prevalence."""
    rows, were = f"{quote(label)} rows", "in deployment there would be" if report.deployment else "there were"
    if ratio >= 2:
        return f"{were} {count(round(ratio, 1))} times as many {rows} as predicted"
    gap = f"{abs(ratio - 1):.0%}" if 0.02 <= abs(ratio - 1) <= 0.99 else share(abs(ratio - 1))
    return f"{were} {gap} {'more' if ratio > 1 else 'fewer'} {rows} than predicted"


def steady_bias_in(metrics: Metrics, tests: int, report: ReportData) -> float:
    """0 unless it is beyond chance, and a fair part of the error."""
    if "bias" not in metrics:
        return 0
    bias = simultaneous(metrics["bias"], report.info("bias"), tests, report.confidence, _BIAS_LEVEL)
    if bias.value is None or bias.low is None or bias.high is None or bias.low <= 0 <= bias.high:
        return 0
    return bias.value if abs(bias.value) >= _LARGE_BIAS * (metrics["mae"].value or 0) else 0


def cut(threshold: float, report: ReportData) -> str:
    """A threshold that is safe to paste."""
    flags = f" ({report.threshold_flags} {plain(threshold)})" if report.reading.logits else ""
    return plain(threshold) + flags


def no_promise(report: ReportData) -> str:
    """It follows what held for the rows together, where they have drifted."""
    return f"That promises nothing of new rows, after the drift since {report.drifting_since}: choose on recent ones."


def are_whole(*amounts: float) -> bool:
    """Weights and means over runs give parts of a row, which a sentence had better give as a share."""
    return all(amount == round(amount) for amount in amounts)


def some_rows(part: float, whole: float) -> str:
    """Such as "185 of 359", or "52% of the"."""
    return f"{count(part)} of {count(whole)}" if are_whole(part, whole) else f"{share(part / whole)} of the"


def misses(result: ClassResult) -> str:
    assert result.counts is not None
    return f"it misses {some_rows(result.counts.fn, result.support)} {quote(result.label)} rows"


@dataclass(frozen=True)
class ChanceTest:
    """A metric's interval beside what guessing gets."""

    metric: str
    low: float
    high: float
    chance: float

    @property
    def clearly_below(self) -> bool:
        return self.high < self.chance - SLACK

    @property
    def clearly_above(self) -> bool:
        return self.low > self.chance + SLACK


def _test(report: ReportData, metric: str, chance: float) -> ChanceTest | None:
    result = report.metrics.get(metric)
    if result is None or result.low is None or result.high is None or chance >= 1:
        return None
    return ChanceTest(metric, result.low, result.high, chance)


def labels_against_chance(report: ReportData) -> ChanceTest | None:
    if report.scale:
        return _best_skill(report)
    if report.task == "multilabel":
        return _test(report, "balanced_accuracy_macro", 0.5)
    # Guessing gets nothing on the rows that a model declines, so it is judged against guessing on the same share.
    answered = [1 - result.unanswered / result.support for result in present(report)]
    return _test(report, "balanced_accuracy", sum(answered) / len(answered) ** 2 if len(answered) > 1 else 1)


def _best_skill(report: ReportData) -> ChanceTest | None:
    known = (name for name in report.traits.skills if name in report.metrics)
    tests = filter(None, (_test(report, name, report.metrics[name].trivial or 0) for name in known))
    return max(tests, key=lambda test: (test.clearly_above, not test.clearly_below), default=None)


def typical_error(report: ReportData) -> str:
    """Of a regression, beside a constant's. Squared error serves where only that shows the model's worth."""
    squared = report.metrics["rmse"]
    if (report.value("d2") or 0) <= 0 < (report.value("r2") or 0):
        own, trivial = quantity(squared.value or 0), quantity(squared.trivial or 0)
        return f"its root mean squared error is {own}, against {trivial} for always answering the mean"
    return mean_error(report)


def mean_error(report: ReportData) -> str:
    own, trivial = quantity(report.value("mae") or 0), quantity(report.metrics["mae"].trivial or 0)
    return f"it is off by {own} on average, against {trivial} for always answering the median"


def against_chance(report: ReportData) -> ChanceTest | None:
    """By the scores where there are some, and otherwise by the labels. Without classes, by the task's own skills."""
    if report.traits.skills or not report.classes:
        return _best_skill(report)
    auc = averaged(report, "roc_auc")
    if report.value(auc) is None:
        return labels_against_chance(report)
    return _test(report, auc, 0.5)
