"""The last pass over a page's body, for what no section should have to ask for."""

import re

from markupsafe import Markup

from reportgen.render.lookup import with_lookup

_FREE_CELL = re.compile(r'(<t[hd] [^>]*class="[^"]*\bfree\b)([^>]*>)(.*?)(?=</t[hd]>)', re.DOTALL)
_TEXT_CELL = re.compile(r'(<th scope="row"[^>]*|<td class="text[^>]*)(>.*?)(?=</t[hd]>)', re.DOTALL)
_BRIEF = 12  # characters
_LONG_WORD = re.compile(r"[^\s-]{17}")
_KEEPS_ITS_SPACES = re.compile(r"<pre\b|<textarea\b|white-space:\s*(pre|break)")


def _marked_if_long(cell: re.Match[str]) -> str:
    """A table squeezes a column whose words may break until they do, so only a cell with a very long one allows it."""
    start, end_of_tag, content = cell.groups()
    has_long_word = _LONG_WORD.search(Markup(content).striptags())
    return f"{start} long{end_of_tag}{content}" if has_long_word else cell[0]


def _marked_if_brief(cell: re.Match[str]) -> str:
    """A narrow screen would break a date at its hyphens, and keep room for a sentence where there is a word."""
    start, rest = cell.groups()
    is_brief = len(Markup(rest[1:]).striptags()) <= _BRIEF
    return f"{start} data-brief{rest}" if is_brief else cell[0]


def _unindented(body: str) -> str:
    """A tenth of a page is the indentation of its templates."""
    body = body.replace(' class="">', ">")
    return body if _KEEPS_ITS_SPACES.search(body) else re.sub(r"\n\s+", "\n", body)


def finished(body: str, medium: str) -> Markup:
    on_screen = medium == "screen"
    body = with_lookup(_FREE_CELL.sub(_marked_if_long, str(body)), linked=on_screen)
    return Markup(_unindented(_TEXT_CELL.sub(_marked_if_brief, body)) if on_screen else body)
