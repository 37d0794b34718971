"""A pass over the rows that sums their influence on score metrics.

It gives what no single ranking can: the variance of an average over classes, of a difference between two models, and
of any figure when rows come in clusters.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np

from reportgen.predictions import Array, Predictions
from reportgen.stats.metrics.catalog import ScoreMetric
from reportgen.stats.metrics.score_figures import MeasuredByName, Moments, ScoreFigures
from reportgen.stats.tally.cases import Cases, multiclass_cases
from reportgen.stats.tally.score_tables import members
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters, DesignEffect, Occupancy
from reportgen.stats.uncertainty.intervals import t_value

Key = tuple[int | None, str]  # a class's index, or None for all of them; and a figure's name
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Noise:
    """How a figure varies from sample to sample."""

    moments: Moments  # as if the rows were independent
    effect: DesignEffect = INDEPENDENT

    @property
    def error(self) -> float:
        return math.sqrt(self.moments.second * self.effect.ratio)

    def reach(self, confidence: float, degrees: float = math.inf) -> float:
        return t_value(confidence, min(degrees, self.effect.degrees)) * self.error


@dataclass(frozen=True)
class ScoredRows:
    """One model's figures, and the rows that they were measured on."""

    figures: ScoreFigures
    blocks: Sequence[Predictions]
    numbering: Mapping[int, int] | None = None  # a baseline's index for each of the model's classes

    def own_index(self, index: int) -> int | None:
        return index if self.numbering is None else self.numbering.get(index)

    @cached_property
    def truth(self) -> Array:
        return _joined([block.truth for block in self.blocks])

    def members(self, index: int) -> Array:
        return self.truth[index] if self.truth.ndim == 2 else self.truth == index

    def column_cases(self, column: int) -> Cases:
        scores = [block.scores for block in self.blocks if block.scores is not None]
        return Cases(members(self.truth, column, len(scores[0])), _joined([each[column] for each in scores]))

    @cached_property
    def binary_cases(self) -> Cases:
        return self.column_cases(0)

    def class_cases(self, index: int) -> Cases:
        return self.binary_cases if self.figures.problem.task == "binary" else self.column_cases(index)


def _joined(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)


def _shared_names(each: Sequence[MeasuredByName]) -> list[str]:
    return [name for name in each[0] if all(name in figures and figures[name].is_defined for figures in each)]


def _difference(figures: Sequence[Any]) -> Any:
    """The model's figure, less the baseline's if there is one."""
    return figures[0] if len(figures) == 1 else figures[0] - figures[1]


def averaged_metrics(figures: ScoreFigures) -> list[ScoreMetric[Any]]:
    of_classes = list(figures.classes.values())
    return [
        measured.metric
        for name, measured in (of_classes[0] if of_classes else {}).items()
        if measured.metric.better != "neither" and all(name in each for each in of_classes)
    ]


@dataclass
class _Average:
    """A running macro and weighted average of the classes' influences."""

    macro: Array
    weighted: Array
    values: dict[int, float]

    def add(self, index: int, value: float, influence: Array, support: float) -> None:
        self.macro += influence
        self.weighted += support * influence
        self.values[index] = value

    def influences(self, rows: ScoredRows) -> dict[str, Array]:
        support, indices = rows.figures.support, list(self.values)
        values, total = np.array(list(self.values.values())), support[indices].sum()
        # A row also adds to the weight of its own class's value.
        pulls = np.zeros(len(support))
        pulls[indices] = values - values @ support[indices] / (total or 1)
        pull = pulls @ rows.truth if rows.truth.ndim == 2 else pulls[rows.truth]
        return {"macro": self.macro / len(indices), "weighted": (self.weighted + pull) / (total or 1)}


