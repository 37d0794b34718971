"""Seeded synthetic predictions, and ways to run the product on them."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.inputs.dataset import open_dataset
from reportgen.inputs.formats.files import open_input
from reportgen.options import Options, resolve

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-m", "reportgen"]
HOSTILE = ["<script>alert(1)</script>", "a|b @octocat #12", "$x$ `y` [z](u)", "=1+1", "_lead & ]]>"]


def binary(rows=400, prevalence=0.3, separation=1.5, seed=0, model=0, decimals=None):
    """Calibrated scores. Models with one seed share their truth."""
    shared = np.random.default_rng(seed)
    truth = shared.permutation(np.arange(rows) < round(rows * prevalence)).astype(int)
    noise = 0.8 * shared.standard_normal(rows) + 0.6 * np.random.default_rng([seed, model + 1]).standard_normal(rows)
    logit = separation * (noise + separation * truth) - separation**2 / 2 + np.log(prevalence / (1 - prevalence))
    score = 1 / (1 + np.exp(-logit))
    return pd.DataFrame({"y_true": truth, "y_score": score if decimals is None else score.round(decimals)})


def multiclass(rows=400, classes=("ant", "bee", "cat"), separation=1.5, seed=0, model=0, shares=None):
    truth = np.random.default_rng(seed).choice(len(classes), rows, p=shares)
    signal = np.random.default_rng([seed, model + 1]).standard_normal((rows, len(classes)))
    signal[np.arange(rows), truth] += separation
    odds = np.exp(separation * signal)
    frame = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True), columns=[f"p_{name}" for name in classes])
    frame.insert(0, "y_true", np.array(classes)[truth])
    return frame


def multilabel(rows=400, separation=1.5, seed=0, model=0):
    columns = {}
    for index, (name, share) in enumerate({"a": 0.5, "b": 0.3, "c": 0.08}.items()):
        label = binary(rows, share, separation, seed * 10 + index, model)
        columns |= {f"true_{name}": label.y_true, f"prob_{name}": label.y_score}
    return pd.DataFrame(columns)


KINDS = {"binary": binary, "multiclass": multiclass, "multilabel": multilabel}


def from_counts(tp, fp, fn, tn, labels=("sick", "healthy")):
    yes, no = labels
    return {"y_true": [yes] * (tp + fn) + [no] * (fp + tn), "y_pred": [yes] * tp + [no] * fn + [yes] * fp + [no] * tn}


def values(metrics):
    return {name: result.value for name, result in metrics.items()}


def same(metrics, within=1e-9):
    """For comparing with another report's `values`."""
    return {n: v if v is None else pytest.approx(v, rel=within, abs=within) for n, v in values(metrics).items()}


def holds_all_of(loaded, stored):
    if isinstance(stored, dict):
        return all(holds_all_of(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return all(holds_all_of(own, value) for own, value in zip(loaded, stored, strict=True))
    return loaded == stored


def codes(report):
    return {finding.code for finding in report.findings}


def saved(frame, path):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(frame).to_csv(path, index=False)
    return path


def from_text(text, name="p.csv", **options):
    Path(name).write_bytes(text.encode())
    return reportgen.build(name, **options)


def read(data, **given):
    """The rows as the statistics get them, and the account of how they were read."""
    options = resolve(Options, given)
    with ExitStack() as cleanup:
        source = open_input(data, options, cleanup).source
        truth = open_input(options.truth_file, options, cleanup).source if options.truth_file else None
        dataset = open_dataset(source, truth, options)
        return dataset.whole(), dataset.reading


def opened(data, **options):
    """A table as the readers of formats give it, before any column has a role."""
    return open_input(data, resolve(Options, options), ExitStack()).source


def cli(*arguments, status=0, env=None, stdin=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, input=stdin, env=os.environ | (env or {}), timeout=300
    )
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, out + err
    assert "Traceback" not in err
    return out + err


def tool(name):
    """A program that a user's machine may lack, and CI may not."""
    path = shutil.which(name) or shutil.which(name, path=ROOT / ".tools" / "conda" / "bin")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def pdf_pages(path):
    text = subprocess.check_output([tool("pdftotext"), "-layout", path, "-"], text=True)
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]
