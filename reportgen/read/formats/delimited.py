"""CSV and its kin: the separator, blocks that know each row's line, and damage that would lose rows unseen."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.read.detect.layouts import IDS
from reportgen.read.formats import header as headers
from reportgen.read.formats.files import open_text, whole_lines, wrong_encoding
from reportgen.read.formats.header import FirstRow, Row, is_number, numbered
from reportgen.read.table.blocks import Block, Column, Origin, whole
from reportgen.read.table.names import name_key, tidy_name
from reportgen.rows import Array
from reportgen.wording import counted, quote

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


class TextRow(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]


class OpenQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line  # on which the row began


def text_rows(text: str, separator: str, strict: bool = False) -> Iterator[TextRow]:
    """Lines count from 1. With `strict`, a misplaced quote raises OpenQuote."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS * 4))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    last = 0
    try:
        for cells in reader:
            if separator == " " and cells and not cells[-1]:
                cells.pop()
            yield TextRow(last + 1, reader.line_num, cells)
            last = reader.line_num
    except csv.Error:
        raise OpenQuote(last + 1) from None


# Damage that leaves the text well formed, and would lose or invent rows unseen

_TAIL_CHARACTERS = 1 << 16
_ENOUGH_SCORES = 20


def header_marker(names: Sequence[str], first_lines: str) -> bytes | None:
    """The name to search for in place of the whole header: the one that the rows hold least often."""
    words = [name for name in names[:50] if re.search(r"[^\W\d]", name) and '"' not in name]
    rarest = min(words, key=lambda word: (first_lines.count(word), -len(word)), default=None)
    return None if rarest is None else rarest.encode().lower()


def is_header_again(row: Row, header: Sequence[str]) -> bool:
    """In any order."""
    own, theirs = ({name_key(cell.removeprefix("# ")) for cell in cells if cell.strip()} for cells in (row, header))
    return own == theirs


def second_header(place: str) -> ReportError:
    return ReportError(
        f"{place} is a second header, so several tables were joined. Delete it, and check that the rows beneath "
        "have their columns in the same order. A folder of the tables is read by name."
    )


def line_of_second_header(data: bytes, marker: bytes, header: Sequence[str], separator: str) -> int | None:
    letters = (bytes([letter]) for letter in set(marker))
    if not all(letter in data or letter.upper() in data for letter in letters):
        return None  # rows of numbers lack most letters, and a single byte is found far faster than a word
    lowered, end = data.lower(), 0
    longest = 2 * sum(map(len, header)) + 20 * len(header)
    while (found := lowered.find(marker, end)) >= 0:
        start, end = data.rfind(b"\n", 0, found) + 1, data.find(b"\n", found) + 1 or len(data)
        if end - start <= longest and is_header_again(
            next(text_rows(data[start:end].decode(), separator)).cells, header
        ):
            return data.count(b"\n", 0, start) + 1
    return None


def swallowing_row(piece: str, rows: Sequence[TextRow], separator: str) -> TextRow | None:
    """A row whose quoted cell runs over lines that each look like a whole row."""
    spanning = [row for row in rows if row.last_line > row.first_line]
    lines = piece.split("\n") if spanning else []

    @cache
    def values_in(index: int) -> set[str]:
        return {row.cells[index].strip() for row in rows if index < len(row.cells)}

    def suits_column(cell: str, index: int, row: TextRow) -> bool:
        return bool(cell) and (cell in values_in(index) or (is_number(cell) and is_number(row.cells[index].strip())))

    for row in spanning:
        if lines[row.last_line - 1].count(separator) != len(row.cells) - 1:
            continue
        apart = [line.split(separator) for line in lines[row.first_line - 1 : row.last_line] if line.strip()]
        if len(apart) < 2 or any(len(cells) != len(row.cells) for cells in apart):
            continue
        others = [index for index, cell in enumerate(row.cells) if "\n" not in cell]
        suited = (sum(suits_column(cells[index].strip(), index, row) for cells in apart) for index in others)
        # Not every line: a rare class may occur only among the swallowed ones.
        if not others or any(count > len(apart) / 2 for count in suited):
            return row
    return None


def swallowed_rows(name: str, first_line: int, last_line: int) -> ReportError:
    return ReportError(
        f"{name}, line {first_line}: a quote opens a cell that runs to line {last_line}, and would swallow "
        f"{counted(last_line - first_line, 'line')} that look like rows. Put quotes around each cell that holds a "
        "quote, and double the one inside."
    )


def cut_off_cell(text: str, separator: str, classes: Sequence[str]) -> str | None:
    """The last cell of text that ends without a line break, if it looks like the start of a longer one."""
    earlier, _, last_line = text.rpartition("\n")
    tail = earlier[-_TAIL_CHARACTERS:].split("\n")[len(earlier) > _TAIL_CHARACTERS :]
    cell = last_line.rpartition(separator)[2].strip()
    above = [line.rpartition(separator)[2].strip() for line in tail if line.strip()]
    if not cell or cell in above or cell in classes or '"' in cell:
        return None
    if any(map(is_number, above)):
        return cell if _is_cut_score(cell, above) else None
    times = Counter(other.strip('"') for other in above)
    holds_labels = len(times) <= len(above) / 3
    begins_a_label = any(other.startswith(cell) and count > 1 for other, count in times.items())
    if not (holds_labels and begins_a_label):
        return None
    as_a_cell = rf'(?m)(^|{re.escape(separator)})[ "]*{re.escape(cell)}[ "]*($|{re.escape(separator)})'
    return None if re.search(as_a_cell, text[: text.rfind(cell)]) else cell


