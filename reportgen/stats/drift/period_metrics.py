"""The metrics of many periods. Nearly all the cost is per period and per metric, however few the rows."""

from collections.abc import Sequence

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import Metrics, split_average
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics.label_figures import class_figure
from reportgen.stats.metrics.score_figures import measure_scores
from reportgen.stats.tally.tables import table_of
from reportgen.stats.uncertainty.class_intervals import Counted, class_intervals
from reportgen.stats.uncertainty.clusters import ClusterCells
from reportgen.stats.uncertainty.label_estimates import LabelTally, class_estimates, label_estimates
from reportgen.stats.uncertainty.score_estimates import score_estimates

_MAIN_OF_LABELS = ("prevalence", "selection_rate", "recall", "precision", "fpr", "f1", "balanced_accuracy", "accuracy")
_MAIN_OF_SCORES = ("roc_auc", "brier", "oe_ratio")


def _without_binary_averages(metrics: Metrics, problem: Problem) -> Metrics:
    if problem.task != "binary":
        return metrics
    return {name: result for name, result in metrics.items() if split_average(name)[1] is None}


def all_metrics(period: LabelTally, problem: Problem, options: StatisticsOptions) -> Metrics:
    return _without_binary_averages(evaluate(period, problem, options).metrics, problem)


def _of_binary_labels(periods: Sequence[LabelTally], problem: Problem, options: StatisticsOptions) -> list[Metrics]:
    """In one pass: the periods' tables stand side by side, as the classes of one table do."""

    def cluster_cells(index: int) -> ClusterCells:
        of_class = periods[index].counted.cluster_cells
        assert of_class is not None
        return of_class(1)

    tables = [period.counted for period in periods]
    together = Counted(
        table_of(np.column_stack([each.weight.cells[:, 1] for each in tables])),
        table_of(np.column_stack([each.square.cells[:, 1] for each in tables])),
        all(each.evenly_weighted for each in tables),
        cluster_cells if periods[0].clusters else None,
    )
    figures = [class_figure(name, options) for name in (_MAIN_OF_LABELS if problem.has_labels else ["prevalence"])]
    positive = [problem.classes[1]] * len(periods)
    return class_estimates(class_intervals(figures, together, options), together.weight, positive)


def _of_classes(period: LabelTally, problem: Problem, options: StatisticsOptions) -> Metrics:
    metrics = label_estimates(period, problem, options).metrics if problem.has_labels else {}
    return {name: result for name, result in metrics.items() if split_average(name)[0] in _MAIN_OF_LABELS}


def _of_scores(period: LabelTally, problem: Problem, options: StatisticsOptions) -> Metrics:
    if problem.scores == "none":
        return {}
    figures = measure_scores(period.tally, problem, options, smoothed=False, only=_MAIN_OF_SCORES)
    return _without_binary_averages(score_estimates(figures, period.tally, period.clusters, options).metrics, problem)


def main_metrics(periods: Sequence[LabelTally], problem: Problem, options: StatisticsOptions) -> list[Metrics]:
    """The few that monitoring reads, with the values and intervals that `all_metrics` gives."""
    if problem.task == "binary" and periods:
        of_labels = _of_binary_labels(periods, problem, options)
    else:
        of_labels = [_of_classes(period, problem, options) for period in periods]
    return [metrics | _of_scores(period, problem, options) for metrics, period in zip(of_labels, periods, strict=True)]
