"""Recipes that turn a score metric's value and noise into an interval. A metric names the one that suits it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.stats.arithmetic import LEAST_DEGREES, kish, ratio, ratio_or
from reportgen.stats.metrics.catalog import Recipe
from reportgen.stats.metrics.ranking_metrics import mcclish_scale
from reportgen.stats.metrics.score_figures import Measured
from reportgen.stats.tally.levels import Levels
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.influence import Noise
from reportgen.stats.uncertainty.intervals import (
    NO_INTERVAL,
    Interval,
    from_unit,
    newcombe,
    on_log_scale,
    on_logit_scale,
    size_for,
    span_of,
    to_unit,
    wilson,
    z_value,
)

# With fewer misordered rows than this, counted in the rarer class, DeLong's variance cannot be trusted alone.
_ENOUGH_MISORDERED = 3
# Fitted by simulation: how far a loss's interval leans with its skew, and how many confident errors a sample may lack.
_LEAN = 0.6
_UNSEEN_ERRORS = 2.5


@dataclass(frozen=True)
class SampleSize:
    """How many evenly weighted rows a tally is worth, by three measures."""

    rows: float  # Kish's
    balanced: float  # for a figure in which every class counts the same
    in_lightest: float  # its weight, in rows of the class whose rows weigh least
    is_even: bool


def sample_size(tally: Tally) -> SampleSize:
    weight, square = tally.by_class(tally.outcomes.weight), tally.by_class(tally.outcomes.square)
    weight, square = weight[weight > 0], square[weight > 0]
    if not len(weight):  # no row has any label
        return SampleSize(tally.size, tally.size, tally.size, tally.evenly_weighted)
    balanced = len(weight) ** 2 / np.sum(1 / kish(weight, square))
    return SampleSize(tally.size, float(balanced), tally.weight / np.min(square / weight), tally.evenly_weighted)


@dataclass(frozen=True)
class Evidence:
    """All that a recipe may read."""

    measured: Measured
    noise: Noise
    sample: SampleSize
    options: StatisticsOptions

    @property
    def value(self) -> float:
        return self.measured.measure.value

    @property
    def confidence(self) -> float:
        return self.options.confidence

    @property
    def widening(self) -> float:
        return self.noise.effect.widening(self.confidence)

    @property
    def levels(self) -> Levels:
        assert self.measured.levels is not None
        return self.measured.levels

    @property
    def sides(self) -> tuple[float, float]:
        """How many independent positives and negatives the rows are worth."""
        negatives, positives = (self.levels.sizes / self.widening).tolist()
        return positives, negatives


def wald(seen: Evidence) -> Interval:
    """Normal, on the scale that the metric's bounds suggest."""
    metric, reach = seen.measured.metric, seen.noise.reach(seen.confidence, seen.noise.moments.degrees)
    if math.isfinite(span := span_of(metric)):
        share = to_unit(seen.value, metric)
        rows = min(seen.levels.sizes) if seen.measured.levels else seen.sample.rows
        size = size_for(share, seen.noise.moments.second / span**2, otherwise=rows)
        return from_unit(wilson(share, size / seen.widening, seen.confidence), "wilson-influence", metric)
    if reach == 0:
        return NO_INTERVAL
    if metric.lowest == 0 and seen.value > 0:
        return Interval(*on_log_scale(seen.value, reach), "log-wald")
    return Interval(seen.value - reach, seen.value + reach, "sandwich")


def delong(seen: Evidence) -> Interval:
    """For ROC AUC, on whatever scale the metric's bounds put it."""
    metric = seen.measured.metric
    auc, rarer = to_unit(seen.value, metric), float(min(seen.levels.sizes))
    if rarer / seen.noise.effect.ratio * min(auc, 1 - auc) >= _ENOUGH_MISORDERED and seen.noise.error > 0:
        reach = seen.noise.reach(seen.confidence, rarer - 1) / span_of(metric)
        return from_unit(on_logit_scale(auc, reach), "logit-delong", metric)
    low, high = newcombe(auc, *seen.sides, seen.confidence)
    if 0 < auc < 1 and rarer > 1 + 1e-9:
        delong_low, delong_high = on_logit_scale(auc, seen.noise.reach(seen.confidence) / span_of(metric))
        low, high = min(low, delong_low), max(high, delong_high)
    return from_unit((low, high), "delong-newcombe", metric)


