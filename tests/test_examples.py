import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, cli, codes

from reportgen import Report

EXAMPLES = ROOT / "examples"
pytestmark = pytest.mark.slow


def script(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def test_the_pull_request_passes_one_way_and_fails_the_other():
    for model in ("current", "previous"):
        script("fraud_data.py", f"{model}.csv", "--model", model)
    options = ("--config", EXAMPLES / "pull_request" / "gates.toml", "-o", "comment.md")
    assert "Better than the baseline" in cli("build", "current.csv", "--baseline", "previous.csv", *options)
    assert "[regression]" in cli("build", "previous.csv", "--baseline", "current.csv", *options, status=1)


def test_the_tuned_language_model_is_better_but_for_one_topic():
    script("language_model.py", "llm")
    said = cli("build", "llm/tuned.jsonl", "--baseline", "llm/base.jsonl", "--slice", "doc.topic", "-o", "llm.md")
    assert "overall, but accuracy in 'doc.topic=products' fell" in said


@pytest.mark.parametrize(
    ("example", "data", "status", "found"),
    [
        ("credit", "credit.csv", 1, {"miscalibrated", "score-drift", "performance-drift", "weak-group"}),
        ("clinical", "clinic.csv", 0, {"slice-miscalibrated"}),
    ],
)
def test_a_validation_finds_what_its_data_hides_and_verifies(example, data, status, found):
    script("validation_data.py", "out")
    shutil.copytree(EXAMPLES, "examples")
    cli("build", f"out/{data}", "--config", f"examples/{example}/validation.toml", "-o", "r.json", status=status)
    assert found <= codes(Report.load("r.json"))
    reference = ["--reference", "out/credit-development.csv"] if example == "credit" else []
    assert "Verified" in cli("verify", "r.json", f"out/{data}", *reference)


def test_real_models():
    assert "of 212 'malignant' rows" in script("real_models.py", "out")
    assert len(list(Path("out").glob("*.html"))) == 2


def test_the_digits_that_the_change_broke_are_one_scanners():
    assert "Worse than the baseline" in script("digits.py", "out")
    rows = pd.read_csv("out/digits/rows.csv")
    assert set(rows.scanner[rows.change == "broken"]) == {"B"}
    assert Path("out/digits.html").read_text().count("data:image/png") > 200


def test_many_models():
    script("many_models.py", ".")
    cli("batch", "--manifest", "four-models/manifest.csv", "-o", "site")
    models = json.loads(Path("site/index.json").read_text())["models"]
    assert len(models) == 4 and all(model["roc"] and model["training_time"] for model in models)
    assert len(list(Path("knn").glob("knn_k=*.csv"))) == 12
