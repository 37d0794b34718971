"""A whole tally turned into the figures of a report."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Grouping, Problem
from reportgen.report.records import (
    CalibrationBin,
    ClassResult,
    ConfusionCell,
    Curves,
    DecisionCurve,
    Histogram,
    Line,
    OperatingPoint,
    Results,
    Sweep,
    split_average,
)
from reportgen.report.records.curves import RiskHistogram
from reportgen.report.records.frontier import Frontier
from reportgen.report.records.risk import NetBenefit
from reportgen.stats.analyses import calibration_gaps, curves, groups, risks
from reportgen.stats.analyses.disparities import disparities
from reportgen.stats.analyses.frontier import frontier
from reportgen.stats.analyses.group_tests import gaps_beyond_chance
from reportgen.stats.analyses.net_benefit import net_benefits
from reportgen.stats.analyses.operating_points import Thresholds, point_in_use
from reportgen.stats.analyses.points_scale import in_users_points
from reportgen.stats.arithmetic import amount, kish
from reportgen.stats.evaluation import Evaluation, evaluate
from reportgen.stats.metrics.catalog import glossary
from reportgen.stats.metrics.score_figures import ScoreFigures
from reportgen.stats.notes import not_computed, notes_on
from reportgen.stats.tally.cases import class_cases, multiclass_cases
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tables import UNANSWERED_POSITIVE
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.label_estimates import LabelTally, counts_of

TOP_SCORE = "top score"


@dataclass(frozen=True)
class Measurement:
    """A model's results, and what a paired comparison needs besides."""

    results: Results
    scores: ScoreFigures | None


