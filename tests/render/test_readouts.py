"""What every chart reads out must stand in one row of its document's figures, under the same name."""

import html
import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import amounts, binary, multiclass

from reportgen import build, compare
from reportgen.render import charts
from reportgen.render.formats import Renderer
from reportgen.report.history import History, Release
from reportgen.report.matrix import DatasetResult, Matrix, MatrixRow

pytestmark = pytest.mark.slow

NUMBER = r"[−+]?\d[\d,]*(?:\.\d+)?(?:e[−+]\d+)?%?"
NAMED_AXES = "Period|Release|Band|Grade|k$"
# Their figures are printed on them.
WITHOUT_A_READ_OUT = {"confusion_matrix", "class_balance"}
# These lines are worked out from the stored figures. Each has a test of its own below.
DERIVED = {"With a true label", "Before and after"}


def loans(seed=0, model=0):
    frame = binary(3000, 0.2, seed=seed, model=model)
    month = np.random.default_rng(seed).integers(1, 13, 3000)
    frame = frame.assign(opened=[f"2025-{each:02}-15" for each in month], region=list("abcde") * 600, id=range(3000))
    return frame.assign(y_score=frame.y_score / np.where(month >= 8, 2, 1))


def over_time():
    frame = loans().astype({"y_true": "Int64"})
    frame.loc[(frame.opened > "2025-12") & (frame.id % 2 == 0), "y_true"] = pd.NA
    return build(frame, time="opened", every="month", threshold="none", bands=5, net_benefit=[0.1], reference=loans(1))


def points():
    return build(loans().assign(y_score=lambda f: 600 + 100 * f.y_score), time="opened", every="month", threshold=630)


def groups():
    frame = loans().assign(fold=[1, 2, 3] * 1000)
    return build(frame, slice="region", protected="region", threshold=0.3, baseline=loans(model=1))


def classes():
    return build(multiclass(), baseline=multiclass(model=1), max_error=0.15)


def regression():
    return build(amounts())


def leaderboard():
    board = compare({str(k): binary(200, separation=1 + k / 20, model=k) for k in range(1, 27)})
    return board.having(sweep="k", models=[each.having(parameters={"k": each.label}) for each in board.models])


def history():
    reports = {f"v{number}": build(binary(model=number)) for number in range(3)}
    shared = ("rows", "confidence", "verdict", "metrics")
    releases = [
        Release(label=label, file="", created="", **{name: getattr(report, name) for name in shared})
        for label, report in reports.items()
    ]
    stated = {"title": "", "created": "", "version": "", "task": "binary", "confidence": 0.95, "ordered_by": "version"}
    return History(**stated, columns=["recall"], releases=releases, glossary=reports["v0"].glossary)


def matrix():
    board, ranks = compare({"a": binary(), "b": binary(model=1)}), {"a": [1, 1, 2], "b": [2, 2, 1]}
    rows = [
        MatrixRow(
            label=label,
            rank=own[0],
            mean_rank=np.mean(own),
            ranks=dict(zip("xyz", own, strict=True)),
            worst_dataset="x",
        )
        for label, own in ranks.items()
    ]
    entries = [entry.having(report="report") for entry in board.models]
    datasets = [DatasetResult(label=label, index="index", models=entries) for label in "xyz"]
    stated = {
        name: getattr(board, name) for name in ("title", "created", "version", "confidence", "rank_by", "glossary")
    }
    return Matrix(**stated, models=rows, datasets=datasets)


DOCUMENTS = [over_time, points, groups, classes, regression, leaderboard, history, matrix]


@cache
def drawn(document):
    """Its record, and each chart's name with its lines."""
    record, found, draw = document(), [], charts.draw

    def watched(name, *arguments):
        chart = draw(name, *arguments)
        for data in re.findall(r"data-chart='([^']*)'", chart.inline):
            found.append((name, (json.loads(html.unescape(data)) or {}).get("traces", [])))
        return chart

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(charts, "draw", watched)
        Renderer(record, None).html()
    return record, found


def numbers_in(node):
    if isinstance(node, dict):
        return [number for value in node.values() for number in numbers_in(value)]
    return [node] if isinstance(node, int | float) and not isinstance(node, bool) else []


