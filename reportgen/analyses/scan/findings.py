"""Did the scan confirm a group in which the model fails?"""

from reportgen.analyses.scan import WeakGroup
from reportgen.report.findings.facts import averaged
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.tasks import EVERY_TASK
from reportgen.wording import counted, quote


def _is_clearly_worse(group: WeakGroup, name: str, report: ReportData) -> bool:
    own, others = group.metrics.get(name), group.others.get(name)
    if own is None or others is None or own.low is None or own.high is None or others.value is None:
        return False
    return own.low > others.value if report.info(name).better == "lower" else own.high < others.value


def _telling_metric(group: WeakGroup, report: ReportData) -> str | None:
    """The first in which the group is clearly worse. Scores that are all too low can still rank well."""
    names = [averaged(report, "roc_auc"), "balanced_accuracy", "balanced_accuracy_macro", "recall", "fpr"]
    if not report.classes:
        names = list(report.traits.of_groups)
    if report.task == "multiclass":
        names.insert(0, "accuracy")
    return next((name for name in names if _is_clearly_worse(group, name, report)), None)


def _case(group: WeakGroup, report: ReportData) -> str:
    subject, name = f"{quote(group.label)} ({counted(group.rows, 'row')})", _telling_metric(group, report)
    if name is None:
        misranks = report.scan is not None and report.scan.loss == "misranking"
        fault = (
            "scores that are out of line with the other rows'" if misranks else "more errors than its classes explain"
        )
        return f"{subject} has {fault if report.classes else 'larger errors'}"
    info = report.info(name)
    own, others = (info.show(metrics[name].value or 0) for metrics in (group.metrics, group.others))
    return f"{subject} has {info.spoken()} {own} against {others} elsewhere"


@rule("warning", tasks=EVERY_TASK)
def weak_group(report: ReportData) -> Observation | None:
    if not report.weak_groups:
        return None
    return Observation(
        f"The scan found {counted(len(report.weak_groups), 'group')} where the model is weak",
        f"{'; '.join(_case(group, report) for group in report.weak_groups[:2])}. "
        "These figures come from the half of the rows that the search did not see.",
        "Check the inputs and the labels there first. A column may only stand in for the cause.",
        gist=f"it is weak where {quote(report.weak_groups[0].label)}",
        parts=[group.label for group in report.weak_groups],
    )
