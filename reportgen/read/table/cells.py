"""Reading a column's cells as labels, numbers, marks or ids."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.read.table.blocks import Block, Column, filled, spelt_out
from reportgen.read.table.labels import MISSING_WORDS
from reportgen.rows import Array
from reportgen.wording import quote

_FLOAT = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
BLANK = r"^\s*(?i:|" + "|".join(re.escape(word) for word in sorted(MISSING_WORDS)) + r")\s*$"
NUMERIC = r"^\s*[-+−]?((0|[1-9]\d*)([.,]\d*)*|\.\d+)([eE][-+]?\d+)?\s*%?$"  # a number, and no code such as 007
_SPACED_THOUSANDS = r"^[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$"
_NAME_THE_MARK = "Name the decimal mark: --decimal , or --decimal ."
_LONGEST_MISSING_WORD = max(map(len, MISSING_WORDS))
_UNTIDY = r"[^(-\-/-\x7f]"  # a space, a quote, a point or a letter beyond ASCII, which few ids have
_WRAPPING = " \t\n\u00a0\u202f'\""


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_list(column: Column) -> bool:
    return bool(pa.types.is_nested(column.type) and not pa.types.is_struct(column.type))


def matches(column: Column, pattern: str) -> Array:
    return filled(pc.match_substring_regex(column, pattern), False)


def as_text(column: Column) -> Column:
    if pa.types.is_nested(column.type):
        return spelt_out(column)
    try:
        text = column.cast(pa.string())
    except pa.ArrowException:  # such as bytes that are no text
        return spelt_out(column)
    return pc.utf8_capitalize(text) if pa.types.is_boolean(column.type) else text


def present_rows(text: Column) -> Array:
    """Where cells are neither empty nor a word such as NA."""
    return np.flatnonzero(matches(text, "") & ~matches(text, BLANK))


def present_texts(column: Column) -> Column:
    text = as_text(column)
    return text.take(present_rows(text))


def blank_rows(text: Column) -> Array:
    """Where cells are empty, or a word such as NA with no space around it. Quicker than `present_rows`."""
    short = np.flatnonzero(filled(pc.binary_length(text), 0) <= _LONGEST_MISSING_WORD)
    encoded = text.take(short).dictionary_encode(null_encoding="encode")
    return short[matches(encoded.dictionary, BLANK)[np.asarray(encoded.indices)]]


def _emptied(text: Column, rows: Array) -> Column:
    """With nulls in these rows."""
    if not len(rows):
        return text
    chosen = np.zeros(len(text), bool)
    chosen[rows] = True
    return pc.if_else(chosen, None, text)


def without_blanks(column: Column) -> Column:
    """With nulls for empty cells and for words such as NA, so that Arrow can cast the rest."""
    return _emptied(column, blank_rows(column)) if is_text(column) else column


def check_length(block: Block, name: str, column: Column, most: int) -> None:
    if is_text(column) and (lengths := filled(pc.binary_length(column), 0)).max(initial=0) > most:
        lengths = filled(pc.utf8_length(column), 0)
        if lengths.max() > most:
            raise ReportError(
                f"{block.cell(name, int(lengths.argmax()))} holds {lengths.max():,} characters; the limit is "
                f"{most:,}. Check that this is the right column, and that its quotes are closed."
            )


def distinct(column: Column) -> tuple[Array, Column]:
    """Each row's index into the column's distinct values, and those values."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        column = as_text(column)
    encoded = column.dictionary_encode(null_encoding="encode")
    codes = np.asarray(encoded.indices).astype(np.min_scalar_type(max(len(encoded.dictionary) - 1, 0)))
    return codes, encoded.dictionary


@dataclass(frozen=True)
class Labels:
    """One label per row, or with `owners`, any number of them."""

    codes: Array
    spellings: list[str]  # "" is an empty cell
    owners: Array | None = None  # the row of each code, in ascending order
    absent: Array | None = None  # with owners: the rows whose cell is missing

    def counts(self, weights: Array | None = None) -> Counter[str]:
        found: Counter[str] = Counter()
        for spelling, times in zip(self.spellings, np.bincount(self.codes, weights).tolist(), strict=False):
            if times:
                found[spelling] += times
        return found

    def take(self, rows: Array) -> "Labels":
        """`rows` are places, which may repeat."""
        if self.owners is None or self.absent is None:
            return Labels(self.codes[rows], self.spellings)
        of_each = np.bincount(self.owners, minlength=len(self.absent))
        sizes = of_each[rows]
        owners = np.repeat(np.arange(len(rows)), sizes)
        shift = np.cumsum(of_each)[rows] - np.cumsum(sizes)
        return Labels(self.codes[np.arange(len(owners)) + shift[owners]], self.spellings, owners, self.absent[rows])


