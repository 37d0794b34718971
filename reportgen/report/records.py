"""The report as frozen, typed records. Their JSON is a stored format: add fields, never change one."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from reportgen import wording
from reportgen.options import Limits, Paper, Severity

FORMAT = 1
AVERAGES = ("macro", "weighted", "micro")
_PROPER_NAMES = ("ROC", "F1", "F-", "Brier", "Matthews", "Cohen", "Gini", "Jaccard", "Kolmogorov", "Hamming")
Amount = int | float  # rows, or the sum of their weights


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Estimate(Record):
    """A figure and its interval. When the data cannot define it, `value` is null and `undefined` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    undefined: str | None = None
    standard_error: float | None = None
    trivial: float | None = Field(default=None, description="What the majority class or a constant score gets.")


class Difference(Estimate):
    """This model minus the baseline."""

    p_value: float | None = None


Metrics = dict[str, Estimate]


class MetricInfo(Record):
    title: str
    meaning: str
    formula: str
    family: Literal["labels", "ranking", "probabilities", "other"]
    better: Literal["higher", "lower", "neither"] = "higher"
    percent: bool = False
    lowest: float | None = 0
    highest: float | None = 1

    def spoken(self, capital: bool = False) -> str:
        """The title inside a sentence: 'macro ROC AUC', 'balanced accuracy'."""
        name, _, average = self.title.partition(", ")
        if not name.startswith(_PROPER_NAMES):
            name = name[0].lower() + name[1:]
        text = f"{average} {name}".strip()
        return text[0].upper() + text[1:] if capital else text

    def show(self, value: float) -> str:
        return wording.percent(value) if self.percent else wording.number(value)


class Counts(Record):
    tp: Amount
    fp: Amount
    fn: Amount
    tn: Amount
    unanswered: Amount = Field(default=0, description="Rows outside the class with no answer. Those in it are in fn.")


class Line(Record):
    x: list[float]
    y: list[float]


class ClassResult(Record):
    label: str
    rows: int
    effective_rows: float | None = Field(default=None, description="Kish's sample size, with weights.")
    support: Amount
    share: float
    counts: Counts | None
    unanswered: Amount = Field(default=0, description="Its rows that got no answer. No confusion cell holds them.")
    metrics: Metrics
    roc: Line | None = None
    precision_recall: Line | None = None

    @property
    def examples(self) -> int:
        """The number of equally weighted rows that would say as much."""
        return self.rows if self.effective_rows is None else round(self.effective_rows)


class ConfusionCell(Record):
    """A non-empty cell. `truth` and `predicted` are indices into the report's classes."""

    truth: int
    predicted: int
    count: Amount
    share: float = Field(description="Of the true class.")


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


class Group(Record):
    label: str
    by: str
    rows: int
    small: bool = False
    metrics: Metrics


class Spread(Record):
    mean: float
    standard_deviation: float | None
    lowest: float
    highest: float
    folds: int


class Disparity(Record):
    """The gap or ratio between the two most different groups of one slicing."""

    label: str
    by: str
    estimate: Estimate
    lowest_group: str | None = None
    highest_group: str | None = None
    left_out: list[str] = Field(default=[], description="Groups too small to set it.")


class TradeOff(Record):
    """The opposite kind of error, in which the same group does better than the other rows."""

    metric: str
    value: float
    others: float


class GroupGap(Record):
    """A group that does worse than the other rows, beyond chance."""

    group: str
    metric: str
    value: float
    others: float
    p_value: float = Field(description="After Holm's correction.")
    trade_off: TradeOff | None = None
    others_at_same_mix: float | None = Field(default=None, description="Their accuracy at the group's class shares.")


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


class Mistake(Record):
    row: str
    truth: str
    predicted: str
    score: float | None
    cells: list[str] = []


class StrayAnswer(Record):
    """An answer that was taken as an abstention. An empty label is a missing answer."""

    label: str
    rows: int


