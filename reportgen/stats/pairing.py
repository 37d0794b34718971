"""What the rows tell of a difference between models that were judged on the same ones, or of a mean over runs.

Each side is one or more training runs. The variance is that of the difference between the sides' mean influences.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import islice
from operator import add
from typing import Any, Literal, TypeVar

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.records import split_average
from reportgen.rows import Array, Predictions, Problem, Rows, block_rows
from reportgen.stats.arithmetic import amounts_of, each_array, joined, kish, quietly, ratio_or, times
from reportgen.stats.clusters import Noise, Occupancy, Units, clusters_of, mean_influence
from reportgen.stats.influence import Key, ScoredRows, ScoreFigures, measure_scores, row_noise
from reportgen.stats.label_estimates import occupancies
from reportgen.stats.label_metrics import Figure, Nudged, class_figures, occurring, summary_figures
from reportgen.stats.metrics import EVERY, JACKKNIFE_BLOCKS, MeanMetric, Metric, ScoreMetric, metric_of, metrics_of
from reportgen.stats.samples import Sample
from reportgen.stats.segments import Segments, one_segment
from reportgen.stats.tables import FN, FP, TN, TP, ClassUnits, Outcomes, Tabulator, class_units, count_outcomes
from reportgen.stats.tally import Tally, part_chunks, tally_rows

_LOPSIDED_WEIGHTS = 3
FEW_TO_RANK = 10  # fewer rows of a class cannot show how two models' ranks of them differ
Each = TypeVar("Each")


@dataclass(frozen=True)
class Run:
    """One fitted model's rows, and its score metrics on them."""

    model: Predictions
    scores: ScoreFigures | None


@dataclass(frozen=True)
class Discordant:
    """For McNemar's test, in rows of typical weight: those that only the model hits, and only the baseline."""

    gained: Array
    lost: Array
    pairs: Array
    is_even: Array


@dataclass(frozen=True)
class Pairing:
    """Of one figure, for each part or class. A noise of NaN means that the rows cannot tell."""

    metric: Metric
    noise: Noise
    clustered: bool
    # The test that suits two fitted models. With "unpaired", the pairing is not to be trusted.
    test: Literal["paired-influence", "paired-delong", "paired-t", "paired-jackknife", "unpaired"] = "paired-influence"
    # What a row would add that only one side gets right. Models that agree on every row of a sample may yet differ.
    one_more_row: Any = 0.0
    size: Any = np.nan  # for Student's t
    discordant: Discordant | None = None
    is_thin: Any = False  # where it ranks too few rows of a class, so that the pairing is not to be trusted


@dataclass(frozen=True)
class Pairings:
    overall: dict[str, Pairing] = field(default_factory=dict)
    classes: dict[str, Pairing] = field(default_factory=dict)  # in the order of the first side's


def _base_names(only: Collection[str] | None) -> Container[str]:
    return EVERY if only is None else {split_average(name)[0] for name in only}


def _scores_of(
    rows: Rows,
    problem: Problem,
    options: StatisticsOptions,
    only: Collection[str] | None,
    parts: Segments | None = None,
) -> ScoreFigures | None:
    if not metrics_of(ScoreMetric, problem, _base_names(only)):
        return None
    tally = tally_rows(rows, problem, options, *(() if parts is None else (parts.codes, len(parts))))
    return measure_scores(tally, _base_names(only))


def run_of(model: Predictions, options: StatisticsOptions, only: Collection[str] | None = None) -> Run:
    """For a model whose figures are known already. Only score metrics need to be measured again."""
    return Run(model, _scores_of(model.clustered_rows, model.problem, options, only))