def _is_cut_score(cell: str, above: Sequence[str]) -> bool:
    """Next to nothing is left of it, in a column where every other number has several decimals."""
    all_are_long = all(re.search(r"[.,]\d{3}", other) for other in above)
    return len(above) >= _ENOUGH_SCORES and all_are_long and re.fullmatch(r"-?\d?[.,]?", cell) is not None


def cut_off(place: str, cell: str) -> ReportError:
    return ReportError(
        f"{place} looks cut off: the file ends in {quote(cell)}, with no line break. Check that the file is "
        "complete. If it is, end it with a line break."
    )


# Reading in blocks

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
                lines = data.count(b"\n")
                cells = self._parse_quickly(data, lines + (not piece.endswith("\n")), wanted)
                if cells is None:
                    cells, numbers = self._parse_carefully(piece, wanted, line)
                else:
                    numbers = np.arange(line + 1, line + 1 + len(cells[0]))
                origin = Origin(self.name, "line", numbers, self.separator)
                yield Block(dict(zip(columns, cells, strict=True)), origin, done())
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
                blank &= np.asarray(pc.binary_length(column)) == 0
        spilled = any(np.asarray(pc.binary_length(column)).any() for column in past_the_header)
        return None if len(table) != lines or blank.any() or spilled else own

    def _parse_carefully(self, piece: str, wanted: list[int], line: int) -> tuple[list[Column], Array]:
        try:
            rows = [row for row in text_rows(piece, self.separator, strict=True) if self._is_row(row, line)]
        except OpenQuote as error:
            raise ReportError(
                f"{self.name}, line {line + error.line}: a quoted cell is not closed properly. "
                "Close the quote, and double any quote inside a cell."
            ) from None
        if swallowing := swallowing_row(piece, rows, self.separator):
            raise swallowed_rows(self.name, line + swallowing.first_line, line + swallowing.last_line)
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
        if found := line_of_second_header(data, self.marker, self.header, self.separator):
            raise second_header(f"{self.name}, line {line + found}")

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
            raise cut_off(place(), stub)

    def _cut_off_cell(self, before: str, piece: str) -> str | None:
        """What the last line ends in, if it has too few cells, an open quote, or half of a value."""
        last = piece[piece.rfind("\n") + 1 :]
        cells = next(text_rows(last, self.separator)).cells
        ends_in_open_quote = last.count('"') % 2 == 1 and bool(cells[-1]) and last.endswith(f'"{cells[-1]}')
        if len(cells) >= len(self.header) and not ends_in_open_quote:
            return cut_off_cell(before + piece, self.separator, (*self.options.classes, *self.header))
        final = deque(text_rows(piece, self.separator), maxlen=1)[0]
        ends_a_cell_of_several_lines = final.first_line < final.last_line
        return None if ends_a_cell_of_several_lines else last


# Opening: the separator and the header, from the first lines


class Fit(NamedTuple):
    """How well a separator suits a file. Earlier fields count for more."""

    makes_a_table: bool = False
    # Spaces split "True Label" into two known names, so rows that fit their header count for more than names.
    has_known_names_and_even_rows: bool = False
    known_names: int = -1
    mostly_even: bool = False
    splits: bool = False
    leaves_no_separator: bool = False  # a comma splits 1;0,93 as evenly as a semicolon does
    nearness_to_top: int = 0


def _fit(separator: str, start: str, expected: frozenset[str]) -> Fit:
    rows = [row.cells for row in islice(text_rows(start, separator), headers.MEASURED_ROWS)]
    found = headers.likeliest_header(rows, expected)
    if found is None:
        return Fit()
    size, known = headers.width(rows[found]), headers.known_in(rows[found], expected)
    body = [cells for cells in rows[found + 1 :] if headers.width(cells)]
    even = sum(size <= len(cells) and headers.width(cells) <= size + 1 for cells in body) / max(len(body), 1)
    makes_a_table = size > 1 and (even > 0.5 or known > 1)
    return Fit(
        makes_a_table=makes_a_table,
        has_known_names_and_even_rows=makes_a_table and known > 0 and even > 0.9,
        known_names=known,
        mostly_even=even > 0.5,
        splits=size > 1,
        leaves_no_separator=not any(re.search(r"[;\t]", cell) for cell in rows[found]),
        nearness_to_top=-found,
    )


