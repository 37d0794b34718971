"""What must hold for every metric."""

import gc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import KINDS, binary, multiclass, same, saved, values

import reportgen
from reportgen import limits

kinds = pytest.mark.parametrize("make", KINDS.values())


@kinds
def test_row_order_changes_no_figure_or_interval(make):
    frame = make()
    first, second = reportgen.build(frame), reportgen.build(frame.sample(frac=1, random_state=1))
    for name, result in first.metrics.items():
        assert second.metrics[name].model_dump() == pytest.approx(result.model_dump(), abs=1e-9), name


def test_relabelling_and_column_order_change_nothing():
    frame, names = multiclass(), {"ant": "z", "bee": "10", "cat": "m"}
    renamed = frame.replace({"y_true": names}).rename(columns={f"p_{a}": f"p_{b}" for a, b in names.items()})
    first, second = reportgen.build(frame), reportgen.build(renamed.iloc[:, ::-1])
    assert values(second.metrics) == same(first.metrics)
    by_label = {result.label: result.metrics for result in second.classes}
    for result in first.classes:
        assert values(by_label[names[result.label]]) == same(result.metrics)


@kinds
@pytest.mark.parametrize("weight", [None, "w"])
def test_the_tallies_of_parts_add_up_to_the_whole(make, weight):
    frame = make().assign(w=np.linspace(0.1, 3, 400), g=list("xy") * 200)
    frame = frame.sort_values(frame.columns[0])  # so that a part lacks a class
    for index, (start, end) in enumerate([(0, 1), (1, 90), (90, 400)]):
        saved(frame[start:end], f"parts/part-{index}.csv")
    whole, parts = (reportgen.build(data, weight=weight, slice="g") for data in (frame, "parts"))
    for own, other in zip((parts, *parts.classes, *parts.slices), (whole, *whole.classes, *whole.slices), strict=True):
        assert values(own.metrics) == same(other.metrics)


@kinds
def test_a_weight_equals_repeating_the_row(make):
    frame, times = make(), np.random.default_rng(0).integers(0, 4, 400)
    weighted = reportgen.build(frame.assign(w=times), weight="w")
    assert values(weighted.metrics) == same(reportgen.build(frame.loc[frame.index.repeat(times)]).metrics)


@kinds
def test_the_unit_of_the_weights_does_not_narrow_the_intervals(make):
    plain, scaled = reportgen.build(make()), reportgen.build(make().assign(w=1024.0), weight="w")
    assert scaled.effective_rows == pytest.approx(400)
    for name, result in plain.metrics.items():
        assert scaled.metrics[name].model_dump() == pytest.approx(result.model_dump(), abs=1e-8), name


def test_ranking_metrics_ignore_a_rising_transformation():
    frame = binary(decimals=2)
    margins = reportgen.build(frame.assign(y_score=frame.y_score * 40 - 7))
    assert "log_loss" not in margins.metrics and "accuracy" not in margins.metrics
    assert values(margins.metrics).items() <= values(reportgen.build(frame).metrics).items()


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.slow
def test_tiny_tied_tables_give_a_value_inside_its_interval_or_a_reason(seed):
    random = np.random.default_rng(seed)
    rows, classes = int(random.integers(1, 9)), int(random.integers(2, 5))

    def scores():
        return pd.DataFrame(random.multinomial(4, np.ones(classes) / classes, rows) / 4).add_prefix("p_")

    shared = {"y_true": random.integers(0, classes, rows), "w": random.integers(1, 9, rows), "g": np.arange(rows) % 2}
    options = {"weight": "w" if seed % 2 else None, "slice": "g", "baseline": scores().assign(**shared)}
    report = reportgen.build(scores().assign(**shared), **options)
    parts = (report, *report.classes, *report.slices, *report.operating_points)
    for metrics in (*(part.metrics for part in parts), report.comparison.differences):
        for name, result in metrics.items():
            assert (result.value is None) == bool(result.undefined), name
            assert result.low is None or result.low <= result.value <= result.high, name
    if seed % 6 < 2:
        report.save("r.html", "r.md", "r.csv")


