"""The rules for a regression's two columns, and what their values show of whether it is one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.read.detect.evidence import ENOUGH_ROWS, side_by_side
from reportgen.read.detect.expectation import familiar_labels
from reportgen.read.detect.label_rules import says_truth
from reportgen.read.detect.layouts import LABEL_OR_SCORE, PREDICTED, TRUTH, WEAK_TRUTH, captured
from reportgen.read.detect.sample import FEW_CLASSES, Claim, ColumnSample, Context, Sample, called, claims
from reportgen.read.table.names import ColumnRef, is_beside_the_number, meaning_of, show
from reportgen.rows import Array

_LEAST_STEPS = 5  # a truth of fewer values may be two classes and a stray mark, beside their margins
_SELDOM_RIGHT = 0.25
_RELATED = 0.3
_EXPLAINED = 0.2
_HIGH_START = 0.02  # of the highest value


def _numeric(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    return [column for column in dict.fromkeys(columns) if context.sample[column].numeric]


def _themselves(columns: list[ColumnRef]) -> list[ColumnRef]:
    return [column for column in columns if not is_beside_the_number(column.name)]


def familiar_number(context: Context) -> Iterator[Claim]:
    named = familiar_labels(context) + called(context.free, (*PREDICTED, *LABEL_OR_SCORE))
    return claims("predicted", _numeric(context, named), "its name says prediction")


def worded_number(context: Context) -> Iterator[Claim]:
    """predicted_price, or `forecast`."""
    worded = _numeric(context, context.worded("prediction"))
    if own := _themselves(worded):
        return claims("predicted", own, "its name says prediction")
    # The prediction is then under some other name, such as `mean`.
    others = _themselves(_numeric(context, [column for column in context.free if not says_truth(column)]))
    doubt = f"{show(worded[0])} seems to be a spread or a bound, and not the prediction." if worded else ""
    doubted = claims("predicted", [*others, *worded] if worded else [], "it stands beside a spread or a bound")
    return (replace(claim, doubt=doubt) for claim in doubted)


def namesake_number(context: Context) -> Iterator[Claim]:
    """Kaggle: a submission and its solution name the target alike."""
    theirs = context.sample.truth_file_columns
    shared = called(context.free, [column.name for column in theirs])
    return claims("predicted", _numeric(context, shared), "the truth is in the truth file, so this is the prediction")


def _prediction(context: Context) -> ColumnRef:
    claim = context.holder("predicted")
    assert claim is not None
    return claim.column


def _possible_targets(context: Context) -> list[ColumnRef]:
    unworded = (column for column in context.free_for_truth if meaning_of(column.name).kind != "prediction")
    return _numeric(context, context.free_for_truth if context.sample.truth_source else list(unworded))


def familiar_target(context: Context) -> Iterator[Claim]:
    return claims("truth", called(_possible_targets(context), TRUTH), "its name says truth")


def relative_target(context: Context) -> Iterator[Claim]:
    """`price` or Actual_Price, beside predicted_price or KNIME's Prediction (price)."""
    name = _prediction(context).name
    stem = meaning_of(captured(context.layout.truth_in_name or "", name) or name).stem
    relatives = [column for column in _possible_targets(context) if stem and meaning_of(column.name).stem == stem]
    plain = [column for column in relatives if meaning_of(column.name).kind in ("truth", "label", "other")]
    return claims("truth", plain, "the prediction is named after it")


def worded_target(context: Context) -> Iterator[Claim]:
    """actual_sales; or a name such as `y`."""
    columns = _possible_targets(context)
    worded = _themselves([column for column in columns if meaning_of(column.name).kind == "truth"])
    return claims("truth", worded or called(columns, WEAK_TRUTH), "its name says truth")


def _both(truth: ColumnSample, predicted: ColumnSample) -> tuple[Array, Array]:
    known = np.isfinite(truth.numbers) & np.isfinite(predicted.numbers)
    return truth.numbers[known], predicted.numbers[known]


