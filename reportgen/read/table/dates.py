"""Dates and periods: how a column writes them, which unit suits them, and what each period is called."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.columns import PeriodUnit
from reportgen.errors import ReportError
from reportgen.options import YEAR_LAST, ReadingOptions
from reportgen.read.table import cells
from reportgen.read.table.blocks import Column
from reportgen.read.table.names import ColumnRef, show
from reportgen.rows import Array
from reportgen.wording import quote, typed

_DATE_LIKE = (
    r"^\s*(\d{4}[-/]\d\d?|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([ T].*)?$"
)
_DAY_FORMATS = (
    *(mark.join(order) for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d")) for mark in "/.-"),
    *("%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d.%m.%y", "%y.%m.%d", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%y%m%d"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME = r"[ T]\d\d?:\d\d.*$"
_CENTURY = 36_525  # days
_STRAY_SHARE = 0.01


def look_like_dates(text: Column) -> bool:
    return bool(cells.matches(text[:10_000], _DATE_LIKE).mean() > 0.9)


def look_like_short_dates(text: Column) -> bool:
    """240602 could be any number, unless the column is known to hold times."""
    return bool(cells.matches(text, r"^\s*\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])\s*$").all())


def days_of(values: Column, date_format: str) -> Array:
    """Days since 1970 as the file writes them, whatever its time zone; NaN where a value does not parse."""
    import pandas as pd  # slow to import, and only dates need it

    text = pc.utf8_trim_whitespace(cells.as_text(values))
    codes, days = cells.distinct(text if "%H" in date_format else pc.replace_substring_regex(text, _TIME, ""))
    dates = pd.to_datetime(days.to_pylist(), format=date_format or "ISO8601", errors="coerce", utc=True)
    numbers = dates.tz_localize(None).to_numpy().astype("datetime64[D]").astype(float)
    return np.where(dates.isna(), np.nan, numbers)[codes]


def _distinct_dates(values: Column, options: ReadingOptions) -> Column:
    """Without their times, unless the user's format has one."""
    has_time = "%H" in (options.date_format or "")
    return pc.unique(values if has_time else pc.replace_substring_regex(values, _TIME, ""))


def _readings(values: Column, given: str | None) -> dict[str, Array]:
    """The days that each possible format gives. The empty format is ISO 8601."""
    try:
        return {form: days_of(values, form) for form in ([given] if given else ["", *_DAY_FORMATS])}
    except re.error:
        reason = "it has a field twice"
    except ValueError as error:
        reason = str(error)
    raise ReportError(f"{typed('--date-format', given or '')} cannot be used: {reason}. Write it like %d/%m/%Y.")


def _odd_date(values: Column, row: int, column: ColumnRef, why: str, remedy: str) -> ReportError:
    return ReportError(
        f"The column {show(column)} holds {quote(str(values[row].as_py()))}, which is {why}. {remedy}, or in a "
        "slice, keep values as they are with --slice-bins 0."
    )


def format_of(values: Column, column: ColumnRef, options: ReadingOptions) -> str:
    values = _distinct_dates(values, options)
    readings = _readings(values, options.date_pattern)
    if options.date_format == YEAR_LAST:
        readings = {form: days for form, days in readings.items() if not form.startswith("%y")}
    fitting = {form: days for form, days in readings.items() if not np.isnan(days).any()}
    if not fitting:
        best = min(readings.values(), key=lambda days: int(np.isnan(days).sum()))
        row = int(np.isnan(best).argmax())
        raise _odd_date(values, row, column, "not a date like the others", "Mend it, give --date-format")
    # Days of the month that are read as years scatter the dates over decades.
    widest = max(3 * min(map(np.ptp, fitting.values())), _CENTURY / 20)
    (first, days), *others = ((form, days) for form, days in fitting.items() if np.ptp(days) <= widest)
    for other, other_days in others:
        if not np.array_equal(days, other_days):
            example = str(values[int((days != other_days).argmax())].as_py())
            leading = "the day or the month" if other[1] != "y" else "the year last or"
            raise ReportError(
                f"In the column {show(column)}, {quote(example)} could have {leading} first. "
                f"Say which with --date-format {first} or --date-format {other}."
            )
    return first


def _refuse_placeholders(values: Column, days: Array, column: ColumnRef) -> None:
    """A date such as 9999-12-31 stands for none. With it, all the others would fall into one period."""
    ordered = np.unique(days)
    gaps = np.diff(ordered)
    if not len(gaps) or gaps.max() < _CENTURY:
        return
    widest = int(gaps.argmax())
    earlier, later = ordered[: widest + 1], ordered[widest + 1 :]
    fewer, rest = (later, earlier) if len(later) <= len(earlier) else (earlier, later)
    if gaps[widest] > 2 * np.ptp(rest):
        why = f"{gaps[widest] / _CENTURY * 100:,.0f} years from the other dates"
        raise _odd_date(values, int((days == fewer[0]).argmax()), column, why, "Empty such cells, filter with --where")


