"""A first pass over every row, to learn what must be settled before counting. Surveys add."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.abstentions import FREE_TEXT, within_bounds
from reportgen.inputs.settle.clustering import ClusterCells, too_many_for_clusters
from reportgen.inputs.settle.dependence import Subjects
from reportgen.inputs.settle.screening import Gap
from reportgen.inputs.table.cells import as_text, too_many_classes
from reportgen.inputs.table.labels import tidy
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column, joined
from reportgen.predictions import Array

Range = tuple[float, float]
NO_RANGE = (np.inf, -np.inf)
Values = list[tuple[Column, Array]]  # block by block, a column's distinct values and their counts


def widened(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


def _earliest(earlier: dict[str, str], later: dict[str, str]) -> dict[str, str]:
    return earlier | {spelling: place for spelling, place in later.items() if spelling not in earlier}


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
    rows: int = 0  # that have a true label and a prediction
    unlabelled: int = 0  # rows that are kept without a true label; their predictions and groups are surveyed too
    filtered: int = 0
    no_truth: int = 0
    ignored: int = 0
    predicts_ignored: bool = False
    no_prediction: int = 0
    first_without_prediction: Gap | None = None
    met_missing_words: bool = False
    met_true_names: bool = False  # in any row, even one that was set aside
    truth: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)  # without the abstentions
    first_in_truth: dict[str, str] = field(default_factory=dict)  # where each spelling first stands, if they are few
    first_in_predicted: dict[str, str] = field(default_factory=dict)
    abstentions: Counter[str] = field(default_factory=Counter)
    unscored_abstentions: int = 0
    not_one_label: int = 0  # rows that have no label, or several
    first_not_one_label: str | None = None
    weight: float = 0.0
    scores: ScoreSurvey = field(default_factory=ScoreSurvey)
    groups: dict[ColumnRef, Values] = field(default_factory=dict)
    ids: list[Column] = field(default_factory=list)
    clusters: list[ClusterCells] = field(default_factory=list)
    unlabelled_clusters: list[ClusterCells] = field(default_factory=list)
    subjects: Subjects = field(default_factory=Subjects)
    edges: list[EdgeRow] = field(default_factory=list)

    @property
    def rows_read(self) -> int:
        return self.rows + self.unlabelled + self.filtered + self.no_truth + self.ignored + self.no_prediction

    def absorb(self, other: "Survey", roles: Roles, source: str) -> None:
        """Add a later survey, and refuse at once what would outgrow memory."""
        self.rows += other.rows
        self.unlabelled += other.unlabelled
        self.filtered += other.filtered
        self.no_truth += other.no_truth
        self.ignored += other.ignored
        self.predicts_ignored |= other.predicts_ignored
        self.no_prediction += other.no_prediction
        self.first_without_prediction = self.first_without_prediction or other.first_without_prediction
        self.met_missing_words |= other.met_missing_words
        self.met_true_names |= other.met_true_names
        self.truth.update(other.truth)
        self.predicted.update(other.predicted)
        self.first_in_truth = _earliest(self.first_in_truth, other.first_in_truth)
        self.first_in_predicted = _earliest(self.first_in_predicted, other.first_in_predicted)
        self.abstentions.update(other.abstentions)
        self.abstentions = within_bounds(self.abstentions)
        self.unscored_abstentions += other.unscored_abstentions
        self.not_one_label += other.not_one_label
        self.first_not_one_label = self.first_not_one_label or other.first_not_one_label
        self.weight += other.weight
        self.scores.absorb(other.scores)
        for column, values in other.groups.items():
            self.groups.setdefault(column, []).extend(values)
        self.ids = self.ids + other.ids if self.rows <= limits.ROWS_AT_ONCE else []
        self.clusters += other.clusters
        self.unlabelled_clusters += other.unlabelled_clusters
        self.subjects.absorb(other.subjects)
        edges = self.edges + other.edges
        self.edges = edges[:1] + edges[-1:]
        self._check_size(roles, source)

    def values_of(self, column: ColumnRef) -> list[str]:
        """Up to a thousand of a grouped column's values, for a sentence."""
        texts = joined([as_text(values) for values, _ in self.groups[column]])
        return sorted({tidy(text or "") for text in pc.unique(texts)[:1000].to_pylist()})

    def _check_size(self, roles: Roles, source: str) -> None:
        if roles.cluster and self.rows > limits.ROWS_AT_ONCE:
            raise too_many_for_clusters(source, f"{limits.ROWS_AT_ONCE:,} rows")
        if len(self.truth) > limits.CLASSES:
            raise too_many_classes(f"{source}, column {show(roles.truth.columns[0])}")
        if roles.predicted and len(self.predicted) > limits.CLASSES:
            refusal = too_many_classes(f"{source}, column {show(roles.predicted.columns[0])}")
            raise ReportError(f"{refusal} {FREE_TEXT}")
        for column, values in self.groups.items():
            if sum(len(counts) for _, counts in values) > limits.ROWS_AT_ONCE:
                raise ReportError(
                    f"{source}, column {show(column)} has over {limits.ROWS_AT_ONCE:,} different values, the "
                    "limit for cutting a column into groups. Round it, or add a column of groups."
                )
