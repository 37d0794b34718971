"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.options import ReadingOptions
from reportgen.read.formats import header as headers
from reportgen.read.formats.delimited import is_header_again, second_header
from reportgen.read.formats.files import reading, too_large
from reportgen.read.formats.header import FirstRow, numbered
from reportgen.read.formats.memory import MemoryPart, table_part
from reportgen.read.table.blocks import Origin
from reportgen.read.table.names import name_key, tidy_name
from reportgen.wording import counted, listing, quote

# Calamine holds a sheet as a full grid, so one stray cell far beneath the table would cost up to gigabytes. Such a
# workbook is read from a copy in which the empty rows are closed up.

_LAST_ROW = re.compile(rb'dimension ref="[A-Z0-9]+:[A-Z]+(\d{1,9})"')
_ROW_NUMBER = re.compile(rb'(<(?:\w+:)?(?:row|c)\s(?:[^<>]*?\s)?r="[A-Z]*)(\d{1,9})(?=")')
_BYTES_PER_ROW = 20  # fewer than any filled row takes


def _is_sheet(member: zipfile.ZipInfo) -> bool:
    return re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename) is not None


def _is_mostly_empty(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> bool:
    with archive.open(sheet) as file:
        found = _LAST_ROW.search(file.read(4096))
    return found is not None and int(found[1]) * _BYTES_PER_ROW > sheet.file_size


def closed_up(path: Path) -> tuple[IO[bytes], Sequence[int]] | None:
    """The copy, and the number that each of its rows had. None if the workbook needs no copy."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        sheets = list(filter(_is_sheet, archive.infolist()))
        if not any(_is_mostly_empty(archive, sheet) for sheet in sheets):
            return None
        used = sorted({int(found[2]) for sheet in sheets for found in _ROW_NUMBER.finditer(archive.read(sheet))})
        new_numbers = {old: b"%d" % new for new, old in enumerate(used, 1)}
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as written:
            for member in archive.infolist():
                content = archive.read(member)
                if _is_sheet(member):
                    content = _ROW_NUMBER.sub(lambda found: found[1] + new_numbers[int(found[2])], content)
                written.writestr(member.filename, content)
    copy.seek(0)
    return copy, used


NumberedRow = tuple[int, list[Any]]


def _text(cell: Any) -> str:
    # A workbook stores every number as a float.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _texts(cells: Sequence[Any]) -> list[str]:
    return [_text(cell) for cell in cells]


def _without_empty_end(cells: list[Any]) -> list[str]:
    """One stray cell makes every row thousands of cells long."""
    end = len(cells)
    while end > 1 and cells[end // 2 : end].count("") == end - end // 2:
        end //= 2
    return _texts(cells[:end])


@dataclass(frozen=True)
class _Workbook:
    book: CalamineWorkbook
    row_numbers: Sequence[int]  # as the user sees them

    def rows(self, sheet: str) -> Iterator[NumberedRow]:
        """Those that hold anything."""
        grid = self.book.get_sheet_by_name(sheet, load_merged_cells=False)
        rows = zip(self.row_numbers, grid.iter_rows(), strict=False) if grid.height else ()
        return ((number, cells) for number, cells in rows if cells.count("") < len(cells))

    def sheets(self, visible: bool) -> list[str]:
        worksheets = (sheet for sheet in self.book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        return [sheet.name for sheet in worksheets if (sheet.visible == SheetVisibleEnum.Visible) == visible]


def _open_workbook(path: Path) -> _Workbook:
    if copy := closed_up(path):
        return _Workbook(CalamineWorkbook.from_filelike(copy[0]), copy[1])
    with path.open("rb") as file:
        return _Workbook(CalamineWorkbook.from_filelike(file), range(1, 1 << 32))


def _choose_sheet(workbook: _Workbook, name: str, options: ReadingOptions) -> str:
    if options.sheet is not None:
        sheets = workbook.book.sheet_names
        if options.sheet in sheets:
            return options.sheet
        raise ReportError(f"{name} has no sheet {quote(options.sheet)}. {suggestion(options.sheet, sheets, 'sheets')}")
    sheets, hidden = workbook.sheets(visible=True), workbook.sheets(visible=False)
    if len(sheets) == 1 and not hidden:
        return sheets[0]
    expected = headers.expected_names(options)

    def known_names(sheet: str) -> int:
        """-1 for an empty sheet."""
        first = islice(workbook.rows(sheet), headers.SEARCHED_ROWS)
        return max((headers.known_in(_without_empty_end(cells), expected) for _, cells in first), default=-1)

    known = {sheet: known_names(sheet) for sheet in sheets}
    most = max(known.values(), default=-1)
    if most < 0:
        remedy = f" To read a hidden one ({listing(map(quote, hidden))}), name it with --sheet." if hidden else ""
        raise ReportError(f"{name} has no rows in any visible sheet.{remedy}")
    likely = [sheet for sheet in sheets if known[sheet] >= min(most, 2)]
    if len(likely) > 1:
        raise ReportError(
            f"{name} has several sheets that may hold predictions: {listing(map(quote, likely))}. "
            "Name one with --sheet."
        )
    return likely[0]


def _check_body(body: dict[int, list[str]], names: list[str] | None, name: str, options: ReadingOptions) -> None:
    """`names` are the header's, if there is one."""
    if not body:
        return
    *earlier, last = body.values()
    if headers.mentions_summary(" ".join(last)):
        text = "\n".join(cell for row in earlier for cell in row)
        headers.refuse_summary_row(last, text, f"{name}, row {max(body)}", options)
    if names:
        keys = set(map(name_key, names))
        for number, row in body.items():
            if name_key(row[-1]) in keys and is_header_again(row, names):
                raise second_header(f"{name}, row {number}")


def _read_table(rows: Iterator[NumberedRow], name: str, options: ReadingOptions) -> tuple[MemoryPart, FirstRow]:
    first = list(islice(rows, headers.JUDGED_ROWS))
    texts = [_without_empty_end(cells) for _, cells in first]
    indents = (next((index for index, cell in enumerate(row) if cell.strip()), len(row)) for row in texts)
    margin = min(indents, default=0)
    start = headers.find_start([row[margin:] for row in texts], name, options)
    if start is None:
        return table_part(name, [], [], options), "header"
    span = slice(margin, margin + start.columns)
    names = list(map(tidy_name, texts[start.index][span])) if start.has_header else numbered(start.columns)
    beneath = {number: _texts(cells[span]) for number, cells in chain(first[start.index + start.has_header :], rows)}
    body = {number: row for number, row in beneath.items() if headers.width(row)}
    _check_body(body, names if start.first_row == "header" else None, name, options)
    notes = start.notes
    if strays := [number for number in beneath if number not in body]:
        notes += (f"Skipped {counted(len(strays), 'row')} with nothing in the table's columns, from row {strays[0]}.",)
    part = table_part(name, names, [[row[index] for row in body.values()] for index in range(len(names))], options)
    return replace(part, origin=Origin(name, "row", np.array(list(body), dtype=int)), notes=notes), start.first_row


def open_spreadsheet(path: Path, name: str, options: ReadingOptions) -> tuple[MemoryPart, FirstRow]:
    if path.stat().st_size > limits.DOCUMENT_BYTES:
        raise too_large(name, "a workbook", "Save it as CSV.")
    try:
        with reading(name, UnicodeError, RuntimeError):
            workbook = _open_workbook(path)
            sheet = _choose_sheet(workbook, name, options)
            part, first_row = _read_table(workbook.rows(sheet), name, options)
    except CalamineError as error:
        raise ReportError(f"Cannot read {name} as a workbook: {error}. Save it again, or as CSV.") from None
    if len(workbook.book.sheet_names) > 1:
        part = replace(part, notes=(*part.notes, f"Read the sheet {quote(sheet)}."))
    return part, first_row
