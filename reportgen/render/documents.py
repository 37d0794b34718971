"""What differs between the things that can be rendered: a report, a leaderboard, a history and a matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch

from reportgen.records import Finding, Record
from reportgen.render import tables, terminal
from reportgen.render.history import history_lead, history_rows, history_summary
from reportgen.render.lead import Lead, report_lead
from reportgen.render.leaderboard import leaderboard_lead, leaderboard_rows, leaderboard_summary
from reportgen.render.matrix import matrix_lead, matrix_rows, matrix_summary
from reportgen.report.history import History
from reportgen.report.leaderboard import Leaderboard
from reportgen.report.matrix import Matrix
from reportgen.report.report import ReportData
from reportgen.report.stored import ATTACHMENT


@dataclass(frozen=True)
class Document:
    variable: str  # what templates call the record
    templates: Mapping[str, str]  # by the extension that each one writes
    created: str
    attachment: str  # the JSON's name inside the PDF
    lead: Callable[[], Lead]
    csv: Callable[[], str]
    summary: Callable[[], list[str]]  # for the terminal
    sections: str | None = None  # the folder whose files each add a section to the page
    findings: Sequence[Finding] = ()  # on paper, page one holds as many of these as fit
    comment_lines: int | None = None  # the Markdown's lists are cut until it has no more


@singledispatch
def document_of(subject: Record) -> Document:
    raise TypeError(f"No document is registered for a {type(subject).__name__}.")


@document_of.register
def _report(report: ReportData) -> Document:
    return Document(
        variable="report",
        templates={".html": "report.html", ".md": "report.md", ".xml": "junit.xml"},
        created=report.provenance.created,
        attachment=ATTACHMENT,
        lead=lambda: report_lead(report),
        csv=lambda: tables.to_csv(tables.metric_rows(report), tables.METRIC_COLUMNS),
        summary=lambda: terminal.report_summary(report),
        sections="sections/",
        findings=report.findings,
        comment_lines=60,
    )


@document_of.register
def _leaderboard(board: Leaderboard) -> Document:
    return Document(
        variable="board",
        templates={".html": "batch/index.html", ".md": "batch/index.md"},
        created=board.created,
        attachment="index.json",
        lead=lambda: leaderboard_lead(board),
        csv=lambda: tables.to_csv(leaderboard_rows(board)),
        summary=lambda: leaderboard_summary(board),
    )


@document_of.register
def _history(history: History) -> Document:
    return Document(
        variable="history",
        templates={".html": "history/history.html", ".md": "history/history.md"},
        created=history.created,
        attachment="history.json",
        lead=lambda: history_lead(history),
        csv=lambda: tables.to_csv(history_rows(history)),
        summary=lambda: history_summary(history),
    )


@document_of.register
def _matrix(matrix: Matrix) -> Document:
    return Document(
        variable="matrix",
        templates={".html": "batch/matrix.html", ".md": "batch/matrix.md"},
        created=matrix.created,
        attachment="index.json",
        lead=lambda: matrix_lead(matrix),
        csv=lambda: tables.to_csv(matrix_rows(matrix)),
        summary=lambda: matrix_summary(matrix),
    )
