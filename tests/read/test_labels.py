import numpy as np
import pytest
from helpers import binary, codes, from_text, multiclass, read, same, values

import reportgen
from reportgen import ReportError


def built(truth, predicted, **options):
    lines = (f"{own},{said},x\n" for own, said in zip(truth.split(","), predicted.split(","), strict=True))
    return from_text("y_true,y_pred,other\n" + "".join(lines), **options)


@pytest.mark.parametrize(
    ("truth", "predicted", "classes"),
    [
        ("1,0,1", "1.0,0.000e+00, '1' ", {"0", "1"}),
        ("1,0", "TRUE,false", {"0", "1"}),
        ("Yes,No", "yes,NO", {"Yes", "No"}),
        ("caf\u00e9,tea", "cafe\u0301,tea", {"café", "tea"}),
        ("New York,Old-Town", "new_york,old town", {"New York", "Old-Town"}),
        ("01,1,2", "01,1,2", {"01", "1", "2"}),
        ("1.1,1.10,2", "1.1,1.10,2", {"1.1", "1.10", "2"}),
        ("NA,EU,None", "NA,EU,None", {"NA", "EU", "None"}),
        ("A+,A-,A", "A+,A-,A", {"A+", "A-", "A"}),
    ],
)
def test_spellings(truth, predicted, classes):
    report = built(truth, predicted)
    assert {result.label for result in report.classes} == classes
    assert report.value("accuracy") == 1 and not {"lookalike-labels", "rows-dropped"} & codes(report)


def test_lookalikes_within_a_column_stay_apart_and_are_reported():
    report = built("cat,Cat,dog", "cat,cat,dog")
    assert len(report.classes) == 3 and "lookalike-labels" in codes(report)


def test_every_row_is_accounted_for():
    text = "y_true,y_score,run\n1,0.9,a\n0,0.2,a\nNA,0.5,a\n,0.5,a\n1,,a\n0,inf,a\n1,0.3,b\n"
    report = from_text(text, drop_missing=True, where="run=a")
    reading = report.reading
    assert (reading.rows_read, reading.rows_filtered, report.rows) == (7, 1, 2)
    assert reading.rows_dropped == {"no true label": 2, "no prediction": 2} and "rows-dropped" in codes(report)


@pytest.mark.parametrize(
    ("data", "positive"),
    [
        ({"y_true": [1, 1, 0], "y_pred": [1, 0, 0]}, "1"),
        ({"y_true": [True, True, False], "y_pred": [True, False, False]}, "True"),
        ({"y_true": ["ham", "ham", "spam"], "y_pred": ["ham", "spam", "spam"]}, "spam"),
        ({"y_true": ["cat", "cat", "dog"], "p_cat": [0.1, 0.2, 0.9]}, "cat"),
        ({"y_true": ["cat", "cat", "dog"], "y_pred": ["dog", "cat", "cat"], "score": [0.1, 0.7, 0.9]}, "cat"),
    ],
)
def test_the_positive_class_never_follows_the_better_auc(data, positive):
    assert reportgen.build(data).positive == positive


def test_probabilities_that_do_not_sum_to_one_are_reported_and_not_rescaled():
    report = reportgen.build({"y_true": list("abc"), "p_a": [0.5, 0.33, 0], "p_b": [0, 0.33, 0], "p_c": [0, 0.33, 1]})
    assert report.reading.rows_not_summing_to_one == 1 and "scores-not-probabilities" in codes(report)
    assert report.value("brier") == pytest.approx((0.25 + 0.67**2 + 2 * 0.33**2) / 3)


def test_a_rare_spelling_is_named_with_its_line_in_the_report_or_the_refusal():
    lines = ["fraud,fraud,0.9", "fine,fine,0.1"] * 5
    lines[4] = "FRAUD,fraud,0.8"
    text, named = (
        "\n".join(["y_true,y_pred,y_score", *lines]),
        "'FRAUD' is the odd one out in 'y_true': it is in 1 row (p.csv, line 6)",
    )
    assert any(named in note for note in from_text(text, score="none").reading.notes)
    with pytest.raises(ReportError) as refusal:
        from_text(text, score="y_score")
    assert named in str(refusal.value)


