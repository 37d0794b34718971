"""Laws that a metric cannot escape: they run over the register, so a new metric is held to them unasked."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import KINDS, ROOT, binary, multiclass
from simulations.populations import FOUR, Population

import reportgen
from reportgen.options import StatisticsOptions
from reportgen.predictions import Model, Predictions
from reportgen.report.records import split_average
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics.catalog import METRICS, ModelMetric, RankingMetric, metrics_of
from reportgen.stats.metrics.label_figures import summary_figures, summary_slopes
from reportgen.stats.metrics.ranking_metrics import ks
from reportgen.stats.tally.tally import label_columns, tally_model
from reportgen.stats.uncertainty.influence import ScoredRows, row_influences
from reportgen.stats.uncertainty.label_estimates import LabelTally


def abstaining(model=0):
    frame = multiclass(model=model)
    answers = frame.iloc[:, 1:].idxmax(axis=1).str[2:]
    return frame.assign(y_pred=answers.where(frame.p_ant < 0.8, "pass"))


@pytest.fixture(scope="module")
def compared():
    groups = {"g": list("ab") * 200}
    reports = [reportgen.build(make().assign(**groups), baseline=make(model=1), slice="g") for make in KINDS.values()]
    more = {"baseline": abstaining(1), "slice": "g", "abstain": "pass"}
    return [*reports, reportgen.build(abstaining().assign(**groups), **more)]


def test_these_reports_hold_every_metric(compared):
    found = {split_average(name)[0] for report in compared for name in report.metrics}
    assert found == {metric.name for metric in metrics_of(ModelMetric)}


def test_every_figure_has_an_interval_a_paired_difference_and_a_place_in_each_group(compared):
    for report in compared:
        pairs = [(report.metrics, report.comparison.differences)]
        pairs += [
            (own.metrics, each.differences) for own, each in zip(report.classes, report.comparison.classes, strict=True)
        ]
        for metrics, differences in pairs:
            for name, result in metrics.items():
                assert result.low is not None, name
                assert name in differences and None not in (differences[name].low, differences[name].p_value), name
        assert all(group.metrics.keys() == report.metrics.keys() for group in report.slices)


def test_every_metric_has_a_line_in_the_docs():
    lines = (ROOT / "docs" / "metrics.md").read_text()
    documented = {name for cell in re.findall(r"^\| (`.*?) \| \S", lines, re.MULTILINE) for name in cell.split("`")}
    assert [name for name in METRICS if name not in documented] == []


def test_one_function_adds_a_metric_everywhere(monkeypatch):
    monkeypatch.setitem(METRICS, "half_gap", None)  # so that it is removed again

    @RankingMetric("Half the gap", "Half of KS.", "KS / 2")
    def half_gap(ranking, options):
        return ks(ranking, options).rescaled(0.5)

    gates = {"gate": ["half_gap.low > 0.1", "half_gap.delta.low > -0.5"], "slice_gate": "half_gap > 0.1"}
    report = reportgen.build(binary().assign(g=list("ab") * 200), baseline=binary(model=1), slice="g", **gates)
    report.save("r.html")
    assert report.passed and report.value("half_gap") == report.value("ks") / 2
    assert "Half the gap" in Path("r.html").read_text() and "half_gap" in set(report.to_frame().metric)


POPULATIONS = {
    "binary": Population(3000, (0.3,)),
    "multiclass": Population(3000, FOUR, abstains=True),
    "multilabel": Population(3000, (0.5, 0.2), multilabel=True),
}


@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
def test_an_influence_is_the_derivative_by_a_rows_weight(population):
    (model,), options, step = population.sample(0), StatisticsOptions(), 1e-4
    rows, random = model.rows, np.random.default_rng(0)
    weights, direction = random.uniform(0.5, 2, len(rows)), random.standard_normal(len(rows))

    def evaluated(shift):
        block = Predictions(rows.truth, rows.predicted, rows.scores, weights + shift * direction)
        labels = LabelTally(tally_model(Model(model.problem, block, model.names), options))
        return block, labels, evaluate(labels, model.problem, options)

    (block, labels, middle), (*_, above), (*_, below) = map(evaluated, (0, step, -step))
    influences = dict(row_influences([ScoredRows(middle.scores, [block])], averaged_only=False))
    outcomes = labels.tally.outcomes.of_rows(label_columns(block))
    for figure in summary_figures(model.problem, labels.occurs, options):
        slopes = summary_slopes(figure.value, labels.counted.weight)
        influences[None, figure.name] = slopes.by_outcome(labels.tabulator)[outcomes]
    assert {name for index, name in influences if index is None or model.problem.task == "binary"} >= {
        name for name in middle.metrics if model.problem.task != "binary" or middle.scores.classes[1].get(name)
    }
    for (index, name), influence in influences.items():
        high, low = ((each.metrics if index is None else each.classes[index])[name].value for each in (above, below))
        # A score metric's influence carries the small-sample correction √(n / (n − 1)).
        within = 0.02 * np.linalg.norm(influence) + 1e-9
        assert influence @ direction == pytest.approx((high - low) / (2 * step), abs=within), (index, name)


def test_no_figure_comes_from_a_random_stream():
    sources = (ROOT / "reportgen").rglob("*.py")
    assert [path.name for path in sources if re.search(r"np\.random|import random", path.read_text())] == []
    first, second = (reportgen.build(multiclass(), baseline=multiclass(model=1), seed=seed) for seed in (0, 1))
    assert first.metrics == second.metrics and first.comparison == second.comparison