def precision_bias(levels: Levels) -> float:
    """How much of average precision comes from each positive counting itself as found."""
    (fp, tp), gain = levels.reached, levels.weight[1]
    own = ratio_or(levels.square[1], gain, 0)
    others = tp + fp - own
    without_itself = np.where(others > 1e-9 * own, ratio(tp - own, others), 1)
    return float(gain @ (ratio_or(tp, tp + fp, 0) - without_itself) / gain.sum())


def _with_heavy_negatives(seen: Evidence, excess: float) -> tuple[float, float]:
    """Where each negative stands for many, average precision hangs on a few rows that a sample may lack.

    So the margins are Wilson's over the positives, and what the noise in the count of false alarms adds to them.
    """
    levels, value = seen.levels, seen.value
    (fp, tp), gain = levels.reached, levels.weight[1] / levels.totals[1]
    reach = z_value(seen.confidence) * math.sqrt(excess * seen.widening) / 2
    alarms = (np.sqrt(fp) + reach) ** 2, np.maximum(np.sqrt(fp) - reach, 0) ** 2
    least, most = (gain @ ratio_or(tp, tp + each, 0) for each in alarms)
    low, high = wilson(value, seen.sides[0], seen.confidence)
    # The count does not err the same way at every threshold, and simulation shows these shares to be enough.
    return value - np.hypot(value - low, 0.85 * (value - least)), value + np.hypot(high - value, 0.5 * (most - value))


def precision(seen: Evidence) -> Interval:
    """Wilson's interval at the size that gives the variance. The lower limit allows for the estimate running high."""
    levels, value, positives = seen.levels, seen.value, float(seen.levels.sizes[1])
    size = seen.sides[0]
    if positives / seen.noise.effect.ratio * (1 - value) >= 1 and positives >= 3:
        reach = seen.noise.reach(seen.confidence, max(positives - 1, LEAST_DEGREES))
        size = size_for(value, (reach / z_value(seen.confidence)) ** 2, otherwise=size)
    low = wilson(value - precision_bias(levels) / 2, size, seen.confidence)[0]
    high = wilson(value, size, seen.confidence)[1]
    negative_weight, positive_weight = levels.totals[:, 0] / levels.sizes
    if negative_weight > 1.5 * positive_weight:
        least, most = _with_heavy_negatives(seen, negative_weight - positive_weight)
        low, high = np.minimum(low, least), np.maximum(high, most)
    return Interval(low, high, "wilson-precision")


def is_far_from_perfect(share: float, noise: Noise, sample: SampleSize) -> bool:
    """Whether an average over classes rests on enough errors for a normal interval."""
    return share > 0 and noise.error > 0 and sample.balanced / noise.effect.ratio * (1 - share) >= 0.5


def mean_area(seen: Evidence) -> Interval:
    """For a mean of ROC AUCs over pairs of classes."""
    low = high = seen.value
    if 0 < seen.value < 1:
        low, high = on_logit_scale(seen.value, seen.noise.reach(seen.confidence))
    if is_far_from_perfect(seen.value, seen.noise, seen.sample):
        return Interval(low, high, "logit-influence")
    half = seen.sample.balanced / seen.widening / 2
    least, most = newcombe(seen.value, half, half, seen.confidence)
    return Interval(min(low, least), max(high, most), "influence-newcombe")


def partial_area(seen: Evidence) -> Interval:
    """Wilson's interval for the mean recall within the stretch."""
    factor, shift = mcclish_scale(seen.options.partial_fpr)
    recall, positives = (seen.value - shift) / factor, float(seen.levels.sizes[1])
    size = min(size_for(recall, seen.noise.moments.second / factor**2, otherwise=positives), positives)
    # Only the few negatives within the stretch show how much they vary.
    degrees = max(seen.levels.sizes[0] * seen.options.partial_fpr - 1, LEAST_DEGREES)
    effect = replace(seen.noise.effect, degrees=min(degrees, seen.noise.effect.degrees))
    low, high = wilson(recall, size / effect.widening(seen.confidence), seen.confidence)
    return Interval(factor * low + shift, factor * high + shift, "wilson-influence")


def gap_bias(value: float, positives: float, negatives: float) -> float:
    """Roughly what KS gains from choosing the best of all cuts. The constant was fitted by simulation."""
    return float(0.45 * math.sqrt(max(1 - value, 0)) * (1 / positives + 1 / negatives) ** (2 / 3))


