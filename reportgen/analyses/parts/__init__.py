"""The same questions, asked of every kind of part: classes, groups, folds, grades, bands, periods and runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Part, Partition, Question
from reportgen.records import PartGap, Record

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData


class PartResults(Record):
    parts_at_chance: list[PartGap] = Field(default=[], description="Held against what guessing gets.")
    parts_behind: list[PartGap] = Field(default=[], description="Held against the other parts of their kind.")
    parts_off_risk: list[PartGap] = Field(default=[], description="Their O:E, held against the other parts'.")


class PartAnalysis(Analysis):
    def compute(self, study: Study, report: ReportData) -> ReportData:
        from reportgen.analyses.parts.results import with_part_gaps

        return with_part_gaps(report)

    def partitions(self, report: ReportData) -> Iterator[Partition]:
        # Two classes differ by where the threshold is, and each label is a task of its own.
        questions: dict[str, tuple[Question, ...]] = {"multiclass": ("chance", "others"), "multilabel": ("chance",)}
        if report.scale:  # a middle class has two neighbours to be mistaken for, and is no worse for it
            return
        parts = [Part(result.label, result.support, result.metrics, rows=result.examples) for result in report.classes]
        yield Partition("class", parts, questions.get(report.task, ()))
