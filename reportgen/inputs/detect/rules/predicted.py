"""The predicted labels."""

from collections.abc import Iterator

from reportgen.inputs.detect import evidence, label_pairs
from reportgen.inputs.detect.claims import Claim, Context, called, claims, is_called
from reportgen.inputs.detect.roles import show
from reportgen.inputs.detect.rules.expectation import familiar_labels, familiar_predictions, holds_scores_not_answers
from reportgen.inputs.detect.rules.families import are_indicators, class_families, has_several_labels
from reportgen.inputs.detect.rules.truth import says_truth
from reportgen.inputs.detect.words import meaning_of
from reportgen.inputs.table.names import ColumnRef

_FEW_ANSWERS = 4  # with more values, a column explains a few rows' marks by chance


def holds_the_classes(context: Context, column: ColumnRef) -> bool:
    if holds_scores_not_answers(context, column):
        return False
    keys = context.labels_in(column)
    # Counts and ages include 0 and 1 too.
    is_measurement = context.sample[column].numeric and len(keys) > 2 * max(len(context.classes), 2)
    return not is_measurement and evidence.shares_classes(keys, context.class_spellings)


def worded_labels(context: Context) -> list[ColumnRef]:
    """Columns such as nb_predictions or `output` that hold the classes."""
    for kind in ("prediction", "answer"):
        if found := [column for column in context.worded(kind) if holds_the_classes(context, column)]:
            return found
    return []


def namesakes_of_truth(context: Context) -> list[ColumnRef]:
    """Beside a truth file, a column that has the target's own name, as on Kaggle, or that is the only one."""
    truth = context.truth
    if not truth.column.in_truth_file or len(truth.columns) > 1:
        return []
    if len(context.free) == 1 and not context.holder("score") and not context.holder("predicted"):
        return context.free
    return [] if context.sample.is_headerless else called(context.free, [truth.column.name])


# Before the scores are known


def familiar_name(context: Context) -> Iterator[Claim]:
    sample = context.sample
    either = called(context.free, context.layout.label_or_score)
    columns = familiar_labels(context) + [c for c in either if not holds_scores_not_answers(context, c)]
    yield from claims("predicted", columns, "its name says prediction")
    if columns and not any(holds_the_classes(context, column) for column in columns):
        for other in worded_labels(context):
            if label_pairs.is_recoding(sample, columns[0], other):
                yield Claim("predicted", (other,), f"it is {show(columns[0])} in the coding that the truth uses")


def relative_of_truth(context: Context) -> Iterator[Claim]:
    """predicted_late, beside `late` or Actual_Late."""
    stem = meaning_of(context.truth.column.name).stem
    if stem and len(context.truth.columns) == 1:
        relatives = [column for column in context.worded("prediction") if meaning_of(column.name).stem == stem]
        labels = [column for column in relatives if holds_the_classes(context, column)]
        yield from claims("predicted", labels, "its name says prediction, and names the truth")


def label_columns(context: Context) -> Iterator[Claim]:
    """pred_a, pred_b and so on, each of 0 and 1."""
    for family in class_families(context, context.free) if has_several_labels(context) else ():
        if are_indicators(context.sample, family):
            reason = "one column of 0 and 1 for each label"
            yield Claim("predicted", tuple(family), reason, "columns", tuple(family.values()))
            return


# Once the scores are known, they can vouch for a weaker name


def _goes_with_scores(context: Context, column: ColumnRef) -> bool:
    sample, score = context.sample, context.holder("score")
    if score is None or score.shape == "top":
        return True
    if not evidence.orders(sample, score, column):
        return False
    # pred_tuned, beside a plain `proba`, is one way to cut it among others. The user chooses; the summary names it.
    kind, stem = meaning_of(column.name)
    is_variant = kind == "answer" or stem not in ((), meaning_of(score.column.name).stem)
    is_plain_score = score.given or bool(score.classes) or not meaning_of(score.column.name).stem
    return not (is_variant and is_plain_score) or evidence.is_default_label(sample, score, column)


def prediction_word(context: Context) -> Iterator[Claim]:
    columns = [column for column in worded_labels(context) if _goes_with_scores(context, column)]
    return claims("predicted", columns, "its name says prediction, and its values are the classes")


def says_whether_right(context: Context, score: ColumnRef, answers: ColumnRef) -> bool:
    return label_pairs.marks_right_answers(context.sample, score, context.truth.column, answers)


