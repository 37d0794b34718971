"""Is the model worse than its baseline, by enough to matter?"""

from collections.abc import Sequence

from reportgen.report.findings.facts import SLACK, loses_a_fifth, shortfall
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import ReportData
from reportgen.wording import listing, quote


def _before_and_now(report: ReportData, name: str) -> tuple[float, float]:
    assert report.comparison is not None
    return report.comparison.baseline_metrics[name].value or 0, report.value(name) or 0


def large_changes(report: ReportData, names: Sequence[str]) -> list[str]:
    """Those of the metrics that moved by a fair part of what the baseline still lacked."""

    def is_large(name: str) -> bool:
        info, (before, now) = report.info(name), _before_and_now(report, name)
        enough = report.limits.regression_size * shortfall(before, info)
        return abs(now - before) >= enough - SLACK or loses_a_fifth(min(before, now), max(before, now), info)

    return list(filter(is_large, names))


def _change(report: ReportData, name: str) -> str:
    info, (before, now) = report.info(name), _before_and_now(report, name)
    if info.show(before) != info.show(now):
        return f"{info.spoken()} from {info.show(before)} to {info.show(now)}"
    amount = info.show(abs(now - before)).replace("%", " points")
    return f"{info.spoken()} by {amount}"


@rule("warning")
def regression(report: ReportData) -> Observation | None:
    if not report.comparison or not report.comparison.worse:
        return None
    baseline, large = quote(report.comparison.baseline), large_changes(report, report.comparison.worse)
    changes = listing(_change(report, name) for name in large or report.comparison.worse)
    if not large:
        return Observation(
            "Worse than the baseline, by too little to matter",
            f"Against {baseline}, these moved by more than chance explains, but only slightly: {changes}.",
            "If so small a loss matters in your use, state that as a gate.",
            severity="note",
        )
    return Observation(
        "Worse than the baseline",
        f"Against {baseline}, these moved by more than chance explains: {changes}.",
        "Look at what changed, class by class, before replacing the baseline.",
    )
