import pandas as pd
import pytest
from helpers import amounts, binary, from_counts, multiclass

import reportgen
from reportgen import ReportError

DATA = from_counts(8, 4, 2, 86)


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ("recall >= 0.8", True),
        ("recall > 0.8", False),
        ("recall>=80%", True),
        ("precision >= 0.6667", False),  # 2/3, which reports show as 66.7%
        ("recall.low >= 0.7", False),
        ("recall[healthy] >= 0.95", True),
        ("recall['sick'].high <= 0.95", True),
        ("f1_macro < 0.9", True),
        ("roc_auc >= 0", False),  # there are no scores
        ("recall.delta >= -0.1", True),  # 0.8 − 0.9
        ("recall.delta > -0.1", False),
        ("recall[sick].delta.high >= 0", True),
    ],
)
def test_outcomes(gate, passed):
    report = reportgen.build(DATA, gate=gate, baseline=from_counts(9, 4, 1, 86))
    assert [(g.label, g.passed) for g in report.gates] == [(gate, passed)] and report.passed == passed


@pytest.mark.parametrize("gate", ["precision >= 0", "precision <= 1", "precision != 0.5"])
def test_an_undefined_value_fails(gate):
    (result,) = reportgen.build(from_counts(0, 0, 5, 95), gate=gate).gates
    assert not result.passed and "No row was predicted 'sick'" in result.detail


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"gate": "recal >= 0.8"}, "Did you mean 'recall'"),
        ({"gate": "recall[catt] >= 0.8"}, "Did you mean 'cat'"),
        ({"gate": "f1_macro.lwo >= 0.8"}, "Did you mean 'low'"),
        ({"gate": "recall >= 0.8"}, "must say which: recall_macro"),
        ({"gate": "mcc.delta >= 0"}, "needs --baseline"),
        ({"gate": "print(1) >= 0"}, "Cannot read the gate"),
        ({"ignore": "class-imbalanced"}, "Did you mean 'class-imbalance'"),
    ],
)
def test_mistakes(options, said):
    with pytest.raises(ReportError, match=said):
        reportgen.build(multiclass(), **options)


def test_fail_on_and_ignore():
    data = from_counts(190, 10, 10, 5000)
    assert reportgen.build(data, fail_on="critical").passed and not reportgen.build(data, fail_on="warning").passed
    report = reportgen.build(data, fail_on="note", ignore="class-imbalance")
    assert report.passed and [(f.code, f.acknowledged) for f in report.findings] == [("class-imbalance", True)]


def test_a_gate_for_every_group():
    frame = binary().assign(
        g=lambda f: ["b" if y and p < 0.3 else "a" for y, p in zip(f.y_true, f.y_score, strict=True)]
    )
    holds, fails = reportgen.build(frame, slice="g", slice_gate=["recall <= 1", "recall >= 0.1"]).gates
    assert holds.passed and not fails.passed and "Fails in 1 of 2: 'g=b'" in fails.detail


def test_a_failure_says_no_word_or_clause_twice():
    def runs(noise):
        return pd.concat([amounts(noise=noise, model=run).assign(id=range(400), seed=run) for run in range(3)])

    asked = {"task": "regression", "repeat": "seed", "baseline": runs(0.3)}
    assert ": mean absolute error is" in reportgen.build(runs(0.7), gate="mae <= 0", **asked).verdict.headline
    headline = reportgen.build(runs(0.7), gate="mae.delta <= 0", fail_on="warning", **asked).verdict.headline
    assert headline.startswith("Failed 2 of 2") and headline.count("rose from") == 1
