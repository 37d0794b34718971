"""JSON Lines, read in blocks, and JSON documents, read whole."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.json_text import is_too_deep, parse_json, too_deep
from reportgen.options import ReadingOptions
from reportgen.read.formats.files import open_text, too_large, whole_lines
from reportgen.read.formats.logs import are_promptfoo_keys, rows_of_log
from reportgen.read.formats.memory import MemoryPart, table_part, to_column
from reportgen.read.formats.nested import KEYS_FROM_ROWS, Fields, as_object, fields_of
from reportgen.read.table.blocks import Block, Origin, check_width
from reportgen.wording import counted

JsonRows = list[dict[str, Any]]
_BLOCK_CHARACTERS = 1 << 22
_SHAPES = "Give a list of objects, one object per line, or an object of equally long lists."


def _parse(text: str, name: str, line: int = 1) -> Any:
    if is_too_deep(text):
        raise too_deep(name if "\n" in text else f"{name}, line {line}")
    try:
        return parse_json(text)
    except json.JSONDecodeError as error:
        place = f"{name}, line {line + error.lineno - 1}"
        ends_early = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated string")
        fault = "it is cut off" if ends_early else error.msg
        raise ReportError(f"{place} is not valid JSON: {fault}. Mend or delete it.") from None


def _object(value: Any, name: str, unit: str, number: int) -> dict[str, Any]:
    found = as_object(value)
    if found is None:
        raise ReportError(f"{name}, {unit} {number} is not a JSON object. {_SHAPES}")
    return found


def _keys(objects: JsonRows, name: str) -> list[str]:
    keys = list(dict.fromkeys(key for each in objects for key in each))
    check_width(name, len(keys))
    return keys


def _values(objects: JsonRows, keys: Sequence[str], index: int) -> list[Any]:
    key = keys[index]
    return [each.get(key) for each in objects]


def _lines(path: Path, name: str, encoding: str) -> Iterator[tuple[JsonRows, list[int], float]]:
    """Block by block: the objects, their lines, and the share of the file that has been read."""
    with open_text(path, name, encoding) as (text, done):
        first = 1
        while piece := whole_lines(text, _BLOCK_CHARACTERS, name):
            lines = {number: line for number, line in enumerate(piece.split("\n"), first) if line.strip()}
            objects = [_object(_parse(line, name, number), name, "line", number) for number, line in lines.items()]
            yield objects, list(lines), done()
            first += piece.count("\n")


@dataclass(frozen=True)
class JsonLinesPart:
    path: Path
    name: str
    encoding: str
    keys: tuple[str, ...]
    fields: Fields
    notes: tuple[str, ...] = ()

    @property
    def header(self) -> Sequence[str]:
        return self.fields.header

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        for objects, numbers, done in _lines(self.path, self.name, self.encoding):
            size = rows or max(len(objects), 1)
            for start in range(0, len(objects), size):
                picked = self.fields.pick(columns, partial(_values, objects[start : start + size], self.keys))
                cells = {name: to_column(values) for name, values in picked.items()}
                yield Block(cells, Origin(self.name, "line", np.array(numbers[start : start + size])), done)


def _open_lines(path: Path, name: str, options: ReadingOptions) -> JsonLinesPart:
    objects: JsonRows = next((objects for objects, _, _ in _lines(path, name, options.encoding)), [])
    keys = _keys(objects, name)
    fields = fields_of(keys, partial(_first_values, objects, keys), options)
    return JsonLinesPart(path, name, options.encoding, tuple(keys), fields)


def _first_values(objects: JsonRows, keys: Sequence[str], index: int) -> list[Any]:
    rows = min(KEYS_FROM_ROWS, max(20, 1_000_000 // len(keys)))
    return _values(objects[:rows], keys, index)


def _is_json_lines(start: str, named_so: bool) -> bool:
    first, _, rest = start.lstrip().partition("\n")
    if not first or (named_so and not first.startswith("[")):
        return True
    # Spark and pipelines name their JSON Lines files .json.
    return first.rstrip().endswith(("}", "}]", "}]]")) and rest.lstrip().startswith(("{", "[{", "[[{"))


def open_json(path: Path, name: str, named_as_lines: bool, options: ReadingOptions) -> JsonLinesPart | MemoryPart:
    with open_text(path, name, options.encoding) as (text, _):
        start = text.read(_BLOCK_CHARACTERS)
        is_lines = _is_json_lines(start, named_as_lines)
        if is_lines:
            part = _open_lines(path, name, options)
            if not are_promptfoo_keys(part.keys):
                return part
        document = start + text.read(limits.DOCUMENT_BYTES)
    if len(document) > limits.DOCUMENT_BYTES:
        raise too_large(name, "a JSON document", "Save it as JSON Lines or Parquet, which have none.")
    if is_lines:  # whether tests repeat, and what tells the models apart, shows only in all the lines
        parsed = {"results": [each for objects, _, _ in _lines(path, name, options.encoding) for each in objects]}
    else:
        parsed = _parse(document, name)
    names, columns = _document_table(rows_of_log(parsed, name) or parsed, name)
    return table_part(name, names, columns, options)


@dataclass(frozen=True)
class _Field:
    """One key of a list of objects. Most are never read, so their values are gathered on demand."""

    objects: JsonRows
    key: str

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, rows: slice) -> list[Any]:
        return [each.get(self.key) for each in self.objects[rows]]


def _document_table(document: Any, name: str) -> tuple[list[Any], list[Any]]:
    """A document's column names and columns."""
    if isinstance(document, dict):
        return _object_table(document, name)
    if not isinstance(document, list):
        raise ReportError(f"{name} holds no table. {_SHAPES}")
    objects = [_object(value, name, "row", number) for number, value in enumerate(document, 1)]
    keys = _keys(objects, name)
    return keys, [_Field(objects, key) for key in keys]


def _object_table(document: dict[str, Any], name: str) -> tuple[list[Any], list[Any]]:
    if {"format", "task", "metrics"} <= document.keys():
        raise ReportError(f"{name} is a report, not predictions. Use `reportgen render` on it.")
    if {"columns", "data"} <= document.keys():
        return _split_table(document["columns"], document["data"], name)
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [value for value in lists.values() if value and isinstance(value[0], dict)]
    if len(tables) == 1 and (len(lists) == 1 or "schema" in document):
        return _document_table(tables[0], name)
    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):  # pandas' default: each column by its index
        index = list(dict.fromkeys(row for column in values for row in column))
        return ["", *document], [index, *([column.get(row) for row in index] for column in values)]
    if len(lists) > 1 or len(lists) == len(document):
        return list(lists), list(lists.values())
    return _document_table([document], name)


def _split_table(names: Any, rows: Any, name: str) -> tuple[list[Any], list[Any]]:
    """What pandas writes as `split`."""
    if not isinstance(names, list) or not isinstance(rows, list):
        raise ReportError(f"{name}: 'columns' and 'data' must both be lists, as pandas writes them. {_SHAPES}")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise ReportError(
                f"{name}, row {number} of 'data' is not a list of {counted(len(names), 'value')}, one for each "
                "of 'columns'. Mend or delete it."
            )
    return names, [[row[index] for row in rows] for index in range(len(names))]
