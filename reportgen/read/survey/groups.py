"""Cutting columns into groups: by their values, by quantile bins of numbers, or by periods."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from math import prod

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.columns import ColumnRequest, PeriodUnit
from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.roles import Requested, Roles
from reportgen.read.survey.survey import Survey, Values
from reportgen.read.table import cells, dates
from reportgen.read.table.blocks import Block, Column, Origin, joined
from reportgen.read.table.dates import Calendar, CountedTime
from reportgen.read.table.labels import (
    MISSING_WORDS,
    Vocabulary,
    is_coded,
    label_key,
    lookalikes,
    natural_order,
    written,
)
from reportgen.read.table.names import ColumnRef, has_code_word, name_key, name_keys, names_codes, show, words_of
from reportgen.rows import Array, Grouping
from reportgen.wording import counted, listing, plain, quote, shortest_cut, typed

MISSING = "(missing)"
_FEW_VALUES = 10  # so few numbers are codes, not measurements
_DEFAULT_BINS = 4
_CODES_AT_A_GLANCE = 100
_COARSER = "Choose a coarser column."


@dataclass(frozen=True)
class Factor:
    """Gives each of a column's values a group. Missing values are the last group."""

    column: ColumnRef
    labels: tuple[str, ...]
    by_key: dict[str, int] | None = None
    edges: Array | None = None  # numbers, or days: where each group but the first begins
    numbers_of: Callable[[Column], Array] | None = None  # puts values on the scale of the edges
    of_dates: bool = False
    note: str | None = None

    @property
    def is_binned(self) -> bool:
        return self.edges is not None and not self.of_dates

    def groups_of(self, values: Column) -> Array:
        absent = len(self.labels) - 1
        if self.by_key is not None:
            keys = (label_key(text or "") for text in cells.as_text(values).to_pylist())
            return np.array([self.by_key.get(key, absent) for key in keys], dtype=int)
        assert self.edges is not None and self.numbers_of is not None
        numbers = self.numbers_of(values)
        return np.where(np.isnan(numbers), absent, np.searchsorted(self.edges, numbers, "right"))


def _all_values(found: Values) -> Column:
    return joined([values for values, _ in found])


def _all_counts(found: Values) -> Array:
    return np.concatenate([counts for _, counts in found])


def _numbers(values: Column, column: ColumnRef, decimal: str | None) -> Array:
    origin = Origin("Among the groups", "value", np.arange(1, len(values) + 1))
    return cells.numbers(Block({column.name: values}, origin), column.name, decimal)


def by_periods(
    column: ColumnRef, labels: Sequence[str], starts: Array, days_of: Callable[[Column], Array], note: str | None = None
) -> Factor:
    edges = starts[1:].astype(float)
    return Factor(column, (*labels, MISSING), edges=edges, numbers_of=days_of, of_dates=True, note=note)


def by_dates(column: ColumnRef, values: Column, options: ReadingOptions) -> Factor:
    days, date_format = dates.read_days(values, column, options)
    unit = dates.readable_unit(days)
    starts = dates.period_starts(days, unit)
    labels = [f"week of {start}" if unit == "week" else dates.period_name(start, unit) for start in starts]
    return by_periods(column, labels, starts, partial(dates.days_of, date_format=date_format))


def _quantile_bins(column: ColumnRef, numbers: Array, counts: Array, bins: int, decimal: str | None) -> Factor:
    order = np.argsort(numbers)
    numbers, reached = numbers[order], np.cumsum(counts[order])
    cuts = numbers[np.searchsorted(reached, reached[-1] * np.arange(1, bins) / bins, "right")]
    # A value that fills the lowest bins, as zero often does, gets a bin of its own.
    starts = np.unique(np.maximum(np.searchsorted(numbers, cuts), np.searchsorted(numbers, numbers[0], "right")))
    edges = [
        shortest_cut(numbers[start], numbers[start - 1], 2) if numbers[start] % 1 else numbers[start]
        for start in map(int, starts)
    ]
    texts = [plain(edge) for edge in edges]
    inner = (f"{low} to under {high}" for low, high in pairwise(texts))
    labels = (f"under {texts[0]}", *inner, f"{texts[-1]} and over") if texts else ("all",)
    numbers_of = partial(_numbers, column=column, decimal=decimal)
    return Factor(column, (*labels, MISSING), edges=np.array(edges), numbers_of=numbers_of)


