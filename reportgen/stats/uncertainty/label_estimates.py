"""Label metrics with their intervals, and the trivial model's figure beside each."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import Counts, Estimate, Metrics
from reportgen.stats.arithmetic import amount, bessel, kish
from reportgen.stats.metrics.label_figures import (
    Figure,
    class_figure,
    class_figures,
    occurring,
    summary_figures,
)
from reportgen.stats.tally.tables import (
    CELLS,
    UNANSWERED_NEGATIVE,
    Table,
    Tabulator,
    table_of,
    tabulator_of,
    trivial_table,
)
from reportgen.stats.tally.tally import Tally, label_columns
from reportgen.stats.uncertainty.class_intervals import ClassIntervals, Counted, class_intervals, proportion_of
from reportgen.stats.uncertainty.clusters import (
    INDEPENDENT,
    ClusterCells,
    Clusters,
    DesignEffect,
    clusters_of,
    for_clusters,
)
from reportgen.stats.uncertainty.intervals import (
    NO_INTERVAL,
    Interval,
    averaged_margin,
    estimate,
    finite,
    from_unit,
    on_log_scale,
    size_for,
    span_of,
    to_unit,
    wilson,
    within_bounds,
    z_value,
)
from reportgen.wording import counted, quote


@dataclass(frozen=True)
class LabelTally:
    """A tally's predicted labels, as tables."""

    tally: Tally

    @cached_property
    def clusters(self) -> Clusters | None:
        return clusters_of(self.tally)

    @cached_property
    def tabulator(self) -> Tabulator:
        return tabulator_of(self.tally.outcomes)

    @cached_property
    def row_outcomes(self) -> Array:
        assert self.clusters is not None
        return self.tally.outcomes.of_rows(label_columns(self.clusters.rows))

    @cached_property
    def _weights(self) -> Table:
        return self.tabulator.table(self.tally.outcomes.weight)

    def _table(self, amounts: Array) -> Table:
        is_unweighted = np.array_equal(amounts, self.tally.outcomes.weight)
        return self._weights if is_unweighted else self.tabulator.table(amounts)

    @cached_property
    def counted(self) -> Counted:
        @lru_cache(maxsize=1)
        def cluster_cells(index: int) -> ClusterCells:
            assert self.clusters is not None
            return self.clusters.by_cell(self.tabulator.cells_of(index)[self.row_outcomes], CELLS)

        square = self._table(self.tally.outcomes.square)
        return Counted(self._weights, square, self.tally.evenly_weighted, cluster_cells if self.clusters else None)

    @cached_property
    def occurs(self) -> Array:
        """The classes that macro averages run over. A row of no weight still names its class."""
        return occurring(self._table(self.tally.outcomes.rows))

    def effect(self, by_outcome: Array) -> DesignEffect:
        return self.clusters.effect(by_outcome[self.row_outcomes]) if self.clusters else INDEPENDENT

    @cached_property
    def small_class_correction(self) -> Array | float:
        """For each outcome, n / (n − 1) of its true class."""
        outcomes = self.tally.outcomes
        if outcomes.multilabel:
            return 1.0
        sizes = kish(self.counted.weight.positives, self.counted.square.positives)
        return bessel(np.maximum(sizes, 2))[outcomes.labels[0]]


def counts_of(table: Table, index: int) -> Counts:
    return Counts(
        tp=amount(table.tp[index]),
        fp=amount(table.fp[index]),
        fn=amount(table.wrong_positives[index]),
        tn=amount(table.tn[index]),
        unanswered=amount(table.cells[UNANSWERED_NEGATIVE, index]),
    )


def estimates_of(values: Array, interval: Interval, trivials: Array, reasons: Sequence[str]) -> list[Estimate]:
    """One figure of many tables. Each has a reason, which is given if its value is undefined."""
    columns = np.stack([values, interval.low, interval.high, trivials], axis=-1).tolist()
    return [
        Estimate(undefined=reason, trivial=finite(trivial))
        if math.isnan(value)
        else estimate(value, Interval(low, high, interval.method), trivial=trivial)
        for (value, low, high, trivial), reason in zip(columns, reasons, strict=True)
    ]


def class_estimates(
    found: Sequence[ClassIntervals],
    table: Table,
    labels: Sequence[str],
    trivial: Table | None = None,
) -> list[Metrics]:
    results: list[Metrics] = [{} for _ in labels]
    for own in found:
        figure, reasons = own.figure, [""] * len(labels)
        for index in np.flatnonzero(np.isnan(own.value)).tolist():
            belong = counted(table.positives[index], "row belongs", "rows belong")
            reasons[index] = figure.undefined.format(label=quote(labels[index]), support=belong)
        trivials = figure.value(trivial) if trivial else np.full(len(labels), np.nan)
        for metrics, result in zip(results, estimates_of(own.value, own.interval, trivials, reasons), strict=True):
            metrics[figure.name] = result
    return results


def same_as_accuracy(figure: Figure, problem: Problem) -> bool:
    """With one answer for each row, some averages only restate accuracy."""
    one_answer_each = problem.task != "multilabel" and not problem.abstains
    return one_answer_each and (figure.average == "micro" or figure.name == "recall_weighted")


