"""The columns of --scan, as the search gets them."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Carried
from reportgen.inputs.settle import dates
from reportgen.inputs.settle.cutters import Cutter, by_dates, by_values
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Column, joined, take, to_numpy
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Feature

_MOST_CATEGORIES = 500
_RARER = "(other)"


def _encoded(blocks: Sequence[Column]) -> tuple[Array, Column]:
    """Each row's index into the values of all the blocks, each of which has a dictionary of its own."""
    places, values = cells.distinct(joined([cells.as_text(block.dictionary) for block in blocks]))
    starts = np.cumsum([0, *(len(block.dictionary) for block in blocks[:-1])])
    codes = [places[start:][to_numpy(block.indices)] for block, start in zip(blocks, starts, strict=True)]
    return np.concatenate(codes), values


def _periods(column: ColumnRef, values: Column, options: ReadingOptions) -> Cutter | None:
    present = cells.present_texts(values)
    if not len(present) or not dates.look_like_dates(present):
        return None
    try:
        return by_dates(column, present, options)
    except ReportError:
        if column.name in options.scan:
            raise
        return None  # nobody named this column, so its values serve as they stand


def _categories(column: ColumnRef, blocks: Sequence[Column], options: ReadingOptions) -> Feature:
    codes, values = _encoded(blocks)
    cutter = _periods(column, values, options)
    kept = np.arange(len(values))
    if cutter is None:
        kept = np.argsort(-np.bincount(codes, minlength=len(values)), kind="stable")[:_MOST_CATEGORIES]
        cutter = by_values(column, take(values, kept))
    labels = cutter.labels[:-1]
    found = cutter.groups_of(take(values, kept))
    category_of_value = np.full(len(values), len(labels), np.int16)
    category_of_value[kept] = np.where(found == len(labels), -1, found)
    return Feature(column.name, category_of_value[codes], (*labels, _RARER) if len(kept) < len(values) else labels)


def feature_of(scanned: Carried, blocks: Sequence[Column], options: ReadingOptions) -> Feature:
    if scanned.form == "categories":
        return _categories(scanned.column, blocks, options)
    return Feature(scanned.column.name, np.concatenate([to_numpy(block) for block in blocks]))
