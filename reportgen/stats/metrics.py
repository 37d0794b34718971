"""The register of metrics. One decorated function puts a metric in every table, group, gate and comparison."""

from collections.abc import Callable, Container, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, reduce
from operator import add
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.records import MetricInfo, split_average
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.calibration_fits import Fit, SmoothFit, fit_calibration, fit_smooth
from reportgen.stats.ranking import Levels, Rankings
from reportgen.stats.samples import Cases, Sample
from reportgen.stats.tables import Table
from reportgen.wording import plain, quote, share

if TYPE_CHECKING:
    from reportgen.stats.tally import Losses, Tally

Function = TypeVar("Function", bound=Callable[..., object])
Over = TypeVar("Over")
Share = tuple[Array, Array]  # hits and trials
# Those of score_intervals.py. "wald" suits any metric, on a scale that its bounds choose.
IntervalMethod = Literal[
    "wald", "delong", "precision", "partial-area", "widest-gap", "loss", "binwise", "smooth", "wilson", "mean-area",
    "student", "skewed-mean", "log-of-loss", "order-statistics", "fisher-z", "jackknife",
]  # fmt: skip
# Slopes come from the complex step: f(x + ih) has the imaginary part h·f′(x), exact to the last digit.
NUDGE = 1e-30
JACKKNIFE_BLOCKS = 50


class _Every:
    def __contains__(self, name: object) -> bool:
        return True


EVERY: Container[str] = _Every()  # in place of the names of the metrics that are wanted


@dataclass(frozen=True)
class Measure(Generic[Over]):
    """Each part's value, and how to get a row's influence on its own part's: the derivative by that row's weight.

    Intervals, paired tests and clusters all follow from the influence, which is computed only when asked for. Where
    it is NaN, the figure gets none of them.
    """

    value: Array  # NaN where it is undefined
    influence: Callable[[Over], Array]
    trivial: Any = np.nan  # what a constant score gets
    undefined: Any = ""  # the reason, or one for each part
    error_cost: Any = 0.0  # of a loss: what a confident error costs, though the sample may hold none
    limits: Any = np.nan  # of a quantile: (2, parts), for independent rows

    def rescaled(self, factor: float, shift: float = 0) -> "Measure[Over]":
        value, trivial = factor * self.value + shift, factor * self.trivial + shift
        return Measure(value, lambda rows: factor * self.influence(rows), trivial, self.undefined)


@dataclass(frozen=True)
class Forecast:
    losses: "Losses"
    events: Rankings  # the forecast event's probabilities, by whether it happened
    # The classes' shares of the rows, (classes, parts). None when only the predicted class's probability is known.
    shares: Array | None
    summed_over_classes: bool = False
    smoothed: bool = False  # it gets a smooth calibration curve, which is for binary models

    @cached_property
    def fits(self) -> tuple[Fit, Fit]:
        return fit_calibration(self.events)

    @cached_property
    def smooth(self) -> SmoothFit:
        return fit_smooth(self.events)


@dataclass(eq=False)
class Metric:
    """What a reader is told of a figure. Title and meaning may name the settings that `glossary` lists."""

    title: str
    meaning: str
    formula: str
    _: KW_ONLY
    name: str = ""
    better: Literal["higher", "lower", "neither"] = "higher"
    percent: bool = False
    lowest: float | None = 0
    highest: float | None = 1
    in_units: bool = False  # those of the predicted number
    applies: Callable[[Problem], bool] | None = None  # where it is not for all data that its kind of metric suits
    family: ClassVar[Literal["labels", "ranking", "probabilities", "other"]] = "other"
    own: ClassVar[bool] = False  # from --metric

    @property
    def bounds(self) -> tuple[float, float]:
        return -np.inf if self.lowest is None else self.lowest, np.inf if self.highest is None else self.highest

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]


METRICS: dict[str, Metric] = {}
STAND_INS: list[Metric] = []  # where one applies, it replaces the metric of its name
AnyMetric = TypeVar("AnyMetric", bound=Metric)


def register(metric: AnyMetric) -> AnyMetric:
    METRICS[metric.name] = metric
    return metric


def catalog(problem: Problem | None = None) -> dict[str, Metric]:
    """The built-in metrics, and those of this report alone."""
    if problem is None:
        return METRICS
    stand_ins = (metric for metric in STAND_INS if metric.applies and metric.applies(problem))
    return METRICS | {metric.name: metric for metric in (*stand_ins, *problem.metrics)}


def metric_of(name: str, problem: Problem) -> Metric:
    """Also for the name of an average."""
    return catalog(problem)[split_average(name)[0]]


def metrics_of(kind: type[AnyMetric], problem: Problem | None = None, only: Container[str] = EVERY) -> list[AnyMetric]:
    """Without a problem, all the built-in ones."""
    found = (metric for name, metric in catalog(problem).items() if isinstance(metric, kind) and name in only)
    return [metric for metric in found if problem is None or metric.applies is None or metric.applies(problem)]


