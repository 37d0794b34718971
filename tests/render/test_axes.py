import io
import re
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.render.charts.axes import PlainAxes
from reportgen.render.charts.canvas import STYLE

# What gives matplotlib's own ticks the same look.
TICKS = {"ytick.labelsize": 7.5, "xtick.bottom": False, "ytick.left": False, "xtick.major.pad": 1, "ytick.major.pad": 1}


def drawn(kind, settings):
    """Each label with its place, and the ends of every straight line."""
    with matplotlib.rc_context(STYLE | TICKS):
        figure, text = Figure(figsize=(4, 3)), io.StringIO()
        axes = figure.add_axes(kind(figure, (0.2, 0.2, 0.7, 0.7)))
        axes.set(**settings)
        axes.grid(True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(matplotlib.ticker.NullLocator())
        figure.savefig(text, format="svg")
    root = ElementTree.fromstring(text.getvalue())
    labels = [(each.text, float(each.get("x")), float(each.get("y"))) for each in root.findall(".//{*}text")]
    paths = " ".join(each.get("d") for each in root.findall(".//{*}path") if "z" not in each.get("d"))
    lines = re.findall(r"M\s+(\S+)\s+(\S+)\s+L\s+(\S+)\s+(\S+)", paths)
    return labels, sorted(tuple(round(float(end), 2) for end in line) for line in lines)


@pytest.mark.parametrize(
    "settings",
    [{"xlim": (-3, 7), "ylim": (500, 720)}, {"xscale": "log", "xlim": (1e-4, 1.2)}, {"ylim": (9.5, -0.5)}],
    ids=["linear", "log", "inverted"],
)
def test_ticks_grid_and_spines_are_where_matplotlib_puts_them(settings):
    (labels, lines), (expected_labels, expected_lines) = drawn(PlainAxes, settings), drawn(Axes, settings)
    assert lines == expected_lines and len(labels) > 5
    assert labels == [(text, pytest.approx(x, abs=0.01), pytest.approx(y, abs=1)) for text, x, y in expected_labels]


def test_no_tick_is_made_since_ticks_would_double_a_charts_cost(monkeypatch):
    monkeypatch.setattr(matplotlib.axis.Tick, "__init__", lambda *_, **__: pytest.fail("A tick was made."))
    assert drawn(PlainAxes, {"yscale": "log", "ylim": (1, 100)})[0]
