"""Rows that come in clusters."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, binary, cli, codes, saved, values
from scipy import stats
from simulations import findings

import reportgen
from reportgen.rows import Rows
from reportgen.stats.clusters import clusters_of


def survey_data():
    i = np.arange(400)
    p = ((37 * i % 101) + 0.5) / 101
    y = (((53 * i % 97) + 0.5) / 97 < p**2).astype(int)
    return pd.DataFrame({"y_true": y, "y_score": p, "c": np.sqrt(i).astype(int)})


def recipe(influence, clusters):
    """The variance, the same for independent rows, and the degrees of freedom."""
    sums, squares = np.bincount(clusters, influence), np.bincount(clusters, influence**2)
    leverage = np.minimum(squares / squares.sum(), 0.75)
    return max(np.sum(sums**2 / (1 - leverage)), squares.sum()), squares.sum(), max(1 / np.sum(leverage**2) - 1, 4)


def test_against_the_survey_package_of_r():
    frame = survey_data()
    report, y = reportgen.build(frame, cluster="c"), frame.y_true.to_numpy()
    recall, slope = report.metrics["recall"], report.metrics["calibration_slope"]
    assert (recall.value, slope.value, report.clusters) == pytest.approx((0.87681159, 1.15235912, 20))

    def as_in_r(influence):
        return np.sqrt(20 / 19 * np.sum(np.bincount(frame.c, influence) ** 2))

    of_recall = y * ((frame.y_score >= 0.5) - recall.value) / y.sum()
    assert as_in_r(of_recall) == pytest.approx(0.02878188)
    variance, independent, degrees = recipe(of_recall, frame.c)
    size = y.sum() / (variance / independent * (stats.t.ppf(0.975, degrees) / stats.norm.ppf(0.975)) ** 2)
    z_squared = stats.norm.ppf(0.975) ** 2
    ends = np.roots([size + z_squared, -2 * size * recall.value - z_squared, size * recall.value**2])
    assert (recall.high, recall.low) == pytest.approx(tuple(ends), abs=1e-5)

    x = np.column_stack([np.ones(400), np.log(frame.y_score / (1 - frame.y_score))])
    coefficients = np.zeros(2)
    for _ in range(30):
        fitted = 1 / (1 + np.exp(-x @ coefficients))
        inverse = np.linalg.inv(x.T * (fitted * (1 - fitted)) @ x)
        coefficients += inverse @ x.T @ (y - fitted)
    of_slope = x @ inverse[1] * (y - fitted)
    assert as_in_r(of_slope) == pytest.approx(0.19137874, abs=1e-6)
    assert slope.standard_error == pytest.approx(np.sqrt(recipe(of_slope, frame.c)[0]))


def test_rows_that_never_vary_count_as_one_to_a_cluster():
    clusters = clusters_of(Rows(np.zeros(140), clusters=np.arange(140) // 7))
    assert clusters.effect(np.zeros(140)).ratio == 7


@pytest.mark.parametrize("make", KINDS.values())
def test_rounding_does_not_choose_a_perfect_figures_interval(make):
    weights = np.random.default_rng(0).lognormal(0, 0.7, 300)
    frame = make(300, separation=25).assign(c=np.arange(300) // 6, w=weights)
    shuffled = frame.sample(frac=1, random_state=0).assign(w=lambda f: 1.1 * f.w)
    first, second = (reportgen.build(each, cluster="c", weight="w") for each in (frame, shuffled))
    assert first.value("accuracy") == 1
    for own, other in zip((first, *first.classes), (second, *second.classes), strict=True):
        for name, found in own.metrics.items():
            assert (other.metrics[name].low, other.metrics[name].high) == pytest.approx((found.low, found.high)), name


def widths(report):
    parts = (report, *report.classes, *report.slices, *report.operating_points)
    sets = [*(part.metrics for part in parts), report.comparison.differences]
    sets += [each.differences for each in report.comparison.classes]
    sets += [{gap.label: gap.estimate for gap in report.disparities}]
    found = {(n, name): e.high - e.low for n, each in enumerate(sets) for name, e in each.items() if e.low is not None}
    bins = (each for curve in report.curves.calibration.values() for each in curve)
    return found, np.mean([each.high - each.low for each in bins])


@pytest.mark.parametrize("make", KINDS.values())
@pytest.mark.slow
def test_copies_add_no_certainty_anywhere(make):
    new, old = (make(2000, model=model).assign(c=range(2000), g=list("ab") * 1000) for model in (0, 1))
    once = reportgen.build(new, baseline=old, slice="g")
    new, old = (frame.loc[frame.index.repeat(6)] for frame in (new, old))
    copied = reportgen.build(new, baseline=old, slice="g", cluster="c")
    any_curve = {"ici": None}  # the smooth curve gets more knots as the events grow
    assert values(copied.metrics) | any_curve == pytest.approx(values(once.metrics) | any_curve)
    assert copied.clusters == 2000 and copied.independent_rows == pytest.approx(2000, rel=0.05)
    (expected, expected_bins), (found, bins) = widths(once), widths(copied)
    ratios = {key: found[key] / width for key, width in expected.items() if width > 1e-9}
    assert {key: ratio for key, ratio in ratios.items() if not 0.9 < ratio < 1.5} == {}
    assert np.median(list(ratios.values())) == pytest.approx(1, abs=0.03) and bins == pytest.approx(
        expected_bins, rel=0.15
    )


@pytest.mark.slow
def test_clusters_end_false_gaps_between_groups():
    alarms = {told: findings.rate(findings.clustered_groups(told), "slice-gap", runs=25) for told in (False, True)}
    assert alarms[False] > 0.3 and alarms[True] <= 0.08


def test_a_group_of_one_cluster_is_not_called_worse():
    frame = binary(1200).assign(c=np.arange(1200) // 60, y_pred=lambda f: f.y_true.where(f.c > 0, 0))
    assert "slice-gap" in codes(reportgen.build(frame, slice="c", slice_bins=0))
    report = reportgen.build(frame, slice="c", slice_bins=0, cluster="c")
    assert not report.slice_gaps and report.slices[1].metrics["recall"].low < 0.3


@pytest.mark.slow
def test_a_leaderboard_is_tested_by_cluster():
    for model, separation in enumerate((1.6, 1.4)):
        frame = binary(150, separation=separation, model=model).assign(c=range(150))
        saved(frame.loc[frame.index.repeat(30)], f"runs/{model}.csv")
    standings = []
    for options in ([], ["--cluster", "c"]):
        cli("batch", "runs", "-o", "site", "--rank-by", "brier", *options)
        standings.append(json.loads(Path("site/index.json").read_text())["models"][1]["standing"])
    assert standings == ["behind", "indistinguishable"]
