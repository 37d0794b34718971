"""What the first rows show about each column, for recognising a layout."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.detect import roles
from reportgen.inputs.detect.layouts import FOLDS, IDS, SPLITS, captured, keys_of, known_names, surroundings
from reportgen.inputs.table import cells, lists
from reportgen.inputs.table.labels import MISSING_WORDS, label_key, without_prefix
from reportgen.inputs.table.names import ColumnRef, is_unnamed, name_key
from reportgen.inputs.table.table import Block, Column, Source, filled, joined
from reportgen.options import NO_COLUMN
from reportgen.predictions import Array

_ADDED_ROWS = 200
IN_TRUTH_FILE = "\0"


@dataclass
class Look:
    """One column of the sample. A few bad cells do not change what it is; reading names them later."""

    block: Block
    name: str
    label_prefix: str | None

    @property
    def column(self) -> Column:
        return cells.plain(self.block.columns[self.name])

    @cached_property
    def texts(self) -> list[str]:
        return [(cell or "").strip() for cell in cells.as_text(self.column).to_pylist()]

    @cached_property
    def keys(self) -> set[str]:
        found = {label_key(without_prefix(text, self.label_prefix)) for text in set(self.texts)}
        return {key for key in found if key and key.casefold() not in MISSING_WORDS}

    @cached_property
    def holds_lists(self) -> bool:
        return lists.holds_lists(self.column)

    @cached_property
    def numbers(self) -> Array:
        """NaN where a cell is no number."""
        try:
            return filled(self.column.cast(pa.float64(), safe=False), np.nan)
        except pa.ArrowException:
            return np.array([_number(text) for text in self.texts])

    @cached_property
    def present(self) -> Array:
        return self.numbers[np.isfinite(self.numbers)]

    @property
    def numeric(self) -> bool:
        return len(self.present) * 2 >= len(self.numbers) or len(self.present) * 2 >= max(len(self.keys), 1)

    @property
    def fractional(self) -> bool:
        return self.numeric and bool((self.present % 1).any())

    @property
    def unit(self) -> bool:
        return self.numeric and bool(((self.present >= 0) & (self.present <= 1)).all())

    @property
    def probabilities(self) -> bool:
        return self.unit and self.fractional

    @property
    def indicator(self) -> bool:
        return not self.fractional and self.keys <= {"0", "1", "yes", "no"}

    @property
    def unique(self) -> bool:
        return not self.fractional and not self.holds_lists and len(set(self.texts)) == len(self.texts) > 2


def _number(text: str) -> float:
    text = re.sub(r"\s*%$", "e-2", text.strip("'\"").replace(",", ".").replace("−", "-"))
    try:
        return float(text)
    except ValueError:
        return np.nan


def with_variety(source: Source) -> Source:
    """A sorted file begins with one class, so add the first rows in which a likely label or score differs."""
    sample, names = source.sample, list(source.sample.columns)
    telling = known_names() - keys_of((*IDS, *FOLDS, *SPLITS)) | {"y"}
    looks = (Look(sample, name, None) for name in names if source.has_more and name_key(name) in telling)
    constant = {look.name: look.texts[0] for look in looks if len(set(look.texts)) == 1}
    pieces = [sample]
    blocks = (block for part in source.parts if set(names) <= set(part.header) for block in part.blocks(names))
    while constant and (block := next(blocks, None)) is not None:
        wanted = np.zeros(len(block), dtype=bool)
        for name, text in list(constant.items()):
            codes, values = cells.distinct(block.columns[name])
            other = np.array([(cell or "").strip() != text for cell in cells.as_text(values).to_pylist()], bool)[codes]
            if other.any():
                wanted[np.flatnonzero(other)[:_ADDED_ROWS]] = True
                del constant[name]
        pieces += [block.take(np.flatnonzero(wanted))] if wanted.any() else []
    if len(pieces) == 1:
        return source

    def column(name: str) -> Column:
        each = [cells.plain(piece.columns[name]) for piece in pieces]
        return joined(each if len({piece.type for piece in each}) == 1 else list(map(cells.as_text, each)))

    origin = replace(sample.origin, numbers=np.concatenate([piece.origin.numbers for piece in pieces]))
    return replace(source, sample=Block({name: column(name) for name in names}, origin))


@dataclass
class Sample:
    """The columns of the prediction file and of any truth file, and which already have a role."""

    source: Source
    truth_source: Source | None
    label_prefix: str | None = None
    taken: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    _looks: dict[str, Look] = field(default_factory=dict)

    def source_of(self, column: str) -> Source:
        return self.truth_source if self.truth_source and column.startswith(IN_TRUTH_FILE) else self.source

    def __getitem__(self, column: str) -> Look:
        if column not in self._looks:
            name = column.removeprefix(IN_TRUTH_FILE)
            self._looks[column] = Look(self.source_of(column).sample, name, self.label_prefix)
        return self._looks[column]

    def columns(self, truth_side: bool = False) -> list[str]:
        if truth_side and self.truth_source:
            return [IN_TRUTH_FILE + name for name in self.truth_source.sample.columns]
        return list(self.source.sample.columns)

    def free(self, truth_side: bool = False) -> list[str]:
        named = (column for column in self.columns(truth_side) if not is_unnamed(bare(column)))
        return [column for column in named if column not in self.taken]

    def called(self, names: Iterable[str], truth_side: bool = False) -> list[str]:
        """Free columns with one of these names, in the order of the names."""
        order = {key: rank for rank, key in enumerate(map(name_key, names))}
        found = (column for column in self.free(truth_side) if name_key(bare(column)) in order)
        return sorted(found, key=lambda column: order[name_key(bare(column))])

    def families(self, pattern: str, truth_side: bool = False) -> list[dict[str, str]]:
        """Free columns that fit a pattern, as {column: class}, grouped by what surrounds the class's name."""
        found: dict[str, dict[str, str]] = {}
        for column in self.free(truth_side):
            if (label := captured(pattern, bare(column))) is not None:
                found.setdefault(name_key(surroundings(pattern, bare(column))), {})[column] = label
        return list(found.values())

    def find(self, wanted: str, truth_first: bool = False) -> str | None:
        sides = [("", self.source), (IN_TRUTH_FILE, self.truth_source)][:: -1 if truth_first else 1]
        found = ((prefix, source.find(wanted)) for prefix, source in sides if source)
        return next((prefix + name for prefix, name in found if name is not None), None)

    def named(self, wanted: str, option: str, truth_first: bool = False) -> str:
        """A column that the user named."""
        if (column := self.find(wanted, truth_first)) is None:
            raise ((truth_first and self.truth_source) or self.source).missing(wanted, option)
        return self.take(column)

    def declines(self, given: str | None) -> bool:
        """Whether an option says that there is no such column."""
        return given == NO_COLUMN and self.find(NO_COLUMN) is None

    def take(self, column: str) -> str:
        self.taken.add(column)
        return column

    def ambiguous(self, question: str, options: Iterable[str], truth_side: bool = False) -> ReportError:
        name = ((truth_side and self.truth_source) or self.source).name
        return ReportError(f"{name}: {question} Say which with {' or '.join(list(options)[:8])}.")


def ref(column: str) -> ColumnRef:
    return ColumnRef(bare(column), column.startswith(IN_TRUTH_FILE))


def refs(columns: Iterable[str]) -> tuple[ColumnRef, ...]:
    return tuple(map(ref, columns))


def key_of(column: ColumnRef) -> str:
    return IN_TRUTH_FILE * column.in_truth_file + column.name


def show_all(columns: Iterable[str]) -> str:
    return roles.show_all(refs(columns))


def bare(column: str) -> str:
    return column.removeprefix(IN_TRUTH_FILE)
