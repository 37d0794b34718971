"""Models by data sets as a document: its first lines, its flat table and its summary for the terminal."""

from typing import Any

from reportgen.records import Estimate
from reportgen.render import figures, terminal
from reportgen.render.lead import Lead, Tone
from reportgen.report.leaderboard import Entry
from reportgen.report.matrix import DatasetResult, Matrix, MatrixRow
from reportgen.wording import counted, listing, printable, quote, shorten

_LISTED_MODELS = 15


def _names(labels: list[str]) -> str:
    return listing(map(quote, labels), 4)


def _with_finding(matrix: Matrix, model: str, severity: str) -> list[str]:
    """The data sets on which this model has one."""
    own = {dataset: entry for (label, dataset), entry in matrix.cells.items() if label == model}
    return [dataset for dataset, entry in own.items() if any(found.severity == severity for found in entry.findings)]


def _where_and_why(datasets: list[str], why: str) -> str:
    """`why` is of the first data set."""
    if len(datasets) == 1:
        return f"on {_names(datasets)}: {why}"
    return f"on {_names(datasets)}. On the first, {why}"


def _failures(matrix: Matrix) -> list[str]:
    sentences = []
    leader = next(iter(matrix.ranked), None)
    if leader and leader.failed_on:
        why = matrix.cells[leader.label, leader.failed_on[0]].failed_gates[0].clause
        sentences.append(f"The leader, {quote(leader.label)}, failed a gate {_where_and_why(leader.failed_on, why)}.")
    if leader and (critical := _with_finding(matrix, leader.label, "critical")):
        findings = matrix.cells[leader.label, critical[0]].findings
        why = next(finding.clause for finding in findings if finding.severity == "critical")
        sentences.append(f"The leader, {quote(leader.label)}, has a critical finding {_where_and_why(critical, why)}.")
    broken = [f"{quote(model)} on {quote(dataset)}" for (model, dataset), entry in matrix.cells.items() if entry.error]
    if broken:
        sentences.append(f"No report could be made for {listing(broken, 3)}.")
    failing = [row for row in matrix.models if row.failed_on and row is not leader]
    names = _names([row.label for row in failing])
    if failing and leader and leader.failed_on:
        sentences.append(f"{names} failed a gate too.")
    elif failing:
        model, dataset = failing[0].label, failing[0].failed_on[0]
        why = matrix.cells[model, dataset].failed_gates[0].clause
        sentences.append(f"{names} failed a gate. For {quote(model)} on {quote(dataset)}, {why}.")
    return sentences


def _standing(matrix: Matrix) -> str:
    ranked, datasets = matrix.ranked, counted(len(matrix.counted), "data set")
    if len(matrix.counted) < len(matrix.datasets):
        datasets = f"{len(matrix.counted):,} of {len(matrix.datasets):,} data sets"
    if len(ranked) == 1:
        return f"{quote(ranked[0].label)} is the only model ranked, on {datasets}."
    first = [row.label for row in ranked if row.rank == 1]
    verb = "has" if len(first) == 1 else "share"
    return f"{_names(first)} {verb} the best mean rank, {ranked[0].mean_rank:.2f} over {datasets}."


def _margin(matrix: Matrix) -> str:
    test, followers = matrix.test, matrix.ranked[1:]
    if test is None:
        return ""
    if len(matrix.counted) < test.datasets_needed:
        return (
            "There are too few data sets to test whether this order would hold on others: "
            f"{len(matrix.ranked):,} models need at least {test.datasets_needed}."
        )
    if ahead := [row.label for row in followers if row.standing == "ahead"]:
        return f"Head to head, though, {_names(ahead)} did better than the leader by more than chance explains."
    if level := [row.label for row in followers if row.standing == "indistinguishable"]:
        return f"On these data sets {_names(level)} cannot be told apart from the leader."
    return "It beats every other ranked model by more than chance explains."


