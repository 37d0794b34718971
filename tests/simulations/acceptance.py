"""How often --max-error breaks its promise on fresh rows. docs/methods.md sums it up.

PYTHONPATH=tests python -m simulations.acceptance [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
from simulations.populations import FOUR, Population

from reportgen.analyses.auto_accept.results import auto_accept, tally_confidence

TWO = Population(1000, (0.4,), 2.5)
# Each with its error limit.
SCENARIOS = {
    "300 rows": (replace(TWO, rows=300), 0.05),
    "1,000 rows": (TWO, 0.05),
    "5,000 rows": (replace(TWO, rows=5000), 0.02),
    "2,000 rows in 4 classes": (Population(2000, FOUR, 2.5), 0.02),
    "Five tied scores, 1,000 rows": (replace(TWO, grades=True), 0.05),
    "Uneven weights, 2,000 rows": (replace(TWO, rows=2000, weights="uneven"), 0.05),
    "Down-sampled negatives, 2,000 rows": (replace(TWO, rows=2000, weights="down-sampled"), 0.01),
    "30 clusters of 20": (replace(TWO, rows=600, cluster_size=20), 0.1),
    "200 clusters of 20": (replace(TWO, rows=4000, cluster_size=20), 0.05),
}


def rates(population, limit, runs):
    """The share of runs that break the promise, that find a cut, and the share accepted beside the most possible."""
    fresh = replace(population, rows=400_000, cluster_size=0).sample(10**9)[0].rows
    scores = np.vstack([1 - fresh.scores, fresh.scores]) if population.task == "binary" else fresh.scores
    confidence = scores[fresh.predicted, np.arange(len(fresh))]
    order = np.argsort(-confidence)
    weights = (np.ones(len(fresh)) if fresh.weights is None else fresh.weights)[order]
    accepted, doubts = np.cumsum(weights), -confidence[order]
    errors = np.cumsum(weights * (fresh.predicted != fresh.truth)[order]) / accepted
    is_a_cut = np.append(np.diff(doubts) > 0, True)
    possible = accepted[is_a_cut & (errors <= limit)].max(initial=0) / accepted[-1]
    outcomes = []
    for seed in range(runs):
        (model,) = population.sample(seed)
        found = auto_accept(tally_confidence(model.clustered_rows, model.problem), model.problem.classes, limit, 0.95)
        last = None if found.threshold is None else np.searchsorted(doubts, -found.threshold, "right") - 1
        outcomes.append((0, 0, 0) if last is None else (errors[last] > limit, 1, accepted[last] / accepted[-1]))
    return *np.mean(outcomes, axis=0), possible


def main(runs=1000):
    print("| Data | Limit | Promise broken | A cut is found | Accepted | Possible |\n|---|--:|--:|--:|--:|--:|")
    for name, (population, limit) in SCENARIOS.items():
        broken, *others = rates(population, limit, runs)
        print(f"| {name} | {limit:.0%} | {broken:.1%} | {' | '.join(f'{each:.0%}' for each in others)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
