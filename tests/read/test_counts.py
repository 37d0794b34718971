"""A table of counts gives the report of the file that it stands for."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import KINDS, amounts, binary, codes, saved

import reportgen
from reportgen import limits

OF_THE_FILE = {"provenance", "reading", "mistakes", "mistake_sample", "name"}


def table(kind="binary", seed=0):
    frame, random = (KINDS | {"regression": amounts})[kind](120, seed=seed), np.random.default_rng(seed)
    return frame.assign(
        n=random.integers(0, 9, 120),
        site=random.choice(list("abc"), 120),
        w=random.uniform(0.5, 2, 120),
        family=random.integers(0, 50, 120),
        month=random.choice(["2025-01", "2025-02", "2025-03"], 120),
    )


def expanded(frame):
    return frame.loc[frame.index.repeat(frame.n)].drop(columns="n").reset_index(drop=True)


def figures(report):
    """Without what names the file's own lines, or says that the expanded file's rows are copies."""
    found = json.loads(report.model_dump_json(), parse_float=lambda text: float(f"{float(text):.9g}"))
    found["findings"] = sorted(codes(report) - {"repeated-rows"})
    if found["comparison"] and found["comparison"]["changes"]:
        found["comparison"]["changes"] = [found["comparison"]["changes"][kind] for kind in ("fixed", "broken")]
    if found["comparison"]:
        found["comparison"]["reading"] = None
    return {key: value for key, value in found.items() if key not in {*OF_THE_FILE, "verdict"}}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("binary", {"slice": "site", "time": "month", "protected": "site", "bands": 4, "min_recall": 0.8}),
        ("binary", {"weight": "w", "cluster": "family", "threshold": "youden", "net_benefit": 0.2}),
        ("binary", {"baseline_threshold": 0.3, "reference_where": "site=a", "scan": "w"}),
        ("multiclass", {"slice": "site", "where": "month!=2025-01"}),
        ("regression", {"slice": "site"}),
        ("multilabel", {"slice": "site"}),
    ],
)
def test_counts_equal_the_expanded_file(kind, options):
    frame = table(kind)
    counted, plain = reportgen.build(frame, count="n", **options), reportgen.build(expanded(frame), **options)
    assert figures(counted) == figures(plain)
    assert counted.reading.rows_read == plain.reading.rows_read == frame.n.sum()
    assert "repeated-rows" not in codes(counted)


def test_lists_of_labels_are_counted_across_blocks():
    frame = pd.DataFrame({"y_true": ["a;b", "b", "c;a"], "y_pred": ["a", "b;c", "a;c"], "n": [300_000, 0, 7]})
    report = reportgen.build(frame, count="n", label_separator=";")
    assert {each.label: each.rows for each in report.classes} == {"a": 300_007, "b": 300_000, "c": 7}
    assert report.value("accuracy") == pytest.approx(7 / 300_007)


def test_copies_are_no_repeated_ids_and_pair_in_any_order():
    frame = table().assign(id=range(120), patient_id=range(120))
    other = frame.assign(y_score=binary(120, model=1).y_score)[::-1]
    report = reportgen.build(frame, count="n", baseline=other)
    assert report.comparison.paired
    assert (report.reading.repeated_ids, report.reading.repeated_subjects) == (0, None)


def test_whole_numbers_named_as_counts_are_counts_unless_told_otherwise():
    frame = table()[["y_true", "y_score", "n"]]
    as_weight = reportgen.build(frame, weight="n")
    assert figures(as_weight) == figures(reportgen.build(frame, count="n"))
    assert "read as counts" in " ".join(as_weight.reading.decisions)
    assert reportgen.build(frame, weight="n", count="none").rows == 120
    assert reportgen.build(frame.assign(n=frame.n + 0.5), weight="n").rows == 120
    assert "--count n" in " ".join(reportgen.build(frame).reading.decisions)


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ([1, 2.5], "line 3, column 'n': the count is 2.5"),
        ([-1, 2], "the count is [-−]1"),
        ([1, None], "the count is missing"),
        ([0, 0], "every count in 'n' is zero"),
        ([limits.COUNTED_ROWS, 1], "which is the limit"),
    ],
)
def test_bad_counts_are_refused(counts, words):
    with pytest.raises(reportgen.ReportError, match=words):
        reportgen.build(saved({"y_true": [0, 1], "y_score": [0.2, 0.7], "n": counts}, "p.csv"), count="n")


def test_tables_that_were_counted_apart_are_not_paired():
    own = {"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 0, 1], "n": [90, 10, 20, 80]}
    with pytest.raises(reportgen.ReportError, match="cannot be paired"):
        reportgen.build(own, count="n", baseline=own | {"n": [80, 20, 30, 70]})
