"""The little of a report that an index needs."""

from reportgen.inputs.join.pairing import fingerprint
from reportgen.predictions import Model
from reportgen.report.findings.facts import is_imbalanced
from reportgen.report.records import Finding, Gate, Metrics, Record, ReportData


class Outcome(Record):
    rows: int
    runs: int | None
    fingerprint: str  # equal for models that were evaluated on the same rows
    imbalanced: bool
    metrics: Metrics
    findings: list[Finding]
    gates: list[Gate]
    warnings: list[str] = []
    pooled: tuple[str, list[str]] | None = None  # a column that names data sets, and those that were pooled
    digests: dict[str, str] = {}  # of its documents, by their names


def outcome_of(report: ReportData, model: Model | None) -> Outcome:
    return Outcome(
        rows=report.rows,
        runs=len(report.repeats) or None,
        fingerprint="" if model is None else fingerprint(model),
        imbalanced=is_imbalanced(report),
        metrics=report.metrics,
        findings=report.findings,
        gates=report.gates,
    )
