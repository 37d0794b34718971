"""What a reader can point at in a chart, taken from the finished figure. charts.js shows it.

A chart that uses `canvas.plot_area` need do nothing: a line belongs to the legend's entry whose style it has, or else
goes by its own label.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from numpy.typing import ArrayLike, NDArray

from reportgen.render.charts.canvas import MUTED, compact
from reportgen.wording import count, number, percent, printable

Values = NDArray[Any]
_FEW = 60  # points, up to which a line keeps them all
_SPACING = 3  # in points: no pointer tells closer ones apart
_SCALE_NOTE = re.compile(r" \((log scale|zoomed in)\)$")


@dataclass(frozen=True)
class Scale:
    """An axis that runs from `low` to `high`, drawn from `start` to `end` in the SVG's units."""

    title: str
    low: float
    high: float
    start: float
    end: float
    logarithmic: bool
    tick_label: Callable[[float], str]

    def for_script(self) -> dict[str, Any]:
        ends = {"start": round(self.start, 2), "end": round(self.end, 2), "log": self.logarithmic}
        return {"low": float(f"{self.low:.9g}"), "high": float(f"{self.high:.9g}"), **ends}

    def shares(self, values: Values) -> Values:
        """From 0 at its start to 1 at its end. A logarithmic axis has what is too small for it at its start."""
        if self.logarithmic:
            return np.log(np.maximum(values, self.low) / self.low) / np.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def place(self, share: float) -> float:
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def has_names(self) -> bool:
        return self.tick_label(0.25) not in ("0.25", "25%")

    def texts(self, values: Values, as_number: Callable[[float], str]) -> list[str]:
        if self.has_names:
            return [printable(self.tick_label(value)) for value in values.tolist()]
        show = as_number
        if self.tick_label(0.25) == "25%":
            show = percent
        elif np.array_equal(values, np.round(values)) and np.abs(values).max() > 1:
            show = count
        # Charts draw a zero at the foot of a logarithmic axis.
        floor = self.low if self.logarithmic else None
        return [f"{show(value)} or less" if value == floor else show(value) for value in values.tolist()]


def _scale(axis: Axis, title: str, limits: tuple[float, float], start: float, end: float) -> Scale:
    low, high = map(float, limits)
    name, is_log = _SCALE_NOTE.sub("", title), axis.get_scale() == "log"
    return Scale(name, low, high, float(start), float(end), is_log, axis.get_major_formatter())


def scales_of(figure: Figure, axes: Axes, x_title: str, y_title: str) -> tuple[Scale, Scale]:
    box, width, height = axes.get_position(), 72 * figure.get_figwidth(), 72 * figure.get_figheight()
    return (
        _scale(axes.xaxis, x_title, axes.get_xlim(), width * box.x0, width * box.x1),
        _scale(axes.yaxis, y_title, axes.get_ylim(), height * (1 - box.y0), height * (1 - box.y1)),
    )


@dataclass(frozen=True)
class Trace:
    name: str
    key: int | None  # its entry in the legend
    scales: tuple[Scale, Scale]
    x: Values
    y: Values
    texts: Sequence[str] = ()

    @property
    def titles(self) -> list[str]:
        return [""] if self.texts else [printable(scale.title) for scale in self.scales]

    @property
    def _is_histogram(self) -> bool:
        """An outline that goes up or down at each edge, and is level across each bin."""
        x, y = self.x, self.y
        return len(x) >= 4 and np.array_equal(x[0::2], x[1::2]) and np.array_equal(y[1:-1:2], y[2::2])

    def points(self) -> list[list[Any]]:
        """Each is its place across and down, then a text for each of the titles."""
        across, up = self.scales
        x, y = across.shares(self.x), up.shares(self.y)
        is_histogram = self._is_histogram
        if is_histogram:
            kept = np.arange(1, len(x) - 1, 2)
            x[kept] = (x[kept] + x[kept + 1]) / 2
        else:
            kept = self._spaced(x, y)
        if across.has_names and not self.texts:
            # A place between two periods or bands has no name, and so nothing to read out.
            kept = kept[np.array([across.tick_label(place) != "" for place in self.x[kept].tolist()], bool)]
        if not len(kept):
            return []
        if self.texts:
            columns = [[printable(self.texts[index]) for index in kept.tolist()]]
        elif is_histogram:
            starts, ends = (across.texts(self.x[edges], _rounded) for edges in (kept, kept + 1))
            bins = [f"{start.removesuffix(' or less')} to {end}" for start, end in zip(starts, ends, strict=True)]
            columns = [bins, up.texts(self.y[kept], number)]
        else:
            columns = [across.texts(self.x[kept], compact), up.texts(self.y[kept], number)]
        places = map(across.place, x[kept].tolist()), map(up.place, y[kept].tolist())
        return list(map(list, zip(*places, *columns, strict=True)))

    def _spaced(self, x: Values, y: Values) -> Values:
        """The points that lie in the plot; of a long line, only those some way apart."""
        across, up = self.scales
        inside = np.flatnonzero((np.abs(x - 0.5) <= 0.501) & (np.abs(y - 0.5) <= 0.501))
        if len(inside) <= _FEW or self.texts or across.has_names:
            return inside
        steps = np.hypot(np.diff(x[inside]) * (across.end - across.start), np.diff(y[inside]) * (up.end - up.start))
        stretches = np.append(0, np.cumsum(steps)) // _SPACING
        return inside[np.append(np.diff(stretches) > 0, True)]


