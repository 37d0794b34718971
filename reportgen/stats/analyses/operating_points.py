"""Thresholds worth knowing in a binary problem, each with its counts and intervals."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions, flag
from reportgen.predictions import Array, Problem
from reportgen.report.records import OperatingPoint
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics.catalog import Metric, register
from reportgen.stats.metrics.label_figures import Figure, class_figures
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tables import CELLS, FN, FP, TN, TP, YES, Table, table_of
from reportgen.stats.uncertainty.class_intervals import Counted, class_intervals
from reportgen.stats.uncertainty.label_estimates import LabelTally, class_estimates, counts_of
from reportgen.wording import plain, share, shortest_cut

TOP_SHARES = (0.001, 0.01, 0.05, 0.1)
_SLACK = 1e-12  # a target met exactly must not be lost to rounding

DEPLOYED_PRECISION = register(
    Metric(
        "Precision in deployment",
        "What precision would be at the stated prevalence π, if recall and false positive rate carry over.",
        "π·recall / (π·recall + (1 − π)·FPR)",
        name="deployed_precision",
        percent=True,
    )
)


@dataclass(frozen=True)
class Goal:
    label: str
    title: str
    merit: Callable[[Array, Array], Array]  # of TP and FP; -inf where the target is missed
    unreachable: str = ""
    lowest_of_equals: bool = False


def _check_binary(option: str, problem: Problem) -> None:
    if problem.task != "binary":
        remedy = "Name a class with --positive, or drop it." if problem.task == "multiclass" else "Drop it."
        raise ReportError(f"{option} needs one positive class, and this data is {problem.task}. {remedy}")


def check_binary_scores(option: str, problem: Problem) -> None:
    _check_binary(option, problem)
    if problem.scores == "none":
        raise ReportError(f"{option} needs scores, and there are only predicted labels. Name a column with --score.")


def check_goals(problem: Problem, options: StatisticsOptions) -> None:
    """Refuse the options that ask about thresholds, where the data has none to choose."""
    for name in ("min_recall", "min_precision", "max_fpr", "cost_fp"):
        if getattr(options, name) is not None:
            check_binary_scores(flag(name), problem)
    if options.prevalence is not None:
        _check_binary("--prevalence", problem)
    if options.net_benefit:
        check_binary_scores("--net-benefit", problem)
    if options.net_benefit and not problem.probabilities:
        raise ReportError(
            "--net-benefit needs probabilities, and these scores are not. Save probabilities, or give --logits if the "
            "scores are logits."
        )


def _usual_goals(positives: float, negatives: float) -> list[Goal]:
    return [
        Goal("best-f1", "Best F1", lambda tp, fp: 2 * tp / (tp + fp + positives)),
        Goal("youden", "Youden", lambda tp, fp: tp * negatives - fp * positives),
    ]


def _stated_goals(positives: float, negatives: float, options: StatisticsOptions) -> list[Goal]:
    recall, precision, fpr = options.min_recall, options.min_precision, options.max_fpr
    cost_fp, cost_fn = options.cost_fp, options.cost_fn
    goals = []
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


def _deployed_precision(prevalence: float) -> Figure:
    def compute(t: Table) -> Array:
        found = prevalence * ratio(t.tp, t.positives)
        return ratio(found, found + (1 - prevalence) * ratio(t.fp, t.negatives))

    undefined = "It needs rows of both classes, and one predicted positive."
    return Figure(DEPLOYED_PRECISION.name, DEPLOYED_PRECISION, compute, undefined=undefined)


def _point(label: str, title: str, tables: Counted, problem: Problem, options: StatisticsOptions) -> OperatingPoint:
    """`tables` are the positive class's alone."""
    figures = class_figures(options)
    if options.prevalence is not None:
        figures.append(_deployed_precision(options.prevalence))
    (metrics,) = class_estimates(class_intervals(figures, tables, options), tables.weight, problem.classes[1:])
    counts, cost = counts_of(tables.weight, 0), None
    if options.cost_fp is not None and options.cost_fn is not None:
        cost = (counts.fp + counts.unanswered) * options.cost_fp + counts.fn * options.cost_fn
    return OperatingPoint(label=label, title=title, counts=counts, cost=cost, metrics=metrics)


def _with_threshold(point: OperatingPoint, threshold: float, short: float) -> OperatingPoint:
    return point.model_copy(update={"threshold": threshold, "short_threshold": short})


