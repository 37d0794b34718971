"""What treating the rows at or above a risk gains."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pydantic import Field

from reportgen.analyses.analysis import Analysis, GatedParts, Scope, TextTable
from reportgen.errors import ReportError
from reportgen.options import VALIDATION, Numbers, Settings, option
from reportgen.records import Estimate, Metrics, Record, without_intervals
from reportgen.wording import listing, quote, share

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement


class NetBenefit(Record):
    """True positives less weighted false ones, per row, when rows at or above a risk are treated."""

    label: str
    risk: float
    treated: float = Field(description="The share of the rows at or above the risk.")
    model: Estimate
    treat_all: float
    over_treat_all: Estimate = Field(description="The model's net benefit less that of treating all.")
    metrics: Metrics = Field(default={}, description="The recall and precision of treating those rows.")

    @property
    def is_worth_using(self) -> bool:
        return (self.model.low or 0) > 0 and (self.over_treat_all.low or 0) > 0


def _of_net_benefit(row: NetBenefit) -> Metrics:
    gains = {"net_benefit": row.model, "over_treat_all": row.over_treat_all}
    return gains | row.metrics | without_intervals(treat_all=row.treat_all, treated=row.treated)


def _gains_over_baseline(report: ReportData) -> dict[str, Mapping[str, Estimate]]:
    baseline = report.comparison.risks if report.comparison else None
    return {label: {"net_benefit": gain} for label, gain in baseline.net_benefit.items()} if baseline else {}


def _named_risks(report: ReportData, wanted: str, delta: bool, gate: str) -> dict[str, Mapping[str, Estimate]]:
    try:
        risk = float(wanted.removesuffix("%")) / (100 if wanted.endswith("%") else 1)
    except ValueError:
        risk = -1
    rows = [row for row in report.net_benefit if wanted == "*" or abs(row.risk - risk) < 1e-12]
    if not rows:
        known = listing((row.label for row in report.net_benefit), 10)
        has = f" This report has {known}." if known else ""
        raise ReportError(f"The gate {gate} must name a risk of --net-benefit, as in net_benefit[0.1].{has}")
    gains = _gains_over_baseline(report)
    return {row.label: gains.get(row.label, {}) if delta else _of_net_benefit(row) for row in rows}


class NetBenefitResults(Record):
    net_benefit: list[NetBenefit] = []


class NetBenefitOptions(Settings):
    net_benefit: Numbers = option(
        VALIDATION,
        (),
        "A,B",
        "The risks at which to tabulate net benefit.",
        "truth",
        "binary",
        "scores",
        "probabilities",
        "if both classes",
    )


class NetBenefitAnalysis(Analysis):
    gateable = ("net_benefit", "over_treat_all")

    def check(self, options: Options) -> None:
        if not all(0 < risk < 1 for risk in options.net_benefit):
            raise ReportError("--net-benefit takes risks between 0 and 1, such as 0.05,0.1.")

    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        from reportgen.analyses.net_benefit.results import with_net_benefit

        return with_net_benefit(run, results, options)

    def average(
        self, runs: Sequence[Measurement], each: Sequence[Results], means: Results, options: Options
    ) -> Results:
        from reportgen.analyses.net_benefit.results import with_mean_net_benefit

        return with_mean_net_benefit(runs[0].problem, each, means)

    def gated(self, check: Check, report: ReportData) -> GatedParts | None:
        if check.metric not in self.gateable:
            return None
        parts = _named_risks(report, (check.label or "").strip(), check.delta, quote(check.text))
        return GatedParts(parts, "at each risk", "at risk")

    def answers(self, report: ReportData) -> Iterator[str]:
        if not (report.net_benefit and report.provenance.options.get("net_benefit")):
            return
        useful = listing((share(row.risk) for row in report.net_benefit if row.is_worth_using), 10)
        others = listing((share(row.risk) for row in report.net_benefit if not row.is_worth_using), 10, "or")
        both = "both treating all and treating none"
        if not useful:
            yield f"Acting on it does not clearly beat {both} at a risk of {others}."
        else:
            yield f"Acting on it clearly beats {both} at a risk of {useful}{others and f', but not at {others}'}."

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        yield from (("net_benefit", row.label, _of_net_benefit(row)) for row in report.net_benefit)
        yield from (("net_benefit_difference", *each) for each in _gains_over_baseline(report).items())

    def tables(self, report: ReportData) -> Iterator[TextTable]:
        from reportgen.analyses.net_benefit.tables import net_benefit_table

        if report.net_benefit and report.provenance.options.get("net_benefit"):
            yield net_benefit_table(report)
