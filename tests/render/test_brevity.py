"""A document says each thing once, in numbers that people write."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, binary, codes, multiclass, tool

import reportgen
from reportgen.render.figures import signed
from reportgen.wording import count, number, significant


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (number, 8.2e-16, "0.000"),
        (number, -8.2e-16, "0.000"),
        (number, 3e-7, "<0.00001"),
        (number, 1 - 3e-7, ">0.99999"),
        (number, 1 - 2e-16, "1.000"),
        (number, 8.3e69, ">1,000,000,000"),
        (count, 0.00001234, "0.00001234"),
        (significant, 12500.0, "12,500"),
        (significant, -0.0125, "−0.0125"),
    ],
)
def test_numbers_have_no_exponent(show, value, text):
    assert show(value) == text


def test_a_slope_rounds_to_one_and_an_area_does_not():
    report = reportgen.build(binary())
    assert report.info("calibration_slope").show(0.9999999) == "1.000"
    assert report.info("roc_auc").show(0.9999999) == ">0.99999"
    assert signed(-3e-7, report.info("brier")) == "−<0.00001"


@pytest.mark.slow
def test_a_binary_document_leaves_the_other_class_and_averages_to_the_json():
    report = reportgen.build(binary(4000, prevalence=0.05, separation=2))
    report.save("r.html")
    page = re.sub(r"<(script|style|svg)\b.*?</\1>", "", Path("r.html").read_text(), flags=re.DOTALL)
    assert not re.search("macro|Class by class", page, re.IGNORECASE) and "ks_macro" in report.metrics
    assert {"class-imbalance", "accuracy-misleading"} <= codes(report)
    assert page.count("imbalanced, so accuracy flatters") == 1 and "Accuracy flatters" not in page


def shown(report):
    report.save("r.html")
    return re.sub(r"<(script|style)\b.*?</\1>", "", Path("r.html").read_text(), flags=re.DOTALL)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "fraud.csv"
    subprocess.check_call([sys.executable, ROOT / "examples" / "fraud_data.py", path])
    return reportgen.build(path, slice="channel")


@pytest.mark.slow
@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_a_binary_model_with_one_slice_fills_six_pages_at_most(paper, demo):
    demo.model_copy(update={"paper": paper}).save("r.pdf")
    words = subprocess.check_output([tool("pdftotext"), "-bbox", "r.pdf", "-"], text=True)
    pages, top, bottom = words.split("<page ")[1:], 37, 45  # the margins, in points
    assert len(pages) <= 6
    for page in pages[1:-1]:
        end = float(re.search(r'height="([\d.]+)"', page)[1]) - bottom
        lowest = max(y for y in map(float, re.findall(r'yMax="([\d.]+)"', page)) if y <= end)
        assert lowest - top >= 0.7 * (end - top)


def test_what_nobody_asked_for_is_left_to_the_json():
    frame = binary(prevalence=0.5).assign(g=list("ab") * 200)
    report = reportgen.build(frame, slice="g")
    unasked = "Gini|parity|Impact ratio|Treat all|Class balance"
    assert not re.search(unasked, shown(report)) and report.disparities and "gini" in report.metrics
    assert not re.search(unasked, shown(reportgen.build(frame, threshold="none")))
    asked = reportgen.build(frame, protected="g", favourable="1", gate="gini > 0", net_benefit=[0.3])
    assert set(re.findall(unasked, shown(asked))) == {"Gini", "parity", "Impact ratio", "Treat all"}


@pytest.mark.slow
def test_the_reference_sections_are_folded_until_a_link_leads_there(open_page):
    reportgen.build(binary()).save("r.html")
    page = open_page("r.html")
    assert not page.locator(".glossary").is_visible() and not page.locator("ul.methods").is_visible()
    page.click('#summary a[href="#glossary"]')
    assert page.locator(".glossary").is_visible()


@pytest.mark.parametrize("option", ["slice", "grade"])
def test_a_part_that_a_finding_names_is_marked_with_its_figure(option):
    random = np.random.default_rng(0)
    risk, part = random.uniform(0.05, 0.3, 9000), np.array(list("abc") * 3000)
    truth = random.binomial(1, risk * np.where(part == "b", 2, 1))
    report = reportgen.build({"y_true": truth, "y_score": risk, "g": part}, threshold="none", **{option: "g"})
    ratio = truth[part == "b"].sum() / risk[part == "b"].sum()
    (row,) = (row for row in shown(report).split("<tr>") if '<td class="worse">' in row)
    assert re.search(r">\s*b\s*<small[^>]*><b>finding", row) and f"<b>{ratio:.3f}</b>" in row


@pytest.mark.parametrize("classes", [2, 30])
def test_the_comment_has_sixty_lines_at_most(classes):
    labels = [f"c{number:02}" for number in range(classes)]
    extra = {"g": [f"g{row % 12}" for row in range(3000)], "text": "some words"}
    old = multiclass(3000, labels, separation=3)[["y_true"]].assign(y_pred=lambda frame: frame.y_true, **extra)
    new = old.assign(y_pred=old.y_pred.mask((old.y_true == labels[-1]) & (old.index % 5 > 0), labels[0]))
    gates = ["accuracy > 0.5", "recall_macro.delta >= 0"]
    reportgen.build(
        new, baseline=old, slice="g", show="text", gate=gates, positive=labels[-1] if classes == 2 else None
    ).save("r.md")
    text = Path("r.md").read_text()
    assert text.count("\n") <= 60 and text.count("some words") == 5 and "Each group's change" in text
    assert "All metrics" not in text and "two fitted models" not in text
    if classes > 2:
        assert re.findall(r"^\| (c\d+) \|", text.partition("Class by class")[2], re.MULTILINE)[:2] == ["c29", "c00"]


def test_a_period_that_lost_to_the_baseline_is_shown_with_both_figures():
    old = multiclass(2000)[["y_true"]].assign(y_pred=lambda frame: frame.y_true, month=["2025-01", "2025-02"] * 1000)
    new = old.assign(y_pred=old.y_pred.mask(old.index % 4 == 1, "ant"))
    right = (new.y_true == new.y_pred)[new.month == "2025-02"].mean()
    table = (
        shown(reportgen.build(new, baseline=old, time="month")).partition("Changes by period")[2].split("</table>")[0]
    )
    assert "2025-02" in table and "2025-01" not in table and f"from 100.0% to {right:.1%}" in table
