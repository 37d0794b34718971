"""Formats whose cells have types: Arrow's, nested objects and NumPy's arrays."""

import datetime
import json
import uuid
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from helpers import binary, from_text, multiclass, opened, same, values
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen import ReportError
from reportgen.read.table.lists import labels_in

THREE = multiclass(60)
SCORES = THREE.iloc[:, 1:].rename(columns=lambda name: name[2:])
TWO_VALUES = [0, 1] * 6


def arrow_columns():
    """Twelve cells of each type, two values in turn."""
    text, numbers = pa.array(["a", "b"] * 6), pa.array(TWO_VALUES)
    views, lists = text.cast(pa.string_view()), [["a"], ["b", "c"]] * 6
    kinds, ends = pa.array(TWO_VALUES, pa.int8()), pa.array(range(1, 13), pa.int32())
    decimals = [Decimal("0.5"), Decimal("1.5")] * 6
    return {
        "string view": views,
        "binary view": pa.array([b"\xff", b"b"] * 6, pa.binary_view()),
        "binary": pa.array([b"\xff", b"b"] * 6),
        "fixed binary": pa.array([b"\xff", b"b"] * 6, pa.binary(1)),
        "uuid": pa.array([uuid.UUID(int=value).bytes for value in TWO_VALUES], pa.uuid()),
        "bool8": pa.ExtensionArray.from_storage(pa.bool8(), kinds),
        "opaque": pa.ExtensionArray.from_storage(pa.opaque(pa.string(), "kind", "vendor"), text),
        "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.array([[0.2, 0.8], [0.7, 0.3]] * 6)),
        "float16": pa.array(np.array(TWO_VALUES, np.float16)),
        "uint64": pa.array([2**64 - 1, 1] * 6, pa.uint64()),
        "decimal": pa.array(decimals),
        "decimal256": pa.array(decimals, pa.decimal256(40, 1)),
        "duration": numbers.cast(pa.duration("ns")),
        "time": pa.array([datetime.time(1), datetime.time(2)] * 6),
        "far timestamp": pa.array([2**62, 0] * 6, pa.timestamp("ms")),
        "unknown zone": numbers.cast(pa.timestamp("ms", "Nowhere/Else")),
        "interval": pa.array([(1, 0, 0), (2, 0, 0)] * 6, pa.month_day_nano_interval()),
        "sparse union": pa.UnionArray.from_sparse(kinds, [text, numbers]),
        "dense union": pa.UnionArray.from_dense(kinds, pa.array([0] * 12, pa.int32()), [text, numbers]),
        "run ends": pa.RunEndEncodedArray.from_arrays(ends, views),
        "dictionary of views": pa.DictionaryArray.from_arrays(kinds, views[:2]),
        "list view": pa.array(lists, pa.list_view(pa.string())),
        "large list view": pa.array(lists, pa.large_list_view(pa.string())),
        "list of views": pa.array(lists, pa.large_list(pa.string_view())),
        "list of lists": pa.array([[[1]], [[2], []]] * 6),
        "list of structs": pa.array([[{"a": 1}], [{"a": 2}, None]] * 6),
        "map": pa.array([[(1, "x")], [(1, "y"), (2, None)]] * 6, pa.map_(pa.int8(), pa.string())),
        "empty map": pa.array([[], None] * 6, pa.map_(pa.string(), pa.string())),
        "struct": pa.StructArray.from_arrays([views, numbers], ["a", "b"]),
        "empty struct": pa.array([{}] * 12, pa.struct([])),
        "null": pa.nulls(12),
    }


@pytest.mark.parametrize("kind", arrow_columns())
@pytest.mark.slow
def test_no_arrow_type_crashes(kind):
    sound = {"y_true": TWO_VALUES, "y_score": np.linspace(0.1, 0.9, 12)}
    table = pa.table({**sound, "x": arrow_columns()[kind]})
    pyarrow.feather.write_feather(table, "p.arrow", compression="uncompressed")
    table = pa.concat_tables([table[:5], table[5:]])
    expected = pytest.approx(roc_auc_score(*sound.values()))
    assert reportgen.build("p.arrow").value("roc_auc") == expected
    assert reportgen.build(table, show="x").value("roc_auc") == expected
    for role in ("truth", "predicted", "score", "weight", "id", "slice"):
        with suppress(ReportError):
            reportgen.build(table, **{role: "x"})


def test_uuids_join_with_their_text():
    frame, ids = binary(40), [uuid.UUID(int=number) for number in range(40)]
    table = pa.table({"id": pa.array([each.bytes for each in ids], pa.uuid()), "y_score": frame.y_score})
    truth = {"id": list(map(str, ids))[::-1], "y_true": frame.y_true[::-1]}
    assert reportgen.build(table, truth_file=truth).value("roc_auc") == reportgen.build(frame).value("roc_auc")


def test_a_polars_frame_and_its_series():
    frame = pl.DataFrame(THREE.to_dict("list")).with_columns(text=pl.lit("some words"), tags=pl.lit(["a", "b"]))
    frame = frame.with_columns(site=pl.col("y_true").cast(pl.Categorical))
    expected = same(reportgen.build(THREE).metrics)
    assert values(reportgen.build(frame, slice="site", show="text").metrics) == expected
    assert values(reportgen.build(frame.to_dict()).metrics) == expected


def nested_scores():
    objects = SCORES.to_dict("records")
    ranked = [sorted(each.items(), key=lambda pair: -pair[1]) for each in objects]
    return {
        "object": objects,
        "map": pa.array(ranked, pa.map_(pa.string(), pa.float64())),
        "pipeline": [[{"label": label, "score": score} for label, score in each] for each in ranked],
    }


