"""How each slice's main figures differ from the baseline's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.report.records import Group, Metrics, Results
from reportgen.report.records.comparison import GroupChange
from reportgen.stats.compare.differences import Differences, by_direction, differences_of, without_p
from reportgen.stats.compare.paired import Figures, PairedRuns
from reportgen.stats.compare.recipes import unpaired_runs, values_in
from reportgen.stats.compare.unpaired import combined_intervals
from reportgen.stats.runs.recipe import Recipe, run_of
from reportgen.stats.runs.row_variance import Run
from reportgen.stats.uncertainty.significance import holm

_COMPARED = {
    "binary": ("recall", "fpr", "precision", "roc_auc"),
    "multiclass": ("accuracy", "f1_macro", "roc_auc_macro"),
    "multilabel": ("f1_micro", "f1_macro", "roc_auc_macro"),
}
# Pairing a group's rows takes as long as measuring a small model. Smaller groups get the wider, unpaired interval.
MOST_PAIRED_GROUPS = 50


def _main(metrics: Metrics, results: Results) -> Metrics:
    return {name: metrics[name] for name in _COMPARED[results.task] if name in metrics}


def _change(group: Group, before: Metrics, differences: Differences) -> GroupChange:
    baseline = {name: before[name] for name in differences}
    return GroupChange(label=group.label, rows=group.rows, baseline=baseline, differences=differences)


def _within(runs: Sequence[Run], rows: Array, options: StatisticsOptions) -> list[Run]:
    """The runs on a group's rows. Scores need only rank there."""
    models = (
        replace(
            run.model,
            problem=replace(run.model.problem, probabilities=False),
            rows=run.model.rows.take(rows),
            clusters=None if run.model.clusters is None else run.model.clusters[rows],
        )
        for run in runs
    )
    return [run_of(model, options) for model in models]


def _rows_of(group: Group, run: Run) -> Array:
    for grouping, codes in zip(run.model.problem.groupings, run.model.rows.groups, strict=True):
        if grouping.kind == "slice" and grouping.name == group.by:
            return np.flatnonzero(codes == grouping.labels.index(group.label))
    raise AssertionError("Every slice comes from a grouping.")


def _figures(recipe: Recipe, index: int) -> Figures:
    results = recipe.results
    runs = [values_in(_main(slices[index].metrics, results)) for slices in recipe.slices]
    return Figures(_main(results.slices[index].metrics, results), runs)


def _decided(changes: list[GroupChange], results: Results) -> list[GroupChange]:
    """With what moved beyond chance. Among many groups, some would seem to without the correction."""
    tests = [
        (change.label, name, found.p_value)
        for change in changes
        for name, found in change.differences.items()
        if found.p_value is not None
    ]
    adjusted = zip(tests, holm([p for *_, p in tests]), strict=True)
    clear = {(label, name) for (label, name, _), p in adjusted if p < 1 - results.confidence}
    decided = []
    for change in changes:
        names = [name for name in change.differences if (change.label, name) in clear]
        better, worse = by_direction(names, change.differences, results)
        decided.append(change.model_copy(update={"better": better, "worse": worse}))
    return decided


def paired_group_changes(
    own: Recipe, theirs: Recipe, translation: Array, options: StatisticsOptions
) -> list[GroupChange]:
    """Both recipes were measured with the same groups."""
    results, changes = own.results, []
    largest = {group.label for group in sorted(results.slices, key=lambda group: -group.rows)[:MOST_PAIRED_GROUPS]}
    for index, group in enumerate(results.slices):
        ours, before = _figures(own, index), _figures(theirs, index)
        if not ours.means.keys() & before.means.keys():  # its rows weigh nothing, or the two share no figure
            continue
        if group.label in largest:
            rows = _rows_of(group, own.runs[0])
            sides = _within(own.runs, rows, options), _within(theirs.runs, rows, options)
            differences = PairedRuns(*sides, translation, results, options, ours.means).differences(ours, before)
        else:
            combined = combined_intervals(ours.means, before.means, results, theirs.results)
            known = unpaired_runs(ours.runs, before.runs, combined, options.confidence)
            differences = differences_of(ours.means, before.means, known)
        changes.append(_change(group, before.means, differences))
    return _decided(changes, results)


def unpaired_group_changes(own: Results, other: Results) -> list[GroupChange]:
    """For the slices that a stored report has too."""
    stored, changes = {group.label: group.metrics for group in other.slices}, []
    for group in (group for group in own.slices if group.label in stored):
        ours, before = _main(group.metrics, own), stored[group.label]
        differences = differences_of(ours, before, combined_intervals(ours, before, own, other))
        # A lone run's intervals lack the training noise, which a stored report keeps for no group.
        is_testable = bool(own.repeats) == bool(other.repeats)
        changes.append(_change(group, before, differences if is_testable else without_p(differences)))
    return [each.model_copy(update={"differences": without_p(each.differences)}) for each in _decided(changes, own)]
