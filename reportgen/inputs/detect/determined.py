"""A column that the scores determine is a prediction, even if it is called `label`."""

from dataclasses import replace

from reportgen.inputs.detect import evidence, label_pairs
from reportgen.inputs.detect.claims import Claim, Context, Shape, called
from reportgen.inputs.detect.layouts import WEAK_TRUTH
from reportgen.inputs.detect.resolver import Question, Resolution, resolve
from reportgen.inputs.detect.roles import show
from reportgen.inputs.detect.rules.truth import says_truth
from reportgen.inputs.detect.words import OUTPUT_NAMES
from reportgen.inputs.table.names import ColumnRef


def _suspects(context: Context, first: Resolution) -> list[ColumnRef]:
    """The columns that could pass for the truth, and whose names do not rule out that they are a model's output."""
    named = called(context.free, OUTPUT_NAMES)
    truth = first.context.holder("truth")
    if truth is None or truth.given or truth.shape != "single" or truth.column.in_truth_file:
        return named
    if says_truth(truth.column) or called([truth.column], WEAK_TRUTH):
        return named
    return list(dict.fromkeys([*named, truth.column]))


def _read_as_truth(context: Context, column: ColumnRef) -> Resolution:
    others = tuple(claim for claim in context.upheld if claim.role != "truth")
    return resolve(replace(context, upheld=(*others, Claim("truth", (column,), ""))))


def is_determined(reading: Resolution) -> bool:
    """Whether a reading has no predicted labels, and a truth that its scores determine."""
    context = reading.context
    truth, score = context.holder("truth"), context.holder("score")
    if reading.question or truth is None or score is None or context.holder("predicted") or truth.shape != "single":
        return False
    return evidence.determines(context.sample, score, truth.column)


def _read_as_prediction(context: Context, column: ColumnRef, reason: str) -> Resolution:
    shape: Shape = "none" if context.is_decided("predicted") else "single"
    return resolve(context.upholding(Claim("predicted", (column,), reason, shape)))


def _has_other_truth(reading: Resolution, column: ColumnRef) -> bool:
    truth = reading.context.holder("truth")
    if truth is None:
        return bool(reading.question and reading.question.claims)
    return not label_pairs.are_equal(reading.context.sample, truth.column, column)


def _as_only_possible_prediction(context: Context, column: ColumnRef, as_truth: Resolution) -> Resolution | None:
    """Where nothing else predicts, `label` does: beside `true_label`, or beside its own confidence."""
    nothing_predicts = as_truth.question is not None and as_truth.question.role == "predicted"
    if not nothing_predicts or context.is_decided("predicted") or not context.sample[column].keys:
        return None
    if as_truth.question and as_truth.question.claims:
        return None
    reading = _read_as_prediction(context, column, "nothing else predicts, and the truth is elsewhere")
    truth = reading.context.holder("truth")
    if truth is None:
        return reading if as_truth.context.holder("score") else None
    is_plain = truth.given or truth.column.in_truth_file or says_truth(truth.column)
    if not (is_plain or as_truth.context.holder("score")) or not _has_other_truth(reading, column):
        return None
    return reading if evidence.shares_classes(context.labels_in(column), _truth_classes(reading)) else None


def _beside_its_own_probability(context: Context, column: ColumnRef, as_truth: Resolution) -> Resolution | None:
    """`label` beside a probability that is never under 1/k, where another column often agrees with it."""
    sample, score = context.sample, as_truth.context.holder("score")
    if as_truth.question or score is None or score.given or score.classes or context.is_decided("predicted"):
        return None
    classes = len(sample[column].keys)
    if len(sample[column]) < evidence.ENOUGH_ROWS or classes < 2 or not sample[score.column].fractional:
        return None
    if context.options.positive is not None or not evidence.is_never_low(sample, score.column, classes):
        return None
    reading = _read_as_prediction(context, column, f"{show(score.column)} can only be its probability")
    truth, predicted = reading.context.holder("truth"), Claim("predicted", (column,), "")

    def is_predicted(other: ColumnRef) -> bool:
        if other.in_truth_file or label_pairs.are_equal(sample, other, column):
            return False
        return evidence.is_related(sample, predicted, other, evidence.FAR_BEYOND_CHANCE)

    undecided = reading.question.claims if reading.question else ()
    rivals = [rival for rival in ((truth,) if truth else undecided) if is_predicted(rival.column)]
    if not rivals:
        return None
    if truth is not None and (truth.given or says_truth(truth.column)):
        return reading
    doubt = f"{show(score.column)} is never low, so {show(column)} may be the prediction, and that its probability."
    itself = Claim("truth", (column,), "its name says truth", doubt=doubt)
    return Resolution(context, Question("truth", (*rivals, itself)))


def _truth_classes(reading: Resolution) -> set[str]:
    return reading.context.labels_in(reading.context.truth.column)


def decide(context: Context) -> Resolution:
    """Resolve every role, and then ask whether the prediction was taken for the truth."""
    first = resolve(context)
    if first.context.holder("predicted"):
        return first
    determined = []
    for column in _suspects(context, first):
        as_truth = _read_as_truth(context, column)
        if is_determined(as_truth):
            determined.append(column)
            reading = _read_as_prediction(context, column, "the scores determine it in every row")
            if _has_other_truth(reading, column):
                return reading
            continue
        found = _as_only_possible_prediction(context, column, as_truth)
        found = found or _beside_its_own_probability(context, column, as_truth)
        if found:
            return found
    truth = first.context.holder("truth")
    return replace(first, truth_may_be_prediction=truth is not None and truth.column in determined)