@dataclass(frozen=True)
class _Sides:
    sides: Sequence[Sequence[Run]]
    translation: Array | None  # each of the second side's classes' index among the first's
    options: StatisticsOptions
    only: Collection[str] | None
    parts: Segments | None = None  # in whose order the rows are, unless they are one

    @cached_property
    def runs(self) -> list[Run]:
        return [run for runs in self.sides for run in runs]

    @property
    def model(self) -> Predictions:
        return self.runs[0].model

    @property
    def count(self) -> int:
        return 1 if self.parts is None else len(self.parts)

    @property
    def are_two_models(self) -> bool:
        return len(self.sides) == len(self.runs) == 2

    def by_side(self, of_runs: Sequence[Each]) -> list[list[Each]]:
        each = iter(of_runs)
        return [list(islice(each, len(runs))) for runs in self.sides]

    def wants(self, name: str) -> bool:
        return self.only is None or name in self.only

    def codes(self, cut: slice) -> Array | None:
        return self.parts.codes[cut] if self.parts and self.count > 1 else None


def _discordant(units: Units, is_trial: Array, own_hits: Array, their_hits: Array) -> Discordant:
    def summed(amounts: Array | None, among: Array) -> Array:
        return units.parts.sum(times((is_trial & among).astype(float), amounts))

    (_, weight, square), differs = units.amounts, own_hits != their_hits
    trials, squares = summed(weight, is_trial), summed(square, is_trial)
    typical_weight = ratio_or(summed(square, differs), summed(weight, differs), squares / trials)
    gained, lost = (summed(weight, differs & hits) / typical_weight for hits in (own_hits, their_hits))
    pairs = trials / typical_weight
    return Discordant(gained, lost, pairs, np.isclose(pairs, kish(trials, squares), rtol=1e-9, atol=0))


