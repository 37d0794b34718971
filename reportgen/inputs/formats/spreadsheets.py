"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.inputs.formats import header as headers
from reportgen.inputs.formats.memory import MemoryPart
from reportgen.inputs.formats.streams import reading
from reportgen.inputs.table.names import tidy_name
from reportgen.inputs.table.table import Origin
from reportgen.options import ReadingOptions
from reportgen.wording import listing, quote


def _text(cell: Any) -> str:
    # A workbook stores every number as a float.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _rows(workbook: CalamineWorkbook, sheet: str, most: int | None = None) -> list[list[str]]:
    grid = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=most)
    return [[_text(cell) for cell in row] for row in grid]


def _choose_sheet(workbook: CalamineWorkbook, name: str, options: ReadingOptions) -> str:
    sheets = workbook.sheet_names
    if options.sheet is not None:
        if options.sheet in sheets:
            return options.sheet
        raise ReportError(f"{name} has no sheet {quote(options.sheet)}. {suggestion(options.sheet, sheets, 'sheets')}")
    if len(sheets) == 1:
        return sheets[0]
    expected = headers.expected_names(options)
    starts = {sheet: _rows(workbook, sheet, headers.SEARCHED_ROWS) for sheet in sheets}
    known = {
        sheet: max((headers.known_in(row, expected) for row in rows), default=-1) for sheet, rows in starts.items()
    }
    likely = [sheet for sheet in sheets if known[sheet] >= min(max(known.values()), 2)]
    if len(likely) > 1:
        raise ReportError(
            f"{name} has several sheets that may hold predictions: {listing(map(quote, likely))}. "
            "Name one with --sheet."
        )
    return likely[0]


def open_spreadsheet(path: Path, name: str, options: ReadingOptions) -> MemoryPart:
    if path.stat().st_size > limits.DOCUMENT_BYTES:
        raise ReportError(
            f"{name} is over {limits.DOCUMENT_BYTES // 10**6} MB, the limit for a workbook. Save it as CSV."
        )
    try:
        with reading(name), path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
            sheet = _choose_sheet(workbook, name, options)
            rows = _rows(workbook, sheet)
    except CalamineError as error:
        raise ReportError(f"Cannot read {name} as a workbook: {error}. Save it again, or as CSV.") from None
    margin = min(
        (next(i for i, cell in enumerate(row) if cell.strip()) for row in rows if headers.width(row)), default=0
    )
    rows = [row[margin:] for row in rows]
    found = headers.find_header(rows[:100], headers.expected_names(options))
    if found is None:
        return MemoryPart((), (), Origin(name, "row", np.arange(0)))
    numbers = [number for number, row in enumerate(rows, 1) if number > found + 1 and headers.width(row)]
    body = [rows[number - 1] for number in numbers]
    if body and headers.mentions_summary(" ".join(body[-1])):
        earlier = "\n".join(cell for row in body[:-1] for cell in row)
        headers.refuse_summary_row(body[-1], earlier, f"{name}, row {numbers[-1]}", options)
    names = [tidy_name(cell) for cell in rows[found][: headers.width(rows[found])]]
    columns = [[row[index] for row in body] for index in range(len(names))]
    notes = headers.skipped_note(rows, found)
    if len(workbook.sheet_names) > 1:
        notes += (f"Read the sheet {quote(sheet)}.",)
    return MemoryPart(names, columns, Origin(name, "row", np.array(numbers, dtype=int)), notes)
