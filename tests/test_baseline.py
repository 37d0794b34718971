"""How a baseline is read, and what the comment says of it."""

from pathlib import Path

import numpy as np
import pytest
from helpers import amounts, binary, codes, saved
from scipy.special import expit, logit
from sklearn import metrics as sk

import reportgen
from reportgen import ReportError

NEW, OLD = binary(separation=1), binary(separation=2.2, model=1)


def comment(report):
    report.save("comment.md")
    return Path("comment.md").read_text()


def baseline_value(report, metric):
    return pytest.approx(report.comparison.baseline_metrics[metric].value)


def test_a_baseline_in_the_same_file_takes_only_its_own_columns():
    both = NEW.assign(y_pred=(NEW.y_score > 0.2) * 1, old_score=OLD.y_score)
    report = reportgen.build(both, baseline_score="old_score")
    assert report.comparison.baseline == "old_score" and not report.reading.unused
    assert sk.roc_auc_score(NEW.y_true, NEW.y_score) == pytest.approx(report.value("roc_auc"))
    assert sk.recall_score(OLD.y_true, OLD.y_score >= 0.5) == baseline_value(report, "recall")

    report = reportgen.build(both.drop(columns="old_score"), baseline_predicted="y_pred", threshold=0.6)
    assert sk.recall_score(both.y_true, both.y_pred) == baseline_value(report, "recall")
    assert "roc_auc" not in report.comparison.differences and "predicted" not in report.reading.columns


@pytest.mark.parametrize(
    ("given", "cut", "said"),
    [(None, 0.3, "in place of its own labels"), ("own", 0.8, None), (0.6, 0.6, "were cut at 0.6")],
)
def test_the_baselines_threshold(given, cut, said):
    old = OLD.assign(y_pred=(OLD.y_score >= 0.8) * 1)
    report = reportgen.build(NEW, baseline=old, threshold=0.3, baseline_threshold=given)
    assert sk.recall_score(old.y_true, old.y_score >= cut) == baseline_value(report, "recall")
    first_screen = comment(report).split("<details")[0]
    assert said in first_screen if said else "cut" not in first_screen
    assert "two fitted models, not two recipes" in " ".join(str(report).split())


def test_a_model_compared_with_itself_is_told_so():
    def severities(**options):
        report = reportgen.build(saved(NEW, "p.csv"), **options)
        return [finding.severity for finding in report.findings if finding.code == "same-as-baseline"]

    assert severities(baseline="./p.csv") == ["warning"]
    assert severities(baseline=saved(NEW, "copy.csv")) == ["note"]
    assert severities(baseline_threshold=0.3) == []


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"baseline_score": "champion"}, "'champion' .given to --baseline-score"),
        ({"score": "y_score", "baseline": OLD.rename(columns={"y_score": "p"})}, "--baseline-score names the baseline"),
        ({"common_rows": True}, "needs a second file"),
    ],
)
def test_messages_name_the_baselines_options(options, said):
    with pytest.raises(ReportError, match=said):
        reportgen.build(NEW, **options)


def test_a_baseline_need_not_hold_the_references_rows():
    both = NEW.assign(part=["development"] * 100 + ["test"] * 300)
    report = reportgen.build(both, reference_where="part=development", baseline=OLD[100:])
    assert sk.roc_auc_score(OLD.y_true[100:], OLD.y_score[100:]) == baseline_value(report, "roc_auc")


def test_a_stored_report_cannot_be_read_again():
    with pytest.raises(ReportError, match="--baseline-threshold needs the baseline's predictions"):
        reportgen.build(NEW, baseline=reportgen.build(OLD), baseline_threshold=0.3)


def test_common_rows_are_compared_and_the_rest_counted():
    new, old = (frame.assign(id=range(400), g=np.arange(400) % 2) for frame in (NEW, OLD))
    report = reportgen.build(new[30:], baseline=old[:350][::-1], common_rows=True, slice="g", gate="f1.delta > -1")
    on_common = reportgen.build(new[30:350], baseline=old[30:350], slice="g")
    common = report.comparison.common_rows
    assert (report.rows, common.rows, common.only_here, common.only_in_baseline) == (370, 320, 50, 30)
    assert common.metrics == on_common.metrics != report.metrics
    for part in ("differences", "groups", "changes"):
        assert getattr(report.comparison, part) == getattr(on_common.comparison, part)
    assert next(found for found in report.findings if found.code == "regression") in on_common.findings
    assert "The change in F1 on the common rows" in report.gates[0].detail
    assert "the 320 rows that both have" in comment(report)


@pytest.fixture(scope="module")
def one_group_lost():
    """The scores of group b fell, so few of its positives are found."""
    old = OLD.assign(g=np.where(np.arange(400) % 2, "a", "b"))
    new = old.assign(y_score=old.y_score.where(old.g == "a", old.y_score / 2))
    return new, old


@pytest.mark.parametrize("stored", [False, True])
def test_each_group_gets_its_change(one_group_lost, stored):
    new, old = one_group_lost
    baseline = reportgen.build(old, slice="g") if stored else old.drop(columns="g")
    same, lost = reportgen.build(new, baseline=baseline, slice="g").comparison.groups
    assert (same.label, same.worse, same.differences["recall"].value, lost.worse) == ("g=a", [], 0, ["recall"])
    if not stored:
        alone = reportgen.build(new[new.g == "b"], baseline=old[old.g == "b"]).comparison
        assert lost.differences == {name: alone.differences[name] for name in ("recall", "fpr", "roc_auc")} | {
            "precision": alone.differences["precision"]
        }


