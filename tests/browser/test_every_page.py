"""What must hold of each kind of page, in Chromium. `open_page` fails a test on any request or console message."""

import os
import re
from pathlib import Path

import pytest
from browser.pages import PAGES
from helpers import ROOT, pdf_pages

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("kind", PAGES)]

AXE = ROOT / ".tools" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
A4_INSIDE_MARGINS = 700  # pixels; Letter is wider

OPEN_EVERYTHING = "document.querySelectorAll('details').forEach(details => details.open = true)"
WIDER_THAN_THE_PAGE = """() => [...document.querySelectorAll('th, td, svg, p, li')].filter(element =>
  element.getBoundingClientRect().right > innerWidth + 1
  || (element.matches('th, td') && element.scrollWidth > element.clientWidth + 1)
).map(element => element.textContent.slice(0, 40))"""
BROKEN_WORDS = """() => {
  const broken = [], range = new Range(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (!texts.currentNode.parentElement.closest('th, td')) continue;
    for (const word of texts.currentNode.data.matchAll(/(?<!\\S)[\\w.,%]{2,16}(?!\\S)/g)) {
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll('svg text')].map(text => {
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
NAMES_SWIPED_AWAY = """() => [...document.querySelectorAll('.scroll')].flatMap(area => {
  area.scrollLeft = area.scrollWidth;
  const names = area.querySelectorAll('th[scope=row], .row-names text:last-of-type');
  if (area.scrollLeft && !names.length) return [area.textContent.slice(0, 40)];
  return [...names].filter(name => name.getBoundingClientRect().right < 10).map(name => name.textContent);
})"""
CHARTS_WITHOUT_VALUES = """() => [...document.querySelectorAll('svg[role=img]:not([tabindex])')]
  .map(chart => chart.ariaLabel).filter(label => !/^(Confusion matrix|Class sizes)/.test(label))"""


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
    page = visit(kind, **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate(SMALLEST_LABEL) > 10.7
    assert page.evaluate(NAMES_SWIPED_AWAY) == []
    assert serious_violations(page) == {}


def test_on_a_desk_in_the_dark_by_keyboard(kind, visit):
    page = visit(kind, color_scheme="dark")
    assert page.evaluate(CHARTS_WITHOUT_VALUES) == []
    for figure in page.locator("figure:has(svg[tabindex])").all():
        figure.locator("svg[tabindex]").press("End")
        values = figure.get_by_role("status").inner_text()
        assert re.search(r"\d", values) and not re.search("nan|undefined", values, re.IGNORECASE)
    assert serious_violations(page, ["color-contrast", "link-in-text-block"]) == {}


def test_on_paper(kind, visit):
    page = visit(kind, viewport={"width": A4_INSIDE_MARGINS, "height": 1000})
    page.evaluate(OPEN_EVERYTHING)
    page.emulate_media(media="print")
    assert page.evaluate(WIDER_THAN_THE_PAGE) == [] and page.evaluate(BROKEN_WORDS) == []
    last_cells = page.locator("tbody tr:first-child > :last-child").all_inner_texts()
    Path("page.pdf").write_bytes(page.pdf(format="Letter" if len(kind) % 2 else "A4"))
    printed = " ".join(pdf_pages("page.pdf"))
    assert [figure for figure in re.findall(r"\d+\.\d+%?", " ".join(last_cells)) if figure not in printed] == []
