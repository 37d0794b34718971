"""A model beside its baseline."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.options import CHECKS, OWN_THRESHOLD, Place, Settings, Text, Texts, number_or, option
from reportgen.records import Curves, Difference, Line, Metrics, PartGap, Reading, Record

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData

_ROUTINE_NOTES = ("This compares two ", "This comparison is unpaired", "If it uses another, give --baseline-threshold")


class BaselineRisks(Record):
    """What a baseline adds to the charts and tables of probabilities."""

    curves: Curves
    net_benefit: dict[str, Difference] = Field(default={}, description="This model's less the baseline's, by risk.")


class ClassChange(Record):
    label: str
    baseline: Metrics
    differences: dict[str, Difference]
    roc: Line | None = None
    precision_recall: Line | None = None

    @property
    def size(self) -> float:
        changes = (self.differences[name].value for name in ("f1", "roc_auc") if name in self.differences)
        return next((abs(change) for change in changes if change is not None), 0)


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
    grades: list[GroupChange] = []
    periods: list[GroupChange] = []
    parts_better: list[PartGap] = Field(default=[], description="Held against the baseline's, from the largest change.")
    parts_worse: list[PartGap] = []
    common_rows: CommonRows | None = None
    finding_changes: FindingChanges | None = None
    baseline_runs: int | None = Field(default=None, description="Set when its figures are means over runs.")
    identical: bool = Field(default=False, description="Every prediction is the baseline's.")
    other_data: bool = Field(default=False, description="The baseline is a stored report of other rows.")
    same_columns: bool = Field(default=False, description="Both were read from the same columns of one file.")

    @property
    def particular_notes(self) -> list[str]:
        """Without those that the next comparison would repeat word for word."""
        return [note for note in self.notes if not any(words in note for words in _ROUTINE_NOTES)]

    @property
    def classes_by_change(self) -> list[ClassChange]:
        """Those that lost beyond chance come first, and then the largest changes either way."""
        lost = {part.label for part in self.parts_worse if part.kind == "class"}
        return sorted(self.classes, key=lambda change: (change.label not in lost, -change.size))

    def groups_to_show(self, most: int) -> list[GroupChange]:
        """Those that got worse come first, from the largest loss, and then those that got better."""
        lost = {part.label: place for place, part in enumerate(self.parts_worse) if part.kind == "group"}

        def place(group: GroupChange) -> tuple[int, bool, bool]:
            return lost.get(group.label, len(self.parts_worse)), not group.worse, not group.better

        return sorted(self.groups, key=place)[:most]


class ComparisonResults(Record):
    comparison: Comparison | None = None


class ComparisonOptions(Settings):
    baseline: Place = option(CHECKS, None, "FILE", "Another model's predictions, an earlier report, or git:REV.")
    baseline_score: Texts = option(
        CHECKS, (), "[CLASS=]COL", "The baseline's score; alone, in the same file.", "classes"
    )
    baseline_predicted: Text | None = option(CHECKS, None, "COL", "The baseline's labels; alone, in the same file.")
    baseline_threshold: Annotated[float | str | None, number_or(OWN_THRESHOLD)] = option(
        CHECKS,
        None,
        "T|own",
        "The baseline's threshold; 'own' keeps its labels. Default: --threshold.",
        "classes",
        "if baseline",
    )

    @property
    def has_baseline_columns(self) -> bool:
        return bool(self.baseline_score or self.baseline_predicted)


class ComparisonAnalysis(Analysis):
    def compute(self, study: Study, report: ReportData) -> ReportData:
        if study.baseline is None and study.opened.stored_baseline is None:
            return report
        from reportgen.analyses.comparison.results import with_comparison

        return with_comparison(report, study)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        if (comparison := report.comparison) is None:
            return
        yield "baseline", None, comparison.baseline_metrics
        yield "difference", None, comparison.differences
        yield from (("class_difference", change.label, change.differences) for change in comparison.classes)
        yield from (("slice_difference", change.label, change.differences) for change in comparison.groups)
        if comparison.common_rows:
            yield "common_rows", None, comparison.common_rows.metrics
