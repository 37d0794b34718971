"""What the words of a column's name say that it holds. The rules weigh this with the column's values."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from reportgen.inputs.table.names import words_of

Kind = Literal[
    "truth",  # actual_churn
    "prediction",  # predicted_late, nb_predictions
    "answer",  # output, response: a model's, or the right one
    "label",  # sentiment_label: either, too
    "probability",  # OOF_p_churn, logits
    "score",  # fraud_score, which may be a feature, as credit_score is
    "confidence",  # the predicted class's probability
    "verdict",  # is_correct: whether the prediction was right
    "other",
]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TRUTH = _words("true truth actual actuals gold golden gt ground groundtruth observed obs ytrue")
# These say truth only beside a word for a label: real_label, but not real_estate.
_TRUTH_OF_A_LABEL = _words("real correct expected reference ref original orig human manual annotated test val valid")
_PREDICTION = _words(
    "pred preds predict predicts predicted prediction predictions hat yhat ypred guess guessed forecast inferred "
    "classified"
)
_PREDICTION_OF_A_LABEL = _words("model estimated detected assigned output inference")
_ANSWER = _words("output outputs response answer completion generation decision result")
_LABEL = _words("label labels class classes target targets y category tag tags outcome")
_PROBABILITY = _words(
    "p prob probs proba probas probability probabilities likelihood posterior softmax sigmoid logit logits"
)
_SCORE = _words("score scores")
_CONFIDENCE = _words("confidence confidences conf certainty")
_HIGHEST = _words("max top highest")
_VERDICT = _words("correct incorrect correctness right wrong error match matches hit misclassified accuracy")
_OUTCOME_OF_A_TEST = _words("positive negative")
_FILLERS = _words("is of the value values name names id idx index num numeric code encoded int str binary flag")
_ROLE_WORDS = _TRUTH | _PREDICTION | _ANSWER | _LABEL | _PROBABILITY | _SCORE | _CONFIDENCE | _FILLERS | {"model"}

# Tools use these names for their output as well as for the truth.
OUTPUT_NAMES = ("label", "labels", "class", "target")
_NEGATED = re.compile(r"(?i)(?<![a-z])(no|not|non\w*|neg|negative|false)(?![a-z])|(?<![\d.])0(?![\d.])")


class Meaning(NamedTuple):
    kind: Kind
    stem: tuple[str, ...]  # the other words: `late` of Actual_Late, Predicted_Late and Late_Probability

    @property
    def is_score(self) -> bool:
        return self.kind in ("probability", "score", "confidence")


@lru_cache(maxsize=1 << 16)
def meaning_of(name: str) -> Meaning:
    words = words_of(name)
    return Meaning(_kind(set(words)), tuple(word for word in words if word not in _ROLE_WORDS))


def _kind(words: set[str]) -> Kind:
    if score_kind := _score_kind(words):
        # The probability of the true class is made from the truth, so it is no prediction.
        return "other" if words & _TRUTH else score_kind
    names_label = bool(words & (_LABEL | _ANSWER))
    if words & _PREDICTION:
        return "verdict" if words & _VERDICT else "prediction"
    if words & _TRUTH:
        return "verdict" if "true" in words and words & _OUTCOME_OF_A_TEST else "truth"
    if names_label and words & _TRUTH_OF_A_LABEL:
        return "truth"
    if words & _VERDICT:
        return "verdict"
    if any((words - {word}) & (_LABEL | _ANSWER) for word in words & _PREDICTION_OF_A_LABEL):
        return "prediction"
    if words & _ANSWER:
        return "answer"
    return "label" if names_label else "other"


def _score_kind(words: set[str]) -> Kind | None:
    if words & _CONFIDENCE or (words & _HIGHEST and words & (_PROBABILITY | _SCORE)):
        return "confidence"
    if {"p", "value"} <= words:
        return None
    if words & _PROBABILITY:
        return "probability"
    return "score" if words & _SCORE else None


def may_precede_class_number(word: str) -> bool:
    """The 1 of Probability_Class1 is a class, and that of prob_fold_1 is not."""
    return word in _LABEL | _PROBABILITY | _SCORE | _CONFIDENCE | {"cls", "of", "for"}


def is_negated(name: str) -> bool:
    """Whether a score's name suggests that it is the negative class's."""
    # MLJAR writes P(1) as prediction_0_for_no_1_for_yes.
    return _NEGATED.search(name) is not None and "1_for_" not in name


_SPLIT = (
    r"train(ing)?|test(ing)?|val|valid|validat(e|ion)|dev|develop(ment)?|eval(uation)?|calib(ration)?|"
    r"oo[ts]|hold ?out|held ?out|(out of|in) (time|sample)"
)
_IS_SPLIT = re.compile(rf"({_SPLIT}) ?(set|data|sample|split)?")
_MENTIONS_SPLIT = re.compile(rf"\b({_SPLIT})(set|data)?\b")


def is_split(value: str) -> bool:
    return len(value) < 30 and _IS_SPLIT.fullmatch(" ".join(words_of(value))) is not None


def mentions_split(value: str) -> bool:
    """True of mnist_test, and not of valve."""
    return len(value) < 100 and _MENTIONS_SPLIT.search(" ".join(words_of(value))) is not None
