"""What the predictions lead one to expect before any has its role: the classes, and families of columns."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reportgen.read.detect import evidence
from reportgen.read.detect.evidence import CLOSELY, LOOSELY, share_summing_to_one, sums_to_one
from reportgen.read.detect.layouts import BARE, LABEL_PREDICTIONS, WEAK_TRUTH, captured, surroundings
from reportgen.read.detect.sample import Claim, ColumnSample, Context, Sample, called
from reportgen.read.table.labels import OBVIOUS, label_key, loose_key, match_keys
from reportgen.read.table.names import ColumnRef, may_precede_class_number, meaning_of, name_key, word_spans, words_of

Family = dict[ColumnRef, str]  # each column's class, as its name spells it
_NEIGHBOURS = 4
_MOST_WORDS = 12
_MOST_LEARNT_PATTERNS = 20


def families_in(columns: Iterable[ColumnRef], pattern: str) -> list[Family]:
    """The columns that fit a pattern, grouped by what surrounds the class's name."""
    found: dict[str, Family] = {}
    for column in columns:
        if (label := captured(pattern, column.name)) is not None:
            found.setdefault(name_key(surroundings(pattern, column.name)), {})[column] = label
    return list(found.values())


def _patterns_around_class(name: str, classes: set[str]) -> Iterator[str]:
    """Probability_Class1 suggests Probability_Class(.+), if there is a class 1. `classes` are loose keys."""
    spans = word_spans(name)[:_MOST_WORDS]
    words = [name[start:end].casefold() for start, end in spans]
    for first, (start, _) in enumerate(spans):
        follows_its_word = first > 0 and may_precede_class_number(words[first - 1])
        is_signed = name[:start].endswith(("_-", " -", "(-", "=-", "."))
        if name[start].isdigit() and (is_signed or not follows_its_word):
            continue
        for _, end in reversed(spans[first:]):
            if loose_key(label_key(name[start:end])) in classes:
                yield f"{re.escape(name[:start])}(.+){re.escape(name[end:])}"
                break


def _learnt_patterns(context: Context, columns: Iterable[ColumnRef]) -> list[str]:
    """From names that hold both a word for a score and a class."""
    classes = set(map(loose_key, context.class_spellings))
    patterns: dict[str, None] = {}
    for column in columns:
        for pattern in _patterns_around_class(column.name, classes):
            if meaning_of(surroundings(pattern, column.name)).is_score:
                patterns[pattern] = None
        if len(patterns) >= _MOST_LEARNT_PATTERNS:
            break
    return list(patterns)


def class_named_in(context: Context, column: ColumnRef, bare_too: bool = True) -> str | None:
    def class_by(patterns: Iterable[str]) -> str | None:
        labels = filter(None, (captured(pattern, column.name) for pattern in patterns))
        return next((label for label in labels if match_keys([label_key(label)], context.class_spellings)), None)

    usual = [pattern for pattern in context.layout.class_scores if bare_too or pattern != BARE]
    return class_by(usual) or class_by(_learnt_patterns(context, [column]))


def _of_known_classes(family: Family, classes: set[str]) -> Family:
    known = match_keys(map(label_key, family.values()), classes)
    return {column: label for column, label in family.items() if label_key(label) in known}


def _column_sets(sample: Sample, family: Family, matched: list[ColumnRef]) -> Iterator[list[ColumnRef]]:
    """Which of a family's columns might be all the classes, of which the sample may show only some."""
    known = set(matched)
    within_unit = [column for column in family if column in known or sample[column].within_unit]
    yield within_unit
    yield [column for column in within_unit if column in known or sample[column].fractional]
    yield matched
    # Class columns stand side by side, so try the matched ones with their neighbours as well.
    order = list(family)
    start, end = order.index(matched[0]), order.index(matched[-1]) + 1
    for left in range(min(start, _NEIGHBOURS) + 1):
        for right in range(_NEIGHBOURS + 1):
            yield order[start - left : end + right]


