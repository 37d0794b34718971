"""Charts of several models: against a baseline, and on a leaderboard."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

from matplotlib.ticker import FixedLocator, FuncFormatter

from reportgen.render import selection
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import WIDE, Drawn, chart, series
from reportgen.render.charts.curves import Curve, curve_chart
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.records import Estimate, ReportData

_AREAS = {"roc": "roc_auc", "precision_recall": "average_precision"}
_SWEPT_POINTS = 60


@chart
def both_models(report: ReportData, kind: str) -> Drawn:
    area, shown = _AREAS[kind], selection.curves_compared(report)
    curves: list[Curve] = []
    for result, theirs in shown:
        names = (
            ("This model", "Baseline") if report.task == "binary" else (f"Now: {result.label}", f"Was: {result.label}")
        )
        curves.append((names[0], result.metrics[area].value, getattr(result, kind)))
        curves.append((names[1], theirs.baseline[area].value, getattr(theirs, kind)))
    figure, _ = curve_chart(
        kind, curves, report.classes[1].share if report.task == "binary" else None, paired=len(shown) > 1
    )
    return figure, f"Curves of this model and of the baseline, with their {report.info(area).spoken()}."


@chart
def differences(report: ReportData) -> Drawn:
    assert report.comparison is not None
    names = selection.compared(report, [*report.headline, *report.comparison.tested])
    labels = [report.info(name).title + " (lower is better)" * (report.info(name).better == "lower") for name in names]
    info = report.info(names[0]).model_copy(update={"percent": False})
    panel = Panel(info, [report.comparison.differences[name] for name in names], 0, "This model minus the baseline")
    return forest(labels, [panel]), f"Differences from the baseline in {len(names)} metrics, with intervals."


@chart
def leading_curves(board: Leaderboard, kind: str) -> Drawn:
    area, leading = _AREAS[kind], [entry for entry in board.ranked if entry.roc]
    curves = [(entry.label, entry.metrics[area].value, getattr(entry, kind)) for entry in leading]
    # Strong models differ only at small false positive rates, which a linear axis hides.
    strong = kind == "roc" and all((value or 0) > 0.95 for _, value, _ in curves)
    log_from = min(x for *_, line in curves for x in (*line.x, 0.02) if x) / 2 if strong else 0
    figure, _ = curve_chart(kind, curves, board.trivial.get("average_precision"), log_from=log_from)
    return figure, f"Curves of the {len(leading)} leading models, with their {board.info(area).spoken()}."


@chart
def ranking(board: Leaderboard, most: int) -> Drawn:
    assert board.rank_by is not None
    shown = board.ranked[:most]
    panels = [Panel(board.info(board.rank_by), [entry.metrics[board.rank_by] for entry in shown])]
    if any(entry.against_leader for entry in shown):
        paired = [
            entry.against_leader or (Estimate(value=0) if entry.standing == "leader" else None) for entry in shown
        ]
        panels.append(Panel(board.info(board.rank_by), paired, 0, "Paired difference from the leader"))
    behind = [index for index, entry in enumerate(shown) if entry.standing == "behind"]
    alt = f"{panels[0].info.title} with intervals for the {len(shown)} leading models."
    return forest([entry.label for entry in shown], panels, behind), alt


@chart
def all_ranks(board: Leaderboard) -> Drawn:
    assert board.rank_by is not None
    info, results = board.info(board.rank_by), [entry.metrics[board.rank_by] for entry in board.ranked]
    figure, axes = canvas.plot_area("Models, from best to worst", info.title, width=WIDE)
    places = range(1, len(results) + 1)
    low, value, high = ([_or_nan(getattr(result, part)) for result in results] for part in ("low", "value", "high"))
    axes.fill_between(places, low, high, color=canvas.ACCENT, alpha=0.18, linewidth=0)
    axes.plot(places, value, **series(0))
    if info.percent:
        canvas.as_percent(axes.yaxis)
    return figure, f"{info.title} with intervals for all {len(results)} ranked models."


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def _as_number(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


@chart
def sweep(board: Leaderboard) -> Drawn:
    assert board.sweep is not None and board.rank_by is not None
    by_value: dict[str, list[Entry]] = defaultdict(list)
    for entry in board.ranked:
        if board.sweep in entry.parameters:
            by_value[entry.parameters[board.sweep]].append(entry)
    numeric = not any(math.isnan(_as_number(value)) for value in by_value)
    values = sorted(by_value, key=_as_number) if numeric else sorted(by_value)[:_SWEPT_POINTS]
    x = [_as_number(value) for value in values] if numeric else list(range(len(values)))
    wanted = dict.fromkeys(("accuracy", "f1" if board.task == "binary" else "f1_macro", board.rank_by))
    names = [name for name in wanted if name in board.ranked[0].metrics]
    styles: list[dict[str, Any]] = [series(i) | {"marker": "osD"[i], "markersize": 3.5} for i in range(len(names))]
    legend = [(board.info(name).title, style) for name, style in zip(names, styles, strict=True)]
    figure, axes = canvas.plot_area(canvas.fitted(board.sweep, 4), "Value", legend, width=WIDE)
    for name, style in zip(names, styles, strict=True):
        # Where several models share a value, the line follows the best ranked.
        axes.plot(x, [_or_nan(by_value[value][0].metrics.get(name, Estimate()).value) for value in values], **style)
    if numeric and x[0] > 0 and x[-1] >= 100 * x[0] and x[len(x) // 2] < x[-1] / 5:
        canvas.as_log(axes, "x", x[0] / 1.3, x[-1] * 1.3, percent=False)
    elif not numeric or (len(x) <= 15 and min((b - a for a, b in pairwise(x)), default=1) * 25 > x[-1] - x[0]):
        ticks = dict(list(zip(x, values, strict=True))[:: math.ceil(len(x) / 15)])
        axes.xaxis.set_major_locator(FixedLocator(list(ticks)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: canvas.fitted(ticks.get(at, ""), 6 / len(ticks))))
    return figure, f"{', '.join(title for title, _ in legend)} against {board.sweep}."
