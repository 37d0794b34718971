"""Tables that are held whole: data frames, dicts of arrays, and NumPy's files, which are never unpickled."""

import json
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.json_text import encodable, too_deep
from reportgen.options import ReadingOptions
from reportgen.read.formats.files import must_be_mapped, reading, too_large
from reportgen.read.formats.nested import KEYS_FROM_ROWS, Fields, fields_of, may_hold_objects
from reportgen.read.table.blocks import Block, Column, Origin, simplified
from reportgen.rows import block_rows
from reportgen.wording import listing, quote

_ARROW = (pa.Array, pa.ChunkedArray)


def to_column(values: Any) -> Column:
    """Values of one type keep it. A mixture becomes text, as a CSV file would hold it."""
    if isinstance(values, _ARROW):
        return simplified(values)
    if isinstance(values, np.ndarray) and not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    if getattr(values, "ndim", 1) == 2:
        return _vectors(np.asarray(values))
    try:
        column = pa.array(values, from_pandas=True)
        if not _is_pandas_own(column.type):
            return simplified(column)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        pass
    return pa.array([_as_text(value) for value in values], pa.string())


def _vectors(matrix: Any) -> Column:
    if not matrix.shape[1]:
        return pa.nulls(len(matrix))
    return pa.FixedSizeListArray.from_arrays(to_column(matrix.ravel()), matrix.shape[1])


