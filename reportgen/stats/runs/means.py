"""The mean of a figure over the runs, with an interval for both training and rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.report.records import Amount, Counts, Estimate, Metrics, split_average
from reportgen.stats.arithmetic import amount
from reportgen.stats.metrics.catalog import METRICS, Metric
from reportgen.stats.runs.row_variance import RowVariance
from reportgen.stats.uncertainty.intervals import Interval, estimate, within_bounds, z_value


def mean(values: Iterable[float]) -> float:
    """A figure that is the same in every run stays as it is, to the last digit."""
    first, *others = values
    return first + math.fsum(other - first for other in others) / (len(others) + 1)


def mean_amount(amounts: Iterable[float]) -> Amount:
    return amount(float(f"{mean(amounts):.15g}"))


def mean_counts(runs: Sequence[Counts | None]) -> Counts | None:
    counts = [each for each in runs if each is not None]
    if len(counts) < len(runs):
        return None
    return Counts(**{cell: mean_amount(getattr(each, cell) for each in counts) for cell in Counts.model_fields})


@dataclass(frozen=True)
class TrainingNoise:
    """What the spread between runs adds to a variance."""

    variance: float
    degrees: int


def training_noise(values: Sequence[float]) -> TrainingNoise:
    """Of the mean of two or more runs."""
    centre, count = mean(values), len(values)
    return TrainingNoise(math.fsum((value - centre) ** 2 for value in values) / (count - 1) / count, count - 1)


def degrees_of(variance: float, parts: Iterable[tuple[float, float]]) -> float:
    """Satterthwaite's degrees of freedom. `parts` are the variance's estimated terms, each with its own degrees."""
    doubt = sum((part / variance) ** 2 / degrees for part, degrees in parts) if variance > 0 else 0
    return 1 / doubt if doubt > 1e-12 else math.inf


def student_quantile(confidence: float, degrees: float) -> float:
    """Exact also under four degrees of freedom, where a few runs put it."""
    from scipy.special import stdtrit  # slow to import

    return z_value(confidence) if math.isinf(degrees) else float(stdtrit(degrees, 0.5 + confidence / 2))


def _without_luck(variance: float, rows: RowVariance | None, runs: int) -> float:
    """A single run's variance, less the part that the others do not share.

    Whatever an interval allows beyond the plain variance stays, and a margin that is short through skew stays so.
    """
    if rows is None or not rows.luck[0]:
        return variance
    luck = rows.luck[0]
    shared = 1 - luck / (rows.of_mean.error**2 + luck * (runs - 1) / runs)
    return max(variance - luck, variance * shared, 0)


def mean_estimate(
    runs: Sequence[Estimate], confidence: float, metric: Metric | None = None, rows: RowVariance | None = None
) -> Estimate:
    """Without `rows`, each run's luck counts twice, so the interval errs on the wide side."""
    values = [run.value for run in runs if run.value is not None]
    if len(values) < len(runs):
        lacking = next(run for run in runs if run.value is None)
        where = f"It is undefined in {len(runs) - len(values)} of {len(runs)} runs. " if values else ""
        return Estimate(undefined=f"{where}{lacking.undefined}", trivial=lacking.trivial)
    value, training = mean(values), training_noise(values)
    ends = [(run.low, run.high) for run in runs if run.low is not None and run.high is not None]
    if len(ends) < len(runs):
        return Estimate(value=value, trivial=runs[0].trivial)

    def margin(limits: Sequence[float], bound: float | None) -> float:
        # A calibration error whose lower limit is 0 is not shown to exist, and taking its mean must not show it.
        if bound is not None and 2 * limits.count(bound) >= len(limits):
            return abs(bound - value)
        # Starting from the runs' own margins keeps their skew, and their allowance for small samples.
        of_one_run = ((mean(limits) - value) / z_value(confidence)) ** 2
        variance = _without_luck(of_one_run, rows, len(runs)) + training.variance
        degrees = degrees_of(variance, [(training.variance, training.degrees)])
        return student_quantile(confidence, degrees) * math.sqrt(variance)

    bounds = (metric.lowest, metric.highest) if metric else (None, None)
    below, above = map(margin, zip(*ends, strict=True), bounds)
    interval = Interval(value - below, value + above, "mean-of-runs")
    if metric is not None:
        interval = within_bounds(interval, metric)
    squares = [run.standard_error**2 for run in runs if run.standard_error is not None]
    error = math.sqrt(_without_luck(mean(squares), rows, len(runs)) + training.variance) if squares else None
    return estimate(value, interval, standard_error=error, trivial=runs[0].trivial)


def mean_metrics(runs: Sequence[Metrics], confidence: float, rows: Mapping[str, RowVariance] | None = None) -> Metrics:
    return {
        name: mean_estimate([run[name] for run in runs], confidence, metric_of(name), (rows or {}).get(name))
        for name in runs[0]
        if all(name in run for run in runs)
    }


def metric_of(name: str) -> Metric:
    return METRICS[split_average(name)[0]]
