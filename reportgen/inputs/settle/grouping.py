"""Cutting a column into groups: its values, quantile bins of numbers, or periods of dates."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, product
from math import prod
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle import dates
from reportgen.inputs.settle.survey import Survey, Values
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import MISSING_WORDS, Vocabulary, is_coded, label_key, natural_order, written
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, Origin, joined, take
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Grouping
from reportgen.wording import plain, quote, shortest_cut

MISSING = "(missing)"
_FEW_VALUES = 10  # so few numbers are codes, not measurements
_MOST_FOLDS = 100  # detected ones; more are leave-one-out, where a fold says nothing
_NUMERIC = r"^\s*[-+−]?((0|[1-9]\d*)([.,]\d*)*|\.\d+)([eE][-+]?\d+)?\s*%?$"


@dataclass(frozen=True)
class Cutter:
    """Gives each of a column's values a group. Missing values are the last group."""

    column: ColumnRef
    labels: tuple[str, ...]
    by_key: dict[str, int] | None = None
    edges: Array | None = None  # numbers, or days: where each group but the first begins
    date_format: str | None = None  # "" for ISO 8601 and for typed dates

    def groups_of(self, values: Column, options: ReadingOptions) -> Array:
        absent = len(self.labels) - 1
        if self.by_key is not None:
            keys = (label_key(text or "") for text in cells.as_text(values).to_pylist())
            return np.array([self.by_key.get(key, absent) for key in keys], dtype=int)
        assert self.edges is not None
        numbers = (
            _numbers(values, self.column, options)
            if self.date_format is None
            else dates.days_of(values, self.date_format)
        )
        return np.where(np.isnan(numbers), absent, np.searchsorted(self.edges, numbers, "right"))


def _numbers(values: Column, column: ColumnRef, options: ReadingOptions) -> Array:
    origin = Origin("Among the groups", "value", np.arange(1, len(values) + 1))
    return cells.numbers(Block({column.name: values}, origin), column.name, options.decimal)


def _quantile_bins(column: ColumnRef, numbers: Array, counts: Array, bins: int) -> Cutter:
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
    return Cutter(column, (*labels, MISSING), edges=np.array(edges))


def _categories(column: ColumnRef, values: Column) -> Cutter:
    texts = pc.unique(cells.as_text(values))
    if len(texts) > 2 * limits.GROUPS:
        raise too_many_groups(show(column), len(texts))
    vocabulary = Vocabulary({})
    vocabulary.add(Counter(text for text in texts.to_pylist() if text and written(text)))
    names = [key for key in vocabulary.shown if key.casefold() not in MISSING_WORDS]
    keys = names if all(map(is_coded, names)) else list(vocabulary.shown)
    keys.sort(key=natural_order)
    return Cutter(column, (*(vocabulary.shown[key] for key in keys), MISSING), {k: i for i, k in enumerate(keys)})


def too_many_groups(name: str, groups: int) -> ReportError:
    return ReportError(f"{name} makes {groups:,} groups; the limit is {limits.GROUPS:,}. Choose a coarser column.")


def cutter_for(column: ColumnRef, found: Values, options: ReadingOptions) -> Cutter:
    values, counts = joined([values for values, _ in found]), np.concatenate([counts for _, counts in found])
    if not options.slice_bins:
        return _categories(column, values)
    typed_numbers = (
        pa.types.is_integer(values.type) or pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
    )
    rows = np.arange(len(values))
    if not typed_numbers:
        text = cells.as_text(values)
        rows = np.flatnonzero(cells.matches(text, "") & ~cells.matches(text, cells.BLANK))
        present = take(text, rows)
        if len(rows) and dates.look_like_dates(present):
            labels, edges, date_format = dates.periods(present, column, options)
            return Cutter(column, (*labels, MISSING), edges=edges, date_format=date_format)
        if not len(rows) or not cells.matches(present, _NUMERIC).all():
            return _categories(column, values)
    numbers = _numbers(take(values, rows), column, options)
    known = ~np.isnan(numbers)
    if len(np.unique(numbers[known])) <= max(_FEW_VALUES, options.slice_bins):
        return _categories(column, values)
    return _quantile_bins(column, numbers[known], counts[rows][known], options.slice_bins)


def _grouping(cutters: tuple[Cutter, ...], kind: Literal["slice", "fold"]) -> Grouping:
    name = "+".join(cutter.column.name for cutter in cutters)
    if (size := prod(len(cutter.labels) - 1 for cutter in cutters)) > limits.GROUPS:
        raise too_many_groups(quote(name), size)
    if kind == "fold":
        return Grouping(name, cutters[0].labels, kind)
    levels = [[f"{cutter.column.name}={label}" for label in cutter.labels] for cutter in cutters]
    return Grouping(name, tuple(map("+".join, product(*levels))), kind)


@dataclass(frozen=True)
class Groups:
    cutters: tuple[tuple[Cutter, ...], ...]  # those of each grouping
    groupings: tuple[Grouping, ...]
    notes: list[str]


def settle_groups(survey: Survey, roles: Roles, options: ReadingOptions) -> Groups:
    cutters = [
        tuple(cutter_for(column, survey.groups[column], options) for column in columns) for columns in roles.slices
    ]
    groupings = [_grouping(each, "slice") for each in cutters]
    notes = []
    if roles.fold is not None:
        found = survey.groups[roles.fold]
        if options.fold is None and max(len(counts) for _, counts in found) > _MOST_FOLDS:
            notes.append(f"{show(roles.fold)} has over {_MOST_FOLDS} values, so folds are not reported one by one.")
        else:
            cutters.append((_categories(roles.fold, joined([values for values, _ in found])),))
            groupings.append(_grouping(cutters[-1], "fold"))
    return Groups(tuple(cutters), tuple(groupings), notes)
