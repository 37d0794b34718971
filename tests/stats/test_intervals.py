"""Intervals and tests against independent answers, and their coverage in seeded simulations."""

from functools import partial

import numpy as np
import pytest
from helpers import binary, from_counts, multiclass
from scipy import stats

import reportgen
from reportgen.stats.uncertainty.significance import fisher_p, holm, mcnemar_p, tango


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


@pytest.mark.parametrize(
    ("population", "rows", "names"),
    [
        (
            lambda: binary(400_000, 0.03, 2.2),
            700,
            "recall precision f1 mcc balanced_accuracy roc_auc partial_auc average_precision ks brier log_loss "
            "calibration_slope calibration_intercept",
        ),
        (
            lambda: multiclass(400_000, tuple("abcd"), shares=[0.55, 0.25, 0.12, 0.08]),
            300,
            "accuracy f1_macro mcc balanced_accuracy roc_auc_macro roc_auc_ovo average_precision_macro log_loss",
        ),
        (
            lambda: multiclass(400_000, tuple("abcde"), 3, shares=[0.8, 0.17, 0.01, 0.01, 0.01]),
            500,
            "balanced_accuracy recall_macro f1_macro",
        ),
        (lambda: multiclass(100_000, tuple("abcdefghijklmno")), 75, "average_precision_macro ks_macro roc_auc_macro"),
        (
            lambda: binary(400_000, 0.17, 2.5).assign(w=lambda f: np.where(f.y_true, 1, 100)),
            1200,
            "average_precision roc_auc recall",
        ),
    ],
    ids=["about 20 positives", "four classes", "rare classes without errors", "tiny classes", "down-sampled negatives"],
)
def test_coverage(population, rows, names):
    frame = population()
    build = partial(reportgen.build, weight="w" if "w" in frame else None)
    truth = build(frame).metrics
    samples = [build(frame[start : start + rows]).metrics for start in range(0, 200 * rows, rows)]
    for name in names.split():
        covered = np.mean(
            [s[name].low <= truth[name].value <= s[name].high for s in samples if s[name].low is not None]
        )
        print(name, covered)
        assert covered >= 0.9, (name, covered)  # three standard errors under 95%
