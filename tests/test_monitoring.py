"""--reference, --time and thresholds that are chosen, from a table to the report."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import HOSTILE, KINDS, amounts, binary, cli, codes, from_counts, multiclass, same, saved, values
from scipy.special import expit, logit
from sklearn.metrics import precision_recall_curve, recall_score, roc_auc_score, roc_curve

import reportgen

DRIFT = {"score-drift", "performance-drift", "calibration-drift"}
OLD, NEW = binary(1500, seed=1), binary(1200, seed=2)


def moved(frame, log_odds=1):
    return frame.assign(y_score=expit(logit(frame.y_score) + log_odds))


def finding(report, code):
    return next(found for found in report.findings if found.code == code)


def months(*frames):
    return pd.concat([frame.assign(day=f"2025-{month:02}-15") for month, frame in enumerate(frames, 1)])


def refused(message, data, **options):
    with pytest.raises(reportgen.ReportError, match=message):
        reportgen.build(data, **options)


def test_psi_by_the_textbook_and_both_samples_side_by_side():
    report = reportgen.build(moved(NEW), reference=OLD, gate="psi < 0.1")
    edges = np.quantile(OLD.y_score, np.arange(1, 10) / 10)
    before, now = (np.bincount(np.digitize(each.y_score, edges), minlength=10) + 0.5 for each in (OLD, moved(NEW)))
    parts = (now / now.sum() - before / before.sum()) * np.log(now / now.sum() / (before / before.sum()))
    assert [band.contribution for band in report.reference.shift.bands] == pytest.approx(parts)
    psi = report.metrics["psi"]
    assert 0.1 < psi.low < psi.value == pytest.approx(parts.sum()) and not report.passed
    assert values(report.reference.metrics) == same(reportgen.build(OLD).metrics)
    assert codes(report) & DRIFT == {"score-drift"}
    assert {"reference", "reference_difference", "psi_band"} <= set(report.to_frame().scope)


def test_a_weaker_model_has_drifted_and_a_higher_event_rate_has_not():
    assert "performance-drift" in codes(reportgen.build(binary(1200, separation=1, seed=2), reference=OLD))
    assert "performance-drift" not in codes(reportgen.build(OLD, reference=binary(1200, separation=1, seed=2)))
    assert "performance-drift" not in codes(reportgen.build(binary(1200, 0.08, seed=2), reference=OLD))


def test_labels_that_collapse_are_found_though_the_ranking_holds():
    now, before = NEW.assign(y_pred=(NEW.y_score > 0.85) * 1), OLD.assign(y_pred=(OLD.y_score > 0.3) * 1)
    assert finding(reportgen.build(now, reference=before), "performance-drift").message.startswith("Balanced accuracy")
    assert reportgen.build(now, reference=OLD).reference.tested == ["roc_auc"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_is_chosen_on_the_reference(sign):
    fpr, tpr, cuts = roc_curve(OLD.y_true, OLD.y_score)
    cut = cuts[np.argmax(tpr - fpr)]
    now, before = (each.assign(y_score=600 + sign * 100 * each.y_score) for each in (NEW, OLD))
    report = reportgen.build(now, reference=before, threshold="youden", lower_is_positive=sign < 0)
    assert report.point("in-use").threshold == pytest.approx(600 + sign * 100 * cut)
    assert report.value("recall") == pytest.approx(recall_score(NEW.y_true, NEW.y_score >= cut))
    assert report.reference.metrics["recall"].value == pytest.approx(tpr[np.argmax(tpr - fpr)])
    assert "optimistic-threshold" not in codes(report) and report.reference.tested == ["roc_auc"]
    assert 500 < min(report.reference.distributions.edges) < max(report.reference.distributions.edges) < 700
    short = reportgen.build(now, threshold=report.point("in-use").short_threshold, lower_is_positive=sign < 0)
    assert short.confusion == report.confusion


def test_a_threshold_that_is_chosen_here_is_optimistic_and_the_baseline_gets_its_own():
    report = reportgen.build(NEW, threshold="best-f1", baseline=moved(NEW, 2))
    assert report.value("f1") == reportgen.build(NEW).point("best-f1").metrics["f1"].value
    assert "optimistic-threshold" in codes(report) and report.comparison.differences["f1"].value == 0
    refused("--baseline-threshold", NEW, threshold="youden", baseline=moved(NEW), reference=OLD)


def test_thresholds_that_cannot_be_chosen():
    refused("Add --min-recall", NEW, threshold="min-recall")
    refused("needs true labels", NEW, threshold="youden", reference=OLD[["y_score"]])
    refused("positive class", multiclass(), threshold="youden")
    refused("needs scores", from_counts(5, 5, 5, 5), threshold="youden")


def test_reference_rows_are_taken_out_of_the_same_file():
    apart = reportgen.build(NEW[::2], reference=OLD[::2])
    both = pd.concat([OLD.assign(split="train"), NEW.assign(split="test")])
    both["region"] = np.where(both.index % 2, "south", "north")
    for where in (["region=north"], ["region=north", "split=test"]):
        report = reportgen.build(both, reference_where="split=train", where=where)
        assert values(report.metrics) == same(apart.metrics) and report.reference.rows == 750
    refused("Cannot read the reference", both, reference_where="split=trian", pool=True)


def test_a_reference_finds_its_truth_in_the_truth_file_or_has_none():
    old, new = OLD.assign(id=OLD.index + 5000), NEW.assign(id=NEW.index)
    predictions, auc = new[["id", "y_score"]], roc_auc_score(OLD.y_true, OLD.y_score)
    truth = pd.concat([old, new])[["id", "y_true"]]
    for reference in (old, old[["id", "y_score"]]):
        report = reportgen.build(predictions, truth_file=truth, reference=reference, common_rows=True)
        assert report.reference.metrics["roc_auc"].value == pytest.approx(auc)
    # Its row numbers are in the truth file, and mean other rows.
    numbered = OLD.assign(id=OLD.index)[["id", "y_score"]]
    without = reportgen.build(predictions, truth_file=new[["id", "y_true"]], reference=numbered)
    assert without.reference.metrics == {} and without.value("psi") == report.value("psi")


@pytest.mark.parametrize(
    ("data", "reference", "message"),
    [
        (NEW, multiclass(), "another task"),
        (NEW, {"y_true": [0, 1, 2] * 9, "y_pred": [0, 1, 2] * 9}, "another task"),
        (NEW, from_counts(5, 5, 5, 5), "another task"),
        (multiclass(), NEW, "another task"),
        (multiclass(), multiclass(classes=("x", "y", "z")), "another task"),
        (NEW, from_counts(5, 5, 5, 5, (1, 0)), "different kinds of prediction"),
    ],
)
def test_a_reference_of_another_kind_is_refused(data, reference, message):
    refused(message, data, reference=reference)


def test_classes_are_matched_by_name():
    def answers(*classes):
        return {"y_true": [*classes] * 100, "y_pred": [*classes] * 90 + [classes[-1]] * 10 * len(classes)}

    report = reportgen.build(answers("b", "c", "d"), reference=answers("a", "b", "c", "d"))
    shares = {band.label: band.reference for band in report.reference.shift.bands}
    assert shares == pytest.approx({"b": 0.225, "c": 0.225, "d": 0.325, "other classes": 0.225})
    assert codes(report) & DRIFT == {"score-drift"}


def test_periods_hold_their_own_figures_and_rows_without_labels():
    frames = [binary(300, seed=seed) for seed in range(4)]
    data = months(*frames[:2], NEW[:0], frames[2], frames[3].assign(y_true=None))
    report = reportgen.build(data, time="day", every="month")
    assert [(period.rows, period.unlabelled) for period in report.periods] == [
        (300, 0), (300, 0), (0, 0), (300, 0), (300, 300),
    ]  # fmt: skip
    assert report.periods[3].metrics["roc_auc"].value == pytest.approx(roc_auc_score(*frames[2].T.values))
    assert report.periods[4].mean_score == pytest.approx(frames[3].y_score.mean())
    assert report.metrics["psi"] == report.periods[4].metrics["psi"] and not codes(report) & DRIFT


@pytest.mark.parametrize(
    ("separations", "title"),
    [
        ([2] * 5 + [1] * 3, "Performance has fallen since 2025-06"),
        ([2, 2, 2, 0.7, 2, 2, 2, 2], "Performance varies between periods"),
        ([2, 1] * 4, "Performance varies between periods"),
        ([1] * 4 + [2] * 4, None),
    ],
)
def test_the_finding_says_what_changed_and_since_when(separations, title):
    data = months(*(binary(500, separation=each, seed=seed) for seed, each in enumerate(separations)))
    found = [each for each in reportgen.build(data, time="day").findings if each.code == "performance-drift"]
    assert [each.title for each in found] == ([title] if title else [])


@pytest.mark.parametrize(
    ("shifts", "when"), [([0] * 4 + [1] * 3, "since 2025-05"), ([0, 0, 0, 0, 3, 0, 0], "in 2025-05")]
)
def test_a_shift_of_the_scores_is_dated_without_labels(shifts, when):
    frames = [moved(binary(400, seed=seed), each) for seed, each in enumerate(shifts)]
    report = reportgen.build(months(*frames[:3], *(each.assign(y_true=None) for each in frames[3:])), time="day")
    assert finding(report, "score-drift").title.endswith(when) and codes(report) & DRIFT == {"score-drift"}


def test_more_events_at_the_same_scores_are_a_matter_of_calibration_unless_labels_are_still_arriving():
    frames = [binary(600, 0.15, seed=seed) for seed in range(7)]
    riskier = [pd.concat([each, each[each.y_true == 1]]) for each in frames[4:]]
    report = reportgen.build(months(*frames[:4], *riskier), time="day")
    assert codes(report) & DRIFT == {"calibration-drift"}
    assert finding(report, "calibration-drift").title == "The probabilities are too low since 2025-05"
    early = [each.assign(y_true=each.y_true.where((each.y_true == 1) | (each.index < 200))) for each in frames[4:]]
    assert not codes(reportgen.build(months(*frames[:4], *early), time="day")) & DRIFT


def _labels_only(**arguments):
    frame = multiclass(**arguments)
    answers = frame.iloc[:, 1:].idxmax(axis=1).str.removeprefix("p_")
    return pd.DataFrame({"y_true": frame.y_true, "y_pred": answers}).replace("ant", HOSTILE[0])


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*KINDS.values(), _labels_only])
def test_every_task_is_drawn_and_verified(kind):
    data = months(*(kind(rows=300, separation=each, seed=seed) for seed, each in enumerate([2, 2, 2, 0.6, 0.6])))
    extras = {"w": lambda frame: 1 + frame.index % 3, "unit": lambda frame: np.arange(len(frame)) // 4}
    now, before = saved(data.assign(**extras), "now.csv"), saved(kind(separation=2, seed=9).assign(**extras), "dev.csv")
    options = {"weight": "w", "cluster": "unit", "output": ["r.html", "r.json", "r.md", "r.csv"]}
    assert "performance-drift" in codes(reportgen.build(now, reference=before, time="day", **options))
    page = Path("r.html").read_text()
    assert re.search("Against the reference</h2>.*Over time</h2>", page, re.DOTALL) and HOSTILE[0] not in page
    assert "Verified" in cli("verify", "r.json", now, "--reference", before)


@pytest.mark.slow
def test_many_periods_are_pooled_for_the_reader_and_tested_alone():
    data = binary(9100, separation=2).assign(day=np.datetime64("2025-01-01") + np.arange(9100) // 100)
    data.loc[5000:5099, "y_score"] = 1 - data.y_score
    report = reportgen.build(data, time="day", every="day", threshold="none", output="r.html")
    spans = report.over_time.spans
    assert len(report.periods) == 91 and [span.periods for span in spans] == [3] + [4] * 22
    assert spans[-1].metrics["roc_auc"].value == pytest.approx(roc_auc_score(data.y_true[-400:], data.y_score[-400:]))
    alone = reportgen.build(data[:100].drop(columns="day"), threshold="none").metrics
    for name in ("prevalence", "roc_auc", "brier", "oe_ratio"):
        own = report.periods[0].metrics[name]
        assert (own.low, own.value, own.high) == pytest.approx((alone[name].low, alone[name].value, alone[name].high))
    assert "in 2025-02-20" in finding(report, "performance-drift").message


def test_a_gate_on_psi_hears_the_latest_period_unless_it_is_too_small_to_tell():
    frames = [binary(600, seed=seed) for seed in range(10, 22)]
    options = {"reference": OLD, "time": "day", "every": "month", "gate": "psi < 0.1"}
    report = reportgen.build(months(*frames[:11], moved(frames[11], 3)), **options)
    assert report.value("psi") < 0.1 < report.gates[0].value == report.periods[-1].metrics["psi"].value
    assert not report.passed and "2025-12" in report.verdict.headline
    report = reportgen.build(months(*frames[:11], frames[11][:20]), **options)
    assert report.periods[-1].metrics["psi"].value > 0.1 and report.passed


def awaited(frame, of_events, of_others):
    """So many of each class's labels have arrived."""
    has_come = np.random.default_rng(0).random(len(frame)) < np.where(frame.y_true == 1, of_events, of_others)
    return frame.assign(y_true=frame.y_true.where(has_come))


