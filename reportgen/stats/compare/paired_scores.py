"""Standard errors of the differences in score metrics between two models on the same rows."""

import math
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Pair
from reportgen.stats.tally.losses import events, top_k_credit
from reportgen.stats.tally.score_tables import members
from reportgen.stats.uncertainty.influence import (
    Influences,
    forecast_influences,
    mean_influence,
    ranking_influences,
    standing,
)
from reportgen.stats.uncertainty.intervals import ratio

Errors = dict[str, float]
_WORTH_A_THREAD = 200_000


def _differences(first: Influences, second: Influences, rows: int) -> Influences:
    if rows < _WORTH_A_THREAD:
        yield from ((name, own - other) for (name, own), (_, other) in zip(first, second, strict=True))
        return
    with ThreadPoolExecutor(1) as pool:
        while True:
            pending = pool.submit(next, second, None)
            own, other = next(first, None), pending.result()
            if own is None or other is None:
                return
            yield own[0], np.subtract(own[1], other[1], out=own[1])


def _class_influences(model: Model, column: int, forecasts: bool, options: StatisticsOptions) -> Influences:
    rows, problem = model.rows, model.problem
    assert rows.scores is not None
    member, scores = members(rows.truth, column, len(rows.scores)), rows.scores[column]
    weight = member if rows.weights is None else member[rows.weights > 0]
    if weight.any() and not weight.all():
        where = standing(member, scores)
        yield from ranking_influences(where, rows.weights, options)
        if problem.task == "multiclass":
            balance = np.nan_to_num(ratio(1, np.bincount(rows.truth, rows.weights)))[rows.truth]
            balanced = balance if rows.weights is None else balance * rows.weights
            yield "roc_auc_ovo", balance * next(ranking_influences(where, balanced, options))[1]
    if forecasts:
        yield from forecast_influences(rows, problem, member, scores)


def _whole_model_influences(model: Model, ranked: bool, forecasts: bool, options: StatisticsOptions) -> Influences:
    rows, problem = model.rows, model.problem
    assert rows.scores is not None
    if problem.task == "multiclass" and ranked:
        yield (
            "top_k_accuracy",
            mean_influence(top_k_credit(rows, options.top_k_for(len(problem.classes))), rows.weights),
        )
    if problem.task == "multiclass" and forecasts:
        happened, chance = events(rows, problem)
        yield from forecast_influences(rows, problem, happened[0], chance[0])
    if problem.task == "multilabel" and rows.truth.any() and not rows.truth.all():
        weights = None if rows.weights is None else np.tile(rows.weights, len(rows.truth))
        pooled = ranking_influences(standing(rows.truth.ravel(), rows.scores.ravel()), weights, options)
        yield from ((f"{name}_micro", cells.reshape(rows.truth.shape).sum(axis=0)) for name, cells in pooled)


def _shared_columns(pair: Pair) -> Iterator[tuple[int, int, int]]:
    """(class, the model's score column, the baseline's) for each class that both score."""
    if pair.model.problem.task == "binary":
        yield 1, 0, 0
    else:
        classes = len(pair.model.problem.classes)
        yield from ((own, own, other) for other, own in enumerate(pair.translation.tolist()) if own < classes)


def score_errors(pair: Pair, options: StatisticsOptions) -> tuple[Errors, dict[int, Errors]]:
    """Standard errors overall, and by class."""
    model, baseline = pair.model, pair.baseline
    problem, rows = model.problem, model.rows
    if "none" in (problem.scores, baseline.problem.scores):
        return {}, {}
    ranked = problem.scores == baseline.problem.scores == "class"
    forecasts = problem.probabilities and baseline.problem.probabilities

    def error(influence: Array) -> float:
        terms = influence if rows.weights is None else influence * rows.weights
        return math.sqrt(terms @ terms)

    by_class: dict[int, Errors] = defaultdict(dict)
    sums: dict[str, Array | float] = defaultdict(float)
    shares: dict[str, float] = defaultdict(float)
    per_class = forecasts and problem.task != "multiclass"
    for index, own, other in _shared_columns(pair) if ranked else ():
        first, second = (_class_influences(m, c, per_class, options) for m, c in ((model, own), (baseline, other)))
        support = np.average(members(rows.truth, index, len(problem.classes)), weights=rows.weights)
        for name, influence in _differences(first, second, len(rows)):
            by_class[index][name] = error(influence)
            averages = {name: 1} if name == "roc_auc_ovo" else {f"{name}_macro": 1, f"{name}_weighted": support}
            for average, share in averages.items() if problem.task != "binary" else ():
                sums[average] += share * influence
                shares[average] += share

    first, second = (_whole_model_influences(m, ranked, forecasts, options) for m in (model, baseline))
    averaged = ((name, np.asarray(total) / shares[name]) for name, total in sums.items() if shares[name])
    overall = {name: error(each) for name, each in chain(averaged, _differences(first, second, len(rows)))}
    if problem.task == "binary":
        # These two are the same whichever class is called positive, and so are their averages.
        by_class[0] = {name: found for name, found in by_class[1].items() if name in ("roc_auc", "ks")}
        overall = by_class[1] | {f"{n}_{kind}": e for n, e in by_class[0].items() for kind in ("macro", "weighted")}
    return overall, by_class
