"""The headers that tools write. A new layout is one entry in LAYOUTS."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from reportgen.inputs.table.names import name_key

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
SPLITS = _names("split set subset partition dataset phase")

_GAP = r"(?:[_.:\s]+(?=-\d)|[_.:\s-]+)"  # the dash of p_-1 is a minus sign
_SCORE_OF = rf"(?:y{_GAP})?(?:pred(?:ict(?:ed|ion))?{_GAP})?(?:p|prob|proba|probability|score|logit){_GAP}"
CLASS_SCORES = (
    rf"{_SCORE_OF}(?:class{_GAP})?(.+)",
    rf"{_SCORE_OF}(class{_GAP}.+)",  # where the word is part of the label
    rf"(.+?){_GAP}(?:prob|proba|probability|score)",
    r"(?:p|prob|proba|class[_ ]?)(\d+)",
    r"(?:p|prob)\s*\((.+)\)",
    rf"(?:y{_GAP})?pred(?:icted|iction)?{_GAP}(.+)",
    r"(.+)",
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


GENERIC = Layout(
    "common column names",
    predicted=PREDICTED,
    score=SCORE,
    label_or_score=LABEL_OR_SCORE,
    top_score=_names("confidence conf top_score max_prob pred_confidence"),
)

# The first whose signature fits the header is used.
LAYOUTS = (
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
        predicted_pattern=r"prediction \(.+\)", class_scores=(r"p \(.+?=(.+)\)",), score_or_label=(),
    ),
    Layout(
        "mlr3", signature=("truth", "response"), absent=(*PREDICTED, *LABEL_OR_SCORE), truth=("truth",),
        predicted=("response",), score=SCORE, folds=("iteration", *FOLDS),
    ),
    Layout(
        "caret", signature=("obs", "pred"), truth=("obs",), label_or_score=("pred",), score=SCORE,
        ids=("rowIndex", *IDS), folds=("Resample", *FOLDS), others_are_parameters=True,
        class_scores=(*_AS_R_NAMES_THEM, *CLASS_SCORES),
    ),
    Layout(
        "H2O", signature=("predict",), own_target=True, predicted=("predict",), score=SCORE,
        class_scores=(r"p(-?\d+)", _AS_R_NAMES_THEM[1], *CLASS_SCORES),
    ),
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

# `label` is usually the truth, so this is tried only once the truth is known to be elsewhere.
PIPELINE = Layout(
    "Hugging Face pipeline", signature=("label", "score"), absent=(*PREDICTED, *LABEL_OR_SCORE),
    predicted=("label",), top_score=("score",), label_prefix=r"LABEL_(?=\d+$)",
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


def keys_of(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))


def fits(layout: Layout, header: Sequence[str]) -> bool:
    keys = keys_of(header)
    if keys & keys_of(layout.absent) or (layout.only and keys - keys_of((*layout.signature, *IDS, ""))):
        return False
    return all(
        sum(1 for name in header if captured(pattern, name) or name_key(name) == plain_key) >= times
        for pattern, times in Counter(layout.signature).items()
        for plain_key in [name_key(pattern) if pattern.isidentifier() else None]
    )


def layout_of(header: Sequence[str]) -> Layout:
    return next((layout for layout in LAYOUTS if fits(layout, header)), GENERIC)


@cache
def known_names() -> set[str]:
    """Every name that marks a line as a header."""
    names = {*WEAK_TRUTH, *SPLITS}
    for layout in (GENERIC, *LAYOUTS):
        for role in (layout.truth, layout.predicted, layout.score, layout.label_or_score, layout.score_or_label):
            names.update(role, layout.top_score, layout.ids, layout.folds)
    return keys_of(names) - {"true", "y"}
