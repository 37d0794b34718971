"""What every format is read into: parts that yield blocks of Arrow columns, in a few simple types."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.options import NO_COLUMN
from reportgen.read.table.names import ColumnRef, name_key
from reportgen.rows import Array
from reportgen.wording import listing, quote

Column = Any  # a pyarrow.Array, of a type that `simplified` gives
SAMPLE_ROWS = 5_000


@dataclass(frozen=True)
class Origin:
    """Where rows came from, for messages."""

    file: str
    unit: str  # "line" or "row"
    numbers: Array
    separator: str = ""  # of a text file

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
            {name: column.take(rows) for name, column in self.columns.items()},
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
    # Where the header could as well be a row of data: the table read that way. See formats/header.py.
    headless: "Source | None" = None
    location: str | None = None  # as the user gave it, for the commands that messages suggest
    stand_ins: tuple[str, ...] = ()  # columns that options stand for, and that the file lacks. See sources.py.
    run_column: str | None = None  # with --repeat, the column that tells the runs apart
    set_aside: tuple[str, ...] = ()  # columns that hold a baseline's predictions

    @property
    def header(self) -> Sequence[str]:
        return self.parts[0].header

    @property
    def own_header(self) -> list[str]:
        """For messages."""
        return [name for name in self.header if name not in self.stand_ins]

    @property
    def lacks_truth(self) -> bool:
        return NO_COLUMN in self.stand_ins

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
        hint = suggestion(wanted, filter(None, self.own_header), "columns")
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


def filled(column: Column, blank: float) -> Array:
    """A column of numbers or booleans, with a stand-in for its nulls."""
    return np.asarray(column.fill_null(blank) if column.null_count else column)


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


# Arrow's many ways to store a value, reduced to the few that every later step can handle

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
        return simplified(column.values).take(np.searchsorted(np.asarray(column.run_ends), rows, "right"))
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
    return pa.LargeListArray.from_arrays(pa.array(offsets), items, mask=column.is_null())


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


# Columns that a file does not hold, and that have one value in all its rows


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
            added = {name: pa.repeat(self.constants[name], len(block)) for name in columns if name in self.constants}
            every = block.columns | added
            yield replace(block, columns={name: every[name] for name in columns})


def with_column(source: Source, name: str, values: Sequence[str]) -> Source:
    """`values` has one for each part."""
    parts = tuple(WithConstants(part, {name: value}) for part, value in zip(source.parts, values, strict=True))
    columns = source.sample.columns | {name: pa.repeat(values[0], len(source.sample))}
    return replace(
        source, parts=parts, sample=replace(source.sample, columns=columns), stand_ins=(*source.stand_ins, name)
    )
