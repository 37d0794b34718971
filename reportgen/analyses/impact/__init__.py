"""Adverse impact: how often each protected group is selected."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from reportgen.analyses.analysis import Analysis, GatedParts, Scope, TextTable
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.options import AUDITS, Settings, Text, Texts, option
from reportgen.records import SLACK, Amount, Metrics, Performance, Record, without_intervals
from reportgen.wording import listing, quote

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.settings import Options


Exemption = Literal["unknown", "small", "rare"]
LEAST_SHARE = 0.02  # of the rows; a group with less is "rare"


class ImpactOptions(Settings):
    protected: Texts = option(
        AUDITS,
        (),
        "COL[+COL]",
        "A slice that also gets the adverse-impact table.",
        "classes",
        "columns",
        "one model",
        "every row",
    )
    favourable: Text | None = option(AUDITS, None, "LABEL", "The decision that is good for the person.", "classes")


class ImpactGroup(Record):
    label: str
    by: str
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    selected: Amount | None = Field(description="Null in a group so small that it would show a person's outcome.")
    metrics: Metrics
    exempt: Exemption | None = Field(default=None, description="Why it is never the highest group, and fails nothing.")
    p_value: float | None = Field(default=None, description="Against the highest group, corrected for every pair.")

    @property
    def ratio(self) -> float | None:
        return self.metrics["impact_ratio"].value

    def falls_under(self, limit: float) -> bool:
        return self.exempt is None and self.ratio is not None and self.ratio < limit - SLACK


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


class ImpactReading(Record):
    """The tables, if this decision is the one that is good for the person."""

    favourable: str
    tables: list[ImpactTable]


class ImpactResults(Performance):
    adverse_impact: list[ImpactTable] = Field(default=[], description="Of `favourable`, or else of the positive class.")
    favourable: str | None = Field(default=None, description="The decision that is good for the person, if stated.")
    other_reading: ImpactReading | None = Field(default=None, description="Where it is not, that of the other class.")

    @property
    def impact_readings(self) -> list[ImpactReading]:
        """One, or two where nobody said which decision is the favourable one."""
        if not self.adverse_impact:
            return []
        first = ImpactReading(favourable=self.favourable or self.positive or "", tables=self.adverse_impact)
        return [first, self.other_reading] if self.other_reading else [first]


def _gated_groups(tables: list[ImpactTable]) -> dict[str, Metrics]:
    """Where no group is large enough, every ratio is undefined, and that must not pass."""
    return {group.label: group.metrics for table in tables for group in table.judged or table.groups}


class ImpactAnalysis(Analysis):
    gateable = ("impact_ratio",)

    def check(self, options: Options) -> None:
        if options.favourable is not None and not options.protected:
            raise ReportError("--favourable is for the adverse-impact table. Add --protected COL.")

    def check_gate(self, check: Check, options: Options) -> None:
        if check.metric == "impact_ratio" and not options.protected:
            raise check.error("is on each protected group's ratio. Add --protected COL.")

    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        yield ColumnRequest("protected", options.protected, "protected", bins=options.slice_bins)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        if not study.options.protected:
            return report
        from reportgen.analyses.impact.results import with_adverse_impact

        return with_adverse_impact(report, study.model, study.options)

    def gated(self, check: Check, report: ReportData) -> GatedParts | None:
        if check.metric != "impact_ratio":
            return None
        gated = _gated_groups(report.adverse_impact)
        outcomes = {
            reading.favourable: all(map(check.passes, _gated_groups(reading.tables).values()))
            for reading in report.impact_readings
        }
        if len(set(outcomes.values())) > 1:
            fails, passes = sorted(outcomes, key=outcomes.__getitem__)
            raise check.error(
                f"passes if {quote(passes)} is the decision that is good for the person, and fails if {quote(fails)} "
                "is. Say which with --favourable LABEL."
            )
        labels = (group.label for table in report.adverse_impact for group in table.groups)
        where = "in each protected group"
        if exempt := [quote(label) for label in labels if label not in gated]:
            where += f" but the small or unknown ones: {listing(exempt, 3)}"
        return GatedParts(gated, where)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        for prefix, reading in zip(("", "other_reading_"), report.impact_readings, strict=False):
            for group in (group for table in reading.tables for group in table.groups):
                counts = without_intervals(rows=group.rows, selected=group.selected)
                scope = "exempt_group" if group.exempt else "protected_group"
                yield prefix + scope, group.label, counts | group.metrics

    def tables(self, report: ReportData) -> Iterator[TextTable]:
        from reportgen.analyses.impact.tables import impact_lines

        for reading in report.impact_readings:
            yield from (impact_lines(report, table, reading.favourable) for table in reading.tables)
