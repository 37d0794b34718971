"""What the scores do at each threshold."""

from pydantic import Field

from reportgen.report.records.figures import Amount, Counts, Metrics, Record
from reportgen.report.records.frontier import Frontier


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


class SmoothCalibration(Record):
    """The observed rate as a smooth function of the stated probability, with its interval at each point."""

    predicted: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
    e50: float = Field(description="The median distance of the rows' probabilities from the curve.")
    e90: float = Field(description="The distance that nine rows in ten are within.")


class RiskHistogram(Record):
    """The share of all rows in each bin. The outer bins also hold the few rows beyond them."""

    edges: list[float]
    shares: list[float]
    logarithmic: bool


class DecisionCurve(Record):
    threshold: list[float]
    model: list[float]
    treat_all: list[float]


class Curves(Record):
    sweep: Sweep | None = None
    frontier: Frontier | None = None
    histogram: Histogram | None = None
    calibration: dict[str, list[CalibrationBin]] = {}
    decision: DecisionCurve | None = None
    smooth_calibration: SmoothCalibration | None = None
    risks: RiskHistogram | None = None


class OperatingPoint(Record):
    label: str
    title: str
    threshold: float | None = Field(default=None, description="The lowest score called positive.")
    short_threshold: float | None = Field(default=None, description="Fewer digits, the same rows.")
    counts: Counts | None = None
    cost: float | None = None
    metrics: Metrics = {}
    note: str | None = None
