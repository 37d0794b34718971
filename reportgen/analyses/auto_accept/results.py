"""The most generous cut of the confidence whose error rate's whole interval is within the limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from reportgen.analyses import outcomes
from reportgen.analyses.auto_accept import AcceptanceCurve, AutoAccept
from reportgen.records import Estimate
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import joined, kish, quietly, ratio_or
from reportgen.stats.intervals import Interval, estimate, for_clusters, uneven_size, wilson
from reportgen.stats.significance import t_value, z_value

_CUTS = 100  # at even steps of the share that is accepted. Trying every cut would find lucky ones.
_FEWEST_MISSED = 10  # rows; among many classes, some small one always has bad luck


@cache
def _edges() -> Array:
    """Every threshold that may be given: steps of 0.001, and three digits of the distance from 1 where they crowd."""
    near_one = [float(f"0.{10**places - step}") for places in range(4, 15) for step in range(1000, 100, -1)]
    return np.array([*(np.arange(900) / 1000), *near_one, 1.0])


@dataclass(frozen=True)
class ConfidenceTally:
    """Rows, of which those that are alike in all this are one, unless they have clusters."""

    step: Array  # the highest edge that its confidence reaches, counted from 1. An abstention is 0.
    wrong: Array
    truth: Array
    weight: Array
    square: Array
    cluster: Array | None

    def __add__(self, other: "ConfidenceTally") -> "ConfidenceTally":
        both: ConfidenceTally = joined([self, other])
        return both.condensed()

    def condensed(self) -> "ConfidenceTally":
        if self.cluster is not None:
            return self
        classes = int(self.truth.max(initial=0)) + 1
        kinds, places = np.unique((2 * self.step + self.wrong) * classes + self.truth, return_inverse=True)
        weight, square = (np.bincount(places, each) for each in (self.weight, self.square))
        kept = weight > 0
        outcome, truth = np.divmod(kinds[kept], classes)
        return ConfidenceTally(outcome // 2, outcome % 2 > 0, truth, weight[kept], square[kept], None)


def tally_confidence(rows: Rows, problem: Problem) -> ConfidenceTally | None:
    """None for a baseline that lacks what the model has."""
    sureness = outcomes.confidence(rows, problem)
    if sureness is None:
        return None
    steps = np.where(np.isnan(sureness), 0, np.searchsorted(_edges(), sureness, "right"))
    weight = problem.as_deployed(rows).weights_or_ones
    return ConfidenceTally(steps, ~outcomes.is_right(rows), rows.truth, weight, weight**2, rows.clusters).condensed()


def _cuts(tally: ConfidenceTally) -> Array:
    """Steps, from the strictest on. Tied rows stay together, so there may be fewer."""
    weights = np.bincount(tally.step, tally.weight)
    steps = np.flatnonzero(weights[1:])[::-1] + 1
    if not len(steps):
        return steps
    reached = np.cumsum(weights[steps])
    wanted = reached[-1] * (np.arange(1, _CUTS + 1) / _CUTS - 1e-12)
    return np.asarray(steps[np.unique(np.searchsorted(reached, wanted))])


def _by_cluster(tally: ConfidenceTally, cuts: Array) -> Iterator[Array]:
    """At each cut, each cluster's accepted weight and its wrong weight."""
    assert tally.cluster is not None
    first_cut = np.searchsorted(-cuts, -tally.step).astype(np.uint8)
    order = np.argsort(first_cut, kind="stable")
    sums = np.zeros((2, int(tally.cluster.max()) + 1))
    for rows in np.split(order, np.searchsorted(first_cut[order], np.arange(1, len(cuts) + 1)))[:-1]:
        weights = tally.weight[rows]
        for total, amounts in zip(sums, (weights, weights * tally.wrong[rows]), strict=True):
            total += np.bincount(tally.cluster[rows], amounts, len(total))
        yield sums


def _clustered_size(trials: Array, hits: Array, otherwise: float, confidence: float) -> float:
    """The independent rows that a proportion is worth, from each cluster's sums (Korn and Graubard)."""
    rate, clusters = hits.sum() / trials.sum(), float(kish(trials.sum(), trials @ trials))
    variance = np.sum((hits - rate * trials) ** 2) / trials.sum() ** 2
    size = min(rate * (1 - rate) / variance, otherwise) if variance > 1e-30 else otherwise
    return float(size * (z_value(confidence) / t_value(confidence, max(clusters - 1, 1))) ** 2)


