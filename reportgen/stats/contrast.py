"""The one contrast: paired or unpaired, with or without clusters, of fitted models or of means over training runs.

A side with a single run cannot show how its training varies. It is taken to vary as the other side's does.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from reportgen.records import Difference, Estimate, Metrics
from reportgen.rows import Array, Problem
from reportgen.stats.arithmetic import quietly, ratio_or
from reportgen.stats.clusters import Noise, Units
from reportgen.stats.intervals import (
    NO_INTERVAL,
    Estimates,
    Interval,
    by_part,
    chosen,
    estimates,
    for_clusters,
    from_records,
    renamed,
    with_t,
)
from reportgen.stats.metrics import Metric, ScoreMetric, metric_of
from reportgen.stats.pairing import Discordant, Pairing
from reportgen.stats.significance import mcnemar_p, normal_p, student_p, t_value, tango, z_value

Differences = dict[str, Difference]


class TrainingNoise(NamedTuple):
    """What the spread between runs adds to a variance."""

    variance: Array
    degrees: Any

    def not_under(self, luck: Array) -> "TrainingNoise":
        """Two runs often agree by chance. Their noise would then pass for small, and for well known too."""
        return self._replace(variance=np.fmax(self.variance, luck)) if self.degrees == 1 else self


def mean_of_runs(values: Array) -> Array:
    """Along the first axis. A figure that is the same in every run stays as it is, to the last digit."""
    return values[0] + (values - values[0]).sum(axis=0) / len(values)


def training_noise(values: Array) -> TrainingNoise:
    """Of the mean of two or more runs."""
    count = len(values)
    return TrainingNoise(((values - mean_of_runs(values)) ** 2).sum(axis=0) / (count - 1) / count, count - 1)


def _degrees_of(variance: Array, terms: Iterable[TrainingNoise]) -> Array:
    """Satterthwaite's degrees of freedom, from those of the variance's estimated terms."""
    doubt = np.sum([ratio_or(term, variance, 0) ** 2 / degrees for term, degrees in terms], axis=0)
    return np.where(doubt > 1e-12, 1 / doubt, np.inf)


@dataclass(frozen=True)
class Operand:
    """One figure of one of two things that are compared, in each part."""

    estimates: Estimates
    confidence: float
    runs: Array  # each run's values, of which the estimates are the means


class _Test(NamedTuple):
    interval: Interval
    p_value: Any
    error: Any = np.nan


def _either(holds: Array, test: _Test, otherwise: _Test) -> _Test:
    p_value, error = np.where(holds, test.p_value, otherwise.p_value), np.where(holds, test.error, otherwise.error)
    return _Test(chosen(holds, test.interval, otherwise.interval), p_value, error)


def _student(value: Array, error: Array, degrees: Any, confidence: float, method: str, most: float = np.inf) -> _Test:
    reach = t_value(confidence, degrees) * error
    interval = Interval(np.maximum(value - reach, -most), np.minimum(value + reach, most), method)
    return _Test(interval, student_p(value, error, degrees), error)


def p_from_limits(value: Any, low: Any, high: Any, confidence: float) -> Any:
    """It serves the verdict only."""
    return normal_p(value, np.where(value > 0, value - low, high - value) / z_value(confidence))


def _training(own: Operand, theirs: Operand) -> list[TrainingNoise]:
    noises = [training_noise(side.runs) for side in (own, theirs) if len(side.runs) > 1]
    if len(noises) == 2:
        return noises
    return [noises[0]._replace(variance=noises[0].variance * (len(own.runs) + len(theirs.runs)))]


def _unpaired(value: Array, own: Operand, theirs: Operand) -> _Test:
    """The two intervals combined as if independent (MOVER). A side's runs are in its own interval already."""
    ours, other, confidence = own.estimates, theirs.estimates, own.confidence
    rescale = z_value(confidence) / z_value(theirs.confidence)
    below = np.hypot(ours.value - ours.low, (other.high - other.value) * rescale)
    above = np.hypot(ours.high - ours.value, (other.value - other.low) * rescale)
    runs = len(own.runs), len(theirs.runs)
    method = renamed(with_t, "unpaired" if runs == (1, 1) else "unpaired-runs", ours.method, other.method)
    if runs == (1, 1):
        return _Test(
            Interval(value - below, value + above, method),
            p_from_limits(value, value - below, value + above, confidence),
        )
    training = _training(own, theirs)
    quantile = t_value(confidence, min(noise.degrees for noise in training))
    if 1 in runs:
        unseen = quantile * np.sqrt(training[0].variance * (1 - 1 / sum(runs)))
        below, above = np.hypot(below, unseen), np.hypot(above, unseen)
    # The p-value agrees with the interval, and has tails as heavy as the few runs make them.
    margin = np.where(value > 0, below, above)
    degrees = _degrees_of(np.maximum((margin / quantile) ** 2, sum(noise.variance for noise in training)), training)
    p_value = student_p(value, margin / t_value(confidence, degrees), degrees)
    return _Test(Interval(value - below, value + above, method), p_value)


