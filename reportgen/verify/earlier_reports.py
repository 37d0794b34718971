"""Holding a report of an earlier release to what today's code makes of the same data.

Its figures are compared with today's. Its findings, gates and verdict are compared with what today's rules make of
its own figures. A difference in wording, or one that a declared change explains, is listed as not rechecked. Any other
fails the report.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.analyses.comparison.decision import decided_by
from reportgen.errors import ReportError
from reportgen.pipeline import parsed_gates
from reportgen.records import Estimate, split_average
from reportgen.report.findings.rules import findings_of
from reportgen.report.gates import gates_of
from reportgen.report.report import ReportData
from reportgen.report.verdict import headline_of, verdict_of
from reportgen.settings import Options
from reportgen.verify.differences import UNCERTAINTY, Difference, Place, differences
from reportgen.verify.page_one import NUMBER, stands_for
from reportgen.verify.releases import Change, Release
from reportgen.verify.verification import NOT_RECOMPUTED, Verification
from reportgen.wording import counted, listing, printable, quote

# Sentences, and what is merely put first. They may change in any release, with nothing declared.
_WORDING = (
    "verdict/headline", "verdict/summary", "verdict/judgement", "headline", "gates/*/detail",
    "findings/*/title", "findings/*/message", "findings/*/advice", "findings/(order)",
    "glossary/*/meaning", "glossary/*/formula", "*reading/decisions", "*reading/layout", "*reading/unused",
    "notes", "not_computed",
)  # fmt: skip
_WORDING_ANYWHERE = ("undefined", "note", "notes")
_JUDGEMENTS = (
    "verdict", "gates", "findings", "headline",
    "comparison/verdict", "comparison/tested", "comparison/better", "comparison/worse",
)  # fmt: skip
_HOLDS_METRICS = ("metrics", "baseline_metrics", "baseline", "differences", "fold_spread", "glossary")
# Sums taken another way differ in their last digits, which a p-value magnifies.
_UNCERTAINTY_TOLERANCE = 1e-6
_BAND_TOLERANCE = 1e-3  # where the classes barely overlap, the calibration curve's band magnifies them far more
_ROOT_OF_ROUNDING = 1e-7  # a perfect figure's standard error, where its variance is 0 but for rounding
_AMPLE_ROWS = 10  # in every cell of every class's table
# Release 0.1.0's honest margins of these could be far narrower than today's.
_ONCE_NARROW = (
    "log_loss", "brier", "brier_skill", "calibration_slope", "calibration_intercept", "ks", "partial_auc",
    "prevalence", "selection_rate", "average_precision_weighted",
)  # fmt: skip
_MOST_NAMED = 30


def _is_wording(difference: Difference) -> bool:
    return difference.is_within(_WORDING) or difference.field in _WORDING_ANYWHERE


def _is_rounding(difference: Difference) -> bool:
    stored, today = difference.stored, difference.today
    if difference.field not in UNCERTAINTY or not (isinstance(stored, float) and isinstance(today, float)):
        return False
    if difference.is_within(["*curves/smooth_calibration"]):
        return math.isclose(stored, today, abs_tol=_BAND_TOLERANCE)
    if difference.field == "standard_error" and max(stored, today) < _ROOT_OF_ROUNDING:
        return True
    return math.isclose(stored, today, rel_tol=_UNCERTAINTY_TOLERANCE, abs_tol=_UNCERTAINTY_TOLERANCE / 1000)


def _change_of_method(method: str | None, changes: Iterable[Change]) -> Change | None:
    return next((each for each in changes if method and each.methods and re.fullmatch(each.methods, method)), None)


def _named(places: Iterable[Place]) -> str:
    """Such as "verdict (summary), findings (slice-gap and few-examples) and notes"."""
    parts: dict[str, dict[str, None]] = defaultdict(dict)
    for section, *steps in places:
        parts[section] |= {step: None for step in steps[:1] if not step.isdigit()}
    names = (f"{section} ({listing(steps, _MOST_NAMED)})" if steps else section for section, steps in parts.items())
    return printable(listing(names, _MOST_NAMED))


@dataclass
class _Sorted:
    """The differences from today, by what explains them."""

    release: Release
    changes: list[Change]
    unexplained: list[str] = field(default_factory=list)
    wording: list[Place] = field(default_factory=list)
    by_place: dict[Change, list[Place]] = field(default_factory=lambda: defaultdict(list))
    by_method: dict[Change, dict[Place, str]] = field(default_factory=lambda: defaultdict(dict))

    def _is_later_addition(self, difference: Difference) -> bool:
        if difference.stored not in (None, []):
            return False
        holder, name = ("", *difference.place)[-2:]
        if holder in _HOLDS_METRICS and split_average(name)[0] not in self.release.inventory["metrics"]:
            return True
        if holder == "findings" and name not in self.release.inventory["findings"]:
            return True
        return any(difference.is_within(change.added) for change in self.changes)

    def add(self, difference: Difference) -> None:
        if self._is_later_addition(difference) or _is_rounding(difference):
            return
        *estimate, part = difference.place
        if _is_wording(difference):
            self.wording.append(difference.place)
        elif part in UNCERTAINTY and (change := _change_of_method(difference.method, self.changes)):
            if part != "method":  # limits that are still the same are rechecked, whatever their method is called now
                self.by_method[change][tuple(estimate)] = str(difference.method)
        elif change := next((each for each in self.changes if difference.is_within(each.places)), None):
            self.by_place[change].append(difference.place)
        else:
            self.unexplained.append(str(difference))

    def not_rechecked(self) -> Iterator[str]:
        version = self.release.version
        for change, methods in self.by_method.items():
            yield (
                f"{counted(len(methods), 'interval')} and any p-value beside them, since release {version} "
                f"{change.then} (today {listing(dict.fromkeys(methods.values()), _MOST_NAMED)})"
            )
        for change, places in self.by_place.items():
            yield f"{counted(len(places), 'value')} in {_named(places)}, since release {version} {change.then}"
        if self.wording:
            yield f"the wording of {_named(self.wording)}, which is not today's: read it with care"


def _intervals_without_their_estimate(node: Any, path: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        ends = [node[key] for key in ("low", "value", "high") if isinstance(node.get(key), float)]
        if ends != sorted(ends):
            yield f"{path.strip('/')}: the report's interval leaves out its own estimate"
    if isinstance(node, dict | list):
        for step, item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _intervals_without_their_estimate(item, f"{path}/{step}")


def _has_ample_data(report: ReportData) -> bool:
    heaviest = max((result.support / result.examples for result in report.classes if result.examples), default=1)
    amounts = [result.support for result in report.classes]
    for counts in (result.counts for result in report.classes if result.counts):
        amounts += [counts.tp, counts.fp, counts.fn, counts.tn]
    return min(amounts, default=0) >= _AMPLE_ROWS * heaviest


def _margins(result: Estimate) -> tuple[float, float]:
    if result.value is None or result.low is None or result.high is None:
        return 0, 0
    return result.value - result.low, result.high - result.value


def _narrowed_limits(report: ReportData, today: ReportData, changes: list[Change]) -> Iterator[str]:
    """On ample data, a changed method cannot explain a margin much narrower than today's."""
    sets = [("metrics", report.metrics, today.metrics)]
    for old, new in zip(report.classes, today.classes, strict=False):
        sets.append((f"classes/{old.label}/metrics", old.metrics, new.metrics))
    for path, stored, fresh in sets:
        for name in (name for name in stored if name in fresh):
            change = _change_of_method(fresh[name].method, changes)
            was_narrow = name in _ONCE_NARROW or split_average(name)[0] in _ONCE_NARROW
            if change is None or (change.after == "0.1.0" and was_narrow):
                continue
            margins = zip(_margins(stored[name]), _margins(fresh[name]), strict=True)
            if any(then < change.least_margin * now - 1e-9 for then, now in margins):
                yield f"{path}/{name}: the report's interval is far narrower than the data allow"


