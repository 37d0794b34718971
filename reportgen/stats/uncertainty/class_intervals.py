"""Intervals for figures of one class against the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.stats.arithmetic import kish, ratio, ratio_or
from reportgen.stats.metrics.label_figures import Figure, Nudged, class_figure
from reportgen.stats.tally.tables import (
    CELLS,
    FN,
    FP,
    TN,
    TP,
    UNANSWERED_NEGATIVE,
    UNANSWERED_POSITIVE,
    Table,
    table_of,
)
from reportgen.stats.uncertainty.clusters import INDEPENDENT, ClusterCells, DesignEffect, for_clusters
from reportgen.stats.uncertainty.intervals import Interval, wilson, within_bounds

POSITIVES, NEGATIVES = [TP, FN, UNANSWERED_POSITIVE], [TN, FP, UNANSWERED_NEGATIVE]
# A class's table is settled by proportions that are independent: prevalence, recall and specificity. With
# abstentions, also by the share of each side's wrong rows that got no answer.
_SPLITS = ((POSITIVES, NEGATIVES), ([TP], POSITIVES[1:]), ([TN], NEGATIVES[1:]))
_SPLITS_OF_ABSTENTIONS = (([UNANSWERED_POSITIVE], [FN]), ([UNANSWERED_NEGATIVE], [FP]))


@dataclass(frozen=True)
class Counted:
    """Each class's cells as weights and as squared weights."""

    weight: Table
    square: Table
    evenly_weighted: bool
    cluster_cells: Callable[[int], ClusterCells] | None = None  # of the class with this index

    def only(self, index: int) -> "Counted":
        weight, square = (table_of(table.cells[:, [index]]) for table in (self.weight, self.square))
        of_class = self.cluster_cells
        return Counted(weight, square, self.evenly_weighted, of_class and (lambda _: of_class(index)))

    @property
    def has_abstentions(self) -> bool:
        return bool(self.weight.cells[[UNANSWERED_POSITIVE, UNANSWERED_NEGATIVE]].any())

    @cached_property
    def nudged(self) -> Nudged:
        return Nudged(self.weight)

    @cached_property
    def splits(self) -> list["_Split"]:
        of_abstentions = _SPLITS_OF_ABSTENTIONS if self.has_abstentions else ()
        return [_split(self, *cells) for cells in (*_SPLITS, *of_abstentions)]


def side_by_side(tables: Sequence[Counted]) -> Counted:
    """The positive class of each of these binary tables, as the classes of one."""

    def cluster_cells(index: int) -> ClusterCells:
        of_class = tables[index].cluster_cells
        assert of_class is not None
        return of_class(1)

    return Counted(
        table_of(np.column_stack([each.weight.cells[:, 1] for each in tables])),
        table_of(np.column_stack([each.square.cells[:, 1] for each in tables])),
        all(each.evenly_weighted for each in tables),
        cluster_cells if tables[0].cluster_cells else None,
    )


def uneven_size(hits: Array, misses: Array, hit_square: Array, miss_square: Array) -> Array:
    """The number of even trials at which a proportion of weighted rows would have its variance, Σψ²."""
    share = ratio_or(hits, hits + misses, 0)
    spread = (1 - share) ** 2 * hit_square + share**2 * miss_square
    return np.where(
        hits * misses > 0, ratio_or(hits * misses, spread, 0), kish(hits + misses, hit_square + miss_square)
    )


@dataclass(frozen=True)
class _Split:
    """One of the proportions that settle a table."""

    share: Array
    size: Array  # zero where it is not to be moved
    direction: Array  # how the cells change as the share rises by 1


def _split(counted: Counted, hit_cells: list[int], miss_cells: list[int]) -> _Split:
    cells, squares = counted.weight.cells, counted.square.cells
    hits, misses = cells[hit_cells].sum(axis=0), cells[miss_cells].sum(axis=0)
    hit_square, miss_square = squares[hit_cells].sum(axis=0), squares[miss_cells].sum(axis=0)
    size = uneven_size(hits, misses, hit_square, miss_square)
    if hit_cells == POSITIVES:
        size = np.where(hits * misses > 0, size, 0)  # nothing says how rows of an absent class would fare
    else:
        # Σψ² is too small when, by chance, no heavy row is among the few errors.
        size = np.minimum(size, kish(hits + misses, hit_square + miss_square))
    direction = np.zeros_like(cells)
    for group, amount, sign in ((hit_cells, hits, 1), (miss_cells, misses, -1)):
        all_in_the_first = np.eye(len(group))[:, :1]
        direction[group] = sign * (hits + misses) * ratio_or(cells[group], amount, all_in_the_first)
    return _Split(ratio_or(hits, hits + misses, 0), size, direction)


