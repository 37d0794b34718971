"""What each release wrote, and what was written against it. The files in tests/stored are never rewritten."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pypdf
import pytest
from helpers import ROOT, cli, holds_all_of

from reportgen import Report
from reportgen.render.formats import FORMATS, Renderer, save_documents
from reportgen.render.templating import template_files
from reportgen.report.leaderboard import Leaderboard
from reportgen.verify.releases import RELEASES

pytestmark = pytest.mark.slow

STORED = ROOT / "tests" / "stored"
RELEASE = STORED / "0.1.0"
VERSIONS = [release.version for release in RELEASES]
# The data is that of 0.1.0, unless a path says otherwise.
REPORTS = {
    "0.1.0/audit.pdf": ["audit.csv", "--baseline", "audit-baseline.csv"],
    "0.1.0/five.json": ["five.csv", "--baseline", "five-baseline.csv"],
    "0.1.0/leaderboard/models/forest.json": ["models/forest.csv"],
    "0.1.0/leaderboard/models/stump.json": ["models/stump.csv"],
    "0.2.0/audit.pdf": ["audit.csv", "--baseline", "audit-baseline.csv"],
    "0.2.0/points.json": ["../0.2.0/points.csv"],
    "0.2.0/answers.json": ["../0.2.0/answers.csv"],
    "0.2.0/leaderboard/models/forest.json": ["models/forest.csv"],
}


def stored_json(path):
    content = pypdf.PdfReader(path).attachments["report.json"][0] if path.suffix == ".pdf" else path.read_bytes()
    return json.loads(content)


@pytest.mark.parametrize("name", REPORTS)
def test_a_released_report_opens_whole_and_renders(name):
    report = Report.load(STORED / name)
    assert holds_all_of(report.model_dump(mode="json"), stored_json(STORED / name))
    report.save("r.html", "r.md", "r.csv", "r.xml", "r.json")
    assert Report.load("r.json") == report
    assert report.verdict.summary.split("'")[0] in Path("r.html").read_text()


@pytest.mark.parametrize("name", REPORTS)
def test_a_released_report_verifies(name):
    files = [word if word.startswith("--") else RELEASE / word for word in REPORTS[name]]
    assert "Verified" in cli("verify", STORED / name, *files)


def test_a_released_report_verifies_whichever_columns_it_called_unused():
    stored = stored_json(STORED / "0.2.0" / "points.json")
    stored["reading"]["unused"] = ["Did not use 'margin'. For scores there, give --score margin."]
    Path("r.json").write_text(json.dumps(stored))
    assert "Verified" in cli("verify", "r.json", STORED / "0.2.0" / "points.csv")


def test_a_released_audit_renders_as_a_pdf_again():
    cli("render", RELEASE / "audit.pdf", "-o", "again.pdf")
    assert Report.load("again.pdf") == Report.load(RELEASE / "audit.pdf")


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("has_own_templates", [False, True])
def test_a_released_leaderboard_opens_whole_and_renders(version, has_own_templates):
    templates = STORED / version / "all-templates" if has_own_templates else None
    stored = stored_json(STORED / version / "leaderboard" / "index.json")
    board = Leaderboard.model_validate(stored)
    assert holds_all_of(board.model_dump(mode="json"), stored)
    save_documents(Renderer(board, templates), [Path("index.html"), Path("index.md")])
    assert all("stump" in Path(name).read_text() for name in ("index.html", "index.md"))


def test_a_released_template_folder_renders_a_new_report():
    cli("build", RELEASE / "audit.csv", "--slice", "region", "--templates", RELEASE / "templates", "-o", "r.html")
    page = Path("r.html").read_text()
    assert "Our own section" in page and "#7a1f5c" in page and "north" in page


@pytest.mark.parametrize("version", VERSIONS)
def test_a_copy_of_every_released_template_renders_a_new_report(version):
    options = ["--config", STORED / version / "audit.toml", "--templates", STORED / version / "all-templates"]
    cli("build", RELEASE / "audit.csv", *options, "-o", "r.html", "-o", "r.md", "-o", "r.xml", status=1)
    assert all("recall" in Path(name).read_text() for name in ("r.html", "r.md", "r.xml"))


RELEASED_TEMPLATES = [
    (version, path.relative_to(STORED / version / "all-templates"))
    for version in VERSIONS
    for path in template_files(STORED / version / "all-templates")
]


@pytest.fixture(scope="module")
def renderers():
    """Each keeps its charts, so that they are drawn once for all mixtures of templates."""
    board = Leaderboard.model_validate(stored_json(RELEASE / "leaderboard" / "index.json"))
    subjects = Report.load(RELEASE / "audit.pdf"), Report.load(RELEASE / "five.json"), board
    return [Renderer(subject, None) for subject in subjects]


def filled(renderer, templates, extension):
    renderer.templates = templates
    return FORMATS[extension](renderer)


def table_heads(page):
    return re.sub(r">\s+<", "><", "".join(re.findall(r"<thead>.*?</thead>", page, re.DOTALL)))


@pytest.mark.parametrize(("version", "name"), RELEASED_TEMPLATES, ids=str)
def test_each_released_template_works_alone_among_the_built_in_ones(version, name, renderers):
    own = Path("own", name)
    own.parent.mkdir(parents=True)
    own.write_text((STORED / version / "all-templates" / name).read_text())
    extension = name.suffix if name.suffix in (".md", ".xml") else ".html"
    for renderer, expected in zip(renderers, ("recall &gt;= 0.95", "five", "stump"), strict=True):
        if extension in renderer.document.templates:
            assert expected in filled(renderer, Path("own"), extension)


def test_tables_are_headed_alike_by_the_released_macros_and_the_built_in_ones(renderers):
    Path("macros").mkdir()
    shutil.copy(RELEASE / "all-templates" / "macros.html", "macros")
    shutil.copytree(RELEASE / "all-templates", "others", ignore=shutil.ignore_patterns("macros.html"))
    for renderer in renderers:
        for one, other in ((None, Path("macros")), (Path("others"), RELEASE / "all-templates")):
            heads = table_heads(filled(renderer, one, ".html"))
            assert 'class="text"' in heads and heads == table_heads(filled(renderer, other, ".html"))


def test_macros_html_has_just_the_released_macros():
    # The built-in sections must work with a released copy of it, and released sections with the built-in one.
    paths = ROOT / "templates" / "macros.html", RELEASE / "all-templates" / "macros.html"
    built_in, released = (re.findall(r"{% macro (.*?) %}", path.read_text()) for path in paths)
    assert built_in == released


@pytest.mark.parametrize("version", VERSIONS)
def test_a_program_written_against_a_release_runs(version):
    done = subprocess.run([sys.executable, STORED / version / "program.py"], capture_output=True, text=True)
    assert done.stdout == "The program ran.\n", done.stderr
