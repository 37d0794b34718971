"""--cluster: numbering the rows that belong together, and refusing too few clusters or too large ones."""

from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import show
from reportgen.inputs.table import cells
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, joined, to_numpy
from reportgen.predictions import Array
from reportgen.wording import counted, quote, share, typed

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
