"""From the claims that were upheld to Roles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.detect.column_rules import DATASETS, SEEDS, find_subject, pooled_column
from reportgen.read.detect.resolver import Resolution
from reportgen.read.detect.sample import Claim, ColumnSample, Context, Role, Sample, is_called
from reportgen.read.detect.unused import check_not_counts, unused_counts, unused_sentences
from reportgen.read.roles import LabelField, Requested, Roles, ScoreField
from reportgen.read.table import lists
from reportgen.read.table.blocks import Part
from reportgen.read.table.conditions import Requirement, parse_condition
from reportgen.read.table.labels import label_key
from reportgen.read.table.names import (
    ColumnRef,
    is_unnamed,
    name_key,
    show,
)
from reportgen.wording import listing, quote, typed

# The class names that Spark keeps for an indexed label. Its predictions are indices into them too.

_OWN_OUTPUT = ("prediction", "probability", "rawPrediction")


def _names_of(context: Context, column: ColumnRef) -> tuple[str, ...]:
    return tuple(context.sample.source_of(column).marked_labels.get(column.name, ()))


def _indices(names: tuple[str, ...]) -> set[str]:
    return set(map(str, range(len(names))))


def _was_indexed_into(context: Context, original: ColumnRef, marked: ColumnRef) -> bool:
    sample, names = context.sample, _names_of(context, marked)
    if original == marked or original.in_truth_file or marked.in_truth_file or not sample[original].categorical:
        return False
    keys = {str(index): label_key(name) for index, name in enumerate(names)}
    pairs = zip(sample[marked].row_keys(), sample[original].row_keys(), strict=True)
    return all(keys.get(index) == label for index, label in pairs if label)


def _names_for_indexed_truth(context: Context) -> tuple[str, ...]:
    """Gates and stored reports hold the indices, so names replace them only where the indices cannot be meant."""
    truth, options = context.truth, context.options
    names = _names_of(context, truth.column)
    if options.classes or options.class_name or not context.classes <= _indices(names):
        return ()
    keys = set(map(label_key, names))
    if options.positive is not None and label_key(options.positive) in keys - _indices(names):
        return names
    if truth.given or is_called(truth.column, context.layout.truth) or keys.isdisjoint(_indices(names)):
        return ()
    # The file has the same numbers with another meaning, and the user thinks in those.
    has_original = any(_was_indexed_into(context, column, truth.column) for column in context.free)
    return names if has_original else ()


def _names_for_original_truth(context: Context) -> tuple[str, ...]:
    """Where the truth is the column from which an indexed label was made."""
    for column in context.free:
        if (names := _names_of(context, column)) and _was_indexed_into(context, context.truth.column, column):
            return names
    return ()


def indexed_classes(context: Context, claim: Claim) -> tuple[str, ...]:
    """The classes, if the claim's labels or the places in its vectors are to be read as indices into them."""
    if _names_of(context, context.truth.column):
        return _names_for_indexed_truth(context)
    if claim.role != "truth" and is_called(claim.column, _OWN_OUTPUT) and not context.options.classes:
        return _names_for_original_truth(context)
    return ()


def _spark_notes(context: Context) -> list[str]:
    """What the indices stand for, where they stay the classes."""
    names = _names_of(context, context.truth.column)
    renamed = [(str(index), name) for index, name in enumerate(names) if str(index) != label_key(name)]
    if not renamed or context.options.class_name or _names_for_indexed_truth(context):
        return []
    meanings = listing((f"{index} is {quote(name)}" for index, name in renamed), 12)
    example = typed("--class-name", "=".join(renamed[0]))
    return [f"The classes are Spark's indices: {meanings}. To show the names, give {example} and so on."]


# Files whose rows are in different orders, and parts whose class columns differ

_MOST_COMPARED_COLUMNS = 50


def _are_keys_in_common(first: ColumnSample, second: ColumnSample) -> bool:
    if any(len(values.keys) <= len(values) / 2 for values in (first, second)):
        return False
    shared = len(first.keys & second.keys)
    # Two columns of numbers have a few in common by chance.
    return shared > (len(first.keys) / 2 if first.numeric else 0)


def check_same_order(context: Context) -> None:
    """Before a join by position: what else the two files share must agree row by row."""
    sample, rows = context.sample, context.sample.leading_rows
    own, theirs = (
        [column for column in columns if not sample[column].fractional][:_MOST_COMPARED_COLUMNS]
        for columns in (context.free, context.free_for_truth)
    )
    for first, second in product(own, theirs):
        alike = name_key(first.name) == name_key(second.name) or _are_keys_in_common(sample[first], sample[second])
        if alike and sample[first].row_keys()[:rows] != sample[second].row_keys()[:rows]:
            raise ReportError(
                f"{sample.source.name}: {show(first)} and {show(second)} differ row by row, so the files may be in "
                "different orders. Name one id column of both with --id, or give --id none to join by position."
            )