def by_values(column: ColumnRef, values: Column, remedy: str = _COARSER) -> Factor:
    texts = pc.unique(cells.as_text(values))
    if len(texts) > 2 * limits.GROUPS:
        raise too_many_groups(show(column), len(texts), remedy)
    vocabulary = Vocabulary({})
    vocabulary.add(Counter(text for text in texts.to_pylist() if text and written(text)))
    names = [key for key in vocabulary.shown if key.casefold() not in MISSING_WORDS]
    keys = sorted(names if all(map(is_coded, names)) else vocabulary.shown, key=natural_order)
    if len(keys) > limits.GROUPS:
        raise too_many_groups(show(column), len(keys), remedy)
    labels = (*(vocabulary.shown[key] for key in keys), MISSING)
    by_key = {key: index for index, key in enumerate(keys)}
    return Factor(column, labels, by_key=by_key, note=_on_lookalikes(column, labels[:-1]))


def _on_lookalikes(column: ColumnRef, groups: tuple[str, ...]) -> str | None:
    alike = [" and ".join(map(quote, spellings)) for spellings in lookalikes(groups)]
    if not alike:
        return None
    return (
        f"In {show(column)}, only case or punctuation sets these groups apart: {'; '.join(alike[:3])}. "
        "If they are one group, spell them alike."
    )


def too_many_groups(name: str, groups: int, remedy: str = _COARSER) -> ReportError:
    return ReportError(f"{name} makes {groups:,} groups; the limit is {limits.GROUPS:,}. {remedy}")


def _codes(column: ColumnRef, values: Column) -> Factor:
    remedy = (
        f"Its name says that it holds codes. Choose a coarser column, keep some of them with --where, or give "
        f"{typed('--cluster', column.name)} if they mark rows that belong together. If they are quantities, "
        f"give --slice-bins {_DEFAULT_BINS}."
    )
    factor = by_values(column, values, remedy)
    if has_code_word(column.name):
        return factor
    return replace(factor, note=f"{show(column)} is read as codes, one group each. --slice-bins N cuts it into bins.")


def _may_be_codes(different: Array) -> bool:
    """Not many whole numbers, all as long as each other, that are neither short nor years."""
    low, high = different[0], different[-1]
    are_years = low >= 1800 and high <= 2200
    one_length = low >= 1000 and np.isfinite(high) and len(f"{low:.0f}") == len(f"{high:.0f}")
    return bool(one_length and not are_years and len(different) <= _CODES_AT_A_GLANCE)


def _numeric_factor(
    column: ColumnRef, values: Column, numbers: Array, counts: Array, bins: int | None, options: ReadingOptions
) -> Factor:
    """`numbers` and `counts` are those of the values that are not missing."""
    different = np.unique(numbers)
    if len(different) <= max(_FEW_VALUES, bins or _DEFAULT_BINS):
        return by_values(column, values)
    if bins is not None:
        return _quantile_bins(column, numbers, counts, bins, options.decimal)
    whole = bool((different == np.round(different)).all())
    if whole and names_codes(column.name):
        return _codes(column, values)
    factor = _quantile_bins(column, numbers, counts, _DEFAULT_BINS, options.decimal)
    if whole and _may_be_codes(different):
        return replace(factor, note=f"{show(column)} is cut into bins. If it holds codes, give --slice-bins 0.")
    return factor


