"""How far apart the groups of one slicing are in their rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.parity import Disparity
from reportgen.analyses.runs.means import group_value
from reportgen.options import StatisticsOptions
from reportgen.records import Estimate
from reportgen.rows import Array, Grouping
from reportgen.settings import Options
from reportgen.stats.contrast import mean_estimate
from reportgen.stats.intervals import Interval, estimate, for_clusters, wilson, within_bounds
from reportgen.stats.label_estimates import ClassTables, LabelTally
from reportgen.stats.label_metrics import class_figure
from reportgen.stats.metrics import METRICS, Metric, glossary, register
from reportgen.stats.results import Groups, Measurement

register(Metric(
    "Demographic parity gap", "How far apart the groups' selection rates are.", "highest − lowest selection rate",
    name="demographic_parity", better="lower", percent=True,
))  # fmt: skip
register(Metric(
    "Equal opportunity gap", "How far apart the groups' recalls are.", "highest − lowest recall",
    name="equal_opportunity", better="lower", percent=True,
))  # fmt: skip
register(Metric(
    "Equalised odds gap", "The larger of the gaps in recall and in false positive rate.", "max(recall gap, FPR gap)",
    name="equalised_odds", better="lower", percent=True,
))  # fmt: skip
register(Metric(
    "Impact ratio", "The least selected group's rate as a share of the most selected's.",
    "lowest / highest selection rate", name="impact_ratio",
))  # fmt: skip


@dataclass(frozen=True)
class _Rates:
    """One rate of the groups that are large enough, with limits that hold for all of them at once (Bonferroni)."""

    by: str
    labels: list[str]
    left_out: list[str]
    rate: Array
    low: Array
    high: Array
    clustered: bool

    def disparity(self, label: str, value: float, low: float, high: float) -> Disparity:
        interval = Interval(low, high, "simultaneous-wilson")
        return Disparity(
            label=label,
            by=self.by,
            estimate=estimate(value, for_clusters(interval, self.clustered)),
            lowest_group=self.labels[self.rate.argmin()],
            highest_group=self.labels[self.rate.argmax()],
            left_out=self.left_out,
        )

    def undefined(self, label: str) -> Disparity:
        if len(self.labels) > 1:
            reason = "No row was selected."
        elif self.left_out:
            reason = "Fewer than two groups are large enough."
        else:
            reason = "Fewer than two groups define it."
        return Disparity(label=label, by=self.by, estimate=Estimate(undefined=reason), left_out=self.left_out)


def _rates(groups: Groups, tables: ClassTables, name: str, options: StatisticsOptions) -> _Rates:
    tally, least_rows = groups.evaluation.tally, options.limits.gap_group
    labels = np.array(groups.grouping.labels, object)
    rates, sizes = (each[:, 0] for each in tables.proportion(class_figure(name, options)))
    # Recall rests on a group's positives alone, which may be few in a large group.
    is_small = (tally.rows < least_rows) | (np.rint(sizes) < least_rows / 3)
    is_withheld = np.isin(labels, [group.label for group in groups.records.values() if group.withheld])
    kept = (sizes > 0) & ~is_small & ~is_withheld
    # To list a withheld group only where it has the rate would tell whether it has any positives.
    left_out = labels[((sizes > 0) & is_small) | is_withheld].tolist()
    level = 1 - (1 - options.confidence) / max(int(kept.sum()), 1)
    low, high = wilson(rates[kept], (sizes / groups.evaluation.overall[name].effect.widening(level))[kept], level)
    return _Rates(groups.grouping.name, labels[kept].tolist(), left_out, rates[kept], low, high, tally.is_clustered)


def _gap(label: str, rates: _Rates) -> Disparity:
    if len(rates.labels) < 2:
        return rates.undefined(label)
    least = max(rates.low.max() - rates.high.min(), 0)
    return rates.disparity(label, rates.rate.max() - rates.rate.min(), least, rates.high.max() - rates.low.min())


def _ratio(label: str, rates: _Rates) -> Disparity:
    if len(rates.labels) < 2 or not rates.rate.any():
        return rates.undefined(label)
    most = min(rates.high.min() / rates.low.max(), 1)
    return rates.disparity(label, rates.rate.min() / rates.rate.max(), rates.low.min() / rates.high.max(), most)


def _larger_gap(label: str, both: list[_Rates]) -> Disparity:
    gaps = [_gap(label, rates) for rates in both]
    if undefined := [gap for gap in gaps if gap.estimate.value is None]:
        return undefined[0]
    larger = max(gaps, key=lambda gap: gap.estimate.value or 0)
    ends = {end: max(getattr(gap.estimate, end) for gap in gaps) for end in ("low", "high")}
    left_out = list(dict.fromkeys(group for gap in gaps for group in gap.left_out))
    return larger.having(estimate=larger.estimate.having(**ends), left_out=left_out)


def disparities(groups: Groups, options: StatisticsOptions) -> list[Disparity]:
    tables = LabelTally(groups.evaluation.tally).of_positives
    selected, recall, fpr = (_rates(groups, tables, name, options) for name in ("selection_rate", "recall", "fpr"))
    return [
        _gap("demographic_parity", selected),
        _gap("equal_opportunity", recall),
        _larger_gap("equalised_odds", [recall, fpr]),
        _ratio("impact_ratio", selected),
    ]


_RATES = {
    "demographic_parity": ("selection_rate",),
    "equal_opportunity": ("recall",),
    "equalised_odds": ("recall", "fpr"),
    "impact_ratio": ("selection_rate",),
}


def _mean_disparity(runs: Sequence[Disparity], means: Results) -> Disparity:
    """Between the groups' mean rates. The mean of each run's widest gap would be wider than any that they show."""
    first, metric = runs[0], METRICS[runs[0].label]
    of_runs = mean_estimate([run.estimate for run in runs], means.confidence, metric)
    if of_runs.value is None or of_runs.low is None or of_runs.high is None or of_runs.method is None:
        return first.having(estimate=of_runs, lowest_group=None, highest_group=None)
    if means.deployment and "selection_rate" in _RATES[first.label]:  # the groups' mean rates are the sample's
        return first.having(estimate=of_runs)
    extremes = {label for run in runs for label in (run.lowest_group, run.highest_group)}
    groups = [group for group in means.slices if group.by == first.by]
    counting = [group for group in groups if group.label in extremes or group.label not in first.left_out]
    spans = []
    for name in _RATES[first.label]:
        rates = [(rate, group.label) for group in counting if (rate := group_value(group, name)) is not None]
        spans.append((min(rates), max(rates)))
    (lowest, lowest_group), (highest, highest_group) = max(spans, key=lambda span: span[1][0] - span[0][0])
    value = lowest / highest if first.label == "impact_ratio" else highest - lowest
    shift = value - of_runs.value
    interval = within_bounds(Interval(of_runs.low + shift, of_runs.high + shift, of_runs.method), metric)
    return first.having(estimate=estimate(value, interval), lowest_group=lowest_group, highest_group=highest_group)


def _calls_for_parity(grouping: Grouping, options: StatisticsOptions) -> bool:
    return grouping.kind == "slice" and (options.limits.ordered_gaps or not grouping.ordered)


def with_disparities(run: Measurement, results: Results, options: Options) -> Results:
    if run.problem.task != "binary" or not run.problem.has_labels:
        return results
    slicings = (groups for groups in (run.deployed or run).groupings if _calls_for_parity(groups.grouping, options))
    gaps = [gap for found in slicings for gap in disparities(found, options)]
    names = {*results.glossary, *(gap.label for gap in gaps)}
    return results.having(disparities=gaps, glossary=glossary(names, run.problem, options))


def with_mean_disparities(each: Sequence[Results], means: Results) -> Results:
    by_gap = zip(*(results.disparities for results in each), strict=True)
    return means.having(disparities=[_mean_disparity(same, means) for same in by_gap])
