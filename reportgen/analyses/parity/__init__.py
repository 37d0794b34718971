"""How far apart the groups of one slicing are in their rates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.records import Estimate, Record

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.report import ReportData
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class Disparity(Record):
    """The gap or ratio between the two most different groups of one slicing."""

    label: str
    by: str
    estimate: Estimate
    lowest_group: str | None = None
    highest_group: str | None = None
    left_out: list[str] = Field(default=[], description="Groups too small to set it.")


class ParityResults(Record):
    disparities: list[Disparity] = []


class ParityAnalysis(Analysis):
    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        from reportgen.analyses.parity.results import with_disparities

        return with_disparities(run, results, options)

    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.parity.results import with_mean_disparities

        return with_mean_disparities(each, means)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (("disparity", gap.by, {gap.label: gap.estimate}) for gap in report.disparities)
