"""What the predictions lead one to expect of the truth, before any of them has its role."""

import re
from typing import NamedTuple

from reportgen.inputs.detect import evidence, label_pairs
from reportgen.inputs.detect.claims import Claim, Context, called
from reportgen.inputs.detect.layouts import BARE, WEAK_TRUTH, captured
from reportgen.inputs.detect.rules.families import Family, families_in
from reportgen.inputs.detect.sample import ColumnSample
from reportgen.inputs.detect.words import meaning_of
from reportgen.inputs.table.labels import OBVIOUS, label_key, match_keys
from reportgen.inputs.table.names import ColumnRef, words_of

_MOST_TRIED_SCORES = 200


class ExpectedClasses(NamedTuple):
    keys: set[str]
    are_all: bool  # score columns name every class; predicted labels may leave some out


def _by_pattern(context: Context) -> list[ColumnRef]:
    pattern = context.layout.predicted_pattern
    return [column for column in context.free if pattern and captured(pattern, column.name)]


def familiar_labels(context: Context) -> list[ColumnRef]:
    """The columns that the layout calls predicted labels, whatever they hold."""
    return called(context.free, context.layout.predicted) + _by_pattern(context)


def familiar_predictions(context: Context) -> list[ColumnRef]:
    """The columns that the layout calls predictions of any kind."""
    layout = context.layout
    names = (*layout.score, *layout.label_or_score, *layout.score_or_label, *layout.top_score)
    return familiar_labels(context) + called(context.free, names)


def label_columns(context: Context) -> list[ColumnRef]:
    """The columns that seem to hold predicted labels."""
    return context.remembered(_label_columns)


def _label_columns(context: Context) -> list[ColumnRef]:
    if predicted := context.holder("predicted"):
        return [predicted.column]
    sample = context.sample
    familiar = familiar_labels(context) + called(context.free, context.layout.label_or_score)
    found = [column for column in familiar if not sample[column].fractional and not sample[column].holds_score_vectors]
    if found:
        return found
    worded = [column for column in context.worded("prediction") if sample[column].categorical]
    if not worded:
        return []
    codings, scores = _codings_beside(context, set(worded)), _probabilities(context)
    # Labels in a coding that no other column has say nothing of which is the truth.
    worded = [c for c in worded if any(evidence.shares_classes(keys, context.labels_in(c)) for keys in codings)]
    return [column for column in worded if _goes_with(scores, sample[column])]


def _scored_coding(context: Context) -> set[str]:
    """The classes of a truth with a usual name, if scores with usual names are in its coding."""
    sample, layout, given = context.sample, context.layout, context.holder("score")
    named = called(context.free_for_truth, layout.truth) or called(context.free_for_truth, WEAK_TRUTH)
    if len(named) != 1 or (given and given.shape == "top"):
        return set()
    keys = context.labels_in(named[0])
    if family := _family_by_pattern(context):
        return keys if evidence.shares_classes(keys, set(map(label_key, family.values()))) else set()
    lone = given.columns if given else called(context.free, (*layout.score, *layout.label_or_score, "score"))
    if any(sample[column].holds_score_vectors for column in lone):
        return keys if all(map(str.isdigit, keys)) else set()
    if not given:
        lone = [*lone, *(c for c in context.worded("probability") if _names_one_of(c, keys, context))]
    has_obvious_class = len(keys) == 2 and any(key.casefold() in OBVIOUS for key in keys)
    names_its_class = any(_names_one_of(column, keys, context) for column in lone)
    has_score = any(sample[column].fractional for column in lone)
    return keys if has_score and (has_obvious_class or names_its_class) else set()


def _names_one_of(column: ColumnRef, classes: set[str], context: Context) -> bool:
    labels = (captured(pattern, column.name) for pattern in context.layout.class_scores)
    return any(label_key(label) in classes for label in labels if label)


def _codings_beside(context: Context, predictions: set[ColumnRef]) -> set[frozenset[str]]:
    # Labels under a name of one's own must not draw the truth out of the coding that the scores and gates use.
    if keys := _scored_coding(context):
        named = called(context.free_for_truth, (*context.layout.truth, *WEAK_TRUTH))
        if any(label_pairs.is_recoding(context.sample, named[0], c) for c in context.free_for_truth if c != named[0]):
            return {frozenset(keys)}
    others = (column for column in context.free_for_truth if column not in predictions)
    return {frozenset(context.labels_in(column)) for column in others if not context.sample[column].fractional}


def _probabilities(context: Context) -> list[ColumnSample]:
    named = called(context.free, context.layout.score) + context.worded("probability")
    columns = named or list(_by_differing_words(context, context.free))
    return [context.sample[column] for column in columns[:_MOST_TRIED_SCORES] if context.sample[column].probabilities]


