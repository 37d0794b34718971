"""The groupings of a table: its slices, protected groups, folds, grades and periods."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod

import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle import calendars
from reportgen.inputs.settle.cutters import MISSING, Cutter, by_values, cutter_for, too_many_groups
from reportgen.inputs.settle.survey import Survey, Values
from reportgen.inputs.settle.timeline import period_cutter
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import MISSING_WORDS
from reportgen.inputs.table.names import ColumnRef, name_key, name_keys, words_of
from reportgen.inputs.table.table import Column, joined
from reportgen.options import ReadingOptions
from reportgen.predictions import Grouping
from reportgen.wording import quote, typed

_MOST_FOLDS = 100  # detected ones; more are leave-one-out, where a fold says nothing
_MOST_GRADES = 100
_TIME_WORDS = {"date", "day", "week", "month", "quarter", "qtr", "year", "period", "vintage", "yearmonth", "yyyymm"}
_AGE_WORDS = {"birth", "born", "dob", "birthdate", "birthday", "age"}
_GRADE_WORDS = {"grade", "subgrade", "rating"}
_BAND_WORDS = {"band", "decile", "bucket", "tier", "bin", "class", "level"}
_RISK_WORDS = {"risk", "score", "pd"}
# What forms write where a person's sex or ethnicity is not known. None is an answer, as for a disability.
_UNKNOWN = name_keys(
    (
        *(
            MISSING,
            *MISSING_WORDS - {"none"},
            "unknown",
            "unk",
            "not known",
            "unspecified",
            "not specified",
            "undisclosed",
        ),
        *("not disclosed", "declined", "declined to answer", "decline to state", "decline to self-identify", "refused"),
        *("prefer not to say", "prefer not to answer", "not stated", "not provided", "not reported", "unreported"),
        *("not recorded", "not available", "no answer", "no response", "-"),
    )
)


def _values(found: Values) -> Column:
    return joined([values for values, _ in found])


def _is_ordered(cutter: Cutter, survey: Survey, roles: Roles) -> bool:
    """Whether a column holds times or grades. A date of birth stands for an age, by which people can be treated."""
    words = words_of(cutter.column.name)
    if cutter.column in (roles.time, roles.grade):
        return True
    if not _AGE_WORDS.isdisjoint(words):
        return False
    last = words[-1] if words else ""
    is_risk_band = last in _BAND_WORDS and not _RISK_WORDS.isdisjoint(words)
    is_rate = "per" in words  # hours_per_week
    if cutter.of_dates or is_risk_band or last in _GRADE_WORDS or (last in _TIME_WORDS and not is_rate):
        return True
    if cutter.by_key is None:
        return False
    values = cells.present_texts(_values(survey.groups[cutter.column]))
    return len(values) > 0 and calendars.plainly_name_periods(values)


def _slicing(cutters: tuple[Cutter, ...], survey: Survey, roles: Roles) -> Grouping:
    name = "+".join(cutter.column.name for cutter in cutters)
    if (size := prod(len(cutter.labels) - 1 for cutter in cutters)) > limits.GROUPS:
        raise too_many_groups(quote(name), size)
    levels = [[f"{cutter.column.name}={label}" for label in cutter.labels] for cutter in cutters]
    are_unknown = [[name_key(label) in _UNKNOWN for label in cutter.labels] for cutter in cutters]
    protected = tuple(cutter.column for cutter in cutters) in roles.protected
    return Grouping(
        name,
        tuple(map("+".join, product(*levels))),
        protected=protected,
        ordered=not protected and all(_is_ordered(cutter, survey, roles) for cutter in cutters),
        unknown=frozenset(code for code, parts in enumerate(product(*are_unknown)) if any(parts)),
    )


def _grade_cutter(column: ColumnRef, values: Column) -> Cutter:
    grades = len(pc.unique(cells.present_texts(values)))
    if not grades:
        raise ReportError(f"--grade needs grades, and every cell of {show(column)} is empty.")
    if grades > _MOST_GRADES:
        raise ReportError(
            f"{show(column)} has {grades:,} different values; the limit for --grade is {_MOST_GRADES}. To cut the "
            f"scores into bands, give --bands 10; to cut this column, give {typed('--slice', column.name)}."
        )
    return by_values(column, values)


def run_cutter(column: ColumnRef, survey: Survey, source: str) -> Cutter:
    values = _values(survey.groups[column])
    cutter = by_values(column, values, "--repeat takes the column that tells training runs apart, such as the seed.")
    if _plain(cutter, values).unknown:
        raise ReportError(f"{source}: some cells of {show(column)} are empty. With --repeat, every row needs its run.")
    return cutter


def _plain(cutter: Cutter, values: Column) -> Grouping:
    """Its labels are the values alone. The last is that of missing values only if there are any."""
    absent = len(cutter.labels) - 1
    if (cutter.groups_of(values) == absent).any():
        return Grouping(cutter.column.name, cutter.labels, unknown=frozenset([absent]))
    return Grouping(cutter.column.name, cutter.labels[:-1])


@dataclass(frozen=True)
class Groups:
    cutters: tuple[tuple[Cutter, ...], ...]  # those of each grouping
    groupings: tuple[Grouping, ...]
    notes: list[str]


def settle_groups(survey: Survey, roles: Roles, options: ReadingOptions) -> Groups:
    cutters = [
        tuple(cutter_for(column, survey.groups[column], options) for column in columns) for columns in roles.slices
    ]
    groupings = [_slicing(each, survey, roles) for each in cutters]
    notes = [cutter.note for each in cutters for cutter in each]
    if roles.fold is not None:
        found = survey.groups[roles.fold]
        if options.fold is None and max(len(counts) for _, counts in found) > _MOST_FOLDS:
            notes.append(f"{show(roles.fold)} has over {_MOST_FOLDS} values, so folds are not reported one by one.")
        else:
            cutters.append((cutter := by_values(roles.fold, _values(found)),))
            groupings.append(Grouping(roles.fold.name, cutter.labels, "fold"))
    if roles.grade is not None:
        values = _values(survey.groups[roles.grade])
        cutters.append((cutter := _grade_cutter(roles.grade, values),))
        groupings.append(replace(_plain(cutter, values), kind="grade"))
        notes.append(cutter.note)
    if roles.time is not None:
        values = _values(survey.groups[roles.time])
        cutters.append((cutter := period_cutter(roles.time, values, options),))
        groupings.append(replace(_plain(cutter, values), kind="period"))
        notes.append(cutter.note)
    return Groups(tuple(cutters), tuple(groupings), list(dict.fromkeys(filter(None, notes))))
