"""The evaluated rows beside the reference: overall, in each slice, grade and class, and who each is made of."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analyses.comparison.decision import PartChange, clear_changes
from reportgen.analyses.comparison.differences import supported
from reportgen.analyses.drift import Distributions, Drift, GroupShare, Reference, ReferencePart
from reportgen.analyses.drift.changes import drift_between_two
from reportgen.analyses.drift.reference import ReferenceSample
from reportgen.analyses.drift.shifts import (
    BaseSample,
    bandings,
    base_sample_of,
    clearest,
    quantiles,
    shown_scores,
    surge_tests,
)
from reportgen.options import StatisticsOptions
from reportgen.records import ClassResult, Difference, Estimate, Metrics, PartGap, PartKind
from reportgen.report.findings.facts import is_off_risk
from reportgen.report.report import ReportData
from reportgen.rows import Array, Grouping, Predictions, Problem, Rows, concatenate
from reportgen.stats.contrast import Figures, differences, without_p
from reportgen.stats.evaluation import Evaluation, evaluate
from reportgen.stats.histograms import AXIS_QUANTILES, bins_of, is_skewed, shares_of
from reportgen.stats.parts import skill_series
from reportgen.stats.samples import Sample, sample_of
from reportgen.stats.tally import tally_model, tally_rows

_BINS = 30
_SHARE_OF_LEVEL = 0.2  # of the room for false alarms, beside the tests of the whole
_SHOWN = ("prevalence", "oe_ratio")  # of two classes, beside those that are tested
_Measured = dict[str, tuple[int, Metrics]]  # by label: its rows, and its figures


def _renumbered(reference: Predictions, model: Predictions, translation: Array) -> Predictions:
    """`translation` is each of the reference's classes' index among the model's. Others come after those."""
    if reference.problem.task == "binary" or not reference.problem.classes:
        return reference
    own = len(model.problem.classes)
    # An abstention keeps the model's index for one, and the classes that only the reference has follow it.
    indices = np.append(np.where(translation >= own, translation + 1, translation), own)
    shared = translation < own

    def by_class(table: Array) -> Array:
        moved = np.zeros((own, table.shape[1]), table.dtype)
        moved[translation[shared]] = table[shared]
        return moved

    def labels(column: Array) -> Array:
        return by_class(column) if column.ndim == 2 else indices[column]

    def moved(rows: Rows) -> Rows:
        has_class_scores = rows.scores is not None and reference.problem.scores == "class"
        return replace(
            rows,
            truth=labels(rows.truth),
            predicted=None if rows.predicted is None else labels(rows.predicted),
            scores=by_class(rows.scores) if rows.scores is not None and has_class_scores else rows.scores,
        )

    unlabelled = None if reference.unlabelled is None else moved(reference.unlabelled)
    return replace(reference, rows=moved(reference.rows), unlabelled=unlabelled)


@dataclass(frozen=True)
class TwoSamples:
    model: Predictions
    reference: ReferenceSample
    options: StatisticsOptions

    @cached_property
    def aligned(self) -> Predictions:
        """The reference in the model's numbering, without scores that are of another kind than the model's."""
        other = _renumbered(self.reference.model, self.model, self.reference.translation)
        if other.problem.scores == self.model.problem.scores:
            return other
        unlabelled = None if other.unlabelled is None else replace(other.unlabelled, scores=None)
        return replace(other, rows=replace(other.rows, scores=None), unlabelled=unlabelled)

    @cached_property
    def every_row(self) -> tuple[Rows, Rows]:
        """With --prevalence both are weighted to it, or two ways of sampling would pass for a shift."""
        return self.aligned.as_deployed().every_row, self.model.as_deployed().every_row

    @cached_property
    def base_sample(self) -> BaseSample:
        base, found = self.every_row[0], bandings(self.model.problem, *self.every_row)
        base_sample = base_sample_of(base, found, self.options.confidence)
        return (
            base_sample if self.reference.labelled_alike else replace(base_sample, rows=replace(base, predicted=None))
        )

    @cached_property
    def evaluation(self) -> Evaluation:
        """Of the reference, which must have labels."""
        return evaluate(tally_model(self.reference.model, self.options), by_class=True)