def widest_gap(seen: Evidence) -> Interval:
    """Newcombe's interval for the difference of the two rates at the best cut, less what choosing that cut gains."""
    _, fpr, tpr = seen.levels.widest_gap
    positives, negatives = seen.sides
    (upper, upper_size), (lower, lower_size) = sorted([(tpr, positives), (fpr, negatives)], reverse=True)
    upper_low, upper_high = wilson(upper, upper_size, seen.confidence)
    lower_low, lower_high = wilson(lower, lower_size, seen.confidence)
    centre = seen.value - gap_bias(seen.value, positives, negatives)
    low = centre - math.hypot(upper - upper_low, lower_high - lower)
    high = centre + math.hypot(upper_high - upper, lower - lower_low)
    kolmogorov_band = math.sqrt(math.log(2 / (1 - seen.confidence)) / 2 * (1 / positives + 1 / negatives))
    return Interval(low if seen.value > kolmogorov_band else 0, high, "newcombe-best-cut")


def loss(seen: Evidence) -> Interval:
    """A score interval for a mean of losses, or for a skill, which is 1 less such a mean.

    It leans with the skew of the rows' losses, and its worse end allows for confident errors that the sample lacks.
    """
    measure, moments = seen.measured.measure, seen.noise.moments
    if seen.sample.rows <= 1:
        return NO_INTERVAL
    skew = moments.third / moments.second * seen.noise.effect.ratio if moments.second > 0 else 0
    lean = _LEAN * z_value(seen.confidence) ** 2 * skew / 2
    half = math.hypot(seen.noise.reach(seen.confidence, math.inf if seen.sample.is_even else moments.degrees), lean)
    below, above = half - lean, half + lean
    unseen = _UNSEEN_ERRORS * measure.error_cost / seen.sample.in_lightest * seen.noise.effect.ratio
    if seen.measured.metric.better == "lower":
        above = math.hypot(above, unseen)
    else:  # a model of little skill is seldom confident
        below = math.hypot(below, unseen * max(seen.value, 0) ** 2)
    return Interval(seen.value - below, seen.value + above, "loss-score")


def binwise(seen: Evidence) -> Interval:
    """Normal in each bin of the calibration error."""
    losses, size = seen.measured.losses, seen.sample.rows / seen.widening
    assert losses is not None
    weight, stated, observed = losses.bins[:, losses.bins[0] > 0]
    rows = weight / weight.sum() * size
    rate = (ratio(observed, weight) * rows + 0.5) / (rows + 1)
    variance = np.maximum(rate * (1 - rate), np.abs(stated / weight * (1 - stated / weight)))
    noise = np.sqrt(variance * rows) / size
    reach = z_value(seen.confidence) * math.hypot(*noise)
    # Noise in every bin adds to the estimate, so the lower limit allows for its mean as well.
    below = math.sqrt(2 / math.pi) * noise.sum() + math.sqrt(1 - 2 / math.pi) * reach
    return Interval(seen.value - below, seen.value + reach, "binwise-normal")


def _chi_square_limit(degrees: int, confidence: float) -> float:
    """Wilson and Hilferty's quantile, within 1% from two degrees up. SciPy's is slow to import."""
    if degrees == 1:
        return z_value(confidence) ** 2
    spread = 2 / (9 * degrees)
    return degrees * (1 - spread + z_value(2 * confidence - 1) * math.sqrt(spread)) ** 3


def smooth(seen: Evidence) -> Interval:
    """Normal. Noise alone bends a curve, so the lower limit is 0 unless the curve clearly leaves the diagonal."""
    fit, reach = seen.measured.smooth, seen.noise.reach(seen.confidence, seen.noise.moments.degrees)
    assert fit is not None
    leaves_diagonal = fit.likelihood_ratio / seen.widening > _chi_square_limit(len(fit.knots), seen.confidence)
    return Interval(seen.value - reach if leaves_diagonal else 0, seen.value + reach, "spline-normal")


def wilson_of_rows(seen: Evidence) -> Interval:
    return Interval(*wilson(seen.value, seen.sample.rows / seen.widening, seen.confidence), "wilson")


RECIPES: dict[Recipe, Callable[[Evidence], Interval]] = {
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
}
