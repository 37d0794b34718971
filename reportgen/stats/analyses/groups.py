"""Figures for slices and folds, the gaps between groups, and which gaps are beyond chance."""

import math
import statistics
from dataclasses import dataclass

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import Disparity, Estimate, Group, GroupGap, Spread
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics.catalog import METRICS, describe
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.intervals import estimate, kish, newcombe_variance, wilson
from reportgen.stats.uncertainty.label_estimates import counted_tables
from reportgen.stats.uncertainty.significance import fisher_p, holm, normal_p

describe(
    "demographic_parity", "apart", "Demographic parity gap", "How far apart the groups' selection rates are.",
    "highest − lowest selection rate", better="lower", percent=True,
)  # fmt: skip
describe(
    "equal_opportunity", "apart", "Equal opportunity gap", "How far apart the groups' recalls are.",
    "highest − lowest recall", better="lower", percent=True,
)  # fmt: skip
describe(
    "equalised_odds", "apart", "Equalised odds gap", "The larger of the gaps in recall and in false positive rate.",
    "max(recall gap, FPR gap)", better="lower", percent=True,
)  # fmt: skip
describe(
    "impact_ratio", "apart", "Impact ratio", "The least selected group's rate as a share of the most selected's.",
    "lowest / highest selection rate",
)  # fmt: skip


@dataclass(frozen=True)
class TalliedGroup:
    result: Group
    tally: Tally


def evaluate_groups(tally: Tally, problem: Problem, options: StatisticsOptions) -> list[list[TalliedGroup]]:
    """For each grouping, its non-empty groups."""
    groupings: list[list[TalliedGroup]] = [[] for _ in problem.groupings]
    for (index, code), part in sorted(tally.groups.items()):
        grouping = problem.groupings[index]
        result = Group(
            label=grouping.labels[code],
            by=grouping.name,
            rows=part.rows,
            small=part.rows < options.limits.small_group,
            metrics=evaluate(part, problem, options).metrics,
        )
        groupings[index].append(TalliedGroup(result, part))
    return groupings


def spread(folds: list[Group]) -> dict[str, Spread]:
    values: dict[str, list[float]] = {}
    for fold in folds:
        for name, result in fold.metrics.items():
            if result.value is not None:
                values.setdefault(name, []).append(result.value)
    return {
        name: Spread(
            mean=statistics.fmean(found),
            standard_deviation=statistics.stdev(found) if len(found) > 1 else None,
            lowest=min(found),
            highest=max(found),
            folds=len(found),
        )
        for name, found in values.items()
    }


def _proportions(groups: list[TalliedGroup], name: str, options: StatisticsOptions) -> tuple[list[str], Array]:
    """The groups that define a proportion, and their (hits, trials, squared weight of the trials)."""
    labels, rows = [], []
    for group in groups:
        tables, compute = counted_tables(group.tally.outcomes), METRICS[name].compute
        sums = (*compute(tables.weight, options), compute(tables.square, options)[1])
        if (positive_class := [np.ravel(each)[-1] for each in sums])[1] > 0:
            labels.append(group.result.label)
            rows.append(positive_class)
    return labels, np.reshape(rows, (-1, 3)).T


