"""Families of columns, one for each class, such as p_cat and p_dog."""

import re
from collections.abc import Iterable, Iterator

from reportgen.inputs.detect.claims import Context
from reportgen.inputs.detect.evidence import CLOSELY, LOOSELY, share_summing_to_one, sums_to_one
from reportgen.inputs.detect.layouts import BARE, LABEL_PREDICTIONS, captured, surroundings
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.detect.words import may_precede_class_number, meaning_of
from reportgen.inputs.table.labels import label_key, loose_key, match_keys
from reportgen.inputs.table.names import ColumnRef, name_key, word_spans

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
