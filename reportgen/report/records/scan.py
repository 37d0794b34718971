"""The search for weak groups, and what it confirmed."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Difference, Metrics, Record

LossName = Literal["misranking", "errors"]


class WeakGroup(Record):
    """Its rows and figures are those of the half that the search did not see."""

    label: str
    rows: int
    metrics: Metrics
    others: Metrics = Field(description="Of that half's other rows.")
    excess_loss: Difference = Field(description="Its mean loss less the others'. The p-value has Holm's correction.")


class Scan(Record):
    columns: list[str]
    loss: LossName
    searched_rows: int
    held_out_rows: int
    candidates: int = Field(description="The groups that the search put forward to be tested.")
    hard_groups: list[WeakGroup] = Field(default=[], description="Confirmed, but a sound model might do as badly.")
