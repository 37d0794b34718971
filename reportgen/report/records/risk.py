"""What a validator asks of a risk model: its bands, and what acting on it gains."""

from pydantic import Field

from reportgen.report.records.curves import Curves
from reportgen.report.records.figures import Amount, Difference, Estimate, Metrics, Record


class NetBenefit(Record):
    """True positives less weighted false ones, per row, when rows at or above a risk are treated."""

    label: str
    risk: float
    treated: float = Field(description="The share of the rows at or above the risk.")
    model: Estimate
    treat_all: float
    over_treat_all: Estimate = Field(description="The model's net benefit less that of treating all.")


class BaselineRisks(Record):
    """What a baseline adds to the charts and tables of probabilities."""

    curves: Curves
    net_benefit: dict[str, Difference] = Field(default={}, description="This model's less the baseline's, by risk.")


class Band(Record):
    """The rows of one grade, or of one stretch of the scores. Scores and edges are in the user's units."""

    label: str
    edges: tuple[float | None, float | None] | None = Field(
        default=None, description="Lower and upper; null is open. Each belongs to the riskier band. Grades have none."
    )
    score_range: tuple[float, float] | None = Field(default=None, description="Its lowest and highest score.")
    rows: int
    support: Amount = Field(description="Its rows, or the sum of their weights.")
    events: Amount
    mean_score: float | None = None
    expected_events: float | None = None
    p_value: float | None = Field(default=None, description="Jeffreys' test. Small where the stated risk is too low.")
    cumulative_rows: float | None = Field(default=None, description="The share in this band and the riskier ones.")
    cumulative_events: float | None = None
    unknown: bool = Field(default=False, description="The rows that have no grade. They are in no order.")
    metrics: Metrics

    @property
    def rate(self) -> float:
        return self.metrics["prevalence"].value or 0


class Inversion(Record):
    """Two bands of which the riskier has the lower event rate, beyond chance."""

    safer: str
    riskier: str
    p_value: float = Field(description="After Holm's correction over all pairs.")
