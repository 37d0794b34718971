"""The headers that tools write. A new layout is one entry in LAYOUTS."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from reportgen.read.table.names import name_key, name_keys

Names = tuple[str, ...]


def _names(text: str) -> Names:
    return tuple(text.split())


TRUTH = _names(
    "y_true label target actual truth true_label obs true true_class true_y actual_label actual_class "
    "ground_truth y_test y_actual labels true_labels targets actuals gold gold_label observed"
)
# Common among features too, so these count only when no name above is present.
WEAK_TRUTH = _names("y class outcome gt reference expected response")
PREDICTED = _names(
    "predicted pred_label predicted_label predicted_class pred_class pred_labels predicted_labels y_pred_label"
)
SCORE = _names(
    "y_score y_prob y_pred_proba y_proba y_pred_prob y_scores y_probs prob proba probs probas probability "
    "probabilities pred_prob pred_proba pred_score predicted_prob predicted_proba predicted_probability "
    "predict_proba scores logit logits decision_function"
)
LABEL_OR_SCORE = _names("y_pred prediction predictions pred preds y_hat y_predicted")
IDS = _names("id row_id row_ids sample_id record_id example_id image_id case_id uid uuid")
FOLDS = _names("fold cv_fold kfold fold_id")
MODELS = _names("model model_name model_id classifier algorithm estimator learner learner_id")
_USUAL_SPLITS = _names("split set subset partition dataset phase")
SPLITS = (*_USUAL_SPLITS, *_names("sample data_type data_split split_name set_name set_type sample_type"))

_GAP = r"(?:[_.:\s]+(?=-\d)|[_.:\s-]+)"  # the dash of p_-1 is a minus sign
_SCORE_OF = rf"(?:y{_GAP})?(?:pred(?:ict(?:ed|ion))?{_GAP})?(?:p|prob|proba|probability|score|logit){_GAP}"
BARE = r"(.+)"  # a column named after its class and nothing else
CLASS_SCORES = (
    rf"{_SCORE_OF}(?:class{_GAP})?(.+)",
    rf"{_SCORE_OF}(class{_GAP}.+)",  # where the word is part of the label
    rf"(.+?){_GAP}(?:prob|proba|probability|score)",
    r"(?:p|prob|proba|class[_ ]?)(\d+)",
    r"(?:p|prob)\s*\((.+)\)",
    rf"(?:y{_GAP})?pred(?:icted|iction)?{_GAP}(.+)",
    BARE,
)
_AS_R_NAMES_THEM = (r"X(\d+)", r"(TRUE|FALSE)\.")
_SPARK_TRUTH = ("indexedLabel", "label_index", *TRUTH)
LABEL_TRUTHS = (rf"(?:y{_GAP})?(?:true|truth|actual|label|target){_GAP}(.+)", rf"(.+?){_GAP}(?:true|truth|actual)")
LABEL_PREDICTIONS = (rf"(?:y{_GAP})?pred(?:icted|iction)?{_GAP}(.+)", rf"(.+?){_GAP}pred(?:icted|iction)?")


@dataclass(frozen=True)
class Layout:
    """Names match whatever their case and spacing. Patterns capture a class's name."""

    name: str
    signature: Names = ()  # names or patterns that must each match a column
    absent: Names = ()  # names that must not be there
    only: bool = False  # the signature, and ids, are the whole header
    truth: Names = TRUTH
    own_target: bool = False  # the truth has the user's own name
    truth_in_name: str | None = None  # a pattern that captures the truth column's name
    predicted: Names = ()
    predicted_pattern: str | None = None
    score: Names = ()  # the positive class's, or a vector
    score_is_of: str | None = None  # the class that a lone score always belongs to
    label_or_score: Names = ()  # as the values show
    score_or_label: Names = ("score",)  # likewise, but whole numbers beyond the classes are scores
    top_score: Names = ()
    class_scores: Names = CLASS_SCORES
    truth_may_be_index: bool = False  # into the class columns
    label_prefix: str | None = None  # a pattern to strip from labels
    ids: Names = IDS
    folds: Names = FOLDS
    models: Names = MODELS
    others_are_parameters: bool = False  # columns with no role tell tuned models apart
    without_truth: str = ""  # what to add when no truth is found


GENERIC = Layout(
    "common column names",
    predicted=PREDICTED,
    score=SCORE,
    label_or_score=LABEL_OR_SCORE,
    top_score=_names("confidence conf top_score max_prob pred_confidence"),
)

