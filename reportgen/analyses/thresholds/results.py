"""The operating points of one run. Of several, one threshold applies to all, and the figures at it are means."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, TypeVar

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.runs.means import mean, mean_amount, mean_counts
from reportgen.analyses.thresholds import OperatingPoint
from reportgen.analyses.thresholds.points import Boundary, Cut, Thresholds, point_in_use
from reportgen.analyses.thresholds.sweep import frontier, sweep
from reportgen.records import Frontier, Metrics, Sweep
from reportgen.rows import Problem
from reportgen.settings import Options
from reportgen.stats.arithmetic import ratio
from reportgen.stats.contrast import mean_metrics
from reportgen.stats.curves import decision_curve, histogram
from reportgen.stats.metrics import glossary
from reportgen.stats.results import Measurement


def _mean_points(runs: Sequence[Sequence[OperatingPoint]], problem: Problem, confidence: float) -> list[OperatingPoint]:
    means = mean_metrics([[point.metrics for point in points] for points in runs], problem, confidence)
    return [
        same[0].having(
            counts=mean_counts([point.counts for point in same]),
            cost=None if same[0].cost is None else mean(point.cost or 0 for point in same),
            metrics=metrics,
        )
        for same, metrics in zip(zip(*runs, strict=True), means, strict=True)
    ]


def _point_in_use(each: Sequence[Results], overall: Metrics, problem: Problem) -> list[OperatingPoint]:
    runs = [point for results in each if (point := results.point("in-use"))]
    if not runs:
        return []
    (point,) = _mean_points([[run] for run in runs], problem, each[0].confidence)
    changes: dict[str, Any] = {"metrics": {name: overall.get(name, own) for name, own in point.metrics.items()}}
    if len({run.short_threshold for run in runs}) > 1:
        note = "The runs' predicted labels follow no single threshold on the score."
        changes |= {"threshold": None, "short_threshold": None, "note": note}
    return [point.having(**changes)]


def _mean_sweep(pooled: Sweep, runs: Sequence[Thresholds]) -> Sweep:
    """Recall and the other rates of fixed rows are means already."""
    tp, fp = np.stack([run.ranking.at(np.array(pooled.threshold)) for run in runs], axis=1)
    ranking = runs[0].ranking
    precision = np.nanmean(ratio(tp, tp + fp), axis=0)  # of the runs that flag a row
    return pooled.having(
        tp=list(map(mean_amount, tp.T.tolist())),
        fp=list(map(mean_amount, fp.T.tolist())),
        precision=precision.tolist(),
        f1=(2 * tp / (tp + fp + ranking.positives.total)).mean(axis=0).tolist(),
        lift=(precision / ranking.prevalence).tolist(),
    )


def _in_users_units(point: OperatingPoint, problem: Problem) -> OperatingPoint:
    thresholds = {"threshold": point.threshold, "short_threshold": point.short_threshold}
    return point.having(**{name: problem.in_users_units(cut) for name, cut in thresholds.items() if cut is not None})


Along = TypeVar("Along", Sweep, Frontier)


def _along_users_units(curve: Along, problem: Problem) -> Along:
    return curve.having(threshold=list(map(problem.in_users_units, curve.threshold)))


def _marked(points: Sequence[OperatingPoint]) -> list[float]:
    """Without the assured points, so that the sweep is as earlier releases stored it."""
    marked = (point for point in points if not point.label.startswith("assured-"))
    return [point.short_threshold for point in marked if point.short_threshold is not None]


def with_thresholds(run: Measurement, boundary: Boundary, results: Results, options: Options) -> Results:
    problem, curves, top_rows = run.problem, results.curves, []
    if problem.task != "binary":
        return results
    points = [point_in_use(run, boundary, options)] if problem.has_labels else []
    if run.ranking is not None:
        thresholds = Thresholds(run.ranking, run.tally, options)
        points += thresholds.best_points()
        top_rows = thresholds.top_rows()
        if points:  # a risk model has none, unless they were asked for
            curves = curves.having(
                sweep=_along_users_units(sweep(run.ranking, problem, _marked(points)), problem),
                frontier=_along_users_units(frontier(run.ranking, problem.class_weights), problem),
            )
    return results.having(
        curves=curves,
        deployment=problem.deployment,
        operating_points=[_in_users_units(point, problem) for point in points],
        top_rows=[_in_users_units(point, problem) for point in top_rows],
        glossary=glossary({*results.glossary, *(name for point in points for name in point.metrics)}, problem, options),
    )


def _pooled(runs: Sequence[Measurement], options: Options) -> Thresholds:
    """Of all the runs' scores together."""
    scores: Any = reduce(add, (run.tally.scores for run in runs))
    return Thresholds(scores.rankings([0])[0], runs[0].tally, options, pooled=scores)


def with_mean_thresholds(
    runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
) -> Results:
    problem = runs[0].problem
    in_use = _point_in_use(each, means.metrics, problem)
    of_runs = [Thresholds(run.ranking, run.tally, options) for run in runs if run.ranking is not None]
    if not of_runs:
        return means.having(operating_points=in_use)
    pooled = _pooled(runs, options)

    def for_every_run(points: list[OperatingPoint]) -> list[OperatingPoint]:
        cuts = [
            Cut(point.label, point.title, np.inf if point.threshold is None else point.threshold) for point in points
        ]
        found = _mean_points([run.at(cuts) for run in of_runs], problem, options.confidence)
        return [
            _in_users_units(point.having(counts=own.counts, cost=own.cost, metrics=own.metrics), problem)
            if point.counts
            else point
            for point, own in zip(points, found, strict=True)
        ]

    points = [*in_use, *for_every_run(pooled.best_points())]
    curves = means.curves.having(histogram=histogram(pooled.ranking, problem))
    if curves.sweep:
        along = sweep(pooled.ranking, problem, list(map(problem.in_users_units, _marked(points))))
        curves = curves.having(
            sweep=_along_users_units(_mean_sweep(along, of_runs), problem),
            frontier=_along_users_units(frontier(pooled.ranking, problem.class_weights, len(runs)), problem),
        )
    if curves.decision:
        curves = curves.having(decision=decision_curve(pooled.ranking, problem))
    top_shares = {point.label for point in means.top_rows}
    top_rows = for_every_run([point for point in pooled.top_rows() if point.label in top_shares])
    return means.having(curves=curves, operating_points=points, top_rows=top_rows)
