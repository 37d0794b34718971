"""Rows without truth, and scores without a threshold."""

import numpy as np
import pytest
from helpers import binary, multiclass, multilabel, read, saved

import reportgen
from reportgen import ReportError


def monthly(rows=120):
    months = [f"2025-0{1 + 3 * row // rows}" for row in range(rows)]
    return binary(rows).assign(id=range(rows), month=months, sex=["F", "M"] * (rows // 2))


@pytest.mark.parametrize("threshold", ["none", "youden"])
def test_an_uncut_score_has_no_labels(threshold):
    frame = binary().assign(y_pred=lambda rows: (rows.y_score > 0.3).astype(int))
    model, reading = read(frame, threshold=threshold)
    assert not model.problem.has_labels and model.problem.probabilities
    assert model.rows.predicted is None and "predicted" not in reading.columns
    assert not reading.threshold_assumed


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (multiclass(), "multiclass"),
        (multilabel(), "multilabel"),
        ({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}, "needs scores"),
    ],
)
def test_a_risk_model_needs_one_score(frame, words):
    with pytest.raises(ReportError, match=words):
        read(frame, threshold="none")


def test_a_threshold_that_cuts_nothing_is_never_silent():
    with pytest.raises(ReportError, match="would cut nothing"):
        read(binary(), threshold=590)
    points = {"y_true": [1, 1, 0, 0], "points": [540, 600, 590, 680]}
    options = {"score": "points", "lower_is_positive": True}
    assert "run from 540 to 680, so no row" in read(points, threshold=0.5, **options)[1].decisions[-1]
    assert "so every row" in read(points, threshold=680, **options)[1].decisions[-1]
    assert "at most 590" in read(points, threshold=590, **options)[1].decisions[-1]


@pytest.mark.parametrize("options", [{"time": "month"}, {"protected": "sex"}])
def test_rows_without_truth_are_kept_where_they_are_of_use(options):
    frame = monthly()
    frame.loc[80:, "y_true"] = None
    model, reading = read(saved(frame, "p.csv"), **options)
    assert (len(model.rows), reading.rows_unlabelled, reading.rows_read, reading.rows_dropped) == (80, 40, 120, {})
    assert model.unlabelled.scores[0] == pytest.approx(frame.y_score[80:].to_numpy())
    column, (grouping,) = frame[next(iter(options.values()))], model.problem.groupings
    assert [grouping.labels[code].removeprefix("sex=") for code in model.unlabelled.groups[0]] == list(column[80:])
    assert read("p.csv")[1].rows_dropped == {"no true label": 40}


def test_their_clusters_continue_the_numbering():
    frame = monthly().assign(patient=[f"p{row % 20}" for row in range(116)] + ["new", None, None, "new"])
    frame.loc[100:, "y_true"] = None
    model, _ = read(frame, time="month", cluster="patient")
    assert model.clusters.max() == 19
    assert model.unlabelled.clusters.tolist() == [*range(16), 20, 21, 22, 20]


def test_a_truth_file_may_lag_behind_and_reach_further_back():
    frame = monthly()
    truth = saved(frame[["id", "y_true"]][:100], "truth.csv")
    predictions = frame.drop(columns="y_true")[30:]
    model, reading = read(predictions, truth_file=truth, time="month")
    assert (len(model.rows), reading.rows_unlabelled, reading.rows_only_in_truth) == (70, 20, 30)
    assert reading.rows_dropped == {} and "30 more labelled rows" in reading.decisions[0]
    with pytest.raises(ReportError, match="--common-rows"):
        read(predictions, truth_file=truth)


@pytest.mark.parametrize(
    "options", [{"predicted": "hired"}, {"score": "y_score", "threshold": 0.4}, {"threshold": 0.4}]
)
def test_decisions_are_read_without_any_truth(options):
    frame = monthly().drop(columns="y_true").assign(hired=lambda rows: (rows.y_score >= 0.4).astype(int))
    model, reading = read(saved(frame, "p.csv"), truth="none", protected="sex", **options)
    assert len(model.rows) == 0 and model.problem.positive == "1"
    assert np.array_equal(model.unlabelled.predicted, frame.hired)
    assert "truth" not in reading.columns and reading.rows_dropped == {}


@pytest.mark.parametrize(
    ("decisions", "options", "words"),
    [
        (["accept", "reject"], {"protected": "sex"}, "--favourable accept or --favourable reject"),
        ([1, 0], {}, "Add --protected"),
        ([1, None], {"protected": "sex"}, "line 3.*missing"),
        ([0.3, 0.6], {"protected": "sex"}, "--score decision"),
    ],
)
def test_what_cannot_be_judged_without_truth_is_refused(decisions, options, words):
    path = saved({"sex": ["F", "F", "M", "M"], "decision": decisions * 2}, "p.csv")
    with pytest.raises(ReportError, match=words):
        reportgen.build(path, truth="none", predicted="decision", **options)


def test_the_references_rows_are_set_aside():
    model, reading = read(monthly(), reference_where=["month=2025-01", "sex=F"])
    assert (len(model.rows), reading.rows_filtered) == (100, 20)
    with pytest.raises(ReportError, match="leaves no rows"):
        read(monthly(), reference_where="month>=2025-01")