def _class_influences(models: Sequence[ScoredRows], averaged_only: bool) -> Iterator[tuple[Key, Array]]:
    first, size = models[0], models[0].truth.shape[-1]
    averages = {m.name: _Average(np.zeros(size), np.zeros(size), {}) for m in averaged_metrics(first.figures)}
    for index in first.figures.classes:
        indices = [own for model in models if (own := model.own_index(index)) in model.figures.classes]
        if len(indices) < len(models):
            continue
        measured = [model.figures.classes[own] for model, own in zip(models, indices, strict=True)]
        cases = [model.class_cases(own) for model, own in zip(models, indices, strict=True)]
        for name in _shared_names(measured):
            if averaged_only and name not in averages:
                continue
            measures = [each[name].measure for each in measured]
            influence = _difference([measure.influence(rows) for measure, rows in zip(measures, cases, strict=True)])
            levels = measured[0][name].levels
            if len(models) > 1 and levels is not None and levels.sizes.min() <= 1 + 1e-9:
                influence = influence * np.nan  # one row of a class says nothing of how a difference varies
            yield (index, name), influence
            if name in averages:
                value = _difference([measure.value for measure in measures])
                averages[name].add(index, value, influence, first.figures.support[index])
    for name, average in averages.items():
        if average.values:
            yield from (((None, f"{name}_{kind}"), each) for kind, each in average.influences(first).items())


def _whole_influences(model: ScoredRows, names: list[str]) -> list[Array]:
    figures = model.figures
    cases = [multiclass_cases(block, figures.problem) for block in model.blocks]
    return [_joined([figures.whole[name].measure.influence(each) for each in cases]) for name in names]


def _pooled_influences(model: ScoredRows, names: list[str]) -> list[Array]:
    sums = [np.zeros(model.truth.shape[-1]) for _ in names]
    for cases in map(model.column_cases, model.figures.classes):
        for name, total in zip(names, sums, strict=True):
            total += model.figures.pooled[name].measure.influence(cases)
    return sums


def row_influences(models: Sequence[ScoredRows], averaged_only: bool) -> Iterator[tuple[Key, Array]]:
    yield from _class_influences(models, averaged_only)
    if names := _shared_names([model.figures.whole for model in models]):
        for name, *each in zip(names, *(_whole_influences(model, names) for model in models), strict=True):
            yield (None, name), _difference(each)
    if names := _shared_names([model.figures.pooled for model in models]):
        for name, *each in zip(names, *(_pooled_influences(model, names) for model in models), strict=True):
            yield (None, f"{name}_micro"), _difference(each)


def _noise_of_piece(models: Sequence[ScoredRows], clusters: Clusters | None) -> dict[Key, Noise]:
    blocks = models[0].blocks
    weights = None if blocks[0].weights is None else _joined([b.weights for b in blocks if b.weights is not None])
    only_averages_are_open = len(models) == 1 and clusters is None
    occupancies: dict[int | None, Occupancy | None] = {None: None}
    found = {}
    for (index, name), influence in row_influences(models, only_averages_are_open):
        terms = influence if weights is None else influence * weights
        moments = Moments(float(terms @ terms))
        if index is None and name in models[0].figures.whole:  # the others' higher moments come from their rankings
            squares = terms**2
            moments = Moments(moments.second, float(squares @ terms), float(squares @ squares))
        if clusters is None:
            found[index, name] = Noise(moments)
            continue
        if index is not None and index not in occupancies:
            occupancies[index] = clusters.of_rarer_side(models[0].members(index))
        found[index, name] = Noise(moments, clusters.effect(influence, occupancies[index]))
    return found


def _pieces(blocks: Sequence[Predictions]) -> Iterator[slice]:
    """Runs of blocks: long enough to keep the steps few, and short enough to keep the arrays small."""
    start, rows = 0, 0
    for end, block in enumerate(blocks, 1):
        rows += len(block)
        if rows >= _ROWS_AT_ONCE // 2 or end == len(blocks):
            yield slice(start, end)
            start, rows = end, 0


def row_noise(models: Sequence[ScoredRows], clusters: Clusters | None) -> dict[Key, Noise]:
    """For one model, or for its difference from a second whose blocks hold the same rows."""

    def noise_of(piece: slice) -> dict[Key, Noise]:
        # A piece caches several arrays for each row, so it must not outlive its turn.
        return _noise_of_piece([replace(model, blocks=model.blocks[piece]) for model in models], clusters)

    pieces = [slice(None)] if clusters else list(_pieces(models[0].blocks))
    if len(pieces) == 1:
        return noise_of(pieces[0])
    with ThreadPoolExecutor(2) as pool:
        parts = list(pool.map(noise_of, pieces))
    return {key: Noise(reduce(add, (part[key].moments for part in parts))) for key in (parts[0] if parts else ())}
