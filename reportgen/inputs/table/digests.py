"""A short digest of a set of ids, by which two reports show whether they are of the same rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from reportgen.inputs.table.table import Column, to_numpy
from reportgen.predictions import Array

# Past this, hashing text would take a noticeable share of a report's time.
_MOST_TEXT_BYTES = 20_000_000


def mixed(numbers: Array) -> Array:
    """The last step of SplitMix64."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


def _text_numbers(text: Column) -> Array:
    """For each cell, the sum of its bytes, each times a factor that its place gives."""
    _, offsets, content = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    starts, lengths = bounds[:-1], np.diff(bounds)
    data, sums = np.frombuffer(content, np.uint8), np.zeros(len(text), np.uint64)
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        rows = np.flatnonzero(lengths == length)
        cells = np.lib.stride_tricks.sliding_window_view(data, length)[starts[rows]]
        sums[rows] = np.einsum("ij,j->i", cells, mixed(np.arange(1, length + 1, dtype=np.uint64)))
    return sums


def ids_digest(blocks: Sequence[Column]) -> str | None:
    """The same in any order. The blocks are as `cells.identifiers` gives them."""
    blocks = [present for block in blocks if len(present := block.drop_null())]
    kinds = {block.type for block in blocks}
    if kinds == {pa.int64()}:
        numbers = (to_numpy(block).view(np.uint64) + np.uint64(1) for block in blocks)
    elif kinds == {pa.string()} and sum(block.nbytes for block in blocks) <= _MOST_TEXT_BYTES:
        numbers = (_text_numbers(block) for block in blocks)
    else:
        return None
    return f"{sum(int(mixed(each).sum()) for each in numbers) % 2**64:016x}"
