"""Charts of slices and folds."""

from collections.abc import Sequence

from reportgen.analyses.groups.tables import group_name, slicings
from reportgen.records import Group, PartKind
from reportgen.render import selection
from reportgen.render.charts.canvas import Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.report import ReportData

_MOST_PANELS = 4


def _groups(report: ReportData, groups: list[Group], usual: Sequence[str], kind: PartKind) -> Drawn:
    """What a finding quotes of one of these groups takes the place of the last usual panel."""
    faults = report.faults(kind)
    faulted = [name for group in groups for name in faults.get(group.label, ())]
    names = list(dict.fromkeys(selection.available(report, *usual, *faulted)))
    kept = sorted(names, key=lambda name: name not in faulted)[:_MOST_PANELS]
    panels = [
        Panel(
            report.info(name),
            [group.metrics.get(name) for group in groups],
            report.value(name),
            marked=[row for row, group in enumerate(groups) if name in faults.get(group.label, ())],
        )
        for name in names
        if name in kept
    ]
    small = [index for index, group in enumerate(groups) if group.small]
    alt = f"{', '.join(panel.info.title for panel in panels)} with intervals for {len(groups)} {kind}s."
    return forest([group_name(group) for group in groups], panels, small), alt


@chart
def slices(report: ReportData, by: str, most: int) -> Drawn:
    groups = next(groups for name, groups, _ in slicings(report, most) if name == by)
    groups = [group for group in groups if not group.withheld] or groups
    wanted = ("accuracy", "f1_macro", "roc_auc_macro") if report.task == "multilabel" else report.traits.of_groups
    of_risks = ("oe_ratio",) if report.is_risk_model else ()
    return _groups(report, groups, (*wanted, *of_risks, "bias"), "group")


@chart
def folds(report: ReportData, most: int) -> Drawn:
    return _groups(report, report.folds[:most], report.headline, "fold")
