"""The best of many models may be the luckiest."""

from pathlib import Path

import numpy as np
import pytest
from helpers import binary, cli, saved

from reportgen import Report, build, compare

TRUTH = binary(300, 0.5).y_true
NOISE = {f"m{seed}": {"y_true": TRUTH, "y_score": np.random.default_rng(seed).uniform(size=300)} for seed in range(5)}
LUCKY = {"y_true": TRUTH, "y_score": np.random.default_rng(63).uniform(size=300)}
OPTIONS = {"threshold": "none", "fail_on": "critical"}


def files():
    return {path: path.read_bytes() for path in Path("site").rglob("*.*") if path.parent.name == "models"}


def test_an_edge_that_stands_alone_is_luck_as_the_best_of_six():
    assert build(LUCKY, **OPTIONS).passed and not build(LUCKY, best_of=6, **OPTIONS).passed
    first_line = str(compare(NOISE | {"lucky": LUCKY}, threshold="none")).replace("\n", " ")
    assert first_line.startswith("Do not rely on the leader, 'lucky': the best of 6 guesses could do as well by luck.")
    assert str(compare(NOISE | {"real": binary(300, 0.5)}, threshold="none")).startswith("'real' leads")


@pytest.mark.slow
def test_the_report_of_a_leader_says_so_while_it_leads(run):
    for name, rows in (NOISE | {"lucky": LUCKY}).items():
        saved(rows, f"runs/{name}.csv")
    index, report = run("runs", **OPTIONS), Report.load("site/models/lucky.json")
    assert "best of 6 guesses" in report.verdict.headline and not index["models"][0]["passed"]
    assert "Verified" in cli("verify", "site/models/lucky.json", "runs/lucky.csv")
    before = files()
    run("runs", **OPTIONS)
    assert files() == before

    saved(binary(300, 0.5), "runs/real.csv")
    run("runs", **OPTIONS)
    assert "best of" not in Path("site/models/lucky.html").read_text()
    assert Report.load("site/models/lucky.json").verdict == build(LUCKY, **OPTIONS).verdict
    real = Report.load("site/models/real.json")
    assert real.passed and "best of 7" in real.verdict.summary


def test_the_first_line_says_why_a_gate_failed():
    report = build(binary(), gate="recall >= 0.99")
    board = compare({"only": binary()}, gate="recall >= 0.99")
    assert f"failed a gate: {report.gates[0].gist}." in str(board).replace("\n", " ")


@pytest.mark.slow
def test_in_a_matrix_each_data_sets_leader_was_picked(run):
    for name in ("m0", "m1", "m2"):
        saved(NOISE[name], f"runs/{name}/only.csv")
    saved(LUCKY, "runs/lucky/only.csv")
    run("runs/{model}/{dataset}.csv", threshold="none")
    assert "the best of 4 guesses could do as well by luck" in Path("site/index.md").read_text()
    page = Path("site/index.html").read_text()
    assert '<a href="datasets/only/models/lucky.html">only</a>' in page and 'href="index.csv"' in page
