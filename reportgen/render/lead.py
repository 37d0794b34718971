"""What a document says first, in every format. A failure leads, and is never shown as anything but red."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.analyses import ANALYSES
from reportgen.analyses.comparison import Comparison
from reportgen.analyses.comparison.findings import change_in
from reportgen.analyses.comparison.tables import direction
from reportgen.errors import ReportError
from reportgen.render import figures
from reportgen.report.report import ReportData
from reportgen.report.verdict import against_baseline, lead_of
from reportgen.wording import capitalised, counted, listing, share

Tone = Literal["sound", "caution", "unsound"]


@dataclass(frozen=True)
class Lead:
    """Whole sentences, in the order in which they are shown."""

    tone: Tone  # green, amber or red
    headline: str
    displaced: list[str]  # what would have been the headline, had nothing come before it
    summary: str
    answers: Sequence[str] = ()  # to the questions that options asked


def report_lead(report: ReportData) -> Lead:
    if report.verdict is None:
        raise ReportError("This report holds no verdict, so it was edited. Build it again from the predictions.")
    verdict = lead_of(report)
    displaced = []
    if report.comparison and not report.passed:
        displaced.append(f"{against_baseline(report, report.comparison)}.")
    summary = verdict.summary
    if report.comparison:
        summary = " ".join([summary, *_other_changes(report, report.comparison)])
    if verdict.judgement:
        displaced.append(f"{verdict.judgement}.")
    tone = verdict.level if report.passed else "unsound"
    answers = [sentence for analysis in ANALYSES for sentence in analysis.answers(report)]
    return Lead(tone, f"{verdict.headline}.", displaced, summary, answers)


def _undecided(report: ReportData, comparison: Comparison) -> list[str]:
    """How large a change the rows leave room for."""
    name = comparison.tested[0]
    info, difference = report.info(name), comparison.differences[name]
    size = figures.change(difference, info)
    if interval := figures.change_interval(difference, info):
        size += f", {share(report.confidence)} interval {interval}"
    sentences = [
        f"{capitalised(change_in(report, name))}{' on the common rows' if comparison.common_rows else ''} ({size})."
    ]
    if direction(report, name):
        sentences.append(
            f"That interval stands alone, and the verdict tests {counted(len(comparison.tested), 'metric')} together."
        )
    return sentences


def _other_changes(report: ReportData, comparison: Comparison) -> list[str]:
    """All that improved and all that got worse beyond chance, since the first line has room for one of each."""
    if not comparison.tested or comparison.identical:
        return []
    if not (comparison.better or comparison.worse):
        return _undecided(report, comparison)
    headline = [] if report.deployment else report.headline  # most of those figures hold for the sample alone
    names = [name for name in dict.fromkeys([*headline, *comparison.tested]) if direction(report, name)]
    of_labels = [name for name in names if report.info(name).family == "labels"]
    is_by_scores = not report.scale and all(report.info(name).family != "labels" for name in comparison.tested)
    ways: dict[str, list[str]] = {"better": [], "worse": []}
    for name in names:
        is_assumed = report.info(name).own  # which way is better, from the function's name alone
        if not is_assumed and not (is_by_scores and name in of_labels):
            ways[direction(report, name)].append(report.info(name).spoken())
    clauses = [f"{way} in {listing(metrics, 4)}" for way, metrics in ways.items() if metrics]
    sentences = [f"Beyond chance, it is {', and '.join(clauses)}."] if clauses else []
    shift = comparison.differences.get("oe_ratio") if "oe_ratio" in headline else None
    if shift and abs(shift.value or 0) >= report.limits.oe_error and (shift.low or 0) * (shift.high or 0) > 0:
        sentences.append(f"{capitalised(change_in(report, 'oe_ratio'))}.")  # it has no better direction
    if is_by_scores and of_labels:
        sentences.append("The labels differ too, but their cut was assumed. To compare them, give --threshold.")
    return sentences
