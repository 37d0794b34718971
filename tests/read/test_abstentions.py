from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from helpers import binary, multiclass, multilabel, read, saved
from sklearn.metrics import accuracy_score, f1_score

import reportgen
from reportgen import ReportError, limits
from reportgen.read.dataset import open_dataset
from reportgen.read.sources import open_input
from reportgen.settings import Options, resolve
from reportgen.workers import open_workers

TRUTH = ["bug", "bill", "refund"] * 4


def answers(model):
    """Each row's predicted class; None for an abstention."""
    return [[*model.problem.classes, None][index] for index in model.rows.predicted]


def strays(reading):
    return [(stray.label, stray.rows) for stray in reading.stray_answers]


def with_part_gaps(*first, truth=TRUTH):
    return {"y_true": truth, "y_pred": [*first, *truth[len(first) :]]}


@pytest.mark.parametrize(
    ("said", "abstain", "expected"),
    [
        (["REFUSED", "Refused.", "REFUSED"], "REFUSED", [("REFUSED", 2), ("Refused.", 1)]),
        ([None, "", " "], "missing", [("", 3)]),
        (["pass", None, "pass"], ["pass", "missing"], [("pass", 2), ("", 1)]),
        (["bug, bill", None, "0.5", "#REF!"], "unknown", [("", 1), ("#REF!", 1), ("0.5", 1), ("bug, bill", 1)]),
        ([], "REFUSED", []),
    ],
)
def test_abstentions_get_their_own_index_and_are_no_class(said, abstain, expected):
    model, reading = read(with_part_gaps(*said), abstain=abstain)
    assert model.problem.abstains and model.problem.classes == ("bill", "bug", "refund")
    assert answers(model) == [None] * len(said) + TRUTH[len(said) :]
    assert strays(reading) == expected and not reading.unused and not reading.rows_dropped


def test_an_abstention_is_no_negative():
    model, _ = read(with_part_gaps("REFUSED", "REFUSED"), abstain="REFUSED", positive="bug")
    assert answers(model)[:4] == [None, None, "not bug", "bug"]
    model, _ = read(saved(with_part_gaps(-1, "NA", truth=[0, 1, 0, 1]), "p.csv"), abstain=["-1", "missing"])
    assert model.problem.task == "binary" and answers(model) == [None, None, "0", "1"]


@pytest.mark.parametrize(("said", "abstain"), [(["0.5", "0.5"], "0.5"), (["0.7", "sorry"], "unknown")])
def test_a_fraction_that_is_an_abstention_does_not_make_the_answers_scores(said, abstain):
    model, _ = read(saved(with_part_gaps(*said, truth=["0", "1"] * 4), "p.csv"), abstain=abstain)
    assert answers(model) == [None, None, *["0", "1"] * 3] and model.rows.scores is None


def test_free_text_trips_no_limit(monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 100)
    essays = [f"{row} " + "well " * 300 for row in range(600)]
    path = saved(with_part_gaps(*essays, essays[7], truth=TRUTH * 100), "p.csv")
    model, reading = read(path, abstain="unknown")
    assert answers(model).count(None) == 601 and len(model.problem.classes) == 3
    assert len(strays(reading)) == 10 and strays(reading)[0][1] == 2 and len(strays(reading)[0][0]) == 100
    with pytest.raises(ReportError, match="--abstain unknown"):
        read(path)


def test_unknown_keeps_declared_classes_and_the_rules_of_spelling():
    data = {"y_true": TRUTH, "y_pred": ["other", "bill.", "Refund", "bug", "bill", "Refund"] * 2}
    model, reading = read(data, abstain="unknown", classes="bug,bill,refund,other")
    assert answers(model)[:6] == ["other", None, "refund", "bug", "bill", "refund"]
    assert any("'bill.' counted as no answer" in note for note in reading.notes)


def test_a_class_that_first_appears_in_a_later_part_is_known():
    saved({"y_true": ["a", "b"], "y_pred": ["c", "x"]}, "p/part-0.csv")
    saved({"y_true": ["c", "a"], "y_pred": ["c", "a"]}, "p/part-1.csv")
    assert answers(read("p", abstain="unknown")[0]) == ["c", None, "c", "a"]


def test_workers_agree_on_the_classes(cluster):
    for part, frame in enumerate([{"y_true": ["a", "b"], "y_pred": ["c", "x"]}, {"y_true": ["c"], "y_pred": ["x"]}]):
        saved(frame | {"ward": part}, f"p/part-{part}.csv")
    options = resolve(Options, {"abstain": "unknown"})
    with ExitStack() as cleanup:
        workers = cleanup.enter_context(open_workers(cluster.scheduler_address))
        source = open_input(Path("p").resolve(), options, cleanup).source
        assert strays(open_dataset(source, None, options, workers=workers).reading) == [("x", 2)]
        with pytest.raises(ReportError, match=r"--cluster .* --scheduler"):
            open_dataset(source, None, resolve(Options, {"cluster": "ward"}), workers=workers)


