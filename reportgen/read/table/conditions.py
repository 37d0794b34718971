"""The conditions of --where, and the rows that meet them. Names and values may themselves hold =, < and >."""

import operator
import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.table import cells, dates
from reportgen.read.table.blocks import Block, Column
from reportgen.read.table.labels import label_key, tidy
from reportgen.read.table.names import ColumnRef, name_key
from reportgen.rows import Array
from reportgen.wording import quote, typed

_OPERATOR = re.compile(r"!=|>=|<=|>|<")


class Requirement(NamedTuple):
    """What a column's cell must be, for its row to be kept."""

    operator: str
    value: str


def _signed_key(name: str) -> tuple[str, str]:
    """Names match whatever their case and spacing, but `age>` is not `age`."""
    return name_key(name), re.sub("[^<>!]", "", name)


def parse_condition(text: str, columns: Iterable[str]) -> tuple[str, Requirement]:
    """The column's name as it was typed, and the requirement."""
    known = set(map(_signed_key, columns))
    name, equals, value = text.partition("=")
    equality = name.strip(), Requirement("=", value)
    if equals and _signed_key(name) in known:
        return equality
    others = [
        (text[: found.start()].strip(), Requirement(found[0], text[found.end() :]))
        for found in _OPERATOR.finditer(name + equals)
    ]
    for column, requirement in reversed(others):
        if _signed_key(column) in known:
            return column, requirement
    if others:
        return others[0]
    if equals:
        return equality
    raise ReportError(f"--where takes COL=VALUE, or !=, <, <=, > or >= in place of =, not {quote(text)}.")


_RANGES = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MONTH = re.compile(r"\d{4}-\d\d")
_CLOCK = re.compile(r"[ T](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([AP]M)?", re.IGNORECASE)
_EPOCH = datetime(1970, 1, 1)


def _among(column: Column, values: list[str]) -> Array:
    keys = set(map(label_key, values))
    codes, found = cells.distinct(column)
    return np.array([label_key(text or "") in keys for text in cells.as_text(found).to_pylist()], bool)[codes]


def _as_number(text: str, options: ReadingOptions) -> float | None:
    if options.decimal == ",":
        text = text.replace(",", ".")
    try:
        number = float(re.sub(r"\s*%$", "e-2", text.replace("−", "-")))
    except ValueError:
        return None
    return None if np.isnan(number) else number


def _as_date(text: str, options: ReadingOptions) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{text}-01" if _MONTH.fullmatch(text) else text).replace(tzinfo=None)
    except ValueError:
        pass
    try:
        return datetime.strptime(text, options.date_pattern or "%Y/%m/%d").replace(tzinfo=None)
    except (ValueError, re.error):
        return None


def _seconds_into_day(text: str) -> float:
    clock = _CLOCK.search(text)
    if clock is None:
        return 0
    hours = int(clock[1])
    if clock[4]:
        hours = hours % 12 + 12 * (clock[4].upper() == "PM")
    return 3600 * hours + 60 * int(clock[2]) + float(clock[3] or 0)


def _days(text: Column, column: ColumnRef, options: ReadingOptions) -> Array:
    """NaN where a cell is empty."""
    days = np.full(len(text), np.nan)
    present = cells.present_rows(text)
    if len(present):
        values = text.take(present)
        days[present] = dates.days_of(values, dates.format_of(values, column, options))
    return days


def _after_date(block: Block, column: ColumnRef, written: str, bound: datetime, options: ReadingOptions) -> Array:
    """Positive where a cell lies after the bound, and zero where it lies within the bound's month, day or moment."""
    codes, values = cells.distinct(block.columns[column.name])
    text = cells.as_text(values)
    after = _days(text, column, options) - (bound - _EPOCH).days
    if _MONTH.fullmatch(written):
        month = np.datetime64(written, "M")
        days_in_month = ((month + 1).astype("datetime64[D]") - month.astype("datetime64[D]")).astype(int)
        after[(after > 0) & (after < days_in_month)] = 0
    elif _CLOCK.search(written):
        same_day = np.flatnonzero(after == 0)
        seconds = np.array([_seconds_into_day(cell) for cell in text.take(same_day).to_pylist()])
        after[same_day] = seconds - _seconds_into_day(written)
    return after[codes]


def _within(block: Block, column: ColumnRef, requirement: Requirement, options: ReadingOptions) -> Array:
    """An empty cell is within no range."""
    compare, written = _RANGES[requirement.operator], tidy(requirement.value)
    if (number := _as_number(written, options)) is not None:
        if pa.types.is_float32(block.columns[column.name].type):
            with np.errstate(over="ignore"):
                number = float(np.float32(number))  # or a stored 0.1 would be more than 0.1
        return compare(cells.numbers(block, column.name, options.decimal), number)
    if (date := _as_date(written, options)) is not None:
        return compare(_after_date(block, column, written, date, options), 0)
    condition = typed("--where", f"{column.name}{requirement.operator}{requirement.value}")
    raise ReportError(
        f"{condition} needs a number such as 0.5 or a date such as 2025-03-31, and {quote(written)} is neither. "
        "Text is matched with = or !=."
    )


def selected(block: Block, where: Iterable[tuple[ColumnRef, Requirement]], options: ReadingOptions) -> Array:
    """The equalities of one column are alternatives. Every other condition must hold."""
    by_column: dict[ColumnRef, list[Requirement]] = {}
    for column, requirement in where:
        by_column.setdefault(column, []).append(requirement)
    kept = np.ones(len(block), dtype=bool)
    for column, requirements in by_column.items():
        side = block.side(column)
        if wanted := [each.value for each in requirements if each.operator == "="]:
            kept &= _among(side.columns[column.name], wanted)
        if unwanted := [each.value for each in requirements if each.operator == "!="]:
            kept &= ~_among(side.columns[column.name], unwanted)
    # Ranges come last, so that != can set aside the cells that are no numbers.
    for column, requirements in by_column.items():
        for requirement in requirements:
            if requirement.operator in _RANGES and len(rows := np.flatnonzero(kept)):
                side = block.side(column)
                left = Block({column.name: side.columns[column.name]}, side.origin).take(rows)
                kept[rows] = _within(left, column, requirement, options)
    return kept
