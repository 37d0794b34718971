"""Files with a second candidate for a role, and commands that the first release took."""

import json
import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from helpers import binary, from_text, multiclass, same, saved, values

import reportgen
from reportgen import ReportError
from reportgen.cli import app
from reportgen.verify.replay import _with_its_guesses

TWO, THREE = binary(200), multiclass(150)
y, p, rows = TWO.y_true, TWO.y_score, np.arange(200)
called, top = (p >= 0.5).astype(int), np.maximum(p, 1 - p)
word, called_word = (np.array(["kept", "lapsed"])[labels] for labels in (y, called))
matrix, index = THREE.iloc[:, 1:].to_numpy(), THREE.y_true.map({"ant": 0, "bee": 1, "cat": 2})
animals, guess = np.array(["ant", "bee", "cat"]), matrix.argmax(axis=1)
numbered = {f"LABEL_{place}": matrix[:, place] for place in (2, 0, 1)}
coin = np.random.default_rng(3).integers(0, 2, 200)
RIGHT, RIGHT_OF_THREE = (y == called).mean(), (index == guess).mean()


def labels(report):
    return [result.label for result in report.classes]


def suggested(*arguments):
    """The arguments of the command with which a refusal ends."""
    refusal = CliRunner().invoke(app, ["build", *map(str, arguments)]).exception
    return shlex.split(str(refusal).partition("For example: reportgen ")[2])


def test_the_last_truth_counts_and_page_one_says_so():
    report = reportgen.build({"a": coin, "b": y, "y_score": p}, truth=["gone", "a", "b"])
    assert report.value("accuracy") == RIGHT and "The truth is 'b'" in report.reading.decisions[0]


def test_a_truth_found_by_its_values_alone_is_on_page_one():
    report = reportgen.build({"age": rows, "smoker": y, "prediction": called})
    assert "'smoker' is taken as the truth" in report.reading.decisions[0]
    assert "'smoker' is taken as the truth" in str(report)


def spark_file(original, names):
    vectors = [{"type": 1, "values": list(row)} for row in matrix]
    columns = {"kind": original, "kind_idx": index * 1.0, "prediction": guess * 1.0}
    table = pa.table(columns | {"rawPrediction": vectors, "probability": vectors})
    footer = json.dumps({"fields": [{"name": "kind_idx", "metadata": {"ml_attr": {"type": "nominal", "vals": names}}}]})
    pq.write_table(table.replace_schema_metadata({"org.apache.spark.sql.parquet.row.metadata": footer}), "p.parquet")
    return "p.parquet"


def test_sparks_indices_stay_the_classes_until_names_are_asked_for():
    path = spark_file(THREE.y_true, list(animals))
    report = reportgen.build(path, gate="recall[0] > 0.1")
    assert labels(report) == ["0", "1", "2"] and report.passed and "1 is 'bee'" in str(report.reading.notes)
    by_index, by_name = (reportgen.build(path, truth="kind_idx", positive=given) for given in ("1", "bee"))
    assert (by_index.positive, by_name.positive) == ("1", "bee")
    assert values(by_index.metrics) == same(by_name.metrics)


@pytest.mark.parametrize("names", [["yew", "ash", "oak"], ["2", "0", "1"]])
def test_sparks_predictions_are_indices_beside_the_original_truth(names):
    report = reportgen.build(spark_file(np.array(names)[index], names), truth="kind")
    assert labels(report) == sorted(names)
    assert values(report.metrics) == same(reportgen.build(THREE).metrics)


@pytest.mark.parametrize(
    ("columns", "positive"),
    [
        ({"label": 1 - y, "label_name": word, "predicted_name": called_word, "y_score": 1 - p}, "1"),
        ({"target": 1 - y, "status": word, "predicted_status": called_word, "p_0": p, "p_1": 1 - p}, "1"),
        ({"label": word, "label_id": 1 - y, "pred_id": 1 - called, "p_kept": 1 - p, "p_lapsed": p}, "lapsed"),
    ],
)
def test_labels_in_a_second_coding_do_not_change_the_positive_class(columns, positive):
    report = reportgen.build(columns)
    assert report.positive == positive and report.value("accuracy") == RIGHT
    assert f"--truth {list(columns)[1]} --predicted {list(columns)[2]}" in report.reading.unused[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"label": coin, "late": y, "predicted_late": called},
        {"target": coin, "actual_outcome": y, "predicted_outcome": called},
        {"label": called, "prediction": called, "actual_churn": y},
        {"label": called, "probability": top, "actual_churn": y},
    ],
)
def test_label_yields_to_a_plainer_truth(columns):
    assert reportgen.build(columns).value("accuracy") == RIGHT


def test_label_beside_its_own_probability_is_asked_about():
    command = suggested(saved({"label": called, "probability": top, "churn": y}, "p.csv"))
    assert command[2:] == ["--truth", "churn"]
    assert reportgen.build("p.csv", truth="churn").value("roc_auc") == pytest.approx(
        reportgen.build(TWO).value("roc_auc")
    )


