"""Metrics of scores: how well they order the rows, and whether probabilities are sharp and mean what they say.

Each states its value for every part, and a row's influence on its own part's value.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import bessel, ratio, ratio_or, times
from reportgen.stats.calibration_fits import Fit
from reportgen.stats.metrics import (
    ClassProbabilityMetric,
    Forecast,
    ForecastMetric,
    MeanMetric,
    Measure,
    RankingMetric,
    WholeMetric,
)
from reportgen.stats.ranking import Levels, Rankings, anchors_of
from reportgen.stats.samples import Cases, Sample

if TYPE_CHECKING:
    from reportgen.stats.tally import Tally

# What it costs to give the truth a chance of about one in ten.
LOG_LOSS_OF_AN_ERROR = 2.3
_SQUARE_OF_AN_ERROR = 0.8


@RankingMetric(
    "ROC AUC", "The chance that a random positive row scores above a random negative one.",
    "area under recall against false positive rate", interval="delong",
)  # fmt: skip
def roc_auc(rankings: Rankings, options: StatisticsOptions) -> Measure[Levels]:
    parts, tp, fp = rankings.corners
    # From whole counts, so that a perfect or a constant score gives exactly 1 or 0.5.
    strips = np.append(np.maximum(np.diff(fp), 0) * (tp[:-1] + tp[1:]), 0)
    area = parts.sum(strips) / (2 * rankings.positives.total * rankings.negatives.total)
    return Measure(np.minimum(area, 1), lambda levels: levels.influence_on_means(*levels.placements), trivial=0.5)


@RankingMetric(
    "Gini", "ROC AUC as credit scoring states it: 0 is chance, and 1 is perfect.", "2 × ROC AUC − 1",
    lowest=-1, interval="delong",
)  # fmt: skip
def gini(rankings: Rankings, options: StatisticsOptions) -> Measure[Levels]:
    return roc_auc(rankings, options).rescaled(2, -1)


@RankingMetric(
    "Average precision", "Precision averaged over all levels of recall. It stays honest on rare classes.",
    "Σ (gain in recall × precision), step by step", interval="precision",
)  # fmt: skip
def average_precision(rankings: Rankings, options: StatisticsOptions) -> Measure[Levels]:
    def influence(levels: Levels) -> Array:
        (fp, tp), gain, parts = levels.reached, levels.weight[1], levels.parts
        precision = ratio_or(tp, tp + fp, 0)
        own_term = precision - parts.spread(parts.dot(precision, gain) / levels.totals[1])
        # A row also changes the precision of every positive at or below it.
        lowered, raised = parts.cumsum(ratio_or(gain, (tp + fp) ** 2, 0) * np.array([tp, fp]))
        return np.array([-lowered, own_term + raised]) / parts.spread(levels.totals[1])

    area = np.zeros(len(rankings))
    for (parts, _, above, tp), fp in rankings.steps():
        area += parts.dot(tp - above, tp / (tp + fp))
    return Measure(np.minimum(area / rankings.positives.total, 1), influence, trivial=rankings.prevalence)


def _early_stretch(rankings: Rankings, limit: float) -> tuple[Array, Array]:
    """The mean recall up to a false positive rate, and the recall at it."""
    (parts, tp, fp), most = rankings.corners, limit * rankings.negatives.total
    is_early = fp <= parts.spread(most)
    is_early[parts.starts[1:] - 1] = False  # no stretch starts at a curve's end
    starts = np.flatnonzero(is_early)
    parts, whole_width = parts.among(starts), fp[starts + 1] - fp[starts]
    width = np.minimum(fp[starts + 1], parts.spread(most)) - fp[starts]
    height = tp[starts] + ratio_or(width, whole_width, 1) * (tp[starts + 1] - tp[starts])
    positives = rankings.positives.total
    return parts.sum(width * (tp[starts] + height)) / (2 * most * positives), parts.max(height) / positives


def mcclish_scale(limit: float) -> tuple[float, float]:
    """The factor and shift that take mean recall to a scale on which chance is 0.5 and perfection 1."""
    factor = 0.5 / (1 - limit / 2)
    return factor, 1 - factor


@RankingMetric(
    "Partial AUC", "ROC AUC for false positive rates up to {fpr} only; 0.5 is chance.",
    "that part of the area, rescaled by McClish's rule", interval="partial-area",
)  # fmt: skip
def partial_auc(rankings: Rankings, options: StatisticsOptions) -> Measure[Levels]:
    limit = options.partial_fpr
    mean_recall, recall_at_limit = _early_stretch(rankings, limit)

    def influence(levels: Levels) -> Array:
        mid_fpr, mid_tpr = levels.mid_rates
        placements = np.minimum(mid_tpr, levels.parts.spread(recall_at_limit)), np.maximum(limit - mid_fpr, 0)
        return levels.influence_on_means(*placements) / limit

    return replace(Measure(np.minimum(mean_recall, 1), influence).rescaled(*mcclish_scale(limit)), trivial=0.5)


@RankingMetric(
    "Kolmogorov–Smirnov", "The widest gap between the two classes' score distributions (KS).",
    "max |recall − false positive rate|", interval="widest-gap",
)  # fmt: skip
def ks(rankings: Rankings, options: StatisticsOptions) -> Measure[Levels]:
    def influence(levels: Levels) -> Array:
        (cut, fpr, tpr), spread = levels.widest_gap, levels.parts.spread
        above = spread(np.sign(tpr - fpr)) * (np.arange(levels.weight.shape[1]) >= spread(cut))
        return levels.influence_on_means(of_negatives=-above, of_positives=above)

    parts, tp, fp = rankings.corners
    gaps = tp / parts.spread(rankings.positives.total) - fp / parts.spread(rankings.negatives.total)
    return Measure(parts.max(np.abs(gaps)), influence, trivial=0)


class _OfAllScores(WholeMetric):
    family = "ranking"


class _MeanOfAllScores(MeanMetric):
    family = "ranking"


def _has_competing_scores(problem: Problem) -> bool:
    return problem.task == "multiclass" and problem.scores == "class"


def _misordered(cases: Cases, balanced: Array) -> Array:
    """By one class's scores, how much each row is misordered against, where every class weighs 1 in all."""
    own = np.flatnonzero(cases.happened)
    anchors = anchors_of([cases.score[own]], [cases.parts.among(own).codes], len(cases.parts))
    places, levels = anchors.places(cases.score, cases.happened, cases.parts), anchors.levels
    others, members = np.bincount(places, balanced, 2 * levels.starts[-1]).reshape(2, -1)
    members_below, others_above = levels.cumsum(members) - members / 2, levels.cumsum(others, True) - others / 2
    return np.append(members_below, others_above).take(places)