def rows_in(node, label=None):
    """Each record's name and figures. Lists that run side by side give a row for each place, a bin with both edges."""
    if isinstance(node, list):
        for item in node:
            yield from rows_in(item)
    elif isinstance(node, dict):
        yield node.get("label", label), numbers_in(node)
        series = [each for each in node.values() if isinstance(each, list) and each and numbers_in(each[-1])]
        series = [each for each in series if not isinstance(each[-1], dict)]
        series += [node["edges"][1:]] if "edges" in node and node["edges"] in series else []
        for place in range(max(map(len, series), default=0)):
            yield None, [each[place] for each in series if place < len(each) and each[place] is not None]
        for key, value in node.items():
            yield from rows_in(value, key)


def holding(figure, numbers):
    """Which numbers it stands for, to the digits shown. Net benefit is shown for each 1,000 rows."""
    digits = figure.replace("−", "-").replace(",", "").removesuffix("%")
    mantissa, _, power = digits.partition("e")
    slack = 0.5001 * 10 ** (int(power or 0) - len(mantissa.partition(".")[2]))
    scales = [100] if figure.endswith("%") else [1, 1000]
    return np.any([np.abs(scale * numbers - float(digits)) <= slack for scale in scales], axis=0)


def name_and_figures(texts, record):
    """A point's name, if it has one, and its figures. A bound, such as "1% or less", is no figure."""
    if len(texts) == 1:
        name, _, estimate = texts[0].rpartition(": ")
        unit = "%" if "%" in estimate else ""
        figures = [figure.removesuffix("%") + unit for figure in re.findall(NUMBER, estimate)]
        by_title = {record.info(each).title: each for each in getattr(record, "metrics", ())}
        return by_title.get(name.removesuffix(" (lower is better)"), name), figures
    return None, [figure for text in texts if "or less" not in text for figure in re.findall(NUMBER, text)]


def faults(record, trace):
    rows = list(rows_in(record.model_dump()))
    labels = np.array([str(label) for label, _ in rows])
    numbers = np.array([number for _, row in rows for number in row], float)
    row_of = np.repeat(np.arange(len(rows)), [len(row) for _, row in rows])
    for _, _, *texts in trace["points"]:
        if re.match(NAMED_AXES, trace["titles"][0]):
            name, figures = texts[0], name_and_figures(["", texts[1]], record)[1]
        elif trace["titles"][0] == "Models, from best to worst":
            name, figures = record.ranked[int(texts[0]) - 1].label, texts[1:]
        else:
            name, figures = name_and_figures(texts, record)
        # A group is shown without its column's name.
        is_named = np.char.endswith(labels, f"={name}") | (labels == name) | (name is None)
        fitting = set(np.flatnonzero(is_named))
        for figure in figures:
            fitting &= set(row_of[holding(figure, numbers)])
        if not fitting:
            yield trace["name"], texts


@pytest.mark.parametrize("document", DOCUMENTS)
def test_every_read_out_stands_in_the_figures(document):
    record, found = drawn(document)
    for name, traces in found:
        assert traces or name in WITHOUT_A_READ_OUT
    stated = [(name, trace) for name, traces in found for trace in traces if trace["name"] not in DERIVED]
    assert [(name, fault) for name, trace in stated for fault in list(faults(record, trace))[:2]] == []


def test_every_chart_is_among_them():
    assert {name for document in DOCUMENTS for name, _ in drawn(document)[1]} == set(charts.CHARTS)


def test_volume_and_a_drift_are_read_out_for_their_own_periods():
    report, found = drawn(over_time)
    lines = {trace["name"]: [point[2:] for point in trace["points"]] for _, traces in found for trace in traces}
    assert lines["All rows"] == [[period.label, str(period.rows)] for period in report.periods]
    assert lines["With a true label"] == [[each.label, str(each.rows - each.unlabelled)] for each in report.periods]
    (drift,) = report.over_time.drifts
    assert lines["Before and after"] == [[f"Before 2025-08: {drift.before:.3f}"], [f"From 2025-08: {drift.after:.3f}"]]
