"""Unpenalised logistic fits of the outcome on its forecast's logit, for all parts at once: straight, and a spline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.rows import Array
from reportgen.stats.arithmetic import from_log_odds, kish, log_odds, times
from reportgen.stats.ranking import PIECE, Rankings, Side
from reportgen.stats.samples import Cases
from reportgen.stats.segments import Segments, one_segment

_CLOSE = 1e-3
_BINS_PER_LOG_ODDS = 16
# Harrell's quantiles, for each number of knots.
_KNOT_SHARES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}
_EVENTS_FOR_4_KNOTS, _EVENTS_FOR_5_KNOTS = 100, 1000
_MOST_SPLINE_STEPS = 30  # a fit that has not settled by then is running off to infinity


@dataclass(frozen=True)
class Fit:
    """NaN for the parts in which no finite fit exists."""

    coefficients: Array  # (2, parts): intercept and slope
    inverse_information: Array  # (2, 2, parts), with zeros for the slope if that is held


class _Logits(NamedTuple):
    parts: Segments
    x: Array
    weights: Array | None
    sign: float  # 1 for positives and -1 for negatives

    def only(self, chosen: Array) -> "_Logits":
        if len(chosen) == len(self.parts):
            return self
        rows = self.parts.members(chosen)
        weights = None if self.weights is None else self.weights[rows]
        return _Logits(Segments(self.parts.sizes[chosen]), self.x[rows], weights, self.sign)

    def condensed(self) -> "_Logits":
        """Of one part: logits that are close together as one, at their mean. They are in order."""
        x, weights = self.x, np.ones(len(self.x)) if self.weights is None else self.weights
        starts = np.unique(np.searchsorted(x, np.arange(x[0], x[-1] + _CLOSE / 2, _CLOSE)).clip(0, len(x) - 1))
        total = np.add.reduceat(weights, starts)
        return _Logits(one_segment(len(total)), np.add.reduceat(x * weights, starts) / total, total, self.sign)


def _logits(sides: Sequence[Side]) -> list[_Logits]:
    """A lone part's come in pieces that fit the cache."""
    pieces = []
    for side, sign in zip(sides, (1.0, -1.0), strict=True):
        if len(side.parts) > 1:
            pieces.append(_Logits(side.parts, log_odds(side.scores), side.weights, sign))
            continue
        for start in range(0, len(side.scores), PIECE):
            x = log_odds(side.scores[start : start + PIECE])
            weights = None if side.weights is None else side.weights[start : start + PIECE]
            pieces.append(_Logits(one_segment(len(x)), x, weights, sign))
    return pieces


def _derivatives(pieces: Sequence[_Logits], chosen: Array, coefficients: Array) -> Array:
    """Of these parts: the gradient of the log-likelihood, then the information matrix's three distinct entries."""
    sums = np.zeros((5, len(chosen)))
    for piece in pieces:
        parts, x, weights, sign = piece.only(chosen)
        intercept, slope = parts.spread(sign * coefficients)
        missed = 1 / (1 + np.exp(intercept + slope * x))
        residual = times(missed, weights)
        curvature = residual * (1 - missed)
        leaning = curvature * x
        sums[:2] += sign * np.array([parts.sum(residual), parts.sum(residual * x)])
        sums[2:] += parts.sum(curvature), parts.sum(leaning), parts.sum(leaning * x)
    return sums


def _inverse(information: Array, holds_slope: bool) -> Array:
    first, shared, second = np.where(information[0] > 0, information, np.nan)
    if holds_slope:
        return np.array([[1 / first, 0 * first], [0 * first, 0 * first]])
    mean = shared / first
    spread = second - mean * shared
    return np.array([[1 / first + mean * mean / spread, -mean / spread], [-mean / spread, 1 / spread]])


def _newton(pieces: Sequence[_Logits], start: Array, holds_slope: bool) -> Fit:
    """For the parts whose start is not NaN. Each leaves the loop as soon as it is settled."""
    fit = Fit(np.full(start.shape, np.nan), np.full((2, *start.shape), np.nan))
    going = np.flatnonzero(np.isfinite(start[0]))
    at = start[:, going]
    sums = _derivatives(pieces, going, at)
    for _ in range(200):
        inverse = _inverse(sums[2:], holds_slope)
        step = (inverse * sums[:2]).sum(axis=1)
        length = np.abs(step).max(axis=0)
        is_settled = length < 1e-6  # Newton's method squares its error, so this last step leaves about 1e-12
        fit.coefficients[:, going[is_settled]] = (at + step)[:, is_settled]
        fit.inverse_information[..., going[is_settled]] = inverse[..., is_settled]
        goes_on = np.isfinite(length) & ~is_settled
        going, at, step, sums, length = (each[..., goes_on] for each in (going, at, step, sums, length))
        if not len(going):
            break
        share = np.minimum(1, (5 + np.abs(at).max(axis=0)) / length)
        promised, trying = (sums[:2] * step).sum(axis=0), np.arange(len(going))
        for _ in range(40):
            sums[:, trying] = _derivatives(pieces, going[trying], (at + share * step)[:, trying])
            has_landed = (sums[:2] * step).sum(axis=0) > -promised / 2  # it has not overshot far
            trying = trying[~has_landed[trying]]
            if not len(trying):
                break
            share[trying] /= 2
        at = at + share * step
    return fit


