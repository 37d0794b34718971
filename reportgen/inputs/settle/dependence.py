"""Rows that are not independent: the clusters that the user names, and subjects and ids that repeat."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, filled, from_numpy, joined, take, to_numpy
from reportgen.predictions import Array
from reportgen.wording import counted, quote, share, typed

_FEWEST_CLUSTERS = 10
_LARGEST_CLUSTER = 0.25  # as a share of the rows
# With fewer repeats than this share of the rows, even exact copies would widen an interval by under 5%.
_REPEATS_THAT_MATTER = 0.05
_STRAY_REPEATS = 2


@dataclass(frozen=True)
class ClusterCells:
    """One block's cells of the cluster column."""

    values: Column
    places: Block


def too_many_for_clusters(source: str, limit: str) -> ReportError:
    return ReportError(
        f"{source} is too large for --cluster, which needs every row at once: the limit is {limit}. "
        "Evaluate a sample of whole clusters, or drop --cluster."
    )


def _is_blank(names: Column) -> Array:
    """Which of a column's different values name nobody."""
    blank = ~to_numpy(names.is_valid())
    if not cells.is_text(names):
        return blank
    words = cells.matches(names, cells.BLANK)
    if words.any() and not cells.matches(names, r"\d").any():
        words &= ~cells.matches(names, "^NA$")  # among words, it may be a country or a region
    return blank | words


def _missing_cluster(blocks: list[ClusterCells], column: ColumnRef, lacking: Array) -> ReportError:
    starts = np.cumsum([0, *(len(block.values) for block in blocks)])
    index = int(np.searchsorted(starts, lacking[0], "right")) - 1
    block, row = blocks[index], int(lacking[0] - starts[index])
    others = f" ({len(lacking):,} rows lack one)" if len(lacking) > 1 else ""
    return ReportError(
        f"{block.places.side(column).cell(column.name, row)}: the cluster is missing{others}. "
        "Every row needs one; give a row that stands alone an id of its own."
    )


def _check_cluster_sizes(sizes: Array, names: Column, column: ColumnRef, source: str) -> None:
    remedy = f"Give {typed('--slice', column.name)} in place of --cluster, to see each one's figures."
    if len(sizes) < _FEWEST_CLUSTERS:
        raise ReportError(
            f"{source}: {show(column)} makes {counted(len(sizes), 'cluster')}, and honest intervals need at least "
            f"{_FEWEST_CLUSTERS}. {remedy}"
        )
    largest = sizes.max() / sizes.sum()
    if largest > _LARGEST_CLUSTER:
        raise ReportError(
            f"{source}: the cluster {quote(str(names[int(sizes.argmax())].as_py()))} of {show(column)} holds "
            f"{share(largest)} of the rows, and honest intervals allow at most {share(_LARGEST_CLUSTER)}. {remedy}"
        )


def check_enough_clusters(clusters: Array, rows: str) -> None:
    """For what is left once some rows are set aside."""
    sizes = np.bincount(clusters)
    if len(sizes) < _FEWEST_CLUSTERS or sizes.max() > _LARGEST_CLUSTER * len(clusters):
        raise ReportError(
            f"{rows} make {counted(len(sizes), 'cluster')}, the largest with {share(sizes.max() / len(clusters))} of "
            f"them. Honest intervals need at least {_FEWEST_CLUSTERS}, and none with over {share(_LARGEST_CLUSTER)}."
        )


def number_clusters(blocks: list[ClusterCells], column: ColumnRef, source: str) -> Array:
    """Each row's cluster, numbered from 0 without gaps."""
    encoded = joined([block.values for block in blocks]).dictionary_encode(null_encoding="encode")
    codes, names = to_numpy(encoded.indices), encoded.dictionary
    blank = _is_blank(names)
    if blank.any():
        raise _missing_cluster(blocks, column, np.flatnonzero(blank[codes]))
    _check_cluster_sizes(np.bincount(codes), names, column, source)
    return codes


def number_further_clusters(known: list[ClusterCells], further: list[ClusterCells]) -> Array:
    """For rows without truth: the numbering goes on, and a row that names no cluster stands alone."""
    encoded = joined([block.values for block in (*known, *further)]).dictionary_encode(null_encoding="encode")
    codes = to_numpy(encoded.indices)[sum(len(block.values) for block in known) :]
    blank = _is_blank(encoded.dictionary)
    alone = blank[codes]
    without_blanks = np.cumsum(~blank) - 1
    return np.where(alone, without_blanks[-1] + np.cumsum(alone), without_blanks[codes])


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
