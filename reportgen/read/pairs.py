"""Several models, or training runs, on the same rows in the same order."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import ReportError
from reportgen.read.graded import QUESTION
from reportgen.read.table.blocks import Column, filled
from reportgen.read.table.cells import as_text
from reportgen.read.table.ids import Side, check_enough_clusters, check_lengths, examples, match_columns, places_in
from reportgen.read.table.labels import label_key, loose_key, match_keys
from reportgen.rows import Array, Pair, Predictions, Problem, RowNames
from reportgen.wording import counted, listing, quote

Names = tuple[str, str]  # of two tables, for messages


def _with_clusters_renumbered(model: Predictions) -> Predictions:
    """Clusters that have lost every labelled row move behind the others, which stay without gaps."""
    if model.clusters is None:
        return model
    labelled, clusters = np.unique(model.clusters, return_inverse=True)
    unlabelled = model.unlabelled
    if unlabelled is not None and unlabelled.clusters is not None:
        order = np.concatenate([labelled, np.setdiff1d(unlabelled.clusters, labelled)])
        numbers = np.zeros(order.max() + 1, int)
        numbers[order] = np.arange(len(order))
        unlabelled = replace(unlabelled, clusters=numbers[unlabelled.clusters])
    return replace(model, clusters=clusters, unlabelled=unlabelled)


def _with_deployment_renewed(model: Predictions) -> Predictions:
    """It is the rows that are left that must come to the stated prevalence."""
    if model.problem.deployment is None:
        return model
    negatives, positives = np.bincount(model.rows.truth, model.rows.weights, 2).astype(float).tolist()
    deployment = model.problem.deployment.having(negatives=negatives, positives=positives)
    return replace(model, problem=replace(model.problem, deployment=deployment))


def rows_of(model: Predictions, rows: Array, names: RowNames | None = None) -> Predictions:
    """`names` saves a copy where another model has these rows already."""
    chosen = replace(
        model,
        rows=replace(model.rows.take(rows), groups=tuple(codes[rows] for codes in model.rows.groups)),
        names=names or model.names.take(rows),
        clusters=None if model.clusters is None else model.clusters[rows],
    )
    return _with_deployment_renewed(_with_clusters_renumbered(chosen))


def _check_same_questions(first: Predictions, second: Predictions, ids: tuple[Column, Column], names: Names) -> None:
    """Graded rows have no truth that would show two logs to be of other questions."""
    own, theirs = (model.names.column(QUESTION) for model in (first, second))
    if own is None or theirs is None:
        return
    places = places_in(*ids)
    shared = np.flatnonzero(places >= 0)
    differ = shared[filled(pc.not_equal(as_text(own).take(shared), as_text(theirs).take(places[shared])), False)]
    if len(differ):
        raise ReportError(
            f"{names[0]} and {names[1]} ask other questions under {counted(len(differ), 'id')}, such as "
            f"{quote(first.names.name(int(differ[0])))}. Evaluate both on the same questions, or name the column that "
            "identifies them with --id."
        )


def ids_of(first: Predictions, second: Predictions, names: Names) -> tuple[Column, Column] | None:
    """The columns to match by; None to match by position."""
    sides = [
        Side(name, len(model.rows), model.names.ids, model.names.index)
        for name, model in zip(names, (first, second), strict=True)
    ]
    ids = match_columns(*sides)
    if ids is None:
        check_lengths(*sides)
    else:
        _check_same_questions(first, second, ids, names)
    return ids


def in_order(
    first: Predictions, second: Predictions, ids: tuple[Column, Column] | None, names: Names, remedy: str
) -> Predictions:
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


def _not_the_same_data(what: str, differ: Array, model: Predictions, names: Names, matched_by_id: bool) -> ReportError:
    rows = np.flatnonzero(differ)
    shown = listing(quote(model.names.name(int(row))) for row in rows[:3])
    order = "" if matched_by_id else ", in the same order or with an id column"
    return ReportError(
        f"The {what} differs between {names[0]} and {names[1]} on {counted(len(rows), 'row')}, such as "
        f"{shown}. Both must be evaluated on the same data{order}."
    )


def check_same_data(pair: Pair, names: Names, matched_by_id: bool) -> None:
    own, theirs = pair.model.rows, pair.baseline.rows
    if not pair.model.problem.classes:
        # One file may hold the truth in single precision.
        differ = np.abs(theirs.truth - own.truth) > 1e-6 * min(np.abs(own.truth).max(), 100 * np.ptp(own.truth))
    elif pair.model.problem.task == "multilabel":
        differ = (theirs.truth[np.argsort(pair.translation)] != own.truth).any(axis=0)
    else:
        differ = pair.translation.astype(np.min_scalar_type(pair.translation.max()))[theirs.truth] != own.truth
    if differ.any():
        raise _not_the_same_data("truth", differ, pair.model, names, matched_by_id)
    if own.weights is not None and (differ := own.weights != theirs.weights).any():
        raise _not_the_same_data("weight", differ, pair.model, names, matched_by_id)


# A model and its baseline, with their classes matched

_SAME_ROWS = (
    "Evaluate both models on the same rows, give --common-rows to compare them on the ids that both have, give "
    "--id none to match them by position, or give the baseline's JSON report for an unpaired comparison."
)


def _translation(own: Problem, theirs: Problem, names: Names) -> Array:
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
    return np.array([keys[matches[key]] if key in matches else next(extra) for key in their_keys], dtype=int)


def _common_rows(ids: tuple[Column, Column], names: Names) -> tuple[Array, Array]:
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


def _on_common_rows(model: Predictions, baseline: Predictions, ids: tuple[Column, Column], names: Names) -> Pair:
    own, theirs = _common_rows(ids, names)
    left_out = len(model.rows) - len(own), len(baseline.rows) - len(own)
    if left_out[0]:
        model = rows_of(model, own)
        if model.clusters is not None:
            check_enough_clusters(model.clusters, f"The rows that {names[0]} shares with {names[1]}")
    return Pair(
        model, rows_of(baseline, theirs, model.names), _translation(model.problem, baseline.problem, names), left_out
    )


def _check_same_counts(model: Predictions, baseline: Predictions, names: Names) -> None:
    """Two tables that were each counted on their own do not say which rows are the same ones."""
    own, theirs = (np.diff(each.names.numbers) == 0 for each in (model, baseline))
    if not np.array_equal(own, theirs):
        raise ReportError(
            f"The counts of {names[0]} and {names[1]} differ, so their rows cannot be paired. Count the rows by both "
            "models' predictions in one table, or give the baseline's JSON report for an unpaired comparison."
        )


def _on_same_terms(baseline: Predictions, model: Predictions) -> Predictions:
    """With what belongs to the rows and not to either model: their clusters, their costs and the prevalence."""
    rows = replace(baseline.rows, columns=model.rows.columns)
    problem = replace(baseline.problem, deployment=model.problem.deployment, has_costs=model.problem.has_costs)
    if problem.task == "graded" and model.problem.weighted and not problem.weighted:  # they even out a log's epochs
        rows, problem = replace(rows, weights=model.rows.weights), replace(problem, weighted=True)
    return replace(baseline, problem=problem, rows=rows, clusters=model.clusters)


def pair_up(model: Predictions, baseline: Predictions, names: Names, common_rows: bool = False) -> Pair:
    """With `common_rows`, the pair's model may have fewer rows than the one given."""
    own, theirs = model.problem, baseline.problem
    if own.task != theirs.task:
        raise ReportError(
            f"{names[0]} is {own.task} and {names[1]} is {theirs.task}, so their truths or classes differ. "
            "Evaluate both on the same rows; --positive makes both binary."
        )
    baseline = replace(baseline, clusters=None)
    ids = ids_of(model, baseline, names)
    if own.counted and ids is None:
        _check_same_counts(model, baseline, names)
    if common_rows and ids is not None and not ids[0].equals(ids[1]):
        pair = _on_common_rows(model, baseline, ids, names)
    else:
        baseline = in_order(model, baseline, ids, names, _SAME_ROWS)
        pair = Pair(model, baseline, _translation(own, theirs, names))
    pair = replace(pair, baseline=_on_same_terms(pair.baseline, pair.model))
    check_same_data(pair, names, matched_by_id=ids is not None)
    return pair


