import re
from pathlib import Path

import pytest
from helpers import ROOT, binary

import reportgen
from reportgen.render import helpers
from reportgen.render.charts.canvas import CHARTS
from reportgen.render.columns import as_column, estimate, number, text
from reportgen.render.templates import template_files

TEMPLATES = template_files(ROOT / "templates")


def test_no_line_of_a_template_is_too_long_to_read():
    lines = [(path.name, line) for path in TEMPLATES for line in path.read_text().splitlines()]
    assert len(lines) > 500 and [(name, line) for name, line in lines if len(line) > 120] == []


def test_the_docs_name_every_helper_macro_and_chart():
    docs = (ROOT / "docs" / "templates.md").read_text()
    macros = re.findall(r"{% macro (\w+)", (ROOT / "templates" / "macros.html").read_text())
    names = [*helpers.FILTERS, *helpers.GLOBALS, *helpers.SELECT, *macros, *CHARTS]
    assert [name for name in names if not re.search(rf"`{name}[`(.]", docs)] == []


def test_the_section_in_the_docs_renders():
    example = re.search(r"```jinja\n(.*?)```", (ROOT / "docs" / "templates.md").read_text(), re.DOTALL)[1]
    Path("brand/sections").mkdir(parents=True)
    Path("brand/sections/12-decision.html").write_text(example)
    report = reportgen.build(binary(), templates="brand", output="r.html")
    assert f"Recall is {report.metrics['recall'].value:.1%} on 400 rows" in Path("r.html").read_text()


def test_templates_select_through_the_declared_helpers_alone():
    used = {name for path in TEMPLATES for name in re.findall(r"\bselect\.(\w+)", path.read_text())}
    assert used and used <= set(helpers.SELECT)


@pytest.mark.parametrize("heading", ["plain", "ends in a space ", "ends in a bar|"])
def test_a_declared_column_keeps_its_kind_whatever_its_heading(heading):
    for declare in (text, number, estimate):
        column = as_column(declare(heading))
        assert (column.heading, column.kind) == (heading, declare.__name__)
