"""What a document shows when there is too much to show. The JSON holds everything."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from reportgen.options import Limits
from reportgen.report.findings import SEVERITIES
from reportgen.report.findings.calibration import miscalibrated_groups
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import (
    ClassChange,
    ClassResult,
    ConfusionCell,
    Estimate,
    Finding,
    Gate,
    Group,
    MetricInfo,
    ReportData,
    split_average,
)
from reportgen.report.records.impact import ImpactGroup

BALANCE_BARS = 20
MATRIX_CLASSES = 14
CURVE_CLASSES = 10
_STATED_ELSEWHERE = ("limits", "name", "title", "seed", "paper")


def _first_value(metrics: Mapping[str, Estimate], names: Iterable[str], otherwise: float) -> float:
    for name in names:
        value = metrics.get(name, Estimate()).value
        if value is not None:
            return value
    return otherwise


def worst_classes(report: ReportData, most: int, by: str = "f1") -> list[ClassResult]:
    """All classes in order if they fit; otherwise the worst, worst first."""
    if len(report.classes) <= most:
        return report.classes

    def place(result: ClassResult) -> tuple[bool, float, float]:
        is_absent = not result.rows
        return is_absent, _first_value(result.metrics, (by, "roc_auc"), math.inf), -result.support

    return sorted(report.classes, key=place)[:most]


def least_calibrated(report: ReportData, most: int) -> list[ClassResult]:
    """All classes in order if they fit; otherwise those whose ratio of observed to expected is furthest from 1."""
    if len(report.classes) <= most:
        return report.classes

    def nearness(result: ClassResult) -> float:
        ratio = _first_value(result.metrics, ["oe_ratio"], 1)
        return ratio if ratio <= 1 else 1 / ratio

    return sorted(report.classes, key=nearness)[:most]


def curve_classes(report: ReportData) -> list[ClassResult]:
    most = CURVE_CLASSES if len(report.classes) <= CURVE_CLASSES else 6
    return [result for result in worst_classes(report, most, "average_precision") if result.roc]


def confused_pairs(report: ReportData, most: int) -> list[ConfusionCell]:
    wrong = (cell for cell in report.confusion if cell.truth != cell.predicted)
    return sorted(wrong, key=lambda cell: (-cell.count, -cell.share))[:most]


def changed_classes(report: ReportData, most: int) -> list[ClassChange]:
    changes = report.comparison.classes if report.comparison else []
    if len(changes) <= most:
        return changes
    return sorted(changes, key=lambda change: -abs(_first_value(change.differences, ("f1", "roc_auc"), 0)))[:most]


def available(report: ReportData, *names: str) -> list[str]:
    return [name for name in names if name in report.metrics]


def class_columns(report: ReportData, *names: str) -> list[str]:
    return [name for name in names if name in report.classes[-1].metrics]


def group_columns(report: ReportData) -> list[str]:
    if report.task != "binary":
        names = ["accuracy", "recall_macro", "precision_macro", "f1_macro", "roc_auc_macro", "ece", "ece_macro"]
    else:
        # A page has room for one calibration figure, and noise inflates a small group's calibration error.
        calibration = "oe_ratio" if "oe_ratio" in report.metrics else "ece"
        names = ["prevalence", "selection_rate", "recall", "fpr", "precision", "roc_auc", calibration]
    return available(report, "coverage", *names)


def other_group_metrics(report: ReportData) -> list[str]:
    """Whatever groups have beyond their table's columns, so that no metric need be named to be seen."""
    columns, names = group_columns(report), []
    for name in glossary_names(report):
        own_or_average = available(report, name, f"{name}_macro")
        names += own_or_average[:1]
    return [name for name in names if name not in columns and any(name in group.metrics for group in report.slices)]


def board_columns(board: Leaderboard) -> list[str]:
    """The ranking metric first. Coverage comes next, since abstentions sway every other column."""
    some_abstain = "coverage" in board.glossary and any("coverage" in entry.metrics for entry in board.models)
    if not some_abstain:
        return board.columns
    return list(dict.fromkeys([*board.columns[:1], "coverage", *board.columns[1:]]))


def slicings(report: ReportData, most: int) -> Iterator[tuple[str, list[Group], int]]:
    """Each slicing's name, the groups to show and how many it has. Groups with a gap are shown first."""
    flagged = {gap.group for gap in report.slice_gaps} | {gap.group for gap in miscalibrated_groups(report)}
    for by in dict.fromkeys(group.by for group in report.slices):
        groups = [group for group in report.slices if group.by == by]
        kept = {group.label for group in sorted(groups, key=lambda g: (g.label not in flagged, -g.rows))[:most]}
        yield by, [group for group in groups if group.label in kept], len(groups)


