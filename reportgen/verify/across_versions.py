"""Verifying a report of an earlier release.

Its counts and estimates must be those that the data gives. Its findings, gates and verdict must follow from its own
figures, since some limits beneath them came from methods that have since changed.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reportgen.builder.judging import parsed_gates
from reportgen.options import Options
from reportgen.report.findings import RULES, findings_of
from reportgen.report.gates import gates_of
from reportgen.report.records import Estimate, Finding, ReportData, Verdict, split_average
from reportgen.report.verdict import headline_of, judgement_of, summary_of, verdict_of
from reportgen.stats.compare.comparison import DECIDING, decided_by
from reportgen.verify.releases import Release
from reportgen.verify.trees import NOT_RECOMPUTED, Place, TreeComparison
from reportgen.verify.verification import Verification
from reportgen.wording import counted, listing, quote

_ABOUT_READING = {"decisions", "columns", "layout", "unused"}
_WORDING = {"undefined", "note", "notes", "not_computed", "meaning", "formula", *_ABOUT_READING}
_JUDGEMENTS = {"findings", "gates", "verdict", "headline", "tested", "better", "worse"}
_UNCERTAINTY = {"low", "high", "method", "standard_error", "p_value"}
_OF_METRICS = ("metrics", "baseline_metrics", "baseline", "differences", "fold_spread", "glossary")
# Sums taken another way differ in their last digits, which a p-value magnifies.
_UNCERTAINTY_TOLERANCE = 1e-6
_AMPLE_ROWS = 10  # in every cell of every class's table
_LEAST_SHARE_OF_MARGIN = 0.5


@dataclass(kw_only=True)
class _AcrossVersions(TreeComparison):
    release: Release
    weighted: bool
    took_subjects_for_ids: bool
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
        skipped = _WORDING | _JUDGEMENTS | _UNCERTAINTY
        if self.took_subjects_for_ids:
            skipped |= {"repeated_ids"}
        old, new = ({key: value for key, value in each.items() if key not in skipped} for each in (stored, fresh))
        yield from super().changes_in_object(old, new, place)
        ends = [stored[key] for key in ("low", "value", "high") if stored.get(key) is not None]
        if ends != sorted(ends):
            yield f"{'/'.join(place)}: the report's interval leaves out its own estimate"
        if uncertainty := self._uncertainty_to_recheck(stored, fresh):
            old, new = ({key: each.get(key) for key in uncertainty} for each in (stored, fresh))
            yield from TreeComparison(tolerance=_UNCERTAINTY_TOLERANCE).changes(old, new, place)

    def _had(self, name: str, among: str) -> bool:
        metric = split_average(name)[0]
        may_be_absent = among == "differences" and metric in self.release.partly_paired
        return metric in self.release.inventory["metrics"] and not may_be_absent

    def _uncertainty_to_recheck(self, stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
        keys = [key for key in stored if key in _UNCERTAINTY]
        if self.release.unchanged_methods is None:
            is_unchanged, method = True, stored.get("method", "")
        elif "method" in stored:
            is_unchanged, method = fresh.get("method") in self.release.unchanged_methods, stored["method"]
        else:  # a calibration bin, or a group's test
            is_unchanged, method = "p_value" in stored or not self.weighted, "wilson"
        if is_unchanged:
            self.rechecked += "low" in keys
            return [key for key in keys if key != "standard_error" or stored[key] is not None]
        if stored.get("low") is not None:
            self.not_rechecked[method] += 1
        return []


def _outline(finding: Finding) -> str:
    return f"{finding.severity}, acknowledged" if finding.acknowledged else finding.severity


def _margins(result: Estimate) -> tuple[float, float]:
    if result.value is None or result.low is None or result.high is None:
        return 0, 0
    return result.value - result.low, result.high - result.value


def _has_ample_data(report: ReportData) -> bool:
    heaviest = max((result.support / result.examples for result in report.classes if result.examples), default=1)
    amounts = [result.support for result in report.classes]
    for counts in (result.counts for result in report.classes if result.counts):
        amounts += [counts.tp, counts.fp, counts.fn, counts.tn]
    return min(amounts) >= _AMPLE_ROWS * heaviest


def _narrowed_limits(report: ReportData, fresh: ReportData, release: Release) -> Iterator[str]:
    """On ample data, a changed method cannot explain a margin much narrower than today's."""
    sets = [("metrics", report.metrics, fresh.metrics)]
    for old, new in zip(report.classes, fresh.classes, strict=True):
        sets.append((f"classes/{old.label}/metrics", old.metrics, new.metrics))
    for place, stored, today in sets:
        for name in (name for name in stored if split_average(name)[0] not in release.unlike_today):
            margins = zip(_margins(stored[name]), _margins(today[name]), strict=True)
            if any(then < _LEAST_SHARE_OF_MARGIN * now - 1e-9 for then, now in margins):
                yield f"{place}/{name}: the report's interval is far narrower than the data allow"


