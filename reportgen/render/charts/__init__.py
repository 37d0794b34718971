"""Charts, drawn with matplotlib as SVG. Templates ask for them by name: chart("roc")."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from reportgen.analyses import ANALYSES
from reportgen.render.charts import classes, confusion, curves, models, timeline  # noqa: F401  (they register charts)
from reportgen.render.charts.canvas import CHARTS, PHONE_VERSIONS, STYLE
from reportgen.render.charts.svg import Chart, chart_of

for _analysis in ANALYSES:
    _analysis.load("charts")

# matplotlib's settings belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn within this. It takes as long as a small chart, so a page enters it once."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        # Text stays text, and the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        matplotlib.rcdefaults()  # a matplotlibrc must not change a report
        matplotlib.rcParams.update(STYLE)
        yield


def _for_phones(narrow: Callable[[], Figure], alt: str, key: str) -> Chart:
    return chart_of(narrow(), alt, f"{key} on a phone")


def draw(name: str, data: Any, arguments: Sequence[Any], key: str) -> Chart:
    figure, alt = CHARTS[name](data, *arguments)
    drawn = chart_of(figure, alt, key)
    if narrow := PHONE_VERSIONS.get(figure):
        return replace(drawn, for_phones=partial(_for_phones, narrow, alt, key))
    return drawn
