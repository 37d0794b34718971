"""The laws of detection, over seeded synthetic tables with generated headers."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import saved

from reportgen import ReportError
from reportgen.cli import app
from reportgen.read.dataset import open_dataset
from reportgen.read.sources import open_input
from reportgen.settings import Options

ROWS = 150
CODINGS = (["0", "1"], ["no", "yes"], ["0", "1", "2"], ["ant", "bee", "cat"])
STYLES = (
    "_".join,
    lambda words: " ".join(words).title(),
    lambda words: "".join(word.title() for word in words),
    lambda words: "_".join(words).upper(),
)


class Table:
    """One model's predictions, and names for them as people might write them."""

    def __init__(self, seed, rows=ROWS):
        self.random = random = np.random.default_rng(seed)
        self.classes = np.array(CODINGS[seed % len(CODINGS)])
        self.codes = random.choice(len(self.classes), rows)
        self.scores = self.model()
        self.truth, self.predicted = self.classes[self.codes], self.classes[self.scores.argmax(axis=1)]
        self.style = self.pick(*STYLES)
        self.target = self.pick("churn", "late", "sentiment", "loan status")

    def model(self):
        odds = np.exp(self.random.standard_normal((len(self.codes), len(self.classes))))
        odds[np.arange(len(odds)), self.codes] *= 5
        return odds / odds.sum(axis=1, keepdims=True)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def name(self, *patterns):
        return self.style(self.pick(*patterns).format(self.target).split())

    def truth_name(self):
        return self.name("y true", "true label", "ground truth", "actual {}", "true {}", "{} actual")

    def predicted_name(self):
        return self.name("y pred", "predicted label", "prediction", "predicted {}", "{} pred")

    def score_columns(self):
        if len(self.classes) == 2 and self.random.random() < 0.5:
            return {self.name("y score", "probability", "{} probability", "prob {}"): self.scores[:, 1]}
        pattern = self.pick("p_{}", "prob_{}", "{}_proba", "Probability_Class{}", "OOF_p_{}", "P({})")
        if pattern.endswith("Class{}") and not self.classes[0].isdigit():
            pattern = "Probability of {}"
        return {pattern.format(name): self.scores[:, place] for place, name in enumerate(self.classes)}

    def shuffled(self, columns):
        return pd.DataFrame(columns).iloc[:, self.random.permutation(len(columns))]

    def feature(self):
        rows, random = len(self.codes), self.random
        kinds = (
            random.random(rows),
            random.normal(600, 80, rows).round(),
            random.normal(0, 3, rows),
            random.integers(0, 2, rows),
            random.choice(["valve", "device", "contest", "trainer"], rows),
        )
        return self.pick(*kinds)


def read(data, **options):
    with ExitStack() as cleanup:
        options = Options.model_validate(options)
        dataset = open_dataset(open_input(data, options, cleanup).source, None, options)
        return dataset, dataset.whole().rows


def figures(data, **options):
    """Everything that the statistics are given."""
    dataset, rows = read(data, **options)
    scores = None if rows.scores is None else rows.scores.round(9).tolist()
    return dataset.codebook.problem.classes, rows.truth.tolist(), rows.predicted.tolist(), scores


def plainly(table, scored=True):
    columns = {"y_true": table.truth, "y_pred": table.predicted}
    scores = {f"p_{name}": table.scores[:, place] for place, name in enumerate(table.classes)}
    return figures(columns | scores if scored else columns)


