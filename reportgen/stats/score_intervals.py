"""Methods that turn a score metric's values and noise into intervals. A metric names the one that suits it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array
from reportgen.stats.arithmetic import DUST, LEAST_DEGREES, bessel, ratio, ratio_or
from reportgen.stats.clusters import Noise
from reportgen.stats.influence import ScoreFigure
from reportgen.stats.intervals import (
    NO_INTERVAL,
    Interval,
    chosen,
    from_unit,
    newcombe,
    on_log_scale,
    on_logit_scale,
    size_for,
    to_unit,
    wilson,
)
from reportgen.stats.metrics import JACKKNIFE_BLOCKS, IntervalMethod
from reportgen.stats.ranking import Levels
from reportgen.stats.score_metrics import mcclish_scale
from reportgen.stats.significance import t_value, z_value
from reportgen.stats.tally import Tally

# With fewer misordered rows than this, counted in the rarer class, DeLong's variance cannot be trusted alone.
_ENOUGH_MISORDERED = 3
# Fitted by simulation: how far a loss's interval leans with its skew, and how many confident errors a sample may lack.
_LEAN = 0.6
_UNSEEN_ERRORS = 2.5
_MOST_SKEW = 0.9
_FEW_RANKS = 30


@dataclass(frozen=True)
class SampleSize:
    """How many evenly weighted rows each part is worth, by three measures."""

    rows: Array  # Kish's
    balanced: Array  # for a figure in which every class counts the same
    in_lightest: Array  # its weight, in rows of the class whose rows weigh least
    is_even: Array


def sample_size(tally: Tally) -> SampleSize:
    weight, square = tally.support, tally.by_class(tally.outcomes.amounts.square)
    classes = np.count_nonzero(weight, axis=1)  # none, where no row has any label
    balanced = np.where(classes > 0, classes**2 / ratio_or(1, tally.class_sizes, 0).sum(axis=1), tally.size)
    in_lightest = np.where(classes > 0, tally.weight / ratio_or(square, weight, np.inf).min(axis=1), tally.size)
    return SampleSize(tally.size, balanced, in_lightest, tally.evenly_weighted)


@dataclass(frozen=True)
class Evidence:
    """All that a method may read, of one metric in many parts and classes."""

    measured: ScoreFigure
    noise: Noise
    sample: SampleSize
    options: StatisticsOptions

    @property
    def value(self) -> Array:
        return self.measured.measure.value

    @property
    def confidence(self) -> float:
        return self.options.confidence

    @cached_property
    def widening(self) -> Array:
        return self.noise.effect.widening(self.confidence)

    @property
    def levels(self) -> Levels:
        assert self.measured.levels is not None
        return self.measured.levels

    @property
    def sides(self) -> tuple[Array, Array]:
        """How many independent positives and negatives the rows are worth."""
        negatives, positives = self.levels.sizes / self.widening
        return positives, negatives


def wald(seen: Evidence) -> Interval:
    """Normal, on the scale that the metric's bounds suggest."""
    metric, value = seen.measured.metric, seen.value
    if math.isfinite(metric.span):
        share = to_unit(value, metric)
        rows = seen.levels.sizes.min(axis=0) if seen.measured.levels else seen.sample.rows
        size = size_for(share, seen.noise.second / metric.span**2, otherwise=rows)
        return from_unit(wilson(share, size / seen.widening, seen.confidence), "wilson-influence", metric)
    reach = seen.noise.reach(seen.confidence, seen.noise.degrees)
    interval = Interval(value - reach, value + reach, "sandwich-t")
    if metric.lowest == 0:
        interval = chosen(value > 0, Interval(*on_log_scale(value, reach), "log-wald-t"), interval)
    return chosen(reach < DUST, NO_INTERVAL, interval)


def delong(seen: Evidence) -> Interval:
    """For ROC AUC, on whatever scale the metric's bounds put it."""
    metric, noise = seen.measured.metric, seen.noise
    auc, rarer = to_unit(seen.value, metric), seen.levels.sizes.min(axis=0)
    is_trusted = (rarer / noise.effect.ratio * np.minimum(auc, 1 - auc) >= _ENOUGH_MISORDERED) & (noise.error > 0)
    reach = noise.reach(seen.confidence, np.where(is_trusted, rarer - 1, np.inf)) / metric.span
    low, high = on_logit_scale(auc, reach)
    least, most = newcombe(auc, *seen.sides, seen.confidence, ~is_trusted)
    varies = (auc > 0) & (auc < 1) & (rarer > 1 + 1e-9)
    outer = np.where(varies, np.minimum(least, low), least), np.where(varies, np.maximum(most, high), most)
    return chosen(
        is_trusted, from_unit((low, high), "logit-delong-t", metric), from_unit(outer, "delong-newcombe", metric)
    )


