"""A model and its baseline on the same rows, with their classes matched."""

import hashlib
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.inputs.join import alignment
from reportgen.inputs.join.matching import examples, places_in
from reportgen.inputs.join.subsets import rows_of
from reportgen.inputs.settle.clustering import check_enough_clusters
from reportgen.inputs.table.cells import as_text
from reportgen.inputs.table.labels import label_key, loose_key, match_keys
from reportgen.inputs.table.table import Column, take, to_numpy
from reportgen.predictions import Array, Model, Pair, Problem
from reportgen.wording import listing, quote

_SAME_ROWS = (
    "Evaluate both models on the same rows, give --common-rows to compare them on the ids that both have, give "
    "--id none to match them by position, or give the baseline's JSON report for an unpaired comparison."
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


def _common_rows(ids: tuple[Column, Column], names: tuple[str, str]) -> tuple[Array, Array]:
    """The rows of each model whose id the other has too, in the first one's order."""
    for column, name in zip(ids, names, strict=True):
        first = places_in(column, column)
        if len(again := np.flatnonzero((first >= 0) & (first != np.arange(len(column))))):
            raise ReportError(
                f"--common-rows needs ids that identify rows, and {name} repeats {examples(column, again)}. "
                "Name another column with --id."
            )
    places = places_in(*ids)
    own = np.flatnonzero(places >= 0)
    if not len(own):
        shown = [examples(column, np.arange(min(len(column), 4))) for column in ids]
        raise ReportError(
            f"{names[0]} ({shown[0]}) and {names[1]} ({shown[1]}) have no id in common. Name a column of both with "
            "--id, or give the baseline's JSON report for an unpaired comparison."
        )
    return own, places[own]


def _on_common_rows(model: Model, baseline: Model, ids: tuple[Column, Column], names: tuple[str, str]) -> Pair:
    own, theirs = _common_rows(ids, names)
    left_out = len(model.rows) - len(own), len(baseline.rows) - len(own)
    if left_out[0]:
        model = rows_of(model, own)
        if model.clusters is not None:
            check_enough_clusters(model.clusters, f"The rows that {names[0]} shares with {names[1]}")
    return Pair(
        model, rows_of(baseline, theirs, model.names), _translation(model.problem, baseline.problem, names), left_out
    )


def pair_up(model: Model, baseline: Model, names: tuple[str, str], common_rows: bool = False) -> Pair:
    """With `common_rows`, the pair's model may have fewer rows than the one given."""
    own, theirs = model.problem, baseline.problem
    if own.task != theirs.task:
        raise ReportError(
            f"{names[0]} is {own.task} and {names[1]} is {theirs.task}, so their truths or classes differ. "
            "Evaluate both on the same rows; --positive makes both binary."
        )
    baseline = replace(baseline, clusters=None)
    ids = alignment.ids_of(model, baseline, names)
    if common_rows and ids is not None and not ids[0].equals(ids[1]):
        pair = _on_common_rows(model, baseline, ids, names)
    else:
        baseline = alignment.in_order(model, baseline, ids, names, _SAME_ROWS)
        pair = Pair(model, baseline, _translation(own, theirs, names))
    alignment.check_same_data(pair, names, matched_by_id=ids is not None)
    return replace(pair, baseline=replace(pair.baseline, clusters=pair.model.clusters))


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
