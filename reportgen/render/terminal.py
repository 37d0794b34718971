"""The short summary that the command line prints."""

import textwrap

from reportgen.render import figures, group_tables, phrases, risk_text, selection
from reportgen.render.lead import Lead, leaderboard_lead, report_lead
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Finding, Gate, ReportData
from reportgen.wording import printable, share, shorten

_WIDTH = 100
_LISTED_MODELS = 15


def wrapped(text: str, first: str = "  ", rest: str = "  ") -> list[str]:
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


def paragraphs(*blocks: list[str]) -> list[str]:
    """The blocks that have lines, with an empty line between them."""
    lines = [line for block in blocks if block for line in ("", *block)]
    return lines[1:]


def lead_lines(lead: Lead) -> list[str]:
    return wrapped(lead.headline, "") + wrapped(" ".join([*lead.displaced, lead.summary]))


def report_summary(report: ReportData) -> list[str]:
    failed_first = sorted(report.gates, key=lambda gate: gate.passed)
    gates = [line for gate in failed_first for line in _gate(gate)]
    metrics = _headline_metrics(report) if report.headline else []
    for note in report.comparison.notes if report.comparison else ():
        metrics += wrapped(note)
    impact = (group_tables.impact_lines(report, table) for table in report.adverse_impact)
    tables = map(aligned, [*risk_text.brief_tables(report).values(), *impact])
    return paragraphs(
        lead_lines(report_lead(report)), _reading(report), *map(_finding, report.findings), metrics, *tables, gates
    )


def _reading(report: ReportData) -> list[str]:
    reading = report.reading
    lines = [printable(f"{report.name}: {report.task}, {phrases.sample(report)}")]
    columns = "; ".join(f"{role} {names}" for role, names in reading.columns.items())
    lines += wrapped(f"Layout: {reading.layout}. Columns: {columns}.")
    for sentence in (" ".join(reading.decisions), *reading.unused, *reading.notes, *report.not_computed):
        lines += wrapped(sentence)
    return lines


def _finding(finding: Finding) -> list[str]:
    status = f"{finding.code}, acknowledged" if finding.acknowledged else finding.code
    title = wrapped(f"{finding.title} [{status}]", f"  {finding.severity.upper()}: ", "    ")
    return title + wrapped(f"{finding.message} {finding.advice}", "    ", "    ")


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
    return wrapped(f"{gate.label}. {gate.detail}", f"  {outcome}  ", " " * 10)


def leaderboard_summary(board: Leaderboard) -> list[str]:
    unranked = [f"Not ranked: {entry.label}. {entry.unranked}" for entry in board.models if entry.unranked]
    # A note may end in a command, which must stay on one line.
    return paragraphs(lead_lines(leaderboard_lead(board)), _ranking(board) + unranked, board.notes)


def _ranking(board: Leaderboard) -> list[str]:
    if not board.rank_by:
        return []
    info = board.info(board.rank_by)
    coverage = [name for name in selection.board_columns(board)[1:] if name == "coverage"]
    rows = [["", "", info.title, f"{share(board.confidence)} interval", *selection.titles(board, coverage), ""]]
    for entry in board.ranked[:_LISTED_MODELS]:
        result = entry.metrics[board.rank_by]
        row = [str(entry.rank), printable(shorten(entry.label, 40))]
        row += [figures.value_of(result, info), figures.interval(result, info)]
        row += [figures.value_of(entry.metrics.get(name), board.info(name)) for name in coverage]
        rows.append([*row, _standing(entry)])
    lines = [*wrapped(f"Ranked by {info.spoken()}. {board.rank_reason}", "", ""), *aligned(rows, left=2)]
    if others := board.ranked[_LISTED_MODELS:]:
        lines.append(f"  and {len(others):,} more")
    return lines


def _standing(entry: Entry) -> str:
    words = phrases.STANDING_WORDS[entry.standing or "untested"]
    return f"{words}, gate failed" if selection.failed_gates(entry) else words
