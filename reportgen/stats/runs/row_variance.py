"""How a mean over runs varies with the rows, and how much of that is each run's own luck on them.

The spread between the runs already holds that luck, so it must not be counted again.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Predictions
from reportgen.report.records import split_average
from reportgen.stats.metrics.label_figures import cell_slopes, class_figures, summary_figures, summary_slopes
from reportgen.stats.metrics.score_figures import Moments, ScoreFigures
from reportgen.stats.tally.outcomes import count_outcomes
from reportgen.stats.tally.tally import Tally, either, label_columns
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters
from reportgen.stats.uncertainty.influence import Noise, ScoredRows, row_influences
from reportgen.stats.uncertainty.label_estimates import LabelTally

_ROWS_AT_ONCE = 1 << 16
Influences = dict[str, Array]  # of one run, by figure


@dataclass(frozen=True)
class Run:
    model: Model
    scores: ScoreFigures | None


@dataclass(frozen=True)
class RowVariance:
    """With ψ for a row's influence times its weight."""

    of_mean: Noise  # from Σ(mean ψ)²; for two recipes, from the difference of their means
    luck: tuple[float, ...]  # for each recipe, Σ var(ψ) over its runs
    one_more_row: float = 0.0  # of a label metric: what a row would add that only one recipe gets right

    def __add__(self, other: "RowVariance") -> "RowVariance":
        luck = tuple(map(sum, zip(self.luck, other.luck, strict=True)))
        return RowVariance(Noise(self.of_mean.moments + other.of_mean.moments), luck)


@dataclass(frozen=True)
class _Units:
    """What an influence is stated for: single rows, or kinds of row that every run treats alike."""

    rows: Array  # in each unit
    square: Array  # their squared weights
    clusters: Clusters | None
    of_row: Array | None = None  # with clusters and kinds, each row's kind

    def by_row(self, influence: Array) -> Array:
        return influence if self.of_row is None else influence[self.of_row]

    def sum_of_squares(self, influence: Array) -> float:
        if self.clusters is None:
            return float(influence**2 @ self.square)
        weights = self.clusters.rows.weights
        sums = np.bincount(self.clusters.codes, self.by_row(influence) * (1 if weights is None else weights))
        return float(sums @ sums)

    def noise(self, influence: Array) -> Noise:
        effect = self.clusters.effect(self.by_row(influence)) if self.clusters else INDEPENDENT
        return Noise(Moments(float(influence**2 @ self.square)), effect)

    def merged(self, columns: Iterable[Array]) -> tuple["_Units", Array]:
        """The kinds of unit that agree in every column, and one unit of each kind."""
        kinds = np.zeros(len(self.rows), dtype=np.int64)
        for column in columns:
            size = int(column.max()) + 1
            if int(kinds.max()) * size >= 1 << 62:
                kinds = np.unique(kinds, return_inverse=True)[1]
            kinds = kinds * size + column
        _, examples, kinds = np.unique(kinds, return_index=True, return_inverse=True)
        of_row = self.by_row(kinds) if self.clusters else None
        return _Units(np.bincount(kinds, self.rows), np.bincount(kinds, self.square), self.clusters, of_row), examples


def _single_rows(rows: Predictions, clusters: Clusters | None) -> _Units:
    ones = np.ones(len(rows))
    return _Units(ones, ones if rows.weights is None else rows.weights**2, clusters)


def _mean_and_luck(runs: Iterable[Influences], units: _Units) -> dict[str, tuple[Array, float]]:
    """For the figures that every run defines. Only one run's influences are held beside their sum."""
    sums: dict[str, tuple[Array, float]] = {}
    count = 0
    for count, influences in enumerate(runs, 1):
        if count == 1:
            sums = dict.fromkeys(influences, (np.zeros(1), 0.0))
        sums = {
            name: (total + influences[name], squares + units.sum_of_squares(influences[name]))
            for name, (total, squares) in sums.items()
            if name in influences
        }
    return {
        name: (total / count, max(squares - units.sum_of_squares(total) / count, 0) / max(count - 1, 1))
        for name, (total, squares) in sums.items()
    }


def _variances(recipes: Sequence[Iterable[Influences]], units: _Units, of_labels: bool) -> dict[str, RowVariance]:
    each, found = [_mean_and_luck(runs, units) for runs in recipes], {}
    for name in (name for name in each[0] if name in each[-1]):
        means, luck = zip(*(recipe[name] for recipe in each), strict=True)
        noise = units.noise(means[0] if len(means) == 1 else means[0] - means[1])
        heaviest = max(float((mean**2 * units.square / units.rows).max()) for mean in means) if of_labels else 0
        found[name] = RowVariance(noise, luck, heaviest)
    return found


@dataclass(frozen=True)
class _Labels:
    """One run's influences on label metrics."""

    model: Model
    options: StatisticsOptions
    only: Collection[str] | None

    @cached_property
    def tally(self) -> LabelTally:
        rows = self.model.rows
        return LabelTally(Tally(count_outcomes(label_columns(rows), len(self.model.problem.classes), rows.weights)))

    def outcomes(self, rows: Array | None = None) -> Array:
        columns = label_columns(self.model.rows)
        return self.tally.tally.outcomes.of_rows(columns if rows is None else [each[..., rows] for each in columns])

    @cached_property
    def class_slopes(self) -> dict[str, Array]:
        table = self.tally.counted.weight
        wanted = (figure for figure in class_figures(self.options) if self.only is None or figure.name in self.only)
        return {figure.name: cell_slopes(figure.value, table) for figure in wanted}

    def of_class(self, index: int, cells: Array) -> Influences:
        return {name: slopes[cells, index] for name, slopes in self.class_slopes.items()}

    def of_summaries(self, outcomes: Array) -> Influences:
        table, tabulator = self.tally.counted.weight, self.tally.tabulator
        return {
            figure.name: summary_slopes(figure.value, table).by_outcome(tabulator)[outcomes]
            for figure in summary_figures(self.model.problem, self.tally.occurs, self.options)
            if self.only is None or figure.name in self.only
        }


