import datetime
from pathlib import Path

import pytest
from helpers import HOSTILE, binary, pdf_pages

import reportgen
from reportgen import ReportError

CARD = {
    "outcome_definition": "Ninety days past due.",
    "data_period": "All of 2025.",
    "conclusion": "Fit for ranking only.",
    "conditions": ["Recalibrate first."],
    "open_issues": [{"issue": HOSTILE[0], "owner": "Data steward", "date": datetime.date(2026, 6, 30)}],
}


@pytest.mark.slow
def test_the_conclusion_is_on_page_one_as_the_owners_statement_and_changes_no_verdict():
    report = reportgen.build(binary(), card=CARD, audit=True, output=["r.pdf", "r.html"])
    first, *others = pdf_pages("r.pdf")
    assert all(words in first for words in ("The owner's conclusion", "Fit for ranking only.", "Recalibrate first."))
    rest = " ".join([first, *others]).partition("Contents")[2]
    assert all(words in rest for words in ("Ninety days", "All of 2025", "Data steward 2026-06-30", "no claim"))
    assert report.verdict == reportgen.build(binary()).verdict
    assert HOSTILE[0] not in Path("r.html").read_text()


def test_a_conclusion_too_long_for_page_one_stands_whole_in_the_card():
    conclusion = "Fit for use. " * 40 + "Except in winter."
    reportgen.build(binary(), card={"conclusion": conclusion}, output="r.html")
    summary, _, rest = Path("r.html").read_text().partition("</section>")
    assert conclusion not in summary and "the whole statement" in summary and conclusion in rest


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"conditions": ["Soon."]}, "no conclusion"),
        ({"open_issues": [{"owner": "Data steward"}]}, "card.open_issues needs 'issue'"),
        ({"open_issues": [{"issue": "Late.", "dates": "2026"}]}, "'date'"),
    ],
)
def test_a_card_that_is_not_whole(card, message):
    with pytest.raises(ReportError, match=message):
        reportgen.build(binary(), card=card)
