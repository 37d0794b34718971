"""The differences between two models, or two recipes: overall, by class, by slice, in net benefit and row by row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.comparison import BaselineRisks, Changes, ClassChange, GroupChange
from reportgen.analyses.measurement import Measured
from reportgen.analyses.outcomes import change_of_rows
from reportgen.options import StatisticsOptions
from reportgen.records import Difference, Group, Metrics, split_average
from reportgen.rows import Array, Grouping, Pair, Predictions
from reportgen.stats.clusters import Units
from reportgen.stats.contrast import Differences, Figures, differences, mean_of_differences, without_p
from reportgen.stats.evaluation import evaluate
from reportgen.stats.influence import row_units
from reportgen.stats.metrics import METRICS
from reportgen.stats.pairing import Pairings, Run, pairings, pairings_by_part
from reportgen.stats.samples import sample_of
from reportgen.stats.significance import holm
from reportgen.stats.tally import tally_rows
from reportgen.wording import listing, quote

# Smaller groups get the wider, unpaired interval.
MOST_PAIRED_GROUPS = 50
_EXAMPLES = 5


def by_direction(names: Sequence[str], found: Differences, results: Results) -> tuple[list[str], list[str]]:
    """Those of the metrics that got better, and those that got worse."""

    def improved(name: str) -> bool:
        return ((found[name].value or 0) > 0) == (results.info(name).better == "higher")

    return [name for name in names if improved(name)], [name for name in names if not improved(name)]


def _values_in(metrics: Metrics) -> dict[str, float | None]:
    return {name: found.value for name, found in metrics.items()}


def _overall(results: Results) -> Figures:
    return Figures([results.metrics], results.confidence, [[_values_in(run.metrics)] for run in results.repeats])


def _of_classes(results: Results, places: Sequence[int | None]) -> Figures:
    """Of the classes in these places. None is one that it lacks."""
    means = [{} if place is None else results.classes[place].metrics for place in places]
    runs = [[{} if place is None else run.class_values[place] for place in places] for run in results.repeats]
    return Figures(means, results.confidence, runs)


def _alike(own: Figures, results: Results, other: Results) -> Figures:
    """Without the metrics that the other report computed with other settings, such as another beta."""
    with_settings = (name for name, metric in METRICS.items() if "{" in metric.title + metric.meaning)
    unlike = {name for name in with_settings if results.glossary.get(name) != other.glossary.get(name)}
    means = [
        {name: found for name, found in each.items() if split_average(name)[0] not in unlike} for each in own.means
    ]
    return replace(own, means=means)


def _class_changes(
    own: Results, other: Results, places: Sequence[int | None], paired: Pairings | None
) -> list[ClassChange]:
    ours, theirs = _of_classes(own, range(len(own.classes))), _of_classes(other, places)
    if paired is None:
        found = list(map(without_p, differences(_alike(ours, own, other), theirs)))
    else:
        found = differences(ours, theirs, paired.classes)
    befores = [None if place is None else other.classes[place] for place in places]
    return [
        ClassChange(
            label=now.label,
            baseline=before.metrics,
            differences=changes,
            roc=before.roc,
            precision_recall=before.precision_recall,
        )
        for now, before, changes in zip(own.classes, befores, found, strict=True)
        if before is not None
    ]


def paired_differences(
    own: Measured, theirs: Measured, translation: Array, options: StatisticsOptions
) -> tuple[Differences, list[ClassChange]]:
    paired = pairings([own.runs, theirs.runs], options, translation)
    places = {index: place for place, index in enumerate(translation.tolist())}
    classes = _class_changes(
        own.results, theirs.results, list(map(places.get, range(len(own.results.classes)))), paired
    )
    return differences(_overall(own.results), _overall(theirs.results), paired.overall)[0], classes


def difference_in(
    metric: str, own: Measured, theirs: Measured, translation: Array, options: StatisticsOptions
) -> Difference | None:
    """One overall figure's difference, with its interval and p-value. Either side may have a single run."""
    paired = pairings([own.runs, theirs.runs], options, translation, only=[metric])
    wanted = replace(
        _overall(own.results), means=[{name: found for name, found in own.results.metrics.items() if name == metric}]
    )
    return differences(wanted, _overall(theirs.results), paired.overall)[0].get(metric)


def unpaired_class_changes(own: Results, other: Results) -> list[ClassChange]:
    labels = [result.label for result in (own if own.task == "binary" else other).classes]
    places = {label: index for index, label in enumerate(labels)}
    return _class_changes(own, other, [places.get(result.label) for result in own.classes], None)