def precision_bias(levels: Levels) -> Array:
    """How much of average precision comes from each positive counting itself as found."""
    (fp, tp), gain = levels.reached, levels.weight[1]
    own = ratio_or(levels.square[1], gain, 0)
    others = tp + fp - own
    without_itself = np.where(others > 1e-9 * own, ratio(tp - own, others), 1)
    return levels.parts.sum(gain * (ratio_or(tp, tp + fp, 0) - without_itself)) / levels.totals[1]


def _with_heavy_negatives(seen: Evidence, excess: Array) -> tuple[Array, Array]:
    """Where each negative stands for many, average precision hangs on a few rows that a sample may lack.

    So the margins are Wilson's over the positives, and what the noise in the count of false alarms adds to them.
    """
    levels, value, (fp, tp) = seen.levels, seen.value, seen.levels.reached
    reach = levels.parts.spread(z_value(seen.confidence) * np.sqrt(excess * seen.widening) / 2)
    alarms = (np.sqrt(fp) + reach) ** 2, np.maximum(np.sqrt(fp) - reach, 0) ** 2
    least, most = (
        levels.parts.sum(levels.weight[1] * ratio_or(tp, tp + each, 0)) / levels.totals[1] for each in alarms
    )
    low, high = wilson(value, seen.sides[0], seen.confidence)
    # The count does not err the same way at every threshold, and simulation shows these shares to be enough.
    return value - np.hypot(value - low, 0.85 * (value - least)), value + np.hypot(high - value, 0.5 * (most - value))


def precision(seen: Evidence) -> Interval:
    """Wilson's interval at the size that gives the variance. The lower limit allows for the estimate running high."""
    levels, value, positives, size = seen.levels, seen.value, seen.levels.sizes[1], seen.sides[0]
    has_misses = (positives / seen.noise.effect.ratio * (1 - value) >= 1) & (positives >= 3)
    reach = seen.noise.reach(seen.confidence, np.where(has_misses, np.maximum(positives - 1, LEAST_DEGREES), np.inf))
    size = np.where(has_misses, size_for(value, (reach / z_value(seen.confidence)) ** 2, otherwise=size), size)
    low = wilson(value - precision_bias(levels) / 2, size, seen.confidence)[0]
    high = wilson(value, size, seen.confidence)[1]
    negative_weight, positive_weight = levels.totals / levels.sizes
    if (is_heavy := negative_weight > 1.5 * positive_weight).any():
        least, most = _with_heavy_negatives(seen, negative_weight - positive_weight)
        low, high = np.where(is_heavy, [np.minimum(low, least), np.maximum(high, most)], [low, high])
    return Interval(low, high, "wilson-precision-t")


def is_far_from_perfect(share: Array, noise: Noise, sample: SampleSize) -> Array:
    """Whether an average over classes rests on enough errors for a normal interval."""
    return (share > 0) & (noise.error > 0) & (sample.balanced / noise.effect.ratio * (1 - share) >= 0.5)


def mean_area(seen: Evidence) -> Interval:
    """For a mean of ROC AUCs over pairs of classes."""
    value, is_normal = seen.value, is_far_from_perfect(seen.value, seen.noise, seen.sample)
    low, high = np.where((value > 0) & (value < 1), on_logit_scale(value, seen.noise.reach(seen.confidence)), value)
    half = seen.sample.balanced / seen.widening / 2
    least, most = newcombe(value, half, half, seen.confidence, ~is_normal)
    outer = Interval(np.minimum(low, least), np.maximum(high, most), "influence-newcombe")
    return chosen(is_normal, Interval(low, high, "logit-influence"), outer)


def partial_area(seen: Evidence) -> Interval:
    """Wilson's interval for the mean recall within the stretch."""
    factor, shift = mcclish_scale(seen.options.partial_fpr)
    recall, (negatives, positives) = (seen.value - shift) / factor, seen.levels.sizes
    size = np.minimum(size_for(recall, seen.noise.second / factor**2, otherwise=positives), positives)
    # Only the few negatives within the stretch show how much they vary.
    degrees = np.maximum(negatives * seen.options.partial_fpr - 1, LEAST_DEGREES)
    effect = replace(seen.noise.effect, degrees=np.minimum(degrees, seen.noise.effect.degrees))
    low, high = wilson(recall, size / effect.widening(seen.confidence), seen.confidence)
    return Interval(factor * low + shift, factor * high + shift, "wilson-influence-t")


