import os
import re
from pathlib import Path

import click
import pytest
from helpers import ROOT, binary, cli, saved

import reportgen
from reportgen import workers
from reportgen.cli import app
from reportgen.flags import CommandWithFlags, given
from reportgen.options import Card, Limits, ReadingOptions, flag
from reportgen.process import cores
from reportgen.report.findings.rules import rules
from reportgen.settings import BatchOptions


@pytest.fixture(autouse=True)
def predictions(in_empty_folder):
    saved(binary(), "p.csv")


def test_the_default_output_and_the_summary():
    said = cli("build", "p.csv")
    assert Path("p.report.html").exists()
    for expected in ("truth 'y_true'", "The positive class is '1'", "ROC AUC", "Wrote p.report.html"):
        assert expected in said


def test_a_failed_gate_exits_1_and_every_format_shows_it():
    names = [f"r.{suffix}" for suffix in ("html", "json", "md", "csv", "xml")]
    assert "FAILED" in cli("build", "p.csv", "--gate", "mcc == 0.987", *(f"--output={n}" for n in names), status=1)
    assert all("mcc == 0.987" in Path(name).read_text() for name in names)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("absent.csv", "There is no file absent.csv"),
        ("p.csv --truth absent", "no column 'absent'"),
        ("p.csv --threshold high", "--threshold cannot be 'high'"),
        ("p.csv --cost-fp 1", "go together"),
        ("p.csv -o absent/r.html", "there is no folder absent"),
        ("p.csv -o r.docx", "End its name with one of"),
        ("p.csv -o p.csv", "it is an input"),
        ("p.csv -o link.csv", "it is an input"),
        (f"p.csv -o {'x' * 300}.json", "name too long"),
        ("p.csv --config absent.toml", "absent.toml"),
        ("p.csv --templates absent", "no folder absent"),
    ],
    ids=lambda value: value[:28],
)
@pytest.mark.slow
def test_bad_input_gets_one_message_and_leaves_everything_whole(arguments, said):
    Path("link.csv").symlink_to("p.csv")
    Path("r.json").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (line,) = cli("build", "-o", "r.json", *arguments.split(), status=2).splitlines()
    assert line.startswith("Error: ") and said in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_full_disk_leaves_earlier_reports_whole(monkeypatch):
    report, calls = reportgen.build("p.csv"), []
    Path("r.json").write_text("earlier")

    def fail_the_second(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_the_second)
    with pytest.raises(reportgen.ReportError, match=r"r\.md: No space"):
        report.save("r.json", "r.md")
    assert Path("r.json").read_text() == "earlier" and sorted(os.listdir()) == ["p.csv", "r.json"]  # noqa: PTH208


def test_flags_beat_the_settings_file_whose_paths_start_from_it():
    saved(binary(model=1), "conf/old.csv")
    Path("conf/s.toml").write_text('name = "file"\nthreshold = 0.3\nbaseline = "old.csv"\nmin-recall = 0.5\n')
    cli("build", "p.csv", "--config", "conf/s.toml", "--name", "flag", "-o", "r.json")
    report = reportgen.Report.load("r.json")
    assert (report.name, report.point("in-use").threshold, report.comparison.baseline) == ("flag", 0.3, "old")