def run(command):
    """A command as a message prints it."""
    program, *arguments = shlex.split(command)
    assert program == "reportgen"
    result = CliRunner().invoke(app, [*arguments, "-o", "out.json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return Path("out.json").read_text()


@pytest.mark.parametrize("seed", range(60))
def test_names_as_people_write_them_need_no_option(seed):
    table = Table(seed)
    columns = {table.truth_name(): table.truth, table.predicted_name(): table.predicted, **table.score_columns()}
    frame = table.shuffled(columns)
    assert figures(frame) == plainly(table), list(frame)
    assert not read(frame)[0].reading.unused


@pytest.mark.parametrize("seed", range(40))
def test_a_column_that_the_scores_determine_is_a_prediction(seed):
    table = Table(seed)
    output = table.name("label", "labels", "class", "target")
    alone = {output: table.predicted, "age": table.random.integers(18, 90, ROWS), **table.score_columns()}
    frame = table.shuffled(alone | {table.name("{}", "actual {}", "y true"): table.truth})
    assert figures(frame) == plainly(table), list(frame)

    assert read(alone)[0].reading.truth_may_be_prediction
    assert not read(alone, truth=output)[0].reading.truth_may_be_prediction
    with pytest.raises(ReportError, match="--truth first or --truth second") as refusal:
        read(alone | {"first": table.truth, "second": table.classes[table.model().argmax(axis=1)]})
    assert f"--truth {output}" not in str(refusal.value)


@pytest.mark.parametrize("classes", [2, 3])
def test_one_late_row_that_the_scores_do_not_determine_makes_it_the_truth(classes):
    table = Table(classes - 1, rows=6000)
    columns = {"label": table.predicted.copy(), "guessable": table.truth, **table.score_columns()}
    assert read(columns)[0].reading.columns["truth"] == "'guessable'"
    last = table.scores[5000:].max(axis=1).argmax() + 5000
    columns["label"][last] = table.classes[table.scores[last].argmin()]
    reading = read(columns)[0].reading
    assert reading.columns["truth"] == "'label'" and not reading.truth_may_be_prediction


@pytest.mark.parametrize("seed", range(120))
def test_an_unrelated_column_changes_no_figure(seed):
    table = Table(seed)
    columns = {table.truth_name(): table.truth}
    has_labels, has_scores = table.pick((True, False), (False, True), (True, True))
    if has_labels:
        columns[table.predicted_name()] = table.predicted
    if has_scores:
        columns |= table.score_columns()
    names = ["score", "set", "sample", "predict", "class_1", "credit_score", "response", "output", "p_value", "result"]
    features = {name: table.feature() for name in table.random.choice(names, 3, replace=False)}
    frame = table.shuffled(columns | features)
    assert figures(frame) == plainly(table, has_scores), frame.head()


@pytest.mark.parametrize("seed", range(40))
def test_nothing_that_looks_like_a_prediction_is_passed_over_in_silence(seed):
    table = Table(seed)
    other = table.model()
    columns = {"y_true": table.truth, "y_pred": table.predicted}
    columns |= {f"p_{name}": table.scores[:, place] for place, name in enumerate(table.classes)}
    name, values, option = table.pick(
        (table.name("pred tuned", "old prediction", "rf output"), table.classes[other.argmax(axis=1)], "--predicted"),
        (table.name("old confidence", "max prob v2"), other.max(axis=1), "--top-score"),
        (table.name("xgb proba", "calibrated probability", "risk score"), other[:, 1], "--score"),
    )
    frame = table.shuffled(columns | {name: values})
    assert figures(frame) == plainly(table)
    (sentence,) = read(frame)[0].reading.unused
    assert f"{option} {shlex.quote(name)}" in sentence


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_one_refusal_settles_everything(seed):
    table = Table(seed)
    odd = ["hasil", "it's $HOME", "a;b c", "résultat", "-x"]
    truth, predicted = table.random.choice(odd, 2, replace=False)
    features = {f"f{number}": table.feature() for number in range(table.pick(2, 300))}
    items = list(features.items())
    middle = len(items) // 2
    columns = dict([*items[:middle], (truth, table.truth), (predicted, table.predicted), *items[middle:]])
    path = saved(columns, "my models/p.csv")
    with pytest.raises(ReportError) as refusal:
        read(path)
    message = str(refusal.value)
    assert f"--truth {shlex.quote(truth)}" in message and f"--predicted {shlex.quote(predicted)}" in message
    accuracy = re.search(r'"accuracy":\s*{\s*"value":\s*([\d.]+)', run(message.partition("For example: ")[2]))
    assert float(accuracy[1]) == pytest.approx(np.mean(table.truth == table.predicted))


def test_a_suggestion_has_every_option_that_the_file_needs():
    table = Table(0)
    animals = np.array(["cat", "dog"])[table.codes]
    columns = {"hasil": animals, "skor": table.scores[:, 1], "split": np.tile(["train", "test"], ROWS // 2)}
    with pytest.raises(ReportError, match=r"--truth hasil --score skor --positive \w+ --where split=test$") as refusal:
        read(saved(columns, "p.csv"))
    assert re.search(r'"rows":\s*75', run(str(refusal.value).partition("For example: ")[2]))
