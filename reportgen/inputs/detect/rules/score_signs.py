"""What tells a model's score from a feature of a like name."""

from collections.abc import Iterator

from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Claim, Context, called, claims
from reportgen.inputs.detect.rules.expectation import holds_scores_not_answers
from reportgen.inputs.detect.rules.families import class_named_in
from reportgen.inputs.detect.rules.predicted import columns_called_score, says_whether_right, worded_labels
from reportgen.inputs.detect.words import meaning_of
from reportgen.inputs.table.names import ColumnRef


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
