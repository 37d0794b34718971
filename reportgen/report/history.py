"""The records of a history of releases. Their JSON is a stored format, like a report's."""

from typing import Literal

from pydantic import Field

from reportgen.options import Paper
from reportgen.records import Difference, Finding, Gate, MetricInfo, Metrics, Record, Verdict, metric_info
from reportgen.tasks import Task

Change = Literal["better", "worse", "mixed", "indistinguishable", "not-comparable"]
TestData = Literal["same", "alike", "changed"]


class Release(Record):
    """One stored report, and how it differs from the one before."""

    label: str
    file: str
    created: str
    rows: int
    confidence: float
    verdict: Verdict
    metrics: Metrics
    findings: list[Finding] = []
    gates: list[Gate] = []
    change: Change | None = Field(default=None, description="Null for the first release.")
    slight: bool = Field(default=False, description="The change is beyond chance, but too small to matter.")
    paired: bool = False
    better: list[str] = []
    worse: list[str] = []
    differences: dict[str, Difference] = Field(default={}, description="This release minus the one before.")
    test_data: TestData | None = Field(
        default=None, description="'alike' means that nothing shows a change, and nothing proves the rows the same."
    )
    data_changes: list[str] = Field(default=[], description="What shows that the test data changed.")
    notes: list[str] = []
    behind: str | None = Field(
        default=None,
        description="Of the latest release: an earlier one, on the same test data, that is clearly better.",
    )
    new_findings: list[str] = []
    gone_findings: list[str] = []

    @property
    def failed_gates(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    @property
    def passed(self) -> bool:
        return not self.failed_gates


class History(Record):
    format: Literal[1] = 1
    title: str
    created: str
    version: str
    paper: Paper = "a4"
    task: Task
    positive: str | None = None
    confidence: float
    ordered_by: Literal["version", "date"]
    columns: list[str] = Field(description="The metrics to read first, in order.")
    releases: list[Release] = Field(description="Oldest first.")
    glossary: dict[str, MetricInfo]

    def info(self, metric: str) -> MetricInfo:
        return metric_info(self.glossary, metric)

    @property
    def shown_metrics(self) -> list[str]:
        """Every metric that a sentence cites, and as many of `columns` as there is then room for."""
        cited = dict.fromkeys(name for release in self.releases for name in (*release.worse, *release.better))
        others = [name for name in self.columns if name not in cited][: max(len(self.columns) - len(cited), 0)]
        return [name for name in dict.fromkeys([*self.columns, *cited]) if name in cited or name in others]