def _first_lines(path: Path, name: str, encoding: str) -> str:
    with open_text(path, name, encoding) as (text, _):
        start = whole_lines(text, SAMPLE_CHARACTERS, name)
        start += whole_lines(text, 0, name) + whole_lines(text, 0, name)
    if start[:200].count("\0") > len(start[:200]) / 10:  # UTF-16 without a byte-order mark
        raise wrong_encoding(name, encoding)
    return start


def _refuse_printouts(start: str, name: str, options: ReadingOptions) -> None:
    """Text that tools write, and that is no table of the usual kind."""
    if re.match(r"(?i)(?:[ \t]*+(?:%.*+)?\n)*+@relation\s", start):
        raise ReportError(
            f"{name} is Weka's ARFF, which reportgen does not read. Convert it: "
            "java weka.core.converters.CSVSaver -i FILE -o predictions.csv"
        )
    if re.search(r"(?m)^inst ?#\W+actual\W+predicted\W+error\W+distribution", start[:2000]):
        raise ReportError(
            f"{name} is the output of Weka's -distribution option, which does not name its class columns. "
            "Write it again without that option."
        )
    if re.match(r"__label__\S+ [\d.e-]+\s", start) and not options.no_header:
        raise ReportError(
            f"{name} is fastText's output, which has no header. For the top label and its probability, give "
            "--no-header --predicted 1 --top-score 2, with the true labels in --truth-file."
        )


def _is_one_column_of_decimal_commas(rows: Sequence[Row], options: ReadingOptions) -> bool:
    """Split at its commas, such a column looks like two of whole numbers."""
    has_lone_name = bool(rows) and len(rows[0]) == 1 and headers.known_in(rows[0], headers.expected_names(options)) > 0
    body = rows[has_lone_name:]
    if not body or not all(len(cells) <= 2 and is_number(",".join(cells)) for cells in body):
        return False
    fractions = sum(len(cells) == 2 and cells[0] == "0" and len(cells[1]) > 2 for cells in body)
    return has_lone_name or options.decimal == "," or fractions > 0.8 * len(body)


def _has_row_names(names: list[str], body: Sequence[Row], first_line: str) -> bool:
    """R writes a name before each row and none in the header. Anything less certain is a ragged row."""
    each_row_has_one_more = all(len(cells) > len(names) for cells in body)
    if not each_row_has_one_more or max(map(headers.width, body)) != len(names) + 1:
        return False
    if not names[0] or name_key(names[0]) in map(name_key, IDS):
        return False
    first = [cells[0] for cells in body]
    are_numbers = all(re.fullmatch(r"[1-9]\d{0,17}", cell) for cell in first)
    counts_up = are_numbers and all(int(a) < int(b) for a, b in pairwise(first))
    return len(set(first)) == len(first) and (counts_up or first_line.startswith('"'))


def _names_without_header(rows: Sequence[Row], start: headers.Start) -> list[str]:
    """numpy.savetxt writes its header as a comment: `# y_true y_score`."""
    above = rows[start.index - 1] if start.index else []
    is_commented_header = len(above) == start.columns + 1 and above[0] == "#"
    return [tidy_name(cell) for cell in above[1:]] if is_commented_header else numbered(start.columns)


def open_delimited(path: Path, name: str, options: ReadingOptions) -> tuple[DelimitedPart, FirstRow]:
    text = _first_lines(path, name, options.encoding)
    _refuse_printouts(text, name, options)
    expected = headers.expected_names(options)
    separator = max(SEPARATORS, key=lambda each: _fit(each, text, expected))
    read = list(islice(text_rows(text, separator), headers.JUDGED_ROWS))
    if separator == "," and _is_one_column_of_decimal_commas([row.cells for row in read if row.cells], options):
        separator = ";"
        read = list(islice(text_rows(text, separator), headers.JUDGED_ROWS))
    rows = [row.cells for row in read]
    start = headers.find_start(rows, name, options)
    if start is None:
        return DelimitedPart(path, name, options, separator, (), 0, 0, ()), "header"

    body = [row for row in read[start.index + start.has_header : headers.MEASURED_ROWS] if headers.width(row.cells)]
    cells = [row.cells for row in body]
    marker, notes = None, start.notes
    if start.has_header:
        names = [tidy_name(cell) for cell in rows[start.index][: start.columns]]
        names[0] = names[0].removeprefix("# ")  # numpy.savetxt
        if len(names) == 1 and cells and all(len(row) == 2 and row[1].isdigit() for row in cells):
            separator, cells = ";", []  # one column of decimal commas
        is_short = bool(cells) and len(rows[start.index]) < len(cells[0])
        if is_short and _has_row_names(names, cells, text.split("\n", body[0].first_line)[body[0].first_line - 1]):
            names.insert(0, "")
        lines_above = read[start.index].last_line
        marker = header_marker(names, text) if start.first_row == "header" else None
    else:
        names, lines_above = _names_without_header(rows, start), read[start.index].first_line - 1
        notes = notes if names == numbered(start.columns) else ()
    fields = max(len(names), len(cells[0]) if cells else 0)
    part = DelimitedPart(path, name, options, separator, tuple(names), fields, lines_above, notes, marker)
    return part, start.first_row