def _exclusive_classes(context: Context, family: Family, is_bare: bool) -> Family:
    """The columns of a family that are the scores of classes of which each row has one."""
    sample = context.sample
    if context.layout.truth_may_be_index and sums_to_one(sample, family):
        return family
    if is_bare and list(family.values()) == ["0"] and sample.truth_source:
        return {}  # pandas' name for a column that has none, and not the class 0
    matched = [column for column in _of_known_classes(family, context.class_spellings) if sample[column].numeric]
    if not matched:
        return {}
    for within in (CLOSELY, LOOSELY):
        # A further column must not spoil the sum, as a feature that is mostly zero would.
        of_matched = share_summing_to_one(sample, matched, within)
        for columns in _column_sets(sample, family, matched):
            share = share_summing_to_one(sample, columns, within)
            if share > 0.5 and share >= of_matched:
                return {column: family[column] for column in columns}
    numeric = [column for column in family if sample[column].numeric]
    if is_bare and matched != numeric:
        # Features named 0 and 1 are no scores; without a sum of one, only an otherwise bare file settles it.
        return {}
    return {column: family[column] for column in (numeric if len(matched) > 1 else matched)}


def _independent_labels(context: Context, family: Family) -> Family:
    """Multilabel scores need not sum to anything."""
    matched = _of_known_classes(family, context.class_spellings)
    if len(matched) < 2:
        return {}
    if context.truth.classes:
        return matched
    # Lists of labels may not show every label in the sample.
    return {column: family[column] for column in family if column in matched or context.sample[column].within_unit}


def has_several_labels(context: Context) -> bool:
    """Whether the truth is stored in a way that lets a row have several labels."""
    return context.truth.shape == "columns" or context.holds_lists(context.truth.column)


def class_families(context: Context, columns: list[ColumnRef]) -> list[Family]:
    """Among these columns, the families whose names hold the classes. A column is in one at most."""
    several_labels = has_several_labels(context)
    patterns = [*(LABEL_PREDICTIONS if several_labels else ()), *context.layout.class_scores]
    found: list[Family] = []
    used: set[ColumnRef] = set()

    def add(pattern: str) -> None:
        for family in families_in(columns, pattern):
            if several_labels:
                chosen = _independent_labels(context, family)
            else:
                chosen = _exclusive_classes(context, family, pattern == BARE)
            if chosen and used.isdisjoint(chosen):
                found.append(chosen)
                used.update(chosen)

    for pattern in patterns:
        add(pattern)
    unexplained = [column for column in columns if column not in used and meaning_of(column.name).is_score]
    for pattern in _learnt_patterns(context, unexplained):
        add(pattern)
    return found


def are_indicators(sample: Sample, family: Family) -> bool:
    return all(sample[column].indicator for column in family)


def is_bare(family: Family) -> bool:
    return all(column.name == label for column, label in family.items())


# What is expected of the truth

_MOST_TRIED_SCORES = 200


class ExpectedClasses(NamedTuple):
    keys: set[str]
    are_all: bool  # score columns name every class; predicted labels may leave some out


def _by_pattern(context: Context) -> list[ColumnRef]:
    pattern = context.layout.predicted_pattern
    return [column for column in context.free if pattern and captured(pattern, column.name)]


def familiar_labels(context: Context) -> list[ColumnRef]:
    """The columns that the layout calls predicted labels, whatever they hold."""
    return called(context.free, context.layout.predicted) + _by_pattern(context)


def familiar_predictions(context: Context) -> list[ColumnRef]:
    """The columns that the layout calls predictions of any kind."""
    layout = context.layout
    names = (*layout.score, *layout.label_or_score, *layout.score_or_label, *layout.top_score)
    return familiar_labels(context) + called(context.free, names)


def label_columns(context: Context) -> list[ColumnRef]:
    """The columns that seem to hold predicted labels."""
    return context.remembered(_label_columns)


