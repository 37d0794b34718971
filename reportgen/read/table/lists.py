"""Cells that hold several values: score vectors, and lists of labels as Python, JSON, NumPy or a person writes them."""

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
from reportgen.json_text import encodable
from reportgen.read.table import cells
from reportgen.read.table.blocks import Block, Column, filled
from reportgen.read.table.cells import Labels
from reportgen.read.table.labels import MISSING_WORDS, label_key, tidy
from reportgen.rows import Array
from reportgen.wording import quote

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BRACKETS = re.compile(r"(?:array\(|tensor\()\[(.*)\](?:, dtype=[^()]*)?\)|\[(.*)\]|\((.*)\)|\{(.*)\}|set\(()\)", re.S)
# A quote counts only where it wraps a whole item, so the one in men's is a letter.
_ITEM = re.compile(
    rf"""[\s,]*+(?:
        np\.\w+\((?P<numpy>{_QUOTED}|[^()]*+)\)(?=[\s,]|$)
        | (?P<quoted>{_QUOTED})(?=\s*+(?:,|$)|\s++['"])
        | (?P<bare>[^,]++)
    )""",
    re.S | re.X,
)
_SPACED_NUMBERS = re.compile(r"[-\d.\s]+")


class UnreadableList(Exception):
    """Carries the reason."""


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    try:
        return encodable(json.loads(item) if item[0] == '"' else ast.literal_eval(item))
    except (ValueError, SyntaxError):
        raise UnreadableList("has a backslash that starts no escape") from None


def _label(item: re.Match[str]) -> str:
    if item["bare"] is None:
        text = item["quoted"] or item["numpy"]
        return _unquoted(text) if re.fullmatch(_QUOTED, text, re.S) else text
    label = item["bare"].strip()
    if "..." in label.split() or label == "…":
        raise UnreadableList("holds '...', so labels were lost when it was printed")
    if label[0] in "'\"" and label[0] not in label[1:] and not label[1:2].isdigit():  # '90s is a label
        raise UnreadableList("has a quote that is not closed")
    return label


def labels_in(cell: str, separator: str | None) -> list[str] | None:
    """None if the cell is missing. A cell without brackets is a list all the same."""
    text = cell.strip()
    if separator is not None:
        return [item for item in text.split(separator) if item.strip()]
    if not text or text.casefold() in MISSING_WORDS:
        return None
    if brackets := _BRACKETS.fullmatch(text):
        text = brackets[brackets.lastindex or 0]
    elif text.startswith("[") and "]" not in text:
        raise UnreadableList("has a bracket that is not closed")
    if _SPACED_NUMBERS.fullmatch(text):
        return text.split()
    labels, position = [], 0
    while item := _ITEM.match(text, position):
        labels.append(_label(item))
        position = item.end()
    return labels


# A list; or a tuple or set of numbers or of quoted names.
_BRACKETED = r"""(?s)^\s*((array\(|tensor\()?\[.*\]\)?|\((['"].*|[-\d.]+,[-\d.,e ]*)?\)|\{[^:]*\}|set\(\))\s*$"""
_OF_QUOTED_NAMES = r"""^\s*\[['"]"""
_FEWEST_LISTS = 0.02  # of a column's cells; fewer are stray answers


def holds_lists(column: Column) -> bool:
    if not cells.is_text(column):
        return bool(pa.types.is_nested(column.type))
    present, bracketed = cells.matches(column, r"\S"), cells.matches(column, _BRACKETED)
    # Class names such as [0, 10) or [unk] are not lists unless most cells look so.
    if bracketed.sum() > 0.9 * present.sum():
        return True
    enough = max(_FEWEST_LISTS * present.sum(), 1)
    return bool(bracketed.sum() >= enough and _lists_among_bare_cells(column, bracketed) >= enough)


def _lists_among_bare_cells(column: Column, bracketed: Array) -> int:
    """Bracketed cells whose items are quoted, or are what other cells hold without brackets."""
    bare = {tidy(cell or "") for cell in pc.unique(column.take(np.flatnonzero(~bracketed))).to_pylist()}

    def holds_bare_labels(cell: str) -> bool:
        try:
            items = labels_in(cell, None) or []
        except UnreadableList:
            return False
        return len(items) > 1 and bare.issuperset(map(tidy, items))

    candidates = column.take(np.flatnonzero(bracketed))
    quoted = cells.matches(candidates, _OF_QUOTED_NAMES)
    return sum(
        bool(is_quoted) or holds_bare_labels(c) for c, is_quoted in zip(candidates.to_pylist(), quoted, strict=True)
    )


