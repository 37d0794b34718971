"""Finding the table in a grid of cells as people save them: titles above, totals below."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.errors import ReportError
from reportgen.inputs.detect.layouts import known_names
from reportgen.inputs.table.names import name_key
from reportgen.options import ReadingOptions
from reportgen.wording import counted, quote

Row = Sequence[str]
SEARCHED_ROWS = 40
_NUMBER = re.compile(r"[-+.,\s]*\d[-+.,\deE\s]*")
_SUMMARY = re.compile(r"(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|mean|avg|count)\s*:?", re.IGNORECASE)


def expected_names(options: ReadingOptions) -> frozenset[str]:
    named = [options.truth, options.predicted, options.top_score, options.id, options.weight, options.fold]
    named += [score.rpartition("=")[2] for score in options.score]
    return frozenset(known_names() | {name_key(name) for name in named if name})


def width(row: Row) -> int:
    """Cells up to the last that is not blank."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def known_in(row: Row, expected: frozenset[str]) -> int:
    return len({name_key(cell) for cell in row if len(cell) < 60} & expected)


def find_header(rows: Sequence[Row], expected: frozenset[str]) -> int | None:
    """The index of the header: as wide as the rows beneath it, with the most names that we know."""
    widths = [width(row) for row in rows]
    filled = [index for index, size in enumerate(widths) if size]
    if not filled:
        return None
    usual = Counter(widths[index] for index in filled[len(filled) // 2 :]).most_common(1)[0][0]

    def merit(index: int) -> tuple[int, bool, int]:
        row = rows[index][: widths[index]]
        # One short is a header over R's row names.
        fits = widths[index] >= max(usual - 1, min(usual, 2)) and all(cell.strip() for cell in row[1:])
        comment = row[0].startswith("#") and widths[index] != usual
        known = 0 if comment else known_in(row, expected)
        return known if fits or known > 1 else 0, fits and not comment, -index

    candidates = filled[:SEARCHED_ROWS]
    best = max(candidates, key=merit)
    first = next((index for index in candidates if merit(index)[1]), best)
    unbroken = first < best and all(widths[index] == widths[best] for index in range(first, best))
    if merit(best)[0] == 1 and unbroken and not any(map(_NUMBER.fullmatch, rows[first][: widths[first]])):
        return first  # one familiar word among a table's rows is a value
    if not merit(best)[0] and widths[best] == usual - 1:
        # With no known name to go by, a line that is one short is more likely a title.
        after = next((index for index in filled if index > best), best)
        if widths[after] == usual and not any(_NUMBER.fullmatch(cell) for cell in rows[after]):
            return after
    return best


def skipped_note(rows: Sequence[Row], header: int) -> tuple[str, ...]:
    skipped = sum(1 for row in rows[:header] if width(row))
    return (f"Skipped {counted(skipped, 'line')} above the header.",) if skipped else ()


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
