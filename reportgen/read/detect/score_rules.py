"""The rules for scores, in one column or in one for each class."""

from collections.abc import Iterator
from dataclasses import replace

from reportgen.read.detect import evidence
from reportgen.read.detect.expectation import (
    Family,
    are_indicators,
    class_families,
    class_named_in,
    families_in,
    has_several_labels,
    holds_scores_not_answers,
    is_bare,
)
from reportgen.read.detect.label_rules import (
    columns_called_score,
    namesakes_of_truth,
    says_whether_right,
    worded_labels,
)
from reportgen.read.detect.layouts import BARE, GENERIC, NUMBERED_LABELS
from reportgen.read.detect.sample import Claim, Context, called, claims, is_called
from reportgen.read.table.labels import OBVIOUS, label_key, natural_order
from reportgen.read.table.names import ColumnRef, is_negated, meaning_of, show, show_all, words_of
from reportgen.wording import typed

# What tells a model's score from a feature of a like name


def likely_labels(context: Context) -> list[ColumnRef]:
    """The predicted labels; or while they are undecided, the columns that may turn out to be."""
    return context.remembered(_likely_labels)


def _likely_labels(context: Context) -> list[ColumnRef]:
    if context.is_decided("predicted"):
        predicted = context.holder("predicted")
        return [predicted.column] if predicted and predicted.shape == "single" else []
    sample, truth = context.sample, context.truth.column
    found = []
    for claim in claims("predicted", worded_labels(context), ""):
        # Many features are called result or response, and some of them agree with the truth by chance.
        is_vague = meaning_of(claim.column.name).kind == "answer"
        if evidence.is_related(
            sample, claim, truth, evidence.FAR_BEYOND_CHANCE if is_vague else evidence.BEYOND_CHANCE
        ):
            found.append(claim.column)
    return found


def orders_labels(context: Context, claim: Claim) -> bool:
    labels = likely_labels(context)
    return not labels or any(evidence.orders(context.sample, claim, column) for column in labels)


def _is_outdone(context: Context, claim: Claim) -> bool:
    """Whether a column says next to nothing of the truth, while one that is called a probability says more."""
    sample, truth = context.sample, context.truth.column
    if truth.in_truth_file or not sample[truth].keys:
        return False
    own = max(evidence.separation(sample[column], sample[truth]) for column in claim.columns)
    if own >= evidence.FAR_BEYOND_CHANCE:
        return False
    others = [column for column in context.worded("probability") if column not in claim.columns]
    return any(sample[c].probabilities and evidence.separation(sample[c], sample[truth]) > own for c in others)


def is_no_feature(context: Context, claim: Claim) -> bool:
    """A name that features have too, such as score or class_1, is a score only if it orders the predicted labels."""
    if len(context.sample[claim.column]) < evidence.ENOUGH_ROWS:
        return True
    if context.options.positive is not None and len(context.classes) > 2:
        return True  # one class's score need not order the labels of many
    if likely_labels(context):
        return orders_labels(context, claim)
    return not _is_outdone(context, claim)


def is_top_probability(context: Context, column: ColumnRef) -> bool:
    """Whether the values show the predicted class's probability, rather than one class's."""
    values = context.sample[column]
    if not evidence.could_be_top_probability(values, len(context.classes)):
        return False
    labels = [context.sample[each] for each in likely_labels(context)]
    if len(context.classes) > 2:
        return bool(labels) and context.options.positive is None
    if len(values) < evidence.ENOUGH_ROWS:
        return False
    return any(len(each.keys) == 2 and evidence.high_label(values, each) is None for each in labels)


def has_score_word(claim: Claim) -> bool:
    meaning = meaning_of(claim.column.name)
    return meaning.is_score or meaning.kind == "prediction"


def familiar_lone_scores(context: Context) -> list[ColumnRef]:
    sample, layout = context.sample, context.layout
    either = called(context.free, layout.label_or_score)
    found = called(context.free, layout.score) + [c for c in either if holds_scores_not_answers(context, c)]
    # Spacing aside, prob_a spells proba; but where there is a class a, it is that class's score.
    return [column for column in found if not (sample[column].numeric and class_named_in(context, column, False))]


def bare_scores(context: Context) -> Iterator[Claim]:
    """A column called `score` may be a model's, a feature, a decision, or whether the answer was right."""
    sample, predicted = context.sample, context.holder("predicted")
    for claim in claims("score", columns_called_score(context), "it is called score, and holds scores"):
        values = sample[claim.column]
        if not evidence.holds_scores(values, context.classes, whole_numbers_too=True):
            if not predicted or not values.numeric or says_whether_right(context, claim.column, predicted.column):
                continue
        elif not values.within_unit and any(sample[c].probabilities for c in context.worded("probability")):
            continue
        # It may be the predicted class's probability, which reading settles or asks about.
        may_be_top = values.probabilities and evidence.could_be_top_probability(values, len(context.classes))
        if may_be_top or is_no_feature(context, claim):
            yield claim