@dataclass(frozen=True)
class _Labels:
    """The joint table of the truth and every run's answers."""

    of: _Sides

    @cached_property
    def _classes(self) -> int:
        own = len(self.of.model.problem.classes)
        return own if self.of.translation is None else max(own, int(self.of.translation.max()) + 1)

    def _columns(self, cut: slice) -> list[Array]:
        """The truth and the answers in one numbering, whose last index is no answer."""
        columns, own = [self.of.model.rows.truth[..., cut]], np.arange(len(self.of.model.problem.classes))
        for runs, numbering in zip(self.of.sides, (own, self.of.translation), strict=False):
            assert numbering is not None
            indices = np.append(numbering, self._classes).astype(np.min_scalar_type(self._classes))
            for answers in (run.model.rows.view(cut).predicted for run in runs):
                assert answers is not None
                columns.append(answers[np.argsort(numbering)] if answers.ndim == 2 else indices[answers])
        return columns

    @cached_property
    def outcomes(self) -> Outcomes:
        def of_cut(cut: slice) -> Outcomes:
            amounts = amounts_of(self.of.model.rows.view(cut))
            return count_outcomes(self._columns(cut), self._classes, amounts, self.of.codes(cut), self.of.count)

        return reduce(add, map(of_cut, self.of.model.cuts()))

    @cached_property
    def units(self) -> Units:
        codes = self.of.codes(slice(None))
        clusters = clusters_of(self.of.model.clustered_rows, codes, self.of.count)
        if clusters is None:
            return Units(self.outcomes.parts, self.outcomes.amounts)
        return self.outcomes.units(clusters, self._columns(slice(None)), codes)

    @cached_property
    def tabulators(self) -> list[Tabulator]:
        return [Tabulator(self.outcomes, answers) for answers in self.outcomes.labels[1:]]

    @cached_property
    def tables(self) -> list[Nudged]:
        return [Nudged(each.table(self.outcomes.amounts.weight)) for each in self.tabulators]

    @cached_property
    def _typical_weights(self) -> Array:
        """Of each class's negatives, and of its positives."""
        weight, square = self.tables[0].table, self.tabulators[0].table(self.outcomes.amounts.square)
        return np.array(
            [ratio_or(square.negatives, weight.negatives, 0), ratio_or(square.positives, weight.positives, 0)]
        )

    def _unseen(self, slopes: Sequence[Array], by_correct: Any = 0) -> Array:
        """For each class's negatives and positives, the variance of one more row that only one model gets right."""
        jumps = [np.array([each[TN] - each[FP], each[TP] - each[FN]]) + by_correct for each in slopes]
        return np.mean(np.square(jumps), axis=0) * self._typical_weights**2

    def _pairing(
        self, figure: Figure, units: Units, influences: Sequence[Array], among: Occupancy | None = None
    ) -> Pairing:
        sides = self.of.by_side(influences)
        found = Pairing(figure.metric, units.noise_between(sides, among), units.clusters is not None)
        if self.of.are_two_models:
            return found
        of_one_row = [mean_influence(runs) ** 2 * units.amounts.square / units.amounts.rows for runs in sides]
        return replace(found, one_more_row=units.parts.max(np.max(of_one_row, axis=0)))

    def _is_share(self, figure: Figure) -> bool:
        """Whether McNemar's test applies."""
        return (
            self.of.are_two_models and figure.shared_trials and isinstance(figure.compute(self.tables[0].table), tuple)
        )

    def _summaries(self, as_two_classes: bool = False) -> list[tuple[Figure, ...]]:
        """Each as every run defines it, since the classes that a macro average runs over may differ."""
        by_run, problem = [], self.of.model.problem
        for tabulator in self.tabulators:
            occurs = occurring(tabulator.table(self.outcomes.amounts.rows))
            figures = summary_figures(problem, occurs[:, None] if as_two_classes else occurs, self.of.options)
            by_run.append(
                [
                    figure.of_each_class() if as_two_classes else figure
                    for figure in figures
                    if self.of.wants(figure.name)
                ]
            )
        return list(zip(*by_run, strict=True))

    def _of_summary(self, figures: Sequence[Figure]) -> Pairing:
        slopes = [table.slopes(figure.value) for table, figure in zip(self.tables, figures, strict=True)]
        influences = [each.by_outcome(tabulator) for each, tabulator in zip(slopes, self.tabulators, strict=True)]
        figure, found = figures[0], self._pairing(figures[0], self.units, influences)
        if self.of.are_two_models and figure.metric.better != "neither":  # being right moves no share of the rows
            unseen = self._unseen([each.by_cell for each in slopes], slopes[0].by_correct[:, None])
            found = replace(found, one_more_row=unseen[1].mean(axis=-1))
        if self._is_share(figure):
            (own, is_trial), (theirs, _) = map(figure.outcomes_counted, self.tables, self.tabulators)
            found = replace(found, discordant=_discordant(self.units, is_trial, own, theirs))
        return found

    def _of_some_classes(
        self, some: ClassUnits, figures: Sequence[Figure], slopes: Sequence[Sequence[Array]]
    ) -> Iterator[Pairing]:
        shares = [figure if self._is_share(figure) else None for figure in figures]
        among = occupancies(some, shares) if self.of.are_two_models else [None] * len(figures)
        for figure, of_runs, share, rows in zip(figures, slopes, shares, among, strict=True):
            found = self._pairing(
                figure, some.units, [some.of_cells(each, run) for run, each in enumerate(of_runs)], rows
            )
            if share is not None:
                hits, trials = share.cells_counted()
                found = replace(found, discordant=_discordant(some.units, trials[some.cells[0]], *hits[some.cells]))
            yield each_array(found, lambda values: values.reshape(*values.shape[:-1], self.of.count, -1))

    def _by_class(self, figures: Sequence[Sequence[Figure]], classes: range) -> dict[str, Pairing]:
        """By part and class."""
        slopes = [
            [table.cell_slopes(own.value) for table, own in zip(self.tables, each, strict=True)] for each in figures
        ]
        first, chunks = [each[0] for each in figures], []
        for some in class_units(self.outcomes, self.units.clusters, classes):
            chunks.append(
                dict(zip((figure.name for figure in first), self._of_some_classes(some, first, slopes), strict=True))
            )
        found = joined(chunks)
        if self.of.are_two_models:
            for name, of_runs in zip(found, slopes, strict=True):
                found[name] = replace(found[name], one_more_row=self._unseen(of_runs).sum(axis=0)[:, classes])
        return found

    def pairings(self) -> Pairings:
        problem, by_class = self.of.model.problem, self.of.only is None
        figures = [
            [figure] * len(self.tables)
            for figure in class_figures(problem, self.of.options)
            if self.of.wants(figure.name)
        ]
        names = [each[0].name for each in figures]
        if problem.task == "binary":  # every summary is then a function of the positive class's own table
            summaries = [list(each) for each in self._summaries(as_two_classes=True) if each[0].name not in names]
            found = self._by_class(figures + summaries, range(2) if by_class else range(1, 2))
            overall = each_array(found, lambda values: values[..., -1])
        else:
            found = self._by_class(figures, range(len(problem.classes))) if by_class else {}
            overall = {each[0].name: self._of_summary(each) for each in self._summaries()}
        classes = {name: found[name] for name in names if by_class}
        return Pairings(overall, each_array(classes, lambda values: values[..., 0, :]))


