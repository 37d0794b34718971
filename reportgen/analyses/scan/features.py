"""Which columns to search for weak groups, which only restate the truth or a model, and their values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.options import ALL_COLUMNS
from reportgen.read.detect import evidence
from reportgen.read.detect.label_rules import agrees_with_truth, holds_the_classes
from reportgen.read.detect.sample import ColumnSample, Context
from reportgen.read.roles import Carried, Roles
from reportgen.read.survey.groups import Factor, by_dates, by_values
from reportgen.read.table import cells
from reportgen.read.table.blocks import Column
from reportgen.read.table.dates import look_like_dates
from reportgen.read.table.labels import is_coded
from reportgen.read.table.names import ColumnRef, has_code_word, is_unnamed, meaning_of, names_codes, show, words_of
from reportgen.rows import Array, RowNames
from reportgen.settings import Options
from reportgen.wording import listing

MOST_SCANNED = 100
_MOST_CATEGORIES = 500
_RARER = "(other)"
_OF_ERRORS = {"loss", "logloss", "error", "err", "residual", "brier", "nll", "correct", "incorrect", "wrong", "hit"}


@dataclass(frozen=True)
class Feature:
    name: str
    values: Array  # numbers, NaN where missing; or indices into `categories`, -1 where missing
    categories: tuple[str, ...] | None = None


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

    def _restates_amounts(self, column: ColumnRef) -> bool:
        """A regression's truth or error, on any scale."""
        sample, truth, predicted = self.context.sample, self.context.truth.column, self.context.holder("predicted")
        assert predicted is not None
        known = [sample[truth].numbers] if column.in_truth_file == truth.in_truth_file else []
        if not (truth.in_truth_file or column.in_truth_file):
            errors = sample[predicted.column].numbers - known[0]
            with np.errstate(all="ignore"):
                known += [errors, np.abs(errors), np.abs(errors / known[0])]
        return any(_rank_correlation(sample[column].numbers, each) > _FOLLOWS for each in known)

    def includes(self, column: ColumnRef, is_measured: bool) -> bool:
        values, truth = self.context.sample[column], self.context.truth.column
        if self._is_named_so(column):
            return True
        if self.context.of_numbers:
            return self._restates_amounts(column)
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
        # Any risk factor of 0 and 1 agrees with such a truth. Only the classes' names give another model away.
        has_names = not all(map(is_coded, self.context.classes))
        return _follows_from(self._truth, codes) or (has_names and agrees_with_truth(self.context, column))


def _is_measured(values: ColumnSample) -> bool:
    """Flags and codes are categories, though they are written as numbers."""
    text = cells.present_texts(values.column)
    if not len(text) or cells.matches(text, cells.NUMERIC).mean() < 0.99:
        return False
    if values.fractional:
        return True
    return len(np.unique(values.present)) > 2 and not names_codes(values.name)


def _names_rows(values: ColumnSample, is_measured: bool) -> bool:
    """Ids under any name, row numbers and free text make no groups."""
    if is_measured:
        return not values.fractional and len(values.present) > 2 and bool((np.diff(values.present) > 0).all())
    text = cells.present_texts(values.column)
    if not len(text) or look_like_dates(text):
        return False
    return len(values.spellings) > max(len(values) / 2, 20) or (values.unique and has_code_word(values.name))


def _without_role(context: Context, roles: Roles) -> list[ColumnRef]:
    """A column that is sliced, protected or shown is a feature all the same."""
    sample = context.sample
    taken = {column for claim in context.upheld if claim.option != "protected" for column in claim.columns}
    taken.update(filter(None, (roles.cluster, roles.subject, roles.seed)))
    # Where both files have a column, it is searched once.
    theirs = (column for column in sample.truth_file_columns if sample.namesake(column) is None)
    columns = (column for column in (*sample.own_columns, *theirs) if column not in taken)
    return [column for column in columns if not is_unnamed(column.name) and sample.is_in_every_part(column)]


