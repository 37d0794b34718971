"""--ordered: a near miss is better than a far one."""

import numpy as np
import pandas as pd
import pytest
from helpers import codes, multiclass
from scipy.stats import binomtest, spearmanr
from sklearn.metrics import cohen_kappa_score, mean_absolute_error

import reportgen
from reportgen import ReportError, build

WORDS = ["none", "mild", "moderate", "severe", "critical"]
TRUTH = np.random.default_rng(0).integers(1, 6, 600)


def ratings(noise=0.6, shift=0.0, far=0.0, seed=1):
    random = np.random.default_rng(seed)
    said = np.clip(np.round(TRUTH + shift + noise * random.standard_normal(len(TRUTH))), 1, 5).astype(int)
    said = np.where(random.random(len(TRUTH)) < far, random.integers(1, 6, len(TRUTH)), said)
    return pd.DataFrame({"y_true": TRUTH, "y_pred": said})


@pytest.mark.parametrize("values", [(1, 2, 3, 4, 5), (-2, -1, 0, 5, 10), (0.5, 1, 1.5, 2, 2.5)])
def test_numbers_stand_at_their_own_values(values):
    frame = ratings(1).map(lambda grade: values[grade - 1]).assign(w=1 + np.arange(600) % 3)
    truth, said, weights = frame.y_true, frame.y_pred, frame.w
    report = build(frame, ordered=True, weight="w")
    halves = [(2 * column).astype(int) for column in (truth, said)]
    expected = {
        "quadratic_kappa": cohen_kappa_score(*halves, labels=range(-4, 21), weights="quadratic", sample_weight=weights),
        "mae": mean_absolute_error(truth, said, sample_weight=weights),
        "bias": np.average(said - truth, weights=weights),
        "within_one": np.average(abs(said - truth) <= 1, weights=weights),
        "spearman": spearmanr(truth.repeat(weights), said.repeat(weights)).statistic,
    }
    assert {name: report.value(name) for name in expected} == pytest.approx(expected)
    assert report.metrics["mae"].trivial == pytest.approx(
        min(np.average(abs(truth - v), weights=weights) for v in values)
    )
    assert (report.task, report.scale, report.headline[:2]) == ("multiclass", list(values), ["quadratic_kappa", "mae"])


def test_words_are_a_step_apart_in_the_given_order():
    words = ratings().map(lambda grade: WORDS[grade - 1])
    report = build(words, ordered=True, classes=WORDS)
    assert [result.label for result in report.classes] == WORDS
    assert report.value("quadratic_kappa") == pytest.approx(build(ratings(), ordered=True).value("quadratic_kappa"))
    with pytest.raises(ReportError, match="--classes"):
        build(words, ordered=True)


@pytest.mark.parametrize("option", [{"positive": 5}, {"abstain": "missing"}, {"task": "regression"}])
def test_what_has_no_meaning_on_a_scale_is_refused(option):
    with pytest.raises(ReportError, match="--ordered"):
        build(ratings(), ordered=True, **option)


def test_near_misses_beat_far_ones_though_fewer_are_right():
    new, old = ratings(), ratings(0, far=0.3)
    report = build(new, ordered=True, baseline=old)
    assert report.comparison.differences["accuracy"].high < 0
    assert report.comparison.verdict == "better" and "quadratic kappa rose" in report.verdict.headline
    assert "--threshold" not in str(report)
    ours, theirs = (abs(frame.y_pred - TRUTH) <= 1 for frame in (new, old))
    exact = binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue
    assert report.comparison.differences["within_one"].p_value == pytest.approx(exact)


def test_a_harsh_judge_that_ranks_well_is_told_so():
    harsh = ratings(0.3, shift=-1.7)
    report = build(harsh, ordered=True)
    assert report.verdict.level == "caution" and "too low" in report.verdict.headline
    assert "orders the rows well" in report.findings[0].message
    board = reportgen.compare({"harsh": harsh, "fair": ratings()}, ordered=True)
    assert board.rank_by == "quadratic_kappa" and {"bias", "spearman"} <= set(board.columns)
    assert "too low" in board.models[1].findings[0].clause


def test_a_weak_judge_is_not_called_sound_for_beating_guessing():
    assert "no-nearer-than-constant" in codes(build(ratings(4), ordered=True))


def test_scores_keep_their_own_figures():
    frame = multiclass(classes=(10, 20, 30, 40))
    plain, ordered = build(frame), build(frame, ordered=True)
    assert ordered.metrics.items() >= plain.metrics.items() and "within_one" not in ordered.metrics


def test_groups_and_periods_are_judged_by_the_error():
    frame = pd.concat([ratings().assign(day="2024-01-01"), ratings(1.5).assign(day="2024-02-01")])
    report = build(frame.assign(site=frame.day.str[:7] + "x"), ordered=True, slice="site", time="day")
    assert "mae" in {gap.metric for gap in report.slice_gaps} and "performance-drift" in codes(report)
    assert report.periods[1].metrics["quadratic_kappa"].value < report.periods[0].metrics["quadratic_kappa"].low


def test_the_option_is_suggested_only_where_mistakes_follow_the_order():
    three = pd.concat([ratings(seed=seed) for seed in (1, 2)]).clip(2, 4)
    for frame in (ratings(), ratings(0.3, shift=-1.7), three):
        assert "classes-look-ordered" in codes(build(frame))
    for frame in (ratings(0, far=0.5), multiclass(classes=range(5)), ratings().map(lambda grade: WORDS[grade - 1])):
        assert "classes-look-ordered" not in codes(build(frame))


def test_a_low_accuracy_is_not_said_to_flatter():
    rare_lows = ratings(0.3, shift=-1.7).query("y_true > 3 or index % 8 == 0")
    for report in (build(rare_lows), build(rare_lows, ordered=True)):
        assert report.value("accuracy") < 0.1 and "flatter" not in str(report)


def test_a_class_that_is_never_predicted_is_named_beside_a_steady_bias():
    stars = np.arange(1000) % 5 + 1
    report = build(pd.DataFrame({"y_true": stars, "y_pred": np.minimum(stars, 4)}), ordered=True)
    assert "steady-bias" in codes(report) and "The model never predicts '5'" in str(report)


@pytest.mark.parametrize("code", [-1, 99])
def test_a_code_for_no_answer_is_no_step_of_the_scale(code):
    frame = ratings()
    frame.loc[:1, "y_pred"] = code
    with pytest.raises(ReportError, match=f"holds {code}.*--where 'y_pred!={code}'") as refusal:
        build(frame, ordered=True)
    assert "--abstain" not in str(refusal.value)
    assert build(frame, ordered=True, where=f"y_pred!={code}").rows == len(frame) - 2
    assert code in build(frame, ordered=True, classes=sorted({*frame.y_pred, *frame.y_true})).scale


def test_a_class_that_collapses_is_named_though_the_whole_is_better():
    truth = np.where(np.arange(600) < 40, 5, np.minimum(TRUTH, 4))
    noise = np.random.default_rng(2).choice([-2, -1, 0, 1, 2], 600)
    old = {"y_true": truth, "y_pred": np.where(truth == 5, 5, np.clip(truth + noise, 1, 5))}
    new = {"y_true": truth, "y_pred": np.where(np.arange(600) < 30, 3, truth)}
    report = build(new, baseline=old, ordered=True)
    assert report.comparison.verdict == "mixed" and "recall for '5' fell from 100% to 25%" in report.verdict.headline
    assert [part.label for part in build(old, baseline=new, ordered=True).comparison.parts_better] == ["5"]
