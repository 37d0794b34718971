"""The adverse-impact table of each protected grouping, from every row that has a decision."""

import math
from dataclasses import replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Grouping, Model, Predictions, concatenate
from reportgen.report.records import Estimate
from reportgen.report.records.impact import LEAST_SHARE, Exemption, ImpactGroup, ImpactTable
from reportgen.stats.arithmetic import amount
from reportgen.stats.impact.rates import Rates
from reportgen.stats.impact.ratios import p_values, ratio_limits
from reportgen.stats.uncertainty.clusters import for_clusters
from reportgen.stats.uncertainty.intervals import Interval, estimate
from reportgen.stats.uncertainty.significance import holm

_NO_WEIGHT = Estimate(undefined="Its rows have no weight.")


def decided_rows(model: Model) -> Predictions:
    """The labelled rows and then the others, since rejected applicants have no outcome."""
    parts = [rows for rows in (model.clustered_rows, model.unlabelled) if rows is not None and len(rows)]
    return concatenate([replace(rows, scores=None) for rows in parts])


def _rates(rows: Predictions, codes: Array, groups: int) -> Rates:
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    assert rows.predicted is not None
    return Rates(codes, rows.predicted == 1, weights, rows.clusters, groups)


def _estimates(values: Array, interval: Interval, rates: Rates) -> list[Estimate]:
    lows, highs, method = interval if rates.clusters is None else for_clusters(interval)
    return [
        estimate(value, Interval(low, high, method)) if weight else _NO_WEIGHT
        for value, low, high, weight in zip(values, lows, highs, rates.weight, strict=True)
    ]


def _selection_rates(rates: Rates, confidence: float) -> list[Estimate]:
    return _estimates(rates.rate, Interval(*rates.limits(confidence), "wilson"), rates)


def overall_rate(rows: Predictions, confidence: float) -> Estimate:
    return _selection_rates(_rates(rows, np.zeros(len(rows), dtype=np.intp), 1), confidence)[0]


def _exemptions(grouping: Grouping, rates: Rates, options: StatisticsOptions) -> list[Exemption | None]:
    def exemption(code: int, rows: float) -> Exemption | None:
        if code in grouping.unknown:
            return "unknown"
        if rows < max(options.limits.small_group, 1):
            return "small"
        return "rare" if rows < LEAST_SHARE * all_rows else None

    sizes = rates.summed(rates.weights > 0)
    all_rows = sizes.sum()
    return [exemption(code, rows) for code, rows in enumerate(sizes)]


def _table(grouping: Grouping, rates: Rates, labelled: int, options: StatisticsOptions) -> ImpactTable:
    """The first `labelled` rows have a true label. The p-values are not yet corrected."""
    exemptions, confidence = _exemptions(grouping, rates, options), options.confidence
    judged = np.flatnonzero([why is None for why in exemptions])
    highest, tests = None, {}
    if not len(judged):
        ratios = [Estimate(undefined="No group is large enough to compare the others with.")] * rates.groups
    elif not rates.rate[judged].any():
        ratios = [Estimate(undefined="No row was selected in any group that is large enough.")] * rates.groups
    else:
        highest = int(judged[rates.rate[judged].argmax()])
        ratios = _estimates(rates.rate / rates.rate[highest], ratio_limits(rates, judged, confidence), rates)
        tested = judged[judged != highest].tolist()
        tests = dict(zip(tested, p_values(rates, tested, highest, confidence), strict=True))
    rows, unlabelled = rates.summed(None), np.bincount(rates.codes[labelled:], minlength=rates.groups)
    selection_rates = _selection_rates(rates, confidence)
    groups = [
        ImpactGroup(
            label=grouping.labels[code],
            by=grouping.name,
            rows=int(rows[code]),
            unlabelled=int(unlabelled[code]),
            selected=amount(rates.selected[code]),
            metrics={"selection_rate": selection_rates[code], "impact_ratio": ratios[code]},
            exempt=exemptions[code],
            p_value=tests.get(code),
        )
        for code in np.flatnonzero(rows).tolist()
    ]
    return ImpactTable(by=grouping.name, highest=None if highest is None else grouping.labels[highest], groups=groups)


def _corrected(tables: list[ImpactTable]) -> list[ImpactTable]:
    """Holm's correction counts every pair of groups, because the data chose which one is the highest."""
    pairs = sum(math.comb(len(table.judged), 2) for table in tables)
    raw = [group.p_value for table in tables for group in table.groups if group.p_value is not None]
    adjusted = iter(holm(raw, pairs))

    def corrected(group: ImpactGroup) -> ImpactGroup:
        return group if group.p_value is None else group.model_copy(update={"p_value": next(adjusted)})

    return [table.model_copy(update={"groups": list(map(corrected, table.groups))}) for table in tables]


def impact_tables(model: Model, options: StatisticsOptions) -> list[ImpactTable]:
    rows = decided_rows(model)
    tables = [
        _table(grouping, _rates(rows, codes, len(grouping.labels)), len(model.rows), options)
        for grouping, codes in zip(model.problem.groupings, rows.groups, strict=True)
        if grouping.protected
    ]
    return _corrected(tables)
