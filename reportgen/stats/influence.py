"""Score metrics measured on a tally, and a pass over the rows that sums their influence.

The pass gives what no single ranking can: the variance of an average over classes, of a mean over training runs, of a
difference between two models, and of any figure when rows come in clusters.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import islice
from operator import add
from typing import Any

import numpy as np

from reportgen.rows import Array
from reportgen.stats.arithmetic import Amounts, amounts_of, joined, log_odds, quietly
from reportgen.stats.calibration_fits import SmoothFit
from reportgen.stats.clusters import Noise, Occupancy, Units, clusters_of
from reportgen.stats.metrics import (
    EVERY,
    ClassProbabilityMetric,
    Forecast,
    ForecastMetric,
    Measure,
    RankingMetric,
    ScoreMetric,
    WholeMetric,
    metrics_of,
)
from reportgen.stats.ranking import Levels, Rankings, Side, levels_of
from reportgen.stats.samples import Cases, Sample, codes_of
from reportgen.stats.segments import Segments
from reportgen.stats.tally import Losses, Tally
from reportgen.wording import quote

Key = tuple[int | None, str]  # a class's index, or None for all of them; and a figure's name
# Called with each class's rankings while they are in memory: its index, or None for the top score.
Visitor = Callable[[int | None, Rankings], None]
_FEW_ENOUGH = 5_000
_CONDENSED_BINS = 2_500


@dataclass(frozen=True)
class ScoreFigure:
    metric: ScoreMetric[Any]
    measure: Measure[Any]  # a WholeMetric's influence is on a Sample, and any other's on Cases
    noise: Noise | None = None  # None where only the rows themselves can give it
    # What some interval methods read besides.
    levels: Levels | None = None
    losses: Losses | None = None
    smooth: SmoothFit | None = None

    @property
    def is_defined(self) -> Array:
        return ~np.isnan(self.measure.value)

    def influence(self, rows: Cases | Sample) -> Array:
        """Zero in the parts where it is undefined."""
        is_defined = self.is_defined
        if not is_defined.any():
            return np.zeros(rows.parts.starts[-1])
        found = self.measure.influence(rows)
        return found if self.levels or is_defined.all() else np.where(rows.parts.spread(is_defined), found, 0)


FiguresByName = dict[str, ScoreFigure]


@dataclass
class ScoreFigures:
    """Every score metric of a tally, in a form that can give any row's influence later."""

    tally: Tally
    classes: dict[int, FiguresByName] = field(default_factory=dict)
    whole: FiguresByName = field(default_factory=dict)
    pooled: FiguresByName = field(default_factory=dict)  # of all a multilabel model's labels as one
    expected: dict[int, Array] = field(default_factory=dict)  # the sum of each class's probabilities

    @property
    def averaged(self) -> list[str]:
        """The metrics that are also averaged over the classes."""
        each = list(self.classes.values())
        directed = (name for name, found in (each[0] if each else {}).items() if found.metric.better != "neither")
        return [name for name in directed if all(name in own for own in each)]


def _of_rankings(rankings: Rankings, labels: Sequence[str], tally: Tally, only: Container[str]) -> list[FiguresByName]:
    """Of the positive class. With a second label, then also of the negative class, from the same levels."""
    anchors, levels = levels_of(rankings, for_both_classes=len(labels) > 1)
    has_both, each = rankings.has_both, []
    for is_mirrored, label in enumerate(labels):
        if is_mirrored:
            rankings, levels = rankings.mirrored(), levels.mirrored()
        reasons = np.array(
            [f"{some} row belongs to {label}, so there is nothing to rank." for some in ("No", "Every")], object
        )
        reason = reasons[np.sign(rankings.positives.total).astype(int)]
        is_ranked, found = levels.parts.spread(has_both), {}
        for metric in metrics_of(RankingMetric, tally.problem, only):
            stated = metric.compute(rankings, tally.options)
            table = np.where(is_ranked, stated.influence(levels) * levels.correction, 0)
            by_row = np.ascontiguousarray(levels.turned(table)) if is_mirrored else table
            influence = partial(Cases.look_up, anchors=anchors, table=by_row)
            measure = Measure(np.where(has_both, stated.value, np.nan), influence, stated.trivial, reason)
            found[metric.name] = ScoreFigure(metric, measure, Noise(levels.variance(table)), levels)
        each.append(found)
    return each


