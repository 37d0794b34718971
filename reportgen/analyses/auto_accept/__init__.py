"""Accept the surest predictions, at an error rate that can be promised, and review the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import Field

from reportgen.analyses.analysis import Analysis, GatedParts, Scope
from reportgen.options import VALIDATION, Settings, option
from reportgen.records import Estimate, Metrics, Record, without_intervals
from reportgen.wording import plain, quote, share

if TYPE_CHECKING:
    from reportgen.analyses import Results
    from reportgen.report.gates import Check
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options
    from reportgen.stats.results import Measurement

_NOTABLE = 2  # times the error limit


class AcceptanceCurve(Record):
    """The cuts that were tried, from the strictest on."""

    threshold: list[float]
    share: list[float]
    error_rate: list[float]
    high: list[float] = Field(description="The upper limit of the error rate.")


class AutoAccept(Record):
    """A row's confidence is the probability that the model gives to its own answer."""

    max_error: float
    threshold: float | None = Field(description="Accepted at this confidence or more. Null if no cut is assured.")
    share: Estimate
    error_rate: Estimate = Field(description="Among the accepted rows.")
    missed: float | None = Field(default=None, description="The share of `missed_class` that is wrongly accepted.")
    missed_class: str | None = Field(default=None, description="The positive class, or the one that is missed most.")
    curve: AcceptanceCurve

    @property
    def figures(self) -> Metrics:
        return {"accepted_share": self.share, "accepted_error": self.error_rate}

    @property
    def sentence(self) -> str:
        limit, curve = share(self.max_error), self.curve
        if self.threshold is not None:
            accepted = f"{share(self.share.value or 0)} of rows, with at most {limit} wrong"
            return f"Accept at a confidence of {plain(self.threshold)} or more: {accepted}."
        refusal = f"No cut of the confidence assures at most {limit} wrong"
        if not curve.high:
            return f"{refusal}: the model answers no row."
        may_help = ", though more labelled rows might" if min(curve.error_rate) < self.max_error else ""
        return f"{refusal}{may_help}; the least that these rows can assure is {share(min(curve.high))}."

    def sentence_for(self, report: ReportData) -> str:
        from reportgen.report.findings.facts import no_promise

        if self.threshold is None or not report.drifting_since:
            return self.sentence
        accepted = f"{share(self.share.value or 0)} of rows, with {share(self.error_rate.value or 0)} wrong"
        confidence = f"a confidence of {plain(self.threshold)} or more"
        return f"Over all periods together, {confidence} accepts {accepted}. {no_promise(report)}"


class AutoAcceptResults(Record):
    auto_accept: AutoAccept | None = None


class AutoAcceptOptions(Settings):
    max_error: float | None = option(
        VALIDATION,
        None,
        "E",
        "Accept the surest predictions at this error rate, and review the rest.",
        "truth",
        "one model",
        "classes",
        "scores",
        "probabilities",
        "one answer",
        gt=0,
        lt=1,
    )


class AutoAcceptAnalysis(Analysis):
    gateable = ("accepted_share", "accepted_error")

    def check_gate(self, check: Check, options: Options) -> None:
        if check.metric not in self.gateable:
            return
        if options.max_error is None:
            raise check.error("needs an error limit. Add --max-error E.")
        if check.label or check.delta or check.every_group:
            raise check.error("is on all the rows, so it cannot name a class, a group or a difference.")

    def gather(self, rows: Rows, names: RowNames, problem: Problem, options: Options) -> Any:
        if options.max_error is None:
            return None
        from reportgen.analyses.auto_accept.results import tally_confidence

        return tally_confidence(rows, problem)

    def measure(self, run: Measurement, results: Results, options: Options) -> Results:
        if options.max_error is None or (tally := run.gathered[type(self)]) is None:
            return results
        from reportgen.analyses.auto_accept.results import auto_accept

        labels = [result.label for result in results.classes]
        return results.having(auto_accept=auto_accept(tally, labels, options.max_error, options.confidence))

    def gated(self, check: Check, report: ReportData) -> GatedParts | None:
        if check.metric not in self.gateable or report.auto_accept is None:
            return None
        return GatedParts({share(report.auto_accept.max_error): report.auto_accept.figures}, "", "at the error limit")

    def answers(self, report: ReportData) -> Iterator[str]:
        found = report.auto_accept
        if found is None:
            return
        sentence = found.sentence_for(report)
        # A low error rate over all rows can hide that most of a rare class slips through.
        if found.missed_class and found.missed and found.missed > _NOTABLE * found.max_error:
            yield f"{sentence} That lets {share(found.missed)} of the {quote(found.missed_class)} rows pass unfound."
        else:
            yield sentence

    def scopes(self, report: ReportData) -> Iterator[Scope]:
        if found := report.auto_accept:
            yield "auto_accept", None, without_intervals(threshold=found.threshold) | found.figures
