"""How much each row moves a score metric. Two models' influences, subtracted, give a paired variance.

A row's influence is the metric's derivative by that row's weight. For ROC AUC this is DeLong's method.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Predictions, Problem
from reportgen.stats.metrics.logistic import fit_calibration
from reportgen.stats.tally.losses import ECE_BINS, ece_bin, row_losses, surprise
from reportgen.stats.tally.ranking import Ranking, pile_of
from reportgen.stats.tally.score_tables import log_odds
from reportgen.stats.uncertainty.intervals import kish, ratio

Influences = Iterator[tuple[str, Array]]
_SEARCHED_AT_ONCE = 1 << 18
_ENOUGH_FOR_A_FIT = 50_000


@dataclass(frozen=True)
class Standing:
    """Where rows stand among the positives' distinct scores: odd levels tie with one, even ones lie between."""

    keys: Array  # per row: its level, plus the number of levels if it is a positive
    levels: int

    def sums(self, weights: Array | None) -> Array:
        """Negatives' and positives' weight at each level, from the lowest up."""
        return np.bincount(self.keys, weights, 2 * self.levels).reshape(2, -1).astype(float)


def standing(member: Array, scores: Array) -> Standing:
    anchors = np.append(np.unique(scores[member]), np.inf)
    levels, keys = 2 * len(anchors) - 1, np.empty(len(scores), dtype=np.intp)
    for start in range(0, len(scores), _SEARCHED_AT_ONCE):
        # Searching in sorted order is several times faster than at random.
        rows = start + np.argsort(scores[start : start + _SEARCHED_AT_ONCE])
        ordered = scores[rows]
        place = np.searchsorted(anchors, ordered)
        keys[rows] = 2 * place + (anchors[place] == ordered) + levels * member[rows]
    return Standing(keys, levels)


def _from_top(amounts: Array) -> Array:
    return np.cumsum(amounts[..., ::-1], axis=-1)[..., ::-1]


def ranking_influences(rows: Standing, weights: Array | None, options: StatisticsOptions) -> Influences:
    sums = rows.sums(weights)
    totals = sums.sum(axis=1, keepdims=True)
    sizes = totals if weights is None else kish(totals, rows.sums(weights**2).sum(axis=1, keepdims=True))
    unbiased = np.sqrt(ratio(sizes, sizes - 1))
    reached = _from_top(sums)
    fpr, tpr = reached / totals
    mid_fpr, mid_tpr = (reached - sums / 2) / totals

    def placed(negative: Array, positive: Array) -> Array:
        placements = np.stack([negative, positive])
        placements -= (placements * sums).sum(axis=1, keepdims=True) / totals
        return np.take(placements * (unbiased / totals), rows.keys)

    yield "roc_auc", placed(mid_tpr, -mid_fpr)

    fp, tp = reached
    pull = np.nan_to_num(ratio(sums[1], (tp + fp) ** 2))
    precision = np.nan_to_num(ratio(tp, tp + fp))
    own = precision - precision @ sums[1] / totals[1]
    changes = np.stack([-np.cumsum(pull * tp), own + np.cumsum(pull * fp)])
    yield "average_precision", np.take(changes * (unbiased / totals[1]), rows.keys)

    limit = options.partial_fpr
    at_limit = np.interp(limit, np.append(0, fpr[::-1]), np.append(0, tpr[::-1]))
    scale = 0.5 / (limit * (1 - limit / 2))
    yield ("partial_auc", placed(np.maximum(at_limit - mid_tpr, 0) * scale, np.maximum(limit - mid_fpr, 0) * scale))

    widest = np.abs(tpr - fpr).argmax()
    beyond = np.sign(tpr[widest] - fpr[widest]) * (np.arange(rows.levels) >= widest)
    yield "ks", placed(-beyond, beyond)


def mean_influence(values: Array, weights: Array | None) -> Array:
    total = len(values) if weights is None else weights.sum()
    size = total if weights is None else kish(total, np.sum(weights**2))
    return (values - np.average(values, weights=weights)) * (np.sqrt(ratio(size, size - 1)) / total)


def forecast_influences(block: Predictions, problem: Problem, happened: Array, chance: Array) -> Influences:
    weights = block.weights
    given, squared_error = row_losses(block, problem, happened, chance)
    yield "log_loss", mean_influence(surprise(given), weights)
    yield "brier", mean_influence(squared_error, weights)
    place, error = ece_bin(chance), happened - chance
    direction = np.sign(np.bincount(place, error if weights is None else error * weights, ECE_BINS))
    yield "ece", mean_influence(direction[place] * error, weights)

    logits = log_odds(chance)
    fits = fit_calibration(_sampled_ranking(happened, chance, weights))
    for index, (name, fit) in enumerate(zip(("calibration_intercept", "calibration_slope"), fits, strict=True)):
        if fit is None:
            yield name, np.full(len(chance), np.nan)
            continue
        fitted = 0.5 + 0.5 * np.tanh((fit.coefficients[0] + fit.coefficients[1] * logits) / 2)
        lever = fit.inverse_information[index, 0] + (fit.inverse_information[1, 1] * logits if index else 0)
        yield name, lever * (happened - fitted)


def _sampled_ranking(happened: Array, chance: Array, weights: Array | None) -> Ranking:
    """A standard error needs no more than a large sample's fit."""
    piles = []
    for side in (happened, ~happened):
        rows = np.flatnonzero(side)
        step = max(1, len(rows) // _ENOUGH_FOR_A_FIT)
        rows = rows[::step]
        piles.append(pile_of(chance[rows], step * (np.ones(len(rows)) if weights is None else weights[rows])))
    return Ranking(piles[0], piles[1])
