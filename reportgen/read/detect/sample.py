"""What the rules are given, a sample of each column, and what they return: claims."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import pyarrow as pa

from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions, flag
from reportgen.read.detect.layouts import Layout, label_and_score_names
from reportgen.read.table import cells, lists
from reportgen.read.table.blocks import Block, Column, Source, filled, joined
from reportgen.read.table.labels import MISSING_WORDS, are_names, label_key, without_prefix
from reportgen.read.table.names import ColumnRef, Kind, is_unnamed, meaning_of, name_key
from reportgen.rows import Array

FEW_CLASSES = 20
_SPELT_VECTORS = 200


@dataclass
class ColumnSample:
    """One column's values. A few bad cells do not change what it is; reading names them later."""

    block: Block
    name: str
    label_prefix: str | None = None
    has_thousands: bool = False

    def __len__(self) -> int:
        return len(self.block)

    @cached_property
    def column(self) -> Column:
        return self.block.columns[self.name]

    @cached_property
    def distinct(self) -> tuple[Array, list[str]]:
        """Each row's index into the distinct values, as trimmed text."""
        try:
            codes, values = cells.distinct(self.column)
            return codes, [(cell or "").strip() for cell in cells.as_text(values).to_pylist()]
        except (pa.ArrowException, ReportError):
            # Values that are no text, such as images, have no role.
            return np.zeros(len(self), dtype=int), [""]

    @property
    def spellings(self) -> list[str]:
        return self.distinct[1]

    @cached_property
    def labels(self) -> tuple[Array, list[str]]:
        """Each row's index into the distinct label keys, or -1 where it has no label; and those keys."""
        places: dict[str, int] = {}
        keys = [label_key(without_prefix(spelling, self.label_prefix)) for spelling in self.spellings]
        # Among names, NA and None are classes. A stray word among numbers does not make them so.
        words = [key for key in keys if key.casefold() in MISSING_WORDS]
        words_are_classes = bool(words) and are_names(keys) and not len(self.present)
        lookup = []
        for key in keys:
            is_missing = not key or (key in words and not words_are_classes)
            lookup.append(-1 if is_missing else places.setdefault(key, len(places)))
        return np.array(lookup, dtype=int)[self.distinct[0]], list(places)

    @cached_property
    def keys(self) -> set[str]:
        return set(self.labels[1])

    def row_keys(self) -> list[str]:
        codes, keys = self.labels
        return [keys[code] if code >= 0 else "" for code in codes]

    @cached_property
    def holds_lists(self) -> bool:
        return lists.holds_lists(self.column)

    @cached_property
    def holds_score_vectors(self) -> bool:
        fraction = re.compile(r"[\[ ,]-?\d*\.\d*[1-9]|\de-")
        if not self.holds_lists:
            return False
        # Spelling out every vector would take longer than reading the file.
        first = ColumnSample(self.block.take(np.arange(min(len(self), _SPELT_VECTORS))), self.name)
        if any(map(fraction.search, first.spellings)):
            return True
        return any(map(fraction.search, self.spellings[:_SPELT_VECTORS]))

    def classes(self, separator: str | None) -> set[str]:
        """The labels that occur, be they alone in their cells or in lists."""
        if separator == NO_COLUMN or not (separator or self.holds_lists):
            return self.keys
        try:
            return set(map(label_key, lists.label_lists(self.block, self.name, separator).spellings))
        except (pa.ArrowException, ReportError):
            return set()

    @cached_property
    def numbers(self) -> Array:
        """NaN where a cell is no number."""
        try:
            return filled(cells.without_blanks(self.column).cast(pa.float64(), safe=False), np.nan)
        except pa.ArrowException:
            if pa.types.is_nested(self.column.type):
                return np.full(len(self), np.nan)
            spellings = map(_without_thousands, self.spellings) if self.has_thousands else self.spellings
            return np.array(list(map(_number, spellings)))[self.distinct[0]]

    @cached_property
    def present(self) -> Array:
        return self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def numeric(self) -> bool:
        if not len(self.present):
            return False
        return len(self.present) * 2 >= len(self) or len(self.present) * 2 >= len(self.keys)

    @cached_property
    def fractional(self) -> bool:
        return self.numeric and bool((self.present % 1).any())

    @cached_property
    def within_unit(self) -> bool:
        return self.numeric and bool(self.present.min() >= 0 and self.present.max() <= 1)

    @property
    def probabilities(self) -> bool:
        return self.within_unit and self.fractional

    @property
    def indicator(self) -> bool:
        return not self.fractional and self.keys <= {"0", "1", "yes", "no"}

    @property
    def unique(self) -> bool:
        return not self.fractional and not self.holds_lists and len(set(self.spellings)) == len(self) > 2

    @property
    def categorical(self) -> bool:
        """Whether the values could be classes: they are no measurements, and they repeat."""
        if self.fractional or self.holds_score_vectors or not self.keys:
            return False
        if self.unique:
            return False
        return len(self.keys) <= max(FEW_CLASSES, len(self) / 2)


