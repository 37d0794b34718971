"""Cells that hold several values: score vectors and lists of labels."""

import ast
import json
import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.table import cells
from reportgen.inputs.table.cells import Labels
from reportgen.inputs.table.labels import MISSING_WORDS, label_key, tidy
from reportgen.inputs.table.table import Block, Column, filled, take, to_numpy
from reportgen.predictions import Array
from reportgen.wording import quote

# A list; or a tuple or set of numbers or of quoted names.
_BRACKETED = r"""(?s)^\s*((array\(|tensor\()?\[.*\]\)?|\((['"].*|[-\d.]+,[-\d.,e ]*)?\)|\{[^:]*\}|set\(\))\s*$"""
_QUOTED_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def holds_lists(column: Column) -> bool:
    column = cells.plain(column)
    if not cells.is_text(column):
        return bool(pa.types.is_nested(column.type))
    present = cells.matches(column, r"\S")
    # Class names such as [0, 10) or [unk] are not lists unless most cells look so.
    return bool(present.any() and cells.matches(column, _BRACKETED)[present].mean() > 0.9)


def is_spark_vector(keys: Collection[str]) -> bool:
    return "values" in keys and set(keys) <= {"type", "size", "indices", "values"}


def _spark_vector(vector: dict[str, Any] | None) -> list[float] | None:
    if vector is None or vector.get("type", 1) == 1:
        return None if vector is None else vector["values"]
    dense = [0.0] * vector["size"]
    for index, value in zip(vector["indices"], vector["values"], strict=True):
        dense[index] = value
    return dense


def vectors(block: Block, name: str, size: int | None = None) -> Array:
    """A vector per row, as (items, rows). A row without one is NaN throughout."""
    column = cells.plain(block.columns[name])
    if pa.types.is_struct(column.type):
        if column.type.get_field_index("values") < 0:
            raise ReportError(f"{block.cell(name, 0)} holds an object, not a vector. Save one column per class.")
        column = pa.array(map(_spark_vector, column.to_pylist()), pa.list_(pa.float64()))
    if cells.is_list(column):
        present = np.flatnonzero(to_numpy(column.is_valid()))
        column = take(column, present) if len(present) < len(column) else column
    else:
        text = cells.as_text(column)
        cells.check_length(block, name, text, limits.CELL_CHARACTERS)
        if (cut := cells.matches(text, r"\.\.\.|…")).any():
            raise ReportError(
                f"{block.cell(name, int(cut.argmax()))}: the vector holds '...', so values were lost when it "
                "was printed. Save it as Parquet, or as one column per class."
            )
        text = pc.replace_substring_regex(text, r"(np\.float\d+|array|tensor)\(|[\[\](),;]", " ")
        present = np.flatnonzero(cells.matches(text, r"[^\sNAnaul]"))
        column = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(take(text, present)))
    lengths = filled(pc.list_value_length(column), 0)
    size = size or int(lengths[0] if len(lengths) else 1)
    if (wrong := lengths != size).any():
        raise ReportError(
            f"{block.cell(name, int(present[wrong.argmax()]))} has {lengths[wrong.argmax()]} values where the "
            f"first row has {size}. Every row needs one value for each class."
        )
    owners = np.broadcast_to(present[:, None], (len(present), size)).flat
    matrix = np.full((size, len(block)), np.nan)
    matrix[:, present] = cells.numbers(block, name, None, column.flatten(), owners).reshape(-1, size).T
    return matrix


def _items(cell: str, separator: str | None) -> list[str] | None:
    """The labels in one cell of text; None if it is missing."""
    text = cell.strip()
    if separator is not None:
        return [item for item in text.split(separator) if item.strip()]
    if not text or text.casefold() in MISSING_WORDS:
        return None
    inner = re.sub(r"^(set\(|[\[({])|[\])}]$", "", text)
    if quoted := _QUOTED_ITEM.findall(inner):
        return [json.loads(item) if item[0] == '"' else ast.literal_eval(item) for item in quoted]
    return [
        item
        for item in (inner.split(",") if "," in inner or re.search("[^-\\d.\\s]", inner) else inner.split())
        if item.strip()
    ]


def label_lists(block: Block, name: str, separator: str | None) -> Labels:
    column = cells.plain(block.columns[name])
    if not cells.is_list(column):
        codes, values = cells.distinct(column)
        try:
            parsed = [_items(cell or "", separator) for cell in cells.as_text(values).to_pylist()]
        except (ValueError, SyntaxError):
            raise ReportError(f"{block.column(name)} holds a list that cannot be read. Write lists as JSON.") from None
        column = take(pa.array(parsed, pa.list_(pa.string())), codes)
    items = cells.labels(block, name, column.flatten())
    owners = np.repeat(np.arange(len(block)), filled(pc.list_value_length(column), 0))
    return Labels(items.codes, items.spellings, owners, ~to_numpy(column.is_valid()))


def indicator(block: Block, name: str) -> Array:
    """A column of 0 and 1, true and false or yes and no, as numbers; NaN where missing."""
    found = cells.labels(block, name)
    meanings = {"1": 1.0, "yes": 1.0, "0": 0.0, "no": 0.0} | dict.fromkeys([*MISSING_WORDS, ""], np.nan)
    values = np.array([meanings.get(label_key(spelling).casefold(), -1.0) for spelling in found.spellings])[found.codes]
    if (values < 0).any():
        row = int((values < 0).argmax())
        raise ReportError(
            f"{block.cell(name, row)}: {quote(tidy(found.spellings[found.codes[row]]))} is not 0 or 1. "
            "A label's own column says only whether each row has it."
        )
    return values


def indicated(matrix: Array, names: list[str], block: Block, column: str) -> Labels:
    """Labels from a (labels, rows) matrix of 0, 1 and NaN."""
    if (wrong := (np.nan_to_num(matrix) != (matrix == 1)).any(axis=0)).any():
        raise ReportError(f"{block.cell(column, int(wrong.argmax()))} holds values other than 0 and 1. Mend the cell.")
    owners, codes = np.nonzero(matrix.T == 1)
    return Labels(codes, names, owners, np.any(np.isnan(matrix), axis=0))
