"""Intervals and tests against independent answers, and their coverage in seeded simulations."""

import numpy as np
import pytest
from helpers import binary, from_counts, multiclass, multilabel
from scipy import stats
from simulations.intervals import of_one_model
from simulations.populations import ORDINARY, SCARCE

import reportgen
from reportgen.options import StatisticsOptions
from reportgen.rows import Problem, Rows
from reportgen.stats.evaluation import evaluate
from reportgen.stats.significance import fisher_p, holm, mcnemar_p, t_value, tango
from reportgen.stats.tally import tally_rows


@pytest.mark.parametrize(("hits", "misses", "level"), [(7, 1, 0.95), (0, 5, 0.95), (40, 0, 0.9), (81, 182, 0.99)])
def test_wilson(hits, misses, level):
    recall = reportgen.build(from_counts(hits, 3, misses, 500), confidence=level).metrics["recall"]
    expected = stats.binomtest(hits, hits + misses).proportion_ci(level, "wilson")
    assert (recall.low, recall.high) == pytest.approx(tuple(expected))


def test_delong_standard_error_from_every_pair_of_rows():
    frame = binary(decimals=1)
    positives, negatives = (frame.y_score[frame.y_true == side].to_numpy() for side in (1, 0))
    wins = (np.sign(positives[:, None] - negatives) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    assert reportgen.build(frame).metrics["roc_auc"].standard_error == pytest.approx(error)


def test_a_faultless_sample_still_leaves_doubt():
    for frame in (binary(40, separation=9), multiclass(40, separation=9)):
        metrics = reportgen.build(frame).metrics
        for name in ("accuracy", "f1_macro", "mcc", "balanced_accuracy", "roc_auc_macro"):
            assert metrics[name].value == 1 and metrics[name].low < 0.97, name


@pytest.mark.parametrize("table", [(3, 10, 9, 12), (0, 5, 5, 5), (480, 1000, 5300, 10_000), (4, 4, 9, 9)])
def test_fisher(table):
    hits, trials, others, other_trials = table
    cells = [[hits, trials - hits], [others, other_trials - others]]
    tails = [stats.fisher_exact(cells, alternative=side).pvalue for side in ("less", "greater")]
    assert fisher_p(*table) == pytest.approx(min(1, 2 * min(tails)))


def test_mcnemar_and_holm():
    assert mcnemar_p(3, 12) == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(("gained", "lost", "pairs"), [(12, 3, 50), (1, 7, 21), (4, 0, 32)])
def test_tango_limits_are_where_the_score_test_turns(gained, lost, pairs):
    for limit in tango(gained, lost, pairs, 0.95):
        rate = np.linspace(max(0, -limit), (1 - limit) / 2, 400_001)[1:-1]
        likelihood = gained * np.log(rate + limit) + lost * np.log(rate)
        best = rate[(likelihood + (pairs - gained - lost) * np.log(1 - 2 * rate - limit)).argmax()]
        z = (gained - lost - pairs * limit) / np.sqrt(pairs * (2 * best + limit * (1 - limit)))
        assert abs(z) == pytest.approx(1.96, abs=0.001)


@pytest.mark.parametrize(("degrees", "level"), [(4, 0.95), (4.5, 0.99), (9, 0.999), (30, 0.95), (1e6, 0.9)])
def test_students_quantile(degrees, level):
    assert t_value(level, degrees) == pytest.approx(stats.t.ppf(0.5 + level / 2, degrees), rel=1e-9)


def test_balanced_accuracy_has_newcombes_published_interval():
    # Newcombe (1998), example (a): 56/70 − 48/80 lies between 0.0524 and 0.3339.
    found = reportgen.build(from_counts(56, 48, 14, 32)).metrics["balanced_accuracy"]
    assert (2 * found.low - 1, 2 * found.high - 1) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_gini_is_roc_auc_on_another_scale():
    report = reportgen.build(binary(), baseline=binary(model=1))
    gini, auc = report.metrics["gini"], report.metrics["roc_auc"]
    assert [gini.low, gini.value, gini.high] == pytest.approx([2 * end - 1 for end in (auc.low, auc.value, auc.high)])
    assert report.comparison.differences["gini"].p_value == pytest.approx(
        report.comparison.differences["roc_auc"].p_value
    )


def test_observed_over_expected():
    frame = binary().assign(y_score=lambda f: f.y_score**1.5)
    found, observed, expected = reportgen.build(frame).metrics["oe_ratio"], frame.y_true.sum(), frame.y_score.sum()
    error_of_log = np.sqrt(np.sum((frame.y_true / observed - frame.y_score / expected) ** 2))
    assert (found.value, found.standard_error / found.value) == pytest.approx((observed / expected, error_of_log))


@pytest.mark.parametrize(
    ("setting", "names"),
    [
        ("30 positives in 1,000", "recall precision f1 mcc balanced_accuracy roc_auc average_precision ks brier_skill"),
        ("Negatives weigh 20", "recall precision f1 accuracy roc_auc average_precision log_loss"),
        ("100 in 200, near perfect", "brier log_loss"),
        ("50 clusters of 20", "recall precision f1 balanced_accuracy roc_auc average_precision brier oe_ratio"),
        ("4 classes", "accuracy f1_macro mcc balanced_accuracy roc_auc_macro roc_auc_ovo average_precision_macro"),
        ("3 of 5 classes have 5 rows", "balanced_accuracy f1_macro"),
        ("4 labels", "f1_macro f1_micro hamming_loss roc_auc_macro roc_auc_micro"),
    ],
)
@pytest.mark.slow
def test_intervals_cover_and_are_not_too_wide(setting, names):
    """A quick part of `make coverage`. The limits are three standard errors from what that asks."""
    found = of_one_model((ORDINARY | SCARCE)[setting], runs=150)
    assert {name: str(found[name]) for name in names.split() if found[name].covered < 0.89} == {}
    assert {name: str(found[name]) for name in names.split() if found[name].width > 1.4} == {}


@pytest.mark.parametrize("classes", [2, 15])
def test_the_mean_share_of_equal_classes_is_covered(classes):
    """Both averages are then 1 / classes, whatever the model answers."""
    random, samples, rows = np.random.default_rng(0), 400, 150
    truth, guess = random.integers(0, classes, (2, samples * rows))
    block = Rows(truth, np.where(random.random(len(truth)) < 0.7, truth, guess))
    problem = Problem("binary" if classes == 2 else "multiclass", tuple(map(str, range(classes))))
    tally = tally_rows(block, problem, StatisticsOptions(), np.repeat(np.arange(samples), rows), samples)
    found = evaluate(tally, ["prevalence", "selection_rate"]).overall
    for share in (found["prevalence_weighted"], found["selection_rate_weighted"]):
        assert np.mean((share.low <= 1 / classes) & (share.high >= 1 / classes)) > 0.92
        assert np.median(share.high - share.low) < 0.06


def test_averaging_calibration_errors_does_not_prove_a_calibrated_model_wrong():
    assert reportgen.build(multilabel()).metrics["ece_macro"].low < 0.01
