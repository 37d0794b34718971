"""Slices and folds: each one's figures, and whether some do worse than the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, Part, Partition, Scope
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.options import AUDITS, Settings, Texts, option
from reportgen.records import Group, Record

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.report import ReportData
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class GroupOptions(Settings):
    slice: Texts = option(AUDITS, (), "COL[+COL]", "Metrics per group, or per intersection.", "columns")
    slice_bins: int | None = option(
        AUDITS,
        None,
        "N",
        "Quantile bins for a numeric slice; 0 keeps values. Default: 4, but codes are kept.",
        "columns",
        "if groups",
        ge=0,
    )


class Spread(Record):
    mean: float
    standard_deviation: float | None
    lowest: float
    highest: float
    folds: int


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


class GroupResults(Record):
    folds: list[Group] = []
    fold_spread: dict[str, Spread] = {}
    slices: list[Group] = []
    slice_gaps: list[GroupGap] = []


class GroupAnalysis(Analysis):
    def check(self, options: Options) -> None:
        if options.slice_gate and not (options.slice or options.protected):
            raise ReportError("--slice-gate needs groups. Add --slice COL.")

    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        yield ColumnRequest("slice", options.slice, "groups", bins=options.slice_bins)

    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        from reportgen.analyses.groups.results import with_groups

        return with_groups(run, results, options)

    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.groups.results import with_mean_groups

        return with_mean_groups(each, means, runs[0].problem)

    def partitions(self, report: ReportData) -> Iterator[Partition]:
        def part(group: Group) -> Part:
            return Part(group.label, group.rows, group.metrics, rows=group.rows)

        yield Partition("fold", list(map(part, report.folds)), ("chance",))
        slicings: dict[str, list[Part]] = {}
        for group in report.slices:
            if not group.graded:
                slicings.setdefault(group.by, []).append(part(group))
        yield from (Partition("group", parts, ("chance",), by) for by, parts in slicings.items())

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (("fold", fold.label, fold.metrics) for fold in report.folds)
        yield from (("slice", group.label, group.metrics) for group in report.slices)
