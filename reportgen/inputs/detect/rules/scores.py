"""Scores in one column, and the order of all the rules for scores."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Claim, Context, called, claims, is_called
from reportgen.inputs.detect.layouts import GENERIC, NUMBERED_LABELS
from reportgen.inputs.detect.roles import show
from reportgen.inputs.detect.rules.class_scores import (
    class_claims,
    class_columns,
    columns_named_by_labels,
    columns_of_unknown_classes,
    numbered_columns,
)
from reportgen.inputs.detect.rules.families import has_several_labels
from reportgen.inputs.detect.rules.predicted import namesakes_of_truth
from reportgen.inputs.detect.rules.score_signs import (
    bare_scores,
    familiar_lone_scores,
    has_score_word,
    is_no_feature,
    is_top_probability,
    likely_labels,
    orders_labels,
)
from reportgen.inputs.detect.words import is_negated, meaning_of
from reportgen.inputs.table.labels import OBVIOUS, label_key
from reportgen.inputs.table.names import ColumnRef, words_of
from reportgen.wording import typed


def _as_values_show(context: Context, claim: Claim) -> Claim:
    if context.sample[claim.column].holds_lists:
        labels = likely_labels(context)
        scores = evidence.score_matrix(context.sample, claim)
        places = set(map(str, range(0 if scores is None else len(scores))))
        is_by_place = context.options.classes or context.classes <= places
        if labels and not is_by_place:
            return replace(claim, classes=evidence.classes_by_top_score(context.sample, claim, labels[0]) or ())
    elif len(context.classes) == 2 and is_top_probability(context, claim.column):
        return replace(claim, shape="top", reason="it is never under 0.5, whichever class was predicted")
    return claim


def _of_one_class(context: Context) -> Iterator[Claim]:
    """p_fraud or Probability_Class1, with no column for any other class."""
    if context.sample.is_headerless:
        return
    for claim in context.remembered(class_claims):
        if claim.shape == "columns":
            continue
        is_one_of_many = len(context.classes) > 2 and context.options.positive is None
        has_more_words = len(meaning_of(claim.column.name).stem) > len(words_of(claim.classes[0]))
        if is_one_of_many and has_more_words and likely_labels(context):
            continue
        if not has_more_words or is_no_feature(context, claim):
            yield claim


def lone_score(context: Context) -> Iterator[Claim]:
    named = claims("score", familiar_lone_scores(context), "its name says score")
    found = [*_of_one_class(context), *(_as_values_show(context, claim) for claim in named), *bare_scores(context)]
    tops = list(top_score(context))
    if len(found) != 1 or not tops:
        return iter(found)
    values = context.sample[found[0].column]
    if values.within_unit or values.holds_lists:
        return iter(found)
    doubt = f"{show(found[0].column)} is no probability, so it may be a feature."
    return (replace(claim, doubt=doubt) for claim in (found[0], tops[0]))


def _confidence(context: Context, column: ColumnRef) -> Iterator[Claim]:
    """People also call one class's probability confidence, and features too."""
    values, reason = context.sample[column], "its name says confidence"
    if evidence.could_be_confidence(values, len(context.classes)):
        yield Claim("score", (column,), reason, "top")
        return
    claim = Claim("score", (column,), f"{reason}, but it is often under 0.5, so it is one class's score")
    if values.holds_score_vectors:
        yield _as_values_show(context, replace(claim, reason=reason))
    elif values.probabilities and orders_labels(context, claim):
        yield _with_owner(context, claim)


def top_score(context: Context) -> Iterator[Claim]:
    for column in called(context.free, context.layout.top_score):
        if context.layout in (GENERIC, NUMBERED_LABELS) and len(context.sample[column]) >= evidence.ENOUGH_ROWS:
            yield from _confidence(context, column)
        else:
            yield Claim("score", (column,), "its name says that it is the predicted class's probability", "top")


def _of_negative_class(context: Context, claim: Claim) -> Claim:
    """prob_no_default. The user is asked, and the example must not turn the score round."""
    doubt = f"{show(claim.column)} may be the negative class's score."
    positive = next((key for key in OBVIOUS if context.classes == {key, OBVIOUS[key]}), None)
    if positive is None or is_negated(context.truth.column.name):
        return replace(claim, doubt=doubt)
    otherwise = typed("--score", f"{positive}={claim.column.name}")
    return replace(claim, classes=(OBVIOUS[positive],), doubt=f"{doubt} If it is not, give {otherwise}.")


