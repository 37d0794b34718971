"""What verifying found, and how the command says it."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.report.report import ReportData
from reportgen.wording import counted, listing

# What the owner stated, or what depends on the day and on the files' names.
NOT_RECOMPUTED = {"provenance", "card", "paper"}
_LISTED_DIFFERENCES = 20


@dataclass
class Verification:
    differences: list[str] = field(default_factory=list)
    rechecked: list[str] = field(default_factory=list)
    not_rechecked: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    is_partial: bool = False  # some stored figures are not today's, for a reason that `not_rechecked` gives
    today: ReportData | None = None  # the report that the data gives now

    def lines(self, stored: Path, predictions: str) -> list[str]:
        if self.differences:
            lines = [f"{stored} does not match {predictions}: {counted(len(self.differences), 'difference')}."]
        else:
            exception = ", but for those listed as not rechecked" if self.is_partial else ""
            lines = [f"Verified: the figures stored in {stored} follow from {predictions}{exception}."]
        lines += [f"  {difference}" for difference in self.differences[:_LISTED_DIFFERENCES]]
        if len(self.differences) > _LISTED_DIFFERENCES:
            lines.append(f"  and {len(self.differences) - _LISTED_DIFFERENCES:,} more")
        lines += _listed("Rechecked:", self.rechecked) + _listed("Not rechecked:", self.not_rechecked)
        if self.today is not None:
            lines += _listed("The data gives today:", _judgement(self.today))
        for remark in self.remarks:
            lines += ["", *textwrap.wrap(remark, 100)]
        return lines


def _listed(heading: str, items: list[str]) -> list[str]:
    wrapped = (
        textwrap.wrap(item, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
        for item in items
    )
    return ["", heading, *(line for lines in wrapped for line in lines)] if items else []


def _judgement(report: ReportData) -> list[str]:
    verdict = report.verdict
    assert verdict is not None
    lines = [" ".join(f"{sentence}." for sentence in (verdict.headline, verdict.judgement) if sentence)]
    if report.findings:
        lines.append(f"Findings: {listing((f'{each.code} ({each.severity})' for each in report.findings), 30)}.")
    lines += [f"{'PASSED' if gate.passed else 'FAILED'}  {gate.label}. {gate.detail}" for gate in report.gates]
    return lines if report.gates else [*lines, "The report records no gate."]
