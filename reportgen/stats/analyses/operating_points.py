"""Thresholds worth knowing in a binary problem, each with its counts and intervals."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions, flag
from reportgen.predictions import Array, Problem
from reportgen.report.records import Estimate, OperatingPoint
from reportgen.stats.metrics.catalog import describe
from reportgen.stats.tally.outcomes import Table, binary_table
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import estimate, percentiles, ratio
from reportgen.stats.uncertainty.label_estimates import Counted, class_estimates, counted_tables, counts_of
from reportgen.wording import plain, share, shortest_cut

TOP_SHARES = (0.001, 0.01, 0.05, 0.1)
_SLACK = 1e-12  # a target met exactly must not be lost to rounding

describe(
    "deployed_precision", "apart", "Precision in deployment",
    "What precision would be at the stated prevalence π, if recall and false positive rate carry over.",
    "π·recall / (π·recall + (1 − π)·FPR)", percent=True,
)  # fmt: skip


@dataclass(frozen=True)
class Goal:
    label: str
    title: str
    merit: Callable[[Array, Array], Array]  # of TP and FP; -inf where the target is missed
    unreachable: str = ""
    lowest_of_equals: bool = False


def check_goals(problem: Problem, options: StatisticsOptions) -> None:
    """Refuse targets for a threshold where the data has none to choose."""
    for name in ("min_recall", "min_precision", "max_fpr", "cost_fp", "prevalence"):
        if getattr(options, name) is None:
            continue
        if problem.task != "binary":
            remedy = "Name a class with --positive, or drop it." if problem.task == "multiclass" else "Drop it."
            raise ReportError(f"{flag(name)} needs one positive class, and this data is {problem.task}. {remedy}")
        if problem.scores == "none" and name != "prevalence":
            raise ReportError(
                f"{flag(name)} needs scores, and there are only predicted labels. Name a column with --score."
            )


def _goals(positives: float, negatives: float, options: StatisticsOptions) -> list[Goal]:
    recall, precision, fpr = options.min_recall, options.min_precision, options.max_fpr
    cost_fp, cost_fn = options.cost_fp, options.cost_fn
    goals = [
        Goal("best-f1", "Best F1", lambda tp, fp: 2 * tp / (tp + fp + positives)),
        Goal("youden", "Youden", lambda tp, fp: tp * negatives - fp * positives),
    ]
    if recall is not None:
        goals.append(
            Goal(
                "min-recall",
                f"Recall ≥ {share(recall)}",
                lambda tp, fp: np.where(tp / positives >= recall - _SLACK, tp / (tp + fp), -np.inf),
                lowest_of_equals=True,
            )
        )
    if precision is not None:
        goals.append(
            Goal(
                "min-precision",
                f"Precision ≥ {share(precision)}",
                lambda tp, fp: np.where(tp / (tp + fp) >= precision - _SLACK, tp, -np.inf),
                f"Unreachable: no threshold gives a precision of {share(precision)}.",
            )
        )
    if fpr is not None:
        goals.append(
            Goal(
                "max-fpr",
                f"FPR ≤ {share(fpr)}",
                lambda tp, fp: np.where(fp / negatives <= fpr + _SLACK, tp, -np.inf),
                f"Unreachable: no threshold finds a positive within a false positive rate of {share(fpr)}.",
            )
        )
    if cost_fp is not None and cost_fn is not None:
        goals.append(Goal("min-cost", "Lowest cost", lambda tp, fp: tp * cost_fn - fp * cost_fp))
    return goals


def _tables_at(ranking: Ranking, threshold: float) -> Counted:
    tp, fp = ranking.at(threshold)
    cells = [tp, fp, ranking.positives.total - tp, ranking.negatives.total - fp]
    typical = [pile.square / pile.total for pile in ranking.piles] * 2
    squares = [cell * weight for cell, weight in zip(cells, typical, strict=True)]
    return Counted(binary_table(*cells), binary_table(*squares))


def _deployed_precision(tables: Counted, prevalence: float, options: StatisticsOptions) -> Estimate:
    def precision(t: Table) -> Array:
        found = prevalence * ratio(t.tp, t.tp + t.fn)
        return ratio(found, found + (1 - prevalence) * ratio(t.fp, t.fp + t.tn))[..., 1]

    if np.isnan(value := precision(tables.weight)):
        return Estimate(undefined="It needs rows of both classes, and one predicted positive.")
    draws = precision(tables.draws(4000, np.random.default_rng(options.seed)))
    return estimate(value, *percentiles(draws, options.confidence), "dirichlet")


def _point(label: str, title: str, tables: Counted, problem: Problem, options: StatisticsOptions) -> OperatingPoint:
    metrics = class_estimates(tables, problem.classes, options)[1]
    if options.prevalence is not None:
        metrics["deployed_precision"] = _deployed_precision(tables, options.prevalence, options)
    counts, cost = counts_of(tables.weight, 1), None
    if options.cost_fp is not None and options.cost_fn is not None:
        cost = counts.fp * options.cost_fp + counts.fn * options.cost_fn
    return OperatingPoint(label=label, title=title, counts=counts, cost=cost, metrics=metrics)


def _point_at(
    label: str, title: str, threshold: float, ranking: Ranking, problem: Problem, options: StatisticsOptions
) -> OperatingPoint:
    point = _point(label, title, _tables_at(ranking, threshold), problem, options)
    # Binning hides the score just below, so no digit can be spared.
    short = threshold if problem.binned else shortest_cut(threshold, ranking.next_below(threshold))
    return point.model_copy(update={"threshold": threshold, "short_threshold": short})


def point_in_use(tally: Tally, problem: Problem, options: StatisticsOptions) -> OperatingPoint:
    point = _point("in-use", "In use", counted_tables(tally.outcomes), problem, options)
    below, lowest = tally.boundary
    if problem.threshold is not None:
        threshold = short = problem.threshold
    elif problem.scores != "class":
        return point
    elif problem.probabilities and below < 0.5 <= lowest:
        threshold = short = 0.5
    elif below < lowest < np.inf:
        threshold, short = lowest, shortest_cut(lowest, below)
    else:
        return point.model_copy(update={"note": "The predicted labels follow no single threshold on the score."})
    return point.model_copy(update={"threshold": threshold, "short_threshold": short})


def best_points(ranking: Ranking, problem: Problem, options: StatisticsOptions) -> list[OperatingPoint]:
    goals = _goals(ranking.positives.total, ranking.negatives.total, options)
    best = dict.fromkeys(goals, (-np.inf, np.inf))
    # Lowering a threshold past negatives alone helps no goal, so only positives' scores are tried.
    for thresholds, _, tp, fp in ranking.steps():
        for goal in goals:
            merits = goal.merit(tp, fp)
            place = len(merits) - 1 - merits[::-1].argmax() if goal.lowest_of_equals else merits.argmax()
            if merits[place] > best[goal][0] or (goal.lowest_of_equals and merits[place] == best[goal][0]):
                best[goal] = merits[place], float(thresholds[place])
    points = []
    for goal, (merit, threshold) in best.items():
        if merit == -np.inf:
            points.append(OperatingPoint(label=goal.label, title=goal.title, note=goal.unreachable))
        elif goal.label == "min-cost" and merit < 0:
            point = _point(goal.label, goal.title, _tables_at(ranking, np.inf), problem, options)
            points.append(point.model_copy(update={"note": "Flagging nothing costs less than any threshold."}))
        else:
            points.append(_point_at(goal.label, goal.title, threshold, ranking, problem, options))
    return points


def top_rows(ranking: Ranking, rows: int, problem: Problem, options: StatisticsOptions) -> list[OperatingPoint]:
    """Figures for reviewing only the highest-scoring rows. Ties at the edge are taken whole."""
    points = []
    for top in TOP_SHARES:
        if top * rows >= 1:
            threshold = _threshold_reaching(ranking, top * ranking.total * (1 - _SLACK))
            points.append(
                _point_at(f"top-{plain(top * 100)}%", f"Top {share(top)}", threshold, ranking, problem, options)
            )
    return points


def _threshold_reaching(ranking: Ranking, wanted: float) -> float:
    """The highest score with this much weight at or above it."""
    reaching = []
    for pile in ranking.piles:
        if end := bisect_left(pile.scores, True, key=lambda score: bool(sum(ranking.at(score)) < wanted)):
            reaching.append(float(pile.scores[end - 1]))
    return max(reaching)