# One column for each class


def _family_claim(family: Family, reason: str) -> Claim:
    return Claim("score", tuple(family), reason, "columns" if len(family) > 1 else "single", tuple(family.values()))


def class_claims(context: Context) -> list[Claim]:
    sample, lone = context.sample, set(familiar_lone_scores(context))
    has_other_prediction = bool(lone or context.holder("predicted") or columns_called_score(context))
    found = []
    for family in class_families(context, [column for column in context.free if column not in lone]):
        if are_indicators(sample, family):
            # Bare 0/1 columns named after the classes are likely the truth, one-hot encoded.
            if has_several_labels(context) or (has_other_prediction and is_bare(family)):
                continue
            if len(family) == 1 and meaning_of(next(iter(family)).name).kind == "prediction":
                continue  # predicted_1 holds labels
        claim = _family_claim(family, "its name holds a class")
        is_proven = evidence.sums_to_one(sample, family) and not are_indicators(sample, family)
        if is_proven or has_score_word(claim) or is_no_feature(context, claim):
            found.append(claim)
    return found


def class_columns(context: Context) -> Iterator[Claim]:
    if context.sample.is_headerless:
        return
    for claim in context.remembered(class_claims):
        if claim.shape != "columns":
            continue
        is_proven = evidence.sums_to_one(context.sample, claim.columns)
        if is_proven or has_score_word(claim) or not (familiar_lone_scores(context) or any(bare_scores(context))):
            yield claim


def _unnamed_families(context: Context) -> Iterator[Family]:
    """Columns that sum to one, and whose names are not the classes."""
    sample = context.sample
    columns = [column for column in context.free if sample[column].within_unit]
    for pattern in context.layout.class_scores:
        fitting = [column for column in columns if pattern != BARE or sample[column].fractional]
        for family in families_in(fitting, pattern):
            if evidence.are_class_probabilities(sample, family) and not are_indicators(sample, family):
                yield family


def columns_named_by_labels(context: Context) -> Iterator[Claim]:
    """prob_0 and prob_1 beside the labels cat and dog, where the predicted label shows which is which."""
    labels = likely_labels(context)
    for family in _unnamed_families(context) if labels else ():
        claim = _family_claim(family, "the predicted label names the highest of these columns in every row")
        if classes := evidence.classes_by_top_score(context.sample, claim, labels[0]):
            yield replace(claim, classes=classes)
            return


def columns_of_unknown_classes(context: Context) -> Iterator[Claim]:
    """prob_benign and prob_malignant beside the labels 0 and 1, with no predicted label to show which is which."""
    if likely_labels(context) or context.sample.is_headerless or has_several_labels(context):
        return
    classes = tuple(sorted(context.classes, key=natural_order))
    for family in _unnamed_families(context):
        if len(family) != len(classes):
            continue
        claim = _family_claim(family, "these columns sum to one")
        negated = [is_negated(column.name) for column in family]
        if classes == ("0", "1") and negated.count(True) == 1:
            yield replace(claim, classes=classes if negated[0] else classes[::-1])
        else:
            # Encoders number the classes in the order of their names, so that is the likeliest pairing.
            in_order = tuple(sorted(family, key=lambda column: natural_order(family[column])))
            doubt = f"{show_all(claim.columns)} sum to one, but nothing shows which class each is for."
            yield replace(claim, columns=in_order, classes=classes, doubt=f"{doubt} Check the pairs below.")
        return


def numbered_columns(context: Context) -> Iterator[Claim]:
    """Without a header, a column's place is its class."""
    sample = context.sample
    columns = [column for column in context.free if sample[column].fractional or sample[column].within_unit]
    if not sample.is_headerless or len(columns) < 2 or context.truth.classes:
        return
    claim = Claim("score", tuple(columns), "there is no header, so a column's place is its class", "columns")
    if len(context.options.classes) == len(columns):
        yield replace(claim, classes=context.options.classes)
        return
    from_zero, from_one = (tuple(str(start + place) for place in range(len(columns))) for start in (0, 1))
    fitting = [names for names in (from_zero, from_one) if context.classes <= set(names)]
    if len(fitting) == 1:
        yield replace(claim, classes=fitting[0])
    elif len(context.classes) == len(columns):
        doubt = "The columns of scores have no names, so nothing shows which class each is for."
        yield replace(claim, classes=tuple(sorted(context.classes, key=natural_order)), doubt=doubt)


# One column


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


def scores_named_as_truth(context: Context) -> Iterator[Claim]:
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
    scores_named_as_truth,
)
SCORE_PREFERENCES = (
    _sums_to_one,
    _is_no_unrelated_feature,
    _is_probability,
    orders_labels,
    _is_plainly_named,
    _is_one_class_score,
)
