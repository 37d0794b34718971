"""A model's rows with and without truth, and a reference's rows in the model's own numbering of the classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.predictions import Array, Model, Predictions, concatenate


def every_row(model: Model) -> Predictions:
    """The labelled rows, and then the others."""
    if model.unlabelled is None or not len(model.unlabelled):
        return model.clustered_rows
    return concatenate([model.clustered_rows, model.unlabelled]) if len(model.rows) else model.unlabelled


def weights_of(rows: Predictions) -> Array:
    return np.ones(len(rows)) if rows.weights is None else rows.weights


def quantiles(values: Array, weights: Array | None, shares: Sequence[float] | Array) -> Array:
    """NumPy's default quantiles, and with weights what follows from them."""
    if weights is None:
        return np.quantile(values, shares)
    order = np.lexsort((weights, values))  # by weight too, so that the rows' order has no say
    order = order[weights[order] > 0]
    places = np.cumsum(weights[order]) - weights[order] / 2
    return np.interp(places[0] + np.asarray(shares) * (places[-1] - places[0]), places, values[order])


def renumbered(reference: Model, model: Model, translation: Array) -> Model:
    """`translation` is each of the reference's classes' index among the model's. Others come after those."""
    if reference.problem.task == "binary":
        return reference
    own = len(model.problem.classes)
    # An abstention keeps the model's index for one, and the classes that only the reference has follow it.
    indices = np.append(np.where(translation >= own, translation + 1, translation), own)
    shared = translation < own

    def by_class(table: Array) -> Array:
        moved = np.zeros((own, table.shape[1]), table.dtype)
        moved[translation[shared]] = table[shared]
        return moved

    def labels(column: Array) -> Array:
        return by_class(column) if column.ndim == 2 else indices[column]

    def moved(rows: Predictions) -> Predictions:
        has_class_scores = rows.scores is not None and reference.problem.scores == "class"
        return replace(
            rows,
            truth=labels(rows.truth),
            predicted=None if rows.predicted is None else labels(rows.predicted),
            scores=by_class(rows.scores) if rows.scores is not None and has_class_scores else rows.scores,
        )

    unlabelled = None if reference.unlabelled is None else moved(reference.unlabelled)
    return replace(reference, rows=moved(reference.rows), unlabelled=unlabelled)
