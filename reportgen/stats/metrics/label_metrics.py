"""Metrics of predicted labels. Each is plain arithmetic on a Table, so it serves many tables at once."""

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.stats.arithmetic import ratio
from reportgen.stats.metrics.catalog import LabelMetric, Share
from reportgen.stats.tally.tables import Table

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
