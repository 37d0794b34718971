"""The look that all charts share. Margins are fixed, which is much faster than measuring."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from reportgen.render.charts.axes import Label, PlainAxes
from reportgen.wording import printable, shorten

# On a screen each becomes the CSS variable of its name, so that dark mode can replace it.
COLOURS = {
    "ink": "#1c2430", "muted": "#5a6575", "rule": "#dde2e9", "paper": "#ffffff", "accent": "#0b62a4",
    # After Okabe and Ito, darkened where lines on white needed it.
    "series-2": "#d55e00", "series-3": "#00876c", "series-4": "#b8578f", "series-5": "#b88200", "series-6": "#3b9fd9",
}  # fmt: skip
INK, MUTED, RULE, PAPER, ACCENT, SECOND, *_OTHERS = COLOURS.values()
_SERIES = (ACCENT, SECOND, *_OTHERS)
# STYLE gives their patterns. Named ones let readout.py tell two lines of one colour apart.
_DASHES = ("solid", "dashed", "dotted", "dashdot", (0, (2.2, 1.2)))
REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 0.9, "linestyle": (0, (3, 2.5))}
HALF, WIDE = 3.45, 7.1  # inches
RARE = 0.03  # below this prevalence, a linear axis hides the positives

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # svg.py replaces it, and one name is quicker to write than the default list
    "svg.fonttype": "none", "font.size": 8, "text.parse_math": False, "text.color": INK, "text.hinting": "none",
    "axes.edgecolor": MUTED, "axes.labelcolor": INK, "axes.linewidth": 0.6, "axes.axisbelow": True,
    "axes.spines.top": False, "axes.spines.right": False, "axes.facecolor": "none", "figure.frameon": False,
    "xtick.color": MUTED, "xtick.labelsize": 7.5,  # for both axes
    "axes.titley": 1,  # or matplotlib measures every label, to place a title that no chart has
    "grid.color": RULE, "grid.linewidth": 0.6, "lines.linewidth": 1.6, "lines.solid_capstyle": "butt",
    "lines.dashed_pattern": (4, 1.5), "lines.dotted_pattern": (1, 1.2), "lines.dashdot_pattern": (5, 1.2, 1, 1.2),
}  # fmt: skip

Drawn = tuple[Figure, str]  # with its alt text
Drawing = TypeVar("Drawing", bound=Callable[..., Drawn])
CHARTS: dict[str, Callable[..., Drawn]] = {}
PHONE_VERSIONS: WeakKeyDictionary[Figure, Callable[[], Figure]] = WeakKeyDictionary()
Legend = Sequence[tuple[str, dict[str, Any]]]


def chart(drawing: Drawing) -> Drawing:
    CHARTS[drawing.__name__] = drawing
    return drawing


def with_phone_version(at_width: Callable[[float], Figure]) -> Figure:
    """A wide figure that a phone gets drawn narrow, since swiping would show half of its axis at a time."""
    figure = at_width(WIDE)
    PHONE_VERSIONS[figure] = partial(at_width, HALF)
    return figure


def series(index: int) -> dict[str, Any]:
    """Lines differ in dashes as well as in colour."""
    return {"color": _SERIES[index % len(_SERIES)], "linestyle": _DASHES[index % len(_DASHES)]}


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 1
    if character.isupper():
        return 0.72
    if character in "il.,:'| (){}[]tfjr":
        return 0.36
    return 0.6


def text_width(text: str, size: float = 7.5) -> float:
    """A generous guess, in inches: the viewer's font is not known."""
    return sum(map(_ems, text)) * size / 72


def fitted(text: str, inches: float, size: float = 7.5) -> str:
    """A label as text that fits."""
    text = shorten(printable(text), 80)
    for most in range(len(text), 5, -1):
        cut = shorten(text, most)
        if text_width(cut, size) <= inches:
            return cut
    return shorten(text, 5)


def log_note(is_log: bool) -> str:
    """The end of an axis's title."""
    return " (log scale)" if is_log else ""