class RepeatedSubjects(Record):
    """A column that names a subject, such as a patient, whose values repeat."""

    column: str
    subjects: int


class Reading(Record):
    """How the input was understood, and what became of each row."""

    layout: str
    columns: dict[str, str]
    decisions: list[str] = Field(description="Where the positive class and the predicted labels come from.")
    notes: list[str] = []
    rows_read: int
    rows_filtered: int = 0
    rows_dropped: dict[str, int] = {}
    lookalikes: list[list[str]] = []
    repeated_ids: int = 0
    rows_not_summing_to_one: int = 0
    score_range: tuple[float, float] | None = None
    probabilities: bool = False
    shown_columns: list[str] = []
    unused: list[str] = Field(
        default=[], description="Sentences on columns that look like predictions, and were not used."
    )
    truth_may_be_prediction: bool = Field(default=False, description="The scores determine the truth in every row.")
    threshold_assumed: bool = Field(default=False, description="Labels come from a cut at 0.5 that nobody chose.")
    stray_answers: list[StrayAnswer] = Field(default=[], description="The commonest abstentions, most frequent first.")
    repeated_subjects: RepeatedSubjects | None = None


class ClassChange(Record):
    label: str
    baseline: Metrics
    differences: dict[str, Difference]
    roc: Line | None = None
    precision_recall: Line | None = None


class Changes(Record):
    """Rows that only one of the two models gets right."""

    fixed: int
    broken: int
    fixed_examples: list[str]
    broken_examples: list[str]


class Comparison(Record):
    baseline: str
    paired: bool
    verdict: Literal["better", "worse", "mixed", "indistinguishable"]
    tested: list[str] = Field(description="The metrics that decide the verdict, with Holm's correction.")
    better: list[str]
    worse: list[str]
    baseline_metrics: Metrics
    differences: dict[str, Difference]
    classes: list[ClassChange]
    changes: Changes | None = None
    reading: Reading | None = Field(default=None, description="How the baseline's predictions were read.")
    notes: list[str] = []


class Finding(Record):
    code: str
    severity: Severity
    title: str
    message: str
    advice: str
    acknowledged: bool = False


class Gate(Record):
    label: str
    passed: bool
    value: float | None = None
    detail: str


class Verdict(Record):
    level: Literal["sound", "caution", "unsound"]
    headline: str = Field(description="The first line: a failed gate, else the comparison, else the judgement.")
    summary: str
    judgement: str | None = Field(
        default=None, description="What the data says of the model, if that is not the headline."
    )


class InputFile(Record):
    role: Literal["predictions", "truth", "baseline"]
    name: str
    size: int | None = None
    sha256: str | None = None


class Provenance(Record):
    created: str
    inputs: list[InputFile]
    options: dict[str, Any]
    versions: dict[str, str]
    seed: int


class ModelCard(Record):
    name: str | None = None
    version: str | None = None
    owner: str | None = None
    intended_use: str | None = None
    evaluation_data: str | None = None
    training_time: str | None = None
    prediction_time: str | None = None
    limitations: list[str] = []
    logo: str | None = Field(default=None, pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[\w+/=]+$")
    sign_off: list[str] = []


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
    folds: list[Group] = []
    fold_spread: dict[str, Spread] = {}
    slices: list[Group] = []
    disparities: list[Disparity] = []
    slice_gaps: list[GroupGap] = []
    calibration_gaps: list[CalibrationGap] = []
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
    def passed(self) -> bool:
        """Whether every gate holds."""
        return all(gate.passed for gate in self.gates)


def split_average(metric: str) -> tuple[str, str | None]:
    base, _, average = metric.rpartition("_")
    return (base, average) if average in AVERAGES else (metric, None)


def metric_info(glossary: dict[str, MetricInfo], metric: str) -> MetricInfo:
    """A metric's description; an average always says which one it is."""
    base, average = split_average(metric)
    info = glossary[base]
    return info.model_copy(update={"title": f"{info.title}, {average}"}) if average else info
