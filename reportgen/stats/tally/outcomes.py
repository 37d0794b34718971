"""Distinct (truth, prediction) outcomes with their counts, and the per-class tables they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.uncertainty.intervals import kish, ratio

_DENSE_CELLS = 1 << 16
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Outcomes:
    """A sparse confusion table over the truth and any number of models. Multilabel rows are bit patterns."""

    keys: Array
    rows: Array
    weight: Array
    square: Array  # sum of squared weights, for Kish's effective size
    classes: int
    columns: int
    multilabel: bool

    def __add__(self, other: "Outcomes") -> "Outcomes":
        keys, cell = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        pairs = ((self.rows, other.rows), (self.weight, other.weight), (self.square, other.square))
        rows, weight, square = (np.bincount(cell, np.concatenate(pair), len(keys)) for pair in pairs)
        return Outcomes(keys, rows, weight, square, self.classes, self.columns, self.multilabel)

    @cached_property
    def labels(self) -> Sequence[Array]:
        """For the truth and then each model, the label (or label set) of every cell."""
        if not self.multilabel:
            return np.unravel_index(self.keys, (self.classes,) * self.columns)
        packed = self.keys.view(np.uint8).reshape(len(self.keys), -1)
        bits = np.unpackbits(packed, axis=1, count=self.classes * self.columns).view(bool)
        return np.split(bits.T, self.columns)

    def draw_count(self) -> int:
        return int(np.clip(4_000_000 // max(len(self.keys), 4 * self.classes), 400, 4000))

    def batches(self) -> Iterator[int]:
        """The number of draws, in batches that keep memory small."""
        width = len(self.keys) * (min(self.classes, 8) if self.multilabel else 1)
        total, size = self.draw_count(), max(1, _NUMBERS_AT_ONCE // max(width, 4 * self.classes))
        return (min(size, total - done) for done in range(0, total, size))

    def effective(self) -> tuple[Array, Array]:
        """Each cell as a number of equally weighted rows, and their weight."""
        return kish(self.weight, self.square), np.nan_to_num(ratio(self.square, self.weight))

    def resamples(self, random: np.random.Generator) -> Iterator[Array]:
        """Multinomial draws of the non-empty cells: the row bootstrap without the rows."""
        size, scale = self.effective()
        for batch in self.batches():
            yield random.multinomial(round(size.sum()), size / size.sum(), batch) * scale


def count_outcomes(labels: Sequence[Array], classes: int, weights: Array | None) -> Outcomes:
    multilabel = labels[0].ndim == 2
    if multilabel:
        packed = np.ascontiguousarray(np.packbits(np.concatenate(labels), axis=0).T)
        keys, cell = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    else:
        cell = labels[0].astype(np.int64)
        for column in labels[1:]:
            cell *= classes
            cell += column
        if classes ** len(labels) <= _DENSE_CELLS:
            keys = np.arange(classes ** len(labels))
        else:
            keys, cell = np.unique(cell, return_inverse=True)
    rows = np.bincount(cell, minlength=len(keys)).astype(float)
    weight, square = (rows if weights is None else np.bincount(cell, weights**n, len(keys)) for n in (1, 2))
    used = rows > 0
    return Outcomes(keys[used], rows[used], weight[used], square[used], classes, len(labels), multilabel)


@dataclass(frozen=True)
class Table:
    """Each class against the rest. Classes run along the last axis; earlier axes may hold draws."""

    tp: Array
    fp: Array
    fn: Array
    tn: Array
    correct: Array  # rows that are wholly right; this and `total` have no class axis
    total: Array
    multilabel: bool = False

    @property
    def cells(self) -> tuple[Array, Array, Array, Array]:
        return self.tp, self.fp, self.fn, self.tn

    def two_by_two(self) -> "Table":
        """A two-class table (the rest, the class) for every class."""
        return binary_table(*self.cells)

    def pooled(self) -> "Table":
        """All classes' cells added up, for micro averages."""
        tp, fp, fn, tn = (cell.sum(axis=-1, keepdims=True) for cell in self.cells)
        return Table(tp, fp, fn, tn, self.correct, self.total, self.multilabel)


def binary_table(tp: Array, fp: Array, fn: Array, tn: Array) -> Table:
    both = (np.stack(pair, axis=-1) for pair in ((tn, tp), (fn, fp), (fp, fn), (tp, tn)))
    hits, alarms, misses, rejections = both
    return Table(hits, alarms, misses, rejections, tp + tn, tp + fp + fn + tn)


def added(first: Table, second: Table) -> Table:
    tp, fp, fn, tn = (a + b for a, b in zip(first.cells, second.cells, strict=True))
    return Table(tp, fp, fn, tn, first.correct + second.correct, first.total + second.total, first.multilabel)


class Tabulator:
    """Turns an amount per cell into a Table, for one model."""

    def __init__(self, truth: Array, predicted: Array, classes: int) -> None:
        self.classes, self.multilabel = classes, truth.ndim == 2
        if self.multilabel:
            self.right = (truth == predicted).all(axis=0)
            self.members = [np.nonzero(m) for m in (truth & predicted, ~truth & predicted, truth & ~predicted)]
        else:
            self.right = truth == predicted
            hit, wrong = np.flatnonzero(self.right), np.flatnonzero(~self.right)
            self.members = [(truth[hit], hit), (predicted[wrong], wrong), (truth[wrong], wrong)]

    def __call__(self, amounts: Array) -> Table:
        flat = np.atleast_2d(amounts)
        offsets = np.arange(len(flat))[:, None] * self.classes
        tp, fp, fn = (
            np.bincount((offsets + label).ravel(), flat[:, cell].ravel(), len(flat) * self.classes)
            .reshape(*amounts.shape[:-1], self.classes)
            .astype(float)
            for label, cell in self.members
        )
        correct = amounts[..., self.right].sum(axis=-1)
        total = correct + amounts[..., ~self.right].sum(axis=-1)
        whole = np.expand_dims(total, -1)
        tn = whole - tp - fp - fn
        # Subtracting sums of weights leaves dust where a cell is empty.
        return Table(tp, fp, fn, np.where(tn > 1e-13 * whole, tn, 0), correct, total, self.multilabel)


def dirichlet_cells(weight: Array, square: Array, prior: float, draws: int, random: np.random.Generator) -> Array:
    """Draws of small tables, shaped (draws, ..., true class, cell), with a prior in every cell.

    An empty cell takes the typical weight of its true class.
    """
    scale = ratio(square, weight)
    for axes in (-1, (-2, -1)):
        typical = ratio(square.sum(axis=axes, keepdims=True), weight.sum(axis=axes, keepdims=True))
        scale = np.where(np.isnan(scale), typical, scale)
    return random.standard_gamma(kish(weight, square) + prior, (draws, *weight.shape)) * scale
