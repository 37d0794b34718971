import json
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pypdf
import pytest
from helpers import ROOT, binary, cli, from_counts, saved

import reportgen
from reportgen.pipeline import build_report
from reportgen.records import Estimate
from reportgen.verify import releases, verify
from reportgen.verify.page_one import _differs_only_in_form
from reportgen.verify.releases import RELEASES, Change

pytestmark = pytest.mark.slow

FRAME = binary().assign(id=range(400), g=list("ab") * 200)
LABELS = pd.DataFrame(from_counts(tp=80, fp=30, fn=40, tn=250, labels=(1, 0)))
RELEASE = ROOT / "tests" / "stored" / "0.1.0"
VERSIONS = [release.version for release in RELEASES]


@pytest.mark.parametrize("name", ["r.pdf", "r.json"])
def test_the_same_data_verifies_and_one_changed_row_does_not(name):
    reportgen.build(saved(FRAME, "p.csv"), slice="g", threshold=0.3, min_recall=0.9, gate="recall > 0.99").save(name)
    said = cli("verify", name, saved(FRAME, "renamed.csv"))
    assert all(words in said for words in ("Verified", "Rechecked:", "Not rechecked:", "FAILED  recall > 0.99"))
    assert ("8 headline figures and the verdict printed on page one" in said) == (name == "r.pdf")
    changed = FRAME.copy()
    changed.loc[7, "y_true"] = 1 - changed.y_true[7]
    said = cli("verify", name, saved(changed, "p.csv"), status=1)
    assert "SHA-256" in said and "metrics/recall/value: the report has" in said and "Verified" not in said


def delete(*paths):
    def edit(stored):
        for *steps, last in (path.split("/") for path in paths):
            del follow(stored, steps)[int(last) if last.isdigit() else last]

    return edit


def put(**values):
    def edit(stored):
        for path, value in values.items():
            *steps, last = path.split("__")
            follow(stored, steps)[last] = value

    return edit


def follow(node, steps):
    for step in steps:
        node = node[int(step)] if isinstance(node, list) else node[step]
    return node


SOUND = {"level": "sound", "headline": "Clearly better than guessing, with no warnings", "summary": "All is well."}
EDITS = {
    "no judgement": delete("gates", "findings", "verdict"),
    "no gates": delete("gates"),
    "no finding": delete("findings/0"),
    "no metric": delete("metrics/mcc"),
    "no class's metric": delete("classes/0/metrics/recall"),
    "no difference": delete("comparison/differences/roc_auc"),
    "no digest": delete("provenance/inputs/0/sha256"),
    "no digests": put(provenance__inputs=[]),
    "no groups": put(slices=[]),
    "a new metric": put(metrics__luck={"value": 1.0}),
    "a passed gate": put(gates__0__passed=True),
    "a verdict": put(verdict=SOUND),
    "a summary": put(verdict__summary="It finds every row."),
    "a verdict and the version": put(verdict=SOUND, provenance__versions__reportgen="0.0.9"),
    "a verdict and the release": put(verdict=SOUND, provenance__versions__reportgen="0.1.0"),
    "a softer finding": put(findings__0__severity="note"),
    "a count": put(classes__1__counts__tp=1),
    "an estimate": put(metrics__mcc__value=0.9),
    "a limit": put(metrics__ece__high=0.001),
    "a limit and its method": put(metrics__ece__high=0.001, metrics__ece__method="dirichlet"),
    "a limit past the estimate": put(metrics__roc_auc__low=0.95, metrics__roc_auc__high=0.99),
    "a limit whose method has changed": put(metrics__kappa__low=0.595),
    "which way is better": put(glossary__f1__better="lower"),
    "a metric's title": put(glossary__recall__title="Specificity"),
    "the comparison": put(comparison__verdict="worse"),
    "a first line": put(verdict__headline="Clearly better than guessing"),
    "a column's name": put(reading__columns__truth="'audited_outcome'"),
    "a later field": put(reading__threshold_assumed=True),
}


# What today's code cannot tell from that release's own words.
ONLY_LISTED = {
    ("0.1.0", "a first line"): "verdict (headline",
    ("0.1.0", "a column's name"): "reading (columns)",
    ("0.2.0", "a column's name"): "reading (columns)",
}


