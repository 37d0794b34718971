"""Which groups do worse than the other rows, beyond chance."""

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import GroupGap, TradeOff
from reportgen.stats.analyses.groups import TalliedGroup
from reportgen.stats.arithmetic import kish, ratio_or, sums_of_the_rest
from reportgen.stats.metrics.catalog import METRICS
from reportgen.stats.metrics.label_figures import Figure, part_of, summary_slopes, table_figure
from reportgen.stats.uncertainty.clusters import ENOUGH_CLUSTERS, design_effect, occupancy
from reportgen.stats.uncertainty.intervals import newcombe_variance
from reportgen.stats.uncertainty.label_estimates import LabelTally
from reportgen.stats.uncertainty.significance import fisher_p, student_p, with_holm

_ROWS_FOR_A_NORMAL_TEST = 30
_LIKE_SEPARATION = 0.75
_OPPOSITE_ERROR = {"recall": "fpr", "fpr": "recall"}


def _sums(figure: Figure, labels: LabelTally) -> list[float]:
    """A proportion's hits, trials and the trials' squared weight."""
    hits, trials = figure.compute(labels.counted.weight)
    return [hits.item(), trials.item(), figure.compute(labels.counted.square)[1].item()]


def _cluster_sums(figure: Figure, labels: LabelTally, clusters: int) -> Array:
    """By cluster, for a proportion's misses and then its hits: their rows, weight and squared weight."""
    assert labels.clusters is not None
    rows, table = labels.clusters.rows, labels.counted.weight
    assert rows.clusters is not None
    is_hit, is_trial = (
        (summary_slopes(part_of(figure, part), table).by_outcome(labels.tabulator) > 0.5)[labels.row_outcomes]
        for part in ("hits", "trials")
    )
    places = (clusters * is_hit + rows.clusters)[is_trial]
    weights = np.ones(len(places)) if rows.weights is None else rows.weights[is_trial]
    sums = [np.bincount(places, weights**power, 2 * clusters) for power in range(3)]
    return np.array(sums, dtype=float).reshape(3, 2, clusters)


def _clustered_p(own: Array, others: Array) -> tuple[float, list[float]]:
    """The t test on the difference of the two sides' influences, and what to divide their sizes by for Fisher's."""
    sums, squares, rates, occupancies = 0, 0, [], []
    for sign, (rows, weight, square) in ((1, own), (-1, others)):
        rates.append(weight[1].sum() / weight.sum())
        influence = sign * (np.array([0, 1]) - rates[-1]) / weight.sum()
        sums, squares = sums + influence @ weight, squares + influence**2 @ square
        occupancies.append(occupancy(rows.sum(axis=0)))
    # A side that never varies, or lies in a few clusters, cannot show how alike a cluster's rows are.
    divisors = [
        rows.rows_together if rows.clusters < ENOUGH_CLUSTERS or rate in (0, 1) else 1
        for rows, rate in zip(occupancies, rates, strict=True)
    ]
    if not np.any(squares):
        return 0, divisors
    effect = design_effect(np.asarray(sums), np.asarray(squares), max(occupancies, key=lambda rows: rows.clusters))
    return student_p(rates[0] - rates[1], math.sqrt(np.sum(squares) * effect.ratio), effect.degrees), divisors


def _proportion_tests(groups: list[TalliedGroup], figure: Figure, whole: LabelTally) -> list[GroupGap]:
    defined = [(group, sums) for group in groups if (sums := _sums(figure, group.labels))[1] > 0]
    if len(defined) < 2:
        return []
    of_the_rest, tests = sums_of_the_rest(np.array([sums for _, sums in defined])), []
    everywhere = _cluster_sums(figure, whole, whole.clusters.count) if whole.clusters else None
    for index, (group, own) in enumerate(defined):
        p, divisors = 0.0, [1.0, 1.0]
        if everywhere is not None:
            by_cluster = _cluster_sums(figure, group.labels, everywhere.shape[-1])
            rest = everywhere - by_cluster
            p, divisors = _clustered_p(by_cluster, np.where(rest[0] > 0, rest, 0))
        rates, counts = [], []
        for (hits, trials, square), divisor in zip((own, of_the_rest[index]), divisors, strict=True):
            size = max(round(float(kish(trials, square)) / divisor), 1)
            rates.append(hits / trials)
            counts += [round(rates[-1] * size), size]
        p = max(p, fisher_p(*counts))
        tests.append(GroupGap(group=group.result.label, metric=figure.name, value=rates[0], others=rates[1], p_value=p))
    return tests


def _degrees(labels: LabelTally) -> float:
    """Of the variance of a group's AUC: one less than the clusters that its rarer class is worth."""
    if labels.clusters is None:
        return math.inf
    codes, truth = labels.clusters.codes, labels.clusters.rows.truth
    sizes = (np.bincount(codes[truth == side]).astype(float) for side in (0, 1))
    return min(float(kish(rows.sum(), rows @ rows)) for rows in sizes) - 1


