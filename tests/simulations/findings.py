"""How often each finding that rests on a test fires: where it should not, and where it should."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit
from simulations.populations import FOUR, Population

import reportgen

COMMON, RARE, CLASSES = Population(1000, (0.3,)), Population(1500, (0.02,)), Population(600, FOUR)
WEIGHTED, GRADED = replace(COMMON, weights="uneven"), replace(COMMON, grades=True)
CLUSTERED = Population(2000, (0.3,), cluster_size=20)


def rate(scenario, code, runs):
    """A scenario takes a seed, and gives a table and its options. Notes do not count unless the finding is one."""
    fired = 0
    for seed in range(runs):
        table, options = scenario(seed)
        found = [finding for finding in reportgen.build(table, **options).findings if finding.code == code]
        fired += any(
            finding.severity != "note" or code in ("poor-threshold", "suspiciously-perfect") for finding in found
        )
    return fired / runs


def alone(population, change=lambda table: {}, **options):
    def scenario(seed):
        (table,) = population.columns(seed)
        table |= change(table)
        return {name: column for name, column in table.items() if column is not None}, population.options | options

    return scenario


def compared(population, share=1.0):
    """The model's separation is this share of its baseline's."""

    def scenario(seed):
        new, old = population.columns(seed, [share * population.separation, population.separation])
        return new, population.options | {"baseline": old}

    return scenario


def _groups(table):
    """Four, each of whole clusters."""
    return table.get("visitor", np.arange(len(table["y_true"]))) % 4


def grouped(population, change=lambda table: {}):
    return alone(population, lambda table: change(table) | {"g": _groups(table)}, slice="g")


def clustered_groups(told):
    def scenario(seed):
        table, options = grouped(CLUSTERED)(seed)
        return table, options | ({} if told else {"cluster": None})

    return scenario


def shifted(log_odds, group=None):
    def change(table):
        rows = True if group is None else _groups(table) == group
        return {"y_score": expit(logit(table["y_score"]) + log_odds * rows)}

    return change


def overstated(table):
    scores = table["y_score"] * [1, 1, 1, 2.5]
    return {"y_score": scores / scores.sum(axis=1, keepdims=True)}


def spoilt(table):
    """In one group, half of the answers are another row's."""
    rows = np.arange(len(table["y_true"]))
    return {"y_pred": np.where((_groups(table) == 0) & (rows // 4 % 2 == 0), table["y_pred"][::-1], table["y_pred"])}


def without_labels(table):
    return {"y_pred": None}


def visits(rows_each):
    return lambda table: {"patient_id": np.arange(len(table["y_true"])) // rows_each}


def named_label(table, source):
    return {"label": table[source], "y_true": None, "y_pred": None, "y_score": None, "p_1": table["y_score"]}


def skill(population, separation):
    return alone(replace(population, separation=separation))


# For each finding and kind of data: where it should be silent, and where it should fire.
SCENARIOS = {
    ("no-better-than-chance", "30 positives; ROC AUC 0.86, or 0.5"): (alone(RARE), skill(RARE, 1e-6)),
    ("no-better-than-chance", "4 classes"): (alone(CLASSES), skill(CLASSES, 1e-6)),
    ("no-better-than-chance", "100 clusters"): (alone(CLUSTERED), skill(CLUSTERED, 1e-6)),
    ("worse-than-random", "ROC AUC 0.5, or reversed scores"): (
        skill(COMMON, 1e-6),
        alone(COMMON, lambda table: {"y_score": 1 - table["y_score"], "y_pred": None}),
    ),
    ("barely-better-than-chance", "20,000 rows; ROC AUC 0.56, or 0.53"): (
        skill(replace(COMMON, rows=20_000), 0.21),
        skill(replace(COMMON, rows=20_000), 0.1),
    ),
    ("assumed-threshold", "Half of the rows positive, or 2%"): (
        alone(Population(1000, (0.5,)), without_labels),
        alone(replace(RARE, rows=5000), without_labels),
    ),
    ("poor-threshold", "A cut at 0.35, or at 0.8"): (alone(COMMON, threshold=0.35), alone(COMMON, threshold=0.8)),
    ("labels-near-chance", "30 positives; own labels, or shuffled"): (
        alone(RARE),
        alone(RARE, lambda table: {"y_pred": table["y_pred"][::-1]}),
    ),
    ("class-mostly-missed", "Half positive; recall 0.3, or 0.15"): (
        alone(Population(1000, (0.5,)), threshold=0.87),
        alone(Population(1000, (0.5,)), threshold=0.935),
    ),
    ("class-never-predicted", "30 positives; a cut at 0.1, or at 0.9"): (
        alone(RARE, threshold=0.1),
        alone(RARE, threshold=0.9),
    ),
    ("class-imbalance", "2.3 to 1, or 4 to 1"): (alone(COMMON), alone(Population(1000, (0.2,)))),
    ("accuracy-misleading", "4 to 1; recall 0.86, or 0.64"): (
        alone(Population(1000, (0.2,), 3)),
        alone(Population(1000, (0.2,))),
    ),
    ("roc-flatters", "ROC AUC 0.93; 10% positive, or 0.5%"): (
        alone(Population(1000, (0.1,), 2.1)),
        alone(Population(10_000, (0.005,), 2.1)),
    ),
    ("few-examples", "130 positives, or 30"): (alone(Population(1000, (0.13,))), alone(RARE)),
    ("suspiciously-perfect", "ROC AUC 0.993, or 0.9998"): (skill(COMMON, 3.5), skill(COMMON, 5)),
    ("truth-may-be-prediction", "`label` is the truth of a 96% model, or its answer"): (
        alone(Population(200, (0.5,), 3.5), lambda table: named_label(table, "y_true")),
        alone(Population(200, (0.5,), 3.5), lambda table: named_label(table, "y_pred")),
    ),
    ("dependent-rows", "One row for each patient, or two"): (alone(COMMON, visits(1)), alone(COMMON, visits(2))),
    ("miscalibrated", "1,000 rows; odds right, or 1.6 times too high"): (alone(COMMON), alone(COMMON, shifted(0.5))),
    ("miscalibrated", "30 positives; odds 2.7 times too high"): (alone(RARE), alone(RARE, shifted(1))),
    ("miscalibrated", "Uneven weights; 1.6 times"): (alone(WEIGHTED), alone(WEIGHTED, shifted(0.5))),
    ("miscalibrated", "100 clusters; 2.7 times"): (alone(CLUSTERED), alone(CLUSTERED, shifted(1))),
    ("miscalibrated", "4 classes; the rarest 2.5 times"): (alone(CLASSES), alone(CLASSES, overstated)),
    ("slice-miscalibrated", "1,000 rows; one of 4 groups 2.7 times"): (grouped(COMMON), grouped(COMMON, shifted(1, 0))),
    ("slice-miscalibrated", "30 positives; 7 times"): (grouped(RARE), grouped(RARE, shifted(2, 0))),
    ("slice-miscalibrated", "100 clusters; 7 times"): (grouped(CLUSTERED), grouped(CLUSTERED, shifted(2, 0))),
    ("slice-gap", "1,000 rows; half of a group's answers random"): (grouped(COMMON), grouped(COMMON, spoilt)),
    ("slice-gap", "Uneven weights"): (grouped(WEIGHTED), grouped(WEIGHTED, spoilt)),
    ("slice-gap", "100 clusters"): (grouped(CLUSTERED), grouped(CLUSTERED, spoilt)),
    ("slice-gap", "4 classes"): (grouped(CLASSES), grouped(CLASSES, spoilt)),
    ("regression", "1,000 rows; a fifth less separation"): (compared(COMMON), compared(COMMON, 0.8)),
    ("regression", "30 positives; two fifths less"): (compared(RARE), compared(RARE, 0.6)),
    ("regression", "Five grades; a fifth less"): (compared(GRADED), compared(GRADED, 0.8)),
    ("regression", "Uneven weights"): (compared(WEIGHTED), compared(WEIGHTED, 0.8)),
    ("regression", "100 clusters"): (compared(CLUSTERED), compared(CLUSTERED, 0.8)),
    ("regression", "4 classes"): (compared(CLASSES), compared(CLASSES, 0.8)),
}