def _goes_with(scores: list[ColumnSample], labels: ColumnSample) -> bool:
    """A feature called `predict` does not."""
    if not scores or len(labels) < evidence.ENOUGH_ROWS or len(labels.keys) < 2:
        return True
    if len(scores) == 1 and evidence.could_be_top_probability(scores[0], len(labels.keys)):
        return True
    return any(evidence.separation(each, labels) >= evidence.FAR_BEYOND_CHANCE for each in scores)


def score_columns(context: Context) -> list[ColumnRef]:
    """The columns that seem to hold scores, the likeliest first."""
    if score := context.holder("score"):
        return list(score.columns)
    sample = context.sample
    named = dict.fromkeys(familiar_predictions(context) + context.worded("probability", "prediction", "score"))
    if context.sample.is_headerless:
        named = dict.fromkeys(context.free)
    found = [column for column in named if sample[column].fractional or sample[column].holds_score_vectors]
    return [column for column in found if sample[column].within_unit] or found


def _by_differing_words(context: Context, columns: list[ColumnRef]) -> Family:
    """Probabilities that sum to one are the classes', whatever else their names say."""
    columns = [column for column in columns if context.sample[column].probabilities]
    if not evidence.are_class_probabilities(context.sample, columns):
        return {}
    common = set.intersection(*(set(words_of(column.name)) for column in columns))
    if not any(meaning_of(word).is_score for word in common):
        return {column: column.name for column in columns}
    return {column: " ".join(word for word in words_of(column.name) if word not in common) for column in columns}


def scored_family(context: Context) -> Family:
    """The columns that seem to be one class's scores each."""
    return context.remembered(_scored_family)


def _possible_scores(context: Context) -> list[ColumnRef]:
    score = context.holder("score")
    return list(score.columns) if score else context.free


def _family_by_pattern(context: Context) -> Family:
    for pattern in context.layout.class_scores:
        for family in families_in(_possible_scores(context), pattern) if pattern != BARE else ():
            scored = {column: label for column, label in family.items() if context.sample[column].fractional}
            if len(scored) > 1:
                return scored
    return {}


def _scored_family(context: Context) -> Family:
    if family := _family_by_pattern(context):
        return family
    if label_columns(context) or context.sample.is_headerless:
        return {}
    columns = _possible_scores(context)
    worded = [column for column in columns if meaning_of(column.name).kind == "probability"]
    return _by_differing_words(context, worded) or _by_differing_words(context, columns)


def expected_classes(context: Context) -> ExpectedClasses:
    return context.remembered(_expected_classes)


def _expected_classes(context: Context) -> ExpectedClasses:
    scored = set(map(label_key, scored_family(context).values()))
    predicted = {key for column in label_columns(context) for key in context.labels_in(column)}
    if scored and (not predicted or evidence.shares_classes(predicted, scored)):
        return ExpectedClasses(scored, are_all=not context.layout.truth_may_be_index)
    return ExpectedClasses(predicted, are_all=False)


def main_prediction(context: Context) -> Claim | None:
    """The labels or scores against which to try a column that may be the truth."""
    if labels := label_columns(context):
        return Claim("predicted", (labels[0],), "")
    if family := scored_family(context):
        return Claim("score", tuple(family), "", "columns", tuple(family.values()))
    columns = score_columns(context) or familiar_predictions(context)
    return Claim("score", (columns[0],), "") if columns else None


_UNSUITED, _POSSIBLE, _LIKELY = range(3)


def _suitability(context: Context, column: ColumnRef) -> int:
    values, expected = context.sample[column], expected_classes(context)
    if values.fractional or values.holds_score_vectors or not (keys := context.labels_in(column)):
        return _UNSUITED
    if not expected.keys:
        return _LIKELY if len(keys) == 2 else _POSSIBLE
    needed = len(keys) if expected.are_all else min(len(keys), len(expected.keys)) / 2
    if len(match_keys(keys, expected.keys)) < needed:
        return _UNSUITED
    # In a sorted file, the first rows of the truth are all alike.
    varies = len(keys) > 1 or context.sample.source_of(column).has_more
    return _LIKELY if varies and len(keys) <= 2 * max(len(expected.keys), 2) else _POSSIBLE


def best_suited(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    """Of these columns, those whose values best suit the predictions; none if none does."""
    ranks = {column: _suitability(context, column) for column in columns}
    best = max(ranks.values(), default=_UNSUITED)
    return [column for column in columns if ranks[column] == best != _UNSUITED]


def holds_scores_not_answers(context: Context, column: ColumnRef) -> bool:
    """A fraction among the classes makes a column one of scores, unless --abstain accounts for it."""
    values, abstain = context.sample[column], context.options.abstain
    holds_words = "unknown" in abstain and any(re.search(r"[^\W\d]{2}", key) for key in values.keys)
    if holds_words and not values.holds_lists and not values.keys.isdisjoint(context.classes):
        return False
    return evidence.holds_scores(values, context.classes | set(map(label_key, abstain)))
