"""The short summary that the command line prints."""

import textwrap

from reportgen.render import figures
from reportgen.render.phrases import COMPARISON_WORDS, STANDING_WORDS
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Finding, Gate, ReportData
from reportgen.wording import counted, printable, quote, share, shorten

_WIDTH = 100
_LISTED_MODELS = 15


def _wrapped(text: str, first: str = "  ", rest: str = "  ") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def aligned(rows: list[list[str]], left: int = 1) -> list[str]:
    """Rows as columns of text; the first `left` are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [*map(str.ljust, row[:left], widths[:left]), *map(str.rjust, row[left:], widths[left:])]
        lines.append(f"  {'   '.join(cells)}".rstrip())
    return lines


def _paragraphs(*blocks: list[str]) -> list[str]:
    """The blocks that have lines, with an empty line between them."""
    lines = [line for block in blocks if block for line in ("", *block)]
    return lines[1:]


def report_summary(report: ReportData) -> list[str]:
    findings = map(_finding, report.findings)
    gates = [line for gate in report.gates for line in _gate(gate)]
    return _paragraphs(_reading(report), _verdict(report), *findings, _headline_metrics(report), gates)


def _reading(report: ReportData) -> list[str]:
    reading = report.reading
    lines = [printable(f"{report.name}: {counted(report.rows, 'row')}, {report.task}")]
    columns = "; ".join(f"{role} {names}" for role, names in reading.columns.items())
    lines += _wrapped(f"Layout: {reading.layout}. Columns: {columns}.")
    for sentence in (" ".join(reading.decisions), *reading.notes, *report.not_computed):
        lines += _wrapped(sentence)
    return lines


def _verdict(report: ReportData) -> list[str]:
    lines = []
    if report.verdict:
        lines += [f"{report.verdict.headline}.", *_wrapped(report.verdict.summary)]
    if comparison := report.comparison:
        pairing = "paired" if comparison.paired else "unpaired"
        words = COMPARISON_WORDS[comparison.verdict]
        lines += _wrapped(f"{words} the baseline {quote(comparison.baseline)} ({pairing}).")
    return lines


def _finding(finding: Finding) -> list[str]:
    status = f"{finding.code}, acknowledged" if finding.acknowledged else finding.code
    title = _wrapped(f"{finding.title} [{status}]", f"  {finding.severity.upper()}: ", "    ")
    return title + _wrapped(f"{finding.message} {finding.advice}", "    ", "    ")


def _headline_metrics(report: ReportData) -> list[str]:
    headings = ["", "", f"{share(report.confidence)} interval", "trivial"]
    if report.comparison:
        headings.append("change")
    rows = [headings]
    for name in report.headline:
        info, result = report.info(name), report.metrics[name]
        row = [
            info.title,
            figures.value_of(result, info),
            figures.interval(result, info),
            figures.figure(result.trivial, info),
        ]
        if report.comparison:
            row.append(figures.change(report.comparison.differences.get(name), info))
        rows.append(row)
    return aligned(rows)


def _gate(gate: Gate) -> list[str]:
    outcome = "PASSED" if gate.passed else "FAILED"
    return _wrapped(f"{gate.label}. {gate.detail}", f"  {outcome}  ", " " * 10)


def leaderboard_summary(board: Leaderboard) -> list[str]:
    unranked = [f"Not ranked: {entry.label}. {entry.unranked}" for entry in board.models if entry.unranked]
    return _ranking(board) + unranked


def _ranking(board: Leaderboard) -> list[str]:
    if not board.rank_by:
        return []
    info = board.info(board.rank_by)
    rows = [["", "", info.title, f"{share(board.confidence)} interval", ""]]
    for entry in board.ranked[:_LISTED_MODELS]:
        result, name = entry.metrics[board.rank_by], printable(shorten(entry.label, 40))
        shown = figures.value_of(result, info), figures.interval(result, info)
        rows.append([str(entry.rank), name, *shown, _standing(entry)])
    lines = [*_wrapped(f"Ranked by {info.spoken()}. {board.rank_reason}", "", ""), *aligned(rows, left=2)]
    if others := board.ranked[_LISTED_MODELS:]:
        lines.append(f"  and {len(others):,} more")
    return lines


def _standing(entry: Entry) -> str:
    words = STANDING_WORDS[entry.standing or "untested"]
    return words if all(gate.passed for gate in entry.gates) else f"{words}, gate failed"
