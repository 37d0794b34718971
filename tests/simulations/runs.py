"""Training runs, for docs/methods.md: `python -m simulations.runs [PART]`, from tests/."""

import sys

import numpy as np
from simulations.populations import ORDINARY
from simulations.run import print_table

from reportgen.options import StatisticsOptions
from reportgen.records import Estimate, split_average
from reportgen.stats.contrast import Figures, differences, mean_metrics
from reportgen.stats.evaluation import evaluate
from reportgen.stats.pairing import Run, pairings
from reportgen.stats.significance import holm
from reportgen.stats.tally import tally_model
from reportgen.tasks import TRAITS

OPTIONS = StatisticsOptions()
SETTINGS = ("500 in 1,000", "Uneven weights", "50 clusters of 20", "4 classes")
RUNS = ((2, 2), (3, 3), (5, 5), (10, 10), (5, 1))
TRIALS = 200
WOBBLE = 0.05  # of a run's separation, beside its own noise on each row
LOSS = 0.85  # a worse recipe's share of the separation


def separations(population, seed, scales):
    wobbles = np.random.default_rng([seed, 1]).normal(1, WOBBLE, len(scales))
    return list(population.separation * wobbles * scales)


def _measured(model):
    """A run, and its figures that decide."""
    names = TRAITS[model.problem.task].deciding
    found = evaluate(tally_model(model, OPTIONS), [split_average(name)[0] for name in names])
    return Run(model, found.scores), {name: result for name, result in found.metrics()[0].items() if name in names}


def _side(each):
    values = [[{name: result.value for name, result in metrics.items()}] for metrics in each]
    means = {name: Estimate(value=np.mean([metrics[name].value for metrics in each])) for name in each[0]}
    return Figures([means], OPTIONS.confidence, values)


def _are_called_different(own, theirs):
    (runs, metrics), (their_runs, their_metrics) = zip(*own, strict=True), zip(*theirs, strict=True)
    problem = runs[0].model.problem
    paired = pairings([runs, their_runs], OPTIONS, np.arange(len(problem.classes)), list(metrics[0]))
    (found,) = differences(_side(metrics), _side(their_metrics), paired.overall)
    return min(holm([found[name].p_value for name in metrics[0]])) < 1 - OPTIONS.confidence


def called_different(population, trials, loss=1, counts=RUNS):
    """For each pair of run counts, the share of trials whose verdict is not `indistinguishable`."""
    most, verdicts = max(map(max, counts)), []
    for seed in range(trials):
        models = population.sample(seed, separations(population, seed, np.repeat([loss, 1], most)))
        runs = list(map(_measured, models))
        verdicts.append([_are_called_different(runs[:own], runs[most : most + theirs]) for own, theirs in counts])
    return np.mean(verdicts, axis=0)


def coverage(population, trials, count):
    """Of the deciding metrics' means, lowest and highest; and their greatest width over the ideal one."""
    names, ends = TRAITS[population.task].deciding, []
    # Two points a standard deviation from the mean stand for the wobble.
    whole = [
        _measured(model)[1]
        for model in population.whole([population.separation * (1 + side) for side in (-WOBBLE, WOBBLE)])
    ]
    truths = [np.mean([each[name].value for each in whole]) for name in names]
    for seed in range(trials):
        models = population.sample(seed, separations(population, seed, np.ones(count)))
        runs, each = zip(*map(_measured, models), strict=True)
        rows = pairings([runs], OPTIONS, only=names).overall
        (means,) = mean_metrics([[own] for own in each], population.problem, OPTIONS.confidence, rows)
        ends.append([[means[name].low, means[name].value, means[name].high] for name in names])
    low, value, high = np.moveaxis(ends, -1, 0)
    covered = np.mean((low <= truths) & (truths <= high), axis=0)
    return covered.min(), covered.max(), np.max(np.mean(high - low, axis=0) / (3.92 * value.std(axis=0)))


def print_verdicts(trials):
    rows = []
    for setting in SETTINGS:
        population = ORDINARY[setting]
        rates = zip(called_different(population, trials), called_different(population, trials // 4, LOSS), strict=True)
        rows.append([setting, *(f"{false:.1%} ({power:.0%})" for false, power in rates)])
    print_table(["Runs", *(f"{own} against {theirs}" for own, theirs in RUNS)], rows)


def print_coverage(trials):
    rows = []
    for setting in SETTINGS:
        least, most, width = coverage(ORDINARY[setting], trials, 3)
        rows.append([setting, f"{least:.0%} to {most:.0%}", f"{width:.2f}"])
    print_table(["Three runs", "Coverage", "Greatest width"], rows)


if __name__ == "__main__":
    parts = {"verdicts": print_verdicts, "coverage": print_coverage}
    for name in sys.argv[1:] or parts:
        parts[name](TRIALS)
