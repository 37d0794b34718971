"""The register of rules. One decorated function is one finding."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.errors import ReportError, suggestion
from reportgen.options import Severity
from reportgen.report.records import Finding, ReportData
from reportgen.wording import quote

SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "note")


@dataclass(frozen=True)
class Observation:
    title: str
    message: str
    advice: str  # it must be safe to follow for everyone who may see it
    severity: Severity | None = None  # where it is not the rule's: what is too small to matter is only a note


Observer = Callable[[ReportData], Observation | None]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    observe: Observer
    needs_truth: bool = True


RULES: list[Rule] = []


def rule(severity: Severity, needs_truth: bool = True) -> Callable[[Observer], Observer]:
    """Register a rule, whose code is its function's name."""

    def register(observe: Observer) -> Observer:
        RULES.append(Rule(observe.__name__.replace("_", "-"), severity, observe, needs_truth))
        return observe

    return register


def check_codes(codes: tuple[str, ...]) -> None:
    known = [each.code for each in RULES]
    for code in codes:
        if code not in known:
            hint = suggestion(code, known, "codes")
            raise ReportError(f"There is no finding {quote(code)} (given to --ignore). {hint}")


def findings_of(report: ReportData, ignored: tuple[str, ...]) -> list[Finding]:
    rules = [each for each in RULES if report.classes or not each.needs_truth]
    found = [
        Finding(
            code=each.code,
            severity=seen.severity or each.severity,
            title=seen.title,
            message=seen.message,
            advice=seen.advice,
            acknowledged=each.code in ignored,
        )
        for each in rules
        if (seen := each.observe(report))
    ]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))
