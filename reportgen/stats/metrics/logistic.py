"""Unpenalised logistic regression of the outcome on the logit of its forecast."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.tally.ranking import PIECE, Ranking
from reportgen.stats.tally.score_tables import log_odds

_CLOSE = 1e-3
Piece = tuple[Array, Array | float, bool]  # logits, their weights, whether they are positives


@dataclass(frozen=True)
class Fit:
    coefficients: Array  # intercept and slope
    inverse_information: Array  # of those that were free


def _pieces(ranking: Ranking) -> Iterator[Piece]:
    for side, positive in zip(ranking.sides, (True, False), strict=True):
        for start in range(0, len(side.scores), PIECE):
            rows = slice(start, start + PIECE)
            yield log_odds(side.scores[rows]), 1.0 if side.weights is None else side.weights[rows], positive


def _condensed(piece: Piece) -> Piece:
    """Logits that are close together as one, at their mean. They are in order."""
    x, weights, positive = piece
    starts = np.unique(np.searchsorted(x, np.arange(x[0], x[-1] + _CLOSE / 2, _CLOSE)).clip(0, len(x) - 1))
    total = np.add.reduceat(np.broadcast_to(weights, x.shape), starts)
    return np.add.reduceat(x * weights, starts) / total, total, positive


def _derivatives(pieces: list[Piece], coefficients: Array) -> tuple[Array, Array]:
    """The gradient of the log-likelihood, and the information matrix."""
    gradient, information = np.zeros(2), np.zeros(3)
    for x, weights, positive in pieces:
        sign = 1 if positive else -1
        with np.errstate(over="ignore"):
            missed = 1 / (1 + np.exp(sign * coefficients[0] + sign * coefficients[1] * x))
        residual = missed * weights
        curvature = residual * (1 - missed)
        leaning = curvature * x
        gradient += sign * residual.sum(), sign * (residual @ x)
        information += curvature.sum(), leaning.sum(), leaning @ x
    return gradient, information[[[0, 1], [1, 2]]]


def _newton(pieces: list[Piece], start: Array, free: int) -> Fit | None:
    coefficients = start.copy()
    gradient, information = _derivatives(pieces, coefficients)
    for _ in range(200):
        try:
            inverse = np.linalg.inv(information[:free, :free])
        except np.linalg.LinAlgError:
            return None
        step = np.zeros(2)
        step[:free] = inverse @ gradient[:free]
        if not np.isfinite(step).all():
            return None
        # Newton's method squares its error, so this last step leaves about 1e-12.
        if np.abs(step).max() < 1e-6:
            return Fit(coefficients + step, inverse)
        step /= max(1, np.abs(step).max() / (5 + np.abs(coefficients).max()))
        promised = gradient @ step
        for _ in range(40):
            gradient, information = _derivatives(pieces, coefficients + step)
            if gradient @ step > -promised / 2:  # has not overshot far
                break
            step, promised = step / 2, promised / 2
        coefficients = coefficients + step
    return None


def fit_calibration(ranking: Ranking) -> tuple[Fit | None, Fit | None]:
    """The fit with the slope held at 1, then the free one. None where no finite fit exists."""
    if not ranking.has_both:
        return None, None
    exact = list(_pieces(ranking))
    rough = list(map(_condensed, exact)) if len(exact) > 2 else None
    (lowest, highest), (other_lowest, other_highest) = (log_odds(p.scores[[0, -1]]) for p in ranking.sides)
    overlap = lowest < other_highest and other_lowest < highest

    def fit(start: Array, free: int) -> Fit | None:
        # A fit to the condensed logits leaves one pass to make over all of them.
        guess = _newton(rough, start, free) if rough else None
        return _newton(exact, guess.coefficients if guess else start, free)

    base_rate = float(np.log(ranking.positives.total / ranking.negatives.total))
    return fit(np.array([0.0, 1.0]), 1), fit(np.array([base_rate, 0.0]), 2) if overlap else None
