"""A whole tally turned into the figures of a report."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen import limits
from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import (
    CalibrationBin,
    ClassResult,
    ConfusionCell,
    Curves,
    OperatingPoint,
    Results,
    split_average,
)
from reportgen.stats.analyses import curves, groups, operating_points
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics.catalog import glossary
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import kish
from reportgen.stats.uncertainty.label_estimates import amount, counted_tables, counts_of
from reportgen.wording import count, counted, listing, quote

TOP_SCORE = "top score"


@dataclass
class _Drawings:
    """Collects curves and thresholds from each ranking as it passes, so that none is sorted twice."""

    tally: Tally
    problem: Problem
    options: StatisticsOptions
    points: list[OperatingPoint]
    lines: dict[int, dict[str, Any]] = field(default_factory=dict)
    calibration: dict[str, list[CalibrationBin]] = field(default_factory=dict)
    others: dict[str, Any] = field(default_factory=dict)
    top_rows: list[OperatingPoint] = field(default_factory=list)
    error_bound: float = 0.0

    def visit(self, index: int | None, ranking: Ranking) -> None:
        problem = self.problem
        if index is None or problem.task == "binary":
            self.others["histogram"] = curves.histogram(ranking, problem)
        if problem.probabilities and (index is None or problem.task != "multiclass"):
            label = TOP_SCORE if index is None else problem.classes[index]
            self.calibration[label] = curves.calibration(ranking, self.options.confidence)
        if index is None or not ranking.has_both:
            return
        self.error_bound = max(self.error_bound, ranking.error_bound)
        detail = int(np.clip(600 // len(problem.classes), 30, 150))
        self.lines[index] = {
            "roc": curves.roc_line(ranking, detail),
            "precision_recall": curves.precision_recall_line(ranking, detail),
        }
        if problem.task == "binary":
            self.points += operating_points.best_points(ranking, problem, self.options)
            self.top_rows = operating_points.top_rows(ranking, self.tally.rows, problem, self.options)
            marked = [point.short_threshold for point in self.points if point.short_threshold is not None]
            self.others["sweep"] = curves.sweep(ranking, problem, marked)
            if problem.probabilities:
                self.others["decision"] = curves.decision_curve(ranking)


def results_of(tally: Tally, problem: Problem, options: StatisticsOptions) -> Results:
    has_point = problem.task == "binary" and problem.has_labels
    in_use = [operating_points.point_in_use(tally, problem, options)] if has_point else []
    drawn = _Drawings(tally, problem, options, in_use)
    evaluation = evaluate(tally, problem, options, drawn.visit)
    table = counted_tables(tally.outcomes).weight
    rows, support = tally.by_class(tally.outcomes.rows), tally.by_class(tally.outcomes.weight)
    total, sizes = tally.weight, kish(support, tally.by_class(tally.outcomes.square))
    classes = [
        ClassResult(
            label=label,
            rows=int(rows[index]),
            support=amount(support[index]),
            effective_rows=float(sizes[index]) if problem.weighted else None,
            share=min(support[index] / total, 1),
            counts=counts_of(table, index) if problem.has_labels else None,
            metrics=evaluation.classes[index],
            **drawn.lines.get(index, {}),
        )
        for index, label in enumerate(problem.classes)
    ]

    grouped = list(zip(problem.groupings, groups.evaluate_groups(tally, problem, options), strict=True))
    folds = [group.result for grouping, found in grouped if grouping.kind == "fold" for group in found]
    slicings = [found for grouping, found in grouped if grouping.kind == "slice"]
    disparities = [gap for found in slicings if has_point for gap in groups.disparities(found, options)]

    used = [evaluation.metrics, *evaluation.classes[:2], *(point.metrics for point in drawn.points)]
    names = {split_average(name)[0] for metrics in used for name in metrics} | {gap.label for gap in disparities}
    return Results(
        task=problem.task,
        positive=problem.positive,
        rows=tally.rows,
        effective_rows=tally.size if problem.weighted else None,
        confidence=options.confidence,
        metrics=evaluation.metrics,
        classes=classes,
        confusion=_confusion(tally) if problem.has_labels and problem.task != "multilabel" else [],
        curves=Curves(calibration=drawn.calibration, **drawn.others),
        operating_points=drawn.points,
        top_rows=drawn.top_rows,
        folds=folds,
        fold_spread=groups.spread(folds),
        slices=[group.result for found in slicings for group in found],
        disparities=disparities,
        slice_gaps=groups.gaps_beyond_chance(slicings, problem, options),
        mistakes=tally.worst.listed(),
        auc_error_bound=drawn.error_bound if problem.binned else None,
        notes=_notes(tally, problem, classes, drawn.error_bound),
        not_computed=_not_computed(problem),
        glossary=glossary(names, problem, options),
    )


def _confusion(tally: Tally) -> list[ConfusionCell]:
    support = tally.by_class(tally.outcomes.weight)
    return [
        ConfusionCell(truth=truth, predicted=predicted, count=amount(weight), share=weight / support[truth])
        for truth, predicted, weight in zip(*tally.outcomes.labels, tally.outcomes.weight, strict=True)
        if weight > 0
    ]


def _notes(tally: Tally, problem: Problem, classes: list[ClassResult], error_bound: float) -> list[str]:
    """What a careful reader must know about how these figures came about."""
    notes = []
    if problem.weighted:
        notes.append(
            "Counts are sums of sample weights. Intervals use Kish's effective sample size, "
            f"{count(round(tally.size))} for the {count(tally.rows)} rows."
        )
    if problem.binned and problem.scores != "none":
        notes.append(
            f"The scores exceed the exact tables' size ({limits.ROWS_AT_ONCE:,} rows or "
            f"{limits.SCORES_AT_ONCE:,} scores), so ranking metrics, curves and the calibration fit use "
            f"{'log-odds' if problem.probabilities else 'narrow'} bins. That moves an overall ROC AUC by at most "
            f"{error_bound:.1e}. Label metrics and losses are exact."
        )
    if problem.scores == "class" and (clipped := sum(losses.clipped for losses in tally.losses)):
        notes.append(
            f"Log loss clips probabilities at 2.2e-16. That touched {counted(clipped, 'prediction')} that gave "
            "the truth no chance, and each adds about 36 to the sum. Scores of exactly 0 or 1 also sway "
            "the calibration slope."
        )
    averaged = [
        result
        for result in classes
        if result.counts and (problem.task == "multilabel" or result.support or result.counts.fp)
    ]
    for name in ("precision", "recall"):
        if skipped := [quote(result.label) for result in averaged if result.metrics[name].value is None]:
            notes.append(f"Averages of {name} count {listing(skipped)} as 0, because it is undefined there.")
    absent = [quote(result.label) for result in classes if not result.support]
    if absent and problem.scores == "class" and problem.task != "binary":
        notes.append(f"Averages of ranking metrics leave out {listing(absent)}, to which no row belongs.")
    if problem.task == "multiclass" and problem.probabilities:
        notes.append("Calibration figures judge the top score: is the model right as often as it claims?")
    return notes


def _not_computed(problem: Problem) -> list[str]:
    missing = []
    if problem.scores == "none":
        missing.append(
            "No curves, ROC AUC, average precision or calibration: these need a score or a probability "
            "for each row, and the input holds predicted labels only."
        )
    elif problem.scores == "top":
        missing.append(
            "No ROC or precision-recall curves, log loss or Brier score: these need every class's "
            "probability, and the input holds only the predicted class's."
        )
    elif not problem.probabilities:
        missing.append("No log loss, Brier score or calibration: the scores are not probabilities.")
    if not problem.has_labels:
        missing.append(
            "No confusion matrix, precision, recall or accuracy for the model as it stands: the input has no "
            "predicted labels and the scores have no natural cut. Give one with --threshold."
        )
    return missing
