"""The rows that --where keeps."""

import operator
import re
from collections.abc import Iterable
from datetime import datetime

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.settle import dates
from reportgen.inputs.table import cells
from reportgen.inputs.table.conditions import Requirement
from reportgen.inputs.table.labels import label_key, tidy
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, take
from reportgen.options import ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import quote, typed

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
        return datetime.strptime(text, options.date_format or "%Y/%m/%d").replace(tzinfo=None)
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
        values = take(text, present)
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
        seconds = np.array([_seconds_into_day(cell) for cell in take(text, same_day).to_pylist()])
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


def chosen_rows(block: Block, roles: Roles, options: ReadingOptions, in_truth_file: bool | None = None) -> Array:
    """Those that --where keeps and that are not the reference's. With `in_truth_file`, as far as that file shows."""

    def is_at_hand(condition: tuple[ColumnRef, Requirement]) -> bool:
        return in_truth_file in (None, condition[0].in_truth_file)

    kept = selected(block, filter(is_at_hand, roles.where), options)
    if roles.excluded and all(map(is_at_hand, roles.excluded)):
        kept &= ~selected(block, roles.excluded, options)
    return kept
