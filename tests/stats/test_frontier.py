"""The stored thresholds hold the best one for a target, as a search through every score finds it."""

import numpy as np
import pytest
from helpers import binary
from sklearn.metrics import roc_curve

import reportgen
from reportgen.analyses.thresholds.sweep import frontier, round_targets
from reportgen.stats.ranking import Ranking, sorted_scores


def ranking_of(truth, scores, weights):
    sides = (truth == 1, truth == 0)
    return Ranking(*(sorted_scores(scores[rows], None if weights is None else weights[rows]) for rows in sides))


def best_merits(tp, fp, positives, negatives, targets):
    precision = tp / (tp + fp)
    return [
        (
            precision[tp / positives >= target - 1e-12].max(),
            tp[precision >= target - 1e-12].max(initial=0),
            tp[fp / negatives <= target + 1e-12].max(initial=0),
        )
        for target in targets
    ]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("rows", "decimals", "complete"), [(900, None, True), (5000, 2, True), (30_000, None, False)])
def test_no_score_meets_a_target_better(rows, decimals, complete, weighted):
    random, frame = np.random.default_rng(rows), binary(rows, decimals=decimals)
    truth, scores = frame.y_true.to_numpy(), frame.y_score.to_numpy()
    weights = random.uniform(0.1, 3, rows) if weighted else None
    ranking = ranking_of(truth, scores, weights)
    found, totals = frontier(ranking), (ranking.positives.total, ranking.negatives.total)
    assert found.complete == complete and len(found.tp) < 3500

    targets = random.random(100) if complete else [0, 1, *random.choice(round_targets(), 200)]
    fpr, recall, _ = roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    expected = best_merits(recall[1:] * totals[0], fpr[1:] * totals[1], *totals, targets)
    np.testing.assert_allclose(best_merits(np.array(found.tp), np.array(found.fp), *totals, targets), expected)


@pytest.mark.parametrize("scale", [1, -700, 1e-30, 1e12])
def test_a_shortened_threshold_flags_the_same_rows(scale):
    frame = binary(600)
    truth, scores = frame.y_true.to_numpy(), frame.y_score.to_numpy() * scale
    found = frontier(ranking_of(truth, scores, None))
    flagged = scores >= np.array(found.threshold)[:, None]
    assert (flagged @ truth).tolist() == found.tp and (flagged @ (1 - truth)).tolist() == found.fp
    if scale == 1:
        assert max(len(repr(threshold)) for threshold in found.threshold) <= 9


def test_scorecard_points_keep_their_units():
    frame = binary(600).assign(y_score=lambda f: (700 - 200 * f.y_score).round())
    report = reportgen.build(frame, lower_is_positive=True, threshold=600, min_recall=0.8)
    found, point = report.curves.frontier, report.point("min-recall")
    assert found.tp == [frame.y_true[frame.y_score <= threshold].sum() for threshold in found.threshold]
    assert found.threshold[found.tp.index(point.counts.tp)] == point.short_threshold
