"""Where low scores mean the positive class, reading negates them. This puts a report back in the user's points."""

from typing import TypeVar

from reportgen.report.records import Curves, Histogram, OperatingPoint, Results

Score = TypeVar("Score", float, float | None)


def _negated(score: Score) -> Score:
    return score if score is None else 0 - score  # never −0


def _point(point: OperatingPoint) -> OperatingPoint:
    thresholds = {"threshold": _negated(point.threshold), "short_threshold": _negated(point.short_threshold)}
    return point.model_copy(update=thresholds)


def _curves(curves: Curves) -> Curves:
    sweep, frontier, histogram = curves.sweep, curves.frontier, curves.histogram
    if sweep is not None:
        sweep = sweep.model_copy(update={"threshold": [_negated(score) for score in sweep.threshold]})
    if frontier is not None:
        frontier = frontier.model_copy(update={"threshold": [_negated(score) for score in frontier.threshold]})
    if histogram is not None:
        edges = [_negated(edge) for edge in reversed(histogram.edges)]
        histogram = Histogram(edges=edges, positive=histogram.positive[::-1], negative=histogram.negative[::-1])
    return curves.model_copy(update={"sweep": sweep, "frontier": frontier, "histogram": histogram})


def in_users_points(results: Results) -> Results:
    return results.model_copy(
        update={
            "lower_is_positive": True,
            "curves": _curves(results.curves),
            "operating_points": list(map(_point, results.operating_points)),
            "top_rows": list(map(_point, results.top_rows)),
            "mistakes": [each.model_copy(update={"score": _negated(each.score)}) for each in results.mistakes],
        }
    )
