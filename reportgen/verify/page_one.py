"""Are the verdict and the headline figures printed on a PDF's first page those of the report attached to it?"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from reportgen.records import Estimate
from reportgen.render import figures
from reportgen.report.report import ReportData
from reportgen.verify.verification import Verification
from reportgen.wording import counted, listing, quote

NUMBER = r"[<>−]?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?%?"
_FIGURES = rf"(undefined|{NUMBER}(?: {NUMBER} to {NUMBER})?)"
# The built-in summary of every release has this heading, and says one of these two of its gates.
_BUILT_IN_HEADING = "How the file was read"
_SAYS_PASSED = re.compile(r"It passed (its|every) gate")
_SAYS_FAILED = re.compile(r"Failed (its gate|a gate|\d+ of \d+ gates)")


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


def stands_for(text: str, value: float) -> bool:
    """Whether a printed number is this value, rounded."""
    digits = text.lstrip("<>").replace("−", "-").replace(",", "")
    number = Decimal(digits.removesuffix("%"))
    shown = value * 100 if digits.endswith("%") else value
    if text.startswith(("<", ">")):
        return shown < number if text[0] == "<" else shown > number
    return abs(shown - float(number)) <= 0.5001 * 10.0 ** int(number.as_tuple().exponent)


def _differs_only_in_form(printed: str, expected: str, result: Estimate | None) -> bool:
    """Earlier releases printed extreme values in other ways, such as 8.2e-16."""
    then, today = re.findall(NUMBER, printed), re.findall(NUMBER, expected)
    if result is None or len(then) != len(today):
        return False
    values = (result.value, result.low, result.high)
    return all(
        old == new or (value is not None and stands_for(old, value))
        for old, new, value in zip(then, today, values, strict=False)
    )


def _letters(text: str) -> str:
    """Lines break, and kerning puts spaces into words."""
    return re.sub(r"[\s-]", "", _flowed(text))


def _claims_against_the_gates(report: ReportData, pages: str) -> Iterator[str]:
    claim = (_SAYS_FAILED if report.passed else _SAYS_PASSED).search(_flowed(pages))
    owners_words = report.model_dump_json(include={"card", "title", "name"})
    if claim and claim[0] not in owners_words:
        outcome = "every gate holds" if report.passed else "a gate failed"
        yield f"Page one: it prints {quote(claim[0])}, and in the attachment {outcome}"


def _is_surely_absent(sentence: str, pages: str) -> bool:
    """A label in another script may not come out of a PDF as it went in, so only the words before it can tell."""
    opening = re.match(r"[ -~]*", sentence)
    return opening is not None and _letters(opening[0]) not in _letters(pages)


def _check_verdict(report: ReportData, pages: str, is_built_in: bool, outcome: Verification) -> bool:
    """Whether all of it was found."""
    outcome.differences += _claims_against_the_gates(report, pages)
    if report.verdict is None:
        return False
    sentences = (report.verdict.headline, report.verdict.judgement, report.verdict.summary)
    missing = [sentence for sentence in sentences if sentence and _letters(sentence) not in _letters(pages)]
    for sentence in missing:
        if is_built_in and _is_surely_absent(sentence, pages):
            outcome.differences.append(f"Page one: it does not print the attachment's verdict, {quote(sentence)}")
    return not missing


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
    looks_built_in = _letters(_BUILT_IN_HEADING) in _letters(pages) and not unread
    if _check_verdict(report, pages, looks_built_in and not report.provenance.options.get("templates"), outcome):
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
