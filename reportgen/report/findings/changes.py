"""Which of a model's findings its baseline has too."""

from reportgen.report.findings.calibration import miscalibrated_groups
from reportgen.report.findings.rules import SEVERITIES, findings_of
from reportgen.report.records import Finding, Reading, ReportData, Results
from reportgen.report.records.comparison import FindingChanges

# What validation adds is measured for the model alone, so its findings cannot be looked for in the baseline.
_MEASURED_FOR_BOTH = (
    *("task", "positive", "rows", "effective_rows", "clusters", "independent_rows", "lower_is_positive", "confidence"),
    *("metrics", "classes", "confusion", "curves", "operating_points", "top_rows", "repeats", "glossary"),
    *("slices", "disparities", "slice_gaps", "calibration_gaps"),
)
_OF_GROUPS = ("slice-gap", "slice-miscalibrated")


def _alone(report: ReportData, results: Results, reading: Reading) -> ReportData:
    """One side's figures, to be judged by the report's own limits."""
    figures = {name: getattr(results, name) for name in _MEASURED_FOR_BOTH}
    settings = {name: getattr(report, name) for name in ("title", "name", "limits", "card", "provenance")}
    return ReportData(**figures, **settings, reading=reading)


def _subjects(side: ReportData, finding: Finding) -> set[str]:
    """Whom a finding is about. A title names the classes, but only counts the groups."""
    if finding.code == "slice-gap":
        return {gap.group for gap in side.slice_gaps}
    if finding.code == "slice-miscalibrated":
        return {gap.group or "" for gap in miscalibrated_groups(side)}
    return {finding.title}


def finding_changes(report: ReportData, theirs: Results, their_reading: Reading) -> FindingChanges:
    """A finding is shared if the baseline has it as severely, and about the same classes or groups."""
    here, there = _alone(report, report, report.reading), _alone(report, theirs, their_reading)
    same_groups = {group.by for group in report.slices} == {group.by for group in theirs.slices}
    now, before = (
        {found.code: found for found in findings_of(side, ()) if same_groups or found.code not in _OF_GROUPS}
        for side in (here, there)
    )

    def is_shared(finding: Finding) -> bool:
        earlier = before.get(finding.code)
        if earlier is None or SEVERITIES.index(finding.severity) < SEVERITIES.index(earlier.severity):
            return False
        return _subjects(here, finding) <= _subjects(there, earlier)

    reported = [finding.code for finding in report.findings]
    gone = [finding for finding in before.values() if finding.code not in reported]
    return FindingChanges(
        new=[code for code in reported if code in now and not is_shared(now[code])],
        shared=[code for code in reported if code in now and is_shared(now[code])],
        gone=[finding.code for finding in gone],
        gone_titles=[finding.title for finding in gone],
    )
