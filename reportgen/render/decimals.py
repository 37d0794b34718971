"""Even decimals down a table's column.

A figure is written before its neighbours are known, and padding it with zeros would claim digits that it lacks. So it
goes into the page with its exact values in a mark, and `evened` writes it again and removes the mark.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup, escape

# Users' text cannot hold these: `printable` spells them out.
_MARKED = re.compile("\x02([^\x03]*)\x03([^\x04]*)\x04")
_NUMERAL = re.compile(r"\d[\d,]*(?:\.(\d+))?")
_TABLE = re.compile(r"<table\b.*?</table>", re.DOTALL)
_CELL = re.compile(r"<tr\b|<(t[hd])\b([^>]*)>(.*?)</t[hd]>", re.DOTALL)
_SPAN = re.compile(r'colspan="(\d+)"')
_INTERVAL = 'class="interval'
_MOST = {True: 3, False: 5}  # of a percentage, and of a number: one tiny figure must not lengthen all the others


class Numerals(str):
    """A figure or an interval as text. Only those of one `kind`, such as one metric's, are set alike."""

    kind: str
    exact: tuple[float, ...]  # one for each numeral, in the unit that it is shown in

    @classmethod
    def of(cls, text: str, kind: str, *exact: float) -> Self:
        made = cls(text)
        made.kind, made.exact = kind, exact
        return made

    @property
    def has_bound(self) -> bool:
        """Such as <0.00001."""
        return "<" in self or ">" in self

    @property
    def marked(self) -> Markup:
        if self.has_bound:
            return escape(str(self))
        kind = self.kind.encode().hex()
        return Markup(f"\x02{kind}:{':'.join(map(repr, map(float, self.exact)))}\x03{escape(str(self))}\x04")


def _cells(table: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each cell of figures with its column. An interval in a cell of its own belongs to the column before it."""
    column = 0
    for cell in _CELL.finditer(table):
        tag, attributes = cell[1], cell[2]
        if tag is None:
            column = 0
            continue
        span = _SPAN.search(attributes)
        if _INTERVAL not in attributes:
            column += int(span[1]) if span else 1
        if tag == "td" and 'class="text' not in attributes:
            yield column, cell


def _decimals(numeral: re.Match[str]) -> int:
    return len(numeral[1] or "")


def _most_decimals(texts: list[str]) -> int:
    return max(_decimals(numeral) for text in texts for numeral in _NUMERAL.finditer(text))


def _written(text: str, exact: list[float], decimals: int) -> str:
    values, whole = iter(exact), 100 if "%" in text else 1

    def again(numeral: re.Match[str]) -> str:
        size = abs(next(values))
        would_hide_its_distance = _decimals(numeral) > decimals and round(size, decimals) in (0, whole)
        return numeral[0] if would_hide_its_distance else f"{size:,.{decimals}f}"

    return _NUMERAL.sub(again, text)


@dataclass(frozen=True)
class _Figure:
    place: int  # in its table's text
    text: str
    exact: list[float]
    is_interval: bool


def _groups(table: str) -> Iterable[list[_Figure]]:
    """The figures of each kind in each column."""
    groups: dict[tuple[int, str], list[_Figure]] = defaultdict(list)
    for column, cell in _cells(table):
        for found in _MARKED.finditer(table, *cell.span(3)):
            kind, *exact = found[1].split(":")
            is_interval = len(exact) > 1 or _INTERVAL in cell[2]
            groups[column, kind].append(_Figure(found.start(), found[2], list(map(float, exact)), is_interval))
    return groups.values()


def _evened_texts(groups: Iterable[list[_Figure]]) -> dict[int, str]:
    """The figures that have neighbours, written again, by their places."""
    texts: dict[int, str] = {}
    for figures in groups:
        estimates = [figure.text for figure in figures if not figure.is_interval]
        intervals = [figure.text for figure in figures if figure.is_interval]
        if len(estimates) < 2:
            continue
        # The estimates decide, but one that happens to be near 0 is known no more finely than its limits.
        needed = min(_most_decimals(estimates), _most_decimals(intervals or estimates))
        decimals = min(needed, _MOST["%" in estimates[0]])
        texts |= {figure.place: _written(figure.text, figure.exact, decimals) for figure in figures}
    return texts


def _evened_table(table: re.Match[str]) -> str:
    texts = _evened_texts(_groups(table[0]))
    return _MARKED.sub(lambda figure: texts.get(figure.start(), figure[2]), table[0])


def evened(page: str) -> str:
    return _MARKED.sub(r"\2", _TABLE.sub(_evened_table, page))


def evened_rows(rows: list[list[str]]) -> list[list[str]]:
    """The same for a table of plain text, where an interval has a cell after its estimate's."""
    groups: dict[tuple[int, str], list[_Figure]] = defaultdict(list)
    cells = [cell for row in rows for cell in row]
    width = len(rows[0])
    for place, cell in enumerate(cells):
        if isinstance(cell, Numerals) and not cell.has_bound:
            is_interval = len(cell.exact) > 1
            column = place % width - is_interval
            groups[column, cell.kind].append(_Figure(place, cell, list(cell.exact), is_interval))
    texts = _evened_texts(groups.values())
    cells = [texts.get(place, cell) for place, cell in enumerate(cells)]
    return [cells[start : start + width] for start in range(0, len(cells), width)]
