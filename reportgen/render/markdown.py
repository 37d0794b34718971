"""GitHub's Markdown."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from reportgen.render.columns import Column, as_column, text
from reportgen.wording import printable


def escaped(words: str) -> str:
    """Text that cannot become a table cell's end, HTML, a link, a mention, emphasis or mathematics."""
    # GitHub finds mentions, references, emoji and bare links after unescaping, so they are broken with a joiner.
    words = re.sub(r"(@|#|:(?=\S)|(?i:www|(?<![a-z])gh)(?=[.-]))", "\\1\u2060", printable(words))
    words = words.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    words = re.sub(r"([\\`*\[\]|~!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", words)
    return words.replace("$", "<span>$</span>")  # GitHub looks for mathematics after unescaping, too


def table_head(headings: Sequence[Column | str]) -> Markup:
    """A table's first two lines. As in HTML, a plain string heads text in the first column and numbers in others."""
    first, *others = headings
    columns = [first if isinstance(first, Column) else text(first), *map(as_column, others)]
    titles = " | ".join(escaped(column.heading) for column in columns)
    rules = "|".join("---" if column.kind == "text" else "--:" for column in columns)
    return Markup(f"| {titles} |\n|{rules}|")


def table_row(lines: str) -> str:
    """A row with one cell for each line, so that a template need not write it as one long line."""
    cells = [line.strip() for line in lines.removesuffix("\n").split("\n")]
    return f"| {' | '.join(cells)} |\n"


def list_item(lines: str) -> str:
    """An item on one line, since a comment shows every line break."""
    return f"- {' '.join(lines.split())}\n"