def log_diagonal(start: float) -> list[float]:
    """Points from `start` to 1, close enough for y = x to be drawn as a curve on a logarithmic axis."""
    return [start ** (1 - step / 40) for step in range(41)]


def frame(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes(PlainAxes(figure, (left / across, bottom / up, width / across, height / up)))


def write(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """Text at a place given in inches."""
    figure.add_artist(Label(x, y, text, transform=figure.dpi_scale_trans, **style))


def plot_area(
    x_title: str, y_title: str, legend: Legend = (), rows: int = 0, width: float = HALF, one_column: bool = False
) -> tuple[Figure, Axes]:
    """Axes with a legend beneath them, where it can hide no data. `rows` keeps room, to match a neighbour."""
    if width == WIDE:
        columns = 4
    elif one_column:
        columns = 1
    else:
        columns = 2
    below = 0.16 * max(rows, math.ceil(len(legend) / columns))
    left, height = 0.58, 1.52
    figure = Figure(figsize=(width, height + below + 0.55))
    axes = frame(figure, left, below + 0.46, width - left - 0.18, height)
    axes.grid(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
    write(figure, (width + left - 0.18) / 2, below + 0.12, x_title, ha="center", gid="x-title")
    upright = {"ha": "center", "rotation": 90, "rotation_mode": "anchor"}
    write(figure, 0.13, below + 0.46 + height / 2, y_title, gid="y-title", **upright)
    slot = (width - 0.1) / columns
    for index, (label, style) in enumerate(legend):
        x, y = 0.1 + slot * (index % columns), below - 0.07 - 0.16 * (index // columns)
        key = Line2D([x, x + 0.11, x + 0.22], [y] * 3, markevery=[1], transform=figure.dpi_scale_trans, **style)
        key.set(gid="key", label=label)
        figure.add_artist(key)
        write(figure, x + 0.27, y - 0.035, fitted(label, slot - 0.3), size=7.5, gid="key", label=label)
    return figure, axes


def histogram(
    axes: Axes, edges: Sequence[float], heights: Iterable[float], style: dict[str, Any], floor: float = 0
) -> None:
    """A shaded outline, so that two can overlap. A logarithmic axis needs a `floor`."""
    x = [edge for edge in edges for _ in range(2)]
    y = [floor, *(max(height, floor) for height in heights for _ in range(2)), floor]
    axes.fill(x, y, color=style["color"], alpha=0.16, linewidth=0)
    axes.plot(x, y, linewidth=1.1, **style)


def compact(value: float) -> str:
    """A tick's label: 0.25, 12k, 3M."""
    for least, size, unit in ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if least <= abs(value) < 1e12:
            return f"{value / size:.6g}{unit}".replace("-", "−")
    if abs(value) <= 1e-300:
        return "0"
    return f"{value:.6g}".replace("-", "−")


def name_places(axis: Axis, names: Mapping[float, str], inches: float) -> None:
    """For an axis of periods, bands or the like. Only these very places have a name, in a tick or a read-out."""
    axis.set_major_formatter(FuncFormatter(lambda place, _: fitted(names.get(place, ""), inches)))


def as_percent(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value * 100, 10) + 0:.6g}%".replace("-", "−")))


def as_shares(axes: Axes, x: bool = True, y: bool = True) -> None:
    for wanted, axis, limit in ((x, axes.xaxis, axes.set_xlim), (y, axes.yaxis, axes.set_ylim)):
        if wanted:
            limit(-0.025, 1.025)
            axis.set_major_locator(FixedLocator([0, 0.25, 0.5, 0.75, 1]))
            as_percent(axis)


def as_log(axes: Axes, which: str, low: float, high: float, percent: bool = True) -> None:
    """A logarithmic axis with plain labels at a few powers of ten."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    first, last = math.ceil(math.log10(low)), math.floor(math.log10(high) + 1e-9)
    step = max(1, math.ceil((last - first + 1) / 5))
    powers = range(last, first - 1, -step)
    axis.set_major_locator(FixedLocator([10.0**power for power in powers]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
    if percent:
        as_percent(axis)