def _weak_spot(matrix: Matrix) -> str:
    leader = matrix.ranked[0]
    if matrix.rank_by is None or leader.worst_dataset is None or len(matrix.datasets) == 1:
        return ""
    info = matrix.info(matrix.rank_by)
    value = figures.figure(leader.worst_value, info)
    return f"{quote(leader.label)} does worst on {quote(leader.worst_dataset)}, with {info.spoken()} {value}."


def _warnings(matrix: Matrix) -> str:
    datasets = _with_finding(matrix, matrix.ranked[0].label, "warning")
    if not datasets:
        return ""
    where = "every data set" if len(datasets) == len(matrix.datasets) > 1 else _names(datasets)
    return f"The leader has a warning on {where}."


def _passing(matrix: Matrix) -> str:
    if not matrix.is_gated:
        return ""
    passing = [row.label for row in matrix.models if row.passed]
    subject = _names(passing) if passing else "No model"
    return f"{subject} passed every gate on every data set."


def matrix_lead(matrix: Matrix) -> Lead:
    failures = _failures(matrix)
    if not matrix.ranked:
        return Lead("unsound", "No model could be ranked.", failures, "")
    headline, *displaced = [*failures, _standing(matrix)]
    has_gaps = len(matrix.ranked) < len(matrix.models) or len(matrix.counted) < len(matrix.datasets)
    tone: Tone = "sound"
    if failures:
        tone = "unsound"
    elif has_gaps or _warnings(matrix):
        tone = "caution"
    summary = " ".join(filter(None, (_margin(matrix), _weak_spot(matrix), _warnings(matrix), _passing(matrix))))
    return Lead(tone, headline, displaced, summary)


def _cell_row(matrix: Matrix, model: MatrixRow, dataset: DatasetResult, entry: Entry | None) -> dict[str, Any]:
    entry = entry or Entry(label=model.label, error="There is no file for this data set.")
    result = entry.metrics.get(matrix.rank_by or "", Estimate())
    row = {
        "rank": model.rank,
        "model": model.label,
        "mean_rank": model.mean_rank,
        "worst_dataset": model.worst_dataset,
        "standing": model.standing,
        "p_value": model.p_value,
        "dataset": dataset.label,
        "dataset_rank": model.ranks.get(dataset.label),
        "rows": entry.rows,
        "runs": entry.runs,
        "metric": matrix.rank_by,
        "value": result.value,
        "low": result.low,
        "high": result.high,
        "findings": " ".join(finding.code for finding in entry.findings),
        "gates_passed": entry.passed,
        "failed_gates": "; ".join(gate.label for gate in entry.failed_gates),
        "problem": entry.error or entry.unranked,
    }
    return row | {f"param_{name}": value for name, value in model.parameters.items()}


def matrix_rows(matrix: Matrix) -> list[dict[str, Any]]:
    """One row for each model and data set, those without a result too."""
    cells = matrix.cells
    return [
        _cell_row(matrix, model, dataset, cells.get((model.label, dataset.label)))
        for model in matrix.models
        for dataset in matrix.datasets
    ]


def _ranking(matrix: Matrix) -> list[str]:
    if not matrix.ranked or matrix.rank_by is None:
        return []
    info = matrix.info(matrix.rank_by)
    rows = [["", "", "mean rank", "worst data set", "there", ""]]
    for row in matrix.ranked[:_LISTED_MODELS]:
        name, worst = (printable(shorten(text or "", 30)) for text in (row.label, row.worst_dataset))
        gates = "gate failed" if row.failed_on else ""
        rows.append([str(row.rank), name, f"{row.mean_rank:.2f}", worst, figures.figure(row.worst_value, info), gates])
    lines = terminal.wrapped(f"Ranked by {info.spoken()} on each data set. {matrix.rank_reason}", "", "")
    lines += terminal.aligned(rows, left=2)
    if others := matrix.ranked[_LISTED_MODELS:]:
        lines.append(f"  and {len(others):,} more")
    return lines


def matrix_summary(matrix: Matrix) -> list[str]:
    unranked = [f"Not ranked: {row.label}. {row.unranked}" for row in matrix.models if row.unranked]
    return terminal.paragraphs(terminal.lead_lines(matrix_lead(matrix)), _ranking(matrix) + unranked, matrix.notes)
