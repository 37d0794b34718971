"""Which changes a document shows, and which way each points."""

from collections.abc import Sequence
from typing import Literal

from reportgen.analyses.comparison import ClassChange
from reportgen.records import ClassResult
from reportgen.report.report import ReportData


def changed_classes(report: ReportData, most: int) -> list[ClassChange]:
    return report.comparison.classes_by_change[:most] if report.comparison else []


def curves_compared(report: ReportData) -> list[tuple[ClassResult, ClassChange]]:
    """The classes whose curves are drawn for both models."""
    own = {result.label: result for result in report.classes}
    pairs = [(own[change.label], change) for change in changed_classes(report, 3)]
    return [(result, change) for result, change in pairs if result.roc and change.roc]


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
    """One metric's own interval must not seem to contradict a verdict that is open, or is of deployment."""
    is_open = report.comparison is not None and report.comparison.verdict == "indistinguishable"
    is_of_the_sample = report.deployment and report.comparison and name not in report.comparison.tested
    return "" if is_open or is_of_the_sample else direction(report, name)


def compared(report: ReportData, names: Sequence[str]) -> list[str]:
    differences = report.comparison.differences if report.comparison else {}
    return [name for name in dict.fromkeys(names) if name in differences]