def _over_runs(value: Array, own: Operand, theirs: Operand, pairing: Pairing) -> _Test:
    noise, counts = pairing.noise, np.array([[len(own.runs)], [len(theirs.runs)]])
    # For each term of the training noise, the part that is the runs' luck on these rows.
    luck = noise.luck / counts if counts.min() > 1 else noise.luck.sum(axis=0, keepdims=True) * (1 / counts).sum()
    training = [term.not_under(own_luck) for term, own_luck in zip(_training(own, theirs), luck, strict=True)]
    of_rows = TrainingNoise(np.maximum(noise.error**2 - luck.sum(axis=0), 0), noise.effect.degrees)
    variance = sum(term.variance for term in training) + of_rows.variance + pairing.one_more_row
    degrees = _degrees_of(variance, [*training, of_rows])
    return _student(value, np.sqrt(variance), degrees, own.confidence, "paired-runs", pairing.metric.span)


def _mcnemar(counts: Discordant, noise: Noise, confidence: float) -> _Test:
    widening, effect = noise.effect.widening(confidence), noise.effect
    low, high = tango(counts.gained / widening, counts.lost / widening, counts.pairs / widening, confidence)
    p_value = mcnemar_p(counts.gained, counts.lost)
    if np.any(is_widened := (effect.ratio != 1) | np.isfinite(effect.degrees)):
        by_clusters = student_p((counts.gained - counts.lost) / counts.pairs, noise.error, effect.degrees)
        p_value = np.where(is_widened, np.maximum(p_value, by_clusters), p_value)
    return _Test(Interval(low, high, np.where(counts.is_even, "tango-mcnemar", "tango-mcnemar-weighted")), p_value)


def _of_two_models(value: Array, own: Operand, theirs: Operand, pairing: Pairing) -> _Test:
    metric, confidence = pairing.metric, own.confidence
    noise = replace(pairing.noise, second=pairing.noise.second + pairing.one_more_row)
    if pairing.discordant is not None:
        return _mcnemar(pairing.discordant, noise, confidence)
    if pairing.test == "paired-jackknife":
        # A difference that no block moves is not thereby certain.
        error = np.where((noise.error > 0) | (value == 0), noise.error, np.nan)
        test = _student(value, error, np.minimum(pairing.size - 1, noise.effect.degrees), confidence, pairing.test)
        return _either(np.isnan(error), _Test(NO_INTERVAL, np.nan), test)
    method, most = "paired-influence" if pairing.test == "paired-t" else pairing.test, np.inf
    if metric.family == "labels":
        most = metric.span
    test = _student(
        np.where(np.abs(value) > 1e-14, value, 0), noise.error, noise.effect.degrees, confidence, method, most
    )
    if pairing.test == "paired-t":
        error = noise.error * np.sqrt(pairing.size / (pairing.size - 1))
        of_a_mean = _student(value, error, np.minimum(pairing.size - 1, noise.effect.degrees), confidence, "paired-t")
        varies = (noise.error > 1e-9 * np.abs(value)) & (pairing.size > 1)
        # Rows that all change alike show no noise. A few may do so by luck, as a sign test tells.
        may_be_luck = ~varies & (value != 0) & (0.5 ** (pairing.size - 1) >= 1 - confidence)
        return _either(may_be_luck, _Test(NO_INTERVAL, np.nan), _either(varies, of_a_mean, test))
    if isinstance(metric, ScoreMetric) and metric.interval == "smooth":
        # Noise may decide on which side of the diagonal a curve lies, and its influence takes that as known.
        return _either((own.estimates.low == 0) | (theirs.estimates.low == 0), _unpaired(value, own, theirs), test)
    return test