def _verdict_due(report: ReportData, release: Release) -> dict[str, Any]:
    if release.weighs_size:
        verdict = verdict_of(report)
    else:
        level, headline = judgement_of(report)
        verdict = Verdict(level=level, headline=headline, summary=summary_of(report))
    return verdict.model_dump() | {"summary": release.worded_summary(verdict)}


def _findings_due(report: ReportData, release: Release, options: Options) -> list[Finding]:
    due = [found for found in findings_of(report, options.ignore) if found.code in release.inventory["findings"]]
    if release.weighs_size:
        return due
    severities = {rule.code: rule.severity for rule in RULES}
    return [found.model_copy(update={"severity": severities[found.code]}) for found in due]


def _judgement_changes(report: ReportData, fresh: ReportData, release: Release, options: Options) -> Iterator[str]:
    gates = gates_of(report, parsed_gates(options, report.comparison is not None), options.fail_on)
    stored = report.model_dump(include={"verdict", "headline"})
    stored["gates"] = [release.worded_gate(gate) for gate in report.gates]
    stored["findings"] = {finding.code: _outline(finding) for finding in report.findings}
    expected = {
        "verdict": _verdict_due(report, release),
        "gates": [release.worded_gate(gate) for gate in gates],
        "headline": headline_of(report),
        "findings": {finding.code: _outline(finding) for finding in _findings_due(report, release, options)},
    }
    if report.comparison and fresh.comparison:
        decision = {"verdict", "tested", "better", "worse"}
        # Today an assumed cut may keep the label metrics out of it.
        tested = [
            name for name in DECIDING[report.task] if name in (*report.comparison.tested, *fresh.comparison.tested)
        ]
        stored["comparison"] = report.comparison.model_dump(include=decision)
        decided = decided_by(tested, report.comparison, report)
        expected["comparison"] = decided.model_dump(include=decision)
    yield from TreeComparison().changes(stored, expected, ())


def _figures(report: ReportData, release: Release) -> dict[str, Any]:
    return {name: value for name, value in release.as_written(report).items() if name not in NOT_RECOMPUTED}


def _reworded(report: ReportData, release: Release, options: Options) -> list[str]:
    """The codes of the findings that today's rules put in other words."""
    due = _findings_due(report, release, options)
    return [finding.code for finding in report.findings if finding not in due]


def compare_across_versions(
    report: ReportData, fresh: ReportData, release: Release, options: Options, outcome: Verification
) -> None:
    comparison = _AcrossVersions(
        release=release,
        weighted=report.effective_rows is not None,
        took_subjects_for_ids=bool(fresh.reading.repeated_subjects)
        and "repeated_subjects" not in release.inventory["Reading"],
    )
    later = (place for place in release.later_content(report) if place.partition("/")[0] not in NOT_RECOMPUTED)
    changed = [f"{place}: release {release.version} wrote no such field" for place in later]
    changed += comparison.changes(_figures(report, release), _figures(fresh, release), ())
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
        if comparison.not_rechecked and _has_ample_data(report):
            outcome.differences += _narrowed_limits(report, fresh, release)
            outcome.rechecked.append("that the main intervals are not far narrower than today's")
        outcome.differences += _judgement_changes(report, fresh, release, options)
        outcome.rechecked.append("that the findings, the gates and the verdict follow from the report's figures")
    if comparison.not_rechecked:
        methods = listing((method or "none" for method, _ in comparison.not_rechecked.most_common()), 20)
        outcome.not_rechecked.append(
            f"{counted(comparison.not_rechecked.total(), 'interval')} and any p-value beside them, which release "
            f"{release.version} simulated or computed another way ({methods})"
        )
    if not changed and (codes := _reworded(report, release, options)):
        outcome.not_rechecked.append(f"the wording of {listing(codes, 30)}, which is not today's: read it with care")
    outcome.not_rechecked.append("the wording of notes")
    passed = {gate.label: gate.passed for gate in fresh.gates}
    if turned := [quote(gate.label) for gate in report.gates if passed.get(gate.label, gate.passed) != gate.passed]:
        outcome.remarks.append(f"Take care: today the outcome of {listing(turned)} is not the recorded one.")
    if report.comparison and fresh.comparison and report.comparison.verdict != fresh.comparison.verdict:
        outcome.remarks.append("Take care: today the comparison with the baseline comes out differently.")
