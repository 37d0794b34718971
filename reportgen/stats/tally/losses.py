"""Addable sums from which the probability metrics follow exactly."""

from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array
from reportgen.stats.tally.cases import ECE_BINS, EPSILON, Cases


@dataclass(frozen=True)
class Losses:
    """Weighted sums for one forecast: a binary model's, one label's, or a multiclass model's."""

    log_loss: float
    squared_error: float
    bins: Array  # (3, bins): weight, weighted probability, weight of the events that happened
    clipped: int

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(
            self.log_loss + other.log_loss,
            self.squared_error + other.squared_error,
            self.bins + other.bins,
            self.clipped + other.clipped,
        )

    @property
    def weight(self) -> float:
        return float(self.bins[0].sum())


def sum_losses(cases: Cases, weights: Array | None) -> Losses:
    def weighted(values: Array) -> Array:
        return values if weights is None else values * weights

    amounts = (weights, weighted(cases.score), weighted(cases.happened))
    return Losses(
        log_loss=float(weighted(cases.log_loss).sum()),
        squared_error=float(weighted(cases.squared_error).sum()),
        bins=np.array([np.bincount(cases.ece_bin, each, ECE_BINS) for each in amounts], dtype=float),
        clipped=int(np.count_nonzero(cases.given < EPSILON)),
    )
