"""Where claims are weighed: first the layout, then STEPS, then whether the truth is really a prediction."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.detect import evidence
from reportgen.read.detect.column_rules import (
    GIVEN,
    model_column,
    named_fold,
    named_id,
    named_split,
    shared_id,
    split_of_any_name,
    with_score_classes,
)
from reportgen.read.detect.expectation import class_families
from reportgen.read.detect.label_rules import (
    PLAIN_PREDICTED_RULES,
    PREDICTED_PREFERENCES,
    TRUTH_RULES,
    WEAK_PREDICTED_RULES,
    copies_truth,
    says_truth,
)
from reportgen.read.detect.layouts import (
    FASTTEXT,
    GENERIC,
    H2O,
    LAYOUTS,
    LIBSVM,
    MLR3,
    NUMBERED_LABELS,
    PIPELINE,
    WEAK_TRUTH,
    Layout,
    fits,
)
from reportgen.read.detect.number_rules import PREDICTED_NUMBER_RULES, TARGET_RULES, shown_by_values
from reportgen.read.detect.sample import (
    FEW_CLASSES,
    Claim,
    Context,
    Preference,
    Role,
    Rule,
    Sample,
    Shape,
    called,
    with_variety,
)
from reportgen.read.detect.score_rules import SCORE_PREFERENCES, SCORE_RULES
from reportgen.read.graded import log_of
from reportgen.read.table.blocks import Source
from reportgen.read.table.cells import is_text
from reportgen.read.table.names import OUTPUT_NAMES, ColumnRef, show

# Which tool wrote the file. A header suggests it; where features have such names too, the values must agree.

_FASTTEXT_LABEL = "__label__"
_NUMBERED_LABEL = re.compile(r"LABEL_\d+")


def _class_scores_of(context: Context, labels: ColumnRef) -> list[Claim]:
    """The columns named after the classes in `labels`."""
    context = context.upholding(Claim("truth", (labels,), ""))
    families = (family for family in class_families(context, context.free) if len(family) > 1)
    return [Claim("score", tuple(family), "", "columns", tuple(family.values())) for family in families]


def _is_h2o(context: Context) -> bool:
    labels = called(context.free, H2O.predicted)[0]
    return any(evidence.orders(context.sample, scores, labels) for scores in _class_scores_of(context, labels))


def _is_mlr3(context: Context) -> bool:
    truth, response = (called(context.free, names)[0] for names in (MLR3.truth, MLR3.predicted))
    if context.sample[response].fractional:
        return False
    return len(context.free) == 2 or evidence.shares_classes(context.labels_in(response), context.labels_in(truth))


def _is_libsvm(context: Context) -> bool:
    sample = context.sample
    labels, *classes = sample.own_columns
    if labels.name != "labels" or not all(column.name.lstrip("+-").isdigit() for column in classes):
        return False
    if context.options.truths and sample.truth_source is None:
        return False
    scores = Claim("score", tuple(classes), "", "columns", tuple(column.name for column in classes))
    return evidence.determines(sample, scores, labels, least_rows=0)


def _is_pipeline(context: Context) -> bool:
    """`label` is usually the truth, but not beside a score that can only be its own probability."""
    sample, options = context.sample, context.options
    label, score = (called(context.free, [name])[0] for name in PIPELINE.signature)
    if options.score or any(sample.find(name, truth_first=True) == label for name in options.truths):
        return False
    if any(sample[column].categorical for column in context.worded("prediction")):
        return False
    if any(sample[column].probabilities for column in context.worded("probability")):
        return False
    if not sample[score].fractional or not evidence.could_be_confidence(sample[score], len(sample[label].keys)):
        return False
    if len(sample[label].keys) <= 2 and not sample.truth_source and not evidence.is_never_low(sample, score, 2):
        return False
    has_other_truth = bool(sample.truth_source or options.truths or len(called(context.free, PIPELINE.truth)) > 1)
    return has_other_truth or len(sample[label].keys) > 1


_VALUES_AGREE: dict[Layout, Callable[[Context], bool]] = {
    H2O: _is_h2o,
    MLR3: _is_mlr3,
    LIBSVM: _is_libsvm,
    PIPELINE: _is_pipeline,
}


def _is_fasttext(sample: Sample) -> bool:
    first, name = sample.own_columns[0], sample.source.name
    if not sample.is_headerless or not sample[first].spellings[0].startswith(_FASTTEXT_LABEL):
        return False
    labelled = [column for column in sample.own_columns if _FASTTEXT_LABEL in sample[column].spellings[0]]
    if len(labelled) > 1 or sample[first].spellings[0].count(_FASTTEXT_LABEL) > 1:
        raise ReportError(
            f"{name} is fastText's output with several labels on a line, which reportgen does not read. Run "
            "`fasttext predict-prob` with k = 1, or save one column of scores for each class."
        )
    return True


def _has_numbered_labels(context: Context) -> bool:
    """Whether the predictions say LABEL_0 and LABEL_1, while neither the truth nor any option does."""
    sample, options = context.sample, context.options

    def holds_them(column: ColumnRef) -> bool:
        cells = sample[column].column
        return is_text(cells) and _NUMBERED_LABEL.fullmatch(cells[0].as_py() or "") is not None

    scores = [column for column in context.free if _NUMBERED_LABEL.fullmatch(column.name)]
    has_scores = len(scores) > 1 and all(sample[column].fractional for column in scores)
    predictions = context.worded("prediction")
    if options.predicted and (given := sample.find(options.predicted)):
        predictions.append(given)
    if not has_scores and not any(map(holds_them, predictions)):
        return False
    named = (*options.classes, *options.class_name, options.positive or "")
    if any(map(_NUMBERED_LABEL.match, named)):
        return False
    return not any(holds_them(column) for column in context.free_for_truth if column not in predictions)


def recognise(sample: Sample, options: ReadingOptions) -> Layout:
    if options.correct:
        log = log_of(sample.source)
        return replace(GENERIC, name=log.tool) if log else GENERIC
    if _is_fasttext(sample):
        return FASTTEXT
    header = [column.name for column in sample.own_columns]
    for layout in LAYOUTS:
        if not fits(layout, header):
            continue
        if layout in _VALUES_AGREE and not _VALUES_AGREE[layout](Context(sample, layout, options)):
            continue
        # Later releases of PyCaret 2 write what a pipeline does, with capitals.
        if layout is PIPELINE and {"Label", "Score"} <= set(header):
            return replace(PIPELINE, name="PyCaret 2")
        return layout
    return NUMBERED_LABELS if _has_numbered_labels(Context(sample, GENERIC, options)) else GENERIC


# The roles, in order of precedence


@dataclass(frozen=True)
class Step:
    """The first of the rules that has any claim is heard. Preferences then narrow its claims, in turn."""

    role: Role
    rules: Sequence[Rule]
    preferences: Sequence[Preference] = ()
    upholds_all: bool = False  # many columns may have this role, so their claims are no rivals
    rejects: Preference = lambda context, claim: False


STEPS = (
    Step("fold", [named_fold]),
    Step("id", [shared_id, named_id]),
    Step("stacking", [model_column], upholds_all=True),
    Step("stacking", [named_split], upholds_all=True),
    Step("truth", TRUTH_RULES),
    Step("predicted", PLAIN_PREDICTED_RULES, PREDICTED_PREFERENCES),
    Step("score", SCORE_RULES, SCORE_PREFERENCES),
    Step("predicted", WEAK_PREDICTED_RULES, rejects=lambda context, claim: copies_truth(context, claim.column)),
    Step("stacking", [split_of_any_name], upholds_all=True),
)
NUMBER_STEPS = (
    *(step for step in STEPS[:-1] if step.role in ("fold", "id", "stacking")),
    Step("predicted", PREDICTED_NUMBER_RULES),
    Step("truth", TARGET_RULES),
    STEPS[-1],
)


@dataclass(frozen=True)
class Question:
    """A role that the user must settle: there are rival claims, a doubtful one, or none."""

    role: Role
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Resolution:
    context: Context  # with the claims that were upheld
    question: Question | None = None  # the first role that stayed open
    truth_may_be_prediction: bool = False  # see `decide`


def with_options(context: Context) -> Context:
    return context.upholding(*(claim for rule in GIVEN for claim in rule(context)))


def resolve(context: Context) -> Resolution:
    """Decide each role that the context leaves open."""
    for step in NUMBER_STEPS if context.of_numbers else STEPS:
        if step.role == "score":
            context = _with_given_classes(context)
        if context.is_decided(step.role) and not step.upholds_all:
            continue
        found = _heard(step, context)
        if not step.upholds_all and (len(found) > 1 or any(claim.doubt for claim in found)):
            return Resolution(context, Question(step.role, tuple(found)))
        is_needed = step.role == "truth" or (step.role == "predicted" and context.of_numbers)
        if is_needed and not found:
            return Resolution(context, Question(step.role))
        if found:
            context = context.upholding(*found)
    score = context.holder("score")
    if context.holder("predicted") is None and (score is None or score.shape == "top"):
        return Resolution(context, Question("predicted"))
    return Resolution(context)


def _heard(step: Step, context: Context) -> list[Claim]:
    each_rule = ([claim for claim in rule(context) if not step.rejects(context, claim)] for rule in step.rules)
    found = next(filter(None, each_rule), [])
    if step.upholds_all:
        return found
    for is_preferred in (*step.preferences, _is_outside_objects):
        if len(found) > 1 and not found[0].doubt:
            found = [claim for claim in found if is_preferred(context, claim)] or found
    if len(found) > 1 and all(_say_the_same(context, found[0], other) for other in found[1:]):
        return found[:1]
    return found


def _is_outside_objects(context: Context, claim: Claim) -> bool:
    """Objects often hold features or metadata, so their fields yield to a column of the row itself."""
    return claim.column.name not in context.sample.source_of(claim.column).nested


def _say_the_same(context: Context, first: Claim, second: Claim) -> bool:
    if len(first.columns) > 1 or (first.shape, first.classes) != (second.shape, second.classes):
        return False
    return first.column == second.column or evidence.are_equal(context.sample, first.column, second.column)


def _with_given_classes(context: Context) -> Context:
    score = context.holder("score")
    if score is None or not score.given or score.shape == "top":
        return context
    upheld = (with_score_classes(context, claim) if claim is score else claim for claim in context.upheld)
    return replace(context, upheld=tuple(upheld))


# A column that the scores determine is a prediction, even if it is called `label`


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


def spells_out_prediction(context: Context) -> bool:
    """Whether the truth is only the predicted label in other words, so that matching the two would give 100%."""
    sample, truth, predicted = context.sample, context.holder("truth"), context.holder("predicted")
    if truth is None or predicted is None or truth.shape != "single" or says_truth(truth.column):
        return False
    true, answers = sample[truth.column], sample[predicted.column]
    if len(true) < evidence.ENOUGH_ROWS or evidence.shares_classes(true.keys, answers.keys):
        return False
    return evidence.is_recoding(sample, truth.column, predicted.column)


def _read_as_prediction(context: Context, column: ColumnRef, reason: str) -> Resolution:
    shape: Shape = "none" if context.is_decided("predicted") else "single"
    return resolve(context.upholding(Claim("predicted", (column,), reason, shape)))


def _has_other_truth(reading: Resolution, column: ColumnRef) -> bool:
    truth = reading.context.holder("truth")
    if truth is None:
        return bool(reading.question and reading.question.claims)
    return not evidence.are_equal(reading.context.sample, truth.column, column)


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
        if other.in_truth_file or evidence.are_equal(sample, other, column):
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


def _as_classes(context: Context) -> Resolution:
    """Resolve every role, and then ask whether the prediction was taken for the truth."""
    first = resolve(context)
    if spells_out_prediction(first.context) and not first.context.truth.given:
        others = tuple(claim for claim in first.context.upheld if claim.role in ("id", "fold") or claim.given)
        return Resolution(replace(context, upheld=others), Question("truth"))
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


# Numbers, or classes


def _likeliest(reading: Resolution) -> Resolution:
    """With the first claim upheld wherever there is a question."""
    while reading.question and reading.question.claims:
        reading = resolve(reading.context.upholding(reading.question.claims[0]))
    return reading


def _is_also_a_classifier(context: Context, truth: ColumnRef, predicted: ColumnRef) -> bool:
    """Whether some other column holds classes, which these predictions or others are for."""
    sample, others = context.sample, (column for column in context.free_for_truth if column not in (truth, predicted))
    if not any(sample[column].categorical for column in others):
        return False
    may_be_its_output = sample[predicted].within_unit or sample[predicted].categorical
    if not may_be_its_output:  # trying every number as a label is slow
        context = context.upholding(Claim("requested", (truth, predicted), "they are amounts"))
    reading = _as_classes(context).context
    other, labels = reading.holder("truth"), reading.holder("predicted")
    if other is None or other.column == truth or not sample[other.column].categorical:
        return False
    has_own_labels = labels is not None and sample[labels.column].categorical
    is_better_named = says_truth(other.column) and not says_truth(truth)
    return has_own_labels or is_better_named or may_be_its_output


def _as_numbers(context: Context) -> Resolution:
    without_scores = tuple(claim for claim in context.upheld if claim.role != "score")
    sample = replace(context.sample, has_thousands=True)
    return resolve(replace(context, sample=sample, upheld=without_scores, of_numbers=True))


def _lacks_a_predicted_amount(reading: Resolution) -> bool:
    """A truth whose numbers seldom recur is no class, so --score would be the wrong thing to ask for."""
    truth = reading.context.holder("truth")
    if truth is None or reading.question != Question("predicted"):
        return False
    values = reading.context.sample[truth.column]
    return values.numeric and len(values.keys) > max(FEW_CLASSES, len(values) / 2)


def decide(context: Context) -> Resolution:
    """The file is a classifier's, unless the user or the values say otherwise."""
    sample, options = context.sample, context.options
    if options.correct:
        return _as_numbers(context)
    can_be_numbers = not (
        options.classes or options.ordered or sample.source.lacks_truth or sample.declines(options.predicted)
    )
    if options.task == "classes" or (options.task is None and not can_be_numbers):
        return _as_classes(context)
    if sample.declines(options.predicted):
        raise ReportError("--task regression needs predictions, so it cannot be used with --predicted none. Drop one.")
    as_numbers = _as_numbers(context)
    if options.task == "regression":
        return as_numbers
    likeliest = _likeliest(as_numbers).context
    truth, predicted = likeliest.holder("truth"), likeliest.holder("predicted")
    if truth is None or predicted is None or truth.shape != "single":
        as_classes = _as_classes(context)
        return as_numbers if predicted is None and _lacks_a_predicted_amount(as_classes) else as_classes
    shown = shown_by_values(likeliest.sample, truth.column, predicted.column)
    if shown == "classes" or _is_also_a_classifier(context, truth.column, predicted.column):
        return _as_classes(context)
    if shown == "numbers":
        return as_numbers
    as_classes = _as_classes(context)
    if as_classes.context.holder("score") or options.needing("classes"):
        return as_classes
    raise ReportError(
        f"{sample.source.name}: {show(truth.column)} and {show(predicted.column)} may be amounts or numbered classes. "
        "Say which with --task regression or --task classes."
    )


def context_of(source: Source, truth_source: Source | None, options: ReadingOptions) -> Context:
    """The sample and its layout, with the roles that the options give."""
    leading_rows = min(len(source.sample), len((truth_source or source).sample))
    sample = Sample(with_variety(source), truth_source and with_variety(truth_source), leading_rows=leading_rows)
    layout = recognise(sample, options)
    if layout.label_prefix:
        sample = replace(sample, label_prefix=layout.label_prefix)
    return with_options(Context(sample, layout, options))
