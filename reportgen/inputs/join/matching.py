"""Matching the rows of two tables: by id, or by position when neither has one."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.digests import mixed
from reportgen.inputs.table.table import Column, filled, from_numpy, take, to_numpy
from reportgen.predictions import Array
from reportgen.wording import listing, quote

_HASHED_AT_ONCE = 1_000_000
_SHARE_BITS = 5


@dataclass(frozen=True)
class Side:
    name: str
    rows: int
    ids: Column | None
    index: Column | None  # an unnamed first column


def check_size(rows: int, cells: int, name: str) -> None:
    if rows > limits.ROWS_AT_ONCE or cells > 2 * limits.SCORES_AT_ONCE:
        raise ReportError(
            f"{name} is too large to match row by row, which needs every row at once: the limit is "
            f"{limits.ROWS_AT_ONCE:,} rows and {2 * limits.SCORES_AT_ONCE:,} cells. Put the truth in the "
            "prediction file, and compare with an earlier JSON report."
        )


def _looked_up(ids: Column, others: Column) -> Array:
    return filled(pc.index_in(ids, value_set=others, skip_nulls=True), -1)


def _shares(ids: Column) -> Array:
    """A small number for each id, which spreads them evenly whatever their pattern."""
    numbers = to_numpy(ids).view(np.uint64)
    pieces = np.array_split(numbers, 1 + len(numbers) // (1 << 16))
    return np.concatenate([(mixed(piece) >> np.uint64(64 - _SHARE_BITS)).astype(np.uint8) for piece in pieces])


def places_in(ids: Column, others: Column) -> Array:
    """Where each id first stands among the others; -1 where it does not."""
    if ids.type != others.type:
        ids, others = as_text(ids), as_text(others)
    if len(others) < _HASHED_AT_ONCE or not pa.types.is_int64(ids.type):
        return _looked_up(ids, others)
    # One hash table of ten million ids takes 700 MB, and is slower than several small ones.
    places, own_shares, their_shares = np.full(len(ids), -1, np.int32), _shares(ids), _shares(others)
    for share in range(1 << _SHARE_BITS):
        own, theirs = np.flatnonzero(own_shares == share), np.flatnonzero(their_shares == share)
        places[own] = np.append(theirs, -1)[_looked_up(take(ids, own), take(others, theirs))]
    return places


def examples(ids: Column, rows: Array) -> str:
    shown = [quote(str(value)) if value is not None else "(empty)" for value in take(ids, rows[:3]).to_pylist()]
    return listing(shown) if len(rows) <= 3 else ", ".join([*shown, "…"])


def _counts_rows(index: Column) -> bool:
    return any(index.equals(from_numpy(np.arange(start, start + len(index)))) for start in (0, 1))


def _is_shuffled_count(index: Column) -> bool:
    return not _counts_rows(index) and _counts_rows(index.sort())


def match_columns(first: Side, second: Side) -> tuple[Column, Column] | None:
    """The columns to match by; None to match by position."""
    if first.ids is not None and second.ids is not None:
        return first.ids, second.ids
    if first.ids is not None or second.ids is not None:
        has, lacks = (first, second) if first.ids is not None else (second, first)
        raise ReportError(
            f"{has.name} has an id column and {lacks.name} has none, so their rows cannot be matched. Name a "
            "column of both with --id, or give --id none if the rows are in the same order."
        )
    for has, lacks in ((first, second), (second, first)):
        if has.index is not None and lacks.index is None and _is_shuffled_count(has.index):
            raise ReportError(
                f"The row numbers of {has.name} are out of order, and {lacks.name} has none. Sort it by them, "
                "or give --id none if the rows of both are in the same order as they stand."
            )
    if first.index is None or second.index is None or first.index.equals(second.index):
        return None
    counting = [_counts_rows(first.index), _counts_rows(second.index)]
    if not any(counting):
        return first.index, second.index
    if not all(counting) and (places_in(first.index, second.index) >= 0).all():
        raise ReportError(
            f"The unnamed first columns of {first.name} and {second.name} hold the same numbers in another order. "
            "Give --id '' to match rows by that column, or --id none to match them by position."
        )
    return None


def check_lengths(first: Side, second: Side) -> None:
    if first.rows != second.rows:
        raise ReportError(
            f"{first.name} has {first.rows:,} rows and {second.name} has {second.rows:,}, and they have no id "
            "to match them by. Add an id column to both, and name it with --id."
        )