def _condensed_part(side: Side) -> tuple[Array, Array, Array]:
    scores = side.scores
    if len(scores) <= _FEW_ENOUGH:
        return scores, *side.sums_between(np.arange(len(scores) + 1))
    lowest, highest = log_odds(scores[[0, -1]])
    # Off the round places, where the last digit of exp() could put a whole tie on either side of a cut.
    places = (np.arange(_CONDENSED_BINS) + 2**-0.5) / _CONDENSED_BINS
    cuts = 1 / (1 + np.exp(-lowest - places * (highest - lowest)))
    edges = np.unique(np.concatenate([[0, len(scores)], np.searchsorted(scores, cuts)]))
    weight, square = side.sums_between(edges)
    return np.clip(side.scores_between(edges) / weight, scores[edges[:-1]], scores[edges[1:] - 1]), weight, square


def _condensed(side: Side, happened: bool) -> tuple[Cases, Units]:
    """Probabilities in few enough cases that a variance costs little. Each stands for the rows of nearly one."""
    parts, scores, weight, square = side.parts, side.scores, side.weights, side.squares
    if parts.sizes.max() > _FEW_ENOUGH:
        each = [_condensed_part(side.only(part)) for part in range(len(parts))]
        parts = Segments(np.array([len(own) for own, _, _ in each]))
        scores, weight, square = map(np.concatenate, zip(*each, strict=True))
    return Cases(np.full(len(scores), happened), scores, parts), Units(parts, Amounts(None, weight, square))


def _of_forecast(forecast: Forecast, tally: Tally, only: Container[str]) -> FiguresByName:
    stated = ((metric, metric.compute(forecast)) for metric in metrics_of(ForecastMetric, tally.problem, only))
    return {
        metric.name: ScoreFigure(
            metric, measure, losses=forecast.losses, smooth=forecast.smooth if metric.interval == "smooth" else None
        )
        for metric, measure in stated
        if measure is not None
    }


def _of_probabilities(
    rankings: Rankings, forecast: Forecast | None, tally: Tally, only: Container[str]
) -> FiguresByName:
    """Of one class, whose rankings give the noise too."""
    found = _of_forecast(forecast, tally, only) if forecast else {}
    for metric in metrics_of(ClassProbabilityMetric, tally.problem, only):
        found[metric.name] = ScoreFigure(metric, metric.compute(rankings))
    sides = _condensed(rankings.positives, True), _condensed(rankings.negatives, False)
    for name, each in found.items():
        noise = reduce(add, (units.skewed_noise(each.influence(cases)) for cases, units in sides))
        found[name] = replace(each, noise=noise)
    return found


