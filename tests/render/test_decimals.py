"""The figures in a table's column."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import binary

from reportgen import build, compare, wording


def cells(values, filter_name):
    Path("own").mkdir()
    rows = f"{{% for value in {values} %}}<tr><td>{{{{ value | {filter_name} }}}}</td></tr>{{% endfor %}}"
    Path("own/report.html").write_text(f"<table>{rows}</table> {{{{ {values[0]} | {filter_name} }}}}")
    build(binary(60), templates="own", output="r.html")
    return re.sub("<[^>]*>", " ", Path("r.html").read_text()).split()


def test_a_column_shares_true_decimals_and_a_sentence_keeps_its_own():
    assert cells([0.12346, 0.00523, 1], "percent") == ["12.35%", "0.52%", "100.00%", "12.3%"]


def test_a_tiny_figure_is_not_rounded_to_zero_and_does_not_lengthen_the_rest_without_end():
    assert cells([0.1234567, 0.0000021, 1e-9], "percent") == ["12.346%", "0.00021%", "&lt;0.00001%", "12.3%"]


def test_a_p_value_shows_its_side_of_the_usual_level():
    assert [wording.p_value(p) for p in (0.0504, 0.04996, 0.05, 0.0512)] == ["0.0504", "0.04996", "0.050", "0.051"]


def test_a_figure_near_zero_is_no_finer_than_its_limits():
    noise = np.tile([-30.0, 30.0], 100)
    frame = pd.DataFrame({"y_true": np.arange(400) + 0.5, "site": np.repeat(["a", "b"], 200)})
    frame["y_pred"] = frame.y_true + np.r_[noise + 0.0123, noise + 0.4567]
    build(frame, slice="site", output="r.html")
    assert re.search(r">0\.01 <small>−4\.18 to 4\.21<.*>0\.46 <", Path("r.html").read_text(), re.DOTALL)


def test_the_terminal_evens_a_leaderboard():
    truth = np.arange(400) % 2
    scores = {name: truth + np.random.default_rng(0).normal(0, spread, 400) for name, spread in (("a", 0.27), ("b", 1))}
    board = compare({name: {"y_true": truth, "y_score": score} for name, score in scores.items()})
    ranking = str(board).split("95% interval")[1]
    assert [len(decimals) for decimals in re.findall(r"0\.(\d+)", ranking)] == [4] * 6