def check_later_parts(sample: Sample, claim: Claim) -> None:
    """The first part's header names the classes, so a further class in a later part would be lost."""
    source = sample.source_of(claim.column)
    before, _, after = claim.column.name.rpartition(claim.classes[0])
    for part in source.parts[1:]:
        further = [name for name in part.header if name not in source.sample.columns]
        further = [name for name in further if name.startswith(before) and name.endswith(after)]
        if further and (before or after or _sums_change(part, claim.columns, further)):
            raise ReportError(
                f"{part.name} has the class column {quote(further[0])}, which {source.parts[0].name} lacks. Give "
                "every part a column for each class; for several models, use `reportgen batch`."
            )


def _sums_change(part: Part, columns: Sequence[ColumnRef], further: list[str]) -> bool:
    """Where columns have the classes' bare names, only their values tell a further class from a feature."""
    names = [column.name for column in columns]
    block = next(part.blocks(names + further), None) if set(names) <= set(part.header) else None
    if block is None or not any(ColumnSample(block, name).probabilities for name in further):
        return False
    sums = np.sum([ColumnSample(block, name).numbers for name in names], axis=0)
    return bool((sums < 0.97).any())


# Roles

_MOST_PARAMETER_VALUES = 100
_REPEATS_OF_SEQUENCES = 0.15  # of all items


def _vector_names(size: int, column: ColumnRef, options: ReadingOptions) -> tuple[str, ...]:
    if options.classes and len(options.classes) != size:
        raise ReportError(
            f"--classes names {len(options.classes)} classes, but {show(column)} holds {size} values "
            "per row. Name one class for each, in order."
        )
    return options.classes or tuple(map(str, range(size)))


def _label_field(context: Context, claim: Claim) -> LabelField:
    """How a claim's columns store their labels."""
    if context.of_numbers:
        return LabelField("mark" if context.options.correct else "number", claim.columns)
    if claim.shape == "columns":
        return LabelField("columns", claim.columns, claim.classes)
    if not context.holds_lists(claim.column):
        return LabelField("single", claim.columns, indexed=indexed_classes(context, claim))
    values = context.sample[claim.column]
    items = lists.label_lists(values.block, values.name, context.options.label_separator)
    assert items.owners is not None and items.absent is not None
    sizes = set(np.bincount(items.owners, minlength=len(items.absent))[~items.absent].tolist())
    are_flags = set(map(label_key, items.spellings)) <= {"0", "1"}
    if are_flags and len(sizes) == 1 and max(sizes) > 1:
        return LabelField("vector", claim.columns, _vector_names(max(sizes), claim.column, context.options))
    # A set names no label twice.
    repeats = len(items.codes) - len(np.unique(items.owners * len(items.spellings) + items.codes))
    if repeats > max(2, _REPEATS_OF_SEQUENCES * len(items.codes)) and not context.options.pool:
        raise ReportError(
            f"{context.sample.source_of(claim.column).name}: the lists in {show(claim.column)} repeat their labels, so "
            "they look like sequences with a tag for each token. Save one row for each token, and give its sentence "
            "to --cluster; or give --pool to read each list as a set of labels."
        )
    return LabelField("list", claim.columns)


def _score_field(context: Context, claim: Claim) -> ScoreField:
    if claim.shape in ("columns", "top"):
        return ScoreField(claim.shape, claim.columns, claim.classes, claim.given)
    values = context.sample[claim.column]
    if not values.holds_lists:
        return ScoreField("lone", claim.columns, claim.classes, claim.given)
    size = len(lists.vectors(values.block, values.name))
    if size == 1:
        return ScoreField("vector", claim.columns, (), claim.given)
    names = indexed_classes(context, claim) or claim.classes
    if len(names) != size:
        names = _vector_names(size, claim.column, context.options)
    return ScoreField("vector", claim.columns, names, claim.given)


def _with_picked(roles: Roles, context: Context) -> Roles:
    """An analysis that picks its own columns may go by the roles of all the others."""
    for request in context.options.columns:
        if request.pick:
            columns, notes = request.pick(context, roles)
            picked = (Requested(request, (column,), form) for column, form in columns)
            roles = replace(roles, requested=(*roles.requested, *picked), notes=(*roles.notes, *notes))
    return roles


def _condition(sample: Sample, given: str, option: str) -> tuple[ColumnRef, Requirement]:
    names = (column.name for column in (*sample.own_columns, *sample.truth_file_columns))
    name, requirement = parse_condition(given, names)
    return sample.named(name, option), requirement


def _column(context: Context, role: Role, in_truth_file: bool | None = None) -> ColumnRef | None:
    claim = context.holder(role)
    columns = claim.columns if claim else ()
    return next((column for column in columns if in_truth_file in (None, column.in_truth_file)), None)