@dataclass(frozen=True, kw_only=True)
class Numbers(Labels):
    """Amounts or marks. As a label, a cell says only whether it is there, so the survey finds no classes in them."""

    values: Array

    def take(self, rows: Array) -> "Numbers":
        return Numbers(self.codes[rows], self.spellings, values=self.values[rows])


def _check_points(block: Block, name: str) -> None:
    """Where semicolons separate the cells, 1.155 may well be over a thousand."""
    text = as_text(block.columns[name])
    points = matches(text, r"\.")
    if points.any() and matches(text, r"^\s*[-+−]?[1-9]\d{0,2}\.\d{3}\s*$")[points].all():
        row = int(points.argmax())
        raise ReportError(
            f"{block.cell(name, row)}: {quote(text[row].as_py())} may hold a decimal point or a thousands separator. "
            f"{_NAME_THE_MARK}"
        )


def quantities(block: Block, name: str, decimal: str | None) -> Numbers:
    if decimal is None and block.origin.separator == ";":
        _check_points(block, name)
    values = numbers(block, name, decimal)
    if (is_huge := np.abs(values) > limits.QUANTITY).any():
        raise ReportError(
            f"{block.cell(name, int(is_huge.argmax()))} holds {values[is_huge][0]:g}, and a number's size is limited "
            f"to {limits.QUANTITY:g}. Mend the cell, or empty it."
        )
    return Numbers((~np.isnan(values)).view(np.uint8), ["", "0"], values=values)


_MARK_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "pass", "passed", "correct", "right", "c"), "1"),
    **dict.fromkeys(("false", "f", "no", "n", "fail", "failed", "incorrect", "wrong", "i"), "0"),
}
PART_MARK = "0.5"  # as a label, any mark between 0 and 1


def marks(block: Block, name: str, decimal: str | None) -> Numbers:
    column = block.columns[name]
    if is_text(column):
        places = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(column)), pa.array(list(_MARK_WORDS), column.type))
        column = pc.coalesce(pa.array(list(_MARK_WORDS.values()), column.type).take(places), column)
    values = numbers(block, name, decimal, column)
    if (is_outside := (values < -1e-9) | (values > 1 + 1e-9)).any():
        raise ReportError(
            f"{block.cell(name, int(is_outside.argmax()))} holds {values[is_outside][0]:g}, and a mark is true or "
            "false, or a grade from 0 to 1. Save the grades as shares of full marks."
        )
    values = np.clip(values, 0, 1)
    codes = (~np.isnan(values)).astype(np.uint8) + ((values > 0) & (values < 1))
    return Numbers(codes, ["", "0", PART_MARK], values=values)


def labels(block: Block, name: str, column: Column | None = None) -> Labels:
    codes, values = distinct(block.columns[name] if column is None else column)
    if len(values) > limits.CLASSES:
        raise too_many_classes(block.column(name))
    spellings = [spelling or "" for spelling in as_text(values).to_pylist()]
    if column is None and max(map(len, spellings), default=0) > limits.LABEL_CHARACTERS:
        check_length(block, name, as_text(block.columns[name]), limits.LABEL_CHARACTERS)
    if pa.types.is_floating(values.type):
        spellings = ["" if spelling == "nan" else spelling for spelling in spellings]
    return Labels(codes, spellings)


def too_many_classes(column: str) -> ReportError:
    return ReportError(
        f"{column} has over {limits.CLASSES:,} different values, which is the limit on classes. It looks like an "
        "id, a score or a regression target. Name the class labels with --truth and --predicted, or give "
        "--task regression."
    )