def _why_undefined(own: str | None, theirs: str | None) -> str:
    return f"Undefined for the baseline. {theirs}" if own is None else f"Undefined for this model. {own or theirs}"


@quietly()
def contrast(own: Operand, theirs: Operand, pairing: Pairing | None = None) -> Estimates:
    """The first side less the second. Without a pairing, they are taken to be independent."""
    first, second, has_runs = own.estimates, theirs.estimates, len(own.runs) + len(theirs.runs) > 2
    # Sums taken in another row order differ in their last digits, which is no difference.
    dust = np.maximum(1e-12 * np.maximum(np.abs(first.value), np.abs(second.value)), 1e-15)
    value = np.where(np.abs(first.value - second.value) <= dust, 0.0, first.value - second.value)
    if pairing is None or pairing.test == "unpaired":
        test = _unpaired(value, own, theirs)
    else:
        test = (_over_runs if has_runs else _of_two_models)(value, own, theirs, pairing)
        if np.any(pairing.is_thin):
            test = _either(pairing.is_thin, _unpaired(value, own, theirs), test)
    interval = for_clusters(test.interval, pairing is not None and pairing.clustered)
    reasons = renamed(_why_undefined, first.undefined, second.undefined)
    found = estimates(
        value, interval, reasons, error=np.where(np.isnan(value), np.nan, test.error), p_value=test.p_value
    )
    is_known = ~np.isnan(np.vstack([own.runs, theirs.runs])).any(axis=0)
    if pairing is not None and has_runs:
        is_known &= ~np.isnan(pairing.noise.second)
    return found.only_where(first.applies & second.applies & (is_known | np.isnan(value)))


@dataclass(frozen=True)
class Figures:
    """A side as a report holds it."""

    means: Sequence[Metrics]  # of each part
    confidence: float
    runs: Sequence[Sequence[Mapping[str, float | None]]] = ()  # if there are several: each one's values in each part

    def side(self, name: str) -> Operand:
        found = from_records([metrics.get(name) for metrics in self.means])
        values = [[part.get(name) for part in run] for run in self.runs]
        return Operand(found, self.confidence, np.array(values, dtype=float) if len(values) > 1 else found.value[None])


def differences(own: Figures, theirs: Figures, pairings: Mapping[str, Pairing] | None = None) -> list[Differences]:
    """For each part, in every figure that both have. Given pairings, one that has none is told only if undefined."""
    found = {}
    for name in dict.fromkeys(name for metrics in own.means for name in metrics):
        found[name] = contrast(own.side(name), theirs.side(name), None if pairings is None else pairings.get(name))
        if pairings is not None and name not in pairings:
            found[name] = found[name].only_where(np.isnan(found[name].value))
    return by_part(found, len(own.means), Difference)


@quietly()
def mean_of_differences(by_row: Array, units: Units, confidence: float) -> Difference:
    """For a figure of one part that is the mean of a value for each row, given those values' differences."""
    value = np.average(by_row, weights=units.amounts.weight, keepdims=True)
    noise = units.skewed_noise(
        (by_row - value) / (len(by_row) if units.amounts.weight is None else units.amounts.weight.sum())
    )
    test = _student(
        value, noise.error, np.minimum(noise.degrees, noise.effect.degrees), confidence, "paired-influence-t"
    )
    found = estimates(
        value, for_clusters(test.interval, units.clusters is not None), error=test.error, p_value=test.p_value
    )
    (record,) = found.records(Difference)
    assert record is not None
    return record


def without_p(found: Differences) -> Differences:
    return {name: difference.having(p_value=None) for name, difference in found.items()}


