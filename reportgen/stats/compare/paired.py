"""The differences between two models, or two recipes, on the same rows: overall and by class."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Pair
from reportgen.report.records import ClassChange, Difference, Metrics, Results
from reportgen.stats.compare.differences import Differences, Uncertainties, class_change, differences_of
from reportgen.stats.compare.paired_labels import label_uncertainty
from reportgen.stats.compare.paired_scores import hangs_on_heavy_rows, score_noise, score_uncertainty
from reportgen.stats.compare.recipes import RunValues, paired_runs, run_values, unpaired_runs
from reportgen.stats.compare.unpaired import combined_limits
from reportgen.stats.runs.recipe import Recipe
from reportgen.stats.runs.row_variance import RowVariance, Run, row_variances
from reportgen.stats.uncertainty.clusters import Clusters
from reportgen.stats.uncertainty.influence import Noise


@dataclass(frozen=True)
class Figures:
    """One side's figures for all the rows, a class or a group."""

    means: Metrics
    runs: RunValues


def _figures(results: Results, index: int | None = None) -> Figures:
    return Figures(results.metrics if index is None else results.classes[index].metrics, run_values(results, index))


@dataclass(frozen=True)
class _TwoModels:
    """What the rows tell of the difference between two fitted models. The keys are classes, and None for all."""

    of_labels: Mapping[int | None, Uncertainties] = field(default_factory=dict)
    of_scores: Mapping[int | None, dict[str, Noise]] = field(default_factory=dict)


@dataclass(frozen=True)
class PairedRuns:
    """Two sides whose runs all hold the same rows in the same order."""

    own: Sequence[Run]
    theirs: Sequence[Run]
    translation: Array  # as in a Pair
    results: Results  # this side's, on all its rows
    options: StatisticsOptions
    only: Collection[str] | None = None  # overall figures that are enough

    @cached_property
    def _of_recipes(self) -> Mapping[int | None, dict[str, RowVariance]]:
        return row_variances([self.own, self.theirs], self.options, self.translation, self.only)

    @cached_property
    def _of_models(self) -> _TwoModels:
        (own,), (theirs,) = self.own, self.theirs
        pair = Pair(own.model, theirs.model, self.translation)
        clusters = None if own.model.clusters is None else Clusters(own.model.clustered_rows)
        of_labels: dict[int | None, Uncertainties] = {}
        if own.model.problem.has_labels and theirs.model.problem.has_labels:
            of_labels[None], by_class = label_uncertainty(pair, clusters, self.options, self.only)
            of_labels.update(by_class.items())
        of_scores: dict[int | None, dict[str, Noise]] = {None: {}}
        if own.scores and theirs.scores:
            for (index, name), noise in score_noise(pair, own.scores, theirs.scores, clusters).items():
                if self.only is None or name in self.only:
                    of_scores.setdefault(index, {})[name] = noise
        if self.results.task == "binary":
            of_scores[None] |= of_scores.get(1, {})
        return _TwoModels(of_labels, of_scores)

    def _between_models(self, ours: Metrics, theirs: Metrics, index: int | None) -> Uncertainties:
        noises = self._of_models.of_scores.get(index, {})
        of_scores = score_uncertainty(noises, ours, theirs, self.results, self.options)
        return self._of_models.of_labels.get(index, {}) | of_scores

    def _between_recipes(self, ours: Figures, theirs: Figures, index: int | None) -> Uncertainties:
        confidence = self.options.confidence
        known = paired_runs(ours.runs, theirs.runs, self._of_recipes[index], confidence)
        combined = {
            name: combined_limits(ours.means[name], theirs.means[name], confidence, confidence)
            for name in known
            if hangs_on_heavy_rows(name, self.results)
        }
        return known | unpaired_runs(ours.runs, theirs.runs, combined, confidence)

    def differences(self, ours: Figures, theirs: Figures, index: int | None = None) -> Differences:
        if len(self.own) == len(self.theirs) == 1:
            known = self._between_models(ours.means, theirs.means, index)
        else:
            known = self._between_recipes(ours, theirs, index)
        if self.own[0].model.clusters is not None:
            known = {name: replace(each, method=f"{each.method}-clustered") for name, each in known.items()}
        if len({self.options.top_k_for(len(runs[0].model.problem.classes)) for runs in (self.own, self.theirs)}) > 1:
            known.pop("top_k_accuracy", None)
        return differences_of(ours.means, theirs.means, known)


def all_differences(
    own: Recipe, theirs: Recipe, translation: Array, options: StatisticsOptions
) -> tuple[Differences, list[ClassChange]]:
    paired = PairedRuns(own.runs, theirs.runs, translation, own.results, options)
    places, changes = {index: place for place, index in enumerate(translation.tolist())}, []
    for index, ours in enumerate(own.results.classes):
        if (place := places.get(index)) is not None:
            found = paired.differences(_figures(own.results, index), _figures(theirs.results, place), index)
            changes.append(class_change(ours, theirs.results.classes[place], found))
    return paired.differences(_figures(own.results), _figures(theirs.results)), changes


def difference_in(
    metric: str, own: Recipe, theirs: Recipe, translation: Array, options: StatisticsOptions
) -> Difference | None:
    """One overall figure's difference, with its interval and p-value. Either side may have a single run."""
    paired = PairedRuns(own.runs, theirs.runs, translation, own.results, options, only=[metric])
    return paired.differences(_figures(own.results), _figures(theirs.results)).get(metric)