def point_in_use(labels: LabelTally, problem: Problem, options: StatisticsOptions) -> OperatingPoint:
    point = _point("in-use", "In use", labels.counted.only(1), problem, options)
    highest_negative, lowest_positive = labels.tally.boundary
    if problem.threshold is not None:
        return _with_threshold(point, problem.threshold, problem.threshold)
    if problem.scores != "class":
        return point
    if problem.probabilities and highest_negative < 0.5 <= lowest_positive:
        return _with_threshold(point, 0.5, 0.5)
    if highest_negative < lowest_positive < np.inf:
        return _with_threshold(point, lowest_positive, shortest_cut(lowest_positive, highest_negative))
    return point.model_copy(update={"note": "The predicted labels follow no single threshold on the score."})


@dataclass(frozen=True)
class Thresholds:
    """The points that other cuts of a binary model's scores would give."""

    ranking: Ranking
    labels: LabelTally
    problem: Problem
    options: StatisticsOptions

    def tables_at(self, threshold: float) -> Counted:
        sums = np.zeros((2, CELLS, 1))
        for side, cells in ((self.ranking.positives, [FN, TP]), (self.ranking.negatives, [TN, FP])):
            edges = np.array([0, np.searchsorted(side.scores, threshold), len(side.scores)])
            sums[:, cells, 0] = side.sums_between(edges)
        tables = Counted(table_of(sums[0]), table_of(sums[1]), self.labels.tally.evenly_weighted)
        clusters = self.labels.clusters
        if clusters is None or clusters.rows.scores is None:
            return tables
        by_cluster = clusters.by_cell(FN * clusters.rows.truth + YES * (clusters.rows.scores[0] >= threshold), CELLS)
        return replace(tables, cluster_cells=lambda index: by_cluster)

    def _point_at(self, label: str, title: str, threshold: float) -> OperatingPoint:
        point = _point(label, title, self.tables_at(threshold), self.problem, self.options)
        if threshold == np.inf:
            return point
        if self.problem.binned:  # that hides the score just below, so no digit can be spared
            return _with_threshold(point, threshold, threshold)
        return _with_threshold(point, threshold, shortest_cut(threshold, self.ranking.next_below(threshold)))

    def _goals(self) -> list[Goal]:
        """A risk model gets none, unless an option asks about thresholds."""
        sides = self.ranking.positives.total, self.ranking.negatives.total
        stated = _stated_goals(*sides, self.options)
        is_asked = bool(stated) or self.options.prevalence is not None
        if self.problem.risk_model and not is_asked:
            return []
        return _usual_goals(*sides) + stated

    def best_points(self) -> list[OperatingPoint]:
        goals, points = self._goals(), []
        for goal, (merit, threshold) in _best_thresholds(self.ranking, goals).items():
            if merit == -np.inf:
                points.append(OperatingPoint(label=goal.label, title=goal.title, note=goal.unreachable))
            elif goal.label == "min-cost" and merit < 0:
                point = self._point_at(goal.label, goal.title, np.inf)
                points.append(point.model_copy(update={"note": "Flagging nothing costs less than any threshold."}))
            else:
                points.append(self._point_at(goal.label, goal.title, threshold))
        return points

    def top_rows(self) -> list[OperatingPoint]:
        """Figures for reviewing only the highest-scoring rows. Ties at the edge are taken whole."""
        points = []
        for top in () if self.problem.risk_model else TOP_SHARES:
            if top * self.labels.tally.rows >= 1:
                threshold = _threshold_reaching(self.ranking, top * self.ranking.total * (1 - _SLACK))
                points.append(self._point_at(f"top-{plain(top * 100)}%", f"Top {share(top)}", threshold))
        return points


def _best_thresholds(ranking: Ranking, goals: list[Goal]) -> dict[Goal, tuple[float, float]]:
    """Each goal's highest merit, and the threshold that has it."""
    best = dict.fromkeys(goals, (-np.inf, np.inf))
    # Lowering a threshold past negatives alone helps no goal, so only positives' scores are tried.
    for thresholds, _, tp, fp in ranking.steps():
        for goal in goals:
            merits = goal.merit(tp, fp)
            if goal.lowest_of_equals:
                place = len(merits) - 1 - merits[::-1].argmax()
                improves = merits[place] >= best[goal][0]
            else:
                place = merits.argmax()
                improves = merits[place] > best[goal][0]
            if improves:
                best[goal] = merits[place], float(thresholds[place])
    return best


def _threshold_reaching(ranking: Ranking, wanted: float) -> float:
    """The highest score with this much weight at or above it."""
    reaching = []
    for side in ranking.sides:
        if end := bisect_left(side.scores, True, key=lambda score: bool(sum(ranking.at(score)) < wanted)):
            reaching.append(float(side.scores[end - 1]))
    return max(reaching)
