"""Metrics of probabilities: are they sharp, and do they mean what they say?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.metrics.catalog import ClassProbabilityMetric, ForecastMetric
from reportgen.stats.metrics.logistic import Fit
from reportgen.stats.metrics.measures import Forecast, Measure, undefined
from reportgen.stats.tally.cases import Cases
from reportgen.stats.tally.ranking import Ranking

# What it costs to give the truth a chance of about one in ten.
_LOG_LOSS_OF_AN_ERROR = 2.3
_SQUARE_OF_AN_ERROR = 0.8


def mean_of(term: Callable[[Cases], Array], total: float, weight: float, trivial: float | None) -> Measure[Cases]:
    """The weighted mean of a figure that each row has."""
    mean = total / weight
    return Measure(mean, lambda cases: (term(cases) - mean) / weight, trivial)


def _constant_errors(forecast: Forecast) -> Array:
    """For a row of each class, the squared error of always stating the classes' shares."""
    assert forecast.shares is not None
    errors = forecast.shares @ forecast.shares - 2 * forecast.shares + 1
    return errors if forecast.summed_over_classes else errors / 2


@ForecastMetric(
    "Log loss", "The penalty for giving the true class a low probability; harsh on confident errors.",
    "mean of −ln(probability of the true class)", better="lower", highest=None, interval="loss", mean_of_rows=True,
)  # fmt: skip
def log_loss(forecast: Forecast) -> Measure[Cases] | None:
    if forecast.shares is None:
        return None
    shares, losses = forecast.shares[forecast.shares > 0], forecast.losses
    entropy = abs(float(shares @ np.log(shares)))
    mean = mean_of(lambda cases: cases.log_loss, losses.log_loss, losses.weight, entropy)
    return replace(mean, error_cost=_LOG_LOSS_OF_AN_ERROR)


@ForecastMetric(
    "Brier score", "The mean squared error of the probabilities.",
    "mean of (probability − outcome)²; summed over the classes past two",
    better="lower", highest=None, interval="loss", mean_of_rows=True,
)  # fmt: skip
def brier(forecast: Forecast) -> Measure[Cases] | None:
    if forecast.shares is None:
        return None
    losses, counted_classes = forecast.losses, 2 if forecast.summed_over_classes else 1
    trivial = float(forecast.shares @ (1 - forecast.shares)) * counted_classes / 2
    mean = mean_of(lambda cases: cases.squared_error, losses.squared_error, losses.weight, trivial)
    return replace(mean, error_cost=_SQUARE_OF_AN_ERROR * counted_classes)


@ForecastMetric(
    "Brier skill", "How much of a constant forecast's Brier score the model removes.",
    "1 − Brier / Brier of the class shares", lowest=None, interval="loss",
)  # fmt: skip
def brier_skill(forecast: Forecast) -> Measure[Cases] | None:
    score = brier(forecast)
    if score is None:
        return None
    if not score.trivial:
        return undefined("All rows are of one class, so a constant forecast is already perfect.")
    left, errors = score.value / score.trivial, _constant_errors(forecast)
    constant_total = score.trivial * forecast.losses.weight

    def influence(cases: Cases) -> Array:
        # The constant forecast's score varies from sample to sample too, and with the model's.
        return (left * errors[cases.truth] - cases.squared_error) / constant_total

    return Measure(1 - left, influence, trivial=0, error_cost=score.error_cost / score.trivial)


@ForecastMetric(
    "Calibration error", "The mean distance between stated probability and observed rate (ECE).",
    "Σ share of rows × |observed − stated|, over 10 equal-width bins", better="lower", interval="binwise",
)  # fmt: skip
def ece(forecast: Forecast) -> Measure[Cases]:
    _, stated, observed = forecast.losses.bins
    direction = np.sign(observed - stated)

    def signed_error(cases: Cases) -> Array:
        return direction[cases.ece_bin] * (cases.happened - cases.score)

    return mean_of(signed_error, float(np.abs(observed - stated).sum()), forecast.losses.weight, None)


def _without_fit(forecast: Forecast) -> Measure[Cases]:
    if not forecast.events.has_both:
        return undefined("Every row has the same outcome, so there is nothing to fit.")
    return undefined("The scores are constant or separate the outcomes fully, so no finite fit exists.")


@ForecastMetric(
    "Integrated calibration index", "The mean distance of the smooth calibration curve from the diagonal (ICI).",
    "mean of |smoothed observed rate − probability|", better="lower", interval="smooth",
)  # fmt: skip
def ici(forecast: Forecast) -> Measure[Cases] | None:
    if not forecast.smoothed:
        return None
    fit = forecast.smooth
    if fit is None:
        return _without_fit(forecast)
    shares = fit.bins.total / fit.bins.total.sum()
    value = float(shares @ fit.distance)
    slopes = (shares * np.sign(fit.fitted - fit.bins.stated) * fit.fitted * (1 - fit.fitted)) @ fit.terms
    # A row moves the curve by its residual, and adds its own distance to the mean.
    lever, own = fit.terms @ (fit.inverse_information @ slopes), (fit.distance - value) / fit.bins.total.sum()
    by_outcome = np.concatenate([own - lever * fit.fitted, own + lever * (1 - fit.fitted)])
    return Measure(value, lambda cases: by_outcome.take(fit.bins.of_rows(cases) + len(own) * cases.happened))


def _coefficient(fit: Fit | None, index: int, forecast: Forecast) -> Measure[Cases]:
    if fit is None or fit.inverse_information[index, index] <= 0:
        return _without_fit(forecast)
    (intercept, slope), row = fit.coefficients, fit.inverse_information[index]

    def influence(cases: Cases) -> Array:
        fitted = 0.5 + 0.5 * np.tanh((intercept + slope * cases.log_odds) / 2)
        lever = row[0] if len(row) == 1 else row[0] + row[1] * cases.log_odds
        return lever * (cases.happened - fitted)

    return Measure(float(fit.coefficients[index]), influence)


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
def oe_ratio(ranking: Ranking) -> Measure[Cases]:
    expected = ranking.score_sum
    if ranking.positives.total > 1e100 * expected or expected <= 0:
        return undefined("The probabilities are all 0, so no event is expected.")
    value = ranking.positives.total / expected
    return Measure(value, lambda cases: (cases.happened - value * cases.score) / expected)
