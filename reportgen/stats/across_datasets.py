"""Comparing models over several data sets, by ranks. Every table has a row per model, and higher is better."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from reportgen.rows import Array
from reportgen.stats.moments import doubled_ranks
from reportgen.stats.significance import holm, normal_p

_DECIMALS = 12  # figures that differ only beyond these are ties
_EXACT_UP_TO = 100  # data sets; the exact distribution costs their cube


def mid_ranks(values: Array) -> Array:
    """1 for the smallest. Ties share the mean of their places."""
    return (doubled_ranks(np.round(values, _DECIMALS), None) + 1) / 2


def ranks_by_dataset(table: Array) -> Array:
    return np.column_stack([mid_ranks(-column) for column in table.T])


def friedman(ranks: Array) -> tuple[float, float]:
    """The statistic, corrected for ties, and its p-value."""
    from scipy.special import chdtrc  # slow to import

    models = len(ranks)
    centred = ranks - (models + 1) / 2
    spread = float(np.square(centred).sum())
    if spread == 0:
        return 0.0, 1.0
    statistic = (models - 1) * float(np.square(centred.sum(axis=1)).sum()) / spread
    return statistic, float(chdtrc(models - 1, statistic))


@lru_cache(maxsize=256)
def _chance_of_at_most(whole_ranks: tuple[int, ...]) -> Array:
    """The distribution function of the sum of these, when a coin decides whether each counts."""
    mass = np.zeros(sum(whole_ranks) + 1)
    mass[0] = 1
    for rank in whole_ranks:
        mass[rank:] += mass[:-rank].copy()
    return np.cumsum(mass) / mass.sum()


@dataclass(frozen=True)
class SignedRanks:
    favours_first: bool
    p_value: float


def wilcoxon(differences: Array) -> SignedRanks:
    """The two-sided signed-rank test, exact with ties too. Differences of zero are left out."""
    differences = differences[np.round(differences, _DECIMALS) != 0]
    ranks = mid_ranks(np.abs(differences))
    won, lost = float(ranks[differences > 0].sum()), float(ranks[differences < 0].sum())
    if len(ranks) > _EXACT_UP_TO:
        return SignedRanks(won > lost, normal_p(won - lost, math.sqrt(np.square(ranks).sum())))
    chances = _chance_of_at_most(tuple(sorted(round(2 * rank) for rank in ranks.tolist())))
    return SignedRanks(won > lost, min(1.0, 2 * float(chances[round(2 * min(won, lost))])))


def against_first(table: Array) -> list[SignedRanks]:
    """The first model against each other one. Holm's correction runs over all pairs, since any might have led."""
    tests = [wilcoxon(first - second) for first, second in combinations(table, 2)]
    corrected = holm([test.p_value for test in tests])
    return [SignedRanks(test.favours_first, p) for test, p in zip(tests[: len(table) - 1], corrected, strict=False)]


def datasets_needed(models: int, confidence: float) -> int:
    """The fewest on which a model that always wins could pass the corrected test."""
    pairs, needed = math.comb(models, 2), 1
    while pairs * 2.0 ** (1 - needed) >= 1 - confidence:
        needed += 1
    return needed
