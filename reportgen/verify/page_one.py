"""Are the headline figures printed on a PDF's first page those of the report attached to it?"""

import re
import unicodedata
from decimal import Decimal
from pathlib import Path

from reportgen.render import figures
from reportgen.report.records import Estimate, ReportData
from reportgen.verify.verification import Verification
from reportgen.wording import counted, listing

_NUMBER = r"[<>−]?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?"
_FIGURES = rf"(undefined|{_NUMBER}(?: {_NUMBER} to {_NUMBER})?)"


def _flowed(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _first_pages(path: Path) -> list[str]:
    """Page one, and the page that a long one runs on to."""
    import pypdf

    try:
        return [page.extract_text() for page in pypdf.PdfReader(path).pages[:2]]
    except Exception:  # a damaged page fails in pypdf in many ways
        return []


def _printed_row(title: str, table: str) -> str | None:
    """The value and interval on the line that begins with this title. Kerning can put spaces into a word."""
    letters = r"\s*".join(re.escape(letter) for letter in _flowed(title) if letter != " ")
    for found in re.finditer(rf"^\s*{letters}(?:\s*lower is better)?\s", table, re.MULTILINE):
        if row := re.match(_FIGURES, _flowed(table[found.end() : found.end() + 100])):
            return row[0]
    return None


def _stands_for(text: str, value: float) -> bool:
    """Whether a printed number is this value, rounded."""
    digits = text.lstrip("<>").replace("−", "-").replace(",", "")
    number = Decimal(digits.removesuffix("%"))
    shown = value * 100 if digits.endswith("%") else value
    if text.startswith(("<", ">")):
        return shown < number if text[0] == "<" else shown > number
    return abs(shown - float(number)) <= 0.5001 * 10.0 ** int(number.as_tuple().exponent)


def _differs_only_in_form(printed: str, expected: str, result: Estimate | None) -> bool:
    """Earlier releases printed extreme values in other ways, such as 8.2e-16."""
    then, today = re.findall(_NUMBER, printed), re.findall(_NUMBER, expected)
    if result is None or len(then) != len(today):
        return False
    values = (result.value, result.low, result.high)
    return all(
        old == new or (value is not None and _stands_for(old, value))
        for old, new, value in zip(then, today, values, strict=False)
    )


def check_page_one(path: Path, report: ReportData, outcome: Verification) -> None:
    with path.open("rb") as file:
        if file.read(4) != b"%PDF":
            return
    pages = unicodedata.normalize("NFKC", "\n".join(_first_pages(path)))
    # Findings stand above the table, and may begin a line with a metric's name too.
    table = pages[found.start() :] if (found := re.search(r"^\s*Headline metrics", pages, re.MULTILINE)) else ""
    unread, read = [], 0
    for name in report.headline:
        info, result = report.info(name), report.metrics.get(name)
        expected = _flowed(f"{figures.value_of(result, info)} {figures.interval(result, info)}")
        printed = _printed_row(info.title, table)
        if printed is None:
            unread.append(info.spoken())
            continue
        read += 1
        if printed != expected and not _differs_only_in_form(printed, expected, result):
            outcome.differences.append(f"Page one, {info.title}: it prints {printed}, the attachment has {expected}")
    checked = [f"the {counted(read, 'headline figure')}"] if read else []
    headline = report.verdict.headline if report.verdict else None
    if headline and _flowed(headline).replace(" ", "") in _flowed(pages).replace(" ", ""):
        checked.append("the verdict")
    else:
        unread.append("the verdict")
    if checked:
        outcome.rechecked.append(f"{listing(checked)} printed on page one, against the attachment")
    if unread:
        outcome.not_rechecked.append(
            f"{listing(unread, 12)} on page one: verify could not find that there, so read it beside the attachment"
        )
    outcome.not_rechecked.append("the rest of the printed pages; `reportgen render` prints them from the attachment")