# resolver.py checks the values of these as well.
NUMBERED_LABELS = replace(
    GENERIC, name="Hugging Face's numbered labels", class_scores=(r"LABEL_(\d+)", *CLASS_SCORES),
    label_prefix=r"LABEL_(?=\d+$)",
)  # fmt: skip
MLR3 = Layout(
    "mlr3", signature=("truth", "response"), absent=(*PREDICTED, *LABEL_OR_SCORE), truth=("truth",),
    predicted=("response",), score=SCORE, folds=("iteration", *FOLDS),
)  # fmt: skip
H2O = Layout(
    "H2O", signature=("predict",), absent=(*PREDICTED, *LABEL_OR_SCORE), own_target=True, predicted=("predict",),
    score=SCORE, class_scores=(r"p(-?\d+)", _AS_R_NAMES_THEM[1], *CLASS_SCORES),
)  # fmt: skip
LIBSVM = Layout(
    "libsvm", signature=("labels", r"[-+]?\d+", r"[-+]?\d+"), predicted=("labels",),
    without_truth="It looks like libsvm's output, where the first column is the prediction.",
)  # fmt: skip
PIPELINE = Layout(
    "Hugging Face pipeline", signature=("label", "score"), absent=(*PREDICTED, *LABEL_OR_SCORE),
    predicted=("label",), top_score=("score",), label_prefix=r"LABEL_(?=\d+$)",
    without_truth="It looks like a pipeline's output, where 'label' is the prediction and 'score' its probability.",
)  # fmt: skip
FASTTEXT = Layout(
    "fastText", predicted=("1",), top_score=("2",), label_prefix="__label__",
    without_truth="It is fastText's output, which holds only predictions.",
)  # fmt: skip

# The first whose signature fits the header is used.
LAYOUTS = (
    PIPELINE,
    LIBSVM,
    Layout(
        "Weka", signature=(r"inst ?#", "actual", "predicted"), truth=("actual",), predicted=("predicted",),
        top_score=("prediction",), label_prefix=r"\d+:",
    ),
    Layout(
        "Spark ML", signature=("rawPrediction", "prediction", "probability"), own_target=True, truth=_SPARK_TRUTH,
        predicted=("prediction",), score=("probability",), score_or_label=(),
    ),
    Layout(
        "Spark ML", signature=("rawPrediction", "prediction"), own_target=True, truth=_SPARK_TRUTH,
        predicted=("prediction",), score=("rawPrediction",), score_or_label=(),
    ),
    Layout(
        "PyCaret", signature=("prediction_label",), own_target=True, predicted=("prediction_label",),
        top_score=("prediction_score",), class_scores=(rf"prediction{_GAP}score{_GAP}(.+)",), score_or_label=(),
    ),
    Layout(
        "tidymodels", signature=(r"\.pred_.+",), own_target=True, predicted=(".pred_class",),
        class_scores=(r"\.pred_(.+)",), ids=(".row",), folds=("id",), models=(".config", "wflow_id", *MODELS),
        score_or_label=(),
    ),
    Layout(
        "KNIME", signature=(r"prediction \(.+\)",), truth_in_name=r"prediction \((.+)\)",
        predicted_pattern=r"prediction \(.+\)(?<!\(confidence\))", class_scores=(r"p \(.+?=(.+)\)",), score_or_label=(),
    ),
    MLR3,
    Layout(
        "caret", signature=("obs", "pred"), truth=("obs",), label_or_score=("pred",), score=SCORE,
        ids=("rowIndex", *IDS), folds=("Resample", *FOLDS), others_are_parameters=True,
        class_scores=(*_AS_R_NAMES_THEM, *CLASS_SCORES),
    ),
    H2O,
    Layout(
        "Aequitas", signature=("score", "label_value"), truth=("label_value",),
        ids=("entity_id", *IDS),
    ),
    Layout(
        "MLJAR", signature=("target", f"prediction{_GAP}.+", f"prediction{_GAP}.+"),
        absent=(*PREDICTED, *LABEL_OR_SCORE, *SCORE, "prediction_score", "prediction_class"),
        truth=("target",), class_scores=(f"prediction{_GAP}(.+)",), truth_may_be_index=True,
    ),
    Layout(
        "MLJAR", signature=("target", "prediction"), only=True, truth=("target",),
        label_or_score=("prediction",), score_is_of="1",
    ),
)  # fmt: skip


def captured(pattern: str, name: str) -> str | None:
    found = _compiled(pattern).fullmatch(name)
    return found[found.lastindex or 0] if found else None


def surroundings(pattern: str, name: str) -> str:
    """What is left of a name without the class that a pattern captures."""
    found = _compiled(pattern).fullmatch(name)
    return name[: found.start(1)] + name[found.end(1) :] if found else name


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.DOTALL)


def _matches(pattern: str, name: str) -> bool:
    is_plain_name = pattern.isidentifier()
    return captured(pattern, name) is not None or (is_plain_name and name_key(name) == name_key(pattern))


def fits(layout: Layout, header: Sequence[str]) -> bool:
    keys = name_keys(header)
    if keys & name_keys(layout.absent):
        return False
    if layout.only and keys - name_keys((*layout.signature, *IDS, "")):
        return False
    wanted = Counter(layout.signature)
    return all(sum(_matches(pattern, name) for name in header) >= times for pattern, times in wanted.items())


@cache
def label_and_score_names() -> set[str]:
    names = {*WEAK_TRUTH}
    for layout in (GENERIC, *LAYOUTS):
        names.update(layout.truth, layout.predicted, layout.score, layout.top_score)
        names.update(layout.label_or_score, layout.score_or_label)
    return name_keys(names) - {"true"}


@cache
def known_names() -> set[str]:
    """Every name that marks a line as a header."""
    of_rows = [name for layout in (GENERIC, *LAYOUTS) for name in (*layout.ids, *layout.folds)]
    return (label_and_score_names() | name_keys((*of_rows, *_USUAL_SPLITS))) - {"y"}
