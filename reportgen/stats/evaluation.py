"""Every metric of one tally, overall and for each class."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import Estimate, Metrics
from reportgen.stats.metrics.catalog import Metric, metrics_of
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import average_of, estimate, wilson
from reportgen.stats.uncertainty.label_estimates import label_estimates
from reportgen.wording import quote

# isort: off
# Importing these registers their metrics, in the order that reports list them.
from reportgen.stats.metrics import ranking_metrics  # noqa: F401
from reportgen.stats.metrics import multiclass_metrics  # noqa: F401
from reportgen.stats.metrics.probability_metrics import Forecast

# isort: on

# Called with each ranking while it is in memory: a class's index, or None for the top score.
Visitor = Callable[[int | None, Ranking], None]


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    classes: list[Metrics]


def evaluate(
    tally: Tally, problem: Problem, options: StatisticsOptions, visit: Visitor = lambda index, ranking: None
) -> Evaluation:
    if tally.weight == 0:
        return Evaluation({}, [{} for _ in problem.classes])
    support = tally.by_class(tally.outcomes.weight)
    shares = np.minimum(support / tally.weight, 1)
    if problem.has_labels:
        overall, classes = label_estimates(tally.outcomes, problem, options)
    else:
        classes = [
            {"prevalence": estimate(share, *wilson(share, tally.size, options.confidence), "wilson")}
            for share in shares
        ]
        overall = dict(classes[1]) if problem.task == "binary" else {}

    if tally.scores is not None:
        for column, index in enumerate([1] if problem.task == "binary" else range(len(classes))):
            ranking = tally.scores.ranking([column])
            visit(index, ranking)
            scored = _ranking_estimates(ranking, quote(problem.classes[index]), options)
            if tally.losses and problem.task != "multiclass":
                both = np.array([1 - shares[index], shares[index]])
                scored |= _forecast_estimates(Forecast(tally.losses[column], ranking, tally.size, both), options)
            classes[index] |= scored
            if problem.task == "binary":
                overall |= scored
                classes[0] |= _ranking_estimates(ranking.mirrored(), quote(problem.classes[0]), options)
        averaged = metrics_of("ranking", "forecast") if problem.task == "multilabel" else metrics_of("ranking")
        for entry in averaged:
            overall |= _averages(entry, classes, support, problem)
        if problem.task == "multilabel":
            pooled = _ranking_estimates(
                _clustered(tally.scores.ranking(range(len(classes))), tally), "a label", options
            )
            overall |= {f"{name}_micro": result for name, result in pooled.items()}
        if problem.task == "multiclass":
            overall |= {entry.name: entry.compute(tally, problem, options) for entry in metrics_of("tally")}
    if tally.top_scores is not None:
        ranking = tally.top_scores.ranking([0])
        visit(None, ranking)
        known = shares if problem.scores == "class" else None
        overall |= _forecast_estimates(Forecast(tally.losses[0], ranking, tally.size, known, True), options)
    return Evaluation(overall, classes)


def _clustered(pooled: Ranking, tally: Tally) -> Ranking:
    """All labels' cells together. Those of one row may move as one, so they count as one for the intervals."""
    held, square = tally.outcomes.labels[0].sum(axis=0), tally.outcomes.square
    positives, negatives = (
        replace(pile, square=float(square @ cells**2))
        for pile, cells in zip(pooled.piles, (held, tally.outcomes.classes - held), strict=True)
    )
    return Ranking(positives, negatives, pooled.error_bound)


def _ranking_estimates(ranking: Ranking, label: str, options: StatisticsOptions) -> Metrics:
    if ranking.has_both:
        return {entry.name: entry.compute(ranking, options) for entry in metrics_of("ranking")}
    reason = f"{'Every' if ranking.positives.total else 'No'} row belongs to {label}, so there is nothing to rank."
    return {entry.name: Estimate(undefined=reason) for entry in metrics_of("ranking")}


def _forecast_estimates(forecast: Forecast, options: StatisticsOptions) -> Metrics:
    results = {entry.name: entry.compute(forecast, options) for entry in metrics_of("forecast")}
    return {name: result for name, result in results.items() if result is not None}


def _averages(entry: Metric, classes: list[Metrics], support: Array, problem: Problem) -> Metrics:
    """Averages of a score metric, over the classes that define it."""
    if entry.name not in classes[0] or entry.info.get("better") == "neither":
        return {}
    defined = [index for index, metrics in enumerate(classes) if metrics[entry.name].value is not None]
    members = [classes[index][entry.name] for index in defined]
    averages = {}
    for average, weights in (("macro", [1.0] * len(defined)), ("weighted", support[defined].tolist())):
        averages[f"{entry.name}_{average}"] = (
            average_of(members, weights, share_rows=problem.task != "multiclass")
            if sum(weights)
            else Estimate(undefined="No class has rows both inside and outside it.")
        )
    return averages
