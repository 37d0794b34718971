"""Every score metric measured on one tally, in a form that can give any row's influence later."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.stats.arithmetic import LEAST_DEGREES
from reportgen.stats.metrics.catalog import (
    ClassProbabilityMetric,
    ForecastMetric,
    MulticlassMetric,
    Only,
    RankingMetric,
    ScoreMetric,
    metrics_of,
)
from reportgen.stats.metrics.measures import Forecast, Measure, undefined
from reportgen.stats.metrics.smooth_calibration import SmoothFit
from reportgen.stats.tally.cases import Cases, Condensed, condensed
from reportgen.stats.tally.levels import Levels, levels_of
from reportgen.stats.tally.losses import Losses
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.tally import Tally
from reportgen.wording import quote

# Called with each ranking while it is in memory: a class's index, or None for the top score.
Visitor = Callable[[int | None, Ranking], None]


@dataclass(frozen=True)
class Moments:
    """Sums over the rows of the powers of ψ, a row's influence times its weight."""

    second: float
    third: float = 0.0
    fourth: float = 0.0

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.second + other.second, self.third + other.third, self.fourth + other.fourth)

    def times(self, factor: float) -> "Moments":
        return Moments(factor * self.second, factor * self.third, factor * self.fourth)

    @property
    def degrees(self) -> float:
        """Satterthwaite's degrees of freedom of the variance, which are few where a few rows carry most of it."""
        return max(2 * self.second**2 / self.fourth, LEAST_DEGREES) if self.fourth > 0 else math.inf


@dataclass(frozen=True)
class Measured:
    metric: ScoreMetric[Any]
    measure: Measure[Cases]
    moments: Moments | None = None  # None where only the rows themselves can give them
    # What some interval recipes read besides.
    levels: Levels | None = None
    losses: Losses | None = None
    smooth: SmoothFit | None = None

    @property
    def is_defined(self) -> bool:
        return self.measure.undefined is None


MeasuredByName = dict[str, Measured]


@dataclass
class ScoreFigures:
    problem: Problem
    support: Array
    classes: dict[int, MeasuredByName] = field(default_factory=dict)
    whole: MeasuredByName = field(default_factory=dict)  # of a multiclass model
    pooled: MeasuredByName = field(default_factory=dict)  # of all a multilabel model's labels as one
    expected: dict[int, float] = field(default_factory=dict)  # the sum of each class's probabilities


def _of_ranking(
    ranking: Ranking, levels: Levels | None, label: str, options: StatisticsOptions, only: Only, mirrored: bool = False
) -> MeasuredByName:
    """With `mirrored`, the figures of the negative class, from the positive one's ranking and levels."""
    metrics = metrics_of(RankingMetric, only)
    if levels is None:
        has_rows = ranking.negatives.total if mirrored else ranking.positives.total
        reason = f"{'Every' if has_rows else 'No'} row belongs to {label}, so there is nothing to rank."
        return {metric.name: Measured(metric, undefined(reason)) for metric in metrics}
    anchors = levels.anchors
    if mirrored:
        ranking, levels = ranking.mirrored(), levels.mirrored()
    found = {}
    for metric in metrics:
        stated = metric.compute(ranking, options)
        table = levels.corrected(stated.influence(levels))
        by_row = np.ascontiguousarray(table[::-1, ::-1]) if mirrored else table
        measure = Measure(stated.value, partial(Cases.look_up, anchors=anchors, table=by_row), stated.trivial)
        found[metric.name] = Measured(metric, measure, Moments(levels.variance(table)), levels=levels)
    return found


def _moments(measure: Measure[Cases], rows: Condensed | None) -> Moments | None:
    if rows is None or measure.undefined:
        return None
    influence = measure.influence(rows.cases)
    terms = influence**2 * rows.square
    of_one_row = influence * rows.square / rows.weight
    return Moments(float(terms.sum()), float(terms @ of_one_row), float(terms @ of_one_row**2))


def _of_forecast(forecast: Forecast, rows: Condensed | None, only: Only) -> MeasuredByName:
    stated = ((metric, metric.compute(forecast)) for metric in metrics_of(ForecastMetric, only))
    return {
        metric.name: Measured(metric, measure, _moments(measure, rows), losses=forecast.losses, smooth=forecast.smooth)
        for metric, measure in stated
        if measure is not None
    }


def _of_class_probabilities(
    ranking: Ranking, losses: Losses | None, share: float, smoothed: bool, only: Only
) -> MeasuredByName:
    rows, found = condensed(ranking), {}
    if losses is not None:
        found = _of_forecast(Forecast(losses, ranking, np.array([1 - share, share]), smoothed=smoothed), rows, only)
    for metric in metrics_of(ClassProbabilityMetric, only):
        measure = metric.compute(ranking)
        found[metric.name] = Measured(metric, measure, _moments(measure, rows))
    return found


def _levels(ranking: Ranking, for_both_classes: bool = False) -> Levels | None:
    return levels_of(ranking, for_both_classes) if ranking.has_both else None


def measure_scores(
    tally: Tally,
    problem: Problem,
    options: StatisticsOptions,
    visit: Visitor = lambda index, ranking: None,
    smoothed: bool = True,
    only: Only = None,
) -> ScoreFigures:
    """Without `smoothed`, a binary model gets no ICI, which takes a fit of its own."""
    figures = ScoreFigures(problem, tally.by_class(tally.outcomes.weight))
    shares, binary = np.minimum(figures.support / tally.weight, 1), problem.task == "binary"
    if tally.scores is not None:
        for column, index in enumerate([1] if binary else range(len(shares))):
            ranking = tally.scores.ranking([column])
            visit(index, ranking)
            levels = _levels(ranking, for_both_classes=binary)
            if binary:
                figures.classes[0] = _of_ranking(
                    ranking, levels, quote(problem.classes[0]), options, only, mirrored=True
                )
            figures.classes[index] = _of_ranking(ranking, levels, quote(problem.classes[index]), options, only)
            if problem.probabilities:
                losses = None if problem.task == "multiclass" else tally.losses[column]
                figures.classes[index] |= _of_class_probabilities(
                    ranking, losses, shares[index], binary and smoothed, only
                )
                figures.expected[index] = ranking.score_sum
        if problem.task == "multilabel":
            pooled = tally.scores.ranking(range(len(shares)))
            figures.pooled = _of_ranking(pooled, _levels(pooled), "a label", options, only)
        if problem.task == "multiclass":
            figures.whole = {m.name: Measured(m, m.compute(tally, options)) for m in metrics_of(MulticlassMetric, only)}
    if tally.top_scores is not None:
        ranking = tally.top_scores.ranking([0])
        visit(None, ranking)
        known_shares = shares if problem.scores == "class" else None
        figures.whole |= _of_forecast(
            Forecast(tally.losses[0], ranking, known_shares, summed_over_classes=True), None, only
        )
    return figures
