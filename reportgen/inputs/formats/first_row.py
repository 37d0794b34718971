"""Whether a table's first row is its header, judged by the rows beneath it."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from typing import Literal

from reportgen.errors import ReportError
from reportgen.inputs.table.labels import MISSING_WORDS
from reportgen.inputs.table.names import name_key
from reportgen.inputs.table.table import Source
from reportgen.options import NO_COLUMN, ReadingOptions
from reportgen.wording import listing, quote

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
    named += [options.cluster, options.repeat, options.grade, options.time]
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


class Judgement:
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


def settle_first_rows(source: Source, truth: Source | None, options: ReadingOptions) -> tuple[Source, Source | None]:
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
