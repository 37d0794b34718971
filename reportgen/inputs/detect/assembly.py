"""From the claims that were upheld, and the options that only name columns, to Roles."""

from collections import Counter
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect import pooled, spark
from reportgen.inputs.detect.claims import Claim, Context, Role
from reportgen.inputs.detect.resolver import Resolution
from reportgen.inputs.detect.roles import LabelField, Roles, ScoreField, show
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.detect.scanning import scanned_columns
from reportgen.inputs.detect.subjects import find_subject
from reportgen.inputs.detect.unused import unused_sentences
from reportgen.inputs.table import lists
from reportgen.inputs.table.conditions import Requirement, parse_condition
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.names import ColumnRef, is_unnamed
from reportgen.options import ReadingOptions
from reportgen.wording import quote

_MOST_PARAMETER_VALUES = 100


def _vector_names(size: int, column: ColumnRef, options: ReadingOptions) -> tuple[str, ...]:
    if options.classes and len(options.classes) != size:
        raise ReportError(
            f"--classes names {len(options.classes)} classes, but {show(column)} holds {size} values "
            "per row. Name one class for each, in order."
        )
    return options.classes or tuple(map(str, range(size)))


def _label_field(context: Context, claim: Claim) -> LabelField:
    """How a claim's columns store their labels."""
    if claim.shape == "columns":
        return LabelField("columns", claim.columns, claim.classes)
    if not context.holds_lists(claim.column):
        return LabelField("single", claim.columns, indexed=spark.indexed_classes(context, claim))
    values = context.sample[claim.column]
    items = lists.label_lists(values.block, values.name, context.options.label_separator)
    assert items.owners is not None and items.absent is not None
    sizes = set(np.bincount(items.owners, minlength=len(items.absent))[~items.absent].tolist())
    are_flags = set(map(label_key, items.spellings)) <= {"0", "1"}
    if are_flags and len(sizes) == 1 and max(sizes) > 1:
        return LabelField("vector", claim.columns, _vector_names(max(sizes), claim.column, context.options))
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
    names = spark.indexed_classes(context, claim) or claim.classes
    if len(names) != size:
        names = _vector_names(size, claim.column, context.options)
    return ScoreField("vector", claim.columns, names, claim.given)


def _slices(context: Context) -> tuple[tuple[ColumnRef, ...], ...]:
    """A slice by the same columns as a protected one is that one."""
    protected = {frozenset(columns): columns for columns in reversed(_protected(context))}
    given = (context.sample.intersected(each, "--slice") for each in context.options.slice)
    return tuple(
        dict.fromkeys(protected.get(frozenset(columns), columns) for columns in (*given, *_protected(context)))
    )


def _protected(context: Context) -> tuple[tuple[ColumnRef, ...], ...]:
    return tuple(claim.columns for claim in context.upheld if claim.role == "protected")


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


def _stacking(context: Context, settled: set[ColumnRef]) -> tuple[ColumnRef, ...]:
    if context.options.pool:
        return ()
    columns = (claim.column for claim in context.upheld if claim.role == "stacking")
    return tuple(column for column in columns if column not in settled)


def _parameters(context: Context, settled: set[ColumnRef]) -> tuple[ColumnRef, ...]:
    if context.options.pool or not context.layout.others_are_parameters or not context.holder("id"):
        return ()
    columns = (column for column in context.free if column not in settled)
    return tuple(column for column in columns if len(context.sample[column].spellings) <= _MOST_PARAMETER_VALUES)


def roles_of(resolution: Resolution, compared: bool = False) -> Roles:
    context = resolution.context
    sample, options = context.sample, context.options
    predicted, score = context.holder("predicted"), context.holder("score")
    slices = _slices(context)
    where = tuple(_condition(sample, given, "--where") for given in options.where)
    # Whoever slices or filters by a column knows that it has several values.
    settled = {column for columns in slices for column in columns}
    settled |= {column for column, wanted in where if wanted.operator == "="}
    cluster = None if options.cluster is None else sample.named(options.cluster, "--cluster")
    index, truth_index = _indexes(context, compared)
    roles = Roles(
        layout=context.layout,
        truth=_label_field(context, context.truth),
        predicted=_label_field(context, predicted) if predicted else None,
        score=_score_field(context, score) if score else None,
        id=_column(context, "id", in_truth_file=False),
        truth_id=_column(context, "id", in_truth_file=True),
        index=index,
        truth_index=truth_index,
        weight=_column(context, "weight"),
        fold=_column(context, "fold"),
        cluster=cluster,
        subject=None if cluster else find_subject(context),
        slices=slices,
        protected=_protected(context),
        grade=_column(context, "grade"),
        time=_column(context, "time"),
        repeat=_column(context, "repeat"),
        where=where,
        excluded=tuple(_condition(sample, given, "--reference-where") for given in options.reference_where),
        seed=None if options.repeat else pooled.pooled_column(context, pooled.SEEDS, {*settled, cluster}),
        dataset=pooled.pooled_column(context, pooled.DATASETS, {*settled, cluster}),
        shown=tuple(sample.named(name, "--show") for name in options.show),
        stacking=_stacking(context, settled),
        parameters=_parameters(context, settled),
        notes=(*(claim.note for claim in context.upheld if claim.note), *spark.notes(context)),
        cautions=tuple(claim.caution for claim in context.upheld if claim.caution),
        unused=tuple(unused_sentences(context)),
        truth_may_be_prediction=resolution.truth_may_be_prediction,
        has_truth=not sample.source.lacks_truth,
    )
    if options.scan:
        scanned, notes = scanned_columns(context, roles)
        roles = replace(roles, scanned=scanned, notes=(*roles.notes, *notes))
    _check_columns(roles, sample)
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
