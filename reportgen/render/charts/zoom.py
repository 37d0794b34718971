"""Axes for ROC and precision-recall curves, on which strong models do not crowd into a corner."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reportgen.render.charts import canvas
from reportgen.report.records import Line

Point = tuple[float, float]
_SPANS = (0.01, 0.02, 0.04, 0.1, 0.2, 0.4)
_CROWDED = 1 / 7  # curves that all bend this near the ideal corner are enlarged
_LEAST_LOG_RATE = 1e-8


@dataclass(frozen=True)
class Window:
    """The part of the unit square that is shown. It reaches from the ideal corner, at (`ideal_x`, 1)."""

    ideal_x: float
    width: float = 1
    height: float = 1
    log_from: float = 0  # where a logarithmic x axis starts

    @property
    def notes(self) -> tuple[str, str]:
        """The ends of the axes' titles."""
        x, y = (" (zoomed in)" if span < 1 else "" for span in (self.width, self.height))
        return x or canvas.log_note(self.log_from > 0), y

    def apply(self, axes: Axes) -> None:
        canvas.as_shares(axes)
        if self.log_from:
            canvas.as_log(axes, "x", self.log_from, 1.2)
        for which, span, ideal in (("x", self.width, self.ideal_x), ("y", self.height, 1)):
            if span < 1:
                low = ideal * (1 - span)
                axes.set(**{f"{which}lim": (low - 0.025 * span, low + 1.025 * span)})
                getattr(axes, f"{which}axis").set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10]))


def _span(*needed: float) -> float:
    """A perfect curve has no bend to enlarge."""
    return next((span for span in _SPANS if 0 < max(needed) <= span), 1)


def _bend(line: Line, ideal_x: float) -> float:
    """How near the curve comes to the ideal corner."""
    return float(np.maximum(np.abs(np.subtract(line.x, ideal_x)), np.subtract(1, line.y)).min())


def is_crowded(roc: Line) -> bool:
    return _bend(roc, ideal_x=0) <= _CROWDED


def around_the_bends(lines: Sequence[Line], marks: Sequence[Point], ideal_x: float) -> Window:
    """It holds every mark, and each curve where that is nearest the ideal."""
    bend = max((_bend(line, ideal_x) for line in lines), default=1)
    if bend > _CROWDED:
        return Window(ideal_x)
    width = _span(2 * bend, *(abs(x - ideal_x) for x, _ in marks))
    return Window(ideal_x, width, _span(2 * bend, *(1 - y for _, y in marks)))


def along_small_rates(lines: Sequence[Line], marks: Sequence[Point]) -> Window:
    """For ROC curves of a rare class, which differ at false positive rates that a linear axis hides."""
    least = min([0.02, *(rate for line in lines for rate in line.x if rate)])
    missed_without_alarms = (1 - np.interp(0, line.x, line.y) for line in lines)
    height = _span(0, *missed_without_alarms, *(1 - y for _, y in marks))
    return Window(0, height=height, log_from=max(least / 2, _LEAST_LOG_RATE))
