"""Step 4: findings, gates and the verdict, which read the report's figures and nothing else."""

from collections.abc import Sequence

from reportgen.options import Options
from reportgen.report.findings import check_codes, findings_of
from reportgen.report.findings.predicted_labels import cut_is_assumed_and_poor
from reportgen.report.gates import Check, gates_of, parse_gates
from reportgen.report.records import ReportData
from reportgen.report.verdict import headline_of, verdict_of
from reportgen.stats.compare.comparison import decided_by
from reportgen.stats.drift.psi import PSI
from reportgen.stats.metrics.catalog import ModelMetric, metrics_of


def parsed_gates(options: Options, has_baseline: bool) -> list[Check]:
    """Done before reading, so that a misspelt gate or finding costs no time."""
    check_codes(options.ignore)
    return parse_gates(
        options, [*(metric.name for metric in metrics_of(ModelMetric)), PSI.name, "impact_ratio"], has_baseline
    )


def compared_by_scores(report: ReportData) -> ReportData:
    """A cut that nobody chose, and that suits the model poorly, must not decide against it."""
    comparison = report.comparison
    if comparison is None or not cut_is_assumed_and_poor(report):
        return report
    of_scores = [name for name in comparison.tested if report.info(name).family != "labels"]
    return report.model_copy(update={"comparison": decided_by(of_scores or comparison.tested, comparison, report)})


def judge(report: ReportData, gates: Sequence[Check], options: Options) -> ReportData:
    report = compared_by_scores(report)
    report = report.model_copy(update={"findings": findings_of(report, options.ignore)})
    report = report.model_copy(update={"gates": gates_of(report, gates, options.fail_on)})
    return report.model_copy(update={"verdict": verdict_of(report), "headline": headline_of(report)})