def from_accuracy(figure: Figure, accuracy: Interval, options: StatisticsOptions) -> Interval:
    right = np.array([accuracy.low, accuracy.high])
    nothing = np.zeros_like(right)
    pooled = table_of(np.array([right, 1 - right, nothing, 1 - right, right, nothing]))
    low, high = class_figure(figure.metric.name, options).value(pooled)
    return Interval(low, high, accuracy.method)


def _average_interval(value: float, reach: float, members: ClassIntervals, shares: Array, z: float) -> Interval:
    """`members` are the classes' own figures, which `shares` weigh."""
    if members.figure.metric.better == "neither":  # shares of the rows, in which no error can lie unseen
        return Interval(value - reach, value + reach, "influence-and-margins")
    reaches = z * np.sqrt(members.variance) * shares
    margins = (members.value - members.interval.low, members.interval.high - members.value)
    below, above = (averaged_margin(reach, np.nan_to_num(side).clip(0) * shares, reaches) for side in margins)
    return Interval(value - below, value + above, "influence-and-margins")


def _whole_interval(
    figure: Figure, value: float, variance: float, widening: float, labels: LabelTally, confidence: float
) -> Interval:
    """Wilson's interval, at the sample size that gives the figure's variance."""
    metric, tally = figure.metric, labels.tally
    if math.isinf(span_of(metric)):
        reach = z_value(confidence) * math.sqrt(variance * widening)
        return Interval(*on_log_scale(value, reach), "log-wald") if value > 0 else NO_INTERVAL
    share = to_unit(value, metric)
    size = size_for(share, variance / span_of(metric) ** 2, otherwise=tally.size)
    is_proportion = isinstance(figure.compute(labels.counted.weight), tuple)
    if not is_proportion:
        return from_unit(wilson(share, size / widening, confidence), "wilson-influence", metric)
    trials = proportion_of(figure, labels.counted)[1].item()
    if tally.evenly_weighted:
        return Interval(*wilson(share, trials / widening, confidence), "wilson")
    return Interval(*wilson(share, min(size, trials) / widening, confidence), "wilson-influence")


@dataclass(frozen=True)
class Summary:
    """The label metrics of a whole tally."""

    metrics: Metrics
    effect: DesignEffect  # of balanced accuracy or its macro average; without predicted labels, of a prevalence


@dataclass(frozen=True)
class ClassLabels:
    """The label metrics of each class of a tally, and what follows from them."""

    labels: LabelTally
    problem: Problem
    options: StatisticsOptions

    @cached_property
    def _members(self) -> dict[str, ClassIntervals]:
        options = self.options
        figures = class_figures(options) if self.problem.has_labels else [class_figure("prevalence", options)]
        return {found.figure.name: found for found in class_intervals(figures, self.labels.counted, options)}

    @cached_property
    def _trivial(self) -> Table:
        return trivial_table(self.labels.tally.outcomes, self.labels.counted.weight)

    def estimates(self) -> list[Metrics]:
        trivial = self._trivial if self.problem.has_labels else None
        return class_estimates(list(self._members.values()), self.labels.counted.weight, self.problem.classes, trivial)

    def _interval(self, figure: Figure, value: float) -> tuple[Interval, DesignEffect]:
        labels, confidence = self.labels, self.options.confidence
        table, z = labels.counted.weight, z_value(confidence)
        influence = labels.counted.nudged.slopes(figure.value).by_outcome(labels.tabulator)
        terms, effect = influence**2 * labels.tally.outcomes.square, labels.effect(influence)
        widening = effect.widening(confidence)
        if figure.member is None:
            interval = _whole_interval(figure, value, float(terms.sum()), widening, labels, confidence)
        else:
            reach = z * math.sqrt(float(np.sum(terms * labels.small_class_correction)) * widening)
            weights = {"macro": labels.occurs, "weighted": table.positives, None: table.positives > 0}[figure.average]
            interval = _average_interval(value, reach, self._members[figure.member], weights / weights.sum(), z)
        return within_bounds(for_clusters(interval) if labels.clusters else interval, figure.metric), effect

    def summary(self) -> Summary:
        """For more than two classes, or multilabel data. Binary tallies have `binary_estimates`."""
        problem, options = self.problem, self.options
        if not problem.has_labels:
            return Summary({}, self._members["prevalence"].effects[-1])
        figures = summary_figures(problem, self.labels.occurs, options)
        trivial_figures = summary_figures(problem, occurring(self._trivial), options)
        values = {figure.name: figure.value(self.labels.counted.weight).item() for figure in figures}
        intervals, effect = {}, INDEPENDENT
        for figure in figures:
            if math.isnan(values[figure.name]) or same_as_accuracy(figure, problem):
                continue
            intervals[figure.name], own_effect = self._interval(figure, values[figure.name])
            if figure.metric.name == "balanced_accuracy" and figure.average != "weighted":
                effect = own_effect

        metrics: Metrics = {}
        for figure, of_trivial in zip(figures, trivial_figures, strict=True):
            value, trivial = values[figure.name], of_trivial.value(self._trivial).item()
            if math.isnan(value):
                metrics[figure.name] = Estimate(undefined=figure.undefined, trivial=finite(trivial))
            else:
                interval = intervals.get(figure.name) or from_accuracy(figure, intervals["accuracy"], options)
                metrics[figure.name] = estimate(value, interval, trivial=trivial)
        return Summary(metrics, effect)


def label_estimates(labels: LabelTally, problem: Problem, options: StatisticsOptions) -> Summary:
    return ClassLabels(labels, problem, options).summary()
