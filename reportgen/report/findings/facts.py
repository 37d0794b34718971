"""What several rules, and the verdict, need to know of a report."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.report.records import ClassResult, MetricInfo, ReportData
from reportgen.wording import listing, quote, share

SLACK = 1e-12  # a limit met exactly must not be missed through rounding


def present(report: ReportData) -> list[ClassResult]:
    return [result for result in report.classes if result.support]


def names_of(results: Sequence[ClassResult], last: str = "and") -> str:
    return listing((quote(result.label) for result in results), 3, last)


def averaged(report: ReportData, name: str) -> str:
    """The name of a per-class metric's figure for the whole model."""
    return name if report.task == "binary" else f"{name}_macro"


def stated(report: ReportData, name: str) -> str:
    """Such as 'ROC AUC is 0.512 (95% interval 0.431 to 0.590)'."""
    info, result = report.info(name), report.metrics[name]
    value, low, high = (info.show(part or 0) for part in (result.value, result.low, result.high))
    return f"{info.spoken(capital=True)} is {value} ({share(report.confidence)} interval {low} to {high})"


def odds(label: ClassResult) -> float:
    return round(max(label.share, 1 - label.share) / min(label.share, 1 - label.share), 9)


def imbalance(report: ReportData) -> float:
    """How many times the largest class exceeds the smallest; for labels, the same of having and lacking one."""
    if report.task == "multilabel":
        return max((odds(result) for result in present(report) if result.share < 1), default=1)
    sizes = [result.support for result in present(report)]
    return max(sizes) / min(sizes)


def is_imbalanced(report: ReportData) -> bool:
    return imbalance(report) >= report.limits.imbalance


def shortfall(value: float, info: MetricInfo) -> float:
    """How far a figure is from perfect: 1 − value, or a loss itself."""
    return value if info.better == "lower" else 1 - value


def loses_a_fifth(value: float, before: float, info: MetricInfo) -> bool:
    """Near zero, a figure can vanish while its shortfall hardly moves."""
    return info.better == "higher" and value < 0.8 * before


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
    if report.task == "multilabel":
        return _test(report, "balanced_accuracy_macro", 0.5)
    # Guessing gets nothing on the rows that a model declines, so it is judged against guessing on the same share.
    answered = [1 - result.unanswered / result.support for result in present(report)]
    return _test(report, "balanced_accuracy", sum(answered) / len(answered) ** 2 if len(answered) > 1 else 1)


def against_chance(report: ReportData) -> ChanceTest | None:
    """By the scores where there are some, and otherwise by the labels."""
    auc = averaged(report, "roc_auc")
    if report.value(auc) is None:
        return labels_against_chance(report)
    return _test(report, auc, 0.5)
