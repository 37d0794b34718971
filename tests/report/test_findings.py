import pandas as pd
import pytest
from helpers import KINDS, amounts, binary, codes, from_counts, multiclass, multilabel

import reportgen
from reportgen.report.findings.rules import rules

SOUND = binary(2000, 0.5, 2)
AMOUNTS = amounts(600, noise=0.2)
FIRING = {
    "steady-bias": (AMOUNTS.assign(y_pred=AMOUNTS.y_pred + 1), {}),
    "extremes-missed": (AMOUNTS.assign(y_pred=AMOUNTS.y_pred.clip(upper=58)), {}),
    "outlying-errors": (AMOUNTS.assign(y_pred=AMOUNTS.y_pred + 40 * (AMOUNTS.index < 3)), {}),
    "mostly-one-value": ((AMOUNTS - 55).clip(lower=0), {}),
    "worse-than-previous-value": (
        AMOUNTS.sort_values("y_true").assign(day=pd.date_range("2024-01-01", periods=600)),
        {"time": "day"},
    ),
    "errors-in-spells": (
        AMOUNTS.assign(y_pred=AMOUNTS.y_pred + 9 * (AMOUNTS.index // 50 % 2), day=pd.date_range("2024", periods=600)),
        {"time": "day"},
    ),
    "no-nearer-than-constant": ({"y_true": [1, 3, 3, 5] * 100, "y_pred": [1, 1, 5, 5] * 100}, {"ordered": True}),
    "classes-look-ordered": ({"y_true": [1, 2, 3, 4, 5] * 80, "y_pred": [1, 2, 3, 4, 5, 2, 3, 2, 5, 4] * 40}, {}),
    "costly-decisions": (SOUND, {"threshold": 0.9, "cost_fp": 1, "cost_fn": 50}),
    "class-imbalance": (from_counts(90, 10, 10, 290), {}),
    "accuracy-misleading": (from_counts(60, 0, 40, 900), {}),
    "class-never-predicted": (from_counts(0, 0, 5, 95), {}),
    "no-better-than-chance": (from_counts(50, 50, 50, 51), {}),
    "worse-than-random": (SOUND.assign(y_score=1 - SOUND.y_score), {}),
    "labels-near-chance": (SOUND.assign(y_pred=SOUND.index % 2), {}),
    "class-mostly-missed": (from_counts(30, 2, 470, 498), {}),
    "few-examples": (from_counts(90, 10, 9, 100), {}),
    "roc-flatters": (binary(30_000, 0.004, 2.2), {}),
    "miscalibrated": (SOUND.assign(y_score=SOUND.y_score**3), {}),
    "poor-threshold": (SOUND, {"threshold": 0.97}),
    "suspiciously-perfect": (from_counts(200, 0, 0, 200), {}),
    "scores-not-probabilities": (SOUND.assign(y_score=SOUND.y_score * 10), {}),
    "unseen-class": (multiclass().query("y_true != 'cat'"), {}),
    "rows-dropped": (SOUND.assign(y_true=SOUND.y_true.where(SOUND.index > 2)), {}),
    "lookalike-labels": ({"y_true": ["a", "A", "b"], "y_pred": ["a", "a", "b"]}, {}),
    "repeated-ids": (SOUND.assign(id=SOUND.index // 2), {}),
    "repeated-rows": (pd.concat([SOUND, SOUND]), {}),
    "shared-rows": (SOUND.assign(id=SOUND.index)[:900], {"reference": SOUND.assign(id=SOUND.index)}),
    "slice-gap": (pd.concat([SOUND.assign(g="a"), binary(900, 0.5, 0.7).assign(g="b")]), {"slice": "g"}),
    "truth-may-be-prediction": ({"label": (SOUND.y_score > 0.5).astype(int), "p_1": SOUND.y_score}, {}),
    "barely-better-than-chance": (from_counts(5200, 4800, 4800, 5200), {}),
    "assumed-threshold": (binary(4000, 0.03, 1.2), {}),
    "slice-miscalibrated": (SOUND.assign(g=SOUND.y_true.where(SOUND.index < 1200, SOUND.index % 2)), {"slice": "g"}),
    "bands-out-of-order": (SOUND.assign(y_true=SOUND.y_true * (SOUND.y_score < 0.9)), {"bands": 5}),
    "dependent-rows": (SOUND.assign(patient_id=SOUND.index // 20), {}),
    "score-drift": (SOUND.assign(y_score=SOUND.y_score**3), {"reference": SOUND}),
    "performance-drift": (binary(2000, 0.5, 1), {"reference": SOUND}),
    "calibration-drift": (
        pd.concat([SOUND.assign(day="2025-01-31"), SOUND.assign(day="2025-02-28", y_score=SOUND.y_score / 2)]),
        {"time": "day"},
    ),
    "optimistic-threshold": (SOUND, {"threshold": "youden"}),
    "same-as-baseline": (SOUND, {"baseline": SOUND.copy()}),
    "adverse-impact": (SOUND.assign(g=SOUND.y_true), {"protected": "g"}),
    "weak-group": (pd.concat([SOUND.assign(g="a"), binary(900, 0.5, 0.1).assign(g="b")]), {"scan": "g"}),
    "part-at-chance": (pd.concat([SOUND.assign(g="a"), binary(900, 0.5, 0).assign(g="b")]), {"slice": "g"}),
    "part-behind": ({"y_true": list("abc") * 200, "y_pred": list("abcaba") * 100}, {}),
    "net-harm": (SOUND.assign(y_score=SOUND.y_score**0.02), {"net_benefit": 0.8}),
    "regression": (binary(2000, 0.5, 1), {"baseline": SOUND}),
}


@pytest.mark.parametrize("code", [rule.code for rule in rules() if rule.code != "errored-samples"])  # it needs a log
def test_each_finding_fires_with_numbers_and_advice(code):
    data, options = FIRING[code]
    (finding,) = (f for f in reportgen.build(data, **options).findings if f.code == code)
    assert finding.advice and any(letter.isdigit() or letter == "'" for letter in finding.message)
    critical = code in (
        "class-never-predicted",
        "no-better-than-chance",
        "worse-than-random",
        "truth-may-be-prediction",
    )
    assert (finding.severity == "critical") == critical


@pytest.mark.parametrize("seed", range(5))
def test_every_finding_is_silent_on_a_sound_model(seed):
    extras = {"id": range(2000), "g": list("ab") * 1000}
    for frame, weaker in (
        (binary(2000, 0.5, 2, seed), binary(2000, 0.5, 1.5, seed)),
        (multiclass(2000, seed=seed), multiclass(2000, separation=1, seed=seed)),
    ):
        report = reportgen.build(frame.assign(**extras), slice="g", baseline=weaker.assign(**extras))
        assert report.findings == [] and report.verdict.level == "sound" and report.headline[0] == "accuracy"


def test_the_model_that_never_finds_the_sick():
    report = reportgen.build(from_counts(0, 0, 5, 95))
    said = " ".join(f"{f.title}. {f.message} {f.advice}" for f in report.findings)
    assert report.findings[0].title == "The model never predicts 'sick'" and report.verdict.level == "unsound"
    assert "Its 95% accuracy is what always answering 'healthy' gets. Read recall and balanced accuracy instead" in said
    assert report.headline[0] == "recall" and report.metrics["accuracy"].trivial == 0.95


@pytest.mark.parametrize(
    ("others", "title"), [(299, None), (300, "are imbalanced"), (1000, "strongly"), (10_000, "extremely")]
)
def test_the_wording_grows_with_the_imbalance(others, title):
    titles = [f.title for f in reportgen.build(from_counts(99, 0, 1, others)).findings if f.code == "class-imbalance"]
    assert (title in titles[0]) if title else not titles


def test_a_good_model_on_imbalanced_data_has_nothing_critical():
    assert codes(reportgen.build(from_counts(190, 10, 10, 5000))) == {"class-imbalance"}


def test_rows_of_no_weight_are_no_examples():
    assert "few-examples" in codes(reportgen.build(SOUND.assign(w=(SOUND.index < 40) * 1), weight="w"))


def test_limits_are_settings():
    assert "class-imbalance" not in codes(reportgen.build(from_counts(90, 10, 10, 390), limits={"imbalance": 5}))


def test_multilabel_imbalance_names_the_label():
    (finding,) = (f for f in reportgen.build(multilabel()).findings if f.code == "class-imbalance")
    assert "1 of 3 labels" in finding.message and "'c' on 8%" in finding.message


@pytest.mark.parametrize("make", KINDS.values())
def test_noise_is_never_called_better_than_guessing(make):
    assert reportgen.build(make(separation=1e-6)).verdict.level == "unsound"


def test_parts_of_a_row_are_said_as_a_share():
    frame = from_counts(10, 0, 30, 960) | {"w": [0.33] * 1000}
    assert "it misses 75% of the 'sick' rows" in reportgen.build(frame, weight="w").verdict.headline


def test_a_slope_that_is_far_off_on_many_rows_is_not_put_down_to_chance():
    frame = binary(20_000, separation=3)
    frame["y_score"] = 1 / (1 + (1 / frame.y_score - 1) ** 1.6)
    for options, severity in (({}, "note"), ({"threshold": "none"}, "warning")):
        report = reportgen.build(frame, **options)
        (found,) = (each for each in report.findings if each.code == "miscalibrated")
        assert report.value("ece") < 0.04 and report.value("calibration_slope") < 0.7
        assert found.severity == severity and "chance" not in report.verdict.headline
