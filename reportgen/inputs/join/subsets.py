"""Some of a model's rows, or all of them in another order, with everything that belongs to each row."""

from dataclasses import replace

import numpy as np

from reportgen.inputs.table.table import take
from reportgen.predictions import Array, Model, RowNames


def _names_of(names: RowNames, rows: Array) -> RowNames:
    ids, index, *shown = (None if c is None else take(c, rows) for c in (names.ids, names.index, *names.shown))
    return RowNames(names.places, names.place[rows], names.numbers[rows], ids, index, tuple(shown))


def _with_clusters_renumbered(model: Model) -> Model:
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


def rows_of(model: Model, rows: Array, names: RowNames | None = None) -> Model:
    """`names` saves a copy where another model has these rows already."""
    chosen = replace(
        model,
        rows=replace(model.rows.take(rows), groups=tuple(codes[rows] for codes in model.rows.groups)),
        names=names or _names_of(model.names, rows),
        clusters=None if model.clusters is None else model.clusters[rows],
        features=tuple(replace(feature, values=feature.values[rows]) for feature in model.features),
    )
    return _with_clusters_renumbered(chosen)
