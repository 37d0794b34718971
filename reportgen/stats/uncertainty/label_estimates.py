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
    summary_slopes,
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
    def counted(self) -> Counted:
        @lru_cache(maxsize=1)
        def cluster_cells(index: int) -> ClusterCells:
            assert self.clusters is not None
            return self.clusters.by_cell(self.tabulator.cells_of(index)[self.row_outcomes], CELLS)

        weight, square = map(self.tabulator.table, (self.tally.outcomes.weight, self.tally.outcomes.square))
        return Counted(weight, square, self.tally.evenly_weighted, cluster_cells if self.clusters else None)

    @cached_property
    def occurs(self) -> Array:
        """The classes that macro averages run over. A row of no weight still names its class."""
        return occurring(self.tabulator.table(self.tally.outcomes.rows))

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


def class_estimates(
    found: Sequence[ClassIntervals],
    table: Table,
    labels: Sequence[str],
    trivial: Table | None = None,
) -> list[Metrics]:
    results: list[Metrics] = [{} for _ in labels]
    for own in found:
        figure = own.figure
        trivials = figure.value(trivial) if trivial else np.full(len(labels), np.nan)
        columns = np.stack([own.value, own.interval.low, own.interval.high, trivials], axis=-1)
        for index, (value, low, high, base) in enumerate(columns.tolist()):
            if math.isnan(value):
                belong = counted(table.positives[index], "row belongs", "rows belong")
                reason = figure.undefined.format(label=quote(labels[index]), support=belong)
                result = Estimate(undefined=reason, trivial=finite(base))
            else:
                result = estimate(value, Interval(low, high, own.interval.method), trivial=base)
            results[index][figure.name] = result
    return results


def same_as_accuracy(figure: Figure, problem: Problem) -> bool:
    """With one answer for each row, some averages only restate accuracy."""
    one_answer_each = problem.task != "multilabel" and not problem.abstains
    return one_answer_each and (figure.average == "micro" or figure.name == "recall_weighted")


def _from_accuracy(figure: Figure, accuracy: Estimate, options: StatisticsOptions) -> Interval:
    assert accuracy.low is not None and accuracy.high is not None and accuracy.method is not None
    right = np.array([accuracy.low, accuracy.high])
    nothing = np.zeros(2)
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
class LabelEstimates:
    metrics: Metrics
    classes: list[Metrics]
    effect: DesignEffect  # of balanced accuracy, or on multilabel data of its macro average


def _summary_interval(
    figure: Figure, value: float, members: dict[str, ClassIntervals], labels: LabelTally, confidence: float
) -> tuple[Interval, DesignEffect]:
    """For a figure of more than two classes."""
    table, z = labels.counted.weight, z_value(confidence)
    influence = summary_slopes(figure.value, table).by_outcome(labels.tabulator)
    terms, effect = influence**2 * labels.tally.outcomes.square, labels.effect(influence)
    widening = effect.widening(confidence)
    if figure.member is None:
        interval = _whole_interval(figure, value, float(terms.sum()), widening, labels, confidence)
    else:
        reach = z * math.sqrt(float(np.sum(terms * labels.small_class_correction)) * widening)
        weights = {"macro": labels.occurs, "weighted": table.positives, None: table.positives > 0}[figure.average]
        interval = _average_interval(value, reach, members[figure.member], weights / weights.sum(), z)
    return within_bounds(for_clusters(interval) if labels.clusters else interval, figure.metric), effect


def label_estimates(labels: LabelTally, problem: Problem, options: StatisticsOptions) -> LabelEstimates:
    tables, table = labels.counted, labels.counted.weight
    trivial = trivial_table(labels.tally.outcomes, table)
    members = {found.figure.name: found for found in class_intervals(class_figures(options), tables, options)}
    classes = class_estimates(list(members.values()), table, problem.classes, trivial)
    figures = summary_figures(problem, labels.occurs, options)
    trivials = {each.name: each.value(trivial).item() for each in summary_figures(problem, occurring(trivial), options)}

    effect = INDEPENDENT
    overall: Metrics = {}
    intervals: dict[str, Interval] = {}
    if problem.task == "binary":
        # Every summary is then a function of the positive class's own table.
        overall, effect = dict(classes[1]), members["balanced_accuracy"].effects[1]
        figures = [figure for figure in figures if figure.name not in members]
        for found in class_intervals([figure.of_each_class() for figure in figures], tables.only(1), options):
            low, high, method = found.interval
            intervals[found.figure.name] = Interval(low.item(), high.item(), method)
    for figure in figures:
        value, base = figure.value(table).item(), trivials[figure.name]
        if math.isnan(value):
            overall[figure.name] = Estimate(undefined=figure.undefined, trivial=finite(base))
            continue
        if figure.name not in intervals:
            intervals[figure.name], own_effect = _summary_interval(figure, value, members, labels, options.confidence)
            if figure.metric.name == "balanced_accuracy" and figure.average != "weighted":
                effect = own_effect
        overall[figure.name] = estimate(value, intervals[figure.name], trivial=base)

    for figure in figures:
        if same_as_accuracy(figure, problem):
            own, interval = overall[figure.name], _from_accuracy(figure, overall["accuracy"], options)
            overall[figure.name] = estimate(own.value, interval, trivial=own.trivial)
    return LabelEstimates(overall, classes, effect)