def _rounded(value: float) -> str:
    return compact(float(f"{value:.4g}"))


_DESCRIBED: WeakKeyDictionary[Line2D, tuple[ArrayLike, ArrayLike, Sequence[str]]] = WeakKeyDictionary()
_FOLLOWED: WeakKeyDictionary[Axes, tuple[str, str | None]] = WeakKeyDictionary()


def describe(line: Line2D, x: ArrayLike, y: ArrayLike, texts: Sequence[str] = ()) -> None:
    """Give a line's true points where it is drawn through others, and what to say at each if its axes cannot tell."""
    _DESCRIBED[line] = x, y, texts


def follow_slider(axes: Axes, x: str, y: str | None = None) -> None:
    """Mark the slider's threshold at these of its figures: with a ring or, if there is no `y`, an upright line."""
    _FOLLOWED[axes] = x, y


@dataclass(frozen=True)
class Readout:
    scales: tuple[Scale, Scale]  # of the first plot
    traces: list[Trace]
    follows: tuple[str, str | None] | None

    def for_script(self) -> dict[str, Any]:
        traces: dict[str, dict[str, Any]] = {}
        for trace in self.traces:
            if points := trace.points():
                about = {"name": trace.name, "key": trace.key, "titles": trace.titles, "points": []}
                traces.setdefault(trace.name, about)["points"] += points
        x, y = (scale.for_script() for scale in self.scales)
        return {"x": x, "y": y, "traces": list(traces.values()), "follows": self.follows}


def _look(line: Line2D) -> tuple[Any, ...]:
    return to_hex(line.get_color()), line.get_linestyle(), line.get_marker()


def _colour(artist: Any) -> str | None:
    colours = artist.get_color() if isinstance(artist, Line2D) else artist.get_facecolor()
    if isinstance(colours, np.ndarray) and colours.ndim == 2:
        return to_hex(colours[0]) if len(colours) else None
    return to_hex(colours)


class _Legend:
    """Numbers the entries, and gives each artist its entry's number as an id, which svg.py keeps."""

    def __init__(self, artists: Sequence[Artist]) -> None:
        keys = [artist for artist in artists if artist.get_gid() == "key"]
        self.lines = [key for key in keys if isinstance(key, Line2D)]
        self.looks = list(map(_look, self.lines))
        self.colours = [look[0] for look in self.looks]
        texts = [key for key in keys if isinstance(key, Text)]
        for index, entry in enumerate(zip(self.lines, texts, strict=True)):
            for artist in entry:
                artist.set_gid(f"key-{index}")

    def entry_of(self, artist: Artist) -> int | None:
        """The entry that it is drawn like. What has only an entry's colour, such as a band, is picked out with it."""
        look = _look(artist) if isinstance(artist, Line2D) else None
        if look in self.looks:
            index = self.looks.index(look)
            artist.set_gid(f"series-{index}")
            return index
        colour = _colour(artist) if self.lines else None
        if colour in self.colours:
            artist.set_gid(f"series-{self.colours.index(colour)}")
        return None


def _title(artists: Sequence[Artist], gid: str) -> str | None:
    return next((text.get_text() for text in artists if isinstance(text, Text) and text.get_gid() == gid), None)


def _holds_values(line: Line2D, axes: Axes) -> bool:
    """Not a rule across the plot, a guide such as the diagonal, or a row of intervals drawn as one broken line."""
    if line.get_transform() is not axes.transData:
        return False
    x, y = np.asarray(line.get_xydata()).T
    is_diagonal, is_level = np.array_equal(x, y), len(y) == 2 and y[0] == y[1]
    is_guide = to_hex(line.get_color()) == MUTED and (is_diagonal or is_level)
    is_intervals = len(x) % 3 == 0 and np.array_equal(x[0::3], x[1::3]) and np.isnan(y[2::3]).all()
    return not (is_guide or is_intervals)


def _traces(axes: Axes, scales: tuple[Scale, Scale], legend: _Legend, has_titles: bool) -> list[Trace]:
    traces = []
    for shape in (*axes.patches, *axes.collections):
        legend.entry_of(shape)
    for line in axes.lines:
        key, label = legend.entry_of(line), str(line.get_label())
        is_labelled = not label.startswith("_child")
        if not is_labelled:
            label = "" if key is None else str(legend.lines[key].get_label())
        is_named = is_labelled or key is not None or not legend.lines
        if line in _DESCRIBED:
            x, y, texts = _DESCRIBED[line]
            traces.append(Trace(label, key, scales, np.array(x, float), np.array(y, float), texts))
        elif has_titles and is_named and _holds_values(line, axes):
            traces.append(Trace(label, key, scales, *np.asarray(line.get_xydata()).T))
    return traces


def readout_of(figure: Figure) -> Readout | None:
    """Call it before the figure is saved, since it gives the artists their ids."""
    if not figure.axes:
        return None
    artists = [*figure.artists, *figure.texts]
    legend, x_title, y_title = _Legend(artists), _title(artists, "x-title"), _title(artists, "y-title")
    scales = [scales_of(figure, axes, x_title or "", y_title or "") for axes in figure.axes]
    traces = [
        trace
        for axes, own in zip(figure.axes, scales, strict=True)
        for trace in _traces(axes, own, legend, has_titles=x_title is not None)
    ]
    return Readout(scales[0], traces, _FOLLOWED.get(figure.axes[0]))
