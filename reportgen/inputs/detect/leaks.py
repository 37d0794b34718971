"""Columns that are no features: they restate the truth, the predictions or the errors, or are another model's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Context
from reportgen.inputs.detect.rules.predicted import holds_the_classes
from reportgen.inputs.detect.unused import agrees_with_truth
from reportgen.inputs.detect.words import meaning_of
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef, words_of
from reportgen.predictions import Array

_OF_ERRORS = {"loss", "logloss", "error", "err", "residual", "brier", "nll", "correct", "incorrect", "wrong", "hit"}
_OF_ERRORS |= {"misclassified", "is", "was", "log", "abs", "squared", "row", "sample"}
_FOLLOWS = 0.98  # a rank correlation, as between a score and its logit or its decile
_ANOTHER_MODEL, _ANOTHER_MODEL_OF_THIS_RISK = 0.8, 0.5
_FEWEST_OF_A_CLASS = 3
_ROWS_AN_OUTCOME = 4  # with fewer, any column seems to follow from the outcomes


def _ranks(numbers: Array) -> Array:
    _, places, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places]


def _rank_correlation(first: Array, second: Array) -> float:
    known = np.isfinite(first) & np.isfinite(second)
    if np.count_nonzero(known) < evidence.ENOUGH_ROWS or not (np.ptp(first[known]) and np.ptp(second[known])):
        return 0
    return abs(float(np.corrcoef(_ranks(first[known]), _ranks(second[known]))[0, 1]))


def _follows_from(effect: Array, cause: Array) -> bool:
    """Whether rows of one cause always have one effect, and the effects differ. Both are codes, from -1."""
    causes = len(np.unique(cause))
    if len(cause) < max(evidence.ENOUGH_ROWS, _ROWS_AN_OUTCOME * causes) or not np.ptp(effect):
        return False
    return len(np.unique(cause * (int(effect.max()) + 2) + effect)) == causes


@dataclass
class Leaks:
    """What the sample shows of each row's truth and prediction, to hold other columns against."""

    context: Context

    @cached_property
    def _truth(self) -> Array:
        return self.context.sample[self.context.truth.column].labels[0]

    @cached_property
    def _scores(self) -> Array | None:
        score = self.context.holder("score")
        return None if score is None else evidence.score_matrix(self.context.sample, score)

    @cached_property
    def _outcomes(self) -> Array:
        """A code for each pair of a true and a predicted label."""
        if predicted := self.context.holder("predicted"):
            answers = self.context.sample[predicted.column].labels[0] + 1
        elif self._scores is None:
            return self._truth
        elif len(self._scores) > 1:
            answers = self._scores.argmax(axis=0)
        else:
            cut = self.context.options.cut
            answers = self._scores[0] >= (0.5 if cut is None else cut)
        return self._truth * (int(answers.max()) + 1) + answers

    def _is_named_so(self, column: ColumnRef) -> bool:
        values, kind = self.context.sample[column], meaning_of(column.name).kind
        words = set(words_of(column.name))
        if kind == "prediction" or (words and words <= _OF_ERRORS):
            return True
        if kind in ("probability", "confidence", "score"):
            return values.probabilities or not meaning_of(column.name).stem
        is_few = len(values.spellings) <= 2 * len(self.context.classes) + 1
        return kind == "truth" and is_few and holds_the_classes(self.context, column)

    def _restates_truth(self, numbers: Array) -> bool:
        """As the days past due restate a default."""
        labelled = (self._truth >= 0) & np.isfinite(numbers)
        first, others = (numbers[labelled & side] for side in (self._truth == 0, self._truth > 0))
        if min(len(first), len(others)) < _FEWEST_OF_A_CLASS or np.count_nonzero(labelled) < evidence.ENOUGH_ROWS:
            return False
        return bool(first.max() < others.min() or others.max() < first.min())

    def _goes_with_scores(self, numbers: Array, are_probabilities: bool) -> bool:
        if self._scores is None:
            return False
        score = self._scores.max(axis=0) if len(self._scores) > 2 else self._scores[-1]
        needed = _FOLLOWS
        if are_probabilities:
            is_as_high = np.isclose(np.nanmean(numbers), np.nanmean(score), rtol=0.25)
            needed = _ANOTHER_MODEL_OF_THIS_RISK if is_as_high else _ANOTHER_MODEL
        if _rank_correlation(numbers, score) > needed:
            return True
        if self.context.truth.column.in_truth_file or len(self._scores) > 2:
            return False
        # A row's loss rises with the score in one class, and falls with it in the other.
        classes = (self._truth == 0, self._truth > 0)
        return all(_rank_correlation(numbers[rows], score[rows]) > _FOLLOWS for rows in classes)

    def includes(self, column: ColumnRef, is_measured: bool) -> bool:
        values, truth = self.context.sample[column], self.context.truth.column
        if self._is_named_so(column):
            return True
        if is_measured and not column.in_truth_file and self._goes_with_scores(values.numbers, values.probabilities):
            return True
        if column.in_truth_file != truth.in_truth_file:
            return False
        is_present = np.zeros(len(values), int)
        is_present[cells.present_rows(cells.as_text(values.column))] = 1
        if _follows_from(is_present, self._truth):  # the date of default
            return True
        if is_measured:
            return self._restates_truth(values.numbers)
        codes = values.distinct[0].astype(int)
        if _follows_from(codes, self._truth if truth.in_truth_file else self._outcomes):
            return True
        return _follows_from(self._truth, codes) or agrees_with_truth(self.context, column)