def _sizes_with_clusters(tally: ConfidenceTally, cuts: Array, sizes: Array, squares: Array, confidence: float) -> Array:
    """A few errors cannot show how alike a cluster's rows are, so they are taken to be as alike as all the errors."""
    assert tally.cluster is not None
    trials, hits = (np.bincount(tally.cluster, each) for each in (tally.weight, tally.weight * tally.wrong))
    rate, square = hits.sum() / trials.sum(), tally.square.sum()
    excess = np.sum((hits - rate * trials) ** 2) - tally.square @ (tally.wrong - rate) ** 2
    likeness = np.clip(ratio_or(excess, rate * (1 - rate) * (trials @ trials - square), 1), 0, 1)
    found = []
    for (trials, hits), size, square in zip(_by_cluster(tally, cuts), sizes, squares, strict=True):
        most = size / (1 + likeness * (trials @ trials / square - 1))
        found.append(_clustered_size(trials, hits, most, confidence))
    return np.array(found)


def _exact_limits(rate: Array, size: Array, confidence: float) -> tuple[Array, Array]:
    """Clopper and Pearson's, at a size that need not be whole."""
    from scipy.special import betaincinv  # slow to import

    wrong, right, tail = rate * size, (1 - rate) * size, (1 - confidence) / 2
    low = np.where(rate > 0, betaincinv(wrong, right + 1, tail), 0)
    return low, np.where(rate < 1, betaincinv(wrong + 1, right, 1 - tail), 1)


def _share_accepted(tally: ConfidenceTally, cut: int, confidence: float) -> Estimate:
    accepted = tally.step >= cut
    weights, squares = (np.bincount(accepted, each, 2)[::-1] for each in (tally.weight, tally.square))
    value, size = weights[0] / weights.sum(), float(uneven_size(*weights, *squares))
    if tally.cluster is not None:
        trials, hits = (np.bincount(tally.cluster, each) for each in (tally.weight, tally.weight * accepted))
        size = _clustered_size(trials, hits, size, confidence)
    interval = Interval(*wilson(value, size, confidence), "wilson")
    return estimate(value, for_clusters(interval, tally.cluster is not None))


def _missed(tally: ConfidenceTally, cut: int, labels: Sequence[str]) -> tuple[str | None, float | None]:
    """The positive class, or past two the class that most often passes as another, with that share of it."""
    passes = tally.wrong & (tally.step >= cut)
    totals, passed, squares = (
        np.bincount(tally.truth, each, len(labels))
        for each in (tally.weight, tally.weight * passes, tally.square * passes)
    )
    shares = ratio_or(passed, totals, 0)
    if len(labels) == 2:
        return (labels[1], shares[1]) if totals[1] else (None, None)
    shares = np.where(kish(passed, squares) >= _FEWEST_MISSED, shares, 0)
    return (labels[int(shares.argmax())], shares.max()) if shares.any() else (None, None)


@quietly()
def auto_accept(tally: ConfidenceTally, labels: Sequence[str], max_error: float, confidence: float) -> AutoAccept:
    cuts = _cuts(tally)

    def accepted(amounts: Array) -> Array:
        return np.asarray(np.cumsum(np.bincount(tally.step, amounts)[::-1])[::-1][cuts])

    sides = tally.wrong, ~tally.wrong
    wrong, right, wrong_square, right_square = (
        accepted(each * side) for each in (tally.weight, tally.square) for side in sides
    )
    weight, square = wrong + right, wrong_square + right_square
    # The errors that were seen may all be light rows.
    sizes = np.minimum(kish(weight, square), uneven_size(wrong, right, wrong_square, right_square))
    if tally.cluster is not None:
        sizes = _sizes_with_clusters(tally, cuts, sizes, square, confidence)
    rates, thresholds = wrong / weight, _edges()[cuts - 1]
    lows, highs = _exact_limits(rates, sizes, confidence)
    shares = np.minimum(weight / tally.weight.sum(), 1)
    curve = AcceptanceCurve(
        threshold=thresholds.tolist(), share=shares.tolist(), error_rate=rates.tolist(), high=highs.tolist()
    )
    assured = np.flatnonzero(highs <= max_error)
    if not len(assured):
        nothing, undefined = Estimate(value=0, low=0, high=0), Estimate(undefined="No row is accepted.")
        return AutoAccept(max_error=max_error, threshold=None, share=nothing, error_rate=undefined, curve=curve)
    best = assured[-1]
    missed_class, missed = _missed(tally, cuts[best], labels)
    limits = for_clusters(Interval(lows[best], highs[best], "clopper-pearson"), tally.cluster is not None)
    return AutoAccept(
        max_error=max_error,
        threshold=thresholds[best],
        share=_share_accepted(tally, cuts[best], confidence),
        error_rate=estimate(rates[best], limits),
        missed=missed,
        missed_class=missed_class,
        curve=curve,
    )
