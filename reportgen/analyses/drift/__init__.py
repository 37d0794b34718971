"""The same model on other rows: a reference sample, and periods of time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from reportgen.analyses.analysis import Analysis, GatedParts, Part, Partition, Scope
from reportgen.columns import ColumnRequest, PeriodUnit
from reportgen.errors import ReportError
from reportgen.options import VALIDATION, Place, Settings, Text, in_lower_case, option
from reportgen.records import Difference, Estimate, Metrics, PartGap, PartKind, Record, without_intervals

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.settings import Options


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

    def is_over(self, limit: float) -> bool:
        """On few rows the test may see a shift that the interval does not, and a reader sees only the interval."""
        return (self.psi.value or 0) > limit and (self.psi.low or 0) > 0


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


class Surge(Record):
    """An answer whose share of the rows is several times what it was, or a fraction of it, beyond chance."""

    of: str = Field(description="Which rows, such as those predicted 'fraud'.")
    before: float
    after: float
    p_value: float = Field(description="After Bonferroni's correction.")
    first: str | None = Field(default=None, description="The first period that `after` describes.")
    last: str | None = None


class ReferencePart(Record):
    """A slice's group, a grade or a class that both samples have."""

    kind: PartKind
    by: str = Field(description="Its column. Empty for a class.")
    label: str
    rows: int
    reference_rows: int
    metrics: Metrics
    reference: Metrics
    differences: dict[str, Difference]

    @property
    def shown_metrics(self) -> list[str]:
        """A grade is meant to keep its event rate."""
        names = ["prevalence", "oe_ratio"] if self.kind == "grade" else list(self.differences)
        return [name for name in names if name in self.differences][:2]


class GroupShare(Record):
    """How many of the evaluated rows are in a group, whatever their weights."""

    label: str
    by: str
    missing: bool = Field(description="Its value is missing or not known.")
    rows: int
    share: float
    reference_rows: int | None = Field(default=None, description="Null if no reference has the column.")
    reference_share: float | None = None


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
    surge: Surge | None = None
    parts: list[ReferencePart] = []
    parts_worse: list[PartGap] = Field(default=[], description="Held against the same part of the reference.")

    def parts_by_column(self) -> list[tuple[str, list[ReferencePart]]]:
        return [(by, list(parts)) for (_, by), parts in groupby(self.parts, lambda part: (part.kind, part.by))]


class Period(Record):
    label: str
    periods: int = Field(default=1, description="A span pools so many, and has the label of the first.")
    rows: int = Field(description="With or without a true label.")
    unlabelled: int = 0
    mean_score: float | None = Field(default=None, description="Of all its rows.")
    flagged: float | None = Field(default=None, description="The share of all its rows that is predicted positive.")
    metrics: Metrics = Field(description="Of its labelled rows; PSI is of all.")
    immature: bool = Field(default=False, description="Its labels are still arriving, and are in no other figure.")
    constant: dict[str, float] = Field(
        default={}, description="Of a regression: the errors here of the constant that suits all the rows."
    )

    @property
    def settled(self) -> Metrics:
        """The figures that can be believed."""
        return {name: found for name, found in self.metrics.items() if name == "psi" or not self.immature}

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
    surge: Surge | None = None
    rows_set_aside: int = Field(default=0, description="The labelled rows of immature periods.")


class DriftResults(Record):
    reference: Reference | None = None
    periods: list[Period] = []
    over_time: OverTime | None = None
    composition: list[GroupShare] = Field(default=[], description="Who the sample is, in an audit or with a reference.")

    @property
    def immature_periods(self) -> list[Period]:
        return [period for period in self.periods if period.immature]


class DriftOptions(Settings):
    time: Text | None = option(
        VALIDATION,
        None,
        "COL",
        "Column of dates, for performance over time.",
        "columns",
        "truth",
        "one model",
        "every row",
    )
    every: Annotated[PeriodUnit | None, BeforeValidator(in_lower_case)] = option(
        VALIDATION, None, "PERIOD", "day, week, month, quarter or year. Default: one that suits the dates.", "columns"
    )
    reference: Place = option(
        VALIDATION,
        None,
        "FILE",
        "Another sample scored by this model, such as development data.",
        "truth",
        "one model",
        "every row",
    )


class DriftAnalysis(Analysis):
    gateable = ("psi",)

    def check(self, options: Options) -> None:
        if options.every and not options.time:
            raise ReportError("--every needs dates. Add --time COL.")

    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        if options.time is not None:
            yield ColumnRequest("time", (options.time,), "periods", every=options.every)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        if study.reference is None and not (study.options.time or study.options.audit):
            return report
        from reportgen.analyses.drift.results import with_drift

        return with_drift(report, study)

    def partitions(self, report: ReportData) -> Iterator[Partition]:
        def part(period: Period) -> Part:
            metrics, rows = period.settled, period.rows - period.unlabelled
            # Only hindsight knows a period's own mean, which in a slow series beats any forecast. So does the
            # whole's while the series passes through it, hence that counts as no better than it is overall.
            for name in metrics.keys() & period.constant.keys():
                trivial = max(period.constant[name], report.metrics[name].trivial or 0)
                metrics[name] = metrics[name].having(trivial=trivial)
            return Part(period.label, rows, metrics, rows=rows)

        yield Partition("period", list(map(part, report.periods)), ("chance",))

    def gated(self, check: Check, report: ReportData) -> GatedParts | None:
        """Pooled with earlier periods, a recent shift would pass. A small period's PSI runs high, hence its limit."""
        is_plain = check.metric == "psi" and not (check.label or check.delta or check.every_group)
        if not (is_plain and report.reference and report.over_time):
            return None
        latest, shifted = next(each for each in reversed(report.periods) if each.metrics), report.over_time.shifted
        recent = {latest.label: latest.metrics["psi"]}
        if shifted and shifted.lasting:
            recent[f"{shifted.periods[0]} to {shifted.periods[-1]}"] = shifted.shift.psi
        higher = {label: psi for label, psi in recent.items() if (psi.low or 0) > (report.value("psi") or 0)}
        if not higher:
            return None
        label = max(higher, key=lambda label: getattr(higher[label], check.part))
        return GatedParts({label: {"psi": higher[label]}}, "in the latest periods", "in")

    def answers(self, report: ReportData) -> Iterator[str]:
        if report.immature_periods:
            from reportgen.analyses.drift.tables import on_immature_periods

            yield on_immature_periods(report)

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        if reference := report.reference:
            yield "reference", reference.label, reference.metrics
            yield "reference_difference", reference.label, reference.differences
            for band in reference.shift.bands:
                parts = without_intervals(share=band.share, reference_share=band.reference, psi=band.contribution)
                yield "psi_band", band.label, parts
            for part in reference.parts:
                yield f"reference_{part.kind}", part.label, part.reference
        for group in report.composition:
            shares = without_intervals(rows=group.rows, share=group.share, reference_share=group.reference_share)
            yield "composition", group.label, shares
        for period in report.periods:
            counts = without_intervals(rows=period.rows, unlabelled=period.unlabelled, mean_score=period.mean_score)
            yield "immature_period" if period.immature else "period", period.label, counts | period.metrics
