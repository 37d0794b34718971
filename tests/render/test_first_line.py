"""What every format says first."""

import re
from pathlib import Path

import pytest
from helpers import ROOT, binary

import reportgen
from reportgen.records import Finding, Gate, Verdict
from reportgen.render.formats import Renderer
from reportgen.render.lead import report_lead
from reportgen.render.leaderboard import findings_across, leaderboard_lead
from reportgen.report.leaderboard import Leaderboard

RELEASE = ROOT / "tests" / "stored" / "0.1.0"
FAILED, PASSED = (Gate(label="recall >= 0.9", passed=passed, detail="Measured.") for passed in (False, True))
CRITICAL = Finding(code="some-code", severity="critical", title="It is broken", message="So.", advice="Mend it.")
JUDGEMENT = "Clearly better than guessing, with no warnings"


def verdict_box(page):
    tone, content = re.search(r'<div class="verdict (\w+)">(.*?)</div>', page, re.DOTALL).groups()
    return tone, " ".join(re.sub("<.*?>", "", content).replace("&#39;", "'").split())


def openings(subject):
    """The tone of the page, and how the page, the Markdown and the terminal begin."""
    renderer = Renderer(subject, None)
    tone, box = verdict_box(renderer.html())
    markdown = re.sub(r"[*\\\u2060]|❌ ", "", renderer.markdown().split("\n\n", 1)[1]).replace("&gt;", ">")
    return tone, [box.replace("&gt;", ">"), " ".join(markdown.split()), " ".join(renderer.summary().split())]


@pytest.fixture(scope="module")
def compared():
    labels = (binary(separation=gap).assign(y_pred=lambda f: (f.y_score > 0.3) * 1) for gap in (2.5, 1))
    own, baseline = (frame.drop(columns="y_score") for frame in labels)
    return reportgen.build(own, baseline=baseline)


def with_verdict(report, headline, judgement=None, **changes):
    verdict = Verdict(level="sound", headline=headline, summary="It finds some.", judgement=judgement)
    return report.model_copy(update={"verdict": verdict, **changes})


@pytest.mark.parametrize("stored", [(JUDGEMENT, None), ("Failed a gate", JUDGEMENT)], ids=["0.1", "later"])
def test_a_failed_gate_leads_in_red_whatever_the_level(stored, compared):
    report = with_verdict(compared, *stored, gates=[PASSED, FAILED])
    tone, texts = openings(report)
    assert tone == "unsound" and "✅" not in texts[1]
    for text in texts:
        assert text.startswith("Failed a gate")
        assert text.count(JUDGEMENT) == text.count("Better than the baseline") == 1


def test_a_comparison_that_leads_is_said_once(compared):
    report = with_verdict(compared, "Better than the baseline 'main'", JUDGEMENT, gates=[PASSED])
    tone, texts = openings(report)
    assert tone == "sound" and "✅" in texts[1]
    for text in texts:
        assert text.startswith(f"Better than the baseline 'main'. {JUDGEMENT}. It finds some.")
        assert text.count("than the baseline") == 1


def test_a_regression_is_never_green():
    lead = report_lead(reportgen.build(binary(separation=1.5), baseline=binary(separation=2.5)))
    assert lead.headline.startswith("Worse than the baseline") and lead.tone != "sound"


def test_a_report_without_a_verdict_is_refused_by_name(compared):
    with pytest.raises(reportgen.ReportError, match="holds no verdict"):
        compared.model_copy(update={"verdict": None}).save("r.md")


def board_with(*changes):
    """The stored leaderboard of linear, forest and stump, in which every model passes unless changed."""
    board = Leaderboard.model_validate_json(Path(RELEASE / "leaderboard" / "index.json").read_text())
    clean = {"gates": [PASSED], "findings": [], "roc": None}
    models = [entry.model_copy(update=clean | change) for entry, change in zip(board.models, changes, strict=True)]
    return board.model_copy(update={"models": models})


@pytest.mark.parametrize(
    ("changes", "first"),
    [
        (({"gates": [FAILED]}, {}, {}), "The leader, 'linear', failed a gate: recall >= 0.9."),
        (({"findings": [CRITICAL]}, {}, {}), "Do not rely on the leader, 'linear': It is broken."),
        (({}, {}, {"gates": [FAILED]}), "'stump' failed a gate: recall >= 0.9."),
        (({}, {}, {"rank": None, "error": "Bad.", "gates": []}), "No report could be made for 'stump'."),
    ],
)
def test_a_leaderboard_leads_with_failures(changes, first):
    tone, texts = openings(board_with(*changes))
    assert tone == "unsound" and "✅" not in texts[1]
    assert all(text.startswith(first) and text.count("'linear' leads, with") == 1 for text in texts)


def test_a_leaderboard_names_the_best_model_that_passes():
    assert "passes every gate is 'forest'" in leaderboard_lead(board_with({"gates": [FAILED]}, {}, {})).summary
    lead = leaderboard_lead(board_with({}, {}, {}))
    assert lead.tone == "sound" and lead.headline.startswith("'linear' leads") and "gate" not in lead.summary


def test_a_leaderboard_keeps_the_severities_of_one_finding_apart():
    note = CRITICAL.model_copy(update={"severity": "note"})
    board = board_with({"findings": [note]}, {"findings": [CRITICAL]}, {"findings": [note]})
    listed = [(finding.severity, models) for finding, models in findings_across(board)]
    assert listed == [("critical", ["forest"]), ("note", ["linear", "stump"])]
