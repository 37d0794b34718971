"""The columns of a table in a template."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    """A heading, and how the cells under it are set."""

    heading: str
    kind: Literal["number", "text", "estimate"]


def text(heading: str) -> Column:
    return Column(heading, "text")


def number(heading: str) -> Column:
    return Column(heading, "number")


def estimate(heading: str) -> Column:
    """Two columns: a figure, and its interval."""
    return Column(heading, "estimate")


def as_column(heading: Column | str) -> Column:
    """A plain string heads numbers."""
    if isinstance(heading, Column):
        return heading
    if heading.endswith("|"):  # its author meant two columns, so later figures would stand under wrong headings
        raise ValueError(f"the heading {heading!r} ends in a bar; write estimate({heading[:-1]!r})")
    return number(heading)
