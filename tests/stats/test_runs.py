"""--repeat, against the recipe worked by hand and against each run's own report."""

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, binary, codes, saved
from scipy import stats
from simulations.populations import ORDINARY
from simulations.runs import called_different
from sklearn import metrics as sk

import reportgen
from reportgen import ReportError
from reportgen.analyses import Results
from reportgen.records import Curves

pytestmark = pytest.mark.slow
ROWS = 400


def stacked(runs):
    return pd.concat([run.assign(id=range(len(run)), seed=seed) for seed, run in enumerate(runs)], ignore_index=True)


def trained(count, first=0, make=binary, **more):
    return [make(model=model, **more) for model in range(first, first + count)]


@pytest.fixture(scope="module")
def runs():
    """Group b is served worse, and every run's scores are shifted in their own way."""
    group = np.where(np.arange(ROWS) % 2, "a", "b")
    both = zip(trained(3, separation=2.5), trained(3, separation=0.5), (0.8, 1, 1.3), strict=True)
    return [good.assign(g=group, y_score=good.y_score.where(group == "a", poor.y_score) ** k) for good, poor, k in both]


@pytest.fixture(scope="module")
def report(runs):
    return reportgen.build(stacked(runs).sample(frac=1, random_state=0), repeat="seed", slice="g", net_benefit=0.2)


def test_figures_are_the_means_of_the_runs(runs, report):
    def mean(metric, cut=None, rows=slice(None)):
        each = (metric(run.y_true[rows], (run.y_score if cut is None else run.y_score >= cut)[rows]) for run in runs)
        return pytest.approx(np.mean(list(each), axis=0))

    assert (report.rows, [run.label for run in report.repeats]) == (ROWS, ["0", "1", "2"])
    assert report.value("roc_auc") == mean(sk.roc_auc_score)
    assert report.value("precision") == mean(sk.precision_score, 0.5)
    assert np.reshape([cell.count for cell in report.confusion], (2, 2)) == mean(sk.confusion_matrix, 0.5)
    group = next(group for group in report.slices if group.label == "g=b")
    assert group.metrics["f1"].value == mean(sk.f1_score, 0.5, runs[0].g == "b")
    for point in (*report.operating_points, *report.top_rows[-1:]):
        assert point.metrics["f1"].value == mean(sk.f1_score, point.short_threshold), point.label
    (benefit,) = report.net_benefit
    assert benefit.model.value == mean(lambda truth, said: np.mean(said * np.where(truth, 1, -0.25)), 0.2)


def test_nothing_contradicts_the_means(report):
    positive, sweep = report.classes[1], report.curves.sweep
    assert np.trapezoid(positive.roc.y, positive.roc.x) == pytest.approx(report.value("roc_auc"), abs=2e-3)
    steps = positive.precision_recall
    assert np.diff(steps.x) @ steps.y[1:] == pytest.approx(report.value("average_precision"), abs=2e-3)
    in_use, place = report.point("in-use"), sweep.threshold.index(0.5)
    for name in ("recall", "precision", "f1"):
        assert in_use.metrics[name] == positive.metrics[name] == report.metrics[name]
        assert getattr(sweep, name)[place] == pytest.approx(report.value(name))
    assert sweep.tp[place] == in_use.counts.tp == positive.counts.tp

    figures = {group.label: {name: each.value for name, each in group.metrics.items()} for group in report.slices}
    assert report.slice_gaps
    for gap in report.slice_gaps:
        assert (gap.value, gap.others) == pytest.approx((figures["g=b"][gap.metric], figures["g=a"][gap.metric]))
    gap = next(each for each in report.disparities if each.label == "equal_opportunity")
    assert gap.estimate.value == pytest.approx(figures["g=a"]["recall"] - figures["g=b"]["recall"])


def test_every_field_has_a_meaning_over_runs():
    """A new field is the typical run's until its analysis averages it, or its option needs "one model"."""
    of_the_rows = "task positive rows effective_rows clusters independent_rows lower_is_positive confidence glossary"
    means = "metrics classes confusion curves operating_points top_rows net_benefit folds fold_spread slices repeats"
    gaps = "disparities slice_gaps calibration_gaps"
    of_the_typical_run = (
        "mistakes mistake_sample pictures auc_error_bound notes not_computed calibration smooth_calibration risks"
    )
    refused = "bands band_inversions adverse_impact scan weak_groups threshold_choice reference periods over_time"
    refused += " auto_accept recalibration favourable other_reading"
    of_the_rows += " scale deployment composition copied_share rows_in_reference"
    of_the_typical_run += " residuals"
    means += " parts_at_chance parts_behind parts_off_risk comparison deployed_calibration"
    decided = f"{of_the_rows} {means} {gaps} sweep frontier histogram decision {of_the_typical_run} {refused}"
    assert {*Results.model_fields, *Curves.model_fields} <= set(decided.split())


