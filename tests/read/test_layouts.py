"""The same predictions, as each tool writes them, give the same figures with no options."""

import json
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import binary, from_text, multiclass, multilabel, same, saved, values

import reportgen
from reportgen import ReportError

TWO, THREE, TAGS = binary(120), multiclass(120), multilabel(120)
y, p = TWO.y_true, TWO.y_score
called, top, rows = (p >= 0.5).astype(int), np.maximum(p, 1 - p), np.arange(120)
word, called_word = (pd.Series(np.array(["no", "yes"])[labels]) for labels in (y, called))
animal, scores = THREE.y_true, THREE.iloc[:, 1:].rename(columns=lambda name: name[2:])
guess, index = scores.idxmax(axis=1), animal.map({"ant": 0, "bee": 1, "cat": 2})


def each(pattern):
    return {pattern.format(name): scores[name] for name in ("cat", "ant", "bee")}


BINARY = {
    "common names": {"": rows, "age": rows % 9, "actual": y, "predicted": called, "y_pred_proba": p},
    "a lone prediction of scores": {"label": y, "prediction": p},
    "vector": {"y_true": y, "probs": [f"[{1 - v!r}, {v!r}]" for v in p]},
    "NumPy vector": {"y_true": y, "probs": [f"[{1 - v!r}\n {v!r}]" for v in p]},
    "top-1": {"true_label": word, "pred_label": called_word, "confidence": top},
    "PyCaret": {"age": rows % 9, "churn": y, "prediction_label": called, "prediction_score": top},
    "automlbenchmark": {"0": 1 - p, "1": p, "predictions": called, "truth": y},
    "MLJAR": {"target": y, "prediction": p},
    "mlr3": {"row_ids": rows, "truth": word, "response": called_word, "prob.yes": p, "prob.no": 1 - p},
    "Weka": {
        "inst#": rows % 12 + 1,
        "actual": (y + 1).astype(str) + ":" + word,
        "predicted": (called + 1).astype(str) + ":" + called_word,
        "error": np.where(y == called, "", "+"),
        "prediction": top,
    },
    "KNIME": {"churn": word, "P (churn=no)": 1 - p, "P (churn=yes)": p, "Prediction (churn)": called_word},
    "the other class's score": {"y_true": word, "p_no": 1 - p},
}
MULTICLASS = {
    **{pattern: {"target": animal} | each(pattern) for pattern in ("prob_{}", "proba_{}", "{}_proba", "{}")},
    "labels that start with class": {"y_true": "class_" + animal} | each("p_class_{}"),
    "PyCaret raw": {"kind": animal, "prediction_label": guess} | each("prediction_score_{}"),
    "MLJAR": {"target": index, **scores.add_prefix("prediction_")},
    "tidymodels": {
        ".pred_class": guess,
        **each(".pred_{}"),
        "id": rows % 3,
        ".row": rows,
        "kind": animal,
        ".config": 1,
    },
    "caret": {"pred": guess, "obs": animal, **each("{}"), "rowIndex": rows, "Resample": rows % 3},
    "vector": {"label": index, "probabilities": [json.dumps(row) for row in scores.to_numpy().tolist()]},
}


@cache
def clean(kind):
    return same(reportgen.build({"two": TWO, "three": THREE}[kind]).metrics)


@pytest.mark.parametrize(("kind", "name"), [*product(["two"], BINARY), *product(["three"], MULTICLASS)])
def test_one_file(kind, name):
    report = reportgen.build(saved({"two": BINARY, "three": MULTICLASS}[kind][name], "p.csv"))
    assert values(report.metrics) == clean(kind)
    assert len(report.folds) == (3 if name in ("tidymodels", "caret") else 0)


