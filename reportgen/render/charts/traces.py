"""A line's points as places on its chart, each with its values in the words of the axes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from numpy.typing import NDArray

from reportgen.render.charts.canvas import compact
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
