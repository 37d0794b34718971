"""Dates, and the format in which a column writes them."""

import re

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column
from reportgen.options import ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import quote, typed

_DATE_LIKE = (
    r"^\s*(\d{4}[-/]\d\d?|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([ T].*)?$"
)
_DAY_FORMATS = (
    *(mark.join(order) for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d")) for mark in "/.-"),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME = r"[ T]\d\d?:\d\d.*$"
_CENTURY = 36_525  # days


def look_like_dates(text: Column) -> bool:
    return bool(cells.matches(text[:10_000], _DATE_LIKE).mean() > 0.9)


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
    readings = _readings(values, options.date_format)
    fitting = {form: days for form, days in readings.items() if not np.isnan(days).any()}
    if not fitting:
        best = min(readings.values(), key=lambda days: int(np.isnan(days).sum()))
        row = int(np.isnan(best).argmax())
        raise _odd_date(values, row, column, "not a date like the others", "Mend it, give --date-format")
    (first, days), *others = fitting.items()
    for other, other_days in others:
        if not np.array_equal(days, other_days):
            example = str(values[int((days != other_days).argmax())].as_py())
            raise ReportError(
                f"In the column {show(column)}, {quote(example)} could have the day or the month first. "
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
