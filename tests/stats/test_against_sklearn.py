"""Point estimates equal scikit-learn's. The last tests list the deliberate differences."""

import numpy as np
import pytest
from helpers import binary, from_counts, multiclass, multilabel, values
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import reportgen

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
AVERAGED = {
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "jaccard": sk.jaccard_score,
    "fbeta": lambda *labels, **more: sk.fbeta_score(*labels, beta=2, **more),
}
OVERALL = {
    "accuracy": sk.accuracy_score,
    "error_rate": sk.zero_one_loss,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "mcc": sk.matthews_corrcoef,
    "kappa": sk.cohen_kappa_score,
    "hamming_loss": sk.hamming_loss,
}
seeds = pytest.mark.parametrize("seed", range(4))
weighting = pytest.mark.parametrize("weighted", [False, True])


def built(frame, weighted, **options):
    weights = np.random.default_rng(1).gamma(1, size=len(frame)) * (np.arange(len(frame)) % 17 > 0)
    report = reportgen.build(frame.assign(w=weights), weight="w" if weighted else None, **options)
    return report, {"sample_weight": weights if weighted else None}


def check(metrics, expected):
    assert {name: metrics[name].value for name in expected} == pytest.approx(expected, rel=1e-9, abs=1e-9)


def averages(truth, predicted, weights):
    return {
        f"{name}_{average}": score(truth, predicted, average=average, zero_division=0, **weights)
        for name, score in AVERAGED.items()
        for average in ("macro", "weighted", "micro")
    }


def label_metrics(truth, predicted, weights):
    overall = {name: score(truth, predicted, **weights) for name, score in OVERALL.items()}
    return overall | averages(truth, predicted, weights)


@seeds
@weighting
@pytest.mark.parametrize("decimals", [None, 1])
def test_binary(seed, weighted, decimals):
    frame = binary(300, [0.1, 0.3, 0.5, 0.8][seed], seed=seed, decimals=decimals)
    report, weights = built(frame, weighted)
    truth, score, predicted = frame.y_true, frame.y_score, (frame.y_score >= 0.5).astype(int)
    fpr, tpr, _ = sk.roc_curve(truth, score, **weights)
    ratios = sk.class_likelihood_ratios(truth, predicted, **weights)
    check(report.metrics, label_metrics(truth, predicted, weights))
    check(report.metrics, {name: metric(truth, predicted, **weights) for name, metric in AVERAGED.items()})
    check(
        report.metrics,
        {
            "specificity": sk.recall_score(truth, predicted, pos_label=0, **weights),
            "npv": sk.precision_score(truth, predicted, pos_label=0, **weights),
            "fpr": 1 - sk.recall_score(truth, predicted, pos_label=0, **weights),
            "fnr": 1 - sk.recall_score(truth, predicted, **weights),
            "selection_rate": np.average(predicted, weights=weights["sample_weight"]),
            "lr_positive": ratios[0],
            "lr_negative": ratios[1],
            "roc_auc": sk.roc_auc_score(truth, score, **weights),
            "partial_auc": sk.roc_auc_score(truth, score, max_fpr=0.1, **weights),
            "average_precision": sk.average_precision_score(truth, score, **weights),
            "ks": np.abs(tpr - fpr).max(),
            "log_loss": sk.log_loss(truth, score, **weights),
            "brier": sk.brier_score_loss(truth, score, **weights),
            "brier_skill": sk.r2_score(truth, score, **weights),
        },
    )
    negative = {"average_precision": sk.average_precision_score(1 - truth, -score, **weights)}
    check(report.classes[0].metrics, negative)


@seeds
@weighting
def test_multiclass(seed, weighted):
    classes = tuple("abcde")
    frame = multiclass(300, classes, seed=seed, shares=[0.5, 0.2, 0.15, 0.1, 0.05])
    report, weights = built(frame, weighted)
    truth, scores = frame.y_true.to_numpy(str), frame.iloc[:, 1:].to_numpy()
    predicted, members = np.array(classes)[scores.argmax(axis=1)], truth[:, None] == np.array(classes)
    expected = label_metrics(truth, predicted, weights) | {
        "log_loss": sk.log_loss(truth, scores, **weights),
        "brier": sk.brier_score_loss(truth, scores, **weights),
        "top_k_accuracy": sk.top_k_accuracy_score(truth, scores, k=2, **weights),
    }
    for average in ("macro", "weighted"):
        expected[f"roc_auc_{average}"] = sk.roc_auc_score(members, scores, average=average, **weights)
        expected[f"average_precision_{average}"] = sk.average_precision_score(
            members, scores, average=average, **weights
        )
    if not weighted:  # scikit-learn has no weighted form
        expected["roc_auc_ovo"] = sk.roc_auc_score(truth, scores, multi_class="ovo")
    check(report.metrics, expected)
    matrix = np.zeros((5, 5))
    for cell in report.confusion:
        matrix[cell.truth, cell.predicted] = cell.count
    assert matrix == pytest.approx(sk.confusion_matrix(truth, predicted, **weights))