def fit_calibration(rankings: Rankings) -> tuple[Fit, Fit]:
    """The fit with the slope held at 1, then the free one."""
    positives, negatives = rankings.sides
    (lowest, highest), (other_lowest, other_highest) = (log_odds(np.array(side.ends)) for side in rankings.sides)
    overlap = (lowest < other_highest) & (other_lowest < highest)
    held = np.where(rankings.has_both, [[0.0], [1.0]], np.nan)
    free = np.where(
        rankings.has_both & overlap, [np.log(positives.total / negatives.total), np.zeros(len(rankings))], np.nan
    )
    exact = _logits(rankings.sides)
    for part in np.flatnonzero(np.maximum(positives.parts.sizes, negatives.parts.sizes) > PIECE).tolist():
        # A fit to the condensed logits leaves one pass to make over all of them.
        own = exact if len(rankings) == 1 else _logits([positives.only(part), negatives.only(part)])
        rough = [piece.condensed() for piece in own]
        for start in (held, free):
            guess = _newton(rough, start[:, [part]], start is held).coefficients[:, 0]
            start[:, part] = np.where(np.isnan(guess), start[:, part], guess)
    return _newton(exact, held, holds_slope=True), _newton(exact, free, holds_slope=False)


@dataclass(frozen=True)
class RiskBins:
    """Rows of nearly one probability. Of the two rows of `weight` and `square`, the first is the events'."""

    parts: Segments
    keys: Array
    stated: Array  # the mean probability
    place: Array  # its log-odds, which the spline is a function of
    weight: Array
    square: Array

    @cached_property
    def total(self) -> Array:
        return self.weight.sum(axis=0)

    def only(self, chosen: Array) -> "RiskBins":
        if len(chosen) == len(self.parts):
            return self
        rows = self.parts.members(chosen)
        arrays = (self.keys, self.stated, self.place, self.weight, self.square)
        return RiskBins(Segments(self.parts.sizes[chosen]), *(each[..., rows] for each in arrays))

    def of_rows(self, cases: Cases) -> Array:
        """Each row's bin. A row of no weight may have none, and gets a neighbour."""
        first, last = self.keys.min(initial=0), self.keys.max(initial=0)
        every_key, of_keys = np.arange(first, last + 1), Segments(np.full(len(self.parts), last - first + 1))
        table = self.parts.search(self.keys, np.tile(every_key, len(self.parts)), of_keys)
        table = np.minimum(table, of_keys.spread(self.parts.starts[1:] - 1))
        return table.take(_key_of(cases.log_odds).clip(first, last) + cases.of_part(of_keys.starts[:-1] - first))

    def deviance(self, x: Array) -> Array:
        return 2 * self.parts.sum(self.weight[0] * np.logaddexp(0, -x) + self.weight[1] * np.logaddexp(0, x))

    def combined(self, terms: Array, coefficients: Array) -> Array:
        """At each bin, the sum of the terms times its part's coefficients."""
        return (terms * self.parts.spread(coefficients)).sum(axis=0)


def _key_of(x: Array) -> Array:
    return np.rint(x * _BINS_PER_LOG_ODDS).astype(np.intp)


