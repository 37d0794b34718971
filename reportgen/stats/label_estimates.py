"""Label metrics with their intervals, and the trivial model's figure beside each. Arrays are by part and class."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.records import Counts
from reportgen.rows import Array, Problem
from reportgen.stats.arithmetic import Amounts, amount, bessel, each_array, joined, kish, quietly, ratio, ratio_or
from reportgen.stats.clusters import INDEPENDENT, DesignEffect, Occupancy, Units
from reportgen.stats.intervals import (
    NO_INTERVAL,
    Estimates,
    Interval,
    averaged_margin,
    chosen,
    estimates,
    for_clusters,
    from_unit,
    on_log_scale,
    size_for,
    to_unit,
    uneven_size,
    wilson,
    within_bounds,
)
from reportgen.stats.label_metrics import Figure, Nudged, class_figure, class_figures, occurring, summary_figures
from reportgen.stats.metrics import LabelMetric, metrics_of
from reportgen.stats.ranking import Ranking
from reportgen.stats.samples import codes_of
from reportgen.stats.segments import one_segment
from reportgen.stats.significance import z_value
from reportgen.stats.tables import (
    CELLS,
    FN,
    FP,
    TN,
    TP,
    UNANSWERED_NEGATIVE,
    UNANSWERED_POSITIVE,
    ClassUnits,
    Table,
    Tabulator,
    class_units,
    table_of,
    trivial_table,
)
from reportgen.stats.tally import Tally, label_columns
from reportgen.wording import counted, quote

POSITIVES, NEGATIVES = [TP, FN, UNANSWERED_POSITIVE], [TN, FP, UNANSWERED_NEGATIVE]
# A class's table is settled by proportions that are independent: prevalence, recall and specificity. With
# abstentions, also by the share of each side's wrong rows that got no answer.
_SPLITS = ((POSITIVES, NEGATIVES), ([TP], POSITIVES[1:]), ([TN], NEGATIVES[1:]))
_SPLITS_OF_ABSTENTIONS = (([UNANSWERED_POSITIVE], [FN]), ([UNANSWERED_NEGATIVE], [FP]))


@dataclass(frozen=True)
class _Split:
    """One of the proportions that settle a table."""

    share: Array
    size: Array  # zero where it is not to be moved
    direction: Array  # how the cells change as the share rises by 1


@dataclass(frozen=True)
class ClassTables:
    """Each class's cells as weights and as squared weights."""

    weight: Table
    square: Table
    evenly_weighted: Array  # (parts, 1)
    by_cluster: Callable[[], Iterable[ClassUnits]] | None = None

    @cached_property
    def nudged(self) -> Nudged:
        return Nudged(self.weight)

    def _split(self, hit_cells: list[int], miss_cells: list[int], is_moved: Array | bool = True) -> _Split:
        cells, squares = self.weight.cells, self.square.cells
        hits, misses = cells[hit_cells].sum(axis=0), cells[miss_cells].sum(axis=0)
        hit_square, miss_square = squares[hit_cells].sum(axis=0), squares[miss_cells].sum(axis=0)
        size = uneven_size(hits, misses, hit_square, miss_square)
        if hit_cells == POSITIVES:
            size = np.where(hits * misses > 0, size, 0)  # nothing says how rows of an absent class would fare
        else:
            # Σψ² is too small when, by chance, no heavy row is among the few errors.
            size = np.minimum(size, kish(hits + misses, hit_square + miss_square))
        direction = np.zeros_like(cells)
        for group, total, sign in ((hit_cells, hits, 1), (miss_cells, misses, -1)):
            all_in_the_first = np.eye(len(group))[:, :1, None]
            direction[group] = sign * (hits + misses) * ratio_or(cells[group], total, all_in_the_first)
        return _Split(ratio_or(hits, hits + misses, 0), size * is_moved, direction)

    @cached_property
    def _splits(self) -> list[_Split]:
        abstains = self.weight.cells[[UNANSWERED_POSITIVE, UNANSWERED_NEGATIVE]].sum(axis=(0, 2))[:, None] > 0
        splits = [self._split(*cells) for cells in _SPLITS]
        return splits + [self._split(*cells, abstains) for cells in _SPLITS_OF_ABSTENTIONS if abstains.any()]

    def moved(self, widening: Array | float, confidence: float) -> Table:
        """The tables with one proportion at one of its Wilson limits, shaped (cell, proportion, limit, part, class)."""
        moved = []
        for split in self._splits:
            ends = np.array(wilson(split.share, split.size / widening, confidence))
            steps = np.where(split.size > 0, ends - split.share, 0)
            moved.append(self.weight.cells[:, None] + split.direction[:, None] * steps)
        return table_of(np.maximum(np.stack(moved, axis=1), 0))

    def proportion(self, figure: Figure) -> tuple[Array, Array]:
        """With Kish's size of the rows beneath it."""
        hits, trials = figure.compute(self.weight)
        return ratio(hits, trials), kish(trials, figure.compute(self.square)[1])

    def effects(self, figures: Sequence[Figure]) -> list[DesignEffect]:
        if self.by_cluster is None or not figures:
            return [INDEPENDENT] * len(figures)
        slopes = [self.nudged.cell_slopes(figure.value) for figure in figures]
        are_shares = [isinstance(figure.compute(self.weight), tuple) for figure in figures]
        found = []
        for some in self.by_cluster():
            among = occupancies(
                some, [figure if is_share else None for figure, is_share in zip(figures, are_shares, strict=True)]
            )
            effects = dict(enumerate(map(some.units.effect, map(some.of_cells, slopes), among)))
            found.append(each_array(effects, lambda values: values.reshape(len(self.evenly_weighted), -1)))
        return list(joined(found).values())

    def counts(self) -> list[Counts]:
        table = self.weight
        cells = np.stack(
            [table.tp, table.fp, table.wrong_positives, table.tn, table.cells[UNANSWERED_NEGATIVE]], axis=-1
        )
        amounts = (map(amount, each) for each in cells.reshape(-1, 5).tolist())
        return [Counts(tp=tp, fp=fp, fn=fn, tn=tn, unanswered=unanswered) for tp, fp, fn, tn, unanswered in amounts]


