"""Synthetic regressions: how often their intervals cover, and how often a sound one gets a warning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from simulations import intervals

import reportgen
from reportgen.rows import Predictions, Problem, RowNames, Rows, concatenate
from reportgen.stats.evaluation import evaluate
from reportgen.stats.tally import tally_rows

_WHOLE = 400_000
ERRORS = {  # each has a variance of 1
    "normal": lambda random, size: random.standard_normal(size),
    "heavy": lambda random, size: random.standard_t(5, size) / np.sqrt(5 / 3),  # a kurtosis of 9
    "very heavy": lambda random, size: random.standard_t(3, size) / np.sqrt(3),
}


@dataclass(frozen=True)
class Amounts:
    """The model's R² is about 0.5. Rows of a cluster share half of the variance of their truth and of their error."""

    rows: int
    errors: str = "normal"
    skewed: bool = False  # a log-normal truth, whose errors grow with it
    weighted: bool = False
    clusters: int = 0
    whole_numbers: bool = False
    separation = 1.0

    @property
    def problem(self):
        return Problem("regression", (), has_labels=False, weighted=self.weighted)

    def _drawn(self, rows, seed, separations):
        random, count = np.random.default_rng(seed), self.clusters * rows // self.rows
        clusters = np.unique(random.integers(0, count, rows), return_inverse=True)[1] if count else None

        def shared(draw):
            own = draw(random, rows)
            return own if clusters is None else (own + draw(random, count)[clusters]) / np.sqrt(2)

        def amount(values):
            values = np.exp(values / 2) * 50 if self.skewed else 100 + 10 * values
            return values.round() if self.whole_numbers else values

        signal = shared(ERRORS["normal"])
        truth, weights = amount(signal + shared(ERRORS[self.errors])), random.lognormal(0, 0.7, rows)
        names, models = RowNames(("row",), np.zeros(rows, int), np.arange(rows)), []
        for separation in separations:
            guess = signal + (1.2 - separation) * random.standard_normal(rows) + self.skewed / 4
            block = Rows(truth, amount(guess), weights=weights if self.weighted else None)
            models.append(Predictions(self.problem, block, names, clusters))
        return models

    def sample(self, seed, separations=(1.0,)):
        return self._drawn(self.rows, seed, separations)

    def whole(self, separations=(1.0,)):
        return self._drawn(_WHOLE, 2**31, separations)


SETTINGS = {
    "40 rows": Amounts(40),
    "300 rows": Amounts(300),
    "Heavy tails": Amounts(300, "heavy"),
    "Very heavy tails": Amounts(300, "very heavy"),
    "Log-normal truth": Amounts(300, skewed=True),
    "Whole numbers": Amounts(300, whole_numbers=True),
    "Uneven weights": Amounts(300, "heavy", weighted=True),
    "50 clusters of 10": Amounts(500, clusters=50),
}
COMPARED = ("300 rows", "Heavy tails", "Uneven weights", "50 clusters of 10")


def of_one_model(population, runs):
    """Each sample is a part of one tally, which is much quicker than a tally for each."""
    (whole,), models = population.whole(), [population.sample(seed)[0] for seed in range(runs)]
    rows, codes = concatenate([model.clustered_rows for model in models]), np.repeat(np.arange(runs), population.rows)
    samples = evaluate(tally_rows(rows, whole.problem, intervals.OPTIONS, codes, runs)).metrics()
    return intervals.coverages(intervals.truths_of(whole), samples)


def warned(population, runs):
    """The share of samples with any warning, in 4 groups and 12 months that do not differ."""

    def has_warning(seed):
        (model,), places = population.sample(seed), np.arange(population.rows)
        frame = pd.DataFrame({"y_true": model.rows.truth, "y_pred": model.rows.predicted, "g": places % 4})
        frame = frame.assign(month=1 + places // 4 % 12, w=model.rows.weights, c=model.clusters)
        given = {"weight": "w" if population.weighted else None, "cluster": "c" if population.clusters else None}
        report = reportgen.build(frame, slice="g", time="month", ignore="few-examples", **given)
        return any(found.severity != "note" and not found.acknowledged for found in report.findings)

    return np.mean(list(map(has_warning, range(runs))))