@_OfAllScores(
    "ROC AUC, one against one", "ROC AUC averaged over all pairs of classes, whatever their sizes.",
    "Hand and Till's M", interval="mean-area", applies=_has_competing_scores,
)  # fmt: skip
def roc_auc_ovo(tally: "Tally") -> Measure[Sample]:
    sample, support = tally.scores, tally.support
    if not isinstance(sample, Sample):
        reason = "It needs exact score tables, and this many scores are binned."
        return Measure(np.full(tally.count, np.nan), lambda piece: np.zeros(len(piece)), undefined=reason)
    present, per_weight = np.count_nonzero(support, axis=1), ratio_or(1, support, 0)
    pairs, table = present * (present - 1), sample.parts.index * support.shape[1] + sample.truth
    balanced, misordered = times(per_weight.take(table), sample.without_scores.weights), np.zeros(len(sample))
    for column in np.flatnonzero(support.any(axis=0)).tolist():
        misordered += _misordered(sample.cases(column), balanced)
    class_means = np.bincount(table, balanced * misordered, support.size).reshape(support.shape)
    scale = per_weight / pairs[:, None] * np.sqrt(bessel(tally.class_sizes))
    influence = (class_means.take(table) - misordered) * scale.take(table)
    # Each misordered pair of rows was counted from both of its ends.
    value = np.clip(1 - ratio(class_means.sum(axis=1), 2 * pairs), 0, 1)
    return Measure(
        value, lambda piece: influence[piece.span], 0.5, "All rows are of one class, so there is no pair to compare."
    )


