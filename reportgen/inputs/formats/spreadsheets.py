"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.inputs.formats import header as headers
from reportgen.inputs.formats import lost_rows
from reportgen.inputs.formats.first_row import FirstRow, numbered
from reportgen.inputs.formats.memory import MemoryPart, table_part
from reportgen.inputs.formats.sparse_sheets import closed_up
from reportgen.inputs.formats.streams import reading, too_large
from reportgen.inputs.table.names import name_key, tidy_name
from reportgen.inputs.table.table import Origin
from reportgen.options import ReadingOptions
from reportgen.wording import counted, listing, quote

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
        grid = self.book.get_sheet_by_name(sheet)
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
            if name_key(row[-1]) in keys and lost_rows.is_header_again(row, names):
                raise lost_rows.second_header(f"{name}, row {number}")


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