def _label_columns(context: Context) -> list[ColumnRef]:
    if predicted := context.holder("predicted"):
        return [predicted.column]
    sample = context.sample
    familiar = familiar_labels(context) + called(context.free, context.layout.label_or_score)
    found = [column for column in familiar if not sample[column].fractional and not sample[column].holds_score_vectors]
    if found:
        return found
    worded = [column for column in context.worded("prediction") if sample[column].categorical]
    if not worded:
        return []
    codings, scores = _codings_beside(context, set(worded)), _probabilities(context)
    # Labels in a coding that no other column has say nothing of which is the truth.
    worded = [c for c in worded if any(evidence.shares_classes(keys, context.labels_in(c)) for keys in codings)]
    return [column for column in worded if _goes_with(scores, sample[column])]


def _scored_coding(context: Context) -> set[str]:
    """The classes of a truth with a usual name, if scores with usual names are in its coding."""
    sample, layout, given = context.sample, context.layout, context.holder("score")
    named = called(context.free_for_truth, layout.truth) or called(context.free_for_truth, WEAK_TRUTH)
    if len(named) != 1 or (given and given.shape == "top"):
        return set()
    keys = context.labels_in(named[0])
    if family := _family_by_pattern(context):
        return keys if evidence.shares_classes(keys, set(map(label_key, family.values()))) else set()
    lone = given.columns if given else called(context.free, (*layout.score, *layout.label_or_score, "score"))
    if any(sample[column].holds_score_vectors for column in lone):
        return keys if all(map(str.isdigit, keys)) else set()
    if not given:
        lone = [*lone, *(c for c in context.worded("probability") if _names_one_of(c, keys, context))]
    has_obvious_class = len(keys) == 2 and any(key.casefold() in OBVIOUS for key in keys)
    names_its_class = any(_names_one_of(column, keys, context) for column in lone)
    has_score = any(sample[column].fractional for column in lone)
    return keys if has_score and (has_obvious_class or names_its_class) else set()


def _names_one_of(column: ColumnRef, classes: set[str], context: Context) -> bool:
    labels = (captured(pattern, column.name) for pattern in context.layout.class_scores)
    return any(label_key(label) in classes for label in labels if label)


def _codings_beside(context: Context, predictions: set[ColumnRef]) -> set[frozenset[str]]:
    # Labels under a name of one's own must not draw the truth out of the coding that the scores and gates use.
    if keys := _scored_coding(context):
        named = called(context.free_for_truth, (*context.layout.truth, *WEAK_TRUTH))
        if any(evidence.is_recoding(context.sample, named[0], c) for c in context.free_for_truth if c != named[0]):
            return {frozenset(keys)}
    others = (column for column in context.free_for_truth if column not in predictions)
    return {frozenset(context.labels_in(column)) for column in others if not context.sample[column].fractional}


def _probabilities(context: Context) -> list[ColumnSample]:
    named = called(context.free, context.layout.score) + context.worded("probability")
    columns = named or list(_by_differing_words(context, context.free))
    return [context.sample[column] for column in columns[:_MOST_TRIED_SCORES] if context.sample[column].probabilities]


def _goes_with(scores: list[ColumnSample], labels: ColumnSample) -> bool:
    """A feature called `predict` does not."""
    if not scores or len(labels) < evidence.ENOUGH_ROWS or len(labels.keys) < 2:
        return True
    if len(scores) == 1 and evidence.could_be_top_probability(scores[0], len(labels.keys)):
        return True
    return any(evidence.separation(each, labels) >= evidence.FAR_BEYOND_CHANCE for each in scores)


def score_columns(context: Context) -> list[ColumnRef]:
    """The columns that seem to hold scores, the likeliest first."""
    if score := context.holder("score"):
        return list(score.columns)
    sample = context.sample
    named = dict.fromkeys(familiar_predictions(context) + context.worded("probability", "prediction", "score"))
    if context.sample.is_headerless:
        named = dict.fromkeys(context.free)
    found = [column for column in named if sample[column].fractional or sample[column].holds_score_vectors]
    return [column for column in found if sample[column].within_unit] or found


