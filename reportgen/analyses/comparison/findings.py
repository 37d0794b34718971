"""Is the model worse than its baseline, by enough to matter? Is it another model at all?"""

from collections.abc import Sequence

from reportgen.records import SLACK, MetricInfo, Metrics, PartGap
from reportgen.report.findings.facts import NAMED_PARTS, beyond_the_named, loses_a_fifth, shortfall, where_all
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import listing, quote

_SLIGHT = 0.2  # of the largest change, each as a share of what the worse model lacks
_ALL_BUT_PERFECT = 1e-5  # nearer than this, the digits with which the scores were saved decide


def compared_metrics(report: ReportData) -> Metrics:
    """This model's figures on the rows that the comparison is of."""
    common = report.comparison.common_rows if report.comparison else None
    return common.metrics if common else report.metrics


def _before_and_now(report: ReportData, name: str) -> tuple[float, float]:
    assert report.comparison is not None
    before, now = report.comparison.baseline_metrics[name], compared_metrics(report)[name]
    return before.value or 0, now.value or 0


def matters(before: float, now: float, info: MetricInfo, report: ReportData) -> bool:
    """Whether it moved by a fair part of what the better of the two lacks, so that swapping them changes nothing."""
    lacks = shortfall(before, info), shortfall(now, info)
    if info.family in ("ranking", "probabilities") and info.better != "neither" and max(lacks) < _ALL_BUT_PERFECT:
        return False
    enough = report.limits.regression_size * min(lacks)
    return abs(now - before) >= enough - SLACK or loses_a_fifth(min(before, now), max(before, now), info)


def large_changes(report: ReportData, names: Sequence[str]) -> list[str]:
    """In their order, except that one which is slight beside another comes last."""

    def size(name: str) -> float:
        least, most = sorted(shortfall(value, report.info(name)) for value in _before_and_now(report, name))
        return 1 - least / most if most > 0 else 0

    large = [name for name in names if matters(*_before_and_now(report, name), report.info(name), report)]
    largest = max(map(size, large), default=0)
    return sorted(large, key=lambda name: size(name) < _SLIGHT * largest)


def change_in(report: ReportData, name: str) -> str:
    """Such as "F1 rose from 0.612 to 0.700"."""
    return report.info(name).moved(*_before_and_now(report, name))


def change_of(report: ReportData, part: PartGap) -> str:
    return report.info(part.metric).moved(part.against, part.value, part.where)


@rule("warning", tasks=EVERY_TASK)
def regression(report: ReportData) -> Observation | None:
    comparison = report.comparison
    if comparison is None or not (comparison.worse or comparison.parts_worse):
        return None
    against = f"Against {quote(comparison.baseline)}, by more than chance explains"
    large, parts = large_changes(report, comparison.worse), comparison.parts_worse
    if not large and not parts:
        return Observation(
            "Worse than the baseline, by too little to matter",
            f"{against} but only slightly, {listing(change_in(report, name) for name in comparison.worse)}.",
            "If so small a loss matters in your use, state that as a gate.",
            severity="note",
        )
    changes = [change_in(report, name) for name in large] + [change_of(report, part) for part in parts[:NAMED_PARTS]]
    where = "" if large else f" {where_all(parts)}"
    return Observation(
        f"Worse than the baseline{where}",
        f"{against}, {listing(changes, 8)}.{beyond_the_named(parts, 'It is worse')}",
        "Look at the rows that changed before replacing the baseline.",
        gist=changes[0],
        parts=[part.label for part in parts],
    )


@rule("note", "evidence", tasks=EVERY_TASK)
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
