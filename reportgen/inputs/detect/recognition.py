"""Which tool wrote a file. A header suggests it; where features have such names too, the values must agree."""

import re
from collections.abc import Callable
from dataclasses import replace

from reportgen.errors import ReportError
from reportgen.inputs.detect import evidence
from reportgen.inputs.detect.claims import Claim, Context, called
from reportgen.inputs.detect.layouts import (
    FASTTEXT,
    GENERIC,
    H2O,
    LAYOUTS,
    LIBSVM,
    MLR3,
    NUMBERED_LABELS,
    PIPELINE,
    Layout,
    fits,
)
from reportgen.inputs.detect.rules.families import class_families
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.table.cells import is_text
from reportgen.inputs.table.names import ColumnRef
from reportgen.options import ReadingOptions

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
