"""The register of rules. One decorated function is one finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from reportgen.analyses import ANALYSES
from reportgen.errors import ReportError, suggestion
from reportgen.options import Severity
from reportgen.records import Finding
from reportgen.report.report import ReportData
from reportgen.tasks import WITH_CLASSES, Task
from reportgen.wording import quote

SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "note")


# By harm: what the model does wrong, what limits the evidence, and facts about the data.
About = Literal["model", "evidence", "data"]


@dataclass(frozen=True)
class Observation:
    title: str
    message: str
    advice: str  # it must be safe to follow for everyone who may see it
    severity: Severity | None = None  # where it is not the rule's: what is too small to matter is only a note
    gist: str = ""  # a clause for the first line, in plain words and with the data's numbers; by default, the title
    parts: Sequence[str] = ()  # the labels of the classes, groups or periods that it is about
    unsettled: bool = False  # a note that stands in the way of an all-clear


Observer = Callable[[ReportData], Observation | None]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    observe: Observer
    about: About
    needs_truth: bool
    tasks: tuple[Task, ...]

    def applies_to(self, report: ReportData) -> bool:
        return not self.needs_truth or (report.has_truth and report.task in self.tasks)


_RULES: list[Rule] = []
# Findings of one severity and harm are listed in this order of their subjects, and any other's come last.
_ORDER = (
    "labels",
    "skill",
    "comparison",
    "parts",
    "impact",
    "imbalance",
    "drift",
    "residuals",
    "net_benefit",
    "calibration",
    "groups",
)


def rule(
    severity: Severity, about: About = "model", needs_truth: bool = True, tasks: tuple[Task, ...] = WITH_CLASSES
) -> Callable[[Observer], Observer]:
    """Register a rule, whose code is its function's name. One that needs no truth is for every task."""

    def register(observe: Observer) -> Observer:
        _RULES.append(Rule(observe.__name__.replace("_", "-"), severity, observe, about, needs_truth, tasks))
        return observe

    return register


def _place(rule: Rule) -> tuple[int, int, str]:
    subject = rule.observe.__module__.removesuffix(".findings").rpartition(".")[2]
    return get_args(About).index(rule.about), _ORDER.index(subject) if subject in _ORDER else len(_ORDER), subject


@cache
def rules() -> list[Rule]:
    # Importing these registers their rules.
    from reportgen.report.findings import data, imbalance, labels, scale, skill  # noqa: F401

    for analysis in ANALYSES:
        analysis.load("findings")
    return sorted(_RULES, key=_place)


def check_codes(codes: tuple[str, ...]) -> None:
    known = [each.code for each in rules()]
    for code in codes:
        if code not in known:
            hint = suggestion(code, known, "codes")
            raise ReportError(f"There is no finding {quote(code)} (given to --ignore). {hint}")


def is_about_the_model(finding: Finding) -> bool:
    return any(each.code == finding.code and each.about == "model" for each in rules())


def _clause(title: str) -> str:
    return title if title[:2].isupper() else title[0].lower() + title[1:]


def findings_of(report: ReportData, ignored: tuple[str, ...]) -> list[Finding]:
    applying = [each for each in rules() if each.applies_to(report)]
    found = [
        Finding(
            code=each.code,
            severity=seen.severity or each.severity,
            title=seen.title,
            message=seen.message,
            advice=seen.advice,
            acknowledged=each.code in ignored,
            gist=seen.gist or _clause(seen.title),
            parts=list(seen.parts),
            unsettled=seen.unsettled,
        )
        for each in applying
        if (seen := each.observe(report))
    ]
    return sorted(found, key=lambda finding: (SEVERITIES.index(finding.severity), finding.acknowledged))
