import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import HOSTILE, binary, multiclass
from markdown_it import MarkdownIt

import reportgen
from reportgen import wording


def test_markdown_leads_with_the_verdict_and_folds_the_rest():
    reportgen.build(binary(), baseline=binary(separation=2.5), gate="recall >= 0.99").save("r.md")
    first_screen, *folded = Path("r.md").read_text().split("<details>")
    for expected in ("Worse than the baseline", "**failed**", "| Difference |", "| ROC AUC |"):
        assert expected in first_screen
    assert first_screen.count("\n") < 32 and folded and "data:" not in "".join(folded)


def test_a_label_cannot_break_markdown():
    labels = [*HOSTILE, "two\nlines", "www.example.com", "</details>**x**"]
    frame = multiclass(400, labels).assign(g=labels * 50)
    reportgen.build(frame, name=HOSTILE[1], slice="g", gate=f"recall[{HOSTILE[1]}] > 2", baseline=frame).save("r.md")
    text = Path("r.md").read_text()
    page = ElementTree.fromstring(f"<div>{MarkdownIt('commonmark').enable('table').render(text)}</div>")
    tags = {"div", "h2", "p", "strong", "ul", "li", "details", "summary", "table", "thead", "tbody", "tr", "th", "td"}
    tags |= {"span"}
    assert {element.tag for element in page.iter()} <= tags
    cells = {"".join(cell.itertext()).replace("\u2060", "") for cell in page.iter("td")}
    assert set(labels) - cells == {"two\nlines"} and "two\\nlines" in cells
    assert not re.search(r"[@#]\w|www\.", text)
    assert text.count("$") == text.count("<span>$</span>") > 0


@pytest.mark.slow
def test_markdown_always_fits_a_comment():
    labels = np.array([f"{'<&>😀' * 200}{number}" for number in range(300)])
    frame = {"y_true": labels.repeat(2), "y_pred": np.roll(labels.repeat(2), 1), "g": np.tile(labels, 2)}
    reportgen.build(frame, gate=[f"recall[{label}] > 0.9" for label in labels], baseline=frame).save("r.md")
    assert Path("r.md").stat().st_size < 65_536


def test_junit_has_one_case_for_each_gate():
    gates = [f"recall[{HOSTILE[0]}] <= 1", "accuracy > 2"]
    reportgen.build(multiclass(100, HOSTILE), gate=gates, name='a"\x01<').save("r.xml")
    suite = ElementTree.parse("r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert {case.get("name"): case.find("failure") is None for case in suite} == {gates[0]: True, gates[1]: False}


def test_junit_without_gates_still_holds_a_case():
    reportgen.build(binary()).save("r.xml")
    suite = ElementTree.parse("r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase"))) == ("1", "0", 1)


def test_csv_is_unrounded_and_holds_no_formula():
    report = reportgen.build(multiclass(100, HOSTILE), gate="accuracy > 2")
    report.save("r.csv")
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    overall = {row["metric"]: row for row in rows if row["scope"] == "overall"}
    assert float(overall["mcc"]["low"]) == report.metrics["mcc"].low and len(rows) == len(report.to_frame())
    assert "'=1+1" in {row["label"] for row in rows} and (rows[-1]["scope"], rows[-1]["passed"]) == ("gate", "False")


def test_csv_holds_no_escape_or_direction_characters():
    reportgen.build(multiclass(100, ["\x1b[2J", "a\u202eb", "\t=1"]), output="r.csv")
    labels = {row["label"] for row in csv.DictReader(Path("r.csv").read_text().splitlines()) if row["scope"] == "class"}
    assert {r"\x1b[2J", r"a\u202eb"} < labels and all(map(str.isprintable, labels))


def test_the_terminal_gets_no_control_characters():
    assert "\x1b" not in str(reportgen.build({"y_true": ["\x1b[2J", "b", "b"], "y_pred": ["b"] * 3}, name="\x1b[H"))


@pytest.mark.parametrize(
    ("value", "shown"), [(0, "0.0%"), (1, "100.0%"), (0.99999, "99.9990%"), (0.00004, "0.0040%"), (2 / 3, "66.7%")]
)
def test_rounding_never_shows_a_false_0_or_100_percent(value, shown):
    assert wording.percent(value) == shown
