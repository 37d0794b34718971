"""Validated predictions: what reading hands to the statistics, which trust it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from reportgen.columns import ColumnKey
from reportgen.records import Deployment
from reportgen.tasks import Task, Traits, traits_of
from reportgen.wording import PRIVATE_ADDRESS, may_be_personal

Array = NDArray[Any]
Scores = TypeVar("Scores", float, Array)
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
    graded: bool = False  # a slice by grades of risk, within which the scores are meant to be alike
    unknown: frozenset[int] = frozenset()  # the codes of groups whose value, or one of whose values, is missing


@dataclass(frozen=True)
class Problem:
    """What is settled once, before any counting."""

    task: Task
    classes: tuple[str, ...]  # binary: the negative class, then the positive one; regression: none
    scale: tuple[float, ...] = ()  # with --ordered, each class's value, rising
    pass_or_fail: bool = False  # of graded rows: every mark is 0 or 1
    has_labels: bool = True
    risk_model: bool = False  # its scores are never to be cut, which is more than lacking a threshold
    # "class": a score per class (binary: the positive's alone). "top": the predicted class's probability.
    scores: Literal["none", "class", "top"] = "none"
    probabilities: bool = False
    score_range: tuple[float, float] = (0.0, 1.0)
    threshold: float | None = None  # set when labels were made by cutting the scores
    weighted: bool = False
    counted: bool = False  # with --count, the rows are copies of the file's, and yet independent
    binned: bool = False  # too many scores for exact tables, or too many numbers to keep them all
    abstains: bool = False  # a predicted index may be `no_answer`; never with multilabel data
    lower_is_positive: bool = False  # scores and the threshold are the user's points, negated
    deployment: Deployment | None = None  # with --prevalence
    has_costs: bool = False
    groupings: tuple[Grouping, ...] = ()
    metrics: tuple[Any, ...] = ()  # this report's own, which enter no register
    columns: tuple[ColumnKey, ...] = ()  # those in `Rows.columns` and `RowNames.columns`

    @property
    def traits(self) -> Traits:
        return traits_of(self.task, bool(self.scale), self.pass_or_fail)

    def as_numbers(self, rows: "Rows") -> "Rows":
        """Ordered classes at their distances from the lowest. Other rows stay as they are."""
        if not self.scale:
            return rows
        places = np.subtract(self.scale, self.scale[0])
        return replace(rows, truth=places[rows.truth], predicted=places[rows.predicted])

    @property
    def no_answer(self) -> int:
        """The predicted index of an abstention."""
        return len(self.classes)

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def class_weights(self) -> tuple[float, float]:
        """For whatever guides a decision: what a negative row and a positive one count for."""
        return self.deployment.weights if self.deployment else (1, 1)

    @property
    def can_be_deployed(self) -> bool:
        """Whether a prevalence is stated, and there are rows of both classes to weight to it."""
        return self.deployment is not None and bool(self.deployment.negatives and self.deployment.positives)

    def as_deployed(self, rows: "Rows") -> "Rows":
        """With --prevalence, weighted to it."""
        if not self.can_be_deployed:
            return rows
        return replace(rows, weights=np.array(self.class_weights)[rows.truth] * rows.weights_or_ones)

    def is_private(self, grouping: Grouping) -> bool:
        """Whether it splits by a protected column, so that the figures of a small group would tell of its people."""
        protected = {column for each in self.groupings if each.protected for column in each.name.split("+")}
        return not protected.isdisjoint(grouping.name.split("+"))

    def in_users_units(self, score: Scores) -> Scores:
        """Where low scores mean the positive class, reading negates them. This undoes that, and gives no −0."""
        return 0 - score if self.lower_is_positive else score


@dataclass(frozen=True)
class _WithColumns:
    """Holds the columns that analyses have asked for. columns.py says which forms go where."""

    columns: Mapping[ColumnKey, Any] = field(default_factory=dict, kw_only=True)

    def columns_of(self, option: str) -> dict[str, Any]:
        """By their names in the file."""
        return {key.name: column for key, column in self.columns.items() if key.option == option}

    def column(self, option: str) -> Any:
        """For an option that names one column. None if it is not given."""
        return next(iter(self.columns_of(option).values()), None)


@dataclass(frozen=True)
class RowNames(_WithColumns):
    """How to point a reader at a row. Columns are Arrow arrays."""

    places: tuple[str, ...]  # such as "line", or "part-1.csv, line"
    place: Array  # each row's index into `places`
    numbers: Array
    ids: Any = None
    index: Any = None  # an unnamed first column, which may or may not identify rows
    ids_are_named: bool = False  # the user chose their column, and so may have them printed whatever they hold

    def name(self, row: int) -> str:
        if self.ids is not None and self.ids[row].is_valid:
            name = str(self.ids[row].as_py())
            if self.ids_are_named or not may_be_personal(name):
                return name
        return self.line(row)

    def line(self, row: int) -> str:
        return f"{self.places[self.place[row]]} {self.numbers[row]}"

    def all_names(self) -> Any:
        """Every row's `name`, as an Arrow array."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if self.ids is None:
            places = pa.array(self.places).take(np.ascontiguousarray(self.place))
            return pc.binary_join_element_wise(places, pa.array(self.numbers).cast(pa.string()), " ")
        names = self.ids.cast(pa.string())
        needs_a_look = names.is_null()
        if not (self.ids_are_named or pa.types.is_integer(self.ids.type)):
            needs_a_look = pc.match_substring_regex(names, f"[^!-~]|{PRIVATE_ADDRESS}").fill_null(True)
        rows = np.flatnonzero(needs_a_look).tolist()
        return pc.replace_with_mask(names, needs_a_look, pa.array(map(self.name, rows), pa.string())) if rows else names

    def take(self, rows: Array) -> "RowNames":
        return self._changed(lambda column: column.take(rows))

    def view(self, rows: slice) -> "RowNames":
        return self._changed(lambda column: column[rows])

    def _changed(self, change: Callable[[Any], Any]) -> "RowNames":
        ids, index = (None if column is None else change(column) for column in (self.ids, self.index))
        columns = {key: change(column) for key, column in self.columns.items()}
        return replace(
            self, place=change(self.place), numbers=change(self.numbers), ids=ids, index=index, columns=columns
        )