def _share_of_the_commonest(tally: "Tally") -> Array:
    return np.sort(tally.support)[:, -tally.options.top_k_for(tally.outcomes.classes) :].sum(axis=1) / tally.weight


@_MeanOfAllScores(
    "Top-{k} accuracy", "The share of rows whose true class is among the {k} highest scores.",
    "rows with the truth in the top k / rows", percent=True, interval="wilson", mean_of_rows=True,
    applies=_has_competing_scores, trivial=_share_of_the_commonest,
)  # fmt: skip
def top_k_accuracy(rows: Rows, options: StatisticsOptions) -> list[Array]:
    """Classes tied at the edge share the places left."""
    assert rows.scores is not None
    given = rows.scores[rows.truth, np.arange(len(rows))]
    above, tied = (rows.scores > given).sum(axis=0), (rows.scores == given).sum(axis=0)
    return [np.clip((options.top_k_for(len(rows.scores)) - above) / tied, 0, 1)]


def _mean_of(term: Callable[[Cases], Array], total: Array, weight: Array, trivial: Any = np.nan) -> Measure[Cases]:
    mean = total / weight
    return Measure(mean, lambda cases: (term(cases) - cases.of_part(mean)) / cases.of_part(weight), trivial)


@ForecastMetric(
    "Log loss", "The penalty for giving the true class a low probability; harsh on confident errors.",
    "mean of −ln(probability of the true class)", better="lower", highest=None, interval="loss", mean_of_rows=True,
)  # fmt: skip
def log_loss(forecast: Forecast) -> Measure[Cases] | None:
    shares, losses = forecast.shares, forecast.losses
    if shares is None:
        return None
    entropy = np.abs(np.where(shares > 0, shares * np.log(shares), 0).sum(axis=0))
    mean = _mean_of(lambda cases: cases.log_loss, losses.log_loss, losses.weight, entropy)
    return replace(mean, error_cost=LOG_LOSS_OF_AN_ERROR)


@ForecastMetric(
    "Brier score", "The mean squared error of the probabilities.",
    "mean of (probability − outcome)²; summed over the classes past two",
    better="lower", highest=None, interval="loss", mean_of_rows=True,
)  # fmt: skip
def brier(forecast: Forecast) -> Measure[Cases] | None:
    if forecast.shares is None:
        return None
    losses, counted_classes = forecast.losses, 2 if forecast.summed_over_classes else 1
    trivial = (forecast.shares * (1 - forecast.shares)).sum(axis=0) * counted_classes / 2
    mean = _mean_of(lambda cases: cases.squared_error, losses.squared_error, losses.weight, trivial)
    return replace(mean, error_cost=_SQUARE_OF_AN_ERROR * counted_classes)


@ForecastMetric(
    "Brier skill", "How much of a constant forecast's Brier score the model removes.",
    "1 − Brier / Brier of the class shares", lowest=None, interval="loss",
)  # fmt: skip
def brier_skill(forecast: Forecast) -> Measure[Cases] | None:
    score, shares = brier(forecast), forecast.shares
    if score is None or shares is None:
        return None
    # For a row of each class, the squared error of always stating the classes' shares.
    errors = ((shares**2).sum(axis=0) - 2 * shares + 1) / (1 if forecast.summed_over_classes else 2)
    left, constant_total = ratio(score.value, score.trivial), score.trivial * forecast.losses.weight

    def influence(cases: Cases) -> Array:
        # The constant forecast's score varies from sample to sample too, and with the model's.
        return (cases.in_part(left * errors, cases.truth) - cases.squared_error) / cases.of_part(constant_total)

    reason = "All rows are of one class, so a constant forecast is already perfect."
    return Measure(1 - left, influence, 0, reason, score.error_cost / score.trivial)


@ForecastMetric(
    "Calibration error", "The mean distance between stated probability and observed rate (ECE).",
    "Σ share of rows × |observed − stated|, over 10 equal-width bins", better="lower", interval="binwise",
)  # fmt: skip
def ece(forecast: Forecast) -> Measure[Cases]:
    _, stated, observed = forecast.losses.bins
    direction = np.sign(observed - stated)

    def signed_error(cases: Cases) -> Array:
        return cases.in_part(direction, cases.ece_bin) * (cases.happened - cases.score)

    return _mean_of(signed_error, np.abs(observed - stated).sum(axis=0), forecast.losses.weight)


