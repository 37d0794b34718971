"""The short summary that the command line prints."""

import textwrap

from reportgen.render import figures
from reportgen.report.leaderboard import Leaderboard
from reportgen.report.records import ReportData
from reportgen.wording import counted, printable, quote, share, shorten

COMPARISON_WORDS = {
    "better": "Better than",
    "worse": "Worse than",
    "mixed": "Better in some ways and worse in others than",
    "indistinguishable": "On this data it cannot be told apart from",
}
STANDING_WORDS = {
    "leader": "leader",
    "indistinguishable": "cannot be told apart",
    "behind": "behind",
    "untested": "not tested",
}


def _wrapped(text: str, first: str = "  ", rest: str = "  ") -> list[str]:
    return textwrap.wrap(
        printable(text),
        100,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def aligned(rows: list[list[str]], left: int = 1) -> list[str]:
    """Rows as columns of text; the first `left` are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (
        [c.ljust(w) if i < left else c.rjust(w) for i, (c, w) in enumerate(zip(row, widths, strict=True))]
        for row in rows
    )
    return [f"  {'   '.join(row)}".rstrip() for row in cells]


def summary(report: ReportData) -> str:
    reading, comparison = report.reading, report.comparison
    lines = [printable(f"{report.name}: {counted(report.rows, 'row')}, {report.task}")]
    columns = "; ".join(f"{role} {names}" for role, names in reading.columns.items())
    lines += _wrapped(f"Layout: {reading.layout}. Columns: {columns}.")
    for sentence in (" ".join(reading.decisions), *reading.notes, *report.not_computed):
        lines += _wrapped(sentence)
    if report.verdict:
        lines += ["", f"{report.verdict.headline}.", *_wrapped(report.verdict.summary)]
    if comparison:
        pairing = "paired" if comparison.paired else "unpaired"
        lines += _wrapped(
            f"{COMPARISON_WORDS[comparison.verdict]} the baseline {quote(comparison.baseline)} ({pairing})."
        )
    for finding in report.findings:
        status = f"{finding.code}, acknowledged" if finding.acknowledged else finding.code
        lines += ["", *_wrapped(f"{finding.title} [{status}]", f"  {finding.severity.upper()}: ", "    ")]
        lines += _wrapped(f"{finding.message} {finding.advice}", "    ", "    ")

    rows = [["", "", f"{share(report.confidence)} interval", "trivial", *(["change"] if comparison else [])]]
    for name in report.headline:
        info, result = report.info(name), report.metrics[name]
        row = [
            info.title,
            figures.value_of(result, info),
            figures.interval(result, info),
            figures.figure(result.trivial, info),
        ]
        rows.append([*row, *([figures.change(comparison.differences.get(name), info)] if comparison else [])])
    lines += ["", *aligned(rows)]
    lines += [""] * bool(report.gates)
    for gate in report.gates:
        lines += _wrapped(f"{gate.label}. {gate.detail}", f"  {'PASSED' if gate.passed else 'FAILED'}  ", " " * 10)
    return "\n".join(lines)


def leaderboard_summary(board: Leaderboard, most: int = 15) -> list[str]:
    lines = []
    if board.rank_by:
        info = board.info(board.rank_by)
        rows = [["", "", info.title, f"{share(board.confidence)} interval", ""]]
        for entry in board.ranked[:most]:
            result = entry.metrics[board.rank_by]
            status = STANDING_WORDS[entry.standing or "untested"] + ", gate failed" * any(
                not g.passed for g in entry.gates
            )
            rows.append(
                [
                    str(entry.rank),
                    printable(shorten(entry.label, 40)),
                    figures.value_of(result, info),
                    figures.interval(result, info),
                    status,
                ]
            )
        lines += [*_wrapped(f"Ranked by {info.spoken()}. {board.rank_reason}", "", ""), *aligned(rows, left=2)]
        lines += [f"  and {len(board.ranked) - most:,} more"] * (len(board.ranked) > most)
    return lines + [f"Not ranked: {entry.label}. {entry.unranked}" for entry in board.models if entry.unranked]
