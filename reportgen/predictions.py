"""Validated predictions: what reading hands to the statistics, which trust it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Task = Literal["binary", "multiclass", "multilabel"]
_BLOCK_ROWS = 1 << 18
_BLOCK_CELLS = 1 << 22


def block_rows(columns: int) -> int:
    return max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // max(columns, 1)))


@dataclass(frozen=True)
class Grouping:
    """One way to split the rows. A row's code is an index into `labels`."""

    name: str
    labels: tuple[str, ...]
    kind: Literal["slice", "fold", "grade", "period"] = "slice"  # periods run from the earliest, with no gaps
    protected: bool = False  # a slice that also gets the adverse-impact table
    ordered: bool = False  # a slice by dates, periods or grades, between which parity means nothing
    unknown: frozenset[int] = frozenset()  # the codes of groups whose value, or one of whose values, is missing


@dataclass(frozen=True)
class Problem:
    """What is settled once, before any counting."""

    task: Task
    classes: tuple[str, ...]  # binary: the negative class, then the positive one
    has_labels: bool = True
    risk_model: bool = False  # its scores are never to be cut, which is more than lacking a threshold
    # "class": a score per class (binary: the positive's alone). "top": the predicted class's probability.
    scores: Literal["none", "class", "top"] = "none"
    probabilities: bool = False
    score_range: tuple[float, float] = (0.0, 1.0)
    threshold: float | None = None  # set when labels were made by cutting the scores
    weighted: bool = False
    binned: bool = False  # too many scores for exact tables
    abstains: bool = False  # a predicted index may be `no_answer`; never with multilabel data
    lower_is_positive: bool = False  # scores and the threshold are the user's points, negated
    groupings: tuple[Grouping, ...] = ()

    @property
    def no_answer(self) -> int:
        """The predicted index of an abstention."""
        return len(self.classes)

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None


@dataclass(frozen=True)
class RowNames:
    """How to point a reader at a row. Columns are Arrow arrays."""

    places: tuple[str, ...]  # such as "line", or "part-1.csv, line"
    place: Array  # each row's index into `places`
    numbers: Array
    ids: Any = None
    index: Any = None  # an unnamed first column, which may or may not identify rows
    shown: tuple[Any, ...] = ()

    def name(self, row: int) -> str:
        if self.ids is not None and self.ids[row].is_valid:
            return str(self.ids[row].as_py())
        return f"{self.places[self.place[row]]} {self.numbers[row]}"

    def cells(self, row: int) -> tuple[str, ...]:
        return tuple(str(column[row].as_py()) if column[row].is_valid else "" for column in self.shown)


@dataclass(frozen=True)
class Predictions:
    """A block of rows. Rows run along the last axis of every array."""

    truth: Array  # class indices; multilabel: booleans, (labels, rows)
    predicted: Array | None = None
    scores: Array | None = None  # float64, (score columns, rows)
    weights: Array | None = None
    groups: tuple[Array, ...] = ()  # one array of codes for each of the problem's groupings
    clusters: Array | None = None

    def __len__(self) -> int:
        return int(self.truth.shape[-1])

    def take(self, rows: Array) -> "Predictions":
        """These rows alone, without their groups."""
        columns = (self.predicted, self.scores, self.weights, self.clusters)
        predicted, scores, weights, clusters = (None if c is None else c.take(rows, axis=-1) for c in columns)
        return Predictions(self.truth.take(rows, axis=-1), predicted, scores, weights, (), clusters)

    def view(self, rows: slice) -> "Predictions":
        columns = (self.predicted, self.scores, self.weights, self.clusters)
        predicted, scores, weights, clusters = (None if c is None else c[..., rows] for c in columns)
        groups = tuple(codes[rows] for codes in self.groups)
        return Predictions(self.truth[..., rows], predicted, scores, weights, groups, clusters)


def concatenate(blocks: Sequence[Predictions]) -> Predictions:
    def joined(columns: list[Any]) -> Any:
        return None if columns[0] is None else np.concatenate(columns, axis=-1)

    return Predictions(
        joined([block.truth for block in blocks]),
        joined([block.predicted for block in blocks]),
        joined([block.scores for block in blocks]),
        joined([block.weights for block in blocks]),
        tuple(map(np.concatenate, zip(*(block.groups for block in blocks), strict=True))),
        joined([block.clusters for block in blocks]),
    )


@dataclass(frozen=True)
class Feature:
    """A column to search for weak groups."""

    name: str
    values: Array  # numbers, NaN where missing; or indices into `categories`, -1 where missing
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Model:
    """All of one model's rows at once, as joins and paired comparisons need them."""

    problem: Problem
    rows: Predictions
    names: RowNames
    clusters: Array | None = None  # with --cluster: each row's cluster, numbered from 0 without gaps
    # Rows with no true label, kept for --time and --protected. Their `truth` is zeros, and means nothing. Their
    # `clusters` continue the numbering of `clusters`. With `--truth none` every row is here, and `rows` is empty.
    unlabelled: Predictions | None = None
    features: tuple[Feature, ...] = ()  # with --scan; their values follow `rows`

    @property
    def clustered_rows(self) -> Predictions:
        return replace(self.rows, clusters=self.clusters)

    def cuts(self) -> list[slice]:
        """Runs of rows that keep temporary arrays small."""
        size = block_rows(1 if self.rows.scores is None else len(self.rows.scores))
        return [slice(start, start + size) for start in range(0, len(self.rows), size)]

    def blocks(self) -> Iterator[tuple[Predictions, RowNames]]:
        rows, names = self.clustered_rows, self.names
        for cut in self.cuts():
            ids, shown = None if names.ids is None else names.ids[cut], tuple(c[cut] for c in names.shown)
            yield rows.view(cut), RowNames(names.places, names.place[cut], names.numbers[cut], ids, None, shown)


@dataclass(frozen=True)
class Pair:
    """Two models whose rows are the same, in the same order."""

    model: Model
    baseline: Model
    # Each baseline class's index among the model's; those the model lacks come after its own.
    translation: Array
    left_out: tuple[int, int] = (0, 0)  # with --common-rows: rows that only the model has, and only the baseline
