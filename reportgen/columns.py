"""How an analysis asks reading for the columns that it needs, and the names under which they come back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

PeriodUnit = Literal["day", "week", "month", "quarter", "year"]
Form = Literal[
    # Each name gives one of `Problem.groupings`, with its codes in `Rows.groups`.
    "groups",  # by values, bins of numbers or periods of dates; COL+COL is an intersection
    "protected",  # likewise, and rows without a true label are kept
    "grades",  # by values
    "periods",  # from the earliest, with no gaps; rows without a true label are kept
    # In `Rows.columns`, which follow the rows into every tally.
    "amounts",  # zero or positive, as weights are
    # In `RowNames.columns`, as Arrow arrays. They describe rows, and no tally keeps them.
    "texts",
    "measurements",  # NaN where a cell is no number
    "categories",  # a dictionary array
]
GROUPED: tuple[Form, ...] = ("groups", "protected", "grades", "periods")
DESCRIPTIVE: tuple[Form, ...] = ("texts", "measurements", "categories")


@dataclass(frozen=True)
class ColumnRequest:
    option: str  # such as "slice"
    names: tuple[str, ...]  # as the user gave them
    form: Form
    title: str = ""  # what `inspect` and messages call such a column, if not by its option
    of_class: int | None = None  # for amounts: the true class, of two, whose rows need one. Others may lack it.
    bins: int | None = None  # for groups of numbers; 0 keeps the values
    every: PeriodUnit | None = None  # for periods
    # In place of a search for `names`: given detection's Context and Roles, the Carried columns and any notes.
    pick: Callable[[Any, Any], tuple[list[Any], list[str]]] | None = None
    # From `Dataset.same_groups`: how another table cut these columns. One that this table lacks is passed over.
    like: Mapping[str, Any] | None = field(default=None, repr=False)

    @property
    def noun(self) -> str:
        return self.title or self.option

    @property
    def is_exclusive(self) -> bool:
        """Whether such a column can have no other role. One that is sliced or shown may well be the id."""
        return self.form in ("protected", "grades", "periods", "amounts")


class ColumnKey(NamedTuple):
    option: str
    name: str  # as the file spells it