def occupancies(some: ClassUnits, proportions: Sequence[Figure | None]) -> list[Occupancy | None]:
    """A proportion rests on its trials. Any other figure, given as None, mainly rests on its class's rarer side."""
    clusters = some.units.clusters
    if clusters is None:
        return [None] * len(proportions)
    trials = [figure and tuple(figure.cells_counted()[1].tolist()) for figure in proportions]
    known = {
        cells: clusters.occupancy(clusters.rows_among(np.array(cells)[some.cells[0]]))
        if cells
        else clusters.of_rarer_side(some.is_member)
        for cells in set(trials)
    }
    return [known[cells] for cells in trials]


def _propagated(figure: Figure, value: Array, moved: Table) -> Interval:
    """The root sum of squares of what each proportion's own limits do to the figure (Newcombe's square-and-add)."""
    reached = figure.value(moved)
    lowest, highest = np.fmin.reduce(reached, axis=1), np.fmax.reduce(reached, axis=1)

    def combined(distances: Array) -> Array:
        return np.sqrt((np.fmax(distances, 0) ** 2).sum(axis=0))

    low, high = value - combined(value - lowest), value + combined(highest - value)
    if figure.metric.highest is None:  # a ratio, whose parts multiply
        low = value / np.exp(combined(np.log(ratio(value, lowest))))
        high = np.where(value > 0, value * np.exp(combined(np.log(ratio(highest, value)))), high)
    cannot_be_moved = (high - low < 1e-14) & (figure.metric.better != "neither")
    return within_bounds(Interval(np.where(cannot_be_moved, np.nan, low), high, "square-and-add"), figure.metric)


def _wilson(figure: Figure, tables: ClassTables, widening: Array | float, options: StatisticsOptions) -> Interval:
    """For a proportion, or a rising function of one."""
    if figure.limits_from is None:
        share, size = tables.proportion(figure)
        return Interval(*wilson(share, size / widening, options.confidence), "wilson")
    name, mapped = figure.limits_from
    low, high, _ = _wilson(class_figure(name, options), tables, widening, options)
    return Interval(mapped(low), mapped(high), f"wilson-{name}")


@dataclass(frozen=True)
class ClassIntervals:
    """One figure for every class against the rest. NaN is undefined."""

    figure: Figure
    value: Array
    interval: Interval
    effect: DesignEffect
    widening: Array | float
    tables: ClassTables

    @cached_property
    def variance(self) -> Array:
        """Σψ², widened for any clusters."""
        slopes = self.tables.nudged.cell_slopes(self.figure.value)
        return (slopes**2 * self.tables.square.cells).sum(axis=0) * self.widening

    def estimates(self, labels: Sequence[str], trivial: Table | None = None) -> Estimates:
        figure, positives, reasons = self.figure, self.tables.weight.positives, np.full(self.value.shape, None)
        for part, index in np.argwhere(np.isnan(self.value)).tolist():
            belong = counted(positives[part, index], "row belongs", "rows belong")
            reasons[part, index] = figure.undefined.format(label=quote(labels[index]), support=belong)
        trivials = figure.value(trivial) if trivial else np.nan
        return estimates(self.value, self.interval, reasons, trivial=trivials, effect=self.effect)