def disparities(groups: list[TalliedGroup], options: StatisticsOptions) -> list[Disparity]:
    """Gaps between the extreme groups, with limits that hold for all groups at once (Bonferroni)."""
    by = groups[0].result.by

    def between(label: str, name: str, as_ratio: bool = False) -> Disparity:
        labels, (hits, trials, square) = _proportions(groups, name, options)
        if len(labels) < 2 or (as_ratio and not hits.any()):
            reason = "No row was selected." if len(labels) > 1 else "Fewer than two groups define it."
            return Disparity(label=label, by=by, estimate=Estimate(undefined=reason))
        rate = hits / trials
        low, high = wilson(rate, kish(trials, square), 1 - (1 - options.confidence) / len(labels))
        if as_ratio:
            figures = rate.min() / rate.max(), low.min() / high.max(), min(high.min() / low.max(), 1)
        else:
            figures = rate.max() - rate.min(), max(low.max() - high.min(), 0), high.max() - low.min()
        return Disparity(
            label=label,
            by=by,
            estimate=estimate(*figures, "simultaneous-wilson"),
            lowest_group=labels[rate.argmin()],
            highest_group=labels[rate.argmax()],
        )

    both = [between("equalised_odds", name) for name in ("recall", "fpr")]
    odds = max(both, key=lambda gap: math.inf if gap.estimate.value is None else gap.estimate.value)
    if odds.estimate.value is not None:
        ends = {end: max(getattr(gap.estimate, end) for gap in both) for end in ("low", "high")}
        odds = odds.model_copy(update={"estimate": odds.estimate.model_copy(update=ends)})
    return [
        between("demographic_parity", "selection_rate"),
        between("equal_opportunity", "recall"),
        odds,
        between("impact_ratio", "selection_rate", as_ratio=True),
    ]


def _proportion_tests(groups: list[TalliedGroup], name: str, options: StatisticsOptions) -> list[GroupGap]:
    labels, sums = _proportions(groups, name, options)
    tests = []
    for index, label in enumerate(labels if len(labels) > 1 else []):
        sides = sums[:, index], np.delete(sums, index, axis=1).sum(axis=1)
        (rate, size), (other_rate, other_size) = (
            (hits / trials, round(float(kish(trials, square)))) for hits, trials, square in sides
        )
        p = fisher_p(round(rate * size), size, round(other_rate * other_size), other_size)
        tests.append(GroupGap(group=label, metric=name, value=rate, others=other_rate, p_value=p))
    return tests


def _auc_tests(groups: list[TalliedGroup]) -> list[GroupGap]:
    """Each group's AUC against the other groups' mean, where the normal approximation can be trusted."""
    found = []
    for group in groups:
        tally, auc = group.tally, group.result.metrics.get("roc_auc")
        sizes = kish(tally.by_class(tally.outcomes.weight), tally.by_class(tally.outcomes.square))
        if auc and auc.value is not None and sizes.min() >= 30:
            found.append((group.result.label, auc.value, auc.standard_error or 0, sizes))
    if len(found) < 2:
        return []
    values = np.array([value for _, value, _, _ in found])
    weights = np.array([1 / (1 / sizes).sum() for *_, sizes in found])
    common = float(np.clip(np.average(values, weights=weights), 0, 1))
    variances = np.array([max(error**2, newcombe_variance(common, *sizes)) for *_, error, sizes in found])
    tests = []
    for index, (label, value, _, _) in enumerate(found):
        shares = np.where(np.arange(len(found)) == index, 0, weights) / (weights.sum() - weights[index])
        others = float(shares @ values)
        p = normal_p(value - others, math.sqrt(variances[index] + shares**2 @ variances))
        tests.append(GroupGap(group=label, metric="roc_auc", value=value, others=others, p_value=p))
    return tests


def gaps_beyond_chance(
    slicings: list[list[TalliedGroup]], problem: Problem, options: StatisticsOptions
) -> list[GroupGap]:
    """Groups that do worse than the other rows, after Holm's correction over every test made."""
    names = [] if not problem.has_labels else ["recall", "fpr"] if problem.task == "binary" else ["accuracy"]
    tests = []
    for groups in slicings:
        tests += [test for name in names for test in _proportion_tests(groups, name, options)]
        tests += _auc_tests(groups)
    gaps = [
        test.model_copy(update={"p_value": p})
        for test, p in zip(tests, holm([test.p_value for test in tests]), strict=True)
        if p < 1 - options.confidence and (test.value > test.others) == (test.metric == "fpr")
    ]
    return sorted(gaps, key=lambda gap: gap.p_value)
