"""Whatever is read, anything but a report or a ReportError is a fault. REPORTGEN_FUZZ=50 makes the runs longer."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import sys
import zipfile
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from helpers import KINDS, binary, from_text, saved

import reportgen
from reportgen import Report, ReportError, limits
from reportgen.report.gates import gates_of, parse_gates

SEEDS = range(int(os.environ.get("REPORTGEN_FUZZ", "1")))
LONG = "7" * 5000
ODD_VALUES = {"half an emoji": r'"cut \ud83d"', "long integer": LONG, "in a list": f'[{LONG}, "\\ud83d"]'}


def objects_with(value, key='"x"'):
    return [f'{{"y_true": {row % 2}, "y_score": 0.{row + 1}, {key}: {value if row == 2 else 1}}}' for row in range(6)]


@pytest.mark.parametrize("value", ODD_VALUES)
@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_odd_values_in_json(name, value):
    objects = objects_with(ODD_VALUES[value], key=r'"x\ud83d"' if value == "in a list" else '"x"')
    text = "\n".join(objects) if name == "p.jsonl" else f"[{','.join(objects)}]"
    assert from_text(text, name).rows == 6
    for role in ("truth", "score", "weight", "id", "slice", "show"):
        with suppress(ReportError):
            from_text(text, name, **{role: "x"}).save("r.json")


def test_odd_values_from_python():
    reportgen.build(binary(), title="caf\udce9", output="r.json")
    assert Report.load("r.json").title == r"caf\udce9"
    for value in ([10**5000], reduce(lambda inner, _: [inner], range(5000), [])):
        with pytest.raises(ReportError, match="column 'x'"):
            reportgen.build({**binary(4, 0.5), "x": [value] * 4})


@pytest.mark.parametrize("role", ["truth", "predicted", "score", "weight", "id", "slice", "fold"])
def test_a_long_integer_in_a_cell(role):
    text = f"y_true,y_score,x\n1,0.9,1\n0,0.2,{LONG}\n1,0.4,0\n"
    assert from_text(text).rows == 3
    with suppress(ReportError):
        from_text(text, **{role: "x"}).save("r.json")


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 5000])
def test_nesting_has_a_limit(depth):
    deep, said = "[" * depth + "]" * depth, f"nested over {limits.NESTING} levels"
    with pytest.raises(ReportError, match=f"line 3 is {said}"):
        from_text("\n".join(objects_with(deep)), "p.jsonl")
    Path("r.json").write_text(f'{{"format": 1, "task": {deep}}}')
    with pytest.raises(ReportError, match=said):
        Report.load("r.json")
    for setting in (f"gate = {deep}", "card." * depth + "name = 1", "gate." * depth + "name = 1", f"seed = {LONG}"):
        Path("s.toml").write_text(setting)
        with pytest.raises(ReportError, match=r"s\.toml"):
            reportgen.build(binary(), config="s.toml")


def test_brackets_in_text_and_nesting_up_to_the_limit_are_fine():
    depth = limits.NESTING - 1
    for value in (json.dumps('\\"[{' * 500), "[" * depth + "]" * depth, '{"a":' * depth + "1" + "}" * depth):
        assert from_text("\n".join(objects_with(value)), "p.jsonl").rows == 6


@pytest.mark.parametrize("data", [[1, 2], [[1, 0.5], [0]], [{"y_true": 1}], "ab", None])
def test_split_json_whose_rows_are_not_lists(data):
    with pytest.raises(ReportError, match="'data'"):
        from_text(json.dumps({"columns": ["y_true", "y_score"], "data": data}), "p.json")


def with_days(last):
    return binary(40).assign(day=[f"2024-03-{row % 28 + 1:02}" for row in range(39)] + [last])


@pytest.mark.parametrize("placeholder", ["9999-12-31", "1900-01-01"])
def test_a_placeholder_date_is_named(placeholder):
    with pytest.raises(ReportError, match=f"'day' holds '{placeholder}'"):
        reportgen.build(with_days(placeholder), slice="day")


def test_a_date_format_that_repeats_a_field():
    with pytest.raises(ReportError, match=r"--date-format %Y-%m-%m cannot be used"):
        reportgen.build(with_days("2024-03-01"), slice="day", date_format="%Y-%m-%m")


def zipped(data):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("p.csv", data)
    return content.getvalue()


def written_by(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def streams(frame):
    text = frame.to_csv(index=False).encode()
    return {
        "gz": gzip.compress(text),
        "bz2": bz2.compress(text),
        "xz": lzma.compress(text),
        "zst": pa.compress(text, "zstd", asbytes=True),
        "zip": zipped(text),
        "json in xz": lzma.compress(frame.to_json(orient="records").encode()),
        "parquet": frame.to_parquet(),
        "feather": written_by(frame.to_feather),
        "xlsx": written_by(frame.to_excel),
        "npz": written_by(lambda file: np.savez(file, **frame)),
        "npy": written_by(lambda file: np.save(file, frame.to_records(index=False))),
    }


def piped(data, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(data)))
    return reportgen.build("-")


def test_every_format_can_be_piped_and_none_can_be_cut(monkeypatch):
    frame = binary(60).round(8)
    for kind, data in streams(frame).items():
        assert piped(data, monkeypatch).value("roc_auc") == reportgen.build(frame).value("roc_auc"), kind
        with pytest.raises(ReportError, match="standard input"):
            piped(data[: len(data) * 2 // 3], monkeypatch)


@pytest.mark.parametrize("size", [100_000, 990_000])
def test_a_report_with_a_large_logo_is_a_baseline(size):
    Path("logo.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><!--{"x" * size}--></svg>')
    reportgen.build(binary(), card={"logo": "logo.svg"}, output="old.json")
    Path("sorted.json").write_text(json.dumps(json.loads(Path("old.json").read_text()), sort_keys=True, indent=1))
    for name in ("old.json", "sorted.json"):
        assert reportgen.build(binary(model=1), baseline=name).comparison.paired is False


def mutated(text, pieces, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(["", *pieces]) + text[start + chance.choice([0, 0, 1, 3]) :]
    return text


COMMON = [*" ,;'\"\\.-e0%\té٣²\0", LONG, "nan", "1e999"]


@pytest.mark.parametrize("seed", SEEDS)
def test_fuzzed_list_cells(seed):
    chance = random.Random(seed)
    pieces = [*COMMON, *"[](){}", r"\ud83d", r"\N", "...", "np.str_(", "set()", "\n"]
    for _ in range(60):
        column, cell = chance.choice([("y_pred", "['a', 'b']"), ("y_pred", "[1 0]"), ("probs", "[0.25, 0.75]")])
        truth = [cell] * 12 if column == "y_pred" else [0, 1] * 6
        cells = [mutated(cell, pieces, chance), *[cell] * 11]
        with suppress(ReportError):
            reportgen.build({"y_true": truth, column: chance.choice([cells, cells[:1] * 12])}).model_dump_json()


@pytest.mark.parametrize("seed", SEEDS)
def test_fuzzed_gates(seed):
    chance, report = random.Random(seed), reportgen.build(binary(), baseline=binary(model=1))
    pieces = [*COMMON, *"[]<>=!≥", ".low", ".delta", "_macro", "\n"]
    for _ in range(1000):
        gate = mutated(chance.choice(["recall[1].low >= 0.7", "roc_auc.delta.p_value<5%"]), pieces, chance)
        with suppress(ReportError):
            checks = parse_gates(SimpleNamespace(gate=[gate], slice_gate=[]), report.glossary, has_baseline=True)
            assert len(gates_of(report, checks, None)) == 1 and np.isfinite(checks[0].limit)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_fuzzed_headers_and_documents(seed):
    chance = random.Random(seed)
    frame = binary(4, 0.5).round(2)
    texts = [frame.to_csv(), frame.to_csv(header=False, sep=" "), "Title\n\n" + frame.to_csv(index=False, sep=";")]
    texts += [frame.to_json(orient=orient) for orient in ("split", "columns", "records", "table")]
    texts += ['{"y_true": 1, "p": [{"label": 0, "score": 0.2}, {"label": 1, "score": 0.8}]}\n' * 2]
    pieces = [*COMMON, *"\n\r#|[]{}:", "\n\n", "y_true", "Total", "\ufeff", "null", "[]", "{}"]
    for _ in range(150):
        with suppress(ReportError):
            from_text(mutated(chance.choice(texts), pieces, chance), "p", no_header=chance.random() < 0.2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_fuzzed_dates(seed):
    chance = random.Random(seed)
    pieces = [*COMMON, *"/:TZ+", "9999", "0000", "%d", "%H", "%z", "%j", "%G", "%c", "(", "Feb"]
    for _ in range(20):
        day, form = chance.choice([("2024-03-05 10:00", "%Y-%m-%d %H:%M"), ("13/02/2024", "%d/%m/%Y")])
        days = [mutated(day, pieces, chance) if chance.random() < 0.7 else day, *[day] * 19]
        given = chance.choice([None, form, mutated(form, pieces, chance)])
        with suppress(ReportError):
            reportgen.build(binary(20).assign(day=days), slice="day", date_format=given)


def places_in(value, place=()):
    """The paths into a JSON value, by way of each list's first item."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value))[:1]:
            yield (*place, key)
            yield from places_in(value[key], (*place, key))


def damage(stored, chance):
    field = chance.choice(list(stored))
    *outer, key = chance.choice([(field,), *places_in(stored[field], (field,))])
    parent = reduce(getitem, outer, stored)
    by_type = {str: ["", "multilabel", "\ud83d"], list: [[], None], dict: [{}, None]}
    if chance.random() < 0.2:
        del parent[key]
    else:
        parent[key] = chance.choice(by_type.get(type(parent[key]), [0, -1, 2, 1e308, 10**400, None]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_fuzzed_stored_reports(kind, seed):
    chance, frame = random.Random(seed), KINDS[kind](60).assign(g=list("ab") * 30)
    text = reportgen.build(frame, slice="g", baseline=KINDS[kind](60, model=1), gate="accuracy>0").model_dump_json()
    for turn in range(20):
        damage(stored := json.loads(text), chance)
        Path("r.json").write_text(json.dumps(stored))
        with suppress(ReportError):
            report = Report.load("r.json")
            report.save("o.json", "o.md", "o.csv", "o.xml", *["o.html"][turn:])
            assert str(report)
        with suppress(ReportError):
            reportgen.build(saved(frame, "p.csv"), baseline="r.json").save("o.json", "o.md")
