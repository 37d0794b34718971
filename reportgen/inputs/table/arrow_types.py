"""Arrow's many ways to store a value, reduced to the few that every later step can handle."""

import uuid
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.table.table import Column, filled, from_numpy, take, to_numpy, whole

_SIMPLER = {pa.string_view(): pa.string(), pa.binary_view(): pa.large_binary(), pa.float16(): pa.float32()}


def simplified(column: Any) -> Column:
    """One array without dictionaries, views, run ends, unions or extension types. A map is a list of its entries."""
    if isinstance(column, pa.ChunkedArray):
        chunks = [simplified(chunk) for chunk in column.chunks]
        return whole(pa.chunked_array(chunks)) if chunks else pa.nulls(0)
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return _without_extension(column)
    if kind in _SIMPLER:
        return column.cast(_SIMPLER[kind])
    if pa.types.is_dictionary(kind):
        return simplified(column.dictionary).take(column.indices)
    if pa.types.is_run_end_encoded(kind):
        rows = np.arange(column.offset, column.offset + len(column))
        return take(simplified(column.values), np.searchsorted(to_numpy(column.run_ends), rows, "right"))
    if pa.types.is_union(kind) or pa.types.is_interval(kind):
        return spelt_out(column)
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return column.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_struct(kind):
        return _simplified_struct(column)
    if pa.types.is_nested(kind):
        return _simplified_list(column)
    return column


def _without_extension(column: Column) -> Column:
    name, storage = column.type.extension_name, column.storage
    if name == "arrow.uuid":
        return pa.array([cell and str(uuid.UUID(bytes=cell)) for cell in storage.to_pylist()], pa.string())
    if name == "arrow.bool8":
        return storage.cast(pa.bool_())
    return simplified(storage)


def _simplified_struct(column: Column) -> Column:
    if not column.type.num_fields:
        return pa.nulls(len(column))
    fields = [simplified(column.field(index)) for index in range(column.type.num_fields)]
    return pa.StructArray.from_arrays(fields, [field.name for field in column.type], mask=column.is_null())


def _simplified_list(column: Column) -> Column:
    kind = column.type
    if pa.types.is_map(kind):
        column = column.view(pa.list_(kind.field(0)))
    is_ordinary = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    items = simplified(column.flatten())
    if is_ordinary and items.type == kind.value_type:
        return column
    offsets = np.concatenate([[0], np.cumsum(filled(pc.list_value_length(column), 0), dtype=np.int64)])
    return pa.LargeListArray.from_arrays(from_numpy(offsets), items, mask=column.is_null())


def spelt_out(column: Column) -> Column:
    """Text for cells that Arrow cannot cast to it."""
    try:
        texts = [_spelling(cell) for cell in column.to_pylist()]
    except (ValueError, LookupError, OverflowError, pa.ArrowException):  # such as a date that Python cannot hold
        texts = [column.slice(row, 1).to_string(skip_new_lines=True) for row in range(len(column))]
    return pa.array(texts, pa.string())


def _spelling(cell: Any) -> str | None:
    if cell is None:
        return None
    return cell.hex() if isinstance(cell, bytes) else str(cell)
