"""Delimited text, read in blocks that know the line of every row."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.formats import header as headers
from reportgen.inputs.formats import lost_rows
from reportgen.inputs.formats.streams import open_text, whole_lines
from reportgen.inputs.formats.text_rows import SEPARATORS, OpenQuote, TextRow, text_rows
from reportgen.inputs.table.table import Block, Column, Origin, to_numpy, whole
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.predictions import Array
from reportgen.wording import counted

SAMPLE_CHARACTERS = 1 << 18
_BLOCK_CHARACTERS = 1 << 23
_MANY_COLUMNS = 100


@dataclass(frozen=True)
class DelimitedPart:
    path: Path
    name: str
    options: ReadingOptions
    separator: str
    header: tuple[str, ...]
    fields: int  # cells in a typical line, empty ones at its end included
    lines_above: int  # the first row of data
    notes: tuple[str, ...]
    marker: bytes | None = None  # a word of the header, by which to find a second one

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        places = {name: index for index, name in reversed(list(enumerate(self.header)))}
        wanted = [places[name] for name in columns]
        size = _BLOCK_CHARACTERS * (4 if len(columns) > _MANY_COLUMNS else 1)
        if rows:
            size = SAMPLE_CHARACTERS
        with open_text(self.path, self.name, self.options.encoding) as (text, done):
            for _ in range(self.lines_above):
                text.readline()
            line, piece, before = self.lines_above, self._piece(text, size), ""
            while piece:
                following, data = self._piece(text, size), piece.encode()
                self._check_for_header(data, line)
                if not following.strip():
                    self._check_last_row(before, piece, line)
                lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                cells = self._parse_quickly(data, lines + (not piece.endswith("\n")), wanted)
                if cells is None:
                    cells, numbers = self._parse_carefully(piece, wanted, line)
                else:
                    numbers = np.arange(line + 1, line + 1 + len(cells[0]))
                yield Block(dict(zip(columns, cells, strict=True)), Origin(self.name, "line", numbers), done())
                line, piece, before = line + lines, following, piece

    def _piece(self, text: IO[str], size: int) -> str:
        """Whole rows: a quoted cell may run over several lines."""
        pieces = [whole_lines(text, size, self.name)]
        quotes = pieces[0].count('"') if '"' in pieces[0] else 0
        extra = 0
        while quotes % 2 and extra < limits.CELL_CHARACTERS and (more := whole_lines(text, 0, self.name)):
            pieces.append(more)
            quotes, extra = quotes + more.count('"'), extra + len(more)
        return "".join(pieces)

    def _parse_quickly(self, data: bytes, lines: int, wanted: list[int]) -> list[Column] | None:
        """Arrow parses a piece whose every line is one full row. Any other needs line-by-line care."""
        names = [str(index) for index in range(self.fields)]
        used = [names[index] for index in wanted] + names[len(self.header) :]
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
            return None
        columns = [whole(column) for column in table.columns]
        own, past_the_header = columns[: len(wanted)], columns[len(wanted) :]
        blank = np.ones(len(table), dtype=bool)
        for column in own:
            if blank.any():
                blank &= to_numpy(pc.binary_length(column)) == 0
        spilled = any(to_numpy(pc.binary_length(column)).any() for column in past_the_header)
        return None if len(table) != lines or blank.any() or spilled else own

    def _parse_carefully(self, piece: str, wanted: list[int], line: int) -> tuple[list[Column], Array]:
        try:
            rows = [row for row in text_rows(piece, self.separator, strict=True) if self._is_row(row, line)]
        except OpenQuote as error:
            raise ReportError(
                f"{self.name}, line {line + error.line}: a quoted cell is not closed properly. "
                "Close the quote, and double any quote inside a cell."
            ) from None
        if swallowing := lost_rows.swallowing_row(piece, rows, self.separator):
            raise lost_rows.swallowed_rows(self.name, line + swallowing.first_line, line + swallowing.last_line)
        columns = [pa.array([row.cells[index] for row in rows], pa.string()) for index in wanted]
        return columns, np.array([line + row.first_line for row in rows], dtype=int)

    def _is_row(self, row: TextRow, line: int) -> bool:
        """An empty line is not. One of another width than the table is an error."""
        filled, size = headers.width(row.cells), len(self.header)
        if not filled:
            # Where cells are lists of labels, a row of empty ones is a row with no label.
            return self.options.label_separator not in (None, NO_COLUMN) and len(row.cells) >= size > 1
        if len(row.cells) < size or filled > size:
            found = filled if filled > size else len(row.cells)
            raise ReportError(
                f"{self.name}, line {line + row.first_line} has {counted(found, 'cell')} "
                f"where the header has {size}. Mend or delete the line, and put quotes around "
                f"any value that holds a {SEPARATORS[self.separator]}."
            )
        return True

    def _check_for_header(self, data: bytes, line: int) -> None:
        if self.marker is None:
            return
        if found := lost_rows.line_of_second_header(data, self.marker, self.header, self.separator):
            raise lost_rows.second_header(f"{self.name}, line {line + found}")

    def _check_last_row(self, before: str, piece: str, line: int) -> None:
        trimmed = piece.rstrip(f"\n {self.separator}")
        earlier, _, last = trimmed.rpartition("\n")

        def place() -> str:
            lines_before = trimmed.count("\n")
            return f"{self.name}, line {line + lines_before + 1}"

        if headers.mentions_summary(last):
            cells = next(text_rows(last, self.separator)).cells
            headers.refuse_summary_row(cells, before + earlier, place(), self.options)
        if last and "\n" not in piece[len(trimmed) :] and (stub := self._cut_off_cell(before, piece)):
            raise lost_rows.cut_off(place(), stub)

    def _cut_off_cell(self, before: str, piece: str) -> str | None:
        """What the last line ends in, if it has too few cells, an open quote, or half of a value."""
        last = piece[piece.rfind("\n") + 1 :]
        cells = next(text_rows(last, self.separator)).cells
        ends_in_open_quote = last.count('"') % 2 == 1 and bool(cells[-1]) and last.endswith(f'"{cells[-1]}')
        if len(cells) >= len(self.header) and not ends_in_open_quote:
            return lost_rows.cut_off_cell(before + piece, self.separator, (*self.options.classes, *self.header))
        final = deque(text_rows(piece, self.separator), maxlen=1)[0]
        ends_a_cell_of_several_lines = final.first_line < final.last_line
        return None if ends_a_cell_of_several_lines else last