def group_name(group: Group | ImpactGroup) -> str:
    """'F · 60+' for 'sex=F+age=60+', under a heading that names the columns."""
    if group.label.startswith(f"{group.by}="):
        return group.label.removeprefix(f"{group.by}=")
    first, *others = group.by.split("+")
    name = group.label.removeprefix(f"{first}=")
    for column in others:
        name = name.replace(f"+{column}=", " · ", 1)
    return name


def infos(source: ReportData | Leaderboard, names: Iterable[str]) -> list[MetricInfo]:
    return [source.info(name) for name in names]


def titles(source: ReportData | Leaderboard, names: Iterable[str]) -> list[str]:
    return [info.title for info in infos(source, names)]


def spoken(source: ReportData | Leaderboard, names: Iterable[str]) -> list[str]:
    return [info.spoken() for info in infos(source, names)]


def metric_names(report: ReportData, averaged: bool) -> list[str]:
    """The metrics that have a figure of their own, or else those whose averages mean something."""
    if not averaged:
        return [name for name in report.glossary if name in report.metrics]
    with_direction = [name for name, info in report.glossary.items() if info.better != "neither"]
    return [name for name in with_direction if f"{name}_macro" in report.metrics]


def glossary_names(report: ReportData) -> list[str]:
    # Averaged over classes, prevalence and selection rate say nothing, so only binary reports show them.
    hidden = () if report.task == "binary" else ("prevalence", "selection_rate")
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
    stated = []
    for name, value in sorted(values.items()):
        is_unset = value is None or value is False or value == []
        if is_unset or name in _STATED_ELSEWHERE:
            continue
        text = ", ".join(map(_as_typed, value if isinstance(value, list) else [value]))
        stated.append((name.replace("_", "-"), text))
    return stated


def findings_across(board: Leaderboard) -> list[tuple[Finding, list[str]]]:
    """Each kind of finding at each severity, the most severe first, with the models that have it."""
    kinds: dict[tuple[str, str], tuple[Finding, list[str]]] = {}
    for entry in board.models:
        for finding in entry.findings:
            _, models = kinds.setdefault((finding.code, finding.severity), (finding, []))
            models.append(entry.label)
    return sorted(kinds.values(), key=lambda kind: SEVERITIES.index(kind[0].severity))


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
    merged = imbalance.model_copy(update=both)
    return [merged if finding is accuracy else finding for finding in findings if finding is not imbalance]


def failed_gates(model: ReportData | Entry) -> list[Gate]:
    return [gate for gate in model.gates if not gate.passed]


def is_timed(board: Leaderboard) -> bool:
    return any(entry.training_time or entry.prediction_time for entry in board.ranked)


def curves_compared(report: ReportData) -> list[tuple[ClassResult, ClassChange]]:
    """The classes whose curves are drawn for both models."""
    own = {result.label: result for result in report.classes}
    pairs = [(own[change.label], change) for change in changed_classes(report, 3)]
    return [(result, change) for result, change in pairs if result.roc and change.roc]


def _is_printed(name: str, report: ReportData) -> bool:
    """A binary document leaves averages over its two classes to the JSON."""
    return report.task != "binary" or split_average(name)[1] is None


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
        estimates += [(gap.label, gap.estimate) for gap in report.disparities]
    elif report.comparison:
        estimates += report.comparison.differences.items()
    names: dict[str, list[str]] = {}
    for name, result in estimates:
        if result.method and _is_printed(name, report) and name not in names.setdefault(result.method, []):
            names[result.method].append(name)
    return names


def methods_used(report: ReportData) -> set[str]:
    return {*metrics_by_method(report), *metrics_by_method(report, differences=True)}


def direction(report: ReportData, name: str) -> Literal["better", "worse", ""]:
    """Which way a difference points, if its own interval leaves out zero."""
    result = report.comparison.differences.get(name) if report.comparison else None
    better = report.info(name).better
    if result is None or result.low is None or result.high is None or better == "neither":
        return ""
    includes_zero = result.low <= 1e-12 and result.high >= -1e-12
    if includes_zero:
        return ""
    improves = (result.low > 0) == (better == "higher")
    return "better" if improves else "worse"


def headline_direction(report: ReportData, name: str) -> Literal["better", "worse", ""]:
    """Beside a verdict that finds no difference, one metric's own interval must not seem to contradict it."""
    is_open = report.comparison is not None and report.comparison.verdict == "indistinguishable"
    return "" if is_open else direction(report, name)


def compared(report: ReportData, names: Sequence[str]) -> list[str]:
    differences = report.comparison.differences if report.comparison else {}
    return [name for name in dict.fromkeys(names) if name in differences]