def is_spark_vector(keys: Collection[str]) -> bool:
    return "values" in keys and set(keys) <= {"type", "size", "indices", "values"}


def _dense(vector: dict[str, Any] | None) -> list[float] | None:
    """Spark's type 0 is sparse."""
    if vector is None:
        return None
    if vector.get("type", 1) == 1:
        return list(vector["values"]) if vector["values"] is not None else None
    if vector["size"] > limits.CLASSES or min(vector["indices"], default=0) < 0:
        raise ValueError
    dense = [0.0] * vector["size"]
    for index, value in zip(vector["indices"], vector["values"], strict=True):
        dense[index] = value
    return dense


def _are_all_dense(types: Column | None) -> bool:
    return types is None or (pa.types.is_integer(types.type) and bool((filled(types, 0) == 1).all()))


def _spark_vectors(block: Block, name: str) -> Column:
    column = block.columns[name]
    fields = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
    if "values" in fields and cells.is_list(fields["values"]) and _are_all_dense(fields.get("type")):
        return fields["values"]
    try:
        return pa.array(map(_dense, column.to_pylist()), pa.list_(pa.float64()))
    except (LookupError, TypeError, ValueError, pa.ArrowException):
        raise ReportError(
            f"{block.column(name)} holds objects, not vectors of class scores. Save one column per class."
        ) from None


def _printed_vectors(block: Block, name: str) -> tuple[Column, Array]:
    """The items of each cell that holds any, as text, and those cells' rows."""
    text = cells.as_text(block.columns[name])
    cells.check_length(block, name, text, limits.CELL_CHARACTERS)
    if (cut := cells.matches(text, r"\.\.\.|…")).any():
        raise ReportError(
            f"{block.cell(name, int(cut.argmax()))}: the vector holds '...', so values were lost when it "
            "was printed. Save it as Parquet, or as one column per class."
        )
    if (unclosed := cells.matches(text, r"^\s*\[[^\]]*$")).any():
        raise ReportError(f"{block.cell(name, int(unclosed.argmax()))}: the vector is cut off. Mend the cell.")
    text = pc.replace_substring_regex(text, r"(np\.float\d+|array|tensor)\(|[\[\](),;]", " ")
    present = np.flatnonzero(cells.matches(text, r"[^\sNAnaul]"))
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text.take(present))), present


def _present_vectors(block: Block, name: str) -> tuple[Column, Array]:
    """The vectors that are not missing, and their rows."""
    column = block.columns[name]
    if pa.types.is_struct(column.type):
        column = _spark_vectors(block, name)
    if not cells.is_list(column):
        return _printed_vectors(block, name)
    present = np.flatnonzero(filled(pc.list_value_length(column), 0))
    return column.take(present) if len(present) < len(column) else column, present


def vectors(block: Block, name: str, size: int | None = None) -> Array:
    """A vector per row, as (items, rows). A row without one is NaN throughout."""
    column, present = _present_vectors(block, name)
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


def _parsed_lists(block: Block, name: str, separator: str | None) -> Column:
    cells.check_length(block, name, block.columns[name], limits.CELL_CHARACTERS)
    codes, values = cells.distinct(block.columns[name])
    parsed = []
    for code, cell in enumerate(cells.as_text(values).to_pylist()):
        try:
            parsed.append(labels_in(cell or "", separator))
        except UnreadableList as reason:
            place = block.cell(name, int((codes == code).argmax()))
            raise ReportError(f"{place}: the list {quote(cell)} {reason}. Write lists as JSON.") from None
    return pa.array(parsed, pa.list_(pa.string())).take(codes)


def label_lists(block: Block, name: str, separator: str | None) -> Labels:
    column = block.columns[name]
    if not cells.is_list(column):
        column = _parsed_lists(block, name, separator)
    items = cells.labels(block, name, column.flatten())
    owners = np.repeat(np.arange(len(block)), filled(pc.list_value_length(column), 0))
    return Labels(items.codes, items.spellings, owners, ~np.asarray(column.is_valid()))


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
