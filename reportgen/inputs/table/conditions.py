"""Reading a --where condition. Column names and values may themselves hold =, < and >."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reportgen.errors import ReportError
from reportgen.inputs.table.names import name_key
from reportgen.wording import quote

_OPERATOR = re.compile(r"!=|>=|<=|>|<")


class Requirement(NamedTuple):
    """What a column's cell must be, for its row to be kept."""

    operator: str
    value: str


def _signed_key(name: str) -> tuple[str, str]:
    """Names match whatever their case and spacing, but `age>` is not `age`."""
    return name_key(name), re.sub("[^<>!]", "", name)


def parse_condition(text: str, columns: Iterable[str]) -> tuple[str, Requirement]:
    """The column's name as it was typed, and the requirement."""
    known = set(map(_signed_key, columns))
    name, equals, value = text.partition("=")
    equality = name.strip(), Requirement("=", value)
    if equals and _signed_key(name) in known:
        return equality
    others = [
        (text[: found.start()].strip(), Requirement(found[0], text[found.end() :]))
        for found in _OPERATOR.finditer(name + equals)
    ]
    for column, requirement in reversed(others):
        if _signed_key(column) in known:
            return column, requirement
    if others:
        return others[0]
    if equals:
        return equality
    raise ReportError(f"--where takes COL=VALUE, or !=, <, <=, > or >= in place of =, not {quote(text)}.")
