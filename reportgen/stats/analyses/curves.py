"""Curves for drawing. They are thinned to a selection of thresholds, and every point kept is exact."""

from collections.abc import Sequence

import numpy as np

from reportgen.predictions import Array, Problem
from reportgen.report.records import CalibrationBin, DecisionCurve, Histogram, Line, Sweep
from reportgen.stats.tally.ranking import Pile, Ranking
from reportgen.stats.uncertainty.intervals import wilson
from reportgen.stats.uncertainty.label_estimates import amount
from reportgen.wording import shortest_cut

_HISTOGRAM_BINS = 20


def _landmarks(pile: Pile, points: int) -> Array:
    """All of a small pile's scores; of a large one's, an even spread with extra detail at the top."""
    if len(pile.scores) <= points:
        return np.unique(pile.scores)
    top = np.geomspace(1 / len(pile.scores), 1, points // 2)
    return np.unique(pile.quantiles(np.concatenate([[0], top, np.linspace(0, 1, points)])))


def _line(x: Array, y: Array) -> Line:
    """A line without the points that lie inside a level or upright run."""
    keep = np.concatenate([[True], (np.diff(x) != 0) | (np.diff(y) != 0)])
    x, y = x[keep], y[keep]
    keep = np.ones(len(x), dtype=bool)
    keep[1:-1] = (x[:-2] != x[2:]) & (y[:-2] != y[2:])
    return Line(x=x[keep].tolist(), y=y[keep].tolist())


def roc_line(ranking: Ranking, points: int) -> Line:
    scores = np.union1d(*(_landmarks(pile, points) for pile in ranking.piles))[::-1]
    # Both ends of each tie, so that its diagonal is kept.
    tpr, fpr = (
        np.column_stack([pile.more_than(scores), pile.at_least(scores)]).ravel() / pile.total for pile in ranking.piles
    )
    return _line(fpr, tpr)


def precision_recall_line(ranking: Ranking, points: int) -> Line:
    """Drawn as steps: each precision holds back to the recall before it, as in average precision."""
    own = ranking.positives.scores
    scores = _landmarks(ranking.positives, points)
    just_above = own[np.minimum(np.searchsorted(own, scores, "right"), len(own) - 1)]
    tp, fp = ranking.at(np.union1d(scores, just_above)[::-1])
    precision = tp / (tp + fp)
    return _line(np.append(0, tp / ranking.positives.total), np.append(precision[0], precision))


def _axis_range(ranking: Ranking, problem: Problem) -> tuple[float, float]:
    low, high = ranking.extent
    if problem.probabilities:
        return 0.0, 1.0 if high > 0.4 or high == 0 else high
    return (low, high) if high > low else (low - max(abs(low), 1), high + max(abs(high), 1))


def sweep(ranking: Ranking, problem: Problem, marked: Sequence[float]) -> Sweep:
    """Figures along the thresholds, which include those in `marked`."""
    observed = np.union1d(*(_landmarks(pile, 60) for pile in ranking.piles))
    even = [round(step, 12) for step in np.linspace(*_axis_range(ranking, problem), 101).tolist()]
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


def histogram(ranking: Ranking, problem: Problem) -> Histogram:
    edges = np.linspace(*_axis_range(ranking, problem), _HISTOGRAM_BINS + 1)
    positive, negative = (
        (-np.diff(np.append(pile.at_least(edges[:-1]), 0)) / (pile.total or 1)).tolist() for pile in ranking.piles
    )
    return Histogram(edges=edges.tolist(), positive=positive, negative=negative)


def calibration(ranking: Ranking, confidence: float) -> list[CalibrationBin]:
    """Observed against stated rates, in bins cut at both classes' quantiles so that a rare one is spread out."""
    cuts = [pile.quantiles(np.linspace(0, 1, int(np.clip(pile.size // 15, 2, 6)) + 1)[1:-1]) for pile in ranking.piles]
    # Two cuts close together would leave a bin of a few rows, and a spike of noise in the curve.
    edges, above = [-np.inf], ranking.at(-np.inf)
    for cut in np.union1d(*cuts):
        reached = ranking.at(cut)
        if any(a - b > pile.total / 15 for a, b, pile in zip(above, reached, ranking.piles, strict=True)):
            edges, above = [*edges, cut], reached
    edges.append(np.inf)
    weight, stated, square = np.zeros((3, 2, len(edges) - 1))
    for side, pile in enumerate(ranking.piles):
        places = np.searchsorted(pile.scores, edges)
        for index, rows in enumerate(map(slice, places[:-1], places[1:])):
            scores = pile.scores[rows]
            weight[side, index] = len(scores) if pile.weights is None else pile.weights[rows].sum()
            stated[side, index] = scores.sum() if pile.weights is None else scores @ pile.weights[rows]
        square[side] = weight[side] * pile.square / (pile.total or 1)
    bins = []
    for index in np.flatnonzero(weight.sum(axis=0)).tolist():
        total = weight[:, index].sum()
        observed = weight[0, index] / total
        low, high = wilson(observed, total**2 / square[:, index].sum(), confidence)
        predicted = stated[:, index].sum() / total
        bins.append(CalibrationBin(predicted=predicted, observed=observed, low=float(low), high=float(high)))
    return bins


def decision_curve(ranking: Ranking) -> DecisionCurve:
    """Net benefit: true positives less false ones, weighed at the odds that the threshold implies."""
    thresholds = np.union1d(np.arange(1, 100) / 100, np.geomspace(min(ranking.prevalence / 4, 0.01), 0.01, 8))
    odds = thresholds / (1 - thresholds)
    tp, fp = ranking.at(thresholds)
    return DecisionCurve(
        threshold=thresholds.tolist(),
        model=((tp - fp * odds) / ranking.total).tolist(),
        treat_all=(ranking.prevalence - (1 - ranking.prevalence) * odds).tolist(),
    )
