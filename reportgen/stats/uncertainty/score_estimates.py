"""Score metrics with their intervals: for each class, averaged, and of the whole model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.report.records import Estimate, Metrics
from reportgen.stats.metrics.catalog import ScoreMetric
from reportgen.stats.metrics.score_figures import Measured, Moments, ScoreFigures
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters, DesignEffect, for_clusters
from reportgen.stats.uncertainty.influence import Key, Noise, ScoredRows, averaged_metrics, row_noise
from reportgen.stats.uncertainty.intervals import (
    Interval,
    averaged_margin,
    estimate,
    from_unit,
    on_logit_scale,
    span_of,
    to_unit,
    within_bounds,
    z_value,
)
from reportgen.stats.uncertainty.score_intervals import (
    RECIPES,
    Evidence,
    SampleSize,
    gap_bias,
    is_far_from_perfect,
    precision_bias,
    sample_size,
)


@dataclass(frozen=True)
class _Member:
    """One class's part in an average."""

    index: int
    seen: Evidence
    estimate: Estimate


def _bias(seen: Evidence) -> float:
    """How far a small class's figure runs high. Averaging cancels noise, but not this."""
    recipe = seen.measured.metric.interval
    if recipe == "precision":
        return precision_bias(seen.levels)
    if recipe == "widest-gap":
        return 1.5 * gap_bias(seen.value, *seen.sides)  # for one class, Newcombe's skew takes up the rest
    return 0.0


def _is_pooled(measured: Measured, key: Key) -> bool:
    return key[0] is None and measured.levels is not None


def _mean_of_limits(members: Sequence[_Member], shares: Array) -> Interval:
    low, high = shares @ np.array([[member.estimate.low, member.estimate.high] for member in members], dtype=float)
    return Interval(low, high, "mean-of-limits")


def _with_varying_shares(interval: Interval, members: Sequence[_Member]) -> Interval:
    """For the weighted average of two classes, whose shares of the rows are estimates too."""
    first, second = (member.seen for member in members)
    error = second.levels.prevalence_error
    reach = abs(first.value - second.value) * error * z_value(second.confidence) * math.sqrt(second.widening)
    return Interval(interval.low - reach, interval.high + reach, interval.method)


def _average_interval(value: float, noise: Noise, members: Sequence[_Member], shares: Array) -> Interval:
    seen = members[0].seen
    metric, confidence = seen.measured.metric, seen.confidence
    bias = float(shares @ [_bias(each.seen) for each in members])
    if metric.interval in ("delong", "precision"):
        share, reach = to_unit(value, metric), noise.reach(confidence) / span_of(metric)
        if is_far_from_perfect(share, noise, seen.sample):
            low = on_logit_scale(share - bias, reach)[0] if share - bias > 1e-9 else 0
            return from_unit((low, on_logit_scale(share, reach)[1]), "logit-influence", metric)
    ends = np.array([[each.estimate.low, each.estimate.value, each.estimate.high] for each in members], dtype=float)
    reaches = shares * [each.seen.noise.reach(confidence) for each in members]
    reach = noise.reach(confidence)
    below, above = (averaged_margin(reach, shares * side, reaches) for side in np.nan_to_num(np.diff(ends)).T)
    if metric.interval == "widest-gap":
        above -= bias
    return Interval(value - below - bias, value + above, "influence-and-margins")


