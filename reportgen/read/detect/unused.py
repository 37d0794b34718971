"""Nothing that looks like a prediction, a truth or a count is passed over in silence."""

from collections.abc import Iterator

import numpy as np

from reportgen.errors import ReportError
from reportgen.read.detect import evidence
from reportgen.read.detect.column_rules import holds_counts
from reportgen.read.detect.expectation import class_families, familiar_predictions
from reportgen.read.detect.label_rules import agrees_with_truth, holds_the_classes, says_truth
from reportgen.read.detect.number_rules import worded_number
from reportgen.read.detect.sample import Claim, ColumnSample, Context, called, is_called
from reportgen.read.table.labels import is_coded
from reportgen.read.table.names import (
    OUTPUT_NAMES,
    ColumnRef,
    is_unnamed,
    meaning_of,
    show,
    show_all,
    words_of,
)
from reportgen.rows import Array
from reportgen.wording import typed

_MOST_UNNAMED_COLUMNS = 200


def _repeats_labels(context: Context, column: ColumnRef) -> bool:
    """Whether a column only says again what the truth or the predicted labels say."""
    held = filter(None, (context.holder("truth"), context.holder("predicted")))
    return any(evidence.is_recoding(context.sample, claim.column, column) for claim in held)


def _unused_labels(context: Context) -> list[ColumnRef]:
    if context.is_given("predicted"):
        return []
    named = dict.fromkeys(context.worded("prediction", "answer") + called(context.free, OUTPUT_NAMES))
    found = [column for column in named if holds_the_classes(context, column)]
    if not all(map(is_coded, context.classes)):
        others = [column for column in context.free if column not in named and not says_truth(column)]
        found += [column for column in others[-_MOST_UNNAMED_COLUMNS:] if agrees_with_truth(context, column)]
    return [column for column in found if not _repeats_labels(context, column)]


def _follows_from_scores(context: Context, column: ColumnRef) -> bool:
    """Spark's raw margins, or the highest of the class scores in use."""
    score = context.holder("score")
    if score is None or score.given:
        return False
    if is_called(column, ["rawPrediction"]):
        return True
    scores = evidence.score_matrix(context.sample, score)
    if scores is None or context.sample[column].holds_lists:
        return False
    highest = scores.max(axis=0) if len(scores) > 1 else np.maximum(scores[0], 1 - scores[0])
    return bool(np.allclose(context.sample[column].numbers, highest, atol=1e-3, equal_nan=True))


def _looks_like_scores(context: Context, column: ColumnRef) -> bool:
    values, kind = context.sample[column], meaning_of(column.name).kind
    if values.probabilities or values.holds_score_vectors:
        return True
    # A credit_score is a feature, unless it is all that the file calls a score.
    has_other_words = bool(meaning_of(column.name).stem)
    if kind == "score" and has_other_words:
        return values.fractional and context.holder("score") is None
    if kind == "prediction" and values.categorical:
        return False
    return kind != "answer" and evidence.holds_scores(values, context.classes, whole_numbers_too=not has_other_words)


def _behind_the_labels(context: Context) -> list[ColumnRef]:
    """Columns of any name from which the predicted labels follow, where no scores are known."""
    sample, predicted = context.sample, context.holder("predicted")
    if predicted is None or context.holder("score") or len(sample[predicted.column]) < evidence.ENOUGH_ROWS:
        return []
    labels = predicted.column
    numbers = [column for column in context.free[-_MOST_UNNAMED_COLUMNS:] if sample[column].fractional]
    size = len(sample[labels].keys)
    for start in range(len(numbers) - size + 1) if size > 1 else ():
        scores = Claim("score", tuple(numbers[start : start + size]), "", "columns")
        if evidence.classes_by_top_score(sample, scores, labels):
            return list(scores.columns)
    return [column for column in numbers if evidence.high_label(sample[column], sample[labels])]


def _unused_scores(context: Context) -> list[ColumnRef]:
    if context.is_given("score"):
        return []
    named = familiar_predictions(context) + context.worded("probability", "score", "confidence", "prediction")
    found = [column for column in named if _looks_like_scores(context, column)]
    families = class_families(context, context.free)
    found += [column for family in families for column in family if context.sample[column].probabilities]
    found += _behind_the_labels(context)
    return [column for column in dict.fromkeys(found) if not _follows_from_scores(context, column)]


def _unused_truths(context: Context) -> list[ColumnRef]:
    if context.is_given("truth") or context.truth.shape != "single":
        return []
    predicted = context.holder("predicted")
    stem = meaning_of(predicted.column.name).stem if predicted else ()

    def is_relative(column: ColumnRef) -> bool:
        return bool(stem) and meaning_of(column.name) in (("other", stem), ("label", stem))

    named = [column for column in context.free_for_truth if says_truth(column) or is_relative(column)]
    return [column for column in named if holds_the_classes(context, column) and not _repeats_labels(context, column)]


def _score_option(context: Context, columns: list[ColumnRef]) -> str:
    if len(columns) > 1:
        return "--score COL, or --score CLASS=COL for each class"
    is_confidence = meaning_of(columns[0].name).kind == "confidence"
    is_top = is_confidence or is_called(columns[0], context.layout.top_score)
    values = context.sample[columns[0]]
    if not is_top or values.holds_lists:
        return typed("--score", columns[0].name)
    option = typed("--top-score", columns[0].name)
    return option if values.within_unit else f"{option}, once they are saved as fractions of 1"


