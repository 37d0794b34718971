"""A first pass over every row, to learn what must be settled before counting. Surveys add."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.rows import Rows, screen
from reportgen.inputs.table.cells import Labels, too_many_classes
from reportgen.inputs.table.labels import MISSING_WORDS, tidy
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column, take
from reportgen.predictions import Array

Range = tuple[float, float]
NO_RANGE = (np.inf, -np.inf)
Values = list[tuple[Column, Array]]  # block by block, a column's distinct values and their counts


@dataclass(frozen=True)
class EdgeRow:
    """The first or last row of a table, where units and totals are found."""

    place: str
    truth: str
    predicted: str | None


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
    score_range: Range = NO_RANGE
    range_by_prediction: dict[str, Range] = field(default_factory=dict)  # of a single score column
    not_summing_to_one: int = 0
    sum_range: Range = NO_RANGE  # of a row's two scores
    groups: dict[ColumnRef, Values] = field(default_factory=dict)
    ids: list[Column] = field(default_factory=list)
    edges: list[EdgeRow] = field(default_factory=list)

    def absorb(self, other: "Survey", roles: Roles, source: str) -> None:
        """Add a later survey, and refuse at once what would outgrow memory."""
        for name in ("rows", "filtered", "no_truth", "no_prediction", "weight", "not_summing_to_one"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.first_without_prediction = self.first_without_prediction or other.first_without_prediction
        self.met_missing_words |= other.met_missing_words
        self.one_label_each &= other.one_label_each
        self.score_range = widened(self.score_range, other.score_range)
        self.sum_range = widened(self.sum_range, other.sum_range)
        for label, found in other.range_by_prediction.items():
            self.range_by_prediction[label] = widened(self.range_by_prediction.get(label, NO_RANGE), found)
        self.ids = self.ids + other.ids if self.rows <= limits.ROWS_AT_ONCE else []
        self.edges = (self.edges + other.edges)[:1] + (self.edges + other.edges)[-1:]
        for counts, more, role in (
            (self.truth, other.truth, roles.truth),
            (self.predicted, other.predicted, roles.predicted),
        ):
            counts.update(more)
            if role and len(counts) > limits.CLASSES:
                raise too_many_classes(f"{source}, column {show(role.columns[0])}")
        for column, values in other.groups.items():
            self.groups.setdefault(column, []).extend(values)
            if sum(len(counts) for _, counts in self.groups[column]) > limits.ROWS_AT_ONCE:
                raise ReportError(
                    f"{source}, column {show(column)} has over {limits.ROWS_AT_ONCE:,} different values, the "
                    "limit for cutting a column into groups. Round it, or add a column of groups."
                )


def widened(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


def _not_summing_to_one(scores: Array) -> int:
    """Rows whose sum is off by more than rounding to their own number of decimals explains."""
    error = np.abs(scores.sum(axis=0) - 1)
    doubtful = np.flatnonzero(error > 1e-3)
    for decimals in (6, 5, 4, 3, 2):
        near = doubtful[error[doubtful] <= min(len(scores) * 0.5 / 10**decimals, 0.25) + 1e-9]
        scaled = scores[:, near] * 10**decimals
        rounded = near[(np.abs(scaled - np.round(scaled)) < 1e-4).all(axis=0)]
        doubtful = np.setdiff1d(doubtful, rounded, assume_unique=True)
    return len(doubtful)


def _one_each(labels: Labels | None, rows: int) -> bool:
    return labels is None or labels.owners is None or np.array_equal(labels.owners, np.arange(rows))


def survey_block(decoded: Rows, roles: Roles, words_are_missing: bool) -> Survey:
    screened = screen(decoded, roles, words_are_missing)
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
    survey.truth = rows.truth.counts()
    survey.predicted = rows.predicted.counts() if rows.predicted else Counter()
    survey.one_label_each = _one_each(rows.truth, len(rows)) and _one_each(rows.predicted, len(rows))
    weights, ids = rows.numbers(roles.weight), rows.identifiers(roles.id)
    survey.weight = len(rows) if weights is None else float(weights.sum())
    survey.ids = [] if ids is None else [ids]
    single = rows.predicted if rows.predicted and rows.predicted.owners is None else None
    if rows.truth.owners is None:
        survey.edges = [
            EdgeRow(
                rows.places.origin.of(row),
                rows.truth.spellings[rows.truth.codes[row]],
                single.spellings[single.codes[row]] if single else None,
            )
            for row in (0, -1)
        ]
    if rows.scores is not None:
        survey.score_range = float(rows.scores.min()), float(rows.scores.max())
        if len(rows.scores) == 2:
            sums = rows.scores.sum(axis=0)
            survey.sum_range = float(sums.min()), float(sums.max())
        if len(rows.scores) > 1:
            survey.not_summing_to_one = _not_summing_to_one(rows.scores)
        elif single and len(survey.predicted) <= 8:
            for code, label in enumerate(single.spellings):
                if len(scores := rows.scores[0, single.codes == code]):
                    found = float(scores.min()), float(scores.max())
                    survey.range_by_prediction[label] = widened(survey.range_by_prediction.get(label, NO_RANGE), found)
    for column in roles.grouped:
        codes, values = rows.categories(column)
        counts = np.bincount(codes)
        used = np.flatnonzero(counts)
        survey.groups[column] = [(take(values, used), counts[used])]
    return survey