def _score_noise(of: _Sides) -> dict[Key, Noise]:
    # Two models' influences are held at once, so each block is half as long.
    model, scored = of.model, []
    is_whole = model.clusters is not None or of.count > 1
    size = len(model.rows) if is_whole else block_rows(len(model.problem.classes)) // 2 or 1
    cuts = [slice(start, start + size) for start in range(0, len(model.rows), size)]
    groups = (of.parts.codes,) if of.parts and of.count > 1 else ()
    theirs = None if of.translation is None else {index: place for place, index in enumerate(of.translation.tolist())}
    for runs, numbering in zip(of.sides, (None, theirs), strict=False):
        for run in runs:
            assert run.scores is not None
            rows = replace(run.model.rows, groups=groups, clusters=model.clusters)
            scored.append(ScoredRows(run.scores, Sample(tuple(map(rows.view, cuts)), of.count), numbering))
    averages = of.only is None or any(split_average(name)[1] for name in of.only)
    return row_noise(of.by_side(scored), averages, unaveraged=of.only is None or model.problem.task == "binary")


def _without_lone_rows(noises: dict[Key, Noise], figures: ScoreFigures, in_averages_too: bool) -> dict[Key, Noise]:
    """One row of a class says nothing of how its rank varies."""
    noises = dict(noises)
    for index, found in figures.classes.items():
        for name, measured in found.items():
            if measured.levels is None:
                continue
            is_lone = measured.is_defined & (measured.levels.sizes.min(axis=0) <= 1 + 1e-9)
            averages: list[Key] = [(None, f"{name}_{kind}") for kind in ("macro", "weighted") if in_averages_too]
            for key in noises.keys() & {(index, name), *averages} if np.any(is_lone) else ():
                noises[key] = replace(noises[key], second=np.where(is_lone, np.nan, noises[key].second))
    return noises


def _has_lopsided_weights(tally: Tally) -> bool:
    support = tally.support.sum(axis=0)
    typical = support[support > 0] / tally.by_class(tally.outcomes.amounts.rows).sum(axis=0)[support > 0]
    return bool(len(typical) and typical.max() > _LOPSIDED_WEIGHTS * typical.min())


def _score_pairing(name: str, noise: Noise, tally: Tally, clustered: bool) -> Pairing:
    metric, average = metric_of(name, tally.problem), split_average(name)[1]
    assert isinstance(metric, ScoreMetric)
    found = Pairing(metric, noise, clustered, size=tally.size)
    if metric.interval == "precision" and _has_lopsided_weights(tally):
        # It then rests on a few heavy rows, whose influence understates the doubt.
        return replace(found, test="unpaired")
    if metric.interval == "jackknife":
        return replace(found, test="paired-jackknife", size=np.clip(tally.size, 2, JACKKNIFE_BLOCKS))
    if (metric.mean_of_rows and average != "weighted") or metric.interval == "log-of-loss":
        return replace(found, test="paired-t")
    return replace(found, test="paired-delong") if metric.interval == "delong" and not average else found


