"""Each slice's and fold's figures, of one run and as the mean of several."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.groups import GroupGap, Spread, TradeOff
from reportgen.analyses.runs.means import elsewhere, group_value, in_most_runs, mean
from reportgen.records import Group
from reportgen.rows import Problem
from reportgen.settings import Options
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.contrast import mean_metrics
from reportgen.stats.label_estimates import LabelTally
from reportgen.stats.metrics import METRICS
from reportgen.stats.parts import auc_against_the_rest, mean_against_the_rest, rate_against_the_rest
from reportgen.stats.results import Groups, Measurement
from reportgen.stats.significance import with_holm
from reportgen.stats.tables import Tabulator

_LIKE_SEPARATION = 0.75
_OPPOSITE_ERROR = {"recall": "fpr", "fpr": "recall"}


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


def mean_groups(runs: Sequence[Sequence[Group]], problem: Problem, confidence: float) -> list[Group]:
    means = mean_metrics([[group.metrics for group in groups] for groups in runs], problem, confidence)
    return [group.having(metrics=metrics) for group, metrics in zip(runs[0], means, strict=True)]


def _tests(groups: Groups, whole: LabelTally) -> Iterator[GroupGap]:
    evaluation, problem = groups.evaluation, whole.tally.problem
    names = ("recall", "fpr") if problem.task == "binary" else ("accuracy",)
    found = {name: rate_against_the_rest(name, evaluation.tally, whole) for name in names if problem.has_labels}
    if name := problem.traits.mean_of_rows:
        found[name] = mean_against_the_rest(name, evaluation)
    if "roc_auc" in evaluation.overall:
        found["roc_auc"] = auc_against_the_rest(evaluation)
    for name, (values, others, p_values) in found.items():
        for part in np.flatnonzero(~np.isnan(p_values)).tolist():
            if not (group := groups.records[part]).withheld:
                yield GroupGap(
                    group=group.label, metric=name, value=values[part], others=others[part], p_value=p_values[part]
                )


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


def _accuracy_at_same_mix(label: str, run: Measurement) -> float:
    """What the other rows' recalls would give on this group's classes. A class that only it has counts as it is."""
    groups = next(groups for groups in run.slicings if label in groups.grouping.labels)
    part = groups.grouping.labels.index(label)
    outcomes = groups.evaluation.tally.outcomes.narrowed(slice(part, part + 1))
    own, every = Tabulator(outcomes, outcomes.labels[1]).table(outcomes.amounts.weight), run.labels.tables.weight
    others = np.where(every.positives > own.positives * (1 + 1e-9), every.positives - own.positives, 0)
    recalls = ratio_or(every.tp - own.tp, others, ratio_or(own.tp, own.positives, 0))
    return float(np.vdot(recalls, own.positives) / own.positives.sum())


def _gaps_beyond_chance(run: Measurement, confidence: float) -> list[GroupGap]:
    """Groups that do worse than the other rows, after Holm's correction over every test made."""
    tests, level = [test for groups in run.slicings for test in _tests(groups, run.labels)], 1 - confidence
    gaps = [test for test in with_holm(tests) if test.p_value < level and _is_worse(test)]
    uncorrected = {(test.group, test.metric): test for test in tests}
    ranked_worse = {gap.group for gap in gaps if gap.metric == "roc_auc"}
    explained = []
    for gap in gaps:
        mixed = _accuracy_at_same_mix(gap.group, run) if run.problem.task == "multiclass" else None
        trade_off = None if gap.group in ranked_worse else _trade_off(gap, uncorrected, level)
        explained.append(gap.having(trade_off=trade_off, others_at_same_mix=mixed))
    return sorted(explained, key=lambda gap: gap.p_value)


def _mean_gap(runs: Sequence[tuple[Results, GroupGap]], means: Results) -> GroupGap:
    gap = runs[0][1]
    group = next(group for group in means.slices if group.label == gap.group)

    def figures(metric: str, others: Sequence[tuple[Results, float]]) -> dict[str, object]:
        return {"value": group_value(group, metric), "others": elsewhere(others, gap.group, metric, means)}

    changes = figures(gap.metric, [(run, each.others) for run, each in runs])
    if gap.trade_off:
        traded = [(run, each.trade_off.others) for run, each in runs if each.trade_off]
        changes["trade_off"] = gap.trade_off.having(**figures(gap.trade_off.metric, traded))
    if gap.others_at_same_mix is not None:
        changes["others_at_same_mix"] = mean(each.others_at_same_mix or 0 for _, each in runs)
    return gap.having(**changes)


def common_slice_gaps(each: Sequence[Results], means: Results) -> list[GroupGap]:
    found = in_most_runs(each, lambda results: results.slice_gaps, lambda gap: (gap.group, gap.metric))
    return [_mean_gap(runs, means) for runs in found]


def with_groups(run: Measurement, results: Results, options: Options) -> Results:
    folds = [fold for groups in run.groupings if groups.grouping.kind == "fold" for fold in groups.records.values()]
    return results.having(
        folds=folds,
        fold_spread=spread(folds),
        slices=[group for groups in run.slicings for group in groups.records.values()],
        slice_gaps=_gaps_beyond_chance(run, options.confidence),
    )


def with_mean_groups(each: Sequence[Results], means: Results, problem: Problem) -> Results:
    folds = mean_groups([results.folds for results in each], problem, means.confidence)
    slices = mean_groups([results.slices for results in each], problem, means.confidence)
    means = means.having(folds=folds, fold_spread=spread(folds), slices=slices)
    return means.having(slice_gaps=common_slice_gaps(each, means))