def by_hand(own, theirs, weights):
    """The p-value of a mean over rows, whose influences are plain."""
    means = [np.average(side, axis=1, weights=weights) for side in (own, theirs)]
    psi = [(side - mean[:, None]) * weights / weights.sum() for side, mean in zip((own, theirs), means, strict=True)]
    a = np.array([mean.var(ddof=1) / len(mean) for mean in means])
    b = sum(each.var(axis=0, ddof=1).sum() / len(each) for each in psi)
    variance = a.sum() + max(0, np.sum((psi[0].mean(axis=0) - psi[1].mean(axis=0)) ** 2) - b)
    degrees = variance**2 / np.sum(a**2 / [len(own) - 1, len(theirs) - 1])
    return stats.t(degrees, means[0].mean() - means[1].mean(), np.sqrt(variance))


def test_a_difference_follows_the_recipe_worked_by_hand():
    weights = np.random.default_rng(0).lognormal(0, 0.5, ROWS)
    sides = [[run.assign(w=weights) for run in side] for side in (trained(3), trained(4, first=3, separation=0.8))]
    found = reportgen.build(stacked(sides[0]), baseline=stacked(sides[1]), repeat="seed", weight="w").comparison
    expected = by_hand(*(np.array([(run.y_score - run.y_true) ** 2 for run in side]) for side in sides), weights)
    brier = found.differences["brier"]
    assert (brier.low, brier.high) == pytest.approx(expected.interval(0.95))
    assert brier.p_value == pytest.approx(2 * expected.sf(0))
    assert found.baseline_runs == 4 and "two recipes" in found.notes[-1]


def test_runs_that_are_all_alike_give_one_runs_intervals():
    single, repeated = reportgen.build(binary()), reportgen.build(stacked([binary()] * 3), repeat="seed")
    for name, own in single.metrics.items():
        mean = repeated.metrics[name]
        assert (mean.low, mean.value, mean.high) == pytest.approx((own.low, own.value, own.high)), name


def test_two_runs_that_agree_by_chance_are_no_surer_than_one():
    """Each misses four positives, and not the same four."""
    truth = (np.arange(100) < 40).astype(int)
    runs = [pd.DataFrame({"y_true": truth, "y_pred": truth * (np.arange(100) // 4 != run)}) for run in range(2)]
    mean = reportgen.build(stacked(runs), repeat="seed").metrics["recall"]
    one = stats.binomtest(36, 40).proportion_ci(0.95, "wilson")
    assert mean.value == 0.9 and mean.low <= one.low and mean.high >= one.high


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
def test_a_worse_recipe_is_caught_in_every_class(kind):
    own, theirs = (stacked(trained(3, first, KINDS[kind], separation=gap)) for first, gap in ((0, 0.8), (3, 2.5)))
    report = reportgen.build(own, baseline=theirs.iloc[::-1, ::-1], repeat="seed")
    assert report.comparison.verdict == "worse" and "regression" in codes(report)
    assert report.comparison.differences.keys() == report.metrics.keys()
    assert all(change.differences["roc_auc"].high < 0 for change in report.comparison.classes)


@pytest.mark.parametrize("stored", [False, True])
def test_a_lone_baseline_is_taken_to_vary_as_the_runs_do(stored):
    lone = binary(4000, separation=1.8, model=9).assign(id=range(4000))
    varied = [binary(4000, separation=gap, model=model) for model, gap in enumerate((1.2, 1.5, 1.8, 1.4))]
    baseline = reportgen.build(lone) if stored else lone
    assert reportgen.build(varied[1].assign(id=range(4000)), baseline=baseline).comparison.verdict == "worse"
    comparison = reportgen.build(stacked(varied), baseline=baseline, repeat="seed").comparison
    assert comparison.verdict == "indistinguishable" and "has one run" in comparison.notes[-1]


def test_the_mean_of_calibrated_runs_is_not_called_miscalibrated():
    report = reportgen.build(stacked(trained(4, rows=200)), repeat="seed")
    assert report.value("ece") > report.limits.calibration_error
    assert report.metrics["ece"].low == 0 and "miscalibrated" not in codes(report)


def test_a_figure_that_one_run_lacks_has_no_mean():
    silent = binary(model=1).assign(y_score=lambda frame: frame.y_score / 3)
    report = reportgen.build(stacked([binary(), silent]), repeat="seed", threshold=0.5)
    assert "undefined in 1 of 2 runs" in report.metrics["precision"].undefined


def test_thresholds_stay_in_a_scorecards_points():
    runs = [run.assign(y_score=(600 - 100 * run.y_score).round()) for run in trained(2)]
    report = reportgen.build(stacked(runs), repeat="seed", score="y_score", lower_is_positive=True, threshold=560)
    for point in report.operating_points:
        found = np.mean([((run.y_score <= point.short_threshold) & run.y_true).sum() for run in runs])
        assert (
            point.counts.tp
            == found
            == report.curves.sweep.tp[report.curves.sweep.threshold.index(point.short_threshold)]
        )


@pytest.mark.parametrize("option", [{"bands": 5}, {"protected": "g"}, {"scan": "g"}, {"threshold": "youden"}])
def test_what_validates_one_fitted_model_is_refused(runs, option):
    with pytest.raises(ReportError, match=r"is for one fitted model.* --where seed=RUN"):
        reportgen.build(saved(stacked(runs), "p.csv"), repeat="seed", **option)


def test_a_recipe_is_rarely_called_different_from_itself():
    assert called_different(ORDINARY["500 in 1,000"], trials=40, counts=[(3, 3)]) <= 0.05
