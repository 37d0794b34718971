import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from helpers import KINDS, binary, codes, same, values
from sklearn import metrics as sk

import reportgen


def with_groups(frame, seed=0):
    random = np.random.default_rng(seed + 1000)
    return frame.assign(sex=random.choice(["F", "M"], len(frame)), site=random.choice(list("abc"), len(frame)))


def sizes(report):
    return {group.label: group.rows for group in report.slices}


@pytest.mark.parametrize("make", KINDS.values())
def test_a_group_equals_its_rows_evaluated_alone(make):
    frame = with_groups(make(900))
    groups = {group.label: group for group in reportgen.build(frame, slice="sex+site").slices}
    for (sex, site), rows in frame.groupby(["sex", "site"]):
        group, alone = groups.pop(f"sex={sex}+site={site}"), reportgen.build(rows)
        assert group.rows == len(rows) and values(group.metrics) == same(alone.metrics)
        assert group.metrics["f1_macro"] == alone.metrics["f1_macro"]
    assert not groups


@pytest.mark.parametrize("weighted", [False, True])
def test_against_fairlearn(weighted):
    frame = with_groups(binary(1200)).assign(w=np.linspace(0.5, 2, 1200) if weighted else 1.0)
    report = reportgen.build(frame, slice="site", threshold=0.4, weight="w" if weighted else None)
    labels, more = (frame.y_true, frame.y_score >= 0.4), {"sensitive_features": frame.site, "sample_weight": frame.w}
    assert {gap.label: gap.estimate.value for gap in report.disparities} == pytest.approx(
        {
            "demographic_parity": fair.demographic_parity_difference(*labels, **more),
            "equal_opportunity": fair.equal_opportunity_difference(*labels, **more),
            "equalised_odds": fair.equalized_odds_difference(*labels, **more),
            "impact_ratio": fair.demographic_parity_ratio(*labels, **more),
        }
    )
    for name, metric in {"selection_rate": fair.selection_rate, "fpr": fair.false_positive_rate}.items():
        expected = fair.make_derived_metric(metric=metric, transform="group_max")(*labels, **more)
        assert max(group.metrics[name].value for group in report.slices) == pytest.approx(expected)


def test_a_real_gap_is_found_in_the_worse_group():
    frame = pd.concat([binary(1500, separation=2.5).assign(site="a"), binary(500, separation=0.8).assign(site="b")])
    report = reportgen.build(frame, slice="site")
    assert "slice-gap" in codes(report) and {gap.group for gap in report.slice_gaps} == {"site=b"}


@pytest.mark.slow
def test_groups_that_differ_only_by_chance_rarely_raise_a_gap():
    frames = (with_groups(binary(1200, seed=seed), seed) for seed in range(60))
    assert sum("slice-gap" in codes(reportgen.build(frame, slice=["sex", "site"])) for frame in frames) <= 3


def test_missing_values_form_a_group_and_tiny_groups_are_marked():
    report = reportgen.build(binary().assign(g=["big"] * 350 + [None] * 48 + ["tiny"] * 2), slice="g")
    assert sizes(report) == {"g=big": 350, "g=tiny": 2, "g=(missing)": 48}
    assert [group.small for group in report.slices] == [False, True, False]


def test_numbers_are_cut_into_quantile_bins():
    assert sizes(reportgen.build(binary().assign(age=range(400)), slice="age", slice_bins=2)) == {
        "age=under 200": 200,
        "age=200 and over": 200,
    }


@pytest.mark.parametrize("spelling", [None, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y %H:%M"])
def test_dates_are_cut_into_periods_however_they_are_spelt(spelling):
    days = pd.date_range("2025-01-01", periods=90)
    report = reportgen.build(binary(90).assign(day=days.strftime(spelling) if spelling else days), slice="day")
    assert sizes(report) == {"day=2025-01": 31, "day=2025-02": 28, "day=2025-03": 31}


def test_ambiguous_dates_are_not_guessed():
    frame = binary(40).assign(day=["01/02/2025", "03/04/2025"] * 20)
    with pytest.raises(reportgen.ReportError, match="--date-format %d/%m/%Y or --date-format %m/%d/%Y"):
        reportgen.build(frame, slice="day")
    assert list(sizes(reportgen.build(frame, slice="day", date_format="%m/%d/%Y"))) == [
        "day=week of 2024-12-30",
        "day=week of 2025-03-03",
    ]


def test_folds_are_pooled_and_summarised():
    frame = binary().assign(fold=np.arange(400) % 5)
    report = reportgen.build(frame)
    each = [sk.roc_auc_score(rows.y_true, rows.y_score) for _, rows in frame.groupby("fold")]
    spread = report.fold_spread["roc_auc"]
    assert [fold.metrics["roc_auc"].value for fold in report.folds] == pytest.approx(each)
    assert (spread.mean, spread.standard_deviation) == pytest.approx((np.mean(each), np.std(each, ddof=1)))
    assert values(report.metrics) == same(reportgen.build(binary()).metrics)
