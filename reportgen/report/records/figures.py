"""What every other record is made of: a figure, its interval and its description."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from reportgen import wording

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
        if self.percent:
            return wording.percent(value)
        has_no_bound_to_miss = self.better == "neither" and self.highest is None
        return wording.unbounded(value) if has_no_bound_to_miss else wording.number(value)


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
    return info.model_copy(update={"title": f"{info.title}, {average}"}) if average else info
