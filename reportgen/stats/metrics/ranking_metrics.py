"""Metrics of how well scores order the rows. Each is given a Ranking that holds both classes."""

import math
from collections.abc import Callable

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.report.records import Estimate
from reportgen.stats.metrics.catalog import metric
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.uncertainty.intervals import estimate, newcombe, wilson, z_value


def _area(tpr: Array, fpr: Array, ranking: Ranking) -> tuple[float, float]:
    """The area under a stretch of the ROC curve that starts at the origin, and DeLong's variance of it."""
    rise, run = np.diff(tpr), np.diff(fpr)
    area = float(run @ (tpr[:-1] + tpr[1:])) / 2
    if min(ranking.positives.size, ranking.negatives.size) <= 1:
        return area, math.nan
    variance = 0.0
    for pile, mass, other in ((ranking.positives, rise, fpr), (ranking.negatives, run, tpr)):
        # A row's placement: how much of the other class, within the stretch, lies after it.
        placement = other[-1] - (other[:-1] + other[1:]) / 2
        mean = mass @ placement
        beyond_stretch = max(1 - mass.sum(), 0) * mean**2
        variance += (mass @ (placement - mean) ** 2 + beyond_stretch) / (pile.size - 1)
    return area, variance


def _weighted_variance(ranking: Ranking) -> float:
    """DeLong's variance row by row. Kish's size alone understates it where the weights follow the scores."""
    variance = 0.0
    for pile, other in (ranking.piles, ranking.piles[::-1]):
        if ranking.weighted_rows and pile.weights is not None and pile.size > 1:
            placement = (other.at_least(pile.scores) + other.more_than(pile.scores)) / (2 * other.total)
            pull = (placement - placement @ pile.weights / pile.total) * pile.weights / pile.total
            variance += pull @ pull * pile.size / (pile.size - 1)
    return variance


def rates(ranking: Ranking) -> tuple[Array, Array]:
    tp, fp = ranking.corners
    return tp / ranking.positives.total, fp / ranking.negatives.total


@metric(
    "ranking", "ROC AUC", "The chance that a random positive row scores above a random negative one.",
    "area under recall against false positive rate",
)  # fmt: skip
def roc_auc(ranking: Ranking, options: StatisticsOptions) -> Estimate:
    tp, fp = ranking.corners
    # From whole counts, so that a perfect or a constant score gives exactly 1 or 0.5.
    auc = min(float(np.diff(fp) @ (tp[:-1] + tp[1:])) / (2 * tp[-1] * fp[-1]), 1)
    error = math.sqrt(max(_area(*rates(ranking), ranking)[1], _weighted_variance(ranking)))
    low, high = newcombe(auc, ranking.positives.size, ranking.negatives.size, options.confidence)
    if 0 < auc < 1 and error > 0:
        stretch = math.exp(min(z_value(options.confidence) * error / (auc * (1 - auc)), 700))
        low = min(low, auc / (auc + (1 - auc) * stretch))
        high = max(high, auc / (auc + (1 - auc) / stretch))
    return estimate(auc, low, high, "delong-newcombe", standard_error=error, trivial=0.5)


@metric(
    "ranking", "Average precision", "Precision averaged over all levels of recall. It stays honest on rare classes.",
    "Σ (gain in recall × precision), step by step",
)  # fmt: skip
def average_precision(ranking: Ranking, options: StatisticsOptions) -> Estimate:
    def area(false_alarms: Callable[[Array], Array]) -> float:
        total = sum(float(gain @ (tp / (tp + false_alarms(fp)))) for _, gain, tp, fp in ranking.steps())
        return min(total / ranking.positives.total, 1)

    value = least = most = area(lambda fp: fp)
    positive_weight, negative_weight = (pile.square / pile.total for pile in ranking.piles)
    if (excess := negative_weight - positive_weight) > 1e-9 * positive_weight:
        # Each negative stands for many, as after down-sampling, so their count at a threshold is uncertain too.
        reach = z_value(options.confidence) * math.sqrt(excess) / 2
        least = area(lambda fp: (np.sqrt(fp) + reach) ** 2)
        most = area(lambda fp: np.maximum(np.sqrt(fp) - reach, 0) ** 2)
    low, high = wilson(value, ranking.positives.size, options.confidence)
    low = np.maximum(value - np.hypot(value - low, value - least), 0)
    high = np.minimum(value + np.hypot(high - value, most - value), 1)
    return estimate(value, low, high, "wilson-positives", trivial=ranking.prevalence)


def standardised(mean_recall: float, limit: float) -> float:
    """McClish's scale, on which chance is 0.5 and perfection 1."""
    return 0.5 * (1 + (mean_recall - limit / 2) / (1 - limit / 2))


def early_stretch(ranking: Ranking, limit: float) -> tuple[Array, Array]:
    """The ROC curve up to a false positive rate."""
    tp, fp = ranking.corners
    end = int(np.searchsorted(fp, limit * fp[-1], "right"))
    last = np.interp(limit * fp[-1], fp[end - 1 : end + 1], tp[end - 1 : end + 1])
    return np.append(tp[:end], last) / tp[-1], np.append(fp[:end] / fp[-1], limit)


@metric(
    "ranking", "Partial AUC", "ROC AUC for false positive rates up to {fpr} only; 0.5 is chance.",
    "that part of the area, rescaled by McClish's rule",
)  # fmt: skip
def partial_auc(ranking: Ranking, options: StatisticsOptions) -> Estimate:
    limit = options.partial_fpr
    area, variance = _area(*early_stretch(ranking, limit), ranking)
    recall, size = min(area / limit, 1), ranking.positives.size
    if variance > 0 and 0 < recall < 1:
        size = min(size, recall * (1 - recall) * limit**2 / variance)
    low, high = (standardised(float(end), limit) for end in wilson(recall, size, options.confidence))
    return estimate(standardised(recall, limit), low, high, "wilson-placements", trivial=0.5)


@metric(
    "ranking", "Kolmogorov–Smirnov", "The widest gap between the two classes' score distributions (KS).",
    "max |recall − false positive rate|",
)  # fmt: skip
def ks(ranking: Ranking, options: StatisticsOptions) -> Estimate:
    tpr, fpr = rates(ranking)
    value = float(np.abs(tpr - fpr).max())
    spread = 1 / ranking.positives.size + 1 / ranking.negatives.size
    band = math.sqrt(math.log(2 / (1 - options.confidence)) / 2 * spread)
    return estimate(value, max(value - band, 0), min(value + band, 1), "kolmogorov-band", trivial=0)
