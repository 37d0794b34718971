"""Thresholds worth knowing in a binary problem: the search for each, and its counts and intervals."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.analyses.thresholds import OperatingPoint, Target, targets_of
from reportgen.errors import ReportError
from reportgen.records import SLACK, Counts, Estimate, Metrics
from reportgen.rows import Array, Problem, Rows
from reportgen.settings import Options
from reportgen.stats.arithmetic import times
from reportgen.stats.deployment_metrics import stakes
from reportgen.stats.intervals import by_part
from reportgen.stats.label_estimates import ClassTables, class_intervals, tables_at
from reportgen.stats.label_metrics import class_figures
from reportgen.stats.metrics import EVERY
from reportgen.stats.ranking import Ranking, sorted_scores
from reportgen.stats.results import Measurement
from reportgen.stats.samples import BinnedScores, Sample
from reportgen.stats.tally import Tally
from reportgen.wording import counted, plain, share, shortest_cut

# Thresholds whose intervals are computed in one round. With clusters, each takes a pass over the rows.
_TRIED, _TRIED_WITH_CLUSTERS = 100, 20
Merit = Callable[[Array, Array, Array], Array]  # of thresholds, TP and FP; -inf where a threshold will not do
TOP_SHARES = (0.001, 0.01, 0.05, 0.1)


@dataclass(frozen=True)
class Search:
    """Finds the threshold that serves an aim. With --prevalence, the classes count as they would in deployment."""

    ranking: Ranking
    tally: Tally
    scores: Sample | BinnedScores | None  # what the ranking was made of
    options: Options

    def _weighted(self, tp: Any, fp: Any) -> tuple[Any, Any]:
        of_negatives, of_positives = self.tally.problem.class_weights
        return of_positives * tp, of_negatives * fp

    @cached_property
    def _totals(self) -> tuple[float, float]:
        return self._weighted(self.ranking.positives.total, self.ranking.negatives.total)

    def _steps(self) -> Iterator[tuple[Array, Array, Array]]:
        """Lowering a threshold past negatives alone helps no aim, so only positives' scores are tried."""
        return ((thresholds, *self._weighted(tp, fp)) for thresholds, tp, fp in self.ranking.steps())

    def _best(self, *merits: Merit, lowest_of_equals: bool = False) -> list[tuple[float, float]]:
        """For each, its highest value and the threshold that has it."""
        best = [(-np.inf, np.inf)] * len(merits)
        for step in self._steps():
            for index, merit in enumerate(merits):
                values = merit(*step)
                if lowest_of_equals:
                    place = len(values) - 1 - values[::-1].argmax()
                    improves = values[place] >= best[index][0]
                else:
                    place = values.argmax()
                    improves = values[place] > best[index][0]
                if improves:
                    best[index] = values[place], float(step[0][place])
        return best

    def usual(self) -> tuple[float, float]:
        """The thresholds of the best F1, and of Youden's point."""
        positives, negatives = self._totals
        (_, best_f1), (_, youden) = self._best(
            lambda _, tp, fp: 2 * tp / (tp + fp + positives), lambda _, tp, fp: tp * negatives - fp * positives
        )
        return best_f1, youden

    def _meets(self, target: Target, tp: Array, fp: Array) -> Array:
        positives, negatives = self._totals
        if target.metric == "fpr":
            return fp / negatives <= target.limit + SLACK
        return tp / (positives if target.metric == "recall" else tp + fp) >= target.limit - SLACK

    def meeting(self, target: Target) -> float | None:
        """The best precision at a recall, and otherwise the best recall."""
        is_recall = target.metric == "recall"

        def merit(_: Array, tp: Array, fp: Array) -> Array:
            return np.where(self._meets(target, tp, fp), tp / (tp + fp) if is_recall else tp, -np.inf)

        ((value, threshold),) = self._best(merit, lowest_of_equals=is_recall)
        return None if value == -np.inf else threshold

    def _assures(self, target: Target, thresholds: Array) -> Array:
        """By the very intervals that the report shows."""
        problem = self.tally.problem
        name = "deployed_precision" if target.metric == "precision" and problem.deployment else target.metric
        tables = tables_at(thresholds.tolist(), self.ranking, self.tally)
        interval = class_intervals(class_figures(problem, self.options, [name]), tables, self.options)[name].interval
        return interval.low[0] >= target.limit if target.is_floor else interval.high[0] <= target.limit

    def assuring(self, target: Target) -> float | None:
        """The most generous threshold whose interval lies wholly within the target, on ever finer grids."""
        candidates = np.concatenate([scores[self._meets(target, tp, fp)] for scores, tp, fp in self._steps()])
        if target.metric != "recall":
            candidates = candidates[::-1]
        found, most = None, _TRIED_WITH_CLUSTERS if self.tally.is_clustered else _TRIED
        while len(candidates):
            places = np.unique(np.linspace(0, len(candidates) - 1, most).round().astype(int))
            holds = self._assures(target, candidates[places])
            if not holds.any():
                break
            first = int(holds.argmax())
            found = float(candidates[places[first]])
            candidates = candidates[places[first - 1] + 1 if first else 0 : places[first]]
        return found

    @cached_property
    def _at_stake(self) -> tuple[Ranking, float, float]:
        """The scores, with what a unit of their weight costs as a miss, and as a false alarm."""
        miss, false_alarm = self.options.cost_fn, self.options.cost_fp
        if isinstance(miss, float) and isinstance(false_alarm, float):
            return self.ranking, *self._weighted(miss, false_alarm)
        if not isinstance(self.scores, Sample):
            raise ReportError(
                "Costs from a column need every row's score at once, and there are too many here. "
                "Evaluate a sample of the rows, or give --cost-fp and --cost-fn as numbers."
            )
        rows, cases = self.scores.without_scores, self.scores.cases(0)
        amounts = times(stakes(rows, self.options), rows.weights)
        positives, negatives = (
            sorted_scores(cases.score[own], amounts[own]) for own in (cases.happened, ~cases.happened)
        )
        return Ranking(positives, negatives), *self._weighted(1, 1)

    def cost_at(self, threshold: float) -> float | None:
        if not self.tally.problem.has_costs:
            return None
        ranking, miss, false_alarm = self._at_stake
        found, wasted = ranking.at(threshold)
        return float(wasted * false_alarm + (ranking.positives.total - found) * miss)

    def cheapest(self) -> float:
        ranking, miss, false_alarm = self._at_stake

        def saving(thresholds: Array, *_: Array) -> Array:
            found, wasted = ranking.at(thresholds)
            return found * miss - wasted * false_alarm

        ((saved, threshold),) = self._best(saving)
        return np.inf if saved < 0 else threshold

    def flagged(self, threshold: float) -> float:
        return float(sum(self._weighted(*self.ranking.at(threshold))))

    def _around(self, flags_few: Callable[[float], bool]) -> tuple[float, float]:
        """The highest score that flags too many rows for that, and the lowest that does not."""
        below, above = -np.inf, np.inf
        for side in self.ranking.sides:
            end = bisect_left(side.scores, True, key=lambda score: flags_few(self.flagged(score)))
            below, above = side.scores[:end][-1:].max(initial=below), side.scores[end:][:1].min(initial=above)
        return float(below), float(above)

    def reaching(self, wanted: float) -> float:
        """The highest score with this much weight at or above it."""
        return self._around(lambda flagged: flagged < wanted * (1 - SLACK))[0]

    def within(self, budget: float) -> float:
        """The lowest score with no more weight than this at or above it."""
        return self._around(lambda flagged: flagged <= budget * (1 + SLACK))[1]


