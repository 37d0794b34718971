"""Putting one model's rows in another's order, and refusing when they are not the same rows."""

from dataclasses import replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.join import matching
from reportgen.inputs.join.matching import Side, examples, places_in
from reportgen.inputs.join.subsets import rows_of
from reportgen.inputs.table.table import Column
from reportgen.predictions import Array, Model, Pair
from reportgen.wording import counted, listing, quote

Names = tuple[str, str]


def ids_of(first: Model, second: Model, names: Names) -> tuple[Column, Column] | None:
    """The columns to match by; None to match by position."""
    sides = [
        Side(name, len(model.rows), model.names.ids, model.names.index)
        for name, model in zip(names, (first, second), strict=True)
    ]
    ids = matching.match_columns(*sides)
    if ids is None:
        matching.check_lengths(*sides)
    return ids


def in_order(first: Model, second: Model, ids: tuple[Column, Column] | None, names: Names, remedy: str) -> Model:
    """The second model, with its rows in the first one's order and under its names."""
    if ids is None or ids[0].equals(ids[1]):
        return replace(second, names=first.names)
    own, theirs = ids
    places = places_in(own, theirs)
    used = np.zeros(len(theirs) + 1, bool)  # the last is for the ids that have no place
    used[places] = True
    if len(own) == len(theirs) and used[:-1].all():
        return rows_of(second, places, first.names)
    sides = ((own, np.flatnonzero(places < 0)), (theirs, np.flatnonzero(places_in(theirs, own) < 0)))
    only = [
        f"{counted(len(rows), 'id')} only in {name} ({examples(column, rows)})"
        for (column, rows), name in zip(sides, names, strict=True)
        if len(rows)
    ]
    how = " and ".join(only) or "ids repeat, and the order differs"
    raise ReportError(f"{names[0]} and {names[1]} do not hold the same rows: {how}. {remedy}")


def _not_the_same_data(what: str, differ: Array, model: Model, names: Names, matched_by_id: bool) -> ReportError:
    rows = np.flatnonzero(differ)
    shown = listing(quote(model.names.name(int(row))) for row in rows[:3])
    order = "" if matched_by_id else ", in the same order or with an id column"
    return ReportError(
        f"The {what} differs between {names[0]} and {names[1]} on {counted(len(rows), 'row')}, such as "
        f"{shown}. Both must be evaluated on the same data{order}."
    )


def check_same_data(pair: Pair, names: Names, matched_by_id: bool) -> None:
    own, theirs = pair.model.rows, pair.baseline.rows
    if pair.model.problem.task == "multilabel":
        differ = (theirs.truth[np.argsort(pair.translation)] != own.truth).any(axis=0)
    else:
        differ = pair.translation.astype(np.min_scalar_type(pair.translation.max()))[theirs.truth] != own.truth
    if differ.any():
        raise _not_the_same_data("truth", differ, pair.model, names, matched_by_id)
    if own.weights is not None and (differ := own.weights != theirs.weights).any():
        raise _not_the_same_data("weight", differ, pair.model, names, matched_by_id)
