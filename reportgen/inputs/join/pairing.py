"""Putting a baseline's rows in the model's order, and refusing when they are not the same rows."""

import hashlib
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.inputs.join import matching
from reportgen.inputs.join.matching import Side, examples, places_in
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.labels import label_key, loose_key, match_keys
from reportgen.inputs.table.table import Column, take, to_numpy
from reportgen.predictions import Array, Model, Pair, Problem
from reportgen.wording import counted, listing, quote


def _order(own: Column, theirs: Column, names: tuple[str, str]) -> Array | None:
    if own.equals(theirs):
        return None
    places = places_in(own, theirs)
    used = np.bincount(places[places >= 0], minlength=len(theirs))
    if len(own) == len(theirs) and (used == 1).all():
        return places
    sides = ((own, np.flatnonzero(places < 0)), (theirs, np.flatnonzero(places_in(theirs, own) < 0)))
    only = [
        f"{counted(len(rows), 'id')} only in {name} ({examples(ids, rows)})"
        for (ids, rows), name in zip(sides, names, strict=True)
        if len(rows)
    ]
    how = " and ".join(only) or "ids repeat, and the order differs"
    raise ReportError(
        f"{names[0]} and {names[1]} do not hold the same rows: {how}. Evaluate both models on the same rows, "
        "give --id none to match them by position, or give the baseline's JSON report for an unpaired comparison."
    )


def _translation(own: Problem, theirs: Problem, names: tuple[str, str]) -> Array:
    if own.task == "binary":
        return np.arange(2)
    keys = {label_key(label): index for index, label in enumerate(own.classes)}
    their_keys = [label_key(label) for label in theirs.classes]
    matches = match_keys(their_keys, keys)
    if own.task == "multilabel" and not len(matches) == len(keys) == len(their_keys):
        odd = sorted((keys.keys() - matches.values()) | (set(their_keys) - matches.keys()))
        raise ReportError(
            f"{names[0]} and {names[1]} do not have the same labels: only one has {listing(map(quote, odd))}. "
            "List them all with --classes."
        )
    extra = iter(range(len(keys), len(keys) + len(their_keys)))
    return np.array([keys[matches[key]] if key in matches else next(extra) for key in their_keys])


def _not_the_same_data(
    what: str, differ: Array, model: Model, names: tuple[str, str], matched_by_id: bool
) -> ReportError:
    rows = np.flatnonzero(differ)
    shown = listing(quote(model.names.name(int(row))) for row in rows[:3])
    order = "" if matched_by_id else ", in the same order or with an id column"
    return ReportError(
        f"The {what} differs between {names[0]} and {names[1]} on {counted(len(rows), 'row')}, such as "
        f"{shown}. Both must be evaluated on the same data{order}."
    )


def pair_up(model: Model, baseline: Model, names: tuple[str, str]) -> Pair:
    own, theirs = model.problem, baseline.problem
    if own.task != theirs.task:
        raise ReportError(
            f"{names[0]} is {own.task} and {names[1]} is {theirs.task}, so their truths or classes differ. "
            "Evaluate both on the same rows; --positive makes both binary."
        )
    sides = [
        Side(name, len(m.rows), m.names.ids, m.names.index) for name, m in zip(names, (model, baseline), strict=True)
    ]
    ids = matching.match_columns(*sides)
    if ids is None:
        matching.check_lengths(*sides)
    elif (order := _order(*ids, names)) is not None:
        baseline = replace(baseline, rows=baseline.rows.take(order))
    translation = _translation(own, theirs, names)
    truth = baseline.rows.truth
    if own.task == "multilabel":
        differ = (truth[np.argsort(translation)] != model.rows.truth).any(axis=0)
    else:
        differ = translation[truth] != model.rows.truth
    if differ.any():
        raise _not_the_same_data("truth", differ, model, names, matched_by_id=ids is not None)
    if model.rows.weights is not None and (differ := model.rows.weights != baseline.rows.weights).any():
        raise _not_the_same_data("weight", differ, model, names, matched_by_id=ids is not None)
    return Pair(model, replace(baseline, clusters=model.clusters), translation)


def fingerprint(model: Model) -> str:
    """Equal for models that were evaluated on the same rows with the same truth."""
    rows, ids, problem = model.rows, model.names.ids, model.problem
    digest = hashlib.sha256(problem.task.encode())
    if ids is not None:
        order = to_numpy(pc.sort_indices(ids)).astype(int)
        rows = rows.take(order)
        digest.update(repr(as_text(take(ids, order)).to_pylist()).encode())
    keys = [loose_key(label_key(label)) for label in problem.classes]
    if problem.task == "multilabel":
        digest.update(np.packbits(rows.truth[np.argsort(keys)]).tobytes())
    else:
        # Classes that one model merely predicts must not shift the others' numbers.
        present = np.unique(rows.truth).tolist()
        if problem.task != "binary":
            present.sort(key=keys.__getitem__)
        ranks = np.zeros(len(keys), dtype=np.int32)
        ranks[present] = range(len(present))
        digest.update(repr([keys[index] for index in present]).encode() + ranks[rows.truth].tobytes())
    digest.update(b"" if rows.weights is None else rows.weights.tobytes())
    return digest.hexdigest()
