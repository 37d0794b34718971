"""Distinct (truth, prediction) outcomes with their counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array

_DENSE_CELLS = 1 << 16


@dataclass(frozen=True)
class Outcomes:
    """A sparse confusion table over the truth and any number of models. Multilabel rows are bit patterns.

    A predicted index equal to `classes` is an abstention.
    """

    keys: Array
    rows: Array
    weight: Array
    square: Array  # sum of squared weights
    classes: int
    columns: int
    multilabel: bool

    def __add__(self, other: "Outcomes") -> "Outcomes":
        keys, outcome = np.unique(np.concatenate([self.keys, other.keys]), return_inverse=True)
        pairs = ((self.rows, other.rows), (self.weight, other.weight), (self.square, other.square))
        rows, weight, square = (np.bincount(outcome, np.concatenate(pair), len(keys)) for pair in pairs)
        return Outcomes(keys, rows, weight, square, self.classes, self.columns, self.multilabel)

    @cached_property
    def labels(self) -> Sequence[Array]:
        """For the truth and then each model, the label (or label set) of every outcome."""
        if not self.multilabel:
            return np.unravel_index(self.keys, (self.classes + 1,) * self.columns)
        packed = self.keys.view(np.uint8).reshape(len(self.keys), -1)
        bits = np.unpackbits(packed, axis=1, count=self.classes * self.columns).view(bool)
        return np.split(bits.T, self.columns)

    def of_rows(self, labels: Sequence[Array]) -> Array:
        """Which outcome each of the counted rows has."""
        return np.searchsorted(self.keys, _keys(labels, self.classes))


def _keys(labels: Sequence[Array], classes: int) -> Array:
    if labels[0].ndim == 2:
        packed = np.ascontiguousarray(np.packbits(np.concatenate(labels), axis=0).T)
        return packed.view(f"V{packed.shape[1]}").ravel()
    keys = labels[0].astype(np.int64)
    for column in labels[1:]:
        keys *= classes + 1
        keys += column
    return keys


def count_outcomes(labels: Sequence[Array], classes: int, weights: Array | None) -> Outcomes:
    multilabel, possible = labels[0].ndim == 2, (classes + 1) ** len(labels)
    if multilabel or possible > _DENSE_CELLS:
        keys, outcome = np.unique(_keys(labels, classes), return_inverse=True)
    else:
        keys, outcome = np.arange(possible), _keys(labels, classes)
    rows = weight = square = np.bincount(outcome, minlength=len(keys)).astype(float)
    if weights is not None:
        weight, square = np.bincount(outcome, weights, len(keys)), np.bincount(outcome, weights**2, len(keys))
    used = rows > 0
    return Outcomes(keys[used], rows[used], weight[used], square[used], classes, len(labels), multilabel)