def fingerprint(model: Predictions) -> str:
    """Equal for models that were evaluated on the same rows with the same truth."""
    rows, ids, problem = model.rows, model.names.ids, model.problem
    digest = hashlib.sha256(problem.task.encode())
    if ids is not None:
        order = np.asarray(pc.sort_indices(ids)).astype(int)
        rows = rows.take(order)
        for column in (ids, model.names.column(QUESTION)):
            digest.update(b"" if column is None else repr(as_text(column.take(order)).to_pylist()).encode())
    keys = [loose_key(label_key(label)) for label in problem.classes]
    if not problem.classes:
        digest.update((rows.truth + 0.0).astype(np.float32).tobytes())
    elif problem.task == "multilabel":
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


# --repeat: stacked training runs, taken apart and put in one order

_SAME_ROWS_IN_RUNS = (
    "--repeat needs every run on the same rows, matched by id or, with --id none, by position. If each run has rows "
    "of its own, give --fold in its place."
)


def _taken_apart(stacked: Predictions, runs: int) -> list[Predictions]:
    *groups, run_of_row = stacked.rows.groups
    stacked = replace(stacked, rows=replace(stacked.rows, groups=tuple(groups)))
    ends = np.cumsum(np.bincount(run_of_row, minlength=runs))
    return [rows_of(stacked, rows) for rows in np.split(np.argsort(run_of_row, kind="stable"), ends[:-1])]


def _without_index(model: Predictions) -> Predictions:
    return replace(model, names=replace(model.names, index=None))


def _aligned(first: Predictions, other: Predictions, names: Names) -> Predictions:
    if len(first.rows) != len(other.rows) and first.names.ids is None:
        raise ReportError(
            f"{names[0]} has {len(first.rows):,} rows and {names[1]} {len(other.rows):,}. {_SAME_ROWS_IN_RUNS}"
        )
    if first.names.index is not None and (places_in(other.names.index, first.names.index) < 0).all():
        first, other = _without_index(first), _without_index(other)  # it counts on through the stacked runs
    ids = ids_of(first, other, names)
    own, other = other.names, in_order(first, other, ids, names, _SAME_ROWS_IN_RUNS)
    if ids is not None and not ids[0].equals(ids[1]):
        own = own.take(places_in(*ids))
    # A run has lines and cells of its own, though it is matched with other tables as the first one is.
    other = replace(other, names=replace(own, ids=first.names.ids, index=first.names.index))
    same_classes = np.arange(len(first.problem.classes))
    check_same_data(Pair(first, other, same_classes), names, matched_by_id=ids is not None)
    return other


def split_runs(stacked: Predictions, labels: Sequence[str], source: str) -> list[Predictions]:
    """The last array of the rows' `groups` says which run each row is of."""
    first, *others = _taken_apart(stacked, len(labels))
    names = [(f"{source}'s run {quote(labels[0])}", f"its run {quote(label)}") for label in labels[1:]]
    return [first, *(_aligned(first, other, pair) for other, pair in zip(others, names, strict=True))]
