"""The survey of one block of rows."""

from collections import Counter
from collections.abc import Container, Iterator

import numpy as np

from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.settle.clustering import ClusterCells
from reportgen.inputs.settle.dependence import Subjects
from reportgen.inputs.settle.rows import Rows
from reportgen.inputs.settle.screening import Screen, Screened, marked_ignored, screen_rows
from reportgen.inputs.settle.survey import EdgeRow, Range, ScoreSurvey, Survey, Values
from reportgen.inputs.table.cells import Labels
from reportgen.inputs.table.labels import MISSING_WORDS, are_names, tidy
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import take
from reportgen.predictions import Array

_SPELLINGS_OF_TWO_CLASSES = 8  # at most
_SPELLINGS_TO_PLACE = 200
_EARLY_ROWS = 2_000


def range_of(numbers: Array) -> Range:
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
    survey = ScoreSurvey(range_of(scores))
    if len(scores) == 2:
        survey.sum_range = range_of(scores.sum(axis=0))
    if len(scores) > 1:
        survey.not_summing_to_one = _not_summing_to_one(scores)
    elif predicted:
        for code, spelling in enumerate(predicted.spellings):
            if spelling in used:
                survey.add_range(spelling, range_of(scores[0, predicted.codes == code]))
    return survey


def _survey_label_counts(survey: Survey, rows: Rows) -> None:
    several = [labels.owners for labels in (rows.truth, rows.predicted) if labels and labels.owners is not None]
    if not several:
        return
    not_one = np.any([np.bincount(owners, minlength=len(rows)) != 1 for owners in several], axis=0)
    survey.not_one_label = int(np.count_nonzero(not_one))
    if survey.not_one_label:
        survey.first_not_one_label = rows.places.origin.of(int(not_one.argmax()))


def _edge(rows: Rows, row: int) -> EdgeRow:
    predicted = _single(rows.predicted)
    answer = predicted.spellings[predicted.codes[row]] if predicted else None
    return EdgeRow(rows.places.origin.of(row), rows.truth.spellings[rows.truth.codes[row]], answer)


def _values(rows: Rows, column: ColumnRef) -> Values:
    codes, values = rows.categories(column)
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    return [(take(values, used), counts[used])]


def _first_places(labels: Labels | None, rows: Rows, column: ColumnRef) -> dict[str, str]:
    if labels is None or labels.owners is not None or len(labels.spellings) > _SPELLINGS_TO_PLACE:
        return {}
    origin = rows.places.side(column).origin
    # Most spellings are met early, and only the rest need a search of the whole block.
    early, places = np.unique(labels.codes[:_EARLY_ROWS], return_index=True)
    late = set(range(len(labels.spellings))) - set(early.tolist())
    firsts = sorted([*places.tolist(), *(int((labels.codes == code).argmax()) for code in late)])
    return {labels.spellings[labels.codes[row]]: origin.of(row) for row in firsts}


def _survey_answers(survey: Survey, rows: Rows, roles: Roles) -> None:
    if rows.predicted and roles.predicted:
        survey.predicted = rows.predicted.counts()
        survey.first_in_predicted = _first_places(rows.predicted, rows, roles.predicted.columns[0])
    if rows.scores is not None:
        of_two_classes = survey.predicted if len(survey.predicted) <= _SPELLINGS_OF_TWO_CLASSES else ()
        survey.scores = _survey_scores(rows.scores, _single(rows.predicted), of_two_classes)


def _survey_abstentions(survey: Survey, rows: Rows, roles: Roles, screen: Screen) -> None:
    said = rows.predicted.counts() if rows.predicted else Counter({"": len(rows)})
    for spelling, times in said.items():
        survey.abstentions[screen.as_abstention(spelling)] += times
    if roles.score and rows.scores is not None:
        # The probability of whatever was predicted says nothing of any class when no class was.
        scored = np.isfinite(rows.scores).all(axis=0) & (roles.score.form != "top")
        survey.unscored_abstentions = int(np.count_nonzero(~scored))
        survey.scores.absorb(_survey_scores(rows.scores[:, scored]))


def _survey_predictions(survey: Survey, screened: Screened, roles: Roles, screen: Screen) -> None:
    rows, abstained = screened.rows, screened.abstained
    if not abstained.any():
        _survey_answers(survey, rows, roles)
        return
    if not abstained.all():
        _survey_answers(survey, rows.keep(~abstained), roles)
    _survey_abstentions(survey, rows.keep(abstained), roles, screen)


def _survey_other_columns(survey: Survey, rows: Rows, roles: Roles) -> None:
    weights = rows.numbers(roles.weight)
    survey.weight = len(rows) if weights is None else float(weights.sum())
    survey.groups = {column: _values(rows, column) for column in roles.grouped}
    if roles.id:
        survey.ids = [rows.identifiers(roles.id)]
    if roles.cluster:
        survey.clusters = [ClusterCells(rows.identifiers(roles.cluster), rows.places)]
    if roles.subject:
        survey.subjects = Subjects.of(rows.identifiers(roles.subject))


def _survey_unlabelled(screened: Screened, roles: Roles, screen: Screen) -> Survey:
    rows = screened.rows
    survey = Survey(unlabelled=len(rows), groups={column: _values(rows, column) for column in roles.grouped})
    _survey_predictions(survey, screened, roles, screen)
    if not roles.has_truth:
        _survey_other_columns(survey, rows, roles)
    elif roles.cluster:
        survey.unlabelled_clusters = [ClusterCells(rows.identifiers(roles.cluster), rows.places)]
    return survey


def _survey_labelled(decoded: Rows, screened: Screened, roles: Roles, screen: Screen) -> Survey:
    rows = screened.rows
    spellings = [*decoded.truth.spellings, *(decoded.predicted.spellings if decoded.predicted else ())]
    survey = Survey(
        rows=len(rows),
        filtered=rows.filtered,
        no_truth=screened.no_truth,
        ignored=screened.ignored,
        predicts_ignored=decoded.predicted is not None and marked_ignored(decoded.predicted) is not None,
        no_prediction=screened.no_prediction,
        first_without_prediction=screened.first_without_prediction,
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
    _survey_predictions(survey, screened, roles, screen)
    _survey_other_columns(survey, rows, roles)
    return survey


def survey_block(decoded: Rows, roles: Roles, screen: Screen) -> Iterator[Survey]:
    """Of its labelled rows, and of any others that are kept."""
    screened = screen_rows(decoded, roles, screen)
    yield _survey_labelled(decoded, screened, roles, screen)
    if screened.unlabelled:
        yield _survey_unlabelled(screened.unlabelled, roles, screen)
