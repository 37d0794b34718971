"""--time, --grade and --protected: how their columns become groups."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, read, saved

from reportgen import ReportError


def with_column(values, name="when", rows=60):
    return binary(rows).assign(**{name: [values[row % len(values)] for row in range(rows)]})


def grouped(values, name="when", **options):
    model, _ = read(saved(with_column(values, name), "p.csv"), **options)
    grouping = model.problem.groupings[-1]
    return grouping, [grouping.labels[code] for code in model.rows.groups[-1][: len(values)]]


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("day", lambda day: day.strftime("%Y-%m-%d")),
        ("week", lambda day: day.strftime("%G-W%V")),
        ("month", lambda day: day.strftime("%Y-%m")),
        ("quarter", lambda day: f"{day.year}-Q{day.quarter}"),
        ("year", lambda day: str(day.year)),
    ],
)
def test_each_date_falls_in_the_period_that_pandas_gives(every, expected):
    days = pd.date_range("2020-12-20", "2022-01-10")
    frame = binary(len(days)).assign(when=np.random.default_rng(0).permutation(days))
    model, _ = read(frame, time="when", every=every)
    (periods,) = model.problem.groupings
    assert periods.kind == "period"
    assert list(periods.labels) == list(dict.fromkeys(map(expected, days)))
    assert [periods.labels[code] for code in model.rows.groups[0]] == list(map(expected, frame.when))


@pytest.mark.parametrize(
    ("values", "options", "labels"),
    [
        (["2025-02", "2024-12"], {}, ["2024-12", "2025-01", "2025-02"]),
        ([202502, 202501], {}, ["2025-01", "2025-02"]),
        ([202502, 202501, None], {}, ["2025-01", "2025-02", "(missing)"]),
        (["Feb 2025", "January 2025"], {}, ["2025-01", "2025-02"]),
        (["01/2025", "12/2024"], {}, ["2024-12", "2025-01"]),
        (["2025-04", "2025-03"], {"every": "quarter"}, ["2025-Q1", "2025-Q2"]),
        (["2025Q1", "2024Q4"], {}, ["2024-Q4", "2025-Q1"]),
        (["Q1 2025", "Q4 2024"], {"every": "year"}, ["2024", "2025"]),
        (["2025-W01", "2024-W52"], {}, ["2024-W52", "2025-W01"]),
        ([202501, 202452], {}, ["2024-W52", "2025-W01"]),
        ([2023, 2021], {}, ["2021", "2022", "2023"]),
        ([20250301, 20250228], {}, ["2025-02-28", "2025-03-01"]),
        ([1738368000, 1735689600], {}, ["2025-01", "2025-02"]),
        (["2025-03-31", "2025-02-28", "2025-01-31"], {}, ["2025-01", "2025-02", "2025-03"]),
        (["03/05/2025", "03/04/2025"], {"date_format": "%d/%m/%Y"}, ["2025-04", "2025-05"]),
        (["Mar-25", "Feb-25"], {"date_format": "%b-%y"}, ["2025-02", "2025-03"]),
        (["2025-01-06/2025-01-12", "2024-12-30/2025-01-05"], {}, ["2025-W01", "2025-W02"]),
        ([45717, 45716], {}, ["2025-02-28", "2025-03-01"]),
        ([10, 9, 12], {}, ["9", "10", "11", "12"]),
        (["W10", "W9"], {}, ["W9", "W10"]),
        (["Feb", "Jan", "Mar"], {}, ["Jan", "Feb", "Mar"]),
    ],
)
def test_periods_run_from_the_earliest_without_gaps(values, options, labels):
    periods, of_rows = grouped(values, time="when", **options)
    assert list(periods.labels) == labels
    assert labels.index(of_rows[0]) > labels.index(of_rows[1])
    assert periods.unknown == ({len(labels) - 1} if None in values else set())


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        (["03/04/2025", "03/05/2025"], {}, "day or the month first"),
        (["2025-03-01", "2025-03-20"], {"every": "month"}, "falls in 2025-03. Choose shorter"),
        (["2025-03"], {}, "two periods or more"),
        (["2025-03", "2025-04"], {"every": "week"}, "cannot be cut into weeks"),
        ([3, 4], {"every": "month"}, "cannot be regrouped"),
        ([51, 52, 1, 2], {}, "turn of a year"),
        (["north", "south"], {}, "needs dates or periods"),
        (["2025Q1", "2025Q2", "total"], {}, "'total', which is not a period"),
        ([0.5, 1.5], {}, "needs dates or periods"),
        ([None], {}, "is empty"),
        (["2025-W53", "2025-W02"], {}, "no such week"),
        (["2015-01-01", "2025-01-01"], {"every": "day"}, "the limit is 2,000"),
    ],
)
def test_times_that_make_no_periods_are_refused(values, options, words):
    with pytest.raises(ReportError, match=words):
        grouped(values, time="when", **options)


def test_grades_keep_their_values():
    grades, of_rows = grouped(list(range(14, 0, -1)), "rating", grade="rating")
    assert (grades.kind, grades.labels) == ("grade", tuple(map(str, range(1, 15))))
    assert of_rows[:2] == ["14", "13"]
    with pytest.raises(ReportError, match="--bands 10"):
        read(binary(400).assign(rating=np.arange(400)), grade="rating")


def test_a_protected_slice_is_made_once_and_marks_the_unknown():
    frame = with_column(["F", "M", None, "Prefer not to say"], "sex").assign(race=["a", "b", "c"] * 20)
    model, _ = read(frame, protected=["sex", "sex+race"], slice=["race+sex", "race"])
    by_name = {grouping.name: grouping for grouping in model.problem.groupings}
    assert {name: each.protected for name, each in by_name.items()} == {"sex+race": True, "race": False, "sex": True}
    sex, both = by_name["sex"], by_name["sex+race"]
    assert {sex.labels[code] for code in sex.unknown} == {"sex=(missing)", "sex=Prefer not to say"}
    assert len(both.labels) - len(both.unknown) == 6


@pytest.mark.parametrize(
    ("name", "values", "ordered"),
    [
        ("when", ["2025-01-05", "2025-06-05"], True),
        ("when", ["2025Q1", "2025Q2"], True),
        ("month", [1, 2], True),
        ("loan_grade", ["A", "B"], True),
        ("risk_band", ["low", "high"], True),
        ("age_band", ["young", "old"], False),
        ("date_of_birth", ["1950-01-05", "1990-06-05"], False),
        ("hours_per_week", [20, 40], False),
        ("region", ["north", "south"], False),
    ],
)
def test_slices_of_times_and_grades_are_ordered(name, values, ordered):
    assert grouped(values, name, slice=name)[0].ordered is ordered
