"""Charts along the score: thresholds, the distribution of scores, gain and lift."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.render.charts import canvas, marks, readout
from reportgen.render.charts.canvas import RARE, REFERENCE, Drawn, chart, series
from reportgen.report.report import ReportData
from reportgen.wording import number, quote


@chart
def thresholds(report: ReportData) -> Drawn:
    sweep = report.curves.sweep
    assert sweep is not None
    cut_legend, cut = marks.cut(report)
    lines = {"Recall": sweep.recall, "Precision": sweep.precision, "Specificity": sweep.specificity}
    if report.deployment:
        of_negatives, of_positives = report.deployment.weights
        counts = zip(sweep.tp, sweep.fp, strict=True)
        lines["Precision in deployment"] = [tp / (tp + fp * of_negatives / of_positives) for tp, fp in counts]
    else:
        lines["F1"] = sweep.f1
    legend = [(name, series(index)) for index, name in enumerate(lines)]
    x_title = "Threshold (positive at or under it)" if report.lower_is_positive else "Threshold"
    figure, axes = canvas.plot_area(x_title, "Value at that threshold", [*legend, *cut_legend])
    canvas.as_shares(axes, x=False)
    for name, style in legend:
        axes.plot(sweep.threshold, lines[name], linewidth=1.3, **style)
    if cut is not None:
        axes.axvline(cut, **marks.LINE)
    readout.follow_slider(axes, "threshold")
    last = "precision in deployment" if report.deployment else "F1"
    return figure, f"Recall, precision, specificity and {last} against the threshold."


@chart
def score_distribution(report: ReportData) -> Drawn:
    histogram = report.curves.histogram
    assert histogram is not None
    cut_legend, cut = marks.cut(report)
    if report.task == "binary":
        names = [result.label for result in reversed(report.classes)]
        x_title, y_title, legend_rows = "Score", "Share of its class", 3
    else:
        names = ["Right", "Wrong"]
        x_title, y_title, legend_rows = "Top probability", "Share of such rows", 1
    legend = [(name, series(index)) for index, name in enumerate(names)]
    shares = [share for share in (*histogram.positive, *histogram.negative) if share]
    # Where nearly all of a class is in one bin, its tail is what matters.
    log = max(shares) > 0.5 and min(shares) < 0.004
    figure, axes = canvas.plot_area(x_title, y_title + canvas.log_note(log), [*legend, *cut_legend], legend_rows)
    floor = min(shares) / 2 if log else 0
    for heights, (_, style) in zip((histogram.positive, histogram.negative), legend, strict=True):
        canvas.histogram(axes, histogram.edges, heights, style, floor)
    if log:
        canvas.as_log(axes, "y", floor, 1.3)
    else:
        axes.set_ylim(bottom=0)
        canvas.as_percent(axes.yaxis)
    if cut is not None:
        axes.axvline(cut, **marks.LINE)
    readout.follow_slider(axes, "threshold")
    return figure, f"Distribution of scores for {quote(names[0])} and {quote(names[1])} rows."


def _along_selection(
    report: ReportData, y_title: str, values: list[float], in_use: float | None
) -> tuple[Figure, Axes]:
    sweep, prevalence = report.curves.sweep, report.classes[1].share
    assert sweep is not None
    log = prevalence < RARE
    flagged = report.value("selection_rate")
    dot = (flagged, in_use) if flagged and in_use is not None else None
    legend = [("Model", series(0)), ("Random order", REFERENCE)]
    if dot:
        legend.append((marks.label(report), marks.DOT))
    first = "lowest" if report.lower_is_positive else "highest"
    figure, axes = canvas.plot_area(f"Rows reviewed, {first} score first{canvas.log_note(log)}", y_title, legend)
    canvas.as_shares(axes, y=False)
    if log:
        canvas.as_log(axes, "x", min(prevalence / 20, (flagged or 1) / 2), 1.2)
    axes.plot(sweep.selection_rate, values, **series(0))
    if dot:
        axes.plot(*dot, **marks.DOT)
    return figure, axes


@chart
def gain(report: ReportData) -> Drawn:
    sweep = report.curves.sweep
    assert sweep is not None
    figure, axes = _along_selection(report, "Positives found", sweep.recall, report.value("recall"))
    canvas.as_shares(axes, x=False)
    diagonal = canvas.log_diagonal(max(axes.get_xlim()[0], 1e-12))
    axes.plot(diagonal, diagonal, **REFERENCE)
    if axes.get_xscale() == "linear":
        (start,) = axes.plot([0, sweep.selection_rate[0]], [0, sweep.recall[0]], **series(0))
        readout.describe(start, [], [])
    return figure, "Cumulative gain: the share of positives found against the share of rows reviewed."


@chart
def lift(report: ReportData) -> Drawn:
    sweep, precision = report.curves.sweep, report.value("precision")
    assert sweep is not None
    in_use = None if precision is None else precision / report.classes[1].share
    figure, axes = _along_selection(report, "Lift (times the prevalence)", sweep.lift, in_use)
    axes.axhline(1, **REFERENCE)
    axes.set_ylim(bottom=0)
    return figure, f"Lift against the share of rows reviewed; it peaks at {number(max(sweep.lift))}."
