"""JSON Lines, read in blocks, and JSON documents, read whole."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.formats.memory import MemoryPart, table_part, to_column
from reportgen.inputs.formats.streams import open_text, whole_lines
from reportgen.inputs.table.names import tidy_name
from reportgen.inputs.table.table import Block, Origin

_BLOCK_CHARACTERS = 1 << 22
_SHAPES = "Give a list of objects, one object per line, or an object of equally long lists."


def _parse(text: str, name: str, line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{name}, line {line + error.lineno - 1}"
        raise ReportError(f"{place} is not valid JSON: {error.msg}. Mend or delete it.") from None


def _record(value: Any, place: str) -> dict[str, Any]:
    if isinstance(value, list) and len(value) == 1:  # a pipeline's answer to one input
        value = value[0]
    if not isinstance(value, dict):
        raise ReportError(f"{place} is not a JSON object. {_SHAPES}")
    return value


def _keys(records: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _lines(path: Path, name: str, encoding: str) -> Iterator[tuple[list[dict[str, Any]], list[int], float]]:
    with open_text(path, name, encoding) as (text, done):
        first = 1
        while piece := whole_lines(text, _BLOCK_CHARACTERS, name):
            lines = {number: line for number, line in enumerate(piece.split("\n"), first) if line.strip()}
            records = [_record(_parse(line, name, n), f"{name}, line {n}") for n, line in lines.items()]
            yield records, list(lines), done()
            first += piece.count("\n")


@dataclass(frozen=True)
class JsonLinesPart:
    path: Path
    name: str
    encoding: str
    keys: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def header(self) -> list[str]:
        return [tidy_name(key) for key in self.keys]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        spelt = dict(zip(self.header, self.keys, strict=True))
        for records, numbers, done in _lines(self.path, self.name, self.encoding):
            cells = {name: to_column([record.get(spelt[name]) for record in records]) for name in columns}
            yield Block(cells, Origin(self.name, "line", np.array(numbers, dtype=int)), done)


def open_json(path: Path, name: str, encoding: str, lines: bool) -> JsonLinesPart | MemoryPart:
    with open_text(path, name, encoding) as (text, _):
        start = text.read(1 << 22)
        first, _, rest = start.lstrip().partition("\n")
        # Spark and pipelines name their JSON Lines files .json.
        several = first.rstrip().endswith(("}", "}]")) and rest.lstrip().startswith(("{", "[{"))
        if not start.strip() or several or (lines and not start.lstrip().startswith("[")):
            records: list[dict[str, Any]] = next(_lines(path, name, encoding), ([], [], 0))[0]
            return JsonLinesPart(path, name, encoding, tuple(_keys(records)))
        document = start + text.read(limits.DOCUMENT_BYTES)
    if len(document) > limits.DOCUMENT_BYTES:
        raise ReportError(
            f"{name} is over {limits.DOCUMENT_BYTES // 10**6} MB, the limit for a JSON document. "
            "Save it as JSON Lines or Parquet, which have none."
        )
    return _document_part(_parse(document, name), name)


def _document_part(document: Any, name: str) -> MemoryPart:
    if isinstance(document, dict):
        values = list(document.values())
        if {"format", "task", "metrics"} <= document.keys():
            raise ReportError(f"{name} is a report, not predictions. Use `reportgen render` on it.")
        if {"columns", "data"} <= document.keys():  # pandas' split
            rows = [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
            return _document_part(rows, name)
        tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        if len(tables) == 1 and (len(lists) == 1 or "schema" in document):
            return _document_part(tables[0], name)
        if values and all(isinstance(value, dict) for value in values):  # pandas' default
            index = _keys(values)
            return table_part(name, ["", *document], [index, *([value.get(row) for row in index] for value in values)])
        if len(lists) > 1 or len(lists) == len(document):
            return table_part(name, list(lists), list(lists.values()))
        document = [document]
    if not isinstance(document, list):
        raise ReportError(f"{name} holds no table. {_SHAPES}")
    records = [_record(value, f"{name}, row {number}") for number, value in enumerate(document, 1)]
    keys = _keys(records)
    return table_part(name, keys, [[record.get(key) for record in records] for key in keys])
