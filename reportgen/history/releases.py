"""A stored report as a release, beside the one before it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.builder.judging import compared_by_scores
from reportgen.history.naming import Stored
from reportgen.history.sameness import data_changes, digest_of, has_same_positive, shows_same_rows
from reportgen.report.findings.baseline import large_changes
from reportgen.report.history import Release
from reportgen.report.records import Comparison, ReportData, split_average
from reportgen.report.verdict import lead_of
from reportgen.stats.compare.comparison import compare_unpaired
from reportgen.stats.metrics.catalog import METRICS
from reportgen.wording import plain

_OVERALL = ("roc_auc", "roc_auc_macro", "balanced_accuracy", "f1_macro")


def _paired_already(before: ReportData, now: ReportData) -> Comparison | None:
    """The report's own comparison, if its baseline was the earlier release's predictions, read in the same way."""
    comparison, digest = now.comparison, digest_of(before, "predictions")
    if comparison is None or not comparison.paired or digest is None or digest != digest_of(now, "baseline"):
        return None
    for name in comparison.tested:
        then, as_baseline = before.value(name), comparison.baseline_metrics[name].value
        if then is None or as_baseline is None or not math.isclose(then, as_baseline, rel_tol=1e-9):
            return None
    return comparison


def _unpaired(before: ReportData, now: ReportData) -> Comparison:
    # A later version's report may hold metrics that this one does not know.
    known = {name: result for name, result in now.metrics.items() if split_average(name)[0] in METRICS}
    comparison = compare_unpaired(now.model_copy(update={"metrics": known}), before, before.name)
    judged = compared_by_scores(now.model_copy(update={"comparison": comparison})).comparison
    return judged or comparison


def _notes(before: ReportData, now: ReportData) -> list[str]:
    notes = []
    given = [report.provenance.options.get("threshold") for report in (before, now)]
    if given[0] != given[1]:
        words = [plain(cut) if isinstance(cut, int | float) else cut or "not given" for cut in given]
        notes.append(f"--threshold was {words[0]}, and is {words[1]}.")
    if (before.clusters is None) != (now.clusters is None):
        notes.append("Only one of the two reports allows for clusters, so the other's intervals may be too narrow.")
    versions = [report.provenance.versions.get("reportgen") for report in (before, now)]
    if versions[0] != versions[1] and _codes(before) != _codes(now):
        notes.append(f"reportgen went from {versions[0]} to {versions[1]}, which can itself add or remove a finding.")
    return notes


def _codes(report: ReportData) -> list[str]:
    """A regression is a finding about some baseline, and the timeline has its own word on that."""
    return [finding.code for finding in report.findings if finding.code not in ("regression", "same-as-baseline")]


def _against(before: ReportData, now: ReportData) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "new_findings": [code for code in _codes(now) if code not in _codes(before)],
        "gone_findings": [code for code in _codes(before) if code not in _codes(now)],
        "notes": _notes(before, now),
        "change": "not-comparable",
    }
    paired = _paired_already(before, now) if before.rows == now.rows and has_same_positive(before, now) else None
    if paired is None and (changes := data_changes(before, now)):
        return fields | {"test_data": "changed", "data_changes": changes}
    fields["test_data"] = "same" if paired or shows_same_rows(before, now) else "alike"
    comparison = paired or _unpaired(before, now)
    if not comparison.tested:
        return fields | {"notes": [*fields["notes"], "The two reports share no metric that could decide between them."]}
    moved = [*comparison.better, *comparison.worse]
    return fields | {
        "change": comparison.verdict,
        "slight": bool(moved) and not large_changes(now.model_copy(update={"comparison": comparison}), moved),
        "paired": comparison.paired,
        "better": comparison.better,
        "worse": comparison.worse,
        "differences": comparison.differences,
    }


def better_earlier_release(reports: Mapping[str, ReportData], releases: Sequence[Release]) -> str | None:
    """Small losses add up, and a bad release makes the next look fine. So the latest also meets the best before it."""
    *earlier, latest = reports.values()
    start = max((place for place, each in enumerate(releases) if each.change == "not-comparable"), default=0)
    candidates = [release.label for release in releases[start:-1]]
    metric = next((name for name in _OVERALL if latest.value(name) is not None), None)
    if len(candidates) < 2 or metric is None:
        return None
    best = max(reversed(candidates), key=lambda label: reports[label].value(metric) or 0)
    if reports[best] is earlier[-1]:
        return None
    against = _against(reports[best], latest)
    return best if against["change"] == "worse" and not against["slight"] else None


def release_of(label: str, stored: Stored, before: ReportData | None) -> Release:
    report = stored.report
    return Release(
        label=label,
        file=stored.name,
        created=report.provenance.created,
        rows=report.rows,
        confidence=report.confidence,
        verdict=lead_of(report),
        metrics=report.metrics,
        findings=report.findings,
        gates=report.gates,
        **({} if before is None else _against(before, report)),
    )
