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

from reportgen import Report, ReportError
from reportgen.render.formats import FORMATS, Renderer, save_documents
from reportgen.render.templates import template_files
from reportgen.report.history import History
from reportgen.report.leaderboard import Leaderboard
from reportgen.report.matrix import Matrix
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
    "0.3.0/audit.pdf": ["audit.csv", "--baseline", "audit-baseline.csv"],
    "0.3.0/five.json": ["five.csv", "--baseline", "five.json"],
    "0.3.0/loans.json": ["../0.3.0/loans.csv", "--reference", "../0.3.0/loans-development.csv"],
    "0.3.0/hiring.json": ["../0.3.0/hiring.csv"],  # a seed, e-mail addresses as ids, and a protected group of three
    "0.3.0/costs.json": ["../0.3.0/hiring.csv"],  # costs and targets, with --prevalence
    "0.3.0/group-costs.json": ["../0.3.0/group-costs/new.csv", "--baseline", "../0.3.0/group-costs/old.csv"],
    "0.3.0/decisions.json": ["../0.3.0/decisions.csv"],
    "0.3.0/runs.json": ["../0.3.0/runs.csv", "--baseline", "../0.3.0/runs-baseline.csv"],
    "0.3.0/topics.json": ["../0.3.0/topics.csv"],
    "0.3.0/arms.json": ["../0.3.0/arms.csv"],  # two models, pooled by a guess
    "0.3.0/days.json": ["../0.3.0/days.csv"],  # dates such as 24/11/02, read by a guess, and counts as weights
    # Perfect models, where rounding chose what was tested and how much the clusters count for.
    "0.3.0/perfect.json": ["../0.3.0/perfect.csv", "--reference", "../0.3.0/perfect-reference.csv"],
    "0.3.0/perfect-sites.json": ["../0.3.0/perfect-sites.csv"],
    "0.3.0/leaderboard/models/forest.json": ["models/forest.csv"],
    "0.3.0/matrix/datasets/coast/models/forest.json": ["../0.3.0/sets/forest/coast.csv"],
}


# The steps that CHANGELOG.md gives, as patterns and their replacements.
UPGRADES = {
    r" seed=\d+,": "",
    # Limits that rest on Student's t have moved a little, and their methods have new names.
    r"\[then.value, then.low, then.high\]\) and now.method == then.method": (
        "[then.value, then.low, then.high], rtol=1e-3)"
    ),
    r'(report\.classes\[\d\]\.label \| shorten\(20\)) ~ "\|"': r"estimate(\1)",
    r'("\w[\w ]*)\|"(?=[],])': r'estimate(\1")',
    r"select\.methods_used\(report\)": (
        "dict(select.metrics_by_method(report), **select.metrics_by_method(report, true))"
    ),
    r"comparison_words\[comparison\.verdict\]": "against_baseline(report, comparison)",
}


def upgraded(path):
    if path == RELEASE / "all-templates" / "macros.html":
        return (ROOT / "templates" / "macros.html").read_text()
    text = path.read_text()
    for pattern, replacement in UPGRADES.items():
        text = re.sub(pattern, replacement, text)
    return text


def own_templates(folder, names=None):
    """An upgraded copy of a released folder, or of some of its files."""
    for name in names or [path.relative_to(folder) for path in template_files(folder)]:
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path("own", name).write_text(upgraded(folder / name))
    return Path("own")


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
    templates = own_templates(STORED / version / "all-templates") if has_own_templates else None
    stored = stored_json(STORED / version / "leaderboard" / "index.json")
    board = Leaderboard.model_validate(stored)
    assert holds_all_of(board.model_dump(mode="json"), stored)
    save_documents(Renderer(board, templates), [Path("index.html"), Path("index.md")])
    assert all("stump" in Path(name).read_text() for name in ("index.html", "index.md"))


@pytest.mark.parametrize(
    ("kind", "name", "shown"), [(Matrix, "matrix/index.json", "coast"), (History, "history.json", "costs")]
)
def test_a_released_matrix_and_history_open_whole_and_render(kind, name, shown):
    stored = stored_json(STORED / "0.3.0" / name)
    subject = kind.model_validate(stored)
    assert holds_all_of(subject.model_dump(mode="json"), stored)
    save_documents(Renderer(subject, None), [Path("index.html"), Path("index.md")])
    assert all(shown in Path(name).read_text() for name in ("index.html", "index.md"))


