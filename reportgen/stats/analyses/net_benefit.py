"""Net benefit: what treating the rows at or above a risk gains, when a false alarm costs the odds of that risk."""

import math

import numpy as np

from reportgen.report.records import Estimate
from reportgen.report.records.risk import NetBenefit
from reportgen.stats.analyses.operating_points import Thresholds
from reportgen.stats.tally.tables import FN, FP, TN, TP
from reportgen.stats.uncertainty.class_intervals import Counted, rarer_side, uneven_size
from reportgen.stats.uncertainty.clusters import for_clusters
from reportgen.stats.uncertainty.intervals import Interval, estimate, wilson
from reportgen.wording import plain

_ROUND_RISKS = (
    *(0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05),
    *(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98),
)
_DEFAULT_RISKS = 5


def _default_risks(prevalence: float) -> tuple[float, ...]:
    """Round risks from just under the event rate upwards, which is where a model can change a decision."""
    nearest = min(_ROUND_RISKS, key=lambda risk: abs(math.log(risk / prevalence)))
    start = min(max(_ROUND_RISKS.index(nearest) - 1, 0), len(_ROUND_RISKS) - _DEFAULT_RISKS)
    return _ROUND_RISKS[start : start + _DEFAULT_RISKS]


def _balance(tables: Counted, gains: tuple[int, float], losses: tuple[int, float], confidence: float) -> Estimate:
    """One cell's share of the rows less another's, each times its worth.

    The margins are the two shares' own Wilson margins, combined with their correlation (Zou and Donner's MOVER).
    """
    cells, worths = [gains[0], losses[0]], np.array([gains[1], losses[1]])
    weight, square = tables.weight.cells[:, 0], tables.square.cells[:, 0]
    shares = weight[cells] / weight.sum()
    influences = np.eye(len(weight))[cells] - shares[:, None]
    influence = (worths * [1, -1]) @ influences
    widening = 1.0
    if tables.cluster_cells is not None:
        by_cluster = tables.cluster_cells(0)
        widening = by_cluster.effect(influence, rarer_side(by_cluster.cell_rows)).widening(confidence)
    sizes = uneven_size(weight[cells], weight.sum() - weight[cells], square[cells], square.sum() - square[cells])
    low, high = wilson(shares, sizes / widening, confidence)
    below, above = worths * (shares - low), worths * (high - shares)
    covariance = (influences * square) @ influences.T
    correlation = covariance[0, 1] / (math.sqrt(covariance[0, 0] * covariance[1, 1]) or 1)

    def margin(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    value = float(worths[0] * shares[0] - worths[1] * shares[1])
    interval = Interval(value - margin(below[0], above[1]), value + margin(above[0], below[1]), "wilson-balance")
    return estimate(value, interval if tables.cluster_cells is None else for_clusters(interval))


def _net_benefit_at(risk: float, tables: Counted, confidence: float) -> NetBenefit:
    """`tables` are the positive class's, with the scores cut at this risk."""
    odds, shares = risk / (1 - risk), tables.weight.cells[:, 0] / tables.weight.cells.sum()
    return NetBenefit(
        label=plain(risk),
        risk=risk,
        treated=min(shares[TP] + shares[FP], 1),
        model=_balance(tables, (TP, 1), (FP, odds), confidence),
        treat_all=shares[TP] + shares[FN] - odds * (shares[FP] + shares[TN]),
        over_treat_all=_balance(tables, (TN, odds), (FN, 1), confidence),
    )


def net_benefits(thresholds: Thresholds) -> list[NetBenefit]:
    """At the risks that were asked for. A risk model gets some unasked."""
    problem, options = thresholds.problem, thresholds.options
    risks = options.net_benefit
    if not risks and problem.risk_model:
        risks = _default_risks(thresholds.ranking.prevalence)
    return [_net_benefit_at(risk, thresholds.tables_at(risk), options.confidence) for risk in risks]
