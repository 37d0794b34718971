"""The estimator: every metric of every part of a tally, with its interval."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.records import Estimate, Metrics
from reportgen.rows import Array
from reportgen.stats.arithmetic import DUST, each_array, joined, quietly, ratio_or
from reportgen.stats.clusters import INDEPENDENT, Noise
from reportgen.stats.influence import Key, ScoredRows, ScoreFigure, ScoreFigures, Visitor, measure_scores, row_noise
from reportgen.stats.intervals import (
    NO_INTERVAL,
    Estimates,
    Interval,
    averaged_margin,
    by_part,
    chosen,
    estimates,
    for_clusters,
    from_unit,
    on_logit_scale,
    renamed,
    to_unit,
    within_bounds,
)
from reportgen.stats.label_estimates import LabelTally, label_estimates
from reportgen.stats.metrics import EVERY, Metric
from reportgen.stats.ranking import Levels
from reportgen.stats.score_intervals import (
    METHODS,
    Evidence,
    SampleSize,
    gap_bias,
    is_far_from_perfect,
    precision_bias,
    sample_size,
)
from reportgen.stats.significance import z_value
from reportgen.stats.tally import Tally

_ALWAYS = ("accuracy", "recall")  # other figures take their limits from these


@dataclass(frozen=True)
class Evaluation:
    tally: Tally
    overall: dict[str, Estimates]  # by part
    classes: dict[str, Estimates]  # by part and class: all figures if they were asked for, and otherwise O:E alone
    expected: Array  # by part and class: the sum of the probabilities, or NaN
    scores: ScoreFigures | None = None  # of a tally of one part, for contrasts

    def metrics(self) -> list[Metrics]:
        """Each part's records. A part without weight has none."""
        return by_part(self.overall, self.tally.count, Estimate)

    def class_metrics(self) -> list[Metrics]:
        """Those of the first part's classes, then of the next one's, and so on."""
        return by_part(self.classes, self.expected.size, Estimate)


@dataclass(frozen=True)
class _Members:
    """One metric of the classes that have it. Its evidence runs through all parts for one class after another."""

    indices: list[int]
    seen: Evidence
    estimates: Estimates  # by part and class

    def by_class(self, values: Array) -> Array:
        """By part and class, with zeros where the metric is undefined."""
        return np.where(np.isnan(self.estimates.value), 0, values.reshape(len(self.indices), -1).T)

    @cached_property
    def bias(self) -> Array:
        """How far a small class's figure runs high. Averaging cancels noise, but not this."""
        seen, method = self.seen, self.seen.measured.metric.interval
        if method == "precision":
            return self.by_class(precision_bias(seen.levels))
        if method == "widest-gap":  # for one class, Newcombe's skew takes up the rest
            return self.by_class(1.5 * gap_bias(seen.value, *seen.sides))
        return np.zeros(1)

    def mean(self, figures: Array, shares: Array) -> Array:
        return (np.where(np.isnan(self.estimates.value), 0, figures) * shares).sum(axis=1)

    def mean_of_limits(self, shares: Array) -> Interval:
        return Interval(
            self.mean(self.estimates.low, shares), self.mean(self.estimates.high, shares), "mean-of-limits-t"
        )

    def with_varying_shares(self, interval: Interval) -> Interval:
        """For the weighted average of two classes, whose shares of the rows are estimates too."""
        error = self.by_class(self.seen.levels.prevalence_error * np.sqrt(self.seen.widening))[:, 1]
        reach = np.abs(np.diff(self.estimates.value)[:, 0]) * error * z_value(self.seen.confidence)
        return Interval(interval.low - reach, interval.high + reach, interval.method)

    def average_interval(self, value: Array, noise: Noise, shares: Array, sample: SampleSize) -> Interval:
        metric, confidence, own = self.seen.measured.metric, self.seen.confidence, self.estimates
        bias, reach = (shares * self.bias).sum(axis=1), noise.reach(confidence)
        reaches = shares * self.by_class(self.seen.noise.reach(confidence))
        margins = np.nan_to_num([own.value - own.low, own.high - own.value])
        below, above = (averaged_margin(reach, shares * side, reaches) for side in margins)
        if metric.interval == "widest-gap":
            above = above - bias
        interval = Interval(value - below - bias, value + above, "influence-and-margins-t")
        if metric.interval not in ("delong", "precision"):
            return interval
        share, reach = to_unit(value, metric), reach / metric.span
        low = np.where(share - bias > 1e-9, on_logit_scale(share - bias, reach)[0], 0)
        normal = from_unit((low, on_logit_scale(share, reach)[1]), "logit-influence", metric)
        return chosen(is_far_from_perfect(share, noise, sample), normal, interval)


