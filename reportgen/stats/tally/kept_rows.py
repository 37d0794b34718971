"""The rows that a tally keeps, for what counts cannot tell: how classes, or the rows of a cluster, move together."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from reportgen.predictions import Array, Predictions, concatenate

SAMPLED_SCORES = 1 << 22
_LEAST_SAMPLED_ROWS = 2_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class AllRows:
    blocks: tuple[Predictions, ...]

    def __add__(self, other: "AllRows") -> "AllRows":
        return AllRows(self.blocks + other.blocks)


@dataclass(frozen=True)
class SampledRows:
    """For scores that are binned: a sample that is thinned as it grows. A row stays while its draw is under `share`."""

    rows: Predictions
    draws: Array
    most: int
    share: float = 1.0

    @property
    def blocks(self) -> tuple[Predictions, ...]:
        return (self.rows,) if len(self.rows) else ()

    def __add__(self, other: "SampledRows") -> "SampledRows":
        draws, share = np.concatenate([self.draws, other.draws]), min(self.share, other.share)
        while np.count_nonzero(draws < share) > self.most:
            share /= 2
        kept = np.flatnonzero(draws < share)
        return SampledRows(concatenate([self.rows, other.rows]).take(kept), draws[kept], self.most, share)


KeptRows = AllRows | SampledRows


def sample_of(block: Predictions, most_scores: int) -> SampledRows:
    assert block.scores is not None
    # Multiples of the golden ratio spread evenly, and fall in step with no pattern that rows are likely to have.
    # They start from a place that the block's scores set, so that small blocks do not all make the same draws.
    draws = (np.arange(len(block)) * _GOLDEN_RATIO + zlib.crc32(block.scores[:, 0].tobytes()) / 2**32) % 1
    return SampledRows(replace(block, groups=()), draws, max(most_scores // len(block.scores), _LEAST_SAMPLED_ROWS))
