"""How often each protected group is selected."""

from typing import Literal

from pydantic import Field

from reportgen.report.records.figures import Amount, Metrics, Record

Exemption = Literal["unknown", "small", "rare"]
LEAST_SHARE = 0.02  # of the rows; a group with less is "rare"


class ImpactGroup(Record):
    label: str
    by: str
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    selected: Amount
    metrics: Metrics
    exempt: Exemption | None = Field(default=None, description="Why it is never the highest group, and fails nothing.")
    p_value: float | None = Field(default=None, description="Against the highest group, corrected for every pair.")

    @property
    def ratio(self) -> float | None:
        return self.metrics["impact_ratio"].value

    def falls_under(self, limit: float) -> bool:
        """A ratio of exactly four fifths must not fall under 0.8 through rounding."""
        return self.exempt is None and self.ratio is not None and self.ratio < limit - 1e-12


class ImpactTable(Record):
    """The groups of one protected column, or of one intersection."""

    by: str
    highest: str | None = Field(description="The group whose selection rate divides the others'.")
    groups: list[ImpactGroup]

    @property
    def judged(self) -> list[ImpactGroup]:
        return [group for group in self.groups if group.exempt is None]

    @property
    def lowest(self) -> ImpactGroup | None:
        """The judged group with the lowest ratio, if one can be compared with the highest."""
        others = [group for group in self.judged if group.label != self.highest and group.ratio is not None]
        return min(others, key=lambda group: group.ratio or 0, default=None)

    def shown(self, most: int) -> list[ImpactGroup]:
        """In their order. Where there are too many: the highest, the judged from the lowest up, then the largest."""

        def place(group: ImpactGroup) -> tuple[bool, bool, float]:
            is_exempt = group.exempt is not None
            return group.label != self.highest, is_exempt, -group.rows if is_exempt else group.ratio or 0

        kept = {group.label for group in sorted(self.groups, key=place)[:most]}
        return [group for group in self.groups if group.label in kept]
