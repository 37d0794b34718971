"""The figures that label metrics give, for each class and averaged, and how each row sways them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics.catalog import METRICS, LabelMetric, Metric, Share, metrics_of
from reportgen.stats.tally.tables import CELLS, Table, Tabulator, table_of

_NUDGE = 1e-30


@dataclass(frozen=True)
class Figure:
    """A metric, or an average of it, as a function of a table."""

    name: str
    metric: Metric
    compute: Callable[[Table], Array | Share]
    average: Literal["macro", "weighted", "micro"] | None = None
    undefined: str = "It is undefined for a class that it averages."
    limits_from: tuple[str, Callable[[Array], Array]] | None = None
    member: str | None = None  # the metric whose mean over the classes this is
    shared_trials: bool = False

    def value(self, table: Table) -> Array:
        result = self.compute(table)
        return ratio(*result) if isinstance(result, tuple) else result

    def of_each_class(self) -> "Figure":
        """The same for the two-class table of each class against the rest."""

        def compute(table: Table) -> Array | Share:
            result = self.compute(table.two_by_two)
            return (result[0][..., 0], result[1][..., 0]) if isinstance(result, tuple) else result[..., 0]

        return replace(self, compute=compute)


def _plain_figure(metric: LabelMetric, options: StatisticsOptions) -> Figure:
    return Figure(
        metric.name,
        metric,
        lambda table: metric.compute(table, options),
        undefined=metric.undefined,
        limits_from=metric.limits_from,
        member=metric.mean_of,
        shared_trials=metric.shared_trials,
    )


def class_figure(name: str, options: StatisticsOptions) -> Figure:
    metric = METRICS[name]
    assert isinstance(metric, LabelMetric)
    figure = _plain_figure(metric, options)
    return figure.of_each_class() if metric.all_classes else figure


def table_figure(name: str, options: StatisticsOptions) -> Figure:
    """One figure for a whole table: of all its classes together, or else of the last, which is the positive one."""
    metric = METRICS[name]
    assert isinstance(metric, LabelMetric)
    figure = _plain_figure(metric, options)
    if metric.all_classes:
        return figure

    def of_the_last(table: Table) -> Array | Share:
        is_last = np.arange(table.cells.shape[-1]) == table.cells.shape[-1] - 1
        return figure.compute(replace(table, cells=table.cells * is_last).pooled())

    return replace(figure, compute=of_the_last)


def class_figures(options: StatisticsOptions) -> list[Figure]:
    """Every label metric, for each class against the rest."""
    return [class_figure(metric.name, options) for metric in metrics_of(LabelMetric) if not metric.of_abstentions]


def occurring(table: Table) -> Array:
    """The classes that averages run over, as in scikit-learn."""
    return (table.positives + table.fp > 0) | table.multilabel


def _mean(member: Figure, shares_in: Callable[[Table], Array]) -> Callable[[Table], Array]:
    def compute(table: Table) -> Array:
        values, shares = member.value(table), shares_in(table)
        if member.metric.highest is not None:
            # An undefined member counts as the worst score, so that skipping a class never flatters.
            values = np.where(np.isnan(values), float(member.metric.better == "lower"), values)
        terms = np.where(shares.real > 0, values * shares, 0)
        return ratio(table.over_classes(terms), table.over_classes(shares))

    return compute


def _pooled(member: Figure) -> Callable[[Table], Array]:
    return lambda table: member.value(table.pooled())


def summary_figures(problem: Problem, occurs: Array, options: StatisticsOptions) -> list[Figure]:
    """The figures that describe all classes together. Macro averages run over those that `occurs` marks."""
    multilabel, figures = problem.task == "multilabel", []
    for metric in metrics_of(LabelMetric):
        if metric.of_abstentions and not problem.abstains:
            continue
        if metric.all_classes and (metric.whole_rows or not multilabel):
            figures.append(_plain_figure(metric, options))
            continue
        name, member = metric.name, class_figure(metric.name, options)
        macro, weighted = _mean(member, lambda table: occurs), _mean(member, lambda table: table.positives)
        figures.append(Figure(f"{name}_macro", metric, macro, "macro", member=name))
        figures.append(Figure(f"{name}_weighted", metric, weighted, "weighted", member=name))
        if metric.micro or (multilabel and not metric.all_classes):
            figures.append(Figure(f"{name}_micro", metric, _pooled(member), "micro"))
    return figures


# Slopes come from the complex step: f(x + ih) has the imaginary part h·f′(x), exact to the last digit.


@dataclass(frozen=True)
class Slopes:
    """The derivatives of a figure of all the classes."""

    by_cell: Array
    by_correct: float
    by_total: float

    def by_outcome(self, tabulator: Tabulator) -> Array:
        """The influence of a row with each outcome."""
        return tabulator.by_outcome(self.by_cell) + self.by_correct * tabulator.right + self.by_total


@dataclass(frozen=True)
class Nudged:
    """A table with each amount nudged in turn. Making it costs more than most figures do, so they share it."""

    table: Table

    @cached_property
    def _step(self) -> Array:
        return _NUDGE * self.table.total

    @cached_property
    def _each_class(self) -> Table:
        return table_of(self.table.cells[:, None] + 1j * self._step * np.eye(CELLS)[..., None])

    @cached_property
    def _all_classes(self) -> Table:
        table, nudges = self.table, 1j * self._step * np.eye(CELLS + 2)[..., None]
        cells = table.cells[:, None] + nudges[:CELLS]
        return Table(
            cells, table.correct + nudges[-2], table.total + nudges[-1], table.multilabel, nudged_by_class=True
        )

    def _derivatives(self, function: Callable[[Table], Array], nudged: Table) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.nan_to_num(function(nudged).imag / self._step)

    def cell_slopes(self, function: Callable[[Table], Array]) -> Array:
        """The derivative of each class's own figure by each of its cells. Zero where the figure is undefined."""
        return self._derivatives(function, self._each_class)

    def slopes(self, function: Callable[[Table], Array]) -> Slopes:
        slopes = np.broadcast_to(self._derivatives(function, self._all_classes), self._all_classes.cells.shape[1:])
        return Slopes(slopes[:CELLS], slopes[-2, 0], slopes[-1, 0])


def cell_slopes(function: Callable[[Table], Array], table: Table) -> Array:
    return Nudged(table).cell_slopes(function)


def summary_slopes(function: Callable[[Table], Array], table: Table) -> Slopes:
    return Nudged(table).slopes(function)


def part_of(figure: Figure, part: Literal["hits", "trials"]) -> Callable[[Table], Array]:
    """A proportion's hits or trials, whose slopes say which rows they count."""
    return lambda table: figure.compute(table)[0 if part == "hits" else 1]
