"""A binary model's probabilities for drawing: how they are spread, and the smooth calibration curve with its band."""

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records.curves import RiskHistogram, SmoothCalibration
from reportgen.stats.metrics.score_figures import ScoreFigures
from reportgen.stats.metrics.smooth_calibration import RiskBins, SmoothFit, from_log_odds, spline_terms
from reportgen.stats.tally.cases import class_cases
from reportgen.stats.tally.ranking import Ranking
from reportgen.stats.tally.score_tables import log_odds
from reportgen.stats.uncertainty.clusters import Clusters
from reportgen.stats.uncertainty.intervals import z_value

_CURVE_POINTS = 40
_HISTOGRAM_BINS = 30
_OUTLYING = 0.005  # of each class, at each end: too few rows to set an axis or to carry the curve
_WIDENED_AT = 8  # places along the curve; between them, what clusters add to the band is interpolated
_CROWDED = 0.1  # a linear axis is of no use if most rows lie within this share of it
_DECADES = 4


def _round_edges(high: float) -> Array:
    """From 0 to just past `high`. Bins of any other width would make a comb of scores that were saved rounded."""
    power = 10.0 ** np.floor(np.log10(high / _HISTOGRAM_BINS))
    width = next(step * power for step in (1, 2, 5, 10) if step * power * _HISTOGRAM_BINS * 1.2 >= high)
    return width * np.arange(np.ceil(high / width - 1e-9) + 1)


def risk_histogram(ranking: Ranking) -> RiskHistogram:
    """Its edges also set the axes of the calibration chart."""
    ends = np.concatenate([side.quantiles(np.array([_OUTLYING, 1 - _OUTLYING])) for side in ranking.sides])
    low, high = float(ends.min()), float(ends.max())
    is_crowded = sum(ranking.at(_CROWDED * high)) < 0.4 * ranking.total
    logarithmic = bool(is_crowded and ranking.prevalence < 0.1 and high > 1e-6)
    if logarithmic:
        edges = np.geomspace(max(low, high / 10**_DECADES), high, _HISTOGRAM_BINS + 1)
    else:
        edges = _round_edges(1 if high > 0.7 or high < 1e-9 else high)
    # Rounded, so that the last digit of a logarithm puts no tie on the other side of an edge.
    edges = np.array([float(f"{edge:.9g}") for edge in edges])
    above = np.concatenate([[ranking.total], sum(ranking.at(edges[1:-1])), [0]])
    shares = (above[:-1] - above[1:]) / ranking.total
    return RiskHistogram(edges=edges.tolist(), shares=shares.tolist(), logarithmic=logarithmic)


def _places(bins: RiskBins) -> Array:
    """Log-odds at which to draw the curve: evenly spread, and also close enough together on a linear axis."""
    reached = np.cumsum(bins.weight, axis=1) / bins.weight.sum(axis=1, keepdims=True)
    low = bins.place[np.argmax((reached > _OUTLYING).any(axis=0))]
    high = bins.place[np.argmax((reached > 1 - _OUTLYING).all(axis=0))]
    even = np.linspace(from_log_odds(low), from_log_odds(high), _CURVE_POINTS // 2 + 2)[1:-1]
    places = np.sort(np.concatenate([np.linspace(low, high, _CURVE_POINTS), log_odds(even)]))
    return places if high > low else places[:1]


def _cluster_widening(fit: SmoothFit, places: Array, clusters: Clusters, confidence: float) -> Array:
    cases = class_cases(clusters.rows, 0)
    of_rows = fit.bins.of_rows(cases)
    residuals = cases.happened - fit.fitted[of_rows]
    sampled = np.linspace(places[0], places[-1], _WIDENED_AT)
    levers = spline_terms(sampled, fit.knots) @ fit.inverse_information @ fit.terms.T
    among = clusters.of_rarer_side(cases.happened)
    widenings = [clusters.effect(lever[of_rows] * residuals, among).widening(confidence) for lever in levers]
    return np.interp(places, sampled, widenings)


def smooth_calibration(
    figures: ScoreFigures | None, clusters: Clusters | None, confidence: float
) -> SmoothCalibration | None:
    """The curve that ICI was measured on, if there is one."""
    measured = figures.classes.get(1, {}).get("ici") if figures else None
    if measured is None or measured.smooth is None:
        return None
    fit = measured.smooth
    places = _places(fit.bins)
    terms = spline_terms(places, fit.knots)
    variance = (terms @ fit.inverse_information @ fit.terms.T) ** 2 @ fit.residual_squares
    if clusters is not None:
        variance *= _cluster_widening(fit, places, clusters, confidence)
    centre, reach = terms @ fit.coefficients, z_value(confidence) * np.sqrt(variance)
    return SmoothCalibration(
        predicted=from_log_odds(places).tolist(),
        observed=from_log_odds(centre).tolist(),
        low=from_log_odds(centre - reach).tolist(),
        high=from_log_odds(centre + reach).tolist(),
        e50=fit.distance_at(0.5),
        e90=fit.distance_at(0.9),
    )
