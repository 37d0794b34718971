"""Column names: how they are compared and shown, and what their words say that a column holds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from reportgen.wording import listing, quote

# pandas' index and R's row names.
_UNNAMED = re.compile(r"|unnamed: ?0|__index_level_0__", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\dA-Z_]+|[A-Z]|\d+")


class ColumnRef(NamedTuple):
    """A column of the prediction file, or of the truth file. Both may have one of the same name."""

    name: str
    in_truth_file: bool = False


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """`Y True`, `y_true` and `yTrue` are one name."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded


def name_keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """`PatientID` is patient and id; `prob_class1` is prob, class and 1."""
    return tuple(word.casefold() for word in _WORD.findall(unicodedata.normalize("NFKC", name)))


def word_spans(name: str) -> list[tuple[int, int]]:
    """Where each word of a name starts and ends."""
    return [word.span() for word in _WORD.finditer(name)]


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff")


def is_unnamed(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None


def show(column: ColumnRef) -> str:
    name = quote(column.name) if column.name else "the unnamed first column"
    return name + _side(column)


def show_all(columns: Sequence[ColumnRef]) -> str:
    return listing((quote(column.name) for column in columns), most=4) + _side(columns[0])


def _side(column: ColumnRef) -> str:
    return " in the truth file" if column.in_truth_file else ""


# What the words of a name say that its column holds. The rules weigh this with the values.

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


_SPREAD = _words("std stdev stddev sd se sigma var variance lower upper lo hi lb ub")
_EARLIER = _words("last previous prev prior lag lagged")
_QUANTILE = re.compile(r"(?:q|p|quantile) ?(?:0 )?(\d+)$")


def is_beside_the_number(name: str) -> bool:
    """Its words say prediction or truth, but it is a spread, a bound or an earlier value: pred_std, actual_lag."""
    words = words_of(name)
    quantile = _QUANTILE.search(" ".join(words[1:]))
    is_bound = quantile is not None and quantile[1] not in ("5", "50")
    return is_bound or not (_SPREAD | _EARLIER).isdisjoint(words)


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


# Names for codes, such as store_no, against names for quantities, such as store_size

_CODE = "id|ids|code|codes|cd|no|nr|nbr|num|number|key|identifier"
_KNOWN_CODE = "zip|zipcode|postcode|postal|plz|fips|naics|sic|nace|icd|drg|cpt|mcc|npi|sku"
# Things that are numbered, and not measured.
_THING = (
    "site|store|shop|branch|hospital|clinic|ward|centre|center|facility|provider|doctor|physician|school|office|"
    "department|dept|team|plant|warehouse|station|machine|device|scanner|sensor|camera|region|district|county|state|"
    "province|country|city|municipality|zone|tract|location|merchant|vendor|supplier|dealer|agent|product|category|"
    "segment|cluster|group|batch|patient|customer|client|user|account|subject|speaker|annotator|rater"
)
# With one of these before it, the last word is what was counted or measured: time_on_site, lines_of_code.
_MEASURING = {
    *("n", "num", "number", "count", "total", "sum", "mean", "avg", "max", "min", "pct", "share"),
    *("per", "of", "in", "on", "at", "to", "from", "since", "by"),
    *("days", "hours", "minutes", "years", "time", "age", "distance", "dist", "price", "cost", "sales", "size"),
}
_RUN_TOGETHER = re.compile(rf"(?:{_THING}|{_KNOWN_CODE})(?:{_CODE})")


def _naming_words(name: str) -> list[str]:
    return [word for word in words_of(name) if not word.isdigit()]


def has_code_word(name: str) -> bool:
    """Whether the name says so outright."""
    words = _naming_words(name)
    if not words:
        return False
    if words[0] == "id" or words[-1] == "id" or _RUN_TOGETHER.fullmatch(words[-1]):
        return True
    if len(words) == 1 and words[0] in ("num", "number"):
        return False
    return re.fullmatch(f"{_CODE}|{_KNOWN_CODE}", words[-1]) is not None and _MEASURING.isdisjoint(words[:-1])


def names_codes(name: str) -> bool:
    words = _naming_words(name)
    names_a_thing = bool(words) and re.fullmatch(_THING, words[-1]) is not None and _MEASURING.isdisjoint(words[:-1])
    return names_a_thing or has_code_word(name)


# Names for subjects, such as patient_id, against names for their attributes, such as patient_age

_SUBJECT = (
    "patient|pat(?=id)|pt(?=id)|customer|cust|client|user|usr|account|acct|subject|subj|participant|session|member|person|"
    "individual|household|borrower|applicant|student|employee|speaker|author|respondent|donor|subscriber|visitor|"
    "buyer|player|driver|policyholder|cardholder|device"
)
_KEY = "id|ids|no|nr|nbr|num|number|key|code|uid|uuid|guid|ref|hash|idx|index|name|identifier"
_NAMES_SUBJECT = re.compile(rf"(?:{_SUBJECT})(?:unique)?(?:{_KEY})?|(?:id|uid|uuid)(?:{_SUBJECT})|mrn|usubjid")
_SUBJECT_WITH_KEY = re.compile(rf"(?:{_SUBJECT})(?:{_KEY})")


def names_subject(name: str) -> bool:
    words = words_of(name)
    if _NAMES_SUBJECT.fullmatch("".join(words)):
        return True
    # After other words it takes a key: hashed_user_id is a subject, and is_new_customer is not.
    return any(_SUBJECT_WITH_KEY.fullmatch("".join(words[start:])) for start in range(1, len(words)))
