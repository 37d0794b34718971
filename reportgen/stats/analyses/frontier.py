"""The thresholds among which a reader of the HTML finds the best for a target, by the rules of operating_points.py."""

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records.frontier import Frontier
from reportgen.stats.arithmetic import amount
from reportgen.stats.tally.ranking import Ranking

# About as many as the round targets need, so that keeping all of them never makes the page larger.
_MOST_KEPT = 3000
_SLACK = 1e-12  # a target met exactly must not be lost to rounding


def round_targets() -> Array:
    """Steps of 0.1%, and finer ones near 0 and 100%. targets.js knows the same steps."""
    near_zero = np.concatenate([np.arange(100), np.arange(100, 1000, 10), np.arange(1000, 50_001, 100)])
    return np.union1d(near_zero, 100_000 - near_zero) / 100_000


def _unbeaten(scores: Array, tp: Array, fp: Array) -> Array:
    """Of thresholds with the same false alarms, the one that finds most."""
    is_last = np.append(fp[1:] > fp[:-1], True)
    return np.stack([scores[is_last], tp[is_last], fp[is_last]])


def _best_for_round_targets(tp: Array, fp: Array, ranking: Ranking) -> Array:
    targets, precision = round_targets(), tp / (tp + fp)
    # A target for recall or for precision is best met where every later threshold is less precise.
    best_later = np.append(np.maximum.accumulate(precision[::-1])[::-1][1:], -1)
    peaks = np.flatnonzero(precision > best_later)
    for_recall = np.searchsorted(tp[peaks] / ranking.positives.total, targets - _SLACK)
    for_precision = np.searchsorted(-precision[peaks], _SLACK - targets, "right") - 1
    for_fpr = np.searchsorted(fp / ranking.negatives.total, targets + _SLACK, "right") - 1
    return np.union1d(peaks.take(np.append(for_recall, for_precision), mode="clip"), for_fpr.clip(0))


def _with_fewest_digits(scores: Array, ranking: Ranking) -> Array:
    """What `shortest_cut` gives for one score, for thousands at once."""
    below = np.full(len(scores), -np.inf)
    for side in ranking.sides:
        places = np.searchsorted(side.scores, scores)
        below = np.maximum(below, np.where(places > 0, side.scores[places - 1], -np.inf))
    magnitude = np.floor(np.log10(np.where(scores == 0, 1, np.abs(scores))))
    shortest = scores
    for digits in range(15, 2, -1):
        scale = 10.0 ** np.clip(digits - 1 - magnitude, 0, 300)
        whole = np.rint(scores * scale)
        cut = (whole - (whole / scale > scores)) / scale
        shortest = np.where((below < cut) & (cut <= scores), cut, shortest)
    return shortest


def frontier(ranking: Ranking, runs: int = 1) -> Frontier:
    """Where the ranking pools several runs, the counts are their means."""
    pieces = [_unbeaten(scores, tp, fp) for scores, _, tp, fp in ranking.steps()]
    kept = _unbeaten(*np.hstack(pieces))
    complete = kept.shape[1] <= _MOST_KEPT
    if not complete:
        kept = kept[:, _best_for_round_targets(kept[1], kept[2], ranking)]
    scores, tp, fp = kept
    # A bin hides the score just below it, so no digit can be spared.
    thresholds = scores if ranking.positives.binned else _with_fewest_digits(scores, ranking)
    return Frontier(
        threshold=thresholds.tolist(),
        tp=list(map(amount, (tp / runs).tolist())),
        fp=list(map(amount, (fp / runs).tolist())),
        complete=complete,
    )
