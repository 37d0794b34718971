"""Parquet and Feather files, of which only the needed columns are read."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.json_text import encodable
from reportgen.options import ReadingOptions
from reportgen.read.formats.files import must_be_mapped, reading
from reportgen.read.formats.memory import to_column
from reportgen.read.formats.nested import KEYS_FROM_ROWS, Fields, fields_of, may_hold_objects
from reportgen.read.table.blocks import Block, Column, Origin, simplified
from reportgen.read.table.names import tidy_name
from reportgen.rows import block_rows

_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def _arrow_file(path: Path) -> Any:
    return pa.memory_map(str(path)) if must_be_mapped(path) else pa.OSFile(str(path))


def _validated(batch: Any) -> Any:
    """Arrow trusts a Feather file's offsets, and a damaged one would crash the process."""
    batch.validate(full=True)
    return batch


def _with_periods_spelt(field: Any, column: Column) -> Column:
    """pandas stores a period as a count since 1970. Arrow knows its type only once pandas has registered it."""
    marks = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        unit, column = field.type.freq, column.storage
    elif marks.get(b"ARROW:extension:name") == b"pandas.period":
        unit = json.loads(marks[b"ARROW:extension:metadata"])["freq"]
    else:
        return column
    import pandas as pd

    counts = column.dictionary_encode()
    names = [str(pd.Period(ordinal=count, freq=unit)) for count in counts.dictionary.to_pylist()]
    return pa.array(names, pa.string()).take(counts.indices)


@dataclass(frozen=True)
class ColumnarPart:
    path: Path
    name: str
    parquet: bool
    stored: tuple[str, ...]  # the names as the file spells them
    fields: Fields
    marked_labels: dict[str, tuple[str, ...]]
    notes: tuple[str, ...] = ()

    @property
    def header(self) -> Sequence[str]:
        return self.fields.header

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        start = 0
        for stored, size, total in self.batches(self.fields.stored_for(columns), rows):
            picked = self.fields.pick(columns, stored.__getitem__)
            cells = {name: to_column(values) if isinstance(values, list) else values for name, values in picked.items()}
            origin = Origin(self.name, "row", np.arange(start + 1, start + 1 + size))
            start += size
            yield Block(cells, origin, start / (total or 1))

    def batches(self, indices: list[int], rows: int | None) -> Iterator[tuple[dict[int, Column], int, int]]:
        """Stored columns by their index, the rows in this batch, and about how many the file has."""
        with reading(self.name, ValueError):
            total, batches = self._parquet(indices, rows) if self.parquet else self._feather(indices, rows)
            for batch in batches:
                found = dict(
                    zip(batch.schema.names, map(_with_periods_spelt, batch.schema, batch.columns), strict=True)
                )
                yield {index: simplified(found[self.stored[index]]) for index in indices}, len(batch), total

    def _parquet(self, indices: list[int], rows: int | None) -> tuple[int, Iterable[Any]]:
        import pyarrow.parquet

        wanted = [self.stored[index] for index in indices]
        file = pyarrow.parquet.ParquetFile(
            self.path, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
        )
        metadata = file.metadata
        if not metadata.num_rows:
            return 0, ()
        # A vector in a cell weighs as much as that many columns.
        group, named = metadata.row_group(0), set(wanted)
        chunks = [group.column(index) for index in range(metadata.num_columns)]
        values = sum(c.num_values for c in chunks if named & {c.path_in_schema, c.path_in_schema.split(".")[0]})
        size = block_rows(values // max(group.num_rows, 1))
        return metadata.num_rows, file.iter_batches(min(size, rows or size), columns=wanted)

    def _feather(self, indices: list[int], rows: int | None) -> tuple[int, Iterable[Any]]:
        only_these = pa.ipc.IpcReadOptions(included_fields=sorted(indices))
        file = pa.ipc.open_file(_arrow_file(self.path), options=only_these)
        count, size = file.num_record_batches, rows or block_rows(len(indices))
        if not count:
            return 0, ()
        batches = (_validated(file.get_batch(index)) for index in range(count))
        slices = (batch.slice(start, size) for batch in batches for start in range(0, len(batch), size))
        return count * len(file.get_batch(0)), slices


def _marked_labels(footer: dict[bytes, bytes] | None) -> dict[str, tuple[str, ...]]:
    """Spark records the class names of each column that a StringIndexer made."""
    marked = {}
    try:
        for field in json.loads((footer or {})[_SPARK_SCHEMA])["fields"]:
            attribute = field.get("metadata", {}).get("ml_attr", {})
            if attribute.get("type") == "nominal" and attribute.get("vals"):
                marked[tidy_name(field["name"])] = tuple(encodable(str(name)) for name in attribute["vals"])
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
        return {}  # not written by Spark
    return marked


def open_columnar(path: Path, name: str, parquet: bool, options: ReadingOptions) -> ColumnarPart:
    import pyarrow.parquet

    with reading(name, UnicodeError):
        if parquet:
            file = pyarrow.parquet.ParquetFile(path)
            schema, footer = file.schema_arrow, file.metadata.metadata
        else:
            schema, footer = pa.ipc.open_file(_arrow_file(path)).schema, None
        stored_names = tuple(schema.names)
    part = ColumnarPart(path, name, parquet, stored_names, Fields((), ()), _marked_labels(footer))
    nested = [index for index, field in enumerate(schema) if may_hold_objects(field.type)]
    first: dict[int, Column] = {}
    if nested:
        first = next((stored for stored, _, _ in part.batches(nested, KEYS_FROM_ROWS)), {})
    return replace(part, fields=fields_of(stored_names, lambda index: first.get(index, []), options))
