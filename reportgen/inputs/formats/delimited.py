"""Delimited text, read in blocks that know the line of every row."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import IDS, keys_of
from reportgen.inputs.formats import header as headers
from reportgen.inputs.formats.streams import open_text, whole_lines, wrong_encoding
from reportgen.inputs.table.names import name_key, tidy_name
from reportgen.inputs.table.table import Block, Column, Origin, to_numpy, whole
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import counted

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_BLOCK_CHARACTERS = 1 << 23
_SAMPLE_CHARACTERS = 1 << 18
_LOOKED_AT = 100

Record = tuple[int, int, list[str]]  # first line, last line, cells


def _records(text: str, separator: str, strict: bool = False) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS * 2))
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    last = 0
    try:
        for cells in reader:
            if separator == " " and cells and not cells[-1]:
                cells.pop()
            yield last + 1, reader.line_num, cells
            last = reader.line_num
    except csv.Error:
        raise _BadQuote(last + 1) from None


class _BadQuote(Exception):
    """Carries the line on which the cell began."""


@dataclass(frozen=True)
class DelimitedPart:
    path: Path
    name: str
    options: ReadingOptions
    separator: str
    header: tuple[str, ...]
    fields: int  # cells in a typical line, empty ones at its end included
    header_end: int  # lines up to and including the header
    notes: tuple[str, ...]

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        places = {name: index for index, name in reversed(list(enumerate(self.header)))}
        wanted = [places[name] for name in columns]
        size = _SAMPLE_CHARACTERS if rows else _BLOCK_CHARACTERS * (4 if len(columns) > 100 else 1)
        with open_text(self.path, self.name, self.options.encoding) as (text, done):
            for _ in range(self.header_end):
                text.readline()
            line, piece, before = self.header_end, self._piece(text, size), ""
            while piece:
                following = self._piece(text, size)
                if not following.strip():
                    self._check_last_row(before, piece, line)
                data = piece.encode()
                lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                cells, numbers = self._parse(data, piece, lines, wanted, line)
                yield Block(dict(zip(columns, cells, strict=True)), Origin(self.name, "line", numbers), done())
                line, piece, before = line + lines, following, piece

    def _piece(self, text: IO[str], size: int) -> str:
        """Whole records: a quoted cell may run over several lines."""
        pieces = [whole_lines(text, size, self.name)]
        open_quote, extra = '"' in pieces[0] and pieces[0].count('"') % 2, 0
        while open_quote and extra < limits.CELL_CHARACTERS and (more := whole_lines(text, 0, self.name)):
            pieces.append(more)
            open_quote, extra = (open_quote + more.count('"')) % 2, extra + len(more)
        return "".join(pieces)

    def _parse(self, data: bytes, piece: str, lines: int, wanted: list[int], line: int) -> tuple[list[Column], Array]:
        """Arrow parses a piece whose every line is one full row. Any other needs line-by-line care."""
        names = [str(index) for index in range(self.fields)]
        spare = names[len(self.header) :]
        used = [names[index] for index in wanted] + spare
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=used, column_types=dict.fromkeys(used, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return self._parse_carefully(piece, wanted, line)
        columns = [whole(column) for column in table.columns]
        blank = np.ones(len(table), dtype=bool)
        for column in columns[: len(wanted)]:
            if blank.any():
                blank &= to_numpy(pc.binary_length(column)) == 0
        spilled = any(to_numpy(pc.binary_length(column)).any() for column in columns[len(wanted) :])
        if len(table) != lines + (not piece.endswith("\n")) or blank.any() or spilled:
            return self._parse_carefully(piece, wanted, line)
        return columns[: len(wanted)], np.arange(line + 1, line + 1 + len(table))

    def _parse_carefully(self, piece: str, wanted: list[int], line: int) -> tuple[list[Column], Array]:
        rows, numbers, size = [], [], len(self.header)
        try:
            for first, _, cells in _records(piece, self.separator, strict=True):
                filled = headers.width(cells)
                if filled and (len(cells) < size or filled > size):
                    raise ReportError(
                        f"{self.name}, line {line + first} has {counted(max(filled, min(len(cells), size)), 'cell')} "
                        f"where the header has {size}. Mend or delete the line, and put quotes around "
                        f"any value that holds a {_SEPARATORS[self.separator]}."
                    )
                # Where cells are lists of labels, a row of empty ones is a row with no label.
                if filled or (self.options.label_separator not in (None, NO_COLUMN) and len(cells) >= size > 1):
                    rows.append([cells[index] for index in wanted])
                    numbers.append(line + first)
        except _BadQuote as error:
            raise ReportError(
                f"{self.name}, line {line + error.args[0]}: a quoted cell is not closed properly. "
                "Close the quote, and double any quote inside a cell."
            ) from None
        columns = zip(*rows, strict=True) if rows else [[] for _ in wanted]
        return [pa.array(column, pa.string()) for column in columns], np.array(numbers, dtype=int)

    def _check_last_row(self, before: str, piece: str, line: int) -> None:
        earlier, _, last = piece.rstrip(f"\n {self.separator}").rpartition("\n")
        if headers.mentions_summary(last):
            place = f"{self.name}, line {line + earlier.count(chr(10)) + 1 + bool(earlier)}"
            cells = next(_records(last, self.separator))[2]
            headers.refuse_summary_row(cells, before + earlier, place, self.options)


def _read_with(
    separator: str, start: str, expected: frozenset[str]
) -> tuple[tuple[float, ...], str, list[Record], int | None]:
    """How well a separator suits a file's first lines, with the records and the header's index that it gives."""
    records = list(islice(_records(start, separator), _LOOKED_AT))
    rows = [cells for *_, cells in records]
    found = headers.find_header(rows, expected)
    if found is None:
        return (), separator, records, None
    size, known = headers.width(rows[found]), headers.known_in(rows[found], expected)
    body = [cells for cells in rows[found + 1 :] if headers.width(cells)]
    even = sum(size <= len(cells) and headers.width(cells) <= size + 1 for cells in body) / max(len(body), 1)
    # Spaces split "True Label" into two known names, so rows that fit their header count for more than names.
    table = size > 1 and (even > 0.5 or known > 1)
    merit = table, bool(table and known and even > 0.9), known, round(even), size > 1, -found
    return merit, separator, records, found


def open_delimited(path: Path, name: str, options: ReadingOptions) -> DelimitedPart:
    with open_text(path, name, options.encoding) as (text, _):
        start = whole_lines(text, _SAMPLE_CHARACTERS, name)
        start += whole_lines(text, 0, name) + whole_lines(text, 0, name)
    if "\0" in start[:200]:
        raise wrong_encoding(name, options.encoding)
    expected = headers.expected_names(options)

    readings = (_read_with(separator, start, expected) for separator in _SEPARATORS)
    _, separator, records, found = max(readings, key=lambda reading: reading[0])
    if found is None:
        return DelimitedPart(path, name, options, separator, (), 0, 0, ())
    rows = [cells for *_, cells in records]
    names = [tidy_name(cell) for cell in rows[found][: headers.width(rows[found])]]
    names[0] = names[0].removeprefix("# ")  # numpy.savetxt
    body = [cells for cells in rows[found + 1 :] if headers.width(cells)]
    if len(names) == 1 and len(body) and all(len(cells) == 2 and cells[1].isdigit() for cells in body):
        separator, body = ";", []  # one column of decimal commas
    if body and len(rows[found]) < len(body[0]) and _has_row_names(names, body, start.split("\n")[records[found][1] :]):
        names.insert(0, "")
    fields = max(len(names), len(body[0]) if body else 0)
    notes = headers.skipped_note(rows, found)
    return DelimitedPart(path, name, options, separator, tuple(names), fields, records[found][1], notes)


def _has_row_names(names: list[str], body: list[list[str]], lines: list[str]) -> bool:
    """R writes a name before each row and none in the header. Anything less certain is a ragged row."""
    if any(len(cells) <= len(names) for cells in body):
        return False
    if max(map(headers.width, body)) != len(names) + 1 or not names[0] or name_key(names[0]) in keys_of(IDS):
        return False
    first = [cells[0] for cells in body]
    counts_up = all(re.fullmatch(r"[1-9]\d*", cell) for cell in first) and all(
        int(a) < int(b) for a, b in pairwise(first)
    )
    quoted = next(line for line in lines if line.strip()).startswith('"')
    return len(set(first)) == len(first) and (counts_up or quoted)
