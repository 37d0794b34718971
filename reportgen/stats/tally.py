"""The tally: all that the metrics need, for each part of the rows. Two add, so blocks and Dask need nothing more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Predictions, Problem, Rows
from reportgen.stats.arithmetic import amounts_of, either, kish, ratio_or, times
from reportgen.stats.clusters import Clusters, clusters_of
from reportgen.stats.metrics import MeanMetric, WholeMetric, metrics_of
from reportgen.stats.moments import Moments, moments_of
from reportgen.stats.samples import (
    ECE_BINS,
    EPSILON,
    BinnedScores,
    Cases,
    Sample,
    ThinnedSample,
    codes_of,
    sample_of,
    thinned,
)
from reportgen.stats.segments import chunks
from reportgen.stats.tables import Outcomes, count_outcomes

# Parts are measured together up to so many rows, scores, and tables of one class in one part.
_ROWS_AT_ONCE, _SCORES_AT_ONCE, _TABLES_AT_ONCE = 1 << 18, 1 << 24, 1 << 15


@dataclass(frozen=True)
class Losses:
    """Each part's weighted sums for one forecast: a binary model's, one label's, or a multiclass model's."""

    log_loss: Array
    squared_error: Array
    bins: Array  # (3, bins, parts): weight, weighted probability, weight of the events that happened
    clipped: Array

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(*map(add, vars(self).values(), vars(other).values()))

    def narrowed(self, parts: slice) -> "Losses":
        return Losses(*(sums[..., parts] for sums in vars(self).values()))

    @property
    def weight(self) -> Array:
        return self.bins[0].sum(axis=0)


@dataclass(frozen=True)
class Tally:
    problem: Problem
    options: StatisticsOptions
    outcomes: Outcomes  # without predicted labels, the truth stands in for them
    kept: Sample | ThinnedSample | None = None
    binned: BinnedScores | None = None
    top_scores: Sample | BinnedScores | None = None  # multiclass: the top probability, by whether it was right
    losses: tuple[Losses, ...] = ()
    sums: dict[str, Array] = field(default_factory=dict)  # of each MeanMetric's terms: (terms, parts)
    target: Moments | None = None  # of a regression's truth

    def __add__(self, other: "Tally") -> "Tally":
        return replace(
            self,
            outcomes=self.outcomes + other.outcomes,
            kept=either(self.kept, other.kept),
            binned=either(self.binned, other.binned),
            top_scores=either(self.top_scores, other.top_scores),
            losses=tuple(map(add, self.losses, other.losses)),
            sums={name: sums + other.sums[name] for name, sums in self.sums.items()},
            target=either(self.target, other.target),
        )

    @property
    def count(self) -> int:
        """Of parts."""
        return self.outcomes.count

    @property
    def sample(self) -> Sample | None:
        return self.kept.sample if isinstance(self.kept, ThinnedSample) else self.kept

    @property
    def is_clustered(self) -> bool:
        return self.sample is not None and self.sample.is_clustered

    @cached_property
    def clusters(self) -> Clusters | None:
        """With the kept rows as units."""
        if self.sample is None or not self.is_clustered:
            return None
        return clusters_of(self.sample.without_scores, codes_of(self.sample.without_scores), self.count)

    @property
    def scores(self) -> Sample | BinnedScores | None:
        """What gives each class's rankings."""
        if self.problem.scores != "class":
            return None
        return self.binned or self.sample

    @cached_property
    def rows(self) -> Array:
        return self.outcomes.parts.sum(self.outcomes.amounts.rows)

    @cached_property
    def weight(self) -> Array:
        return self.outcomes.parts.sum(self.outcomes.amounts.weight)

    @cached_property
    def size(self) -> Array:
        return kish(self.weight, self.outcomes.parts.sum(self.outcomes.amounts.square))

    @cached_property
    def rows_per_kept_row(self) -> Array:
        """Above 1 where only a sample of the rows is kept."""
        return np.ones(self.count) if self.sample is None else ratio_or(self.rows, self.sample.parts.sizes, 1)

    @cached_property
    def evenly_weighted(self) -> Array:
        return np.abs(self.size - self.rows) < 1e-9 * self.rows

    @cached_property
    def median_truth(self) -> Array:
        """Of a regression, or of ordered classes."""
        assert self.sample is not None
        halves = np.full((self.count, 1), 0.5)
        return self.sample.quantiles(lambda piece: self.problem.as_numbers(piece.rows).truth, halves)[0]

    def by_class(self, amounts: Array) -> Array:
        """An amount for each outcome, summed by part and true class."""
        outcomes, truth = self.outcomes, self.outcomes.labels[0]
        if truth.ndim == 2:
            places = map(np.flatnonzero, truth)
            return np.column_stack([outcomes.parts.among(own).sum(amounts[own]) for own in places])
        sums = np.bincount(outcomes.part * outcomes.classes + truth, amounts, self.count * outcomes.classes)
        return sums.reshape(self.count, -1)

    @cached_property
    def support(self) -> Array:
        return self.by_class(self.outcomes.amounts.weight)

    @cached_property
    def class_sizes(self) -> Array:
        """How many evenly weighted rows each part's classes are worth."""
        return kish(self.support, self.by_class(self.outcomes.amounts.square))

    def _narrowed(self, parts: slice) -> "Tally":
        known: dict[tuple[int, ...], Sample] = {}

        def narrow(sample: Sample) -> Sample:
            """The rows that wait to be binned are often those that are kept."""
            blocks = tuple(map(id, sample.blocks))
            if blocks not in known:
                known[blocks] = sample.narrowed(parts)
            return known[blocks]

        kept = None if self.sample is None else narrow(self.sample)
        binned = None if self.binned is None else self.binned.narrowed(parts, narrow)
        top_scores = self.top_scores
        if top_scores is not None:
            top_scores = narrow(top_scores) if isinstance(top_scores, Sample) else top_scores.narrowed(parts, narrow)
        losses = tuple(each.narrowed(parts) for each in self.losses)
        sums = {name: each[:, parts] for name, each in self.sums.items()}
        outcomes, target = self.outcomes.narrowed(parts), self.target and self.target.narrowed(parts)
        return Tally(self.problem, self.options, outcomes, kept, binned, top_scores, losses, sums, target)

    def in_chunks(self) -> Iterator["Tally"]:
        """Runs of parts that are few enough to be measured together, each with its rows in their order."""
        if self.count == 1:
            return iter([self])
        return map(self._narrowed, part_chunks(self.rows * (self.kept is not None), self.problem))


