"""The same model on other rows: a reference sample, and periods of time."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Difference, Estimate, Metrics, Record


class BandShare(Record):
    """A band of the reference's scores, or a predicted class."""

    label: str
    reference: float = Field(description="Its share of the reference's rows.")
    share: float
    contribution: float = Field(description="Its part in the PSI.")


class Shift(Record):
    """How far the model's output has moved from that of other rows."""

    of: str = Field(description="What was compared, such as 'scores' or 'predicted classes'.")
    psi: Estimate
    p_value: float = Field(description="After Bonferroni's correction for all that was compared.")
    bands: list[BandShare]


class Drift(Record):
    """A figure that differs beyond chance from the reference's, or from that of earlier periods."""

    metric: str
    before: float
    after: float
    p_value: float = Field(description="After Bonferroni's correction.")
    first: str | None = Field(default=None, description="The first period that `after` describes.")
    last: str | None = None
    course: Literal["step", "trend"] | None = Field(
        default=None, description="Set if the change lasts, and stands out from the wobble between periods."
    )


class Distributions(Record):
    """Each sample's share of its own rows per bin. The outer bins hold all that lies beyond them."""

    edges: list[float]
    reference: list[float]
    current: list[float]
    logarithmic: bool = False


class Reference(Record):
    """Another sample that the same model scored."""

    label: str
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    metrics: Metrics
    differences: dict[str, Difference] = Field(description="The evaluated rows minus the reference.")
    shift: Shift
    distributions: Distributions | None = None
    tested: list[str] = Field(description="The metrics that were tested for drift.")
    drifts: list[Drift] = []
    notes: list[str] = []


class Period(Record):
    label: str
    periods: int = Field(default=1, description="A span pools so many, and has the label of the first.")
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    mean_score: float | None = Field(default=None, description="Of all its rows.")
    flagged: float | None = Field(default=None, description="The share of all its rows that is predicted positive.")
    metrics: Metrics = Field(description="Of its labelled rows; PSI is of all.")

    @property
    def share_labelled(self) -> float | None:
        return 1 - self.unlabelled / self.rows if self.rows else None


class ShiftedPeriods(Record):
    """Periods whose PSI is over the limit, beyond chance."""

    periods: list[str]
    lasting: bool = Field(description="They run from the first of them to the latest period.")
    shift: Shift = Field(description="Of them all if it lasts, and otherwise of the one that moved most.")


class OverTime(Record):
    """What the periods show together."""

    column: str
    base: list[str] = Field(description="The earliest periods, which PSI starts from. Empty with a reference.")
    undated: int = 0
    spans: list[Period] = Field(
        default=[], description="Neighbouring periods pooled, where there are too many to draw."
    )
    shifted: ShiftedPeriods | None = None
    tested: list[str] = Field(description="The metrics that were tested for drift.")
    drifts: list[Drift] = []


class ThresholdChoice(Record):
    """The threshold in use is an operating point's."""

    label: str
    title: str
    threshold: float
    short_threshold: float = Field(description="Fewer digits, the same rows.")
    on_reference: bool = Field(description="Otherwise it was chosen on the evaluated rows, which flatters it.")
