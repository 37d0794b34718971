"""What a document shows when there is too much to show. The JSON holds everything."""

import math
from collections.abc import Iterable, Mapping, Sequence

from reportgen.options import Limits
from reportgen.records import ClassResult, ConfusionCell, Estimate, Finding, Gate, MetricInfo, split_average
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.report import ReportData

BALANCE_BARS = 20
MATRIX_CLASSES = 14
CURVE_CLASSES = 10
_STATED_ELSEWHERE = ("limits", "name", "title", "seed", "paper")


def first_value(metrics: Mapping[str, Estimate], names: Iterable[str], otherwise: float) -> float:
    for name in names:
        value = metrics.get(name, Estimate()).value
        if value is not None:
            return value
    return otherwise


def worst_classes(report: ReportData, most: int, by: str = "f1") -> list[ClassResult]:
    """All classes in order if they fit; otherwise those that findings name and the worst, worst first."""
    if len(report.classes) <= most:
        return report.classes

    named = report.faults("class")

    def place(result: ClassResult) -> tuple[bool, bool, float, float]:
        is_absent, is_unnamed = not result.rows, result.label not in named
        return is_absent, is_unnamed, first_value(result.metrics, (by, "roc_auc"), math.inf), -result.support

    return sorted(report.classes, key=place)[:most]


def least_calibrated(report: ReportData, most: int) -> list[ClassResult]:
    """All classes in order if they fit; otherwise those whose ratio of observed to expected is furthest from 1."""
    if len(report.classes) <= most:
        return report.classes

    def nearness(result: ClassResult) -> float:
        ratio = first_value(result.metrics, ["oe_ratio"], 1)
        return ratio if ratio <= 1 else 1 / ratio

    return sorted(report.classes, key=nearness)[:most]


def curve_classes(report: ReportData) -> list[ClassResult]:
    most = CURVE_CLASSES if len(report.classes) <= CURVE_CLASSES else 6
    return [result for result in worst_classes(report, most, "average_precision") if result.roc]


def confused_pairs(report: ReportData, most: int) -> list[ConfusionCell]:
    wrong = (cell for cell in report.confusion if cell.truth != cell.predicted)
    return sorted(wrong, key=lambda cell: (-cell.count, -cell.share))[:most]


def available(report: ReportData, *names: str) -> list[str]:
    return [name for name in names if name in report.metrics]


def class_columns(report: ReportData, *names: str) -> list[str]:
    return [name for name in names if report.classes and name in report.classes[-1].metrics]


def infos(source: ReportData | Leaderboard, names: Iterable[str]) -> list[MetricInfo]:
    return [source.info(name) for name in names]


def titles(source: ReportData | Leaderboard, names: Iterable[str]) -> list[str]:
    return [info.title for info in infos(source, names)]


def spoken(source: ReportData | Leaderboard, names: Iterable[str]) -> list[str]:
    return [info.spoken() for info in infos(source, names)]


def _left_to_the_json(report: ReportData) -> set[str]:
    """Metrics that repeat another, or answer a question that nobody asked."""
    names = {gap.label for gap in report.disparities} - {gap.label for gap in report.shown_disparities}
    if not report.speaks_of_gini:
        names.add("gini")
    if report.task != "multilabel":
        names.add("hamming_loss")  # it is the error rate
    if report.pass_or_fail:
        names.add("mean_grade")  # it is the share that passed
    if report.adverse_impact:
        names.discard("impact_ratio")
    return {name for name in names if name not in report.headline and not report.is_gated(name)}


def metric_names(report: ReportData, averaged: bool) -> list[str]:
    """The metrics that have a figure of their own, or else those whose averages mean something."""
    names = glossary_names(report)
    if not averaged:
        return [name for name in names if name in report.metrics]
    return [name for name in names if report.glossary[name].better != "neither" and f"{name}_macro" in report.metrics]


def glossary_names(report: ReportData) -> list[str]:
    hidden = _left_to_the_json(report)
    if report.task != "binary":  # averaged over classes, these say nothing
        hidden |= {"prevalence", "selection_rate"}
    return [name for name in report.glossary if name not in hidden]


def glossary_shown(report: ReportData) -> list[MetricInfo]:
    return [report.glossary[name] for name in glossary_names(report)]


def _as_typed(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def stated_options(report: ReportData) -> list[tuple[str, str]]:
    """The recorded options that have a value, and the limits that differ from their defaults."""
    values = dict(report.provenance.options)
    defaults = Limits.model_validate({})
    values |= {f"limits.{name}": value for name, value in report.limits if value != getattr(defaults, name)}
    if not report.classes:
        values = {name: value for name, value in values.items() if name not in ("beta", "partial_fpr")}
    stated = []
    for name, value in sorted(values.items()):
        is_unset = value is None or value is False or value == []
        if is_unset or name in _STATED_ELSEWHERE:
            continue
        text = ", ".join(map(_as_typed, value if isinstance(value, list) else [value]))
        stated.append((name.replace("_", "-"), text))
    return stated


def finding_blocks(findings: Sequence[Finding]) -> list[Finding]:
    """The two warnings about imbalance have one cause and one remedy, so they are shown as one."""
    by_code = {finding.code: finding for finding in findings}
    accuracy, imbalance = by_code.get("accuracy-misleading"), by_code.get("class-imbalance")
    if accuracy is None or imbalance is None or accuracy.acknowledged != imbalance.acknowledged:
        return list(findings)
    both = {
        "code": f"{imbalance.code}, {accuracy.code}",
        "title": f"{imbalance.title}, so accuracy flatters this model",
        "message": f"{imbalance.message} {accuracy.message}",
    }
    merged = imbalance.having(**both)
    return [merged if finding is accuracy else finding for finding in findings if finding is not imbalance]


def failed_gates(model: ReportData | Entry) -> list[Gate]:
    return [gate for gate in model.gates if not gate.passed]


def _is_printed(name: str, report: ReportData) -> bool:
    """A binary document leaves averages over its two classes to the JSON."""
    metric, average = split_average(name)
    return (report.task != "binary" or average is None) and metric not in _left_to_the_json(report)


def undefined_reasons(report: ReportData) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    for name, result in report.metrics.items():
        if result.undefined and _is_printed(name, report) and split_average(name)[1] != "weighted":
            reasons.setdefault(result.undefined, []).append(report.info(name).spoken())
    return reasons


def metrics_by_method(report: ReportData, differences: bool = False) -> dict[str, list[str]]:
    """For each method of an interval, the metrics that have it; or else those whose differences have it."""
    estimates: list[tuple[str, Estimate]] = []
    if not differences:
        protected = [group for table in report.adverse_impact for group in table.groups]
        tables = [report.metrics, *(each.metrics for each in report.classes[-1:])]
        tables += [point.metrics for point in report.operating_points] + [group.metrics for group in protected]
        estimates += [item for table in tables for item in table.items()]
        estimates += [(gap.label, gap.estimate) for gap in report.shown_disparities]
    elif report.comparison:
        estimates += report.comparison.differences.items()
    names: dict[str, list[str]] = {}
    for name, result in estimates:
        if result.method and _is_printed(name, report) and name not in names.setdefault(result.method, []):
            names[result.method].append(name)
    return names
