"""What the values show: how columns of labels relate, which hold scores, and how those go with labels."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.read.detect.sample import Claim, ColumnSample, Sample
from reportgen.read.table import lists
from reportgen.read.table.labels import label_key, match_keys
from reportgen.read.table.names import ColumnRef, meaning_of
from reportgen.rows import Array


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


def is_copy(sample: Sample, first: ColumnRef, second: ColumnRef) -> bool:
    """Like `are_equal`, but for letter case, and the rows that either leaves empty."""

    def agree(pairs: Pairs) -> bool:
        return all(one.casefold() == other.casefold() for one, other in pairs if one and other)

    if sample[first].fractional:
        return are_equal(sample, first, second)
    return _in_every_row(sample, first, second, agree)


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


# With fewer rows, a pattern among the values may be an accident, so names alone decide.
ENOUGH_ROWS = 20
BEYOND_CHANCE, FAR_BEYOND_CHANCE = 2.0, 3.5  # standard errors
# Short of 1, because a threshold may differ between groups or folds.
_ORDERED = 0.9
_ORDERED_BY_POINTS = 0.99  # a feature, such as a credit score, can come close to ordering a model's labels
_ROUNDING = 0.005
_VALUES_OF_ROUNDED_SCORES = 8  # at least
# How far from 1 a row of probabilities may sum: as computed, and as rounded for print.
CLOSELY, LOOSELY = 1e-4, 0.03


def shares_classes(keys: Collection[str], classes: Collection[str]) -> bool:
    shared = len(match_keys(keys, classes))
    return shared > 0 and shared >= min(len(keys), len(classes)) / 2


def holds_scores(values: ColumnSample, classes: set[str], whole_numbers_too: bool = False) -> bool:
    """Whether a column that may hold labels or scores holds scores."""
    if values.holds_lists:
        return values.holds_score_vectors
    if not values.numeric or not (values.fractional or whole_numbers_too):
        return False
    # Codes such as 1.1 and 1.2 are labels if the truth uses them too.
    truth_has_fractions = any("." in key or "," in key for key in classes)
    if values.fractional and not truth_has_fractions:
        return True
    foreign = values.keys - match_keys(values.keys, classes | {"0", "1"}).keys()
    return len(foreign) > (len(values.keys) / 2 if truth_has_fractions else 0)


def share_summing_to_one(sample: Sample, columns: Collection[ColumnRef], within: float) -> float:
    if len(columns) < 2 or not all(sample[column].numeric for column in columns):
        return 0
    with np.errstate(all="ignore"):
        sums = np.sum([sample[column].numbers for column in columns], axis=0)
    return float(np.mean(np.abs(sums - 1) <= within + 1e-9))


def sums_to_one(sample: Sample, columns: Collection[ColumnRef]) -> bool:
    return share_summing_to_one(sample, columns, LOOSELY) > 0.5


def are_class_probabilities(sample: Sample, columns: Collection[ColumnRef]) -> bool:
    """Where no name says so. A probability and a confidence sum to one too, in every row that is called negative."""
    if any(meaning_of(column.name).kind == "confidence" for column in columns):
        return len({meaning_of(column.name).kind for column in columns}) == 1 and sums_to_one(sample, columns)
    return share_summing_to_one(sample, columns, LOOSELY) >= 0.95


def could_be_top_probability(values: ColumnSample, classes: int) -> bool:
    """The highest of k probabilities is never under 1/k."""
    return values.within_unit and bool(values.present.min() >= 1 / max(classes, 2) - _ROUNDING)


def is_never_low(sample: Sample, column: ColumnRef, classes: int) -> bool:
    """Likewise in every row of the file, since one that is sorted by its scores begins with the high ones."""
    pieces = (piece[column] for piece in sample.throughout([column]))
    return all(could_be_top_probability(values, classes) for values in pieces if values.numeric)


def could_be_confidence(values: ColumnSample, classes: int) -> bool:
    """Likewise, where a name says so already. Past two classes, the model may know more than the sample shows."""
    return values.within_unit if classes > 2 else could_be_top_probability(values, classes)


def _auc(scores: Array, is_high: Array) -> tuple[float, float] | None:
    """The chance that a marked row outscores another, and its standard error if they are unrelated."""
    known = np.isfinite(scores)
    marked, others = scores[known & is_high], np.sort(scores[known & ~is_high])
    if not len(marked) or not len(others):
        return None
    beaten = np.searchsorted(others, marked, "left") + np.searchsorted(others, marked, "right")
    pairs = len(marked) * len(others)
    return float(beaten.sum() / 2 / pairs), ((len(marked) + len(others) + 1) / 12 / pairs) ** 0.5


def _auc_of_first_label(scores: Array, labels: ColumnSample) -> tuple[float, float] | None:
    codes = labels.labels[0]
    return _auc(scores[codes >= 0], codes[codes >= 0] == 0)


def separation(scores: ColumnSample, labels: ColumnSample) -> float:
    """By how many standard errors a score tells one label from the others, whichever way."""
    found = _auc_of_first_label(scores.numbers, labels)
    return 0.0 if found is None else abs(found[0] - 0.5) / found[1]


def high_label(scores: ColumnSample, labels: ColumnSample) -> str | None:
    """Of two labels, the one that high scores get. None if the score does not order them."""
    keys = labels.labels[1]
    found = _auc_of_first_label(scores.numbers, labels) if len(keys) == 2 else None
    if found is None:
        return None
    needed = _ORDERED if scores.within_unit else _ORDERED_BY_POINTS
    if max(found[0], 1 - found[0]) < needed:
        return None
    return keys[0] if found[0] > 0.5 else keys[1]


def score_matrix(sample: Sample, score: Claim) -> Array | None:
    """A claim's scores as (columns, rows). None where they cannot be read, which reading will explain."""
    first = sample[score.column]
    if not first.holds_lists:
        return np.array([sample[column].numbers for column in score.columns])
    try:
        return lists.vectors(first.block, first.name)
    except (ReportError, pa.ArrowException):
        return None


