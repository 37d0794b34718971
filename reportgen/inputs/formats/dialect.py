"""Opening delimited text: its separator and its header, from its first lines."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import IDS
from reportgen.inputs.formats import header as headers
from reportgen.inputs.formats.delimited import SAMPLE_CHARACTERS, DelimitedPart
from reportgen.inputs.formats.first_row import FirstRow, Row, is_number, numbered
from reportgen.inputs.formats.lost_rows import header_marker
from reportgen.inputs.formats.streams import open_text, whole_lines, wrong_encoding
from reportgen.inputs.formats.text_rows import SEPARATORS, text_rows
from reportgen.inputs.table.names import name_key, tidy_name
from reportgen.options import ReadingOptions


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
