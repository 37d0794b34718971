"""The rules for the true labels and the predicted ones."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reportgen.read.detect import evidence, expectation
from reportgen.read.detect.expectation import (
    are_indicators,
    best_suited,
    class_families,
    familiar_labels,
    familiar_predictions,
    families_in,
    has_several_labels,
    holds_scores_not_answers,
)
from reportgen.read.detect.layouts import LABEL_TRUTHS, TRUTH, WEAK_TRUTH, captured
from reportgen.read.detect.sample import Claim, Context, called, claims, is_called
from reportgen.read.table import cells
from reportgen.read.table.labels import is_coded
from reportgen.read.table.names import (
    OUTPUT_NAMES,
    ColumnRef,
    is_unnamed,
    meaning_of,
    name_key,
    show,
    show_all,
    words_of,
)


def says_truth(column: ColumnRef) -> bool:
    """Whether a name can mean nothing but the truth."""
    if is_called(column, OUTPUT_NAMES):
        return False
    return is_called(column, (*TRUTH, "y", "expected", "reference")) or meaning_of(column.name).kind == "truth"


def _candidates(context: Context) -> list[ColumnRef]:
    predictions = set(familiar_predictions(context))
    return [column for column in context.free_for_truth if column not in predictions]


def _unworded(context: Context) -> list[ColumnRef]:
    """The candidates whose names do not speak of a prediction."""
    if context.sample.truth_source:
        return _candidates(context)
    excluded = {"prediction", "probability", "score", "confidence"}
    if expectation.label_columns(context):
        excluded.add("verdict")  # beside scores alone, `correct` may be what is predicted
    scores = set(expectation.score_columns(context))
    return [c for c in _candidates(context) if meaning_of(c.name).kind not in excluded and c not in scores]


def _familiar(context: Context) -> list[ColumnRef]:
    names = (*context.layout.truth, *TRUTH) if context.sample.truth_source else context.layout.truth
    return called(_candidates(context), names)


def named_by_prediction(context: Context) -> Iterator[Claim]:
    """KNIME's Prediction (churn)."""
    pattern = context.layout.truth_in_name
    for column in context.sample.own_columns if pattern else ():
        name = captured(pattern or "", column.name)
        if name and (found := context.sample.find(name, truth_first=True)) is not None:
            yield Claim("truth", (found,), f"{show(column)} names it")
            return


# One column for each label


def _may_be_one_label_of_several(context: Context) -> bool:
    """Beside true_x and true_z, true_y is one label of several; and so is `target` beside `insult` in two files."""
    sample, familiar = context.sample, _familiar(context)
    if all(len(captured(LABEL_TRUTHS[0], column.name) or "") == 1 for column in familiar):
        return True
    theirs = _candidates(context) if sample.truth_source else []
    scored = [column for column in theirs if (own := sample.namesake(column)) and sample[own].fractional]
    return len(scored) > 1 and set(familiar) <= set(scored)


def _are_opinions(context: Context, columns: list[ColumnRef]) -> bool:
    """The columns are not one-hot, and the model gives just one yes or no."""
    sample = context.sample
    given = [claim.column for claim in [context.holder("predicted")] if claim]
    labels = given or expectation.label_columns(context)
    if len(labels) != 1 or not sample[labels[0]].indicator:
        return False
    marks = ([key in ("1", "yes") for key in sample[column].row_keys()] for column in columns)
    return any(sum(row) > 1 for row in zip(*marks, strict=True))


def prefixed_label_columns(context: Context) -> Iterator[Claim]:
    """true_a, true_b and so on, each of 0 and 1."""
    if not _may_be_one_label_of_several(context):
        return
    for pattern in LABEL_TRUTHS:
        for family in families_in(context.free_for_truth, pattern):
            of_one_target = not any(meaning_of(column.name).stem for column in family)  # label_id and label_name
            if len(family) < 2 or of_one_target or not are_indicators(context.sample, family):
                continue
            if not context.options.pool and _are_opinions(context, list(family)):
                doubt = f"{show_all(list(family))} may be several opinions of one label, since there is one prediction."
                yield from (Claim("truth", (column,), "its name says truth", doubt=doubt) for column in family)
            else:
                reason = "one column of 0 and 1 for each label, named as the truth"
                yield Claim("truth", tuple(family), reason, "columns", tuple(family.values()))
            return


