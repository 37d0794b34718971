"""Cutting a column into groups: its values, quantile bins of numbers, or periods of dates."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.settle import dates, periods
from reportgen.inputs.settle.codes import has_code_word, names_codes
from reportgen.inputs.settle.survey import Values
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import (
    MISSING_WORDS,
    Vocabulary,
    is_coded,
    label_key,
    lookalikes,
    natural_order,
    written,
)
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, Origin, joined, take
from reportgen.options import ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import plain, quote, shortest_cut, typed

MISSING = "(missing)"
_FEW_VALUES = 10  # so few numbers are codes, not measurements
_DEFAULT_BINS = 4
_CODES_AT_A_GLANCE = 100
_COARSER = "Choose a coarser column."


@dataclass(frozen=True)
class Cutter:
    """Gives each of a column's values a group. Missing values are the last group."""

    column: ColumnRef
    labels: tuple[str, ...]
    by_key: dict[str, int] | None = None
    edges: Array | None = None  # numbers, or days: where each group but the first begins
    numbers_of: Callable[[Column], Array] | None = None  # puts values on the scale of the edges
    of_dates: bool = False
    note: str | None = None

    def groups_of(self, values: Column) -> Array:
        absent = len(self.labels) - 1
        if self.by_key is not None:
            keys = (label_key(text or "") for text in cells.as_text(values).to_pylist())
            return np.array([self.by_key.get(key, absent) for key in keys], dtype=int)
        assert self.edges is not None and self.numbers_of is not None
        numbers = self.numbers_of(values)
        return np.where(np.isnan(numbers), absent, np.searchsorted(self.edges, numbers, "right"))


def _numbers(values: Column, column: ColumnRef, decimal: str | None) -> Array:
    origin = Origin("Among the groups", "value", np.arange(1, len(values) + 1))
    return cells.numbers(Block({column.name: values}, origin), column.name, decimal)


def by_periods(
    column: ColumnRef, labels: Sequence[str], starts: Array, days_of: Callable[[Column], Array], note: str | None = None
) -> Cutter:
    edges = starts[1:].astype(float)
    return Cutter(column, (*labels, MISSING), edges=edges, numbers_of=days_of, of_dates=True, note=note)


def by_dates(column: ColumnRef, values: Column, options: ReadingOptions) -> Cutter:
    days, date_format = dates.read_days(values, column, options)
    unit = periods.readable_unit(days)
    starts = periods.starts_of(days, unit)
    labels = [f"week of {start}" if unit == "week" else periods.name_of(start, unit) for start in starts]
    return by_periods(column, labels, starts, partial(dates.days_of, date_format=date_format))


def _quantile_bins(column: ColumnRef, numbers: Array, counts: Array, bins: int, decimal: str | None) -> Cutter:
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
    return Cutter(column, (*labels, MISSING), edges=np.array(edges), numbers_of=numbers_of)


def by_values(column: ColumnRef, values: Column, remedy: str = _COARSER) -> Cutter:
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
    return Cutter(column, labels, by_key=by_key, note=_on_lookalikes(column, labels[:-1]))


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


def _codes(column: ColumnRef, values: Column) -> Cutter:
    remedy = (
        f"Its name says that it holds codes. Choose a coarser column, keep some of them with --where, or give "
        f"{typed('--cluster', column.name)} if they mark rows that belong together. If they are quantities, "
        f"give --slice-bins {_DEFAULT_BINS}."
    )
    cutter = by_values(column, values, remedy)
    if has_code_word(column.name):
        return cutter
    return replace(cutter, note=f"{show(column)} is read as codes, one group each. --slice-bins N cuts it into bins.")


def _may_be_codes(different: Array) -> bool:
    """Not many whole numbers, all as long as each other, that are neither short nor years."""
    low, high = different[0], different[-1]
    are_years = low >= 1800 and high <= 2200
    one_length = low >= 1000 and np.isfinite(high) and len(f"{low:.0f}") == len(f"{high:.0f}")
    return bool(one_length and not are_years and len(different) <= _CODES_AT_A_GLANCE)


def _numeric_cutter(
    column: ColumnRef, values: Column, numbers: Array, counts: Array, options: ReadingOptions
) -> Cutter:
    """`numbers` and `counts` are those of the values that are not missing."""
    different, bins = np.unique(numbers), options.slice_bins
    if len(different) <= max(_FEW_VALUES, bins or _DEFAULT_BINS):
        return by_values(column, values)
    if bins is not None:
        return _quantile_bins(column, numbers, counts, bins, options.decimal)
    whole = bool((different == np.round(different)).all())
    if whole and names_codes(column.name):
        return _codes(column, values)
    cutter = _quantile_bins(column, numbers, counts, _DEFAULT_BINS, options.decimal)
    if whole and _may_be_codes(different):
        return replace(cutter, note=f"{show(column)} is cut into bins. If it holds codes, give --slice-bins 0.")
    return cutter


def _is_typed_number(values: Column) -> bool:
    return any(holds(values.type) for holds in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal))


def cutter_for(column: ColumnRef, found: Values, options: ReadingOptions) -> Cutter:
    values = joined([values for values, _ in found])
    counts = np.concatenate([counts for _, counts in found])
    if options.slice_bins == 0:
        return by_values(column, values)
    rows = np.arange(len(values))
    if not _is_typed_number(values):
        text = cells.as_text(values)
        rows = cells.present_rows(text)
        present = take(text, rows)
        if len(rows) and dates.look_like_dates(present):
            return by_dates(column, present, options)
        if not len(rows) or not cells.matches(present, cells.NUMERIC).all():
            return by_values(column, values)
    numbers = _numbers(take(values, rows), column, options.decimal)
    known = ~np.isnan(numbers)
    return _numeric_cutter(column, values, numbers[known], counts[rows][known], options)
