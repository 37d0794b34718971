"""What users store keeps opening. The files in tests/stored are never rewritten."""

import json
from pathlib import Path

import jsonschema
import pytest
from helpers import KINDS, ROOT, binary, cli, holds_all_of

import reportgen
from reportgen import Report, ReportError

STORED = ROOT / "tests" / "stored"


@pytest.mark.slow
def test_a_format_1_report_opens_whole_and_verifies():
    report = Report.load(STORED / "format-1.json")
    assert holds_all_of(report.model_dump(mode="json"), json.loads((STORED / "format-1.json").read_text()))
    report.save("r.html", "r.md", "r.csv", "r.xml")
    assert "Verified" in cli("verify", STORED / "format-1.json", STORED / "new.csv", "--baseline", STORED / "old.csv")


def test_a_first_release_settings_file_still_works():
    report = reportgen.build(STORED / "new.csv", config=STORED / "settings.toml")
    now, then = (each.gates for each in (report, Report.load(STORED / "format-1.json")))
    assert [(g.label, g.passed, g.value) for g in now] == [(g.label, g.passed, g.value) for g in then]


@pytest.mark.parametrize("make", KINDS.values())
@pytest.mark.slow
def test_json_is_strict_fits_the_schema_and_renders_the_same_page(make):
    report = reportgen.build(make().assign(g=list("ab") * 200), slice="g", baseline=make(model=1))
    report.save("r.json", "first.html")
    stored = json.loads(Path("r.json").read_text(), parse_constant=pytest.fail)
    jsonschema.validate(stored, json.loads((ROOT / "docs" / "report.schema.json").read_text()))
    assert Report.load("r.json") == report
    cli("render", "r.json", "-o", "again.html")
    assert Path("again.html").read_bytes() == Path("first.html").read_bytes()


def test_the_published_schema_has_every_field():
    def fields(schema):
        return {name: set(part["properties"]) for name, part in (schema["$defs"] | {"": schema}).items()}

    published = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    assert fields(published) == fields(json.loads(cli("schema"))), "run: reportgen schema > docs/report.schema.json"


@pytest.mark.parametrize(("change", "said"), [({"format": 2}, "Upgrade reportgen"), ({"rows": "many"}, "damaged")])
def test_a_report_that_cannot_be_opened_whole_is_refused(change, said):
    Path("r.json").write_text(json.dumps(reportgen.build(binary()).model_dump(mode="json") | change))
    with pytest.raises(ReportError, match=said):
        Report.load("r.json")
