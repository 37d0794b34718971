"""A first pass over every row, to learn the classes, ranges and groups before anything is evaluated. Surveys add."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.read.roles import Roles
from reportgen.read.survey.abstentions import FREE_TEXT, within_bounds
from reportgen.read.survey.raw_rows import CellMeanings, Gap, RawRows, UsableRows, marked_ignored, usable_rows
from reportgen.read.table.blocks import Column, joined
from reportgen.read.table.cells import Labels, Numbers, as_text, too_many_classes
from reportgen.read.table.ids import ClusterCells, Subjects, too_many_for_clusters
from reportgen.read.table.labels import MISSING_WORDS, are_names, tidy
from reportgen.read.table.names import ColumnRef, show
from reportgen.rows import Array

Range = tuple[float, float]
NO_RANGE = (np.inf, -np.inf)
_MOST_CODES = 2
_FEWEST_FRACTIONS = 10
_NINES = (-99_999, -9_999, -999, -99, 999, 9_999, 99_999)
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
    fractions: int = 0  # scores strictly between 0 and 1
    outside: set[float] = field(default_factory=set)  # the values beyond 0 and 1; not all of them, if they are many
    without_nines: Range = NO_RANGE

    @property
    def codes(self) -> list[float]:
        """A whole number or two, such as -1 or 999, where all other scores are probabilities or percentages."""
        low, high = self.without_nines
        if 0 <= low < high and 1 < high <= 100 and (nines := [end for end in self.range if end in _NINES]):
            return nines
        are_codes = all(value % 1 == 0 and not 0 < value < 9 for value in self.outside)
        is_few = len(self.outside) <= _MOST_CODES
        return sorted(self.outside) if are_codes and is_few and self.fractions >= _FEWEST_FRACTIONS else []

    @property
    def within_0_and_1(self) -> bool:
        low, high = self.range
        return low >= 0 and high <= 1

    def add_range(self, predicted: str, found: Range) -> None:
        self.range_by_prediction[predicted] = widened(self.range_by_prediction.get(predicted, NO_RANGE), found)

    def absorb(self, other: "ScoreSurvey") -> None:
        self.range = widened(self.range, other.range)
        self.without_nines = widened(self.without_nines, other.without_nines)
        self.sum_range = widened(self.sum_range, other.sum_range)
        self.not_summing_to_one += other.not_summing_to_one
        self.fractions += other.fractions
        self.outside = set(sorted(self.outside | other.outside)[: _MOST_CODES + 1])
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
    truth_weight: Counter[str] = field(default_factory=Counter)  # with one label a row
    scores: ScoreSurvey = field(default_factory=ScoreSurvey)
    groups: dict[ColumnRef, Values] = field(default_factory=dict)
    ids: list[Column] = field(default_factory=list)
    clusters: list[ClusterCells] = field(default_factory=list)
    unlabelled_clusters: list[ClusterCells] = field(default_factory=list)
    subjects: Subjects = field(default_factory=Subjects)
    edges: list[EdgeRow] = field(default_factory=list)
    sums: Array = field(default_factory=lambda: np.zeros(2))  # of a regression's truth and predictions
    last_numbers: Array | None = None  # likewise, in its last row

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
        self.truth_weight.update(other.truth_weight)
        self.scores.absorb(other.scores)
        for column, values in other.groups.items():
            self.groups.setdefault(column, []).extend(values)
        self.ids = self.ids + other.ids if self.rows <= limits.ROWS_AT_ONCE else []
        self.clusters += other.clusters
        self.unlabelled_clusters += other.unlabelled_clusters
        self.subjects.absorb(other.subjects)
        edges = self.edges + other.edges
        self.edges = edges[:1] + edges[-1:]
        self.sums = self.sums + other.sums
        self.last_numbers = self.last_numbers if other.last_numbers is None else other.last_numbers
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


# The survey of one block

_SPELLINGS_OF_TWO_CLASSES = 8  # at most
_SPELLINGS_TO_PLACE = 200
_EARLY_ROWS = 2_000


def _range_of(numbers: Array) -> Range:
    return float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf))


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


def _survey_scores(scores: Array, predicted: Labels | None = None, used: Container[str] = ()) -> ScoreSurvey:
    """`used` holds the predicted spellings whose ranges are wanted."""
    survey = ScoreSurvey(_range_of(scores), fractions=int(np.count_nonzero((scores > 0) & (scores < 1))))
    has_nines = any(end in _NINES for end in survey.range)
    survey.without_nines = _range_of(scores[~np.isin(scores, _NINES)]) if has_nines else survey.range
    rest = scores[:0] if survey.within_0_and_1 else scores[(scores < 0) | (scores > 1)]
    while rest.size and len(survey.outside) <= _MOST_CODES:
        survey.outside.add(float(rest[0]))
        rest = rest[rest != rest[0]]
    if len(scores) == 2:
        survey.sum_range = _range_of(scores.sum(axis=0))
    if len(scores) > 1:
        survey.not_summing_to_one = _not_summing_to_one(scores)
    elif predicted:
        for code, spelling in enumerate(predicted.spellings):
            if spelling in used:
                survey.add_range(spelling, _range_of(scores[0, predicted.codes == code]))
    return survey


def _survey_label_counts(survey: Survey, rows: RawRows) -> None:
    several = [labels.owners for labels in (rows.truth, rows.predicted) if labels and labels.owners is not None]
    if not several:
        return
    not_one = np.any([np.bincount(owners, minlength=len(rows)) != 1 for owners in several], axis=0)
    survey.not_one_label = int(np.count_nonzero(not_one))
    if survey.not_one_label:
        survey.first_not_one_label = rows.places.origin.of(int(not_one.argmax()))


def _edge(rows: RawRows, row: int) -> EdgeRow:
    predicted = _single(rows.predicted)
    answer = predicted.spellings[predicted.codes[row]] if predicted else None
    return EdgeRow(rows.places.origin.of(row), rows.truth.spellings[rows.truth.codes[row]], answer)


def _values(rows: RawRows, column: ColumnRef) -> Values:
    codes, values = rows.categories(column)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    return [(values.take(used), counts[used])]


def _first_places(labels: Labels | None, rows: RawRows, column: ColumnRef) -> dict[str, str]:
    if labels is None or labels.owners is not None or len(labels.spellings) > _SPELLINGS_TO_PLACE:
        return {}
    origin = rows.places.side(column).origin
    # Most spellings are met early, and only the rest need a search of the whole block.
    early, places = np.unique(labels.codes[:_EARLY_ROWS], return_index=True)
    late = set(range(len(labels.spellings))) - set(early.tolist())
    firsts = sorted([*places.tolist(), *(int((labels.codes == code).argmax()) for code in late)])
    return {labels.spellings[labels.codes[row]]: origin.of(row) for row in firsts}


def _survey_answers(survey: Survey, rows: RawRows, roles: Roles) -> None:
    if rows.predicted and roles.predicted:
        survey.predicted = rows.predicted.counts()
        survey.first_in_predicted = _first_places(rows.predicted, rows, roles.predicted.columns[0])
    if rows.scores is not None:
        of_two_classes = survey.predicted if len(survey.predicted) <= _SPELLINGS_OF_TWO_CLASSES else ()
        survey.scores = _survey_scores(rows.scores, _single(rows.predicted), of_two_classes)


def _survey_abstentions(survey: Survey, rows: RawRows, roles: Roles, meanings: CellMeanings) -> None:
    said = rows.predicted.counts() if rows.predicted else Counter({"": len(rows)})
    for spelling, times in said.items():
        survey.abstentions[meanings.as_abstention(spelling)] += times
    if roles.score and rows.scores is not None:
        # The probability of whatever was predicted says nothing of any class when no class was.
        scored = np.isfinite(rows.scores).all(axis=0) & (roles.score.form != "top")
        survey.unscored_abstentions = int(np.count_nonzero(~scored))
        survey.scores.absorb(_survey_scores(rows.scores[:, scored]))


def _survey_predictions(survey: Survey, usable: UsableRows, roles: Roles, meanings: CellMeanings) -> None:
    rows, abstained = usable.rows, usable.abstained
    if not abstained.any():
        _survey_answers(survey, rows, roles)
        return
    if not abstained.all():
        _survey_answers(survey, rows.keep(~abstained), roles)
    _survey_abstentions(survey, rows.keep(abstained), roles, meanings)


def _survey_other_columns(survey: Survey, rows: RawRows, roles: Roles) -> None:
    weights = rows.numbers(roles.weight)
    survey.weight = len(rows) if weights is None else float(weights.sum())
    survey.groups = {column: _values(rows, column) for column in roles.grouped}
    if roles.id:
        survey.ids = [rows.ids(roles.id)]
    if roles.cluster:
        survey.clusters = [ClusterCells(rows.identifiers(roles.cluster), rows.places)]
    if roles.subject:
        survey.subjects = Subjects.of(rows.subjects(roles.subject))


def _survey_unlabelled(usable: UsableRows, roles: Roles, meanings: CellMeanings) -> Survey:
    rows = usable.rows
    survey = Survey(unlabelled=len(rows), groups={column: _values(rows, column) for column in roles.grouped})
    _survey_predictions(survey, usable, roles, meanings)
    if not roles.has_truth:
        _survey_other_columns(survey, rows, roles)
    elif roles.cluster:
        survey.unlabelled_clusters = [ClusterCells(rows.identifiers(roles.cluster), rows.places)]
    return survey


def _survey_labelled(decoded: RawRows, usable: UsableRows, roles: Roles, meanings: CellMeanings) -> Survey:
    rows = usable.rows
    spellings = [*decoded.truth.spellings, *(decoded.predicted.spellings if decoded.predicted else ())]
    survey = Survey(
        rows=len(rows),
        filtered=rows.filtered,
        no_truth=usable.no_truth,
        ignored=usable.ignored,
        predicts_ignored=decoded.predicted is not None and marked_ignored(decoded.predicted) is not None,
        no_prediction=usable.no_prediction,
        first_without_prediction=usable.first_without_prediction,
        met_missing_words=any(tidy(spelling).casefold() in MISSING_WORDS for spelling in spellings),
        met_true_names=are_names(decoded.truth.spellings),
    )
    if not len(rows):
        return survey
    survey.truth = rows.truth.counts()
    survey.first_in_truth = _first_places(rows.truth, rows, roles.truth.columns[0])
    _survey_label_counts(survey, rows)
    if _single(rows.truth):
        survey.edges = [_edge(rows, 0), _edge(rows, -1)]
    if isinstance(rows.truth, Numbers) and isinstance(rows.predicted, Numbers):
        both = rows.truth.values, rows.predicted.values
        survey.sums = np.array([each.sum() for each in both])
        survey.last_numbers = np.array([each[-1] for each in both])
    if rows.truth.owners is None and roles.weight:
        survey.truth_weight = rows.truth.counts(rows.numbers(roles.weight))
    _survey_predictions(survey, usable, roles, meanings)
    _survey_other_columns(survey, rows, roles)
    return survey


def survey_block(decoded: RawRows, roles: Roles, meanings: CellMeanings) -> Iterator[Survey]:
    """Of its labelled rows, and of any others that are kept."""
    usable = usable_rows(decoded, roles, meanings)
    yield _survey_labelled(decoded, usable, roles, meanings)
    if usable.unlabelled:
        yield _survey_unlabelled(usable.unlabelled, roles, meanings)
