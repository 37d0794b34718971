"""What recalibrating would give, where the probabilities are not what they claim."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.records import Metrics, Record, without_intervals
from reportgen.wording import significant

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options

_LEAST_GAIN = 1e-3  # of the loss
_ERROR_LEFT = 2 / 3  # of the calibration error. With more left, the fault is of another kind than a temperature mends.


class Recalibration(Record):
    """Fitted to all its rows. Each fifth of them is judged under a fit to the other four."""

    intercept: float | None = Field(default=None, description="New log-odds are this plus the slope times the old.")
    slope: float | None = None
    temperature: float | None = Field(default=None, description="Past two classes, it divides the logits.")
    still_off: list[str] = Field(default=[], description="Classes whose total is far from its risks' even then.")
    rows: int = Field(description="An even sample, where the report has very many.")
    before: Metrics
    metrics: Metrics

    @property
    def loss(self) -> str:
        """A lone top score has no log loss."""
        return "log_loss" if "log_loss" in self.metrics else "ece"

    def _kept(self, name: str) -> float:
        before, after = self.before[name].value, self.metrics[name].value
        return after / before if before and after is not None else 1

    @property
    def helps(self) -> bool:
        mends_the_fault = self.temperature is None or (self._kept("ece") < _ERROR_LEFT and not self.still_off)
        return self._kept(self.loss) < 1 - _LEAST_GAIN and mends_the_fault

    @property
    def recipe(self) -> str:
        """It completes "To recalibrate, ..."."""
        if self.temperature is not None:
            return f"divide the logits by a temperature of {significant(self.temperature, 3)}"
        slope, intercept = significant(self.slope or 0, 3), significant(self.intercept or 0, 3)
        return f"multiply the log-odds by a slope of {slope} and add an intercept of {intercept}"


class RecalibrationResults(Record):
    recalibration: Recalibration | None = None


class RecalibrationAnalysis(Analysis):
    def gather(self, rows: Rows, names: RowNames, problem: Problem, options: Options) -> Any:
        if not problem.probabilities or problem.task == "multilabel":
            return None
        from reportgen.analyses.recalibration.results import kept_rows

        return kept_rows(rows, problem)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        from reportgen.analyses.calibration.findings import advises_recalibration, classes_off

        kept = None if report.repeats else study.measured.gathered.get(type(self))
        if kept is None or not advises_recalibration(report):
            return report
        from reportgen.analyses.recalibration.results import recalibration

        off = [gap.label for gap in classes_off(report)]
        return report.having(recalibration=recalibration(kept, study.problem, off, study.options))

    def answers(self, report: ReportData) -> Iterator[str]:
        is_open = any(found.code == "miscalibrated" and not found.acknowledged for found in report.findings)
        # At a stated prevalence, its loss is not the one that page one shows.
        if is_open and not report.deployment and (found := report.recalibration) and found.helps:
            info = report.info(found.loss)
            before, after = (info.show(side[found.loss].value or 0) for side in (found.before, found.metrics))
            yield f"Recalibrating would take {info.spoken()} from {before} to {after}, on rows that did not fit it."

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        if found := report.recalibration:
            fit = without_intervals(intercept=found.intercept, slope=found.slope, temperature=found.temperature)
            yield "recalibration", None, fit | found.metrics
