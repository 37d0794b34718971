"""Reports as flat tables, for CSV files and data frames."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from reportgen.analyses import ANALYSES
from reportgen.analyses.analysis import Scope
from reportgen.report.report import ReportData
from reportgen.wording import printable

_PARTS = ("value", "low", "high", "method", "standard_error", "p_value", "trivial", "undefined")
METRIC_COLUMNS = ("scope", "label", "metric", *_PARTS, "passed")


def _scopes(report: ReportData) -> Iterator[Scope]:
    yield "overall", None, report.metrics
    yield from (("class", result.label, result.metrics) for result in report.classes)
    for analysis in ANALYSES:
        yield from analysis.scopes(report)


def metric_rows(report: ReportData) -> list[dict[str, Any]]:
    rows = [
        {"scope": scope, "label": label, "metric": name, **{part: getattr(result, part, None) for part in _PARTS}}
        for scope, label, metrics in _scopes(report)
        for name, result in metrics.items()
    ]
    for gate in report.gates:
        rows.append({"scope": "gate", "label": gate.label, "value": gate.value, "passed": gate.passed})
    return rows


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, and a terminal would obey its control characters."""
    if not isinstance(cell, str):
        return cell
    cell = printable(cell)
    starts_like_formula = re.match(r"\s*[=+\-@]", cell)
    is_number = re.fullmatch(r"[-+]?[\d.]+", cell)
    return f"'{cell}" if starts_like_formula and not is_number else cell


def to_csv(rows: list[dict[str, Any]], columns: Iterable[str] = ()) -> str:
    text = io.StringIO()
    names = list(columns or dict.fromkeys(key for row in rows for key in row))
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text).writerows(map(inert, line) for line in lines)
    return text.getvalue()
