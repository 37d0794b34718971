"""Differences in score metrics between two models on the same rows, from the difference of each row's influence."""

import math

from reportgen.options import StatisticsOptions
from reportgen.predictions import Pair, block_rows
from reportgen.report.records import Metrics, Results, split_average
from reportgen.stats.compare.differences import Uncertainties, Uncertainty, minus, normal_uncertainty
from reportgen.stats.compare.unpaired import combined_limits
from reportgen.stats.metrics.catalog import METRICS, ScoreMetric
from reportgen.stats.metrics.score_figures import ScoreFigures
from reportgen.stats.uncertainty.clusters import Clusters
from reportgen.stats.uncertainty.influence import Key, Noise, ScoredRows, row_noise
from reportgen.stats.uncertainty.significance import student_p

_LOPSIDED_WEIGHTS = 3


def score_noise(pair: Pair, own: ScoreFigures, theirs: ScoreFigures, clusters: Clusters | None) -> dict[Key, Noise]:
    # Two models' influences are held at once, so each block is half as long.
    size = block_rows(len(own.classes)) // 2 or 1
    cuts = [slice(start, start + size) for start in range(0, len(pair.model.rows), size)]
    numbering = {index: place for place, index in enumerate(pair.translation.tolist())}
    models = [
        ScoredRows(own, [pair.model.rows.view(cut) for cut in cuts]),
        ScoredRows(theirs, [pair.baseline.rows.view(cut) for cut in cuts], numbering),
    ]
    return row_noise(models, clusters)


def _paired_t(value: float, noise: Noise, size: float, confidence: float) -> Uncertainty:
    from scipy.special import stdtrit  # slow to import, and only comparisons need it

    degrees, error = min(size - 1, noise.effect.degrees), noise.error * math.sqrt(size / (size - 1))
    reach = float(stdtrit(degrees, 0.5 + confidence / 2)) * error
    return Uncertainty(value - reach, value + reach, "paired-t", student_p(value, error, degrees), error)


def hangs_on_heavy_rows(name: str, results: Results) -> bool:
    """With lopsided weights, average precision rests on a few heavy rows, whose influence understates the doubt."""
    metric = METRICS[split_average(name)[0]]
    if not isinstance(metric, ScoreMetric) or metric.interval != "precision":
        return False
    typical = [result.support / result.rows for result in results.classes if result.support]
    return max(typical, default=1) > _LOPSIDED_WEIGHTS * min(typical, default=1)


def score_uncertainty(
    noises: dict[str, Noise], own: Metrics, theirs: Metrics, results: Results, options: StatisticsOptions
) -> Uncertainties:
    """For one set of metrics: the overall ones, or a class's."""
    size, confidence, found = results.effective_rows or results.rows, options.confidence, {}
    for name, noise in noises.items():
        base, average = split_average(name)
        metric = METRICS[base]
        first, second = own[name].value, theirs[name].value
        assert isinstance(metric, ScoreMetric) and first is not None and second is not None
        value = minus(first, second)
        if hangs_on_heavy_rows(name, results):
            found[name] = combined_limits(own[name], theirs[name], confidence, confidence)
        elif metric.interval == "smooth" and 0 in (own[name].low, theirs[name].low):
            # Noise then decides on which side of the diagonal that curve lies, and its influence takes that as known.
            found[name] = combined_limits(own[name], theirs[name], confidence, confidence)
        elif metric.mean_of_rows and average != "weighted" and noise.error > 0 and size > 1:
            found[name] = _paired_t(value, noise, size, confidence)
        else:
            method = "paired-delong" if metric.interval == "delong" and not average else "paired-influence"
            found[name] = normal_uncertainty(value, noise, confidence, method)
    return found