@seeds
@weighting
def test_multilabel(seed, weighted):
    frame = multilabel(seed=seed)
    report, weights = built(frame, weighted)
    truth, scores = frame.filter(like="true_").to_numpy(), frame.filter(like="prob_").to_numpy()
    expected = averages(truth, scores >= 0.5, weights)
    expected |= {name: OVERALL[name](truth, scores >= 0.5, **weights) for name in ("accuracy", "hamming_loss")}
    for average in ("macro", "weighted", "micro"):
        expected[f"roc_auc_{average}"] = sk.roc_auc_score(truth, scores, average=average, **weights)
        expected[f"average_precision_{average}"] = sk.average_precision_score(truth, scores, average=average, **weights)
    assert report.task == "multilabel"
    check(report.metrics, expected)


@seeds
def test_classes_absent_from_the_truth_or_the_predictions(seed):
    random = np.random.default_rng(seed)
    truth, predicted = random.choice(list("abcd"), 60), random.choice(list("bcde"), 60)
    check(reportgen.build({"y_true": truth, "y_pred": predicted}).metrics, label_metrics(truth, predicted, {}))


def test_one_class_against_the_rest():
    frame = multiclass()
    report, member = reportgen.build(frame, positive="bee"), frame.y_true == "bee"
    called = frame.iloc[:, 1:].idxmax(axis=1) == "p_bee"
    check(report.metrics, {"roc_auc": sk.roc_auc_score(member, frame.p_bee), "f1": sk.f1_score(member, called)})


@seeds
def test_calibration_and_ks_against_scipy(seed):
    frame = binary(500, seed=seed).assign(y_score=lambda f: f.y_score**1.5)
    truth, score, logit = frame.y_true, frame.y_score, special.logit(frame.y_score)

    def residuals(intercept, slope):
        return truth - special.expit(intercept + slope * logit)

    fit = optimize.root(lambda b: [residuals(*b).sum(), residuals(*b) @ logit], [0, 1], tol=1e-13)
    observed, stated = calibration_curve(truth, score, n_bins=10)
    sizes = np.histogram(score, np.linspace(0, 1, 11))[0]
    expected = {
        "calibration_slope": fit.x[1],
        "calibration_intercept": optimize.brentq(lambda a: residuals(a, 1).sum(), -5, 5),
        "ece": np.average(np.abs(observed - stated), weights=sizes[sizes > 0]),
        "ks": stats.ks_2samp(score[truth == 1], score[truth == 0]).statistic,
    }
    check(reportgen.build(frame).metrics, expected)


def test_counts_whose_products_overflow_integers():
    frame = {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 1, 0], "w": [9 * 10**9, 10**9, 2 * 10**9, 8 * 10**9]}
    check(reportgen.build(frame, weight="w").metrics, {"mcc": 70 / np.sqrt(11 * 10 * 10 * 9)})


def test_difference_zero_over_zero_is_undefined_and_not_zero():
    metrics = reportgen.build(from_counts(0, 0, 5, 95)).metrics
    assert metrics["precision"].value is metrics["mcc"].value is None
    assert metrics["precision"].undefined == "No row was predicted 'sick' (5 rows belong to it)."
    assert metrics["precision_macro"].value == 0.95 / 2


@pytest.mark.parametrize("rows", [1, 30])
def test_difference_one_class_gets_a_report_with_undefined_ranking(rows):
    found = values(reportgen.build({"y_true": [1] * rows, "y_score": [0.8] * rows}).metrics)
    assert (found["accuracy"], found["recall"], found["specificity"], found["roc_auc"]) == (1, 1, None, None)
    assert found["log_loss"] == pytest.approx(sk.log_loss([1] * rows, [0.8] * rows, labels=[0, 1]))


def test_difference_ranking_averages_leave_out_a_class_without_rows():
    frame = multiclass().query("y_true != 'cat'")
    report = reportgen.build(frame)
    each = [sk.roc_auc_score(frame.y_true == name, frame[f"p_{name}"]) for name in ("ant", "bee")]
    check(report.metrics, {"roc_auc_macro": np.mean(each)})
    assert any("leave out 'cat'" in note for note in report.notes)


def test_difference_top_k_shares_a_tie_whatever_the_class_order():
    frame = {"y_true": ["a", "b", "c"], "p_a": [0.25, 0.25, 0.25], "p_b": [0.25, 0.25, 0.25], "p_c": [0.5, 0.5, 0.5]}
    check(reportgen.build(frame).metrics, {"top_k_accuracy": (0.5 + 0.5 + 1) / 3})
