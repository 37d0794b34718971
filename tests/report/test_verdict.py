"""Is the first line true, and is its advice safe?"""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, codes, from_counts
from simulations import findings

import reportgen
from reportgen.report.findings.rules import rules

RISK = binary(6000, 0.04, 1.3)  # exactly calibrated, with a ROC AUC of 0.82
SOUND = binary(2000, 0.5, 2)


def finding(report, code):
    return next(each for each in report.findings if each.code == code)


def table(*cells):
    """From (times, column values...) under the first cell's names."""
    names, *rows = cells
    return pd.DataFrame([row[1:] for row in rows], columns=names).loc[np.repeat(range(len(rows)), [r[0] for r in rows])]


def test_a_calibrated_risk_model_is_judged_by_its_scores():
    report = reportgen.build(RISK.assign(y_score=RISK.y_score.clip(upper=0.49)), fail_on="critical")
    assert report.passed and report.verdict.headline.startswith("The scores beat guessing")
    assert {"assumed-threshold", "class-imbalance"} <= codes(report) and "class-never-predicted" not in codes(report)
    assert report.headline[:2] == ["average_precision", "roc_auc"] and report.value("recall") == 0
    assert "never predicts '1'" in finding(report, "assumed-threshold").message


def test_a_chosen_cut_is_judged():
    frame = RISK.assign(y_score=RISK.y_score.clip(upper=0.49))
    for report in (reportgen.build(frame, threshold=0.5), reportgen.build(frame.assign(y_pred=0))):
        assert report.verdict.level == "unsound" and "assumed-threshold" not in codes(report)
        assert "class weights" not in " ".join(each.advice for each in report.findings)


@pytest.mark.parametrize("baseline", [None, binary(2000, 0.5, 1, model=1)])
def test_a_failed_gate_leads(baseline):
    verdict = reportgen.build(SOUND, gate=["recall >= 0.99", "f1 > 0.1"], baseline=baseline).verdict
    assert (verdict.headline, verdict.level) == ("Failed a gate: recall is 82.6%, and the limit is 99%", "caution")
    assert verdict.judgement == "Clearly better than guessing, with no warnings"


def test_the_comparison_leads_but_hides_no_critical_finding():
    assert reportgen.build(SOUND, baseline=binary(2000, 0.5, 1, model=1)).verdict.headline.startswith("Better than the")
    verdict = reportgen.build(SOUND.assign(y_pred=0), baseline=binary(2000, 0.5, 1, model=1).assign(y_pred=0)).verdict
    assert verdict.level == "unsound" and "not shown to be fit" in verdict.headline


def test_a_tiny_edge_is_called_so():
    assert (
        reportgen.build(from_counts(50_600, 49_400, 49_400, 50_600)).verdict.headline == "Barely better than guessing"
    )


@pytest.mark.parametrize(("lost", "severity"), [(40, "note"), (400, "warning")])
def test_a_regression_must_matter(lost, severity):
    old, new = (from_counts(40_000 - fewer, 10_000, 10_000 + fewer, 40_000) for fewer in (0, lost))
    report = reportgen.build(new, baseline=old, positive="sick")
    assert finding(report, "regression").severity == severity and report.comparison.verdict == "worse"
    assert ("too little to matter" in report.verdict.headline) == (severity == "note")
    assert "0.800 to 0.800" not in finding(report, "regression").message


@pytest.mark.parametrize(("found", "severity"), [(67_000, "note"), (64_000, "warning")])
def test_a_gap_must_matter(found, severity):
    sides = {"a": from_counts(found, 100, 100_000 - found, 900), "b": from_counts(68_400, 100, 31_600, 900)}
    frame = pd.concat(pd.DataFrame(rows).assign(g=name) for name, rows in sides.items())
    assert finding(reportgen.build(frame, slice="g", positive="sick"), "slice-gap").severity == severity


def test_base_rates_alone_are_one_trade_off():
    frame = pd.concat([binary(4000, 0.5).assign(g="high"), binary(4000, 0.15, seed=1).assign(g="low")])
    report = reportgen.build(frame, slice="g")
    gap = finding(report, "slice-gap")
    assert "trade one kind of error" in gap.title and "base rate" in gap.message
    assert len(report.slice_gaps) == 2 and "slice-miscalibrated" not in codes(report)


def test_a_group_of_four_sets_no_gap():
    frame = SOUND.assign(g=list("ab") * 1000)
    tiny = pd.DataFrame({"y_true": [1, 1, 0, 0], "y_score": 0.1, "g": "tiny"})
    with_tiny, without = (reportgen.build(data, slice="g").disparities for data in (pd.concat([frame, tiny]), frame))
    assert [gap.estimate for gap in with_tiny] == [gap.estimate for gap in without]
    assert all(gap.left_out == ["g=tiny"] for gap in with_tiny)


@pytest.mark.parametrize("positive", [0, 1])
def test_more_events_than_expected(positive):
    frame = binary(60_000, 0.05, 1.3).assign(y_score=lambda f: f.y_score * 0.87)
    frame = frame if positive else frame.assign(y_true=1 - frame.y_true, y_score=1 - frame.y_score)
    message = finding(reportgen.build(frame), "miscalibrated").message
    assert f"3,000 '{positive}' where 2,6" in message


