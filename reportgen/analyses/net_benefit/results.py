"""Net benefit: what treating the rows at or above a risk gains, when a false alarm costs the odds of that risk."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.net_benefit import NetBenefit
from reportgen.analyses.runs.means import mean
from reportgen.analyses.thresholds.points import metrics_at
from reportgen.records import (
    Estimate,
)
from reportgen.rows import Array, Problem
from reportgen.settings import Options
from reportgen.stats.contrast import mean_estimate, mean_metrics
from reportgen.stats.curves import decision_curve
from reportgen.stats.intervals import Interval, estimate, for_clusters, uneven_size, wilson
from reportgen.stats.label_estimates import ClassTables, occupancies, tables_at
from reportgen.stats.metrics import glossary
from reportgen.stats.ranking import Ranking
from reportgen.stats.results import Measurement
from reportgen.stats.tables import CELLS, FN, FP, TN, TP
from reportgen.stats.tally import Tally
from reportgen.wording import plain

_ROUND_RISKS = (
    *(0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05),
    *(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98),
)
_DEFAULT_RISKS = 5
_OF_TREATED = ("recall", "precision", "deployed_precision")


def _default_risks(prevalence: float) -> tuple[float, ...]:
    """Round risks from just under the event rate upwards, which is where a model can change a decision."""
    nearest = min(_ROUND_RISKS, key=lambda risk: abs(math.log(risk / prevalence)))
    start = min(max(_ROUND_RISKS.index(nearest) - 1, 0), len(_ROUND_RISKS) - _DEFAULT_RISKS)
    return _ROUND_RISKS[start : start + _DEFAULT_RISKS]


def _cell_weights(problem: Problem) -> Array:
    return np.repeat(problem.class_weights, CELLS // 2)


def _balance(tables: ClassTables, tally: Tally, gains: tuple[int, float], losses: tuple[int, float]) -> Estimate:
    """One cell's share of the rows less another's, each times its worth.

    The margins are the two shares' own Wilson margins, combined with their correlation (Zou and Donner's MOVER).
    """
    cells, worths = [gains[0], losses[0]], np.array([gains[1], losses[1]])
    scale, confidence = _cell_weights(tally.problem), tally.options.confidence
    weight, square = scale * tables.weight.cells[:, 0, 0], scale**2 * tables.square.cells[:, 0, 0]
    shares = weight[cells] / weight.sum()
    influences = np.eye(len(weight))[cells] - shares[:, None]
    influence = (worths * [1, -1]) @ influences
    widening = 1.0
    if tables.by_cluster is not None:
        (cut,) = tables.by_cluster()
        widening = cut.units.effect(scale * influence, *occupancies(cut, [None])).widening(confidence)
    sizes = uneven_size(weight[cells], weight.sum() - weight[cells], square[cells], square.sum() - square[cells])
    low, high = wilson(shares, sizes / widening, confidence)
    below, above = worths * (shares - low), worths * (high - shares)
    covariance = (influences * square) @ influences.T
    correlation = covariance[0, 1] / (math.sqrt(covariance[0, 0] * covariance[1, 1]) or 1)

    def margin(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    value = float(worths[0] * shares[0] - worths[1] * shares[1])
    interval = Interval(value - margin(below[0], above[1]), value + margin(above[0], below[1]), "wilson-balance")
    return estimate(value, for_clusters(interval, tables.by_cluster is not None))


def _net_benefit_at(risk: float, tables: ClassTables, tally: Tally) -> NetBenefit:
    """`tables` are the positive class's, with the scores cut at this risk."""
    weight = _cell_weights(tally.problem) * tables.weight.cells[:, 0, 0]
    odds, shares = risk / (1 - risk), weight / weight.sum()
    return NetBenefit(
        label=plain(risk),
        risk=risk,
        treated=min(shares[TP] + shares[FP], 1),
        model=_balance(tables, tally, (TP, 1), (FP, odds)),
        treat_all=shares[TP] + shares[FN] - odds * (shares[FP] + shares[TN]),
        over_treat_all=_balance(tables, tally, (TN, odds), (FN, 1)),
        metrics=metrics_at(tables, tally, _OF_TREATED)[0],
    )


def _net_benefits(ranking: Ranking, tally: Tally, options: Options) -> list[NetBenefit]:
    """At the risks that were asked for. A risk model gets some unasked."""
    risks = options.net_benefit
    if not risks and tally.problem.risk_model:
        risks = _default_risks(options.prevalence or ranking.prevalence)
    return [_net_benefit_at(risk, tables_at([risk], ranking, tally), tally) for risk in risks]


def _mean_net_benefit(runs: Sequence[NetBenefit], problem: Problem, confidence: float) -> NetBenefit:
    return runs[0].having(
        treated=mean(run.treated for run in runs),
        model=mean_estimate([run.model for run in runs], confidence),
        over_treat_all=mean_estimate([run.over_treat_all for run in runs], confidence),
        metrics=mean_metrics([[run.metrics] for run in runs], problem, confidence)[0],
    )


def with_net_benefit(run: Measurement, results: Results, options: Options) -> Results:
    if run.ranking is None or not run.problem.probabilities:
        return results
    rows = _net_benefits(run.ranking, run.tally, options)
    return results.having(
        net_benefit=rows,
        curves=results.curves.having(decision=decision_curve(run.ranking, run.problem)),
        glossary=glossary({*results.glossary, *(name for row in rows for name in row.metrics)}, run.problem, options),
    )


def with_mean_net_benefit(problem: Problem, each: Sequence[Results], means: Results) -> Results:
    by_risk = zip(*(results.net_benefit for results in each), strict=True)
    return means.having(net_benefit=[_mean_net_benefit(same, problem, means.confidence) for same in by_risk])
