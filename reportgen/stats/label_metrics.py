"""Metrics of predicted labels, and the figures that they give for each class and averaged.

Each is plain arithmetic on a Table, so it serves many tables at once, and its slopes follow.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Problem
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics import EVERY, METRICS, NUDGE, LabelMetric, Metric, Share, metrics_of
from reportgen.stats.tables import CELLS, Table, Tabulator, table_of

NO_POSITIVES = "No row belongs to {label}."
NO_NEGATIVES = "Every row belongs to {label}."
ABSENT = "No row belongs to {label} or was predicted so."


@LabelMetric(
    "Recall", "Of the rows in a class, the share that the model finds. Also called sensitivity.", "TP / (TP + FN)",
    percent=True, shared_trials=True, micro=True, undefined=NO_POSITIVES,
)  # fmt: skip
def recall(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.positives


@LabelMetric(
    "Precision", "Of the rows predicted to be in a class, the share that really are.", "TP / (TP + FP)",
    percent=True, micro=True, undefined="No row was predicted {label} ({support} to it).",
)  # fmt: skip
def precision(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.called


@LabelMetric(
    "F1", "Precision and recall in one figure; high only when both are.", "2TP / (2TP + FP + FN)",
    limits_from=("jaccard", lambda j: 2 * j / (1 + j)), micro=True, undefined=ABSENT,
)  # fmt: skip
def f1(t: Table, options: StatisticsOptions) -> Array:
    return ratio(2 * t.tp, t.positives + t.called)


@LabelMetric(
    "F-beta (β = {beta})", "Like F1, with recall counting β times as much as precision.",
    "(1 + β²)TP / ((1 + β²)TP + β²FN + FP)", micro=True, undefined=ABSENT,
)  # fmt: skip
def fbeta(t: Table, options: StatisticsOptions) -> Array:
    squared = options.beta**2
    return ratio((1 + squared) * t.tp, (1 + squared) * t.tp + squared * t.wrong_positives + t.fp)


@LabelMetric(
    "Specificity", "Of the rows outside a class, the share that the model leaves alone.", "TN / (TN + FP)",
    percent=True, shared_trials=True, undefined=NO_NEGATIVES,
)  # fmt: skip
def specificity(t: Table, options: StatisticsOptions) -> Share:
    return t.tn, t.negatives


@LabelMetric(
    "Negative predictive value", "Of the rows predicted to be outside a class, the share that are.", "TN / (TN + FN)",
    percent=True, undefined="No row was predicted to be outside {label}.",
)  # fmt: skip
def npv(t: Table, options: StatisticsOptions) -> Share:
    return t.tn, t.tn + t.fn


@LabelMetric(
    "False positive rate", "Of the rows outside a class, the share wrongly flagged: type I errors.", "FP / (FP + TN)",
    percent=True, shared_trials=True, better="lower", undefined=NO_NEGATIVES,
)  # fmt: skip
def fpr(t: Table, options: StatisticsOptions) -> Share:
    return t.wrong_negatives, t.negatives


@LabelMetric(
    "False negative rate", "Of the rows in a class, the share missed: type II errors.", "FN / (FN + TP)",
    percent=True, shared_trials=True, better="lower", undefined=NO_POSITIVES,
)  # fmt: skip
def fnr(t: Table, options: StatisticsOptions) -> Share:
    return t.wrong_positives, t.positives


@LabelMetric(
    "Jaccard index", "The overlap between the rows in a class and those predicted to be.", "TP / (TP + FP + FN)",
    micro=True, undefined=ABSENT,
)  # fmt: skip
def jaccard(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.positives + t.fp


@LabelMetric(
    "Positive likelihood ratio", "How many times a positive prediction multiplies the odds.",
    "recall / false positive rate", highest=None,
    undefined="{label} has no rows or no false alarms, so the ratio has no finite value.",
)  # fmt: skip
def lr_positive(t: Table, options: StatisticsOptions) -> Array:
    return ratio(ratio(t.tp, t.positives), ratio(t.wrong_negatives, t.negatives))


@LabelMetric(
    "Negative likelihood ratio", "What a negative prediction multiplies the odds by.",
    "false negative rate / specificity", better="lower", highest=None,
    undefined="{label} has no rows or no true negatives, so the ratio has no finite value.",
)  # fmt: skip
def lr_negative(t: Table, options: StatisticsOptions) -> Array:
    return ratio(ratio(t.wrong_positives, t.positives), ratio(t.tn, t.negatives))


@LabelMetric(
    "Selection rate", "The share of all rows predicted to be in a class.", "(TP + FP) / rows",
    percent=True, better="neither",
)  # fmt: skip
def selection_rate(t: Table, options: StatisticsOptions) -> Share:
    return t.called, t.positives + t.negatives


@LabelMetric(
    "Prevalence", "The share of all rows that belong to a class.", "(TP + FN) / rows",
    percent=True, better="neither",
)  # fmt: skip
def prevalence(t: Table, options: StatisticsOptions) -> Share:
    return t.positives, t.positives + t.negatives


@LabelMetric(
    "Balanced accuracy", "Accuracy as it would be if every class were equally common.", "mean of each class's recall",
    percent=True, all_classes=True, mean_of="recall",
)  # fmt: skip
def balanced_accuracy(t: Table, options: StatisticsOptions) -> Array:
    has_rows = t.positives.real > 0
    recalls = np.where(has_rows, ratio(t.tp, t.positives), 0)
    return ratio(t.over_classes(recalls), t.over_classes(has_rows))


def _beyond_chance(t: Table) -> Array:
    """Agreement beyond chance, times the squared number of rows."""
    return t.over_classes(t.tp * (t.negatives - t.fp) - t.fp * t.wrong_positives)


def _not_called(t: Table) -> Array:
    return t.wrong_positives + (t.negatives - t.fp)


@LabelMetric(
    "Matthews correlation", "The correlation of prediction and truth (MCC): 0 is chance, 1 is perfect.",
    "(TP·TN − FP·FN) / √((TP+FP)(TP+FN)(TN+FP)(TN+FN)); Gorodkin's form past two classes",
    all_classes=True, lowest=-1,
    undefined="The predictions or the true labels never vary, so they have no correlation.",
)  # fmt: skip
def mcc(t: Table, options: StatisticsOptions) -> Array:
    # Giving no answer is one more way for the predictions to vary.
    unanswered = t.over_classes(t.wrong_positives - t.fn)
    of_predictions = t.over_classes(t.called * _not_called(t)) + unanswered * t.over_classes(t.called)
    spreads = t.over_classes(t.positives * t.negatives) * of_predictions
    return ratio(_beyond_chance(t), np.sqrt(spreads) * (spreads.real > 0))


@LabelMetric(
    "Cohen's kappa", "Agreement with the truth beyond what chance would give.",
    "(accuracy − chance agreement) / (1 − chance agreement)", all_classes=True, lowest=-1,
    undefined="Truth and predictions are all one class, so chance alone agrees fully.",
)  # fmt: skip
def kappa(t: Table, options: StatisticsOptions) -> Array:
    return ratio(_beyond_chance(t), t.over_classes(t.positives * _not_called(t)))


@LabelMetric(
    "Accuracy", "The share of rows predicted right. A large class dominates it.", "rows right / rows",
    percent=True, all_classes=True, shared_trials=True, whole_rows=True,
)  # fmt: skip
def accuracy(t: Table, options: StatisticsOptions) -> Share:
    return t.correct, t.total


@LabelMetric(
    "Error rate", "The share of rows predicted wrong.", "1 − accuracy",
    percent=True, all_classes=True, shared_trials=True, whole_rows=True, better="lower",
)  # fmt: skip
def error_rate(t: Table, options: StatisticsOptions) -> Share:
    return t.total - t.correct, t.total


@LabelMetric(
    "Hamming loss", "The share of labels that are wrong. With one label per row, the error rate.",
    "wrong labels / labels", percent=True, all_classes=True, shared_trials=True, whole_rows=True, better="lower",
)  # fmt: skip
def hamming_loss(t: Table, options: StatisticsOptions) -> Array | Share:
    if t.multilabel:  # a row's labels are not so many trials, since they may go wrong together
        return ratio(t.over_classes(t.fp + t.fn), t.over_classes(t.positives + t.negatives))
    return error_rate(t, options)


@LabelMetric(
    "Coverage", "The share of rows that got an answer.", "rows answered / rows",
    percent=True, all_classes=True, shared_trials=True, of_abstentions=True,
)  # fmt: skip
def coverage(t: Table, options: StatisticsOptions) -> Share:
    return t.over_classes(t.called), t.over_classes(t.positives)


@LabelMetric(
    "Accuracy when it answers", "The share of answers that are right. Declining the hard rows raises it.",
    "rows right / rows answered", percent=True, all_classes=True, of_abstentions=True,
    undefined="No row got an answer.",
)  # fmt: skip
def answered_accuracy(t: Table, options: StatisticsOptions) -> Share:
    return t.over_classes(t.tp), t.over_classes(t.called)


@dataclass(frozen=True)
class Figure:
    """A metric, or an average of it, as a function of a table."""

    name: str
    metric: Metric
    compute: Callable[[Table], Array | Share]
    average: Literal["macro", "weighted", "micro"] | None = None
    undefined: str = "It is undefined for a class that it averages."
    limits_from: tuple[str, Callable[[Array], Array]] | None = None
    member: str | None = None  # the metric whose mean over the classes this is
    shared_trials: bool = False

    def value(self, table: Table) -> Array:
        result = self.compute(table)
        return ratio(*result) if isinstance(result, tuple) else result

    def cells_counted(self) -> tuple[Array, Array]:
        """Of a proportion of one class: which cells are its hits, and which its trials."""
        hits, trials = self.compute(table_of(np.eye(CELLS)))
        return hits > 0, trials > 0

    def outcomes_counted(self, nudged: "Nudged", tabulator: Tabulator) -> tuple[Array, Array]:
        """The same for the outcomes, of a proportion of a whole table. Its slopes say which rows it counts."""
        hits = nudged.slopes(lambda table: self.compute(table)[0])
        trials = nudged.slopes(lambda table: self.compute(table)[1])
        return hits.by_outcome(tabulator) > 0.5, trials.by_outcome(tabulator) > 0.5

    def of_each_class(self) -> "Figure":
        """The same for the two-class table of each class against the rest."""

        def compute(table: Table) -> Array | Share:
            result = self.compute(table.two_by_two)
            return (result[0][..., 0], result[1][..., 0]) if isinstance(result, tuple) else result[..., 0]

        return replace(self, compute=compute)


def _plain_figure(metric: LabelMetric, options: Any) -> Figure:
    return Figure(
        metric.name,
        metric,
        lambda table: metric.compute(table, options),
        undefined=metric.undefined,
        limits_from=metric.limits_from,
        member=metric.mean_of,
        shared_trials=metric.shared_trials,
    )


def _class_figure(metric: LabelMetric, options: Any) -> Figure:
    figure = _plain_figure(metric, options)
    return figure.of_each_class() if metric.all_classes else figure


def class_figure(name: str, options: StatisticsOptions) -> Figure:
    metric = METRICS[name]
    assert isinstance(metric, LabelMetric)
    return _class_figure(metric, options)


def table_figure(name: str, options: StatisticsOptions) -> Figure:
    """One figure for a whole table: of all its classes together, or else of the last, which is the positive one."""
    metric = METRICS[name]
    assert isinstance(metric, LabelMetric)
    figure = _plain_figure(metric, options)
    if metric.all_classes:
        return figure

    def of_the_last(table: Table) -> Array | Share:
        is_last = np.arange(table.cells.shape[-1]) == table.cells.shape[-1] - 1
        return figure.compute(replace(table, cells=table.cells * is_last).pooled())

    return replace(figure, compute=of_the_last)


def class_figures(problem: Problem, options: StatisticsOptions, only: Container[str] = EVERY) -> list[Figure]:
    """Every label metric, for each class against the rest."""
    metrics = metrics_of(LabelMetric, problem, only)
    return [
        _class_figure(metric, problem.deployment if metric.of_deployment else options)
        for metric in metrics
        if not metric.of_abstentions
    ]


def occurring(table: Table) -> Array:
    """The classes that averages run over, as in scikit-learn."""
    return (table.positives + table.fp > 0) | table.multilabel


def _mean(member: Figure, shares_in: Callable[[Table], Array]) -> Callable[[Table], Array]:
    def compute(table: Table) -> Array:
        values, shares = member.value(table), shares_in(table)
        if member.metric.highest is not None:
            # An undefined member counts as the worst score, so that skipping a class never flatters.
            values = np.where(np.isnan(values), float(member.metric.better == "lower"), values)
        terms = np.where(shares.real > 0, values * shares, 0)
        return ratio(table.over_classes(terms), table.over_classes(shares))

    return compute


def _pooled(member: Figure) -> Callable[[Table], Array]:
    return lambda table: member.value(table.pooled())


def summary_figures(
    problem: Problem, occurs: Array, options: StatisticsOptions, only: Container[str] = EVERY
) -> list[Figure]:
    """The figures that describe all classes together. Macro averages run over those that `occurs` marks."""
    multilabel, figures = problem.task == "multilabel", []
    for metric in metrics_of(LabelMetric, problem, only):
        if metric.of_deployment or (metric.of_abstentions and not problem.abstains):
            continue
        if metric.all_classes and (metric.whole_rows or not multilabel):
            figures.append(_plain_figure(metric, options))
            continue
        name, member = metric.name, _class_figure(metric, options)
        macro, weighted = _mean(member, lambda table: occurs), _mean(member, lambda table: table.positives)
        figures.append(Figure(f"{name}_macro", metric, macro, "macro", member=name))
        figures.append(Figure(f"{name}_weighted", metric, weighted, "weighted", member=name))
        if metric.micro or (multilabel and not metric.all_classes):
            figures.append(Figure(f"{name}_micro", metric, _pooled(member), "micro"))
    return figures


@dataclass(frozen=True)
class Slopes:
    """The derivatives of a figure of all the classes."""

    by_cell: Array
    by_correct: Array  # for each part
    by_total: Array

    def by_outcome(self, tabulator: Tabulator) -> Array:
        """The influence of a row with each outcome."""
        part = tabulator.outcomes.part
        return tabulator.by_outcome(self.by_cell) + self.by_correct[part] * tabulator.right + self.by_total[part]


@dataclass(frozen=True)
class Nudged:
    """A table with each amount nudged in turn. Making it costs more than most figures do, so they share it."""

    table: Table

    @cached_property
    def _step(self) -> Array:
        return NUDGE * self.table.total

    @cached_property
    def _each_class(self) -> Table:
        return table_of(self.table.cells[:, None] + 1j * self._step * np.eye(CELLS)[..., None, None])

    @cached_property
    def _all_classes(self) -> Table:
        table, nudges = self.table, 1j * self._step * np.eye(CELLS + 2)[..., None, None]
        cells = table.cells[:, None] + nudges[:CELLS]
        return Table(
            cells, table.correct + nudges[-2], table.total + nudges[-1], table.multilabel, nudged_by_class=True
        )

    def _derivatives(self, function: Callable[[Table], Array], nudged: Table) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            return np.nan_to_num(function(nudged).imag / self._step)

    def cell_slopes(self, function: Callable[[Table], Array]) -> Array:
        """The derivative of each class's own figure by each of its cells. Zero where the figure is undefined."""
        return self._derivatives(function, self._each_class)

    def slopes(self, function: Callable[[Table], Array]) -> Slopes:
        slopes = np.broadcast_to(self._derivatives(function, self._all_classes), self._all_classes.cells.shape[1:])
        return Slopes(slopes[:CELLS], slopes[-2, :, 0], slopes[-1, :, 0])
