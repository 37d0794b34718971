"""How far apart the groups of one slicing are in their rates."""

from dataclasses import dataclass

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.report.records import Disparity, Estimate
from reportgen.stats.analyses.groups import TalliedGroup
from reportgen.stats.metrics.catalog import Metric, register
from reportgen.stats.metrics.label_figures import class_figure
from reportgen.stats.uncertainty.class_intervals import Counted, design_effects, proportion_of, side_by_side
from reportgen.stats.uncertainty.clusters import for_clusters
from reportgen.stats.uncertainty.intervals import Interval, estimate, wilson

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
            estimate=estimate(value, for_clusters(interval) if self.clustered else interval),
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


def _rates(groups: list[TalliedGroup], tables: Counted, name: str, options: StatisticsOptions) -> _Rates:
    figure, least_rows = class_figure(name, options), options.limits.gap_group
    (effects,) = design_effects([figure], tables)
    kept, left_out = {}, []
    for group, rate, size, effect in zip(groups, *proportion_of(figure, tables), effects, strict=True):
        if not size:
            continue
        # Recall rests on a group's positives alone, which may be few in a large group.
        if group.result.rows < least_rows or round(size) < least_rows / 3:
            left_out.append(group.result.label)
        else:
            kept[group.result.label] = rate, size, effect
    level = 1 - (1 - options.confidence) / max(len(kept), 1)
    rates = np.array([rate for rate, _, _ in kept.values()])
    low, high = wilson(rates, np.array([size / effect.widening(level) for _, size, effect in kept.values()]), level)
    return _Rates(groups[0].result.by, list(kept), left_out, rates, low, high, groups[0].labels.clusters is not None)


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
    return larger.model_copy(update={"estimate": larger.estimate.model_copy(update=ends), "left_out": left_out})


def disparities(groups: list[TalliedGroup], options: StatisticsOptions) -> list[Disparity]:
    tables = side_by_side([group.labels.counted for group in groups])
    selected, recall, fpr = (_rates(groups, tables, name, options) for name in ("selection_rate", "recall", "fpr"))
    return [
        _gap("demographic_parity", selected),
        _gap("equal_opportunity", recall),
        _larger_gap("equalised_odds", [recall, fpr]),
        _ratio("impact_ratio", selected),
    ]
