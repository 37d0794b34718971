"""SplitMix64's hash of 64-bit numbers. No two are equal, and no library's version can change them."""

import numpy as np

from reportgen.rows import Array

_STEP = np.uint64(0x9E3779B97F4A7C15)


def mixed(numbers: Array) -> Array:
    """The last step alone."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


def scrambled(places: Array) -> Array:
    """What the generator gives at these places of its stream."""
    return mixed(places * _STEP)


def first_draw(seeds: Array) -> Array:
    """What it gives first from these seeds. Neighbours land far apart."""
    return mixed(seeds.astype(np.uint64) + _STEP)
