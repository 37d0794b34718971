"""A history in words and rows: what all of its formats share."""

from itertools import pairwise
from typing import Any

from reportgen.records import Estimate, Finding
from reportgen.render import figures, phrases, terminal
from reportgen.render.lead import Lead, Tone
from reportgen.report.history import History, Release
from reportgen.wording import counted, listing, printable, quote, share, shorten

_LISTED = 15
_TERMINAL_COLUMNS = 3
_CHANGE_WORDS = {
    None: "first",
    "better": "better",
    "worse": "worse",
    "mixed": "mixed",
    "indistinguishable": "no clear change",
    "not-comparable": "not compared",
}
_VERBS = {
    "better": "is better than",
    "worse": "is worse than",
    "mixed": "is better in some ways, and worse in others, than",
    "indistinguishable": "cannot be told apart from",
    "not-comparable": "cannot be compared with",
}


def change_words(release: Release) -> str:
    if release.test_data == "changed":
        return "other test data"
    return (
        f"slightly {release.change}" if release.slight and release.change != "mixed" else _CHANGE_WORDS[release.change]
    )


def steps(history: History) -> list[tuple[Release, Release]]:
    """Each release after the one before it, newest first."""
    return list(pairwise(history.releases))[::-1]


def _comparison(before: Release, release: Release) -> str:
    now, then = quote(release.label), quote(before.label)
    if release.test_data == "changed":
        return f"{now} was tested on other data than {then}, so the two cannot be compared."
    if release.slight:
        return f"{now} differs from {then} by too little to matter."
    return f"{now} {_VERBS[release.change or 'not-comparable']} {then}."


def _moves(history: History, before: Release, release: Release, names: list[str]) -> str:
    def move(name: str) -> str:
        info = history.info(name)
        values = (figures.value_of(each.metrics.get(name), info) for each in (before, release))
        return f"{info.spoken()} from {' to '.join(values)}"

    return listing(map(move, names))


def step_details(history: History, before: Release, release: Release) -> list[str]:
    sentences = []
    if release.data_changes:
        sentences.append(f"The test data changed: {listing(release.data_changes)}.")
        sentences.append("A difference in the figures may be the data's.")
    for words, names in (("Worse", release.worse), ("Better", release.better)):
        if names:
            sentences.append(f"{words} beyond chance: {_moves(history, before, release, names)}.")
    if release.change == "indistinguishable":
        sentences.append("No tested metric moved by more than chance explains.")
    return sentences + release.notes


def finding_changes(before: Release, release: Release) -> list[tuple[str, Finding]]:
    came = [("New", finding) for finding in release.findings if finding.code in release.new_findings]
    return came + [("Gone", finding) for finding in before.findings if finding.code in release.gone_findings]


def history_notes(history: History) -> list[str]:
    """How to read the table of releases."""
    levels = sorted({release.confidence for release in history.releases})
    order = "their versions" if history.ordered_by == "version" else "the times at which their reports were built"
    notes = [f"Releases are in the order of {order}.", f"Intervals are at {listing(map(share, levels), last='or')}."]
    compared = [release for release in history.releases if release.differences]
    if not all(release.paired for release in compared):
        notes.append("Stored reports hold no rows, so a comparison is unpaired and can miss a small change.")
    if any(release.test_data == "alike" for release in compared):
        notes.append("Where the rows and classes are as many as before, the test data is taken to be the same.")
    return notes


def _failure(release: Release) -> list[str]:
    if release.failed_gates:
        return [f"The latest release, {quote(release.label)}, {phrases.gate_failure(release.gates)}."]
    if critical := [finding.title for finding in release.findings if finding.severity == "critical"]:
        findings = "a critical finding" if len(critical) == 1 else f"{len(critical)} critical findings"
        return [f"The latest release, {quote(release.label)}, has {findings}.", *(f"{title}." for title in critical)]
    return []


def _tone(release: Release) -> Tone:
    if _failure(release) or (release.change == "worse" and not release.slight):
        return "unsound"
    is_open = release.change == "not-comparable" or (release.change == "mixed" and not release.slight)
    return "caution" if is_open or release.behind or release.verdict.level != "sound" else "sound"


def history_lead(history: History) -> Lead:
    """Of the latest release: a failure, else how it compares with the one before."""
    latest = history.releases[-1]
    if len(history.releases) == 1:
        comparison, details = f"{quote(latest.label)} is the only release so far.", []
    else:
        comparison, details = _comparison(*history.releases[-2:]), step_details(history, *history.releases[-2:])
    headline, *displaced = [*_failure(latest), comparison]
    if latest.behind:
        displaced.append(f"It is worse than {quote(latest.behind)}, the best release on this test data.")
    if warnings := [finding for finding in latest.findings if finding.severity == "warning"]:
        details.append(f"Its report has {counted(len(warnings), 'warning')}.")
    return Lead(_tone(latest), headline, displaced, " ".join(details))


def history_rows(history: History) -> list[dict[str, Any]]:
    rows = []
    for release in history.releases:
        row: dict[str, Any] = {"release": release.label, "created": release.created, "rows": release.rows}
        row |= {"change": release.change, "test_data": release.test_data}
        for name in dict.fromkeys([*history.columns, *history.shown_metrics]):
            result = release.metrics.get(name, Estimate())
            row |= {name: result.value, f"{name}_low": result.low, f"{name}_high": result.high}
        row["findings"] = " ".join(finding.code for finding in release.findings)
        row["gates_passed"] = release.passed if release.gates else None
        rows.append(row | {"failed_gates": "; ".join(gate.label for gate in release.failed_gates)})
    return rows


def history_summary(history: History) -> list[str]:
    latest = history.releases[-1]
    cited = [*latest.worse, *latest.better]
    names = list(dict.fromkeys([*cited, *history.columns]))[: max(_TERMINAL_COLUMNS, len(cited))]
    rows = [["", "", *(history.info(name).title for name in names)]]
    for release in history.releases[-_LISTED:]:
        values = (figures.value_of(release.metrics.get(name), history.info(name)) for name in names)
        rows.append([printable(shorten(release.label, 30)), change_words(release), *values])
    earlier = history.releases[:-_LISTED]
    omitted = [f"  after {counted(len(earlier), 'earlier release')}"] if earlier else []
    return [*terminal.lead_lines(history_lead(history)), "", *terminal.aligned(rows, left=2), *omitted]
