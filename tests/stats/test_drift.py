"""The statistics behind the drift findings."""

from dataclasses import replace

import numpy as np
import pytest
from simulations import drift as simulated
from simulations.populations import FOUR, Population
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from reportgen.analyses.drift.changes import step_p, step_scores, trend_contrast
from reportgen.analyses.drift.shifts import bandings, base_sample_of, decile_edges, quantiles
from reportgen.rows import Rows
from reportgen.stats.parts import label_series, ranking_series
from reportgen.stats.samples import sample_of

BINARY = Population(600, (0.3,))


def shift(before, now):
    return base_sample_of(before, bandings(BINARY.problem, before, now), 0.95).shift(now)


def scored(scores):
    return Rows(np.zeros(len(scores), int), None, np.array([scores], float))


def test_the_trend_is_cochran_and_armitages():
    shares = np.array([80, 78, 75, 70, 66, 60]) / 100
    weights = np.full(6, 100 / (shares.mean() * (1 - shares.mean())))
    assert (trend_contrast(np.arange(6), weights) @ shares) ** 2 == pytest.approx(13.937641)


def test_the_chance_of_a_step_is_what_noise_gives():
    random, weights = np.random.default_rng(0), np.linspace(1, 4, 20)
    highest = [np.abs(step_scores(random.standard_normal(20) / weights**0.5, weights)).max() for _ in range(4000)]
    assert 1 <= step_p(2.8, weights) / np.mean(np.array(highest) > 2.8) < 1.6


@pytest.mark.parametrize("population", [replace(BINARY, grades=True, weights="uneven"), Population(600, FOUR)])
def test_each_periods_figures_are_scikit_learns(population):
    rows, period = population.sample(0)[0].rows, np.arange(600) // 200
    dated = sample_of(rows, period, 3)
    found = [series(dated, population.problem).values for series in (ranking_series, label_series)]
    for index, (auc, balanced) in enumerate(zip(*found, strict=True)):
        own = rows.take(np.flatnonzero(period == index))
        scores = own.scores[0] if population.task == "binary" else own.scores.T
        assert auc == pytest.approx(roc_auc_score(own.truth, scores, sample_weight=own.weights, multi_class="ovr"))
        assert balanced == pytest.approx(balanced_accuracy_score(own.truth, own.predicted, sample_weight=own.weights))


def test_equal_weights_change_nothing():
    before, now = (BINARY.sample(seed)[0].rows for seed in range(2))
    weights = np.full(600, 0.3)
    assert quantiles(now.scores[0], weights, [0.1, 0.55]) == pytest.approx(np.quantile(now.scores[0], [0.1, 0.55]))
    plain, weighted = shift(before, now), shift(*(replace(rows, weights=weights) for rows in (before, now)))
    assert (weighted.psi.value, weighted.psi.high) == pytest.approx((plain.psi.value, plain.psi.high))
    assert weighted.p_value == pytest.approx(plain.p_value)


@pytest.mark.parametrize("common", [0, 1])
def test_a_value_that_fills_the_deciles_hides_no_shift(common):
    assert len(decile_edges(np.array([common] * 950 + [1 - common] * 50, float), None)) == 1
    assert shift(scored([common] * 950 + [1 - common] * 50), scored([0, 1] * 500)).psi.low > 0.5


@pytest.mark.parametrize("grades", [[0.7], [0.01, 0.03, 0.1, 0.7, 0.9]])
def test_grades_stay_in_their_bands_in_single_precision(grades):
    assert shift(scored(grades * 99), scored(np.float32(grades * 99))).psi.value == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["100 rows", "30 clusters of 20"])
def test_samples_that_are_alike_seldom_differ(name):
    assert simulated.rates(simulated.against_reference, simulated.SAMPLES[name], simulated.sound, 120).max() <= 0.05