def _labels_of_predictions(context: Context) -> set[str]:
    if len(context.options.score) > 1:
        return {name_key(given.partition("=")[0]) for given in context.options.score}
    names = [column.name for column in context.free]
    unprefixed = [re.sub(r"(?i)^(p|prob|proba|pred|score)[_.]", "", name) for name in names]
    return set(map(name_key, (*names, *unprefixed)))


def _is_indicator_with_bad_cell(context: Context, column: ColumnRef) -> bool:
    """Reading will name the cell."""
    keys = context.sample[column].keys
    return keys >= {"0", "1"} and len(keys) <= 4


def _doubt_about_flags(context: Context, labels: list[ColumnRef]) -> str | None:
    sample = context.sample
    own = [column for column in map(sample.namesake, labels) if column]
    flags = [column for column in own if not sample[column].fractional and sample[column].keys == {"0", "1"}]
    if flags and not context.options.score and any(sample[column].fractional for column in own):
        return (
            f"{show_all(flags)} holds only 0 and 1, so it may be a feature and not a label. For several labels, give "
            "--score LABEL=COL for each."
        )
    return None


def shared_label_columns(context: Context) -> Iterator[Claim]:
    """The truth file's columns of 0 and 1 that the predictions also have."""
    sample = context.sample
    if sample.truth_source is None or familiar_predictions(context) or not _may_be_one_label_of_several(context):
        return
    predicted = _labels_of_predictions(context)
    shared = [column for column in context.free_for_truth if name_key(column.name) in predicted]
    if sum(sample[column].indicator for column in shared) < 2:
        return
    labels = [c for c in shared if sample[c].indicator or _is_indicator_with_bad_cell(context, c)]
    if doubt := _doubt_about_flags(context, labels):
        scored = [column for column in labels if (own := sample.namesake(column)) and sample[own].fractional]
        yield from (Claim("truth", (column,), "the predictions score it", doubt=doubt) for column in scored)
        return
    others = [column for column in context.free_for_truth if name_key(column.name) not in predicted]
    unscored = [column for column in others if sample[column].keys == {"0", "1"}]
    note = f"Left out {show_all(unscored)}: the predictions have no such column." if unscored else None
    names = tuple(column.name for column in labels)
    yield Claim("truth", tuple(labels), "both files have a column for each label", "columns", names, note=note)


# One column


def marked_label(context: Context) -> Iterator[Claim]:
    """Spark marks every indexed column, features too, so the mark chooses only among codings of one column."""
    sample = context.sample
    suited = best_suited(context, _unworded(context))
    rivals = _familiar(context) or suited
    for column in suited:
        if column.name not in sample.source_of(column).marked_labels:
            continue
        if all(rival == column or evidence.is_recoding(sample, rival, column) for rival in rivals):
            yield Claim("truth", (column,), "Spark marks it as an indexed label")


def plainer_than_familiar_name(context: Context) -> Iterator[Claim]:
    """Beside `late` and predicted_late, a `label` that is unrelated to the prediction, or its copy, is no truth."""
    sample, familiar, labels = context.sample, _familiar(context), expectation.label_columns(context)
    if len(familiar) != 1 or len(labels) != 1 or sample.truth_source or not is_called(familiar[0], OUTPUT_NAMES):
        return
    prediction, stem = Claim("predicted", (labels[0],), ""), meaning_of(labels[0].name).stem
    if len(sample[labels[0]]) < evidence.ENOUGH_ROWS or not best_suited(context, familiar):
        return
    is_copy = evidence.are_equal(sample, familiar[0], labels[0])
    if not is_copy and evidence.is_related(sample, prediction, familiar[0]):
        return
    for column in best_suited(context, _unworded(context)):
        has_its_stem = meaning_of(column.name).stem == stem
        is_named = (has_its_stem and bool(stem)) or (says_truth(column) and (has_its_stem or is_copy))
        if not is_named or evidence.are_equal(sample, column, labels[0]):
            continue
        if evidence.is_related(sample, prediction, column, evidence.FAR_BEYOND_CHANCE):
            why = "equals the prediction in every row" if is_copy else "is unrelated to the prediction"
            caution = f"{show(column)} is taken as the truth, since {show(familiar[0])} {why}. --truth names another."
            yield Claim("truth", (column,), f"its name says truth, and {show(familiar[0])} {why}", caution=caution)