def gap_bias(value: Array, positives: Array, negatives: Array) -> Array:
    """Roughly what KS gains from choosing the best of all cuts. The constant was fitted by simulation."""
    return 0.45 * np.sqrt(np.maximum(1 - value, 0)) * (1 / positives + 1 / negatives) ** (2 / 3)


def widest_gap(seen: Evidence) -> Interval:
    """Newcombe's interval for the difference of the two rates at the best cut, less what choosing that cut gains."""
    (_, fpr, tpr), (positives, negatives) = seen.levels.widest_gap, seen.sides
    recall_leads = (tpr > fpr) | ((tpr == fpr) & (positives >= negatives))
    upper, lower = np.where(recall_leads, [tpr, fpr], [fpr, tpr])
    upper_size, lower_size = np.where(recall_leads, [positives, negatives], [negatives, positives])
    upper_low, upper_high = wilson(upper, upper_size, seen.confidence)
    lower_low, lower_high = wilson(lower, lower_size, seen.confidence)
    centre = seen.value - gap_bias(seen.value, positives, negatives)
    low = centre - np.hypot(upper - upper_low, lower_high - lower)
    high = centre + np.hypot(upper_high - upper, lower - lower_low)
    kolmogorov_band = np.sqrt(math.log(2 / (1 - seen.confidence)) / 2 * (1 / positives + 1 / negatives))
    return Interval(np.where(seen.value > kolmogorov_band, low, 0), high, "newcombe-best-cut")


def loss(seen: Evidence) -> Interval:
    """A score interval for a mean of losses, or for a skill, which is 1 less such a mean.

    It leans with the skew of the rows' losses, and its worse end allows for confident errors that the sample lacks.
    """
    noise, sample = seen.noise, seen.sample
    skew = ratio_or(noise.third, noise.second, 0) * noise.effect.ratio
    lean = _LEAN * z_value(seen.confidence) ** 2 * skew / 2
    half = np.hypot(noise.reach(seen.confidence, np.where(sample.is_even, np.inf, noise.degrees)), lean)
    below, above = half - lean, half + lean
    unseen = _UNSEEN_ERRORS * seen.measured.measure.error_cost / sample.in_lightest * noise.effect.ratio
    if seen.measured.metric.better == "lower":
        above = np.hypot(above, unseen)
    else:  # a model of little skill is seldom confident
        below = np.hypot(below, unseen * np.maximum(seen.value, 0) ** 2)
    interval = Interval(seen.value - below, seen.value + above, np.where(sample.is_even, "loss-score", "loss-score-t"))
    return chosen(sample.rows <= 1, NO_INTERVAL, interval)


def binwise(seen: Evidence) -> Interval:
    """Normal in each bin of the calibration error."""
    losses, size = seen.measured.losses, seen.sample.rows / seen.widening
    assert losses is not None
    weight, stated, observed = losses.bins
    rows, mean = weight / losses.weight * size, ratio_or(stated, weight, 0)
    rate = (ratio_or(observed, weight, 0) * rows + 0.5) / (rows + 1)
    noise = np.sqrt(np.maximum(rate * (1 - rate), np.abs(mean * (1 - mean))) * rows) / size
    reach = z_value(seen.confidence) * np.sqrt((noise**2).sum(axis=0))
    # Noise in every bin adds to the estimate, so the lower limit allows for its mean as well.
    below = math.sqrt(2 / math.pi) * noise.sum(axis=0) + math.sqrt(1 - 2 / math.pi) * reach
    return Interval(seen.value - below, seen.value + reach, "binwise-normal")


def _chi_square_limit(degrees: Array, confidence: float) -> Array:
    """Wilson and Hilferty's quantile, within 1% from two degrees up."""
    spread = 2 / (9 * degrees)
    limit = degrees * (1 - spread + z_value(2 * confidence - 1) * np.sqrt(spread)) ** 3
    return np.where(degrees == 1, z_value(confidence) ** 2, limit)


def smooth(seen: Evidence) -> Interval:
    """Normal. Noise alone bends a curve, so the lower limit is 0 unless the curve clearly leaves the diagonal."""
    fit, reach = seen.measured.smooth, seen.noise.reach(seen.confidence, seen.noise.degrees)
    assert fit is not None
    limit = _chi_square_limit(np.isfinite(fit.knots).sum(axis=0), seen.confidence)
    leaves_diagonal = fit.likelihood_ratio / seen.widening > limit
    return Interval(np.where(leaves_diagonal, seen.value - reach, 0), seen.value + reach, "spline-normal-t")


