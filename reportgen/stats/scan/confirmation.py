"""Whether the groups that the search put forward have a high loss on rows that it did not see."""

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.predictions import Array
from reportgen.report.records import Difference
from reportgen.stats.arithmetic import bessel, kish
from reportgen.stats.uncertainty.clusters import design_effect, occupancy
from reportgen.stats.uncertainty.intervals import t_value
from reportgen.stats.uncertainty.significance import holm, student_p

_LEAST_EXCESS = 0.05
_LEAST_SIZE = 10  # of each side, in evenly weighted rows


@dataclass(frozen=True)
class HeldOut:
    losses: Array
    weights: Array
    clusters: Array | None

    def with_losses(self, losses: Array) -> "HeldOut":
        return replace(self, losses=losses)

    def excess(self, group: Array, others: Array, confidence: float) -> Difference:
        """Welch's test that the group's mean loss is the higher one."""
        terms, means, variances, sizes = np.zeros(len(group)), [], [], []
        for sign, side in ((1, group), (-1, others)):
            weights, losses = self.weights[side], self.losses[side]
            sizes.append(float(kish(weights.sum(), weights @ weights)))
            if sizes[-1] < _LEAST_SIZE:
                return Difference(value=0, p_value=1)
            means.append(float(np.average(losses, weights=weights)))
            terms[side] = sign * (losses - means[-1]) * weights / weights.sum() * math.sqrt(bessel(sizes[-1]))
            variances.append(float(terms[side] @ terms[side]))
        # A group that happens to lack the rare, large losses looks steadier than it is.
        variances[0] = max(variances[0], variances[1] * sizes[1] / sizes[0])
        value, variance, method = means[0] - means[1], sum(variances), "welch"
        unsteadiness = sum(part**2 / (size - 1) for part, size in zip(variances, sizes, strict=True))
        degrees = variance**2 / unsteadiness if unsteadiness else math.inf
        if self.clusters is not None:
            sums, squares = (np.bincount(self.clusters, terms**power) for power in (1, 2))
            effect = design_effect(sums, squares, occupancy(np.bincount(self.clusters[group])))
            variance, degrees, method = variance * effect.ratio, min(degrees, effect.degrees), "welch-clustered"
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
        excess = test.model_copy(update={"p_value": p})
        if not _counts(excess, confidence):
            continue
        # A group must not seem weak merely for sharing rows with an earlier one.
        is_new = ~np.any([groups[earlier] for earlier in found], axis=0)
        if not found or _counts(rows.excess(group & is_new, ~group & is_new, confidence), confidence):
            found[place] = excess
    return found