@dataclass(frozen=True)
class ScoreEstimates:
    """Each is worked out when it is first asked for, since a group shows none of its classes' own."""

    figures: ScoreFigures
    tally: Tally
    from_rows: dict[Key, Noise]
    clustered: bool
    options: StatisticsOptions
    _members: dict[Key, _Member] = field(default_factory=dict)

    @cached_property
    def metrics(self) -> Metrics:
        figures = self.figures
        overall = self.of_class(1) if figures.problem.task == "binary" else {}
        for metric in averaged_metrics(figures):
            overall |= self.averages(metric)
        for name, measured in figures.pooled.items():
            overall[f"{name}_micro"] = self.single(self.evidence(measured, (None, f"{name}_micro")), pooled=True)
        for name, measured in figures.whole.items():
            overall[name] = self.single(self.evidence(measured, (None, name)))
        return overall

    @cached_property
    def effects(self) -> dict[Key, DesignEffect]:
        return {key: noise.effect for key, noise in self.from_rows.items()}

    def of_class(self, index: int) -> Metrics:
        return {name: self.member(index, name).estimate for name in self.figures.classes.get(index, ())}

    def member(self, index: int, name: str) -> _Member:
        if (index, name) not in self._members:
            seen = self.evidence(self.figures.classes[index][name], (index, name))
            self._members[index, name] = _Member(index, seen, self.single(seen))
        return self._members[index, name]

    @cached_property
    def sample(self) -> SampleSize:
        return sample_size(self.tally)

    @cached_property
    def rows_per_kept_row(self) -> float:
        return self.tally.rows / max(sum(map(len, self.tally.kept.blocks)) if self.tally.kept else 0, 1)

    def finished(self, value: float, interval: Interval, metric: ScoreMetric[Any], **more: Any) -> Estimate:
        return estimate(value, within_bounds(for_clusters(interval) if self.clustered else interval, metric), **more)

    def of_all_rows(self, key: Key) -> Noise:
        """What the pass over the kept rows found, scaled up if they are a sample."""
        noise = self.from_rows.get(key, Noise(Moments(0)))
        return replace(noise, moments=noise.moments.times(self.rows_per_kept_row))

    def evidence(self, measured: Measured, key: Key) -> Evidence:
        if measured.moments is None:
            return Evidence(measured, self.of_all_rows(key), self.sample, self.options)
        effect = self.effects.get(key, INDEPENDENT)
        if _is_pooled(measured, key) and measured.moments.second > 0:
            # Pooled labels: those of one row move together, as the rows of a cluster do.
            together = self.of_all_rows(key).moments.second / measured.moments.second
            effect = replace(effect, ratio=effect.ratio * (together or 1))
        return Evidence(measured, Noise(measured.moments, effect), self.sample, self.options)

    def single(self, seen: Evidence, pooled: bool = False) -> Estimate:
        measure, metric = seen.measured.measure, seen.measured.metric
        if measure.undefined:
            return Estimate(undefined=measure.undefined)
        interval = RECIPES[metric.interval](seen)
        if pooled:
            interval = interval._replace(method=f"{interval.method}-pooled")
        return self.finished(measure.value, interval, metric, standard_error=seen.noise.error, trivial=measure.trivial)

    def noise_of_average(self, name: str, members: Sequence[_Member], shares: Array) -> Noise:
        """The classes' own variances, times how much the rows show them to move together."""
        noise = self.of_all_rows((None, name))
        metric = members[0].seen.measured.metric
        by_rows = shares**2 @ [self.of_all_rows((each.index, metric.name)).moments.second for each in members]
        by_rankings = shares**2 @ [each.seen.noise.moments.second for each in members]
        together = noise.moments.second / by_rows if by_rows > 0 else 1
        return replace(noise, moments=Moments(float(by_rankings * together)))

    def averages(self, metric: ScoreMetric[Any]) -> Metrics:
        """Over the classes that define the metric."""
        classes = self.figures.classes.items()
        members = [self.member(index, metric.name) for index, own in classes if own[metric.name].is_defined]
        support = self.figures.support[[member.index for member in members]]
        values = np.array([member.seen.value for member in members])
        trivials = np.array([member.estimate.trivial for member in members], dtype=float)
        averages = {}
        for name, weights in ((f"{metric.name}_macro", np.ones(len(members))), (f"{metric.name}_weighted", support)):
            if not weights.sum():
                averages[name] = Estimate(undefined="No class has rows both inside and outside it.")
                continue
            shares = weights / weights.sum()
            value = float((values * weights).sum() / weights.sum())
            if self.figures.problem.task == "binary":  # both classes' figures come from one ranking
                interval = _mean_of_limits(members, shares)
                if weights is support:
                    interval = _with_varying_shares(interval, members)
            elif metric.interval == "binwise":  # noise inflates every member, and averaging does not undo that
                interval = _mean_of_limits(members, shares)
            else:
                interval = _average_interval(value, self.noise_of_average(name, members, shares), members, shares)
            averages[name] = self.finished(value, interval, metric, trivial=shares @ trivials)
        return averages


def score_estimates(
    figures: ScoreFigures, tally: Tally, clusters: Clusters | None, options: StatisticsOptions
) -> ScoreEstimates:
    from_rows = row_noise([ScoredRows(figures, tally.kept.blocks)], clusters) if tally.kept else {}
    return ScoreEstimates(figures, tally, from_rows, clusters is not None, options)
