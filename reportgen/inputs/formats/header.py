"""Finding the table in a grid of cells as people save them: titles above, totals below."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import known_names
from reportgen.inputs.formats.first_row import FirstRow, Judgement, Row, named_columns
from reportgen.inputs.table.names import name_key
from reportgen.options import ReadingOptions
from reportgen.wording import counted, listing, quote

SEARCHED_ROWS = 40  # for a header
MEASURED_ROWS = 100  # for the table's width
JUDGED_ROWS = 1_000  # for what each column holds
_NUMBER = re.compile(r"[-+.,\s]*\d[-+.,\deE\s]*")
_SUMMARY = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean|avg|count)\s*:?", re.IGNORECASE)


def expected_names(options: ReadingOptions) -> frozenset[str]:
    """Names that mark a row as the header. A column named by a number marks none."""
    return frozenset(known_names() | {name_key(name) for name in named_columns(options) if not name.isdigit()})


def width(row: Row) -> int:
    """Cells up to the last that is not blank."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def known_in(row: Row, expected: frozenset[str]) -> int:
    return len({name_key(cell) for cell in row if len(cell) < 60} & expected)


def _usual_width(rows: Sequence[Row]) -> int:
    widths = [size for size in map(width, rows) if size]
    return Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]


def _has_a_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def likeliest_header(rows: Sequence[Row], expected: frozenset[str]) -> int | None:
    """The index of the row that is as wide as those beneath it, and has the most names that we know."""
    widths = [width(row) for row in rows]
    filled = [index for index, size in enumerate(widths) if size]
    if not filled:
        return None
    usual = _usual_width(rows)

    def is_comment(index: int) -> bool:
        return rows[index][0].startswith("#") and widths[index] != usual

    def fits(index: int) -> bool:
        # One short is a header over R's row names.
        wide_enough = widths[index] >= max(usual - 1, min(usual, 2))
        return wide_enough and all(cell.strip() for cell in rows[index][1 : widths[index]]) and not is_comment(index)

    def familiar(index: int) -> int:
        known = 0 if is_comment(index) else known_in(rows[index], expected)
        return known if fits(index) or known > 1 else 0

    candidates = filled[:SEARCHED_ROWS]
    best = max(candidates, key=lambda index: (familiar(index), fits(index), -index))
    first = next(filter(fits, candidates), best)
    unbroken = first < best and all(widths[index] == widths[best] for index in range(first, best))
    if familiar(best) == 1 and unbroken and not _has_a_number(rows[first]):
        return first  # one familiar word among a table's rows is a value
    if not familiar(best) and widths[best] == usual - 1:
        # With no known name to go by, a line that is one short is more likely a title.
        after = next((index for index in filled if index > best), best)
        if widths[after] == usual and not _has_a_number(rows[after]):
            return after
    return best


@dataclass(frozen=True)
class Start:
    """Where a table begins: at its header, or at its first row of data."""

    index: int
    first_row: FirstRow
    columns: int
    notes: tuple[str, ...]

    @property
    def has_header(self) -> bool:
        return self.first_row != "data"


def _is_title(row: Row, beneath: Sequence[Row]) -> bool:
    """Above rows of data: a comment, or a lone phrase that begins no other row."""
    if row[0].startswith("#"):
        return True
    is_lone_phrase = width(row) == 1 < _usual_width(beneath) and not _NUMBER.fullmatch(row[0])
    return is_lone_phrase and all(other[0] != row[0] for other in beneath)


def find_start(rows: Sequence[Row], name: str, options: ReadingOptions) -> Start | None:
    """`rows` are a table's first, with any empty ones."""
    found = likeliest_header(rows[:MEASURED_ROWS], expected_names(options))
    if found is None:
        return None
    above = [index for index in range(found) if width(rows[index])]
    beneath = [row for row in rows[found + 1 :] if width(row)]
    names = rows[found][: width(rows[found])]
    judged = Judgement(names, beneath, known_names())
    first_row = judged.first_row(named_columns(options))
    lost = [index for index in above if _is_row_of(index, rows, len(names), above, beneath)]
    table = name.partition("/")[0]  # the parts of a folder share their notes
    is_data = first_row == "data" or (first_row == "either" and bool(lost))
    if is_data or (options.no_header and not judged.is_plainly_a_header):
        return _start_of_data(rows, [*above, found], table)
    if lost:
        raise ReportError(
            f"{name} has {counted(len(lost), 'row')} of data above its header ({listing(map(quote, names))}). "
            "Move the header to the top, or give --no-header if that line is data too."
        )
    notes = _skipped(len(above), "the header")
    if first_row == "either":
        notes += (f"The first row of {table} is taken as its header.",)
    if options.no_header:
        notes += (f"{table} plainly has a header, so --no-header does not apply to it.",)
    return Start(found, first_row, len(names), notes)


def _is_row_of(index: int, rows: Sequence[Row], columns: int, above: list[int], beneath: list[Row]) -> bool:
    """Whether a line above the header is like the table's rows."""
    if width(rows[index]) != columns:
        return False
    others = [rows[other] for other in above if other != index] + beneath[:MEASURED_ROWS]
    judged = Judgement(rows[index][:columns], others, known_names())
    return judged.is_like_the_rows and not judged.has_foreign_number


def _start_of_data(rows: Sequence[Row], candidates: list[int], name: str) -> Start:
    """The last candidate is data. Those before it may be titles."""
    table = [row for row in rows[candidates[-1] :] if width(row)]
    first = next((index for index in candidates if not _is_title(rows[index], table)), candidates[-1])
    notes = _skipped(candidates.index(first), "the table")
    note = f"{name} has no header, so its columns are named by their places."
    # A last column that is often empty is a column all the same.
    usual = _usual_width(table)
    wider = [row for row in table if width(row) > usual]
    room_for_more = bool(wider) and all(len(row) >= width(wider[0]) for row in table)
    return Start(first, "data", width(wider[0]) if room_for_more else usual, (*notes, note))


def _skipped(lines: int, above: str) -> tuple[str, ...]:
    return (f"Skipped {counted(lines, 'line')} above {above}.",) if lines else ()


def refuse_summary_row(last: Row, earlier_text: str, place: str, options: ReadingOptions) -> None:
    """A final row that starts with a word such as Total, which no other row holds, is not a prediction."""
    word = next((cell.strip() for cell in last if re.search(r"[^\W\d]", cell)), "")
    if _SUMMARY.fullmatch(word) and word not in options.classes and word not in earlier_text:
        raise ReportError(
            f"{place} looks like a totals row ({quote(word)}), not a prediction. Delete it, or if that is "
            "a class, list every class with --classes."
        )


def mentions_summary(line: str) -> bool:
    return _SUMMARY.search(line) is not None