def _places(labels: ColumnSample, score: Claim, size: int) -> Array:
    """Each row's label as an index into the claim's scores."""
    names = score.classes if len(score.classes) == size else map(str, range(size))
    return coded_as(labels, list(map(label_key, names)))


def orders(sample: Sample, score: Claim, column: ColumnRef) -> bool:
    """Whether the predicted labels in `column` go with these scores, as far as the sample can tell."""
    labels, scores = sample[column], score_matrix(sample, score)
    if scores is None or labels.holds_lists or len(labels.keys) < 2 or not side_by_side(score.column, column):
        return True
    if score.shape == "top":
        return True
    if len(scores) > 2:
        return bool(np.mean(_places(labels, score, len(scores)) == scores.argmax(axis=0)) >= _ORDERED)
    if len(labels.keys) == 2 and not sample[score.column].holds_lists:
        return high_label(sample[score.columns[-1]], labels) is not None
    if len(scores) == 1 and not score.classes:
        return could_be_top_probability(sample[score.column], len(labels.keys))
    last = label_key(score.classes[-1]) if score.classes else "1"
    found = _auc(scores[-1], coded_as(labels, [last]) == 0)
    return found is None or found[0] >= _ORDERED


def is_related(sample: Sample, prediction: Claim, column: ColumnRef, margin: float = BEYOND_CHANCE) -> bool:
    """Whether predicted labels or scores say something about the labels in `column`, beyond chance."""
    labels = sample[column]
    if len(labels) < ENOUGH_ROWS or labels.holds_lists or not side_by_side(prediction.column, column):
        return True
    if prediction.role == "predicted":
        return agreement(labels, sample[prediction.column]) >= margin
    scores = score_matrix(sample, prediction)
    if scores is None:
        return True
    if len(scores) > 2:
        places = _places(labels, prediction, len(scores))
        return agreement_of_codes(places, scores.argmax(axis=0), len(scores)) >= margin
    found = _auc_of_first_label(scores[-1], labels)
    return found is not None and abs(found[0] - 0.5) / found[1] >= margin


def may_be_related(sample: Sample, prediction: Claim, column: ColumnRef) -> bool:
    """Like `is_related`, for labels in a coding of their own. Only two-valued ones can be ruled out."""
    labels = sample[column]
    if len(labels) < ENOUGH_ROWS or len(labels.keys) != 2:
        return True
    if prediction.role == "score":
        return is_related(sample, prediction, column)
    found = _auc_of_first_label(sample[prediction.column].labels[0].astype(float), labels)
    return found is None or abs(found[0] - 0.5) / found[1] >= BEYOND_CHANCE


