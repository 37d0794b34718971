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
        fired += any(finding.severity != "note" or code == "poor-threshold" for finding in found)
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
    """In one group, three answers in ten are another row's."""
    rows = np.arange(len(table["y_true"]))
    return {"y_pred": np.where((_groups(table) == 0) & (rows // 4 % 10 < 3), table["y_pred"][::-1], table["y_pred"])}


def without_labels(table):
    return {"y_pred": None}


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
    ("miscalibrated", "1,000 rows; odds right, or 1.6 times too high"): (alone(COMMON), alone(COMMON, shifted(0.5))),
    ("miscalibrated", "30 positives; odds 2.7 times too high"): (alone(RARE), alone(RARE, shifted(1))),
    ("miscalibrated", "Uneven weights; 1.6 times"): (alone(WEIGHTED), alone(WEIGHTED, shifted(0.5))),
    ("miscalibrated", "100 clusters; 2.7 times"): (alone(CLUSTERED), alone(CLUSTERED, shifted(1))),
    ("miscalibrated", "4 classes; the rarest 2.5 times"): (alone(CLASSES), alone(CLASSES, overstated)),
    ("slice-miscalibrated", "1,000 rows; one of 4 groups 2.7 times"): (grouped(COMMON), grouped(COMMON, shifted(1, 0))),
    ("slice-miscalibrated", "30 positives; 7 times"): (grouped(RARE), grouped(RARE, shifted(2, 0))),
    ("slice-miscalibrated", "100 clusters; 7 times"): (grouped(CLUSTERED), grouped(CLUSTERED, shifted(2, 0))),
    ("slice-gap", "1,000 rows; 30% of a group's answers random"): (grouped(COMMON), grouped(COMMON, spoilt)),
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
