"""The columns of a table in a template."""

from typing import Literal, Self

Kind = Literal["number", "text", "estimate"]
_ENDINGS: dict[Kind, str] = {"text": " ", "estimate": "|", "number": ""}


class Column(str):
    """A heading, and how the cells under it are set.

    As a string it is the heading with its kind's ending, which is how a macros.html copied from release 0.1 reads it.
    """

    heading: str
    kind: Kind

    def __new__(cls, heading: str, kind: Kind) -> Self:
        column = super().__new__(cls, heading + _ENDINGS[kind])
        column.heading, column.kind = heading, kind
        return column


def text(heading: str) -> Column:
    return Column(heading, "text")


def number(heading: str) -> Column:
    return Column(heading, "number")


def estimate(heading: str) -> Column:
    """Two columns: a figure, and its interval."""
    return Column(heading, "estimate")


def as_column(heading: str) -> Column:
    """A plain string heads numbers, unless it has one of the endings that sections of release 0.1 use."""
    if isinstance(heading, Column):
        return heading
    kind = next(kind for kind, ending in _ENDINGS.items() if heading.endswith(ending))
    return Column(heading.removesuffix(_ENDINGS[kind]), kind)