@kinds
def test_binned_scores_keep_labels_and_losses_exact_and_bound_the_auc(make, monkeypatch):
    frame = make(20_000)
    exact = reportgen.build(frame)
    monkeypatch.setattr(limits, "SCORES_AT_ONCE", 1000)
    binned = reportgen.build(frame)
    assert exact.auc_error_bound is None and 0 < binned.auc_error_bound < 1e-3
    assert any("log-odds bins" in note for note in binned.notes)
    for name, result in exact.metrics.items():
        if exact.info(name).family == "labels" or name.startswith(("log_loss", "brier", "ece")):
            assert binned.metrics[name].value == result.value
            assert binned.metrics[name].model_dump() == pytest.approx(result.model_dump(), abs=1e-3)
    assert abs(binned.value("roc_auc_macro") - exact.value("roc_auc_macro")) <= binned.auc_error_bound


@kinds
def test_scores_that_wait_to_be_binned_give_the_same_figures(make, monkeypatch):
    frame = make(3000).assign(g=list("aaaaaaaabc") * 300, w=[1, 2, 0.5] * 1000)
    for index in range(6):
        saved(frame[index * 500 : (index + 1) * 500], f"parts/part-{index}.csv")
    monkeypatch.setattr(limits, "SCORES_AT_ONCE", 1000)
    waited = reportgen.build("parts", slice="g", weight="w")
    monkeypatch.setattr("reportgen.stats.samples._MOST_WAITING_ROWS", 0)
    at_once = reportgen.build("parts", slice="g", weight="w")
    assert waited.auc_error_bound == pytest.approx(at_once.auc_error_bound)
    for one, other in zip([waited, *waited.slices], [at_once, *at_once.slices], strict=True):
        assert values(one.metrics) == same(other.metrics)


def test_binning_survives_scores_crowded_near_zero(monkeypatch):
    frame = binary(20_000).assign(y_score=lambda f: f.y_score * 1e-9)
    exact = reportgen.build(frame).value("roc_auc")
    monkeypatch.setattr(limits, "SCORES_AT_ONCE", 1000)
    assert reportgen.build(frame).value("roc_auc") == pytest.approx(exact, abs=1e-4)


def test_rows_too_many_to_keep_between_the_passes_are_read_twice(monkeypatch):
    path = saved(binary(30_000), "p.csv")
    kept = reportgen.build(path)
    monkeypatch.setattr("reportgen.read.survey.reader._KEPT_BYTES", 100_000)
    monkeypatch.setattr("reportgen.read.formats.delimited._BLOCK_CHARACTERS", 50_000)
    again = reportgen.build(path)
    assert values(again.metrics) == same(kept.metrics) and again.mistakes == kept.mistakes


def test_a_sample_of_the_rows_gives_nearly_the_same_intervals(monkeypatch):
    frame = multiclass(40_000).assign(g=list("ab") * 20_000)
    for index in range(8):
        saved(frame[index * 5000 : (index + 1) * 5000], f"parts/part-{index}.csv")
    exact = reportgen.build(frame, slice="g")
    monkeypatch.setattr(limits, "SCORES_AT_ONCE", 1000)
    monkeypatch.setattr("reportgen.stats.samples.SAMPLED_SCORES", 18_000)
    sampled = reportgen.build("parts", slice="g")
    for own, other in zip((sampled, *sampled.slices), (exact, *exact.slices), strict=True):
        for name in ("roc_auc_macro", "average_precision_macro", "log_loss", "brier_skill"):
            width, expected = (each.metrics[name].high - each.metrics[name].low for each in (own, other))
            assert width != expected and width == pytest.approx(expected, rel=0.15), name


def test_a_block_is_freed_without_waiting_for_the_garbage_collector():
    binary(200_000).to_parquet("p.parquet")
    gc.collect()
    gc.disable()
    try:
        before = pa.total_allocated_bytes()
        reportgen.build("p.parquet")
        assert pa.total_allocated_bytes() - before < 500_000
    finally:
        gc.enable()