@pytest.fixture(scope="module")
def honest():
    """One failed audit, as each release wrote it and as it is written today."""
    today = reportgen.build(RELEASE / "audit.csv", config=RELEASE / "audit.toml").model_dump_json()
    pdfs = {version: pypdf.PdfReader(RELEASE.parent / version / "audit.pdf") for version in VERSIONS}
    return {version: pdf.attachments["report.json"][0] for version, pdf in pdfs.items()} | {"today": today}


BUILT = {}


def built_once(inputs, options):
    """Most edits leave the options alone, and so what the data gives."""
    key = repr((inputs, options))
    if key not in BUILT:
        BUILT[key] = build_report(inputs, options)
    return BUILT[key]


def verified(stored):
    Path("r.json").write_text(json.dumps(stored))
    with patch("reportgen.verify.replay.build_report", built_once):
        return verify(Path("r.json"), RELEASE / "audit.csv", None, RELEASE / "audit-baseline.csv")


@pytest.mark.parametrize("version", [*VERSIONS, "today"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_report_does_not_verify(honest, version, edit):
    stored = json.loads(honest[version])
    EDITS[edit](stored)
    outcome = verified(stored)
    if listed := ONLY_LISTED.get((version, edit)):
        assert listed in " ".join(outcome.not_rechecked)
    else:
        assert outcome.differences


def test_a_released_report_says_what_was_not_rechecked_and_what_the_data_gives_today(honest):
    outcome = verified(json.loads(honest["0.1.0"]))
    said = " ".join(" ".join(outcome.lines(Path("r.json"), Path("audit.csv"))).split())
    assert said.startswith("Verified") and "but for those listed" in said
    assert "release 0.1.0 simulated them" in said.partition("Not rechecked:")[2]
    assert "The data gives today: Failed a gate: recall is" in said


@pytest.mark.parametrize("version", VERSIONS)
def test_words_that_are_not_todays_are_pointed_out(honest, version):
    stored = json.loads(honest[version])
    stored["findings"][-1]["message"] = stored["glossary"]["fnr"]["meaning"] = "All is well."
    stored["comparison"]["reading"]["decisions"] = ["The baseline was read in other words."]
    outcome = verified(stored)
    (wording,) = (item for item in outcome.not_rechecked if item.startswith("the wording"))
    assert all(name in wording for name in (stored["findings"][-1]["code"], "fnr", "comparison ("))
    assert not outcome.differences


def test_a_declared_change_is_listed_and_excuses_nothing_else(honest, monkeypatch):
    stored = json.loads(honest["0.3.0"])
    stored["operating_points"][-1]["threshold"] += 0.01
    del stored["operating_points"][1]
    assert len(verified(stored).differences) == 2
    change = Change("0.3.0", "cut elsewhere", places=("operating_points/min-*",), added=("operating_points/best-f1",))
    monkeypatch.setattr(releases, "CHANGES", (*releases.CHANGES, change))
    outcome = verified(stored)
    assert not outcome.differences
    assert "1 value in operating_points (min-recall), since release 0.3.0 cut elsewhere" in outcome.not_rechecked
    stored["operating_points"][0]["counts"]["tp"] += 1
    assert len(verified(stored).differences) == 1


def test_a_file_that_is_now_refused_is_read_as_the_report_says():
    # As if that release had found these two columns unasked.
    frame = pd.DataFrame({"a": FRAME.y_true, "b": FRAME.y_true[::-1].to_numpy()})
    stored = json.loads((RELEASE.parent / "0.3.0" / "arms.json").read_text())
    today = reportgen.build(saved(frame, "p.csv"), truth="a", predicted="b").model_dump(mode="json")
    provenance = stored["provenance"] | {"inputs": today["provenance"]["inputs"]}
    provenance["options"]["name"] = today["name"]
    as_released = RELEASES[2].as_written(reportgen.Report.model_validate(today))
    Path("r.json").write_text(json.dumps(as_released | {"provenance": provenance}))
    said = " ".join(cli("verify", "r.json", "p.csv").split())
    assert said.startswith("Verified") and "Unless told so, reportgen now stops" in said


def test_a_released_report_still_verifies_once_saved_again():
    reportgen.Report.load(RELEASE / "five.json").save("again.json")
    assert not verify(Path("again.json"), RELEASE / "five.csv", None, RELEASE / "five-baseline.csv").differences


def test_a_gate_that_turns_under_todays_methods_is_pointed_out(honest):
    stored = json.loads(honest["0.1.0"])
    gate, low = "brier_skill.low >= 0.33", stored["metrics"]["brier_skill"]["low"]
    stored["provenance"]["options"]["gate"].insert(0, gate)
    stored["gates"].insert(0, {"label": gate, "passed": False, "value": low, "detail": f"Measured {low:.4g}."})
    outcome = verified(stored)
    assert not outcome.differences and gate in outcome.remarks[0]


def pages_over(printed, attached, **saving):
    """Writes r.pdf, with page one of one report and the attachment of another."""
    printed.save("pages.pdf", **saving)
    writer = pypdf.PdfWriter()
    writer.add_page(pypdf.PdfReader("pages.pdf").pages[0])
    writer.add_attachment("report.json", attached.model_dump_json().encode())
    writer.write("r.pdf")


@pytest.mark.parametrize(
    ("printed", "attached", "said"),
    [
        ({"gate": "recall > 0.1"}, {"gate": "recall > 0.99"}, "prints 'It passed its gate', and in the attachment a"),
        ({"gate": "recall > 0.99"}, {"gate": "recall > 0.1"}, "prints 'Failed a gate', and in the attachment every"),
        ({}, {"gate": "recall > 0.99"}, "does not print the attachment's verdict, 'Failed"),
    ],
)
def test_a_page_that_gives_another_verdict_than_its_attachment(printed, attached, said):
    path = saved(LABELS, "p.csv")
    pages_over(reportgen.build(path, **printed), reportgen.build(path, **attached))
    assert said in cli("verify", "r.pdf", path, status=1)


def test_a_summary_of_ones_own_need_not_print_the_verdict():
    Path("own").mkdir()
    Path("own/summary.html").write_text('<h1>Ours</h1><div id="summary-end"></div>')
    report = reportgen.build(saved(LABELS, "p.csv"), gate="recall > 0.99")
    pages_over(report, report, templates="own")
    assert "could not find" in " ".join(cli("verify", "r.pdf", "p.csv").split())


@pytest.mark.filterwarnings("ignore::reportgen.ReportWarning")
def test_a_verdict_with_a_label_in_another_script_verifies():
    labels = LABELS.replace({0: "سليم", 1: "مريض"})
    reportgen.build(saved(labels, "p.csv"), positive="مريض", gate="recall[مريض] > 0.99").save("r.pdf")
    assert "Verified" in cli("verify", "r.pdf", "p.csv")


def test_pages_that_print_other_figures_than_their_attachment():
    report = reportgen.build(saved(LABELS, "p.csv"))
    flattering = report.metrics | {"recall": report.metrics["recall"].model_copy(update={"value": 0.99})}
    pages_over(report.model_copy(update={"metrics": flattering}), report)
    assert "1 difference.\n  Page one, Recall: it prints 99.0%" in cli("verify", "r.pdf", "p.csv", status=1)


def test_an_extreme_figure_printed_as_earlier_releases_did_is_no_difference():
    intercept = Estimate(value=8.2e-16, low=-0.25, high=0.9999999)
    assert _differs_only_in_form("8.2e-16 −0.250 to >0.99999", "0.000 −0.250 to 1.000", intercept)
    assert not _differs_only_in_form("8.2e-06 −0.250 to >0.99999", "0.000 −0.250 to 1.000", intercept)


def test_a_page_that_cannot_be_read_is_said_not_to_be_checked():
    reportgen.build(saved(FRAME, "p.csv")).save("r.json")
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.add_attachment("report.json", Path("r.json").read_bytes())
    writer.write("r.pdf")
    outcome = verify(Path("r.pdf"), Path("p.csv"), None, None)
    assert not outcome.differences and "could not find" in outcome.not_rechecked[0]


def test_a_report_of_a_table_in_memory_has_no_digest_to_check():
    frame = FRAME.assign(y_pred=FRAME.y_true[::-1].to_numpy()).drop(columns="y_score")
    reportgen.build(frame).save("r.json")
    outcome = verify(Path("r.json"), saved(frame, "p.csv"), None, None)
    assert not outcome.differences and "SHA-256" in outcome.not_rechecked[0]


def test_only_files_on_the_command_line_are_read():
    truth, predictions = saved(FRAME[["id", "y_true"]], "t.csv"), saved(FRAME[["id", "y_score"]], "p.csv")
    reportgen.build(predictions, truth_file=truth).save("r.json")
    assert "Give it with --truth-file" in cli("verify", "r.json", predictions, status=2)
    assert "Verified" in cli("verify", "r.json", predictions, "--truth-file", truth)


def test_a_file_that_is_no_report():
    assert "not one model's report" in cli("verify", saved(FRAME, "p.csv"), "p.csv", status=2)
