"""A document says each thing once, in numbers that people write."""

import re
from pathlib import Path

import pytest
from helpers import binary, codes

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