def familiar_truth(context: Context) -> Iterator[Claim]:
    return claims("truth", best_suited(context, _familiar(context)), "its name says truth")


def familiar_name_in_other_coding(context: Context) -> Iterator[Claim]:
    """One truth twice, in names and in codes: take the coding that the predictions use."""
    sample = context.sample
    for named in _familiar(context) or called(_candidates(context), WEAK_TRUTH):
        if best_suited(context, [named]):
            continue
        for column in best_suited(context, _unworded(context)):
            is_named_too = meaning_of(column.name).kind in ("truth", "label")
            is_telling = is_named_too or len(sample[column]) >= evidence.ENOUGH_ROWS
            if is_telling and evidence.is_recoding(sample, named, column):
                yield Claim("truth", (column,), f"it is {show(named)} in the coding that the predictions use")


def familiar_name_with_as_many_classes(context: Context) -> Iterator[Claim]:
    """The truth in a coding of its own. Taking a feature in its place would hide that."""
    if not context.layout.own_target:
        classes = len(expectation.expected_classes(context).keys)
        alike = [column for column in _familiar(context) if len(context.labels_in(column)) == classes]
        yield from claims("truth", alike, "its name says truth")


def namesake_of_prediction(context: Context) -> Iterator[Claim]:
    """Kaggle: a submission and its solution name the target alike."""
    sample = context.sample
    if sample.truth_source is None or familiar_predictions(context) or _familiar(context):
        return
    free = set(context.free)
    shared = [column for column in _candidates(context) if sample.namesake(column) in free]
    labels = [column for column in shared if sample[column].categorical] or shared
    if not context.worded("prediction", "probability") or any(
        sample[sample.namesake(c) or c].fractional for c in labels
    ):
        yield from claims("truth", labels, "the predictions have a column of its name")


def relative_of_prediction(context: Context) -> Iterator[Claim]:
    """`late` or Actual_Late, beside predicted_late or Late_Probability."""
    predictions = expectation.label_columns(context) or expectation.score_columns(context)
    of_classes = expectation.scored_family(context)
    stems = {meaning_of(column.name).stem for column in predictions if column not in of_classes}
    stems = {stem for stem in stems if not all(map(str.isdigit, stem))}
    relatives = [column for column in _unworded(context) if meaning_of(column.name).stem in stems]
    suited = best_suited(context, relatives)
    plain = [column for column in suited if says_truth(column)]
    return claims("truth", plain or suited, "the prediction is named after it")


def _common_names(context: Context) -> list[ColumnRef]:
    if context.layout.own_target:
        return []
    named = called(_candidates(context), WEAK_TRUTH)
    # Beside `expected`, `response` is a model's.
    return [column for column in named if meaning_of(column.name).kind != "answer"] or named


