"""What a score metric is given, and what it states."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from reportgen.predictions import Array
from reportgen.stats.metrics.logistic import Fit, fit_calibration
from reportgen.stats.metrics.smooth_calibration import SmoothFit, fit_smooth
from reportgen.stats.tally.losses import Losses
from reportgen.stats.tally.ranking import Ranking

Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Measure(Generic[Rows]):
    """A value, and how to get each row's influence on it: the value's derivative by that row's weight.

    Intervals, paired tests and clusters all follow from the influence, which is computed only when asked for.
    """

    value: float
    influence: Callable[[Rows], Array]
    trivial: float | None = None  # what a constant score gets
    undefined: str | None = None
    error_cost: float = 0.0  # of a loss: what a confident error costs, though the sample may hold none

    def rescaled(self, factor: float, shift: float = 0) -> "Measure[Rows]":
        trivial = None if self.trivial is None else factor * self.trivial + shift
        return Measure(factor * self.value + shift, lambda rows: factor * self.influence(rows), trivial, self.undefined)


def _no_influence(rows: object) -> Array:
    raise AssertionError("An undefined figure has no influence.")


def undefined(reason: str) -> Measure[Rows]:
    return Measure(math.nan, _no_influence, undefined=reason)


@dataclass(frozen=True)
class Forecast:
    losses: Losses
    events: Ranking  # the forecast event's probabilities, by whether it happened
    # The classes' shares of the rows; None when only the predicted class's probability is known.
    shares: Array | None
    summed_over_classes: bool = False
    smoothed: bool = False  # it gets a smooth calibration curve, which is for binary models

    @cached_property
    def fits(self) -> tuple[Fit | None, Fit | None]:
        return fit_calibration(self.events)

    @cached_property
    def smooth(self) -> SmoothFit | None:
        return fit_smooth(self.events) if self.smoothed else None
