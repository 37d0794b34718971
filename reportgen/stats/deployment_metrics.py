"""The metrics that rest on what the user states of deployment: its prevalence, and what errors cost there."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.records import Deployment
from reportgen.rows import Array, Problem, Rows
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics import LabelMetric, MeanMetric, Measure
from reportgen.stats.samples import Sample, sample_of
from reportgen.stats.score_metrics import LOG_LOSS_OF_AN_ERROR
from reportgen.stats.tables import Table

if TYPE_CHECKING:
    from reportgen.stats.tally import Tally

_NEEDS_BOTH_CLASSES = "It needs rows of both classes to be weighted to the stated prevalence."


def _class_weights(t: Table, deployment: Deployment) -> tuple[Array, Array]:
    """The whole's prevalence is stated, and does not vary with its rows. A group's follows from its own rows."""
    is_whole = np.isclose((t.positives + t.negatives).real, deployment.total, rtol=1e-9, atol=0)
    of_negatives, of_positives = deployment.weights
    return (
        np.where(is_whole, ratio(1 - deployment.prevalence, t.negatives), of_negatives),
        np.where(is_whole, ratio(deployment.prevalence, t.positives), of_positives),
    )


@LabelMetric(
    "Precision in deployment",
    "What precision would be at a prevalence π of {prevalence}, if recall and false positive rate carry over.",
    "π·recall / (π·recall + (1 − π)·FPR)",
    percent=True, of_deployment=True, applies=lambda problem: problem.deployment is not None,
    undefined="It needs rows of both classes, and one predicted positive.",
)  # fmt: skip
def deployed_precision(t: Table, deployment: Deployment) -> Array:
    of_negatives, of_positives = _class_weights(t, deployment)
    return ratio(of_positives * t.tp, of_positives * t.tp + of_negatives * t.fp)


@LabelMetric(
    "F1 in deployment", "What F1 would be at a prevalence π of {prevalence}.",
    "2π·recall / (π·(1 + recall) + (1 − π)·FPR)",
    of_deployment=True, applies=lambda problem: problem.deployment is not None and problem.has_labels,
    undefined=_NEEDS_BOTH_CLASSES,
)  # fmt: skip
def deployed_f1(t: Table, deployment: Deployment) -> Array:
    of_negatives, of_positives = _class_weights(t, deployment)
    return ratio(2 * of_positives * t.tp, of_positives * (t.positives + t.tp) + of_negatives * t.fp)


@dataclass(eq=False, kw_only=True)
class _DeployedLoss(MeanMetric):
    """Its first terms are a negative row's loss, a positive row's, and whether the row is positive."""

    def combination(self, problem: Problem) -> Any:
        of_negatives, of_positives = problem.class_weights

        def mean_loss(negatives_loss: Array, positives_loss: Array, positives: Array, *further: Array) -> Array:
            total = of_negatives * (1 - positives) + of_positives * positives
            return (of_negatives * negatives_loss + of_positives * positives_loss) / total

        return mean_loss


class _DeployedLogLoss(_DeployedLoss):
    family = "probabilities"

    def measure(self, tally: "Tally") -> Measure[Sample]:
        positives = tally.sums[self.name][2] / tally.weight
        rate = self.combination(tally.problem)(0, positives, positives)
        entropy = -rate * np.log(rate) - (1 - rate) * np.log1p(-rate)
        dearer_error = LOG_LOSS_OF_AN_ERROR * np.fmax(ratio(rate, positives), ratio(1 - rate, 1 - positives))
        return replace(super().measure(tally), trivial=entropy, error_cost=dearer_error)


@_DeployedLogLoss(
    "Log loss in deployment", "What log loss would be at a prevalence π of {prevalence}.",
    "π·log loss of the positives + (1 − π)·that of the negatives",
    better="lower", highest=None, interval="loss", mean_of_rows=True, undefined=_NEEDS_BOTH_CLASSES,
    applies=lambda problem: problem.deployment is not None and problem.probabilities,
)  # fmt: skip
def deployed_log_loss(rows: Rows, options: Any) -> list[Array]:
    cases = sample_of(rows).cases(0)
    return [cases.log_loss * ~cases.happened, cases.log_loss * cases.happened, cases.happened]


def stakes(rows: Rows, options: Any) -> Array:
    """What each row costs if the model is wrong about it."""
    false_alarm, miss = (
        getattr(options, name) if rows.column(name) is None else rows.column(name) for name in ("cost_fp", "cost_fn")
    )
    return np.where(rows.truth == 1, miss, false_alarm).astype(float)


class _CostMetric(_DeployedLoss):
    family = "labels"

    def measure(self, tally: "Tally") -> Measure[Sample]:
        _, _, positives, of_flagging_all, of_flagging_none = tally.sums[self.name] / tally.weight
        mean_cost = self.combination(tally.problem)
        of_all, of_none = mean_cost(of_flagging_all, 0, positives), mean_cost(0, of_flagging_none, positives)
        dearer_error = np.fmax(ratio(of_all, 1 - positives), ratio(of_none, positives))
        return replace(super().measure(tally), trivial=np.minimum(of_all, of_none), error_cost=dearer_error)


@_CostMetric(
    "Cost per row",
    "The mean cost of its errors, {costs}. The trivial model flags all rows or none, whichever costs less.",
    "(Σ cost of false alarms + Σ cost of misses) / rows",
    better="lower", highest=None, interval="loss", mean_of_rows=True,
    applies=lambda problem: problem.has_costs and problem.has_labels,
    undefined=_NEEDS_BOTH_CLASSES,
)  # fmt: skip
def cost(rows: Rows, options: Any) -> list[Array]:
    is_positive, is_wrong, at_stake = rows.truth == 1, rows.predicted != rows.truth, stakes(rows, options)
    of_negatives, of_positives = at_stake * ~is_positive, at_stake * is_positive
    return [of_negatives * is_wrong, of_positives * is_wrong, is_positive, of_negatives, of_positives]