def _states_a_main_figure(report: ReportData, summary: str) -> bool:
    """Every release so far has summed a model up by the rows that it finds, its accuracy or its ROC AUC."""
    if sum(result.support > 0 for result in report.classes) < 2:
        return True
    figures = [report.value(name) for name in ("accuracy", "roc_auc", "roc_auc_macro")]
    if report.task == "binary" and report.classes[1].counts:
        figures.append(report.classes[1].counts.tp)
    known = [figure for figure in figures if figure is not None]
    return not known or any(stands_for(text, figure) for text in re.findall(NUMBER, summary) for figure in known)


def _contradictions(report: ReportData, release: Release) -> Iterator[str]:
    """What no release has written, in whatever words. These hold however today's rules judge."""
    verdict = report.verdict
    if verdict is None:
        yield "verdict: the report has none"
        return
    if verdict.level == "sound" and any(each.severity != "note" and not each.acknowledged for each in report.findings):
        yield "verdict/level: the report is called sound in spite of its own warnings"
    leads_with_gates = "judgement" in release.inventory["Verdict"]
    if leads_with_gates and verdict.headline.startswith("Failed") == report.passed:
        yield f"verdict/headline: {quote(verdict.headline)} does not agree with the report's own gates"
    if not _states_a_main_figure(report, verdict.summary):
        yield f"verdict/summary: {quote(verdict.summary)} states none of the report's main figures"