@quietly()
def class_intervals(
    figures: Sequence[Figure], tables: ClassTables, options: StatisticsOptions
) -> dict[str, ClassIntervals]:
    clustered, confidence, found = tables.by_cluster is not None, options.confidence, {}
    moved = None if clustered or not figures else tables.moved(1, confidence)
    for figure, effect in zip(figures, tables.effects(figures), strict=True):
        widening, result = effect.widening(confidence), figure.compute(tables.weight)
        value = ratio(*result) if isinstance(result, tuple) else result
        is_exact = tables.evenly_weighted & (isinstance(result, tuple) or figure.limits_from is not None)
        if is_exact.all():
            interval = _wilson(figure, tables, widening, options)
        else:
            interval = _propagated(figure, value, moved or tables.moved(widening, confidence))
            if is_exact.any():
                interval = chosen(is_exact, _wilson(figure, tables, widening, options), interval)
        found[figure.name] = ClassIntervals(figure, value, for_clusters(interval, clustered), effect, widening, tables)
    return found


@dataclass(frozen=True)
class LabelTally:
    """A tally's predicted labels, as tables."""

    tally: Tally

    @cached_property
    def tabulator(self) -> Tabulator:
        return Tabulator(self.tally.outcomes, self.tally.outcomes.labels[1])

    @cached_property
    def units(self) -> Units:
        tally = self.tally
        if tally.sample is None or tally.clusters is None:
            return Units(tally.outcomes.parts, tally.outcomes.amounts)
        rows = tally.sample.without_scores
        return tally.outcomes.units(tally.clusters, label_columns(rows, tally.problem), codes_of(rows))

    @cached_property
    def _weights(self) -> Table:
        return self.tabulator.table(self.tally.outcomes.amounts.weight)

    def _table(self, amounts: Array) -> Table:
        is_unweighted = np.array_equal(amounts, self.tally.outcomes.amounts.weight)
        return self._weights if is_unweighted else self.tabulator.table(amounts)

    @cached_property
    def tables(self) -> ClassTables:
        outcomes = self.tally.outcomes

        def by_cluster() -> Iterator[ClassUnits]:
            return class_units(outcomes, self.units.clusters, range(outcomes.classes))

        square, is_even = self._table(outcomes.amounts.square), self.tally.evenly_weighted[:, None]
        return ClassTables(self._weights, square, is_even, by_cluster if self.tally.is_clustered else None)

    @cached_property
    def of_positives(self) -> ClassTables:
        """Of a binary tally, the positive class's tables alone."""

        def by_cluster() -> Iterator[ClassUnits]:
            found = class_units(self.tally.outcomes, self.units.clusters, range(1, 2))
            return (replace(each, label=each.label - 1) for each in found)

        weight, square = (table_of(table.cells[..., 1:]) for table in (self.tables.weight, self.tables.square))
        return ClassTables(weight, square, self.tables.evenly_weighted, by_cluster if self.tally.is_clustered else None)

    @cached_property
    def occurs(self) -> Array:
        """The classes that macro averages run over. A row of no weight still names its class."""
        return occurring(self._table(self.tally.outcomes.amounts.rows))

    @cached_property
    def trivial(self) -> Table:
        return trivial_table(self.tally.outcomes, self._weights)

    @cached_property
    def small_class_correction(self) -> Array | float:
        """For each outcome, n / (n − 1) of its true class."""
        outcomes = self.tally.outcomes
        if outcomes.multilabel:
            return 1.0
        return bessel(np.maximum(self.tally.class_sizes, 2))[outcomes.part, outcomes.labels[0]]


