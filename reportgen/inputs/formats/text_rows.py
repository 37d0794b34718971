"""Delimited text as rows of cells, each with the lines that it spans."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from reportgen import limits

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
