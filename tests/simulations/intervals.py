"""How often intervals cover the population's figure, and how wide they are beside the ideal."""

from dataclasses import dataclass

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.stats.compare.paired import all_differences
from reportgen.stats.evaluation import evaluate
from reportgen.stats.results import measure
from reportgen.stats.runs.recipe import Recipe
from reportgen.stats.runs.row_variance import Run
from reportgen.stats.tally.tally import tally_model
from reportgen.stats.uncertainty.label_estimates import LabelTally

OPTIONS = StatisticsOptions()


@dataclass(frozen=True)
class Coverage:
    covered: float
    width: float  # the mean, over 3.92 standard deviations of the estimate
    missed_low: float  # the share of intervals that lie wholly under the truth

    @property
    def is_good(self):
        return 93 <= int(f"{self.covered:.0%}"[:-1]) <= 97 and round(self.width, 2) <= 1.25  # as printed

    def __str__(self):
        return f"{self.covered:.0%} {self.width:.2f}"


def _metrics(model):
    tally = tally_model(model, OPTIONS)
    return evaluate(LabelTally(tally), model.problem, OPTIONS).metrics


def _coverages(truths, samples):
    found = {}
    for name, truth in truths.items():
        results = (sample[name] for sample in samples if name in sample)
        ends = np.array([[each.low, each.value, each.high] for each in results if each.low is not None])
        if truth is None or len(ends) < len(samples) / 2 or ends[:, 1].std() < 1e-9:
            continue
        low, value, high = ends.T
        covered = np.mean((low <= truth) & (truth <= high))
        found[name] = Coverage(covered, np.mean(high - low) / (3.92 * value.std()), np.mean(high < truth))
    return found


def of_one_model(population, runs):
    truths = {name: result.value for name, result in _metrics(*population.whole()).items()}
    return _coverages(truths, [_metrics(*population.sample(seed)) for seed in range(runs)])


def of_differences(population, runs):
    """Between the population's model and a slightly worse one."""
    separations = population.separation, 0.9 * population.separation
    own, other = map(_metrics, population.whole(separations))
    defined = (name for name in own if None not in (own[name].value, other[name].value))
    samples = []
    for seed in range(runs):
        models = population.sample(seed, separations)
        measured = (measure(tally_model(model, OPTIONS), model.problem, OPTIONS) for model in models)
        recipes = [Recipe([Run(one, found.scores)], found.results) for one, found in zip(models, measured, strict=True)]
        samples.append(all_differences(*recipes, np.arange(len(population.problem.classes)), OPTIONS)[0])
    return _coverages({name: own[name].value - other[name].value for name in defined}, samples)
