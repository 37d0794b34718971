"""Rows that tie by rounding differ in their truth as often as their neighbours do. Copies never differ."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.hashing import mixed
from reportgen.read.table.ids import counts_rows, places_in
from reportgen.rows import Array, Predictions, Problem, Rows

_KEPT = 20_000  # rows
_LEAST_EXPECTED = 12  # ties that should differ; with fewer, none may by chance
_MOST_OF_EXPECTED = 0.2
_LEAST_SHARE = 0.05  # fewer copies widen an interval by under 5%
_MISSED_BY = 2  # a prediction so far off has not settled its count
_LARGE = 1000  # whole numbers from here on, such as prices, are as fine as fractions


@dataclass(frozen=True)
class Ties:
    """A sample of the scores, drawn by their hashes, so that equal ones stay together whatever their blocks.

    Of a regression, the score is the prediction, and the outcome is whether that is too high.
    """

    scores: Array = field(default_factory=lambda: np.empty(0))
    outcomes: Array = field(default_factory=lambda: np.empty(0, bool))
    limit: int = 2**64 - 1  # every row whose hash is under this is here

    def thinned(self) -> "Ties":
        hashes, limit = mixed(self.scores.view(np.uint64) + np.uint64(1)), self.limit
        if len(hashes) > _KEPT:
            limit = min(limit, int(np.partition(hashes, _KEPT)[_KEPT]))
        kept = hashes < np.uint64(limit)
        return Ties(self.scores[kept], self.outcomes[kept], limit)

    def __add__(self, other: "Ties") -> "Ties":
        scores, outcomes = np.append(self.scores, other.scores), np.append(self.outcomes, other.outcomes)
        return Ties(scores, outcomes, min(self.limit, other.limit)).thinned()

    def copied_share(self) -> float | None:
        _, places, rows = np.unique(self.scores, return_inverse=True, return_counts=True)
        tied = np.flatnonzero(rows[1:-1] > 1) + 1
        if not len(tied):
            return None
        rates = np.bincount(places, self.outcomes) / rows
        own, nearby, size = rates[tied], (rates[tied - 1] + rates[tied + 1]) / 2, rows[tied]
        # The chance that two rows differ in their outcome: of one score, and of neighbouring scores.
        differing = np.sum(2 * own * (1 - own) * size / (size - 1))
        expected = np.sum(own * (1 - nearby) + nearby * (1 - own))
        share = float(np.sum(size - 1) / rows.sum())
        are_copies = expected >= _LEAST_EXPECTED and differing <= _MOST_OF_EXPECTED * expected
        return share if are_copies and share >= _LEAST_SHARE else None


def ties_of(rows: Rows, problem: Problem) -> Ties:
    if rows.clusters is not None:
        return Ties()
    if problem.task == "regression":
        assert rows.predicted is not None
        # A good prediction settles a small count, so such rows agree without being copies.
        is_fine = (rows.truth != np.rint(rows.truth)) | (np.abs(rows.truth) >= _LARGE)
        is_fine |= np.abs(rows.predicted - rows.truth) >= _MISSED_BY
        scores, outcomes = rows.predicted[is_fine], (rows.predicted > rows.truth)[is_fine]
    elif rows.scores is None:
        return Ties()
    elif problem.task != "multiclass":
        scores, outcomes = rows.scores[0], np.atleast_2d(rows.truth)[0] == 1
    else:
        scores, outcomes = rows.scores.max(axis=0), rows.truth == rows.predicted
    return Ties(np.ascontiguousarray(scores, float), outcomes).thinned()


def _with_the_same_ids(model: Predictions, reference: Predictions) -> int:
    ids, theirs = model.names.ids, reference.names.ids
    if ids is None or theirs is None or not len(theirs):
        return 0
    places = places_in(ids, theirs)
    shared = np.flatnonzero(places >= 0)
    if len(shared) and (counts_rows(ids.sort()) or counts_rows(theirs.sort())):
        # Any two files that number their own rows share those numbers, so the rows must be alike too.
        own, other = model.rows.take(shared), reference.rows.take(places[shared])
        has_scores = own.scores is not None and other.scores is not None
        pair = (own.scores, other.scores) if has_scores else (own.predicted, other.predicted)
        if not (np.array_equal(own.truth, other.truth) and np.array_equal(np.asarray(pair[0]), np.asarray(pair[1]))):
            return 0
    return len(shared)


def _fingerprints(rows: Rows) -> Array:
    """Of each row's truth with its score or prediction, in order."""
    columns = rows.truth, rows.predicted if rows.scores is None else rows.scores
    truth, output = (np.ascontiguousarray(np.atleast_2d(np.asarray(each))[0], float) for each in columns)
    return np.sort(mixed(mixed(output.view(np.uint64)) + truth.view(np.uint64)))


def _with_the_same_values(own: Rows, other: Rows) -> int:
    """Of rows that recur in neither file. The larger file's ties show how many would meet by chance."""
    fewer, more = sorted(map(_fingerprints, (own, other)), key=len)
    single, among = (each[(each != np.roll(each, 1)) & (each != np.roll(each, -1))] for each in (fewer, more))
    if not len(among):
        return 0
    shared = np.count_nonzero(among[np.searchsorted(among, single).clip(max=len(among) - 1)] == single)
    by_chance = (len(more) - len(among)) * len(fewer) / len(more)
    return int(shared) if shared >= _LEAST_EXPECTED + by_chance / _MOST_OF_EXPECTED else 0


def rows_in_reference(model: Predictions, reference: Predictions) -> int:
    return _with_the_same_ids(model, reference) or _with_the_same_values(model.rows, reference.rows)
