"""Findings: rules that read a report and say, with its own numbers, what a reader must know."""

# isort: off
# Importing these registers their rules. Findings of one severity are listed in this order.
from reportgen.report.findings import predicted_labels, skill, baseline, impact, imbalance, calibration  # noqa: F401
from reportgen.report.findings import drift, groups, scan, bands, data  # noqa: F401
from reportgen.report.findings.rules import RULES, SEVERITIES, check_codes, findings_of

__all__ = ["RULES", "SEVERITIES", "check_codes", "findings_of"]