def _distributions(problem: Problem, *samples: Rows) -> Distributions | None:
    if problem.task in ("multilabel", "graded") or (problem.classes and any(rows.scores is None for rows in samples)):
        return None
    scores = [shown_scores(rows, problem) for rows in samples]
    ends = np.array([quantiles(each, rows.weights, AXIS_QUANTILES) for each, rows in zip(scores, samples, strict=True)])
    low, median, high = ends[:, 0].min(), ends[:, 1].max(), ends[:, 2].max()
    if high - low <= 1e-9 * abs(high):
        return None
    logarithmic = problem.probabilities and is_skewed(median, high)
    edges = np.linspace(low, high, _BINS + 1)
    if logarithmic:
        edges = np.geomspace(max(low, median / 1000), high, _BINS + 1)
    reference, current = (
        shares_of(bins_of(each, edges), rows.weights, _BINS).tolist()
        for each, rows in zip(scores, samples, strict=True)
    )
    return Distributions(edges=edges.tolist(), reference=reference, current=current, logarithmic=logarithmic)


def _as_two_periods(samples: TwoSamples, by_scores: bool, by_labels: bool) -> Sample:
    """Clusters are taken to differ between the samples. If they do not, the test errs towards silence."""
    models = samples.aligned, samples.model
    is_clustered, parts, first_cluster = any(each.clusters is not None for each in models), [], 0
    for each in models:
        rows = each.rows
        clusters = first_cluster + (np.arange(len(rows)) if each.clusters is None else each.clusters.astype(np.intp))
        first_cluster = int(clusters.max()) + 1
        predicted = rows.predicted if by_labels or not each.problem.classes else None
        scores = rows.scores if by_scores else None
        weights = rows.weights_or_ones / rows.weights_or_ones.sum()
        parts.append(Rows(rows.truth, predicted, scores, weights, (), clusters if is_clustered else None))
    return sample_of(concatenate(parts), np.repeat(np.arange(2, dtype=np.int8), list(map(len, parts))), 2)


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


def _comparable_metrics(samples: TwoSamples, results: ReportData) -> Metrics:
    """The reference's figures, where they mean what the evaluated rows' do."""
    if not len(samples.reference.model.rows):
        return {}

    def is_comparable(name: str) -> bool:
        rests_on_labels = name != "prevalence" and results.info(name).family == "labels"
        return samples.reference.labelled_alike or not rests_on_labels

    metrics = samples.evaluation.metrics()[0]
    return {name: result for name, result in metrics.items() if name in results.metrics and is_comparable(name)}


def _is_comparable(grouping: Grouping) -> bool:
    """Another sample has other dates."""
    is_by_dates = grouping.ordered and not grouping.graded
    return grouping.kind == "grade" or (grouping.kind == "slice" and not is_by_dates)


def _place_of(grouping: Grouping, problem: Problem) -> int | None:
    alike = (
        place
        for place, other in enumerate(problem.groupings)
        if (other.kind, other.name.casefold()) == (grouping.kind, grouping.name.casefold())
    )
    return next(alike, None)


def _label_here(label: str, grouping: Grouping, other: Grouping) -> str:
    """The reference may write the column's name in another case."""
    for ours, theirs in zip(grouping.name.split("+"), other.name.split("+"), strict=True):
        label = label.replace(f"{theirs}=", f"{ours}=", 1)
    return label


def _rows_by_label(model: Predictions, place: int, named_as: Grouping) -> dict[str, int]:
    """Of the labelled rows, if any are."""
    rows = model.rows if len(model.rows) or model.unlabelled is None else model.unlabelled
    grouping = model.problem.groupings[place]
    counts = np.bincount(rows.groups[place], minlength=len(grouping.labels)).tolist()
    return {_label_here(label, named_as, grouping): n for label, n in zip(grouping.labels, counts, strict=True) if n}


def _unknown(grouping: Grouping, named_as: Grouping) -> set[str]:
    return {_label_here(grouping.labels[code], named_as, grouping) for code in grouping.unknown}