def _unnamed(columns: list[ColumnRef]) -> ColumnRef | None:
    return next((column for column in columns if is_unnamed(column.name)), None)


def matches_by_position(context: Context) -> bool:
    return context.options.id is None and _column(context, "id", in_truth_file=False) is None


def _indexes(context: Context, compared: bool) -> tuple[ColumnRef | None, ColumnRef | None]:
    """Without an id, the columns of the two files that may still show a difference in order."""
    sample = context.sample
    if not matches_by_position(context):
        return None, None
    if sample.truth_source:
        return _unnamed(sample.own_columns), _unnamed(sample.truth_file_columns)
    if not compared:
        return None, None
    texts = (column for column in context.free if sample[column].unique and not sample[column].numeric)
    return _unnamed(sample.own_columns) or next(texts, None), None


def _stacking(context: Context, noticed: set[ColumnRef]) -> tuple[ColumnRef, ...]:
    if context.options.pool:
        return ()
    columns = (claim.column for claim in context.upheld if claim.role == "stacking")
    return tuple(column for column in columns if column not in noticed)


def _parameters(context: Context, noticed: set[ColumnRef]) -> tuple[ColumnRef, ...]:
    if context.options.pool or not context.layout.others_are_parameters or not context.holder("id"):
        return ()
    columns = (column for column in context.free if column not in noticed)
    return tuple(column for column in columns if len(context.sample[column].spellings) <= _MOST_PARAMETER_VALUES)


def roles_of(resolution: Resolution, compared: bool = False) -> Roles:
    context = resolution.context
    sample, options = context.sample, context.options
    predicted, score = context.holder("predicted"), context.holder("score")
    named = (request for request in options.columns if not request.pick)
    requested = tuple(Requested(each, columns, each.form) for each in named for columns in sample.requested(each))
    where = tuple(_condition(sample, given, "--where") for given in options.where)
    # Whoever slices or filters by a column knows that it has several values.
    noticed = {column for each in requested if each.form in ("groups", "protected") for column in each.columns}
    noticed |= {column for column, wanted in where if wanted.operator == "="}
    cluster = None if options.cluster is None else sample.named(options.cluster, "--cluster")
    index, truth_index = _indexes(context, compared)
    roles = Roles(
        layout=context.layout,
        truth=_label_field(context, context.truth),
        predicted=_label_field(context, predicted) if predicted else None,
        score=_score_field(context, score) if score else None,
        id=_column(context, "id", in_truth_file=False),
        id_is_named=options.id is not None,
        truth_id=_column(context, "id", in_truth_file=True),
        index=index,
        truth_index=truth_index,
        weight=_column(context, "weight"),
        count=_column(context, "count"),
        fold=_column(context, "fold"),
        cluster=cluster,
        subject=None if cluster else find_subject(context),
        requested=requested,
        repeat=_column(context, "repeat"),
        where=where,
        excluded=tuple(_condition(sample, given, "--reference-where") for given in options.reference_where),
        seed=None if options.repeat else pooled_column(context, SEEDS, {*noticed, cluster}),
        dataset=pooled_column(context, DATASETS, {*noticed, cluster}),
        stacking=_stacking(context, noticed),
        parameters=_parameters(context, noticed),
        notes=(*(claim.note for claim in context.upheld if claim.note), *_spark_notes(context)),
        cautions=(*(claim.caution for claim in context.upheld if claim.caution), *unused_counts(context)),
        unused=tuple(unused_sentences(context)),
        truth_may_be_prediction=resolution.truth_may_be_prediction,
        has_truth=not sample.source.lacks_truth,
    )
    roles = _with_picked(roles, context)
    _check_columns(roles, sample)
    if not (options.pool or options.count or roles.count or roles.weight):
        check_not_counts(context)
    return roles


def _check_columns(roles: Roles, sample: Sample) -> None:
    if roles.predicted and roles.predicted.columns == roles.truth.columns:
        raise ReportError("--truth and --predicted name the same column. Give each its own.")
    for source, in_truth_file in ((sample.source, False), (sample.truth_source, True)):
        names = roles.needed_names(in_truth_file)
        for part in source.parts if source else ():
            times = Counter(part.header)
            if twice := [name for name in names if times[name] > 1 and name]:
                raise ReportError(
                    f"{part.name} has {times[twice[0]]} columns named {quote(twice[0])}, and the report needs "
                    "that column. Rename or delete all but one."
                )
            if absent := [name for name in names if not times[name]]:
                raise ReportError(
                    f"{part.name} lacks the column {quote(absent[0])}, which the first part has. A folder must "
                    "hold the parts of one table; for several models, use `reportgen batch`."
                )
