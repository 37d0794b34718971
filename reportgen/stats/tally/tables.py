"""Each class against the rest: the table that label metrics read, and how outcomes fill it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.tally.outcomes import Outcomes

# For one class, a row is in one of six cells: 3 × (it belongs) + what the model said of it.
NO, YES, NO_ANSWER = range(3)
TN, FP, UNANSWERED_NEGATIVE, FN, TP, UNANSWERED_POSITIVE = range(6)
CELLS = 6
_SEEN_FROM_THE_REST = [TP, FN, UNANSWERED_POSITIVE, FP, TN, UNANSWERED_NEGATIVE]


@dataclass(frozen=True)
class Table:
    """Cells run along the first axis and classes along the last. Axes between them hold many tables at once."""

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


class Tabulator:
    """Between an amount for each outcome and an amount for each cell of each class.

    With a second model, each cell splits in three by that model's answer. Most outcomes have nothing to do with
    most classes, so only the entries that depart from an outcome's usual cell are held.
    """

    def __init__(self, truth: Array, answers: Sequence[Array], classes: int) -> None:
        self.classes, self.multilabel = classes, truth.ndim == 2
        self.cell_count = 2 * 3 ** len(answers)
        self.right = np.atleast_2d(truth == answers[0]).all(axis=0)
        if self.multilabel:
            self.labels, self.outcomes = np.nonzero(np.logical_or.reduce([truth, *answers]))
            self.cells = truth[self.labels, self.outcomes].astype(np.intp)
        else:
            self.labels, self.outcomes = _named_classes([truth, *answers], classes)
            self.cells = (truth[self.outcomes] == self.labels).astype(np.intp)
        self.usual = np.zeros(truth.shape[-1], dtype=np.intp)
        for answer in answers:
            if self.multilabel:
                silent = np.zeros(len(self.usual), dtype=bool)
                said = answer[self.labels, self.outcomes]
            else:
                silent = answer == classes
                said = answer[self.outcomes] == self.labels
            self.cells = 3 * self.cells + YES * said + NO_ANSWER * silent[self.outcomes]
            self.usual = 3 * self.usual + NO_ANSWER * silent

    def cell_sums(self, amounts: Array) -> Array:
        def by_class(cells: Array) -> Array:
            sums = np.bincount(
                cells * self.classes + self.labels, amounts[self.outcomes], self.cell_count * self.classes
            )
            return sums.reshape(self.cell_count, self.classes)

        everywhere = np.bincount(self.usual, amounts, self.cell_count)[:, None]
        left = everywhere - by_class(self.usual[self.outcomes])
        # Subtracting sums of weights leaves dust where a cell is empty.
        return by_class(self.cells) + np.where(left > 1e-13 * everywhere, left, 0.0)

    def table(self, amounts: Array) -> Table:
        correct = amounts[self.right].sum(keepdims=True)
        total = correct + amounts[~self.right].sum()
        return Table(self.cell_sums(amounts), correct, total, self.multilabel)

    def by_outcome(self, by_cell: Array) -> Array:
        """For each outcome, the sum over the classes of a figure for the cell that it is in."""
        departures = by_cell[self.cells, self.labels] - by_cell[self.usual[self.outcomes], self.labels]
        return by_cell.sum(axis=-1)[self.usual] + np.bincount(self.outcomes, departures, len(self.usual))

    def cells_of(self, label: int) -> Array:
        """Each outcome's cell in one class's table."""
        cells, own = self.usual.copy(), self.labels == label
        cells[self.outcomes[own]] = self.cells[own]
        return cells


def _named_classes(columns: Sequence[Array], classes: int) -> tuple[Array, Array]:
    """Each (class, outcome) for which the truth or an answer names that class."""
    labels, outcomes = [], []
    for index, column in enumerate(columns):
        is_new = column < classes
        for earlier in columns[:index]:
            is_new &= column != earlier
        labels.append(column[is_new])
        outcomes.append(np.flatnonzero(is_new))
    return np.concatenate(labels), np.concatenate(outcomes)


def tabulator_of(outcomes: Outcomes, *models: int) -> Tabulator:
    """For these models, which are numbered from 1. By default, the first."""
    return Tabulator(outcomes.labels[0], [outcomes.labels[model] for model in models or (1,)], outcomes.classes)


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
    truth, usual_labels = outcomes.labels[0], (table.positives > table.total / 2)[:, None]
    return Tabulator(truth, [np.broadcast_to(usual_labels, truth.shape)], outcomes.classes).table(outcomes.weight)
