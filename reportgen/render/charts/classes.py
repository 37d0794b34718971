"""Charts of the classes: their sizes, their confusions and their figures."""

from typing import Any

from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from reportgen.render import selection
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, HALF, INK, MUTED, PAPER, RULE, WIDE, Drawn, chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.records import ReportData
from reportgen.wording import count, percent, quote

_BARS = 20
_CORNERS = (("true positive", "miss (type II)"), ("false alarm (type I)", "true negative"))


@chart
def class_balance(report: ReportData) -> Drawn:
    ordered = sorted(report.classes, key=lambda result: -result.support)
    largest, smallest = ordered[0], ordered[-1]
    alt = (
        f"Class sizes, from {quote(largest.label)} with {count(largest.support)} "
        f"to {quote(smallest.label)} with {count(smallest.support)}."
    )
    if len(ordered) > _BARS:
        figure, axes = canvas.plot_area("Classes, from largest to smallest", "Rows")
        sizes = [result.support for result in ordered]
        axes.plot(range(1, len(sizes) + 1), sizes, color=ACCENT, drawstyle="steps-mid")
        axes.set(xlim=(0, len(sizes) + 1), ylim=(0, sizes[0] * 1.08 or 1))
        if sizes[0] > 50 * (least := min(filter(None, sizes), default=1)):
            canvas.as_log(axes, "y", least / 1.5, sizes[0] * 1.5, percent=False)
        return figure, alt
    names = [canvas.fitted(result.label, 1.1) for result in ordered]
    notes = [f"{count(result.support)} ({percent(result.share)})" for result in ordered]
    left, row = max(map(canvas.text_width, names)) + 0.12, 0.34 if len(ordered) < 5 else 0.2
    figure = Figure(figsize=(HALF, row * len(ordered) + 0.1))
    axes = canvas.frame(figure, left, 0.05, HALF - left - max(map(canvas.text_width, notes)) - 0.1, row * len(ordered))
    axes.set(xlim=(0, 1), ylim=(len(ordered) - 0.5, -0.5))
    axes.set_axis_off()
    for place, (result, name, note) in enumerate(zip(ordered, names, notes, strict=True)):
        # A rare class keeps a visible sliver.
        length = max(result.support / largest.support, 0.008) if result.support else 0
        axes.fill([0, length, length, 0], [place - 0.33] * 2 + [place + 0.33] * 2, color=ACCENT, linewidth=0)
        axes.text(-0.03, place, name, ha="right", va="center", size=7.5)
        axes.text(length + 0.03, place, note, va="center", size=7.5, color=MUTED)
    return figure, alt


@chart
def confusion_matrix(report: ReportData) -> Drawn:
    size, binary = len(report.classes), report.task == "binary"
    order = [1, 0] if binary else list(range(size))
    width = HALF if size <= 4 else WIDE
    names = [canvas.fitted(report.classes[index].label, 0.75 if width == HALF else 1.3) for index in order]
    longest = max(map(canvas.text_width, names))
    left = longest + 0.36
    across = min((width - left - 0.05) / size, 1.3 if binary else 0.8)
    down = 0.85 if binary else 0.5 if size <= 4 else 0.3
    slanted = longest > across - 0.06
    top = 0.3 + (longest * 0.6 + 0.1 if slanted else 0.16)
    across = min(across, (width - left - longest * 0.7) / size) if slanted else across
    left += (width - left - across * size) / 2 * (not slanted)
    figure = Figure(figsize=(width, down * size + top + 0.03))
    axes = canvas.frame(figure, left, 0.03, across * size, down * size)
    axes.set(xlim=(0, size), ylim=(size, 0))
    axes.set_axis_off()
    cells = {(cell.truth, cell.predicted): cell for cell in report.confusion}
    squares, shades = [], []
    for row, truth in enumerate(order):
        for column, predicted in enumerate(order):
            cell = cells.get((truth, predicted))
            share, amount = (cell.share, cell.count) if cell else (0, 0)
            squares.append([(column, row), (column + 1, row), (column + 1, row + 1), (column, row + 1)])
            # Middle shades are skipped, because neither dark nor light text reads well on them.
            shades.append(to_rgba(ACCENT, 0.6 + 0.4 * share if share > 0.6 else 0.07 + 0.6 * share if share else 0))
            style: dict[str, Any] = {
                "ha": "center",
                "va": "center",
                "color": PAPER if share > 0.6 else INK if cell else MUTED,
            }
            text = (
                count(amount) if canvas.text_width(count(amount)) < across else canvas.compact(float(f"{amount:.2g}"))
            )
            if size > 4:
                if cell:
                    axes.text(column + 0.5, row + 0.52, text, size=7.5, **style)
                continue
            axes.text(
                column + 0.5, row + (0.47 if binary else 0.38), text, size=12 if binary else 8.5, weight="bold", **style
            )
            axes.text(
                column + 0.5, row + 0.74, percent(share) if report.classes[truth].support else "", size=7, **style
            )
            if binary:
                axes.text(column + 0.5, row + 0.2, _CORNERS[row][column], size=7, **style)
    axes.add_collection(PolyCollection(squares, facecolors=shades, edgecolors=RULE, linewidths=0.6, clip_on=False))
    for place, name in enumerate(names):
        canvas.write(figure, left - 0.07, 0.03 + down * (size - place - 0.5) - 0.035, name, ha="right", size=7.5)
        slant = {"rotation": 35, "rotation_mode": "anchor", "ha": "left"} if slanted else {"ha": "center"}
        canvas.write(figure, left + across * (place + 0.5), down * size + 0.1, name, size=7.5, **slant)
    canvas.write(
        figure, left + across * size / 2, down * size + top - 0.14, "Predicted class", ha="center", weight="bold"
    )
    canvas.write(
        figure,
        left - longest - 0.2,
        down * size / 2,
        "True class",
        ha="center",
        weight="bold",
        rotation=90,
        rotation_mode="anchor",
    )
    right = sum(cell.count for cell in report.confusion if cell.truth == cell.predicted)
    wrong = sum(cell.count for cell in report.confusion if cell.truth != cell.predicted)
    return figure, f"Confusion matrix of {size} classes: {count(right)} right and {count(wrong)} wrong."


@chart
def class_metrics(report: ReportData, most: int) -> Drawn:
    shown = selection.worst_classes(report, most)
    names = selection.class_columns(report, "precision", "recall", "f1") or ["average_precision", "roc_auc"]
    panels = [Panel(report.info(name), [result.metrics[name] for result in shown]) for name in names]
    alt = f"{', '.join(panel.info.title for panel in panels)} with intervals for {len(shown)} classes."
    return forest([result.label for result in shown], panels, same_scale=True), alt
