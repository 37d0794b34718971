"""A model beside its baseline."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Difference, Line, Metrics, Record
from reportgen.report.records.reading import Reading


class ClassChange(Record):
    label: str
    baseline: Metrics
    differences: dict[str, Difference]
    roc: Line | None = None
    precision_recall: Line | None = None


class Changes(Record):
    """Rows that only one of the two models gets right."""

    fixed: int
    broken: int
    fixed_examples: list[str]
    broken_examples: list[str]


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
    notes: list[str] = []
