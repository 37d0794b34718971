"""Rows that have only a mark. They are read as predictions whose truth is full marks.

A tool's log needs no option: it stands for those that name its own mark, id and clusters.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.functions import is_a_loss
from reportgen.options import NO_COLUMN, ReadingOptions, flag
from reportgen.read.roles import Requested, Roles
from reportgen.read.survey.raw_rows import chosen_rows
from reportgen.read.table import cells
from reportgen.read.table.blocks import Source, with_column
from reportgen.read.table.conditions import parse_condition
from reportgen.read.table.names import ColumnRef
from reportgen.records import ErroredSamples
from reportgen.wording import listing, may_be_personal, quote, typed

FULL_MARKS = "(full marks)"
QUESTION = "question"
_OF_PREDICTIONS = ("truth", "predicted", "task")
_ERRORED = "errored"
_NAMED = 10


@dataclass(frozen=True)
class Log:
    tool: str
    signature: frozenset[str]
    id: str
    question: str  # ids are mostly positions, and this shows whether two logs asked the same there
    marks: str | None  # the column, or the object whose fields they are; None for any number beside the signature
    models: str | None = None  # the column that tells several apart
    cluster: str | None = None  # the question, where it is asked several times
    repeats: str | None = None  # a column that is there only if questions are asked several times


# formats/logs.py makes the tables of the last two.
_LOGS = (
    Log(
        "lm-evaluation-harness",
        frozenset({"doc_id", "target", "resps", "filtered_resps"}),
        id="doc_id",
        question="doc_hash",
        marks=None,
        models="filter",
    ),
    Log(
        "Inspect",
        frozenset({"sample", "id", "scores", _ERRORED}),
        id="sample",
        question="input",
        marks="scores",
        cluster="id",
        repeats="epoch",
    ),
    Log(
        "promptfoo",
        frozenset({"testIdx", "success", _ERRORED}),
        id="testIdx",
        question="vars_hash",
        marks="success",
        models="model",
        cluster="test",
        repeats="test",
    ),
)


def log_of(source: Source) -> Log | None:
    stored = {name.partition(".")[0] for name in source.header}
    return next((log for log in _LOGS if log.signature <= stored), None)


def _holds_marks(source: Source, name: str) -> bool:
    try:
        return bool(cells.marks(source.sample, name, None).codes.any())
    except ReportError:
        return False


def _own_mark(source: Source, log: Log) -> str:
    if log.marks is None:
        kinds = {name: column.type for name, column in source.sample.columns.items()}
        named = [name for name in kinds if name not in (*log.signature, *source.nested)]
        named = [name for name in named if pa.types.is_primitive(kinds[name])]
    else:
        named = [name for name in source.header if name.partition(".")[0] == log.marks]
    # A word error rate lies between 0 and 1 too, and would turn every verdict round.
    marks = [name for name in named if not is_a_loss(name.replace(".", "_")) and _holds_marks(source, name)]
    if len(marks) == 1:
        return marks[0]
    if marks:
        raise ReportError(
            f"{source.name} has several marks: {listing(map(quote, marks), 8)}. Choose one, as in "
            f"{typed('--correct', marks[0])}."
        )
    raise ReportError(
        f"{source.name} is a log of {log.tool}, but has no mark for each row, from 0 for wrong to 1 for right, and "
        "reportgen grades no answers. To judge them as classes, name their columns with --truth and --predicted."
    )


def _of_repeats(source: Source, log: Log, mark: str, options: ReadingOptions, is_baseline: bool) -> dict[str, Any]:
    """Where questions are asked several times, each is a cluster, unless --where picks one asking."""
    conditions = (parse_condition(given, source.header) for given in options.where)
    picks = [wanted.operator for name, wanted in conditions if source.find(name) == log.repeats]
    if picks == ["="]:
        return {}
    if picks or is_baseline:  # pairing gives a baseline the model's weights
        return {"cluster": log.cluster}
    return {"cluster": log.cluster, "weight": source.find(f"weight.{mark.partition('.')[2]}")}


def _implied(source: Source, log: Log, options: ReadingOptions, is_baseline: bool) -> dict[str, Any]:
    mark = options.correct or _own_mark(source, log)
    mark = source.find(mark) or source.find(f"{log.marks}.{mark}") or mark
    repeats_are_runs = options.repeat is not None and options.repeat == log.repeats
    implied = {"id": log.cluster if repeats_are_runs else log.id}
    if log.repeats in source.header and options.repeat is None:
        implied |= _of_repeats(source, log, mark, options, is_baseline)
    unstated = {name: column for name, column in implied.items() if getattr(options, name) is None}
    return unstated | {"correct": mark, "drop_missing": True}


def _stated(options: ReadingOptions) -> list[str]:
    given = [name for name in _OF_PREDICTIONS if getattr(options, name) is not None]
    return [name for name in given if (name, getattr(options, name)) != ("predicted", NO_COLUMN)]


def as_graded(source: Source, options: ReadingOptions, is_baseline: bool) -> tuple[Source, ReadingOptions]:
    """Both stay as they are unless the rows are graded."""
    stated = _stated(options)
    if options.correct and stated:
        raise ReportError(f"With --correct each row has only its mark, so {flag(stated[0])} has no meaning. Drop one.")
    if not stated and (log := log_of(source)):
        options = options.having(**_implied(source, log, options, is_baseline))
    if options.correct is None:
        return source, options
    if source.find(options.correct) is None:
        raise source.missing(options.correct, "--correct")
    return with_column(source, FULL_MARKS, ["1"] * len(source.parts)), options


def with_log_roles(roles: Roles, source: Source, given: ReadingOptions) -> Roles:
    """`given` are the user's own options. An id that they name is printed, and trusted to match two logs."""
    log = log_of(source)
    if log is None or not roles.are_marks or given.id is not None:
        return roles
    questions = [log.question] if all(log.question in part.header for part in source.parts) else []
    asked = (Requested(ColumnRequest(QUESTION, (name,), "texts"), (ColumnRef(name),), "texts") for name in questions)
    return replace(roles, id_is_named=False, requested=(*roles.requested, *asked))


def errored_samples(source: Source, roles: Roles, options: ReadingOptions) -> ErroredSamples | None:
    """Of a log: the chosen rows for which the tool reports an error, or has no mark."""
    log = log_of(source)
    if log is None or roles.predicted is None or not roles.are_marks:
        return None
    mark, has_flag = roles.predicted.columns[0].name, _ERRORED in log.signature
    needed = {log.id, *roles.needed_names(), *([_ERRORED] if has_flag else [])}
    rows, without_mark, ids = 0, 0, list[str]()
    for block in source.blocks(list(needed)):
        block = block.take(np.flatnonzero(chosen_rows(block, roles, options)))
        errored = unmarked = np.isnan(cells.marks(block, mark, options.decimal).values)
        if has_flag:
            errored = unmarked | (cells.marks(block, _ERRORED, None).values == 1)
        rows, without_mark = rows + int(errored.sum()), without_mark + int(unmarked.sum())
        block = block.take(np.flatnonzero(errored)[: _NAMED - len(ids)])
        for name, number in zip(cells.as_text(block.columns[log.id]).to_pylist(), block.origin.numbers, strict=True):
            ids.append(f"{block.origin.unit} {number}" if may_be_personal(str(name)) else str(name))
    return ErroredSamples(rows=rows, unmarked=without_mark, ids=ids) if rows else None
