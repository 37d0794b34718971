import numpy as np
import pytest
from helpers import binary, multiclass, saved

import reportgen

GOALS = {"min_recall": 0.8, "min_precision": 0.75, "max_fpr": 0.05, "cost_fp": 1, "cost_fn": 7}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("decimals", [None, 2])
def test_each_point_is_the_best_of_all_thresholds(seed, decimals):
    frame = binary(seed=seed, decimals=decimals)
    report = reportgen.build(frame, **GOALS)
    called = frame.y_score.to_numpy() >= np.unique(frame.y_score)[:, None]
    tp, fp = (called[:, frame.y_true == side].sum(axis=1) for side in (1, 0))
    recall, precision, fpr = tp / 120, tp / (tp + fp), fp / 280

    def at(label, name):
        return report.point(label).metrics[name].value

    assert at("best-f1", "f1") == pytest.approx((2 * tp / (tp + fp + 120)).max())
    assert at("youden", "recall") - at("youden", "fpr") == pytest.approx((recall - fpr).max())
    assert at("min-recall", "precision") == pytest.approx(precision[recall >= 0.8].max())
    assert at("min-precision", "recall") == pytest.approx(recall[precision >= 0.75].max())
    assert at("max-fpr", "recall") == pytest.approx(recall[fpr <= 0.05].max())
    assert report.point("min-cost").cost == (fp + 7 * (120 - tp)).min()


def test_a_reported_threshold_gives_the_same_counts_again():
    frame = binary(2000)
    report = reportgen.build(frame, **GOALS)
    for point in report.operating_points + report.top_rows:
        for threshold in (point.threshold, point.short_threshold):
            assert reportgen.build(frame, threshold=threshold).classes[1].counts == point.counts
    assert [point.counts.tp + point.counts.fp for point in report.top_rows] == [2, 20, 100, 200]


def test_an_unreachable_target_says_so():
    point = reportgen.build({"y_true": [0, 1, 0, 1], "y_score": [0.9, 0.8, 0.7, 0.6]}, min_precision=0.9).point(
        "min-precision"
    )
    assert point.threshold is None and point.note.startswith("Unreachable")


def test_precision_in_deployment_and_net_benefit():
    frame = binary()
    report = reportgen.build(frame, prevalence=0.01)
    found, counts = 0.01 * report.value("recall"), report.classes[1].counts
    deployed = report.point("in-use").metrics["deployed_precision"]
    assert deployed.value == pytest.approx(found / (found + 0.99 * report.value("fpr")))
    curve = reportgen.build(frame).curves.decision
    half = curve.threshold.index(0.5)
    assert (curve.model[half], curve.treat_all[half]) == pytest.approx(((counts.tp - counts.fp) / 400, 0.3 - 0.7))


def test_mistakes_are_the_most_confident_and_carry_only_named_cells():
    frame = binary().assign(secret="s3cret", note=[f"n{row}" for row in range(400)])
    report = reportgen.build(saved(frame, "p.csv"), show="note")
    worst = frame.y_score[frame.y_true == 1].idxmin()
    assert (report.mistakes[0].row, report.mistakes[0].cells) == (f"line {worst + 2}", [f"n{worst}"])
    assert "s3cret" not in report.model_dump_json()


def test_thresholds_need_a_positive_class():
    with pytest.raises(reportgen.ReportError, match="--min-recall needs one positive class"):
        reportgen.build(multiclass(), min_recall=0.5)