def test_the_comment_gives_the_decision_then_what_changed_then_what_is_new(one_group_lost):
    new, old = (frame[(frame.y_true == 0) | (frame.index < 250)] for frame in one_group_lost)
    report = reportgen.build(new, baseline=old, slice="g", threshold=0.5, gate="recall[1].delta.high >= 0")
    assert report.gates[0].detail.startswith("The upper 95% limit of the change in recall of '1' is")
    changes = report.comparison.finding_changes
    assert "slice-gap" in changes.new and "few-examples" in changes.shared
    assert codes(report) - {*changes.new, *changes.shared} == {"regression"}
    text = comment(report)
    parts = (
        *("Failed a gate", "Worse than the baseline", "it is worse in recall", "New with this model"),
        *("does worse for 1 group", "Shared with the baseline", "Few examples", "'g=b' in recall."),
    )
    assert sorted(parts, key=text.index) == list(parts)


def test_a_larger_gain_does_not_hide_a_loss():
    text = comment(reportgen.build(OLD, baseline=NEW, threshold=0.5, baseline_threshold=0.1))
    assert "better in accuracy, precision" in text and "but recall for '1' fell from" in text


@pytest.mark.parametrize(("change", "named"), [("noise", "ROC AUC fell"), ("level", "Observed over expected rose")])
def test_a_risk_models_change_is_named_by_one_that_people_act_on(change, named):
    random = np.random.default_rng(0)
    risk = random.beta(1, 6, 4000)
    truth = random.binomial(1, risk)
    changed = (risk + random.permutation(risk)) / 2 if change == "noise" else risk / 2
    baseline = {"y_true": truth, "y_score": risk}
    report = reportgen.build(y_true=truth, y_score=changed, baseline=baseline, threshold="none")
    assert f"{named} from" in comment(report)


def test_a_finding_that_has_gone_is_named_by_its_title(one_group_lost):
    worse, better = one_group_lost
    text = comment(reportgen.build(better, baseline=worse, slice="g"))
    assert "The model does worse for 1 group." in text.partition("Only the baseline has")[2]


def test_a_group_finding_is_not_called_new_where_the_baseline_has_no_groups(one_group_lost):
    new, _ = one_group_lost
    report = reportgen.build(new, baseline=reportgen.build(new), slice="g")
    assert "slice-gap" in codes(report) and not report.comparison.finding_changes.new


def test_the_comment_lists_a_class_that_the_baseline_lacks():
    truth = ["a", "b", "c"] * 20
    report = reportgen.build(
        {"y_true": truth, "y_pred": ["z", *truth[1:]]}, baseline={"y_true": truth, "y_pred": truth}
    )
    assert "| z | 0 |" in comment(report)


def test_the_comment_has_a_line_for_each_validation():
    dated = OLD.assign(month=[f"2025-0{1 + row % 4}" for row in range(400)])
    text = comment(reportgen.build(dated, threshold="none", bands=3, reference=NEW, time="month"))
    first_screen = text.split("<details")[0]
    for start in ("Over 3 bands, the event rate", "Against the reference", "Over 4 periods"):
        assert f"\n- {start}" in first_screen
    assert "Class by class" not in text


def test_adverse_impact_is_new_only_if_the_baseline_has_none():
    frame = binary(4000).assign(sex=list("fm") * 2000)
    frame["unfair"] = frame.y_score * np.where(frame.sex == "f", 0.6, 1)
    options = {"score": "unfair", "protected": "sex", "favourable": 1, "threshold": 0.5}
    changes = reportgen.build(frame, baseline_score="y_score", **options).comparison.finding_changes
    assert "adverse-impact" in changes.new
    changes = reportgen.build(frame.assign(old=frame.unfair**1.1), baseline_score="old", **options)
    assert "adverse-impact" in changes.comparison.finding_changes.shared


@pytest.mark.parametrize(
    "make", [lambda seed: binary(seed=seed).assign(id=np.arange(400) + 999 * seed), lambda seed: amounts(seed=seed)]
)
def test_the_first_line_says_that_a_stored_baseline_had_other_rows(make):
    reportgen.build(make(1)).save("old.json")
    assert "(tested on other data)" in reportgen.build(make(2), baseline="old.json").verdict.headline
    assert "other data" not in comment(reportgen.build(make(1), baseline="old.json"))


def test_a_slight_loss_is_not_quoted_in_place_of_a_large_one():
    old = binary(60_000, separation=2.3)
    blur = np.random.default_rng(1).normal(0, 0.45, len(old))
    new = old.assign(y_score=expit(3 * (logit(old.y_score) + blur)))
    report = reportgen.build(new, baseline=old)
    assert "roc_auc" in report.comparison.worse and "log loss rose" in report.verdict.headline


def test_the_comment_lists_the_group_that_lost_most():
    old = binary(12_000, separation=3).assign(g=np.arange(12_000) % 12)
    is_flipped = np.random.default_rng(1).random(len(old)) < np.where(old.g == 9, 0.5, 0.1)
    new = old.assign(y_score=old.y_score.where(~is_flipped, 1 - old.y_score))
    assert "beyond chance:** 'g=9'" in comment(reportgen.build(new, baseline=old, slice="g", slice_bins=0))