def _by_differing_words(context: Context, columns: list[ColumnRef]) -> Family:
    """Probabilities that sum to one are the classes', whatever else their names say."""
    columns = [column for column in columns if context.sample[column].probabilities]
    if not evidence.are_class_probabilities(context.sample, columns):
        return {}
    common = set.intersection(*(set(words_of(column.name)) for column in columns))
    if not any(meaning_of(word).is_score for word in common):
        return {column: column.name for column in columns}
    return {column: " ".join(word for word in words_of(column.name) if word not in common) for column in columns}


def scored_family(context: Context) -> Family:
    """The columns that seem to be one class's scores each."""
    return context.remembered(_scored_family)


def _possible_scores(context: Context) -> list[ColumnRef]:
    score = context.holder("score")
    return list(score.columns) if score else context.free


def _family_by_pattern(context: Context) -> Family:
    for pattern in context.layout.class_scores:
        for family in families_in(_possible_scores(context), pattern) if pattern != BARE else ():
            scored = {column: label for column, label in family.items() if context.sample[column].fractional}
            if len(scored) > 1:
                return scored
    return {}


def _scored_family(context: Context) -> Family:
    if family := _family_by_pattern(context):
        return family
    if label_columns(context) or context.sample.is_headerless:
        return {}
    columns = _possible_scores(context)
    worded = [column for column in columns if meaning_of(column.name).kind == "probability"]
    return _by_differing_words(context, worded) or _by_differing_words(context, columns)


def expected_classes(context: Context) -> ExpectedClasses:
    return context.remembered(_expected_classes)


def _expected_classes(context: Context) -> ExpectedClasses:
    scored = set(map(label_key, scored_family(context).values()))
    predicted = {key for column in label_columns(context) for key in context.labels_in(column)}
    if scored and (not predicted or evidence.shares_classes(predicted, scored)):
        return ExpectedClasses(scored, are_all=not context.layout.truth_may_be_index)
    return ExpectedClasses(predicted, are_all=False)


def main_prediction(context: Context) -> Claim | None:
    """The labels or scores against which to try a column that may be the truth."""
    if labels := label_columns(context):
        return Claim("predicted", (labels[0],), "")
    if family := scored_family(context):
        return Claim("score", tuple(family), "", "columns", tuple(family.values()))
    columns = score_columns(context) or familiar_predictions(context)
    return Claim("score", (columns[0],), "") if columns else None


_UNSUITED, _POSSIBLE, _LIKELY = range(3)


def _suitability(context: Context, column: ColumnRef) -> int:
    values, expected = context.sample[column], expected_classes(context)
    if values.fractional or values.holds_score_vectors or not (keys := context.labels_in(column)):
        return _UNSUITED
    if not expected.keys:
        return _LIKELY if len(keys) == 2 else _POSSIBLE
    needed = len(keys) if expected.are_all else min(len(keys), len(expected.keys)) / 2
    if len(match_keys(keys, expected.keys)) < needed:
        return _UNSUITED
    # In a sorted file, the first rows of the truth are all alike.
    varies = len(keys) > 1 or context.sample.source_of(column).has_more
    return _LIKELY if varies and len(keys) <= 2 * max(len(expected.keys), 2) else _POSSIBLE


def best_suited(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    """Of these columns, those whose values best suit the predictions; none if none does."""
    ranks = {column: _suitability(context, column) for column in columns}
    best = max(ranks.values(), default=_UNSUITED)
    return [column for column in columns if ranks[column] == best != _UNSUITED]


def holds_scores_not_answers(context: Context, column: ColumnRef) -> bool:
    """A fraction among the classes makes a column one of scores, unless --abstain accounts for it."""
    values, abstain = context.sample[column], context.options.abstain
    holds_words = "unknown" in abstain and any(re.search(r"[^\W\d]{2}", key) for key in values.keys)
    if holds_words and not values.holds_lists and not values.keys.isdisjoint(context.classes):
        return False
    return evidence.holds_scores(values, context.classes | set(map(label_key, abstain)))
