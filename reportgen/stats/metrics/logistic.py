"""Unpenalised logistic regression of the outcome on the logit of its forecast."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.tally.ranking import PIECE, Ranking
from reportgen.stats.tally.score_tables import log_odds

_CLOSE = 1e-3
_FEW_ROWS = 2_000
Piece = tuple[Array, Array | float, Array | float]  # logits; weights; 1 for a positive and -1 for a negative
_Row = tuple[float, float]


@dataclass(frozen=True)
class Fit:
    coefficients: Array  # intercept and slope
    inverse_information: Array  # of those that were free


def _pieces(ranking: Ranking) -> Iterator[Piece]:
    for side, sign in zip(ranking.sides, (1.0, -1.0), strict=True):
        for start in range(0, len(side.scores), PIECE):
            rows = slice(start, start + PIECE)
            yield log_odds(side.scores[rows]), 1.0 if side.weights is None else side.weights[rows], sign


def _condensed(piece: Piece) -> Piece:
    """Logits that are close together as one, at their mean. They are in order."""
    x, weights, sign = piece
    starts = np.unique(np.searchsorted(x, np.arange(x[0], x[-1] + _CLOSE / 2, _CLOSE)).clip(0, len(x) - 1))
    total = np.add.reduceat(np.broadcast_to(weights, x.shape), starts)
    return np.add.reduceat(x * weights, starts) / total, total, sign


def _as_one(pieces: list[Piece]) -> Piece:
    """For a small group, whose time goes to the number of NumPy's calls."""
    sizes = [len(x) for x, _, _ in pieces]
    weights = np.concatenate([np.full(len(x), weights) for x, weights, _ in pieces])
    return np.concatenate([x for x, _, _ in pieces]), weights, np.repeat([sign for _, _, sign in pieces], sizes)


def _derivatives(pieces: list[Piece], intercept: float, slope: float) -> list[float]:
    """The gradient of the log-likelihood, then the information matrix's three distinct entries."""
    sums = np.zeros(5)
    for x, weights, sign in pieces:
        missed = 1 / (1 + np.exp(sign * (intercept + slope * x)))
        residual = missed * weights
        curvature = residual * (1 - missed)
        pull, leaning = sign * residual, curvature * x
        sums += pull.sum(), pull @ x, curvature.sum(), leaning.sum(), leaning @ x
    return list(sums.tolist())


def _inverse(information: list[float], free: int) -> tuple[_Row, _Row] | None:
    """With zeros for the slope if that is held."""
    first, shared, second = information
    if first <= 0:
        return None
    if free == 1:
        return (1 / first, 0), (0, 0)
    mean = shared / first
    spread = second - mean * shared
    if spread == 0:
        return None
    return (1 / first + mean * mean / spread, -mean / spread), (-mean / spread, 1 / spread)


@np.errstate(over="ignore")
def _newton(pieces: list[Piece], start: Array, free: int) -> Fit | None:
    intercept, slope = start.tolist()
    by_intercept, by_slope, *information = _derivatives(pieces, intercept, slope)
    for _ in range(200):
        if (inverse := _inverse(information, free)) is None:
            return None
        shift, turn = (row[0] * by_intercept + row[1] * by_slope for row in inverse)
        if not math.isfinite(shift + turn):
            return None
        length = max(abs(shift), abs(turn))
        # Newton's method squares its error, so this last step leaves about 1e-12.
        if length < 1e-6:
            return Fit(np.array([intercept + shift, slope + turn]), np.array(inverse)[:free, :free])
        share = min(1, (5 + max(abs(intercept), abs(slope))) / length)
        promised = by_intercept * shift + by_slope * turn
        for _ in range(40):
            by_intercept, by_slope, *information = _derivatives(pieces, intercept + share * shift, slope + share * turn)
            if by_intercept * shift + by_slope * turn > -promised / 2:  # has not overshot far
                break
            share /= 2
        intercept, slope = intercept + share * shift, slope + share * turn
    return None


def fit_calibration(ranking: Ranking) -> tuple[Fit | None, Fit | None]:
    """The fit with the slope held at 1, then the free one. None where no finite fit exists."""
    if not ranking.has_both:
        return None, None
    exact = list(_pieces(ranking))
    rough = list(map(_condensed, exact)) if len(exact) > 2 else None
    if sum(len(side.scores) for side in ranking.sides) < _FEW_ROWS:
        exact = [_as_one(exact)]
    (lowest, highest), (other_lowest, other_highest) = (log_odds(p.scores[[0, -1]]) for p in ranking.sides)
    overlap = lowest < other_highest and other_lowest < highest

    def fit(start: Array, free: int) -> Fit | None:
        # A fit to the condensed logits leaves one pass to make over all of them.
        guess = _newton(rough, start, free) if rough else None
        return _newton(exact, guess.coefficients if guess else start, free)

    base_rate = float(np.log(ranking.positives.total / ranking.negatives.total))
    return fit(np.array([0.0, 1.0]), 1), fit(np.array([base_rate, 0.0]), 2) if overlap else None
