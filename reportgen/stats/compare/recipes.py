"""Differences between two recipes, of which one at least was trained several times.

A side with a single run cannot show how its training varies. It is taken to vary as the other side's does.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.report.records import Metrics, Results
from reportgen.stats.compare.differences import Uncertainties, Uncertainty, minus
from reportgen.stats.runs.means import TrainingNoise, degrees_of, mean, metric_of, student_quantile, training_noise
from reportgen.stats.runs.row_variance import RowVariance
from reportgen.stats.uncertainty.intervals import span_of
from reportgen.stats.uncertainty.significance import student_p

Values = Sequence[float]  # one figure in each run
RunValues = Sequence[Mapping[str, float | None]]  # for each run: the overall figures, a class's or a group's


def _training(own: Values, theirs: Values) -> list[TrainingNoise]:
    noises = [training_noise(values) for values in (own, theirs) if len(values) > 1]
    if len(noises) == 2:
        return noises
    return [replace(noises[0], variance=noises[0].variance * (len(own) + len(theirs)))]


def _luck(rows: RowVariance, own: int, theirs: int) -> list[float]:
    """For each term of `_training`, the part that is the runs' luck on these rows."""
    if min(own, theirs) == 1:
        return [sum(rows.luck) * (1 / own + 1 / theirs)]
    return [rows.luck[0] / own, rows.luck[1] / theirs]


def _credible(noise: TrainingNoise, luck: float) -> TrainingNoise:
    """Two runs often agree by chance. Their noise would then pass for small, and for well known too."""
    return replace(noise, variance=max(noise.variance, luck)) if noise.degrees == 1 else noise


def _paired(own: Values, theirs: Values, rows: RowVariance, confidence: float) -> Uncertainty:
    luck = _luck(rows, len(own), len(theirs))
    training = list(map(_credible, _training(own, theirs), luck))
    of_rows = max(rows.of_mean.error**2 - sum(luck), 0)
    variance = sum(noise.variance for noise in training) + of_rows + rows.one_more_row
    parts = [*((noise.variance, noise.degrees) for noise in training), (of_rows, rows.of_mean.effect.degrees)]
    value, error, degrees = minus(mean(own), mean(theirs)), math.sqrt(variance), degrees_of(variance, parts)
    reach = student_quantile(confidence, degrees) * error
    return Uncertainty(value - reach, value + reach, "paired-runs", student_p(value, error, degrees), error)


def _with_training(unpaired: Uncertainty, own: Values, theirs: Values, confidence: float) -> Uncertainty:
    """For two intervals that were combined. Each holds its side's training noise, unless that side has one run."""
    value, training = minus(mean(own), mean(theirs)), _training(own, theirs)
    below, above = value - unpaired.low, unpaired.high - value
    quantile = student_quantile(confidence, min(noise.degrees for noise in training))
    if min(len(own), len(theirs)) == 1:
        unseen = quantile * math.sqrt(training[0].variance * (1 - 1 / (len(own) + len(theirs))))
        below, above = math.hypot(below, unseen), math.hypot(above, unseen)
    # The p-value agrees with the interval, and has tails as heavy as the few runs make them.
    margin = below if value > 0 else above
    variance = max((margin / quantile) ** 2, sum(noise.variance for noise in training))
    degrees = degrees_of(variance, [(noise.variance, noise.degrees) for noise in training])
    p = student_p(value, margin / student_quantile(confidence, degrees), degrees)
    return Uncertainty(value - below, value + above, "unpaired-runs", p)


def values_in(metrics: Metrics) -> dict[str, float | None]:
    return {name: found.value for name, found in metrics.items()}


def run_values(results: Results, index: int | None = None) -> RunValues:
    """The overall figures, or those of the class with this index."""
    if index is None:
        return [values_in(run.metrics) for run in results.repeats] or [values_in(results.metrics)]
    return [run.class_values[index] for run in results.repeats] or [values_in(results.classes[index].metrics)]


def _defined(runs: RunValues, name: str) -> list[float] | None:
    values = [value for run in runs if (value := run.get(name)) is not None]
    return values if len(values) == len(runs) else None


def paired_runs(own: RunValues, theirs: RunValues, rows: Mapping[str, RowVariance], confidence: float) -> Uncertainties:
    found = {}
    for name, variance in rows.items():
        if (first := _defined(own, name)) and (second := _defined(theirs, name)):
            known, most = _paired(first, second, variance, confidence), span_of(metric_of(name))
            found[name] = replace(known, low=max(known.low, -most), high=min(known.high, most))
    return found


def unpaired_runs(own: RunValues, theirs: RunValues, combined: Uncertainties, confidence: float) -> Uncertainties:
    """`combined` are the two sides' intervals put together, which stand where neither side has several runs."""
    if len(own) == len(theirs) == 1:
        return combined
    return {
        name: _with_training(known, first, second, confidence)
        for name, known in combined.items()
        if (first := _defined(own, name)) and (second := _defined(theirs, name))
    }
