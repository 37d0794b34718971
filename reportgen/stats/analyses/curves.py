"""Curves for drawing. They are thinned to a selection of thresholds, and every point kept is exact."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.predictions import Array, Problem
from reportgen.report.records import CalibrationBin, DecisionCurve, Histogram, Line, Sweep
from reportgen.stats.arithmetic import amount
from reportgen.stats.tally.ranking import Ranking, SortedScores
from reportgen.stats.uncertainty.class_intervals import uneven_size
from reportgen.stats.uncertainty.intervals import wilson
from reportgen.wording import shortest_cut

_HISTOGRAM_BINS = 20
# With clusters: from a bin's edges and observed rate to what its number of rows is to be divided by.
Widening = Callable[[float, float, float], float]


def _landmarks(side: SortedScores, points: int) -> Array:
    """All of a small side's scores; of a large one's, an even spread with extra detail at the top."""
    if len(side.scores) <= points:
        return np.unique(side.scores)
    top = np.geomspace(1 / len(side.scores), 1, points // 2)
    return np.unique(side.quantiles(np.concatenate([[0], top, np.linspace(0, 1, points)])))


def _line(x: Array, y: Array) -> Line:
    """A line without the points that lie inside a level or upright run."""
    keep = np.concatenate([[True], (np.diff(x) != 0) | (np.diff(y) != 0)])
    x, y = x[keep], y[keep]
    keep = np.ones(len(x), dtype=bool)
    keep[1:-1] = (x[:-2] != x[2:]) & (y[:-2] != y[2:])
    return Line(x=x[keep].tolist(), y=y[keep].tolist())


def roc_line(ranking: Ranking, points: int) -> Line:
    scores = np.union1d(*(_landmarks(side, points) for side in ranking.sides))[::-1]
    # Both ends of each tie, so that its diagonal is kept.
    tpr, fpr = (
        np.column_stack([side.more_than(scores), side.at_least(scores)]).ravel() / side.total for side in ranking.sides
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
    observed = np.union1d(*(_landmarks(side, 60) for side in ranking.sides))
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
        (-np.diff(np.append(side.at_least(edges[:-1]), 0)) / (side.total or 1)).tolist() for side in ranking.sides
    )
    return Histogram(edges=edges.tolist(), positive=positive, negative=negative)


def calibration(ranking: Ranking, confidence: float, widen: Widening | None = None) -> list[CalibrationBin]:
    """Observed against stated rates, in bins cut at both classes' quantiles so that a rare one is spread out."""
    cuts = [side.quantiles(np.linspace(0, 1, int(np.clip(side.size // 15, 2, 6)) + 1)[1:-1]) for side in ranking.sides]
    # Two cuts close together would leave a bin of a few rows, and a spike of noise in the curve.
    edges, above = [-np.inf], ranking.at(-np.inf)
    for cut in np.union1d(*cuts):
        reached = ranking.at(cut)
        if any(a - b > side.total / 15 for a, b, side in zip(above, reached, ranking.sides, strict=True)):
            edges, above = [*edges, cut], reached
    edges.append(np.inf)
    weight, stated, square = np.zeros((3, 2, len(edges) - 1))
    for row, side in enumerate(ranking.sides):
        places = np.searchsorted(side.scores, edges)
        for index, rows in enumerate(map(slice, places[:-1], places[1:])):
            scores = side.scores[rows]
            weight[row, index] = len(scores) if side.weights is None else side.weights[rows].sum()
            stated[row, index] = scores.sum() if side.weights is None else scores @ side.weights[rows]
        square[row] = weight[row] * side.square / (side.total or 1)
    bins = []
    for index in np.flatnonzero(weight.sum(axis=0)).tolist():
        total = weight[:, index].sum()
        observed = weight[0, index] / total
        size = float(uneven_size(*weight[:, index], *square[:, index]))
        if widen is not None:
            size /= widen(edges[index], edges[index + 1], observed)
        low, high = wilson(observed, size, confidence)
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
