"""Prevalence, costs, budgets and the thresholds that keep a promise."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, cli, codes, saved
from scipy.special import expit, logit
from scipy.stats import binomtest, ttest_rel
from simulations import promises

import reportgen

ASKED = {"min_recall": 0.8, "min_precision": 0.2, "max_fpr": 0.05, "budget": 40, "net_benefit": [0.1, 0.4]}


def priced(rows=1000, seed=0, **more):
    random = np.random.default_rng(seed)
    return binary(rows, seed=seed, **more).assign(
        amount=random.lognormal(3, 1, rows),
        w=random.uniform(0.5, 2, rows),
        site=random.choice(list("ab"), rows),
        family=random.integers(0, 200, rows),
    )


def near(value):
    return pytest.approx(value, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(
    "more", [{"cost_fn": 30}, {"cost_fn": "amount", "weight": "w", "cluster": "family"}], ids=["plain", "uneven"]
)
@pytest.mark.parametrize("seed", range(2))
def test_prevalence_equals_the_matching_weights(seed, more):
    frame = priced(seed=seed, decimals=[None, 2][seed]).assign(old=binary(1000, seed=seed, model=1).y_score)
    own = frame.w if "weight" in more else np.ones(len(frame))
    share = np.average(frame.y_true, weights=own)
    frame["matching"] = own * np.where(frame.y_true, 0.03 / share, 0.97 / (1 - share))
    asked = ASKED | more | {"cost_fp": 2, "slice": "site", "baseline_score": "old", "threshold": 0.4}
    stated = reportgen.build(frame, prevalence=0.03, **asked)
    weighted, plain = reportgen.build(frame, **asked | {"weight": "matching"}), reportgen.build(frame, **asked)

    pairs = zip(stated.operating_points + stated.top_rows, weighted.operating_points + weighted.top_rows, strict=True)
    for ours, theirs in pairs:
        if ours.label != "assured-precision":  # a stated prevalence adds no doubt, and one from weights does
            assert (ours.label, ours.threshold, ours.cost) == (theirs.label, theirs.threshold, near(theirs.cost))
            if ours.counts:
                assert ours.metrics["deployed_precision"].value == near(theirs.metrics["precision"].value)
    for ours, theirs in zip([stated, *stated.slices], [weighted, *weighted.slices], strict=True):
        for name in ("precision", "f1", "log_loss"):
            assert ours.metrics[f"deployed_{name}"].value == near(theirs.metrics[name].value)
        assert ours.metrics["deployed_log_loss"].trivial == near(theirs.metrics["log_loss"].trivial)
        assert ours.metrics["cost"].value == near(theirs.metrics["cost"].value)
    for ours, theirs in zip(stated.net_benefit, weighted.net_benefit, strict=True):
        gains = (each.comparison.risks.net_benefit[ours.label] for each in (stated, weighted))
        for first, second in ((ours.model, theirs.model), (ours.over_treat_all, theirs.over_treat_all), gains):
            assert first.value == near(second.value)
            assert (first.low, first.high) == pytest.approx((second.low, second.high), abs=1e-3)
    assert stated.curves.decision.model == near(weighted.curves.decision.model)
    assert stated.comparison.risks.curves.decision.model == near(weighted.comparison.risks.curves.decision.model)
    assert all(stated.metrics[name] == result for name, result in plain.metrics.items() if name != "cost")


def test_a_cost_is_needed_only_where_its_error_can_happen():
    frame = priced()
    frame = frame.assign(miss=frame.amount.where(frame.y_true == 1), alarm=frame.amount.where(frame.y_true == 0))
    frame["day"] = pd.date_range("2024-01-01", periods=len(frame))
    frame.loc[::50, ["y_true", "miss", "alarm"]] = np.nan
    report, known = reportgen.build(frame, cost_fp="alarm", cost_fn="miss", time="day"), frame.dropna(subset="y_true")
    assert report.value("cost") == near((known.amount * ((known.y_score >= 0.5) != known.y_true)).mean())


def case_control():
    """Every event and 3% of the other rows, with the true risks, and the share of events before sampling."""
    draw = np.random.default_rng(0)
    risks = expit(1.8 * draw.normal(size=100_000) - 5)
    people = pd.DataFrame({"y_true": (draw.random(len(risks)) < risks) * 1, "y_score": risks})
    sample = people[(people.y_true == 1) | (draw.random(len(risks)) < 0.03)].reset_index(drop=True)
    return sample.assign(site=draw.choice(["a", "b"], len(sample))), people.y_true.mean()


def test_a_model_that_was_recalibrated_for_deployment_beats_the_one_that_suits_the_sample():
    sample, prevalence = case_control()
    sample["old"] = expit(logit(sample.y_score) - np.log(0.03))
    options = {"prevalence": prevalence, "threshold": "none", "fail_on": "warning"}
    report = reportgen.build(sample, score="y_score", baseline_score="old", **options)
    assert (report.comparison.better, report.comparison.worse, report.passed) == (["deployed_log_loss"], [], True)
    assert "worse" not in str(report).lower()
    assert reportgen.build(sample, score="old", baseline_score="y_score", **options).comparison.verdict == "worse"


def test_two_ways_of_sampling_are_no_drift():
    sample = binary(3000, 0.5).assign(day=np.resize(pd.date_range("2025-01-01", periods=4, freq="MS"), 3000))
    reference = binary(9000, 0.5, seed=1)
    reference = reference[(reference.y_true == 0) | (reference.index % 20 == 0)]
    options = {"reference": reference, "time": "day", "threshold": 0.5, "gate": "psi < 0.1"}
    assert "score-drift" in codes(reportgen.build(sample, **options))
    report = reportgen.build(sample, prevalence=0.05, **options)
    assert report.passed and "score-drift" not in codes(report)
    moved = sample.assign(y_score=expit(logit(sample.y_score) + 2))
    assert "score-drift" in codes(reportgen.build(moved, prevalence=0.05, **options))


def test_a_named_threshold_also_serves_what_is_accepted_unseen():
    report = reportgen.build(binary(2000), min_recall=0.9, threshold="assured-recall", max_error=0.1)
    assert report.threshold_choice.label == "assured-recall" and report.auto_accept.share.value > 0


def test_a_leaderboard_says_when_an_assumed_cut_decides_it():
    models = {name: binary(1000, separation=skill) for name, skill in {"weak": 1, "strong": 2}.items()}
    options = {"cost_fp": 1, "cost_fn": 5, "rank_by": "cost"}
    assert "assumed 0.5" in " ".join(str(reportgen.compare(models, **options)).split())
    assert "assumed" not in str(reportgen.compare(models, threshold="min-cost", **options))
    assert "assumed" not in str(reportgen.compare(models))


def test_risks_that_are_right_in_deployment_get_no_warning():
    sample, prevalence = case_control()
    sample["day"] = pd.date_range("2024-01-01", periods=len(sample), freq="h")
    asked = {"threshold": "none", "bands": 5, "slice": "site", "time": "day", "output": "r.html"}
    report = reportgen.build(sample, prevalence=prevalence, **asked)
    assert report.verdict.level == "sound" and report.value("oe_ratio") > 4
    assert report.deployed_calibration["oe_ratio"].value == pytest.approx(1, abs=0.1)
    assert "The headline metrics are the sample's." in " ".join(str(report).split())
    gated = reportgen.build(sample, prevalence=prevalence, gate="oe_ratio <= 1.1")
    assert "ratio of observed to expected of the sample is" in gated.verdict.headline


@pytest.mark.parametrize("runs", [1, 2])
def test_risks_that_suit_only_the_sample_are_warned_of(runs):
    sample, prevalence = case_control()
    sample["y_score"] = expit(logit(sample.y_score) - np.log(0.03))
    assert "miscalibrated" not in codes(reportgen.build(sample, threshold="none"))
    stacked = pd.concat(
        [sample.assign(id=sample.index, seed=run, y_score=sample.y_score**1.01**run) for run in range(runs)]
    )
    report = reportgen.build(stacked, prevalence=prevalence, threshold="none", repeat="seed" if runs > 1 else None)
    assert "in deployment there would be 9" in report.verdict.headline and "--weight" not in report.findings[0].advice


def test_calibration_and_selection_equal_those_of_the_matching_weights():
    frame = binary(3000).assign(sex=list("fm") * 1500)
    frame["y_score"] = expit(logit(frame.y_score) + (frame.sex == "f") * np.where(frame.y_true, 0.6, -1.5))
    frame["matching"] = np.where(frame.y_true, 0.02 / frame.y_true.mean(), 0.98 / (1 - frame.y_true.mean()))
    asked = {"protected": "sex", "favourable": "1", "threshold": 0.5, "bands": 4}
    stated = reportgen.build(frame, prevalence=0.02, output="r.html", **asked)
    weighted = reportgen.build(frame, weight="matching", **asked)

    def figures(report):
        return [
            *(figure for gap in report.calibration_gaps for figure in (gap.ratio, gap.p_value)),
            *(report.judged_calibration[name].high for name in ("oe_ratio", "calibration_slope", "ece")),
            *(band.metrics["oe_ratio"].value for band in report.bands),
            *(group.metrics["impact_ratio"].low for group in report.adverse_impact[0].groups),
            *(gap.estimate.value for gap in report.disparities),
        ]

    assert figures(stated) == pytest.approx(figures(weighted))
    selected = ((frame.y_score >= 0.5) * frame.matching).groupby(frame.sex).sum() / frame.groupby("sex").matching.sum()
    assert stated.adverse_impact[0].lowest.ratio == pytest.approx(selected.f / selected.m)
    assert {"miscalibrated", "slice-miscalibrated", "adverse-impact"} <= set(codes(stated))


def test_deployed_precision_is_gated_and_stands_beside_precision():
    saved(priced(), "p.csv")
    gate = ["--gate", "deployed_precision >= 0.2"]
    said = cli("build", "p.csv", "--prevalence", 0.01, "--slice", "site", *gate, "-o", "r.md", "-o", "r.html", status=1)
    for text in (said, Path("r.md").read_text(), Path("r.html").read_text()):
        assert "At a prevalence of 1%, precision would be" in text and "Precision in deployment" in text


def test_a_prevalence_needs_both_classes():
    report = reportgen.build(priced().query("y_true == 0"), classes="0,1", prevalence=0.1, cost_fp=1, cost_fn=2)
    report.save("r.html")
    assert report.value("deployed_precision") is report.value("cost") is None


def test_costs_from_a_column_are_a_metric_like_any_other():
    frame = priced().assign(old=binary(1000, model=1).y_score)

    def costs(scores, cut=0.3):
        return np.where(frame.y_true, frame.amount * (scores < cut), 5 * (scores >= cut))

    options = {"threshold": 0.3, "cost_fp": 5, "cost_fn": "amount", "baseline_score": "old", "slice": "site"}
    report = reportgen.build(frame, gate="cost.high <= 1", **options)
    assert report.value("cost") == near(costs(frame.y_score).mean()) and not report.passed
    assert report.slices[0].metrics["cost"].value == near(costs(frame.y_score)[frame.site == "a"].mean())
    assert report.comparison.differences["cost"].p_value == near(ttest_rel(*map(costs, (frame.y_score, frame.old)))[1])
    in_a = frame.site == "a"
    change = next(group for group in report.comparison.groups if group.label == "site=a").differences["cost"]
    assert change.value == near((costs(frame.y_score) - costs(frame.old))[in_a].mean())
    as_arrays = reportgen.build(
        y_true=frame.y_true, y_score=frame.y_score, threshold=0.3, cost_fp=5, cost_fn=frame.amount
    )
    assert as_arrays.value("cost") == report.value("cost")
    assert reportgen.build(y_true=frame.y_true, y_score=frame.y_score, cost_fp=5, cost_fn=9).value("cost") > 0
    lowest = min(frame.y_score, key=lambda cut: costs(frame.y_score, cut).sum())
    assert report.point("min-cost").threshold == lowest
    assert report.point("min-cost").cost == near(costs(frame.y_score, lowest).sum())
    at_best = reportgen.build(frame, **options | {"threshold": "min-cost"})
    assert at_best.comparison.baseline_metrics["cost"].value == near(min(costs(frame.old, t).mean() for t in frame.old))


def test_the_cheapest_model_leads_and_a_costly_one_is_warned_of():
    models = {"blunt": priced(), "sharp": priced(separation=3)}
    board = reportgen.compare(models, cost_fp=5, cost_fn="amount", rank_by="cost")
    assert board.ranked[0].label == "sharp"
    assert "costly-decisions" in codes(reportgen.build(priced(), threshold=0.9, cost_fp=1, cost_fn=50))
    assert "costly-decisions" not in codes(reportgen.build(priced(), threshold=0.3, cost_fp=1, cost_fn=2))


@pytest.mark.parametrize("decimals", [None, 2])
def test_an_assured_point_is_the_most_generous_whose_interval_meets_the_target(decimals):
    frame = priced(decimals=decimals)
    report = reportgen.build(frame, min_recall=0.9, min_precision=0.7, max_fpr=0.1)
    positives, negatives = (frame.y_score[frame.y_true == side].to_numpy() for side in (1, 0))
    holding = {"recall": [], "precision": [], "fpr": []}
    for cut in set(positives):
        tp, fp = int((positives >= cut).sum()), int((negatives >= cut).sum())
        recall, precision, fpr = (
            binomtest(*each).proportion_ci(method="wilson") for each in ((tp, 300), (tp, tp + fp), (fp, 700))
        )
        for name, holds in zip(holding, (recall.low >= 0.9, precision.low >= 0.7, fpr.high <= 0.1), strict=True):
            holding[name] += [cut] * bool(holds)
    found = [report.point(f"assured-{name}").threshold for name in holding]
    assert found == [max(holding["recall"]), min(holding["precision"]), min(holding["fpr"])]


def test_a_named_assured_point_is_used_and_said_in_every_format():
    saved(priced(), "p.csv")
    asked = ["--min-recall", 0.9, "--threshold", "assured-recall", "--cluster", "family", "--budget", 50]
    said = cli("build", "p.csv", *asked, "-o", "r.md", "-o", "r.html", "-o", "r.json")
    report = reportgen.Report.load("r.json")
    assert report.metrics["recall"].low >= 0.9 and "optimistic-threshold" not in codes(report)
    for text in (said, Path("r.md").read_text(), Path("r.html").read_text()):
        assert f"The threshold is {report.threshold_choice.short_threshold}" in text and "A budget of 50 rows" in text


def test_the_promise_holds_on_fresh_rows():
    cells = promises.row("100 positives in 500", 60)[1:-1]
    rates = np.array([re.findall(r"[\d.]+", cell) for cell in cells], float)
    assert rates[:, 0].min() > 20 and rates[:, 1].max() < 8


def test_a_budget_is_never_exceeded():
    exact, tied = (reportgen.build(priced(decimals=places), budget=100).point("budget") for places in (None, 1))
    assert exact.counts.tp == priced().nlargest(100, "y_score").y_true.sum() == 100 - exact.counts.fp
    assert tied.counts.tp + tied.counts.fp < 100 and "only" in tied.note


def test_a_gate_that_fails_on_its_interval_says_how_many_rows_would_settle_it():
    frame = priced()
    limit = round(reportgen.build(frame).value("recall") - 0.02, 3)
    near_miss, far_miss = reportgen.build(frame, gate=[f"recall.low >= {limit}", "recall.low >= 0.99"]).gates
    times = int(re.search(r"about ([\d,]+) labelled rows", near_miss.detail)[1].replace(",", "")) / len(frame)
    for copies, passes in ((np.ceil(times), True), (np.floor(0.8 * times), False)):
        assert reportgen.build(frame.assign(n=copies), count="n", gate=near_miss.label).passed == passes
    assert "settle" not in far_miss.detail


def test_a_risk_models_net_benefit_has_recall_and_precision():
    frame = priced()
    report = reportgen.build(frame, threshold="none", net_benefit=0.2)
    treated, (row,) = frame[frame.y_score >= 0.2], report.net_benefit
    assert row.metrics["precision"].value == near(treated.y_true.mean())
    assert row.metrics["recall"].value == near(treated.y_true.sum() / 300)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"amount": -1}, {"cost_fp": 1, "cost_fn": "amount"}, "column 'amount': the cost of a miss is [-−]1"),
        ({"amount": np.nan}, {"cost_fp": "amount", "cost_fn": "amount"}, "is missing"),
        ({"amount": np.nan}, {"cost_fp": 1, "cost_fn": "amount"}, "the cost of a miss is missing"),
        ({}, {"cost_fp": 0, "cost_fn": 0}, "are both 0"),
        ({}, {"cost_fp": -1, "cost_fn": 1}, "zero or a positive number"),
        ({}, {"cost_fp": 1, "cost_fn": "amont"}, "no column 'amont'"),
        ({}, {"budget": 1001}, "more than the 1,000 rows"),
        ({}, {"min_recall": 0.999, "threshold": "assured-recall"}, "cannot assure a recall of at least 99.9%"),
        ({}, {"threshold": "budget"}, "Add --budget N"),
        ({"y_pred": 1}, {"budget": 5, "score": "none"}, "--budget needs scores"),
    ],
)
def test_bad_input_gets_a_sentence(change, options, words):
    with pytest.raises(reportgen.ReportError, match=words):
        reportgen.build(priced().assign(**change), **options)


@pytest.mark.parametrize("lost", ["immature periods", "runs"])
def test_the_rows_that_are_judged_come_to_the_prevalence(lost):
    frame, asked = priced(2000), {"prevalence": 0.02, "cost_fp": 1, "cost_fn": "amount", "budget": 30}
    if lost == "runs":
        judged = frame
        report = reportgen.build(pd.concat([frame.assign(run=run) for run in "abc"]), repeat="run", **asked)
    else:
        frame["month"] = np.repeat([f"2025-0{month}" for month in range(1, 5)], 500)
        judged = frame[:1500]
        is_known = (frame.month < "2025-04") | (frame.y_true == 1)
        report = reportgen.build(frame.assign(y_true=frame.y_true.where(is_known)), time="month", **asked)
    alone = reportgen.build(judged, **asked)
    for name in ("cost", "deployed_precision"):
        assert report.value(name) == near(alone.value(name))
    for label in ("min-cost", "budget"):
        assert report.point(label).threshold == alone.point(label).threshold
        assert report.point(label).cost == near(alone.point(label).cost)
