"""Events against scores, band by band or grade by grade."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, GatedParts, Part, Partition, Scope, TextTable
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError, suggestion
from reportgen.options import VALIDATION, Numbers, Settings, Text, option
from reportgen.records import Amount, Estimate, Metrics, Record, without_intervals
from reportgen.wording import quote

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.settings import Options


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


def _of_band(band: Band) -> Metrics:
    (lower, upper), (lowest, highest) = band.edges or (None, None), band.score_range or (None, None)
    counts = ("rows", "support", "events", "expected_events", "mean_score", "cumulative_rows", "cumulative_events")
    return (
        without_intervals(lower_edge=lower, upper_edge=upper, lowest_score=lowest, highest_score=highest)
        | without_intervals(**{name: getattr(band, name) for name in counts})
        | band.metrics
        | without_intervals(p_value=band.p_value)
    )


def _named_bands(report: ReportData, wanted: str, gate: str) -> dict[str, Mapping[str, Estimate]]:
    if not report.bands:
        raise ReportError(f"The gate {gate} is on a band, so it needs --bands or --grade.")
    if wanted == "*":
        return {band.label: _of_band(band) for band in report.bands if band.support}
    for band in report.bands:
        if band.label == wanted:
            return {wanted: _of_band(band)}
    hint = suggestion(wanted, [band.label for band in report.bands], "bands")
    raise ReportError(f"The gate {gate} names no band of this report. {hint}")


class BandResults(Record):
    bands: list[Band] = Field(default=[], description="From the lowest risk up.")
    band_inversions: list[Inversion] = []


_MOST_BANDS = 100


class BandOptions(Settings):
    grade: Text | None = option(
        VALIDATION,
        None,
        "COL",
        "Column of risk grades, which serve as the bands.",
        "columns",
        "truth",
        "binary",
        "scores",
        "one model",
        "every row",
    )
    bands: Numbers = option(
        VALIDATION,
        (),
        "N|A,B",
        "Risk bands: this many quantiles, or these edges.",
        "truth",
        "binary",
        "scores",
        "one model",
        "every row",
    )

    @property
    def band_count(self) -> int | None:
        """The number of quantile bands, where --bands gives that and not edges."""
        is_count = len(self.bands) == 1 and self.bands[0].is_integer() and 2 <= self.bands[0] <= _MOST_BANDS
        return int(self.bands[0]) if is_count else None


class BandAnalysis(Analysis):
    gateable = ("p_value",)

    def check(self, options: Options) -> None:
        if options.bands and options.grade:
            raise ReportError("--bands and --grade are two ways to make the bands. Give one.")

    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        if options.grade is not None:
            yield ColumnRequest("grade", (options.grade,), "grades")

    def compute(self, study: Study, report: ReportData) -> ReportData:
        if not (study.options.grade or study.options.bands):
            return report
        from reportgen.analyses.bands.results import bands_of

        bands, inversions = bands_of(study.model, study.options, study.reference.model if study.reference else None)
        return report.having(bands=bands, band_inversions=inversions)

    def gated(self, check: Check, report: ReportData) -> GatedParts | None:
        kind, equals, wanted = (check.label or "").partition("=")
        is_class = any(result.label == check.label for result in report.classes)
        if not equals or kind.strip().lower() not in ("band", "grade") or is_class:
            if check.metric == "p_value":
                raise check.error("must name a band, as in p_value[band=3] or p_value[band=*].")
            return None
        if check.delta:
            raise check.error("is on a band, which has no difference from the baseline.")
        parts = _named_bands(report, wanted.strip(), quote(check.text))
        if not any(check.metric in figures for figures in parts.values()):
            has = (
                "prevalence, oe_ratio and p_value"
                if report.reading.probabilities
                else "only prevalence, their event rate"
            )
            raise check.error(f"names no figure of a band. These bands have {has}.")
        return GatedParts(parts, "in each band", "in band")

    def partitions(self, report: ReportData) -> Iterator[Partition]:
        parts = [
            Part(band.label, band.expected_events, band.metrics, 2 * min(band.p_value, 1 - band.p_value))
            for band in report.bands
            if band.expected_events and band.p_value is not None
        ]
        yield Partition("band" if report.bands and report.bands[0].edges else "grade", parts, ("risk",))

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (("band", band.label, _of_band(band)) for band in report.bands)

    def tables(self, report: ReportData) -> Iterator[TextTable]:
        from reportgen.analyses.bands.tables import band_table

        if report.bands:
            yield band_table(report)