def risk_bins(rankings: Rankings) -> RiskBins:
    lowest, highest = np.stack([side.ends for side in rankings.sides], axis=1)
    first, last = _key_of(log_odds(lowest.min(axis=0))), _key_of(log_odds(highest.max(axis=0)))
    of_cuts = Segments(np.maximum(last - first, 0))
    parts = Segments(of_cuts.sizes + 1)
    keys = np.arange(parts.starts[-1]) + parts.spread(first - parts.starts[:-1])
    cuts = from_log_odds((np.delete(keys, parts.starts[:-1]) - 0.5) / _BINS_PER_LOG_ODDS)

    def sums_by_bin(side: Side) -> Array:
        edges = side.edges(side.parts.search(side.scores, cuts, of_cuts), of_cuts)
        return np.array([*side.sums_between(edges), side.scores_between(edges)])

    sums = np.stack(list(map(sums_by_bin, rankings.sides)), axis=1)
    occupied = np.flatnonzero(sums[0].any(axis=0))
    (weight, square, stated), parts = sums[..., occupied], parts.among(occupied)
    mean = np.minimum(stated.sum(axis=0) / weight.sum(axis=0), 1)
    # A forest's 0 and 1 have no log-odds. Far out, they would bend the whole curve.
    place, is_uncertain = log_odds(mean), (mean > 0) & (mean < 1)
    least, most = parts.min(np.where(is_uncertain, place, np.inf)), parts.max(np.where(is_uncertain, place, -np.inf))
    bounds = np.where(least <= most, [least - 1, most + 1], [[-np.inf], [np.inf]])
    return RiskBins(parts, keys[occupied], mean, np.clip(place, *parts.spread(bounds)), weight, square)


def spline_terms(x: Array, knots: Array, parts: Segments) -> Array:
    """A row for each knot: 1, x, and cubics that are straight beyond the outer knots.

    `knots` are (most, parts). A part with fewer has NaN for the rest, and rows of zeros.
    """
    count, each = np.isfinite(knots).sum(axis=0), np.arange(len(parts))
    span = knots[count - 1, each] - knots[0]
    span = np.where(span == 0, 1, span)
    scaled, places = (x - parts.spread(knots[0])) / parts.spread(span), (knots - knots[0]) / span
    late = parts.spread(places[count - 2, each])
    late_cube, last_cube = np.maximum(scaled - late, 0) ** 3, np.maximum(scaled - 1, 0) ** 3
    terms = [np.ones(len(x)), scaled]
    for knot in parts.spread(places[:-2]):
        straightening = (late_cube * (1 - knot) - last_cube * (late - knot)) / (1 - late)
        terms.append(np.maximum(scaled - knot, 0) ** 3 - straightening)
    return np.where(parts.spread(np.isfinite(knots)), terms[: len(knots)], 0)


@dataclass(frozen=True)
class SmoothFit:
    """The logit of the outcome as a restricted cubic spline. NaN for the parts in which no finite fit exists."""

    bins: RiskBins
    knots: Array  # (most, parts)
    coefficients: Array  # (most, parts)
    inverse_information: Array  # (most, most, parts)

    @cached_property
    def terms(self) -> Array:
        return spline_terms(self.bins.place, self.knots, self.bins.parts)

    @cached_property
    def fitted(self) -> Array:
        return from_log_odds(self.bins.combined(self.terms, self.coefficients))

    @cached_property
    def distance(self) -> Array:
        return np.abs(self.fitted - self.bins.stated)

    @cached_property
    def residual_squares(self) -> Array:
        """Each bin's sum of (weight × residual)²."""
        return self.bins.square[0] * (1 - self.fitted) ** 2 + self.bins.square[1] * self.fitted**2

    @property
    def likelihood_ratio(self) -> Array:
        """Against the diagonal, scaled to be χ² under weights too (Rao and Scott's first-order correction)."""
        bins, terms = self.bins, self.terms
        gain = bins.deviance(log_odds(bins.stated)) - bins.deviance(bins.combined(terms, self.coefficients))
        pulls = np.array([bins.combined(terms, row) for row in self.inverse_information])
        leverage = (terms * pulls).sum(axis=0) * self.fitted * (1 - self.fitted)
        # Residuals are small just where a fit follows noise, so this compares weights, and not residuals with variance.
        of_weights = bins.weight[0] * (1 - self.fitted) ** 2 + bins.weight[1] * self.fitted**2
        typical_weight = bins.parts.sum(leverage * self.residual_squares) / bins.parts.sum(leverage * of_weights)
        return np.maximum(gain, 0) / typical_weight


def _inverse_information(bins: RiskBins, terms: Array, fitted: Array, is_unused: Array) -> Array:
    """(knots, knots, parts), and NaN where there is none."""
    curved = terms * (bins.total * fitted * (1 - fitted))
    information = np.empty((len(bins.parts), len(terms), len(terms)))
    for row, column in zip(*np.triu_indices(len(terms)), strict=True):
        information[:, row, column] = information[:, column, row] = bins.parts.sum(curved[row] * terms[column])
    information += np.eye(len(terms)) * is_unused.T[:, None]
    exists = np.linalg.slogdet(information).sign != 0
    inverse = np.full(information.shape, np.nan)
    inverse[exists] = np.linalg.inv(information[exists])
    return inverse.transpose(1, 2, 0)


