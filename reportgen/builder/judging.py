"""Step 4: findings, gates and the verdict, which read the report's figures and nothing else."""

from collections.abc import Sequence

from reportgen.options import Options
from reportgen.report.findings import check_codes, findings_of
from reportgen.report.gates import Check, gates_of, parse_gates
from reportgen.report.records import ReportData
from reportgen.report.verdict import headline_of, verdict_of
from reportgen.stats.metrics.catalog import ModelMetric, metrics_of


def parsed_gates(options: Options, has_baseline: bool) -> list[Check]:
    """Done before reading, so that a misspelt gate or finding costs no time."""
    check_codes(options.ignore)
    return parse_gates(options, [metric.name for metric in metrics_of(ModelMetric)], has_baseline)


def judge(report: ReportData, gates: Sequence[Check], options: Options) -> ReportData:
    report = report.model_copy(update={"findings": findings_of(report, options.ignore)})
    report = report.model_copy(update={"gates": gates_of(report, gates, options.fail_on)})
    return report.model_copy(update={"verdict": verdict_of(report), "headline": headline_of(report)})