def tables_at(thresholds: Sequence[float], ranking: Ranking, tally: Tally) -> ClassTables:
    """The positive class's tables that these cuts of a binary model's scores would give, side by side as classes."""
    sums = np.zeros((2, CELLS, 1, len(thresholds)))
    for side, cells in ((ranking.positives.side, [FN, TP]), (ranking.negatives.side, [TN, FP])):
        for index, place in enumerate(np.searchsorted(side.scores, thresholds)):
            sums[:, cells, 0, index] = side.sums_between(np.array([0, place, len(side.scores)]))

    def by_cluster() -> Iterator[ClassUnits]:
        assert tally.sample is not None and tally.clusters is not None
        cases, cells = tally.sample.cases(0), np.arange(CELLS)
        for index, threshold in enumerate(thresholds):
            clusters = tally.clusters.regrouped(FN * cases.truth + (cases.score >= threshold)).condensed()
            units = Units(one_segment(CELLS), Amounts(None, *sums[:, :, 0, index]), clusters)
            yield ClassUnits(units, 0 * cells, np.full(CELLS, index), cells[None])

    is_even = tally.evenly_weighted[:, None]
    return ClassTables(table_of(sums[0]), table_of(sums[1]), is_even, by_cluster if tally.is_clustered else None)


def _same_as_accuracy(figure: Figure, problem: Problem) -> bool:
    """With one answer for each row, some averages only restate accuracy."""
    one_answer_each = problem.task != "multilabel" and not problem.abstains
    return one_answer_each and (figure.average == "micro" or figure.name == "recall_weighted")


def _from_accuracy(figure: Figure, accuracy: Interval, options: StatisticsOptions) -> Interval:
    right = np.array([accuracy.low, accuracy.high])
    nothing = np.zeros_like(right)
    pooled = table_of(np.array([right, 1 - right, nothing, 1 - right, right, nothing]))
    low, high = class_figure(figure.metric.name, options).value(pooled)
    return Interval(low, high, accuracy.method)


def _average_interval(value: Array, reach: Array, members: ClassIntervals, shares: Array, z: float) -> Interval:
    """`members` are the classes' own figures, which `shares` weigh."""
    if members.figure.metric.better == "neither":  # shares of the rows, in which no error can lie unseen
        return Interval(value - reach, value + reach, "influence-and-margins")
    reaches = z * np.sqrt(members.variance) * shares
    margins = (members.value - members.interval.low, members.interval.high - members.value)
    below, above = (averaged_margin(reach[:, 0], np.nan_to_num(side).clip(0) * shares, reaches) for side in margins)
    return Interval(value - below[:, None], value + above[:, None], "influence-and-margins")


def _whole_interval(figure: Figure, value: Array, variance: Array, widening: Array, labels: LabelTally) -> Interval:
    """Wilson's interval, at the sample size that gives the figure's variance."""
    metric, tables, confidence = figure.metric, labels.tables, labels.tally.options.confidence
    if math.isinf(metric.span):
        reach = z_value(confidence) * np.sqrt(variance * widening)
        return chosen(value > 0, Interval(*on_log_scale(value, reach), "log-wald"), NO_INTERVAL)
    share = to_unit(value, metric)
    size = size_for(share, variance / metric.span**2, otherwise=labels.tally.size[:, None])
    if not isinstance(figure.compute(tables.weight), tuple):
        return from_unit(wilson(share, size / widening, confidence), "wilson-influence", metric)
    trials = tables.proportion(figure)[1]
    uneven = Interval(*wilson(share, np.minimum(size, trials) / widening, confidence), "wilson-influence")
    return chosen(tables.evenly_weighted, Interval(*wilson(share, trials / widening, confidence), "wilson"), uneven)


def _of_many_classes(
    figure: Figure, value: Array, labels: LabelTally, members: dict[str, ClassIntervals]
) -> tuple[Interval, DesignEffect]:
    tables, units, confidence = labels.tables, labels.units, labels.tally.options.confidence
    influence, z = tables.nudged.slopes(figure.value).by_outcome(labels.tabulator), z_value(confidence)
    effect = each_array(units.effect(influence), lambda values: values[:, None])
    terms, widening = influence**2 * units.amounts.square, effect.widening(confidence)
    if figure.member is None:
        interval = _whole_interval(figure, value, units.parts.sum(terms)[:, None], widening, labels)
    else:
        reach = z * np.sqrt(units.parts.sum(terms * labels.small_class_correction)[:, None] * widening)
        positives = tables.weight.positives
        weights = {"macro": labels.occurs, "weighted": positives, None: positives > 0}[figure.average]
        shares = weights / weights.sum(axis=-1, keepdims=True)
        interval = _average_interval(value, reach, members[figure.member], shares, z)
    return within_bounds(for_clusters(interval, labels.tally.is_clustered), figure.metric), effect


