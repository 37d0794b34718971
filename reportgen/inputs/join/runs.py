"""--repeat: the stacked rows of several training runs, taken apart and put in one order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.join import alignment
from reportgen.inputs.join.matching import places_in
from reportgen.inputs.join.subsets import rows_of
from reportgen.predictions import Model, Pair
from reportgen.wording import quote

_SAME_ROWS = (
    "--repeat needs every run on the same rows, matched by id or, with --id none, by position. If each run has rows "
    "of its own, give --fold in its place."
)


def _taken_apart(stacked: Model, runs: int) -> list[Model]:
    *groups, run_of_row = stacked.rows.groups
    stacked = replace(stacked, rows=replace(stacked.rows, groups=tuple(groups)))
    ends = np.cumsum(np.bincount(run_of_row, minlength=runs))
    return [rows_of(stacked, rows) for rows in np.split(np.argsort(run_of_row, kind="stable"), ends[:-1])]


def _without_index(model: Model) -> Model:
    return replace(model, names=replace(model.names, index=None))


def _aligned(first: Model, other: Model, names: tuple[str, str]) -> Model:
    if len(first.rows) != len(other.rows) and first.names.ids is None:
        raise ReportError(f"{names[0]} has {len(first.rows):,} rows and {names[1]} {len(other.rows):,}. {_SAME_ROWS}")
    if first.names.index is not None and (places_in(other.names.index, first.names.index) < 0).all():
        first, other = _without_index(first), _without_index(other)  # it counts on through the stacked runs
    ids = alignment.ids_of(first, other, names)
    other = alignment.in_order(first, other, ids, names, _SAME_ROWS)
    same_classes = np.arange(len(first.problem.classes))
    alignment.check_same_data(Pair(first, other, same_classes), names, matched_by_id=ids is not None)
    return replace(other, features=first.features)


def split_runs(stacked: Model, labels: Sequence[str], source: str) -> list[Model]:
    """The last array of the rows' `groups` says which run each row is of."""
    first, *others = _taken_apart(stacked, len(labels))
    names = [(f"{source}'s run {quote(labels[0])}", f"its run {quote(label)}") for label in labels[1:]]
    return [first, *(_aligned(first, other, pair) for other, pair in zip(others, names, strict=True))]
