"""Is a weak group of binary data more than a collection of hard cases?

Where one column drives the risk, even a perfectly calibrated model misranks more rows at some of its values.
"""

from statistics import NormalDist

import numpy as np

from reportgen.predictions import Array, Predictions
from reportgen.report.records.scan import LossName
from reportgen.stats.scan.confirmation import HeldOut, is_beyond_chance
from reportgen.stats.scan.losses import beyond_mean, misranked

_MOST_EXCESS = 0.15  # in simulation, no calibrated model came to this much
_LEAST_SEPARATION = 0.5  # of that in all the held-out rows
_SCORE_BINS = 10  # among each class


def _separation(rows: Predictions, weights: Array, loss: LossName) -> float:
    """In proportion to d′, the distance between the classes, which a shift of all scores leaves as it is."""
    sides = [rows.truth == side for side in (0, 1)]
    if not all(side.any() for side in sides):
        return np.inf
    if loss == "misranking":
        assert rows.scores is not None
        errors = misranked(rows.truth, rows.scores[0], weights)
    else:
        assert rows.predicted is not None
        errors = rows.predicted != rows.truth
    # Half an error more keeps a rate off 0 and 1.
    rates = [(np.average(errors[side], weights=weights[side]) * side.sum() + 0.5) / (side.sum() + 1) for side in sides]
    return -sum(map(NormalDist().inv_cdf, rates))


def _scores_mislead(group: Array, rows: Predictions, held_out: HeldOut, confidence: float) -> bool:
    """Whether most of the excess loss remains among rows of like scores."""
    assert rows.scores is not None
    scores, places = rows.scores[0], np.arange(1, _SCORE_BINS) / _SCORE_BINS
    cuts = np.unique([np.quantile(scores[rows.truth == side], places, method="lower") for side in (0, 1)])
    surprises = beyond_mean(held_out.losses, np.searchsorted(cuts, scores), held_out.weights)
    whole, left = (each.excess(group, ~group, confidence) for each in (held_out, held_out.with_losses(surprises)))
    return is_beyond_chance(left, confidence) and (left.value or 0) >= (whole.value or 0) / 2


def _labels_mislead(group: Array, rows: Predictions, held_out: HeldOut, confidence: float) -> bool:
    """Whether an answer that the group gets more often is also wrong more often there."""
    assert rows.predicted is not None

    def is_commoner(event: Array, among: Array) -> bool:
        excess = held_out.with_losses(event.astype(float)).excess(group & among, ~group & among, confidence)
        return is_beyond_chance(excess, confidence)

    every_row, is_wrong = np.ones(len(rows), dtype=bool), rows.predicted != rows.truth
    for answer in np.unique(rows.predicted):
        given, is_abstention = rows.predicted == answer, answer > 1
        if is_commoner(given, every_row) and (is_abstention or is_commoner(is_wrong, given)):
            return True
    return False


def is_merely_hard(group: Array, rows: Predictions, held_out: HeldOut, loss: LossName, confidence: float) -> bool:
    """The model still tells the classes apart there, and its answers mean what they mean elsewhere."""
    if (held_out.excess(group, ~group, confidence).value or 0) >= _MOST_EXCESS:
        return False
    own = _separation(rows.take(np.flatnonzero(group)), held_out.weights[group], loss)
    if own < _LEAST_SEPARATION * _separation(rows, held_out.weights, loss):
        return False
    misleads = _scores_mislead if loss == "misranking" else _labels_mislead
    # These rows were picked for a high loss, which favours the test, so it is five times as strict.
    return not misleads(group, rows, held_out, 1 - (1 - confidence) / 5)