def unpaired_differences(own: Results, other: Results) -> tuple[Differences, list[str]]:
    """From a stored report, whose rows are not at hand. With notes for the reader."""
    (found,) = differences(_alike(_overall(own), own, other), _overall(other))
    notes = [
        "This comparison is unpaired: the baseline is a stored report, so rows cannot be matched. "
        "Its intervals are wider than with the baseline's predictions."
    ]
    if own.clusters and not other.clusters:
        notes.append("The baseline's report took its rows to be independent, so these intervals are too narrow.")
    odd = {result.label for result in own.classes} ^ {result.label for result in other.classes}
    if odd and own.task != "binary":
        notes.append(f"Only one of the two has {listing(map(quote, sorted(odd)))}, so averages are not tested.")
        untested = [key for key in found if split_average(key)[1] or own.task == "multilabel"]
        found |= without_p({key: found[key] for key in untested})
    return found, notes


def _main(metrics: Metrics, results: Results) -> Metrics:
    return {name: metrics[name] for name in results.traits.of_groups if name in metrics}


def supported(found: Differences, is_small: bool) -> Differences:
    """Of a small part's intervals and tests only McNemar's holds, which is exact. The others are dropped."""
    if not is_small:
        return found
    return {
        name: each if "mcnemar" in (each.method or "") else Difference(value=each.value, undefined=each.undefined)
        for name, each in found.items()
    }


def _change(group: Group, before: Metrics, found: Differences) -> GroupChange:
    baseline = {name: before[name] for name in found}
    return GroupChange(label=group.label, rows=group.rows, baseline=baseline, differences=supported(found, group.small))


def _rows_of(group: Group, run: Run) -> Array:
    for grouping, codes in zip(run.model.problem.groupings, run.model.rows.groups, strict=True):
        if grouping.kind == "slice" and grouping.name == group.by:
            return np.flatnonzero(codes == grouping.labels.index(group.label))
    raise AssertionError("Every slice comes from a grouping.")


def _of_slices(side: Measured, places: Sequence[int]) -> Figures:
    results = side.results
    runs = [[_values_in(_main(slices[place].metrics, results)) for place in places] for slices in side.slices]
    return Figures([_main(results.slices[place].metrics, results) for place in places], results.confidence, runs)


def with_directions(changes: list[GroupChange], results: Results) -> list[GroupChange]:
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
        decided.append(change.having(better=better, worse=worse))
    return decided


def paired_group_changes(
    own: Measured, theirs: Measured, translation: Array, options: StatisticsOptions
) -> list[GroupChange]:
    """Both sides were measured with the same groups."""
    results, groups, before = own.results, own.results.slices, theirs.results.slices
    # Of the others, the rows weigh nothing, or the two share no figure.
    compared = {
        place
        for place, group in enumerate(groups)
        if _main(group.metrics, results).keys() & before[place].metrics.keys()
    }
    by_size = sorted(range(len(groups)), key=lambda place: -groups[place].rows)
    largest = sorted(compared & {*by_size[:MOST_PAIRED_GROUPS]})
    rest = sorted(compared & {*by_size[MOST_PAIRED_GROUPS:]})
    found = dict(zip(rest, differences(_of_slices(own, rest), _of_slices(theirs, rest)), strict=True))
    if largest:
        sides = [[run.model for run in side.runs] for side in (own, theirs)]
        rows = [_rows_of(groups[place], own.runs[0]) for place in largest]
        paired = pairings_by_part(sides, rows, options, translation, results.traits.of_groups)
        found |= zip(largest, differences(_of_slices(own, largest), _of_slices(theirs, largest), paired), strict=True)
    return with_directions(
        [_change(groups[place], before[place].metrics, found[place]) for place in sorted(found)], results
    )


def _measured_in(model: Predictions, parts: Sequence[Array], options: StatisticsOptions) -> Figures:
    codes = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    rows = model.clustered_rows.take(np.concatenate(parts))
    names = model.problem.traits.of_groups
    tally = tally_rows(rows, model.problem, options, codes, len(parts))
    each = evaluate(tally, {split_average(name)[0] for name in names}).metrics()
    return Figures([{name: found[name] for name in names if name in found} for found in each], options.confidence)


