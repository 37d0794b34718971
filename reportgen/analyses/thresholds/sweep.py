"""The counts and rates along the thresholds."""

from collections.abc import Sequence

import numpy as np

from reportgen.records import SLACK, Frontier, Sweep
from reportgen.rows import Array, Problem
from reportgen.stats.arithmetic import amount
from reportgen.stats.curves import axis_range, landmarks
from reportgen.stats.ranking import Ranking
from reportgen.wording import shortest_cut


def sweep(ranking: Ranking, problem: Problem, marked: Sequence[float]) -> Sweep:
    """Figures along the thresholds, which include those in `marked`."""
    observed = np.union1d(*(landmarks(side, 60) for side in ranking.sides))
    even = [round(step, 12) for step in np.linspace(*axis_range(ranking, problem), 101).tolist()]
    short = [shortest_cut(score, ranking.next_below(score)) for score in np.union1d(observed, even)]
    thresholds = np.union1d(short, marked)[::-1]
    thresholds = thresholds[thresholds <= ranking.extent[1]]
    tp, fp = ranking.at(thresholds)
    positives, negatives = ranking.positives.total, ranking.negatives.total
    return Sweep(
        threshold=thresholds.tolist(),
        tp=[amount(value) for value in tp],
        fp=[amount(value) for value in fp],
        precision=(tp / (tp + fp)).tolist(),
        recall=(tp / positives).tolist(),
        specificity=(1 - fp / negatives).tolist(),
        f1=(2 * tp / (tp + fp + positives)).tolist(),
        selection_rate=((tp + fp) / ranking.total).tolist(),
        lift=(tp / (tp + fp) / ranking.prevalence).tolist(),
    )


# About as many as the round targets need, so that keeping all of them never makes the page larger.
_MOST_KEPT = 3000


def round_targets() -> Array:
    """Steps of 0.1%, and finer ones near 0 and 100%. targets.js knows the same steps."""
    near_zero = np.concatenate([np.arange(100), np.arange(100, 1000, 10), np.arange(1000, 50_001, 100)])
    return np.union1d(near_zero, 100_000 - near_zero) / 100_000


def _unbeaten(scores: Array, tp: Array, fp: Array) -> Array:
    """Of thresholds with the same false alarms, the one that finds most."""
    is_last = np.append(fp[1:] > fp[:-1], True)
    return np.stack([scores[is_last], tp[is_last], fp[is_last]])


def _best_for_round_targets(tp: Array, fp: Array, ranking: Ranking, class_weights: tuple[float, float]) -> Array:
    of_negatives, of_positives = class_weights
    targets, precision = round_targets(), tp / (tp + fp * (of_negatives / of_positives))
    # A target for recall or for precision is best met where every later threshold is less precise.
    best_later = np.append(np.maximum.accumulate(precision[::-1])[::-1][1:], -1)
    peaks = np.flatnonzero(precision > best_later)
    for_recall = np.searchsorted(tp[peaks] / ranking.positives.total, targets - SLACK)
    for_precision = np.searchsorted(-precision[peaks], SLACK - targets, "right") - 1
    for_fpr = np.searchsorted(fp / ranking.negatives.total, targets + SLACK, "right") - 1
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


def frontier(ranking: Ranking, class_weights: tuple[float, float] = (1, 1), runs: int = 1) -> Frontier:
    """Where the ranking pools several runs, the counts are their means."""
    pieces = [_unbeaten(scores, tp, fp) for scores, tp, fp in ranking.steps()]
    kept = _unbeaten(*np.hstack(pieces))
    complete = kept.shape[1] <= _MOST_KEPT
    if not complete:
        kept = kept[:, _best_for_round_targets(kept[1], kept[2], ranking, class_weights)]
    scores, tp, fp = kept
    # A bin hides the score just below it, so no digit can be spared.
    thresholds = scores if ranking.positives.side.binned else _with_fewest_digits(scores, ranking)
    return Frontier(
        threshold=thresholds.tolist(),
        tp=list(map(amount, (tp / runs).tolist())),
        fp=list(map(amount, (fp / runs).tolist())),
        complete=complete,
    )
