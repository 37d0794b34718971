"""Seeded synthetic predictions, and ways to run the product on them."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.read.dataset import open_dataset
from reportgen.read.sources import open_input
from reportgen.settings import Options, resolve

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


def amounts(rows=400, noise=0.7, seed=0, model=0):
    """A regression. Models of one seed share their truth."""
    truth = 50 + 10 * np.random.default_rng(seed).standard_normal(rows)
    seen = truth + 10 * noise * np.random.default_rng([seed, model + 1]).standard_normal(rows)
    return pd.DataFrame({"y_true": truth, "y_pred": 50 + (seen - 50) / (1 + noise**2)})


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


def holm(p_values):
    """As the textbook defines it."""
    ordered = sorted(p_values)
    scaled = [(len(ordered) - rank) * p for rank, p in enumerate(ordered)]
    return [min(1, max(scaled[: ordered.index(p) + 1])) for p in p_values]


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


@cache
def _command_server():
    """It ends with the tests, when its standard input closes."""
    script = Path(__file__).with_name("command_server.py")
    return subprocess.Popen([sys.executable, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _forked(arguments):
    with NamedTemporaryFile() as out, NamedTemporaryFile() as err:
        streams, server = [os.devnull, out.name, err.name], _command_server()
        request = {"arguments": arguments, "folder": str(Path.cwd()), "environment": {**os.environ}, "streams": streams}
        print(json.dumps(request), file=server.stdin, flush=True)
        return subprocess.CompletedProcess(arguments, int(server.stdout.readline()), out.read(), err.read())


def cli(*arguments, status=0, env=None, stdin=None):
    """With `env` or `stdin` it starts a new interpreter, which costs a second more."""
    arguments = list(map(str, arguments))
    if env is None and stdin is None and hasattr(os, "fork"):
        done = _forked(arguments)
    else:
        environment = os.environ | (env or {})
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, input=stdin, env=environment, timeout=300)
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