def _with_discordant(pairing: Pairing, of: _Sides) -> Pairing:
    metric = pairing.metric
    if not (of.are_two_models and isinstance(metric, MeanMetric) and metric.is_share):
        return pairing
    own, theirs = (metric.terms(run.model.rows, run.model.problem, of.options)[0] > 0 for run in of.runs)
    units = Units(of.parts or one_segment(len(own)), amounts_of(of.model.rows))
    return replace(pairing, discordant=_discordant(units, np.ones(len(own), dtype=bool), own, theirs))


def _is_thin(figures: ScoreFigures, index: int | None, name: str) -> Array:
    measured = None if index is None else figures.classes.get(index, {}).get(name)
    if measured is None or measured.levels is None:
        return np.zeros(figures.tally.count, dtype=bool)
    return np.asarray(measured.levels.sizes.min(axis=0) < FEW_TO_RANK)


def _of_scores(of: _Sides) -> Pairings:
    figures, problem, clustered = of.runs[0].scores, of.model.problem, of.model.clusters is not None
    assert figures is not None
    noises = _without_lone_rows(_score_noise(of), figures, in_averages_too=of.are_two_models)
    if len({of.options.top_k_for(len(run.model.problem.classes)) for run in of.runs}) > 1:
        noises.pop((None, "top_k_accuracy"), None)
    found, overall = Pairings(), (None, 1) if problem.task == "binary" else (None,)
    for (index, name), noise in noises.items():
        if index in overall and of.wants(name):
            found.overall[name] = _with_discordant(_score_pairing(name, noise, figures.tally, clustered), of)
            if of.parts is not None:  # the whole keeps the usual test, and a note says that it is rough
                found.overall[name] = replace(found.overall[name], is_thin=_is_thin(figures, index, name))
        if index is not None and of.only is None and name not in found.classes:
            unknown = each_array(noise, lambda values: np.full(values.shape, np.nan))
            of_classes = joined([noises.get((each, name), unknown) for each in range(len(problem.classes))])
            found.classes[name] = _score_pairing(name, of_classes, figures.tally, clustered)
            if problem.task != "binary":
                is_thin = np.concatenate([_is_thin(figures, each, name) for each in range(len(problem.classes))])
                found.classes[name] = replace(found.classes[name], is_thin=is_thin)
    return found


@quietly()
def _pairings(of: _Sides) -> Pairings:
    has_labels = all(run.model.problem.has_labels and run.model.problem.classes for run in of.runs)
    of_labels = _Labels(of).pairings() if has_labels else Pairings()
    of_scores = _of_scores(of) if all(run.scores for run in of.runs) else Pairings()
    return Pairings(of_labels.overall | of_scores.overall, of_labels.classes | of_scores.classes)


def pairings(
    sides: Sequence[Sequence[Run]],
    options: StatisticsOptions,
    translation: Array | None = None,
    only: Collection[str] | None = None,
) -> Pairings:
    """For one side's mean, or for its difference from a second, whose classes `translation` maps as in a Pair.

    With `only`, those overall figures are enough.
    """
    return _pairings(_Sides(sides, translation, options, only))


def pairings_by_part(
    sides: Sequence[Sequence[Predictions]],
    parts: Sequence[Array],
    options: StatisticsOptions,
    translation: Array,
    only: Collection[str],
) -> dict[str, Pairing]:
    """The same within each part, which is given as its rows. Parts may overlap."""
    sizes, found = np.array(list(map(len, parts))), []
    for chunk in part_chunks(sizes, sides[0][0].problem):
        rows, segments = np.concatenate(parts[chunk]), Segments(sizes[chunk])

        def within(model: Predictions, rows: Array = rows, segments: Segments = segments) -> Run:
            model = replace(
                model, rows=model.rows.take(rows), clusters=None if model.clusters is None else model.clusters[rows]
            )
            return Run(model, _scores_of(model.clustered_rows, model.problem, options, only, segments))

        runs = [list(map(within, models)) for models in sides]
        found.append(_pairings(_Sides(runs, translation, options, only, segments)).overall)
    return joined(found)
