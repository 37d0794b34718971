"""A file that stacks models or data sets, split in a single pass so that no worker reads all of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.batch.candidates import Picks
from reportgen.errors import ReportError
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import label_key, natural_order, written
from reportgen.inputs.table.table import Block, Origin, Source, from_numpy, source_of, to_numpy, whole
from reportgen.predictions import Array
from reportgen.wording import listing, quote


def _keys(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(label_key, values))


def _by_values(block: Block, columns: Sequence[str]) -> Iterator[tuple[tuple[str, ...], Array]]:
    """Each combination of these columns' values, as first spelt, and its rows of this block."""
    labels = [cells.labels(block, column) for column in columns]
    codes = np.zeros(len(block), dtype=np.int64)
    for each in labels:
        numbers: dict[str, int] = {}
        same_value = np.array([numbers.setdefault(key, len(numbers)) for key in _keys(each.spellings)], dtype=int)
        codes = codes * len(numbers) + same_value[each.codes]
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(block) else ():
        yield tuple(written(each.spellings[each.codes[rows[0]]]) for each in labels), rows


def values_of(source: Source, named: Mapping[str, str]) -> list[tuple[str, ...]]:
    """The combinations of values in some columns, which go by the options that name them."""
    columns = []
    for option, name in named.items():
        if (column := source.find(name)) is None:
            raise source.missing(name, option)
        columns.append(column)
    found: dict[tuple[str, ...], tuple[str, ...]] = {}
    for block in source.blocks(columns):
        for values, rows in _by_values(block, columns):
            if "" in values:
                column = columns[values.index("")]
                what = "data set" if column == source.find(named.get("--dataset-column", "")) else "model"
                raise ReportError(f"{block.cell(column, int(rows[0]))} names no {what}. Fill it in.")
            found.setdefault(_keys(values), values)
        if any(len(set(keys)) > limits.GROUPS for keys in zip(*found, strict=True)):
            raise ReportError(
                f"{source.name}, column {listing(map(quote, columns), last='or')} holds over {limits.GROUPS:,} "
                f"names, the limit. Check {listing(named)}."
            )
    return sorted(found.values(), key=lambda values: list(map(natural_order, values)))


@dataclass(frozen=True)
class ModelRows:
    """One model's rows, as Arrow streams one after another, with the line numbers that they had."""

    path: Path
    name: str
    header: tuple[str, ...]
    notes: tuple[str, ...]
    other_rows: int
    marked_labels: Mapping[str, tuple[str, ...]]
    nested: frozenset[str]

    def source(self) -> Source:
        return replace(source_of(self.name, [self]), marked_labels=self.marked_labels, nested=self.nested)

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                table = pa.ipc.open_stream(file).read_all()
                place = table.schema.metadata
                origin = Origin(place[b"file"].decode(), place[b"unit"].decode(), to_numpy(whole(table.columns[-1])))
                yield Block({name: whole(table.column(self.header.index(name))) for name in columns}, origin)


def _append(path: Path, block: Block, header: Sequence[str]) -> None:
    arrays = [*(block.columns[name] for name in header), from_numpy(block.origin.numbers)]
    place = {"file": block.origin.file, "unit": block.origin.unit}
    table = pa.table(arrays, names=list(map(str, range(len(arrays)))), metadata=place)
    with path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def split(source: Source, paths: Mapping[Picks, Path]) -> dict[Picks, ModelRows]:
    """Write the rows of each pick to its path. All pick by the same columns; if the file lacks one, none is split."""
    header, names = tuple(source.sample.columns), [name for name, _ in next(iter(paths))]
    columns = [column for name in names if (column := source.find(name)) is not None]
    if len(columns) < len(names):
        return {}
    by_keys = {_keys(value for _, value in picks): picks for picks in paths}
    counts: Counter[Picks | None] = Counter()
    for block in source.blocks(header):
        for values, rows in _by_values(block, columns):
            picks = by_keys.get(_keys(values))
            counts[picks] += len(rows)
            if picks is not None:
                _append(paths[picks], block.take(rows), header)
    notes, total = tuple(source.parts[0].notes), counts.total()
    return {
        picks: ModelRows(path, source.name, header, notes, total - counts[picks], source.marked_labels, source.nested)
        for picks, path in paths.items()
    }
