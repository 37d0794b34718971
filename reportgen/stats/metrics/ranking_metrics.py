"""Metrics of how well scores order the rows. An influence is stated for each class at each level of the scores."""

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.metrics.catalog import RankingMetric
from reportgen.stats.metrics.measures import Measure
from reportgen.stats.tally.levels import Levels
from reportgen.stats.tally.ranking import Ranking


@RankingMetric(
    "ROC AUC", "The chance that a random positive row scores above a random negative one.",
    "area under recall against false positive rate", interval="delong",
)  # fmt: skip
def roc_auc(ranking: Ranking, options: StatisticsOptions) -> Measure[Levels]:
    def influence(levels: Levels) -> Array:
        """DeLong's placements: how much of the other class each row is rightly ordered against."""
        fpr, tpr = levels.mid_rates
        return levels.influence_on_means(of_negatives=tpr, of_positives=1 - fpr)

    tp, fp = ranking.corners
    # From whole counts, so that a perfect or a constant score gives exactly 1 or 0.5.
    area = float(np.diff(fp) @ (tp[:-1] + tp[1:])) / (2 * tp[-1] * fp[-1])
    return Measure(min(area, 1), influence, trivial=0.5)


@RankingMetric(
    "Gini", "ROC AUC as credit scoring states it: 0 is chance, and 1 is perfect.", "2 × ROC AUC − 1",
    lowest=-1, interval="delong",
)  # fmt: skip
def gini(ranking: Ranking, options: StatisticsOptions) -> Measure[Levels]:
    return roc_auc(ranking, options).rescaled(2, -1)


@RankingMetric(
    "Average precision", "Precision averaged over all levels of recall. It stays honest on rare classes.",
    "Σ (gain in recall × precision), step by step", interval="precision",
)  # fmt: skip
def average_precision(ranking: Ranking, options: StatisticsOptions) -> Measure[Levels]:
    def influence(levels: Levels) -> Array:
        (fp, tp), gain, positives = levels.reached, levels.weight[1], levels.totals[1]
        precision = ratio_or(tp, tp + fp, 0)
        own_term = precision - precision @ gain / positives
        # A row also changes the precision of every positive at or below it.
        pull = ratio_or(gain, (tp + fp) ** 2, 0)
        return np.stack([-np.cumsum(pull * tp), own_term + np.cumsum(pull * fp)]) / positives

    area = sum(float(gain @ (tp / (tp + fp))) for _, gain, tp, fp in ranking.steps()) / ranking.positives.total
    return Measure(min(area, 1), influence, trivial=ranking.prevalence)


def _early_stretch(ranking: Ranking, limit: float) -> tuple[Array, Array]:
    """The ROC curve up to a false positive rate."""
    tp, fp = ranking.corners
    end = int(np.searchsorted(fp, limit * fp[-1], "right"))
    last = np.interp(limit * fp[-1], fp[end - 1 : end + 1], tp[end - 1 : end + 1])
    return np.append(tp[:end], last) / tp[-1], np.append(fp[:end] / fp[-1], limit)


def mcclish_scale(limit: float) -> tuple[float, float]:
    """The factor and shift that take mean recall to a scale on which chance is 0.5 and perfection 1."""
    factor = 0.5 / (1 - limit / 2)
    return factor, 1 - factor


@RankingMetric(
    "Partial AUC", "ROC AUC for false positive rates up to {fpr} only; 0.5 is chance.",
    "that part of the area, rescaled by McClish's rule", interval="partial-area",
)  # fmt: skip
def partial_auc(ranking: Ranking, options: StatisticsOptions) -> Measure[Levels]:
    limit = options.partial_fpr
    tpr, fpr = _early_stretch(ranking, limit)
    recall_at_limit = tpr[-1]

    def influence(levels: Levels) -> Array:
        mid_fpr, mid_tpr = levels.mid_rates
        placements = np.minimum(mid_tpr, recall_at_limit), np.maximum(limit - mid_fpr, 0)
        return levels.influence_on_means(*placements) / limit

    mean_recall = float(np.diff(fpr) @ (tpr[:-1] + tpr[1:])) / (2 * limit)
    standardised = Measure(min(mean_recall, 1), influence).rescaled(*mcclish_scale(limit))
    return Measure(standardised.value, standardised.influence, trivial=0.5)


@RankingMetric(
    "Kolmogorov–Smirnov", "The widest gap between the two classes' score distributions (KS).",
    "max |recall − false positive rate|", interval="widest-gap",
)  # fmt: skip
def ks(ranking: Ranking, options: StatisticsOptions) -> Measure[Levels]:
    def influence(levels: Levels) -> Array:
        cut, fpr, tpr = levels.widest_gap
        above = np.sign(tpr - fpr) * (np.arange(levels.weight.shape[1]) >= cut)
        return levels.influence_on_means(of_negatives=-above, of_positives=above)

    tp, fp = ranking.corners
    return Measure(float(np.abs(tp / tp[-1] - fp / fp[-1]).max()), influence, trivial=0)