def test_a_released_template_folder_renders_a_new_report():
    templates = own_templates(RELEASE / "templates")
    cli("build", RELEASE / "audit.csv", "--slice", "region", "--templates", templates, "-o", "r.html")
    page = Path("r.html").read_text()
    assert "Our own section" in page and "#7a1f5c" in page and "north" in page


@pytest.mark.parametrize("version", VERSIONS)
def test_a_copy_of_every_released_template_renders_a_new_report(version):
    templates = own_templates(STORED / version / "all-templates")
    options = ["--config", STORED / version / "audit.toml", "--templates", templates]
    cli("build", RELEASE / "audit.csv", *options, "-o", "r.html", "-o", "r.md", "-o", "r.xml", status=1)
    assert all("recall" in Path(name).read_text() for name in ("r.html", "r.md", "r.xml"))


def distinct_templates():
    """Each released text of each file, unless it is still the built-in one."""
    folder = ROOT / "templates"
    seen = {(path.relative_to(folder), path.read_text()) for path in template_files(folder)}
    for version in VERSIONS:
        folder = STORED / version / "all-templates"
        for path in template_files(folder):
            if (file := (path.relative_to(folder), path.read_text())) not in seen:
                seen.add(file)
                yield version, file[0]


@pytest.fixture(scope="module")
def renderers():
    """Each keeps its charts, so that they are drawn once for all mixtures of templates."""
    board = Leaderboard.model_validate(stored_json(RELEASE / "leaderboard" / "index.json"))
    subjects = Report.load(RELEASE / "audit.pdf"), Report.load(RELEASE / "five.json"), board
    return [Renderer(subject, None) for subject in subjects]


def filled(renderer, templates, extension):
    renderer.templates = templates
    return FORMATS[extension](renderer)


@pytest.mark.parametrize(("version", "name"), list(distinct_templates()), ids=str)
def test_each_released_template_works_alone_among_the_built_in_ones(version, name, renderers):
    own = own_templates(STORED / version / "all-templates", [name])
    extension = name.suffix if name.suffix in (".md", ".xml") else ".html"
    for renderer, expected in zip(renderers, ("recall &gt;= 0.95", "five", "stump"), strict=True):
        if extension in renderer.document.templates:
            assert expected in filled(renderer, own, extension)


@pytest.mark.parametrize("name", ["macros.html", "sections/40-ranking.html", "sections/90-methods.html"])
def test_a_template_that_needs_its_upgrade_is_refused_by_file_and_line(name, renderers):
    Path("own/sections").mkdir(parents=True)
    shutil.copy(RELEASE / "all-templates" / name, Path("own", name))
    with pytest.raises(ReportError, match=rf"{name}, line \d+: .* Mend the template"):
        filled(renderers[0], Path("own"), ".html")


def test_a_seed_is_an_unknown_setting():
    Path("s.toml").write_text("seed = 1")
    assert "'seed'" in cli("build", RELEASE / "audit.csv", "--config", "s.toml", status=2)


def test_macros_html_has_just_the_released_macros():
    # The built-in sections must work with a released copy of it, and released sections with the built-in one.
    paths = ROOT / "templates" / "macros.html", RELEASE / "all-templates" / "macros.html"
    built_in, released = (re.findall(r"{% macro (.*?) %}", path.read_text()) for path in paths)
    assert built_in == released


@pytest.mark.parametrize("version", VERSIONS)
def test_a_program_written_against_a_release_runs(version):
    shutil.copytree(STORED, "stored")
    Path("stored", version, "program.py").write_text(upgraded(STORED / version / "program.py"))
    shutil.copytree(own_templates(RELEASE / "templates"), "stored/0.1.0/templates", dirs_exist_ok=True)
    done = subprocess.run([sys.executable, f"stored/{version}/program.py"], capture_output=True, text=True)
    assert done.stdout == "The program ran.\n", done.stderr