def wilson_of_rows(seen: Evidence) -> Interval:
    return Interval(*wilson(seen.value, seen.sample.rows / seen.widening, seen.confidence), "wilson")


def _of_several_rows(seen: Evidence, low: Array, high: Array, method: str) -> Interval:
    return chosen(seen.sample.rows > 1 + 1e-9, Interval(low, high, method), NO_INTERVAL)


def _student(seen: Evidence, degrees: Any = np.inf) -> tuple[Array, Array]:
    """Student's quantile for a mean of rows, and the standard error that goes with it."""
    rows = seen.sample.rows
    degrees = np.minimum(np.minimum(degrees, np.maximum(rows - 1, 1)), seen.noise.effect.degrees)
    return t_value(seen.confidence, degrees), seen.noise.error * np.sqrt(bessel(rows))


def student(seen: Evidence) -> Interval:
    quantile, error = _student(seen)
    return _of_several_rows(seen, seen.value - quantile * error, seen.value + quantile * error, "student-t")


def skewed_mean(seen: Evidence) -> Interval:
    """Hall's transformation of Student's statistic, which takes out the skew of the rows."""
    noise, (quantile, error) = seen.noise, _student(seen)
    skew = ratio_or(noise.third, noise.second**1.5, 0)
    # Past this, the transformation is nearly flat at one limit, and that limit runs away.
    skew = np.clip(skew * np.sqrt(noise.effect.ratio), -_MOST_SKEW / quantile, _MOST_SKEW / quantile)

    def limit(statistic: Array) -> Array:
        shifted = statistic - skew / 6
        root = np.cbrt(1 + skew * shifted)
        return seen.value - error * 3 * shifted / (root**2 + root + 1)

    return _of_several_rows(seen, limit(quantile), limit(-quantile), "hall-t")


def log_of_loss(seen: Evidence) -> Interval:
    """On the logarithm of a loss, or of 1 less a skill. Heavy tails leave the variance few degrees of freedom."""
    noise, is_skill = seen.noise, seen.measured.metric.better == "higher"
    excess = ratio_or(noise.fourth, noise.second**2, 0) - 1 / seen.sample.rows  # (kurtosis − 1) / rows
    quantile, error = _student(seen, np.maximum(ratio_or(2, excess, np.inf), 3))
    loss = 1 - seen.value if is_skill else seen.value
    low, high = np.where(loss > 0, on_log_scale(loss, quantile * error), 0)
    return _of_several_rows(seen, *((1 - high, 1 - low) if is_skill else (low, high)), "log-kurtosis-t")


def order_statistics(seen: Evidence) -> Interval:
    low, high = seen.value + (seen.measured.measure.limits - seen.value) * np.sqrt(seen.widening)
    return _of_several_rows(seen, low, high, "order-statistics")


def fisher_z(seen: Evidence) -> Interval:
    """For a correlation. A few rows may all be in order by luck, so its own noise is then no guide."""
    quantile, error = _student(seen, seen.noise.degrees)
    rows, value = seen.sample.rows / seen.noise.effect.ratio, seen.value
    nearest = 1 - 6 / np.maximum(rows, 2) ** 3  # halfway to one pair of neighbours swapped
    centre = np.clip(value, -nearest, nearest)
    of_few_rows = np.where(rows < _FEW_RANKS, z_value(seen.confidence) / np.sqrt(np.maximum(rows - 3, 1e-9)), 0)
    reach = np.maximum(quantile * error / (1 - centre**2), of_few_rows)
    low, high = np.tanh(np.arctanh(centre) + np.array([-reach, reach]))
    return _of_several_rows(seen, low, high, "fisher-z-t")


def jackknife(seen: Evidence) -> Interval:
    """A figure that no block moves, such as a maximum that is tied, shows nothing of its noise."""
    reach = seen.noise.reach(seen.confidence, np.clip(seen.sample.rows, 2, JACKKNIFE_BLOCKS) - 1)
    return chosen(reach > 0, Interval(seen.value - reach, seen.value + reach, "jackknife-t"), NO_INTERVAL)


METHODS: dict[IntervalMethod, Callable[[Evidence], Interval]] = {
    "wald": wald,
    "delong": delong,
    "precision": precision,
    "partial-area": partial_area,
    "widest-gap": widest_gap,
    "loss": loss,
    "binwise": binwise,
    "smooth": smooth,
    "wilson": wilson_of_rows,
    "mean-area": mean_area,
    "student": student,
    "skewed-mean": skewed_mean,
    "log-of-loss": log_of_loss,
    "order-statistics": order_statistics,
    "fisher-z": fisher_z,
    "jackknife": jackknife,
}
