"""Reports as flat tables, for CSV files and data frames."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reportgen.render import selection
from reportgen.render.group_tables import group_scopes
from reportgen.render.monitoring import monitoring_scopes
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Estimate, ReportData
from reportgen.report.risk_figures import risk_scopes

_PARTS = ("value", "low", "high", "method", "standard_error", "p_value", "trivial", "undefined")
METRIC_COLUMNS = ("scope", "label", "metric", *_PARTS, "passed")


def _scopes(report: ReportData) -> Iterator[tuple[str, str | None, Mapping[str, Estimate]]]:
    yield "overall", None, report.metrics
    lists: dict[str, Sequence[Any]] = {
        "class": report.classes,
        "fold": report.folds,
        "slice": report.slices,
        "repeat": report.repeats,
        "operating_point": [*report.operating_points, *report.top_rows],
    }
    for scope, items in lists.items():
        yield from ((scope, item.label, item.metrics) for item in items)
    yield from (("disparity", gap.by, {gap.label: gap.estimate}) for gap in report.disparities)
    yield from risk_scopes(report)
    yield from group_scopes(report)
    yield from monitoring_scopes(report)
    if report.comparison:
        yield "baseline", None, report.comparison.baseline_metrics
        yield "difference", None, report.comparison.differences
        yield from (("class_difference", change.label, change.differences) for change in report.comparison.classes)
        yield from (("slice_difference", change.label, change.differences) for change in report.comparison.groups)
        if report.comparison.common_rows:
            yield "common_rows", None, report.comparison.common_rows.metrics


def metric_rows(report: ReportData) -> list[dict[str, Any]]:
    rows = [
        {"scope": scope, "label": label, "metric": name, **{part: getattr(result, part, None) for part in _PARTS}}
        for scope, label, metrics in _scopes(report)
        for name, result in metrics.items()
    ]
    for gate in report.gates:
        rows.append({"scope": "gate", "label": gate.label, "value": gate.value, "passed": gate.passed})
    return rows


def leaderboard_rows(board: Leaderboard) -> list[dict[str, Any]]:
    metrics = selection.board_columns(board)
    return [_model_row(entry, metrics) for entry in board.models]


def _model_row(entry: Entry, metrics: Sequence[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": entry.rank, "model": entry.label, "rows": entry.rows}
    for name in metrics:
        result = entry.metrics.get(name, Estimate())
        row |= {name: result.value, f"{name}_low": result.low, f"{name}_high": result.high}
    row |= {
        "standing": entry.standing,
        "p_value": entry.against_leader.p_value if entry.against_leader else None,
        "findings": " ".join(finding.code for finding in entry.findings),
        "gates_passed": all(gate.passed for gate in entry.gates) if entry.gates else None,
        "training_time": entry.training_time,
        "prediction_time": entry.prediction_time,
        "problem": entry.error or entry.unranked,
        "failed_gates": "; ".join(gate.label for gate in entry.failed_gates),
        "runs": entry.runs,
    }
    return row | {f"param_{name}": value for name, value in entry.parameters.items()}


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    starts_like_formula = re.match(r"\s*[=+\-@]|[\t\r]", cell)
    is_number = re.fullmatch(r"[-+]?[\d.]+", cell)
    return f"'{cell}" if starts_like_formula and not is_number else cell


def to_csv(rows: list[dict[str, Any]], columns: Iterable[str] = ()) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns or dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _inert(cell) for key, cell in row.items()} for row in rows)
    return text.getvalue()
