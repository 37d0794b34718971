"""The model and its baseline in one chart."""

from reportgen.analyses.comparison.tables import compared, curves_compared
from reportgen.render import selection
from reportgen.render.charts.canvas import Drawn, chart
from reportgen.render.charts.curves import KINDS, Curve, curve_chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.report import ReportData


@chart
def both_models(report: ReportData, kind: str) -> Drawn:
    area, shown = KINDS[kind].area, curves_compared(report)
    binary = report.task == "binary"
    curves = []
    for result, theirs in shown:
        now, was = ("This model", "Baseline") if binary else (f"Now: {result.label}", f"Was: {result.label}")
        curves.append(Curve(now, result.metrics[area].value, getattr(result, kind)))
        curves.append(Curve(was, theirs.baseline[area].value, getattr(theirs, kind)))
    prevalence = report.classes[1].share if binary else None
    figure, _ = curve_chart(kind, curves, prevalence, paired=len(shown) > 1)
    return figure, f"Curves of this model and of the baseline, with their {report.info(area).spoken()}."


@chart
def differences(report: ReportData) -> Drawn:
    assert report.comparison is not None
    names = compared(report, [*report.headline, *report.comparison.tested, "coverage"])
    names = [name for name in names if report.info(name).better != "neither"] or names
    names = [name for name in names if not report.info(name).own] or names  # their units are unknown
    if report.task == "regression":  # they share one axis
        names = [name for name in names if report.info(name).in_units] or names
    infos = selection.infos(report, names)
    labels = [f"{info.title} (lower is better)" if info.better == "lower" else info.title for info in infos]
    as_numbers = infos[0].having(percent=False)
    estimates = [report.comparison.differences[name] for name in names]
    panel = Panel(as_numbers, estimates, 0, "This model minus the baseline")
    return forest(labels, [panel]), f"Differences from the baseline in {len(names)} metrics, with intervals."
