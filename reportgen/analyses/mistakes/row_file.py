"""--rows: every row's result, written block by block."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.analyses.outcomes import NO_ANSWER, changed_by, confidence, first_copies, is_right, label_doubt
from reportgen.analyses.study import Study
from reportgen.read.dataset import Dataset
from reportgen.read.survey.reader import Progress
from reportgen.render.tables import inert
from reportgen.rows import Array, Problem, RowNames, Rows
from reportgen.workers import ahead

_DECIMALS = 12  # 1 − 0.9 is then 0.1
# What `inert` may change: anything but plain ASCII, and a start like a formula's.
_MAY_ACT = r"[^ -~]|^ *[=+\-@]"


def _labels(codes: Array, problem: Problem) -> pa.Array:
    if not problem.classes:
        return pa.array(codes)
    if problem.task != "multilabel":
        return pa.DictionaryArray.from_arrays(codes.astype(np.int32), pa.array([*problem.classes, NO_ANSWER]))
    ends = np.append(0, np.cumsum(codes.sum(axis=0))).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(ends, pa.array(problem.classes).take(np.nonzero(codes.T)[1])), "; ")


def _figures(values: Array) -> pa.Array:
    return pa.array(values.round(_DECIMALS) + 0.0, mask=np.isnan(values))


def _results(rows: Rows, problem: Problem) -> dict[str, Any]:
    """With several labels to a row, its figures are those of its least sure label, and of its most doubted."""
    if problem.task == "graded":
        return {"correct": is_right(rows)} if problem.pass_or_fail else {"grade": rows.predicted}
    columns = {"truth": _labels(rows.truth, problem)}
    if rows.predicted is not None:
        columns["predicted"] = _labels(rows.predicted, problem)
    if problem.task == "regression":
        return columns | {"error": rows.predicted - rows.truth}
    if (sureness := confidence(rows, problem)) is not None:
        columns["confidence"] = _figures(np.atleast_2d(sureness).min(axis=0))
    elif rows.scores is not None and len(rows.scores) == 1:
        columns["score"] = problem.in_users_units(rows.scores[0])
    if rows.predicted is not None:
        columns["correct"] = is_right(rows)
    if (doubt := label_doubt(rows, problem)) is not None:
        columns["label_doubt"] = _figures(np.atleast_2d(doubt).max(axis=0))
    return columns


def _blocks(study: Study, dataset: Dataset, progress: Progress) -> Iterator[tuple[Rows, RowNames]]:
    if study.rows is not None:
        yield from study.rows.blocks()
        return
    for done, reader in enumerate(dataset.readers, 1):
        yield from reader.predictions(dataset.codebook)
        progress("Writing rows", done / len(dataset.readers))


def _tables(study: Study, dataset: Dataset, progress: Progress) -> Iterator[pa.Table]:
    changed = changed_by(study)
    change = changed.among(study.model) if changed else None
    start, last_line = 0, None
    for rows, names in _blocks(study, dataset, progress):
        columns = {"row": names.all_names(), **_results(rows, study.problem)}
        if change is not None:
            own = change[start : start + len(rows)]
            columns["change"] = pa.array(["broken", None, "fixed"]).take(own + 1)
        for name, column in names.columns_of("show").items():
            while name in columns:
                name = f"shown_{name}"
            columns[name] = column.cast(pa.string())
        table, start = pa.table(columns), start + len(rows)
        if study.problem.counted:
            is_new = first_copies(names)
            is_new[0] = names.line(0) != last_line
            table, last_line = table.filter(is_new), names.line(len(rows) - 1)
        yield table


def _inert_texts(texts: pa.Array) -> pa.Array:
    """Only the cells that may need it pass through Python."""
    may_act = pc.match_substring_regex(texts, _MAY_ACT).fill_null(False)
    if not may_act.true_count:
        return texts
    changed = pa.array(map(inert, texts.filter(may_act).to_pylist()), texts.type)
    return pc.replace_with_mask(texts, may_act, changed)


def _as_written(table: pa.Table, is_csv: bool) -> pa.Table:
    """A table with plain text in place of codes; for a spreadsheet, text that it will not run."""
    safe = _inert_texts if is_csv else lambda texts: texts
    columns = []
    for chunks in table.columns:
        column = chunks.combine_chunks()
        if pa.types.is_dictionary(column.type):
            column = safe(column.dictionary).take(column.indices)
        elif pa.types.is_string(column.type):
            column = safe(column)
        columns.append(column)
    return pa.table(columns, list(map(inert, table.column_names)) if is_csv else table.column_names)


def write_rows(file: IO[bytes], target: Path, study: Study, dataset: Dataset, progress: Progress) -> None:
    from pyarrow import csv, parquet

    is_csv = target.suffix.lower() == ".csv"
    tables = ahead(_as_written(table, is_csv) for table in _tables(study, dataset, progress))
    first = next(tables)
    with (csv.CSVWriter if is_csv else parquet.ParquetWriter)(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
