import json
from pathlib import Path

import pytest
from helpers import binary, cli, saved

import reportgen

FRAME = binary().assign(id=range(400), g=list("ab") * 200)


@pytest.mark.parametrize("name", ["r.pdf", "r.json"])
def test_the_same_data_verifies_and_one_changed_row_does_not(name):
    reportgen.build(saved(FRAME, "p.csv"), slice="g", threshold=0.3, min_recall=0.9, seed=5).save(name)
    assert "Verified" in cli("verify", name, saved(FRAME, "renamed.csv"))
    changed = FRAME.copy()
    changed.loc[7, "y_true"] = 1 - changed.y_true[7]
    said = cli("verify", name, saved(changed, "p.csv"), status=1)
    assert "SHA-256" in said and "metrics/recall/value: the report has" in said


def test_an_edited_figure_is_caught():
    reportgen.build(saved(FRAME, "p.csv")).save("r.json")
    stored = json.loads(Path("r.json").read_text())
    stored["metrics"]["mcc"]["low"] += 0.001
    Path("r.json").write_text(json.dumps(stored))
    assert "1 difference.\n  metrics/mcc/low" in cli("verify", "r.json", "p.csv", status=1)


def test_only_files_on_the_command_line_are_read():
    truth, predictions = saved(FRAME[["id", "y_true"]], "t.csv"), saved(FRAME[["id", "y_score"]], "p.csv")
    reportgen.build(predictions, truth_file=truth).save("r.json")
    assert "Give it with --truth-file" in cli("verify", "r.json", predictions, status=2)
    assert "Verified" in cli("verify", "r.json", predictions, "--truth-file", truth)


def test_a_file_that_is_no_report():
    assert "not one model's report" in cli("verify", saved(FRAME, "p.csv"), "p.csv", status=2)
