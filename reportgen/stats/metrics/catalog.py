"""The register of metrics. One decorated function puts a metric in every table, gate and glossary."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import MetricInfo
from reportgen.wording import plain, share

Function = TypeVar("Function", bound=Callable[..., Any])

# What a metric's function takes:
#   class     a Table; gives a figure for each class
#   table     a Table; gives one figure for all its classes
#   ranking   a Ranking of one class against the rest
#   forecast  a Forecast
#   tally     the multiclass Tally
#   apart     nothing: it is computed elsewhere, and only described here
Source = Literal["class", "table", "ranking", "forecast", "tally", "apart"]


@dataclass(frozen=True)
class Metric:
    name: str
    source: Source
    compute: Any
    info: dict[str, Any]
    undefined: str = ""  # why a label metric can be 0/0; may name {label} and {support}
    proportion: bool = False  # the function gives (hits, trials), and the interval is Wilson's
    limits_from: tuple[str, Callable[[Any], Any]] | None = None  # a rising function of this proportion
    mcnemar: bool = False  # two models share its trials, so McNemar's test applies

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        return self.info.get("lowest", 0), self.info.get("highest", 1)


METRICS: dict[str, Metric] = {}
_FAMILIES = {"class": "labels", "table": "labels", "forecast": "probabilities", "apart": "other"}


def describe(name: str, source: Source, title: str, meaning: str, formula: str, **more: Any) -> None:
    """Register a metric. `more` holds fields of Metric and of MetricInfo."""
    info = {key: more.pop(key) for key in list(more) if key in MetricInfo.model_fields}
    info |= {"title": title, "meaning": meaning, "formula": formula, "family": _FAMILIES.get(source, "ranking")}
    info.setdefault("percent", more.get("proportion", False))
    METRICS[name] = Metric(name, source, more.pop("compute", None), info, **more)


def metric(source: Source, title: str, meaning: str, formula: str, **more: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        describe(function.__name__, source, title, meaning, formula, compute=function, **more)
        return function

    return register


def metrics_of(*sources: Source) -> list[Metric]:
    return [entry for entry in METRICS.values() if entry.source in sources]


def glossary(names: set[str], problem: Problem, options: StatisticsOptions) -> dict[str, MetricInfo]:
    settings = {
        "beta": plain(options.beta),
        "k": options.top_k_for(len(problem.classes)),
        "fpr": share(options.partial_fpr),
    }
    entries = {}
    for name, entry in METRICS.items():
        if name in names:
            info = {key: v.format(**settings) if isinstance(v, str) else v for key, v in entry.info.items()}
            if problem.task == "multilabel" and name == "accuracy":
                info |= {"title": "Exact-match accuracy", "meaning": "The share of rows with every label right."}
            entries[name] = MetricInfo.model_validate(info)
    return entries
