"""How two columns of labels relate: whether they are equal, recode each other, or agree beyond chance."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.inputs.detect.sample import ColumnSample, Sample
from reportgen.inputs.table.labels import match_keys
from reportgen.inputs.table.names import ColumnRef
from reportgen.predictions import Array


def side_by_side(*columns: ColumnRef) -> bool:
    return len({column.in_truth_file for column in columns}) == 1


Pairs = set[tuple[str, str]]


def _pairs(first: ColumnSample, second: ColumnSample) -> Pairs:
    """The labels that stand in one row, with "" for a missing one."""
    (codes, keys), (other_codes, other_keys) = first.labels, second.labels
    keys, other_keys = ["", *keys], ["", *other_keys]
    combined = np.unique((codes + 1) * len(other_keys) + other_codes + 1)
    return {(keys[code // len(other_keys)], other_keys[code % len(other_keys)]) for code in combined.tolist()}


def _in_every_row(sample: Sample, first: ColumnRef, second: ColumnRef, holds: Callable[[Pairs], bool]) -> bool:
    if not side_by_side(first, second):
        return False
    pairs: Pairs = set()
    for piece in sample.throughout([first, second]):
        pairs |= _pairs(piece[first], piece[second])
        if not holds(pairs):
            return False
    return True


def are_equal(sample: Sample, first: ColumnRef, second: ColumnRef) -> bool:
    """Whether two columns hold the same labels, or the same scores, in every row of the file."""
    if not (sample[first].fractional or sample[second].fractional):
        return _in_every_row(sample, first, second, lambda pairs: all(one == other for one, other in pairs))
    return side_by_side(first, second) and all(
        np.array_equal(piece[first].numbers, piece[second].numbers, equal_nan=True)
        for piece in sample.throughout([first, second])
    )


def _one_to_one(pairs: Pairs) -> bool:
    return len(pairs) == len({one for one, _ in pairs}) == len({other for _, other in pairs})


def is_recoding(sample: Sample, first: ColumnRef, second: ColumnRef) -> bool:
    """Whether two columns say the same in every row of the file, such as one in names and one in codes."""
    if not all(sample[column].categorical and len(sample[column].keys) > 1 for column in (first, second)):
        return False
    return _in_every_row(sample, first, second, _one_to_one)


def coded_as(values: ColumnSample, keys: Sequence[str]) -> Array:
    """Each row's index into `keys`; -1 for any other label."""
    codes, own_keys = values.labels
    matches, places = match_keys(own_keys, keys), {key: place for place, key in enumerate(keys)}
    lookup = [places[matches[key]] if key in matches else -1 for key in own_keys]
    return np.array([*lookup, -1])[codes]


def marks_right_answers(sample: Sample, marks: ColumnRef, truth: ColumnRef, answers: ColumnRef) -> bool:
    """Whether a column of 0 and 1 follows from the truth and the answers together, and from neither alone."""
    if not side_by_side(marks, truth, answers) or not sample[marks].indicator:
        return False
    mark, label, answer = (sample[column].labels[0].tolist() for column in (marks, truth, answers))

    def follows_from(*causes: list[int]) -> bool:
        return len(set(zip(*causes, mark, strict=True))) == len(set(zip(*causes, strict=True)))

    return follows_from(label, answer) and not follows_from(answer) and not follows_from(label)


def agreement(first: ColumnSample, second: ColumnSample) -> float:
    """By how many standard errors two columns of labels agree more often than by chance (Cohen's kappa's test)."""
    codes, keys = first.labels
    return agreement_of_codes(codes, coded_as(second, keys), len(keys))


def agreement_of_codes(codes: Array, other_codes: Array, classes: int) -> float:
    own, other = (np.bincount(each + 1, minlength=classes + 1)[1:] / len(codes) for each in (codes, other_codes))
    expected = float(own @ other)
    variance = (expected + expected**2 - float((own * other) @ (own + other))) / len(codes)
    observed = float(np.mean((codes >= 0) & (codes == other_codes)))
    return (observed - expected) / variance**0.5 if variance > 1e-15 else 0.0