def test_a_model_may_always_abstain():
    model, _ = read({"y_true": TRUTH, "y_pred": ["no idea"] * 12}, abstain="no idea")
    assert answers(model) == [None] * 12


def refusing(scores_too):
    frame = binary(40)
    frame["y_pred"] = np.where(frame.y_score >= 0.5, "1", "0")
    frame.loc[:2, "y_pred"] = "REFUSED"
    if scores_too:
        frame.loc[:2, "y_score"] = np.nan
    return frame


def test_scores_count_only_if_every_row_has_them():
    model, _ = read(frame := refusing(scores_too=False), abstain="REFUSED")
    assert (model.rows.scores[0] == frame.y_score).all() and answers(model).count(None) == 3
    model, reading = read(refusing(scores_too=True), abstain="REFUSED")
    assert model.rows.scores is None and model.problem.scores == "none" and reading.score_range is None
    assert "3 abstentions have none" in reading.notes[-1]


@pytest.mark.parametrize("scores_too", [False, True])
def test_a_threshold_cuts_the_answers_and_leaves_the_abstentions(scores_too):
    frame = refusing(scores_too)
    model, _ = read(frame, abstain="REFUSED", threshold=0.2, positive="0", score="1=y_score")
    assert answers(model) == [None] * 3 + ["0" if 1 - score >= 0.2 else "1" for score in frame.y_score[3:]]


def test_without_labels_a_missing_score_is_a_missing_answer():
    frame = multiclass(30)
    expected = [None] + [name[2:] for name in frame.iloc[1:, 1:].idxmax(axis=1)]
    frame.iloc[0, 1:] = np.nan
    model, reading = read(frame, abstain="missing")
    assert answers(model) == expected and strays(reading) == [("", 1)]


@pytest.mark.parametrize("truth", [TRUTH, ["yes", "no"] * 6])
def test_the_predicted_classs_probability_is_dropped_once_a_row_abstains(truth):
    confidence = {"confidence": [0.0] + [0.9] * 11}
    model, reading = read(with_part_gaps("pass", truth=truth) | confidence, abstain="pass")
    assert model.rows.scores is None and "means nothing" in reading.notes[-1]
    assert read(with_part_gaps(truth=truth) | {"confidence": [0.9] * 12}, abstain="pass")[0].rows.scores is not None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (multilabel(), {"abstain": "missing"}, "multilabel.*Drop --abstain"),
        ({"y_true": [["a", "b"], []], "y_pred": [["a"], ["b"]]}, {"abstain": "x"}, "multilabel.*Drop --abstain"),
        (with_part_gaps(), {"abstain": "BUG"}, "'bug' is a class.*--abstain BUG"),
        (with_part_gaps(None), {}, "row 1.*--abstain missing"),
        (with_part_gaps(None), {"abstain": "pass"}, "row 1.*--abstain missing"),
        (refusing(scores_too=False), {}, "3 classes.*--abstain REFUSED"),
        ({"y_true": [0, 1, 1], "y_score": [3.5, None, 7]}, {"abstain": "missing"}, "Give --threshold"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(ReportError, match=message):
        read(data, **options)


def test_stray_answers_point_to_the_option_and_a_class_that_the_sample_lacks_does_not():
    assert "--abstain unknown" in read(with_part_gaps("hm", "well", "so"))[1].unused[0]
    assert "--abstain REFUSED" in read(with_part_gaps("REFUSED"))[1].unused[0]
    assert not read(with_part_gaps("praise"))[1].unused


def test_the_figures_are_scikit_learns_and_a_baseline_need_not_abstain():
    frame, classes = multiclass(), ["ant", "bee", "cat"]
    truth, plain = frame.y_true, frame.iloc[:, 1:].idxmax(axis=1).str[2:]
    said = plain.where(np.arange(400) % 7 > 0, [f"perhaps {row}" for row in range(400)])
    baseline = {"y_true": truth, "y_pred": plain}
    report = reportgen.build({"y_true": truth, "y_pred": said}, abstain="unknown", baseline=baseline)
    assert report.value("coverage") == pytest.approx(said.isin(classes).mean())
    assert report.value("f1_macro") == pytest.approx(f1_score(truth, said, labels=classes, average="macro"))
    lost = accuracy_score(truth, said) - accuracy_score(truth, plain)
    assert report.comparison.differences["accuracy"].value == pytest.approx(lost)
