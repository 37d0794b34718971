"""Confusion counts: the outcomes that occur, and from them each class's table against the rest in each part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.rows import Array
from reportgen.stats.arithmetic import Amounts
from reportgen.stats.clusters import Clusters, Naming, Units
from reportgen.stats.segments import Segments, distinct, segments_of

# For one class, a row is in one of six cells: 3 × (it belongs) + what the model said of it.
NO, YES, NO_ANSWER = range(3)
TN, FP, UNANSWERED_NEGATIVE, FN, TP, UNANSWERED_POSITIVE = range(6)
CELLS = 6
_SEEN_FROM_THE_REST = [TP, FN, UNANSWERED_POSITIVE, FP, TN, UNANSWERED_NEGATIVE]


@dataclass(frozen=True)
class Table:
    """Cells run along the first axis and classes along the last. Parts come just before the classes."""

    cells: Array
    correct: Array  # rows that are wholly right
    total: Array
    multilabel: bool = False
    # Set while finding slopes: each class's cells carry a nudge of their own, as their imaginary part.
    nudged_by_class: bool = False

    @property
    def tp(self) -> Array:
        return self.cells[TP]

    @property
    def fp(self) -> Array:
        return self.cells[FP]

    @property
    def fn(self) -> Array:
        return self.cells[FN]

    @property
    def tn(self) -> Array:
        return self.cells[TN]

    @cached_property
    def wrong_positives(self) -> Array:
        """Rows of the class that the model missed or did not answer."""
        return self.fn + self.cells[UNANSWERED_POSITIVE]

    @cached_property
    def wrong_negatives(self) -> Array:
        """Other rows that the model flagged or did not answer."""
        return self.fp + self.cells[UNANSWERED_NEGATIVE]

    @cached_property
    def positives(self) -> Array:
        return self.tp + self.wrong_positives

    @cached_property
    def negatives(self) -> Array:
        return self.tn + self.wrong_negatives

    @property
    def called(self) -> Array:
        return self.tp + self.fp

    def over_classes(self, amounts: Array) -> Array:
        """The sum over the classes. Nudges are not summed, so one pass gives a slope for every class."""
        if self.nudged_by_class:
            return amounts.real.sum(axis=-1, keepdims=True) + 1j * amounts.imag
        return amounts.sum(axis=-1, keepdims=True)

    @cached_property
    def two_by_two(self) -> "Table":
        """A two-class table (the rest, the class) for every class."""
        both = np.stack([self.cells[_SEEN_FROM_THE_REST], self.cells], axis=-1)
        return Table(both, (self.tp + self.tn)[..., None], self.cells.sum(axis=0)[..., None])

    def pooled(self) -> "Table":
        """All classes' cells added up, for micro averages."""
        return replace(self, cells=self.over_classes(self.cells))


def table_of(cells: Array) -> Table:
    """Classes that each stand alone."""
    return Table(cells, cells[TP] + cells[TN], cells.sum(axis=0))


@dataclass(frozen=True)
class Outcomes:
    """A sparse confusion table of each part, over the truth and any number of models, in the order of the parts.

    A predicted index equal to `classes` is an abstention.
    """

    part: Array
    labels: Sequence[Array]  # the truth's and then each model's; multilabel: booleans, (labels, outcomes)
    amounts: Amounts
    classes: int
    count: int  # of parts

    def __add__(self, other: "Outcomes") -> "Outcomes":
        labels = [np.concatenate(pair, axis=-1) for pair in zip(self.labels, other.labels, strict=True)]
        amounts = Amounts(*map(np.append, self.amounts, other.amounts))
        return count_outcomes(labels, self.classes, amounts, np.append(self.part, other.part), self.count)

    @property
    def multilabel(self) -> bool:
        return self.labels[0].ndim == 2

    @cached_property
    def parts(self) -> Segments:
        return segments_of(self.part, self.count)

    def narrowed(self, parts: slice) -> "Outcomes":
        own = slice(self.parts.starts[parts.start], self.parts.starts[parts.stop])
        labels, count = [each[..., own] for each in self.labels], parts.stop - parts.start
        return Outcomes(self.part[own] - parts.start, labels, self.amounts.take(own), self.classes, count)

    def units(self, clusters: Clusters, labels: Sequence[Array], codes: Array | None) -> Units:
        """The outcomes as units, from the clusters, labels and parts of the rows that were counted."""
        return Units(self.parts, self.amounts, clusters.regrouped(outcome_kinds(labels, codes)[0]).condensed())


def outcome_kinds(labels: Sequence[Array], codes: Array | None) -> tuple[Array, Array]:
    """Each row's place among the outcomes, and one row of each."""
    columns = list(np.packbits(np.concatenate(labels), axis=0)) if labels[0].ndim == 2 else labels
    return distinct(columns if codes is None else [codes, *columns])


def count_outcomes(
    labels: Sequence[Array], classes: int, amounts: Amounts, codes: Array | None = None, count: int = 1
) -> Outcomes:
    outcome, first = outcome_kinds(labels, codes)
    part = np.zeros(len(first), dtype=np.intp) if codes is None else codes[first].astype(np.intp)
    found = [each[:, first] if each.ndim == 2 else each[first].astype(np.intp) for each in labels]
    return Outcomes(part, found, amounts.summed(outcome, len(first)), classes, count)


def _named_classes(columns: Sequence[Array], classes: int) -> tuple[Array, Array]:
    """Each (class, outcome) for which the truth or an answer names that class."""
    if columns[0].ndim == 2:
        label, outcome = np.nonzero(np.logical_or.reduce(columns))
        return label, outcome
    labels, outcomes = [], []
    for index, column in enumerate(columns):
        is_new = column < classes
        for earlier in columns[:index]:
            is_new &= column != earlier
        labels.append(column[is_new])
        outcomes.append(np.flatnonzero(is_new))
    return np.concatenate(labels), np.concatenate(outcomes)