def _without_thousands(text: str) -> str:
    """A lone comma or point may be the decimal mark, and stays."""
    found = re.fullmatch(r"[-+−]?[1-9]\d{0,2}([,.\s])\d{3}(\1\d{3})*([.,]\d+)?", text)
    is_grouped = found and (found[1].isspace() or found[2] or found[3])
    return text.replace(found[1], "") if found and is_grouped else text


def _number(text: str) -> float:
    text = re.sub(r"\s*%$", "e-2", text.strip("'\"").replace(",", ".").replace("−", "-"))
    try:
        return float(text)
    except ValueError:
        return np.nan


@dataclass(frozen=True)
class Sample:
    """The columns of the prediction file, and of any truth file."""

    source: Source
    truth_source: Source | None = None
    label_prefix: str | None = None
    has_thousands: bool = False  # 1,234.5 is a number, as in a regression; reading asks for the decimal mark
    leading_rows: int = 0  # only these stand side by side in the two files; those added for variety do not
    _columns: dict[ColumnRef, ColumnSample] = field(default_factory=dict, init=False, repr=False)

    def source_of(self, column: ColumnRef) -> Source:
        return self.truth_source if self.truth_source and column.in_truth_file else self.source

    def __getitem__(self, column: ColumnRef) -> ColumnSample:
        if column not in self._columns:
            self._columns[column] = ColumnSample(
                self.source_of(column).sample, column.name, self.label_prefix, self.has_thousands
            )
        return self._columns[column]

    @cached_property
    def own_columns(self) -> list[ColumnRef]:
        return [ColumnRef(name) for name in self.source.sample.columns]

    @cached_property
    def truth_file_columns(self) -> list[ColumnRef]:
        names = self.truth_source.sample.columns if self.truth_source else ()
        return [ColumnRef(name, in_truth_file=True) for name in names]

    @cached_property
    def is_headerless(self) -> bool:
        """Whether the prediction file's columns are named 1, 2 and so on."""
        return all(column.name == str(place) for place, column in enumerate(self.own_columns, 1))

    def find(self, wanted: str, truth_first: bool = False) -> ColumnRef | None:
        sides = [(False, self.source), (True, self.truth_source)]
        for in_truth_file, source in reversed(sides) if truth_first else sides:
            if source and (name := source.find(wanted)) is not None:
                return ColumnRef(name, in_truth_file)
        return None

    def namesake(self, column: ColumnRef) -> ColumnRef | None:
        """The prediction file's column that has this name."""
        name = self.source.find(column.name)
        return None if name is None else ColumnRef(name)

    def named(self, wanted: str, option: str, truth_first: bool = False) -> ColumnRef:
        """A column that the user named."""
        column = self.find(wanted, truth_first)
        if column is None:
            source = self.truth_source if truth_first and self.truth_source else self.source
            raise source.missing(wanted, option)
        return column

    def is_in_every_part(self, column: ColumnRef) -> bool:
        """And once only. A column that nobody asked for must never be the cause of a refusal."""
        return all(list(part.header).count(column.name) == 1 for part in self.source_of(column).parts)

    def requested(self, request: ColumnRequest) -> Iterator[tuple[ColumnRef, ...]]:
        """For each of a request's names, its column; or for groups, the columns of COL+COL."""
        for given in request.names:
            is_intersection = request.form in ("groups", "protected") and self.find(given) is None
            names = [name.strip() for name in given.split("+")] if is_intersection else [given]
            if request.like is None or all(map(self.find, names)):
                yield tuple(dict.fromkeys(self.named(name, flag(request.option)) for name in names))

    def declines(self, given: str | None) -> bool:
        """Whether an option says that there is no such column."""
        if given != NO_COLUMN:
            return False
        column = None if self.source.lacks_truth else self.find(NO_COLUMN)  # that one is not the file's
        return column is None or self[column].fractional  # the scores of a class called none

    def throughout(self, columns: Sequence[ColumnRef]) -> Iterator["Sample"]:
        """This sample, then every block of these columns of one file, for what must hold in every row."""
        yield self
        source = self.source_of(columns[0])
        if source.has_more:
            for block in blocks_with(source, [column.name for column in columns]):
                piece = replace(source, sample=block)
                yield Sample(piece, piece, self.label_prefix)


