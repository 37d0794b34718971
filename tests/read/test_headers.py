"""A first row is a header only if it can be one."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, from_text, multiclass, opened, saved
from sklearn.metrics import accuracy_score, roc_auc_score

import reportgen
from reportgen import ReportError

FRAME = binary(80).round(6).assign(y_pred=lambda frame: (frame.y_score >= 0.5).astype(int))
AUC = pytest.approx(roc_auc_score(FRAME.y_true, FRAME.y_score))


def bare(values, name):
    pd.DataFrame(values).to_csv(name, index=False, header=False)
    return name


def random_columns(chance, rows):
    makers = [
        lambda: [f"{chance.random():.5f}" for _ in range(rows)],
        lambda: [f"{chance.random():.3e}" for _ in range(rows)],
        lambda: chance.choices(["0", "1"], k=rows),
        lambda: chance.choices(["cat", "dog", "target"], k=rows),
        lambda: chance.choices(["True", "False"], k=rows),
        lambda: [str(number) for number in range(rows)],
        lambda: [f"img_{number}.png" for number in range(rows)],
    ]
    return [chance.choice(makers)() for _ in range(chance.randint(1, 4))]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_no_row_is_taken_for_a_header_unseen_and_no_header_for_a_row(seed):
    chance = random.Random(seed)
    for _ in range(40):
        columns, separator = random_columns(chance, 60), chance.choice(",;\t ")
        body = "".join(separator.join(row) + "\n" for row in zip(*columns, strict=True))
        Path("p.txt").write_text(body)
        source = opened("p.txt")
        assert len((source.headless or source).sample) == 60, body[:80]
        assert len(opened("p.txt", no_header=True).sample) == 60, body[:80]
        names = chance.sample(["y_true", "score", "hasil", "Prediction", "w"], len(columns))
        Path("p.txt").write_text(separator.join(names) + "\n" + body)
        source = opened("p.txt")
        assert (list(source.header), len(source.sample), source.headless) == (names, 60, None), body[:80]


@pytest.mark.parametrize("name", ["p.csv", "p.xlsx"])
@pytest.mark.parametrize("no_header", [True, False])
def test_columns_without_a_header_are_numbered(name, no_header):
    getattr(FRAME, "to_csv" if name == "p.csv" else "to_excel")(name, index=False, header=False)
    report = reportgen.build(name, truth=1, score=2, no_header=no_header)
    assert (report.rows, report.value("roc_auc")) == (80, AUC)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("truth_header", [None, "0", "label"])
def test_the_other_files_length_settles_a_doubtful_first_row(first, truth_header):
    frame = FRAME.iloc[np.roll(np.arange(80), -int(np.argmax(FRAME.y_true == first)))]
    truth = saved({truth_header: frame.y_true}, "t.csv") if truth_header else bare(frame.y_true, "t.csv")
    report = reportgen.build(bare(frame.y_score, "p.txt"), truth_file=truth)
    assert (report.rows, report.value("roc_auc")) == (80, AUC)


def test_a_lone_column_that_pandas_named_0_is_not_the_score_of_class_0():
    report = reportgen.build(saved({0: FRAME.y_score}, "p.csv"), truth_file=saved({0: FRAME.y_true}, "t.csv"))
    assert (report.rows, report.value("roc_auc")) == (80, AUC)


def test_two_doubtful_first_rows_are_refused_until_the_user_says():
    truth, predicted = [0, *FRAME.y_true], [0, *FRAME.y_pred]
    files = {"data": bare(predicted, "p.txt"), "truth_file": bare(truth, "t.txt")}
    with pytest.raises(ReportError, match="--no-header"):
        reportgen.build(**files)
    assert reportgen.build(**files, no_header=True).value("accuracy") == accuracy_score(truth, predicted)
    assert reportgen.build(**files, truth="0", predicted="0").rows == 80


def test_no_header_spares_a_file_that_plainly_has_one():
    truth = saved({"label": FRAME.y_true}, "t.csv")
    report = reportgen.build(bare(FRAME.y_pred, "p.txt"), truth_file=truth, no_header=True)
    assert report.value("accuracy") == accuracy_score(FRAME.y_true, FRAME.y_pred)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,truth\n0.2,0.8,1\n0,1,0\n",
        ",0,1\n0,0.2,0.8\n1,0,1\n",
        "0,1\n0.2,0.8\n0.6,0.4\n",
        "0.0,1.0\n0.2,0.8\n0.6,0.4\n",
        "1,2\n1,0.8\n0,0.4\n",
        "labels 0 1\n0 0.8 0.2\n1 0 1\n",
        "y_true,1.1,1.2\n1.1,0.8,0.2\n1.2,0.3,0.7\n",
        "id,spam\n1,spam\n2,ham\n",
        "# y_true y_score\n1 0.9\n0 0.2\n",
    ],
)
def test_headers_that_look_like_data(text):
    Path("p.txt").write_text(text)
    source = opened("p.txt")
    assert list(source.header) == text.split("\n")[0].removeprefix("# ").replace(" ", ",").split(",")
    assert (len(source.sample), source.headless) == (2, None)


@pytest.mark.parametrize("header", [True, False])
def test_one_column_of_decimal_commas(header):
    text = FRAME.y_score.to_csv(index=False, header=header, sep=";", decimal=",")
    assert from_text(text, truth_file=FRAME[["y_true"]]).value("roc_auc") == AUC


def test_a_title_above_headerless_rows_is_skipped():
    text = "Results\n" + FRAME.to_csv(index=False, header=False, sep=";", decimal=",")
    assert from_text(text, truth=1, score=2).value("roc_auc") == AUC


def test_a_header_sorted_in_among_the_rows_is_refused():
    lines = sorted(multiclass(30, ("ant", "bee", "zebra")).to_csv(index=False).splitlines())
    with pytest.raises(ReportError, match="of data above its header"):
        from_text("\n".join(lines) + "\n")


def test_the_parts_of_a_folder_are_all_headerless_if_one_is():
    Path("t").mkdir()
    bare([[1, 1], [0, 0], [1, 0]], "t/part-0.csv")
    bare([[0, 1], [0, 0], [1, 1]], "t/part-1.csv")
    assert reportgen.build("t", truth=1, predicted=2).rows == 6
