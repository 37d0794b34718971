"""A whole report."""

from typing import Literal

from pydantic import Field

from reportgen.options import NO_THRESHOLD, Limits, Paper
from reportgen.report.records.classes import ClassResult, ConfusionCell, Mistake
from reportgen.report.records.comparison import Comparison
from reportgen.report.records.curves import Curves, OperatingPoint
from reportgen.report.records.figures import MetricInfo, Metrics, Record, metric_info
from reportgen.report.records.groups import CalibrationGap, Disparity, Group, GroupGap, Spread
from reportgen.report.records.impact import ImpactTable
from reportgen.report.records.reading import Reading
from reportgen.report.records.risk import Band, Inversion, NetBenefit
from reportgen.report.records.runs import Repeat
from reportgen.report.records.scan import Scan, WeakGroup
from reportgen.report.records.stability import OverTime, Period, Reference, ThresholdChoice
from reportgen.report.records.statements import Finding, Gate, ModelCard, Provenance, Verdict

FORMAT = 1


class Results(Record):
    """The figures of one model."""

    task: Literal["binary", "multiclass", "multilabel"]
    positive: str | None
    rows: int
    effective_rows: float | None = Field(default=None, description="Kish's sample size, with weights.")
    clusters: int | None = None
    independent_rows: float | None = Field(
        default=None, description="With clusters, how many such rows they are worth."
    )
    lower_is_positive: bool = Field(default=False, description="A row is positive at or under a threshold.")
    confidence: float
    metrics: Metrics
    classes: list[ClassResult]
    confusion: list[ConfusionCell] = []
    curves: Curves = Field(default_factory=Curves)
    operating_points: list[OperatingPoint] = []
    top_rows: list[OperatingPoint] = []
    net_benefit: list[NetBenefit] = []
    bands: list[Band] = Field(default=[], description="From the lowest risk up.")
    band_inversions: list[Inversion] = []
    folds: list[Group] = []
    repeats: list[Repeat] = Field(default=[], description="Training runs. The other figures are their means.")
    fold_spread: dict[str, Spread] = {}
    slices: list[Group] = []
    disparities: list[Disparity] = []
    slice_gaps: list[GroupGap] = []
    calibration_gaps: list[CalibrationGap] = []
    adverse_impact: list[ImpactTable] = []
    scan: Scan | None = None
    weak_groups: list[WeakGroup] = []
    threshold_choice: ThresholdChoice | None = None
    reference: Reference | None = None
    periods: list[Period] = []
    over_time: OverTime | None = None
    mistakes: list[Mistake] = []
    auc_error_bound: float | None = Field(default=None, description="Set when scores were binned.")
    notes: list[str] = []
    not_computed: list[str] = []
    glossary: dict[str, MetricInfo]

    def info(self, metric: str) -> MetricInfo:
        return metric_info(self.glossary, metric)

    def value(self, metric: str) -> float | None:
        return self.metrics[metric].value if metric in self.metrics else None

    def point(self, label: str) -> OperatingPoint | None:
        return next((point for point in self.operating_points if point.label == label), None)


class ReportData(Results):
    """A reportgen report: everything that any format shows."""

    format: Literal[1] = 1
    title: str
    name: str
    audit: bool = False
    paper: Paper = "a4"
    verdict: Verdict | None = None
    headline: list[str] = Field(default=[], description="The metrics to read first, in order.")
    findings: list[Finding] = []
    gates: list[Gate] = []
    comparison: Comparison | None = None
    reading: Reading
    limits: Limits
    card: ModelCard
    provenance: Provenance

    @property
    def is_risk_model(self) -> bool:
        """Whether it was asked to judge the scores alone, and never to cut them."""
        return self.provenance.options.get("threshold") == NO_THRESHOLD

    @property
    def passed(self) -> bool:
        """Whether every gate holds."""
        return all(gate.passed for gate in self.gates)
