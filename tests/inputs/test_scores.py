import numpy as np
import pandas as pd
import pytest
from helpers import binary, multiclass, multilabel, read
from sklearn.metrics import recall_score, roc_auc_score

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