def test_immature_periods_are_in_no_figure_and_are_named():
    frames = [binary(500, 0.1, seed=seed).assign(g=list("ab") * 250, unit=np.arange(500) // 2) for seed in range(7)]
    young = [awaited(each, 1, share) for each, share in zip(frames[4:], (0.6, 0.2, 0.05), strict=True)]
    data, mature = (each.assign(old=each.y_score**2) for each in (months(*frames[:4], *young), months(*frames[:4])))
    options = {
        "slice": "g",
        "cluster": "unit",
        "baseline_score": "old",
        "baseline_threshold": 0.1,
        "threshold": "youden",
    }
    report = reportgen.build(saved(data, "now.csv"), time="day", output=["r.json", "r.md", "r.xml"], **options)
    alone = reportgen.build(mature, **options)
    assert values({name: report.metrics[name] for name in alone.metrics}) == same(alone.metrics)
    assert values(report.comparison.differences) == same(alone.comparison.differences)
    assert [period.immature for period in report.periods] == [False] * 4 + [True] * 3
    assert report.rows + report.reading.rows_unlabelled + report.over_time.rows_set_aside == len(data)
    assert codes(report) == codes(alone)
    for text in (" ".join(str(report).split()), Path("r.md").read_text().replace("\\", ""), Path("r.xml").read_text()):
        assert "leave out 2025-05 to 2025-07" in text


def test_the_baselines_own_cut_is_chosen_without_immature_periods():
    frames = [binary(500, 0.1, seed=seed).assign(old=binary(500, 0.1, 1, seed, 1).y_score) for seed in range(7)]
    young = [awaited(each, 1, 0.05) for each in frames[4:]]
    options = {"baseline_score": "old", "threshold": "best-f1"}
    report = reportgen.build(months(*frames[:4], *young), time="day", **options)
    mature = months(*frames[:4])
    precision, recall, _ = precision_recall_curve(mature.y_true, mature.old)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    assert report.comparison.baseline_metrics["f1"].value == pytest.approx(best)


@pytest.mark.parametrize("more_events", [1, 3])
def test_few_labels_that_are_a_fair_draw_stay_in_and_warn(more_events):
    frames = [binary(2000, 0.1, seed=seed) for seed in range(5)]
    latest = pd.concat([frames[4], *[frames[4][frames[4].y_true == 1]] * (more_events - 1)])
    report = reportgen.build(months(*frames[:4], awaited(latest, 0.5, 0.5)), time="day")
    assert not report.immature_periods and "rows-dropped" in codes(report)


def test_a_model_that_has_stopped_working_is_not_set_aside_as_immature():
    frames = [binary(2000, 0.3, seed=seed) for seed in range(5)]
    dead = binary(4000, 0.37, seed=5).assign(y_score=binary(4000, 0.3, seed=6).y_score)
    report = reportgen.build(months(*frames, awaited(dead, 0.8, 0.8)), time="day")
    assert not report.immature_periods and finding(report, "part-at-chance").severity == "critical"


@pytest.mark.parametrize("option", [{"time": "day"}, {"protected": "sex"}])
def test_a_large_unlabelled_share_warns(option):
    data = months(OLD, NEW).assign(sex=list("fm") * 1350)
    assert "could not be evaluated" in finding(reportgen.build(awaited(data, 0.3, 0.3), **option), "rows-dropped").gist
    assert "rows-dropped" not in codes(reportgen.build(awaited(data, 0.99, 0.99), **option))


def test_a_regression_warns_of_unlabelled_rows_too():
    data = months(*[amounts(300, seed=seed) for seed in range(3)])
    assert "rows-dropped" in codes(
        reportgen.build(data.assign(y_true=data.y_true.where(data.index % 2 == 0)), time="day")
    )


def test_a_tiny_protected_group_has_no_figures_beside_the_reference():
    now, before = NEW.assign(sex=["f", "m"] * 598 + ["x"] * 4), OLD.assign(sex=["f", "m", "x"] * 500)
    parts = reportgen.build(now, reference=before, protected="sex").reference.parts
    assert [part.label for part in parts if part.kind == "group"] == ["sex=f", "sex=m"]


def test_an_audit_says_who_each_sample_is():
    now, before = NEW.assign(sex=["f", "m", "m", None] * 300), OLD.assign(Sex=["f", "m", "x"] * 500)
    report = reportgen.build(now, reference=before, protected="sex", audit=True, output="r.html")
    assert [(group.label, group.missing, group.share, group.reference_share) for group in report.composition] == [
        ("sex=f", False, 0.25, 1 / 3), ("sex=m", False, 0.5, 1 / 3), ("sex=x", False, 0, 1 / 3),
        ("sex=(missing)", True, 0.25, 0),
    ]  # fmt: skip
    women = report.reference.parts[0]
    assert women.reference["roc_auc"].value == pytest.approx(roc_auc_score(OLD.y_true[::3], OLD.y_score[::3]))
    assert "Who the sample is" in Path("r.html").read_text()
    assert [group.reference_share for group in reportgen.build(now, slice="sex", audit=True).composition] == [None] * 3
