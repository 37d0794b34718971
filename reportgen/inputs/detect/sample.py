"""What the first rows show about each column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.errors import ReportError
from reportgen.inputs.table import cells, lists
from reportgen.inputs.table.labels import MISSING_WORDS, are_names, label_key, without_prefix
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, Source, filled
from reportgen.options import NO_COLUMN
from reportgen.predictions import Array

_FEW_CLASSES = 20
_SPELT_VECTORS = 200


@dataclass
class ColumnSample:
    """One column's values. A few bad cells do not change what it is; reading names them later."""

    block: Block
    name: str
    label_prefix: str | None = None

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
            return np.array(list(map(_number, self.spellings)))[self.distinct[0]]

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
        return len(self.keys) <= max(_FEW_CLASSES, len(self) / 2)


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
    leading_rows: int = 0  # only these stand side by side in the two files; those added for variety do not
    _columns: dict[ColumnRef, ColumnSample] = field(default_factory=dict, init=False, repr=False)

    def source_of(self, column: ColumnRef) -> Source:
        return self.truth_source if self.truth_source and column.in_truth_file else self.source

    def __getitem__(self, column: ColumnRef) -> ColumnSample:
        if column not in self._columns:
            self._columns[column] = ColumnSample(self.source_of(column).sample, column.name, self.label_prefix)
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

    def intersected(self, given: str, option: str) -> tuple[ColumnRef, ...]:
        """The columns of COL+COL."""
        names = [given] if self.find(given) is not None else [name.strip() for name in given.split("+")]
        return tuple(dict.fromkeys(self.named(name, option) for name in names))

    def declines(self, given: str | None) -> bool:
        """Whether an option says that there is no such column."""
        if given != NO_COLUMN:
            return False
        column = self.find(NO_COLUMN)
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