@dataclass
class _Drawings:
    """Collects curves and thresholds from each ranking as it passes, so that none is sorted twice."""

    labels: LabelTally
    problem: Problem
    options: StatisticsOptions
    points: list[OperatingPoint]
    roc: dict[int, Line] = field(default_factory=dict)
    precision_recall: dict[int, Line] = field(default_factory=dict)
    calibration: dict[str, list[CalibrationBin]] = field(default_factory=dict)
    histogram: Histogram | None = None
    sweep: Sweep | None = None
    frontier: Frontier | None = None
    decision: DecisionCurve | None = None
    risks: RiskHistogram | None = None
    net_benefit: list[NetBenefit] = field(default_factory=list)
    top_rows: list[OperatingPoint] = field(default_factory=list)
    error_bound: float = 0.0

    def visit(self, index: int | None, ranking: Ranking) -> None:
        problem = self.problem
        if index is None or problem.task == "binary":
            self.histogram = curves.histogram(ranking, problem)
        if problem.probabilities and (index is None or problem.task != "multiclass"):
            label = TOP_SCORE if index is None else problem.classes[index]
            self.calibration[label] = curves.calibration(ranking, self.options.confidence, self._bin_widening(index))
        if index is None or not ranking.has_both:
            return
        self.error_bound = max(self.error_bound, ranking.error_bound)
        detail = int(np.clip(600 // len(problem.classes), 30, 150))
        self.roc[index] = curves.roc_line(ranking, detail)
        self.precision_recall[index] = curves.precision_recall_line(ranking, detail)
        if problem.task == "binary":
            self._cut(ranking)

    def _cut(self, ranking: Ranking) -> None:
        thresholds = Thresholds(ranking, self.labels, self.problem, self.options)
        self.points += thresholds.best_points()
        self.top_rows = thresholds.top_rows()
        if self.points:  # a risk model has none, unless they were asked for
            marked = [point.short_threshold for point in self.points if point.short_threshold is not None]
            self.sweep = curves.sweep(ranking, self.problem, marked)
            self.frontier = frontier(ranking)
        if self.problem.probabilities:
            self.decision = curves.decision_curve(ranking)
            self.risks, self.net_benefit = risks.risk_histogram(ranking), net_benefits(thresholds)

    def _bin_widening(self, index: int | None) -> curves.Widening | None:
        clusters = self.labels.clusters
        if clusters is None:
            return None
        if index is None:
            cases = multiclass_cases(clusters.rows, self.problem)
        else:
            cases = class_cases(clusters.rows, 0 if self.problem.task == "binary" else index)

        def widening(low: float, high: float, observed: float) -> float:
            rows = np.flatnonzero((cases.score >= low) & (cases.score < high))
            effect = clusters.effect_among(rows, cases.happened[rows] - observed)
            return effect.widening(self.options.confidence)

        return widening


def _classes(labels: LabelTally, evaluation: Evaluation, drawn: _Drawings, problem: Problem) -> list[ClassResult]:
    tally, table = labels.tally, labels.counted.weight
    rows, support = tally.by_class(tally.outcomes.rows), tally.by_class(tally.outcomes.weight)
    total, sizes = tally.weight, kish(support, tally.by_class(tally.outcomes.square))
    return [
        ClassResult(
            label=label,
            rows=int(rows[index]),
            support=amount(support[index]),
            effective_rows=float(sizes[index]) if problem.weighted else None,
            share=min(support[index] / total, 1),
            counts=counts_of(table, index) if problem.has_labels else None,
            unanswered=amount(table.cells[UNANSWERED_POSITIVE, index]),
            metrics=evaluation.classes[index],
            roc=drawn.roc.get(index),
            precision_recall=drawn.precision_recall.get(index),
        )
        for index, label in enumerate(problem.classes)
    ]


def _confusion(tally: Tally, problem: Problem) -> list[ConfusionCell]:
    if not problem.has_labels or problem.task == "multilabel":
        return []
    support = tally.by_class(tally.outcomes.weight)
    return [
        ConfusionCell(truth=truth, predicted=predicted, count=amount(weight), share=weight / support[truth])
        for truth, predicted, weight in zip(*tally.outcomes.labels, tally.outcomes.weight, strict=True)
        if weight > 0 and predicted != problem.no_answer
    ]


def _calls_for_parity(grouping: Grouping, options: StatisticsOptions) -> bool:
    return grouping.kind == "slice" and (options.limits.ordered_gaps or not grouping.ordered)


def measure(tally: Tally, problem: Problem, options: StatisticsOptions) -> Measurement:
    labels = LabelTally(tally)
    has_point = problem.task == "binary" and problem.has_labels
    drawn = _Drawings(labels, problem, options, [point_in_use(labels, problem, options)] if has_point else [])
    evaluation = evaluate(labels, problem, options, drawn.visit)
    classes = _classes(labels, evaluation, drawn, problem)

    grouped = list(zip(problem.groupings, groups.evaluate_groups(tally, problem, options), strict=True))
    folds = [group.result for grouping, found in grouped if grouping.kind == "fold" for group in found]
    slicings = [found for grouping, found in grouped if grouping.kind == "slice"]
    slices = [group.result for found in slicings for group in found]
    for_parity = [found for grouping, found in grouped if has_point and _calls_for_parity(grouping, options)]
    gaps = [gap for found in for_parity for gap in disparities(found, options)]
    events = [{group.result.label: group.events for group in found} for found in slicings]
    large_enough = {group.label for group in slices if not group.small}

    used = [evaluation.metrics, *evaluation.classes[:2], *(point.metrics for point in drawn.points)]
    names = {split_average(name)[0] for metrics in used for name in metrics} | {gap.label for gap in gaps}
    results = Results(
        task=problem.task,
        positive=problem.positive,
        rows=tally.rows,
        effective_rows=tally.size if problem.weighted else None,
        clusters=labels.clusters.count if labels.clusters else None,
        independent_rows=tally.size / evaluation.effect.ratio if labels.clusters else None,
        confidence=options.confidence,
        metrics=evaluation.metrics,
        classes=classes,
        confusion=_confusion(tally, problem),
        curves=Curves(
            sweep=drawn.sweep,
            histogram=drawn.histogram,
            calibration=drawn.calibration,
            decision=drawn.decision,
            smooth_calibration=risks.smooth_calibration(evaluation.scores, labels.clusters, options.confidence),
            risks=drawn.risks,
            frontier=drawn.frontier,
        ),
        operating_points=drawn.points,
        top_rows=drawn.top_rows,
        net_benefit=drawn.net_benefit,
        folds=folds,
        fold_spread=groups.spread(folds),
        slices=slices,
        disparities=gaps,
        slice_gaps=gaps_beyond_chance(slicings, labels, problem, options),
        calibration_gaps=[
            *calibration_gaps.class_gaps(calibration_gaps.events_of(evaluation, tally), tally.weight, problem),
            *calibration_gaps.group_gaps(events, large_enough, problem, options.confidence),
        ],
        mistakes=tally.worst.listed(),
        auc_error_bound=drawn.error_bound if problem.binned else None,
        notes=notes_on(tally, problem, classes, drawn.error_bound),
        not_computed=not_computed(problem),
        glossary=glossary(names, problem, options),
    )
    return Measurement(in_users_points(results) if problem.lower_is_positive else results, evaluation.scores)
