"""The bands over which a model's output is compared: deciles of a score, or the predicted classes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from reportgen.predictions import Array, Predictions, Problem
from reportgen.stats.drift.samples import quantiles
from reportgen.wording import quote

_DECILES = np.arange(1, 10) / 10
_MOST_CLASSES = 20
_SINGLE_PRECISION = 2e-7


@dataclass(frozen=True)
class Banding:
    of: str
    labels: list[str]
    codes: Callable[[Predictions], Array]  # each row's index into `labels`


def shown_scores(rows: Predictions, problem: Problem, column: int = 0) -> Array:
    """In the user's own points. Of competing classes, the top score."""
    assert rows.scores is not None
    if problem.task == "multiclass":
        return rows.scores.max(axis=0)
    return 0 - rows.scores[column] if problem.lower_is_positive else rows.scores[column]


def decile_edges(scores: Array, weights: Array | None) -> Array:
    """A band includes its lower edge. Ties leave fewer than ten bands, none of them empty."""
    edges = quantiles(scores, weights, _DECILES)
    ordered = np.sort(scores if weights is None else scores[weights > 0])
    above_lowest = np.searchsorted(ordered, ordered[0], "right")
    if above_lowest == len(ordered):  # a constant score: its own band, and one on either side
        return ordered[0] + np.array([-1, 1]) * (_SINGLE_PRECISION * abs(ordered[0]) or 1e-12)
    edges = np.where(edges <= ordered[0], ordered[above_lowest], edges)
    starts, first = np.unique(np.searchsorted(ordered, edges), return_index=True)
    # An edge often lies on a tie, which must stay in its band when the other sample stores it with fewer digits.
    room = (edges[first] - ordered[starts - 1]) / 2
    return edges[first] - np.minimum(_SINGLE_PRECISION * np.abs(edges[first]), room)


def _band_labels(edges: Array) -> list[str]:
    for digits in range(3, 9):
        texts = [np.format_float_positional(edge, digits, fractional=False, trim="-") for edge in edges + 0.0]
        if len(set(texts)) == len(texts):
            break
    texts = [(text if len(text) < 13 else f"{float(text):.{digits}g}").replace("-", "−") for text in texts]
    return [f"under {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"{texts[-1]} and over"]


def _by_score(of: str, scores: Callable[[Predictions], Array], base: Predictions) -> Banding:
    edges = decile_edges(scores(base), base.weights)
    return Banding(of, _band_labels(edges), lambda rows: np.searchsorted(edges, scores(rows), "right"))


def _predicted(rows: Predictions) -> Array:
    assert rows.predicted is not None
    return rows.predicted


def _by_class(problem: Problem, base: Predictions, current: Predictions) -> Banding:
    """The classes that are predicted most in either sample, and one band for the rest."""
    names = [*problem.classes, "no answer"]
    size = max(len(names), int(_predicted(base).max()) + 1)
    shares = sum(np.bincount(_predicted(rows), minlength=size) / len(rows) for rows in (base, current))
    commonest = np.argsort(-np.asarray(shares)[: len(names)], kind="stable")[:_MOST_CLASSES]
    kept = np.sort(commonest[np.asarray(shares)[commonest] > 0])
    bands = np.full(size, len(kept))
    bands[kept] = np.arange(len(kept))
    has_others = int(np.count_nonzero(shares)) > len(kept)
    labels = [*(names[index] for index in kept), *["other classes"] * has_others]
    return Banding("predicted classes", labels, lambda rows: bands[_predicted(rows)])


def _by_label(problem: Problem, column: int) -> Banding:
    of = f"predictions of {quote(problem.classes[column])}"
    return Banding(of, ["not predicted", "predicted"], lambda rows: _predicted(rows)[column].astype(np.intp))


def _commonest_labels(base: Predictions, current: Predictions, by_scores: bool) -> list[int]:
    outputs = [rows.scores if by_scores else rows.predicted for rows in (base, current)]
    means = np.sum([output.mean(axis=1) for output in outputs if output is not None], axis=0)
    return sorted(np.argsort(-means, kind="stable")[:_MOST_CLASSES].tolist())


def bandings(problem: Problem, base: Predictions, current: Predictions) -> list[Banding]:
    """Each way in which the two samples' outputs can be compared. There is none if they share no kind of output."""
    has_scores = base.scores is not None and current.scores is not None
    has_labels = base.predicted is not None and current.predicted is not None
    if not (has_scores or has_labels):
        return []
    if problem.task == "multilabel":
        return [
            _by_score(
                f"scores of {quote(problem.classes[column])}",
                partial(shown_scores, problem=problem, column=column),
                base,
            )
            if has_scores
            else _by_label(problem, column)
            for column in _commonest_labels(base, current, has_scores)
        ]
    found = []
    if has_scores:
        of = "scores" if problem.task == "binary" else "top scores"
        found.append(_by_score(of, partial(shown_scores, problem=problem), base))
    if has_labels and (problem.task == "multiclass" or not has_scores):
        found.append(_by_class(problem, base, current))
    return found
