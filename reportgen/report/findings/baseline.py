"""Is the model worse than its baseline, by enough to matter? Is it another model at all?"""

from collections.abc import Sequence

from reportgen.report.findings.facts import SLACK, loses_a_fifth, shortfall
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.records import Metrics, ReportData
from reportgen.wording import listing, quote


def compared_metrics(report: ReportData) -> Metrics:
    """This model's figures on the rows that the comparison is of."""
    common = report.comparison.common_rows if report.comparison else None
    return common.metrics if common else report.metrics


def _before_and_now(report: ReportData, name: str) -> tuple[float, float]:
    assert report.comparison is not None
    before, now = report.comparison.baseline_metrics[name], compared_metrics(report)[name]
    return before.value or 0, now.value or 0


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


@rule("note")
def same_as_baseline(report: ReportData) -> Observation | None:
    comparison = report.comparison
    if comparison is None or not comparison.identical:
        return None
    if comparison.same_columns:
        return Observation(
            "The model was compared with itself",
            "The model and its baseline were read from the same columns of one file, so no gate on a change can "
            "show a loss.",
            "Name the baseline's column with --baseline-score or --baseline-predicted, or give its own file.",
            severity="warning",
        )
    return Observation(
        "The predictions are the baseline's",
        f"Every compared row has the same prediction as in {quote(comparison.baseline)}.",
        "If the model was meant to change, check that its predictions were made again. If the file holds both "
        "models, name the baseline's column with --baseline-score or --baseline-predicted.",
    )