def _auc_tests(groups: list[TalliedGroup]) -> list[GroupGap]:
    """Each group's AUC against the other groups' mean, where the normal approximation can be trusted."""
    found = []
    for group in groups:
        tables, auc = group.labels.counted, group.result.metrics.get("roc_auc")
        sizes = kish(tables.weight.positives, tables.square.positives)
        if auc is None or auc.value is None or sizes.min() < _ROWS_FOR_A_NORMAL_TEST:
            continue
        if (degrees := _degrees(group.labels)) >= ENOUGH_CLUSTERS - 1:
            found.append((group.result.label, auc.value, auc.standard_error or 0, degrees, sizes))
    if len(found) < 2:
        return []
    labels, values, errors, freedoms, all_sizes = zip(*found, strict=True)
    weights = np.array([1 / (1 / sizes).sum() for sizes in all_sizes])
    common = float(np.clip(np.average(values, weights=weights), 0, 1))
    variances = np.maximum(np.square(errors), [newcombe_variance(common, *sizes) for sizes in all_sizes])
    of_the_rest = sums_of_the_rest(np.column_stack([weights, weights * values, weights**2 * variances, freedoms]))
    tests = []
    for index, (label, value) in enumerate(zip(labels, values, strict=True)):
        weight, weighted_value, weighted_variance, freedom = of_the_rest[index].tolist()
        others, error = weighted_value / weight, math.sqrt(variances[index] + weighted_variance / weight**2)
        p = student_p(value - others, error, min(freedoms[index], freedom))
        tests.append(GroupGap(group=label, metric="roc_auc", value=value, others=others, p_value=p))
    return tests


def _is_worse(test: GroupGap) -> bool:
    if METRICS[test.metric].better == "lower":
        return test.value > test.others
    return test.value < test.others


def _separation(recall: float, fpr: float) -> float:
    """The distance between the classes (d′), which moving a threshold leaves much as it is."""
    found, flagged = (NormalDist().inv_cdf(min(max(rate, 1e-4), 1 - 1e-4)) for rate in (recall, fpr))
    return found - flagged


def _trade_off(gap: GroupGap, tests: Mapping[tuple[str, str], GroupGap], level: float) -> TradeOff | None:
    """A group that is merely flagged more or less often gains in one kind of error what it loses in the other."""
    opposite = tests.get((gap.group, _OPPOSITE_ERROR.get(gap.metric, "")))
    if opposite is None or _is_worse(opposite) or opposite.p_value >= level:
        return None
    recall, fpr = (gap, opposite) if gap.metric == "recall" else (opposite, gap)
    if _separation(recall.value, fpr.value) < _LIKE_SEPARATION * _separation(recall.others, fpr.others):
        return None
    return TradeOff(metric=opposite.metric, value=opposite.value, others=opposite.others)


def _accuracy_at_same_mix(group: LabelTally, whole: LabelTally) -> float:
    """What the other rows' recalls would give on this group's classes. A class that only it has counts as it is."""
    own, every = group.counted.weight, whole.counted.weight
    others = np.where(every.positives > own.positives * (1 + 1e-9), every.positives - own.positives, 0)
    recalls = ratio_or(every.tp - own.tp, others, ratio_or(own.tp, own.positives, 0))
    return float(recalls @ own.positives / own.positives.sum())


def gaps_beyond_chance(
    slicings: list[list[TalliedGroup]], whole: LabelTally, problem: Problem, options: StatisticsOptions
) -> list[GroupGap]:
    """Groups that do worse than the other rows, after Holm's correction over every test made."""
    names = ("recall", "fpr") if problem.task == "binary" else ("accuracy",)
    figures = [table_figure(name, options) for name in names if problem.has_labels]
    tests, level = [], 1 - options.confidence
    for groups in slicings:
        for figure in figures:
            tests += _proportion_tests(groups, figure, whole)
        tests += _auc_tests(groups)
    gaps = [test for test in with_holm(tests) if test.p_value < level and _is_worse(test)]
    uncorrected = {(test.group, test.metric): test for test in tests}
    ranked_worse = {gap.group for gap in gaps if gap.metric == "roc_auc"}
    tallies = {group.result.label: group.labels for groups in slicings for group in groups}
    explained = []
    for gap in gaps:
        mixed = _accuracy_at_same_mix(tallies[gap.group], whole) if problem.task == "multiclass" else None
        trade_off = None if gap.group in ranked_worse else _trade_off(gap, uncorrected, level)
        explained.append(gap.model_copy(update={"trade_off": trade_off, "others_at_same_mix": mixed}))
    return sorted(explained, key=lambda gap: gap.p_value)
