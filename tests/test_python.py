"""Arrays, models and check() in the Python API."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import binary, codes, multiclass, same, values
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

import reportgen
from reportgen import ReportError, ReportWarning

FRAME = binary(120).assign(region=["north", "south"] * 60)
Y, P = FRAME.y_true, FRAME.y_score


def value(report, metric):
    return report.metrics[metric].value


@pytest.mark.parametrize(
    "kind", [list, np.asarray, pl.Series, lambda s: s.to_numpy()[:, None], lambda s: s.to_frame().set_index(-s.index)]
)
def test_arrays_of_any_kind(kind):
    report = reportgen.build(y_true=kind(Y), y_score=kind(P), y_pred=kind((P > 0.3).astype(int)))
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(Y, P))
    assert value(report, "f1") == pytest.approx(f1_score(Y, P > 0.3))


def test_a_matrix_of_scores():
    frame = multiclass(90)
    scores = frame.iloc[:, 1:].set_axis(["ant", "bee", "cat"], axis=1)
    expected = same(reportgen.build(frame).metrics)
    assert values(reportgen.build(y_true=frame.y_true, y_score=scores).metrics) == expected
    backwards = scores.to_numpy()[:, ::-1]
    assert values(reportgen.build(y_true=frame.y_true, y_score=backwards, classes="cat,bee,ant").metrics) == expected


def test_other_columns_as_arrays_or_from_a_frame():
    weights = np.arange(120) % 3 + 1
    by_arrays = reportgen.build(y_true=Y, y_score=P, slice=FRAME.region, weight=weights)
    features = pl.DataFrame({"region": list(FRAME.region), "w": weights, "prediction": 1 - Y.to_numpy()})
    by_names = reportgen.build(features, y_true=Y, y_score=P, slice="region", weight="w")
    assert by_arrays.slices == by_names.slices
    assert value(by_names, "accuracy") == pytest.approx(accuracy_score(Y, P >= 0.5, sample_weight=weights))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reportgen.build(LogisticRegression(), FRAME, Y), r"is a model\. Call reportgen\.evaluate"),
        (lambda: reportgen.build(Y, P), "y_true=y, y_score=p"),
        (reportgen.build, "needs predictions"),
        (lambda: reportgen.build(y_true=Y), "Add y_score="),
        (lambda: reportgen.build(y_score=P), "Add y_true="),
        (lambda: reportgen.build(y_true=Y, y_score=P[1:]), "differ in length"),
        (lambda: reportgen.build(FRAME, y_true="y_true"), "write truth="),
        (lambda: reportgen.build("p.csv", y_true=Y), "not both"),
        (lambda: reportgen.build(y_true=Y, y_score=P, slice="region"), "slice=array"),
        (lambda: reportgen.build(FRAME, y_true=Y, y_score=P, slice="regoin"), "Did you mean 'region'"),
        (lambda: reportgen.evaluate(FRAME, FRAME, Y), "fitted model first"),
    ],
)
def test_a_mistaken_call_is_told_the_right_one(call, message):
    with pytest.raises(ReportError, match=message):
        call()


def sample(classes, rows=150, seed=0):
    random = np.random.default_rng(seed)
    codes = random.choice(len(classes), rows, p=[0.25, 0.75] if len(classes) == 2 else None)
    features = pd.DataFrame({"score": codes + random.normal(size=rows), "label": random.integers(2, size=rows)})
    return features.assign(region=random.choice(["north", "south"], rows)), np.array(classes)[codes]


def fitted(model, features, truth):
    return make_pipeline(FunctionTransformer(lambda frame: frame[["score", "label"]]), model).fit(features, truth)


@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("classes", [("fraud", "ok"), (0, 1), (False, True), (-1.0, 1.0)])
def test_evaluate_two_classes(kind, classes):
    features, truth = sample(classes)
    model = fitted(kind(), features, truth)
    report = reportgen.evaluate(model, features, truth, slice="region")
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(truth, model.decision_function(features)))
    assert value(report, "accuracy") == pytest.approx(model.score(features, truth))
    assert (report.name, len(report.slices)) == (kind.__name__, 2)
    assert report.card.prediction_time.endswith("s for 150 rows")


def test_evaluate_takes_the_models_classes_even_if_the_rows_lack_one():
    features, truth = sample((2, 10, 1))
    model, kept = fitted(LogisticRegression(), features, truth), truth != 2
    report = reportgen.evaluate(model, features[kept], truth[kept], classes=[10, 1, 2])
    expected = roc_auc_score(truth[kept] == 10, model.predict_proba(features[kept])[:, 2])
    assert next(value(each, "roc_auc") for each in report.classes if each.label == "10") == pytest.approx(expected)


def test_evaluate_on_a_class_that_the_model_never_saw():
    features, truth = sample(("a", "b", "c", "d"))
    model = fitted(LogisticRegression(), features[truth != "b"], truth[truth != "b"])
    assert value(reportgen.evaluate(model, features, truth), "accuracy") == pytest.approx(model.score(features, truth))


def test_margins_between_pairs_are_not_read_as_classes():
    features, truth = sample(("a", "b", "c"))
    model = fitted(SVC(decision_function_shape="ovo"), features, truth)
    assert reportgen.evaluate(model, features, truth).reading.score_range is None


@pytest.mark.parametrize("model", [RandomForestClassifier(3, random_state=0), OneVsRestClassifier(LinearSVC())])
def test_evaluate_several_labels(model):
    features, _ = sample((0, 1))
    truth = pd.DataFrame({"tall": features.score > 1, "odd": np.arange(150) % 2}).astype(int)
    model = fitted(model, features, truth)
    report = reportgen.evaluate(model, features, truth)
    assert (report.task, {each.label for each in report.classes}) == ("multilabel", {"tall", "odd"})
    assert value(report, "f1_macro") == pytest.approx(f1_score(truth, model.predict(features), average="macro"))


def test_a_model_whose_predict_gives_scores():
    class Network:
        def predict(self, features):
            return features

    report = reportgen.evaluate(Network(), P.to_numpy()[:, None], Y)
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(Y, P))


def test_evaluate_against_another_model_and_a_reference():
    (features, truth), earlier = sample(("fraud", "ok")), sample(("fraud", "ok"), rows=90, seed=1)
    new, old = fitted(LogisticRegression(), *earlier), fitted(LinearSVC(C=1e-4), *earlier)
    report = reportgen.evaluate(new, features, truth, baseline=old, reference=earlier)
    areas = [roc_auc_score(truth, model.decision_function(features)) for model in (new, old)]
    assert report.comparison.differences["roc_auc"].value == pytest.approx(areas[0] - areas[1])
    assert report.reference.rows == 90


def test_evaluate_notices_repeated_subjects():
    features, truth = sample((0, 1))
    model = fitted(LogisticRegression(), features, truth)
    assert "dependent-rows" in codes(reportgen.evaluate(model, features.assign(patient_id=np.arange(150) // 5), truth))


def test_check_names_each_failed_gate_and_its_value():
    report = reportgen.build(FRAME, gate=["roc_auc >= 0.999", "recall > 0", "brier < 0.001"])
    with pytest.raises(AssertionError, match="fails 2 of 3 gates") as failure:
        report.check()
    for metric in ("roc_auc", "brier"):
        assert any(metric in line and f"{value(report, metric):.4g}" in line for line in str(failure.value).split("\n"))
    assert "recall" not in str(failure.value)
    reportgen.build(FRAME, gate="recall > 0").check()
    with pytest.warns(ReportWarning, match="no gates"):
        reportgen.build(FRAME).check()


def test_a_pickled_report_holds_no_rows():
    report = reportgen.build(FRAME.assign(note="a private remark"))
    assert b"a private remark" not in pickle.dumps(report)
    assert pickle.loads(pickle.dumps(report)) == report
