"""Days, weeks, months, quarters and years: which of them suit some dates, where they start and what they are called."""

from typing import get_args

import numpy as np

from reportgen.options import Period
from reportgen.predictions import Array

UNITS: tuple[Period, ...] = get_args(Period)  # from the shortest
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_FEWEST_DAYS = {"day": 1, "week": 7, "month": 28, "quarter": 89, "year": 365}
# Dates that span fewer days than this make a readable number of such periods.
_READABLE_SPAN = {"day": 14, "week": 62, "month": 550, "quarter": 1500, "year": np.inf}


def readable_unit(days: Array) -> Period:
    return next(unit for unit in UNITS if np.ptp(days) < _READABLE_SPAN[unit])


def unit_of_spacing(days: Array) -> Period:
    """The longest period that fits between any two of the dates: months, if each is a month's end."""
    closest = np.diff(np.unique(days)).min(initial=np.inf)
    return next(unit for unit in reversed(UNITS) if closest >= _FEWEST_DAYS[unit])


def starts_of(days: Array, unit: Period) -> Array:
    """The first day of every period from the earliest date's to the latest's."""
    first, last = np.array([days.min(), days.max()]).astype("datetime64[D]")
    if unit == "day":
        return np.arange(first, last + 1)
    if unit == "week":
        return np.arange(np.busday_offset(first, 0, "backward", "Mon"), last + 1, 7)
    begin, end = (int(day.astype("datetime64[M]").astype(int)) for day in (first, last))
    months = np.arange(begin - begin % _MONTHS[unit], end + 1, _MONTHS[unit])
    return months.astype("datetime64[M]").astype("datetime64[D]")


def name_of(start: np.datetime64, unit: Period) -> str:
    if unit == "day":
        return str(start)
    if unit == "week":
        thursday = start + 3  # a week belongs to the year of its Thursday
        year = thursday.astype("datetime64[Y]")
        return f"{year}-W{(thursday - year).astype(int) // 7 + 1:02}"
    year_number, _, month = str(start.astype("datetime64[M]")).rpartition("-")
    names = {"month": f"{year_number}-{month}", "quarter": f"{year_number}-Q{int(month) // 3 + 1}", "year": year_number}
    return names[unit]
