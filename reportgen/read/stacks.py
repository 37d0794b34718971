"""Refusing a table that stacks several models or splits.

Either a column's name says that it tells them apart, or the same cases recur for each of its values.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import gcd

import numpy as np

from reportgen.errors import ReportError
from reportgen.hashing import mixed
from reportgen.options import ReadingOptions
from reportgen.read.detect.sample import ColumnSample, Sample, blocks_with
from reportgen.read.roles import Roles
from reportgen.read.survey.raw_rows import chosen_rows
from reportgen.read.survey.survey import Survey
from reportgen.read.table import cells
from reportgen.read.table.blocks import Block, Source
from reportgen.read.table.dates import look_like_dates
from reportgen.read.table.ids import text_numbers
from reportgen.read.table.names import ColumnRef, has_code_word, is_unnamed, show, words_of
from reportgen.rows import Array
from reportgen.wording import listing, quote, typed

_MOST_MODELS = 200
_MOST_COLUMNS = 100
_FEWEST_CASES = 10
_FEWEST_IN_A_GRID = 50  # cases; a shorter run that repeats may be a pattern
_FEWEST_TEXTS = 50  # fewer are the values of a feature
_CHANGES_BEYOND_SORTING = 5
# One subject is seen on several occasions, or from several sides.
_OCCASIONS = {
    *("visit", "wave", "session", "occasion", "encounter", "followup", "follow", "exam", "timepoint", "time"),
    *("date", "day", "week", "month", "quarter", "year", "period", "eye", "side", "view", "slice", "frame"),
}
_TRAINING = {"epoch", "step", "checkpoint", "ckpt", "iteration", "iter", "version"}


def _refusal(source: str, column: ColumnRef, values: list[str]) -> ReportError:
    name = column.name
    return ReportError(
        f"{source} stacks several models or splits: {show(column)} holds {listing(map(quote, values))}. "
        f"Pick one with {typed('--where', f'{name}={values[0]}')}, compare them with "
        f"`reportgen batch {typed('--model-column', name)}`, or give --pool to evaluate all rows as one."
    )


def _hashed(values: ColumnSample) -> Array:
    codes, found = cells.distinct(values.column)
    return mixed(text_numbers(cells.as_text(found).fill_null("")))[codes]


def _rows_by_value(values: ColumnSample) -> Iterator[tuple[str, Array]]:
    codes, spellings = values.distinct
    ends = np.cumsum(np.bincount(codes, minlength=len(spellings)))
    pieces = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    return ((spelling, rows) for spelling, rows in zip(spellings, pieces, strict=True) if len(rows))


def _is_irregular(truths: Array, are_amounts: bool) -> bool:
    """Rows that are sorted by class, or that take the classes in turn, have one run of truths in every fold."""
    if are_amounts and len(np.unique(truths)) >= _FEWEST_CASES:
        return True
    run = truths.tobytes()
    period = run.find(run[: len(truths) // 2 * truths.itemsize], 1) // truths.itemsize
    if period > 0:  # in a grid of parameters, each value of one has a model for each value of the other
        return period >= _FEWEST_IN_A_GRID and _is_irregular(truths[:period], are_amounts)
    return bool(np.count_nonzero(truths[1:] != truths[:-1]) >= len(np.unique(truths)) + _CHANGES_BEYOND_SORTING)


@dataclass
class _Digests:
    """For each value of one column: its rows, and sums that stand for its set of cases and its run of truths."""

    are_amounts: bool
    rows: Counter[str] = field(default_factory=Counter)
    cases: Counter[str] = field(default_factory=Counter)
    runs: Counter[str] = field(default_factory=Counter)
    is_irregular: bool = False

    def add(self, values: ColumnSample, truths: Array, cases: Array | None) -> None:
        for value, rows in _rows_by_value(values):
            places = np.arange(len(rows), dtype=np.uint64) + np.uint64(self.rows[value])
            self.rows[value] += len(rows)
            self.runs[value] += int(mixed(truths[rows] + places).sum())
            self.is_irregular = self.is_irregular or _is_irregular(truths[rows], self.are_amounts)
            if cases is not None:
                self.cases[value] += int(mixed(cases[rows] + truths[rows]).sum())

    @property
    def recur(self) -> bool:
        def are_alike(sums: Counter[str]) -> bool:
            return len({total % 2**64 for total in sums.values()}) == 1

        if len(self.rows) < 2 or not are_alike(self.rows) or min(self.rows.values()) < _FEWEST_CASES:
            return False
        return are_alike(self.cases) or (self.is_irregular and are_alike(self.runs))


def _unnoticed(sample: Sample, roles: Roles) -> list[ColumnRef]:
    """Whoever names a column to an analysis knows that it has several values."""
    named = tuple(each for each in roles.requested if not each.request.pick or each.column.name in each.request.names)
    taken = set(replace(roles, requested=named, where=(), index=None).needed)
    columns = [c for c in sample.own_columns if c not in taken and c.name not in sample.source.set_aside]
    half = _MOST_COLUMNS // 2
    return [c for c in dict.fromkeys(columns[:half] + columns[-half:]) if sample.is_in_every_part(c)]


def _marks_occasions(values: ColumnSample, roles: Roles) -> bool:
    words = set(words_of(values.name))
    if words & _TRAINING:
        return False
    numbers_visits = roles.subject is not None and values.numeric
    return bool(words & _OCCASIONS) or numbers_visits or look_like_dates(cells.as_text(values.column))


def _truths(block: Block, roles: Roles) -> Array:
    """Zeros where a truth file has them."""
    total = np.zeros(len(block), np.uint64)
    for column in roles.truth.columns:
        if not column.in_truth_file:
            total = mixed(total + _hashed(ColumnSample(block, column.name)))
    return total


def _may_stack(values: ColumnSample, truths: Array, cases: ColumnSample | None, has_more: bool) -> bool:
    """What the sample can rule out, so that few files are read again."""
    if len(values.spellings) == 1:
        return has_more
    groups = [rows for _, rows in _rows_by_value(values)]
    if cases is not None and not cases.unique:
        codes = cases.distinct[0]
        if all(len(np.unique(codes[rows])) == len(rows) for rows in groups):
            return True
    longest = truths[max(groups, key=len)]
    return all(np.array_equal(truths[rows], longest[: len(rows)]) for rows in groups)


def _check_recurring_cases(source: Source, survey: Survey, roles: Roles, options: ReadingOptions) -> None:
    # Several models on the same cases multiply the rows of every class alike.
    if options.pool or roles.cluster or roles.repeat or gcd(*survey.truth.values()) < 2:
        return
    sample = Sample(source)
    others = [column for column in _unnoticed(sample, roles) if not sample[column].holds_lists]
    coded = [column for column in others if has_code_word(column.name) or is_unnamed(column.name)]
    texts = [c for c in others if len(sample[c].spellings) >= _FEWEST_TEXTS and not sample[c].numeric]
    most_varied = max(texts, key=lambda column: len(sample[column].spellings), default=None)
    keys = [column for column in (roles.id, roles.subject, *coded, most_varied) if column and not column.in_truth_file]
    key = next((column for column in keys if len(sample[column].spellings) >= _FEWEST_CASES), None)
    few = [c for c in others if c != key and len(sample[c].spellings) <= min(_MOST_MODELS, len(source.sample) / 2)]
    if not few or (roles.are_marks and key is None):  # graded rows have no truth by which to know a case again
        return
    truths = _truths(source.sample, roles)
    suspects = {
        column: _Digests(roles.are_numbers)
        for column in few
        if (roles.where or _may_stack(sample[column], truths, key and sample[key], source.has_more))
        and not _marks_occasions(sample[column], roles)
    }
    conditions = (column for column, _ in (*roles.where, *roles.excluded))
    needed = [c.name for c in (*suspects, *roles.truth.columns, *conditions, key) if c and not c.in_truth_file]
    blocks = blocks_with(source, needed) if source.has_more else iter([source.sample])
    while suspects and (block := next(blocks, None)) is not None:
        block = block.take(np.flatnonzero(chosen_rows(block, roles, options, in_truth_file=False)))
        if not len(block):
            continue
        truths, cases = _truths(block, roles), key and _hashed(ColumnSample(block, key.name))
        for column, digests in list(suspects.items()):
            values = ColumnSample(block, column.name)
            if len({*values.spellings, *digests.rows}) > _MOST_MODELS:
                del suspects[column]
            else:
                digests.add(values, truths, cases)
    for column, digests in suspects.items():
        if digests.recur:
            raise _refusal(source.name, column, sorted(digests.rows))


def check_stacks(source: Source, survey: Survey, roles: Roles, repeated_ids: int, options: ReadingOptions) -> None:
    for column in (*roles.stacking, *(roles.parameters if repeated_ids else ())):
        if len(values := survey.values_of(column)) > 1:
            raise _refusal(source.name, column, values)
    _check_recurring_cases(source, survey, roles, options)
