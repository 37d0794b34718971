"""Files that invite a believable wrong number get the right one, or a question."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import from_text
from scipy import sparse

import reportgen
from reportgen import ReportError
from reportgen.cli import app


def built(rows, other=None, role="truth_file", **options):
    """Lines are written with / between them."""
    if other:
        Path("other.csv").write_text(other.replace("/", "\n"))
        options[role] = "other.csv"
    return from_text(rows.replace("/", "\n"), **options)


@pytest.mark.parametrize(
    "rows",
    [
        "score,Churn,prediction_label,prediction_score/700,0,0,0.9/500,1,1,0.8/650,0,0,0.7/550,1,1,0.9",
        'label,logits/0,"[5.5, 4]"/1,"[0, 1]"/0,"[3, 2]"/1,"[1, 2]"',
        "target,prediction_0_for_no_1_for_yes/0,0.2/1,0.9",
        "y_true,p_-1/-1,0.8/1,0.1/-1,0.6",
        "y_true,p_-1,p_1/-1,0.8,0.2/1,0.1,0.9/-1,0.6,0.4",
        "predict,p-1,p1,churn/-1,0.8,0.2,-1/1,0.1,0.9,1",
        "obs,pred,X0,X1/0,0,0.8,0.2/1,1,0.1,0.9",
        "obs,pred,FALSE.,TRUE./FALSE,FALSE,0.8,0.2/TRUE,TRUE,0.1,0.9",
        "label,score,true_label/POS,0.9,POS/NEG,0.8,NEG/NEG,0.6,NEG",
        "y_true,en,id,fr/en,0.8,0.1,0.1/id,0.1,0.8,0.1/fr,0.1,0.3,0.6",
        "y_true,p_fraud" + "/genuine,0.1" * 6000 + "/fraud,0.9",
        "target,prediction" + "/0,0.0" * 6000 + "/1,0.9",
    ],
    ids=lambda rows: rows.partition("/")[0],
)
def test_a_perfect_model_is_read_as_perfect(rows):
    report = built(rows)
    assert report.value("roc_auc_macro") == report.value("accuracy") == 1


@pytest.mark.parametrize(
    ("rows", "truth", "said"),
    [
        ("user,item,y_pred/2,2,0/2,1,0/1,2,1/1,1,1", "user,item,y_true/1,1,1/1,2,1/2,1,0/2,2,0", "different orders"),
        ("filename,y_pred/b.jpg,0/a.jpg,1", "image,y_true/a.jpg,1/b.jpg,0", "different orders"),
        (",y_pred/2,0/1,0/0,1", "y_true/1/0/0", "out of order"),
        ("id,sex,churn/1,0,0.9/2,1,0.2/3,1,0.4", "id,sex,churn/1,0,1/2,1,0/3,1,1", "--truth churn"),
        ("score,true_label,pred_label,confidence/700,0,0,0.9/500,1,1,0.8", None, "--top-score confidence"),
        ("senior,Churn,prediction_label" + "/0,0,0/1,0,1" * 3000 + "/0,1,1", None, "--truth senior or --truth Churn"),
        ("class,survived,predicted/1,1,1/3,0,0/2,1,1/3,0,0", None, "--truth class or --truth survived"),
        ("y_true,p_not_fraud/0,0.8/1,0.1", None, "negative class's score"),
        ("y_true,prediction/0,12/1,87/0,1/1,64/0,30", None, "--score prediction"),
        ("actual,predicted/0,1/1,2/0,1/1,2", None, "one coding"),
        ("actual,predicted/0,-1/1,1/0,1", None, "one coding"),
        ("n,actual,predicted,scores,/1,a,a,0.9,0.1/2,b,b,0.2,0.8", None, "line 2 has 5 cells"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_doubtful_file_gets_a_question(rows, truth, said):
    with pytest.raises(ReportError, match=said):
        built(rows, truth)


def test_a_long_sorted_pair_in_one_order_is_joined_by_position():
    rows = np.arange(8000)
    predictions, truth = {"site": rows % 7, "y_pred": rows >= 6000}, {"site": rows % 7, "y_true": rows >= 7000}
    assert reportgen.build(predictions, truth_file=truth).value("accuracy") == 7 / 8


def test_the_labels_of_a_multilabel_pair():
    truth = "id,target,insult,sex/1,1,0,0/2,0,1,1/3,1,1,1"
    assert len(built("id,target,insult/1,0.9,0.1/2,0.2,0.8/3,0.7,0.6", truth).classes) == 2
    rows = "id,target,insult,sex/1,0.9,0.1,0/2,0.2,0.8,1/3,0.7,0.6,1"
    report = built(rows, truth, score={"target": "target", "insult": "insult"})
    assert [result.label for result in report.classes] == ["target", "insult"]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("y_true,y_pred/a;b,a/,/b,b/,a", {"label_separator": ";"}),
        ("""y_true,y_pred/"('a', 'b')","('a',)"/(),()/"('b',)","('b',)"/(),"('a',)\"""", {}),
        ("""y_true,y_pred/"{'a', 'b'}",{'a'}/set(),set()/{'b'},{'b'}/set(),{'a'}""", {}),
    ],
)
def test_lists_of_labels_however_they_are_written(rows, options):
    report = built(rows, **options)
    assert (report.task, report.rows, report.value("hamming_loss")) == ("multilabel", 4, 0.25)


def test_a_baseline_is_aligned_by_a_key_of_any_name():
    rows, again = "a,1,0.9/b,1,0.3/c,0,0.6/d,0,0.1", "b,1,0.3/a,1,0.9/d,0,0.1/c,0,0.6"
    changes = built(f"image,y_true,y_score/{rows}", f"image,y_true,y_score/{again}", "baseline").comparison.changes
    assert (changes.fixed, changes.broken) == (0, 0)


@pytest.mark.slow
def test_an_unnamed_score_does_not_inherit_another_files_class():
    with pytest.raises(ReportError, match=r"other\.csv: nothing shows which class"):
        built("y_true,p_ok/ok,0.9/bad,0.1", "y_true,score/ok,0.1/bad,0.9", "baseline")
    result = CliRunner().invoke(app, ["batch", "p.csv", "other.csv", "-o", "site", "--jobs", "1"])
    assert result.exit_code == 2 and "no report for other" in result.output


def test_what_pandas_and_scipy_hold():
    truth, scores = np.array([0, 1, 2, 1]), pd.DataFrame(np.eye(3)[[0, 1, 2, 1]] * 0.7 + 0.1)
    assert reportgen.build({"y_true": truth, "y_score": scores[[2, 1, 0]]}).value("accuracy") == 1
    tags = sparse.csr_matrix([[1, 1], [0, 1], [0, 0]])
    assert reportgen.build({"y_true": tags, "y_pred": tags}).task == "multilabel"
    months = pd.period_range("2025-01", periods=4, freq="M")
    frame = pd.DataFrame({"y_true": truth, "y_pred": truth, "band": pd.cut(truth, 2), "month": months})
    report = reportgen.build(frame, slice=["band", "month"], where={"y_true": [1, 2]})
    assert report.rows == 3 and [group.by for group in report.slices].count("band") == 2
