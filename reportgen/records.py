"""The records that every stage shares. Their JSON is a stored format: add fields, never change one."""

from __future__ import annotations

import math
from typing import Any, Literal

from pydantic import Field

from reportgen import wording
from reportgen.options import Frozen, Severity
from reportgen.tasks import WITH_CLASSES, Task, Traits, traits_of
from reportgen.wording import quote

AVERAGES = ("macro", "weighted", "micro")
_PROPER_NAMES = ("ROC", "F1", "F-", "Brier", "Matthews", "Cohen", "Gini", "Jaccard", "Kolmogorov", "Hamming")
SLACK = 1e-12  # a limit met exactly must not be missed through rounding
Amount = int | float  # rows, or the sum of their weights


class Record(Frozen):
    """Plain data, which may be stored as JSON."""


class Estimate(Record):
    """A figure and its interval. When the data cannot define it, `value` is null and `undefined` says why."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    undefined: str | None = None
    standard_error: float | None = None
    trivial: float | None = Field(default=None, description="What the majority class or a constant gets.")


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
    in_units: bool = Field(default=False, description="It is in the units of the predicted number.")
    own: bool = Field(default=False, description="It comes from a function that was given to --metric.")

    def spoken(self, capital: bool = False) -> str:
        """The title inside a sentence: 'macro ROC AUC', 'balanced accuracy'."""
        name, _, average = self.title.partition(", ")
        if not name.startswith(_PROPER_NAMES) and not name.endswith("²"):
            name = name[0].lower() + name[1:]
        text = f"{average} {name}".strip()
        return text[0].upper() + text[1:] if capital else text

    def say(self, value: float) -> str:
        """For a sentence: 95%, not 95.0%."""
        return wording.share(value) if self.percent else self.show(value)

    def is_worse(self, value: float, than: float) -> bool:
        return {"higher": value < than, "lower": value > than, "neither": False}[self.better]

    def beside(self, value: float, other: float, where: str = "", verb: str = "is") -> str:
        """Such as "recall is 22% for 'cat', against 92%". The caller says whose the other figure is."""
        stated = f"{self.spoken()} {verb} {self.say(value)} {where}".strip()
        return f"{stated}, against {self.say(other)}"

    def moved(self, before: float, after: float, where: str = "") -> str:
        """Such as "recall for 'cat' fell from 92% to 22%"."""
        subject, verb = f"{self.spoken()} {where}".strip(), "fell" if after < before else "rose"
        if before == after:
            return f"{subject} stayed at {self.say(after)}"
        if self.say(before) == self.say(after):
            return f"{subject} {verb} by {self.say(abs(after - before)).replace('%', ' points')}"
        return f"{subject} {verb} from {self.say(before)} to {self.say(after)}"

    def show(self, value: float) -> str:
        if self.percent:
            return wording.percent(value)
        if self.in_units or self.own:
            return wording.quantity(value)
        has_no_bound_to_miss = self.better == "neither" and self.highest is None
        return wording.unbounded(value) if has_no_bound_to_miss else wording.number(value)


class Deployment(Record):
    """The classes weighted to a stated prevalence, with their total weight kept."""

    prevalence: float
    negatives: float = Field(description="Their weight in the sample.")
    positives: float

    @property
    def total(self) -> float:
        return self.negatives + self.positives

    @property
    def weights(self) -> tuple[float, float]:
        """Of a negative row, and of a positive one."""
        if not (self.negatives and self.positives):
            return math.nan, math.nan
        return (1 - self.prevalence) * self.total / self.negatives, self.prevalence * self.total / self.positives


class Counts(Record):
    tp: Amount
    fp: Amount
    fn: Amount
    tn: Amount
    unanswered: Amount = Field(default=0, description="Rows outside the class with no answer. Those in it are in fn.")


class Line(Record):
    x: list[float]
    y: list[float]


def split_average(metric: str) -> tuple[str, str | None]:
    base, _, average = metric.rpartition("_")
    return (base, average) if average in AVERAGES else (metric, None)


def metric_info(glossary: dict[str, MetricInfo], metric: str) -> MetricInfo:
    """A metric's description; an average always says which one it is."""
    base, average = split_average(metric)
    info = glossary[base]
    return info.having(title=f"{info.title}, {average}") if average else info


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