def read_days(values: Column, column: ColumnRef, options: ReadingOptions) -> tuple[Array, str]:
    """The days that occur, and the format in which they are written."""
    values = _distinct_dates(values, options)
    date_format = format_of(values, column, options)
    days = days_of(values, date_format)
    _refuse_placeholders(values, days, column)
    return days, date_format


# Periods: which unit suits some dates, where each starts and what it is called

UNITS: tuple[PeriodUnit, ...] = get_args(PeriodUnit)  # from the shortest
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_FEWEST_DAYS = {"day": 1, "week": 7, "month": 28, "quarter": 89, "year": 365}
# Dates that span fewer days than this make a readable number of such periods.
_READABLE_SPAN = {"day": 14, "week": 62, "month": 550, "quarter": 1500, "year": np.inf}


def bulk_of(days: Array, rows: Array, share: float = _STRAY_SHARE) -> tuple[float, float]:
    """The first and the last day, but for up to this share of rows that lie far from all others, as typos do."""
    days, places = np.unique(days, return_inverse=True)
    reached = np.cumsum(np.bincount(places, rows))
    few = max(1, share * reached[-1])
    first, last = np.searchsorted(reached, few, "right"), np.searchsorted(reached, reached[-1] - few)
    if first >= last:
        return days[0], days[-1]
    gaps = np.diff(days)
    far = np.flatnonzero(
        gaps > max((days[last] - days[first]) / 2, 3 * gaps[first:last].max(), _FEWEST_DAYS["quarter"])
    )
    return days[far[far < first].max(initial=-1) + 1], days[far[far >= last].min(initial=len(days) - 1)]


def days_within(values: Column, days_of: Callable[[Column], Array], first: float, last: float) -> Array:
    days = days_of(values)
    return np.where((days >= first) & (days <= last), days, np.nan)


def readable_unit(days: Array) -> PeriodUnit:
    return next(unit for unit in UNITS if np.ptp(days) < _READABLE_SPAN[unit])


def unit_of_spacing(days: Array) -> PeriodUnit:
    """The longest period that fits between any two of the dates: months, if each is a month's end."""
    closest = np.diff(np.unique(days)).min(initial=np.inf)
    return next(unit for unit in reversed(UNITS) if closest >= _FEWEST_DAYS[unit])


def period_starts(days: Array, unit: PeriodUnit) -> Array:
    """The first day of every period from the earliest date's to the latest's."""
    first, last = np.array([days.min(), days.max()]).astype("datetime64[D]")
    if unit == "day":
        return np.arange(first, last + 1)
    if unit == "week":
        return np.arange(np.busday_offset(first, 0, "backward", "Mon"), last + 1, 7)
    begin, end = (int(day.astype("datetime64[M]").astype(int)) for day in (first, last))
    months = np.arange(begin - begin % _MONTHS[unit], end + 1, _MONTHS[unit])
    return months.astype("datetime64[M]").astype("datetime64[D]")


def period_name(start: np.datetime64, unit: PeriodUnit) -> str:
    if unit == "day":
        return str(start)
    if unit == "week":
        thursday = start + 3  # a week belongs to the year of its Thursday
        year = thursday.astype("datetime64[Y]")
        return f"{year}-W{(thursday - year).astype(int) // 7 + 1:02}"
    year_number, _, month = str(start.astype("datetime64[M]")).rpartition("-")
    names = {"month": f"{year_number}-{month}", "quarter": f"{year_number}-Q{int(month) // 3 + 1}", "year": year_number}
    return names[unit]


# Times that are not written as dates: 2025Q1, 202503, 2025-W03, Mar 2025, a year, or Unix time

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|"
    "nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_GAP = "[-/_ ]"
_MONTH, _TWO_DIGIT_MONTH = "0?[1-9]|1[0-2]", "0[1-9]|1[0-2]"
_WEEK, _TWO_DIGIT_WEEK = r"0?[1-9]|[1-4]\d|5[0-3]", r"0[1-9]|[1-4]\d|5[0-3]"
_DIGITS_OF_TIME = r"(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2})?"  # as Unix time, 2025033114 would be in 2034
_WHOLE = r"(?:\.0+)?"  # as pandas writes whole numbers in a column with a gap
_EPOCH = date(1970, 1, 1)
_DAY_SECONDS = 86_400


def month_number(name: str) -> int:
    return _MONTH_NAMES.index(name[:3].casefold()) + 1


def _fit(values: Column, pattern: str) -> Array:
    return cells.matches(cells.as_text(values), rf"(?i)^\s*(?:{pattern})\s*$")


@dataclass(frozen=True)
class NamedPeriods:
    """Cells that each name a whole period."""

    unit: PeriodUnit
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
    unit: PeriodUnit = "day"

    def days_of(self, values: Column) -> Array:
        days, rows = np.full(len(values), np.nan), np.flatnonzero(_fit(values, self.pattern))
        numbers = pc.utf8_trim_whitespace(cells.as_text(values.take(rows))).cast(pa.float64())
        days[rows] = np.asarray(numbers) // self.ticks + self.start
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
    NamedPeriods("day", rf"{_YEAR}(?P<part>{_TWO_DIGIT_MONTH})(?P<day>[0-3]\d){_DIGITS_OF_TIME}{_WHOLE}"),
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
