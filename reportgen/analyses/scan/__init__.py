"""The search for weak groups, and what it confirmed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.columns import ColumnRequest
from reportgen.options import AUDITS, Settings, Texts, option
from reportgen.records import Difference, Estimate, Metrics, Record

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData
    from reportgen.settings import Options


LossName = Literal["misranking", "errors"]


class ScanOptions(Settings):
    scan: Texts = option(
        AUDITS,
        (),
        "COL",
        "Search this column for weak groups, or 'all'.",
        "columns",
        "truth",
        "one model",
        "every row",
    )


class WeakGroup(Record):
    """Its rows and figures are those of the half that the search did not see."""

    label: str
    rows: int
    metrics: Metrics
    others: Metrics = Field(description="Of that half's other rows.")
    excess_loss: Difference = Field(description="Its mean loss less the others'. The p-value has Holm's correction.")


class Scan(Record):
    columns: list[str]
    loss: LossName
    searched_rows: int
    held_out_rows: int
    candidates: int = Field(description="The groups that the search put forward to be tested.")
    hard_groups: list[WeakGroup] = Field(default=[], description="Confirmed, but a sound model might do as badly.")


class ScanResults(Record):
    scan: Scan | None = None
    weak_groups: list[WeakGroup] = []


class ScanAnalysis(Analysis):
    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        if options.scan:
            from reportgen.analyses.scan.features import scanned_columns

            pick = partial(scanned_columns, options.scan)
            yield ColumnRequest("scan", options.scan, "categories", "scanned", pick=pick)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        if not study.options.scan:
            return report
        from reportgen.analyses.scan.results import with_weak_groups

        return with_weak_groups(report, study.model, study.options)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        hard_groups = report.scan.hard_groups if report.scan else []
        for scope, groups in (("weak_group", report.weak_groups), ("hard_group", hard_groups)):
            for each in groups:
                yield (
                    scope,
                    each.label,
                    {"rows": Estimate(value=each.rows), "excess_loss": each.excess_loss} | each.metrics,
                )
