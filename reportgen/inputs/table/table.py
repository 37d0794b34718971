"""What every format is read into: parts that yield blocks of Arrow columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.inputs.table.names import ColumnRef, name_key
from reportgen.predictions import Array
from reportgen.wording import listing, quote

Column = Any  # a pyarrow.Array, of a type that arrow_types.simplified gives
SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Origin:
    """Where rows came from, for messages."""

    file: str
    unit: str  # "line" or "row"
    numbers: Array

    def of(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def take(self, rows: Array) -> "Origin":
        return replace(self, numbers=self.numbers[rows])


@dataclass(frozen=True)
class Block:
    columns: dict[str, Column]
    origin: Origin
    done: float = 1.0  # the share of its part that has been read
    truth: "Block | None" = None  # the truth file's rows, joined to these

    def __len__(self) -> int:
        return len(self.origin.numbers)

    def side(self, column: ColumnRef) -> "Block":
        """The block that holds this column."""
        return self.truth if column.in_truth_file and self.truth is not None else self

    def column(self, name: str) -> str:
        return f"{self.origin.file}, column {quote(name)}"

    def cell(self, name: str, row: int) -> str:
        return f"{self.origin.of(row)}, column {quote(name)}"

    def take(self, rows: Array) -> "Block":
        return Block(
            {name: take(column, rows) for name, column in self.columns.items()},
            self.origin.take(rows),
            self.done,
            None if self.truth is None else self.truth.take(rows),
        )


class Part(Protocol):
    """One file, or one table in memory. Parts can be sent to other processes."""

    @property
    def name(self) -> str: ...
    @property
    def header(self) -> Sequence[str]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        """These columns, block by block. With `rows`, a first block of about that size is enough."""


@dataclass(frozen=True)
class Source:
    """A table in one or more parts, with its first rows at hand for recognising the layout."""

    name: str
    parts: tuple[Part, ...]
    sample: Block
    has_more: bool  # rows beyond the sample
    # Columns that the file itself marks as indices into class names, as Spark does.
    marked_labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    nested: frozenset[str] = frozenset()  # the columns that are fields inside objects
    # Where the header could as well be a row of data: the table read that way. See formats/first_row.py.
    headless: "Source | None" = None
    location: str | None = None  # as the user gave it, for the commands that messages suggest
    lacks_truth: bool = False  # with --truth none. See detect/preparation.py.
    run_column: str | None = None  # with --repeat, the column that tells the runs apart
    set_aside: tuple[str, ...] = ()  # columns that hold a baseline's predictions

    @property
    def header(self) -> Sequence[str]:
        return self.parts[0].header

    def find(self, wanted: str) -> str | None:
        """A column by its exact name, or else by the one name that differs only in case and spacing."""
        if wanted in self.sample.columns:
            return wanted
        alike = [name for name in self.sample.columns if name and name_key(name) == name_key(wanted)]
        return alike[0] if len(alike) == 1 else None

    def blocks(self, columns: Sequence[str]) -> Iterator[Block]:
        for part in self.parts:
            yield from part.blocks(columns)

    def missing(self, wanted: str, option: str) -> ReportError:
        hint = suggestion(wanted, filter(None, self.header), "columns")
        if inside := [quote(name) for name in self.header if name in self.nested and name.startswith(f"{wanted}.")]:
            hint = f"It holds objects, whose fields are the columns {listing(inside)}."
        return ReportError(f"{self.name} has no column {quote(wanted)} (given to {option}). {hint}")


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise ReportError(
            f"{name} has {columns:,} columns; the limit is {limits.COLUMNS:,}. "
            "Save the columns that the report needs in a file of their own."
        )


def source_of(name: str, parts: Sequence[Part]) -> Source:
    for part in parts:
        check_width(part.name, len(part.header))
    for index, part in enumerate(parts):
        columns = list(dict.fromkeys(part.header))
        rows = max(20, min(SAMPLE_ROWS, 200_000 // max(len(columns), 1)))
        blocks = part.blocks(columns, rows) if columns else iter(())
        for block in blocks:
            if len(block):
                sample = block.take(np.arange(min(rows, len(block))))
                has_more = len(block) > rows or index + 1 < len(parts) or next(blocks, None) is not None
                return Source(name, tuple(p for p in parts[index:] if p.header), sample, has_more)
    raise ReportError(f"{name} has no rows. A report needs a header and at least one row of predictions.")


# pyarrow's own conversions to and from NumPy import pandas, which would add a fifth to a small report's time.


def _numpy_kind(arrow_type: Any) -> str:
    if pa.types.is_floating(arrow_type):
        return "f"
    return "i" if pa.types.is_signed_integer(arrow_type) else "u"


def to_numpy(column: Column) -> Array:
    """A numeric or boolean column without nulls."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    dtype = np.dtype(f"{_numpy_kind(column.type)}{column.type.byte_width}")
    if not len(column):
        return np.empty(0, dtype)
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * dtype.itemsize)


def from_numpy(values: Array) -> Column:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def filled(column: Column, blank: float) -> Array:
    """A numeric column with a stand-in for its nulls."""
    values = to_numpy(column)
    return np.where(to_numpy(column.is_valid()), values, blank) if column.null_count else values


def take(column: Column, rows: Array) -> Column:
    return column.take(from_numpy(rows))


def whole(column: Any) -> Column:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def joined(columns: Sequence[Column]) -> Column:
    """Blocks of one column as one array. Blocks that differ in type become text."""
    types = {column.type for column in columns if not pa.types.is_null(column.type)} or {pa.null()}
    common = types.pop() if len(types) == 1 else pa.string()
    return whole(pa.chunked_array([_cast(column, common) for column in columns], common))


def _cast(column: Column, kind: Any) -> Column:
    try:
        return column.cast(kind)
    except pa.ArrowException:  # Arrow has no text for lists
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], kind)
