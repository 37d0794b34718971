"""Dates in a slice column: how they are written, and the periods that they fall into."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column
from reportgen.options import ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import quote

_DATE_LIKE = (
    r"^\s*(\d{4}[-/]\d\d?|\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([ T].*)?$"
)
_DAY_FORMATS = (
    *(mark.join(order) for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d")) for mark in "/.-"),
    *("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME = r"[ T]\d\d?:\d\d.*$"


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


def format_of(values: Column, column: ColumnRef, options: ReadingOptions) -> str:
    if "%H" not in (options.date_format or ""):
        values = pc.unique(pc.replace_substring_regex(values, _TIME, ""))
    given = options.date_format
    try:
        readings = {form: days_of(values, form) for form in ([given] if given else ["", *_DAY_FORMATS])}
    except ValueError as error:
        raise ReportError(f"--date-format {given} cannot be used: {error}.") from None
    fitting = {form: days for form, days in readings.items() if not np.isnan(days).any()}
    if not fitting:
        best = min(readings.values(), key=lambda days: int(np.isnan(days).sum()))
        raise ReportError(
            f"The column {show(column)} holds {quote(str(values[int(np.isnan(best).argmax())].as_py()))}, "
            "which is not a date like the others. Mend it, give --date-format, or in a slice, keep values as "
            "they are with --slice-bins 0."
        )
    (first, days), *others = fitting.items()
    for other, other_days in others:
        if not np.array_equal(days, other_days):
            example = str(values[int((days != other_days).argmax())].as_py())
            raise ReportError(
                f"In the column {show(column)}, {quote(example)} could have the day or the month first. "
                f"Say which with --date-format {first} or --date-format {other}."
            )
    return first


def periods(values: Column, column: ColumnRef, options: ReadingOptions) -> tuple[list[str], Array, str]:
    """The periods' names, the day on which each but the first begins, and the dates' format."""
    if "%H" not in (options.date_format or ""):
        values = pc.unique(pc.replace_substring_regex(values, _TIME, ""))
    date_format = format_of(values, column, options)
    days = days_of(values, date_format).astype("datetime64[D]")
    first, last = days.min(), days.max()
    span = int((last - first).astype(int))
    starts: Any
    if span < 14:
        starts = np.arange(first, last + 1)
        labels = list(map(str, starts))
    elif span < 62:
        starts = np.arange(np.busday_offset(first, 0, "backward", "Mon"), last + 1, 7)
        labels = [f"week of {start}" for start in starts]
    else:
        months = 1 if span < 550 else 3 if span < 1500 else 12
        begin, end = (int(day.astype("datetime64[M]").astype(int)) for day in (first, last))
        starts = np.arange(begin - begin % months, end + 1, months).astype("datetime64[M]")
        quarters = [f"{str(start)[:4]}-Q{int(str(start)[5:]) // 3 + 1}" for start in starts]
        labels = quarters if months == 3 else [str(start)[: 7 if months == 1 else 4] for start in starts]
    edges = starts[1:].astype("datetime64[D]").astype(float)
    return labels, edges, date_format