def part_chunks(rows: Array, problem: Problem) -> Iterator[slice]:
    """For parts of so many kept rows each."""
    classes = len(problem.classes)
    scores = rows * classes * (problem.scores == "class")
    return chunks((rows, _ROWS_AT_ONCE), (scores, _SCORES_AT_ONCE), (np.full(len(rows), classes), _TABLES_AT_ONCE))


def label_columns(rows: Rows, problem: Problem) -> list[Array]:
    if not problem.classes:  # the rows are then only counted
        return [np.zeros(len(rows), dtype=np.uint8)] * 2
    return [rows.truth, rows.truth if rows.predicted is None else rows.predicted]


def _sums(terms: Sequence[Array] | Array, sample: Sample) -> Array:
    return np.array([sample.sums(times(each, sample.rows.weights)) for each in terms])


def _losses(cases: Cases, sample: Sample) -> Losses:
    rows, count, places = sample.rows, sample.count, cases.ece_bin
    is_clipped = cases.given < EPSILON
    if count == 1:
        clipped = np.array([np.count_nonzero(is_clipped)])
    else:
        places, clipped = places * count + rows.groups[0], np.bincount(rows.groups[0][is_clipped], minlength=count)
    amounts = (rows.weights, times(cases.score, rows.weights), times(cases.happened, rows.weights))
    bins = np.array([np.bincount(places, each, ECE_BINS * count) for each in amounts], dtype=float)
    log_loss, squared_error = _sums([cases.log_loss, cases.squared_error], sample)
    return Losses(log_loss, squared_error, bins.reshape(3, ECE_BINS, count), clipped)


def _kept(sample: Sample, problem: Problem) -> Sample | ThinnedSample | None:
    """Exact rankings, clusters and a user's function need every row. For all else that needs rows, a sample will do."""
    has_scores = sample.rows.scores is not None
    needs_some = bool(metrics_of(WholeMetric, problem)) or (has_scores and problem.task != "binary")
    if sample.is_clustered or any(metric.own for metric in problem.metrics):
        return sample
    if problem.binned:
        return thinned(sample) if needs_some else None
    return sample if has_scores or needs_some else None


def tally_rows(
    rows: Rows, problem: Problem, options: StatisticsOptions, codes: Array | None = None, count: int = 1
) -> Tally:
    """Of the rows as one part, or of the `count` parts that `codes` put them in."""
    codes = codes if count > 1 else None
    sample = sample_of(rows, codes, count)
    outcomes = count_outcomes(label_columns(rows, problem), len(problem.classes) or 1, amounts_of(rows), codes, count)
    sums = {
        metric.name: _sums(metric.terms(rows, problem, options), sample) for metric in metrics_of(MeanMetric, problem)
    }
    tally = Tally(problem, options, outcomes, _kept(sample, problem), sums=sums)
    if problem.task == "regression":
        return replace(tally, target=moments_of(rows.truth, rows.weights, codes_of(sample.rows), count))
    if rows.scores is None:
        return tally
    if problem.scores == "class" and problem.binned:
        tally = replace(tally, binned=BinnedScores(problem, waiting=sample).settled())
    if not problem.probabilities:
        return tally
    if problem.task != "multiclass":
        return replace(tally, losses=tuple(_losses(sample.cases(column), sample) for column in range(len(rows.scores))))
    cases = sample.top_cases(problem)
    top = sample_of(replace(rows, truth=cases.happened[None], predicted=None, scores=cases.score[None]), codes, count)
    top_scores = BinnedScores(problem, waiting=top).settled() if problem.binned else top
    return replace(tally, losses=(_losses(cases, sample),), top_scores=top_scores)


def tally_model(model: Predictions, options: StatisticsOptions) -> Tally:
    return reduce(add, (tally_rows(rows, model.problem, options) for rows, _ in model.blocks()))
