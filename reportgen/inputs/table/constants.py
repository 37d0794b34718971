"""Columns that a file does not hold, and that have one value in all its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen.inputs.table.table import Block, Column, Part, Source, take


def _repeated(text: str, rows: int) -> Column:
    """pa.repeat would import pandas."""
    data = text.encode()
    one = pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, len(data)], np.int32)), pa.py_buffer(data))
    return take(one, np.zeros(rows, np.int8))


@dataclass(frozen=True)
class WithConstants:
    part: Part
    constants: dict[str, str]

    @property
    def name(self) -> str:
        return self.part.name

    @property
    def notes(self) -> Sequence[str]:
        return self.part.notes

    @property
    def header(self) -> list[str]:
        return [*self.part.header, *self.constants]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        # Rows can only be counted in a column of the file's own.
        own = [name for name in columns if name not in self.constants] or [self.part.header[0]]
        for block in self.part.blocks(own, rows):
            added = {name: _repeated(self.constants[name], len(block)) for name in columns if name in self.constants}
            every = block.columns | added
            yield replace(block, columns={name: every[name] for name in columns})


def with_column(source: Source, name: str, values: Sequence[str]) -> Source:
    """`values` has one for each part."""
    parts = tuple(WithConstants(part, {name: value}) for part, value in zip(source.parts, values, strict=True))
    columns = source.sample.columns | {name: _repeated(values[0], len(source.sample))}
    return replace(source, parts=parts, sample=replace(source.sample, columns=columns))
