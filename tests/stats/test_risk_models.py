"""The smooth calibration curve, ICI and net benefit, and what a risk model's report leaves out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, from_counts, multiclass
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import reportgen
from reportgen import ReportError
from reportgen.analyses.calibration.results import distance_at
from reportgen.stats.calibration_fits import RiskBins, fit_spline, spline_terms
from reportgen.stats.segments import one_segment


def risks(rows=3000, truth=lambda x: x, centre=-2.5, seed=0):
    random = np.random.default_rng(seed)
    stated = centre + random.standard_normal(rows)
    return pd.DataFrame({"y_true": (random.random(rows) < expit(truth(stated))).astype(int), "y_score": expit(stated)})


def text_of(report):
    report.save("r.html")
    page = re.sub(r"<(script|style|svg)\b.*?</\1>", "", Path("r.html").read_text(), flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]+>", " ", page).split())


@pytest.fixture(scope="module")
def check_data():
    i = np.arange(400)
    p = (37 * i % 101 + 0.5) / 101
    return p, (53 * i % 97 + 0.5) / 97 < p**2


def fitted(p, y, knots):
    """With each row as a bin."""
    weight = np.array([y, ~y], dtype=float)
    return fit_spline(RiskBins(one_segment(len(p)), np.arange(len(p)), p, logit(p), weight, weight), np.c_[knots])


def terms_at(x, knots):
    return spline_terms(x, np.c_[knots], one_segment(len(x))).T


def test_the_curve_gives_the_figures_of_r(check_data):
    p, y = check_data
    fit = fitted(p, y, [-1.5, 0, 1.5])
    found = fit.distance.mean(), distance_at(fit, 0.5), distance_at(fit, 0.9)
    assert found == pytest.approx((0.15410891, 0.17616999, 0.21199241), abs=1e-8)
    assert reportgen.build({"y_true": y, "y_score": p}).value("ici") == pytest.approx(0.1541, abs=1e-3)


def test_five_knots_fit_as_scikit_learn_does_and_are_straight_outside(check_data):
    (p, y), knots = check_data, np.array([-2, -1, 0, 0.5, 2])
    terms = terms_at(logit(p), knots)
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(terms[:, 1:], y)
    fit = fitted(p, y, knots)
    assert fit.fitted == pytest.approx(theirs.predict_proba(terms[:, 1:])[:, 1], abs=1e-7)
    assert np.diff(terms_at(np.arange(2.0, 7), knots), 2, axis=0) == pytest.approx(0, abs=1e-9)


def test_ici_starts_at_zero_only_for_a_calibrated_model():
    sound, low = (reportgen.build(risks(truth=f), threshold="none") for f in (lambda x: x, lambda x: x + 0.7))
    stated = risks().y_score
    assert sound.metrics["ici"].low == 0 and not sound.findings
    assert 0 < low.metrics["ici"].low < np.mean(expit(logit(stated) + 0.7) - stated) < low.metrics["ici"].high
    curve = low.curves.smooth_calibration
    assert np.mean(np.array(curve.low) > curve.predicted) > 0.7 and curve.e50 < curve.e90


def test_rare_risks_that_are_too_extreme_are_found_though_their_sum_is_right():
    frame = risks(60_000, lambda x: 0.35 * x - 3.14, centre=-5.5)
    report = reportgen.build(frame, threshold="none")
    assert report.value("oe_ratio") == pytest.approx(1, abs=0.1) and report.value("ece") < report.value("ici") / 3
    assert "too extreme" in report.findings[0].message and report.curves.risks.logarithmic
    assert sum(report.curves.risks.shares) == pytest.approx(1)


@pytest.mark.parametrize(
    "scores", [[0.0, 0.1, 0.3, 1.0], [0.2] * 4, [0.1, 0.1, 0.4, 0.4], [0.0] * 4, [0.0, 0.0, 1.0, 1.0]]
)
def test_with_few_distinct_scores_the_curve_stays_near_the_observed_rates(scores):
    events = np.array([4, 10, 30, 90])
    frame = pd.DataFrame({"y_true": (np.arange(100) < events[:, None]).ravel(), "y_score": np.repeat(scores, 100)})
    by_score = frame.groupby("y_score").y_true.transform("mean")
    report = reportgen.build(frame, threshold="none", bands=4)
    assert report.value("ici") == pytest.approx(np.abs(by_score - frame.y_score).mean(), abs=0.02)
    assert not re.search(r"\de-\d|\bnan\b", text_of(report))


def test_separated_outcomes_have_no_curve_and_still_a_report():
    report = reportgen.build({"y_true": [0] * 20 + [1] * 20, "y_score": np.linspace(0.1, 0.9, 40)}, threshold="none")
    assert "no finite fit" in report.metrics["ici"].undefined and "Calibration" in text_of(report)


@pytest.mark.parametrize("weight", [None, "w"])
def test_net_benefit_follows_its_definition(weight):
    frame = risks().round(2).assign(w=np.linspace(0.5, 3, 3000))
    other = frame.assign(y_score=frame.y_score.to_numpy()[::-1])
    report = reportgen.build(frame, net_benefit="0.1,0.05", weight=weight, baseline=other)
    for row in report.net_benefit:
        worth = np.where(frame.y_true, 1, -row.risk / (1 - row.risk))
        own, theirs, of_all = (
            np.average(worth * treated, weights=weight and frame.w)
            for treated in (frame.y_score >= row.risk, other.y_score >= row.risk, True)
        )
        assert (row.model.value, row.treat_all, row.over_treat_all.value) == pytest.approx((own, of_all, own - of_all))
        assert report.comparison.risks.net_benefit[row.label].value == pytest.approx(own - theirs)
        assert row.model.low < own < row.model.high
    assert [row.label for row in report.net_benefit] == ["0.05", "0.1"]


def test_copies_of_a_row_in_one_cluster_narrow_nothing():
    frame = risks(1500, lambda x: x + 0.5)
    copied = pd.concat([frame] * 4).assign(patient=np.tile(np.arange(1500), 4))
    once, clustered = (
        reportgen.build(data, threshold="none", bands=3, **more)
        for data, more in ((frame, {}), (copied, {"cluster": "patient"}))
    )

    def widths(report):
        estimates = [report.metrics["ici"], report.net_benefit[1].model, report.bands[1].metrics["oe_ratio"]]
        curve = report.curves.smooth_calibration
        return [each.high - each.low for each in estimates] + [np.median(np.subtract(curve.high, curve.low))]

    assert widths(clustered) == pytest.approx(widths(once), rel=0.15)
    assert clustered.bands[1].p_value == pytest.approx(once.bands[1].p_value, abs=0.01)


@pytest.mark.slow
def test_a_risk_model_is_judged_by_no_cut_unless_one_is_asked_for():
    frame = binary(20_000, prevalence=0.01, separation=2.2)
    report = reportgen.build(frame, threshold="none")
    assert {"class-imbalance", "roc-flatters"} <= codes(reportgen.build(frame)) and not report.findings
    assert not (report.operating_points or report.top_rows or report.mistakes or report.not_computed)
    assert [row.risk for row in report.net_benefit] == [0.005, 0.01, 0.02, 0.05, 0.1]
    text = text_of(report)
    assert "risks add up to" in text and "How the risks are spread" in text and "Operating points" not in text
    asked = reportgen.build(frame, threshold="none", min_recall=0.9)
    assert [point.label for point in asked.operating_points] == ["best-f1", "youden", "min-recall", "assured-recall"]
    assert "Operating points" in text_of(asked)


@pytest.mark.slow
def test_both_models_share_the_charts():
    asked = {"threshold": "none", "net_benefit": [0.2, 0.4], "gate": "ici.delta.high < 0.2"}
    report = reportgen.build(binary(), baseline=binary(model=1), **asked)
    report.save("r.html")
    figures = re.findall(r"<figure.*?</figure>", Path("r.html").read_text(), re.DOTALL)
    for title in ("Calibration", "How the risks are spread", "Decision curve"):
        (figure,) = (each for each in figures if f"<b>{title}</b>" in each)
        assert "This model" in figure and "Baseline" in figure
    assert report.passed and "net_benefit_difference" in set(report.to_frame().scope)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (from_counts(5, 5, 5, 5), "needs scores"),
        (multiclass(), "needs one positive class"),
        (binary().assign(y_score=lambda frame: frame.y_score * 900), "needs probabilities"),
    ],
)
def test_net_benefit_is_refused_where_it_means_nothing(data, why):
    with pytest.raises(ReportError, match=f"--net-benefit {why}"):
        reportgen.build(data, net_benefit=0.1)
