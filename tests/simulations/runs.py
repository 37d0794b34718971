"""Training runs. Prints the figures of docs/pull-requests.md: `python -m simulations.runs [PART]`, from tests/."""

import sys
from dataclasses import replace

import numpy as np
from simulations.populations import ORDINARY
from simulations.run import print_table

from reportgen.options import StatisticsOptions
from reportgen.stats.compare.comparison import DECIDING
from reportgen.stats.compare.recipes import paired_runs
from reportgen.stats.evaluation import evaluate
from reportgen.stats.metrics.label_figures import summary_figures, table_figure
from reportgen.stats.runs.means import mean_metrics
from reportgen.stats.runs.recipe import run_of
from reportgen.stats.runs.row_variance import Run, row_variances
from reportgen.stats.tally.tally import tally_model, tally_rows
from reportgen.stats.uncertainty.label_estimates import LabelTally
from reportgen.stats.uncertainty.significance import holm

OPTIONS = StatisticsOptions()
SETTINGS = ("500 in 1,000", "Uneven weights", "50 clusters of 20", "4 classes")
RUNS = ((2, 2), (3, 3), (5, 5), (10, 10), (5, 1))
TRIALS = 200
WOBBLE = 0.05  # of a run's separation, beside its own noise on each row
LOSS = 0.85  # a worse recipe's share of the separation


def separations(population, seed, scales):
    wobbles = np.random.default_rng([seed, 1]).normal(1, WOBBLE, len(scales))
    return list(population.separation * wobbles * scales)


def _deciding_values(run):
    """Without their intervals, which take most of the time."""
    problem, scores = run.model.problem, run.scores
    labels = LabelTally(tally_rows(replace(run.model.rows, scores=None), problem, OPTIONS))
    figures = [*summary_figures(problem, labels.occurs, OPTIONS), table_figure("f1", OPTIONS)]
    values = {
        each.name: each.value(labels.counted.weight).item() for each in figures if each.name in DECIDING[problem.task]
    }
    of_scores = scores.classes[1] if problem.task == "binary" else scores.whole
    values |= {name: measured.measure.value for name, measured in of_scores.items()}
    return values | {"roc_auc_macro": np.mean([each["roc_auc"].measure.value for each in scores.classes.values()])}


def _are_called_different(own, theirs):
    (runs, values), (their_runs, their_values) = zip(*own, strict=True), zip(*theirs, strict=True)
    problem = runs[0].model.problem
    rows = row_variances([runs, their_runs], OPTIONS, np.arange(len(problem.classes)), DECIDING[problem.task])
    found = paired_runs(values, their_values, rows[None], OPTIONS.confidence)
    return min(holm([found[name].p_value for name in DECIDING[problem.task]])) < 1 - OPTIONS.confidence


def called_different(population, trials, loss=1, counts=RUNS):
    """For each pair of run counts, the share of trials whose verdict is not `indistinguishable`."""
    most, verdicts = max(map(max, counts)), []
    for seed in range(trials):
        models = population.sample(seed, separations(population, seed, np.repeat([loss, 1], most)))
        runs = [(run, _deciding_values(run)) for run in (run_of(model, OPTIONS) for model in models)]
        verdicts.append([_are_called_different(runs[:own], runs[most : most + theirs]) for own, theirs in counts])
    return np.mean(verdicts, axis=0)


def _evaluated(model):
    return evaluate(LabelTally(tally_model(model, OPTIONS)), model.problem, OPTIONS)


def coverage(population, trials, count):
    """Of the deciding metrics' means, lowest and highest; and their greatest width over the ideal one."""
    names, ends = DECIDING[population.task], []
    # Two points a standard deviation from the mean stand for the wobble.
    whole = [
        _evaluated(model).metrics
        for model in population.whole([population.separation * (1 + side) for side in (-WOBBLE, WOBBLE)])
    ]
    truths = [np.mean([each[name].value for each in whole]) for name in names]
    for seed in range(trials):
        models = population.sample(seed, separations(population, seed, np.ones(count)))
        each = list(map(_evaluated, models))
        rows = row_variances(
            [[Run(model, own.scores) for model, own in zip(models, each, strict=True)]], OPTIONS, only=names
        )
        means = mean_metrics(
            [{name: own.metrics[name] for name in names} for own in each], OPTIONS.confidence, rows[None]
        )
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