@dataclass(frozen=True)
class Rows(_WithColumns):
    """A block of rows. Rows run along the last axis of every array."""

    truth: Array  # class indices; multilabel: booleans, (labels, rows); regression: float64; graded: ones, beside marks
    predicted: Array | None = None
    scores: Array | None = None  # float64, (score columns, rows)
    weights: Array | None = None
    groups: tuple[Array, ...] = ()  # one array of codes for each of the problem's groupings
    clusters: Array | None = None

    def __len__(self) -> int:
        return int(self.truth.shape[-1])

    @property
    def weights_or_ones(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, rows: Array) -> "Rows":
        """These rows alone, without their groups."""
        columns = (self.predicted, self.scores, self.weights, self.clusters)
        predicted, scores, weights, clusters = (None if c is None else c.take(rows, axis=-1) for c in columns)
        amounts = {key: column[rows] for key, column in self.columns.items()}
        return Rows(self.truth.take(rows, axis=-1), predicted, scores, weights, (), clusters, columns=amounts)

    def view(self, rows: slice) -> "Rows":
        columns = (self.predicted, self.scores, self.weights, self.clusters)
        predicted, scores, weights, clusters = (None if c is None else c[..., rows] for c in columns)
        groups = tuple(codes[rows] for codes in self.groups)
        amounts = {key: column[rows] for key, column in self.columns.items()}
        return Rows(self.truth[..., rows], predicted, scores, weights, groups, clusters, columns=amounts)


def concatenate(blocks: Sequence[Rows]) -> Rows:
    def joined(columns: list[Any]) -> Any:
        return None if columns[0] is None else np.concatenate(columns, axis=-1)

    return Rows(
        joined([block.truth for block in blocks]),
        joined([block.predicted for block in blocks]),
        joined([block.scores for block in blocks]),
        joined([block.weights for block in blocks]),
        tuple(map(np.concatenate, zip(*(block.groups for block in blocks), strict=True))),
        joined([block.clusters for block in blocks]),
        columns={key: joined([block.columns[key] for block in blocks]) for key in blocks[0].columns},
    )


@dataclass(frozen=True)
class Predictions:
    """All of one model's rows at once, as joins and paired comparisons need them."""

    problem: Problem
    rows: Rows
    names: RowNames
    clusters: Array | None = None  # with --cluster: each row's cluster, numbered from 0 without gaps
    # Rows with no true label, kept for --time and --protected. Their `truth` is zeros, and means nothing. Their
    # `clusters` continue the numbering of `clusters`. With `--truth none` every row is here, and `rows` is empty.
    unlabelled: Rows | None = None

    @property
    def clustered_rows(self) -> Rows:
        return replace(self.rows, clusters=self.clusters)

    @property
    def every_row(self) -> Rows:
        """The labelled rows, and then the others."""
        if self.unlabelled is None or not len(self.unlabelled):
            return self.clustered_rows
        return concatenate([self.clustered_rows, self.unlabelled]) if len(self.rows) else self.unlabelled

    def as_deployed(self) -> "Predictions":
        """With --prevalence, weighted to it. A row with no true label has no class, and keeps its weight."""
        if not self.problem.can_be_deployed:
            return self
        unlabelled = self.unlabelled and replace(self.unlabelled, weights=self.unlabelled.weights_or_ones)
        return replace(self, rows=self.problem.as_deployed(self.rows), unlabelled=unlabelled)

    def cuts(self) -> list[slice]:
        """Runs of rows that keep temporary arrays small."""
        size = block_rows(1 if self.rows.scores is None else len(self.rows.scores))
        return [slice(start, start + size) for start in range(0, len(self.rows), size)]

    def blocks(self) -> Iterator[tuple[Rows, RowNames]]:
        rows = self.clustered_rows
        for cut in self.cuts():
            yield rows.view(cut), self.names.view(cut)


@dataclass(frozen=True)
class Pair:
    """Two models whose rows are the same, in the same order."""

    model: Predictions
    baseline: Predictions
    # Each baseline class's index among the model's; those the model lacks come after its own.
    translation: Array
    left_out: tuple[int, int] = (0, 0)  # with --common-rows: rows that only the model has, and only the baseline