def _without_luck(variance: Array, noise: Noise | None, runs: int) -> Array:
    """A single run's variance, less the part that the others do not share.

    Whatever an interval allows beyond the plain variance stays, and a margin that is short through skew stays so.
    """
    if noise is None:
        return variance
    luck = noise.luck[0]
    shared = 1 - luck / (noise.error**2 + luck * (runs - 1) / runs)
    return np.where(
        (luck > 0) & ~np.isnan(noise.second), np.maximum(np.maximum(variance - luck, variance * shared), 0), variance
    )


def _why_no_mean(runs: Sequence[Estimates], part: int) -> str:
    lacking = [run.undefined[part] for run in runs if np.isnan(run.value[part])]
    where = f"It is undefined in {len(lacking)} of {len(runs)} runs. " if len(lacking) < len(runs) else ""
    return f"{where}{lacking[0]}"


@quietly()
def mean_over_runs(
    runs: Sequence[Estimates], confidence: float, metric: Metric | None = None, noise: Noise | None = None
) -> Estimates:
    """With an interval for both training and rows. Without the rows' noise, it errs on the wide side."""
    values, errors, trivials = np.array([[run.value, run.error, run.trivial] for run in runs]).transpose(1, 0, 2)
    value, training = mean_of_runs(values), training_noise(values)
    if noise is not None:
        training = training.not_under(noise.luck[0] / len(runs))
    lowest, highest = metric.bounds if metric else (-np.inf, np.inf)

    def margin(limits: Array, bound: float) -> Array:
        # Starting from the runs' own margins keeps their skew, and their allowance for small samples.
        of_one_run = ((mean_of_runs(limits) - value) / z_value(confidence)) ** 2
        variance = _without_luck(of_one_run, noise, len(runs)) + training.variance
        reach = t_value(confidence, _degrees_of(variance, [training])) * np.sqrt(variance)
        # A calibration error whose lower limit is 0 is not shown to exist, and taking its mean must not show it.
        return np.where(2 * (limits == bound).sum(axis=0) >= len(runs), np.abs(bound - value), reach)

    lows, highs = np.array([run.low for run in runs]), np.array([run.high for run in runs])
    low, high = np.maximum(value - margin(lows, lowest), lowest), np.minimum(value + margin(highs, highest), highest)
    recipe = "mean-of-two-runs" if len(runs) == 2 and noise is not None else "mean-of-runs"
    method = [with_t(recipe, *methods) for methods in zip(*(run.method for run in runs), strict=True)]
    has_limits, square = ~np.isnan(lows).any(axis=0), np.nansum(errors**2, axis=0) / np.isfinite(errors).sum(axis=0)
    error = np.where(has_limits, np.sqrt(_without_luck(square, noise, len(runs)) + training.variance), np.nan)
    reasons = [_why_no_mean(runs, part) if lacks else None for part, lacks in enumerate(np.isnan(value).tolist())]
    trivial = trivials[np.isnan(values).argmax(axis=0), np.arange(len(value))]
    found = estimates(
        value, chosen(has_limits, Interval(low, high, method), NO_INTERVAL), reasons, error=error, trivial=trivial
    )
    return found.only_where(np.all([run.applies for run in runs], axis=0))


def mean_estimate(runs: Sequence[Estimate], confidence: float, metric: Metric | None = None) -> Estimate:
    (found,) = mean_over_runs([from_records([run]) for run in runs], confidence, metric).records(Estimate)
    assert found is not None
    return found


def mean_metrics(
    runs: Sequence[Sequence[Metrics]],
    problem: Problem,
    confidence: float,
    pairings: Mapping[str, Pairing] | None = None,
) -> list[Metrics]:
    """From each run's figures in each part."""
    found = {}
    for name in dict.fromkeys(name for metrics in runs[0] for name in metrics):
        each = [from_records([metrics.get(name) for metrics in run]) for run in runs]
        pairing = (pairings or {}).get(name)
        found[name] = mean_over_runs(each, confidence, metric_of(name, problem), pairing.noise if pairing else None)
    return by_part(found, len(runs[0]), Estimate)
