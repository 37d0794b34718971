"""Whether the probabilities mean what they say: overall, for each class and in each group."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.records import Metrics, Record, without_intervals

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.report import ReportData
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement

OF_CALIBRATION = ("oe_ratio", "calibration_slope", "calibration_intercept", "ece", "ici")


class CalibrationGap(Record):
    """A class whose events depart from the sum of its probabilities beyond chance, in all rows or in one group."""

    label: str
    group: str | None = None
    observed: float
    expected: float
    others: float | None = Field(default=None, description="For a group, observed over expected in the other rows.")
    p_value: float = Field(description="After Holm's correction.")

    @property
    def ratio(self) -> float:
        return self.observed / self.expected


class CalibrationResults(Record):
    calibration_gaps: list[CalibrationGap] = Field(default=[], description="At any stated prevalence.")
    deployed_calibration: Metrics = Field(default={}, description="With the rows weighted to --prevalence.")


class CalibrationAnalysis(Analysis):
    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        from reportgen.analyses.calibration.results import with_calibration

        return with_calibration(run, results, options)

    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.calibration.results import with_mean_calibration

        return with_mean_calibration(each, means, runs[0].problem)

    def answers(self, report: ReportData) -> Iterable[str]:
        from reportgen.analyses.calibration.findings import answers

        return answers(report)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        if smooth := report.curves.smooth_calibration:
            yield "calibration_curve", None, without_intervals(e50=smooth.e50, e90=smooth.e90)
        if report.deployed_calibration:
            yield "deployed_calibration", None, report.deployed_calibration
