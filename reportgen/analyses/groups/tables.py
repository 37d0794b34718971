"""Which groups a document shows, and which of their metrics."""

from collections.abc import Iterator

from reportgen.analyses.calibration.findings import miscalibrated_groups
from reportgen.analyses.impact import ImpactGroup
from reportgen.records import Group
from reportgen.render.selection import available, glossary_names
from reportgen.report.report import ReportData


def group_columns(report: ReportData) -> list[str]:
    if report.traits.mean_of_rows:
        names = list(report.traits.on_leaderboards)
    elif report.task != "binary":
        names = ["accuracy", "recall_macro", "precision_macro", "f1_macro", "roc_auc_macro", "ece", "ece_macro"]
    else:
        # A page has room for one calibration figure, and noise inflates a small group's calibration error.
        calibration = "oe_ratio" if "oe_ratio" in report.metrics else "ece"
        rates = ["recall", "fpr", "precision", "deployed_precision", "cost", "roc_auc", calibration]
        # The sample's prevalence is not that of deployment, and its room is needed.
        names = rates if report.deployment else ["prevalence", *rates]
    return available(report, *report.with_faulted("group", ["coverage", *names, *report.own_metrics]))


def other_group_metrics(report: ReportData) -> list[str]:
    """Whatever groups have beyond their table's columns, so that no metric need be named to be seen."""
    columns, names = group_columns(report), []
    for name in glossary_names(report):
        own_or_average = available(report, name, f"{name}_macro")
        names += own_or_average[:1]
    return [name for name in names if name not in columns and any(name in group.metrics for group in report.slices)]


def slicings(report: ReportData, most: int) -> Iterator[tuple[str, list[Group], int]]:
    """Each slicing's name, the groups to show and how many it has. Groups with a gap are shown first."""
    flagged = {gap.group for gap in report.slice_gaps} | {gap.group for gap in miscalibrated_groups(report)}
    flagged |= report.named_parts
    for by in dict.fromkeys(group.by for group in report.slices):
        groups = [group for group in report.slices if group.by == by]
        kept = {group.label for group in sorted(groups, key=lambda g: (g.label not in flagged, -g.rows))[:most]}
        yield by, [group for group in groups if group.label in kept], len(groups)


def group_name(group: Group | ImpactGroup) -> str:
    """'F · 60+' for 'sex=F+age=60+', under a heading that names the columns."""
    if group.label.startswith(f"{group.by}="):
        return group.label.removeprefix(f"{group.by}=")
    first, *others = group.by.split("+")
    name = group.label.removeprefix(f"{first}=")
    for column in others:
        name = name.replace(f"+{column}=", " · ", 1)
    return name
