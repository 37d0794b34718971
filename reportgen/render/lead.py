"""What a document says first, in every format. A failure leads, and is never shown as anything but red."""

from dataclasses import dataclass
from typing import Literal

from reportgen.errors import ReportError
from reportgen.render import figures
from reportgen.render.selection import direction, failed_gates, headline_direction
from reportgen.report.findings.baseline import compared_metrics
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Comparison, ReportData
from reportgen.report.verdict import against_baseline, lead_of
from reportgen.wording import counted, listing, quote, share, shorten

Tone = Literal["sound", "caution", "unsound"]
_RESTATE_ROC_AUC = ("gini", "ks")  # on a wider scale, so they would always seem to have moved more
_LARGE_SHIFT = 0.1  # in observed over expected


@dataclass(frozen=True)
class Lead:
    """Whole sentences, in the order in which they are shown."""

    tone: Tone  # green, amber or red
    headline: str
    displaced: list[str]  # what would have been the headline, had nothing come before it; and a regression's size
    summary: str


def report_lead(report: ReportData) -> Lead:
    if report.verdict is None:
        raise ReportError("This report holds no verdict, so it was edited. Build it again from the predictions.")
    verdict = lead_of(report)
    displaced = []
    if report.comparison and not report.passed:
        displaced.append(f"{against_baseline(report, report.comparison)}.")
    summary = verdict.summary
    if report.comparison and report.comparison.worse:
        displaced += _largest_changes(report, report.comparison)
    elif report.comparison:
        summary = " ".join([summary, *_largest_changes(report, report.comparison)])
    if verdict.judgement:
        displaced.append(f"{verdict.judgement}.")
    tone = verdict.level if report.passed else "unsound"
    return Lead(tone, f"{verdict.headline}.", displaced, summary)


def _change(report: ReportData, comparison: Comparison, name: str) -> str:
    info, difference = report.info(name), comparison.differences[name]
    before, now = comparison.baseline_metrics[name], compared_metrics(report)[name]
    size = figures.change(difference, info)
    if interval := figures.change_interval(difference, info):
        size += f", {share(report.confidence)} interval {interval}"
    subject = info.spoken()
    if info.family == "labels" and report.reading.threshold_assumed:
        subject += " at the assumed cut"
    if comparison.common_rows:
        subject += " on the common rows"
    return f"{subject}, from {figures.value_of(before, info)} to {figures.value_of(now, info)} ({size})"


def _by_size(report: ReportData, comparison: Comparison) -> list[str]:
    """The metrics that moved, headline figures first. Only shares have a scale in common, so a loss comes later."""
    moves = {
        name: abs(difference.value)
        for name in (*report.headline, *comparison.tested)
        if name not in _RESTATE_ROC_AUC and (difference := comparison.differences.get(name)) and difference.value
    }

    def rank(name: str) -> tuple[bool, bool, float]:
        shifts_the_risks = name == "oe_ratio" and moves[name] >= _LARGE_SHIFT
        is_comparable = report.info(name).highest == 1 or shifts_the_risks
        return name not in report.headline, not is_comparable, -round(moves[name], 12)

    return sorted(moves, key=rank)


def _largest_changes(report: ReportData, comparison: Comparison) -> list[str]:
    """A larger gain must not hide a loss."""
    by_size = _by_size(report, comparison)
    if not by_size:
        return []
    sentences = [f"The largest change is in {_change(report, comparison, by_size[0])}."]
    if comparison.tested and comparison.verdict == "indistinguishable" and direction(report, by_size[0]):
        tested = counted(len(comparison.tested), "metric")
        sentences.append(f"That interval stands alone, and the verdict tests {tested} together.")
    losses = [name for name in by_size if name in comparison.worse or headline_direction(report, name) == "worse"]
    if losses and losses[0] != by_size[0]:
        sentences.append(f"The largest clear loss is in {_change(report, comparison, losses[0])}.")
    return sentences


def leaderboard_lead(board: Leaderboard) -> Lead:
    failures = _failures_of_others(board)
    if not board.ranked or board.rank_by is None:
        return Lead("unsound", "No model could be ranked.", failures, "")
    leader, info = board.ranked[0], board.info(board.rank_by)
    failures = _failures_of_leader(leader) + failures
    value = figures.value_of(leader.metrics[board.rank_by], info)
    headline, *displaced = [*failures, f"{quote(leader.label)} leads, with {info.spoken()} {value}."]

    has_warning = any(finding.severity == "warning" for finding in leader.findings)
    some_set_aside = len(board.ranked) < len(board.models)
    tone: Tone = "sound"
    if failures:
        tone = "unsound"
    elif has_warning or some_set_aside:
        tone = "caution"
    summary = " ".join(filter(None, (_margin(board.ranked), _best_that_passes(board.ranked))))
    return Lead(tone, headline, displaced, summary)


def _failures_of_leader(leader: Entry) -> list[str]:
    sentences = []
    subject = f"The leader, {quote(leader.label)},"
    if failed := failed_gates(leader):
        gates = listing((shorten(gate.label, 40) for gate in failed), 3)
        which = "its gate" if len(leader.gates) == 1 else f"{len(failed)} of {len(leader.gates)} gates"
        sentences.append(f"{subject} failed {which}: {gates}.")
        subject = "It also"
    critical = [finding for finding in leader.findings if finding.severity == "critical"]
    if critical:
        findings = "a critical finding" if len(critical) == 1 else f"{len(critical)} critical findings"
        sentences.append(f"{subject} has {findings}.")
        sentences += [f"{finding.title}." for finding in critical]
    return sentences


def _failures_of_others(board: Leaderboard) -> list[str]:
    leader = board.ranked[0] if board.ranked else None
    without_report = [entry for entry in board.models if entry.error]
    failing = [entry for entry in board.models if entry is not leader and failed_gates(entry)]
    sentences = []
    if without_report:
        sentences.append(f"No report could be made for {_names(without_report)}.")
    leader_failed = leader is not None and bool(failed_gates(leader))
    if leader_failed and len(failing) == len(board.models) - 1 > 1:
        sentences.append("Every other model failed a gate too.")
    elif leader_failed and failing:
        sentences.append(f"{_names(failing)} failed a gate too.")
    elif failing:
        sentences.append(f"{_names(failing)} failed a gate.")
    return sentences


def _margin(ranked: list[Entry]) -> str:
    followers = ranked[1:]
    if level := [entry for entry in followers if entry.standing == "indistinguishable"]:
        return f"On this data {_names(level)} cannot be told apart from it."
    if followers and all(entry.standing == "behind" for entry in followers):
        return "It beats every other ranked model by more than chance explains."
    return ""


def _best_that_passes(ranked: list[Entry]) -> str:
    if not failed_gates(ranked[0]):
        return ""
    for entry in ranked:
        if not failed_gates(entry):
            return f"The best model that passes every gate is {quote(entry.label)}, at rank {entry.rank}."
    return ""


def _names(entries: list[Entry]) -> str:
    return listing((quote(entry.label) for entry in entries), 4)
