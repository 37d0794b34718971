"""A list of labels as Python, JSON, NumPy or a person writes it in one cell."""

import ast
import json
import re

from reportgen.inputs.table.labels import MISSING_WORDS
from reportgen.json_text import encodable

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BRACKETS = re.compile(r"(?:array\(|tensor\()\[(.*)\](?:, dtype=[^()]*)?\)|\[(.*)\]|\((.*)\)|\{(.*)\}|set\(()\)", re.S)
# A quote counts only where it wraps a whole item, so the one in men's is a letter.
_ITEM = re.compile(
    rf"""[\s,]*+(?:
        np\.\w+\((?P<numpy>{_QUOTED}|[^()]*+)\)(?=[\s,]|$)
        | (?P<quoted>{_QUOTED})(?=\s*+(?:,|$)|\s++['"])
        | (?P<bare>[^,]++)
    )""",
    re.S | re.X,
)
_SPACED_NUMBERS = re.compile(r"[-\d.\s]+")


class UnreadableList(Exception):
    """Carries the reason."""


def _unquoted(item: str) -> str:
    if "\\" not in item:
        return item[1:-1]
    try:
        return encodable(json.loads(item) if item[0] == '"' else ast.literal_eval(item))
    except (ValueError, SyntaxError):
        raise UnreadableList("has a backslash that starts no escape") from None


def _label(item: re.Match[str]) -> str:
    if item["bare"] is None:
        text = item["quoted"] or item["numpy"]
        return _unquoted(text) if re.fullmatch(_QUOTED, text, re.S) else text
    label = item["bare"].strip()
    if "..." in label.split() or label == "…":
        raise UnreadableList("holds '...', so labels were lost when it was printed")
    if label[0] in "'\"" and label[0] not in label[1:] and not label[1:2].isdigit():  # '90s is a label
        raise UnreadableList("has a quote that is not closed")
    return label


def labels_in(cell: str, separator: str | None) -> list[str] | None:
    """None if the cell is missing. A cell without brackets is a list all the same."""
    text = cell.strip()
    if separator is not None:
        return [item for item in text.split(separator) if item.strip()]
    if not text or text.casefold() in MISSING_WORDS:
        return None
    if brackets := _BRACKETS.fullmatch(text):
        text = brackets[brackets.lastindex or 0]
    elif text.startswith("[") and "]" not in text:
        raise UnreadableList("has a bracket that is not closed")
    if _SPACED_NUMBERS.fullmatch(text):
        return text.split()
    labels, position = [], 0
    while item := _ITEM.match(text, position):
        labels.append(_label(item))
        position = item.end()
    return labels
