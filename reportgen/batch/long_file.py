"""One long file with a model column, split in a single pass so that no worker reads all of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import label_key, natural_order, written
from reportgen.inputs.table.table import Block, Origin, Source, from_numpy, source_of, to_numpy, whole
from reportgen.wording import quote


def _column(source: Source, name: str) -> str:
    if (column := source.find(name)) is None:
        raise source.missing(name, "--model-column")
    return column


def model_names(source: Source, name: str) -> list[str]:
    column = _column(source, name)
    found: dict[str, str] = {}
    for block in source.blocks([column]):
        labels = cells.labels(block, column)
        for code, spelling in enumerate(labels.spellings):
            if not written(spelling):
                raise ReportError(
                    f"{block.cell(column, int((labels.codes == code).argmax()))} names no model. Fill it in."
                )
            found.setdefault(label_key(spelling), written(spelling))
        if len(found) > limits.GROUPS:
            raise ReportError(
                f"{source.name}, column {quote(column)} names over {limits.GROUPS:,} models, the limit. "
                "Check --model-column."
            )
    return sorted(found.values(), key=natural_order)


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


def _by_model(block: Block, column: str) -> Iterator[tuple[str, Block]]:
    """Each model's key, and its rows of this block."""
    labels = cells.labels(block, column)
    models = {key: index for index, key in enumerate(dict.fromkeys(map(label_key, labels.spellings)))}
    codes = np.array([models[label_key(spelling)] for spelling in labels.spellings], dtype=int)[labels.codes]
    ends = np.cumsum(np.bincount(codes))[:-1]
    for key, rows in zip(models, np.split(np.argsort(codes, kind="stable"), ends), strict=False):
        yield key, block.take(rows)


def _append(path: Path, block: Block, header: Sequence[str]) -> None:
    arrays = [*(block.columns[name] for name in header), from_numpy(block.origin.numbers)]
    place = {"file": block.origin.file, "unit": block.origin.unit}
    table = pa.table(arrays, names=list(map(str, range(len(arrays)))), metadata=place)
    with path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def split(source: Source, name: str, paths: Mapping[str, Path]) -> dict[str, ModelRows]:
    """Write each model's rows to its path."""
    column, header = _column(source, name), tuple(source.sample.columns)
    by_key = {label_key(label): label for label in paths}
    rows = dict.fromkeys(paths, 0)
    for block in source.blocks(header):
        for key, own in _by_model(block, column):
            _append(paths[by_key[key]], own, header)
            rows[by_key[key]] += len(own)
    notes, total = tuple(source.parts[0].notes), sum(rows.values())
    return {
        label: ModelRows(path, source.name, header, notes, total - rows[label], source.marked_labels, source.nested)
        for label, path in paths.items()
    }
