"""A first pass over every row, to learn what must be settled before counting. Surveys add."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.dependence import ClusterCells, Subjects, too_many_for_clusters
from reportgen.inputs.settle.rows import Rows
from reportgen.inputs.settle.screening import Screen, screen_rows
from reportgen.inputs.table.cells import Labels, too_many_classes
from reportgen.inputs.table.labels import MISSING_WORDS, tidy
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column, take
from reportgen.predictions import Array

Range = tuple[float, float]
NO_RANGE = (np.inf, -np.inf)
Values = list[tuple[Column, Array]]  # block by block, a column's distinct values and their counts
_SPELLINGS_OF_TWO_CLASSES = 8  # at most


def range_of(numbers: Array) -> Range:
    return float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf))


def widened(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


@dataclass(frozen=True)
class EdgeRow:
    """The first or last row of a table, where units and totals are found."""

    place: str
    truth: str
    predicted: str | None


@dataclass
class ScoreSurvey:
    range: Range = NO_RANGE
    range_by_prediction: dict[str, Range] = field(default_factory=dict)  # of a single score column
    sum_range: Range = NO_RANGE  # of a row's two scores
    not_summing_to_one: int = 0

    @property
    def within_0_and_1(self) -> bool:
        low, high = self.range
        return low >= 0 and high <= 1

    def add_range(self, predicted: str, found: Range) -> None:
        self.range_by_prediction[predicted] = widened(self.range_by_prediction.get(predicted, NO_RANGE), found)

    def absorb(self, other: "ScoreSurvey") -> None:
        self.range = widened(self.range, other.range)
        self.sum_range = widened(self.sum_range, other.sum_range)
        self.not_summing_to_one += other.not_summing_to_one
        for predicted, found in other.range_by_prediction.items():
            self.add_range(predicted, found)


@dataclass
class Survey:
    rows: int = 0
    filtered: int = 0
    no_truth: int = 0
    no_prediction: int = 0
    first_without_prediction: str | None = None
    met_missing_words: bool = False
    truth: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    one_label_each: bool = True
    weight: float = 0.0
    scores: ScoreSurvey = field(default_factory=ScoreSurvey)
    groups: dict[ColumnRef, Values] = field(default_factory=dict)
    ids: list[Column] = field(default_factory=list)
    clusters: list[ClusterCells] = field(default_factory=list)
    subjects: Subjects = field(default_factory=Subjects)
    edges: list[EdgeRow] = field(default_factory=list)

    def absorb(self, other: "Survey", roles: Roles, source: str) -> None:
        """Add a later survey, and refuse at once what would outgrow memory."""
        self.rows += other.rows
        self.filtered += other.filtered
        self.no_truth += other.no_truth
        self.no_prediction += other.no_prediction
        self.first_without_prediction = self.first_without_prediction or other.first_without_prediction
        self.met_missing_words |= other.met_missing_words
        self.truth.update(other.truth)
        self.predicted.update(other.predicted)
        self.one_label_each &= other.one_label_each
        self.weight += other.weight
        self.scores.absorb(other.scores)
        for column, values in other.groups.items():
            self.groups.setdefault(column, []).extend(values)
        self.ids = self.ids + other.ids if self.rows <= limits.ROWS_AT_ONCE else []
        self.clusters += other.clusters
        self.subjects.absorb(other.subjects)
        edges = self.edges + other.edges
        self.edges = edges[:1] + edges[-1:]
        self._check_size(roles, source)

    def _check_size(self, roles: Roles, source: str) -> None:
        if roles.cluster and self.rows > limits.ROWS_AT_ONCE:
            raise too_many_for_clusters(source, f"{limits.ROWS_AT_ONCE:,} rows")
        for counts, role in ((self.truth, roles.truth), (self.predicted, roles.predicted)):
            if role and len(counts) > limits.CLASSES:
                raise too_many_classes(f"{source}, column {show(role.columns[0])}")
        for column, values in self.groups.items():
            if sum(len(counts) for _, counts in values) > limits.ROWS_AT_ONCE:
                raise ReportError(
                    f"{source}, column {show(column)} has over {limits.ROWS_AT_ONCE:,} different values, the "
                    "limit for cutting a column into groups. Round it, or add a column of groups."
                )


def _not_summing_to_one(scores: Array) -> int:
    """Rows whose sum is off by more than rounding to their own number of decimals explains."""
    error = np.abs(scores.sum(axis=0) - 1)
    doubtful = np.flatnonzero(error > 1e-3)
    for decimals in (6, 5, 4, 3, 2):
        rounding = min(len(scores) * 0.5 / 10**decimals, 0.25)
        near = doubtful[error[doubtful] <= rounding + 1e-9]
        scaled = scores[:, near] * 10**decimals
        rounded = near[(np.abs(scaled - np.round(scaled)) < 1e-4).all(axis=0)]
        doubtful = np.setdiff1d(doubtful, rounded, assume_unique=True)
    return len(doubtful)


def _single(labels: Labels | None) -> Labels | None:
    """The labels, unless their cells can hold several."""
    return labels if labels and labels.owners is None else None


def _survey_scores(scores: Array, predicted: Labels | None) -> ScoreSurvey:
    survey = ScoreSurvey(range_of(scores))
    if len(scores) == 2:
        survey.sum_range = range_of(scores.sum(axis=0))
    if len(scores) > 1:
        survey.not_summing_to_one = _not_summing_to_one(scores)
    elif predicted and len(used := np.flatnonzero(np.bincount(predicted.codes))) <= _SPELLINGS_OF_TWO_CLASSES:
        for code in used.tolist():
            survey.add_range(predicted.spellings[code], range_of(scores[0, predicted.codes == code]))
    return survey


def _one_each(labels: Labels | None, rows: int) -> bool:
    return labels is None or labels.owners is None or np.array_equal(labels.owners, np.arange(rows))


def _edge(rows: Rows, row: int) -> EdgeRow:
    predicted = _single(rows.predicted)
    answer = predicted.spellings[predicted.codes[row]] if predicted else None
    return EdgeRow(rows.places.origin.of(row), rows.truth.spellings[rows.truth.codes[row]], answer)


def _values(rows: Rows, column: ColumnRef) -> Values:
    codes, values = rows.categories(column)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    return [(take(values, used), counts[used])]


def survey_block(decoded: Rows, roles: Roles, screen: Screen) -> Survey:
    screened = screen_rows(decoded, roles, screen)
    rows = screened.rows
    spellings = [*decoded.truth.spellings, *(decoded.predicted.spellings if decoded.predicted else ())]
    survey = Survey(
        rows=len(rows),
        filtered=rows.filtered,
        no_truth=screened.no_truth,
        no_prediction=screened.no_prediction,
        first_without_prediction=screened.first_without_prediction,
        met_missing_words=any(tidy(spelling).casefold() in MISSING_WORDS for spelling in spellings),
    )
    if not len(rows):
        return survey
    weights, ids = rows.numbers(roles.weight), rows.identifiers(roles.id)
    survey.truth = rows.truth.counts()
    survey.one_label_each = _one_each(rows.truth, len(rows)) and _one_each(rows.predicted, len(rows))
    survey.weight = len(rows) if weights is None else float(weights.sum())
    survey.groups = {column: _values(rows, column) for column in roles.grouped}
    if rows.predicted:
        survey.predicted = rows.predicted.counts()
    if rows.scores is not None:
        survey.scores = _survey_scores(rows.scores, _single(rows.predicted))
    if ids is not None:
        survey.ids = [ids]
    if roles.cluster:
        survey.clusters = [ClusterCells(rows.identifiers(roles.cluster), rows.places)]
    if roles.subject:
        survey.subjects = Subjects.of(rows.identifiers(roles.subject))
    if _single(rows.truth):
        survey.edges = [_edge(rows, 0), _edge(rows, -1)]
    return survey
