"""The rows that a tally keeps, for what counts cannot tell: how classes, or the rows of a cluster, move together."""

from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Array, Predictions

_MOST_SAMPLED_SCORES = 1 << 22
_GOLDEN_RATIO = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class KeptRows:
    """All of the rows; or, where scores are binned, a sample that is thinned as it grows."""

    blocks: tuple[Predictions, ...]
    # For a sample, each row's place in the draw. A row is kept while that is under `share`.
    draws: tuple[Array, ...] = ()
    share: float = 1.0

    def __add__(self, other: "KeptRows") -> "KeptRows":
        both = KeptRows(self.blocks + other.blocks, self.draws + other.draws, max(self.share, other.share))
        if not both.draws:
            return both
        both = both._thinned(min(self.share, other.share))
        while sum(block.scores.size for block in both.blocks if block.scores is not None) > _MOST_SAMPLED_SCORES:
            both = both._thinned(both.share / 2)
        return both

    def _thinned(self, share: float) -> "KeptRows":
        blocks, draws = [], []
        for block, draw in zip(self.blocks, self.draws, strict=True):
            kept = np.flatnonzero(draw < share)
            if len(kept):
                blocks.append(block if len(kept) == len(draw) else block.take(kept))
                draws.append(draw[kept])
        return KeptRows(tuple(blocks), tuple(draws), share)


def sample_of(block: Predictions) -> KeptRows:
    # Multiples of the golden ratio spread evenly, and fall in step with no pattern that rows are likely to have.
    return KeptRows((block,), (np.arange(1, len(block) + 1) * _GOLDEN_RATIO % 1,))
