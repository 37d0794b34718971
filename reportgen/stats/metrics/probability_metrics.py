"""Metrics of probabilities: are they sharp, and do they mean what they say?"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.report.records import Estimate
from reportgen.stats.metrics.catalog import metric
from reportgen.stats.metrics.logistic import Fit, fit_calibration
from reportgen.stats.tally.losses import Losses
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.uncertainty.intervals import estimate, ratio, z_value


@dataclass(frozen=True)
class Forecast:
    losses: Losses
    events: Ranking  # the forecast event's probabilities, by whether it happened
    size: float
    # The classes' shares of the rows; None when only the predicted class's probability is known.
    shares: Array | None
    summed_over_classes: bool = False

    @cached_property
    def fits(self) -> tuple[Fit | None, Fit | None]:
        return fit_calibration(self.events)

    @property
    def trivial_brier(self) -> float:
        assert self.shares is not None
        return float(self.shares @ (1 - self.shares)) / (1 if self.summed_over_classes else 2)


def _mean_loss(sums: Array, forecast: Forecast, options: StatisticsOptions, trivial: float, most: float) -> Estimate:
    mean, mean_square = sums / forecast.losses.bins[0].sum()
    if forecast.size <= 1 or mean <= 0:
        return estimate(mean, None, None, "", trivial=trivial)
    error = math.sqrt(max(mean_square - mean**2, 0) / (forecast.size - 1))
    stretch = math.exp(min(z_value(options.confidence) * error / mean, 50))
    high = min(mean * stretch, most)
    return estimate(mean, mean / stretch, high, "log-normal", standard_error=error, trivial=trivial)


@metric(
    "forecast", "Log loss", "The penalty for giving the true class a low probability; harsh on confident errors.",
    "mean of −ln(probability of the true class)", better="lower", highest=None,
)  # fmt: skip
def log_loss(forecast: Forecast, options: StatisticsOptions) -> Estimate | None:
    if forecast.shares is None:
        return None
    shares = forecast.shares[forecast.shares > 0]
    return _mean_loss(forecast.losses.log_loss, forecast, options, abs(float(shares @ np.log(shares))), math.inf)


@metric(
    "forecast", "Brier score", "The mean squared error of the probabilities.",
    "mean of (probability − outcome)²; summed over the classes past two", better="lower", highest=None,
)  # fmt: skip
def brier(forecast: Forecast, options: StatisticsOptions) -> Estimate | None:
    if forecast.shares is None:
        return None
    most = math.inf if forecast.summed_over_classes else 1
    return _mean_loss(forecast.losses.brier, forecast, options, forecast.trivial_brier, most)


@metric(
    "forecast", "Brier skill", "How much of a constant forecast's Brier score the model removes.",
    "1 − Brier / Brier of the class shares", lowest=None,
)  # fmt: skip
def brier_skill(forecast: Forecast, options: StatisticsOptions) -> Estimate | None:
    if (score := brier(forecast, options)) is None:
        return None
    if forecast.trivial_brier <= 0:
        return Estimate(undefined="All rows are of one class, so a constant forecast is already perfect.")
    value, low, high = 1 - np.array([score.value, score.high, score.low], dtype=float) / forecast.trivial_brier
    return estimate(value, low, high, "log-normal", trivial=0)


@metric(
    "forecast", "Calibration error", "The mean distance between stated probability and observed rate (ECE).",
    "Σ share of rows × |observed − stated|, over 10 equal-width bins", better="lower",
)  # fmt: skip
def ece(forecast: Forecast, options: StatisticsOptions) -> Estimate:
    weight, stated, observed = forecast.losses.bins[:, forecast.losses.bins[0] > 0]
    value = np.abs(observed - stated).sum() / weight.sum()
    rows = weight / weight.sum() * forecast.size
    rate = (ratio(observed, weight) * rows + 0.5) / (rows + 1)
    variance = np.maximum(rate * (1 - rate), np.abs(stated / weight * (1 - stated / weight)))
    noise = np.sqrt(variance * rows) / forecast.size
    reach = z_value(options.confidence) * math.hypot(*noise)
    # Noise in every bin adds to the estimate, so the lower limit allows for its mean as well.
    below = math.sqrt(2 / math.pi) * noise.sum() + math.sqrt(1 - 2 / math.pi) * reach
    return estimate(value, max(value - below, 0), min(value + reach, 1), "binwise-normal")


def _coefficient(fit: Fit | None, index: int, forecast: Forecast, options: StatisticsOptions) -> Estimate:
    if not forecast.events.has_both:
        return Estimate(undefined="Every row has the same outcome, so there is nothing to fit.")
    if fit is None or fit.inverse_information[index, index] <= 0:
        return Estimate(undefined="The scores are constant or separate the outcomes fully, so no finite fit exists.")
    weight_per_row = forecast.events.total / forecast.size
    value, error = fit.coefficients[index], math.sqrt(fit.inverse_information[index, index] * weight_per_row)
    reach = z_value(options.confidence) * error
    return estimate(value, value - reach, value + reach, "wald", standard_error=error)


@metric(
    "forecast", "Calibration slope", "Ideally 1. Below 1 the probabilities are too extreme; above, too timid.",
    "b in logit(outcome) = a + b·logit(probability)", better="neither", lowest=None, highest=None,
)  # fmt: skip
def calibration_slope(forecast: Forecast, options: StatisticsOptions) -> Estimate:
    return _coefficient(forecast.fits[1], 1, forecast, options)


@metric(
    "forecast", "Calibration intercept", "Ideally 0. Below 0 the probabilities are too high; above, too low.",
    "a in logit(outcome) = a + logit(probability)", better="neither", lowest=None, highest=None,
)  # fmt: skip
def calibration_intercept(forecast: Forecast, options: StatisticsOptions) -> Estimate:
    return _coefficient(forecast.fits[0], 0, forecast, options)