@dataclass(eq=False)
class ModelMetric(Metric, Generic[Function]):
    """A figure of a whole model. As a decorator, it registers a function under the function's name."""

    compute: Function = field(init=False)

    def of(self, function: Function) -> Self:
        """Without registering it, for `Problem.metrics`."""
        self.name, self.compute = function.__name__, function
        return self

    def __call__(self, function: Function) -> Function:
        register(self.of(function))
        return function


@dataclass(eq=False, kw_only=True)
class LabelMetric(ModelMetric[Callable[[Table, Any], Array | Share]]):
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
    of_deployment: bool = False  # it is the positive class's alone, and is given the Deployment in place of options


@dataclass(eq=False, kw_only=True)
class ScoreMetric(ModelMetric[Function]):
    """It states a value and an influence."""

    interval: IntervalMethod = "wald"
    mean_of_rows: bool = False  # so a difference gets Student's t


class RankingMetric(ScoreMetric[Callable[[Rankings, StatisticsOptions], Measure[Levels]]]):
    """Of how one class's scores order its rows against the rest. It is kept for the parts that hold both."""

    family = "ranking"


class ForecastMetric(ScoreMetric[Callable[[Forecast], Measure[Cases] | None]]):
    """Of a binary model's, one label's or a multiclass model's probabilities. None where it does not apply."""

    family = "probabilities"


class ClassProbabilityMetric(ScoreMetric[Callable[[Rankings], Measure[Cases]]]):
    """Of one class's probabilities, in a multiclass model too."""

    family = "probabilities"


class WholeMetric(ScoreMetric[Any]):
    """Of whole rows, with no figure for each class. Its function is given the tally, which keeps the rows for it."""

    def measure(self, tally: "Tally") -> Measure[Sample]:
        found: Measure[Sample] = self.compute(tally)
        return found


@dataclass(eq=False, kw_only=True)
class MeanMetric(WholeMetric):
    """The mean of a value that each row has, or a smooth function of a few such means.

    Its function takes a block of rows and the options, and returns a list of those values.
    """

    compute: Callable[[Rows, StatisticsOptions], Sequence[Array]] = field(init=False)
    from_means: Callable[..., Array] | None = None  # plain arithmetic, which must also take complex numbers
    trivial: Callable[["Tally"], Array] | None = None
    of_numbers: bool = False  # it takes ordered classes at their values
    is_share: bool = False  # each row's value is 0 or 1, so McNemar's test applies
    undefined: str = ""

    def combination(self, problem: Problem) -> Callable[..., Array]:
        """What makes the figure of the terms' means. A lone mean is the figure itself."""
        return self.from_means or np.positive

    def terms(self, rows: Rows, problem: Problem, options: StatisticsOptions) -> Sequence[Array]:
        return self.compute(problem.as_numbers(rows) if self.of_numbers else rows, options)

    def measure(self, tally: "Tally") -> Measure[Sample]:
        means, combine = tally.sums[self.name] / tally.weight, self.combination(tally.problem)
        value = np.clip(combine(*means), *self.bounds)
        step = NUDGE * np.where(means == 0, 1, np.abs(means))  # the means may be in any units
        nudged = (means + 1j * step * one[:, None] for one in np.eye(len(means)))
        slopes = np.array([combine(*each).imag for each in nudged]) / step

        def influence(sample: Sample) -> Array:
            spread, terms = sample.parts.spread, self.terms(sample.rows, tally.problem, tally.options)
            each = zip(slopes / tally.weight, terms, means, strict=True)
            return reduce(add, (spread(slope) * (term - spread(mean)) for slope, term, mean in each))

        trivial = self.trivial(tally) if self.trivial else np.nan
        return Measure(np.where(np.isfinite(value), value, np.nan), influence, trivial, self.undefined)


def _costs_in_words(options: Any, problem: Problem) -> str:
    false_alarm, miss = (
        f"its {quote(cost)}" if isinstance(cost, str) else plain(cost) for cost in (options.cost_fp, options.cost_fn)
    )
    where = f" at a prevalence of {share(problem.deployment.prevalence)}" if problem.deployment else ""
    return f"where a false alarm costs {false_alarm} and a miss {miss}{where}"


def glossary(names: set[str], problem: Problem, options: StatisticsOptions) -> dict[str, MetricInfo]:
    settings = {
        "beta": plain(options.beta),
        "k": options.top_k_for(len(problem.classes)),
        "fpr": share(options.partial_fpr),
        "prevalence": problem.deployment and share(problem.deployment.prevalence),
        "costs": problem.has_costs and _costs_in_words(options, problem),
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
            in_units=metric.in_units,
            own=metric.own,
        )
        for name, metric in catalog(problem).items()
        if name in names
    }
    if problem.task == "multilabel" and "accuracy" in entries:
        exact_match = {"title": "Exact-match accuracy", "meaning": "The share of rows with every label right."}
        entries["accuracy"] = entries["accuracy"].having(**exact_match)
    return entries
