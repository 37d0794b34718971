"""The register of metrics. One decorated function puts a metric in every table, group, gate and comparison."""

from collections.abc import Callable, Container
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import MetricInfo
from reportgen.stats.metrics.measures import Forecast, Measure
from reportgen.stats.tally.cases import Cases
from reportgen.stats.tally.levels import Levels
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tables import Table
from reportgen.stats.tally.tally import Tally
from reportgen.wording import plain, share

Function = TypeVar("Function", bound=Callable[..., object])
Only = Container[str] | None  # the names of the metrics that are wanted; None for all
Share = tuple[Array, Array]  # hits and trials
# The recipes of uncertainty/score_intervals.py. "wald" suits any metric, on a scale that its bounds choose.
Recipe = Literal[
    "wald", "delong", "precision", "partial-area", "widest-gap", "loss", "binwise", "smooth", "wilson", "mean-area"
]


@dataclass(eq=False)
class Metric:
    """What a reader is told of a figure. Title and meaning may name {beta}, {k} and {fpr}."""

    title: str
    meaning: str
    formula: str
    _: KW_ONLY
    name: str = ""
    better: Literal["higher", "lower", "neither"] = "higher"
    percent: bool = False
    lowest: float | None = 0
    highest: float | None = 1
    family: ClassVar[Literal["labels", "ranking", "probabilities", "other"]] = "other"


METRICS: dict[str, Metric] = {}
AnyMetric = TypeVar("AnyMetric", bound=Metric)


def register(metric: AnyMetric) -> AnyMetric:
    METRICS[metric.name] = metric
    return metric


def metrics_of(kind: type[AnyMetric], only: Only = None) -> list[AnyMetric]:
    wanted = (metric for name, metric in METRICS.items() if only is None or name in only)
    return [metric for metric in wanted if isinstance(metric, kind)]


@dataclass(eq=False)
class ModelMetric(Metric, Generic[Function]):
    """A figure of a whole model. As a decorator, it registers a function under the function's name."""

    compute: Function = field(init=False)

    def __call__(self, function: Function) -> Function:
        self.name, self.compute = function.__name__, function
        register(self)
        return function


@dataclass(eq=False, kw_only=True)
class LabelMetric(ModelMetric[Callable[[Table, StatisticsOptions], Array | Share]]):
    """Arithmetic on a Table, from which its influence follows. A proportion returns its hits and trials."""

    family = "labels"
    all_classes: bool = False  # one figure for a table's classes together, rather than one for each
    undefined: str = ""  # why it can be 0/0; may name {label} and {support}
    shared_trials: bool = False  # a proportion of rows that do not depend on the model, so McNemar's test applies
    limits_from: tuple[str, Callable[[Array], Array]] | None = None  # it is this rising function of a proportion
    mean_of: str | None = None  # it is the mean of this metric over the classes that have rows
    micro: bool = False  # its micro average says something even with one label per row
    whole_rows: bool = False  # on multilabel data it describes whole rows, and is no average over labels
    of_abstentions: bool = False  # it is reported only where a model may abstain, and not by class


@dataclass(eq=False, kw_only=True)
class ScoreMetric(ModelMetric[Function]):
    """Its function states a value and an influence."""

    interval: Recipe = "wald"
    mean_of_rows: bool = False  # so a difference gets Student's t


class RankingMetric(ScoreMetric[Callable[[Ranking, StatisticsOptions], Measure[Levels]]]):
    """Of how one class's scores order its rows against the rest. The ranking holds both."""

    family = "ranking"


class MulticlassMetric(ScoreMetric[Callable[[Tally, StatisticsOptions], Measure[Cases]]]):
    """Of all the classes' scores together."""

    family = "ranking"


class ForecastMetric(ScoreMetric[Callable[[Forecast], Measure[Cases] | None]]):
    """Of a binary model's, one label's or a multiclass model's probabilities. None where it does not apply."""

    family = "probabilities"


class ClassProbabilityMetric(ScoreMetric[Callable[[Ranking], Measure[Cases]]]):
    """Of one class's probabilities, in a multiclass model too."""

    family = "probabilities"


def glossary(names: set[str], problem: Problem, options: StatisticsOptions) -> dict[str, MetricInfo]:
    settings = {
        "beta": plain(options.beta),
        "k": options.top_k_for(len(problem.classes)),
        "fpr": share(options.partial_fpr),
    }
    entries = {
        name: MetricInfo(
            title=metric.title.format(**settings),
            meaning=metric.meaning.format(**settings),
            formula=metric.formula,
            family=metric.family,
            better=metric.better,
            percent=metric.percent,
            lowest=metric.lowest,
            highest=metric.highest,
        )
        for name, metric in METRICS.items()
        if name in names
    }
    if problem.task == "multilabel" and "accuracy" in entries:
        exact_match = {"title": "Exact-match accuracy", "meaning": "The share of rows with every label right."}
        entries["accuracy"] = entries["accuracy"].model_copy(update=exact_match)
    return entries