def _features(context: Context, roles: Roles) -> tuple[list[ColumnRef], list[ColumnRef]]:
    """The columns that `all` stands for, and those that it passes over as leaks."""
    features: list[ColumnRef] = []
    leaked: list[ColumnRef] = []
    leaks = Leaks(context)
    for column in _without_role(context, roles):
        values = context.sample[column]
        if values.holds_lists or _names_rows(values, is_measured := _is_measured(values)):
            continue
        (leaked if leaks.includes(column, is_measured) else features).append(column)
        if len(features) > MOST_SCANNED:
            break
    return features, leaked


def _named(context: Context, name: str) -> ColumnRef:
    column = context.sample.named(name, "--scan")
    if column in context.truth.columns:
        raise ReportError(
            f"{show(column)} is the truth, so it cannot be searched for weak groups. Drop it from --scan."
        )
    if context.sample[column].holds_lists:
        raise ReportError(f"{show(column)} holds lists, and --scan needs one value in each cell.")
    return column


def scanned_columns(given: tuple[str, ...], context: Context, roles: Roles) -> tuple[list[Carried], list[str]]:
    """The columns, and a note on any that are left out."""
    source = context.sample.source.name
    columns, leaked = _features(context, roles) if ALL_COLUMNS in given else ([], [])
    columns = list(dict.fromkeys([*columns, *(_named(context, name) for name in given if name != ALL_COLUMNS)]))
    if len(columns) > MOST_SCANNED:
        raise ReportError(
            f"{source} has over {MOST_SCANNED} columns to search, which is the limit. Name those that matter with "
            "--scan COL."
        )
    if not columns:
        raise ReportError(f"--scan all found no feature in {source}. Save the model's inputs beside its predictions.")
    forms = (Carried(c, "measurements" if _is_measured(context.sample[c]) else "categories") for c in columns)
    notes = []
    if leaked := [column for column in leaked if column not in columns]:
        notes.append(
            f"The search for weak groups left out what seems to come from the truth or from a model: "
            f"{listing(map(show, leaked), 8)}. To search such a column too, name it with --scan."
        )
    return list(forms), notes


def _periods(column: ColumnRef, values: Column, options: Options) -> Factor | None:
    present = cells.present_texts(values)
    if not len(present) or not look_like_dates(present):
        return None
    try:
        return by_dates(column, present, options)
    except ReportError:
        if column.name in options.scan:
            raise
        return None  # nobody named this column, so its values serve as they stand


def _categories(column: ColumnRef, encoded: Column, options: Options) -> Feature:
    codes, values = np.asarray(encoded.indices), encoded.dictionary
    factor = _periods(column, values, options)
    kept = np.arange(len(values))
    if factor is None:
        kept = np.argsort(-np.bincount(codes, minlength=len(values)), kind="stable")[:_MOST_CATEGORIES]
        factor = by_values(column, values.take(kept))
    labels = factor.labels[:-1]
    found = factor.groups_of(values.take(kept))
    category_of_value = np.full(len(values), len(labels), np.int16)
    category_of_value[kept] = np.where(found == len(labels), -1, found)
    return Feature(column.name, category_of_value[codes], (*labels, _RARER) if len(kept) < len(values) else labels)


def features_of(names: RowNames, options: Options) -> list[Feature]:
    return [
        _categories(ColumnRef(name), column, options)
        if pa.types.is_dictionary(column.type)
        else Feature(name, np.asarray(column))
        for name, column in names.columns_of("scan").items()
    ]


_OF_ERRORS |= {"misclassified", "is", "was", "log", "abs", "squared", "row", "sample"}
_FOLLOWS = 0.98  # a rank correlation, as between a score and its logit or its decile
_ANOTHER_MODEL, _ANOTHER_MODEL_OF_THIS_RISK = 0.8, 0.5
_FEWEST_OF_A_CLASS = 3
_ROWS_AN_OUTCOME = 4  # with fewer, any column seems to follow from the outcomes
