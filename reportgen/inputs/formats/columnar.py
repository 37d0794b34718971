"""Parquet and Feather files, of which only the needed columns are read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.inputs.formats.streams import reading
from reportgen.inputs.table.names import tidy_name
from reportgen.inputs.table.table import Block, Origin
from reportgen.predictions import block_rows


@dataclass(frozen=True)
class ColumnarPart:
    path: Path
    name: str
    parquet: bool
    stored: tuple[str, ...]  # the names as the file spells them
    notes: tuple[str, ...] = field(default=())

    @property
    def header(self) -> list[str]:
        return [tidy_name(name) for name in self.stored]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        spelt = dict(zip(self.header, self.stored, strict=True))
        wanted, start = [spelt[name] for name in columns], 0
        with reading(self.name):
            total, batches = (self._parquet if self.parquet else self._feather)(wanted, rows)
            for batch in batches:
                found = dict(zip(batch.schema.names, batch.columns, strict=True))
                origin = Origin(self.name, "row", np.arange(start + 1, start + 1 + len(batch)))
                start += len(batch)
                yield Block({name: found[spelt[name]] for name in columns}, origin, start / (total or 1))

    def _parquet(self, wanted: list[str], rows: int | None) -> tuple[int, Iterable[Any]]:
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False)
        metadata = file.metadata
        if not metadata.num_rows:
            return 0, ()
        # A vector in a cell weighs as much as that many columns.
        group, named = metadata.row_group(0), set(wanted)
        chunks = [group.column(index) for index in range(metadata.num_columns)]
        values = sum(c.num_values for c in chunks if named & {c.path_in_schema, c.path_in_schema.split(".")[0]})
        size = block_rows(values // max(group.num_rows, 1))
        return metadata.num_rows, file.iter_batches(min(size, rows or size), columns=wanted)

    def _feather(self, wanted: list[str], rows: int | None) -> tuple[int, Iterable[Any]]:
        fields = sorted(self.stored.index(name) for name in wanted)
        file = pa.ipc.open_file(pa.memory_map(str(self.path)), options=pa.ipc.IpcReadOptions(included_fields=fields))
        count, size = file.num_record_batches, rows or block_rows(len(wanted))
        batches = map(file.get_batch, range(count))
        slices = (batch.slice(start, size) for batch in batches for start in range(0, len(batch), size))
        return count * len(file.get_batch(0)) if count else 0, slices


def open_columnar(path: Path, name: str, parquet: bool) -> ColumnarPart:
    import pyarrow.parquet

    with reading(name):
        schema = pyarrow.parquet.read_schema(path) if parquet else pa.ipc.open_file(pa.memory_map(str(path))).schema
    return ColumnarPart(path, name, parquet, tuple(schema.names))
