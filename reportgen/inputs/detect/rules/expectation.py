"""What the predictions lead one to expect of the truth, before any of them has its role."""

import re
from typing import NamedTuple

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Claim, Context, called
from reportgen.inputs.detect.layouts import BARE, captured
from reportgen.inputs.detect.rules.class_columns import Family, families_in
from reportgen.inputs.table.labels import label_key, match_keys
from reportgen.inputs.table.names import ColumnRef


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
    if predicted := context.holder("predicted"):
        return [predicted.column]
    sample = context.sample
    familiar = familiar_labels(context) + called(context.free, context.layout.label_or_score)
    found = [column for column in familiar if not sample[column].fractional and not sample[column].holds_score_vectors]
    return found or [column for column in context.worded("prediction") if sample[column].categorical]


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


def _scored_family(context: Context) -> Family:
    sample, score = context.sample, context.holder("score")
    columns = list(score.columns) if score else context.free
    for pattern in context.layout.class_scores:
        for family in families_in(columns, pattern):
            if pattern != BARE:
                scored = {column: label for column, label in family.items() if sample[column].fractional}
            elif label_columns(context) or sample.is_headerless:
                continue
            else:
                scored = {column: label for column, label in family.items() if sample[column].probabilities}
            if len(scored) > 1 and (pattern != BARE or evidence.sums_to_one(sample, scored)):
                return scored
    return {}


def expected_classes(context: Context) -> ExpectedClasses:
    return context.remembered(_expected_classes)


def _expected_classes(context: Context) -> ExpectedClasses:
    scored = set(map(label_key, _scored_family(context).values()))
    predicted = {key for column in label_columns(context) for key in context.labels_in(column)}
    if scored and (not predicted or evidence.shares_classes(predicted, scored)):
        return ExpectedClasses(scored, are_all=not context.layout.truth_may_be_index)
    return ExpectedClasses(predicted, are_all=False)


def main_prediction(context: Context) -> Claim | None:
    """The labels or scores against which to try a column that may be the truth."""
    if labels := label_columns(context):
        return Claim("predicted", (labels[0],), "")
    if family := _scored_family(context):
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