def _with_rivals(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    """A feature named class is told from the truth by its other values."""
    classes = expectation.expected_classes(context).keys
    if len(columns) != 1 or len(classes) < 2 or context.labels_in(columns[0]) == classes:
        return columns
    others = [column for column in _unworded(context) if not context.sample[column].fractional]
    rivals = [column for column in others if context.labels_in(column) == classes]
    return [column for column in rivals if says_truth(column)] or columns + rivals


def _unless_feature(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    """gold_member has a word for the truth too. If the predictions go with another column instead, that is a rival."""
    sample, prediction = context.sample, expectation.main_prediction(context)
    if len(columns) != 1 or not meaning_of(columns[0].name).stem or prediction is None:
        return columns
    suited = best_suited(context, _unworded(context))
    if columns[0] not in suited:
        return []
    if evidence.is_related(sample, prediction, columns[0]):
        return columns
    return columns + [column for column in suited if evidence.is_related(sample, prediction, column)]


def truth_word(context: Context) -> Iterator[Claim]:
    """actual_churn; or a name such as `y` or `class`, which features have too."""
    worded = [column for column in _unworded(context) if meaning_of(column.name).kind == "truth"]
    suited = best_suited(context, list(dict.fromkeys(_common_names(context) + worded)))
    if len(suited) > 1 and (prediction := expectation.main_prediction(context)):
        suited = [column for column in suited if evidence.is_related(context.sample, prediction, column)] or suited
    if len(suited) == 1 and not says_truth(suited[0]):
        suited = _with_rivals(context, suited)
    return claims("truth", _unless_feature(context, suited), "its name says truth, and its values are the classes")


def _plainly_worded(context: Context) -> list[ColumnRef]:
    worded = [column for column in _candidates(context) if meaning_of(column.name).kind == "truth"]
    return [column for column in worded if context.sample[column].categorical and column not in _common_names(context)]


def name_alone(context: Context) -> Iterator[Claim]:
    """The values do not suit the predictions, which reading will explain."""
    if context.layout.own_target:
        return
    common = _common_names(context)
    columns = _familiar(context)
    if not columns and len(common) == 1 and not _plainly_worded(context):
        columns = _with_rivals(context, common)
    yield from claims("truth", columns, "its name says truth")


def label_word(context: Context) -> Iterator[Claim]:
    """sentiment_label, clf_target or y_severe. Features are called class or category too, so those do not count."""
    words = {"label", "labels", "target", "targets", "y"}
    worded = [column for column in _unworded(context) if words.intersection(words_of(column.name))]
    suited = _unless_feature(context, best_suited(context, worded))
    return claims("truth", suited, "its name says label, and its values are the classes")


def _stands_beside_predictions(context: Context, column: ColumnRef) -> bool:
    """People write the truth next to the predictions, or add the predictions after a table that ends in it."""
    others = set(_unworded(context))
    columns = [each for each in context.sample.own_columns if not is_unnamed(each.name)]
    place = columns.index(column)
    return not others.issuperset(columns[max(place - 1, 0) : place + 2])


def _doubt_about_codes(context: Context, column: ColumnRef) -> str | None:
    """Many features are 0 and 1, or yes and no."""
    sample, prediction = context.sample, expectation.main_prediction(context)
    for other in _unworded(context):
        is_alike = other != column and sample[other].categorical and len(sample[other].keys) == len(sample[column].keys)
        if not is_alike or evidence.is_recoding(sample, column, other):
            continue
        if prediction is None or evidence.may_be_related(sample, prediction, other):
            return f"{show(other)} may be the truth in other words"
    if not _stands_beside_predictions(context, column):
        return "it stands among the features"
    return None


def _doubt_about_values(context: Context, column: ColumnRef) -> str | None:
    """Why a column that has the classes' values, and no telling name, may still be a feature."""
    sample = context.sample
    displaces_a_name = bool(called(expectation.label_columns(context), OUTPUT_NAMES))
    if context.layout.own_target or (len(_unworded(context)) == 1 and not displaces_a_name):
        return None
    reason, keys = None, sample[column].keys
    if len(keys) <= 2 and all(map(is_coded, keys)) and not displaces_a_name:
        reason = _doubt_about_codes(context, column)
    prediction = expectation.main_prediction(context)
    if reason is None and prediction and not evidence.is_related(sample, prediction, column):
        reason = "it agrees with the predictions no better than chance"
    if reason is None:
        return None
    return f"{show(column)} has the classes' values, but {reason}. If the truth is kept apart, give --truth-file FILE."


def values_alone(context: Context) -> Iterator[Claim]:
    if not context.sample.truth_source and not context.layout.own_target and not expectation.main_prediction(context):
        return
    suited = best_suited(context, _unworded(context))
    for column in suited:
        claim = Claim("truth", (column,), "its values are the classes", is_guess=True)
        if len(suited) > 1 or context.sample.truth_source:
            yield claim
            continue
        caution = (
            f"{show(claim.column)} is taken as the truth, since no other column's values are the classes. If it is a "
            "feature, give --truth COL or --truth-file FILE."
        )
        yield replace(claim, caution=caution, doubt=_doubt_about_values(context, claim.column))


def last_resort(context: Context) -> Iterator[Claim]:
    """Reading will explain why the values do not suit the predictions."""
    columns = _candidates(context)
    if context.sample.truth_source and len(columns) == 1:
        return claims("truth", columns, "the truth file has nothing else")
    return claims("truth", _familiar(context) or _plainly_worded(context), "its name says truth")


TRUTH_RULES = (
    named_by_prediction,
    prefixed_label_columns,
    shared_label_columns,
    marked_label,
    plainer_than_familiar_name,
    familiar_truth,
    familiar_name_in_other_coding,
    familiar_name_with_as_many_classes,
    namesake_of_prediction,
    relative_of_prediction,
    truth_word,
    name_alone,
    label_word,
    values_alone,
    last_resort,
)


# The predicted labels

_FEW_ANSWERS = 4  # with more values, a column explains a few rows' marks by chance


def holds_the_classes(context: Context, column: ColumnRef) -> bool:
    if holds_scores_not_answers(context, column):
        return False
    keys = context.labels_in(column)
    # Counts and ages include 0 and 1 too.
    is_measurement = context.sample[column].numeric and len(keys) > 2 * max(len(context.classes), 2)
    return not is_measurement and evidence.shares_classes(keys, context.class_spellings)


def agrees_with_truth(context: Context, column: ColumnRef) -> bool:
    """Under any name, a column of the classes' names that is often right, such as `gpt`, is a model's."""
    sample, truth = context.sample, context.truth.column
    if truth.in_truth_file or not cells.is_text(sample[column].column) or len(sample[column]) < evidence.ENOUGH_ROWS:
        return False
    if not holds_the_classes(context, column):
        return False
    return evidence.is_related(sample, Claim("predicted", (column,), ""), truth)


def copies_truth(context: Context, column: ColumnRef) -> bool:
    """Only a name that says prediction makes a column that is right in every row a model's."""
    truth = context.truth
    if meaning_of(column.name).kind == "prediction" or truth.shape != "single":
        return False
    return evidence.is_copy(context.sample, column, truth.column)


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


def familiar_prediction(context: Context) -> Iterator[Claim]:
    sample = context.sample
    either = called(context.free, context.layout.label_or_score)
    columns = familiar_labels(context) + [c for c in either if not holds_scores_not_answers(context, c)]
    yield from claims("predicted", columns, "its name says prediction")
    if columns and not any(holds_the_classes(context, column) for column in columns):
        for other in worded_labels(context):
            if evidence.is_recoding(sample, columns[0], other):
                yield Claim("predicted", (other,), f"it is {show(columns[0])} in the coding that the truth uses")


def relative_of_truth(context: Context) -> Iterator[Claim]:
    """predicted_late, beside `late` or Actual_Late."""
    stem = meaning_of(context.truth.column.name).stem
    if stem and len(context.truth.columns) == 1:
        relatives = [column for column in context.worded("prediction") if meaning_of(column.name).stem == stem]
        labels = [column for column in relatives if holds_the_classes(context, column)]
        yield from claims("predicted", labels, "its name says prediction, and names the truth")


def indicator_columns(context: Context) -> Iterator[Claim]:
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
    return evidence.marks_right_answers(context.sample, score, context.truth.column, answers)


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
    # Beside `expected`, test suites mean a model's answer by `actual`.
    if says_truth(column) or meaning_of(column.name).kind == "verdict":
        return
    caution = f"{show(column)} is taken as the prediction, since the file has no other."
    claim = Claim("predicted", (column,), "it is the only other column, and it often equals the truth", caution=caution)
    if evidence.is_related(sample, claim, truth, evidence.FAR_BEYOND_CHANCE):
        yield claim


def _is_in_the_truths_coding(context: Context, claim: Claim) -> bool:
    return holds_the_classes(context, claim.column)


PLAIN_PREDICTED_RULES = (familiar_prediction, relative_of_truth, indicator_columns)
WEAK_PREDICTED_RULES = (prediction_word, answers_in_words, decisions_named_score, namesake_of_truth, only_other_column)
PREDICTED_PREFERENCES = (_is_in_the_truths_coding,)