def _with_products_of_errors(interval: Interval, value: Array, effect: DesignEffect, tally: Tally) -> Interval:
    """For the classes' shares of the rows, averaged by their shares. Its influence vanishes where those are equal.

    What is left is Σ (one share's error × the other's). Its mean is at most (1 − value) / n, and z² times that is
    passed no more often than the confidence allows.
    """
    confidence = tally.options.confidence
    least = z_value(confidence) ** 2 * (1 - value) * effect.widening(confidence) / tally.size[:, None]
    low, high = np.minimum(interval.low, value - least), np.maximum(interval.high, value + least)
    wider = for_clusters(Interval(np.maximum(low, 0), np.minimum(high, 1), "second-order"), tally.is_clustered)
    return chosen((wider.low < interval.low) | (wider.high > interval.high), wider, interval)


def _summaries(labels: LabelTally, members: dict[str, ClassIntervals], only: Container[str]) -> dict[str, Estimates]:
    """The figures of all classes together, as (parts, 1)."""
    problem, options, table = labels.tally.problem, labels.tally.options, labels.tables.weight
    figures = summary_figures(problem, labels.occurs, options, only)
    trivial = {
        each.name: each.value(labels.trivial)
        for each in summary_figures(problem, occurring(labels.trivial), options, only)
    }
    if problem.task == "binary":
        # Each is then a function of the positive class's own table, and that class's figures are the model's.
        figures = [figure for figure in figures if figure.name not in members]
        of_one_table = summary_figures(problem, labels.occurs[:, None], options, only)
        own = [figure.of_each_class() for figure in of_one_table if figure.name not in members]
        found = class_intervals(own, labels.of_positives, options)
        intervals = {name: (each.interval, each.effect) for name, each in found.items()}
        values = {figure.name: figure.value(table) for figure in figures}
        low, high, method = members["accuracy"].interval
        accuracy = Interval(low[:, -1:], high[:, -1:], np.full(low.shape, method, object)[:, -1:])
    else:
        values = {figure.name: figure.value(table) for figure in figures}
        own = [figure for figure in figures if not _same_as_accuracy(figure, problem)]
        intervals = {each.name: _of_many_classes(each, values[each.name], labels, members) for each in own}
        accuracy = intervals["accuracy"][0]
    summaries = {}
    for figure in figures:
        if _same_as_accuracy(figure, problem):
            intervals[figure.name] = _from_accuracy(figure, accuracy, options), INDEPENDENT
        interval, effect = intervals[figure.name]
        if figure.average == "weighted" and figure.metric.better == "neither":
            interval = _with_products_of_errors(interval, values[figure.name], effect, labels.tally)
        summaries[figure.name] = estimates(
            values[figure.name], interval, figure.undefined, trivial=trivial[figure.name], effect=effect
        )
    return summaries


def label_estimates(
    labels: LabelTally, only: Container[str], by_class: bool
) -> tuple[dict[str, Estimates], dict[str, Estimates]]:
    """The overall figures, by part, and if wanted those by part and class. `only` must hold accuracy and recall."""
    problem, options = labels.tally.problem, labels.tally.options
    figures = class_figures(problem, options, only if problem.has_labels else ["prevalence"])
    tables, names, trivial = labels.tables, problem.classes, labels.trivial if problem.has_labels else None
    if problem.task == "binary" and not by_class:
        # The total sizes the complex step. With its own, a part gets its positive class's limits to the last digit.
        weight = replace(labels.of_positives.weight, total=tables.weight.total)
        tables, names = replace(labels.of_positives, weight=weight), names[1:]
        trivial = trivial and table_of(trivial.cells[..., 1:])
    elif not by_class:
        averaged = {figure.member for figure in summary_figures(problem, labels.occurs, options, only)}
        figures = [figure for figure in figures if figure.name in averaged and problem.has_labels]
    members = class_intervals(figures, tables, options)
    is_shown = by_class or problem.task == "binary"
    classes = {name: each.estimates(names, trivial) for name, each in members.items() if is_shown}
    for metric in metrics_of(LabelMetric, problem, classes) if by_class else ():
        if metric.of_deployment:
            classes[metric.name] = classes[metric.name].only_where(np.array([False, True]))
    overall = classes if problem.task == "binary" else {}
    if problem.has_labels:
        overall = overall | _summaries(labels, members, only)
    return {name: each.of_last_class() for name, each in overall.items()}, classes if by_class else {}
