"""Laws that a metric cannot escape: they run over the register, so a new metric is held to them unasked."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import KINDS, ROOT, amounts, binary, multiclass
from simulations.populations import FOUR, Population

import reportgen
from reportgen.options import StatisticsOptions
from reportgen.records import split_average
from reportgen.rows import Rows
from reportgen.stats.evaluation import evaluate
from reportgen.stats.influence import ScoredRows, row_influences
from reportgen.stats.label_estimates import LabelTally
from reportgen.stats.label_metrics import summary_figures
from reportgen.stats.metrics import METRICS, ModelMetric, RankingMetric, metrics_of
from reportgen.stats.samples import sample_of
from reportgen.stats.score_metrics import ks
from reportgen.stats.tables import outcome_kinds
from reportgen.stats.tally import label_columns, tally_rows


def abstaining(model=0):
    frame = multiclass(model=model)
    answers = frame.iloc[:, 1:].idxmax(axis=1).str[2:]
    return frame.assign(y_pred=answers.where(frame.p_ant < 0.8, "pass"))


@pytest.fixture(scope="module")
def compared():
    groups = {"g": list("ab") * 200}
    kinds = [*KINDS.values(), amounts]
    reports = [reportgen.build(make().assign(**groups), baseline=make(model=1), slice="g") for make in kinds]
    grades = [{"y_true": np.arange(400) % 5, "y_pred": np.arange(400) * step // 7 % 5, **groups} for step in (8, 9)]
    reports.append(reportgen.build(grades[0], baseline=grades[1], slice="g", ordered=True))
    marks = [{"ok": np.arange(400) % step > 0, **groups} for step in (3, 7)]
    reports.append(reportgen.build(marks[0], baseline=marks[1], slice="g", correct="ok"))
    more = {"baseline": abstaining(1), "slice": "g", "abstain": "pass"}
    stated = {"prevalence": 0.05, "cost_fp": 1, "cost_fn": 4}
    reports.append(reportgen.build(binary().assign(**groups), baseline=binary(model=1), slice="g", **stated))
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
        block = Rows(rows.truth, rows.predicted, rows.scores, weights + shift * direction)
        return block, evaluate(tally_rows(block, model.problem, options), by_class=True)

    (block, middle), (_, above), (_, below) = map(evaluated, (0, step, -step))
    influences, labels = dict(row_influences(ScoredRows(middle.scores, sample_of(block)))), LabelTally(middle.tally)
    outcomes, _ = outcome_kinds(label_columns(block, model.problem), None)
    for figure in summary_figures(model.problem, labels.occurs, options):
        influences[None, figure.name] = labels.tables.nudged.slopes(figure.value).by_outcome(labels.tabulator)[outcomes]
    assert {name for index, name in influences if index is None or model.problem.task == "binary"} >= {
        name for name in middle.overall if model.problem.task != "binary" or middle.scores.classes[1].get(name)
    }
    for (index, name), influence in influences.items():
        high, low = (
            each.overall[name].value[0] if index is None else each.classes[name].value[0, index]
            for each in (above, below)
        )
        # A score metric's influence carries the small-sample correction √(n / (n − 1)).
        within = 0.02 * np.linalg.norm(influence) + 1e-9
        assert influence @ direction == pytest.approx((high - low) / (2 * step), abs=within), (index, name)


def test_no_figure_comes_from_a_random_stream():
    sources = (ROOT / "reportgen").rglob("*.py")
    assert [path.name for path in sources if re.search(r"np\.random|import random", path.read_text())] == []
    first, second = (reportgen.build(multiclass(), baseline=multiclass(model=1)) for _ in range(2))
    assert first.metrics == second.metrics and first.comparison == second.comparison
