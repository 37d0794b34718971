"""Charts that take scores as probabilities: calibration and net benefit."""

from collections.abc import Sequence
from typing import Any

from reportgen.render import selection
from reportgen.render.charts import canvas, marks
from reportgen.render.charts.canvas import RARE, REFERENCE, Drawn, chart, series
from reportgen.render.charts.risks import draw_intervals, models_of
from reportgen.report.records import DecisionCurve, ReportData

_DOTTED: dict[str, Any] = {"marker": "o", "markersize": 3.5, "linewidth": 1.1}
_NEGLIGIBLE = 0.02  # of the most that any model could gain


@chart
def calibration(report: ReportData) -> Drawn:
    curves = report.curves.calibration
    if report.task == "multilabel":
        curves = {result.label: curves[result.label] for result in selection.worst_classes(report, 6, "brier_skill")}
    several = len(curves) > 1
    stated = [point.predicted for bins in curves.values() for point in bins]
    log = report.task == "binary" and 0 < report.classes[1].share < RARE and max(stated) > 0
    names = list(curves) if several else ["Model"]
    styles = [series(index) | _DOTTED for index in range(len(curves))]
    legend = [*zip(names, styles, strict=True), ("Perfect", REFERENCE)]
    scale = canvas.log_note(log)
    figure, axes = canvas.plot_area(f"Stated probability{scale}", f"Observed rate{scale}", legend)
    canvas.as_shares(axes)
    floor = 0.0
    if log:
        floor = max(min(stated) / 2, report.classes[1].share / 200)
        canvas.as_log(axes, "x", floor, 1.2)
        canvas.as_log(axes, "y", floor, 1.2)
    axes.plot([floor, 1], [floor, 1], **REFERENCE)
    for bins, style in zip(curves.values(), styles, strict=True):
        x = [max(point.predicted, floor) for point in bins]
        axes.plot(x, [max(point.observed, floor) for point in bins], **style, clip_on=False)
        if not several:
            draw_intervals(
                axes, x, [max(point.low, floor) for point in bins], [max(point.high, floor) for point in bins]
            )
    return figure, "Calibration: observed rates against stated probabilities."


def _last_useful_risk(report: ReportData, curves: Sequence[DecisionCurve]) -> float:
    """Where the axis ends: once no model gains anything, and past every risk that the report speaks of."""
    least = _NEGLIGIBLE * report.classes[1].share
    useful = [risk for curve in curves for risk, gain in zip(curve.threshold, curve.model, strict=True) if gain > least]
    named = [row.risk for row in report.net_benefit]
    last = 1.2 * max([*useful, *named, 2 * report.classes[1].share, 0.02])
    return last if last < 0.8 else 1


@chart
def decision_curve(report: ReportData) -> Drawn:
    curves = {name: each.decision for name, each in models_of(report) if each.decision}
    own, prevalence = report.curves.decision, report.classes[1].share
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
