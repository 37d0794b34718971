"""The ways to write a time other than as a date: 2025Q1, 202503, 2025-W03, Mar 2025, a year, or Unix time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.table import cells
from reportgen.inputs.table.table import Column, take, to_numpy
from reportgen.options import Period
from reportgen.predictions import Array

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|"
    "nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_GAP = "[-/_ ]"
_MONTH, _TWO_DIGIT_MONTH = "0?[1-9]|1[0-2]", "0[1-9]|1[0-2]"
_WEEK, _TWO_DIGIT_WEEK = r"0?[1-9]|[1-4]\d|5[0-3]", r"0[1-9]|[1-4]\d|5[0-3]"
_WHOLE = r"(?:\.0+)?"  # as pandas writes whole numbers in a column with a gap
_EPOCH = date(1970, 1, 1)
_DAY_SECONDS = 86_400


def month_number(name: str) -> int:
    return _MONTHS.index(name[:3].casefold()) + 1


def _fit(values: Column, pattern: str) -> Array:
    return cells.matches(cells.as_text(values), rf"(?i)^\s*(?:{pattern})\s*$")


@dataclass(frozen=True)
class NamedPeriods:
    """Cells that each name a whole period."""

    unit: Period
    pattern: str

    def _day(self, text: str) -> float:
        found = re.fullmatch(self.pattern, text.strip(), re.IGNORECASE)
        if found is None:
            return np.nan
        year, part = int(found["year"]), found.groupdict().get("part", "1")
        number = int(part) if part.isdigit() else month_number(part)
        try:
            if "day" in found.groupdict():
                day = date(year, number, int(found["day"])) + timedelta(3 if self.unit == "week" else 0)
            elif self.unit == "week":
                day = date.fromisocalendar(year, number, 4)  # its Thursday says which month and year it is of
            else:
                day = date(year, 3 * number if self.unit == "quarter" else number, 1)
        except ValueError:
            return np.nan
        return (day - _EPOCH).days

    def days_of(self, values: Column) -> Array:
        """Since 1970, of a day within each value's period; NaN where it names none."""
        return np.array([self._day(text or "") for text in cells.as_text(values).to_pylist()], float)


@dataclass(frozen=True)
class CountedTime:
    """Cells that count days, or parts of one, from some start."""

    title: str
    pattern: str
    ticks: int  # to a day
    start: int = 0  # in days since 1970
    unit: Period = "day"

    def days_of(self, values: Column) -> Array:
        days, rows = np.full(len(values), np.nan), np.flatnonzero(_fit(values, self.pattern))
        numbers = pc.utf8_trim_whitespace(cells.as_text(take(values, rows))).cast(pa.float64())
        days[rows] = to_numpy(numbers) // self.ticks + self.start
        return days


Calendar = NamedPeriods | CountedTime
# Nothing else is written like these.
_PLAIN = (
    NamedPeriods("month", rf"{_YEAR}(?:{_GAP}|{_GAP}?m)(?P<part>{_MONTH})"),
    NamedPeriods("month", rf"(?P<part>{_MONTH}|{MONTH_NAME})[-/_. ]{_YEAR}"),
    NamedPeriods("month", rf"{_YEAR}{_GAP}?(?P<part>{MONTH_NAME})"),
    NamedPeriods("quarter", rf"{_YEAR}{_GAP}?q(?P<part>[1-4])"),
    NamedPeriods("quarter", rf"q(?P<part>[1-4]){_GAP}?{_YEAR}"),
    NamedPeriods("week", rf"{_YEAR}{_GAP}?w(?P<part>{_WEEK})"),
    NamedPeriods("week", rf"{_YEAR}-(?P<part>\d\d)-(?P<day>\d\d)/\d{{4}}-\d\d-\d\d"),  # as pandas writes one
)
# These could be other numbers, unless the column is known to hold times.
_BY_NUMBER = (
    NamedPeriods("year", f"{_YEAR}{_WHOLE}"),
    NamedPeriods("month", f"{_YEAR}(?P<part>{_TWO_DIGIT_MONTH}){_WHOLE}"),
    NamedPeriods("week", f"{_YEAR}{_GAP}?(?P<part>{_TWO_DIGIT_WEEK}){_WHOLE}"),
    NamedPeriods("day", rf"{_YEAR}(?P<part>{_TWO_DIGIT_MONTH})(?P<day>[0-3]\d){_WHOLE}"),
    CountedTime("a spreadsheet's numbers for dates", r"[3-5]\d{4}(?:\.\d+)?", 1, -25_569),
    CountedTime("Unix time, in UTC", r"(?:9|[1-3]\d)\d{8}(?:\.\d+)?", _DAY_SECONDS),
    CountedTime("Unix time, in UTC", rf"(?:9|[1-3]\d)\d{{11}}{_WHOLE}", 1000 * _DAY_SECONDS),
)


def _fitting(values: Column, calendars: tuple[Calendar, ...]) -> Iterator[Calendar]:
    for calendar in calendars:
        if _fit(values[:1], calendar.pattern).all() and _fit(values, calendar.pattern).all():
            yield calendar


def calendars_of(values: Column) -> list[Calendar]:
    """Those in which all these values could be written, the likeliest first."""
    return list(_fitting(values, (*_PLAIN, *_BY_NUMBER)))


def odd_one_out(values: Column) -> int | None:
    """The first value that is not written like most of the others."""
    fits = max((_fit(values, calendar.pattern) for calendar in (*_PLAIN, *_BY_NUMBER)), key=np.count_nonzero)
    return int(fits.argmin()) if 0.5 < fits.mean() < 1 else None


def are_month_names(values: Column) -> bool:
    return bool(_fit(values, MONTH_NAME).all())


def plainly_name_periods(values: Column) -> bool:
    return any(_fitting(values, _PLAIN)) or are_month_names(values)
