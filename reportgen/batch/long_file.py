"""One long file with a model column, split in a single pass so that no worker reads all of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import label_key, natural_order, written
from reportgen.inputs.table.table import Block, Origin, Source, from_numpy, to_numpy, whole
from reportgen.wording import quote


def _column(source: Source, name: str) -> str:
    if (column := source.find(name)) is None:
        raise source.missing(name, "--model-column")
    return column


def model_names(source: Source, name: str) -> list[str]:
    column = _column(source, name)
    found: dict[str, str] = {}
    for block in (block for part in source.parts for block in part.blocks([column])):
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
class Share:
    """One model's rows, as Arrow streams one after another, with the line numbers that they had."""

    path: Path
    name: str
    header: tuple[str, ...]
    notes: tuple[str, ...]
    other_rows: int

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                table = pa.ipc.open_stream(file).read_all()
                said = table.schema.metadata
                origin = Origin(said[b"file"].decode(), said[b"unit"].decode(), to_numpy(whole(table.columns[-1])))
                yield Block({name: whole(table.column(self.header.index(name))) for name in columns}, origin)


def split(source: Source, name: str, paths: Mapping[str, Path]) -> dict[str, Share]:
    """Write each model's rows to its path."""
    column, header = _column(source, name), tuple(source.sample.columns)
    by_key = {label_key(label): label for label in paths}
    rows = dict.fromkeys(paths, 0)
    for block in (block for part in source.parts for block in part.blocks(header)):
        labels = cells.labels(block, column)
        models = {key: index for index, key in enumerate(dict.fromkeys(map(label_key, labels.spellings)))}
        codes = np.array([models[label_key(spelling)] for spelling in labels.spellings], dtype=int)[labels.codes]
        ends = np.cumsum(np.bincount(codes))[:-1]
        for key, chosen in zip(models, np.split(np.argsort(codes, kind="stable"), ends), strict=False):
            own, label = block.take(chosen), by_key[key]
            arrays = [*(own.columns[each] for each in header), from_numpy(own.origin.numbers)]
            said = {"file": own.origin.file, "unit": own.origin.unit}
            table = pa.table(arrays, names=list(map(str, range(len(arrays)))), metadata=said)
            with paths[label].open("ab") as file, pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table)
            rows[label] += len(chosen)
    notes = tuple(source.parts[0].notes)
    return {label: Share(paths[label], source.name, header, notes, sum(rows.values()) - rows[label]) for label in paths}