def metrics_at(tables: ClassTables, tally: Tally, only: Container[str] = EVERY) -> list[Metrics]:
    """`tables` are the positive class's, one for each threshold."""
    problem, count = tally.problem, tables.weight.cells.shape[-1]
    found = class_intervals(class_figures(problem, tally.options, only), tables, tally.options)
    return by_part({name: each.estimates(problem.classes[1:] * count) for name, each in found.items()}, count, Estimate)


@dataclass(frozen=True)
class Boundary:
    """The highest score called negative and the lowest called positive. Those of two blocks add."""

    highest_negative: float = -np.inf
    lowest_positive: float = np.inf

    def __add__(self, other: "Boundary") -> "Boundary":
        return Boundary(
            max(self.highest_negative, other.highest_negative), min(self.lowest_positive, other.lowest_positive)
        )


def boundary_of(rows: Rows, problem: Problem) -> Boundary:
    if problem.task != "binary" or rows.scores is None or rows.predicted is None:
        return Boundary()
    negative = np.where(rows.predicted == 0, rows.scores[0], -np.inf)
    positive = np.where(rows.predicted == 1, rows.scores[0], np.inf)
    return Boundary(float(negative.max()), float(positive.min()))


def _with_threshold(point: OperatingPoint, threshold: float, short: float) -> OperatingPoint:
    return point.having(threshold=threshold, short_threshold=short)


def _cost_in_use(run: Measurement, counts: Counts, options: Options) -> float | None:
    per_row = run.performance.value("cost")
    if per_row is None:
        return None
    if isinstance(options.cost_fp, float) and isinstance(options.cost_fn, float) and not run.problem.deployment:
        return (counts.fp + counts.unanswered) * options.cost_fp + counts.fn * options.cost_fn  # with no rounding
    return per_row * run.tally.weight.item()


