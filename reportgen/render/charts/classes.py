"""Charts of the classes: their sizes and their figures."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from reportgen.records import ClassResult
from reportgen.render import selection
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, HALF, MUTED, Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.report import ReportData
from reportgen.wording import count, percent, quote


@chart
def class_balance(report: ReportData) -> Drawn:
    ordered = sorted(report.classes, key=lambda result: -result.support)
    largest, smallest = ordered[0], ordered[-1]
    alt = (
        f"Class sizes, from {quote(largest.label)} with {count(largest.support)} "
        f"to {quote(smallest.label)} with {count(smallest.support)}."
    )
    if len(ordered) > selection.BALANCE_BARS:
        return _sizes_as_line(ordered), alt
    return _sizes_as_bars(report.classes if report.scale else ordered), alt


def _sizes_as_line(ordered: Sequence[ClassResult]) -> Figure:
    figure, axes = canvas.plot_area("Classes, from largest to smallest", "Rows")
    sizes = [result.support for result in ordered]
    largest, least = sizes[0], min(filter(None, sizes), default=1)
    axes.plot(range(1, len(sizes) + 1), sizes, color=ACCENT, drawstyle="steps-mid")
    axes.set(xlim=(0, len(sizes) + 1), ylim=(0, largest * 1.08 or 1))
    if largest > 50 * least:
        canvas.as_log(axes, "y", least / 1.5, largest * 1.5, percent=False)
    return figure


def _sizes_as_bars(ordered: Sequence[ClassResult]) -> Figure:
    largest = max(result.support for result in ordered)
    names = [canvas.fitted(result.label, 1.1) for result in ordered]
    notes = [f"{count(result.support)} ({percent(result.share)})" for result in ordered]
    left = max(map(canvas.text_width, names)) + 0.12
    right = max(map(canvas.text_width, notes)) + 0.1
    height = (0.34 if len(ordered) < 5 else 0.2) * len(ordered)
    figure = Figure(figsize=(HALF, height + 0.1))
    axes = canvas.frame(figure, left, 0.05, HALF - left - right, height)
    axes.set(xlim=(0, 1), ylim=(len(ordered) - 0.5, -0.5))
    axes.set_axis_off()
    for place, (result, name, note) in enumerate(zip(ordered, names, notes, strict=True)):
        # A rare class keeps a visible sliver.
        length = max(result.support / largest, 0.008) if result.support else 0
        top, bottom = place - 0.33, place + 0.33
        axes.fill([0, length, length, 0], [top, top, bottom, bottom], color=ACCENT, linewidth=0)
        axes.text(-0.03, place, name, ha="right", va="center", size=7.5)
        axes.text(length + 0.03, place, note, va="center", size=7.5, color=MUTED)
    return figure


@chart
def class_metrics(report: ReportData, most: int) -> Drawn:
    shown = selection.worst_classes(report, most)
    names = selection.class_columns(report, "precision", "recall", "f1") or ["average_precision", "roc_auc"]
    panels = [Panel(report.info(name), [result.metrics[name] for result in shown]) for name in names]
    alt = f"{', '.join(panel.info.title for panel in panels)} with intervals for {len(shown)} classes."
    return forest([result.label for result in shown], panels, same_scale=True), alt
