"""Tables that are already in memory: data frames, dicts of arrays, and documents read whole."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.table.cells import plain
from reportgen.inputs.table.names import tidy_name
from reportgen.inputs.table.table import Block, Column, Origin, whole
from reportgen.predictions import block_rows
from reportgen.wording import listing, quote


def to_column(values: Any) -> Column:
    """Values of one type keep it. A mixture becomes text, as a CSV file would hold it."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return whole(values)
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        return pa.FixedSizeListArray.from_arrays(to_column(matrix.ravel()), matrix.shape[1])
    try:
        column = whole(pa.array(values, from_pandas=True))
        if not isinstance(plain(column).type, pa.BaseExtensionType):  # such as pandas' intervals and periods
            return column
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    return pa.array([_as_text(value) for value in values], pa.string())


def _as_text(value: Any) -> str | None:
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return value if isinstance(value, str) else None
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)


@dataclass(frozen=True)
class MemoryPart:
    header: Sequence[str]
    values: Sequence[Any]  # one sliceable column for each name
    origin: Origin
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.origin.file

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        by_name = dict(zip(self.header[::-1], self.values[::-1], strict=True))
        total, size = len(self.origin.numbers), rows or block_rows(len(columns))
        for start in range(0, total, size):
            end = min(start + size, total)
            cells = {name: to_column(getattr(by_name[name], "iloc", by_name[name])[start:end]) for name in columns}
            yield Block(cells, self.origin.take(np.arange(start, end)), end / total)


def table_part(name: str, header: Sequence[Any], values: Sequence[Any]) -> MemoryPart:
    names = [tidy_name(str(column)) for column in header]
    if wrong := [key for key, v in zip(names, values, strict=True) if isinstance(v, str) or not hasattr(v, "__len__")]:
        raise ReportError(f"{name}: {quote(wrong[0])} must be an array with one value for each row.")
    if len({len(column) for column in values}) > 1:
        lengths = listing(f"{quote(key)} has {len(column):,}" for key, column in zip(names, values, strict=True))
        raise ReportError(f"{name}: the columns differ in length: {lengths}.")
    return MemoryPart(names, values, Origin(name, "row", np.arange(1, (len(values[0]) if values else 0) + 1)))


def open_memory(data: Any, name: str) -> MemoryPart:
    if isinstance(data, Mapping):
        columns: dict[Any, Any] = {}
        for key, values in data.items():
            names = list(getattr(values, "columns", ()))
            if names != list(range(len(names))):  # a frame whose columns name their classes
                columns |= {f"{key}_{each}": values[each] for each in names}
            else:
                columns[key] = values.toarray() if hasattr(values, "toarray") else values
        return table_part(name, list(columns), list(columns.values()))
    if hasattr(data, "iloc"):
        frame = data.to_frame() if data.ndim == 1 else data
        if any(level is not None and level not in frame.columns for level in frame.index.names):
            frame = frame.reset_index()
        elif frame.index.nlevels == 1 and not np.array_equal(frame.index, np.arange(len(frame))):
            frame = frame.reset_index(names="")
        return table_part(name, list(frame.columns), [frame.iloc[:, index] for index in range(frame.shape[1])])
    if hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        return table_part(name, table.column_names, table.columns)
    raise ReportError(f"Cannot read a {type(data).__name__}. Give a path, a DataFrame or a dict of arrays.")