@pytest.mark.parametrize(
    ("predictions", "truth"),
    [
        ({"predict": called, "p0": 1 - p, "p1": p}, {"churn": y}),
        ({"predict": called_word, "no": 1 - p, "yes": p}, {"age": rows % 9, "churn": word}),
        (pd.DataFrame({"id": rows, "churn": p})[::-1], {"id": rows, "churn": y}),
        ({"label": "LABEL_" + called.astype(str), "score": top}, {"label": y}),
    ],
    ids=["H2O", "H2O with names", "Kaggle", "Hugging Face"],
)
def test_truth_kept_apart(predictions, truth):
    report = reportgen.build(saved(predictions, "p.csv"), truth_file=saved(truth, "t.csv"))
    assert values(report.metrics) == clean("two")


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_spark_folder_with_dense_and_sparse_vectors(suffix):
    dense = [{"type": 1, "size": None, "indices": None, "values": [1 - v, v]} for v in p]
    dense[0] = {"type": 0, "size": 2, "indices": [1], "values": [1.0]}
    frame = pd.DataFrame({"label": y * 1.0, "rawPrediction": dense, "probability": dense, "prediction": called * 1.0})
    frame.loc[0, "prediction"] = 1.0
    Path("out").mkdir()
    Path("out/_SUCCESS").touch()
    for number, part in enumerate((frame[:50], frame[50:])):
        if suffix == "json":
            Path(f"out/part-{number}.json").write_text("\n".join(map(json.dumps, part.to_dict("records"))))
        else:
            part.to_parquet(f"out/part-{number}.parquet")
    expected = reportgen.build(TWO.assign(y_score=[1.0, *p[1:]]))
    assert values(reportgen.build("out").metrics) == same(expected.metrics)


def test_aequitas_score_is_a_decision():
    report = reportgen.build({"score": called, "label_value": y, "sex": rows % 2})
    assert "roc_auc" not in report.metrics and report.value("f1") == reportgen.build(TWO).value("f1")


def test_top_1_confidence_of_many_classes_gives_calibration_but_no_roc():
    report = reportgen.build({"true_label": animal, "pred_label": guess, "confidence": scores.max(axis=1)})
    assert report.value("ece") == reportgen.build(THREE).value("ece") and "roc_auc_macro" not in report.metrics


def test_multilabel_in_two_files_and_as_lists():
    truth, probabilities = (TAGS.filter(like=kind).rename(columns=lambda c: c[5:]) for kind in ("true_", "prob_"))
    together = reportgen.build(TAGS)
    apart = reportgen.build(probabilities.assign(id=rows)[::-1], truth_file=truth.assign(id=rows))
    assert values(apart.metrics) == same(together.metrics)
    lists = {
        name: [list(truth.columns[row]) for row in table.to_numpy()]
        for name, table in {"y_true": truth == 1, "y_pred": probabilities >= 0.5}.items()
    }
    for data in (lists, saved(lists, "p.csv")):
        assert values(reportgen.build(data).metrics).items() <= values(together.metrics).items()


def test_a_class_whose_column_spells_a_common_name():
    renamed = TAGS.rename(columns={"true_b": "true_y", "prob_b": "prob_y", "true_c": "true_s", "prob_c": "prob_s"})
    assert values(reportgen.build(renamed).metrics) == same(reportgen.build(TAGS).metrics)


def test_the_files_own_label_is_kept_until_a_threshold_replaces_it():
    frame = TWO.assign(y_pred=(p >= 0.2).astype(int))
    assert reportgen.build(frame).value("recall") == reportgen.build(TWO, threshold=0.2).value("recall")
    assert reportgen.build(frame, threshold=0.5).value("recall") == reportgen.build(TWO).value("recall")


@pytest.mark.parametrize(
    ("frame", "said", "settled_by"),
    [
        ({"y_true": np.where(y, "dog", "cat"), "score": p}, "--positive cat or --positive dog", {"positive": "dog"}),
        ({"y_true": y, "label": 1 - y, "score": p}, "--truth y_true or --truth label", {"truth": "y_true"}),
        ({"y_true": y, "y_prob": p, "proba": p / 2}, "--score y_prob or --score proba", {"score": "y_prob"}),
        ({"y_true": y, "y_pred": called, "score": top}, "--score score or --top-score score", {"top_score": "score"}),
        (pd.concat([TWO.assign(model="a"), TWO[:9].assign(model="b")]), "--where model=a", {"where": "model=a"}),
    ],
)
def test_two_readings_stop_and_name_the_options_that_settle_them(frame, said, settled_by):
    with pytest.raises(ReportError, match=said):
        reportgen.build(frame)
    assert values(reportgen.build(frame, **settled_by).metrics) == clean("two")


def test_a_vector_that_lost_values_is_refused():
    with pytest.raises(ReportError, match=r"line 3.*values were lost"):
        from_text("y_true,probs\n0,[0.8 0.1 0.1]\n1,[0.1 ... 0.2]\n")
