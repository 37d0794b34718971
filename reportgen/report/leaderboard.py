"""The records of a batch's index. Their JSON is a stored format, like a report's."""

from typing import Literal

from pydantic import Field

from reportgen.options import Paper
from reportgen.records import Difference, Finding, Gate, Line, MetricInfo, Metrics, Record, metric_info
from reportgen.tasks import Task


class Entry(Record):
    """One model. It has no rank if it failed, or cannot be compared with the others."""

    label: str
    rank: int | None = None
    error: str | None = None
    unranked: str | None = Field(default=None, description="Why a model that has a report has no rank.")
    report: str | None = Field(default=None, description="Its reports' path from the index, without an extension.")
    rows: int | None = None
    runs: int | None = Field(default=None, description="The training runs that its figures are means of.")
    metrics: Metrics = {}
    findings: list[Finding] = []
    gates: list[Gate] = []
    passed: bool | None = Field(default=None, description="Whether it passes every gate. Null if there are none.")
    parameters: dict[str, str] = {}
    training_time: str | None = None
    prediction_time: str | None = None
    against_leader: Difference | None = Field(default=None, description="Its p-value has Holm's correction.")
    standing: Literal["leader", "indistinguishable", "behind", "untested"] | None = None
    roc: Line | None = Field(default=None, description="Of the leading models. With many classes, their mean.")
    precision_recall: Line | None = None

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]


def _excludes_zero(difference: Difference) -> bool:
    return (difference.low or 0) * (difference.high or 0) > 0


class Leaderboard(Record):
    format: Literal[1] = 1
    title: str
    created: str
    version: str
    paper: Paper = "a4"
    pdf: bool = False
    task: Task | None = None
    positive: str | None = None
    confidence: float
    rank_by: str | None = None
    rank_reason: str = ""
    threshold_assumed: bool = Field(default=False, description="Some ranked model's scores were cut at 0.5, unasked.")
    columns: list[str] = []
    trivial: dict[str, float] = {}
    sweep: str | None = None
    dataset: str | None = Field(default=None, description="Set when it is one data set's part of a matrix.")
    notes: list[str] = []
    models: list[Entry]
    glossary: dict[str, MetricInfo] = {}

    def info(self, metric: str) -> MetricInfo:
        return metric_info(self.glossary, metric)

    @property
    def ranked(self) -> list[Entry]:
        return [entry for entry in self.models if entry.rank is not None]

    @property
    def shared_warnings(self) -> list[Finding]:
        """Those that every ranked model has in the same words, and that so tell none from another."""
        if len(self.ranked) < 2:
            return []
        shared = set.intersection(*({(each.severity, each.title) for each in entry.findings} for entry in self.ranked))
        return [
            each for each in self.ranked[0].findings if each.severity == "warning" and ("warning", each.title) in shared
        ]

    @property
    def close_calls(self) -> list[Entry]:
        """The models that the test cannot tell from the leader, though their paired interval excludes zero."""
        level = [entry for entry in self.ranked if entry.standing == "indistinguishable"]
        return [entry for entry in level if entry.against_leader and _excludes_zero(entry.against_leader)]

    @property
    def gated(self) -> list[Entry]:
        """The models that were put to the gates."""
        return [entry for entry in self.models if entry.gates]

    @property
    def passing(self) -> list[Entry]:
        """The models that pass every gate, best first."""
        return [entry for entry in self.gated if not entry.failed_gates]

    @property
    def is_complete(self) -> bool:
        """Whether every model got its report."""
        return not any(entry.error for entry in self.models)

    @property
    def passed(self) -> bool:
        """Whether every model passes every gate."""
        return not any(entry.failed_gates for entry in self.models)
