"""The training runs of one recipe, whose means are the report's figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Part, Partition, Question, Scope
from reportgen.records import Metrics, Record

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.report import ReportData
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class Repeat(Record):
    """One run's own figures."""

    label: str
    metrics: Metrics
    class_values: list[dict[str, float | None]] = Field(default=[], description="In the order of the classes.")
    typical: bool = Field(default=False, description="It is nearest the means, and stands in where none exists.")


class RunResults(Record):
    repeats: list[Repeat] = Field(default=[], description="Training runs. The other figures are their means.")


class RunAnalysis(Analysis):
    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.runs.results import with_mean_performance

        return with_mean_performance(runs, each, means, options)

    def partitions(self, report: ReportData) -> Iterator[Partition]:
        # A run's own O:E is the sample's, which says nothing of deployment.
        questions: tuple[Question, ...] = ("chance", "others") if report.deployment else ("chance", "others", "risk")
        yield Partition("run", [Part(run.label, 1, run.metrics) for run in report.repeats], questions)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (("repeat", run.label, run.metrics) for run in report.repeats)
