"""--max-error and recalibration, from a table to the report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, from_counts, multiclass, multilabel
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax
from scipy.stats import binomtest
from simulations.acceptance import SCENARIOS, rates
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import reportgen
from reportgen import rows as blocks
from reportgen.analyses.recalibration import results as recalibration

TWO, MANY = binary(3000, 0.4, 2.5), multiclass(3000, separation=2.5)


def top_one(frame):
    scores = frame.iloc[:, 1:]
    answers = scores.idxmax(axis=1).str.removeprefix("p_")
    return frame[["y_true"]].assign(y_pred=answers, confidence=scores.max(axis=1))


def sure_and_wrong(frame):
    if "y_score" in frame:
        return np.maximum(frame.y_score, 1 - frame.y_score), (frame.y_score >= 0.5) != frame.y_true
    top = frame if "confidence" in frame else top_one(frame)
    return top.confidence, top.y_pred != top.y_true


@pytest.mark.parametrize("frame", [TWO, TWO.round(1), MANY, top_one(MANY)])
def test_the_cut_gives_what_it_says(frame):
    found = reportgen.build(frame, max_error=0.03).auto_accept
    confidence, wrong = sure_and_wrong(frame)
    accepted = confidence >= found.threshold
    exact = binomtest(int(wrong[accepted].sum()), int(accepted.sum())).proportion_ci()
    assert (found.share.value, found.error_rate.value) == pytest.approx((accepted.mean(), wrong[accepted].mean()))
    assert (found.error_rate.low, found.error_rate.high) == pytest.approx(tuple(exact)) and exact.high <= 0.03
    assert all(
        high > 0.03 for cut, high in zip(found.curve.threshold, found.curve.high, strict=True) if cut < found.threshold
    )


def test_the_answer_is_in_every_format_and_can_be_gated():
    report = reportgen.build(
        MANY, max_error=0.02, gate=["accepted_share.low >= 0.5", "accepted_share >= 0.99"], output=["r.html", "r.md"]
    )
    assert [gate.passed for gate in report.gates] == [True, False] and "accepted share" in report.verdict.headline
    for text in (str(report), Path("r.html").read_text(), Path("r.md").read_text()):
        assert "Accept at a confidence of" in text and "with at most 2% wrong" in text
    assert "auto_accept" in set(report.to_frame().scope)


def test_a_limit_that_no_cut_assures_accepts_nothing():
    report = reportgen.build(TWO[:100], max_error=0.001, gate="accepted_share > 0")
    assert report.auto_accept.threshold is None and not report.passed
    assert "No cut of the confidence assures at most 0.1% wrong" in str(report)


@pytest.mark.parametrize("asked", [{"min_recall": 0.9}, {"budget": 5}, {"net_benefit": 0.1}])
def test_a_question_that_one_class_cannot_answer_is_not_passed_over(asked):
    report = reportgen.build(TWO[:100].assign(y_true=0), positive=1, classes="0,1", **asked)
    option = next(iter(asked)).replace("_", "-")
    assert f"--{option} has no effect: every row is of one class." in " ".join(str(report).split())


def test_a_rare_class_that_slips_through_is_named():
    report = reportgen.build(binary(3000, 0.01, 0.5), max_error=0.02)
    assert report.auto_accept.share.value == 1 and "lets 100% of the '1' rows pass" in " ".join(str(report).split())


def test_an_abstention_is_never_accepted():
    frame = MANY.assign(y_pred=top_one(MANY).y_pred.mask(MANY.index % 2 == 0, "pass"))
    assert reportgen.build(frame, abstain="pass", max_error=0.5).auto_accept.share.value == 0.5


def test_blocks_add_and_a_prevalence_is_a_weight(monkeypatch):
    weighted = TWO.assign(w=np.where(TWO.y_true == 1, 0.1 / 0.4, 0.9 / 0.6))
    by_weight = reportgen.build(weighted, weight="w", max_error=0.03).auto_accept
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 700)
    found = reportgen.build(TWO, prevalence=0.1, max_error=0.03, baseline=TWO).auto_accept
    assert found.threshold == by_weight.threshold and found.curve.high == pytest.approx(by_weight.curve.high)


def test_copies_in_a_cluster_assure_no_more():
    copies = TWO[:500].assign(unit=range(500)).loc[np.repeat(range(500), 6)]
    alone, clustered = (
        reportgen.build(TWO[:500], max_error=0.05),
        reportgen.build(copies, cluster="unit", max_error=0.05),
    )
    assert clustered.auto_accept.curve.high[50:] == pytest.approx(alone.auto_accept.curve.high[50:], rel=0.02)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (from_counts(5, 5, 5, 5), {}, "needs scores"),
        (TWO.assign(y_score=logit(TWO.y_score)), {}, "needs probabilities"),
        (TWO, {"threshold": "none"}, "needs predicted labels"),
        (multilabel(), {}, "is multilabel"),
        (TWO, {"max_error": 2}, "max.error"),
        (TWO, {"max_error": None, "gate": "accepted_share > 0.5"}, "Add --max-error"),
    ],
)
def test_what_cannot_be_accepted_by_confidence_is_refused(data, options, message):
    with pytest.raises(reportgen.ReportError, match=message):
        reportgen.build(data, **{"max_error": 0.02} | options)


@pytest.mark.parametrize("name", ["1,000 rows", "Uneven weights, 2,000 rows", "200 clusters of 20"])
def test_the_promise_holds_on_fresh_rows(name):
    broken, _, accepted, possible = rates(*SCENARIOS[name], 60)
    assert broken <= 0.1 and accepted > 0.7 * possible


def overconfident(frame):
    if "y_score" in frame:
        return frame.assign(y_score=expit(2 * logit(frame.y_score) + 1))
    return frame[["y_true"]].assign(
        **dict(zip(frame.columns[1:], softmax(3 * np.log(frame.iloc[:, 1:]), axis=1).T, strict=True))
    )


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"cluster": "unit"}])
def test_the_intercept_and_slope_are_those_of_a_logistic_fit(options):
    frame = overconfident(binary(3000)).assign(w=1 + np.arange(3000) % 3, unit=np.arange(3000) // 5)
    report, weights = reportgen.build(frame, **options), frame.w if "weight" in options else None
    x = logit(frame[["y_score"]])
    fit, found = LogisticRegression(C=1e12, tol=1e-10).fit(x, frame.y_true, weights), report.recalibration
    assert (found.intercept, found.slope) == pytest.approx((fit.intercept_[0], fit.coef_[0, 0]), rel=1e-4)
    fitted = log_loss(frame.y_true, fit.predict_proba(x), sample_weight=weights)
    assert fitted < found.metrics["log_loss"].value < fitted + 0.005 < found.before["log_loss"].value
    assert f"a slope of {found.slope:.3g}" in " ".join(str(report).split()) and "Recalibrating would" in str(report)
    shuffled = reportgen.build(frame.sample(frac=1, random_state=0), **options).recalibration
    assert shuffled.metrics["log_loss"].value == pytest.approx(found.metrics["log_loss"].value)


def test_many_classes_get_a_temperature_and_a_top_score_a_slope():
    frame = overconfident(multiclass(3000))
    logits = np.log(frame.iloc[:, 1:].to_numpy())
    best = minimize_scalar(lambda t: log_loss(frame.y_true, softmax(logits / t, axis=1)), bounds=(1, 9))
    found = reportgen.build(frame, output="r.html").recalibration
    assert found.temperature == pytest.approx(best.x, rel=1e-3) and found.slope is None
    assert best.fun < found.metrics["log_loss"].value < best.fun + 0.005
    assert "divide the logits by a temperature of" in Path("r.html").read_text()
    top = reportgen.build(top_one(frame)).recalibration
    assert top.slope < 0.6 and top.metrics["ece"].value < top.before["ece"].value / 3


def test_a_temperature_is_not_advised_where_one_class_is_overstated():
    frame = multiclass(3000)
    scores = frame.iloc[:, 1:] * [2, 1, 1]
    report = reportgen.build(frame[["y_true"]].join(scores.div(scores.sum(axis=1), axis=0)))
    assert "miscalibrated" in codes(report) and not report.recalibration.helps and "Recalibrating" not in str(report)


def test_a_model_that_suits_the_stated_prevalence_is_not_refitted_to_the_sample():
    people = binary(30_000, 0.05)
    sample = people[(people.y_true == 1) | (people.index % 10 == 0)]
    found = reportgen.build(sample, prevalence=0.05).recalibration
    assert found is None or (found.intercept, found.slope) == pytest.approx((0, 1), abs=0.2)
    assert reportgen.build(sample).recalibration.intercept == pytest.approx(np.log(10), abs=0.2)


def test_a_sound_or_a_reversed_model_gets_no_recalibration():
    assert reportgen.build(TWO).recalibration is None
    assert reportgen.build(TWO.assign(y_score=1 - TWO.y_score), positive=1).recalibration is None


def test_of_very_many_rows_a_sample_serves_and_keeps_the_rare_class(monkeypatch):
    frame = overconfident(binary(40_000, 0.02))
    whole = reportgen.build(frame, threshold="none").recalibration
    monkeypatch.setattr(recalibration, "_MOST_SCORES", 32_000)
    found = reportgen.build(frame, threshold="none").recalibration
    assert found.rows == pytest.approx(8800, abs=50)
    assert (found.intercept, found.slope) == pytest.approx((whole.intercept, whole.slope), abs=0.05)


def test_a_threshold_advised_for_logits_can_be_pasted():
    frame = TWO[["y_true"]].assign(logit=logit(TWO.y_score))
    said = " ".join(str(reportgen.build(frame, min_recall=0.9, output="r.html")).split())
    threshold = float(re.search(r"use a threshold of \S+ \(--logits --threshold ([\d.]+)\)", said)[1])
    assert 0.9 < reportgen.build(frame, logits=True, threshold=threshold).value("recall") < 0.93
    assert "<code>--logits --threshold</code>" in Path("r.html").read_text()
    assert "--logits" not in str(reportgen.build(TWO, min_recall=0.9))


@pytest.mark.parametrize("fall", [0, 2])
def test_nothing_is_promised_of_new_rows_after_a_lasting_drift(fall):
    frame = TWO.sample(frac=1, random_state=0).assign(day=pd.date_range("2024-01-01", "2024-12-31", len(TWO)))
    frame["y_score"] = expit(logit(frame.y_score) - fall * (frame.day >= "2024-10-01"))
    report = reportgen.build(frame, time="day", min_recall=0.9, max_error=0.05, output="r.html")
    for text in (" ".join(each.split()) for each in (str(report), Path("r.html").read_text())):
        assert ("on new rows, use" in text) == ("with at most 5% wrong" in text) == (not fall)
        assert ("promises nothing of new rows, after the drift since 2024-10" in text) == bool(fall)


def test_accepting_names_a_rare_class_that_passes_as_another():
    frame = top_one(multiclass(6000, separation=4))
    frame.loc[:39, "y_true"] = "rare"
    report = reportgen.build(frame, max_error=0.02)
    found, accepted = report.auto_accept, frame.confidence[:40] >= report.auto_accept.threshold
    assert (found.missed_class, found.missed) == ("rare", pytest.approx(accepted.mean()))
    report.save("c.md")
    assert "of the 'rare' rows pass unfound" in Path("c.md").read_text()


def test_accepting_says_why_abstentions_leave_it_no_scores():
    frame = top_one(MANY)
    frame.loc[:9, "y_pred"] = "REFUSED"
    with pytest.raises(reportgen.ReportError, match="a row that abstains has none"):
        reportgen.build(frame, max_error=0.05, abstain="REFUSED")
    assert reportgen.build(frame, max_error=0.05, where="y_pred!=REFUSED").auto_accept.threshold


def test_no_temperature_is_prescribed_for_a_class_that_the_model_favours():
    frame = multiclass(6000)
    frame.iloc[:, 1:] = softmax(3 * (np.log(frame.iloc[:, 1:].to_numpy()) + np.array([1, 0, 0])), axis=1)
    report = reportgen.build(frame)
    (advice,) = (found.advice for found in report.findings if found.code == "miscalibrated")
    assert "ant" in report.recalibration.still_off and "an offset for each class" in advice
