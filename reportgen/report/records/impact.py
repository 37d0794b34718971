"""How often each protected group is selected."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Amount, Metrics, Record

Exemption = Literal["unknown", "small", "rare"]


class ImpactGroup(Record):
    label: str
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    selected: Amount
    metrics: Metrics
    exempt: Exemption | None = Field(default=None, description="Why it is never the highest group, and fails nothing.")
    p_value: float | None = Field(default=None, description="Against the highest group, corrected for every pair.")


class ImpactTable(Record):
    """The groups of one protected column, or of one intersection."""

    by: str
    highest: str | None = Field(description="The group whose selection rate divides the others'.")
    groups: list[ImpactGroup]

    @property
    def judged(self) -> list[ImpactGroup]:
        return [group for group in self.groups if group.exempt is None]
