"""What a reader can point at in a chart, taken from the finished figure. charts.js shows it.

A chart that uses `canvas.plot_area` need do nothing: a line belongs to the legend's entry whose style it has, or else
goes by its own label.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from numpy.typing import ArrayLike

from reportgen.render.charts.canvas import MUTED
from reportgen.render.charts.traces import Scale, Trace, scales_of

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
    # Every pattern of dashes has the one public name.
    return to_hex(line.get_color()), vars(line).get("_unscaled_dash_pattern"), line.get_linestyle(), line.get_marker()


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