def _with_owner(context: Context, claim: Claim) -> Claim:
    """A lone score, with its class where the predicted labels show it."""
    sample = context.sample
    for labels in likely_labels(context):
        if owner := evidence.high_label(sample[claim.column], sample[labels]):
            return replace(claim, classes=(owner,), reason=f"{claim.reason}, and it orders the predicted labels")
    if is_negated(claim.column.name):
        return _of_negative_class(context, claim)
    return replace(claim, note=f"{show(claim.column)} names no class, and is taken as the positive class's score.")


def _stands_alone(context: Context, claim: Claim) -> bool:
    """Whether a column is believable as the scores, where no predicted labels can vouch for it."""
    meaning, values = meaning_of(claim.column.name), context.sample[claim.column]
    if context.free == [claim.column] or values.holds_score_vectors:
        return True
    if meaning.kind != "answer" and meaning.stem == meaning_of(context.truth.column.name).stem:
        return True
    if not values.within_unit:
        return False
    return meaning.kind == "probability" or evidence.is_related(context.sample, claim, context.truth.column)


def _vouched_for(context: Context, claim: Claim, labels: ColumnRef) -> Iterator[Claim]:
    """A lone score, as far as it goes with the predicted labels."""
    meaning = meaning_of(claim.column.name)
    if is_top_probability(context, claim.column):
        # Any share could pass for the top probability of many classes, so the name must say so.
        if meaning.kind == "probability" or meaning.stem in ((), meaning_of(labels.name).stem):
            yield replace(claim, shape="top", reason="it can only be the predicted class's probability")
    elif len(context.classes) == 2 and orders_labels(context, claim):
        yield _with_owner(context, claim)


def _worded_score(context: Context, column: ColumnRef) -> Iterator[Claim]:
    sample, kind = context.sample, meaning_of(column.name).kind
    claim, labels = Claim("score", (column,), "its name says score"), likely_labels(context)
    if sample[column].holds_score_vectors:
        claim = _as_values_show(context, claim)
        if kind != "answer" and orders_labels(context, claim):
            yield claim
    elif has_several_labels(context):
        return
    elif kind == "confidence":
        yield from _confidence(context, column)
    elif labels and len(sample[labels[0]].keys) > 1:
        yield from _vouched_for(context, claim, labels[0])
    elif not labels and not context.holder("predicted") and _stands_alone(context, claim):
        yield _with_owner(context, claim)


def score_word(context: Context) -> Iterator[Claim]:
    """Late_Probability, fraud_score, Confidence Score; or predicted_late, holding fractions."""
    for column in context.worded("probability", "score", "confidence", "prediction", "answer"):
        is_bare_score = is_called(column, context.layout.score_or_label)
        if not is_bare_score and evidence.holds_scores(context.sample[column], context.classes):
            yield from _worded_score(context, column)


def namesake_of_truth(context: Context) -> Iterator[Claim]:
    columns = namesakes_of_truth(context)
    if context.sample.is_headerless and len(context.free) == 1:
        columns = context.free
    scores = [column for column in columns if evidence.holds_scores(context.sample[column], context.classes)]
    return claims("score", scores, "it is all that predicts the truth, and it holds scores")


# What makes one of several rival claims the likelier


def _sums_to_one(context: Context, claim: Claim) -> bool:
    return evidence.sums_to_one(context.sample, claim.columns)


def _is_probability(context: Context, claim: Claim) -> bool:
    """Beside a probability, a logit or a feature such as a credit score is not the one meant."""
    if context.sample[claim.column].holds_lists:
        scores = evidence.score_matrix(context.sample, claim)
        return scores is None or not ((scores < 0) | (scores > 1)).any()
    return all(context.sample[column].within_unit for column in claim.columns)


def _may_be_feature(context: Context, claim: Claim) -> bool:
    is_number_of_class = bool(claim.classes) and label_key(claim.classes[0]).isdigit() and not has_score_word(claim)
    is_vague = meaning_of(claim.column.name).kind == "answer" or is_called(claim.column, ["predict"])
    return is_number_of_class or is_vague or is_called(claim.column, context.layout.score_or_label)


def _is_no_unrelated_feature(context: Context, claim: Claim) -> bool:
    return not _may_be_feature(context, claim) or evidence.is_related(context.sample, claim, context.truth.column)


def _is_plainly_named(context: Context, claim: Claim) -> bool:
    return not _may_be_feature(context, claim)


def _is_one_class_score(context: Context, claim: Claim) -> bool:
    return claim.shape != "top" or claim.doubt is not None


SCORE_RULES = (
    class_columns,
    lone_score,
    top_score,
    columns_named_by_labels,
    columns_of_unknown_classes,
    numbered_columns,
    score_word,
    namesake_of_truth,
)
SCORE_PREFERENCES = (
    _sums_to_one,
    _is_no_unrelated_feature,
    _is_probability,
    orders_labels,
    _is_plainly_named,
    _is_one_class_score,
)