def _is_pandas_own(kind: Any) -> bool:
    """Intervals and periods, which only pandas can spell."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return isinstance(kind, pa.BaseExtensionType) and kind.extension_name.startswith("pandas.")


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return str(Decimal(value))  # str() alone refuses thousands of digits
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, skipkeys=True)
    return None if value is None or str(value) in ("nan", "<NA>", "NaT") else encodable(str(value))


def _is_too_deep(values: list[Any]) -> bool:
    """Arrow would take minutes to find the type of such a cell."""
    for _ in range(limits.NESTING + 1):
        if {list, dict}.isdisjoint(map(type, values)):
            return False
        inner = (each.values() if type(each) is dict else each for each in values if type(each) in (list, dict))
        values = list(chain.from_iterable(inner))
    return True


def _rows(values: Any, start: int, end: int) -> Any:
    """Some rows of a column, as a list or an Arrow array if they may be objects."""
    rows = getattr(values, "iloc", values)[start:end]
    if isinstance(rows, list):
        return rows
    holds_python_values = isinstance(rows, tuple) or getattr(rows, "dtype", None) is np.dtype(object)
    if holds_python_values and any(isinstance(value, dict | list) for value in rows):
        return [None if isinstance(value, float) and value != value else value for value in rows]
    return to_column(rows)


def _first_values(columns: Sequence[Any], index: int) -> Any:
    values = columns[index]
    kind = getattr(values, "dtype", None)
    if isinstance(kind, np.dtype) and not kind.hasobject:
        return []
    if isinstance(values, _ARROW) and not may_hold_objects(values.type):
        return []
    return _rows(values, 0, KEYS_FROM_ROWS)


@dataclass(frozen=True)
class MemoryPart:
    fields: Fields
    values: Sequence[Any]  # one sliceable column for each stored name
    origin: Origin
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.origin.file

    @property
    def header(self) -> Sequence[str]:
        return self.fields.header

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        total, size = len(self.origin.numbers), rows or block_rows(len(columns))
        for start in range(0, total, size):
            end = min(start + size, total)
            picked = self.fields.pick(columns, partial(self._stored, start, end))
            cells = {name: self._column(name, values) for name, values in picked.items()}
            yield Block(cells, self.origin.take(np.arange(start, end)), end / total)

    def _column(self, name: str, values: Any) -> Column:
        place = f"{self.name}, column {quote(name)}"
        if isinstance(values, list) and _is_too_deep(values):
            raise too_deep(place)
        try:
            return to_column(values)
        except (RecursionError, ValueError):
            raise ReportError(f"{place} holds a value that is too large to write. Leave the column out.") from None

    def _stored(self, start: int, end: int, index: int) -> Any:
        return _rows(self.values[index], start, end)


def table_part(name: str, header: Sequence[Any], values: Sequence[Any], options: ReadingOptions) -> MemoryPart:
    names = [str(column) for column in header]
    for key, column in zip(names, values, strict=True):
        is_array = hasattr(column, "__len__") and hasattr(column, "__getitem__") and getattr(column, "ndim", None) != 0
        if not is_array or isinstance(column, str | bytes | Mapping):
            raise ReportError(f"{name}: {quote(key)} must be an array with one value for each row.")
    if len({len(column) for column in values}) > 1:
        lengths = listing(f"{quote(key)} has {len(column):,}" for key, column in zip(names, values, strict=True))
        raise ReportError(f"{name}: the columns differ in length: {lengths}.")
    rows = len(values[0]) if values else 0
    fields = fields_of(names, partial(_first_values, values), options)
    return MemoryPart(fields, values, Origin(name, "row", np.arange(1, rows + 1)))


def _speaks_arrow(data: Any) -> bool:
    """pandas does too, but its export fails on a column of mixed values."""
    return hasattr(data, "__arrow_c_stream__") and not hasattr(data, "iloc")


def _mapping_columns(data: Mapping[Any, Any]) -> dict[Any, Any]:
    columns: dict[Any, Any] = {}
    for key, values in data.items():
        names = list(getattr(values, "column_names", None) or getattr(values, "columns", ()))
        if names != list(range(len(names))):  # a frame whose columns name their classes
            columns |= {f"{key}_{each}": values[each] for each in names}
        else:
            columns[key] = values.toarray() if hasattr(values, "toarray") else values
    return {key: pa.chunked_array(values) if _speaks_arrow(values) else values for key, values in columns.items()}


def _with_index_as_column(frame: Any) -> Any:
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        return frame.reset_index()
    if frame.index.nlevels == 1 and not np.array_equal(frame.index, np.arange(len(frame))):
        return frame.reset_index(names="")
    return frame


def names_and_columns(data: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(data, Mapping):
        columns = _mapping_columns(data)
        return list(columns), list(columns.values())
    if hasattr(data, "iloc"):
        frame = _with_index_as_column(data.to_frame() if data.ndim == 1 else data)
        return list(frame.columns), [frame.iloc[:, index] for index in range(frame.shape[1])]
    if _speaks_arrow(data):
        table = data if isinstance(data, pa.Table) else pa.table(data)
        return table.column_names, table.columns
    raise ReportError(f"Cannot read a {type(data).__name__}. Give a path, a DataFrame or a dict of arrays.")


def open_memory(data: Any, name: str, options: ReadingOptions) -> MemoryPart:
    try:
        names, columns = names_and_columns(data)
    except pa.ArrowException as error:
        raise ReportError(f"Cannot read {name} through Arrow: {error}. Give a frame of the needed columns.") from None
    return table_part(name, names, columns, options)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    with reading(name, RuntimeError):
        try:
            yield
        except (ValueError, SyntaxError, TokenError) as error:
            if "object" not in str(error).lower():
                raise ReportError(f"Cannot read {name} as NumPy's: it is damaged or cut off. Save it again.") from None
            raise ReportError(
                f"{name} holds an array of Python objects, and unpickling those can run code. Save numbers or "
                "text, as in labels.astype(str)."
            ) from None


def _columns(key: str, array: Any) -> dict[str, Any]:
    if array.dtype.names:
        return {field: array[field] for field in array.dtype.names}
    is_one_column = array.ndim == 2 and array.shape[1] == 1
    return {key: array[:, 0] if is_one_column else array}


def _archived(path: Path, name: str) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
            raise too_large(name, "an .npz archive", "Save it as Parquet, or as .npy files.")
    with np.load(path, allow_pickle=False) as arrays:
        return {key: np.asarray(array) for key, array in arrays.items()}


def _lone(path: Path) -> Any:
    # Mapping checks the header against the file's size before any memory is claimed.
    mapped = np.lib.format.open_memmap(path, "r")
    return mapped if must_be_mapped(path) else np.load(path, allow_pickle=False)


def open_arrays(path: Path, name: str, options: ReadingOptions) -> MemoryPart:
    """A lone array is the column `1`. An archive's arrays have their own names."""
    with _loading(name):
        arrays = _archived(path, name) if zipfile.is_zipfile(path) else {"1": _lone(path)}
    columns = {key: column for outer, array in arrays.items() for key, column in _columns(outer, array).items()}
    lengths = Counter(len(column) for column in columns.values() if column.ndim in (1, 2))
    if not lengths:
        raise ReportError(f"{name} holds no array of one or two dimensions. Save one value or vector for each row.")
    rows = max(lengths, key=lambda length: (lengths[length], length))
    kept = {key: column for key, column in columns.items() if column.ndim in (1, 2) and len(column) == rows}
    part = table_part(name, list(kept), list(kept.values()), options)
    if others := [quote(key) for key in columns if key not in kept]:
        note = f"Left out {listing(others)}: not one value or vector for each of the {rows:,} rows."
        return replace(part, notes=(note,))
    return part
