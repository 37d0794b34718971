"""Names as people write them, further producers, the roles of rows, and `reportgen inspect`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from helpers import binary, multiclass, same, saved, values

import reportgen
from reportgen import ReportError
from reportgen.cli import app
from reportgen.read.table.names import names_subject

TWO, THREE = binary(120), multiclass(120)
y, p, rows = TWO.y_true, TWO.y_score, np.arange(120)
called, top = (p >= 0.5).astype(int), np.maximum(p, 1 - p)
word, called_word = (np.array(["no", "yes"])[labels] for labels in (y, called))
animal, scores = THREE.y_true, THREE.iloc[:, 1:].rename(columns=lambda name: name[2:])
guess, index = scores.idxmax(axis=1), animal.map({"ant": 0, "bee": 1, "cat": 2})
age = rows % 47 + 18
CLEAN = {"two": reportgen.build(TWO).metrics, "three": reportgen.build(THREE).metrics}

# Each is the predictions, any truth file, and the clean file whose figures they give.
FILES = {
    "own name": ({"sex": rows % 2, "late": y, "predicted_late": called, "late_score": p}, None, "two"),
    "own name, next to the prediction": ({"age": age, "Churn": y, "pred": called, "prob": p}, None, "two"),
    "own name, beside a feature": ({"sex": word[::-1], "sick": y, "pred": called, "prob": p}, None, "two"),
    "own name for the prediction": ({"Class": y, "fraud_probability": p, "is_fraud": called}, None, "two"),
    "a feature with a truth's word": ({"gold_member": rows % 2, "y": y, "prob": p}, None, "two"),
    "class in a score's name": ({"Actual": y, "Probability_Class0": 1 - p}, None, "two"),
    "the labels show whose score": ({"y_true": y, "y_pred": called, "prob_benign": 1 - p}, None, "two"),
    "negative and positive": ({"y_true": y, "prob_pos": p, "prob_neg": 1 - p}, None, "two"),
    "confidence score": ({"True Label": y, "Predicted Label": called, "Confidence Score": top}, None, "two"),
    "confidence of one class": ({"y_true": y, "y_pred": called, "confidence": p}, None, "two"),
    "probability of the predicted class": ({"y_true": y, "y_pred": called, "probability": top}, None, "two"),
    "label beside its confidence": ({"true_label": y, "label": called, "confidence": top}, None, "two"),
    "KNIME": ({"c": word, "Prediction (c)": called_word, "Prediction (c) (Confidence)": top}, None, "two"),
    "equal truths": ({"label": y, "true_label": y, "prob": p}, None, "two"),
    "truth in two codings": ({"label": word, "code": y, "prediction": called, "prob": p}, None, "two"),
    "prediction in two codings": ({"label": word, "pred": called, "pred_name": called_word, "prob": p}, None, "two"),
    "early PyCaret 2": ({"age": age, "churn": y, "Label": called, "Score": p}, None, "two"),
    "late PyCaret 2": ({"age": age, "churn": y, "Label": called, "Score": top}, None, "two"),
    "MLJAR's predict_all": ({"kind": animal, **scores.add_prefix("prediction_"), "label": guess}, None, "three"),
    "numbered columns": (
        {"y_true": animal, "y_pred": guess, "p0": scores.cat, "p1": scores.ant, "p2": scores.bee},
        None,
        "three",
    ),
    "vector named by the labels": (
        {"y_true": animal, "y_pred": guess, "probs": scores[["bee", "cat", "ant"]].to_numpy().tolist()},
        None,
        "three",
    ),
    "libsvm": ({"labels": called, "1": p, "0": 1 - p}, {"label": y}, "two"),
    "Kaggle": ({"key": rows[::-1], "churn": p[::-1].to_numpy()}, {"key": rows, "churn": y}, "two"),
    "a copy of the truth": ({"id": rows, "label": y, "p_0": 1 - p, "p_1": p}, {"id": rows, "label": y}, "two"),
}


def invoked(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("name", FILES)
def test_a_file_needs_no_option_and_inspect_spells_out_its_reading(name):
    predictions, truth, clean = FILES[name]
    path, options = saved(predictions, "my file.csv"), {"truth_file": saved(truth, "t.csv")} if truth else {}
    assert values(reportgen.build(path, **options).metrics) == same(CLEAN[clean])

    command = invoked("inspect", path, *(["--truth-file", "t.csv"] if truth else [])).output.splitlines()[-1]
    assert command.startswith("reportgen build 'my file.csv' --truth ")
    assert invoked(*shlex.split(command)[1:], "-o", "out.json").exit_code == 0
    assert values(reportgen.Report.load("out.json").metrics) == same(CLEAN[clean])


def test_inspects_command_keeps_a_score_that_was_turned_round():
    path = saved({"y_true": y, "y_pred": called, "y_score": p}, "p.csv")
    command = invoked("inspect", path, "--positive", "0").output.splitlines()[-1]
    invoked(*shlex.split(command)[1:], "-o", "out.json")
    assert reportgen.Report.load("out.json").value("roc_auc") == pytest.approx(CLEAN["two"]["roc_auc"].value)


def test_inspect_gives_each_role_with_its_reason():
    path = saved({"patient_id": rows // 4, "label": called, "prob": p, "actual_sick": y, "age": age}, "p.csv")
    Path("s.toml").write_text('slice = ["age"]\ntitle = "Not about reading"')
    lines = [" ".join(line.split()) for line in invoked("inspect", path, "--config", "s.toml").output.splitlines()]
    assert "label predicted label the scores determine it in every row" in lines
    assert "age slice given to --slice" in lines and any(line.startswith("patient_id subject") for line in lines)
    assert lines[-1] == "reportgen build p.csv --truth actual_sick --predicted label --score prob --slice age"


def test_inspect_shows_what_it_can_of_an_ambiguous_file():
    result = invoked("inspect", saved({"id": rows, "truth": y, "nb_pred": called, "lr_pred": 1 - called}, "p.csv"))
    lines = [line.split()[:3] for line in result.output.splitlines()]
    assert ["truth", "truth", "its"] in lines and ["nb_pred", "predicted", "label?"] in lines
    assert "reportgen batch p.csv --each nb_pred --each lr_pred -o models" in str(result.exception)


def test_inspect_does_not_silence_a_doubt_about_the_truth():
    output = invoked("inspect", saved({"label": called, "score": p}, "p.csv")).output
    assert "may be a prediction" in output and "--truth" not in output.splitlines()[-1]


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"labels": called, "0": 1 - p, "1": p}, "libsvm.*--truth-file"),
        ({"label": called, "score": p, "sex": rows % 2}, "no better than chance.*--truth-file"),
        ({"sex": y, "age": age, "prediction": called}, "among the features"),
        ({"senior": called, "churn": word, "predicted": called}, "'churn' may be the truth in other words"),
        ({"gold_member": rows % 2, "churn": y, "prob": p}, "--truth gold_member or --truth churn"),
        ({"y_true": y, "p_benign": 1 - p, "p_sick": p}, "which class each is for"),
        ({"target": y, "gpt": called, "score": (y == called) * 1}, "was right.*--predicted gpt"),
        ({"target": y, "output": called_word, "score": (y == called) * 1}, "'output' holds 'no' and 'yes'"),
        (TWO.assign(sample=np.tile(["dev", "oot"], 60)), "--where sample=dev"),
        (TWO.assign(dataType=np.tile(["Training", "Test"], 60)), "--where dataType=Test"),
        (TWO.assign(anything=np.tile(["train", "holdout"], 60)), "--where anything=holdout"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_file_gets_a_question(columns, said):
    with pytest.raises(ReportError, match=said):
        reportgen.build(columns)


def test_train_and_test_may_be_classes_or_the_names_of_rows():
    origin = np.array(["test", "train"])
    assert reportgen.build({"y_true": origin[y], "y_pred": origin[called]}).rows == 120
    assert reportgen.build(TWO.assign(sample=[f"test_{row}" for row in rows])).rows == 120


def test_the_only_other_column_is_the_prediction_if_it_agrees_with_the_truth():
    report = reportgen.build({"PassengerId": rows, "Survived": called, "Actual": y})
    assert report.value("f1") == CLEAN["two"]["f1"].value
    with pytest.raises(ReportError, match="no column that is clearly the prediction"):
        reportgen.build({"PassengerId": rows, "Sex": rows % 2, "Actual": y})


def test_one_class_score_of_many_is_named_and_not_used():
    report = reportgen.build({"true": animal, "predicted": guess, "p_bee_given_insect": scores.bee})
    assert "roc_auc_macro" not in report.metrics and "p_bee_given_insect" in report.reading.unused[0]


def test_a_score_that_says_whether_the_answer_was_right_is_not_the_prediction():
    report = reportgen.build({"target": y, "output": called, "score": (y == called) * 1})
    assert report.value("accuracy") == CLEAN["two"]["accuracy"].value and "roc_auc" not in report.metrics


def test_tables_without_a_header():
    np.savetxt("p.txt", scores.to_numpy(), delimiter="\t")
    for first in (0, 1):
        report = reportgen.build("p.txt", truth_file={"label": index + first})
        assert values(report.metrics) == same(CLEAN["three"])
    with pytest.raises(ReportError, match="--score ant=1 --score bee=2 --score cat=3"):
        reportgen.build("p.txt", truth_file={"label": animal})
    assert values(reportgen.build("p.txt", truth_file={"label": animal}, classes="ant,bee,cat").metrics) == same(
        CLEAN["three"]
    )
    np.savetxt("both.csv", np.c_[y, p], delimiter=",")
    assert values(reportgen.build("both.csv").metrics) == same(CLEAN["two"])


def test_fasttext():
    Path("p.txt").write_text("".join(f"__label__{name} {sure}\n" for name, sure in zip(called_word, top, strict=True)))
    report = reportgen.build("p.txt", no_header=True, truth_file={"label": word})
    assert values(report.metrics) == same(CLEAN["two"]) and report.positive == "yes"


def test_spark_marks_its_indexed_label_and_names_the_classes():
    def marked(name, names):
        return {"name": name, "metadata": {"ml_attr": {"type": "nominal", "vals": names, "name": name}}}

    # Spark gives index 0 to the commonest label, which here is 1.
    vectors = np.c_[1 - p, p].tolist()
    columns = {"label": 1 - y, "sex_idx": rows % 2 * 1.0, "idx": y * 1.0, "prediction": called * 1.0}
    table = pa.table(columns | {"rawPrediction": vectors, "probability": vectors})
    footer = json.dumps({"type": "struct", "fields": [marked("sex_idx", ["f", "m"]), marked("idx", ["1", "0"])]})
    pq.write_table(table.replace_schema_metadata({"org.apache.spark.sql.parquet.row.metadata": footer}), "p.parquet")
    expected = reportgen.build({"y_true": 1 - y, "y_pred": 1 - called, "y_score": 1 - p})
    assert values(reportgen.build("p.parquet").metrics) == same(expected.metrics)


@pytest.mark.parametrize("prefix", ["p_", ""])
def test_a_later_part_with_a_further_class_column_is_named(prefix):
    saved({"y_true": word, f"{prefix}no": 1 - p, f"{prefix}yes": p}, "parts/part-0.csv")
    saved({"y_true": word, f"{prefix}no": 1 - p, f"{prefix}yes": p, "share": p}, "parts/part-1.csv")
    assert reportgen.build("parts").rows == 240
    saved({"y_true": word, f"{prefix}no": (1 - p) / 2, f"{prefix}yes": p / 2, f"{prefix}eh": 0.5}, "parts/part-1.csv")
    with pytest.raises(ReportError, match=f"part-1.csv has the class column '{prefix}eh'"):
        reportgen.build("parts")


def test_one_hot_truth():
    frame = pd.get_dummies(animal, dtype=int).add_suffix(" won").join(scores.add_prefix("p_"))
    report = reportgen.build(frame, truth={name: f"{name} won" for name in scores})
    assert report.task == "multiclass" and values(report.metrics) == same(CLEAN["three"])
    for truth, said in (("ant=ant won", "each class"), (["ant won", "bee=bee won"], "CLASS=ant won")):
        with pytest.raises(ReportError, match=said):
            reportgen.build(frame, truth=truth)


def test_one_truth_is_stored_as_a_string():
    invoked("build", saved({"a=b": y, "y_score": p}, "p.csv"), "--truth", "a=b", "-o", "out.json")
    assert json.loads(Path("out.json").read_text())["provenance"]["options"]["truth"] == "a=b"


def test_names_of_subjects():
    subjects = "patient_id PatientID customer user_id account_no subject session_id member client hashed_user_id MRN"
    attributes = "patient_age user_type account_balance customer_segment is_new_customer num_users session_length"
    assert all(map(names_subject, subjects.split())) and not any(map(names_subject, attributes.split()))


def test_a_subject_has_more_than_a_handful_of_values():
    assert reportgen.build(TWO.assign(subject=rows // 4)).reading.repeated_subjects.subjects == 30
    assert reportgen.build(TWO.assign(subject=rows % 4)).reading.repeated_subjects is None


def test_a_cluster_that_repeats_is_not_the_id():
    reading = reportgen.build(TWO.assign(case_id=rows // 4), cluster="case_id").reading
    assert "id" not in reading.columns and not reading.repeated_ids
