"""Curves for drawing. They are thinned to a selection of thresholds, and every point kept is exact."""

import numpy as np

from reportgen.records import CalibrationBin, DecisionCurve, Histogram, Line
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import ratio, ratio_or
from reportgen.stats.intervals import uneven_size, wilson
from reportgen.stats.parts import Rates
from reportgen.stats.ranking import Ranking, SortedScores
from reportgen.stats.samples import Cases

_HISTOGRAM_BINS = 20


def landmarks(side: SortedScores, points: int) -> Array:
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
    scores = np.union1d(*(landmarks(side, points) for side in ranking.sides))[::-1]
    # Both ends of each tie, so that its diagonal is kept.
    tpr, fpr = (
        np.column_stack([side.more_than(scores), side.at_least(scores)]).ravel() / side.total for side in ranking.sides
    )
    return _line(fpr, tpr)


def precision_recall_line(ranking: Ranking, points: int) -> Line:
    """Drawn as steps: each precision holds back to the recall before it, as in average precision."""
    own = ranking.positives.scores
    scores = landmarks(ranking.positives, points)
    just_above = own[np.minimum(np.searchsorted(own, scores, "right"), len(own) - 1)]
    tp, fp = ranking.at(np.union1d(scores, just_above)[::-1])
    precision = tp / (tp + fp)
    return _line(np.append(0, tp / ranking.positives.total), np.append(precision[0], precision))


def axis_range(ranking: Ranking, problem: Problem) -> tuple[float, float]:
    low, high = ranking.extent
    if problem.probabilities:
        return 0.0, 1.0 if high > 0.4 or high == 0 else high
    return (low, high) if high > low else (low - max(abs(low), 1), high + max(abs(high), 1))


def histogram(ranking: Ranking, problem: Problem) -> Histogram:
    edges = np.linspace(*axis_range(ranking, problem), _HISTOGRAM_BINS + 1)
    positive, negative = (
        (-np.diff(np.append(side.at_least(edges[:-1]), 0)) / (side.total or 1)).tolist() for side in ranking.sides
    )
    step = -1 if problem.lower_is_positive else 1
    in_users_units = list(map(problem.in_users_units, edges.tolist()))
    return Histogram(edges=in_users_units[::step], positive=positive[::step], negative=negative[::step])


def calibration(
    ranking: Ranking, confidence: float, clustered: tuple[Rows, Cases] | None = None
) -> list[CalibrationBin]:
    """Observed against stated rates, in bins cut at both classes' quantiles so that a rare one is spread out.

    Rows that come in clusters are needed themselves.
    """
    cuts = [side.quantiles(np.linspace(0, 1, int(np.clip(side.size // 15, 2, 6)) + 1)[1:-1]) for side in ranking.sides]
    # Two cuts close together would leave a bin of a few rows, and a spike of noise in the curve.
    edges, above = [-np.inf], ranking.at(-np.inf)
    for cut in np.union1d(*cuts):
        reached = ranking.at(cut)
        if any(a - b > side.total / 15 for a, b, side in zip(above, reached, ranking.sides, strict=True)):
            edges, above = [*edges, cut], reached
    edges.append(np.inf)
    weight, stated, square = np.zeros((3, 2, len(edges) - 1))
    for row, side in enumerate(each.side for each in ranking.sides):
        places = np.searchsorted(side.scores, edges)
        weight[row], stated[row] = side.sums_between(places)[0], side.scores_between(places)
        square[row] = weight[row] * ratio_or(side.square, side.total, 0)
    total, size = weight.sum(axis=0), uneven_size(*weight, *square)
    if clustered is not None:
        rows, cases = clustered
        codes = np.searchsorted(edges[1:-1], cases.score, "right")
        size = size / Rates(rows, cases.happened, codes, len(total)).effect.widening(confidence)
    observed = ratio(weight[0], total)
    figures = np.column_stack([ratio(stated.sum(axis=0), total), observed, *wilson(observed, size, confidence)])
    return [
        CalibrationBin(predicted=x, observed=y, low=low, high=high) for x, y, low, high in figures[total > 0].tolist()
    ]


def decision_curve(ranking: Ranking, problem: Problem) -> DecisionCurve:
    """Net benefit: true positives less false ones, weighed at the odds that the threshold implies."""
    of_negatives, of_positives = problem.class_weights
    prevalence = of_positives * ranking.prevalence
    thresholds = np.union1d(np.arange(1, 100) / 100, np.geomspace(min(prevalence / 4, 0.01), 0.01, 8))
    odds = thresholds / (1 - thresholds)
    tp, fp = ranking.at(thresholds)
    return DecisionCurve(
        threshold=thresholds.tolist(),
        model=((of_positives * tp - of_negatives * fp * odds) / ranking.total).tolist(),
        treat_all=(prevalence - (1 - prevalence) * odds).tolist(),
    )
