"""Addable sums from which the probability metrics follow exactly."""

from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array, Predictions, Problem
from reportgen.stats.tally.score_tables import members

EPSILON = float(np.finfo(float).eps)
ECE_BINS = 10


@dataclass(frozen=True)
class Losses:
    """Sums for one forecast: a binary model's, one label's, or a multiclass model's."""

    log_loss: Array  # weighted sums of the loss and of its square
    brier: Array
    bins: Array  # (3, bins): weight, weighted probability, weight of the events that happened
    clipped: int

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(
            self.log_loss + other.log_loss,
            self.brier + other.brier,
            self.bins + other.bins,
            self.clipped + other.clipped,
        )


def events(block: Predictions, problem: Problem) -> tuple[Array, Array]:
    """What calibration is judged on: whether each event happened, and its probability, as (forecasts, rows)."""
    assert block.scores is not None
    if problem.task != "multiclass":
        columns = len(block.scores)
        return np.stack([members(block.truth, c, columns) for c in range(columns)]), block.scores
    if problem.scores == "top":
        return (block.truth == block.predicted)[None], block.scores
    return (block.truth == block.scores.argmax(axis=0))[None], block.scores.max(axis=0)[None]


def row_losses(block: Predictions, problem: Problem, happened: Array, chance: Array) -> tuple[Array, Array]:
    """Each row's probability for what happened, and its squared error."""
    if problem.task == "multiclass" and problem.scores == "class":
        assert block.scores is not None
        given = block.scores[block.truth, np.arange(len(block))]
        return given, np.einsum("cr,cr->r", block.scores, block.scores) - given**2 + (1 - given) ** 2
    return np.where(happened, chance, 1 - chance), (chance - happened) ** 2


def surprise(given: Array) -> Array:
    return -np.log(np.clip(given, EPSILON, 1 - EPSILON))


def ece_bin(chance: Array) -> Array:
    """Equal-width bins that include their upper edge."""
    return np.maximum(np.ceil(chance * ECE_BINS).astype(np.intp) - 1, 0)


def sum_losses(block: Predictions, problem: Problem, happened: Array, chance: Array) -> Losses:
    def weighted(values: Array) -> Array:
        return values if block.weights is None else values * block.weights

    def moments(values: Array) -> Array:
        terms = weighted(values)
        return np.array([terms.sum(), (terms * values).sum()])

    given, squared_error = row_losses(block, problem, happened, chance)
    place = ece_bin(chance)
    bins = [np.bincount(place, w, ECE_BINS) for w in (block.weights, weighted(chance), weighted(happened))]
    clipped = int(np.count_nonzero(given < EPSILON))
    return Losses(moments(surprise(given)), moments(squared_error), np.array(bins, dtype=float), clipped)


def top_k_credit(block: Predictions, k: int) -> Array:
    """Whether the true class is among the k highest scores. Classes tied at the edge share the places left."""
    assert block.scores is not None
    own = block.scores[block.truth, np.arange(len(block))]
    above, tied = (block.scores > own).sum(axis=0), (block.scores == own).sum(axis=0)
    return np.clip((k - above) / tied, 0, 1)