def _judged_today(report: ReportData, today: ReportData, options: Options) -> ReportData:
    """Each step reads the report's own earlier steps, so that one changed rule does not unsettle the rest."""
    try:
        gates = gates_of(report, parsed_gates(options, report.comparison is not None), options.fail_on)
    except ReportError:  # a gate now needs something that the release did not record
        gates = today.gates
    comparison = report.comparison
    if comparison and today.comparison:
        # An assumed cut may keep the label metrics out of it today, or may have done so then.
        either = {*comparison.tested, *today.comparison.tested} & comparison.differences.keys()
        of_scores = {name for name in either if report.info(name).family != "labels"}
        if report.reading.threshold_assumed and of_scores and of_scores == set(comparison.tested):
            either = of_scores
        comparison = decided_by([name for name in report.traits.deciding if name in either], comparison, report)
    return report.having(
        findings=findings_of(report, options.ignore),
        gates=gates,
        comparison=comparison,
        verdict=verdict_of(report),
        headline=headline_of(report),
    )


def _turned_outcomes(report: ReportData, today: ReportData) -> Iterator[str]:
    passed = {gate.label: gate.passed for gate in today.gates}
    if turned := [quote(gate.label) for gate in report.gates if passed.get(gate.label, gate.passed) != gate.passed]:
        yield f"Take care: today the outcome of {listing(turned)} is not the recorded one."
    if report.comparison and today.comparison and report.comparison.verdict != today.comparison.verdict:
        yield "Take care: today the comparison with the baseline comes out differently."


def compare_earlier(
    report: ReportData,
    today: ReportData,
    release: Release,
    options: Options,
    renamed: Mapping[str, str],
    outcome: Verification,
) -> None:
    def written(subject: ReportData) -> dict[str, Any]:
        return {name: value for name, value in release.as_written(subject).items() if name not in NOT_RECOMPUTED}

    stored, found = written(report), _Sorted(release, release.changes_to(report))
    for place in release.later_content(report):
        if place.partition("/")[0] not in NOT_RECOMPUTED:
            found.unexplained.append(f"{place}: release {release.version} wrote no such field")
    for difference in differences(stored, written(today), renamed):
        if not difference.is_within(_JUDGEMENTS):
            found.add(difference)
    found.unexplained += _intervals_without_their_estimate(stored)
    outcome.rechecked.append("every count, figure, interval, p-value and curve that is not listed below")

    if found.unexplained:
        outcome.not_rechecked.append("the findings, the gates and the verdict, since the figures beneath them differ")
        columns = "; ".join(f"{role} {names}" for role, names in today.reading.columns.items())
        outcome.remarks.append(
            f"If neither the report nor the data was changed, release {release.version} may have misread the file. "
            f"Today it is read as: {columns}. {' '.join(today.reading.notes)}"
        )
    else:
        if found.by_method and _has_ample_data(report):
            found.unexplained += _narrowed_limits(report, today, found.changes)
            outcome.rechecked.append("that the main intervals are not far narrower than today's")
        found.unexplained += _contradictions(report, release)
        for difference in differences(stored, written(_judged_today(report, today, options)), {}):
            found.add(difference)
        outcome.rechecked.append("that the findings, the gates and the verdict follow from the report's figures")

    outcome.differences += found.unexplained
    outcome.not_rechecked += found.not_rechecked()
    outcome.is_partial = bool(found.by_method or found.by_place)
    outcome.remarks += _turned_outcomes(report, today)
