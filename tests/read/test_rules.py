"""Every detection rule earns its place: a file is read rightly with it, and not without it."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import binary, multiclass, opened

from reportgen.options import ReadingOptions
from reportgen.read.detect import resolver

TWO, THREE = binary(120), multiclass(120)
y, p, rows = TWO.y_true, TWO.y_score, np.arange(120)
called, top, logit = (p >= 0.5).astype(int), np.maximum(p, 1 - p), np.log(p / (1 - p))
word, called_word = (np.array(["no", "yes"])[labels] for labels in (y, called))
animal, scores = THREE.y_true, THREE.iloc[:, 1:]
guess = scores.idxmax(axis=1).str[2:]
flag, noise = rows % 2, np.random.default_rng(1).random(120)
other = binary(120, model=1).y_score
other_called = (other >= 0.5).astype(int)
numbered = scores.set_axis(["p0", "p1", "p2"], axis=1)
plain = {"y_true": y, "y_score": p}


def spark_file():
    marked = {"name": "idx", "metadata": {"ml_attr": {"type": "nominal", "vals": ["1", "0"]}}}
    table = pa.table({"label": 1 - y, "idx": y, "prediction": called, "rawPrediction": [[-v, v] for v in logit]})
    footer = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"fields": [marked]})}
    pq.write_table(table.replace_schema_metadata(footer), "p.parquet")
    return "p.parquet"


# By rule: the columns that it gives their role, the predictions, and any truth file.
FILES = {
    "named_fold": ("fold", plain | {"fold": rows % 5}),
    "shared_id": ("key key", {"key": rows, "churn": p}, {"key": rows, "churn": y}),
    "named_id": ("id", plain | {"id": rows}),
    "model_column": ("model", plain | {"model": np.where(flag, "a", "b")}),
    "named_split": ("split", plain | {"split": np.where(flag, "val", "test")}),
    "split_of_any_name": ("part", plain | {"part": np.where(flag, "train", "test")}),
    # The truth
    "named_by_prediction": ("class", {"label": word[::-1], "class": word, "Prediction (class)": called_word}),
    "prefixed_label_columns": ("true_a true_b", {"true_a": y, "true_b": flag, "p_a": p, "p_b": noise}),
    "shared_label_columns": ("a b", {"a": p, "b": noise}, {"a": y, "b": flag}),
    "marked_label": ("idx", spark_file),
    "plainer_than_familiar_name": ("late", {"label": flag, "late": y, "predicted_late": called}),
    "familiar_truth": ("target", {"target": y, "class": flag, "prob": p}),
    "familiar_name_in_other_coding": ("code", {"label": word, "code": y, "prediction": called}),
    "familiar_name_with_as_many_classes": ("y_true", {"y_true": word, "class": flag, "y_pred": called}),
    "namesake_of_prediction": ("churn", {"churn": p}, {"churn": y, "Usage": np.where(flag, "Public", "Private")}),
    "relative_of_prediction": ("late", {"sex": flag, "late": y, "predicted_late": called}),
    "truth_word": ("actual_churn", {"actual_churn": y, "gold_member": flag, "pred": called}),
    "name_alone": ("y_true", {"y_true": animal, "sex": flag, "y_pred": called}),
    "label_word": ("sentiment_label", {"sentiment_label": y, "is_reply": flag, "pred": called}),
    "values_alone": ("Churn", {"age": rows % 47 + 18, "Churn": y, "pred": called}),
    "last_resort": ("actual_churn", {"actual_churn": word, "pred": called}),
    # The predicted labels
    "familiar_prediction": ("y_pred", {"y_true": y, "y_pred": called, "old_pred": other_called}),
    "relative_of_truth": ("churn_pred", {"true_churn": y, "churn_pred": called, "spend_pred": flag}),
    "indicator_columns": ("pred_a pred_b", {"true_a": y, "true_b": flag, "pred_a": called, "pred_b": flag}),
    "_is_in_the_truths_coding": ("pred_name", {"label": word, "pred": called, "pred_name": called_word}),
    "prediction_word": ("nb_pred", {"truth": y, "nb_pred": called, "sex": flag}),
    "answers_in_words": ("output", {"target": animal, "output": "It is a " + guess}),
    "decisions_named_score": ("score", {"label_value": y, "score": called, "sex": flag}),
    "namesake_of_truth": ("Survived", {"id": rows, "Survived": called}, {"id": rows, "Survived": y}),
    "only_other_column": ("Survived", {"PassengerId": rows, "Survived": called, "Actual": y}),
    # The scores
    "class_columns": ("p_ant p_bee p_cat", THREE),
    "lone_score": ("y_score", plain | {"old_probability": other}),
    "top_score": ("score", {"label": called_word, "score": top}, {"label": word}),
    "columns_named_by_labels": ("p0 p1 p2", {"y_true": animal, "y_pred": guess, **numbered}),
    "columns_of_unknown_classes": ("prob_pos prob_neg", {"y_true": y, "prob_pos": p, "prob_neg": 1 - p}),
    "numbered_columns": ("1 2", {"1": 1 - p, "2": p}, {"label": y}),
    "score_word": ("fraud_probability", {"Class": y, "fraud_probability": p}),
    "scores_named_as_truth": ("churn", {"id": rows, "churn": p}, {"id": rows, "churn": y}),
    "_sums_to_one": ("p_ant p_bee p_cat", THREE.join((scores**0.5).rename(columns=lambda name: f"score{name[1:]}"))),
    "_is_no_unrelated_feature": ("logit", {"y_true": y, "score": noise, "logit": logit}),
    "_is_probability": ("prob", {"y_true": y, "logit": logit, "prob": p}),
    "orders_labels": ("y_prob", {"y_true": y, "y_pred": called, "y_prob": p, "probability": noise}),
    "_is_plainly_named": ("y_prob", {"y_true": y, "y_prob": p, "score": other}),
    "_is_one_class_score": ("late_prob", {"y_true": y, "y_pred": called, "late_prob": p, "highest_prob": top}),
}  # fmt: skip
RULES = {rule.__name__: (step, rule) for step in resolver.STEPS for rule in (*step.rules, *step.preferences)}


def columns_with(role, predictions, truth=None, task=None):
    source = opened(predictions() if callable(predictions) else predictions)
    found = resolver.decide(
        resolver.context_of(source, None if truth is None else opened(truth), ReadingOptions(task=task))
    )
    claim = found.context.holder(role)
    return claim and " ".join(column.name for column in claim.columns)


def without(step, rule, steps=resolver.STEPS):
    rules, preferences = ([each for each in listed if each is not rule] for listed in (step.rules, step.preferences))
    return [replace(step, rules=rules, preferences=preferences) if each is step else each for each in steps]


@pytest.mark.parametrize("name", RULES | FILES)
def test_a_file_needs_the_rule(name, monkeypatch):
    (step, rule), (columns, *files) = RULES[name], FILES[name]
    assert columns_with(step.role, *files) == columns
    monkeypatch.setattr(resolver, "STEPS", without(step, rule))
    assert columns_with(step.role, *files) != columns


price = 200 + 40 * logit
estimate = price + 20 * noise
NUMBER_FILES = {
    "familiar_number": ("yhat", {"y": price, "yhat": estimate, "naive_forecast": estimate - 9}),
    "worded_number": ("forecast", {"actual": price, "forecast": estimate}),
    "namesake_number": ("SalePrice", {"Id": rows, "SalePrice": estimate}, {"Id": rows, "SalePrice": price}),
    "familiar_target": ("target", {"target": price, "actual_area": noise, "pred": estimate}),
    "relative_target": ("price", {"area": price + 1, "price": price, "predicted_price": estimate}),
    "worded_target": ("actual_sales", {"last_year": price + 1, "actual_sales": price, "forecast": estimate}),
    "nearest_target": ("mpg", {"mpg": price, ".pred": estimate}),
}
NUMBER_RULES = {
    rule.__name__: (step, rule) for step in resolver.NUMBER_STEPS if step not in resolver.STEPS for rule in step.rules
}


@pytest.mark.parametrize("name", NUMBER_RULES | NUMBER_FILES)
def test_a_regression_needs_the_rule(name, monkeypatch):
    (step, rule), (columns, *files) = NUMBER_RULES[name], NUMBER_FILES[name]
    assert columns_with(step.role, *files, task="regression") == columns_with(step.role, *files) == columns
    monkeypatch.setattr(resolver, "NUMBER_STEPS", without(step, rule, resolver.NUMBER_STEPS))
    assert columns_with(step.role, *files, task="regression") != columns
