"""Coverage of the intervals of ordered classes, graded rows and a metric of one's own. Each sample is one part."""

from dataclasses import replace

import numpy as np

from reportgen.functions import own_functions
from reportgen.options import StatisticsOptions
from reportgen.rows import Predictions, Problem, Rows
from reportgen.stats.contrast import Figures, differences
from reportgen.stats.evaluation import evaluate
from reportgen.stats.own_metrics import own_metrics
from reportgen.stats.pairing import pairings_by_part
from reportgen.stats.tally import tally_rows

OPTIONS = StatisticsOptions()
# The rows, whether they are weighted, and how many are in a cluster.
DESIGNS = {
    "60 rows": (60, False, 1),
    "500 rows": (500, False, 1),
    "500, weighted": (500, True, 1),
    "100 clusters of 5": (500, False, 5),
}


def own_f1(y_true, y_pred, sample_weight):
    return 2 * (sample_weight @ (y_true * y_pred)) / (sample_weight @ (y_true + y_pred))


def ratings(first, second, skill):
    return (np.digitize(each, [-1.3, -0.5, 0.3, 1]) for each in (first, first + 0.1 + second / (1 + skill)))


def marks(first, second, skill):
    return np.ones(len(first)), (first + second + 1.2 * skill > 0).astype(float)


def grades(first, second, skill):
    return np.ones(len(first)), np.clip(np.round(2 + first + second + skill) / 4, 0, 1)


def answers(first, second, skill):
    return ((each > 0.6).astype(np.uint8) for each in (first, first + second / (1 + skill)))


BINARY, GRADED = Problem("binary", ("0", "1")), Problem("graded", (), has_labels=False)
KINDS = (
    (ratings, Problem("multiclass", tuple("12345"), (1, 2, 3, 4, 5)), "quadratic_kappa mae within_one bias spearman"),
    (marks, replace(GRADED, pass_or_fail=True), "accuracy"),
    (grades, GRADED, "mean_grade"),
    (answers, replace(BINARY, metrics=own_metrics(own_functions(own_f1), BINARY, True)), "own_f1"),
)


def models(kind, problem, rows, weighted, together):
    random, clusters = np.random.default_rng(0), np.arange(rows) // together

    def noise():
        return (random.standard_normal(rows)[clusters] + random.standard_normal(rows)) / 2**0.5

    first, shared, weights = noise(), noise(), random.lognormal(0, 0.7, rows) if weighted else None
    each = (Rows(*kind(first, 0.8 * shared + 0.6 * noise(), skill), weights=weights) for skill in (1, 0.6))
    return [
        Predictions(replace(problem, weighted=weighted), own, None, clusters if together > 1 else None) for own in each
    ]


def measured(model, count, names):
    codes = np.arange(len(model.rows)) * count // len(model.rows)
    found = evaluate(tally_rows(model.clustered_rows, model.problem, OPTIONS, codes, count), names).metrics()
    return [{name: each[name] for name in names} for each in found]


def covered(found, name, truth):
    return np.mean([each[name].low is not None and each[name].low <= truth <= each[name].high for each in found])


def column(design, runs):
    """For each metric, the coverage of its interval and of its paired difference's."""
    (rows, weighted, together), cells = DESIGNS[design], {}
    for kind, problem, names in KINDS:
        names, pair = names.split(), models(kind, problem, rows * runs, weighted, together)
        new, old = (measured(model, 1, names)[0] for model in models(kind, problem, 300_000, False, 1))
        own, theirs = (measured(model, runs, names) for model in pair)
        parts, classes = np.split(np.arange(rows * runs), runs), np.arange(len(problem.classes))
        paired = pairings_by_part([[model] for model in pair], parts, OPTIONS, classes, names)
        changes = differences(Figures(own, 0.95), Figures(theirs, 0.95), paired)
        for name in names:
            alone, change = (
                covered(own, name, new[name].value),
                covered(changes, name, new[name].value - old[name].value),
            )
            cells[name] = f"{alone:.0%}, {change:.0%}"
    return cells
