"""The search for groups whose rows have a high loss: every single condition, then the best of those with all others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from reportgen.predictions import Array, Feature
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.scan.conditions import LEAST_ROWS, BinnedColumn, Condition

_PAIRED = 10
_KEPT = 3
_LOOKED_THROUGH = 300  # of the best candidates, for some that do not overlap


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]
    z: float

    @property
    def label(self) -> str:
        return "+".join(condition.label for condition in self.conditions)

    def holds(self, rows: Array) -> Array:
        return reduce(np.logical_and, (condition.holds(rows) for condition in self.conditions))


def _z_scores(sums: Array, totals: Array) -> Array:
    """How far each group's loss is above the rest's, in standard errors times the losses' own spread."""
    (rows, weight, square, loss), (all_rows, all_weight, all_square, _) = sums, totals
    share = weight / all_weight
    variance = square * (1 - share) ** 2 + (all_square - square) * share**2
    is_large_enough = (rows >= LEAST_ROWS) & (all_rows - rows >= LEAST_ROWS)
    # Rounded, so that dust does not decide between two names for the same rows.
    return np.where(is_large_enough, ratio_or(loss, np.sqrt(np.maximum(variance, 0)), 0), 0).round(9)


def _narrowed(base: tuple[Condition, ...], columns: Sequence[BinnedColumn], amounts: Array) -> list[Candidate]:
    """The best groups that one more condition makes of these. A condition of a column that is in use is not tried."""
    among = np.flatnonzero(base[0].holds(base[0].column.searched)) if base else slice(None)
    own, totals, found = amounts[:, among], amounts.sum(axis=1), []
    for column in columns:
        if not base or column is not base[0].column:
            scores = _z_scores(column.sums(among, own), totals)
            best = np.argsort(-scores, kind="stable")[:_LOOKED_THROUGH]
            found += [
                Candidate((*base, column.conditions[place]), scores[place]) for place in best if scores[place] > 0
            ]
    return found


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.z)


def _overlap(first: Array, second: Array) -> float:
    return np.count_nonzero(first & second) / min(np.count_nonzero(first), np.count_nonzero(second))


def search(features: Sequence[Feature], rows: Array, losses: Array, weights: Array) -> list[Candidate]:
    """The few best groups that overlap by under half. `losses` and `weights` are those of `rows`."""
    columns = [BinnedColumn(feature, rows) for feature in features]
    amounts = np.array([np.ones(len(rows)), weights, weights**2, weights * losses])
    singles = _best_first(_narrowed((), columns, amounts))
    pairs = [pair for single in singles[:_PAIRED] for pair in _narrowed(single.conditions, columns, amounts)]
    kept: dict[Candidate, Array] = {}
    for candidate in _best_first(singles + pairs)[:_LOOKED_THROUGH]:
        members = candidate.holds(rows)
        if all(_overlap(members, others) < 0.5 for others in kept.values()):
            kept[candidate] = members
        if len(kept) == _KEPT:
            break
    return list(kept)
