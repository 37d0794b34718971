"""Bad input gets one message that names the cause."""

from pathlib import Path

import numpy as np
import pytest
from helpers import binary, codes, from_text, saved

import reportgen
from reportgen import ReportError, limits

GOOD = "y_true,y_score\n1,0.9\n0,0.2\n1,0.4\n0,0.6\n1,0.7\n"


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("", {}, "p.csv has no rows"),
        ("y_true,y_score\n", {}, "p.csv has no rows"),
        ("a,b,c\n1,0,1\n0,1,0\n", {}, "--truth COL"),
        ("y_true,a,b\n1,0,1\n0,1,0\n", {}, "--predicted COL"),
        (GOOD, {"truth": "y_ture"}, "no column 'y_ture'.*Did you mean 'y_true'"),
        (GOOD, {"positive": "fraud"}, "no class 'fraud'.*'0' and '1'"),
        (GOOD, {"where": "y_true=7"}, "no rows that match"),
        (GOOD + "1,high\n", {}, "p.csv, line 7, column 'y_score': 'high' is not a number"),
        (GOOD + "\n\n1,\n", {}, "line 9, column 'y_score': the score is missing.*--drop-missing"),
        (GOOD + "1,inf\n", {}, "line 7.*infinite"),
        (GOOD + "1,0.5,9\n", {}, "line 7 has 3 cells where the header has 2"),
        (GOOD + "1\n0,0.1\n", {}, "line 7 has 1 cell"),
        (GOOD + '1,"0.5\n0,0.1\n', {}, "line 7: a quoted cell is not closed"),
        (GOOD + "Total,2.8\n", {}, "line 7 looks like a totals row"),
        (GOOD + "3,2.8\n", {}, "line 7 looks like a row of totals"),
        (GOOD + GOOD, {}, "line 7.*second header"),
        ("y_true,y_pred\n(class),(class)\na,a\nb,a\nb,b\n", {}, "line 2 looks like a row of units"),
        ("y_true,y_score,y_score\n1,0.9,0.1\n0,0.2,0.8\n", {}, "2 columns named 'y_score'"),
        ("y_true;y_score\n1;1,234\n0;2,500\n", {}, "--decimal"),
        ("y_true,y_pred\n1.52,1.4\n2.31,2.2\n0.77,0.9\n3.9,3.1\n", {"task": "classes"}, "regression target"),
        ("y_true,y_pred\ncat,0\ndog,1\ncat,1\n", {}, "no predicted label is a true label"),
        ("y_true,y_pred,w\n1,1,2\n0,1,-1\n", {"weight": "w"}, "line 3, column 'w': the weight is -1"),
        ("y_true,y_pred,w\n1,1,2\n0,1,\n", {"weight": "w"}, "line 3, column 'w': the weight is missing"),
        ("y_true,y_pred\n1,1\n0,1\n", {"threshold": 0.3}, "--threshold needs scores"),
        ("y_true,p_a,p_b\na,0.5,0.5\nb,0.1,0.9\nc,0.3,0.7\n", {}, "no score column for 'c'"),
        ("y_true,y_pred\na,a\nb," + "b" * 1001 + "\n", {}, "line 3.*the limit is 1,000"),
        (",".join(map(str, range(50_001))) + "\n" + "1," * 50_000 + "1\n", {}, "the limit is 50,000"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_text(text, options, said):
    with pytest.raises(ReportError, match=said):
        from_text(text, **options)


@pytest.mark.parametrize("name", ["p.parquet", "p.feather", "p.xlsx", "p.csv.gz", "p.csv.zip", "p.json", "p.jsonl"])
def test_damaged_files(name):
    Path(name).write_text("{not what its name says")
    with pytest.raises(ReportError, match=name):
        reportgen.build(name)


@pytest.mark.parametrize("rows", [300, 60_000])
def test_an_id_given_as_the_truth_is_refused(rows):
    with pytest.raises(ReportError, match="looks like an id"):
        reportgen.build(binary(rows).assign(key=np.arange(rows) + 5), truth="key")


@pytest.mark.slow
def test_ten_thousand_classes_work():
    truth = np.arange(30_000) % 10_000
    report = reportgen.build({"y_true": truth, "y_pred": np.where(np.arange(30_000) < 3000, truth + 1, truth)})
    assert len(report.classes) == 10_000 and report.value("recall_macro") == pytest.approx(0.9)


def joined(predictions, truth, **options):
    Path("t.csv").write_text(truth)
    return from_text(predictions, truth_file="t.csv", **options)


@pytest.mark.parametrize(
    ("predictions", "truth", "said"),
    [
        (
            "id,y_pred\n1,1\n2,0\n",
            "id,y_true\n1,1\n2,0\n3,1\n",
            r"no prediction for 1 labelled row.*'3'.*--drop-missing",
        ),
        ("id,y_pred\n1,1\n2,0\n", "id,y_true\n1,1\n2,0\n2,1\n", "line 4 repeats an id with another true label"),
        ("id,y_pred\n1,1\n2,0\n", "id,y_true\na,1\nb,0\n", "No id of p.csv"),
        ("id,y_pred\n1,1\n2,0\n", "y_true\n1\n0\n", "--id none"),
        ("y_pred\n1\n0\n", "y_true\n1\n0\n1\n", "p.csv has 2 rows and t.csv has 3"),
    ],
)
def test_a_truth_file_that_does_not_match(predictions, truth, said):
    with pytest.raises(ReportError, match=said):
        joined(predictions, truth)


def test_unmatched_and_repeated_ids_are_counted_and_shown():
    report = joined("id,y_pred\n2,0\n1,1\n1,1\n9,1\n", "id,y_true\n1,1\n2,0\n3,1\n", drop_missing=True)
    assert report.rows == 3 and report.value("accuracy") == 1
    assert report.reading.rows_dropped == {"no true label": 1, "no prediction": 1}
    assert {"rows-dropped", "repeated-ids"} <= codes(report)
    assert "'9'" in str(report.reading.notes) and "'3'" in str(report.reading.notes)


def test_a_join_states_its_own_limit(monkeypatch):
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 100)
    with pytest.raises(ReportError, match="the limit is 100 rows"):
        reportgen.build(binary()[["y_score"]], truth_file=saved(binary()[["y_true"]], "t.csv"))
