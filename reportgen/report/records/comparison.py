"""A model beside its baseline."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Difference, Line, Metrics, Record
from reportgen.report.records.reading import Reading
from reportgen.report.records.risk import BaselineRisks


class ClassChange(Record):
    label: str
    baseline: Metrics
    differences: dict[str, Difference]
    roc: Line | None = None
    precision_recall: Line | None = None


class Changes(Record):
    """Rows that only one of the two models gets right; with runs, in most of them."""

    fixed: int
    broken: int
    fixed_examples: list[str]
    broken_examples: list[str]


class GroupChange(Record):
    """A slice's main figures beside the baseline's on the same rows."""

    label: str
    rows: int
    baseline: Metrics
    differences: dict[str, Difference]
    better: list[str] = Field(default=[], description="Beyond chance, with Holm's correction over every group.")
    worse: list[str] = []

    def direction(self, metric: str) -> Literal["better", "worse", ""]:
        if metric in self.worse:
            return "worse"
        return "better" if metric in self.better else ""


class CommonRows(Record):
    """Where the two hold different rows, the comparison is of those that both have."""

    rows: int
    only_here: int
    only_in_baseline: int
    metrics: Metrics = Field(description="This model's, on those rows.")


class FindingChanges(Record):
    """Findings by code. One that is in neither list was not checked on the baseline."""

    new: list[str]
    shared: list[str]
    gone: list[str] = Field(description="Only the baseline has these.")
    gone_titles: list[str] = []


class Comparison(Record):
    baseline: str
    paired: bool
    verdict: Literal["better", "worse", "mixed", "indistinguishable"]
    tested: list[str] = Field(description="The metrics that decide the verdict, with Holm's correction.")
    better: list[str]
    worse: list[str]
    baseline_metrics: Metrics
    differences: dict[str, Difference]
    classes: list[ClassChange]
    changes: Changes | None = None
    reading: Reading | None = Field(default=None, description="How the baseline's predictions were read.")
    risks: BaselineRisks | None = None
    notes: list[str] = []
    groups: list[GroupChange] = []
    common_rows: CommonRows | None = None
    finding_changes: FindingChanges | None = None
    baseline_runs: int | None = Field(default=None, description="Set when its figures are means over runs.")
    identical: bool = Field(default=False, description="Every prediction is the baseline's.")
    same_columns: bool = Field(default=False, description="Both were read from the same columns of one file.")

    def groups_to_show(self, most: int) -> list[GroupChange]:
        """Those that got worse come first, and then those that got better."""
        return sorted(self.groups, key=lambda group: (not group.worse, not group.better))[:most]
