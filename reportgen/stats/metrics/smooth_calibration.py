"""The smooth calibration curve: a logistic fit of the outcome on a restricted cubic spline of its forecast's logit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.tally.cases import Cases
from reportgen.stats.tally.ranking import Ranking, SortedScores
from reportgen.stats.tally.score_tables import log_odds

_BINS_PER_LOG_ODDS = 16
# Harrell's quantiles, for each number of knots.
_KNOT_SHARES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}
_EVENTS_FOR_4_KNOTS, _EVENTS_FOR_5_KNOTS = 100, 1000
_MOST_STEPS = 30  # a fit that has not settled by then is running off to infinity


def from_log_odds(x: Array) -> Array:
    return np.exp(-np.logaddexp(0, -x))


def _key_of(x: Array) -> Array:
    return np.rint(x * _BINS_PER_LOG_ODDS).astype(np.intp)


@dataclass(frozen=True)
class RiskBins:
    """Rows of nearly one probability. Of the two rows of `weight` and `square`, the first is the events'."""

    keys: Array
    stated: Array  # the mean probability
    place: Array  # its log-odds, which the spline is a function of
    weight: Array
    square: Array

    @cached_property
    def total(self) -> Array:
        return self.weight.sum(axis=0)

    def of_rows(self, cases: Cases) -> Array:
        """Each row's bin. A row of no weight may have none, and gets a neighbour."""
        every_key = np.arange(self.keys[0], self.keys[-1] + 1)
        return np.searchsorted(self.keys, every_key).take(_key_of(cases.log_odds) - self.keys[0], mode="clip")


def _sums_by_bin(side: SortedScores, cuts: Array) -> Array:
    edges = np.concatenate([[0], np.searchsorted(side.scores, cuts), [len(side.scores)]])
    weight, square = side.sums_between(edges)
    stated, occupied = np.zeros(len(weight)), np.diff(edges) > 0
    amounts = side.scores if side.weights is None else side.scores * side.weights
    stated[occupied] = np.add.reduceat(amounts, edges[:-1][occupied])
    return np.array([weight, square, stated])


def risk_bins(ranking: Ranking) -> RiskBins:
    first, last = _key_of(log_odds(np.array(ranking.extent)))
    keys = np.arange(first, last + 1)
    cuts = from_log_odds((keys[1:] - 0.5) / _BINS_PER_LOG_ODDS)
    sums = np.stack([_sums_by_bin(side, cuts) for side in ranking.sides], axis=1)
    occupied = sums[0].any(axis=0)
    weight, square, stated = sums[..., occupied]
    mean = np.minimum(stated.sum(axis=0) / weight.sum(axis=0), 1)
    place, is_uncertain = log_odds(mean), (mean > 0) & (mean < 1)
    if is_uncertain.any():
        # A forest's 0 and 1 have no log-odds. Far out, they would bend the whole curve.
        place = np.clip(place, place[is_uncertain][0] - 1, place[is_uncertain][-1] + 1)
    return RiskBins(keys[occupied], mean, place, weight, square)


def spline_terms(x: Array, knots: Array) -> Array:
    """A column for each knot: 1, x, and cubics that are straight beyond the outer knots."""
    scaled = (x - knots[0]) / (knots[-1] - knots[0] or 1)
    columns = [np.ones(len(x)), scaled]
    if len(knots) > 2:
        *inner, late, _ = (knots - knots[0]) / (knots[-1] - knots[0])
        late_cube, last_cube = np.maximum(scaled - late, 0) ** 3, np.maximum(scaled - 1, 0) ** 3
        for knot in inner:
            straightening = (late_cube * (1 - knot) - last_cube * (late - knot)) / (1 - late)
            columns.append(np.maximum(scaled - knot, 0) ** 3 - straightening)
    return np.column_stack(columns[: len(knots)])


def _deviance(x: Array, weight: Array) -> float:
    return 2 * float(weight[0] @ np.logaddexp(0, -x) + weight[1] @ np.logaddexp(0, x))


