"""reportgen.compare."""

from pathlib import Path

import pytest
from helpers import binary, multiclass, saved
from sklearn import metrics as sk

from reportgen import ReportError, build, compare

GOOD, POOR = binary(300, separation=2), binary(300, separation=1, model=1)


def test_reports_paths_and_tables_are_paired_as_a_baseline_is():
    expected = build(POOR, baseline=GOOD).comparison.differences["roc_auc"].model_dump()
    for poor in (POOR, build(POOR), saved(POOR, "poor.csv")):
        board = compare({"poor": poor, "good": build(GOOD)}, gate="roc_auc > 0.85")
        assert board.models[1].against_leader.model_dump() == pytest.approx(expected)
    frame = board.to_frame()
    assert frame.model.tolist() == ["good", "poor"] and frame.gates_passed.tolist() == [True, False]
    assert frame.roc_auc[1] == pytest.approx(sk.roc_auc_score(POOR.y_true, POOR.y_score))
    with pytest.raises(ReportError, match="input"):
        board.save("poor.csv")


def test_a_stored_report_or_a_changed_file_is_unpaired_and_other_rows_are_set_aside():
    build(POOR).save("stored.json")
    changed = build(saved(POOR, "p.csv"))
    saved(GOOD, "p.csv")
    board = compare({"good": GOOD, "stored": "stored.json", "changed": changed, "other": binary(200)})
    assert [entry.against_leader.method.removesuffix("-t") for entry in board.ranked[1:]] == ["unpaired"] * 2
    assert "'stored' and 'changed'" in board.notes[0] and "different rows" in board.models[3].unranked


@pytest.mark.slow
def test_documents_hold_the_curves_of_many_classes():
    board = compare({"a": multiclass(), "b": multiclass(model=1)}, gate="accuracy > 0.5")
    board.save("b.md", "b.json")
    assert "Passing every gate, 2 of 2" in Path("b.md").read_text() and "None" not in Path("b.md").read_text()
    assert "Curves of the 2 leading models" in board._repr_html_()
    leader = board.models[0]
    assert sk.auc(leader.roc.x, leader.roc.y) == pytest.approx(leader.metrics["roc_auc_macro"].value, abs=0.005)


@pytest.mark.parametrize(
    ("models", "options", "words"),
    [
        ([GOOD], {}, "by name"),
        ({"a": GOOD}, {"jobs": 2}, "does not take --jobs"),
        ({"a": "missing.csv"}, {}, "Cannot evaluate 'a'"),
    ],
)
def test_what_does_not_fit_is_refused(models, options, words):
    with pytest.raises(ReportError, match=words):
        compare(models, **options)


def test_options_that_no_report_could_take_are_refused():
    with pytest.raises(ReportError, match="--threshold cannot apply"):
        compare({"a": build(GOOD)}, threshold=0.2)


def test_a_warning_that_every_model_has_is_said_once():
    page = compare({"good": binary(100), "twin": binary(100, model=1)})._repr_html_()
    assert page.count("Few examples") == 1 and "Every model has" in page