def numbers(block: Block, name: str, decimal: str | None, column: Column = None, owners: Any = None) -> Array:
    """A column as float64, with NaN where a cell is missing. `column` may be its cells' items, with their rows."""
    column = block.columns[name] if column is None else column

    def refuse(item: int, why: str) -> ReportError:
        row = item if owners is None else int(owners[item])
        return ReportError(f"{block.cell(name, row)}: {quote(as_text(column[item : item + 1])[0].as_py() or '')} {why}")

    if not len(column):
        return np.empty(0)
    if not (is_text(column) and decimal == ","):
        try:
            return filled(column.cast(pa.float64(), safe=False), np.nan)
        except pa.ArrowException:
            if not is_text(column):
                raise refuse(0, "is not a number. Check that this is the right column.") from None
    check_length(block, name, column if owners is None else block.columns[name], limits.CELL_CHARACTERS)
    text = pc.replace_substring(pc.utf8_trim(pc.utf8_normalize(column, "NFKC"), _WRAPPING), "−", "-")
    text = pc.replace_substring_regex(pc.replace_substring_regex(text, BLANK, "nan"), r"^([^eE]*\d) ?%$", r"\1e-2")
    text = pc.if_else(matches(text, _SPACED_THOUSANDS), pc.replace_substring(text, " ", ""), text)
    text = _with_decimal_points(text, decimal, refuse)
    if (wrong := ~matches(text, _FLOAT) & np.asarray(text.is_valid())).any():
        why = "is not a number. Mend the cell, or delete the line if it holds units, totals or a second header."
        raise refuse(int(wrong.argmax()), why)
    return filled(text.cast(pa.float64()), np.nan)


def measurements(block: Block, name: str, decimal: str | None) -> Array:
    """A feature's numbers. Nothing is reported of the feature itself, so a cell that is no number is just missing."""
    column = without_blanks(block.columns[name])
    try:
        found = numbers(block, name, decimal, column)
    except ReportError:
        text = as_text(column)
        found = numbers(block, name, decimal, _emptied(text, np.flatnonzero(~matches(text, NUMERIC))))
    return np.where(np.isfinite(found), found, np.nan)


def _with_decimal_points(text: Column, decimal: str | None, refuse: Callable[[int, str], ReportError]) -> Column:
    """Numbers without thousands separators, and with a point for a decimal comma."""
    commas, points = matches(text, ","), matches(text, r"\.")
    if decimal is None and not commas.any():
        return text
    if decimal is None:
        may_be_thousands = points.any() or matches(text, r"^[-+]?[1-9]\d{0,2},\d{3}$")[commas].all()
        if may_be_thousands:
            raise refuse(int(commas.argmax()), f"may hold a decimal comma or a thousands separator. {_NAME_THE_MARK}")
        decimal = ","
    grouping, has_grouping = (r"\.", points) if decimal == "," else (",", commas)
    grouped = matches(text, rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+({re.escape(decimal)}\d*)?$")
    if (stray := has_grouping & ~grouped).any():
        raise refuse(int(stray.argmax()), f"is not a number whose decimal mark is '{decimal}'. Mend the cell.")
    return pc.replace_substring(pc.replace_substring_regex(text, grouping, ""), ",", ".")


def identifiers(column: Column) -> Column:
    """Ids as integers where they all are, which join quickly; otherwise as trimmed text, null where empty."""
    if not is_text(column):
        try:
            return column.cast(pa.int64()) if not pa.types.is_temporal(column.type) else as_text(column)
        except pa.ArrowException:
            return as_text(column)
    if (integers := _as_integers(column)) is not None:
        return integers
    column = column.cast(pa.string())
    if matches(column, _UNTIDY).any():
        column = pc.utf8_trim(pc.utf8_normalize(column, "NFC"), _WRAPPING)
        column = pc.replace_substring_regex(column, r"^(-?\d+)\.0+$", r"\1")
        if (integers := _as_integers(column)) is not None:
            return integers
    return _emptied(column, np.flatnonzero(filled(pc.binary_length(column), 1) == 0))


def _as_integers(text: Column) -> Column | None:
    try:
        text[:100].cast(pa.int64())  # a cast that fails on every row is slow
        integers = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    # 007 is a code, and must stay apart from 7.
    padded = filled(pc.starts_with(text, "0"), False) & (filled(pc.binary_length(text), 0) > 1)
    return None if padded.any() else integers