@quietly()
def measure_scores(tally: Tally, only: Container[str] = EVERY, visit: Visitor | None = None) -> ScoreFigures:
    """Of one of a tally's chunks."""
    figures, problem, scores = ScoreFigures(tally), tally.problem, tally.scores
    shares, is_binary = np.minimum(tally.support.T / tally.weight, 1), problem.task == "binary"
    scored = [1] if is_binary else range(len(shares))
    for column, index in enumerate(() if scores is None else scored):
        assert scores is not None
        rankings = scores.rankings([column])
        if visit:
            visit(index, rankings)
        labels = problem.classes[::-1] if is_binary else problem.classes[index : index + 1]
        found, *of_negatives = _of_rankings(rankings, list(map(quote, labels)), tally, only)
        if problem.probabilities:
            forecast = None
            if problem.task != "multiclass":
                forecast = Forecast(
                    tally.losses[column], rankings, np.array([1 - shares[index], shares[index]]), smoothed=is_binary
                )
            found |= _of_probabilities(rankings, forecast, tally, only)
            figures.expected[index] = rankings.score_sum
        figures.classes |= dict(enumerate(of_negatives)) | {index: found}
    if scores is not None and problem.task == "multilabel":
        (figures.pooled,) = _of_rankings(scores.rankings(range(len(shares))), ["a label"], tally, only)
    figures.whole = {
        each.name: ScoreFigure(each, each.measure(tally)) for each in metrics_of(WholeMetric, problem, only)
    }
    if tally.top_scores is not None:
        rankings = tally.top_scores.rankings([0])
        if visit:
            visit(None, rankings)
        known_shares = shares if problem.scores == "class" else None
        figures.whole |= _of_forecast(
            Forecast(tally.losses[0], rankings, known_shares, summed_over_classes=True), tally, only
        )
    return figures


@dataclass(frozen=True)
class ScoredRows:
    """One model's figures, and rows that they were measured on."""

    figures: ScoreFigures
    sample: Sample
    numbering: Mapping[int, int] | None = None  # a baseline's index for each of the model's classes

    def own_index(self, index: int) -> int:
        return index if self.numbering is None else self.numbering.get(index, -1)

    def of_class(self, index: int) -> FiguresByName:
        return self.figures.classes.get(self.own_index(index), {})


@dataclass(frozen=True)
class _Plan:
    """The figures that all models have, in the order in which each then gives its influence on them."""

    classes: dict[int, list[str]]
    averaged: list[str]
    whole: list[str]
    pooled: list[str]

    @property
    def keys(self) -> list[Key]:
        keys: list[Key] = [(index, name) for index, names in self.classes.items() for name in names]
        keys += [(None, f"{name}_{kind}") for name in self.averaged for kind in ("macro", "weighted")]
        return keys + [(None, name) for name in self.whole] + [(None, f"{name}_micro") for name in self.pooled]


def _plan(models: Sequence[ScoredRows], averages: bool, unaveraged: bool) -> _Plan:
    def shared(each: Sequence[Container[str] | list[str]], names: Sequence[str] | FiguresByName) -> list[str]:
        return [name for name in names if all(name in own for own in each)]

    first = models[0].figures
    averaged = shared([model.figures.averaged for model in models], first.averaged) if averages else []
    classes = {
        index: shared([model.of_class(index) for model in models], found if unaveraged else averaged)
        for index, found in first.classes.items()
    }
    whole = shared([model.figures.whole for model in models], first.whole)
    pooled = shared([model.figures.pooled for model in models], first.pooled)
    return _Plan({index: names for index, names in classes.items() if names}, averaged, whole, pooled)


class _Average:
    """A running macro and weighted average of the classes' influences, over those that define the metric."""

    def __init__(self, tally: Tally, sample: Sample) -> None:
        self.support, self.sample, self.values = tally.support, sample, np.full(tally.support.shape, np.nan)
        self.macro, self.weighted = np.zeros((2, len(sample)))

    def add(self, index: int, value: Array, influence: Array) -> None:
        self.macro += influence
        self.weighted += self.sample.parts.spread(self.support[:, index]) * influence
        self.values[:, index] = value

    def influences(self) -> tuple[Array, Array]:
        parts, truth, counts = self.sample.parts, self.sample.truth, ~np.isnan(self.values)
        total = (self.support * counts).sum(axis=1)
        total[total == 0] = 1
        # A row also adds to the weight of its own class's value.
        pulls = np.nan_to_num(self.values - (np.nansum(self.values * self.support, axis=1) / total)[:, None])
        pull = (parts.spread(pulls.T) * truth).sum(axis=0) if truth.ndim == 2 else pulls[parts.index, truth]
        classes = np.maximum(counts.sum(axis=1), 1)
        return self.macro / parts.spread(classes), (self.weighted + pull) / parts.spread(total)


