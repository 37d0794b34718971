"""Thresholds worth knowing in a binary problem, and what the scores do along them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Scope
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.options import AUDITS, Need, Settings, option
from reportgen.records import Counts, Deployment, Metrics, Record
from reportgen.wording import counted, share

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class OperatingPoint(Record):
    label: str
    title: str
    threshold: float | None = Field(default=None, description="The lowest score called positive.")
    short_threshold: float | None = Field(default=None, description="Fewer digits, the same rows.")
    counts: Counts | None = None
    cost: float | None = Field(default=None, description="Of all rows together, at any stated prevalence.")
    metrics: Metrics = {}
    note: str | None = None


class ThresholdChoice(Record):
    """The threshold in use is an operating point's."""

    label: str
    title: str
    threshold: float
    short_threshold: float = Field(description="Fewer digits, the same rows.")
    on_reference: bool = Field(description="Otherwise it was chosen on the evaluated rows, which flatters it.")

    @property
    def is_assured(self) -> bool:
        return self.label.startswith("assured-")

    @property
    def is_optimistic(self) -> bool:
        """An assured point allows for having been chosen here, and a budget is spent without a look at the labels."""
        return not (self.on_reference or self.is_assured or self.label == "budget")


class ThresholdResults(Record):
    operating_points: list[OperatingPoint] = []
    top_rows: list[OperatingPoint] = []
    threshold_choice: ThresholdChoice | None = None
    deployment: Deployment | None = Field(
        default=None, description="With --prevalence, thresholds, costs and net benefit are those of this population."
    )

    def point(self, label: str) -> OperatingPoint | None:
        return next((point for point in self.operating_points if point.label == label), None)


_OF_CUTS: tuple[Need, ...] = ("truth", "binary", "scores", "if both classes")


class ThresholdOptions(Settings):
    min_recall: float | None = option(
        AUDITS, None, "R", "Find the best precision at this recall.", *_OF_CUTS, ge=0, le=1
    )
    min_precision: float | None = option(
        AUDITS, None, "P", "Find the best recall at this precision.", *_OF_CUTS, ge=0, le=1
    )
    max_fpr: float | None = option(AUDITS, None, "F", "Find the best recall within this FPR.", *_OF_CUTS, ge=0, le=1)
    budget: int | None = option(AUDITS, None, "N", "Flag the N rows with the highest scores.", *_OF_CUTS, ge=1)


@dataclass(frozen=True)
class Target:
    """A limit that the user put on a metric. It gives two operating points."""

    metric: str
    name: str  # in a title
    is_floor: bool
    limit: float

    @property
    def met(self) -> str:
        """The label of the point that just meets it on these rows."""
        return f"{'min' if self.is_floor else 'max'}-{self.metric}"

    @property
    def assured(self) -> str:
        """The label of the point whose whole interval meets it."""
        return f"assured-{self.metric}"

    @property
    def title(self) -> str:
        return f"{self.name} {'≥' if self.is_floor else '≤'} {share(self.limit)}"

    @property
    def words(self) -> str:
        name = "false positive rate" if self.metric == "fpr" else self.metric
        return f"a {name} of at {'least' if self.is_floor else 'most'} {share(self.limit)}"


def targets_of(options: Mapping[str, Any]) -> Iterator[Target]:
    kinds = {
        "min_recall": ("recall", "Recall", True),
        "min_precision": ("precision", "Precision", True),
        "max_fpr": ("fpr", "FPR", False),
    }
    return (Target(*kind, options[option]) for option, kind in kinds.items() if options.get(option) is not None)


class ThresholdAnalysis(Analysis):
    def check(self, options: Options) -> None:
        if (options.cost_fp is None) != (options.cost_fn is None):
            raise ReportError("--cost-fp and --cost-fn go together. Give both.")
        if options.cost_fp == options.cost_fn == 0:
            raise ReportError("--cost-fp and --cost-fn are both 0, so every threshold costs the same. Raise one.")

    def columns(self, options: Options) -> Iterable[ColumnRequest]:
        return options.cost_columns

    def gather(self, rows: Rows, names: RowNames, problem: Problem, options: Options) -> Any:
        from reportgen.analyses.thresholds.points import boundary_of

        return boundary_of(rows, problem)

    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        from reportgen.analyses.thresholds.results import with_thresholds

        return with_thresholds(run, run.gathered[type(self)], results, options)

    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.thresholds.results import with_mean_thresholds

        return with_mean_thresholds(runs, each, means, options)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        total = sum(result.support for result in report.classes)
        if (study.options.budget or 0) > total * (1 + 1e-9):
            rows = counted(total, "row") + (" by weight" if study.problem.weighted else "")
            raise ReportError(f"--budget {study.options.budget} is more than the {rows} here. Give a smaller one.")
        if study.choice is None:
            return report
        points = [
            point.having(short_threshold=study.choice.short_threshold) if point.label == "in-use" else point
            for point in report.operating_points
        ]
        return report.having(threshold_choice=study.choice, operating_points=points)

    def answers(self, report: ReportData) -> Iterable[str]:
        from reportgen.analyses.thresholds.findings import answers

        return answers(report)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (
            ("operating_point", each.label, each.metrics) for each in (*report.operating_points, *report.top_rows)
        )