def point_in_use(run: Measurement, boundary: Boundary, options: Options) -> OperatingPoint:
    problem, highest_negative, lowest_positive = run.problem, boundary.highest_negative, boundary.lowest_positive
    (counts,), (metrics,) = run.labels.of_positives.counts(), metrics_at(run.labels.of_positives, run.tally)
    cost = _cost_in_use(run, counts, options)
    point = OperatingPoint(label="in-use", title="In use", counts=counts, cost=cost, metrics=metrics)
    if problem.threshold is not None:
        return _with_threshold(point, problem.threshold, problem.threshold)
    if problem.scores != "class":
        return point
    if problem.probabilities and highest_negative < 0.5 <= lowest_positive:
        return _with_threshold(point, 0.5, 0.5)
    if highest_negative < lowest_positive < np.inf:
        return _with_threshold(point, lowest_positive, shortest_cut(lowest_positive, highest_negative))
    return point.having(note="The predicted labels follow no single threshold on the score.")


class Cut(NamedTuple):
    label: str
    title: str
    threshold: float | None  # None where there is no such point; infinity flags nothing
    note: str | None = None


@dataclass(frozen=True)
class Thresholds:
    """The points that other cuts of a binary model's scores would give."""

    ranking: Ranking
    tally: Tally
    options: Options
    pooled: Sample | BinnedScores | None = None  # the scores of several training runs, where the tally is of one

    @cached_property
    def _search(self) -> Search:
        return Search(self.ranking, self.tally, self.pooled or self.tally.scores, self.options)

    def _point(self, cut: Cut, counts: Counts, metrics: Metrics) -> OperatingPoint:
        point, threshold = OperatingPoint(label=cut.label, title=cut.title, note=cut.note), cut.threshold
        if threshold is None:
            return point
        point = point.having(counts=counts, metrics=metrics, cost=self._search.cost_at(threshold))
        if threshold == np.inf:
            return point
        if self.tally.problem.binned:  # that hides the score just below, so no digit can be spared
            return _with_threshold(point, threshold, threshold)
        return _with_threshold(point, threshold, shortest_cut(threshold, self.ranking.next_below(threshold)))

    def at(self, cuts: Sequence[Cut]) -> list[OperatingPoint]:
        if not cuts:
            return []
        thresholds = [np.inf if cut.threshold is None else cut.threshold for cut in cuts]
        tables = tables_at(thresholds, self.ranking, self.tally)
        return list(map(self._point, cuts, tables.counts(), metrics_at(tables, self.tally)))

    def _of_target(self, target: Target) -> Iterator[Cut]:
        met = self._search.meeting(target)
        unreachable = f"Unreachable: no threshold finds a positive with {target.words}."
        yield Cut(target.met, target.title, met, unreachable if met is None else None)
        if self.pooled is None:  # other runs' scores of the same rows are no further evidence
            assured = self._search.assuring(target)
            too_few = f"These rows cannot assure {target.words} at any threshold."
            yield Cut(target.assured, f"{target.title}, assured", assured, too_few if assured is None else None)

    def _of_costs(self) -> Cut:
        threshold = self._search.cheapest()
        note = "Flagging nothing costs less than any threshold." if threshold == np.inf else None
        return Cut("min-cost", "Lowest cost", threshold, note)

    def _of_budget(self, budget: int) -> Cut:
        runs = self.ranking.total / self.tally.weight.item() if self.pooled else 1
        threshold, note = self._search.within(budget * runs), None
        flagged = self._search.flagged(threshold) / runs
        if threshold == np.inf:
            note = "More rows than that share the highest score, so no threshold keeps within it."
        elif flagged < 0.95 * budget:
            note = f"It flags only {counted(round(flagged), 'row')}, since the next score would go past the budget."
        return Cut("budget", f"A budget of {counted(budget, 'row')}", threshold, note)

    def best_points(self) -> list[OperatingPoint]:
        """A risk model gets none, unless an option asks about thresholds."""
        problem = self.tally.problem
        stated = [cut for target in targets_of(dict(self.options)) for cut in self._of_target(target)]
        if problem.has_costs:
            stated.append(self._of_costs())
        if self.options.budget:
            stated.append(self._of_budget(self.options.budget))
        if problem.risk_model and not stated and not problem.deployment:
            return []
        best_f1, youden = self._search.usual()
        of_f1 = "Best F1 in deployment" if problem.deployment else "Best F1"
        return self.at([Cut("best-f1", of_f1, best_f1), Cut("youden", "Youden", youden), *stated])

    def top_rows(self) -> list[OperatingPoint]:
        """Figures for reviewing only the highest-scoring rows. Ties at the edge are taken whole."""
        shares = () if self.tally.problem.risk_model else TOP_SHARES
        return self.at(
            [
                Cut(f"top-{plain(top * 100)}%", f"Top {share(top)}", self._search.reaching(top * self.ranking.total))
                for top in shares
                if top * self.tally.rows[0] >= 1
            ]
        )
