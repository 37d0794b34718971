"""What became of each row: whether it is right, how sure the model was, and what a change of model did to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analyses.study import Study
from reportgen.rows import Array, Predictions, Problem, RowNames, Rows

NO_ANSWER = "no answer"


def is_right(rows: Rows) -> Array:
    """With several labels to a row, in all of them."""
    return np.asarray(np.atleast_2d(rows.predicted == rows.truth).all(axis=0))


def confidence(rows: Rows, problem: Problem) -> Array | None:
    """The probability of what was predicted; for each label, where a row has several. NaN where nothing was."""
    if rows.scores is None or rows.predicted is None or not problem.probabilities:
        return None
    if problem.task == "multilabel":
        return np.where(rows.predicted, rows.scores, 1 - rows.scores)
    if problem.task == "binary":
        found = np.where(rows.predicted == 1, rows.scores[0], 1 - rows.scores[0])
    else:
        found = predicted_score(rows, problem)
    return np.where(rows.predicted == problem.no_answer, np.nan, found) if problem.abstains else found


def predicted_score(rows: Rows, problem: Problem) -> Array:
    assert rows.scores is not None and rows.predicted is not None
    if problem.scores == "top":
        return np.asarray(rows.scores[0])
    return np.asarray(rows.scores[rows.predicted.clip(max=len(rows.scores) - 1), np.arange(len(rows))])


def label_doubt(rows: Rows, problem: Problem) -> Array | None:
    """The best other class's probability minus that of the given label; for each label, where a row has several."""
    if rows.scores is None or problem.scores != "class" or not problem.probabilities:
        return None
    if problem.task != "multiclass":
        positive = rows.scores if problem.task == "multilabel" else rows.scores[0]
        return np.where(rows.truth, 1 - 2 * positive, 2 * positive - 1)
    given, others = (rows.truth, np.arange(len(rows))), rows.scores.copy()
    others[given] = -np.inf
    return np.asarray(others.max(axis=0) - rows.scores[given])


def first_copies(names: RowNames) -> Array:
    """--count repeats a line, and a list of rows wants it once."""
    return np.append(True, (np.diff(names.numbers) != 0) | (np.diff(names.place) != 0))


def _lead(runs: Sequence[Predictions], cut: slice) -> Array:
    """For each row, the runs that get it right less those that get it wrong."""
    return 2 * np.sum([is_right(run.rows.view(cut)) for run in runs], axis=0) - len(runs)


def change_of_rows(own: Sequence[Predictions], theirs: Sequence[Predictions]) -> Array | None:
    """1 for a row that only the model gets right, in most of its runs, and -1 for one that only the baseline does.

    None unless both are right or wrong in each row.
    """
    if not all(problem.has_labels or problem.pass_or_fail for problem in (own[0].problem, theirs[0].problem)):
        return None
    changes = []
    for cut in own[0].cuts():
        now, before = _lead(own, cut), _lead(theirs, cut)
        changes.append(((now > 0) & (before < 0)).astype(np.int8) - ((now < 0) & (before > 0)))
    return np.concatenate(changes)


def _lines(names: RowNames) -> Array:
    return np.asarray(names.place.astype(np.int64) << 40 | names.numbers.astype(np.int64))


@dataclass(frozen=True)
class Changed:
    """The rows that the model shares with its baseline, and what the change did to each."""

    runs: list[Predictions]
    change: Array  # 1 is fixed, and -1 broken

    def among(self, model: Predictions) -> Array:
        """The same for all of a model's rows, of which the baseline may lack some."""
        if len(model.rows) == len(self.change):
            return self.change
        own, shared = _lines(model.names), _lines(self.runs[0].names)
        return np.isin(own, shared[self.change > 0]).astype(np.int8) - np.isin(own, shared[self.change < 0])


def changed_by(study: Study) -> Changed | None:
    if study.baseline is None:
        return None
    common = study.baseline.common
    own = list(common.values()) if common else [run.model for run in study.measured.runs]
    change = change_of_rows(own, [run.model for run in study.baseline.measured.runs])
    return None if change is None else Changed(own, change)