def test_a_cut_of_rounded_scores_is_a_prediction():
    cut = (p >= 0.3).astype(int)
    assert reportgen.build({"label": cut, "prob": p.round(1), "lapse": y}).value("accuracy") == (cut == y).mean()


def test_the_highest_of_a_vector_is_a_prediction_in_any_coding():
    for names in (animals[::-1], np.array([1, 2, 3])):
        columns = {"label": names[guess], "probs": matrix.tolist(), "grade": names[index]}
        assert values(reportgen.build(columns).metrics) == same(reportgen.build(THREE).metrics)


def test_numbered_labels_match_a_truth_in_numbers():
    said = [f"LABEL_{place}" for place in guess]
    for columns in (numbered, {"pred": said}, numbered | {"pred": said}):
        report = reportgen.build({"gold": index} | columns)
        assert labels(report) == ["0", "1", "2"] and report.value("accuracy") == RIGHT_OF_THREE
    assert labels(reportgen.build({"gold": "LABEL_" + index.astype(str), "pred": said} | numbered))[0] == "LABEL_0"


def test_a_suggestion_does_not_turn_the_scores_round():
    assert suggested(saved({"actual": y, "prob_no_default": 1 - p}, "p.csv"))[2:] == ["--score", "0=prob_no_default"]
    command = suggested(saved({"actual": y, "prob_lapsed": p, "prob_kept": 1 - p}, "p.csv"))
    assert command[2:] == ["--score", "0=prob_kept", "--score", "1=prob_lapsed"]


def test_a_suggested_command_keeps_every_option():
    path = saved({"y": y, "a_pred": called, "b_pred": coin}, "p.csv")
    command = suggested(path, "--gate", "accuracy > 0.99", "-o", "my report.json", "--audit", "--beta", "3")
    assert CliRunner().invoke(app, command).exit_code == 1
    report = reportgen.Report.load("my report.json")
    assert report.audit and report.provenance.options["beta"] == 3


def test_groups_that_differ_only_in_case_are_named():
    report = reportgen.build(TWO.assign(region=["NORTH", "North", "South", "South"] * 50), slice="region")
    assert "'NORTH' and 'North'" in str(report.reading.notes)


@pytest.mark.parametrize("line", ["2024,11", "200,0.5e3", "1,2"])
def test_numbers_above_a_header_that_fit_no_row_are_a_title(line):
    assert from_text(f"{line}\n{TWO.to_csv(index=False)}").rows == 200
    with pytest.raises(ReportError, match="above its header"):
        from_text(f"1,0.5\n{TWO.to_csv(index=False)}")


def test_na_is_a_class_even_if_it_is_the_only_answer():
    report = from_text("y_true,y_pred\n" + "NA,NA\nEU,NA\n" * 10)
    assert (report.rows, report.value("accuracy")) == (20, 0.5)


def test_a_stray_label_does_not_make_the_header_a_row():
    assert from_text("region,pred\n" + "NA,NA\nEU,EU\n" * 10 + "EU,pred\n").rows == 21


@pytest.mark.parametrize("answers", [{"y_pred": called}, {"y_score": p}, {"y_pred": called, "y_score": p}])
def test_a_row_without_a_prediction_abstains(answers):
    predictions = pd.DataFrame({"id": rows, "model": "m", "g": rows % 2} | answers).iloc[20:]
    options = {"truth_file": {"id": rows, "y_true": y}, "where": "model=m", "slice": "g"}
    report = reportgen.build(predictions, abstain="missing", **options)
    assert (report.rows, report.value("coverage")) == (200, 0.9)
    assert report.value("accuracy") == (y == called)[20:].sum() / 200
    with pytest.raises(ReportError, match="--abstain missing"):
        reportgen.build(predictions, **options)


def test_a_class_called_none_counts_in_detection():
    names = np.array(["None", "mild", "severe"])
    confident = {"grade": names[index], "Label": names[guess], "Score": matrix.max(axis=1)}
    assert reportgen.build(confident).value("accuracy") == RIGHT_OF_THREE
    bare = {"y_true": names[index]} | dict(zip(names, matrix.T, strict=True))
    assert reportgen.build(bare, predicted="none", fold="none").value("accuracy") == RIGHT_OF_THREE
    regions = np.array(["NA", "EU"])
    assert reportgen.build({"label": regions[called], "prob_EU": p, "region": regions[y]}).value("accuracy") == RIGHT


@pytest.mark.parametrize("name", ["score", "probability"])
def test_a_long_file_sorted_by_its_scores_is_no_pipelines_output(name):
    frame = pd.DataFrame({"label": y, name: p, "vip": np.where(rows % 5, y, coin)})
    frame = pd.concat([frame] * 150).sort_values(name, ascending=False)
    assert reportgen.build(saved(frame, "p.csv")).value("accuracy") == RIGHT


def test_an_old_reports_baseline_is_replayed_as_it_was_read():
    report = reportgen.build({"y_true": y, "y_pred": called}, baseline=TWO.assign(y_pred=called))
    own, theirs = (_with_its_guesses(each, {}) for each in (report.reading, report.comparison.reading))
    assert own.score == ("none",) and theirs.score == ("y_score",)
