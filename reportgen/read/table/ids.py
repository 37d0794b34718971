"""Columns that identify something: matching rows by id, ids and subjects that repeat, and clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.hashing import mixed
from reportgen.read.table import cells
from reportgen.read.table.blocks import Block, Column, filled, joined
from reportgen.read.table.cells import as_text
from reportgen.read.table.names import ColumnRef, show
from reportgen.rows import Array
from reportgen.wording import counted, listing, quote, share, typed

# A short digest of a set of ids, by which two reports show whether they are of the same rows

# Past this, hashing text would take a noticeable share of a report's time.
_MOST_TEXT_BYTES = 20_000_000


def text_numbers(text: Column) -> Array:
    """For each cell, the sum of its bytes, each times a factor that its place gives."""
    lengths, sums = np.asarray(pc.binary_length(text)), np.zeros(len(text), np.uint64)
    for length in np.unique(lengths[lengths > 0]).tolist():
        rows = np.flatnonzero(lengths == length)
        encoded = np.asarray(text.take(rows).cast(pa.binary())).astype(f"S{length}")
        letters = encoded.view(np.uint8).reshape(-1, length)
        sums[rows] = np.einsum("ij,j->i", letters, mixed(np.arange(1, length + 1, dtype=np.uint64)))
    return sums


def ids_digest(blocks: Sequence[Column]) -> str | None:
    """The same in any order. The blocks are as `cells.identifiers` gives them."""
    blocks = [present for block in blocks if len(present := block.drop_null())]
    kinds = {block.type for block in blocks}
    if kinds == {pa.int64()}:
        numbers = (np.asarray(block).view(np.uint64) + np.uint64(1) for block in blocks)
    elif kinds == {pa.string()} and sum(block.nbytes for block in blocks) <= _MOST_TEXT_BYTES:
        numbers = (text_numbers(block) for block in blocks)
    else:
        return None
    return f"{sum(int(mixed(each).sum()) for each in numbers) % 2**64:016x}"


# Matching the rows of two tables: by id, or by position when neither has one

_HASHED_AT_ONCE = 1_000_000
_BUCKET_BITS = 5


@dataclass(frozen=True)
class Side:
    name: str
    rows: int
    ids: Column | None
    index: Column | None  # an unnamed first column


def check_size(rows: int, cells: int, name: str) -> None:
    if rows > limits.ROWS_AT_ONCE or cells > 2 * limits.SCORES_AT_ONCE:
        raise ReportError(
            f"{name} is too large for a join, a paired comparison or an option such as --time, which need every row "
            f"at once: the limit is {limits.ROWS_AT_ONCE:,} rows and {2 * limits.SCORES_AT_ONCE:,} cells. Put the "
            "truth in the prediction file, compare with an earlier JSON report, or keep fewer rows with --where."
        )


def _looked_up(ids: Column, others: Column) -> Array:
    return filled(pc.index_in(ids, value_set=others, skip_nulls=True), -1)


def _buckets(ids: Column) -> Array:
    """A small number for each id, which spreads them evenly whatever their pattern."""
    numbers = np.asarray(ids).view(np.uint64)
    pieces = np.array_split(numbers, 1 + len(numbers) // (1 << 16))
    return np.concatenate([(mixed(piece) >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint8) for piece in pieces])


def places_in(ids: Column, others: Column) -> Array:
    """Where each id first stands among the others; -1 where it does not."""
    if ids.type != others.type:
        ids, others = as_text(ids), as_text(others)
    if len(others) < _HASHED_AT_ONCE or not pa.types.is_int64(ids.type):
        return _looked_up(ids, others)
    # One hash table of ten million ids takes 700 MB, and is slower than several small ones.
    places, own_buckets, their_buckets = np.full(len(ids), -1, np.int32), _buckets(ids), _buckets(others)
    for bucket in range(1 << _BUCKET_BITS):
        own, theirs = np.flatnonzero(own_buckets == bucket), np.flatnonzero(their_buckets == bucket)
        places[own] = np.append(theirs, -1)[_looked_up(ids.take(own), others.take(theirs))]
    return places


def examples(ids: Column, rows: Array) -> str:
    shown = [quote(str(value)) if value is not None else "(empty)" for value in ids.take(rows[:3]).to_pylist()]
    return listing(shown) if len(rows) <= 3 else ", ".join([*shown, "…"])


def counts_rows(index: Column) -> bool:
    return any(index.equals(pa.array(np.arange(start, start + len(index)))) for start in (0, 1))


def _is_shuffled_count(index: Column) -> bool:
    return not counts_rows(index) and counts_rows(index.sort())


def match_columns(first: Side, second: Side) -> tuple[Column, Column] | None:
    """The columns to match by; None to match by position."""
    if first.ids is not None and second.ids is not None:
        return first.ids, second.ids
    if first.ids is not None or second.ids is not None:
        has, lacks = (first, second) if first.ids is not None else (second, first)
        raise ReportError(
            f"{has.name} has an id column and {lacks.name} has none, so their rows cannot be matched. Name a "
            "column of both with --id, or give --id none if the rows are in the same order."
        )
    for has, lacks in ((first, second), (second, first)):
        if has.index is not None and lacks.index is None and _is_shuffled_count(has.index):
            raise ReportError(
                f"The row numbers of {has.name} are out of order, and {lacks.name} has none. Sort it by them, "
                "or give --id none if the rows of both are in the same order as they stand."
            )
    if first.index is None or second.index is None or first.index.equals(second.index):
        return None
    counting = [counts_rows(first.index), counts_rows(second.index)]
    if not any(counting):
        return first.index, second.index
    if not all(counting) and (places_in(first.index, second.index) >= 0).all():
        raise ReportError(
            f"The unnamed first columns of {first.name} and {second.name} hold the same numbers in another order. "
            "Give --id '' to match rows by that column, or --id none to match them by position."
        )
    return None


def check_lengths(first: Side, second: Side) -> None:
    if first.rows != second.rows:
        raise ReportError(
            f"{first.name} has {first.rows:,} rows and {second.name} has {second.rows:,}, and they have no id "
            "to match them by. Add an id column to both, and name it with --id."
        )


# Signs that rows are not independent: subjects and ids that repeat

# With fewer repeats than this share of the rows, even exact copies would widen an interval by under 5%.
_REPEATS_THAT_MATTER = 0.05
_STRAY_REPEATS = 2


def _different(values: Column) -> int:
    """How many different values a column without nulls holds."""
    if not pa.types.is_integer(values.type):
        return len(pc.unique(values))
    numbers = np.asarray(values)
    if (numbers[1:] > numbers[:-1]).all():
        return len(numbers)
    numbers = np.sort(numbers)
    return 1 + int(np.count_nonzero(numbers[1:] != numbers[:-1]))


def count_repeated_ids(blocks: list[Column]) -> int:
    """Rows whose id an earlier row has."""
    if not blocks:
        return 0
    ids = joined(blocks).drop_null()
    return len(ids) - _different(ids)


def ids_shared_by_clusters(blocks: list[Column], clusters: Array) -> int:
    """Like `count_repeated_ids`, but the rows of one id in one cluster count as one."""
    encoded = joined(blocks).dictionary_encode()
    ids = filled(encoded.indices, -1).astype(np.int64)
    pairs = (ids * len(clusters) + clusters)[ids >= 0]
    return _different(pa.array(pairs)) - len(encoded.dictionary)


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
            values = values.take(np.delete(np.arange(len(values)), blank))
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


# --cluster: numbering the rows that belong together, and refusing too few clusters or too large ones

_FEWEST_CLUSTERS = 10
_LARGEST_CLUSTER = 0.25  # as a share of the rows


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
    blank = ~np.asarray(names.is_valid())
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
    codes, names = np.asarray(encoded.indices), encoded.dictionary
    blank = _is_blank(names)
    if blank.any():
        raise _missing_cluster(blocks, column, np.flatnonzero(blank[codes]))
    _check_cluster_sizes(np.bincount(codes), names, column, source)
    return codes


def number_further_clusters(known: list[ClusterCells], further: list[ClusterCells]) -> Array:
    """For rows without truth: the numbering goes on, and a row that names no cluster stands alone."""
    encoded = joined([block.values for block in (*known, *further)]).dictionary_encode(null_encoding="encode")
    codes = np.asarray(encoded.indices)[sum(len(block.values) for block in known) :]
    blank = _is_blank(encoded.dictionary)
    alone = blank[codes]
    without_blanks = np.cumsum(~blank) - 1
    return np.where(alone, without_blanks[-1] + np.cumsum(alone), without_blanks[codes])
