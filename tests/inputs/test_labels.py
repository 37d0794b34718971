import pytest
from helpers import codes, from_text

import reportgen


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