def classes_by_top_score(sample: Sample, score: Claim, column: ColumnRef) -> tuple[str, ...] | None:
    """Each score's class, if the predicted label always names the highest score."""
    scores, (codes, keys) = score_matrix(sample, score), sample[column].labels
    if scores is None or len(scores) != len(keys) or len(codes) < ENOUGH_ROWS:
        return None
    has_one_highest = (scores == scores.max(axis=0)).sum(axis=0) == 1
    usable = has_one_highest & (codes >= 0)
    pairs = sorted(set(zip(scores.argmax(axis=0)[usable].tolist(), codes[usable].tolist(), strict=True)))
    if [place for place, _ in pairs] != list(range(len(keys))) or len({code for _, code in pairs}) < len(keys):
        return None
    return tuple(keys[code] for _, code in pairs)


def is_default_label(sample: Sample, score: Claim, column: ColumnRef) -> bool:
    """Whether `column` holds the labels that these scores would get anyway: the highest, or a cut at 0.5."""
    scores = score_matrix(sample, score)
    if scores is None or len(scores) > 1:
        return classes_by_top_score(sample, score, column) is not None
    high = high_label(sample[score.column], sample[column])
    if high is None or not sample[score.column].within_unit:
        return False
    return bool(np.array_equal(scores[0] >= 0.5, coded_as(sample[column], [high]) == 0))


def determines(sample: Sample, score: Claim, column: ColumnRef, least_rows: int = ENOUGH_ROWS) -> bool:
    """Whether `column` is the class with the top score, or a cut of the score, in every row of the file."""
    labels = sample[column]
    if score.shape == "top" or labels.holds_lists or not side_by_side(*score.columns, column):
        return False
    if len(labels) < least_rows or len(labels.keys) < 2:
        return False
    if sample[score.column].holds_lists and not score.classes:
        score = replace(score, classes=classes_by_top_score(sample, score, column) or ())
    # Rounding puts both labels on the value at the cut. Among a few values, such a tie is no sign of a cut.
    may_tie = len(np.unique(sample[score.column].present)) >= _VALUES_OF_ROUNDED_SCORES
    ranges: dict[str, tuple[float, float]] = {}
    for piece in sample.throughout([*score.columns, column]):
        scores = score_matrix(piece, score)
        if scores is None:
            return False
        if len(scores) > 2:
            holds = _is_highest(scores, piece[column], score)
        else:
            _widen(ranges, _margins(scores), piece[column])
            holds = _lie_apart(ranges, may_tie)
        if not holds:
            return False
    return True


def _is_highest(scores: Array, labels: ColumnSample, score: Claim) -> bool:
    rows = np.flatnonzero((labels.labels[0] >= 0) & np.isfinite(scores).all(axis=0))
    places = _places(labels, score, len(scores))[rows]
    return bool((places >= 0).all() and (scores[places, rows] == scores[:, rows].max(axis=0)).all())


def _margins(scores: Array) -> Array:
    """One number that a cut would use. NaN at an exact tie, which rounding may have made of either label."""
    with np.errstate(all="ignore"):
        margins = scores[0] - 0.5 if len(scores) == 1 else scores[1] - scores[0]
    return np.where(margins == 0, np.nan, margins)


def _widen(ranges: dict[str, tuple[float, float]], margins: Array, labels: ColumnSample) -> None:
    codes, keys = labels.labels
    # A third label already shows that there is no cut.
    for code, key in enumerate(keys[:3]):
        found = margins[(codes == code) & np.isfinite(margins)]
        if len(found):
            low, high = ranges.get(key, (np.inf, -np.inf))
            ranges[key] = min(low, found.min()), max(high, found.max())


def _lie_apart(ranges: dict[str, tuple[float, float]], may_tie: bool) -> bool:
    if len(ranges) != 2:
        return False
    (lowest, lower_end), (upper_start, highest) = sorted(ranges.values())
    meet_at_the_cut = may_tie and lowest < lower_end == upper_start < highest
    return bool(lower_end < upper_start or meet_at_the_cut)
