"""Charts of several models: against a baseline, and on a leaderboard."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from reportgen.records import Estimate, MetricInfo
from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import WIDE, Drawn, chart, series
from reportgen.render.charts.curves import KINDS, Curve, curve_chart, is_crowded
from reportgen.render.charts.forest import Panel, forest
from reportgen.report.leaderboard import Entry, Leaderboard
from reportgen.report.matrix import Matrix
from reportgen.version_order import in_order

_SWEPT_POINTS = 60
_TICKS = 15
_BEST: dict[str, Any] = {"color": canvas.INK, "linewidth": 0.9}
_RANK = MetricInfo(title="Rank, where 1 is best", meaning="", formula="", family="other", better="lower")


def _with_curves(board: Leaderboard) -> list[Entry]:
    """A model that is clearly behind is left out where it alone would keep the leaders crowded in a corner."""
    leading = [entry for entry in board.ranked if entry.roc]
    close = [entry for entry in leading if entry.roc and (is_crowded(entry.roc) or entry.standing != "behind")]
    can_zoom = len(close) > 1 and all(entry.roc and is_crowded(entry.roc) for entry in close)
    return close if can_zoom else leading


@chart
def leading_curves(board: Leaderboard, kind: str) -> Drawn:
    area = KINDS[kind].area if board.task == "binary" else f"{KINDS[kind].area}_macro"
    leading = _with_curves(board)
    curves = [Curve(entry.label, entry.metrics.get(area, Estimate()).value, getattr(entry, kind)) for entry in leading]
    figure, _ = curve_chart(kind, curves, board.trivial.get(area))
    return figure, f"Curves of the {len(leading)} leading models, with their {board.info(area).spoken()}."


def _against_leader(entry: Entry) -> Estimate | None:
    return Estimate(value=0) if entry.standing == "leader" else entry.against_leader


@chart
def ranking(board: Leaderboard, most: int) -> Drawn:
    assert board.rank_by is not None
    shown = board.ranked[:most]
    panels = [Panel(board.info(board.rank_by), [entry.metrics[board.rank_by] for entry in shown])]
    if any(entry.against_leader for entry in shown):
        paired = [_against_leader(entry) for entry in shown]
        panels.append(Panel(board.info(board.rank_by), paired, 0, "Paired difference from the leader"))
    behind = [index for index, entry in enumerate(shown) if entry.standing == "behind"]
    alt = f"{panels[0].info.title} with intervals for the {len(shown)} leading models."
    return forest([entry.label for entry in shown], panels, behind), alt


@chart
def all_ranks(board: Leaderboard) -> Drawn:
    assert board.rank_by is not None
    info, results = board.info(board.rank_by), [entry.metrics[board.rank_by] for entry in board.ranked]
    places = range(1, len(results) + 1)
    low, high = [_or_nan(result.low) for result in results], [_or_nan(result.high) for result in results]

    def at_width(width: float) -> Figure:
        figure, axes = canvas.plot_area("Models, from best to worst", info.title, width=width)
        axes.fill_between(places, low, high, color=canvas.ACCENT, alpha=0.18, linewidth=0)
        axes.plot(places, [_or_nan(result.value) for result in results], **series(0))
        if info.percent:
            canvas.as_percent(axes.yaxis)
        return figure

    return canvas.with_phone_version(at_width), f"{info.title} with intervals for all {len(results)} ranked models."


@chart
def mean_ranks(matrix: Matrix, most: int) -> Drawn:
    shown = matrix.ranked[:most]
    spans = [Estimate(value=row.mean_rank, low=min(row.ranks.values()), high=max(row.ranks.values())) for row in shown]
    figure = forest([row.label for row in shown], [Panel(_RANK, spans, whole_ticks=True)])
    return figure, f"Mean, best and worst rank of {len(shown)} models over {len(matrix.counted)} data sets."


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


@chart
def sweep(board: Leaderboard) -> Drawn:
    assert board.sweep is not None and board.rank_by is not None
    by_value: dict[str, list[Entry]] = defaultdict(list)
    for entry in board.ranked:
        if board.sweep in entry.parameters:
            by_value[entry.parameters[board.sweep]].append(entry)
    values, numbers = in_order(board.sweep, by_value)
    numeric = numbers is not None
    if numbers is None:
        values = values[:_SWEPT_POINTS]
    x = numbers or list(map(float, range(len(values))))
    wanted = dict.fromkeys(("accuracy", "f1" if board.task == "binary" else "f1_macro", board.rank_by))
    names = [name for name in wanted if name in board.ranked[0].metrics]
    styles: list[dict[str, Any]] = [series(i) | {"marker": "osD"[i], "markersize": 3.5} for i in range(len(names))]
    legend = [(board.info(name).title, style) for name, style in zip(names, styles, strict=True)]
    # Where several models share a value, the line follows the best ranked.
    parameter, best = board.sweep, [by_value[value][0] for value in values]

    top = min(range(len(best)), key=lambda place: best[place].rank or 0)
    mark = (f"Best: {values[top]}", _BEST)

    def at_width(width: float) -> Figure:
        figure, axes = canvas.plot_area(canvas.fitted(parameter, 0.6 * width), "Value", [*legend, mark], width=width)
        axes.axvline(x[top], **_BEST)
        for name, style in zip(names, styles, strict=True):
            axes.plot(x, [_or_nan(entry.metrics.get(name, Estimate()).value) for entry in best], **style)
        if numeric and _spans_magnitudes(x):
            canvas.as_log(axes, "x", x[0] / 1.3, x[-1] * 1.3, percent=False)
        elif not numeric or _few_and_apart(x, width):
            _tick_each(axes, x, values, width)
        return figure

    alt = f"{', '.join(title for title, _ in legend)} against {parameter}. The best value is {values[top]}."
    return canvas.with_phone_version(at_width), alt


def _spans_magnitudes(x: list[float]) -> bool:
    first, middle, last = x[0], x[len(x) // 2], x[-1]
    return first > 0 and last >= 100 * first and middle < last / 5


def _few_and_apart(x: list[float], width: float) -> bool:
    narrowest = min((right - left for left, right in pairwise(x)), default=1)
    return len(x) <= _TICKS and narrowest * 25 * width / WIDE > x[-1] - x[0]


def _tick_each(axes: Axes, x: list[float], values: list[str], width: float) -> None:
    ticks, names = x[:: math.ceil(len(x) / (_TICKS * width / WIDE))], dict(zip(x, values, strict=True))
    room = (width - 1) / len(ticks)
    axes.xaxis.set_major_locator(FixedLocator(ticks))
    canvas.name_places(axes.xaxis, names, room)