@dataclass(frozen=True)
class _ScoreEstimates:
    """Score metrics with their intervals: for each class, averaged, and of the whole model."""

    figures: ScoreFigures
    _levels: dict[tuple[int, ...], Levels] = field(default_factory=dict)

    @property
    def tally(self) -> Tally:
        return self.figures.tally

    @cached_property
    def sample(self) -> SampleSize:
        return sample_size(self.tally)

    @cached_property
    def _from_rows(self) -> dict[Key, Noise]:
        """What a pass over the kept rows finds, scaled up if they are a sample."""
        tally, sample = self.tally, self.tally.sample
        if sample is None:
            return {}
        averages = tally.problem.task != "binary"  # both classes' figures come from one ranking
        found = row_noise([[ScoredRows(self.figures, sample)]], averages, unaveraged=tally.is_clustered)
        return {key: noise.times(tally.rows_per_kept_row) for key, noise in found.items()}

    def from_rows(self, key: Key) -> Noise:
        return self._from_rows.get(key) or Noise(np.zeros(self.tally.count))

    def _noise(self, measured: ScoreFigure, key: Key) -> Noise:
        of_rows = self.from_rows(key)
        if measured.noise is None:
            return of_rows
        effect = of_rows.effect
        if key[0] is None:  # pooled labels: those of one row move together, as the rows of a cluster do
            varies = np.minimum(of_rows.second, measured.noise.second) > DUST**2
            together = np.where(varies, of_rows.second / measured.noise.second, 1)
            effect = replace(effect, ratio=effect.ratio * together)
        return replace(measured.noise, effect=effect)

    def _finished(self, value: Array, interval: Interval, metric: Metric, reason: Any, **more: Any) -> Estimates:
        return estimates(value, within_bounds(for_clusters(interval, self.tally.is_clustered), metric), reason, **more)

    def _estimates(self, seen: Evidence, pooled: bool = False) -> Estimates:
        measure, metric = seen.measured.measure, seen.measured.metric
        interval = METHODS[metric.interval](seen)
        if pooled:
            interval = interval._replace(method=renamed(lambda method: f"{method}-pooled", interval.method))
        trivial = np.where(np.isnan(measure.value), np.nan, measure.trivial)
        more = {"error": seen.noise.error, "trivial": trivial, "effect": seen.noise.effect}
        return self._finished(measure.value, interval, metric, measure.undefined, **more)

    def single(self, measured: ScoreFigure, name: str) -> Estimates:
        seen = Evidence(measured, self._noise(measured, (None, name)), self.sample, self.tally.options)
        return self._estimates(seen, pooled=measured.levels is not None)

    def members(self, name: str) -> _Members:
        each = {index: found[name] for index, found in self.figures.classes.items() if name in found}
        first, indices = next(iter(each.values())), tuple(each)
        measured = replace(
            first,
            measure=joined([own.measure for own in each.values()]),
            losses=joined([own.losses for own in each.values()]),
        )
        if first.levels is not None:
            if indices not in self._levels:
                self._levels[indices] = joined([own.levels for own in each.values() if own.levels])
            measured = replace(measured, levels=self._levels[indices])
        noise = joined([self._noise(own, (index, name)) for index, own in each.items()])
        sample = each_array(self.sample, lambda values: np.tile(values, len(each)))
        seen = Evidence(measured, noise, sample, self.tally.options)
        found = each_array(self._estimates(seen), lambda values: np.ascontiguousarray(values.reshape(len(each), -1).T))
        return _Members(list(each), seen, found)

    def _noise_of_average(self, name: str, members: _Members, shares: Array) -> Noise:
        """The classes' own variances, times how much the rows show them to move together."""
        noise, metric = self.from_rows((None, name)), members.seen.measured.metric
        of_rows = np.concatenate([self.from_rows((index, metric.name)).second for index in members.indices])
        by_rows, by_rankings = (
            (shares**2 * members.by_class(each)).sum(axis=1) for each in (of_rows, members.seen.noise.second)
        )
        return Noise(by_rankings * ratio_or(noise.second, by_rows, 1), effect=noise.effect)

    def averages(self, members: _Members) -> dict[str, Estimates]:
        """Over the classes that define the metric."""
        metric, counts, found = members.seen.measured.metric, ~np.isnan(members.estimates.value), {}
        for kind, weights in (("macro", counts), ("weighted", counts * self.tally.support)):
            name, total, effect = f"{metric.name}_{kind}", weights.sum(axis=1), INDEPENDENT
            shares, value = weights / total[:, None], members.mean(members.estimates.value, weights) / total
            if self.tally.problem.task == "binary":
                interval = members.mean_of_limits(shares)
                if kind == "weighted":
                    interval = members.with_varying_shares(interval)
            elif metric.interval == "binwise":  # noise inflates every member, and averaging does not undo that
                interval = members.mean_of_limits(shares)
            else:
                noise = self._noise_of_average(name, members, shares)
                interval, effect = members.average_interval(value, noise, shares, self.sample), noise.effect
            reason = "No class has rows both inside and outside it."
            trivial = members.mean(members.estimates.trivial, shares)
            found[name] = self._finished(value, interval, metric, reason, trivial=trivial, effect=effect)
        return found


