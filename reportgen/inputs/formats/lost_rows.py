"""Damage that leaves delimited text well formed, and would lose or invent rows unseen."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from reportgen.errors import ReportError
from reportgen.inputs.formats.first_row import Row, is_number
from reportgen.inputs.formats.text_rows import TextRow, text_rows
from reportgen.inputs.table.names import name_key
from reportgen.wording import counted, quote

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