@dataclass(frozen=True)
class SmoothFit:
    bins: RiskBins
    knots: Array
    terms: Array  # at each bin
    coefficients: Array
    inverse_information: Array

    @cached_property
    def fitted(self) -> Array:
        return from_log_odds(self.terms @ self.coefficients)

    @cached_property
    def distance(self) -> Array:
        return np.abs(self.fitted - self.bins.stated)

    @cached_property
    def residual_squares(self) -> Array:
        """Each bin's sum of (weight × residual)²."""
        return self.bins.square[0] * (1 - self.fitted) ** 2 + self.bins.square[1] * self.fitted**2

    @property
    def likelihood_ratio(self) -> float:
        """Against the diagonal, scaled to be χ² under weights too (Rao and Scott's first-order correction)."""
        bins = self.bins
        gain = _deviance(log_odds(bins.stated), bins.weight) - _deviance(self.terms @ self.coefficients, bins.weight)
        variance = self.fitted * (1 - self.fitted)
        leverage = np.einsum("bi,ij,bj->b", self.terms, self.inverse_information, self.terms)
        # Residuals are small just where a fit follows noise, so this compares weights, and not residuals with variance.
        of_weights = bins.weight[0] * (1 - self.fitted) ** 2 + bins.weight[1] * self.fitted**2
        typical_weight = (leverage * variance) @ self.residual_squares / ((leverage * variance) @ of_weights)
        return max(gain, 0) / float(typical_weight)

    def distance_at(self, share: float) -> float:
        """The least distance from the diagonal that this share of the rows is within."""
        order = np.argsort(self.distance)
        reached = np.cumsum(self.bins.total[order])
        return float(self.distance[order[np.searchsorted(reached, share * reached[-1] * (1 - 1e-12))]])


def fit_spline(bins: RiskBins, knots: Array) -> SmoothFit | None:
    """By Newton's method. None where no finite fit exists."""
    terms, coefficients = spline_terms(bins.place, knots), np.zeros(len(knots))
    coefficients[0] = np.log(bins.weight[0].sum() / bins.weight[1].sum())
    deviance = _deviance(terms @ coefficients, bins.weight)
    for _ in range(_MOST_STEPS):
        fitted = from_log_odds(terms @ coefficients)
        try:
            inverse = np.linalg.inv((terms.T * (bins.total * fitted * (1 - fitted))) @ terms)
        except np.linalg.LinAlgError:
            return None
        step = inverse @ ((bins.weight[0] - bins.total * fitted) @ terms)
        if not np.isfinite(step).all() or np.abs(step).max() > 1e12:
            return None
        if np.abs(step).max() < 1e-9 * (1 + np.abs(coefficients).max()):
            return SmoothFit(bins, knots, terms, coefficients + step, inverse)
        while (reached := _deviance(terms @ (coefficients + step), bins.weight)) > deviance * (1 + 1e-9):
            step /= 2
        coefficients, deviance = coefficients + step, reached
    return None


def _events(side: SortedScores) -> float:
    """Kish's size, unless the weights count rows: those must give the curve that the rows themselves would."""
    if side.weights is None or side.binned:
        return side.size
    multiples = side.weights / side.weights.min()
    return float(multiples.sum()) if np.array_equal(multiples, np.rint(multiples)) else side.size


def _knots(bins: RiskBins, count: int) -> Array:
    """At most this many, where the rows say most about the curve."""
    if count not in _KNOT_SHARES:
        return np.unique(bins.place[[0, -1]])
    spread = from_log_odds(bins.place) * from_log_odds(-bins.place)
    information = np.cumsum(bins.total * spread)
    wanted = np.array(_KNOT_SHARES[count]) * information[-1] * (1 - 1e-12)
    knots = np.unique(bins.place[np.searchsorted(information, wanted)])
    return knots if len(knots) > 2 else _knots(bins, 2)


def fit_smooth(ranking: Ranking) -> SmoothFit | None:
    """With as many knots as the rarer outcome bears. Fewer where that gives no finite fit, down to a straight line."""
    if not ranking.has_both:
        return None
    bins, events = risk_bins(ranking), round(min(map(_events, ranking.sides)))
    most = 3 + (events >= _EVENTS_FOR_4_KNOTS) + (events >= _EVENTS_FOR_5_KNOTS)
    fits = (fit_spline(bins, _knots(bins, count)) for count in range(most, 1, -1))
    return next(filter(None, fits), None)
