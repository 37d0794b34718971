"""What rules are given, and what they return."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from reportgen.inputs.detect.layouts import Layout
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.detect.words import Kind, meaning_of
from reportgen.inputs.table.labels import label_key
from reportgen.inputs.table.names import ColumnRef, is_unnamed, name_key
from reportgen.options import NO_COLUMN, ReadingOptions

T = TypeVar("T")
Role = Literal[
    "truth",
    "predicted",
    "score",
    "id",
    "weight",
    "fold",
    "stacking",
    "grade",
    "time",
    "protected",
    "repeat",
    "baseline",
]
# "single" is one column, whatever its cells hold, and "columns" is one for each class. "top" is the predicted class's
# probability. With "none", an option has set the role aside, and its columns are not to be taken for anything else.
Shape = Literal["single", "columns", "top", "none"]


@dataclass(frozen=True)
class Claim:
    """A rule's opinion that some columns have a role."""

    role: Role
    columns: tuple[ColumnRef, ...]
    reason: str
    shape: Shape = "single"
    classes: tuple[str, ...] = ()  # whose each column is, or each item of a vector
    given: bool = False  # by an option
    note: str | None = None  # for the report, where the reader should check the choice
    caution: str | None = None  # likewise, but for page one, since every figure rests on the choice
    doubt: str | None = None  # why the user must be asked, even if no other claim competes

    @property
    def column(self) -> ColumnRef:
        return self.columns[0]


def claims(role: Role, columns: Iterable[ColumnRef], reason: str) -> Iterator[Claim]:
    """Rival claims, one for each column."""
    return (Claim(role, (column,), reason) for column in columns)


@dataclass(frozen=True)
class Context:
    """What a rule may look at: the sample, the options, and the claims that have been upheld so far."""

    sample: Sample
    layout: Layout
    options: ReadingOptions
    upheld: tuple[Claim, ...] = ()

    def upholding(self, *more: Claim) -> "Context":
        return replace(self, upheld=(*self.upheld, *more))

    def is_decided(self, role: Role) -> bool:
        return any(claim.role == role for claim in self.upheld)

    def is_given(self, role: Role) -> bool:
        return any(claim.role == role and claim.given for claim in self.upheld)

    def holder(self, role: Role) -> Claim | None:
        return next((claim for claim in self.upheld if claim.role == role and claim.shape != "none"), None)

    @property
    def truth(self) -> Claim:
        """For the rules that run once the truth is decided."""
        claim = self.holder("truth")
        assert claim is not None
        return claim

    @cached_property
    def classes(self) -> set[str]:
        """Those that the options, the truth and the predicted labels show, as far as they are decided."""
        found = set(map(label_key, self.options.classes))
        for claim in filter(None, (self.holder("truth"), self.holder("predicted"))):
            found |= set(map(label_key, claim.classes)) or self.labels_in(claim.column)
        return found

    @cached_property
    def class_spellings(self) -> set[str]:
        """The classes, and the new names that --class-name gives them, which columns may use too."""
        return self.classes | {label_key(name) for pair in self.options.class_names() for name in pair}

    def labels_in(self, column: ColumnRef) -> set[str]:
        return self.sample[column].classes(self.options.label_separator)

    def holds_lists(self, column: ColumnRef) -> bool:
        """Whether each cell is a list of labels."""
        separator = self.options.label_separator
        return separator != NO_COLUMN and (bool(separator) or self.sample[column].holds_lists)

    @cached_property
    def _results(self) -> dict[Callable[..., Any], Any]:
        return {}

    def remembered(self, compute: Callable[["Context"], T]) -> T:
        """For what several rules need, and what is slow on a wide file."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]

    def _without_role(self, columns: list[ColumnRef]) -> list[ColumnRef]:
        held = {column for claim in self.upheld for column in claim.columns}
        return [column for column in columns if column not in held and not is_unnamed(column.name)]

    @cached_property
    def free(self) -> list[ColumnRef]:
        """The prediction file's columns that have no role yet."""
        return self._without_role(self.sample.own_columns)

    @cached_property
    def free_for_truth(self) -> list[ColumnRef]:
        """Likewise, in the file that holds the truth."""
        return self._without_role(self.sample.truth_file_columns) if self.sample.truth_source else self.free

    def worded(self, *kinds: Kind) -> list[ColumnRef]:
        """The free columns whose names' words are of these kinds."""
        return [column for column in self.free if meaning_of(column.name).kind in kinds]


Rule = Callable[[Context], Iterable[Claim]]
Preference = Callable[[Context, Claim], bool]


def called(columns: Iterable[ColumnRef], names: Iterable[str]) -> list[ColumnRef]:
    """The columns that have one of these names, in the order of the names."""
    order = {key: rank for rank, key in enumerate(dict.fromkeys(map(name_key, names)))}
    found = (column for column in columns if name_key(column.name) in order)
    return sorted(found, key=lambda column: order[name_key(column.name)])


def is_called(column: ColumnRef, names: Iterable[str]) -> bool:
    return bool(called([column], names))