def _score_estimates(figures: ScoreFigures, by_class: bool) -> tuple[dict[str, Estimates], dict[str, Estimates]]:
    """The overall figures, and those by class: all of them, or O:E alone."""
    found, tally = _ScoreEstimates(figures), figures.tally
    members = {name: found.members(name) for name in figures.classes.get(tally.outcomes.classes - 1, ())}
    classes, overall = {name: each.estimates for name, each in members.items() if by_class or name == "oe_ratio"}, {}
    if tally.problem.task == "binary":
        overall = {name: each.estimates.of_last_class() for name, each in members.items()}
        of_negatives = estimates(np.full((tally.count, 1), np.nan), NO_INTERVAL)
        classes |= {
            name: joined([of_negatives, each]) for name, each in classes.items() if members[name].indices == [1]
        }
    for name in figures.averaged:
        overall |= found.averages(members[name])
    overall |= {f"{name}_micro": found.single(each, f"{name}_micro") for name, each in figures.pooled.items()}
    return overall | {name: found.single(each, name) for name, each in figures.whole.items()}, classes


def _of_chunk(labels: LabelTally, only: Container[str], by_class: bool, visit: Visitor | None) -> Evaluation:
    tally = labels.tally
    overall, classes = label_estimates(labels, only, by_class) if tally.problem.classes else ({}, {})
    figures = measure_scores(tally, only, visit)
    of_scores, of_classes = _score_estimates(figures, by_class)
    expected, has_weight = np.full(tally.support.shape, np.nan), tally.weight > 0
    for index, sums in figures.expected.items():
        expected[:, index] = sums
    return Evaluation(
        tally,
        {name: each.only_where(has_weight) for name, each in (overall | of_scores).items()},
        {name: each.only_where(has_weight[:, None]) for name, each in (classes | of_classes).items()},
        expected,
        figures,
    )


@quietly()
def evaluate(
    tally: Tally, only: Collection[str] | None = None, by_class: bool = False, visit: Visitor | None = None
) -> Evaluation:
    """`only` names the metrics that are enough, each with its averages."""
    wanted = EVERY if only is None else {*only, *_ALWAYS}
    if tally.count == 1:
        return _of_chunk(LabelTally(tally), wanted, by_class, visit)
    each = []
    for chunk in tally.in_chunks():
        found = _of_chunk(LabelTally(chunk), wanted, by_class, visit)
        each.append({"overall": found.overall, "classes": found.classes, "expected": found.expected})
        del chunk, found  # before the next chunk's rows are gathered
    together: dict[str, Any] = joined(each, axis=0)
    return Evaluation(tally, **together)