@pytest.mark.parametrize(("text", "said"), [("treshold = 1", "'threshold'"), ("[card]\nownr = 'a'", "'owner'")])
def test_an_unknown_setting_is_an_error(text, said):
    Path("s.toml").write_text(text)
    assert f"Did you mean {said}" in cli("build", "p.csv", "--config", "s.toml", status=2)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", "numpy|pyarrow|jinja2|pydantic"), ("build p.csv -o r.json -o r.md", "matplotlib|weasyprint|sklearn")],
)
def test_nothing_is_imported_that_the_job_does_not_need(arguments, unwanted):
    said = cli(*arguments.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "| reportgen.cli" in said and not re.search(rf"\| +({unwanted})\b", said)


@pytest.mark.slow
@pytest.mark.skipif(cores() < 2, reason="one core starts no worker")
def test_a_worker_draws_the_page_that_python_would(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    said = cli("build", "p.csv", "-o", "worker.html", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert len(re.findall(r"\| +reportgen\.workers$", said, re.MULTILINE)) == 2
    reportgen.build("p.csv").save("own.html")
    assert Path("worker.html").read_bytes() == Path("own.html").read_bytes()


def test_a_machine_that_cannot_start_a_worker_does_without(monkeypatch):
    def without_semaphores(*_):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr(workers, "ProcessPoolExecutor", without_semaphores)
    with workers.spare_worker(int) as worker:
        assert worker is None


@pytest.mark.parametrize(
    ("typed", "parsed"),
    [
        ("", {}),
        ("--no-header --logits --pool", {"no_header": True, "logits": True, "pool": True}),
        ("--no-logits --no-audit --no-drop-missing", {"logits": False, "audit": False, "drop_missing": False}),
        ("--abstain a --abstain b --classes x,y", {"abstain": ("a", "b"), "classes": "x,y"}),
        ("--threshold -1.5 --beta 1 --beta 0", {"threshold": "-1.5", "beta": "0"}),
    ],
)
def test_only_the_flags_that_were_typed_are_passed_on(typed, parsed):
    context = app.commands["build"].make_context("build", ["p.csv", *typed.split()])
    assert given(context.params) == {"file": Path("p.csv"), **parsed}


def test_a_command_can_take_the_reading_options_alone():
    command = CommandWithFlags("look", flags_of="Options", only="reading")
    of_analyses = {"slice", "slice_bins", "show", "image", "protected", "scan", "grade", "time", "every"}
    assert set(command.make_context("look", []).params) == {*ReadingOptions.model_fields, *of_analyses}
    with pytest.raises(click.NoSuchOption):
        command.make_context("look", ["--no-no-header"])


def test_help_groups_the_options_as_the_reference_does():
    reference = (ROOT / "docs" / "reference.md").read_text().partition("## Options")[2]
    headings = re.findall(r"^\| \[?([A-Z][a-z ]+)\b.*\n\|---", reference.partition("\n## ")[0], re.MULTILINE)
    shown = re.findall(r"^([A-Z][a-z ]+):$", cli("build", "--help-all"), re.MULTILINE)
    assert shown == ["Options", *map(str.strip, headings)]


def test_the_python_api():
    report = reportgen.build({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.4, 0.35, 0.1]}, positive=1)
    assert report.metrics["roc_auc"].value == 0.75 and report._repr_html_().startswith("<iframe srcdoc=")
    assert report.to_frame().query("scope == 'overall'").set_index("metric").value["recall"] == 0.5
    assert " ".join(reportgen.__all__) == "Report ReportError ReportWarning __version__ build compare evaluate"
    with pytest.raises(reportgen.ReportError, match="Did you mean 'positive'"):
        reportgen.build("p.csv", positiv=1)
    with pytest.raises(reportgen.ReportError, match="it is an input"):
        reportgen.build("p.csv").save("p.csv")


def test_the_docs_name_every_option_limit_finding_and_metric():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    names = [flag(name) for name, field in BatchOptions.model_fields.items() if field.description]
    names += [name.replace("_", "-") for name in (*Limits.model_fields, *Card.model_fields)]
    names += [rule.code for rule in rules()] + list(reportgen.build("p.csv").glossary)
    assert [name for name in names if f"`{name}" not in docs] == []


@pytest.mark.parametrize("command", ["build", "batch", "inspect"])
def test_help_is_one_screen_and_help_all_has_the_rest(command):
    brief, whole = (cli(command, flag, env={"COLUMNS": "80"}) for flag in ("--help", "--help-all"))
    assert len(brief.splitlines()) <= 50 and "--help-all" in brief and "--truth" in brief
    assert "--encoding" in whole and "--encoding" not in brief