def _influences(model: ScoredRows, plan: _Plan) -> Iterator[Array]:
    """One figure's at a time, so that a thousand classes take the room of one."""
    figures, sample, problem = model.figures, model.sample, model.figures.tally.problem
    averages = {name: _Average(figures.tally, sample) for name in plan.averaged}
    of_binary = sample.cases(0) if plan.classes and problem.task == "binary" else None
    for index, names in plan.classes.items():
        own = model.own_index(index)
        cases = of_binary or sample.cases(own)
        for name in names:
            measured = figures.classes[own][name]
            yield (influence := measured.influence(cases))
            if name in averages:
                averages[name].add(own, measured.measure.value, influence)
    for average in averages.values():
        yield from average.influences()

    whole, of_blocks = [figures.whole[name] for name in plan.whole], []
    for block in sample.pieces(1) if whole else ():
        top = block.top_cases(problem) if any(each.losses for each in whole) else block
        of_blocks.append([each.influence(top if each.losses else block) for each in whole])
    yield from map(joined, zip(*of_blocks, strict=True))

    sums = np.zeros((len(plan.pooled), len(sample)))
    for cases in map(sample.cases, figures.classes if plan.pooled else ()):
        sums += [figures.pooled[name].influence(cases) for name in plan.pooled]
    yield from sums


def row_influences(model: ScoredRows) -> Iterator[tuple[Key, Array]]:
    plan = _plan([model], averages=True, unaveraged=True)
    return zip(plan.keys, _influences(model, plan), strict=True)


def row_units(sample: Sample) -> Units:
    rows = sample.without_scores
    return Units(sample.parts, amounts_of(rows), clusters_of(rows, codes_of(rows), sample.count))


@quietly()
def _noise_of_piece(sides: Sequence[Sequence[ScoredRows]], plan: _Plan) -> dict[Key, Noise]:
    models, sample = [model for runs in sides for model in runs], sides[0][0].sample
    units, has_runs, found = row_units(sample), len(models) > len(sides), {}
    occupancies: dict[int | None, Occupancy] = {}
    for key, *influences in zip(plan.keys, *(_influences(model, plan) for model in models), strict=True):
        index, name = key
        if units.clusters and index is not None and index not in occupancies and not has_runs:
            members = sample.truth[index] if sample.truth.ndim == 2 else sample.truth == index
            occupancies = {index: units.clusters.of_rarer_side(members)}
        if len(models) == 1 and index is None and name in plan.whole:  # the others' skew comes from their rankings
            found[key] = units.skewed_noise(influences[0])
        else:
            each = iter(influences)
            found[key] = units.noise_between([list(islice(each, len(runs))) for runs in sides], occupancies.get(index))
    return found


def row_noise(
    sides: Sequence[Sequence[ScoredRows]], averages: bool = True, unaveraged: bool = True
) -> dict[Key, Noise]:
    """For one side's mean over its runs, or for its difference from a second's. All blocks hold the same rows.

    `unaveraged` says whether the classes' figures that enter no average are wanted too.
    """
    models = [model for runs in sides for model in runs]
    plan, sample = _plan(models, averages, unaveraged), models[0].sample
    if not plan.keys or not len(sample):
        return {}
    if sample.is_clustered or sample.count > 1:
        return _noise_of_piece(sides, plan)

    def noise_of(samples: Sequence[Sample]) -> dict[Key, Noise]:
        # A piece caches several arrays for each row, so it must not outlive its turn.
        pieces = (Sample(each.blocks, start=each.start) for each in samples)
        return _noise_of_piece([[replace(model, sample=next(pieces)) for model in runs] for runs in sides], plan)

    pieces = list(zip(*(model.sample.pieces() for model in models), strict=True))
    if len(pieces) == 1:
        return noise_of(pieces[0])
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(noise_of, pieces))
    return {key: reduce(add, (each[key] for each in found)) for key in found[0]}
