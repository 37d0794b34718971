"""How badly the model does on each row, in a way that does not depend on how common the row's class is nearby."""

import numpy as np

from reportgen.predictions import Array, Predictions, Problem
from reportgen.report.records.scan import LossName
from reportgen.stats.arithmetic import ratio_or


def loss_name(problem: Problem) -> LossName:
    return "misranking" if problem.scores == "class" and problem.task != "multiclass" else "errors"


def beyond_mean(losses: Array, kinds: Array, weights: Array) -> Array:
    """Each row's loss less the mean loss of its kind."""
    return losses - ratio_or(np.bincount(kinds, weights * losses), np.bincount(kinds, weights), 0)[kinds]


def misranked(truth: Array, scores: Array, weights: Array) -> Array:
    """The share of the other class that each row is misranked against. A tie counts half."""
    distinct, level = np.unique(scores, return_inverse=True)
    sides = np.bincount(level + len(distinct) * truth.astype(np.intp), weights, 2 * len(distinct)).reshape(2, -1)
    shares = ratio_or(sides, sides.sum(axis=1, keepdims=True), 0)
    negatives_below, positives_below = np.cumsum(shares, axis=1) - shares / 2
    return np.where(truth, 1 - negatives_below[level], positives_below[level])


def _of_two_sides(truth: Array, answers: Array, weights: Array, loss: LossName) -> Array:
    """Each side counts the same, however rare it is. Labels are scores with two values, so an error misranks half."""
    truth = truth.astype(np.intp)
    losses = misranked(truth, answers, weights) if loss == "misranking" else (answers != truth) / 2
    shares = np.bincount(truth, weights) / weights.sum()
    return ratio_or(beyond_mean(losses, truth, weights), shares[truth], 0)


def row_losses(rows: Predictions, weights: Array, problem: Problem) -> Array:
    """Their weighted mean is zero."""
    if problem.task == "multiclass":
        assert rows.predicted is not None
        return beyond_mean((rows.predicted != rows.truth).astype(float), rows.truth, weights)
    loss = loss_name(problem)
    answers = rows.scores if loss == "misranking" else rows.predicted
    assert answers is not None
    labels = list(zip(np.atleast_2d(rows.truth), np.atleast_2d(answers), strict=True))
    return np.asarray(sum(_of_two_sides(truth, own, weights, loss) for truth, own in labels)) / len(labels)
