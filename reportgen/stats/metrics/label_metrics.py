"""Metrics of predicted labels. Each takes a Table, so it works on counts and on draws alike."""

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.stats.metrics.catalog import metric
from reportgen.stats.tally.outcomes import Table
from reportgen.stats.uncertainty.intervals import ratio

Share = tuple[Array, Array]

NO_POSITIVES = "No row belongs to {label}."
NO_NEGATIVES = "Every row belongs to {label}."
ABSENT = "No row belongs to {label} or was predicted so."


@metric(
    "class", "Recall", "Of the rows in a class, the share that the model finds. Also called sensitivity.",
    "TP / (TP + FN)", proportion=True, mcnemar=True, undefined=NO_POSITIVES,
)  # fmt: skip
def recall(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.tp + t.fn


@metric(
    "class", "Precision", "Of the rows predicted to be in a class, the share that really are.",
    "TP / (TP + FP)", proportion=True, undefined="No row was predicted {label} ({support} to it).",
)  # fmt: skip
def precision(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.tp + t.fp


@metric(
    "class", "F1", "Precision and recall in one figure; high only when both are.",
    "2TP / (2TP + FP + FN)", limits_from=("jaccard", lambda j: 2 * j / (1 + j)), undefined=ABSENT,
)  # fmt: skip
def f1(t: Table, options: StatisticsOptions) -> Array:
    return ratio(2 * t.tp, 2 * t.tp + t.fp + t.fn)


@metric(
    "class", "F-beta (β = {beta})", "Like F1, with recall counting β times as much as precision.",
    "(1 + β²)TP / ((1 + β²)TP + β²FN + FP)", undefined=ABSENT,
)  # fmt: skip
def fbeta(t: Table, options: StatisticsOptions) -> Array:
    squared = options.beta**2
    return ratio((1 + squared) * t.tp, (1 + squared) * t.tp + squared * t.fn + t.fp)


@metric(
    "class", "Specificity", "Of the rows outside a class, the share that the model leaves alone.",
    "TN / (TN + FP)", proportion=True, mcnemar=True, undefined=NO_NEGATIVES,
)  # fmt: skip
def specificity(t: Table, options: StatisticsOptions) -> Share:
    return t.tn, t.tn + t.fp


@metric(
    "class", "Negative predictive value", "Of the rows predicted to be outside a class, the share that are.",
    "TN / (TN + FN)", proportion=True, undefined="Every row was predicted {label}.",
)  # fmt: skip
def npv(t: Table, options: StatisticsOptions) -> Share:
    return t.tn, t.tn + t.fn


@metric(
    "class", "False positive rate", "Of the rows outside a class, the share wrongly flagged: type I errors.",
    "FP / (FP + TN)", proportion=True, mcnemar=True, better="lower", undefined=NO_NEGATIVES,
)  # fmt: skip
def fpr(t: Table, options: StatisticsOptions) -> Share:
    return t.fp, t.fp + t.tn


@metric(
    "class", "False negative rate", "Of the rows in a class, the share missed: type II errors.",
    "FN / (FN + TP)", proportion=True, mcnemar=True, better="lower", undefined=NO_POSITIVES,
)  # fmt: skip
def fnr(t: Table, options: StatisticsOptions) -> Share:
    return t.fn, t.fn + t.tp


@metric(
    "class", "Jaccard index", "The overlap between the rows in a class and those predicted to be.",
    "TP / (TP + FP + FN)", proportion=True, percent=False, undefined=ABSENT,
)  # fmt: skip
def jaccard(t: Table, options: StatisticsOptions) -> Share:
    return t.tp, t.tp + t.fp + t.fn


@metric(
    "class", "Positive likelihood ratio", "How many times a positive prediction multiplies the odds.",
    "recall / false positive rate", highest=None,
    undefined="{label} has no rows or no false alarms, so the ratio has no finite value.",
)  # fmt: skip
def lr_positive(t: Table, options: StatisticsOptions) -> Array:
    return ratio(ratio(*recall(t, options)), ratio(*fpr(t, options)))


@metric(
    "class", "Negative likelihood ratio", "What a negative prediction multiplies the odds by.",
    "false negative rate / specificity", better="lower", highest=None,
    undefined="{label} has no rows or no true negatives, so the ratio has no finite value.",
)  # fmt: skip
def lr_negative(t: Table, options: StatisticsOptions) -> Array:
    return ratio(ratio(*fnr(t, options)), ratio(*specificity(t, options)))


@metric(
    "class", "Selection rate", "The share of all rows predicted to be in a class.",
    "(TP + FP) / rows", proportion=True, better="neither",
)  # fmt: skip
def selection_rate(t: Table, options: StatisticsOptions) -> Share:
    return t.tp + t.fp, t.tp + t.fp + t.fn + t.tn


@metric(
    "class", "Prevalence", "The share of all rows that belong to a class.",
    "(TP + FN) / rows", proportion=True, better="neither",
)  # fmt: skip
def prevalence(t: Table, options: StatisticsOptions) -> Share:
    return t.tp + t.fn, t.tp + t.fp + t.fn + t.tn


@metric(
    "table", "Balanced accuracy", "Accuracy as it would be if every class were equally common.",
    "mean of each class's recall", percent=True,
)  # fmt: skip
def balanced_accuracy(t: Table, options: StatisticsOptions) -> Array:
    recalls = ratio(*recall(t, options))
    return ratio(np.nansum(recalls, axis=-1), (~np.isnan(recalls)).sum(axis=-1))


def _agreement(t: Table) -> tuple[Array, Array, Array]:
    """Agreement beyond chance, then each class's true and predicted amount."""
    actual, called = t.tp + t.fn, t.tp + t.fp
    return (t.tp * t.tn - t.fp * t.fn).sum(axis=-1), actual, called


@metric(
    "table", "Matthews correlation", "The correlation of prediction and truth (MCC): 0 is chance, 1 is perfect.",
    "(TP·TN − FP·FN) / √((TP+FP)(TP+FN)(TN+FP)(TN+FN)); Gorodkin's form past two classes", lowest=-1,
    undefined="The predictions or the true labels never vary, so they have no correlation.",
)  # fmt: skip
def mcc(t: Table, options: StatisticsOptions) -> Array:
    beyond_chance, actual, called = _agreement(t)
    spreads = (actual * (t.fp + t.tn)).sum(axis=-1) * (called * (t.fn + t.tn)).sum(axis=-1)
    return ratio(beyond_chance, np.sqrt(spreads))


@metric(
    "table", "Cohen's kappa", "Agreement with the truth beyond what chance would give.",
    "(accuracy − chance agreement) / (1 − chance agreement)", lowest=-1,
    undefined="Truth and predictions are all one class, so chance alone agrees fully.",
)  # fmt: skip
def kappa(t: Table, options: StatisticsOptions) -> Array:
    beyond_chance, actual, _ = _agreement(t)
    return ratio(beyond_chance, (actual * (t.fn + t.tn)).sum(axis=-1))


@metric(
    "table", "Accuracy", "The share of rows predicted right. A large class dominates it.",
    "rows right / rows", proportion=True, mcnemar=True,
)  # fmt: skip
def accuracy(t: Table, options: StatisticsOptions) -> Share:
    return t.correct, t.total


@metric(
    "table", "Error rate", "The share of rows predicted wrong.",
    "1 − accuracy", proportion=True, mcnemar=True, better="lower",
)  # fmt: skip
def error_rate(t: Table, options: StatisticsOptions) -> Share:
    return t.total - t.correct, t.total


@metric(
    "table", "Hamming loss", "The share of labels that are wrong. With one label per row, the error rate.",
    "wrong labels / labels", proportion=True, mcnemar=True, better="lower",
)  # fmt: skip
def hamming_loss(t: Table, options: StatisticsOptions) -> Share:
    if t.multilabel:
        return (t.fp + t.fn).mean(axis=-1), t.total
    return error_rate(t, options)
