"""The first few rows of each kind, in some order. Two such lists add to what all their rows would give together."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.hashing import first_draw
from reportgen.rows import Array, RowNames

FEWEST = 10  # of a kind, however many kinds share the room
_FEW_KINDS = 8


@dataclass(frozen=True)
class Shortlist:
    table: pa.Table  # "kind", "key" and "identity", and whatever describes a row; by kind, from the lowest key
    most: int  # of each kind. It only ever falls, so a row that was dropped is never wanted again.
    room: int  # for all the kinds together

    def __add__(self, other: "Shortlist") -> "Shortlist":
        table = pa.concat_tables([self.table, other.table])
        table = table.take(np.sort(np.unique(table["identity"], return_index=True)[1]))
        kinds, keys = np.asarray(table["kind"]), np.asarray(table["key"])
        places, most = _first(kinds, keys, min(self.most, other.most), self.room)
        return replace(self, table=table.take(places), most=most)


def shortlist(kinds: Array, keys: Array, describe: Callable[[Array], pa.Table], most: int, room: int) -> Shortlist:
    """Only the rows that make the list are described. Among equal keys, the earliest do."""
    places, most = _first(kinds, keys, most, room)
    table = describe(places).append_column("kind", pa.array(kinds[places])).append_column("key", pa.array(keys[places]))
    return Shortlist(table, most, room)


def _contenders(kinds: Array, keys: Array, most: int) -> Array:
    """Most rows need not be sorted."""
    present = np.flatnonzero(np.bincount(kinds) > most)
    contends = np.ones(len(keys), bool)
    for kind in present if len(present) <= _FEW_KINDS else ():
        is_own = kinds == kind
        contends &= ~is_own | (keys <= np.partition(keys[is_own], most)[most])
    return np.flatnonzero(contends)


def _first(kinds: Array, keys: Array, most: int, room: int) -> tuple[Array, int]:
    """The places of each kind's lowest keys, and how many of each there is room for."""
    places = _contenders(kinds, keys, most)
    places = places[np.lexsort((keys[places], kinds[places]))]
    ranks = np.arange(len(places)) - np.searchsorted(kinds[places], kinds[places])
    needed = np.cumsum(np.bincount(ranks, minlength=most)[:most])
    most = min(most, max(int(np.count_nonzero(needed <= room)), FEWEST))
    return places[ranks < most], most


def draws(names: RowNames, rows: Array, by_id: bool) -> Array:
    """A hash of each row's id or line. Its order favours no row, and is the same however the file is cut up."""
    numbers = names.numbers[rows].astype(np.int64)
    if names.ids is None or not by_id:
        return first_draw(numbers)
    ids = names.ids.take(rows)
    if not pa.types.is_integer(ids.type):
        # Another block may hold nothing but such ids, and so have them as integers.
        is_integer = pc.match_substring_regex(ids, r"^(0|-?[1-9]\d{0,17})$")
        is_text = np.asarray(pc.invert(is_integer).fill_null(False))
        numbers[is_text] = pd.util.hash_array(np.asarray(ids.filter(is_text)), categorize=False).view(np.int64)
        ids = pc.if_else(is_integer, ids, None).cast(pa.int64())
    return first_draw(np.asarray(pc.coalesce(ids, pa.array(numbers))))
