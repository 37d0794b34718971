"""Verifying a report of an earlier release.

Its counts and estimates must be those that the data gives. Its findings, gates and verdict must follow from its own
figures, since some limits beneath them came from methods that have since changed.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from reportgen.builder.judging import parsed_gates
from reportgen.options import Options
from reportgen.report.findings import RULES, findings_of
from reportgen.report.gates import gates_of
from reportgen.report.records import Finding, ReportData, split_average
from reportgen.report.verdict import headline_of, judgement_of, summary_of
from reportgen.stats.compare.comparison import beyond_chance, verdict_on
from reportgen.stats.compare.unpaired import p_from_limits
from reportgen.verify.releases import Release
from reportgen.verify.trees import Place, TreeComparison, figures_of
from reportgen.verify.verification import Verification
from reportgen.wording import counted, listing, quote

_WORDING = {"undefined", "note", "notes", "decisions", "not_computed", "glossary", "columns", "layout"}
_JUDGEMENTS = {"findings", "gates", "verdict", "headline", "better", "worse"}
_UNCERTAINTY = {"low", "high", "method", "standard_error", "p_value"}
_OF_METRICS = ("metrics", "baseline_metrics", "baseline", "differences", "fold_spread")
# Sums taken another way differ in their last digits, which a p-value magnifies.
_UNCERTAINTY_TOLERANCE = 1e-6


@dataclass(kw_only=True)
class _AcrossVersions(TreeComparison):
    release: Release
    weighted: bool
    rechecked: int = 0
    not_rechecked: Counter[str] = field(default_factory=Counter)  # intervals, by their method

    def changes_in_object(self, stored: dict[str, Any], fresh: dict[str, Any], place: Place) -> Iterator[str]:
        if place and place[-1] in _OF_METRICS and all(isinstance(each, dict) for each in stored.values()):
            fresh = {name: each for name, each in fresh.items() if name in stored or self._had(name, place[-1])}
            yield from super().changes_in_object(stored, fresh, place)
            return
        if place == ("curves", "calibration"):  # its keys are the user's labels
            yield from super().changes_in_object(stored, fresh, place)
            return
        skipped = _WORDING | _JUDGEMENTS | self.release.later_fields | _UNCERTAINTY
        if fresh.get("repeated_subjects"):  # which it took for repeated ids
            skipped |= {"repeated_ids"}
        old, new = ({key: value for key, value in each.items() if key not in skipped} for each in (stored, fresh))
        yield from super().changes_in_object(old, new, place)
        if uncertainty := self._uncertainty_to_recheck(stored, fresh):
            old, new = ({key: each.get(key) for key in uncertainty} for each in (stored, fresh))
            yield from TreeComparison(tolerance=_UNCERTAINTY_TOLERANCE).changes(old, new, place)

    def _had(self, name: str, among: str) -> bool:
        metric = split_average(name)[0]
        return metric in self.release.metrics and not (among == "differences" and metric in self.release.partly_paired)

    def _uncertainty_to_recheck(self, stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
        keys = [key for key in stored if key in _UNCERTAINTY]
        if "method" in stored:
            is_unchanged, method = fresh.get("method") in self.release.unchanged_methods, stored["method"]
        else:  # a calibration bin, or a group's test
            is_unchanged, method = "p_value" in stored or not self.weighted, "wilson"
        if is_unchanged:
            self.rechecked += "low" in keys
            return [key for key in keys if key != "standard_error" or stored[key] is not None]
        if stored.get("low") is not None:
            self.not_rechecked[method] += 1
        return []


def _later_content(record: BaseModel, release: Release, place: str) -> Iterator[str]:
    """Fields that the release did not have. They bear on the findings, so they must hold their defaults."""
    for name, declared in type(record).model_fields.items():
        value = getattr(record, name)
        if name in release.later_fields and value != declared.default:
            yield f"{place}{name}: release {release.version} wrote no such field"
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, BaseModel):
                yield from _later_content(item, release, f"{place}{name}/")


def _outline(finding: Finding, severity: str) -> str:
    return f"{severity}, acknowledged" if finding.acknowledged else severity


def _comparison_verdict(report: ReportData) -> dict[str, Any]:
    """What the report's own differences decide."""
    comparison, p_values = report.comparison, {}
    assert comparison is not None
    for name in comparison.tested:
        found = comparison.differences[name]
        if comparison.paired:
            p_values[name] = 1 if found.p_value is None else found.p_value
        else:
            p_values[name] = p_from_limits(found.value or 0, found.low or 0, found.high or 0, report.confidence)
    better, worse = beyond_chance(p_values, comparison.differences, report)
    return {"verdict": verdict_on(better, worse), "better": better, "worse": worse}


def _judgement_changes(report: ReportData, release: Release, options: Options) -> Iterator[str]:
    severities = {rule.code: rule.severity for rule in RULES}  # before any was softened to a note
    due = [finding for finding in findings_of(report, options.ignore) if finding.code in release.findings]
    level, headline = judgement_of(report)
    gates = gates_of(report, parsed_gates(options, report.comparison is not None), options.fail_on)
    stored = report.model_dump(include={"verdict", "gates", "headline"})
    stored["findings"] = {finding.code: _outline(finding, finding.severity) for finding in report.findings}
    expected = {
        "verdict": {"level": level, "headline": headline, "summary": summary_of(report)},
        "gates": [gate.model_dump() for gate in gates],
        "headline": headline_of(report),
        "findings": {finding.code: _outline(finding, severities[finding.code]) for finding in due},
    }
    if report.comparison:
        expected["comparison"] = _comparison_verdict(report)
        stored["comparison"] = report.comparison.model_dump(include={"verdict", "better", "worse"})
    yield from TreeComparison().changes(stored, expected, ())


def compare_across_versions(
    report: ReportData, fresh: ReportData, release: Release, options: Options, outcome: Verification
) -> None:
    comparison = _AcrossVersions(release=release, weighted=report.effective_rows is not None)
    changed = [*_later_content(report, release, ""), *comparison.changes(figures_of(report), figures_of(fresh), ())]
    outcome.differences += changed
    outcome.rechecked.append("every count, point estimate and curve")
    outcome.rechecked.append(f"{counted(comparison.rechecked, 'interval')} whose method is unchanged, with any p-value")
    if changed:
        outcome.not_rechecked.append("the findings, the gates and the verdict, since the figures beneath them differ")
        columns = "; ".join(f"{role} {names}" for role, names in fresh.reading.columns.items())
        outcome.remarks.append(
            f"If neither the report nor the data was changed, release {release.version} may have misread the file. "
            f"Today it is read as: {columns}. {' '.join(fresh.reading.notes)}"
        )
    else:
        outcome.differences += _judgement_changes(report, release, options)
        outcome.rechecked.append("that the findings, the gates and the verdict follow from the report's figures")
    if comparison.not_rechecked:
        methods = listing((method or "none" for method, _ in comparison.not_rechecked.most_common()), 20)
        outcome.not_rechecked.append(
            f"{counted(comparison.not_rechecked.total(), 'interval')} and any p-value beside them, which release "
            f"{release.version} simulated or computed another way ({methods})"
        )
    outcome.not_rechecked.append("the wording of findings and notes")
    passed = {gate.label: gate.passed for gate in fresh.gates}
    if turned := [quote(gate.label) for gate in report.gates if passed.get(gate.label, gate.passed) != gate.passed]:
        outcome.remarks.append(f"Take care: today the outcome of {listing(turned)} is not the recorded one.")
