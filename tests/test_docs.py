"""The README and the manual, against the product."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from helpers import ROOT

from reportgen.cli import app

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
# These need a store, a cluster or a repository, which the tests of those features start.
NEEDS_A_SERVICE = re.compile(r"://|runs:/|mlflow:|git:")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith(("reportgen ", "python examples/", "mkdir ", "printf "))]


@pytest.fixture(scope="module")
def example_data(tmp_path_factory):
    """What `make data` writes."""
    folder = tmp_path_factory.mktemp("out")
    for script, *arguments in (
        ["fraud_data.py", folder / "fraud.csv"],
        ["fraud_data.py", folder / "fraud-previous.csv", "--model", "previous"],
        ["validation_data.py", folder],
        ["diabetes.py", folder],
        ["language_model.py", folder / "llm"],
    ):
        subprocess.run([sys.executable, ROOT / "examples" / script, *arguments], check=True)
    return folder


@pytest.fixture
def checkout(example_data):
    shutil.copytree(example_data, "out")
    shutil.copytree(ROOT / "examples", "examples")


def run(line):
    words = shlex.split(line, comments=True)
    if words[0] in ("mkdir", "printf"):
        subprocess.run(["sh", "-c", line], check=True)
        return
    if words[0] == "python":
        subprocess.run([sys.executable, *words[1:]], check=True)
        return
    arguments = [path for word in words[1:] for path in expanded(word)]
    if any(map(NEEDS_A_SERVICE.search, arguments)):
        app.commands[arguments[0]].make_context(arguments[0], arguments[1:], parent=click.Context(app))
        return
    try:
        app(arguments, standalone_mode=False)
    except SystemExit as stop:
        has_gates = any(word in ("--gate", "--slice-gate", "--fail-on", "--config") for word in words)
        assert stop.code == 0 or (stop.code == 1 and has_gates), line


def expanded(word):
    """As a shell would."""
    return sorted(map(str, Path().glob(word))) if word.endswith("*.json") else [word]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_every_command_works(page, checkout):
    for line in commands(page):
        run(line)


def test_the_readmes_python_works(capsys):
    (program,) = blocks(ROOT / "README.md", "python")
    exec(program, {})
    assert capsys.readouterr().out.startswith("0.5 ") and Path("report.html").exists()


@pytest.mark.slow
def test_the_python_page_works(checkout, capsys):
    exec("\n".join(blocks(ROOT / "docs" / "python.md", "python")), {})
    assert "linear" in capsys.readouterr().out and Path("models.html").exists()


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_each_page_opens_with_a_command_and_is_in_the_readme(page):
    assert re.match(r"# .*\n\n```(sh|python)\n", page.read_text())
    assert f"](docs/{page.name})" in (ROOT / "README.md").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
