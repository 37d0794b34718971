"""The short summary that the command line prints."""

import textwrap

from reportgen.analyses import ANALYSES
from reportgen.records import Finding, Gate
from reportgen.render import figures, phrases
from reportgen.render.decimals import evened_rows
from reportgen.render.lead import Lead, report_lead
from reportgen.report.report import ReportData
from reportgen.wording import printable, share

_WIDTH = 100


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
    rows = evened_rows(rows)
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
    # The first line stays one line, for a script or a log to pick out.
    lines = [printable(lead.headline), *wrapped(" ".join([*lead.displaced, lead.summary]))]
    return lines + [line for answer in lead.answers for line in wrapped(answer, "  - ", "    ")]


def report_summary(report: ReportData) -> list[str]:
    failed_first = sorted(report.gates, key=lambda gate: gate.passed)
    gates = [line for gate in failed_first for line in _gate(gate)]
    metrics = _headline_metrics(report) if report.headline else []
    for note in report.comparison.notes if report.comparison else ():
        metrics += wrapped(note)
    tables = (aligned(table) for analysis in ANALYSES for table in analysis.tables(report))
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
    headings = ["", "", f"{share(report.confidence)} interval"]
    if report.has_trivial_model:
        headings.append("trivial")
    if report.comparison:
        headings.append("change")
    rows = [headings]
    for name in report.headline:
        info, result = report.info(name), report.metrics[name]
        row = [
            info.title,
            figures.value_of(result, info),
            figures.interval(result, info),
        ]
        if report.has_trivial_model:
            row.append(figures.figure(result.trivial, info))
        if report.comparison:
            row.append(figures.change(report.comparison.differences.get(name), info))
        rows.append(row)
    return aligned(rows)


def _gate(gate: Gate) -> list[str]:
    outcome = "PASSED" if gate.passed else "FAILED"
    return wrapped(f"{gate.label}. {gate.detail}", f"  {outcome}  ", " " * 10)
