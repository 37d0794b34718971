"""What the estimator and the contrast promise any metric and any kind of part."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulations.populations import FOUR, Population
from sklearn.metrics import mean_absolute_error, r2_score

from reportgen.options import StatisticsOptions
from reportgen.rows import Predictions, Problem, Rows
from reportgen.stats.contrast import Figures, differences
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics import METRICS, MeanMetric
from reportgen.stats.pairing import pairings, run_of
from reportgen.stats.tally import tally_rows

OPTIONS = StatisticsOptions()
POPULATIONS = {
    "binary": Population(900, (0.3,), weights="uneven"),
    "multiclass": Population(900, FOUR, abstains=True),
    "multilabel": Population(900, (0.5, 0.2), multilabel=True),
}


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
def test_a_part_gets_what_its_rows_alone_would(population, clustered, monkeypatch):
    monkeypatch.setattr("reportgen.stats.tally._ROWS_AT_ONCE", 400)
    (model,) = population.sample(0)
    rows = replace(model.rows, clusters=np.arange(900) // 6 if clustered else None)
    codes = np.random.default_rng(0).choice([1, 3, 4], 900, p=[0.6, 0.3, 0.1])
    codes[0] = 5
    blocks = [tally_rows(rows.view(cut), model.problem, OPTIONS, codes[cut], 6) for cut in np.s_[:500, 500:]]
    together = evaluate(blocks[0] + blocks[1]).metrics()
    assert together[0] == together[2] == {}
    for part in (1, 3, 4, 5):
        (alone,) = evaluate(tally_rows(rows.take(np.flatnonzero(codes == part)), model.problem, OPTIONS)).metrics()
        assert list(together[part]) == list(alone)
        for name, found in alone.items():
            assert together[part][name].model_dump() == pytest.approx(found.model_dump(), abs=1e-9), name


def mae(rows, options):
    return [np.abs(rows.truth - rows.predicted)]


def r2(rows, options):
    return [(rows.truth - rows.predicted) ** 2, rows.truth, rows.truth**2]


OF_NUMBERS = Problem(
    "multiclass",
    classes=(),
    metrics=(
        MeanMetric("MAE", "", "", better="lower", highest=None, mean_of_rows=True).of(mae),
        MeanMetric("R²", "", "", lowest=None, from_means=lambda error, y, y2: 1 - error / (y2 - y**2)).of(r2),
    ),
)


def numbers(noise):
    truth = np.random.default_rng(0).normal(5, 2, 300)
    return Rows(truth, truth + np.random.default_rng(int(10 * noise)).normal(0, noise, 300))


def test_a_function_of_means_gets_parts_weights_and_intervals():
    rows, codes = replace(numbers(1), weights=np.tile([1.0, 2, 4], 100)), np.arange(300) % 2
    for part, found in enumerate(evaluate(tally_rows(rows, OF_NUMBERS, OPTIONS, codes, 2)).metrics()):
        own = rows.take(np.flatnonzero(codes == part))
        for name, score in (("mae", mean_absolute_error), ("r2", r2_score)):
            value = score(own.truth, own.predicted, sample_weight=own.weights)
            nudged = [
                score(own.truth, own.predicted, sample_weight=own.weights * (1 + 1e-6 * row)) for row in np.eye(150)
            ]
            assert found[name].low < found[name].value == pytest.approx(value)
            assert found[name].standard_error == pytest.approx(
                np.linalg.norm(np.array(nudged) - value) / 1e-6, rel=1e-4
            )
    assert not set(OF_NUMBERS.metrics) & set(METRICS.values())


def test_a_mean_gets_the_paired_t_test():
    models = [Predictions(OF_NUMBERS, numbers(noise), None) for noise in (1, 1.2)]
    figures = [Figures(evaluate(tally_rows(model.rows, OF_NUMBERS, OPTIONS)).metrics(), 0.95) for model in models]
    paired = pairings([[run_of(model, OPTIONS)] for model in models], OPTIONS, np.arange(0))
    (found,) = differences(*figures, paired.overall)
    expected = stats.ttest_rel(*(mae(model.rows, OPTIONS)[0] for model in models))
    assert (found["mae"].low, found["mae"].high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found["mae"].p_value == pytest.approx(expected.pvalue) and found["r2"].p_value < 0.05
