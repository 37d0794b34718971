"""Groups over several runs. Their figures are means, and a gap counts when most of the runs show it."""

from collections.abc import Callable, Hashable, Sequence
from statistics import harmonic_mean
from typing import TypeVar

import numpy as np

from reportgen.report.records import CalibrationGap, Disparity, Estimate, Group, GroupGap, Results
from reportgen.stats.runs.means import mean, mean_estimate, mean_metrics, metric_of
from reportgen.stats.uncertainty.intervals import Interval, estimate, within_bounds

Gap = TypeVar("Gap", GroupGap, CalibrationGap)
_RATES = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("recall",),
    "equalised_odds": ("recall", "fpr"),
    "impact_ratio": ("selection_rate",),
}


def mean_groups(runs: Sequence[Sequence[Group]], confidence: float) -> list[Group]:
    return [
        same[0].model_copy(update={"metrics": mean_metrics([group.metrics for group in same], confidence)})
        for same in zip(*runs, strict=True)
    ]


def _value(group: Group, metric: str) -> float | None:
    return group.metrics.get(metric, Estimate()).value


def _in_most_runs(
    each: Sequence[Results], gaps_of: Callable[[Results], list[Gap]], key: Callable[[Gap], Hashable]
) -> list[list[tuple[Results, Gap]]]:
    """Each such gap in the runs that show it, led by the run that makes the majority, whose p-value it gets."""
    found: dict[Hashable, list[tuple[Results, Gap]]] = {}
    for results in each:
        for gap in gaps_of(results):
            found.setdefault(key(gap), []).append((results, gap))
    half = len(each) // 2
    clearest_first = [sorted(runs, key=lambda run: run[1].p_value) for runs in found.values() if len(runs) > half]
    return sorted((runs[half:] + runs[:half] for runs in clearest_first), key=lambda runs: runs[0][1].p_value)


def _elsewhere(showing: Sequence[tuple[Results, float]], group: str, metric: str, means: Results) -> float:
    """The other rows' figure, which only the runs that show a gap state. It moves as the other groups' means do."""
    by = next(each.by for each in means.slices if each.label == group)
    moves, rows = [], []
    for index, other in enumerate(means.slices):
        if other.by == by and other.label != group and (overall := _value(other, metric)) is not None:
            moves.append(overall - mean(_value(run.slices[index], metric) or 0 for run, _ in showing))
            rows.append(other.rows)
    return mean(figure for _, figure in showing) + (float(np.average(moves, weights=rows)) if rows else 0)


def _mean_gap(runs: Sequence[tuple[Results, GroupGap]], means: Results) -> GroupGap:
    gap = runs[0][1]
    group = next(group for group in means.slices if group.label == gap.group)

    def figures(metric: str, others: Sequence[tuple[Results, float]]) -> dict[str, object]:
        return {"value": _value(group, metric), "others": _elsewhere(others, gap.group, metric, means)}

    changes = figures(gap.metric, [(run, each.others) for run, each in runs])
    if gap.trade_off:
        traded = [(run, each.trade_off.others) for run, each in runs if each.trade_off]
        changes["trade_off"] = gap.trade_off.model_copy(update=figures(gap.trade_off.metric, traded))
    if gap.others_at_same_mix is not None:
        changes["others_at_same_mix"] = mean(each.others_at_same_mix or 0 for _, each in runs)
    return gap.model_copy(update=changes)


def common_slice_gaps(each: Sequence[Results], means: Results) -> list[GroupGap]:
    found = _in_most_runs(each, lambda results: results.slice_gaps, lambda gap: (gap.group, gap.metric))
    return [_mean_gap(runs, means) for runs in found]


def _mean_ratio(gap: CalibrationGap, means: Results) -> float | None:
    """The mean O:E that the report prints for the gap's rows and class, if it prints one."""
    if gap.group is None:
        metrics = next(result.metrics for result in means.classes if result.label == gap.label)
        return metrics.get("oe_ratio", Estimate()).value
    return _value(next(group for group in means.slices if group.label == gap.group), "oe_ratio")


def _mean_calibration_gap(runs: Sequence[tuple[Results, CalibrationGap]], means: Results) -> CalibrationGap:
    gap = runs[0][1]
    ratio = _mean_ratio(gap, means)
    changes = {"expected": gap.observed / ratio if ratio else harmonic_mean([each.expected for _, each in runs])}
    if gap.group is not None:
        changes["others"] = _elsewhere([(run, each.others or 0) for run, each in runs], gap.group, "oe_ratio", means)
    return gap.model_copy(update=changes)


def common_calibration_gaps(each: Sequence[Results], means: Results) -> list[CalibrationGap]:
    def key(gap: CalibrationGap) -> Hashable:
        return gap.label, gap.group, gap.ratio > (1 if gap.others is None else gap.others)

    found = _in_most_runs(each, lambda results: results.calibration_gaps, key)
    return [_mean_calibration_gap(runs, means) for runs in found]


def _mean_disparity(runs: Sequence[Disparity], means: Results) -> Disparity:
    """Between the groups' mean rates. The mean of each run's widest gap would be wider than any that they show."""
    first, metric = runs[0], metric_of(runs[0].label)
    of_runs = mean_estimate([run.estimate for run in runs], means.confidence, metric)
    if of_runs.value is None or of_runs.low is None or of_runs.high is None or of_runs.method is None:
        return first.model_copy(update={"estimate": of_runs, "lowest_group": None, "highest_group": None})
    extremes = {label for run in runs for label in (run.lowest_group, run.highest_group)}
    groups = [group for group in means.slices if group.by == first.by]
    counting = [group for group in groups if group.label in extremes or group.label not in first.left_out]
    spans = []
    for name in _RATES[first.label]:
        rates = [(rate, group.label) for group in counting if (rate := _value(group, name)) is not None]
        spans.append((min(rates), max(rates)))
    (lowest, lowest_group), (highest, highest_group) = max(spans, key=lambda span: span[1][0] - span[0][0])
    value = lowest / highest if first.label == "impact_ratio" else highest - lowest
    shift = value - of_runs.value
    interval = within_bounds(Interval(of_runs.low + shift, of_runs.high + shift, of_runs.method), metric)
    found = {"estimate": estimate(value, interval), "lowest_group": lowest_group, "highest_group": highest_group}
    return first.model_copy(update=found)


def mean_disparities(each: Sequence[Results], means: Results) -> list[Disparity]:
    return [_mean_disparity(same, means) for same in zip(*(results.disparities for results in each), strict=True)]