def _is_typed_number(values: Column) -> bool:
    return any(holds(values.type) for holds in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def _factor_for(column: ColumnRef, found: Values, request: ColumnRequest, options: ReadingOptions) -> Factor:
    values, counts = _all_values(found), _all_counts(found)
    other = (request.like or {}).get(name_key(column.name))
    if other and other.is_binned:
        return replace(other, column=column, note=None)
    if request.bins == 0 or (other and not other.of_dates):
        return by_values(column, values)
    rows = np.arange(len(values))
    if not _is_typed_number(values):
        text = cells.as_text(values)
        rows = cells.present_rows(text)
        present = text.take(rows)
        if len(rows) and dates.look_like_dates(present):
            return by_dates(column, present, options)
        if not len(rows) or not cells.matches(present, cells.NUMERIC).all():
            return by_values(column, values)
    numbers = _numbers(values.take(rows), column, options.decimal)
    known = ~np.isnan(numbers)
    return _numeric_factor(column, values, numbers[known], counts[rows][known], request.bins, options)


# Periods that follow each other: of dates, of named periods or of numbered ones

_NUMBERED = r"\s*([^\W\d_]*)[-_ ]?(\d{1,9})(?:\.0+)?\s*"  # 7, W07 or week 7
_MOST_NUMBERED = 1_000
_DOUBTFUL_SHARE = 0.25  # of the rows; more that lie apart are taken as meant
_LAST_OF_YEAR = (4, 12, 52, 53)
_HOW_TO_WRITE = "Write dates such as 2025-03-31, or periods such as 2025-03, 2025-Q1 or 2025-W14"


def _example(values: Column, row: int = 0) -> str:
    return quote(values[row].as_py())


def _one_period(column: ColumnRef, name: str, remedy: str) -> ReportError:
    return ReportError(f"--time needs two periods or more, and all of {show(column)} falls in {name}. {remedy}")


def _by_days(
    column: ColumnRef, days: Array, days_of: Callable[[Column], Array], unit: PeriodUnit, note: str | None = None
) -> Factor:
    starts = dates.period_starts(days, unit)
    if len(starts) > limits.GROUPS:
        raise ReportError(
            f"{show(column)} spans {len(starts):,} {unit}s; the limit is {limits.GROUPS:,} periods. "
            "Choose longer ones with --every, or keep some rows with --where."
        )
    labels = [dates.period_name(start, unit) for start in starts]
    if len(labels) == 1:
        remedy = "Choose shorter ones with --every." if np.ptp(days) else "Drop --time, or add more data."
        raise _one_period(column, labels[0], remedy)
    return by_periods(column, labels, starts, days_of, note)


def _suitable_unit(days: Array) -> PeriodUnit:
    if not np.ptp(days):
        return "day"
    return max(dates.readable_unit(days), dates.unit_of_spacing(days), key=dates.UNITS.index)


def _check_not_stretched(column: ColumnRef, days: Array, rows: Array) -> None:
    """Too many dates to call strays may still be a placeholder, or a January that was given the old year."""
    first, last = dates.bulk_of(days, rows, _DOUBTFUL_SHARE)
    apart = (days < first) | (days > last)
    unit, of_bulk = _suitable_unit(days), _suitable_unit(days[~apart])
    if unit in ("quarter", "year") and unit != of_bulk:
        start, end, example = np.array([first, last, days[apart][0]]).astype("datetime64[D]")
        raise ReportError(
            f"{show(column)} runs from {start} to {end}, but in {counted(int(rows[apart].sum()), 'row')} it is far "
            f"from that, such as {example}. Mend those dates, or set their rows aside with --where. If they are "
            f"right, choose the periods, as with --every {unit}."
        )


def _by_bulk(
    column: ColumnRef,
    found: Values,
    days_of: Callable[[Column], Array],
    unit: PeriodUnit | None,
    note: str | None = None,
) -> Factor:
    """Stray dates count as missing, or they would stretch the periods of all the others."""
    values, rows = _all_values(found), _all_counts(found)
    days = days_of(values)
    dated = ~np.isnan(days)
    first, last = dates.bulk_of(days[dated], rows[dated])
    strays = (days < first) | (days > last)
    if strays.any():
        examples = pc.unique(cells.as_text(values.take(np.flatnonzero(strays))))[:4].to_pylist()
        said = (
            f"In {counted(int(rows[strays].sum()), 'row')}, {show(column)} is far from all other dates, and so in no "
            f"period: {listing(map(quote, examples), 3)}. If that is a slip, mend it."
        )
        note = " ".join(filter(None, (note, said)))
        days_of = partial(dates.days_within, days_of=days_of, first=first, last=last)
    days, rows = days[dated & ~strays], rows[dated & ~strays]
    if unit is None:
        _check_not_stretched(column, days, rows)
    return _by_days(column, days, days_of, unit or _suitable_unit(days), note)


def _likeliest(found: list[Calendar], column: ColumnRef) -> Calendar:
    """202503 is March, unless the column's name says that it is a week."""
    says_week = not {"week", "wk", "yearweek"}.isdisjoint(words_of(column.name))
    return next((calendar for calendar in found if says_week and calendar.unit == "week"), found[0])


def _of_calendar(
    column: ColumnRef, values: Column, found: Values, calendar: Calendar, every: PeriodUnit | None
) -> Factor:
    days = calendar.days_of(values)
    if np.isnan(days).any():
        odd = _example(values, int(np.isnan(days).argmax()))
        raise ReportError(f"The column {show(column)} holds {odd}, and there is no such {calendar.unit}. Mend it.")
    unit = every or (None if calendar.unit == "day" else calendar.unit)
    if unit and dates.UNITS.index(unit) < dates.UNITS.index(calendar.unit):
        raise ReportError(
            f"{show(column)} holds {calendar.unit}s, such as {_example(values)}, which cannot be cut into {unit}s. "
            "Drop --every, or give --time a column of dates."
        )
    note = None
    if isinstance(calendar, CountedTime):
        note = f"{show(column)} is read as {calendar.title}."
    elif calendar.unit == "week" and not re.search("[Ww/]", values[0].as_py()):
        note = f"{show(column)} is read as a year and an ISO week."
    return _by_bulk(column, found, calendar.days_of, unit, note)


def _numbers_of(texts: list[str]) -> list[int] | None:
    """Of months' names, or of whole numbers that all follow the same word."""
    if all(re.fullmatch(dates.MONTH_NAME, text.strip(), re.IGNORECASE) for text in texts):
        return [dates.month_number(text.strip()) for text in texts]
    found = [match for text in texts if (match := re.fullmatch(_NUMBERED, text))]
    if len(found) < len(texts) or len({match[1].casefold() for match in found}) > 1:
        return None
    return [int(match[2]) for match in found]


def _check_numbered(column: ColumnRef, numbers: list[int], every: PeriodUnit | None) -> None:
    """`numbers` are different, and ascend."""
    if every and every not in column.name.casefold():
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


def _of_numbers(column: ColumnRef, values: Column, every: PeriodUnit | None) -> Factor:
    """Periods without a year, such as week numbers."""
    texts = values.to_pylist() if len(values) <= _MOST_NUMBERED else []
    numbers = _numbers_of(texts) if texts else None
    if numbers is None:
        raise _no_times(column, values)
    names = {number: text.strip().partition(".")[0] for number, text in zip(numbers, texts, strict=True)}
    if len(names) == 1:
        raise _one_period(column, _example(values), "Drop --time, or add more data.")
    ascending = sorted(names)
    _check_numbered(column, ascending, every)
    steps = range(ascending[0], ascending[-1] + 1, int(np.gcd.reduce(np.diff(ascending))))
    if len(steps) > _MOST_NUMBERED:
        raise _no_times(column, values)
    labels = (*(names.get(number, str(number)) for number in steps), MISSING)
    by_key = {label_key(text): steps.index(number) for number, text in zip(numbers, texts, strict=True)}
    note = f"{show(column)} holds no year, so its periods are taken to run from {labels[0]} to {labels[-2]}."
    return Factor(column, labels, by_key=by_key, note=note)


def _period_factor(column: ColumnRef, found: Values, every: PeriodUnit | None, options: ReadingOptions) -> Factor:
    values = pc.unique(cells.present_texts(_all_values(found)))
    if not len(values):
        raise ReportError(f"--time needs dates, and every cell of {show(column)} is empty.")
    if not options.date_pattern and (calendars := dates.calendars_of(values)):
        return _of_calendar(column, values, found, _likeliest(calendars, column), every)
    if options.date_pattern or dates.look_like_dates(values) or dates.look_like_short_dates(values):
        _, date_format = dates.read_days(values, column, options)
        return _by_bulk(column, found, partial(dates.days_of, date_format=date_format), every)
    if (odd := dates.odd_one_out(values)) is not None:
        raise ReportError(
            f"The column {show(column)} holds {_example(values, odd)}, which is not a period like the others. "
            "Mend it, or set its rows aside with --where."
        )
    return _of_numbers(column, values, every)


# A table's groupings

_MOST_FOLDS = 100  # detected ones; more are leave-one-out, where a fold says nothing
_MOST_GRADES = 100
_TIME_WORDS = {"date", "day", "week", "month", "quarter", "qtr", "year", "period", "vintage", "yearmonth", "yyyymm"}
_AGE_WORDS = {"birth", "born", "dob", "birthdate", "birthday", "age"}
_GRADE_WORDS = {"grade", "subgrade", "rating"}
_BAND_WORDS = {"band", "decile", "bucket", "tier", "bin", "class", "level"}
_RISK_WORDS = {"risk", "score", "pd"}
# What forms write where a person's sex or ethnicity is not known. None is an answer, as for a disability.
_UNKNOWN = name_keys((
    MISSING, *MISSING_WORDS - {"none"}, "unknown", "unk", "not known", "unspecified", "not specified", "undisclosed",
    "not disclosed", "declined", "declined to answer", "decline to state", "decline to self-identify", "refused",
    "prefer not to say", "prefer not to answer", "not stated", "not provided", "not reported", "unreported",
    "not recorded", "not available", "no answer", "no response", "-",
))  # fmt: skip


def _holds_grades(factor: Factor, roles: Roles) -> bool:
    words = words_of(factor.column.name)
    last = words[-1] if words and _AGE_WORDS.isdisjoint(words) else ""
    is_risk_band = last in _BAND_WORDS and not _RISK_WORDS.isdisjoint(words)
    return factor.column in roles.columns_as("grades") or is_risk_band or last in _GRADE_WORDS


def _is_ordered(factor: Factor, survey: Survey, roles: Roles) -> bool:
    """Whether a column holds times or grades. A date of birth stands for an age, by which people can be treated."""
    words = words_of(factor.column.name)
    if factor.column in roles.columns_as("periods") or _holds_grades(factor, roles):
        return True
    if not _AGE_WORDS.isdisjoint(words):
        return False
    is_rate = "per" in words  # hours_per_week
    if factor.of_dates or (bool(words) and words[-1] in _TIME_WORDS and not is_rate):
        return True
    if factor.by_key is None:
        return False
    values = cells.present_texts(_all_values(survey.groups[factor.column]))
    return len(values) > 0 and dates.plainly_name_periods(values)


def _slicing(factors: tuple[Factor, ...], protected: bool, survey: Survey, roles: Roles) -> Grouping:
    name = "+".join(factor.column.name for factor in factors)
    if (size := prod(len(factor.labels) - 1 for factor in factors)) > limits.GROUPS:
        raise too_many_groups(quote(name), size)
    levels = [[f"{factor.column.name}={label}" for label in factor.labels] for factor in factors]
    are_unknown = [[name_key(label) in _UNKNOWN for label in factor.labels] for factor in factors]
    return Grouping(
        name,
        tuple(map("+".join, product(*levels))),
        protected=protected,
        ordered=not protected and all(_is_ordered(factor, survey, roles) for factor in factors),
        graded=any(_holds_grades(factor, roles) for factor in factors),
        unknown=frozenset(code for code, parts in enumerate(product(*are_unknown)) if any(parts)),
    )


def _grade_factor(column: ColumnRef, values: Column) -> Factor:
    grades = len(pc.unique(cells.present_texts(values)))
    if not grades:
        raise ReportError(f"--grade needs grades, and every cell of {show(column)} is empty.")
    if grades > _MOST_GRADES:
        raise ReportError(
            f"{show(column)} has {grades:,} different values; the limit for --grade is {_MOST_GRADES}. To cut the "
            f"scores into bands, give --bands 10; to cut this column, give {typed('--slice', column.name)}."
        )
    return by_values(column, values)


def run_factor(column: ColumnRef, survey: Survey, source: str) -> Factor:
    values = _all_values(survey.groups[column])
    factor = by_values(column, values, "--repeat takes the column that tells training runs apart, such as the seed.")
    if _plain(factor, values).unknown:
        raise ReportError(f"{source}: some cells of {show(column)} are empty. With --repeat, every row needs its run.")
    return factor


def _plain(factor: Factor, values: Column) -> Grouping:
    """Its labels are the values alone. The last is that of missing values only if there are any."""
    absent = len(factor.labels) - 1
    if (factor.groups_of(values) == absent).any():
        return Grouping(factor.column.name, factor.labels, unknown=frozenset([absent]))
    return Grouping(factor.column.name, factor.labels[:-1])


@dataclass(frozen=True)
class Groups:
    factors: tuple[tuple[Factor, ...], ...]  # those of each grouping
    groupings: tuple[Grouping, ...]
    notes: list[str]


def _slices(roles: Roles) -> list[Requested]:
    """A slice by the same columns as a protected one is that one."""
    protected = {frozenset(each.columns): each for each in reversed(roles.requested_as("protected"))}
    slices = (*roles.requested_as("groups"), *roles.requested_as("protected"))
    found = (protected.get(frozenset(each.columns), each) for each in slices)
    return list({each.columns: each for each in found}.values())


def groups_of(survey: Survey, roles: Roles, options: ReadingOptions) -> Groups:
    factors: list[tuple[Factor, ...]] = []
    groupings: list[Grouping] = []
    for each in _slices(roles):
        factors.append(
            tuple(_factor_for(column, survey.groups[column], each.request, options) for column in each.columns)
        )
        groupings.append(_slicing(factors[-1], each.form == "protected", survey, roles))
    notes = [factor.note for each in factors for factor in each]
    if roles.fold is not None:
        found = survey.groups[roles.fold]
        if options.fold is None and max(len(counts) for _, counts in found) > _MOST_FOLDS:
            notes.append(f"{show(roles.fold)} has over {_MOST_FOLDS} values, so folds are not reported one by one.")
        else:
            factors.append((factor := by_values(roles.fold, _all_values(found)),))
            groupings.append(Grouping(roles.fold.name, factor.labels, "fold"))
    for each in (*roles.requested_as("grades"), *roles.requested_as("periods")):
        values = _all_values(survey.groups[each.column])
        if each.form == "grades":
            factor = _grade_factor(each.column, values)
        else:
            factor = _period_factor(each.column, survey.groups[each.column], each.request.every, options)
        factors.append((factor,))
        groupings.append(replace(_plain(factor, values), kind="grade" if each.form == "grades" else "period"))
        notes.append(factor.note)
    return Groups(tuple(factors), tuple(groupings), list(dict.fromkeys(filter(None, notes))))
