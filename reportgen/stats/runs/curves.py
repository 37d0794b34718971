"""Curves and thresholds of several runs. One threshold applies to all of them, and the figures at it are means."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import Curves, Line, Metrics, OperatingPoint, Results, Sweep
from reportgen.stats.analyses import curves
from reportgen.stats.analyses.frontier import frontier
from reportgen.stats.analyses.operating_points import Thresholds
from reportgen.stats.analyses.points_scale import in_users_points
from reportgen.stats.arithmetic import ratio
from reportgen.stats.runs.means import mean, mean_amount, mean_counts, mean_metrics
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.label_estimates import LabelTally


def _grid(lines: Sequence[Line]) -> Array:
    """Where the lines bend, thinned to about the detail of one of them."""
    bends = np.unique(np.concatenate([line.x for line in lines]))
    most = max(len(line.x) for line in lines)
    return bends[np.unique(np.linspace(0, len(bends) - 1, most).round().astype(int))]


def mean_roc(runs: Sequence[Line | None]) -> Line | None:
    """The mean recall at each false positive rate, so that the area is the mean AUC."""
    lines = [line for line in runs if line]
    if not lines:
        return None
    grid, heights = _grid(lines), []
    for x, y in ((np.array(line.x), np.array(line.y)) for line in lines):
        foot, top = np.interp(-grid, -x[::-1], y[::-1]), np.interp(grid, x, y)  # of each upright stretch
        heights.append(np.column_stack([foot, top]).ravel())
    x, y = np.repeat(grid, 2), np.mean(heights, axis=0)
    moves = np.append(True, (np.diff(x) > 0) | (np.diff(y) > 1e-12))
    return Line(x=x[moves].tolist(), y=y[moves].tolist())


def mean_precision_recall(runs: Sequence[Line | None]) -> Line | None:
    """The mean precision at each recall. Each precision holds back to the recall before it."""
    lines = [line for line in runs if line]
    if not lines:
        return None
    grid = _grid(lines)
    heights = [np.take(line.y, np.searchsorted(line.x, grid), mode="clip") for line in lines]
    return Line(x=grid.tolist(), y=np.mean(heights, axis=0).tolist())


def with_mean_distances(typical: Curves, each: Sequence[Results]) -> Curves:
    """The smooth calibration curve stays one run's, but E50 and E90 are printed beside the mean ICI."""
    smooth = [curve for results in each if (curve := results.curves.smooth_calibration)]
    if typical.smooth_calibration is None:
        return typical
    distances = {"e50": mean(curve.e50 for curve in smooth), "e90": mean(curve.e90 for curve in smooth)}
    return typical.model_copy(update={"smooth_calibration": typical.smooth_calibration.model_copy(update=distances)})


def _mean_point(point: OperatingPoint, runs: Sequence[OperatingPoint], confidence: float) -> OperatingPoint:
    figures = {
        "counts": mean_counts([run.counts for run in runs]),
        "cost": None if point.cost is None else mean(run.cost or 0 for run in runs),
        "metrics": mean_metrics([run.metrics for run in runs], confidence),
    }
    return point.model_copy(update=figures)


def _point_in_use(each: Sequence[Results], overall: Metrics) -> list[OperatingPoint]:
    runs = [point for results in each if (point := results.point("in-use"))]
    if not runs:
        return []
    point = _mean_point(runs[0], runs, each[0].confidence)
    changes: dict[str, Any] = {"metrics": {name: overall.get(name, own) for name, own in point.metrics.items()}}
    if len({run.short_threshold for run in runs}) > 1:
        note = "The runs' predicted labels follow no single threshold on the score."
        changes |= {"threshold": None, "short_threshold": None, "note": note}
    return [point.model_copy(update=changes)]


def _mean_sweep(pooled: Sweep, runs: Sequence[Thresholds]) -> Sweep:
    """Recall and the other rates of fixed rows are means already."""
    tp, fp = np.stack([run.ranking.at(np.array(pooled.threshold)) for run in runs], axis=1)
    ranking = runs[0].ranking
    precision = np.nanmean(ratio(tp, tp + fp), axis=0)  # of the runs that flag a row
    figures = {
        "tp": list(map(mean_amount, tp.T.tolist())),
        "fp": list(map(mean_amount, fp.T.tolist())),
        "precision": precision.tolist(),
        "f1": (2 * tp / (tp + fp + ranking.positives.total)).mean(axis=0).tolist(),
        "lift": (precision / ranking.prevalence).tolist(),
    }
    return pooled.model_copy(update=figures)


def _thresholds(tally: Tally, problem: Problem, options: StatisticsOptions) -> Thresholds:
    assert tally.scores is not None
    return Thresholds(tally.scores.ranking([0]), LabelTally(tally), problem, options)


def _at_common_thresholds(
    typical: Results, in_use: float | None, tallies: Sequence[Tally], problem: Problem, options: StatisticsOptions
) -> Results:
    """Thresholds are chosen on all the runs' scores together. Only the fields that are set here mean anything."""
    runs = [_thresholds(tally, problem, options) for tally in tallies]
    pooled = _thresholds(reduce(add, (replace(tally, groups={}, kept=None) for tally in tallies)), problem, options)

    def for_every_run(point: OperatingPoint) -> OperatingPoint:
        if point.counts is None:
            return point
        threshold = np.inf if point.threshold is None else point.threshold
        each = [run._point_at(point.label, point.title, threshold) for run in runs]
        return _mean_point(point, each, options.confidence)

    points = list(map(for_every_run, pooled.best_points()))
    top_shares = {point.label for point in typical.top_rows}
    marked = [point.short_threshold for point in points if point.short_threshold is not None]
    if in_use is not None:
        marked.append(-in_use if problem.lower_is_positive else in_use)
    drawn = {
        "sweep": typical.curves.sweep and _mean_sweep(curves.sweep(pooled.ranking, problem, marked), runs),
        "frontier": frontier(pooled.ranking, len(runs)) if typical.curves.frontier else None,
        "histogram": curves.histogram(pooled.ranking, problem),
        "decision": curves.decision_curve(pooled.ranking) if typical.curves.decision else None,
    }
    found = typical.model_copy(
        update={
            "curves": typical.curves.model_copy(update=drawn),
            "operating_points": points,
            "top_rows": [for_every_run(point) for point in pooled.top_rows() if point.label in top_shares],
        }
    )
    return in_users_points(found) if problem.lower_is_positive else found


def mean_thresholds(
    each: Sequence[Results], means: Results, tallies: Sequence[Tally], problem: Problem, options: StatisticsOptions
) -> dict[str, Any]:
    """The fields of the results that follow a threshold."""
    in_use = _point_in_use(each, means.metrics)
    if problem.task != "binary" or means.classes[1].roc is None:
        return {"operating_points": in_use}
    found = _at_common_thresholds(means, in_use[0].short_threshold if in_use else None, tallies, problem, options)
    return {"curves": found.curves, "operating_points": in_use + found.operating_points, "top_rows": found.top_rows}