def test_sites_that_err_in_opposite_ways():
    north, south = (binary(3000, 0.2, seed=seed) for seed in (0, 1))
    frame = pd.concat(
        [north.assign(y_score=north.y_score * 0.7, g="n"), south.assign(y_score=south.y_score**0.7, g="s")]
    )
    assert set(finding(reportgen.build(frame, slice="g"), "slice-miscalibrated").parts) == {"g=n", "g=s"}


def test_one_class_of_three_is_overstated():
    rows = [(times, truth, *scores, 0.35) for scores, order in (((0.6, 0.05), "abc"), ((0.05, 0.6), "bac"))
            for times, truth in zip((600, 350, 50), order, strict=True)]  # fmt: skip
    report = reportgen.build(table(["y_true", "p_a", "p_b", "p_c"], *rows))
    assert report.value("ece") < 1e-9 and "100 'c' where 700" in finding(report, "miscalibrated").message


@pytest.mark.parametrize("code", ["miscalibrated", "slice-miscalibrated"])
@pytest.mark.slow
def test_false_alarms_and_power(code):
    """A quick part of `make coverage`."""
    silent, firing = next(pair for (each, _), pair in findings.SCENARIOS.items() if each == code)
    assert findings.rate(silent, code, runs=30) <= 0.1 and findings.rate(firing, code, runs=10) >= 0.7


def test_the_simulations_name_real_findings():
    assert {code for code, _ in findings.SCENARIOS} <= {rule.code for rule in rules()}


def two_groups(first, second):
    return pd.concat(
        pd.DataFrame(from_counts(*counts)).assign(g=name) for name, counts in zip("ab", (first, second), strict=True)
    )


def test_a_collapse_in_one_group_is_no_trade_off():
    report = reportgen.build(two_groups((2700, 350, 300, 6650), (600, 245, 2400, 6755)), slice="g", positive="sick")
    assert (
        "does worse" in finding(report, "slice-gap").title
        and "'g=b' has recall" in finding(report, "slice-gap").message
    )


def test_a_trade_off_is_not_blamed_on_equal_base_rates():
    report = reportgen.build(two_groups((900, 400, 100, 600), (600, 100, 400, 900)), slice="g", positive="sick")
    assert "does not explain" in finding(report, "slice-gap").advice


def test_a_group_in_which_nobody_is_found_matters():
    report = reportgen.build(two_groups((240, 0, 2760, 7000), (0, 0, 3000, 7000)), slice="g", positive="sick")
    assert finding(report, "slice-gap").severity == "warning"


def test_a_mix_of_harder_classes_is_only_a_note():
    recalls, mixes = {"x": 0.95, "y": 0.7, "z": 0.7}, {"a": (6000, 2000, 2000), "b": (2000, 4000, 4000)}
    rows = [
        (round(size * share), group, label, said)
        for group, sizes in mixes.items()
        for (label, recall), size in zip(recalls.items(), sizes, strict=True)
        for share, said in ((recall, label), (1 - recall, "y" if label == "x" else "x"))
    ]
    gap = finding(reportgen.build(table(["g", "y_true", "y_pred"], *rows), slice="g"), "slice-gap")
    assert gap.severity == "note" and "would get 75%" in gap.message


def test_groups_that_are_off_alike_need_one_recalibration():
    frame = binary(200_000).assign(
        g=list("ab") * 100_000, y_score=lambda f: f.y_score * np.where(f.g == "a", 0.5, 0.52)
    )
    report = reportgen.build(frame, slice="g")
    assert any(gap.group for gap in report.calibration_gaps) and "slice-miscalibrated" not in codes(report)


def test_a_baseline_that_shares_no_metric_is_not_called_alike():
    labels = {"y_true": SOUND.y_true, "y_pred": SOUND.index % 2}
    verdict = reportgen.build(SOUND.assign(y_score=SOUND.y_score * 100), baseline=labels).verdict
    assert verdict.level == "caution" and "could not be tested" in verdict.headline


def test_recalibrating_is_no_regression_at_a_cut_that_nobody_chose():
    odds = RISK.y_score / (1 - RISK.y_score) * 12
    report = reportgen.build(RISK, baseline=RISK.assign(y_score=odds / (1 + odds)))
    assert report.comparison.verdict == "better" and "f1" not in report.comparison.tested


def test_few_but_sure_alarms_are_not_barely_better():
    assert "barely-better-than-chance" not in codes(reportgen.build(from_counts(160, 8, 1840, 98_000)))


def test_inverted_labels_beside_good_scores_are_critical():
    assert reportgen.build(SOUND.assign(y_pred=(SOUND.y_score < 0.5).astype(int))).verdict.level == "unsound"


def test_a_half_is_a_fair_cut_for_weak_balanced_scores():
    assert "assumed-threshold" not in codes(reportgen.build(binary(6000, 0.5, 0.25)))


def test_a_slight_edge_over_folds_may_be_luck():
    frame = pd.DataFrame(from_counts(268, 232, 232, 268))
    assert "no-better-than-chance" not in codes(reportgen.build(frame))
    verdict = reportgen.build(frame.assign(fold=frame.index % 5)).verdict
    assert verdict.level == "unsound" and "across folds" in verdict.headline
