"""--count: each row is handed on as often as it counts, so that no later step need know of counts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.read.survey.raw_rows import RawRows
from reportgen.read.table.names import ColumnRef, show
from reportgen.rows import Array, block_rows
from reportgen.wording import plain

_AS_WEIGHTS = "If these are weights, give the column to --weight, with --count none."


def _counts(rows: RawRows, column: ColumnRef) -> Array:
    counts = rows.numbers(column)
    assert counts is not None
    is_whole = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    if not is_whole.all():
        row = int(is_whole.argmin())
        found = "missing" if np.isnan(counts[row]) else plain(counts[row])
        remedy = f" {_AS_WEIGHTS}" if counts[row] > 0 else ""
        raise ReportError(
            f"{rows.cell(column, row)}: the count is {found}. Every count must be zero or a positive whole "
            f"number.{remedy}"
        )
    return counts


def _copies(rows: RawRows, counts: Array) -> Iterator[RawRows]:
    ends = np.cumsum(counts)
    starts, total = ends - counts, int(counts.sum())
    size = block_rows(1 if rows.scores is None else len(rows.scores))
    # One block is given even if it is empty, since it tells of the rows that were filtered out.
    for start in range(0, max(total, 1), size):
        end = min(start + size, total)
        chosen = np.repeat(np.arange(len(rows)), ends.clip(start, end) - starts.clip(start, end))
        copy = np.arange(start, end) - starts[chosen]
        yield replace(rows.take(chosen), copy=copy, filtered=rows.filtered if start == 0 else 0)


def expanded(blocks: Iterable[RawRows], column: ColumnRef) -> Iterator[RawRows]:
    """In blocks of the usual size, whatever the counts."""
    total = 0.0
    for rows in blocks:
        counts = _counts(rows, column)
        total += counts.sum()
        if total > limits.COUNTED_ROWS:
            raise ReportError(
                f"{rows.places.origin.file}: the counts in {show(column)} add up to over {limits.COUNTED_ROWS:,} "
                f"rows, which is the limit. Evaluate a sample of those rows. {_AS_WEIGHTS}"
            )
        yield from _copies(rows, counts.astype(np.int64))
