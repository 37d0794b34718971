"""The main things that a reader does, in a second engine."""

import base64
import re
from pathlib import Path

import pytest
from browser import probes
from browser.firefox import CONTROL, END, ENTER, HOME, TAB, started
from helpers import pdf_pages, tool

pytestmark = pytest.mark.slow

MODELS = "[...document.querySelectorAll('#leaderboard tr:not([hidden]) [scope=row] a')].map(link => link.textContent)"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started(tool("firefox-esr"), tmp_path_factory.mktemp("profile")) as browser:
        yield browser


def test_a_leaderboard_keeps_its_view_and_is_copied_cell_by_cell(firefox, served):
    firefox.open(served)
    firefox.click("#leaderboard thead th:last-child button")
    firefox.type("#filter input", "passed")
    assert firefox.run(MODELS) == ["knn_k=10", "knn_k=15", "knn_k=1"]
    firefox.click("#leaderboard tr:not([hidden]) [scope=row] a")
    firefox.click(".way-back a")
    figure, interval = firefox.text("#leaderboard tr:not([hidden]) td:has(b)").split("\n")
    assert firefox.run(MODELS) == ["knn_k=10", "knn_k=15", "knn_k=1"]

    firefox.run(f"({probes.SELECT_THE_TABLE})()")
    firefox.press(CONTROL, "c")
    firefox.click("#pasted")
    firefox.press(CONTROL, "v")
    assert re.search(rf"\t *{figure} *\t *{interval} *\t", firefox.run("document.getElementById('pasted').value"))


def test_a_report_answers_the_keyboard_and_prints_whole(firefox, built):
    firefox.open(built("rare_events").as_uri())
    assert firefox.run(f"({probes.CHARTS_WITHOUT_VALUES})()") == []
    firefox.type("#threshold", HOME)
    assert firefox.text("[data-shows=recall]") == "100.0%"
    firefox.run("document.querySelector('.explorer svg').focus()")
    firefox.press(END)
    assert "Recall: 100.0%" in firefox.text(".explorer .readout")

    firefox.type("a.term", ENTER)
    assert "Close" in firefox.text(".meaning")
    firefox.press(TAB)
    assert firefox.run("document.activeElement === document.querySelectorAll('a.term')[1]")

    Path("page.pdf").write_bytes(base64.b64decode(firefox.send("Print")))
    folded = firefox.run("document.querySelector('details td').textContent").split()[0]
    assert folded in " ".join(pdf_pages("page.pdf")).partition("more metrics for these groups")[2][:300]
