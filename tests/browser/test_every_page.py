"""What must hold of each kind of page, in Chromium. `open_page` fails a test on any request or console message."""

import os
import re

import pytest
from browser import probes
from browser.pages import PAGES
from helpers import ROOT, pdf_pages

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("kind", PAGES)]

AXE = ROOT / ".tools" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
A4_INSIDE_MARGINS = 700  # pixels; Letter is wider
ON_BOTH_PAPERS = ("rare_events", "leaderboard")


def serious_violations(page, rules=None):
    if not AXE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("axe-core is not installed; see .ci/run")
    page.evaluate(AXE.read_text())
    settings = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
    found = page.evaluate("settings => axe.run(settings).then(results => results.violations)", settings)
    return {rule["id"]: rule["nodes"][0]["html"] for rule in found if rule["impact"] in ("serious", "critical")}


def test_it_is_small_and_complete_without_scripts(kind, built, visit):
    assert built(kind).stat().st_size < 400_000
    page = visit(kind, java_script_enabled=False)
    assert page.locator("h1").is_visible() and page.locator("table").first.is_visible()
    assert page.locator("input:visible, select:visible, button:visible").count() == 0
    text = built(kind).read_text()
    ids = re.findall(r' id="([^"]+)"', text)
    assert len(ids) == len(set(ids)) and set(re.findall(r'<a [^>]*href="#([^"]+)"', text)) <= set(ids)


def test_on_a_phone(kind, visit):
    page = visit(kind, **probes.PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(probes.BROKEN_WORDS) == []
    assert page.evaluate(probes.SMALLEST_LABEL) > 10.7
    assert page.evaluate(probes.OUTSIDE_ITS_CHART) == [] and page.evaluate(probes.OVERLAPPING_LABELS) == []
    assert page.evaluate(probes.NAMES_SWIPED_AWAY) == []
    assert serious_violations(page) == {}


def test_on_a_desk_in_the_dark_by_keyboard(kind, visit):
    page = visit(kind, color_scheme="dark")
    assert page.evaluate(probes.CHARTS_WITHOUT_VALUES) == []
    assert page.evaluate(probes.OUTSIDE_ITS_CHART) == [] and page.evaluate(probes.OVERLAPPING_LABELS) == []
    for chart in page.locator("svg[tabindex]:visible").element_handles():
        chart.press("End")
        values = page.evaluate("document.querySelector('figure:focus-within .readout:not(:empty)').innerText")
        assert re.search(r"\d", values) and not re.search("nan|undefined", values, re.IGNORECASE)
    assert serious_violations(page, ["color-contrast", "link-in-text-block"]) == {}


def test_on_paper(kind, visit):
    page = visit(kind, viewport={"width": A4_INSIDE_MARGINS, "height": 1000})
    page.evaluate(probes.OPEN_EVERYTHING)
    page.emulate_media(media="print")
    assert page.evaluate(probes.WIDER_THAN_THE_PAGE) == [] and page.evaluate(probes.BROKEN_WORDS) == []
    last_cells = page.locator("tbody tr:first-child > :last-child").all_inner_texts()
    figures = set(re.findall(r"\d+\.\d+%?", " ".join(last_cells)))
    for paper in ("A4", "Letter") if kind in ON_BOTH_PAPERS else ("A4",):
        page.pdf(path="page.pdf", format=paper, margin=dict.fromkeys(("left", "right", "top", "bottom"), "1cm"))
        assert figures <= set(re.findall(r"\d+\.\d+%?", " ".join(pdf_pages("page.pdf"))))
