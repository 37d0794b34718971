import numpy as np
import pytest
from helpers import KINDS, binary, codes, multiclass, saved
from scipy import stats
from sklearn import metrics as sk

import reportgen
from reportgen import ReportError

kinds = pytest.mark.parametrize("make", KINDS.values())


def test_paired_tests_against_independent_answers():
    new, old = binary(separation=1.8, decimals=2), binary(model=1, decimals=2)
    comparison = reportgen.build(new, baseline=old).comparison
    truth, found = new.y_true.to_numpy(), comparison.differences

    def wins(frame):
        score = frame.y_score.to_numpy()
        return (np.sign(score[truth == 1, None] - score[truth == 0]) + 1) / 2

    gain = wins(new) - wins(old)
    error = np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    auc = found["roc_auc"]
    assert (auc.low, auc.high) == pytest.approx(stats.norm.interval(0.95, gain.mean(), error))
    assert auc.p_value == pytest.approx(2 * stats.norm.sf(abs(gain.mean()) / error))

    t_test = stats.ttest_rel((new.y_score - truth) ** 2, (old.y_score - truth) ** 2)
    assert (found["brier"].low, found["brier"].high) == pytest.approx(tuple(t_test.confidence_interval()))
    assert found["brier"].p_value == pytest.approx(t_test.pvalue)

    now, before = ((frame.y_score >= 0.5) == truth for frame in (new, old))
    for name, rows in {"accuracy": truth >= 0, "recall": truth == 1, "specificity": truth == 0}.items():
        fixed, broken = (now & ~before)[rows].sum(), (before & ~now)[rows].sum()
        assert found[name].p_value == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
    assert (comparison.changes.fixed, comparison.changes.broken) == ((now & ~before).sum(), (before & ~now).sum())


def test_average_precision_error_agrees_with_a_paired_bootstrap():
    new, old = binary(1500), binary(1500, model=1)
    truth, first, second = new.y_true.to_numpy(), new.y_score.to_numpy(), old.y_score.to_numpy()
    draws = [
        sk.average_precision_score(truth[rows], first[rows]) - sk.average_precision_score(truth[rows], second[rows])
        for rows in np.random.default_rng(0).integers(0, 1500, (400, 1500))
    ]
    found = reportgen.build(new, baseline=old).comparison.differences["average_precision"]
    assert found.standard_error == pytest.approx(np.std(draws), rel=0.12)


@kinds
def test_verdicts(make):
    good, poor = make(separation=2.2), make(separation=1, model=1)
    better, worse, alike = (reportgen.build(a, baseline=b) for a, b in ((good, poor), (poor, good), (good, good)))
    assert [r.comparison.verdict for r in (better, worse, alike)] == ["better", "worse", "indistinguishable"]
    assert ["regression" in codes(r) for r in (better, worse, alike)] == [False, True, False]
    for name, difference in better.comparison.differences.items():
        if difference.value is not None:
            assert difference.value == pytest.approx(better.value(name) - worse.value(name)), name
            assert difference.low <= difference.value <= difference.high, name


@pytest.mark.parametrize(
    ("make", "runs"),
    [
        (lambda **more: binary(1000, 0.02, 2.2, **more), 60),
        (lambda **more: binary(300, 0.4, **more), 60),
        (KINDS["multiclass"], 40),
        (KINDS["multilabel"], 40),
    ],
    ids=["20 positives", "balanced", "multiclass", "multilabel"],
)
@pytest.mark.slow
def test_equally_good_models_rarely_raise_a_regression(make, runs):
    reports = (reportgen.build(make(seed=seed), baseline=make(seed=seed, model=1)) for seed in range(runs))
    assert np.mean(["regression" in codes(report) for report in reports]) <= 0.05


@kinds
def test_rows_are_aligned_by_id(make):
    new, old = (make(model=model).assign(id=[f"r{n}" for n in range(400)]) for model in (0, 1))
    shuffled = reportgen.build(new, baseline=old.sample(frac=1, random_state=0).iloc[:, ::-1])
    straight = reportgen.build(new, baseline=old)
    assert shuffled.comparison.changes == straight.comparison.changes
    for name, difference in straight.comparison.differences.items():
        assert shuffled.comparison.differences[name].model_dump() == pytest.approx(difference.model_dump()), name


@kinds
@pytest.mark.parametrize("seed", range(5))
def test_the_same_predictions_in_another_order_do_not_differ(make, seed):
    frame = make(seed=seed).assign(id=range(400))
    comparison = reportgen.build(frame, baseline=frame.sample(frac=1, random_state=seed)).comparison
    assert comparison.verdict == "indistinguishable"
    assert {comparison.differences[name].value for name in comparison.tested} == {0}


def test_averages_over_other_classes_do_not_decide_against_a_stored_report():
    truth = np.repeat([0, 1, 2], 300)
    old = np.where(np.arange(900) % 5, truth, (truth + 1) % 3)
    stored = reportgen.build({"y_true": truth, "y_pred": old})
    comparison = reportgen.build({"y_true": truth, "y_pred": [9, *old[1:]]}, baseline=stored).comparison
    assert comparison.verdict == "indistinguishable" and "f1_macro" not in comparison.tested


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda f: f[2:], r"2 ids only in new.csv \('0' and '1'\)"),
        (lambda f: f.assign(y_true=f.y_true.where(f.id != 7, 1 - f.y_true)), "truth differs .* 1 row, such as '7'"),
        (lambda f: f.drop(columns="id"), "new.csv has an id column and old.csv has none"),
        (lambda f: multiclass().assign(id=f.id), "no class '1'"),
    ],
)
def test_other_rows_or_truths_are_refused(change, said):
    frame = binary().assign(id=range(400))
    with pytest.raises(ReportError, match=said):
        reportgen.build(saved(frame, "new.csv"), baseline=saved(change(frame), "old.csv"))


def test_a_stored_report_gives_an_unpaired_and_wider_comparison():
    reportgen.build(binary(model=1)).save("old.json")
    unpaired, paired = (reportgen.build(binary(), baseline=b).comparison for b in ("old.json", binary(model=1)))
    wide, narrow = unpaired.differences["roc_auc"], paired.differences["roc_auc"]
    assert not unpaired.paired and "unpaired" in unpaired.notes[0] and wide.p_value is None
    assert wide.value == narrow.value and wide.low < narrow.low < narrow.high < wide.high


def test_a_baseline_without_scores_is_compared_on_labels():
    old = binary(model=1)
    labels = {"y_true": old.y_true, "y_pred": (old.y_score > 0.5).astype(int)}
    differences = reportgen.build(binary(), baseline=labels).comparison.differences
    assert "f1" in differences and "roc_auc" not in differences
