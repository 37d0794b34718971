"""--time: a column of dates, named periods or numbered ones, cut into periods that follow each other."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.settle import calendars, dates, periods
from reportgen.inputs.settle.calendars import Calendar, CountedTime
from reportgen.inputs.settle.cutters import MISSING, Cutter, by_periods
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.names import ColumnRef, words_of
from reportgen.inputs.table.table import Column
from reportgen.options import Period, ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import quote

_NUMBERED = r"\s*([^\W\d_]*)[-_ ]?(\d{1,9})(?:\.0+)?\s*"  # 7, W07 or week 7
_MOST_NUMBERED = 1_000
_LAST_OF_YEAR = (4, 12, 52, 53)
_HOW_TO_WRITE = "Write dates such as 2025-03-31, or periods such as 2025-03, 2025-Q1 or 2025-W14"


def _example(values: Column, row: int = 0) -> str:
    return quote(values[row].as_py())


def _one_period(column: ColumnRef, name: str, remedy: str) -> ReportError:
    return ReportError(f"--time needs two periods or more, and all of {show(column)} falls in {name}. {remedy}")


def _by_days(
    column: ColumnRef, days: Array, days_of: Callable[[Column], Array], unit: Period, note: str | None = None
) -> Cutter:
    starts = periods.starts_of(days, unit)
    if len(starts) > limits.GROUPS:
        raise ReportError(
            f"{show(column)} spans {len(starts):,} {unit}s; the limit is {limits.GROUPS:,} periods. "
            "Choose longer ones with --every, or keep some rows with --where."
        )
    labels = [periods.name_of(start, unit) for start in starts]
    if len(labels) == 1:
        remedy = "Choose shorter ones with --every." if np.ptp(days) else "Drop --time, or add more data."
        raise _one_period(column, labels[0], remedy)
    return by_periods(column, labels, starts, days_of, note)


def _suitable_unit(days: Array) -> Period:
    if not np.ptp(days):
        return "day"
    return max(periods.readable_unit(days), periods.unit_of_spacing(days), key=periods.UNITS.index)


def _of_dates(column: ColumnRef, values: Column, options: ReadingOptions) -> Cutter:
    days, date_format = dates.read_days(values, column, options)
    return _by_days(
        column, days, partial(dates.days_of, date_format=date_format), options.every or _suitable_unit(days)
    )


def _likeliest(found: list[Calendar], column: ColumnRef) -> Calendar:
    """202503 is March, unless the column's name says that it is a week."""
    says_week = not {"week", "wk", "yearweek"}.isdisjoint(words_of(column.name))
    return next((calendar for calendar in found if says_week and calendar.unit == "week"), found[0])


def _of_calendar(column: ColumnRef, values: Column, calendar: Calendar, options: ReadingOptions) -> Cutter:
    days = calendar.days_of(values)
    if np.isnan(days).any():
        odd = _example(values, int(np.isnan(days).argmax()))
        raise ReportError(f"The column {show(column)} holds {odd}, and there is no such {calendar.unit}. Mend it.")
    unit = options.every or (_suitable_unit(days) if calendar.unit == "day" else calendar.unit)
    if periods.UNITS.index(unit) < periods.UNITS.index(calendar.unit):
        raise ReportError(
            f"{show(column)} holds {calendar.unit}s, such as {_example(values)}, which cannot be cut into {unit}s. "
            "Drop --every, or give --time a column of dates."
        )
    note = None
    if isinstance(calendar, CountedTime):
        note = f"{show(column)} is read as {calendar.title}."
    elif calendar.unit == "week" and not re.search("[Ww/]", values[0].as_py()):
        note = f"{show(column)} is read as a year and an ISO week."
    return _by_days(column, days, calendar.days_of, unit, note)


def _numbers_of(texts: list[str]) -> list[int] | None:
    """Of months' names, or of whole numbers that all follow the same word."""
    if all(re.fullmatch(calendars.MONTH_NAME, text.strip(), re.IGNORECASE) for text in texts):
        return [calendars.month_number(text.strip()) for text in texts]
    found = [match for text in texts if (match := re.fullmatch(_NUMBERED, text))]
    if len(found) < len(texts) or len({match[1].casefold() for match in found}) > 1:
        return None
    return [int(match[2]) for match in found]


def _check_numbered(column: ColumnRef, numbers: list[int], options: ReadingOptions) -> None:
    """`numbers` are different, and ascend."""
    if options.every and options.every not in column.name.casefold():
        raise ReportError(
            f"{show(column)} numbers its periods and holds no dates, so they cannot be regrouped. Drop --every."
        )
    has_gap = len(numbers) < numbers[-1]
    if numbers[0] == 1 and numbers[-1] in _LAST_OF_YEAR and has_gap and max(np.diff(numbers)) > numbers[-1] / 4 + 1:
        raise ReportError(
            f"{show(column)} may run over the turn of a year, from {numbers[-1]} to 1, so the order of its periods is "
            f"in doubt. {_HOW_TO_WRITE}."
        )


def _no_times(column: ColumnRef, values: Column) -> ReportError:
    return ReportError(
        f"--time needs dates or periods, and {show(column)} holds {len(values):,} values such as {_example(values)}. "
        f"{_HOW_TO_WRITE}, or say how they are written with --date-format."
    )


def _of_numbers(column: ColumnRef, values: Column, options: ReadingOptions) -> Cutter:
    """Periods without a year, such as week numbers."""
    texts = values.to_pylist() if len(values) <= _MOST_NUMBERED else []
    numbers = _numbers_of(texts) if texts else None
    if numbers is None:
        raise _no_times(column, values)
    names = {number: text.strip().partition(".")[0] for number, text in zip(numbers, texts, strict=True)}
    if len(names) == 1:
        raise _one_period(column, _example(values), "Drop --time, or add more data.")
    ascending = sorted(names)
    _check_numbered(column, ascending, options)
    steps = range(ascending[0], ascending[-1] + 1, int(np.gcd.reduce(np.diff(ascending))))
    if len(steps) > _MOST_NUMBERED:
        raise _no_times(column, values)
    labels = (*(names.get(number, str(number)) for number in steps), MISSING)
    by_key = {label_key(text): steps.index(number) for number, text in zip(numbers, texts, strict=True)}
    note = f"{show(column)} holds no year, so its periods are taken to run from {labels[0]} to {labels[-2]}."
    return Cutter(column, labels, by_key=by_key, note=note)


def period_cutter(column: ColumnRef, values: Column, options: ReadingOptions) -> Cutter:
    values = pc.unique(cells.present_texts(values))
    if not len(values):
        raise ReportError(f"--time needs dates, and every cell of {show(column)} is empty.")
    if not options.date_format and (found := calendars.calendars_of(values)):
        return _of_calendar(column, values, _likeliest(found, column), options)
    if options.date_format or dates.look_like_dates(values):
        return _of_dates(column, values, options)
    if (odd := calendars.odd_one_out(values)) is not None:
        raise ReportError(
            f"The column {show(column)} holds {_example(values, odd)}, which is not a period like the others. "
            "Mend it, or set its rows aside with --where."
        )
    return _of_numbers(column, values, options)