@pytest.mark.parametrize("container", ["parquet", "jsonl", "json", "frame"])
@pytest.mark.parametrize("form", nested_scores())
def test_objects_of_class_scores_are_a_column_per_class(form, container):
    table = pa.table({"gold": [{"label": label} for label in THREE.y_true], "out": nested_scores()[form]})
    rows = [row | {"out": dict(row["out"])} if form == "map" else row for row in table.to_pylist()]
    data = f"p.{container}"
    if container == "parquet":
        pq.write_table(table, data, row_group_size=25)
    elif container == "frame":
        data = pd.DataFrame(rows)
    else:
        Path(data).write_text(json.dumps(rows) if container == "json" else "\n".join(map(json.dumps, rows)))
    report = reportgen.build(data, truth="gold.label", score={name: f"out.{name}" for name in SCORES})
    assert values(report.metrics) == same(reportgen.build(THREE).metrics)


@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_a_pipelines_lists_have_bare_class_names(name):
    answers = nested_scores()["pipeline"]
    text = json.dumps(answers) if name == "p.json" else "\n".join(json.dumps([answer]) for answer in answers)
    report = from_text(text, name, truth_file={"label": THREE.y_true})
    assert values(report.metrics) == same(reportgen.build(THREE).metrics)


def test_a_real_column_comes_before_a_field_of_its_name():
    table = pa.table({"a": [{"b": 0, "c": {"d": 1}}, None], "a.b": [1, 1]})
    pq.write_table(table, "p.parquet")
    for data in (table, "p.parquet"):
        columns = {name: column.to_pylist() for name, column in opened(data).sample.columns.items()}
        assert columns == {"a.c.d": [1, None], "a.b": [1, 1]}


def test_a_field_yields_to_a_column_of_the_row_itself():
    frame = binary(60).assign(meta=[{"p_1": 0.2, "age": row} for row in range(60)])
    assert reportgen.build(frame).value("roc_auc") == reportgen.build(binary(60)).value("roc_auc")
    with pytest.raises(ReportError, match=r"whose fields are the columns 'meta\.p_1'"):
        reportgen.build(frame, score="meta")


def test_word_counts_stay_one_column():
    rows = ({"y_true": 1, "counts": {f"word{row}": 1}} for row in range(300))
    Path("p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert list(opened("p.jsonl").header) == ["y_true", "counts"]


def test_sparks_vectors_stay_whole_and_its_footer_marks_the_label():
    vectors = [{"type": 1, "size": None, "indices": None, "values": [0.2, 0.8]}]
    vectors += [{"type": 0, "size": 2, "indices": [0], "values": [1.0]}]
    nominal = {"ml_attr": {"type": "nominal", "vals": ["stay", "churn"]}}
    footer = json.dumps({"fields": [{"name": "indexed", "metadata": nominal}, {"name": "probability"}]})
    metadata = {"org.apache.spark.sql.parquet.row.metadata": footer}
    pq.write_table(pa.table({"indexed": [1.0, 0.0], "probability": vectors}, metadata=metadata), "p.parquet")
    assert opened("p.parquet").marked_labels == {"indexed": ("stay", "churn")}
    assert reportgen.build("p.parquet", truth="indexed").value("accuracy") == 1


def test_numpys_files():
    codes, matrix = THREE.y_true.map({"ant": 0, "bee": 1, "cat": 2}).to_numpy(), SCORES.to_numpy()
    expected = same(reportgen.build({"y_true": codes, "y_prob": matrix}).metrics)
    np.save("scores.npy", np.asfortranarray(matrix.astype(">f8")))
    np.save("truth.npy", codes[:, None])
    np.savez_compressed("both.npz", y_true=codes, y_prob=matrix, epoch=3, images=np.zeros((60, 2, 2)))
    np.save("records.npy", THREE.to_records(index=False, column_dtypes={"y_true": "U3"}))
    assert values(reportgen.build("scores.npy", truth_file="truth.npy").metrics) == expected
    assert values(reportgen.build("records.npy").metrics) == expected
    report = reportgen.build("both.npz")
    assert values(report.metrics) == expected and "'epoch' and 'images'" in str(report.reading.notes)


class LeavesAMark:
    def __reduce__(self):
        return open, ("unpickled", "w")


@pytest.mark.parametrize(("name", "save"), [("p.npy", np.save), ("p.npz", np.savez)])
def test_nothing_is_unpickled(name, save):
    save(name, np.array([LeavesAMark()], dtype=object))
    with pytest.raises(ReportError, match="Python objects"):
        reportgen.build(name)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("[men's, women's]", ["men's", "women's"]),
        ("""["men's", 'a, b', 3]""", ["men's", "a, b", "3"]),
        ("['a' 'b']", ["a", "b"]),
        ("[np.str_('a'), np.int64(2)]", ["a", "2"]),
        (r'["café"]', ["café"]),
        ("[1 2]", ["1", "2"]),
        ("['90s, rock 'n' roll]", ["'90s", "rock 'n' roll"]),
        ("('a',)", ["a"]),
        ("shoes (red)", ["shoes (red)"]),
        ("set()", []),
    ],
)
def test_list_cells(cell, labels):
    assert labels_in(cell, None) == labels


@pytest.mark.parametrize("both", ["\"['a', 'b']\"", '"[a, b]"'])
def test_bare_cells_among_lists(both):
    report = from_text("y_true,y_pred\n" + f"{both},{both}\na,a\nb,b\na,b\n" * 5)
    assert (report.task, len(report.classes), report.value("accuracy")) == ("multilabel", 2, 0.75)


def test_bracketed_class_names_are_no_lists():
    assert from_text("y_true,y_pred\n" + '0,0\n"[1, 5]",0\n[unk],[unk]\n' * 5).task == "multiclass"
