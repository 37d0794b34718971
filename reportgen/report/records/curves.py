"""What the scores do at each threshold."""

from pydantic import Field

from reportgen.report.records.figures import Amount, Counts, Metrics, Record


class Sweep(Record):
    """Exact figures at a selection of thresholds, from the highest down."""

    threshold: list[float]
    tp: list[Amount]
    fp: list[Amount]
    precision: list[float]
    recall: list[float]
    specificity: list[float]
    f1: list[float]
    selection_rate: list[float]
    lift: list[float]


class Histogram(Record):
    """Each class's share of its own rows per bin."""

    edges: list[float]
    positive: list[float]
    negative: list[float]


class CalibrationBin(Record):
    predicted: float
    observed: float
    low: float
    high: float


class DecisionCurve(Record):
    threshold: list[float]
    model: list[float]
    treat_all: list[float]


class Curves(Record):
    sweep: Sweep | None = None
    histogram: Histogram | None = None
    calibration: dict[str, list[CalibrationBin]] = {}
    decision: DecisionCurve | None = None


class OperatingPoint(Record):
    label: str
    title: str
    threshold: float | None = Field(default=None, description="The lowest score called positive.")
    short_threshold: float | None = Field(default=None, description="Fewer digits, the same rows.")
    counts: Counts | None = None
    cost: float | None = None
    metrics: Metrics = {}
    note: str | None = None
