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

# Importing these registers their charts.
from reportgen.render.charts import (  # noqa: F401
    classes,
    confusion,
    curves,
    groups,
    impact,
    models,
    monitoring,
    probabilities,
    releases,
    scores,
)
from reportgen.render.charts.canvas import CHARTS, PHONE_VERSIONS, STYLE
from reportgen.render.charts.svg import Chart, chart_of

# matplotlib's settings belong to the whole process.
_ONE_AT_A_TIME = threading.Lock()


def _defaults_to_restore() -> dict[Any, Any]:
    """A matplotlibrc must not change a report. Setting every default again would take as long as a small chart."""
    defaults, current = matplotlib.rcParamsDefault, matplotlib.rcParams
    return {key: defaults[key] for key in defaults if key != "backend" and current[key] != defaults[key]}


@contextmanager
def _drawing(key: str) -> Iterator[None]:
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        # Text stays text, and the viewer's fonts draw it.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        matplotlib.rcParams.update({**_defaults_to_restore(), **STYLE, "svg.hashsalt": key})
        yield


def _for_phones(narrow: Callable[[], Figure], alt: str, key: str) -> Chart:
    with _drawing(f"{key} on a phone"):
        return chart_of(narrow(), alt)


def draw(name: str, data: Any, arguments: Sequence[Any], key: str) -> Chart:
    """`key` makes the ids inside this chart differ from those of every other on its page."""
    with _drawing(key):
        figure, alt = CHARTS[name](data, *arguments)
        drawn = chart_of(figure, alt)
    if narrow := PHONE_VERSIONS.get(figure):
        return replace(drawn, for_phones=partial(_for_phones, narrow, alt, key))
    return drawn
