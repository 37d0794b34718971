"""The confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import ACCENT, HALF, INK, MUTED, PAPER, RULE, WIDE, Drawn, chart
from reportgen.report.report import ReportData
from reportgen.wording import count, listing, percent

_FEW = 4  # classes, up to which a cell has room for its share
_DARK = 0.6  # the share above which a cell is dark, with light text
_BOTTOM = 0.03
_NO_ANSWER = "no answer"
_CORNERS = (("true positive", "miss (type II)"), ("false alarm (type I)", "true negative"))


@dataclass(frozen=True)
class _Cell:
    amount: float
    share: float | None  # of the true class, if it has rows
    meaning: str = ""


@dataclass(frozen=True)
class _Grid:
    """The headings as they fit, and lengths in inches."""

    row_names: list[str]
    column_names: list[str]
    slanted: bool
    figure_width: float
    left: float
    top: float
    cell_width: float
    cell_height: float

    @property
    def width(self) -> float:
        return self.cell_width * len(self.column_names)

    @property
    def height(self) -> float:
        return self.cell_height * len(self.row_names)


@chart
def confusion_matrix(report: ReportData) -> Drawn:
    order = [1, 0] if report.task == "binary" else list(range(len(report.classes)))
    labels = [report.classes[index].label for index in order]
    unanswered = sum(result.unanswered for result in report.classes)
    grid = _grid(labels, [*labels, _NO_ANSWER] if unanswered else labels)
    figure = Figure(figsize=(grid.figure_width, grid.height + grid.top + _BOTTOM))
    axes = canvas.frame(figure, grid.left, _BOTTOM, grid.width, grid.height)
    _draw_cells(axes, grid, [_row(report, truth, order, unanswered > 0) for truth in order])
    _draw_headings(figure, grid)
    right = sum(cell.count for cell in report.confusion if cell.truth == cell.predicted)
    wrong = sum(cell.count for cell in report.confusion if cell.truth != cell.predicted)
    totals = [f"{count(right)} right", f"{count(wrong)} wrong"]
    if unanswered:
        totals.append(f"{count(unanswered)} with no answer")
    return figure, f"Confusion matrix of {len(order)} classes: {listing(totals)}."


def _row(report: ReportData, truth: int, order: Sequence[int], with_unanswered: bool) -> list[_Cell]:
    result = report.classes[truth]
    by_prediction = {cell.predicted: cell.count for cell in report.confusion if cell.truth == truth}
    amounts = [by_prediction.get(predicted, 0) for predicted in order]
    if with_unanswered:
        amounts.append(result.unanswered)
    # Beside a third column the corners' names would not fit, nor would the misses all be in one of them.
    has_corners = report.task == "binary" and not with_unanswered
    cells = []
    for column, amount in enumerate(amounts):
        meaning = _CORNERS[order.index(truth)][column] if has_corners else ""
        cells.append(_Cell(amount, amount / result.support if result.support else None, meaning))
    return cells


def _grid(rows: Sequence[str], columns: Sequence[str]) -> _Grid:
    if len(columns) == 2:
        width, name_width, widest_cell, cell_height = HALF, 0.75, 1.3, 0.85
    elif len(rows) <= _FEW:
        width, name_width, widest_cell, cell_height = HALF, 0.75, 0.8, 0.5
    else:
        width, name_width, widest_cell, cell_height = WIDE, 1.3, 0.8, 0.3
    row_names = [canvas.fitted(label, name_width) for label in rows]
    column_names = [canvas.fitted(label, name_width) for label in columns]
    left = max(map(canvas.text_width, row_names)) + 0.36
    longest = max(map(canvas.text_width, column_names))
    cell_width = min((width - left - 0.05) / len(columns), widest_cell)
    slanted = longest > cell_width - 0.06
    if slanted:
        # The last name leans out past the grid.
        cell_width = min(cell_width, (width - left - longest * 0.7) / len(columns))
        top = 0.4 + longest * 0.6
    else:
        left += (width - left - cell_width * len(columns)) / 2
        top = 0.46
    return _Grid(row_names, column_names, slanted, width, left, top, cell_width, cell_height)


def _opacity(share: float) -> float:
    """Middle shades are skipped, because neither dark nor light text reads well on them."""
    if share > _DARK:
        return 0.6 + 0.4 * share
    return 0.07 + 0.6 * share if share else 0


def _text_colour(cell: _Cell) -> str:
    if (cell.share or 0) > _DARK:
        return PAPER
    return INK if cell.amount else MUTED


def _draw_cells(axes: Axes, grid: _Grid, rows: list[list[_Cell]]) -> None:
    axes.set(xlim=(0, len(grid.column_names)), ylim=(len(rows), 0))
    axes.set_axis_off()
    squares, shades = [], []
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            squares.append([(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)])
            shades.append(to_rgba(ACCENT, _opacity(cell.share or 0)))
            _write_cell(axes, grid, cell, x + 0.5, y)
    cells = PolyCollection(squares, facecolors=shades, edgecolors=RULE, linewidths=0.6, clip_on=False)
    cells.set_gid(f"columns-{len(grid.column_names)}")  # by which mistakes.js finds them
    axes.add_collection(cells)


def _write_cell(axes: Axes, grid: _Grid, cell: _Cell, middle: float, top: float) -> None:
    style: dict[str, Any] = {"ha": "center", "va": "center", "color": _text_colour(cell)}
    amount = count(cell.amount)
    if canvas.text_width(amount) >= grid.cell_width:
        amount = canvas.compact(float(f"{cell.amount:.2g}"))
    if len(grid.row_names) > _FEW:
        if cell.amount:
            axes.text(middle, top + 0.52, amount, size=7.5, **style)
        return
    depth, size = (0.47, 12) if cell.meaning else (0.38, 8.5)
    axes.text(middle, top + depth, amount, size=size, weight="bold", **style)
    if cell.share is not None:
        axes.text(middle, top + 0.74, percent(cell.share), size=7, **style)
    if cell.meaning:
        axes.text(middle, top + 0.2, cell.meaning, size=7, **style)


def _draw_headings(figure: Figure, grid: _Grid) -> None:
    for place, name in enumerate(grid.row_names):
        middle = _BOTTOM + grid.height - grid.cell_height * (place + 0.5)
        canvas.write(figure, grid.left - 0.07, middle - 0.035, name, ha="right", size=7.5)
    slant = {"rotation": 35, "rotation_mode": "anchor", "ha": "left"} if grid.slanted else {"ha": "center"}
    for place, name in enumerate(grid.column_names):
        canvas.write(figure, grid.left + grid.cell_width * (place + 0.5), grid.height + 0.1, name, size=7.5, **slant)
    title = {"ha": "center", "weight": "bold"}
    canvas.write(figure, grid.left + grid.width / 2, grid.height + grid.top - 0.14, "Predicted class", **title)
    beside_names = grid.left - max(map(canvas.text_width, grid.row_names)) - 0.2
    canvas.write(figure, beside_names, grid.height / 2, "True class", rotation=90, rotation_mode="anchor", **title)
