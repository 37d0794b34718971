"""Nothing that looks like a prediction is passed over in silence."""

from collections.abc import Iterator

import numpy as np

from reportgen.inputs.detect import evidence, label_pairs
from reportgen.inputs.detect.claims import Claim, Context, called, is_called
from reportgen.inputs.detect.roles import show_all
from reportgen.inputs.detect.rules.expectation import familiar_predictions
from reportgen.inputs.detect.rules.families import class_families
from reportgen.inputs.detect.rules.predicted import holds_the_classes
from reportgen.inputs.detect.rules.truth import says_truth
from reportgen.inputs.detect.words import OUTPUT_NAMES, meaning_of
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import is_coded
from reportgen.inputs.table.names import ColumnRef
from reportgen.wording import typed

_MOST_UNNAMED_COLUMNS = 200


def _repeats_labels(context: Context, column: ColumnRef) -> bool:
    """Whether a column only says again what the truth or the predicted labels say."""
    held = filter(None, (context.holder("truth"), context.holder("predicted")))
    return any(label_pairs.is_recoding(context.sample, claim.column, column) for claim in held)


def agrees_with_truth(context: Context, column: ColumnRef) -> bool:
    """Under any name, a column of the classes' names that is often right, such as `gpt`, is a model's."""
    sample, truth = context.sample, context.truth.column
    if truth.in_truth_file or not cells.is_text(sample[column].column) or len(sample[column]) < evidence.ENOUGH_ROWS:
        return False
    if not holds_the_classes(context, column):
        return False
    return evidence.is_related(sample, Claim("predicted", (column,), ""), truth)


def unused_labels(context: Context) -> list[ColumnRef]:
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


def unused_scores(context: Context) -> list[ColumnRef]:
    if context.is_given("score"):
        return []
    named = familiar_predictions(context) + context.worded("probability", "score", "confidence", "prediction")
    found = [column for column in named if _looks_like_scores(context, column)]
    families = class_families(context, context.free)
    found += [column for family in families for column in family if context.sample[column].probabilities]
    return [column for column in dict.fromkeys(found) if not _follows_from_scores(context, column)]


def unused_truths(context: Context) -> list[ColumnRef]:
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
            if is_alike and label_pairs.is_recoding(sample, truth, other):
                options = f"{typed('--truth', other.name)} {typed('--predicted', column.name)}"
                yield f"Did not use {show_all([column])}. For predicted labels there, give {options}."
                return


def unused_sentences(context: Context) -> Iterator[str]:
    yield from _labels_in_other_coding(context)
    if labels := unused_labels(context):
        option = typed("--predicted", labels[0].name) if len(labels) == 1 else "--predicted COL"
        yield f"Did not use {show_all(labels)}. For predicted labels there, give {option}."
    if scores := unused_scores(context):
        yield f"Did not use {show_all(scores)}. For scores there, give {_score_option(context, scores)}."
    if truths := unused_truths(context):
        option = typed("--truth", truths[0].name) if len(truths) == 1 else "--truth COL"
        yield f"Did not use {show_all(truths)}. For true labels there, give {option}."
