"""Finding the table in a grid of cells as people save them: titles above, totals below, and a header or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.read.detect.layouts import known_names
from reportgen.read.table.blocks import Source
from reportgen.read.table.labels import MISSING_WORDS
from reportgen.read.table.names import name_key
from reportgen.wording import counted, listing, quote

Row = Sequence[str]
FirstRow = Literal["header", "data", "either"]
# What one cell of the first row is, beside its column:
#   name      a word above numbers, or a name that tools write
#   word      any other word that the column does not hold
#   value     a word that the column holds too
#   measured  a fraction or a list, which nobody names a column
#   code      a whole number that the column holds too
#   number    any other whole number
Evidence = Literal["name", "word", "value", "measured", "code", "number", "blank"]

_WHOLE = re.compile(r"[-+]?\d+([.,]0)?")
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)? ?%?")
_WITHIN_UNIT = re.compile(r"0|0?[.,]\d+|1([.,]0*)?|\d([.,]\d+)?[eE]-\d+")
_LIST = re.compile(r"""\[([-+\d.,e\s]*|['"].*)\]""", re.DOTALL)
_DIGITS = re.compile(r"\d+")
_JUDGED_COLUMNS = 200


def named_columns(options: ReadingOptions) -> set[str]:
    """The columns that the options give a role."""
    named = [options.predicted, options.top_score, options.id, options.weight, options.fold]
    named += [options.correct, options.count, options.cluster, options.repeat]
    named += [name for each in options.columns if each.form in ("grades", "periods", "amounts") for name in each.names]
    named += [given.rpartition("=")[2] for given in (*options.truths, *options.score)]
    return {name for name in named if name and name != NO_COLUMN}


def numbered(columns: int) -> list[str]:
    return [str(number) for number in range(1, columns + 1)]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _holds_numbers(column: Sequence[str]) -> bool:
    numbers = sum(is_number(cell) or cell.casefold() in ("true", "false") for cell in column)
    return numbers > 0.8 * len(column)


def _evidence(cell: str, column: Sequence[str], known: Collection[str]) -> Evidence:
    if not cell:
        return "blank"
    if _WHOLE.fullmatch(cell):
        return "code" if cell in column else "number"
    if is_number(cell) or _LIST.fullmatch(cell):
        return "measured"
    is_stray_name = name_key(cell) in known and column.count(cell) == 1
    if cell in column and not is_stray_name:
        return "value"
    if cell.casefold() in MISSING_WORDS:
        return "blank"
    present = [other for other in column if other.casefold() not in MISSING_WORDS]
    if name_key(cell) in known or _holds_numbers(present):
        return "value" if cell.casefold() in ("true", "false") and _holds_booleans(present) else "name"
    # img_17.png, above img_18.png
    shape = _DIGITS.sub("0", cell)
    return "value" if "0" in shape and any(_DIGITS.sub("0", other) == shape for other in column) else "word"


def _holds_booleans(column: Sequence[str]) -> bool:
    return all(cell.casefold() in ("true", "false") for cell in column)


def _is_foreign(cell: str, column: Sequence[str]) -> bool:
    if not is_number(cell) or not column or cell in column:
        return False
    if not any(map(is_number, column)):
        return True
    return all(map(_WITHIN_UNIT.fullmatch, column)) and not _WITHIN_UNIT.fullmatch(cell)


class RowEvidence:
    """One row, and what each of its cells is beside the rows beneath."""

    def __init__(self, row: Row, beneath: Sequence[Row], known: Collection[str]) -> None:
        self.cells = [cell.strip() for cell in row[:_JUDGED_COLUMNS]]
        others = [[cell.strip() for cell in other[:_JUDGED_COLUMNS]] for other in beneath]
        if len(set(self.cells)) > 1:  # a header that comes again is no evidence that it is data
            own = set(map(str.casefold, self.cells))
            others = [other for other in others if set(map(str.casefold, other)) != own] or others
        self.columns = [
            [other[index] for other in others if index < len(other) and other[index]]
            for index in range(len(self.cells))
        ]
        self.found = {_evidence(cell, column, known) for cell, column in zip(self.cells, self.columns, strict=True)}
        self.found.discard("blank")

    @property
    def is_plainly_a_header(self) -> bool:
        return "name" in self.found and not self.found & {"measured", "value", "code"}

    @property
    def is_like_the_rows(self) -> bool:
        is_one_number = self.found == {"number"} and len(self.cells) == 1
        return not (self.found & {"name", "word"} or is_one_number or self._counts_from_zero()) and bool(self.found)

    @property
    def has_foreign_number(self) -> bool:
        """Such as a year above labels of 0 and 1, or a count above probabilities."""
        return any(_is_foreign(cell, column) for cell, column in zip(self.cells, self.columns, strict=True))

    def _counts_from_zero(self) -> bool:
        """As pandas names the columns of an array."""
        names = self.cells[1:] if self.cells[0] == "" else self.cells
        return names == [str(index) for index in range(len(names))]

    def _counts_from_one(self) -> bool:
        """And not by chance, as a row of an id and two labels may."""
        beyond_the_first = zip(self.cells[1:], self.columns[1:], strict=True)
        return self.cells == numbered(len(self.cells)) and any(cell not in column for cell, column in beyond_the_first)

    def _names_class_scores(self) -> bool:
        """Different whole numbers, each above fractions: the classes, unless they are a row of sure scores."""
        named = [(cell, column) for cell, column in zip(self.cells, self.columns, strict=True) if cell]
        above_fractions = all(any(not _WHOLE.fullmatch(other) for other in column) for _, column in named)
        return above_fractions and len({cell for cell, _ in named}) == len(named)

    def _of_whole_numbers(self) -> FirstRow:
        has_index = self.cells[0] == "" and len(self.cells) > 1
        if self._names_class_scores():
            could_be_scores = "code" in self.found or self.cells == ["1"]
            return "either" if could_be_scores and not has_index else "header"
        if self._counts_from_zero():
            return "header" if has_index else "either"
        if self._counts_from_one():
            return "header"
        return "data"

    def first_row(self, named: Collection[str]) -> FirstRow:
        """`named` are the columns that the options name."""
        if "name" in self.found or not self.found:
            return "header"
        verdict = self._without_familiar_names()
        is_named = any(cell in named for cell in set(self.cells) - set(numbered(len(self.cells))))
        return "either" if verdict == "data" and is_named else verdict

    def _without_familiar_names(self) -> FirstRow:
        if "measured" in self.found:
            return "data"
        if self.found <= {"code", "number"}:
            return self._of_whole_numbers()
        if not self.found & {"value", "code"}:
            return "header"
        # A target is often named after one of its classes: `spam`, above spam and ham.
        return "either" if "word" in self.found or len(self.cells) == 1 else "data"


def _readings(source: Source) -> list[tuple[Source, int]]:
    """Each way to read a table, with the rows that it then has."""
    ways = [source] if source.headless is None else [source, source.headless]
    return [(way, sum(map(len, way.blocks(way.header[:1])))) for way in ways]


def with_headers_decided(source: Source, truth: Source | None, options: ReadingOptions) -> tuple[Source, Source | None]:
    """Where a first row could be a header or data, the other file's length may show which, or the options."""
    tables = [source] if truth is None else [source, truth]
    doubtful = next((table for table in tables if table.headless is not None), None)
    if doubtful is None:
        return source, truth
    if truth is not None:
        pairs = product(_readings(source), _readings(truth))
        equally_long = [(own, theirs) for (own, rows), (theirs, their_rows) in pairs if rows == their_rows]
        if len(equally_long) == 1:
            return equally_long[0]
    named = named_columns(options)
    all_are_in_a_header = all(any(table.find(name) is not None for table in tables) for name in named)
    if all_are_in_a_header and any(doubtful.find(name) is not None for name in named):
        return source, truth
    raise ReportError(
        f"{doubtful.name}: the first row ({listing(map(quote, doubtful.header))}) could be a header or a row of data. "
        "If it is data, give --no-header. If it is a header, name its columns with --truth, --predicted or --score."
    )


# Where the table starts and ends

SEARCHED_ROWS = 40  # for a header
MEASURED_ROWS = 100  # for the table's width
JUDGED_ROWS = 1_000  # for what each column holds
_LIKE_A_NUMBER = re.compile(r"[-+.,\s]*\d[-+.,\deE\s]*")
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
    return any(map(_LIKE_A_NUMBER.fullmatch, row))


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
    is_lone_phrase = width(row) == 1 < _usual_width(beneath) and not _LIKE_A_NUMBER.fullmatch(row[0])
    return is_lone_phrase and all(other[0] != row[0] for other in beneath)


def find_start(rows: Sequence[Row], name: str, options: ReadingOptions) -> Start | None:
    """`rows` are a table's first, with any empty ones."""
    found = likeliest_header(rows[:MEASURED_ROWS], expected_names(options))
    if found is None:
        return None
    above = [index for index in range(found) if width(rows[index])]
    beneath = [row for row in rows[found + 1 :] if width(row)]
    names = rows[found][: width(rows[found])]
    judged = RowEvidence(names, beneath, known_names())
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
    judged = RowEvidence(rows[index][:columns], others, known_names())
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
