"""Axes and text that matplotlib draws several times faster.

Its own make five artists for each tick, and measure every label in a font that the viewer will not use. These draw
grid lines and one-line labels straight from their anchors.
"""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

# From the edge of the plot to a label's anchor, in points.
_BELOW, _LEFT, _HALF_A_DIGIT = 10.2, 4.5, 2.85


class Label(Text):
    """Text that is placed by its baseline."""

    def draw(self, renderer: RendererBase) -> None:
        text = self.get_text()
        needs_measuring = self.get_verticalalignment() != "baseline" or self.get_bbox_patch() or "\n" in text
        is_turned_freely = self.get_rotation() != 0 and self.get_rotation_mode() != "anchor"
        if needs_measuring or is_turned_freely:
            super().draw(renderer)
        elif text:
            renderer.open_group("text", self.get_gid())
            x, y = self.get_transform().transform(self.get_position())
            pen, top = renderer.new_gc(), renderer.get_canvas_width_height()[1]
            pen.set_foreground(self.get_color())
            renderer.draw_text(pen, x, top - y, text, self.get_fontproperties(), self.get_rotation(), mtext=self)
            renderer.close_group("text")


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Each tick in view: its share of the way along the axis, and its label."""
    values, scale = axis.get_majorticklocs(), axis.get_transform()
    if not len(values):
        return []
    start, end = scale.transform(axis.get_view_interval())
    shares = (scale.transform(values) - start) / (end - start)
    texts = axis.get_major_formatter().format_ticks(list(values))
    return [(share, text) for share, text in zip(shares, texts, strict=True) if -1e-9 <= share <= 1 + 1e-9]


class PlainAxes(Axes):
    """Locators and formatters work as usual. Ticks and grid lines have one look, which a chart cannot style."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self.gridded: set[str] = set()
        super().__init__(*arguments, **settings)
        for unseen in (self.xaxis, self.yaxis, self.patch):
            unseen.set_visible(False)
        # Making the first tick would have put the spines at the plot's edge.
        self.spines["bottom"].set_transform(self.get_xaxis_transform())
        self.spines["left"].set_transform(self.get_yaxis_transform())

    def tick_params(self, axis: Any = "both", **style: Any) -> None:
        """Styling the ticks would make them."""

    def grid(self, visible: bool | None = None, which: Any = "major", axis: Any = "both", **style: Any) -> None:
        names = {"x", "y"} if axis == "both" else {axis}
        self.gridded = self.gridded | names if visible else self.gridded - names
        # New axes call this, and then make the ticks that they lack: four fifths of their cost.
        for each in (self.xaxis, self.yaxis):
            each.majorTicks, each.minorTicks = [], []

    def draw(self, renderer: RendererBase) -> None:
        if self.axison:
            self._draw_scale(renderer, self.xaxis, is_x=True)
            self._draw_scale(renderer, self.yaxis, is_x=False)
        super().draw(renderer)

    def _draw_scale(self, renderer: RendererBase, axis: Axis, is_x: bool) -> None:
        style, (left, bottom, right, top) = matplotlib.rcParams, self.bbox.extents
        label = Label(color=style["xtick.color"], size=style["xtick.labelsize"], ha="center" if is_x else "right")
        lines = []
        for share, text in _ticks(axis):
            x, y = left + share * (right - left), bottom + share * (top - bottom)
            lines += [(x, bottom), (x, top)] if is_x else [(left, y), (right, y)]
            label.set_text(text)
            label.set_position((x, bottom - _BELOW) if is_x else (left - _LEFT, y - _HALF_A_DIGIT))
            label.draw(renderer)
        if lines and ("x" if is_x else "y") in self.gridded:
            pen = renderer.new_gc()
            pen.set_foreground(style["grid.color"])
            pen.set_linewidth(style["grid.linewidth"])
            steps = np.tile([Path.MOVETO, Path.LINETO], len(lines) // 2)
            renderer.draw_path(pen, Path(lines, steps), IdentityTransform())
