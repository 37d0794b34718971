"""Charts of slices and folds."""

from reportgen.render import selection
from reportgen.render.charts.canvas import Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.records import Group, ReportData


def _groups(report: ReportData, groups: list[Group], names: list[str], what: str) -> Drawn:
    panels = [
        Panel(report.info(name), [group.metrics.get(name) for group in groups], report.value(name)) for name in names
    ]
    small = [index for index, group in enumerate(groups) if group.small]
    alt = f"{', '.join(panel.info.title for panel in panels)} with intervals for {len(groups)} {what}."
    return forest([selection.group_name(group) for group in groups], panels, small), alt


@chart
def slices(report: ReportData, by: str, most: int) -> Drawn:
    groups = next(groups for name, groups, _ in selection.slicings(report, most) if name == by)
    if report.task == "binary":
        wanted = ["recall", "fpr", "precision", "roc_auc"]
    else:
        wanted = ["accuracy", "f1_macro", "roc_auc_macro"]
    return _groups(report, groups, selection.available(report, *wanted), "groups")


@chart
def folds(report: ReportData, most: int) -> Drawn:
    return _groups(report, report.folds[:most], report.headline[:4], "folds")