def changes_within(grouping: Grouping, codes: Array, pair: Pair, options: StatisticsOptions) -> list[GroupChange]:
    """Of grades or periods, which are not measured with each model. Of very many, the last."""
    places = np.flatnonzero(np.bincount(codes))[-MOST_PAIRED_GROUPS:].tolist()
    parts = [np.flatnonzero(codes == place) for place in places]
    ours, before = (_measured_in(model, parts, options) for model in (pair.model, pair.baseline))
    names = pair.model.problem.traits.of_groups
    found = differences(
        ours, before, pairings_by_part([[pair.model], [pair.baseline]], parts, options, pair.translation, names)
    )
    return [
        GroupChange(
            label=grouping.labels[place],
            rows=len(rows),
            baseline=baseline,
            differences=supported(changes, len(rows) < options.limits.small_group),
        )
        for place, rows, baseline, changes in zip(places, parts, before.means, found, strict=True)
    ]


def unpaired_group_changes(own: Results, other: Results) -> list[GroupChange]:
    """For the slices that a stored report has too."""
    stored = {group.label: group.metrics for group in other.slices}
    groups = [group for group in own.slices if group.label in stored]
    before = [stored[group.label] for group in groups]
    found = differences(
        Figures([_main(group.metrics, own) for group in groups], own.confidence), Figures(before, other.confidence)
    )
    if bool(own.repeats) != bool(other.repeats):
        # A lone run's intervals lack the training noise, which a stored report keeps for no group.
        found = list(map(without_p, found))
    changes = with_directions(list(map(_change, groups, before, found)), own)
    return [each.having(differences=without_p(each.differences)) for each in changes]


def _gain_over_baseline(risk: float, pair: Pair, units: Units, confidence: float) -> Difference:
    rows, theirs = pair.model.rows, pair.baseline.rows
    assert rows.scores is not None and theirs.scores is not None
    treated_more = (rows.scores[0] >= risk).astype(np.int8) - (theirs.scores[0] >= risk)
    return mean_of_differences(treated_more * np.where(rows.truth == 1, 1, -risk / (1 - risk)), units, confidence)


def baseline_risks(own: Results, other: Results, pair: Pair | None = None) -> BaselineRisks | None:
    """None unless both are binary models with probabilities. Without the rows, there are only the curves."""
    if own.curves.decision is None or other.curves.decision is None:
        return None
    curves = other.curves.having(sweep=None, frontier=None, histogram=None)
    if len({each.deployment and each.deployment.prevalence for each in (own, other)}) > 1:
        curves = curves.having(decision=None)  # it is of another population
    if pair is None:
        return BaselineRisks(curves=curves)
    units = row_units(sample_of(pair.model.problem.as_deployed(pair.model.clustered_rows)))
    gains = {each.label: _gain_over_baseline(each.risk, pair, units, own.confidence) for each in own.net_benefit}
    return BaselineRisks(curves=curves, net_benefit=gains)


def changed_rows(own: Sequence[Run], theirs: Sequence[Run]) -> Changes | None:
    change = change_of_rows([run.model for run in own], [run.model for run in theirs])
    if change is None:
        return None
    fixed, broken, name = np.flatnonzero(change > 0), np.flatnonzero(change < 0), own[0].model.names.name
    return Changes(
        fixed=len(fixed),
        broken=len(broken),
        fixed_examples=list(map(name, fixed[:_EXAMPLES].tolist())),
        broken_examples=list(map(name, broken[:_EXAMPLES].tolist())),
    )


def _are_equal(first: Array | None, second: Array | None) -> bool:
    return first is second if first is None or second is None else np.array_equal(first, second)


def are_identical(own: Sequence[Run], theirs: Sequence[Run], translation: Array) -> bool:
    """Whether every run gives the labels and scores of the baseline's run in its place."""
    if len(own) != len(theirs) or sorted(translation.tolist()) != list(range(len(own[0].model.problem.classes))):
        return False
    problem, order = own[0].model.problem, np.argsort(translation)
    renumbered = np.append(translation, problem.no_answer)
    for run, other in zip(own, theirs, strict=True):
        for cut in run.model.cuts():
            ours, before = run.model.rows.view(cut), other.model.rows.view(cut)
            labels, scores = before.predicted, before.scores
            if labels is not None and problem.classes:
                labels = labels[order] if problem.task == "multilabel" else renumbered[labels]
            if scores is not None and len(scores) == len(order):
                scores = scores[order]
            if not (_are_equal(ours.predicted, labels) and _are_equal(ours.scores, scores)):
                return False
    return True