def blocks_with(source: Source, names: list[str]) -> Iterator[Block]:
    names = list(dict.fromkeys(names))
    for part in source.parts:
        if set(names) <= set(part.header):
            yield from filter(len, part.blocks(names))


# Later rows, which show the other classes of a sorted file

_ADDED_ROWS = 200


def _may_be_label_or_score(name: str) -> bool:
    return name_key(name) in label_and_score_names() or meaning_of(name).kind in ("truth", "prediction")


def with_variety(source: Source) -> Source:
    """A sorted file begins with one class, so add the first rows in which a likely label or score differs."""
    if not source.has_more:
        return source
    names = list(source.sample.columns)
    likely = names if len(names) == 1 else filter(_may_be_label_or_score, names)
    likely = [name for name in likely if not ColumnSample(source.sample, name).holds_score_vectors]
    spellings = {name: set(ColumnSample(source.sample, name).spellings) for name in likely}
    constant = {name: found.pop() for name, found in spellings.items() if len(found) == 1}
    pieces = [source.sample]
    blocks = blocks_with(source, names)
    while constant and (block := next(blocks, None)) is not None:
        wanted = np.zeros(len(block), dtype=bool)
        for name, text in list(constant.items()):
            codes, found = ColumnSample(block, name).distinct
            differs = np.array([spelling != text for spelling in found], dtype=bool)[codes]
            if differs.any():
                wanted[np.flatnonzero(differs)[:_ADDED_ROWS]] = True
                del constant[name]
        if wanted.any():
            pieces.append(block.take(np.flatnonzero(wanted)))
    return source if len(pieces) == 1 else replace(source, sample=_stacked(pieces))


def _stacked(pieces: list[Block]) -> Block:
    columns = {}
    for name in pieces[0].columns:
        each = [piece.columns[name] for piece in pieces]
        one_type = len({piece.type for piece in each}) == 1
        columns[name] = joined(each if one_type else list(map(cells.as_text, each)))
    numbers = np.concatenate([piece.origin.numbers for piece in pieces])
    return Block(columns, replace(pieces[0].origin, numbers=numbers))


# Claims, and the context in which a rule makes them

T = TypeVar("T")
Role = Literal[
    "truth", "predicted", "score", "id", "weight", "count", "fold", "stacking", "repeat", "baseline", "requested"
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
    option: str | None = None  # that of an analysis, where the role is "requested"
    note: str | None = None  # for the report, where the reader should check the choice
    caution: str | None = None  # likewise, but for page one, since every figure rests on the choice
    doubt: str | None = None  # why the user must be asked, even if no other claim competes
    is_guess: bool = False  # nothing but its kind of values speaks for it, so a refusal lists it and suggests COL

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
    of_numbers: bool = False  # the truth and the predictions are read as a regression's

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