def _why_no_fit(forecast: Forecast) -> Array:
    return np.where(
        forecast.events.has_both,
        "The scores are constant or separate the outcomes fully, so no finite fit exists.",
        "Every row has the same outcome, so there is nothing to fit.",
    )


@ForecastMetric(
    "Integrated calibration index", "The mean distance of the smooth calibration curve from the diagonal (ICI).",
    "mean of |smoothed observed rate − probability|", better="lower", interval="smooth",
)  # fmt: skip
def ici(forecast: Forecast) -> Measure[Cases] | None:
    if not forecast.smoothed:
        return None
    fit = forecast.smooth
    bins, parts, total = fit.bins, fit.bins.parts, fit.bins.parts.sum(fit.bins.total)
    shares = bins.total / parts.spread(total)
    value = np.where(np.isnan(fit.coefficients[0]), np.nan, parts.sum(shares * fit.distance))
    side = np.where(fit.fitted - bins.stated < -1e-12, -1, 1)  # on the diagonal itself, dust must not decide
    slopes = parts.sum(shares * side * fit.fitted * (1 - fit.fitted) * fit.terms)
    # A row moves the curve by its residual, and adds its own distance to the mean.
    lever = bins.combined(fit.terms, (fit.inverse_information * slopes).sum(axis=1))
    own = (fit.distance - parts.spread(value)) / parts.spread(total)
    by_outcome = np.concatenate([own - lever * fit.fitted, own + lever * (1 - fit.fitted)])

    def influence(cases: Cases) -> Array:
        return by_outcome.take(bins.of_rows(cases) + len(own) * cases.happened)

    return Measure(value, influence, undefined=_why_no_fit(forecast))


def _coefficient(fit: Fit, index: int, forecast: Forecast) -> Measure[Cases]:
    def influence(cases: Cases) -> Array:
        intercept, slope = cases.of_part(fit.coefficients)
        by_intercept, by_slope = cases.of_part(fit.inverse_information[index])
        fitted = 0.5 + 0.5 * np.tanh((intercept + slope * cases.log_odds) / 2)
        lever = by_intercept + by_slope * cases.log_odds if index else by_intercept
        return lever * (cases.happened - fitted)

    value = np.where(fit.inverse_information[index, index] > 0, fit.coefficients[index], np.nan)
    return Measure(value, influence, undefined=_why_no_fit(forecast))


@ForecastMetric(
    "Calibration slope", "Ideally 1. Below 1 the probabilities are too extreme; above, too timid.",
    "b in logit(outcome) = a + b·logit(probability)", better="neither", lowest=None, highest=None,
)  # fmt: skip
def calibration_slope(forecast: Forecast) -> Measure[Cases]:
    return _coefficient(forecast.fits[1], 1, forecast)


@ForecastMetric(
    "Calibration intercept", "Ideally 0. Below 0 the probabilities are too high; above, too low.",
    "a in logit(outcome) = a + logit(probability)", better="neither", lowest=None, highest=None,
)  # fmt: skip
def calibration_intercept(forecast: Forecast) -> Measure[Cases]:
    return _coefficient(forecast.fits[0], 0, forecast)


@ClassProbabilityMetric(
    "Observed over expected", "Ideally 1 (O:E). Above 1 there are more events than the probabilities add up to.",
    "events / sum of the probabilities", better="neither", highest=None,
)  # fmt: skip
def oe_ratio(rankings: Rankings) -> Measure[Cases]:
    observed, expected = rankings.positives.total, rankings.score_sum
    value = np.where(observed > 1e100 * expected, np.nan, ratio(observed, expected))

    def influence(cases: Cases) -> Array:
        return (cases.happened - cases.of_part(value) * cases.score) / cases.of_part(expected)

    return Measure(value, influence, undefined="The probabilities are all 0, so no event is expected.")