def composition(
    report: ReportData, problem: Problem, model: Predictions | None, reference: Predictions | None
) -> Iterator[GroupShare]:
    for place, grouping in enumerate(problem.groupings):
        if grouping.kind != "slice":
            continue
        own = {group.label: group.rows for group in report.slices if group.by == grouping.name}
        if model is not None:
            own = _rows_by_label(model, place, grouping)
        theirs, unknown = {}, _unknown(grouping, grouping)
        if reference and _is_comparable(grouping) and (there := _place_of(grouping, reference.problem)) is not None:
            theirs = _rows_by_label(reference, there, grouping)
            unknown |= _unknown(reference.problem.groupings[there], grouping)
        total, their_total = sum(own.values()), sum(theirs.values())
        for label in sorted(own | theirs, key=lambda label: label in unknown):
            yield GroupShare(
                label=label,
                by=grouping.name,
                missing=label in unknown,
                rows=own.get(label, 0),
                share=own.get(label, 0) / total,
                reference_rows=theirs.get(label, 0) if theirs else None,
                reference_share=theirs.get(label, 0) / their_total if theirs else None,
            )


def _of_groups(
    model: Predictions, place: int, named_as: Grouping, names: Sequence[str], options: StatisticsOptions
) -> _Measured:
    grouping = model.problem.groupings[place]
    tally = tally_rows(model.clustered_rows, model.problem, options, model.rows.groups[place], len(grouping.labels))
    found = evaluate(tally, [name.removesuffix("_macro") for name in names]).metrics()
    return {
        _label_here(label, named_as, grouping): (int(rows), {name: metrics[name] for name in names if name in metrics})
        for label, rows, metrics in zip(grouping.labels, tally.rows.tolist(), found, strict=True)
        if rows
    }


def _side_by_side(
    kind: PartKind, by: str, own: _Measured, theirs: _Measured, level: float, least: int
) -> list[ReferencePart]:
    """A part is small if it has under `least` rows on either side."""
    labels = [label for label in own if label in theirs]
    if not labels:
        return []
    now, before = ([side[label][1] for label in labels] for side in (own, theirs))
    return [
        ReferencePart(
            kind=kind,
            by=by,
            label=label,
            rows=own[label][0],
            reference_rows=theirs[label][0],
            metrics=own[label][1],
            reference=theirs[label][1],
            differences=without_p(supported(changes, min(own[label][0], theirs[label][0]) < least)),
        )
        for label, changes in zip(labels, differences(Figures(now, level), Figures(before, level)), strict=True)
    ]


def _group_parts(
    model: Predictions, reference: Predictions, tested: Sequence[str], options: StatisticsOptions
) -> Iterator[ReferencePart]:
    """`tested` are the figures by which the whole is judged. They do not move with the classes' shares."""
    names = list(tested)
    if model.problem.task == "binary":
        names += _SHOWN
    for place, grouping in enumerate(model.problem.groupings):
        if _is_comparable(grouping) and (there := _place_of(grouping, reference.problem)) is not None:
            own = _of_groups(model, place, grouping, names, options)
            theirs = _of_groups(reference, there, grouping, names, options)
            if model.problem.is_private(grouping):
                least = options.limits.private_group
                own, theirs = (
                    {label: each for label, each in side.items() if each[0] >= least} for side in (own, theirs)
                )
            kind: PartKind = "grade" if grouping.kind == "grade" else "group"
            yield from _side_by_side(kind, grouping.name, own, theirs, options.confidence, options.limits.small_group)


def _class_parts(
    report: ReportData, theirs: dict[int, tuple[int, Metrics]], tested: Sequence[str]
) -> list[ReferencePart]:
    """`theirs` holds the reference's rows and figures, by the index of the model's class."""
    families = {report.info(name).family for name in tested}
    names = ["recall"] * ("labels" in families)
    # Against the rest, a class's AUC moves with the mix of the other classes.
    if "ranking" in families and (report.task == "multilabel" or (report.task == "multiclass" and not names)):
        names.append("roc_auc")

    def figures(result: ClassResult, rows: int, metrics: Metrics) -> tuple[str, tuple[int, Metrics]]:
        return result.label, (rows, {name: metrics[name] for name in names if name in metrics})

    own = dict(figures(result, result.rows, result.metrics) for result in report.classes if result.rows and names)
    before = dict(figures(report.classes[index], *found) for index, found in theirs.items() if found[0])
    return _side_by_side("class", "", own, before, report.confidence, report.limits.small_group)


