"""Each row's loss, and whether the groups that the search put forward have a high one on rows that it did not see.

A loss does not depend on how common the row's class is nearby.
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from reportgen.analyses.scan import LossName
from reportgen.records import Difference
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import bessel, kish, ratio_or
from reportgen.stats.clusters import Clusters
from reportgen.stats.number_metrics import absolute_errors
from reportgen.stats.samples import sample_of
from reportgen.stats.significance import holm, student_p, t_value

_LEAST_EXCESS = 0.05
_LEAST_SIZE = 10  # of each side, in evenly weighted rows
_MOST_EXCESS = 0.15  # in simulation, no calibrated model came to this much
_LEAST_SEPARATION = 0.5  # of that in all the held-out rows
_SCORE_BINS = 10  # among each class


def loss_name(problem: Problem) -> LossName:
    return "misranking" if problem.scores == "class" and problem.task != "multiclass" else "errors"


def beyond_mean(losses: Array, kinds: Array, weights: Array) -> Array:
    """Each row's loss less the mean loss of its kind."""
    return losses - ratio_or(np.bincount(kinds, weights * losses), np.bincount(kinds, weights), 0)[kinds]


def misranked(truth: Array, scores: Array, weights: Array) -> Array:
    """The share of the other class that each row is misranked against. A tie counts half."""
    return 1 - sample_of(Rows(truth, None, scores[None], weights)).placements(0)


def _of_two_sides(truth: Array, answers: Array, weights: Array, loss: LossName) -> Array:
    """Each side counts the same, however rare it is. Labels are scores with two values, so an error misranks half."""
    truth = truth.astype(np.intp)
    losses = misranked(truth, answers, weights) if loss == "misranking" else (answers != truth) / 2
    shares = np.bincount(truth, weights) / weights.sum()
    return ratio_or(beyond_mean(losses, truth, weights), shares[truth], 0)


def row_losses(rows: Rows, weights: Array, problem: Problem) -> Array:
    """Their weighted mean is zero."""
    if not problem.classes:  # as a share of the mean, so that the least excess holds in any units
        errors = absolute_errors(rows)
        return ratio_or(errors, np.average(errors, weights=weights), 1) - 1
    if problem.task == "multiclass":
        assert rows.predicted is not None
        return beyond_mean((rows.predicted != rows.truth).astype(float), rows.truth, weights)
    loss = loss_name(problem)
    answers = rows.scores if loss == "misranking" else rows.predicted
    assert answers is not None
    labels = list(zip(np.atleast_2d(rows.truth), np.atleast_2d(answers), strict=True))
    return np.asarray(sum(_of_two_sides(truth, own, weights, loss) for truth, own in labels)) / len(labels)


@dataclass(frozen=True)
class HeldOut:
    losses: Array
    weights: Array
    clusters: Clusters | None

    def with_losses(self, losses: Array) -> "HeldOut":
        return replace(self, losses=losses)

    def excess(self, group: Array, others: Array, confidence: float) -> Difference:
        """Welch's test that the group's mean loss is the higher one."""
        influence, means, variances, sizes = np.zeros(len(group)), [], [], []
        for sign, side in ((1, group), (-1, others)):
            weights, losses = self.weights[side], self.losses[side]
            sizes.append(float(kish(weights.sum(), weights @ weights)))
            if sizes[-1] < _LEAST_SIZE:
                return Difference(value=0, p_value=1)
            means.append(float(np.average(losses, weights=weights)))
            influence[side] = sign * (losses - means[-1]) / weights.sum() * math.sqrt(bessel(sizes[-1]))
            variances.append(float(influence[side] ** 2 @ weights**2))
        # A group that happens to lack the rare, large losses looks steadier than it is.
        variances[0] = max(variances[0], variances[1] * sizes[1] / sizes[0])
        value, variance, method = means[0] - means[1], sum(variances), "welch-t"
        unsteadiness = sum(part**2 / (size - 1) for part, size in zip(variances, sizes, strict=True))
        degrees = variance**2 / unsteadiness if unsteadiness else math.inf
        if self.clusters is not None:
            effect = self.clusters.effect(influence, self.clusters.occupancy(self.clusters.rows_among(group)))
            variance, degrees, method = variance * effect.ratio[0], min(degrees, effect.degrees[0]), "welch-t-clustered"
        error = math.sqrt(variance)
        reach, tail = t_value(confidence, degrees) * error, student_p(value, error, degrees) / 2
        p = tail if value > 0 else 1 - tail
        return Difference(
            value=value, low=value - reach, high=value + reach, method=method, standard_error=error, p_value=p
        )


def is_beyond_chance(excess: Difference, confidence: float) -> bool:
    return excess.p_value is not None and excess.p_value < 1 - confidence


def _counts(excess: Difference, confidence: float) -> bool:
    return is_beyond_chance(excess, confidence) and (excess.value or 0) >= _LEAST_EXCESS


def confirmed(groups: list[Array], rows: HeldOut, confidence: float) -> dict[int, Difference]:
    """The excess loss of each group that holds up, by its place among `groups`."""
    tests = [rows.excess(group, ~group, confidence) for group in groups]
    adjusted = holm([test.p_value or 0 for test in tests])
    found: dict[int, Difference] = {}
    for place, (group, test, p) in enumerate(zip(groups, tests, adjusted, strict=True)):
        excess = test.having(p_value=p)
        if not _counts(excess, confidence):
            continue
        # A group must not seem weak merely for sharing rows with an earlier one.
        is_new = ~np.any([groups[earlier] for earlier in found], axis=0)
        if not found or _counts(rows.excess(group & is_new, ~group & is_new, confidence), confidence):
            found[place] = excess
    return found


def _separation(rows: Rows, weights: Array, loss: LossName) -> float:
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


def _scores_mislead(group: Array, rows: Rows, held_out: HeldOut, confidence: float) -> bool:
    """Whether most of the excess loss remains among rows of like scores."""
    assert rows.scores is not None
    scores, places = rows.scores[0], np.arange(1, _SCORE_BINS) / _SCORE_BINS
    cuts = np.unique([np.quantile(scores[rows.truth == side], places, method="lower") for side in (0, 1)])
    surprises = beyond_mean(held_out.losses, np.searchsorted(cuts, scores), held_out.weights)
    whole, left = (each.excess(group, ~group, confidence) for each in (held_out, held_out.with_losses(surprises)))
    return is_beyond_chance(left, confidence) and (left.value or 0) >= (whole.value or 0) / 2


def _labels_mislead(group: Array, rows: Rows, held_out: HeldOut, confidence: float) -> bool:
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


def is_merely_hard(group: Array, rows: Rows, held_out: HeldOut, loss: LossName, confidence: float) -> bool:
    """The model still tells the classes apart there, and its answers mean what they mean elsewhere.

    Where one column drives the risk, even a perfectly calibrated model misranks more rows at some of its values.
    """
    if (held_out.excess(group, ~group, confidence).value or 0) >= _MOST_EXCESS:
        return False
    own = _separation(rows.take(np.flatnonzero(group)), held_out.weights[group], loss)
    if own < _LEAST_SEPARATION * _separation(rows, held_out.weights, loss):
        return False
    misleads = _scores_mislead if loss == "misranking" else _labels_mislead
    # These rows were picked for a high loss, which favours the test, so it is five times as strict.
    return not misleads(group, rows, held_out, 1 - (1 - confidence) / 5)