class Frontier(Record):
    """Thresholds that no other beats in both positives found and false alarms, from the strictest on."""

    threshold: list[float]
    tp: list[Amount]
    fp: list[Amount]
    complete: bool = Field(
        default=True,
        description="If not, these are the best for each target of recall, precision or false positive rate in steps "
        "of 0.1%, of 0.01% within 1% of either end, and of 0.001% within 0.1%.",
    )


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


class StrayAnswer(Record):
    """An answer that was taken as an abstention. An empty label is a missing answer."""

    label: str
    rows: int


class RepeatedSubjects(Record):
    """A column that names a subject, such as a patient, whose values repeat."""

    column: str
    subjects: int


class ErroredSamples(Record):
    """Rows of a log for which the tool reports an error, or has no mark."""

    rows: int
    unmarked: int = Field(description="These are left out. The others count with the mark that the tool gave them.")
    ids: list[str] = Field(description="The first few.")


class Reading(Record):
    """How the input was understood, and what became of each row."""

    layout: str
    columns: dict[str, str]
    decisions: list[str] = Field(description="Where the positive class and the predicted labels come from.")
    notes: list[str] = []
    rows_read: int
    rows_filtered: int = 0
    rows_dropped: dict[str, int] = {}
    rows_unlabelled: int = Field(default=0, description="Rows without a true label, whose predictions are still used.")
    rows_only_in_truth: int = Field(default=0, description="Labelled rows of a truth file that covers more than these.")
    rows_of_other_runs: int = Field(default=0, description="With --repeat, the other counts are those of one run.")
    stacked_runs: str | None = Field(
        default=None, description="A column that seems to tell pooled training runs apart."
    )
    ids_digest: str | None = Field(default=None, description="Of the evaluated rows' ids, in any order.")
    lookalikes: list[list[str]] = []
    repeated_ids: int = 0
    rows_not_summing_to_one: int = 0
    score_range: tuple[float, float] | None = None
    probabilities: bool = False
    logits: bool = Field(default=False, description="The probabilities were made from the file's logits.")
    shown_columns: list[str] = []
    unused: list[str] = Field(
        default=[], description="Sentences on columns that look like predictions, and were not used."
    )
    truth_may_be_prediction: bool = Field(default=False, description="The scores determine the truth in every row.")
    threshold_assumed: bool = Field(default=False, description="Labels come from a cut at 0.5 that nobody chose.")
    stray_answers: list[StrayAnswer] = Field(default=[], description="The commonest abstentions, most frequent first.")
    repeated_subjects: RepeatedSubjects | None = None
    errored: ErroredSamples | None = None

    @property
    def may_publish_rows(self) -> bool:
        """A comment is read more widely than the data, so it names rows by their lines, or by an id given to --show."""
        return "id" not in self.columns or self.columns["id"] in map(quote, self.shown_columns)


class Finding(Record):
    code: str
    severity: Severity
    title: str
    message: str
    advice: str
    acknowledged: bool = False
    gist: str | None = Field(default=None, description="The worst of it, as a clause of the first line.")
    parts: list[str] = Field(default=[], description="The labels of the classes, groups or periods that it is about.")
    unsettled: bool = Field(default=False, description="A note on what would matter, but may be chance.")

    @property
    def clause(self) -> str:
        """Its gist, which earlier releases did not store."""
        return self.gist or self.title


class Gate(Record):
    label: str
    passed: bool
    value: float | None = None
    detail: str
    gist: str | None = Field(default=None, description="Why it failed, as a clause of the first line.")

    @property
    def clause(self) -> str:
        """Its gist, which earlier releases did not store."""
        return self.gist or wording.shorten(self.label, 40)


