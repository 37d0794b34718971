import numpy as np
import pandas as pd
import pytest
from helpers import binary, multiclass, multilabel, read
from scipy.special import expit, logit, softmax
from sklearn.metrics import accuracy_score, log_loss, recall_score, roc_auc_score

import reportgen
from reportgen import ReportError


def scorecard():
    frame = binary()
    return pd.DataFrame({"y_true": frame.y_true, "points": (700 - 200 * frame.y_score).round()})


def test_lower_points_are_positive_up_to_and_including_the_threshold():
    frame = scorecard()
    cut = frame.points[frame.y_true == 1].median() // 1
    options = {"score": "points", "lower_is_positive": True, "threshold": cut}
    report = reportgen.build(frame, **options)
    assert report.value("roc_auc") == pytest.approx(roc_auc_score(frame.y_true, -frame.points))
    assert report.value("recall") == pytest.approx(recall_score(frame.y_true, frame.points <= cut))
    model, reading = read(frame, **options)
    low, high = frame.points.min(), frame.points.max()
    assert model.problem.lower_is_positive and (model.problem.threshold, model.problem.score_range) == (
        -cut,
        (-high, -low),
    )
    assert reading.score_range == (low, high) and f"at most {cut:.0f}." in reading.decisions[-1]


@pytest.mark.parametrize("score", ["y_score", "0=y_score", "1=y_score"])
def test_points_are_never_probabilities_and_are_turned_round_once(score):
    model, reading = read(frame := binary(), lower_is_positive=True, score=score)
    assert (model.rows.scores[0] == -frame.y_score).all() and model.problem.positive == "1"
    assert not (model.problem.probabilities or model.problem.has_labels or reading.threshold_assumed)


def test_the_labels_show_which_class_low_points_mean():
    frame = scorecard().replace({"y_true": {0: "good", 1: "bad"}})
    with pytest.raises(ReportError, match="--positive bad or --positive good"):
        read(frame, score="points", lower_is_positive=True)
    frame["y_pred"] = np.where(frame.points < 600, "bad", "good")
    assert read(frame, score="points", lower_is_positive=True)[0].problem.positive == "bad"


@pytest.mark.parametrize("frame", [multiclass(), multilabel(), multiclass(classes=("ant", "bee"))])
def test_points_need_two_classes_and_one_column(frame):
    with pytest.raises(ReportError, match="--lower-is-positive needs one"):
        read(frame, lower_is_positive=True)


def raw_outputs(classes=3):
    """A network's logits, with an offset of their own in each row."""
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=300)
    return truth, rng.normal(size=(300, classes)) + 1.5 * np.eye(classes)[truth] + rng.normal(0, 400, (300, 1))


@pytest.mark.parametrize("form", ["vector", "columns", "one-hot", "unnamed"])
def test_class_logits_go_through_softmax(form):
    truth, logits = raw_outputs()
    data = {
        "vector": {"label": truth, "logits": logits},
        "columns": {"label": truth} | {f"logit_{index}": logits[:, index] for index in (2, 0, 1)},
        "one-hot": {"label": np.eye(3, dtype=int)[truth], "logits": logits},
        "unnamed": {"label": truth, "scores": logits},
    }[form]
    report, expected = reportgen.build(data, logits=form == "unnamed" or None), softmax(logits, axis=1)
    assert report.task == "multiclass" and any("softmax" in note for note in report.reading.notes)
    assert report.value("log_loss") == pytest.approx(log_loss(truth, expected))
    assert report.value("roc_auc_macro") == pytest.approx(roc_auc_score(truth, expected, multi_class="ovr"))
    assert report.value("accuracy") == pytest.approx(accuracy_score(truth, expected.argmax(axis=1)))


def test_lone_and_multilabel_logits_go_through_the_logistic_function():
    frame = binary()
    model, reading = read({"y_true": frame.y_true, "logit": logit(frame.y_score)})
    assert model.rows.scores[0] == pytest.approx(frame.y_score) and reading.threshold_assumed
    frame = multilabel()
    logits = {f"logit_{name}": logit(frame.pop(f"prob_{name}")) for name in "abc"}
    model, _ = read(frame.assign(**logits))
    assert model.problem.task == "multilabel" and model.rows.scores == pytest.approx(expit(list(logits.values())))


def test_a_threshold_is_a_probability_only_with_the_option():
    data = {"y_true": binary().y_true, "logit": (logits := logit(binary().y_score))}
    model, reading = read(data, threshold=0.3)
    assert (model.rows.predicted == (logits >= 0.3)).all() and "as they stand" in reading.notes[0]
    assert (read(data, threshold=0.3, logits=True)[0].rows.predicted == (expit(logits) >= 0.3)).all()
    with pytest.raises(ReportError, match="is a probability"):
        read(data, threshold=0, logits=True)


def test_scores_stay_as_they_are_when_told_to_or_when_they_are_probabilities():
    frame = binary()
    for scores, options in ((logit(frame.y_score), {"logits": False}), (frame.y_score, {})):
        assert (read({"y_true": frame.y_true, "logit": scores}, **options)[0].rows.scores[0] == scores).all()


def test_a_masked_class_has_no_probability_and_a_missing_logit_is_refused():
    truth, logits = raw_outputs()
    logits[0, 1] = -np.inf
    assert pytest.approx(softmax(logits, axis=1)) == read({"label": truth, "logits": logits})[0].rows.scores.T
    logits[5, 2] = np.nan
    with pytest.raises(ReportError, match=r"row 6.*missing"):
        read({"label": truth, "logits": logits})
