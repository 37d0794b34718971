"""The one conversion path: screened rows become Predictions, as the scheme says."""

from math import prod

import numpy as np

from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.settle.cutters import Cutter
from reportgen.inputs.settle.rows import Rows
from reportgen.inputs.settle.scheme import Scheme
from reportgen.inputs.settle.screening import Screened
from reportgen.inputs.table.cells import Labels
from reportgen.predictions import Array, Predictions


def _against_the_rest(indices: Array, positive: int | None) -> Array:
    return indices if positive is None else (indices == positive).view(np.uint8)


def _indices(labels: Labels, class_of: dict[str, int], rows: int, scheme: Scheme) -> Array:
    count = len(scheme.classes.keys)
    lookup = np.array([class_of.get(spelling, 0) for spelling in labels.spellings], np.min_scalar_type(count))
    if scheme.problem.task != "multilabel":
        return _against_the_rest(lookup.take(labels.codes), scheme.choice.positive)
    owners = np.arange(rows) if labels.owners is None else labels.owners
    matrix = np.zeros((count, rows), dtype=bool)
    matrix[lookup[labels.codes], owners] = True
    return matrix


def _in_class_order(scores: Array, of_columns: list[int]) -> Array:
    return scores if of_columns == sorted(of_columns) else scores[np.argsort(of_columns)]


def _of_positive_class(scores: Array, positive: int, predicted: Array | None, scheme: Scheme) -> Array:
    use = scheme.choice.use
    if use == "difference":
        return scores[[positive]] - scores[1 - positive]
    if use == "complement":
        return 1 - scores
    if use == "negated":
        return 0 - scores  # unlike -scores, this never gives -0.0
    if use == "from-top":
        return np.where(predicted == 1, scores, 1 - scores)
    return scores[[positive]] if len(scores) > 1 else scores


def _labels_and_scores(rows: Rows, scheme: Scheme) -> tuple[Array | None, Array | None]:
    positive, labelling = scheme.choice.positive, scheme.labelling
    predicted = None
    if rows.predicted:
        predicted = _indices(rows.predicted, scheme.classes.of_predicted, len(rows), scheme)
    if rows.scores is None or scheme.choice.use == "none":
        return predicted, None
    scores = _in_class_order(rows.scores, scheme.classes.of_columns)
    if labelling.source == "top score":
        predicted = _against_the_rest(scores.argmax(axis=0), positive)
    if positive is not None:
        scores = _of_positive_class(scores, positive, predicted, scheme)
    if labelling.threshold is not None:
        called = scores >= labelling.threshold
        predicted = called if positive is None else called[0].view(np.uint8)
    return predicted, scores


def _group_codes(rows: Rows, cutters: tuple[Cutter, ...]) -> Array:
    codes = np.zeros(len(rows), np.min_scalar_type(prod(len(cutter.labels) for cutter in cutters)))
    for cutter in cutters:
        places, values = rows.categories(cutter.column)
        group_of_value = cutter.groups_of(values).astype(codes.dtype)
        codes = codes * len(cutter.labels) + group_of_value.take(places)
    return codes


def convert(screened: Screened, roles: Roles, scheme: Scheme) -> Predictions:
    rows, problem = screened.rows, scheme.problem
    truth = _indices(rows.truth, scheme.classes.of_truth, len(rows), scheme)
    with np.errstate(invalid="ignore"):  # an abstention's scores may be anything
        predicted, scores = _labels_and_scores(rows, scheme)
    if not problem.has_labels:
        predicted = None
    if predicted is not None and problem.abstains:
        predicted[screened.abstained] = problem.no_answer
    if problem.scores == "none":
        scores = None
    groups = tuple(_group_codes(rows, cutters) for cutters in scheme.cutters)
    if scheme.runs:
        groups += (_group_codes(rows, (scheme.runs,)),)  # join/runs.py takes it off again
    return Predictions(truth, predicted, scores, rows.numbers(roles.weight), groups)
