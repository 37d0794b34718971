"""Slices and folds, and the gaps between them."""

from pydantic import Field

from reportgen.report.records.figures import Estimate, Metrics, Record


class Group(Record):
    label: str
    by: str
    rows: int
    small: bool = False
    metrics: Metrics


class Spread(Record):
    mean: float
    standard_deviation: float | None
    lowest: float
    highest: float
    folds: int


class Disparity(Record):
    """The gap or ratio between the two most different groups of one slicing."""

    label: str
    by: str
    estimate: Estimate
    lowest_group: str | None = None
    highest_group: str | None = None
    left_out: list[str] = Field(default=[], description="Groups too small to set it.")


class TradeOff(Record):
    """The opposite kind of error, in which the same group does better than the other rows."""

    metric: str
    value: float
    others: float


class GroupGap(Record):
    """A group that does worse than the other rows, beyond chance."""

    group: str
    metric: str
    value: float
    others: float
    p_value: float = Field(description="After Holm's correction.")
    trade_off: TradeOff | None = None
    others_at_same_mix: float | None = Field(default=None, description="Their accuracy at the group's class shares.")


class CalibrationGap(Record):
    """A class whose events depart from the sum of its probabilities beyond chance, in all rows or in one group."""

    label: str
    group: str | None = None
    observed: float
    expected: float
    others: float | None = Field(default=None, description="For a group, observed over expected in the other rows.")
    p_value: float = Field(description="After Holm's correction.")

    @property
    def ratio(self) -> float:
        return self.observed / self.expected
