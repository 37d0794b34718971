"""Files as people save them give the figures of a clean one."""

import csv
import io
import json
import random
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import binary, from_text, multiclass, same, values

import reportgen
from reportgen.cli import app

WRITERS = {
    **{f"p.csv.{kind}": lambda f, name: f.to_csv(name, index=False) for kind in ("gz", "bz2", "xz", "zip")},
    "p.parquet": pd.DataFrame.to_parquet,
    "p.feather": pd.DataFrame.to_feather,
    "p.xlsx": lambda f, name: f.to_excel(name, index=False, startrow=2, startcol=1),
    "p.jsonl": lambda f, name: f.to_json(name, orient="records", lines=True),
    **{
        f"{orient}.json": lambda f, name: f.to_json(name, orient=name[:-5])
        for orient in ("records", "columns", "split", "table")
    },
    "lists.json": lambda f, name: Path(name).write_text(json.dumps(f.to_dict("list"))),
    "p.tsv": lambda f, name: f.to_csv(name, sep="\t"),
    "r.txt": lambda f, name: f.set_axis(f.index + 1).to_csv(name, sep=" ", index_label=False, quoting=csv.QUOTE_ALL),
}


@cache
def clean_metrics(make, *arguments, decimals=8, **keywords):
    return reportgen.build(make(*arguments, **keywords).round(decimals)).metrics


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("make", [binary, multiclass])
def test_formats(make, name):
    WRITERS[name](make(60).round(8), name)
    assert values(reportgen.build(name).metrics) == same(clean_metrics(make, 60))


@pytest.mark.parametrize("name", ["p.tsv", "p.parquet", "p.csv.gz", "p.jsonl"])
def test_standard_input(name):
    WRITERS[name](binary(60).round(8), name)
    assert CliRunner().invoke(app, ["build", "-", "-o", "r.json"], input=Path(name).read_bytes()).exit_code == 0
    assert values(reportgen.Report.load("r.json").metrics) == same(clean_metrics(binary, 60))


def random_table(choose, seed):
    """A clean frame's metrics, and the same predictions under other names and labels."""
    if choose([True, False]):
        clean, metrics = binary(50, seed=seed).round(7), clean_metrics(binary, 50, seed=seed, decimals=7)
        no, yes = choose([("0", "1"), ("0.0", "1.0"), ("False", "TRUE"), ("No", "Yes"), ("'0'", "'1'")])
        labels, score = clean.y_true.map({0: no, 1: yes}), clean.y_score
        called = (score >= 0.5).map({False: no, True: yes})
        predictions = [
            {choose(["y_score", "y_prob", "probability", "p_1" if "1" in yes else "proba"]): score},
            {"y_pred": called, "score": score},
            {"prediction_label": called, "prediction_score": score.where(score >= 0.5, (1 - score).round(7))},
        ]
    else:
        classes = choose([("ant", "bee", "cat"), ("0", "1", "2"), ("a b", "é", "NA")])
        clean = multiclass(50, classes, seed=seed).round(7)
        metrics = clean_metrics(multiclass, 50, classes, seed=seed, decimals=7)
        labels, scores = clean.y_true, clean.iloc[:, 1:].rename(columns=lambda name: name[2:])
        named = dict(scores.rename(columns=choose(["p_{}", "prob.{}", "{}_proba", "{}"]).format))
        predictions = [named, named | {"predicted": scores.idxmax(axis=1)}]
    return metrics, {choose(["y_true", "actual", "true_label", "target"]): labels, **choose(predictions)}


@pytest.mark.parametrize("seed", range(150))
def test_random_layouts_in_random_dialects(seed):
    chance = random.Random(seed)
    metrics, columns = random_table(chance.choice, seed % 3)
    columns |= chance.choice([{}, {"id": range(50)}, {"comment": ['said "so",\nthen; left'] * 50}])
    names = chance.sample(list(columns), len(columns))
    separator, ending = chance.choice(",;\t "), chance.choice(["\n", "\r\n", "\r"])
    decimal, trailing = chance.choice(".,"), [""] * (separator != " " and chance.random() < 0.3)
    respell = chance.choice([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "])
    text = io.StringIO()
    text.write(chance.choice(["", "\ufeff"]) + chance.choice(["", f"Results of run 7{ending}{ending}"]))
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=chance.choice([0, 1]))
    writer.writerow([respell(name) for name in names] + trailing)
    for row in zip(*(columns[name] for name in names), strict=True):
        cells = [repr(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row]
        writer.writerow(cells + trailing)
        if chance.random() < 0.03:
            text.write(chance.choice(["", separator * (len(names) - 1)]) + ending)
    report = from_text(text.getvalue())
    assert report.reading.rows_read == 50
    assert values(report.metrics) == same(metrics, 1e-8)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding):
    Path("p.csv").write_text("y_true,y_pred\ncafé,café\nthé,café\n", encoding=encoding)
    with pytest.raises(reportgen.ReportError, match="--encoding"):
        reportgen.build("p.csv")
    assert {result.label for result in reportgen.build("p.csv", encoding=encoding).classes} == {"café", "thé"}


def test_a_workbook_with_two_likely_sheets_asks_which():
    with pd.ExcelWriter("p.xlsx") as book:
        binary(40).to_excel(book, sheet_name="old")
        binary(60).to_excel(book, sheet_name="new")
    with pytest.raises(reportgen.ReportError, match=r"'old' and 'new'.*--sheet"):
        reportgen.build("p.xlsx")
    assert reportgen.build("p.xlsx", sheet="new").rows == 60


def test_unused_columns_may_be_anything():
    assert from_text("x,x,y_true,y_pred\n[,#REF!,1,1\n,inf,0,1\n").value("accuracy") == 0.5
