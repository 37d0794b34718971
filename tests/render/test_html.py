"""The page in a real browser. `open_page` fails a test on any console message or request."""

from pathlib import Path

import pytest
from browser.probes import OUTSIDE_ITS_CHART, OVERLAPPING_LABELS
from helpers import HOSTILE, KINDS, binary, from_counts, multiclass

import reportgen

pytestmark = pytest.mark.slow

LONG = [f"A class with a very long and Wordy name, number {number}" for number in range(6)]
REPORTS = {
    **{
        kind: lambda make=make: reportgen.build(
            make().assign(g=list("ab") * 200, fold=[1, 2, 3, 4] * 100), slice="g", baseline=make(model=1)
        )
        for kind, make in KINDS.items()
    },
    "labels only": lambda: reportgen.build(from_counts(0, 0, 5, 95)),
    "margins": lambda: reportgen.build(binary().assign(y_score=lambda f: f.y_score * 9 - 4)),
    "200 classes": lambda: reportgen.build(multiclass(2000, [f"c{n}" for n in range(200)], 3)),
    "long labels": lambda: reportgen.build(multiclass(400, LONG)),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_the_page_is_whole_on_a_desk_and_on_a_phone(kind, open_page):
    REPORTS[kind]().save("r.html")
    page = open_page("r.html")
    for width in (1400, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OUTSIDE_ITS_CHART) == [] and page.evaluate(OVERLAPPING_LABELS) == []
    assert page.locator(".scroll > svg").count() == page.locator("svg[role=img][aria-label]").count() > 1
    assert page.evaluate("[...document.links].every(link => document.querySelector(decodeURI(link.hash)))")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.locator("main section h2").all_inner_texts()[-2:] == ["Methods", "Glossary"]


def test_dark_mode_reaches_the_charts(open_page):
    reportgen.build(binary()).save("r.html")
    colours = "[getComputedStyle(document.documentElement).backgroundColor, getComputedStyle(document.querySelector('svg text')).fill]"  # noqa: E501
    light, dark = (open_page("r.html", color_scheme=scheme).evaluate(colours) for scheme in ("light", "dark"))
    assert light[0] != dark[0] and light[1] != dark[1]


def test_the_slider_is_exact_and_works_by_keyboard(open_page):
    frame = binary(3000)
    reportgen.build(frame).save("r.html")
    page, seen = open_page("r.html"), set()
    for key in ("Shift", "ArrowRight", "PageUp", "Home", "ArrowRight", "End"):
        page.get_by_label("Try a threshold").press(key)
        shown = page.evaluate(
            "Object.fromEntries([...document.querySelectorAll('[data-shows]')].map(c => [c.dataset.shows, c.textContent]))"  # noqa: E501
        )
        called, truth = frame.y_score >= float(shown["threshold"]), frame.y_true == 1
        cells = {"tp": called & truth, "fp": called & ~truth, "fn": ~called & truth, "tn": ~called & ~truth}
        assert {name: shown[name] for name in cells} == {name: f"{rows.sum():,}" for name, rows in cells.items()}
        assert float(shown["recall"][:-1]) == pytest.approx(100 * called[truth].mean(), abs=0.05)
        seen.add(shown["threshold"])
    assert len(seen) == 6 and "0.5" in seen


def test_the_page_is_complete_without_scripts(open_page):
    reportgen.build(binary()).save("r.html")
    page = open_page("r.html", java_script_enabled=False)
    assert page.locator("#slider").is_hidden() and page.get_by_role("heading", name="Operating points").is_visible()


def test_labels_stay_text(open_page):
    frame = multiclass(200, HOSTILE).assign(g=HOSTILE * 40, id=HOSTILE * 40)
    card = {"owner": HOSTILE[0]}
    reportgen.build(frame, name=HOSTILE[0], title="</title><i>", slice="g", show="g", card=card).save("r.html")
    page = open_page("r.html")
    assert page.locator("main script:not(#mistakes-data, #mistakes-data + script), i").count() == 0
    assert page.locator("h1").inner_text() == HOSTILE[0]
    assert set(HOSTILE[1:]) <= set(page.locator("svg text").all_text_contents())


def test_a_binary_report_stays_small_however_many_rows():
    reportgen.build(binary(500_000, 0.3)).save("r.html")
    assert Path("r.html").stat().st_size < 400_000


def test_only_an_audit_lists_what_the_card_leaves_out():
    for audit in (False, True):
        reportgen.build(binary(), audit=audit, card={"owner": "Risk team"}).save("r.html")
        page = Path("r.html").read_text()
        assert "Risk team" in page and ("Not provided" in page) == ("Sign-off" in page) == audit


def test_templates_are_overridden_one_by_one():
    Path("own/sections").mkdir(parents=True)
    Path("own/custom.css").write_text("h1 { color: teal }")
    Path("own/sections/30-errors.html").write_text("")
    Path("own/sections/31-own.html").write_text('{% set title = "Ours" %}<p>{{ report.rows }} in all</p>')
    reportgen.build(binary(), templates="own").save("r.html")
    page = Path("r.html").read_text()
    assert "color: teal" in page and "400 in all" in page and "Glossary" in page and "Right and wrong" not in page
    Path("own/summary.html").write_text("\n{{ report.nothing }}")
    with pytest.raises(reportgen.ReportError, match=r"summary\.html, line 2"):
        reportgen.build(binary(), templates="own").save("r.html")


def test_in_a_notebook_a_link_stays_in_the_report(open_page):
    Path("notebook.html").write_text(f"<p>The notebook</p>{reportgen.build(binary())._repr_html_()}")
    frame = open_page("notebook.html").frames[1]
    frame.click('a[href="#glossary"] >> nth=0')
    frame.wait_for_function("() => scrollY > 1000")
    assert frame.url.startswith("about:srcdoc") and "The notebook" not in frame.content()


def test_an_option_in_a_sentence_is_kept_whole(open_page):
    reportgen.build(binary().assign(patient_id=list(range(40)) * 10)).save("r.html")
    summary = open_page("r.html").locator("#summary")
    assert summary.locator("code.flag").all_inner_texts() == ["--cluster", "--threshold"]
    assert "<code" not in summary.inner_text()
