import json
import subprocess
import sys
from pathlib import Path

from helpers import ROOT, cli

EXAMPLES = ROOT / "examples"


def script(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def test_the_pull_request_passes_one_way_and_fails_the_other():
    for model in ("current", "previous"):
        script("fraud_data.py", f"{model}.csv", "--model", model)
    options = ("--config", EXAMPLES / "pull_request" / "gates.toml", "-o", "comment.md")
    assert "Better than the baseline" in cli("build", "current.csv", "--baseline", "previous.csv", *options)
    assert "[regression]" in cli("build", "previous.csv", "--baseline", "current.csv", *options, status=1)


def test_real_models():
    assert "of 212 'malignant' rows" in script("real_models.py", "out")
    assert len(list(Path("out").glob("*.html"))) == 3


def test_many_models():
    script("many_models.py", ".")
    cli("batch", "--manifest", "four-models/manifest.csv", "-o", "site")
    models = json.loads(Path("site/index.json").read_text())["models"]
    assert len(models) == 4 and all(model["roc"] and model["training_time"] for model in models)
    assert len(list(Path("knn").glob("knn_k=*.csv"))) == 12