def _explained(sample: Sample, truth: ColumnRef, predicted: ColumnRef) -> float:
    """The sample's R², or 0."""
    if not side_by_side(truth, predicted):
        return 0
    actual, said = _both(sample[truth], sample[predicted])
    with np.errstate(all="ignore"):
        return max(0, 1 - np.mean((said - actual) ** 2) / actual.var()) if len(actual) else 0


def nearest_target(context: Context) -> Iterator[Claim]:
    """The target under its own name, as tidymodels, H2O and PyCaret leave it. A feature may lie as near, so ask."""
    sample, predicted, columns = context.sample, _prediction(context), _possible_targets(context)
    explained = {column: _explained(sample, column, predicted) for column in columns}
    is_stated = context.options.task == "regression"
    if len(context.free_for_truth) == 1 and (is_stated or sample.truth_source):
        yield from claims("truth", columns, "there is no other column")
    elif is_stated or not sample[predicted].within_unit:
        near = [column for column in columns if is_stated or explained[column] > _EXPLAINED]
        doubt = f"{show(predicted)} seems to predict a number, and no name says which."
        for claim in claims(
            "truth", sorted(near, key=lambda column: -explained[column]), "the predictions lie near it"
        ):
            yield claim if len(context.free_for_truth) == 1 else replace(claim, doubt=doubt)


PREDICTED_NUMBER_RULES = (familiar_number, worded_number, namesake_number)
TARGET_RULES = (familiar_target, relative_target, worded_target, nearest_target)


def _misses_are_near(actual: Array, said: Array) -> bool:
    """A classifier's mistakes have little to do with how its classes are numbered."""
    wrong = actual != said
    if np.count_nonzero(wrong) < ENOUGH_ROWS:
        return False
    with np.errstate(all="ignore"):
        correlation = np.corrcoef(actual[wrong], said[wrong])[0, 1]
    return bool(correlation > max(_RELATED, 3 / np.sqrt(np.count_nonzero(wrong))))


def _is_often_right(actual: Array, said: Array) -> bool:
    """Apart from the commonest truth: a forecast of rain is exactly right on dry days."""
    values, rows = np.unique(actual, return_counts=True)
    return bool(np.mean((actual == said)[actual != values[rows.argmax()]]) >= _SELDOM_RIGHT)


def shown_by_values(sample: Sample, truth: ColumnRef, predicted: ColumnRef) -> Literal["numbers", "classes", "either"]:
    """Anything that a classifier's file could well hold is no evidence."""
    actual, said = sample[truth], sample[predicted]
    values, answers = np.unique(actual.present), np.unique(said.present)
    if not (actual.numeric and said.numeric) or len(values) < 3 or said.indicator:
        return "classes"
    has_many_values = len(values) > FEW_CLASSES
    are_new_values = np.isin(answers, values).mean() < 0.5
    is_measured = actual.fractional and (has_many_values or np.count_nonzero(values % 1) > len(actual) / 3)
    seldom_recurs = has_many_values and len(values) > 0.9 * len(actual.present)
    if is_measured and (are_new_values or seldom_recurs or len(answers) == 1):
        return "numbers"
    could_be_scores = said.within_unit and not actual.within_unit
    if said.fractional and are_new_values and has_many_values and not could_be_scores:
        return "numbers"
    if not side_by_side(truth, predicted) or could_be_scores:
        return "classes"
    pairs = _both(actual, said)
    if not _misses_are_near(*pairs):
        # Classes are numbered from 0 or 1. A forecast that repeats earlier values has only the truth's own.
        starts_high = has_many_values and values[0] > _HIGH_START * values[-1] and values[-1] > 2 * len(values)
        return "either" if starts_high and len(pairs[0]) and not _is_often_right(*pairs) else "classes"
    if _is_often_right(*pairs):
        return "either" if is_measured and has_many_values else "classes"
    if is_measured or (said.fractional and are_new_values and len(values) >= _LEAST_STEPS):
        return "numbers"
    return "either" if has_many_values else "classes"
