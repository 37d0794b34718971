"""An abstention is wrong for every class, and joins no average."""

import numpy as np
import pandas as pd
import pytest
from helpers import codes, values
from scipy import stats
from sklearn import metrics as sk

import reportgen


def answers(classes, seed=0, declined=0.15):
    truth, random = np.random.default_rng(9).choice(classes, 600), np.random.default_rng(seed)
    said = np.where(random.random(600) < 0.75, truth, random.choice(classes, 600))
    said = np.where(random.random(600) < declined, "REFUSED", said)
    return pd.DataFrame({"y_true": truth, "y_pred": said, "w": np.linspace(0.5, 2, 600), "g": list("xy") * 300})


@pytest.mark.parametrize("classes", [["no", "yes"], ["a", "b", "c"]])
@pytest.mark.parametrize("weight", [None, "w"])
def test_against_scikit_learn(classes, weight):
    frame = answers(classes)
    report, labels = reportgen.build(frame, abstain="REFUSED", weight=weight), (frame.y_true, frame.y_pred)
    weights = {"sample_weight": frame.w if weight else None}
    answered = frame.y_pred != "REFUSED"
    expected = {
        "accuracy": sk.accuracy_score(*labels, **weights),
        "mcc": sk.matthews_corrcoef(*labels, **weights),
        "kappa": sk.cohen_kappa_score(*labels, **weights),
        "coverage": np.average(answered, weights=weights["sample_weight"]),
        "answered_accuracy": sk.accuracy_score(*labels, sample_weight=answered * (frame.w if weight else 1)),
    }
    for average in ("macro", "weighted", "micro"):
        found = sk.precision_recall_fscore_support(*labels, labels=classes, average=average, **weights)
        expected |= {
            f"{name}_{average}": value for name, value in zip(("precision", "recall", "f1"), found[:3], strict=True)
        }
    assert {name: report.value(name) for name in expected} == pytest.approx(expected)
    assert [result.label for result in report.classes] == classes
    cells = sum(cell.count for cell in report.confusion) + sum(result.unanswered for result in report.classes)
    assert cells == pytest.approx(frame.w.sum() if weight else 600)


def test_a_refusal_is_no_true_negative():
    frame = answers(["no", "yes"])
    report, negatives = reportgen.build(frame, abstain="REFUSED"), frame.y_pred[frame.y_true == "no"]
    counts = report.classes[1].counts
    assert [counts.tn, counts.fp, counts.unanswered] == [(negatives == said).sum() for said in ("no", "yes", "REFUSED")]
    assert report.value("specificity") == pytest.approx((negatives == "no").mean()) == 1 - report.value("fpr")
    assert report.value("npv") == report.classes[0].metrics["precision"].value
    assert "no answer" in report.verdict.summary and "coverage" in report.headline


def test_in_slices_and_comparisons():
    new, old = answers(list("abc")), answers(list("abc"), seed=1, declined=0.4)
    report = reportgen.build(new, baseline=old, abstain="REFUSED", slice="g")
    assert values(report.slices[0].metrics) == values(reportgen.build(new[new.g == "x"], abstain="REFUSED").metrics)
    now, before = (frame.y_pred != "REFUSED" for frame in (new, old))
    gained, lost = (now & ~before).sum(), (before & ~now).sum()
    coverage = report.comparison.differences["coverage"]
    assert (coverage.value, coverage.p_value) == pytest.approx(
        ((gained - lost) / 600, stats.binomtest(lost, gained + lost).pvalue)
    )
    assert report.comparison.verdict == "better"


def test_declining_is_not_taken_for_swapped_labels():
    frame = answers(["no", "yes"], declined=0.6)
    report = reportgen.build(frame, abstain="REFUSED")
    assert not codes(report) & {"worse-than-random", "no-better-than-chance"}
    assert report.verdict.level == "caution" and "it answers only" in report.verdict.headline
    silent = reportgen.build(frame.assign(y_pred="REFUSED"), abstain="REFUSED")
    assert silent.verdict.level == "unsound" and silent.metrics["answered_accuracy"].undefined