def _labels_in_other_coding(context: Context) -> Iterator[str]:
    """predicted_name, where the truth is read in codes and is there in names too."""
    if context.is_decided("predicted"):
        return
    sample, truth = context.sample, context.truth.column
    for column in context.worded("prediction"):
        if not sample[column].categorical or holds_the_classes(context, column):
            continue
        for other in context.free_for_truth:
            is_alike = other != column and evidence.shares_classes(sample[column].keys, sample[other].keys)
            if is_alike and evidence.is_recoding(sample, truth, other):
                options = f"{typed('--truth', other.name)} {typed('--predicted', column.name)}"
                yield f"Did not use {show_all([column])}. For predicted labels there, give {options}."
                return


def unused_sentences(context: Context) -> Iterator[str]:
    if context.options.correct:
        return
    if context.of_numbers:
        others = [] if context.is_given("predicted") else [claim.column for claim in worded_number(context)]
        if others:
            yield f"Did not use {show_all(others)}. For predictions there, give --predicted COL."
        return
    yield from _labels_in_other_coding(context)
    if labels := _unused_labels(context):
        option = typed("--predicted", labels[0].name) if len(labels) == 1 else "--predicted COL"
        yield f"Did not use {show_all(labels)}. For predicted labels there, give {option}."
    if scores := _unused_scores(context):
        yield f"Did not use {show_all(scores)}. For scores there, give {_score_option(context, scores)}."
    if truths := _unused_truths(context):
        option = typed("--truth", truths[0].name) if len(truths) == 1 else "--truth COL"
        yield f"Did not use {show_all(truths)}. For true labels there, give {option}."


# Counts: a caution where a name suggests them, and a refusal where the rows show them

_COUNT_WORDS = {"count", "counts", "cnt", "n", "num", "number", "freq", "frequency", "total", "size", "rows", "cases"}
_UNNAMED_SIZES = "0"  # what pandas calls the sizes of groups
_CELLS_TO_ROWS = 0.75
_LARGE_COUNT = 20  # in a few rows, smaller numbers are as likely to be a feature's
_MOST_BESIDE_COUNTS = 3  # columns without a role


def unused_counts(context: Context) -> list[str]:
    """A feature may have such a name too, but a table of counts has little else in it."""
    if context.options.count is not None or context.holder("count") or len(context.free) > _MOST_BESIDE_COUNTS + 1:
        return []
    return [
        f"Each row counts once. If {show(column)} says how many rows it stands for, give "
        f"{typed('--count', column.name)}."
        for column in context.free
        if holds_counts(context.sample, column)
    ]


def _are_counts(values: ColumnSample) -> bool:
    return values.numeric and not values.fractional and values.present.min() >= 0 and values.present.max() >= 2


def _are_shares(values: ColumnSample) -> bool:
    return values.fractional and bool(np.isclose(values.present.sum(), [1, 100], rtol=0.005).any())


def _is_named_as_counts(column: ColumnRef) -> bool:
    return column.name == _UNNAMED_SIZES or not _COUNT_WORDS.isdisjoint(words_of(column.name))


def _crossed(cells: Array, codes: Array) -> Array:
    """Each row's cell, numbered from 0, once a further column divides the cells."""
    return np.unique(cells * (int(codes.max()) + 1) + codes, return_inverse=True)[1]


def _has_a_row_for_each_cell(context: Context, amounts: ColumnRef) -> bool:
    """Apart from these amounts no row occurs twice, though most differ from another in their truth alone."""
    sample, truth, ids = context.sample, context.truth.column, context.holder("id")
    rows, passed_over = len(sample[truth]), (amounts, truth, ids and ids.column)
    cells, size = np.zeros(rows, dtype=int), 0
    for column in sample.own_columns:
        if column in passed_over or is_unnamed(column.name):
            continue
        cells = _crossed(cells, sample[column].distinct[0])
        size = cells.max() + 1
        if size > _CELLS_TO_ROWS * rows:  # as it is within a few columns of an ordinary file, however wide
            return False
    if not size or _crossed(cells, sample[truth].labels[0] + 1).max() + 1 < rows:
        return False
    # Where the name says nothing, most of the table's cells must be there too.
    is_full = rows >= _CELLS_TO_ROWS * size * len(sample[truth].keys)
    is_plain = _are_shares(sample[amounts]) or sample[amounts].present.max() > _LARGE_COUNT
    return _is_named_as_counts(amounts) or (is_full and is_plain)


def check_not_counts(context: Context) -> None:
    sample, truth, score = context.sample, context.truth, context.holder("score")
    if truth.column.in_truth_file or truth.shape != "single":
        return
    name, scores = sample.source.name, score.columns if score and not score.given else ()
    has_a_row_for_each_class = len(sample[truth.column].keys) == len(sample[truth.column])
    if len(scores) > 1 and has_a_row_for_each_class and all(_are_counts(sample[column]) for column in scores):
        raise ReportError(
            f"{name} looks like a confusion matrix. Save one row for each of its cells, with the truth, the "
            "prediction and the count, and give --count COL."
        )
    is_narrow = len(context.free) <= _MOST_BESIDE_COUNTS + 1
    suspects = [column for column in context.free if is_narrow or _is_named_as_counts(column)]
    suspects += [column for column in scores if column.name == _UNNAMED_SIZES]
    for column in suspects:
        if _are_counts(sample[column]) and _has_a_row_for_each_cell(context, column):
            raise ReportError(
                f"{name} looks like a table of counts. If each row stands for as many as {show(column)} "
                f"says, give {typed('--count', column.name)}; or give --count none to count each row once."
            )
        if _are_shares(sample[column]) and _has_a_row_for_each_cell(context, column):
            raise ReportError(
                f"{name} looks like a table of shares, and {show(column)} does not say of how many rows. Save "
                "counts and give --count COL; or give --count none to count each row once."
            )