def fit_spline(bins: RiskBins, knots: Array) -> SmoothFit:
    """By Newton's method. Each part leaves the loop as soon as it is settled."""
    fit = SmoothFit(bins, knots, np.full(knots.shape, np.nan), np.full((len(knots), *knots.shape), np.nan))
    going, terms, at = np.arange(len(bins.parts)), fit.terms, np.zeros(knots.shape)
    at[0] = np.log(np.divide(*bins.parts.sum(bins.weight)))
    deviance = bins.deviance(bins.combined(terms, at))
    for _ in range(_MOST_SPLINE_STEPS):
        fitted = from_log_odds(bins.combined(terms, at))
        inverse = _inverse_information(bins, terms, fitted, np.isnan(knots[:, going]))
        step = (inverse * bins.parts.sum(terms * (bins.weight[0] - bins.total * fitted))).sum(axis=1)
        length = np.abs(step).max(axis=0)
        is_sound = length <= 1e12
        is_settled = is_sound & (length < 1e-9 * (1 + np.abs(at).max(axis=0)))
        fit.coefficients[:, going[is_settled]] = (at + step)[:, is_settled]
        fit.inverse_information[..., going[is_settled]] = inverse[..., is_settled]
        rest = np.flatnonzero(is_sound & ~is_settled)
        if not len(rest):
            break
        terms, bins = terms[:, bins.parts.members(rest)], bins.only(rest)
        going, at, step, deviance = going[rest], at[:, rest], step[:, rest], deviance[rest]
        while (is_worse := (reached := bins.deviance(bins.combined(terms, at + step))) > deviance * (1 + 1e-9)).any():
            step[:, is_worse] /= 2
        at, deviance = at + step, reached
    return fit


def _events(side: Side) -> Array:
    """Kish's size, unless the weights count rows: those must give the curve that the rows themselves would."""
    size = kish(side.total, side.square)
    if side.weights is None or side.binned:
        return size
    multiples = side.weights / side.parts.spread(side.parts.min(side.weights))
    return np.where(side.parts.sum(multiples != np.rint(multiples)) == 0, side.parts.sum(multiples), size)


def _knots(bins: RiskBins, count: int) -> Array:
    """At most this many, where the rows say most about the curve. Where that leaves two, they are at the ends."""
    parts, ends = bins.parts, np.full((count, len(bins.parts)), np.nan)
    ends[:2] = bins.place[parts.starts[:-1]], bins.place[parts.starts[1:] - 1]
    ends[1, ends[0] == ends[1]] = np.nan
    if count not in _KNOT_SHARES:
        return ends
    information = parts.cumsum(bins.total * (from_log_odds(bins.place) * from_log_odds(-bins.place)))
    wanted = np.array(_KNOT_SHARES[count]) * information[parts.starts[1:] - 1, None] * (1 - 1e-12)
    places = parts.search(information, wanted.ravel(), Segments(np.full(len(parts), count)))
    knots = bins.place[places].reshape(-1, count).T
    knots[1:][knots[1:] == knots[:-1]] = np.nan
    return np.where(np.isfinite(knots).sum(axis=0) > 2, np.sort(knots, axis=0), ends)


def fit_smooth(rankings: Rankings) -> SmoothFit:
    """With as many knots as the rarer outcome bears. Fewer where that gives no finite fit, down to a straight line."""
    bins, events = risk_bins(rankings), np.rint(np.minimum(*map(_events, rankings.sides)))
    bearable = (3 + (events >= _EVENTS_FOR_4_KNOTS) + (events >= _EVENTS_FOR_5_KNOTS)) * rankings.has_both
    shape = max(bearable.max(), 2), len(rankings)
    best = SmoothFit(bins, np.full(shape, np.nan), np.zeros(shape), np.zeros((shape[0], *shape)))
    is_open = np.ones(len(rankings), dtype=bool)
    for count in range(bearable.max(), 1, -1):
        if len(tried := np.flatnonzero(is_open & (bearable >= count))):
            own = bins.only(tried)
            fit = fit_spline(own, _knots(own, count))
            holds = np.isfinite(fit.coefficients[0])
            found = tried[holds]
            best.knots[:count, found] = fit.knots[:, holds]
            best.coefficients[:count, found] = fit.coefficients[:, holds]
            best.inverse_information[:count, :count, found] = fit.inverse_information[..., holds]
            is_open[found] = False
    return replace(best, coefficients=np.where(is_open, np.nan, best.coefficients))
