"""No row is lost or invented: a damaged file is refused by name, and a sound one keeps every row."""

import csv
import io
import json
import random
import sqlite3
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from helpers import binary, from_text, saved

import reportgen
from reportgen import ReportError
from reportgen.batch.discovery import discover
from reportgen.settings import BatchOptions

ROWS = 60
SEEDS = range(12)


def random_rows(chance, **more):
    """A header and rows, with the columns in any order."""
    classes = chance.choice([["fraud", "genuine"], ["0", "1"], ["ant", "bee", "cat"]])
    columns = {name: chance.choices(classes, k=ROWS) for name in ("y_true", "y_pred")} | more
    names = chance.sample(list(columns), len(columns))
    return [names, *map(list, zip(*(columns[name] for name in names), strict=True))]


def unquoted(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_between_stray_quotes(seed):
    chance = random.Random(seed)
    texts, (first, last) = ["fine film"] * ROWS, sorted(chance.sample(range(ROWS), 2))
    texts[first], texts[last] = '"Great film', 'a screen of 5"'
    with pytest.raises(ReportError, match=f"line {first + 2}: a quote opens a cell that runs to line {last + 2}"):
        from_text(unquoted(random_rows(chance, text=texts), chance.choice(",;\t")))


@pytest.mark.parametrize("seed", SEEDS)
def test_cells_that_really_hold_several_lines(seed):
    chance = random.Random(seed)
    texts = chance.choices(["short", "Well, yes, so\nno, not, really", 'a, "b", c\n\nd, e, f', "one\ntwo"], k=ROWS)
    text = io.StringIO()
    csv.writer(text).writerows(random_rows(chance, text=texts))
    assert from_text(text.getvalue().rstrip()).rows == ROWS


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_file_cut_anywhere_in_its_last_line(quoting):
    chance = random.Random(0)
    frame = pd.DataFrame({name: chance.choices(["fraud", "genuine"], k=ROWS) for name in ("y_true", "y_pred")})
    text = frame.to_csv(index=False, quoting=quoting).rstrip()
    assert from_text(text).rows == ROWS
    for end in range(text.rindex("\n") + 2, len(text)):
        with pytest.raises(ReportError, match=r"line 61.*(cut off|is missing)"):
            from_text(text[:end])


def test_a_cut_off_score_and_a_cut_off_object():
    with pytest.raises(ReportError, match=r"line 62 looks cut off: the file ends in '0\.'"):
        from_text(binary(ROWS).to_csv(index=False) + "1,0.")
    with pytest.raises(ReportError, match=r"line 60.*cut off"):
        from_text(binary(ROWS).to_json(orient="records", lines=True)[:-5], "p.jsonl")


def test_a_last_cell_of_several_lines_is_whole():
    assert from_text('y_true,y_score,text\n1,0.9,5" tall\n0,0.1,"two\nlines"').rows == 2


def test_a_whole_last_label_may_begin_another():
    rows = "y_true,y_pred\n" + "cattle,cattle\ndog,dog\n" * 10
    assert from_text(rows + "cat,cat").rows == from_text(rows + "dog,cat\n").rows == 21


@pytest.mark.parametrize("seed", SEEDS)
def test_a_second_header_in_any_order(seed):
    chance = random.Random(seed)
    rows = random_rows(chance, comment=["x"] * ROWS)
    place = chance.randrange(2, ROWS)
    rows.insert(place, [chance.choice([name, name.upper()]) for name in chance.sample(rows[0], 3)])
    if seed % 3:
        Path(name := "p.csv").write_text(unquoted(rows, ","))
    else:
        pd.DataFrame(rows).to_excel(name := "p.xlsx", index=False, header=False)
    with pytest.raises(ReportError, match=f" {place + 1} is a second header"):
        reportgen.build(name)


def models_in(folder):
    return [candidate.label for candidate in discover([folder], Path("out"), BatchOptions())]


@pytest.mark.parametrize(
    ("log", "data", "named"),
    [
        ("_delta_log/0.json", "day=1/part-0.csv", "Delta"),
        ("metadata/v1.metadata.json", "data/0-a.csv", "Iceberg"),
        (".hoodie/hoodie.properties", "a_1.csv", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused_by_name(log, data, named):
    for path in (log, data, data.replace(".csv", "b.csv")):
        saved(binary(20), f"runs/table/{path}")
    for folder in ("runs/table", "runs", Path("runs/table", data).parent):
        with pytest.raises(ReportError, match=named):
            reportgen.build(folder)
    assert models_in("runs") == models_in("runs/table") == ["table"]


def test_a_log_is_found_above_partitions_of_any_name():
    for path in (".hoodie/hoodie.properties", "asia/india/a.csv", "asia/india/b.csv"):
        saved(binary(20), f"runs/table/{path}")
    assert models_in("runs") == ["table"]


def test_hives_missing_partition_is_a_missing_value():
    for value in ("0", "1", "__HIVE_DEFAULT_PARTITION__"):
        saved({"y_pred": [0, 1, 1]}, f"t/y_true={value}/part-0.csv")
    report = reportgen.build("t")
    assert (report.task, report.rows, report.reading.rows_dropped) == ("binary", 6, {"no true label": 3})


def test_dasks_parts_are_one_table_in_the_order_of_their_numbers():
    frame = binary(120)
    for model in ("a", "b"):
        Path("runs", model).mkdir(parents=True)
        for part in range(12):
            frame[["y_score"]][part * 10 :][:10].reset_index(drop=True).to_parquet(f"runs/{model}/part.{part}.parquet")
    assert models_in("runs") == ["a", "b"]
    joined = reportgen.build("runs/a", truth_file=frame[["y_true"]])
    assert joined.value("roc_auc") == reportgen.build(frame).value("roc_auc")


def test_a_hidden_sheet_is_read_only_when_named():
    with pd.ExcelWriter("p.xlsx") as book:
        binary(40).to_excel(book, sheet_name="old", index=False)
        binary(60).set_axis(["hasil", "peluang"], axis=1).to_excel(book, sheet_name="new", index=False)
        book.book["old"].sheet_state, book.book.active = "hidden", 1
    assert reportgen.build("p.xlsx", truth="hasil", score="peluang").rows == 60
    with pytest.raises(ReportError, match="no column 'y_true'"):
        reportgen.build("p.xlsx", truth="y_true")
    assert reportgen.build("p.xlsx", sheet="old").rows == 40


def test_a_stray_cell_in_a_sheets_far_corner_is_no_row():
    book = openpyxl.Workbook()
    for row in [["y_true", "y_score"], [], *binary(ROWS).to_numpy().tolist()]:
        book.active.append(row)
    book.active["XFD1048576"] = "note"
    book.save("p.xlsx")
    report = reportgen.build("p.xlsx")
    assert (report.rows, report.reading.rows_dropped) == (ROWS, {}) and "row 1048576" in str(report.reading.notes)
    book.active["B9"] = "high"
    book.save("p.xlsx")
    with pytest.raises(ReportError, match="row 9, column 'y_score'"):
        reportgen.build("p.xlsx")


def test_rows_of_a_sheet_keep_their_numbers():
    pd.DataFrame({"y_true": [1, 0, 1], "y_score": [0.5, 0.2, "x"]}).to_excel("p.xlsx", startrow=2, startcol=3)
    with pytest.raises(ReportError, match="row 6, column 'y_score'"):
        reportgen.build("p.xlsx")


def test_formats_that_are_refused_by_name():
    with sqlite3.connect("p.db") as database:
        database.execute("CREATE TABLE predictions (y_true)")
    database.close()
    binary().to_pickle("pickled.csv")
    Path("p.duck").write_bytes(b"12345678DUCK\x40\0\0\0")
    Path("p.txt").write_text("% comment\n\n@RELATION iris\n@attribute class {a,b}\n@data\na\n")
    Path("fast.txt").write_text("__label__a 0.9\n__label__b 0.7\n")
    Path("weka.csv").write_text("inst#,actual,predicted,error,distribution,\n1,1:a,2:b,+,0.3,*0.7\n")
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("data.pkl", json.dumps([]))
    for name, said in {
        "p.db": "an SQLite database.*sqlite3 -header",
        "pickled.csv": "a pickle.*Parquet",
        "model.pt": "a pickle",
        "p.duck": "a DuckDB database.*COPY",
        "p.txt": "ARFF.*CSVSaver",
        "fast.txt": "fastText.*--no-header",
        "weka.csv": "Weka's -distribution",
    }.items():
        with pytest.raises(ReportError, match=said):
            reportgen.build(name)


def test_the_advice_for_fasttext_works():
    Path("t.txt").write_text("__label__a\n__label__b\n__label__a\n")
    text = "__label__a 0.9\n__label__b 0.7\n__label__b 0.6\n"
    report = from_text(text, truth_file="t.txt", no_header=True, predicted=1, top_score=2)
    assert report.value("accuracy") == pytest.approx(2 / 3)