def _moved_tables(counted: Counted, widening: Array | float, confidence: float) -> Table:
    """The tables with one proportion at one of its Wilson limits, shaped (cell, proportion, limit, class)."""
    moved = []
    for split in counted.splits:
        ends = np.array(wilson(split.share, split.size / widening, confidence))
        steps = np.where(split.size > 0, ends - split.share, 0)
        moved.append(counted.weight.cells[:, None] + split.direction[:, None] * steps)
    return table_of(np.maximum(np.stack(moved, axis=1), 0))


def _propagated(figure: Figure, value: Array, moved: Table) -> Interval:
    """The root sum of squares of what each proportion's own limits do to the figure (Newcombe's square-and-add)."""
    reached = figure.value(moved)
    lowest, highest = np.fmin.reduce(reached, axis=1), np.fmax.reduce(reached, axis=1)

    def combined(distances: Array) -> Array:
        return np.sqrt((np.fmax(distances, 0) ** 2).sum(axis=0))

    low, high = value - combined(value - lowest), value + combined(highest - value)
    if figure.metric.highest is None:  # a ratio, whose parts multiply
        with np.errstate(divide="ignore"):
            low = value / np.exp(combined(np.log(ratio(value, lowest))))
            high = np.where(value > 0, value * np.exp(combined(np.log(ratio(highest, value)))), high)
    cannot_be_moved = (high - low < 1e-14) & (figure.metric.better != "neither")
    return within_bounds(Interval(np.where(cannot_be_moved, np.nan, low), high, "square-and-add"), figure.metric)


def proportion_of(figure: Figure, counted: Counted) -> tuple[Array, Array]:
    """A proportion, and Kish's size of the rows beneath it."""
    hits, trials = figure.compute(counted.weight)
    return ratio(hits, trials), kish(trials, figure.compute(counted.square)[1])


def trial_cells(figure: Figure) -> Array | None:
    """For a proportion, which cells it is a share of."""
    result = figure.compute(table_of(np.eye(CELLS)))
    return result[1] > 0 if isinstance(result, tuple) else None


def rarer_side(cell_rows: Array) -> Array:
    is_positive = np.arange(len(cell_rows)) >= len(cell_rows) // 2
    return is_positive if cell_rows[is_positive].sum() <= cell_rows[~is_positive].sum() else ~is_positive


def design_effects(figures: Sequence[Figure], counted: Counted) -> list[list[DesignEffect]]:
    """For each figure, each class's."""
    classes = counted.weight.cells.shape[-1]
    if counted.cluster_cells is None:
        return [[INDEPENDENT] * classes] * len(figures)
    slopes = [counted.nudged.cell_slopes(figure.value) for figure in figures]
    trials = [trial_cells(figure) for figure in figures]
    effects: list[list[DesignEffect]] = [[] for _ in figures]
    for index in range(classes):
        cells = counted.cluster_cells(index)
        for found, influence, among in zip(effects, slopes, trials, strict=True):
            found.append(cells.effect(influence[:, index], rarer_side(cells.cell_rows) if among is None else among))
    return effects


@dataclass(frozen=True)
class ClassIntervals:
    """One figure for every class. NaN is undefined."""

    figure: Figure
    value: Array
    interval: Interval
    effects: list[DesignEffect]
    widening: Array | float
    counted: Counted

    @cached_property
    def variance(self) -> Array:
        """Σψ², widened for any clusters."""
        slopes = self.counted.nudged.cell_slopes(self.figure.value)
        return (slopes**2 * self.counted.square.cells).sum(axis=0) * self.widening


def _wilson(figure: Figure, counted: Counted, widening: Array | float, options: StatisticsOptions) -> Interval:
    """For a proportion, or a rising function of one."""
    if figure.limits_from is None:
        share, size = proportion_of(figure, counted)
        return Interval(*wilson(share, size / widening, options.confidence), "wilson")
    name, mapped = figure.limits_from
    low, high, _ = _wilson(class_figure(name, options), counted, widening, options)
    return Interval(mapped(low), mapped(high), f"wilson-{name}")


def class_intervals(figures: Sequence[Figure], counted: Counted, options: StatisticsOptions) -> list[ClassIntervals]:
    clustered, found = counted.cluster_cells is not None, []
    moved = _moved_tables(counted, 1, options.confidence)
    for figure, effects in zip(figures, design_effects(figures, counted), strict=True):
        widening = np.array([effect.widening(options.confidence) for effect in effects]) if clustered else 1.0
        result = figure.compute(counted.weight)
        value = ratio(*result) if isinstance(result, tuple) else result
        follows_a_proportion = isinstance(result, tuple) or figure.limits_from is not None
        if follows_a_proportion and counted.evenly_weighted:
            interval = _wilson(figure, counted, widening, options)
        elif clustered:
            interval = _propagated(figure, value, _moved_tables(counted, widening, options.confidence))
        else:
            interval = _propagated(figure, value, moved)
        interval = for_clusters(interval) if clustered else interval
        found.append(ClassIntervals(figure, value, interval, effects, widening, counted))
    return found