@pytest.mark.parametrize(
    ("truth", "predicted", "options", "dropped"),
    [
        ("0,1,-100,-100.0,1", "0,1,1,,1", {}, 2),
        ("0,1,-100,1", "0,1,-100,1", {}, 0),
        ("0,1,-100,1", "0,1,0,1", {"classes": "0,1,-100"}, 0),
        ("0,100,-100,0", "0,100,0,0", {}, 0),
    ],
)
def test_pytorchs_mark_is_left_out_unless_it_is_a_class(truth, predicted, options, dropped):
    report = built(truth, predicted, **options)
    assert report.reading.rows_dropped == ({"the true label -100": dropped} if dropped else {})
    assert ("-100" in {result.label for result in report.classes}) == (not dropped)


def test_one_hot_truth_is_multiclass_and_a_faulty_row_is_named():
    frame = multiclass()
    expected, truth = reportgen.build(frame), frame.pop("y_true")
    frame = frame.assign(**{f"true_{name}": (truth == name) * 1 for name in ("ant", "bee", "cat")})
    assert values(reportgen.build(frame).metrics) == same(expected.metrics)
    frame.loc[6, ["true_ant", "true_bee"]] = 1
    model, reading = read(frame)
    assert model.problem.task == "multilabel" and "row 7" in reading.notes[-1]


NAMES = {"1": "default", "0": "repaid"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"positive": "default"},
        {"positive": 1},
        {"classes": "repaid,default"},
        {"classes": "0,1"},
        {"score": "default=y_score"},
    ],
)
def test_a_renamed_class_answers_to_either_name(options):
    model, _ = read(frame := binary(), class_name=NAMES, **options)
    assert model.problem.classes == ("repaid", "default")
    assert (model.rows.truth == frame.y_true).all() and (model.rows.scores[0] == frame.y_score).all()


def test_columns_may_use_the_new_names_already():
    frame = binary()
    said = np.where(frame.y_score >= 0.3, "default", "repaid")
    data = {"y_true": frame.y_true, "y_pred": said, "p_default": frame.y_score, "p_repaid": 1 - frame.y_score}
    model, _ = read(data, class_name=NAMES)
    assert (model.rows.predicted == (said == "default")).all() and (model.rows.scores[0] == frame.y_score).all()


def test_gates_and_baselines_follow_a_renamed_class():
    frame, old = binary(), binary(model=1)
    gates = ["recall[1] >= 0.1", "recall[default] >= 0.1"]
    expected = reportgen.build(frame, baseline=old)
    for baseline in (old, old.replace({"y_true": {0: "repaid", 1: "default"}})):
        report = reportgen.build(frame, baseline=baseline, class_name=NAMES, gate=gates)
        assert [gate.value for gate in report.gates] == [expected.value("recall")] * 2
        assert report.comparison.differences == expected.comparison.differences


@pytest.mark.parametrize("earlier_names", [None, NAMES, {"1": "bad"}])
def test_a_stored_baseline_follows_a_renamed_class(earlier_names):
    stored = reportgen.build(binary(model=1), class_name=earlier_names)
    report = reportgen.build(binary(), baseline=stored, class_name=NAMES)
    assert report.comparison.differences["recall"].value == pytest.approx(
        report.value("recall") - stored.value("recall")
    )


def test_classes_are_renamed_once_and_may_hold_an_equals_sign():
    model, _ = read({"y_true": list("abc"), "y_pred": list("abb")}, class_name=["a=b", "b=a", "c=<=5"], positive="b")
    assert model.rows.truth.tolist() == [1, 0, 0]
    model, _ = read({"y_true": ["<=50K", ">50K", ">50K"], "y_pred": [">50K"] * 3}, class_name="<=50K=low")
    assert model.problem.positive == "low"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("ant=bee", "would merge"),
        (["ant=x", "bee=x"], "would merge"),
        (["ant=x", "ant=y"], "both 'x' and 'y'"),
        ("cot=x", "no class 'cot'.*Did you mean 'cat'"),
        ("ant", "LABEL=NAME"),
    ],
)
def test_renamings_that_cannot_be_meant_are_refused(names, message):
    with pytest.raises(ReportError, match=message):
        read(multiclass(), class_name=names)
