"""The decision curve."""

from collections.abc import Sequence

from reportgen.records import DecisionCurve
from reportgen.render.charts import canvas, marks
from reportgen.render.charts.canvas import REFERENCE, Drawn, chart, series
from reportgen.render.charts.risks import models_of
from reportgen.report.report import ReportData

_NEGLIGIBLE = 0.02  # of the most that any model could gain


def _prevalence(report: ReportData) -> float:
    return report.deployment.prevalence if report.deployment else report.classes[1].share


def _last_useful_risk(report: ReportData, curves: Sequence[DecisionCurve]) -> float:
    """Where the axis ends: once no model gains anything, and past every risk that the report speaks of."""
    least = _NEGLIGIBLE * _prevalence(report)
    useful = [risk for curve in curves for risk, gain in zip(curve.threshold, curve.model, strict=True) if gain > least]
    named = [row.risk for row in report.net_benefit]
    last = 1.2 * max([*useful, *named, 2 * _prevalence(report), 0.02])
    return last if last < 0.8 else 1


@chart
def decision_curve(report: ReportData) -> Drawn:
    curves = {name: each.decision for name, each in models_of(report) if each.decision}
    own, prevalence = report.curves.decision, _prevalence(report)
    assert own is not None
    last = _last_useful_risk(report, list(curves.values()))
    cut_legend, cut = marks.cut(report)
    if cut is not None and not 0 <= cut <= last:
        cut_legend, cut = [], None
    legend = [(name, series(index)) for index, name in enumerate(curves)]
    legend += [("Treat all", series(2)), ("Treat none", REFERENCE), *cut_legend]
    figure, axes = canvas.plot_area("Risk at which you would act", "Net benefit per 1,000 rows", legend)
    for index, curve in enumerate(curves.values()):
        axes.plot(curve.threshold, [1000 * value for value in curve.model], **series(index))
    axes.plot(own.threshold, [1000 * value for value in own.treat_all], **series(2))
    axes.axhline(0, **REFERENCE)
    axes.set(xlim=(-0.025 * last, 1.025 * last), ylim=(-250 * prevalence, 1080 * prevalence))
    canvas.as_percent(axes.xaxis)
    if cut is not None:
        axes.axvline(cut, **marks.LINE)
    return figure, "Decision curve: the model's net benefit against treating all rows and none."