class Verdict(Record):
    level: Literal["sound", "caution", "unsound"]
    headline: str = Field(description="The first line: a failed gate, else the comparison, else the judgement.")
    summary: str
    judgement: str | None = Field(
        default=None, description="What the data says of the model, if that is not the headline."
    )


class InputFile(Record):
    role: Literal["predictions", "truth", "baseline", "reference"]
    name: str
    size: int | None = None
    sha256: str | None = None
    address: str | None = Field(default=None, description="If it came from a store: without credentials or query.")
    commit: str | None = Field(default=None, description="If it was read from git.")


class Provenance(Record):
    created: str
    inputs: list[InputFile]
    options: dict[str, Any]
    versions: dict[str, str]
    seed: int = Field(default=0, description="It matters only to release 0.1.0, which simulated intervals.")
    commit: str | None = Field(default=None, description="The commit that the working folder was at.")
    dirty: bool | None = Field(default=None, description="Whether tracked files differed from that commit.")


class OpenIssue(Record):
    issue: str
    owner: str | None = None
    date: str | None = None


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
    outcome_definition: str | None = None
    data_period: str | None = None
    conclusion: str | None = Field(default=None, description="The owner's statement. No figure bears it out.")
    conditions: list[str] = []
    open_issues: list[OpenIssue] = []


# The last two are pools: all the groups of one column, each taken alone, and the periods from one onwards.
PartKind = Literal["class", "group", "fold", "grade", "band", "period", "run", "each group", "latest periods"]
_WHERE: dict[PartKind, str] = {
    "class": "for {quoted}",
    "group": "in {quoted}",
    "fold": "in fold {quoted}",
    "grade": "in grade {quoted}",
    "band": "in band {label}",
    "period": "in {label}",
    "run": "in run {quoted}",
    "each group": "within each {quoted}",
    "latest periods": "since {label}",
}


class PartGap(Record):
    """A figure of some of the rows that differs from what it was held against: beyond chance, and enough to matter."""

    kind: PartKind
    label: str
    metric: str
    value: float
    against: float

    @property
    def where(self) -> str:
        return _WHERE[self.kind].format(label=wording.printable(self.label), quoted=wording.quote(self.label))


class Performance(Record):
    """What is measured of every model. Each analysis adds fields of its own."""

    task: Task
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
    scale: list[float] = Field(default=[], description="With --ordered, each class's value.")
    confusion: list[ConfusionCell] = []
    curves: Curves = Field(default_factory=Curves)
    auc_error_bound: float | None = Field(default=None, description="Set when scores were binned.")
    notes: list[str] = []
    not_computed: list[str] = []
    glossary: dict[str, MetricInfo]

    @property
    def has_truth(self) -> bool:
        """False of a report on decisions alone."""
        return bool(self.classes) or self.task not in WITH_CLASSES

    @property
    def traits(self) -> Traits:
        return traits_of(self.task, bool(self.scale), self.pass_or_fail)

    @property
    def has_trivial_model(self) -> bool:
        return self.task != "graded"

    @property
    def pass_or_fail(self) -> bool:
        """Whether the rows are graded, and every mark is 0 or 1."""
        return self.task == "graded" and "accuracy" in self.metrics

    @property
    def own_metrics(self) -> list[str]:
        return [name for name, info in self.glossary.items() if info.own]

    def info(self, metric: str) -> MetricInfo:
        return metric_info(self.glossary, metric)

    def value(self, metric: str) -> float | None:
        return self.metrics[metric].value if metric in self.metrics else None


def without_intervals(**values: float | None) -> Metrics:
    return {name: Estimate(value=value) for name, value in values.items() if value is not None}


class Group(Record):
    label: str
    by: str
    rows: int
    small: bool = False
    withheld: bool = Field(default=False, description="A protected group so small that only its size is given.")
    graded: bool = Field(default=False, description="Its column holds grades of risk, which are meant to differ.")
    metrics: Metrics
