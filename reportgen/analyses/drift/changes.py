"""Did a figure change over the periods? Tests for a trend, a step, and one period that is unlike those before it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analyses.drift import Drift
from reportgen.rows import Array
from reportgen.stats.parts import Series
from reportgen.stats.significance import student_p

_KINDS_OF_CHANGE = 3


def trend_contrast(times: Array, weights: Array) -> Array:
    """Coefficients whose sum with the values has unit variance, if the weights are one over theirs."""
    centred = times - np.average(times, weights=weights)
    return weights * centred / math.sqrt(weights @ centred**2)


def step_scores(values: Array, weights: Array) -> Array:
    """For each cut between two periods, the z of the later mean less the earlier."""
    before, total = np.cumsum(weights)[:-1], weights.sum()
    after = np.cumsum(weights[::-1])[::-1][1:]
    departures = weights * (values - np.average(values, weights=weights))
    return -np.cumsum(departures)[:-1] / np.sqrt(before * after / total)


def step_p(z: float, weights: Array, degrees: float = math.inf) -> float:
    """The chance that any cut reaches this z. Neighbouring cuts are much alike, which Bonferroni would ignore."""
    odds = np.cumsum(weights)[:-1] / np.cumsum(weights[::-1])[::-1][1:]
    turns = float(np.arccos(np.sqrt(np.minimum(odds[:-1] / odds[1:], 1))).sum())
    tail = math.exp(-(z**2) / 2) if math.isinf(degrees) else (1 + z**2 / degrees) ** (-degrees / 2)
    return min(student_p(z, 1, degrees) + tail * turns / math.pi, 1)


@dataclass(frozen=True)
class _Stretch:
    """Periods from `start` up to `end`, against all before them. Places count the defined periods alone."""

    start: int
    end: int
    z: float
    p_value: float


@dataclass(frozen=True)
class _Tests:
    series: Series
    values: Array
    weights: Array

    def contrast(self, start: int, end: int) -> Array:
        contrast = np.zeros(len(self.values))
        contrast[:start] = -self.weights[:start] / self.weights[:start].sum()
        contrast[start:end] = self.weights[start:end] / self.weights[start:end].sum()
        return contrast

    def lasting(self) -> _Stretch:
        """The clearest step, with the smaller p-value of a step and a trend."""
        start, end = 1 + int(np.abs(step_scores(self.values, self.weights)).round(9).argmax()), len(self.values)
        z, degrees = self.series.z_of(self.contrast(start, end))
        p_value = step_p(z, self.weights, degrees)
        trend, degrees = self.series.z_of(trend_contrast(self.series.defined, self.weights))
        if trend * z > 0 and student_p(trend, 1, degrees) < p_value:
            return _Stretch(start, end, trend, student_p(trend, 1, degrees))
        return _Stretch(start, end, z, p_value)

    def single(self, falls_only: bool) -> _Stretch:
        earlier = np.cumsum(self.weights)[:-1]
        gaps = self.values[1:] - np.cumsum(self.weights * self.values)[:-1] / earlier
        own = np.maximum(self.series.pooled_variances, self.series.own_variances)[1:]
        scores = (gaps / np.sqrt(own + 1 / earlier)).round(9)
        start = 1 + int(scores.argmin() if falls_only else np.abs(scores).argmax())
        z, degrees = self.series.z_of(self.contrast(start, start + 1))
        p_value = 1.0 if falls_only and z > 0 else min(student_p(z, 1, degrees) * len(gaps), 1)
        return _Stretch(start, start + 1, z, p_value)

    def course(self, stretch: _Stretch, level: float) -> Literal["step", "trend"] | None:
        """The tests again, against how much neighbouring periods really differ. Mere wobble passes the first ones."""
        variances, degrees = 1 / self.weights, len(self.values) - 2
        if degrees < 1 or stretch.end < len(self.values) or stretch.end - stretch.start < 2:
            return None
        wobble = max(float(np.mean(np.diff(self.values) ** 2 - variances[1:] - variances[:-1])) / 2, 0)
        weights = 1 / (variances + wobble)
        total = float(weights @ (self.values - np.average(self.values, weights=weights)) ** 2)
        step = float(step_scores(self.values, weights)[stretch.start - 1])
        trend = float(trend_contrast(self.series.defined, weights) @ self.values)
        step_t, trend_t = (z / math.sqrt(max(total - z**2, 1e-12) / degrees) for z in (step, trend))
        if min(step_p(step_t, weights, degrees), student_p(trend_t, 1, degrees)) >= level / 2:
            return None
        return "trend" if abs(trend) > abs(step) else "step"

    def means(self, stretch: _Stretch) -> dict[str, float]:
        parts = {"before": slice(stretch.start), "after": slice(stretch.start, stretch.end)}
        figures = self.series.unit * self.values
        return {name: float(np.average(figures[part], weights=self.weights[part])) for name, part in parts.items()}


def _tests_of(series: Series) -> _Tests | None:
    if len(series.defined) < 2 or series.pooled_variances.min() < 1e-24:
        return None
    return _Tests(series, series.values[series.defined], 1 / series.pooled_variances)


def drift_between_two(series: Series, tests: int, confidence: float) -> Drift | None:
    """`tests` is the number of series that are tested for the same finding."""
    found = _tests_of(series)
    if found is None:
        return None
    z, degrees = series.z_of(found.contrast(1, 2))
    p_value = student_p(z, 1, degrees) * tests
    if p_value >= 1 - confidence:
        return None
    before, after = series.unit * found.values
    return Drift(metric=series.metric, before=before, after=after, p_value=p_value)


def drift_over_time(series: Series, labels: Sequence[str], tests: int, confidence: float) -> Drift | None:
    """The clearest change beyond chance. Of a skill, a fall comes before a rise."""
    found, level, is_skill = _tests_of(series), 1 - confidence, series.metric != "oe_ratio"
    if found is None:
        return None
    factor = tests * _KINDS_OF_CHANGE
    clear = [each for each in (found.lasting(), found.single(falls_only=is_skill)) if each.p_value * factor < level]
    if not clear:
        return None
    stretch = max(clear, key=lambda each: (is_skill and each.z < 0, abs(each.z)))
    return Drift(
        metric=series.metric,
        **found.means(stretch),
        p_value=stretch.p_value * factor,
        first=labels[series.defined[stretch.start]],
        last=labels[series.defined[stretch.end - 1]],
        course=found.course(stretch, level),
    )
