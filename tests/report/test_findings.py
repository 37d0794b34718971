import pandas as pd
import pytest
from helpers import KINDS, binary, codes, from_counts, multiclass, multilabel

import reportgen
from reportgen.report.findings import RULES

SOUND = binary(2000, 0.5, 2)
FIRING = {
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
    "regression": (binary(2000, 0.5, 1), {"baseline": SOUND}),
}


@pytest.mark.parametrize("code", [rule.code for rule in RULES])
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