def _change(part: ReferencePart, tested: Sequence[str]) -> PartChange:
    names = list(part.differences) if part.kind == "class" else list(tested)
    if part.kind == "grade":  # it is meant to keep its risk, and has little to rank
        names.append("oe_ratio")
    found = {name: part.differences[name] for name in names if name in part.differences}
    return PartChange(part.kind, part.label, part.reference, found)


def _at_the_same_mix(parts: Sequence[ReferencePart], name: str) -> PartChange | None:
    """The mean change within one column's groups. Small groups may show together what none shows alone."""
    known = [part for part in parts if part.differences.get(name, Difference()).low is not None]
    if len(known) < 2:
        return None
    weights = np.array([1 / (1 / part.rows + 1 / part.reference_rows) for part in known])
    changes = [part.differences[name] for part in known]
    values, lows, highs = weights / weights.sum() * np.array([[d.value, d.low, d.high] for d in changes]).T
    value = float(values.sum())
    low, high = value - math.hypot(*(values - lows)), value + math.hypot(*(highs - values))
    before = Estimate(value=np.average([part.reference[name].value or 0 for part in known], weights=weights))
    return PartChange("each group", known[0].by, {name: before}, {name: Difference(value=value, low=low, high=high)})


def _fallen_parts(parts: Sequence[ReferencePart], tested: Sequence[str], report: ReportData) -> list[PartGap]:
    """Those that are worse than in the reference, with the largest fall first."""
    changes = [_change(part, tested) for part in parts]
    columns: dict[str, list[ReferencePart]] = {}
    for part in parts:
        if part.kind == "group":
            columns.setdefault(part.by, []).append(part)
    level = _SHARE_OF_LEVEL * (1 - report.confidence)
    better, worse = clear_changes(changes, report, level)

    def has_left_its_risk(gap: PartGap) -> bool:
        if report.deployment:  # these are the sample's figures, which say nothing of its risk there
            return False
        is_further = abs(gap.value - 1) > abs(gap.against - 1)
        return is_further and is_off_risk(gap.value, report.value("oe_ratio") or 1, report)

    falls = [gap for gap in worse if gap.metric != "oe_ratio"]
    falls += [gap for gap in (*worse, *better) if gap.metric == "oe_ratio" and has_left_its_risk(gap)]
    named = {gap.label for gap in falls}
    unnamed = [groups for groups in columns.values() if not any(part.label in named for part in groups)]
    pools = [pool for groups in unnamed for name in tested if (pool := _at_the_same_mix(groups, name))]
    return falls + clear_changes(pools, report, level)[1]


def _parts(samples: TwoSamples, report: ReportData, tested: list[str]) -> list[ReferencePart]:
    reference = samples.reference
    if not len(reference.model.rows):
        return []
    tally = samples.evaluation.tally
    rows, figures = tally.by_class(tally.outcomes.amounts.rows)[0], samples.evaluation.class_metrics()
    classes = {
        index: (int(rows[place]), figures[place])
        for place, index in enumerate([0, 1] if report.task == "binary" else reference.translation.tolist())
        if index < len(report.classes)
    }
    return [
        *_group_parts(samples.model, reference.model, tested, samples.options),
        *_class_parts(report, classes, tested),
    ]


def against_reference(samples: TwoSamples, results: ReportData, by_labels: bool) -> Reference:
    """`by_labels` says that the model's labels are its own doing, and were not fitted to either sample."""
    reference, confidence = samples.reference, samples.options.confidence
    metrics, (before, now) = _comparable_metrics(samples, results), samples.every_row
    (changes,) = differences(Figures([results.metrics], confidence), Figures([metrics], confidence))
    tested, drifts = reference_drifts(samples, by_labels)
    parts = _parts(samples, results, tested)
    of_surges = surge_tests(samples.model.problem, samples.base_sample.rows, now, samples.options)
    return Reference(
        label=reference.name,
        rows=len(before),
        unlabelled=len(before) - len(reference.model.rows),
        metrics=metrics,
        differences=without_p(changes),
        shift=samples.base_sample.shift(now),
        distributions=_distributions(samples.model.problem, before, now),
        tested=tested,
        drifts=drifts,
        notes=reference.notes,
        surge=clearest([list(test.surges(now)) for test in of_surges]),
        parts=parts,
        parts_worse=_fallen_parts(parts, tested, results),
    )
