"""Where a regression's errors lie, and what in its target makes a good figure flatter."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from reportgen.analyses.analysis import Analysis
from reportgen.records import Difference, Record
from reportgen.wording import quantity

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class Target(Record):
    lowest: float
    highest: float
    mean: float
    median: float
    share_at_median: float

    def show(self, value: float) -> str:
        """With digits enough to tell its values apart, even far from zero."""
        spans_from_zero = abs(self.median) / (self.highest - self.lowest or math.inf)
        return quantity(value, min(3 + math.floor(math.log10(max(spans_from_zero, 0.5) * 2)), 15))


class LargestErrors(Record):
    """The hundredth of the rows with the largest errors."""

    rows: int
    share: float = Field(description="Of all the squared error.")
    rmse_of_others: float


class Extremes(Record):
    """The twentieth of the rows with the highest, or the lowest, true values."""

    label: Literal["highest", "lowest"]
    rows: int
    truth: float = Field(description="Their mean.")
    predicted: float
    mae: float
    mae_of_others: float


class PreviousValue(Record):
    """The model beside repeating the truth of the date before, on the rows that have one."""

    rows: int
    mae: float = Field(description="Of repeating it.")
    difference: Difference = Field(description="The model's mean absolute error, less that.")
    autocorrelation: float | None = Field(default=None, description="Of each date's error with the one before.")


class Density(Record):
    """The cells that hold rows, in a square grid of predicted against true values. Its rim holds all beyond."""

    edges: list[float]
    logarithmic: bool
    predicted: list[int]
    truth: list[int]
    shares: list[float]


class ErrorHistogram(Record):
    """The share of the rows in each bin. The outer bins hold all that lies beyond them."""

    edges: list[float]
    shares: list[float]


class AlongPredictions(Record):
    """Bands of about equally many rows, from the lowest predictions up."""

    predicted: list[float] = Field(description="Each band's mean.")
    truth: list[float]
    bias: list[float]
    low: list[float | None]
    high: list[float | None]
    first_decile: list[float] = Field(description="Of the band's errors.")
    last_decile: list[float]


class Residuals(Record):
    target: Target
    largest: LargestErrors | None
    extremes: list[Extremes]
    previous_value: PreviousValue | None = None
    rows_drawn: int = Field(description="The three records below are of an even sample of so many rows.")
    density: Density
    errors: ErrorHistogram
    along: AlongPredictions


class ResidualResults(Record):
    residuals: Residuals | None = None


class ResidualAnalysis(Analysis):
    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        if results.task != "regression":
            return results
        from reportgen.analyses.residuals.results import residuals_of

        return results.having(residuals=residuals_of(run.tally))
