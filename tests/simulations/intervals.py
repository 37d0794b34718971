"""How often intervals cover the population's figure, and how wide they are beside the ideal."""

from dataclasses import dataclass

import numpy as np

from reportgen.settings import Options
from reportgen.stats.contrast import Figures, differences
from reportgen.stats.evaluation import evaluate
from reportgen.stats.pairing import Run, pairings
from reportgen.stats.tally import tally_model

OPTIONS = Options()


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
    return evaluate(tally_model(model, OPTIONS)).metrics()[0]


def truths_of(whole):
    """A figure that has no interval even in the whole population, as MAPE may not, has no true value to cover."""
    return {name: result.value for name, result in _metrics(whole).items() if result.low is not None}


def coverages(truths, samples):
    found = {}
    for name, truth in truths.items():
        results = (sample[name] for sample in samples if name in sample)
        ends = np.array([[each.low, each.value, each.high] for each in results if each.low is not None])
        if len(ends) < len(samples) / 2 or ends[:, 1].std() < 1e-9:
            continue
        low, value, high = ends.T
        covered = np.mean((low <= truth) & (truth <= high))
        found[name] = Coverage(covered, np.mean(high - low) / (3.92 * value.std()), np.mean(high < truth))
    return found


def of_one_model(population, runs):
    return coverages(truths_of(*population.whole()), [_metrics(*population.sample(seed)) for seed in range(runs)])


def of_differences(population, runs):
    """Between the population's model and a slightly worse one."""
    separations = population.separation, 0.9 * population.separation
    own, other = map(truths_of, population.whole(separations))
    samples = []
    for seed in range(runs):
        models = population.sample(seed, separations)
        found = [evaluate(tally_model(model, OPTIONS)) for model in models]
        sides = [[Run(model, each.scores)] for model, each in zip(models, found, strict=True)]
        paired = pairings(sides, OPTIONS, np.arange(len(population.problem.classes))).overall
        samples += differences(*(Figures(each.metrics(), OPTIONS.confidence) for each in found), paired)
    return coverages({name: own[name] - other[name] for name in own if name in other}, samples)
