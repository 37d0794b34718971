"""A few rows show nothing beyond chance, unless their test is exact."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import amounts, binary, codes, multiclass
from scipy.stats import binomtest

import reportgen


def with_tiny_groups(frame, size):
    return frame.assign(g=[f"s{row // size}" if row < 10 * size else "big" for row in range(len(frame))])


def rated(model):
    truth, random = np.arange(400) % 4, np.random.default_rng(model)
    return pd.DataFrame(
        {"y_true": truth, "y_pred": np.where(random.random(400) < 0.6, truth, random.integers(0, 4, 400))}
    )


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize(("made", "options"), [(amounts, {}), (rated, {}), (rated, {"ordered": True})])
def test_equal_models_differ_in_no_tiny_group(made, options, size):
    report = reportgen.build(with_tiny_groups(made(model=0), size), baseline=made(model=1), slice="g", **options)
    assert not report.comparison.parts_worse and not report.comparison.parts_better
    for group in (group for group in report.comparison.groups if group.rows == size):
        assert not group.worse and not group.better
        assert all(found.low is None for name, found in group.differences.items() if name != "accuracy")


def test_a_last_period_of_one_row_is_not_worse():
    frame = amounts().assign(month=["2024-01"] * 200 + ["2024-02"] * 199 + ["2024-03"])
    report = reportgen.build(
        frame.assign(y_pred=frame.y_pred + 30 * (frame.index == 399)), baseline=frame, time="month"
    )
    assert report.comparison.verdict == "indistinguishable" and not report.parts_at_chance


def test_an_exact_test_is_heard_in_a_small_group():
    old = with_tiny_groups(rated(0).assign(y_pred=lambda frame: frame.y_true), 20)
    report = reportgen.build(old.assign(y_pred=(old.y_true + (old.g == "s0")) % 4), baseline=old, slice="g")
    (group,) = (group for group in report.comparison.groups if group.worse)
    assert group.differences["accuracy"].p_value == pytest.approx(binomtest(0, 20).pvalue)
    assert "g=s0" in [gap.label for gap in report.comparison.parts_worse]


@pytest.mark.parametrize(("rows", "verdict"), [(3, "indistinguishable"), (40, "worse")])
def test_rows_that_all_change_alike_must_be_enough(rows, verdict):
    truth = np.arange(rows) + 0.5
    new, old = ({"y_true": truth, "y_pred": truth + error} for error in (2, 1))
    assert reportgen.build(new, baseline=old, task="regression").comparison.verdict == verdict


def test_two_events_in_a_group_show_no_change_in_its_ranking():
    old = binary(600).sort_values("y_true", ascending=False, ignore_index=True)
    old["g"] = np.where((old.index < 2) | (old.index >= 540), "few", "many")
    lower, higher = (old.y_score[540:].quantile(share) for share in (0.6, 0.9))
    new, old = (old.assign(y_score=old.y_score.mask(old.index < 2, score)) for score in (lower, higher))
    report = reportgen.build(new, baseline=old, slice="g", threshold="none")
    found = report.comparison.groups[0].differences["roc_auc"]
    assert found.value == pytest.approx(-0.3) and found.high > 0 and not report.comparison.parts_worse


def test_a_rare_class_fails_no_gate_by_chance():
    for seed in range(6):
        new, old = (
            multiclass(classes=list("abcdef"), shares=[0.48, 0.48, *[0.01] * 4], seed=seed, model=model)
            for model in (0, 1)
        )
        report = reportgen.build(new, baseline=old, gate="roc_auc[*].delta.high >= 0")
        assert report.passed and not report.comparison.parts_worse


def test_a_tiny_group_is_not_at_chance():
    frame = with_tiny_groups(multiclass(separation=2), 10)
    columns, first = ["p_ant", "p_bee", "p_cat"], frame.index < 10
    frame.loc[first, columns] = (1 - pd.get_dummies(frame.y_true)[first].to_numpy(float)) / 2
    assert not reportgen.build(frame, slice="g").parts_at_chance
    assert reportgen.build(frame, slice="g", limits={"small_group": 10}).parts_at_chance


def test_no_shift_is_warned_of_beside_an_interval_from_zero():
    frame = (amounts(300, seed=1) + 4).assign(w=np.random.default_rng(1).lognormal(0, 1.5, 300))
    report = reportgen.build(frame, reference=amounts(300, seed=99), weight="w")
    shift = report.reference.shift
    assert shift.psi.low == 0 and shift.p_value < 0.025 and "score-drift" not in codes(report)


def test_the_last_digits_of_perfect_scores_do_not_matter():
    truth = np.arange(400) % 2
    dust = np.random.default_rng(0).uniform(1e-9, 1e-8, 400)
    new, old = ({"y_true": truth, "y_score": np.abs(truth - each)} for each in (dust / 100, dust))
    assert "too little to matter" in reportgen.build(new, baseline=old).verdict.headline


def test_every_clear_fall_of_a_worse_class_is_marked():
    old = multiclass(1500, separation=2)
    new = old.assign(p_cat=old.p_cat.sample(frac=1, random_state=0).to_numpy() / 9)
    columns = ["p_ant", "p_bee", "p_cat"]
    new[columns] = new[columns].div(new[columns].sum(axis=1), axis=0)
    reportgen.build(new, baseline=old, output="r.html")
    table = Path("r.html").read_text().partition("Changes by class")[2].partition("</table>")[0]
    (row,) = (row for row in table.split("<tr") if ">cat<" in row)
    recall, *_, roc_auc = re.findall(r'<td class="(\w*)"', row)
    assert recall == roc_auc == "worse"