def columns_called_score(context: Context) -> list[ColumnRef]:
    named = called(context.free, context.layout.score_or_label)
    return [column for column in named if not is_called(column, context.layout.top_score)]


def _labels_called_score(context: Context) -> list[ColumnRef]:
    named = columns_called_score(context)
    return [column for column in named if not evidence.holds_scores(context.sample[column], context.classes, True)]


def answers_in_words(context: Context) -> Iterator[Claim]:
    """Text that is not the classes, where nothing else predicts. Reading will explain, or count stray answers."""
    sample, score = context.sample, context.holder("score")
    if score is not None and score.shape != "top":
        return
    worded = context.worded("prediction") + [c for c in context.worded("answer") if not meaning_of(c.name).stem]
    for column in worded:
        if sample[column].numeric or not sample[column].keys:
            continue
        # Beside a language model's answers, a 0/1 score says whether they were right. Beside a feature, it decides.
        is_free_text = not sample[column].categorical
        if is_free_text or all(says_whether_right(context, marks, column) for marks in _labels_called_score(context)):
            yield Claim("predicted", (column,), "its name says prediction")


def _marked_answers(context: Context, marks: ColumnRef) -> ColumnRef | None:
    """The column, of any name, whose right answers a 0/1 score may mark."""
    sample = context.sample
    if len(sample[marks]) < evidence.ENOUGH_ROWS:
        return None
    others = (column for column in context.free if column != marks and meaning_of(column.name).kind != "verdict")
    labels = (column for column in others if sample[column].categorical and len(sample[column].keys) <= _FEW_ANSWERS)
    return next((column for column in labels if says_whether_right(context, marks, column)), None)


def decisions_named_score(context: Context) -> Iterator[Claim]:
    """Aequitas calls a decision `score`."""
    sample, score = context.sample, context.holder("score")
    for column in _labels_called_score(context):
        if score is not None and not (holds_the_classes(context, column) and evidence.orders(sample, score, column)):
            continue
        answers = _marked_answers(context, column)
        if answers is None:
            yield Claim("predicted", (column,), "it is called score, but holds labels")
            continue
        doubt = f"{show(column)} follows from {show(answers)} and the truth, so it may mean 'was right'."
        yield Claim("predicted", (answers,), "the score may say whether it was right", doubt=doubt)
        yield Claim("predicted", (column,), "it is called score, but holds labels", doubt=doubt)


def namesake_of_truth(context: Context) -> Iterator[Claim]:
    sample, score = context.sample, context.holder("score")
    for column in namesakes_of_truth(context):
        if evidence.holds_scores(sample[column], context.classes):
            continue
        # Beside scores that do not determine it, it is a copy of the truth.
        has_class_scores = score is not None and score.shape != "top"
        if score and has_class_scores and not evidence.determines(sample, score, column, least_rows=0):
            continue
        if not [other for other in familiar_predictions(context) if other != column]:
            yield Claim("predicted", (column,), "the truth is in the truth file, so this is the prediction")


def only_other_column(context: Context) -> Iterator[Claim]:
    """Survived, beside Actual and an id. A file of predictions has one, and nothing else could be it."""
    sample, truth = context.sample, context.truth.column
    others = [column for column in context.free if not sample[column].unique]
    if len(others) != 1 or context.holder("score") or truth.in_truth_file or not says_truth(truth):
        return
    column = others[0]
    if len(sample[column]) < evidence.ENOUGH_ROWS or context.labels_in(column) != context.labels_in(truth):
        return
    if meaning_of(column.name).kind in ("truth", "verdict") or label_pairs.are_equal(sample, column, truth):
        return
    caution = f"{show(column)} is taken as the prediction, since the file has no other."
    claim = Claim("predicted", (column,), "it is the only other column, and it often equals the truth", caution=caution)
    if evidence.is_related(sample, claim, truth, evidence.FAR_BEYOND_CHANCE):
        yield claim


def _is_in_the_truths_coding(context: Context, claim: Claim) -> bool:
    return holds_the_classes(context, claim.column)


PLAIN_PREDICTED_RULES = (familiar_name, relative_of_truth, label_columns)
WEAK_PREDICTED_RULES = (prediction_word, answers_in_words, decisions_named_score, namesake_of_truth, only_other_column)
PREDICTED_PREFERENCES = (_is_in_the_truths_coding,)