def _class_influences(rows: ScoredRows, index: int, only: Collection[str] | None) -> Influences:
    cases, found = rows.class_cases(index), {}
    for name, measured in rows.figures.classes[index].items():
        # One row of a class says nothing of how a figure varies.
        has_a_lone_row = measured.levels is not None and measured.levels.sizes.min() <= 1 + 1e-9
        if measured.is_defined and not has_a_lone_row and (only is None or name in only):
            found[name] = measured.measure.influence(cases)
    return found


def _summary_influences(rows: ScoredRows, only: Collection[str] | None) -> Influences:
    if only is not None and not any(split_average(name)[1] or name in rows.figures.whole for name in only):
        return {}
    every = row_influences([rows], averaged_only=True)
    return {name: each for (index, name), each in every if index is None and (only is None or name in only)}


@dataclass(frozen=True)
class _Pass:
    """A pass over the rows for one recipe, or two."""

    recipes: Sequence[Sequence[Run]]
    classes: Mapping[int, Sequence[int]]  # for each class that is wanted, its index in each recipe
    clusters: Clusters | None
    only: Collection[str] | None

    @property
    def model(self) -> Model:
        return self.recipes[0][0].model

    def of_labels(self, options: StatisticsOptions) -> Iterator[tuple[int | None, dict[str, RowVariance]]]:
        labels = [[_Labels(run.model, options, self.only) for run in runs] for runs in self.recipes]
        single = _single_rows(self.model.rows, self.clusters)
        units, examples = single.merged(run.outcomes() for runs in labels for run in runs)
        recipes = [[(run, run.outcomes(examples)) for run in runs] for runs in labels]
        summaries = [[run.of_summaries(outcomes) for run, outcomes in runs] for runs in recipes]
        yield None, _variances(summaries, units, of_labels=True)
        for index, own_indices in self.classes.items():
            in_cells = [
                [(run, own, run.tally.tabulator.cells_of(own)[outcomes]) for run, outcomes in runs]
                for runs, own in zip(recipes, own_indices, strict=True)
            ]
            kinds, examples = units.merged(cells for runs in in_cells for _, _, cells in runs)
            influences = [[run.of_class(own, cells[examples]) for run, own, cells in runs] for runs in in_cells]
            yield index, _variances(influences, kinds, of_labels=True)

    def of_scores(self, cut: slice) -> Iterator[tuple[int | None, dict[str, RowVariance]]]:
        def scored(runs: Sequence[Run]) -> Iterator[ScoredRows]:
            return (ScoredRows(run.scores, [run.model.rows.view(cut)]) for run in runs if run.scores)

        def of_class(runs: Sequence[Run], own: int) -> Iterator[Influences]:
            return (_class_influences(rows, own, self.only) for rows in scored(runs) if own in rows.figures.classes)

        units = _single_rows(self.model.rows.view(cut), self.clusters)
        summaries = [(_summary_influences(rows, self.only) for rows in scored(runs)) for runs in self.recipes]
        yield None, _variances(summaries, units, of_labels=False)
        for index, own_indices in self.classes.items():
            yield index, _variances(list(map(of_class, self.recipes, own_indices)), units, of_labels=False)

    def cuts(self) -> list[slice]:
        if self.clusters:
            return [slice(None)]
        return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self.model.rows), _ROWS_AT_ONCE)]


def row_variances(
    recipes: Sequence[Sequence[Run]],
    options: StatisticsOptions,
    translation: Array | None = None,
    only: Collection[str] | None = None,
) -> dict[int | None, dict[str, RowVariance]]:
    """For one recipe, or for its difference from a second on the same rows, whose classes `translation` maps.

    The keys are the classes' indices, and None for the overall figures. With `only`, those of them are enough.
    """
    model = recipes[0][0].model
    is_binary, count = model.problem.task == "binary", len(model.problem.classes)
    classes = {index: [index] for index in range(count)}
    if translation is not None:
        classes = {index: [index, theirs] for theirs, index in enumerate(translation.tolist()) if index < count}
    if only is not None:
        classes = {1: classes[1]} if is_binary else {}
    clusters = None if model.clusters is None else Clusters(model.clustered_rows)
    rows = _Pass(recipes, classes, clusters, only)

    found: dict[int | None, dict[str, RowVariance]] = {index: {} for index in (None, *classes)}
    passes = []
    if all(runs[0].model.problem.has_labels for runs in recipes):
        passes.append(rows.of_labels(options))
    if all(runs[0].scores for runs in recipes):
        passes += map(rows.of_scores, rows.cuts())
    for index, variances in (scope for each in passes for scope in each):
        for name, variance in variances.items():
            found[index][name] = either(found[index].get(name), variance)
    if is_binary:
        found[None] |= found[1]
    return found
