"""Rows that are copies of one another, or that the reference holds too."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from reportgen.analyses.analysis import Analysis
from reportgen.records import Record

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class CopyResults(Record):
    copied_share: float | None = Field(
        default=None, description="About this share of the rows repeats another's score and truth, beyond chance."
    )
    rows_in_reference: int = Field(default=0, description="Evaluated rows that the reference has too.")


class CopyAnalysis(Analysis):
    def gather(self, rows: Rows, names: RowNames, problem: Problem, options: Options) -> Any:
        from reportgen.analyses.copies.results import ties_of

        return ties_of(rows, problem)

    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        return results.having(copied_share=run.gathered[type(self)].copied_share())

    def compute(self, study: Study, report: ReportData) -> ReportData:
        if study.reference is None:
            return report
        from reportgen.analyses.copies.results import rows_in_reference

        return report.having(rows_in_reference=rows_in_reference(study.model, study.reference.model))