def _cells(truth: Array, answer: Array, label: Array, outcome: Array, classes: int) -> tuple[Array, Array]:
    """The cell of each named (class, outcome), and each outcome's cell for the classes that it does not name."""
    if truth.ndim == 2:
        return FN * truth[label, outcome] + YES * answer[label, outcome], np.zeros(truth.shape[-1], dtype=np.intp)
    usual = NO_ANSWER * (answer == classes)
    return FN * (truth[outcome] == label) + YES * (answer[outcome] == label) + usual[outcome], usual


class Tabulator:
    """Between an amount for each outcome and an amount for each cell of each class, for one model's answers.

    Most outcomes have nothing to do with most classes, so only the entries that depart from the usual cell are held.
    """

    def __init__(self, outcomes: Outcomes, answers: Array) -> None:
        truth, self.outcomes = outcomes.labels[0], outcomes
        self.right = np.asarray(np.atleast_2d(truth == answers).all(axis=0))
        label, self.named = _named_classes([truth, answers], outcomes.classes)
        self.cells, self.usual = _cells(truth, answers, label, self.named, outcomes.classes)
        self.tables = outcomes.part[self.named] * outcomes.classes + label

    def table(self, amounts: Array) -> Table:
        outcomes, tables = self.outcomes, self.outcomes.count * self.outcomes.classes

        def by_table(cells: Array) -> Array:
            sums = np.bincount(cells * tables + self.tables, amounts[self.named], CELLS * tables)
            return sums.reshape(CELLS, outcomes.count, outcomes.classes)

        def by_part(chosen: Array) -> Array:
            return outcomes.parts.among(np.flatnonzero(chosen)).sum(amounts[chosen])[:, None]

        everywhere = np.bincount(self.usual * outcomes.count + outcomes.part, amounts, CELLS * outcomes.count)
        everywhere = everywhere.reshape(CELLS, -1, 1)
        left = everywhere - by_table(self.usual[self.named])
        # Subtracting sums of weights leaves dust where a cell is empty.
        cells, correct = by_table(self.cells) + np.where(left > 1e-13 * everywhere, left, 0.0), by_part(self.right)
        return Table(cells, correct, correct + by_part(~self.right), outcomes.multilabel)

    def by_outcome(self, by_cell: Array) -> Array:
        """For each outcome, the sum over the classes of a figure for the cell that it is in."""
        flat = by_cell.reshape(CELLS, -1)
        departures = flat[self.cells, self.tables] - flat[self.usual[self.named], self.tables]
        usual = by_cell.sum(axis=-1)[self.usual, self.outcomes.part]
        return usual + np.bincount(self.named, departures, len(self.usual))


@dataclass(frozen=True)
class ClassUnits:
    """The rows as some classes' tables see them. A part is a (part, class), and a unit a cell in each model."""

    units: Units
    part: Array
    label: Array
    cells: Array  # (models, units)

    @property
    def is_member(self) -> Array:
        return self.cells[0] >= FN

    def of_cells(self, by_cell: Array, model: int = 0) -> Array:
        """Each unit's entry in an array by cell, part and class."""
        return by_cell[self.cells[model], self.part, self.label]


def class_units(outcomes: Outcomes, clusters: Clusters | None, classes: range) -> Iterator[ClassUnits]:
    """For these classes, a few at a time. `clusters` are of the outcomes."""
    truth, *answers = outcomes.labels
    label, outcome = _named_classes(outcomes.labels, outcomes.classes)
    order = np.argsort(outcome, kind="stable")
    label, outcome = label[order], outcome[order]
    cells = [np.concatenate(_cells(truth, each, label, outcome, outcomes.classes)).astype(np.uint8) for each in answers]
    role, first = distinct(cells)
    naming, cells_of_role = Naming(outcome, label, role[: len(label)], role[len(label) :]), np.array(cells)[:, first]
    present, within = np.unique(outcomes.part, return_inverse=True)
    parts_as_clusters = Clusters(outcomes.count, present, within, outcomes.amounts, np.arange(len(within)))
    for some, seen in (clusters or parts_as_clusters).against_the_rest(naming, classes):
        assert seen.unit is not None and seen.copies is not None
        table, copies = seen.part[seen.cluster], seen.copies[seen.cluster]
        unit, first = distinct([table, seen.unit])
        amounts = Amounts(*(each * copies for each in seen.amounts)).summed(unit, len(first))
        by_cluster = None if clusters is None else replace(seen, unit=unit).condensed()
        part, place = np.divmod(table[first], len(some))
        units = Units(segments_of(table[first], seen.count), amounts, by_cluster)
        yield ClassUnits(units, part, some.start + place, cells_of_role[:, seen.unit[first]])


def majority_table(table: Table) -> Table:
    """What always naming the largest class gets."""
    said = np.arange(table.cells.shape[-1]) == table.positives.argmax(axis=-1, keepdims=True)
    cells = np.zeros_like(table.cells)
    cells[TP], cells[FN] = table.positives * said, table.positives * ~said
    cells[FP], cells[TN] = table.negatives * said, table.negatives * ~said
    correct = table.over_classes(cells[TP])
    return Table(cells, correct, correct + table.over_classes(cells[FN]))


def trivial_table(outcomes: Outcomes, table: Table) -> Table:
    """What always giving the commonest answer gets."""
    if not table.multilabel:
        return majority_table(table)
    usual_labels = table.positives > table.total / 2
    return Tabulator(outcomes, usual_labels.T[:, outcomes.part]).table(outcomes.amounts.weight)
