"""Signs that rows are not independent: subjects and ids that repeat."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.inputs.table import cells
from reportgen.inputs.table.table import Column, filled, from_numpy, joined, take, to_numpy
from reportgen.predictions import Array

# With fewer repeats than this share of the rows, even exact copies would widen an interval by under 5%.
_REPEATS_THAT_MATTER = 0.05
_STRAY_REPEATS = 2


def _different(values: Column) -> int:
    """How many different values a column without nulls holds."""
    if not pa.types.is_integer(values.type):
        return len(pc.unique(values))
    numbers = to_numpy(values)
    if (numbers[1:] > numbers[:-1]).all():
        return len(numbers)
    numbers = np.sort(numbers)
    return 1 + int(np.count_nonzero(numbers[1:] != numbers[:-1]))


def repeated_ids(blocks: list[Column]) -> int:
    """Rows whose id an earlier row has."""
    if not blocks:
        return 0
    ids = joined(blocks).drop_null()
    return len(ids) - _different(ids)


def ids_shared_by_clusters(blocks: list[Column], clusters: Array) -> int:
    """Like `repeated_ids`, but the rows of one id in one cluster count as one."""
    encoded = joined(blocks).dictionary_encode()
    ids = filled(encoded.indices, -1).astype(np.int64)
    pairs = (ids * len(clusters) + clusters)[ids >= 0]
    return _different(from_numpy(pairs)) - len(encoded.dictionary)


@dataclass
class Subjects:
    """The subjects met so far. They add, and hold no more values than a join does."""

    rows: int = 0  # that name one
    blocks: list[Column] = field(default_factory=list)
    too_many: bool = False

    @classmethod
    def of(cls, values: Column) -> "Subjects":
        values = values.drop_null()
        if cells.is_text(values) and len(blank := cells.blank_rows(values)):
            values = take(values, np.delete(np.arange(len(values)), blank))
        return cls(len(values), [values])

    def absorb(self, other: "Subjects") -> None:
        self.rows += other.rows
        self.too_many |= other.too_many
        self.blocks += other.blocks
        if sum(map(len, self.blocks)) > limits.ROWS_AT_ONCE:
            self.blocks = [pc.unique(joined(self.blocks))]
            self.too_many |= len(self.blocks[0]) > limits.SUBJECTS
        if self.too_many:
            self.blocks = []

    def count_if_repeated(self) -> int | None:
        """How many there are, if they repeat enough to make intervals too narrow."""
        if self.too_many or not self.rows:
            return None
        subjects = _different(joined(self.blocks))
        repeats = self.rows - subjects
        matters = repeats > _STRAY_REPEATS and repeats >= _REPEATS_THAT_MATTER * self.rows
        return subjects if matters else None
