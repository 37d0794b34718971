"""Axes and text that matplotlib draws several times faster.

Its own make five artists for each tick, and measure every label in a font that the viewer will not use. These draw
grid lines and one-line labels straight from their anchors.
"""

from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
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


class _QuickAxis(Axis):
    has_grid = False

    @property
    def _has_own_ticks(self) -> bool:
        """matplotlib makes the ticks when a chart first styles them, and must then draw them too."""
        return "majorTicks" in vars(self)

    def grid(self, visible: bool | None = None, which: Any = "major", **style: Any) -> None:
        self.has_grid = bool(visible)
        if style:
            super().grid(visible, which, **style)

    def set_clip_path(self, path: Any, transform: Any = None) -> None:
        """Grid lines end at the plot's edge anyway."""

    def draw(self, renderer: RendererBase) -> None:
        if self._has_own_ticks:
            self.set_tick_params(gridOn=self.has_grid, tick1On=False, tick2On=False)
            super().draw(renderer)
            return
        values, is_x = self.get_majorticklocs(), isinstance(self, XAxis)
        if not self.get_visible() or not len(values):
            return
        texts = self.get_major_formatter().format_ticks(list(values))
        box, ends = self.axes.bbox, self.get_transform().transform(self.get_view_interval())
        along = (self.get_transform().transform(values) - ends[0]) / (ends[1] - ends[0])
        style = matplotlib.rcParams
        label = Label(color=style["xtick.color"], size=style["xtick.labelsize"], ha="center" if is_x else "right")
        lines = []
        for share, text in zip(along, texts, strict=True):
            if not -1e-9 <= share <= 1 + 1e-9:
                continue
            x, y = box.x0 + share * box.width, box.y0 + share * box.height
            lines += [(x, box.y0), (x, box.y1)] if is_x else [(box.x0, y), (box.x1, y)]
            label.set_text(text)
            label.set_position((x, box.y0 - _BELOW) if is_x else (box.x0 - _LEFT, y - _HALF_A_DIGIT))
            label.draw(renderer)
        if self.has_grid and lines:
            pen = renderer.new_gc()
            pen.set_foreground(style["grid.color"])
            pen.set_linewidth(style["grid.linewidth"])
            steps = np.tile([Path.MOVETO, Path.LINETO], len(lines) // 2)
            renderer.draw_path(pen, Path(lines, steps), IdentityTransform())


class _QuickX(_QuickAxis, XAxis):
    pass


class _QuickY(_QuickAxis, YAxis):
    pass


class QuickAxes(Axes):
    _is_made = False

    def __init__(self, figure: Figure, box: tuple[float, float, float, float]) -> None:
        super().__init__(figure, box)
        self._is_made = True
        for side in ("left", "bottom"):
            self.spines[side].set_position(("outward", 0))  # making the first tick would have done this

    def tick_params(self, axis: Any = "both", **style: Any) -> None:
        # New axes style their ticks, and would make them to do so.
        if self._is_made:
            super().tick_params(axis, **style)

    def _init_axis(self) -> None:
        """matplotlib's hook for a projection with axes of its own."""
        self.xaxis, self.yaxis = _QuickX(self, clear=False), _QuickY(self, clear=False)
        for side, axis in (("bottom", self.xaxis), ("top", self.xaxis), ("left", self.yaxis), ("right", self.yaxis)):
            self.spines[side].register_axis(axis)
