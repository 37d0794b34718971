"""The evaluated rows beside a reference sample."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Predictions, Problem, concatenate
from reportgen.report.records import Metrics, Results
from reportgen.report.records.stability import Distributions, Drift, Reference
from reportgen.stats.compare.differences import differences_of, without_p
from reportgen.stats.compare.unpaired import combined_limits
from reportgen.stats.drift.banding import bandings, shown_scores
from reportgen.stats.drift.changes import drift_between_two
from reportgen.stats.drift.psi import Yardstick, yardstick_of
from reportgen.stats.drift.samples import every_row, quantiles, renumbered, weights_of
from reportgen.stats.drift.series import DatedRows, skill_series
from reportgen.stats.evaluation import evaluate
from reportgen.stats.tally.tally import tally_model
from reportgen.stats.uncertainty.label_estimates import LabelTally

_BINS = 30
_TAIL = 0.002
_SKEWED = 8  # the highest risks are this many times the median


@dataclass(frozen=True)
class ReferenceSample:
    name: str
    model: Model
    translation: Array  # each of its classes' index among the evaluated model's; others come after those
    labelled_alike: bool  # whether both samples' predicted labels come about in the same way
    notes: list[str]


@dataclass(frozen=True)
class TwoSamples:
    model: Model
    reference: ReferenceSample
    options: StatisticsOptions

    @cached_property
    def aligned(self) -> Model:
        """The reference in the model's numbering, without scores that are of another kind than the model's."""
        other = renumbered(self.reference.model, self.model, self.reference.translation)
        if other.problem.scores == self.model.problem.scores:
            return other
        unlabelled = None if other.unlabelled is None else replace(other.unlabelled, scores=None)
        return replace(other, rows=replace(other.rows, scores=None), unlabelled=unlabelled)

    @cached_property
    def every_row(self) -> tuple[Predictions, Predictions]:
        return every_row(self.aligned), every_row(self.model)

    @cached_property
    def yardstick(self) -> Yardstick:
        found = bandings(self.model.problem, *self.every_row)
        return yardstick_of(self.every_row[0], found, self.options.confidence)


def _distributions(problem: Problem, *samples: Predictions) -> Distributions | None:
    if problem.task == "multilabel" or any(rows.scores is None for rows in samples):
        return None
    scores = [shown_scores(rows, problem) for rows in samples]
    ends = np.array(
        [quantiles(each, rows.weights, [_TAIL, 0.5, 1 - _TAIL]) for each, rows in zip(scores, samples, strict=True)]
    )
    low, median, high = ends[:, 0].min(), ends[:, 1].max(), ends[:, 2].max()
    if high - low <= 1e-9 * abs(high):
        return None
    logarithmic = bool(problem.probabilities and median > 0 and high > _SKEWED * median)
    edges = np.linspace(low, high, _BINS + 1)
    if logarithmic:
        edges = np.geomspace(max(low, median / 1000), high, _BINS + 1)

    def shares(values: Array, rows: Predictions) -> list[float]:
        # Off the round places, where the last digit of an edge could put a whole tie on either side.
        inner = edges[1:-1] - np.diff(edges)[:-1] * 1e-6
        weights = np.bincount(np.searchsorted(inner, values), rows.weights, _BINS)
        return (weights / weights.sum()).tolist()

    reference, current = map(shares, scores, samples)
    return Distributions(edges=edges.tolist(), reference=reference, current=current, logarithmic=logarithmic)


def _as_two_periods(samples: TwoSamples, by_scores: bool, by_labels: bool) -> DatedRows:
    """Clusters are taken to differ between the samples. If they do not, the test errs towards silence."""
    models = samples.aligned, samples.model
    is_clustered, parts, first_cluster = any(each.clusters is not None for each in models), [], 0
    for each in models:
        rows = each.rows
        clusters = first_cluster + (np.arange(len(rows)) if each.clusters is None else each.clusters.astype(np.intp))
        first_cluster = int(clusters.max()) + 1
        predicted, scores = rows.predicted if by_labels else None, rows.scores if by_scores else None
        weights = weights_of(rows) / weights_of(rows).sum()
        parts.append(Predictions(rows.truth, predicted, scores, weights, (), clusters if is_clustered else None))
    return DatedRows(concatenate(parts), np.repeat(np.arange(2, dtype=np.int8), list(map(len, parts))), 2)


def reference_drifts(samples: TwoSamples, by_labels: bool) -> tuple[list[str], list[Drift]]:
    """The metrics that could be tested, and those that differ."""
    reference, problem = samples.reference, samples.model.problem
    if not (len(reference.model.rows) and len(samples.model.rows)):
        return [], []
    by_scores = problem.scores == reference.model.problem.scores == "class"
    by_labels = by_labels and reference.labelled_alike
    skills = skill_series(_as_two_periods(samples, by_scores, by_labels), problem, by_scores, by_labels)
    drifts = (drift_between_two(series, len(skills), samples.options.confidence) for series in skills)
    return [series.metric for series in skills], [drift for drift in drifts if drift]


def _comparable_metrics(samples: TwoSamples, results: Results) -> Metrics:
    """The reference's figures, where they mean what the evaluated rows' do."""
    model, options = samples.reference.model, samples.options
    if not len(model.rows):
        return {}

    def is_comparable(name: str) -> bool:
        rests_on_labels = name != "prevalence" and results.info(name).family == "labels"
        return samples.reference.labelled_alike or not rests_on_labels

    metrics = evaluate(LabelTally(tally_model(model, options)), model.problem, options).metrics
    return {name: result for name, result in metrics.items() if name in results.metrics and is_comparable(name)}


def against_reference(samples: TwoSamples, results: Results, by_labels: bool) -> Reference:
    """`by_labels` says that the model's labels are its own doing, and were not fitted to either sample."""
    reference, confidence = samples.reference, samples.options.confidence
    metrics, (before, now) = _comparable_metrics(samples, results), samples.every_row
    limits = {name: combined_limits(results.metrics[name], metrics[name], confidence, confidence) for name in metrics}
    tested, drifts = reference_drifts(samples, by_labels)
    return Reference(
        label=reference.name,
        rows=len(before),
        unlabelled=len(before) - len(reference.model.rows),
        metrics=metrics,
        differences=without_p(differences_of(results.metrics, metrics, limits)),
        shift=samples.yardstick.shift(now),
        distributions=_distributions(samples.model.problem, before, now),
        tested=tested,
        drifts=drifts,
        notes=reference.notes,
    )
