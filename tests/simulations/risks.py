"""Risk models, for docs/methods.md: `PYTHONPATH=tests python -m simulations.risks [RUNS]`."""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from reportgen.analyses.bands.results import bands_of
from reportgen.analyses.comparison.differences import baseline_risks
from reportgen.analyses.measurement import measure_runs
from reportgen.rows import Pair, Predictions, Problem, RowNames, Rows
from reportgen.settings import Options

RISK = 0.1
OPTIONS = Options(threshold="none", net_benefit=RISK, bands=10)
# The true log-odds, from the stated ones.
TRUTHS = {
    "calibrated": lambda x: x,
    "too low": lambda x: x + 0.5,
    "too extreme": lambda x: 0.6 * x - 0.8,
    "flat": lambda x: np.full(len(x), -2.0),
    "reversed at the top": lambda x: x - 2.2 * np.maximum(x + 1.7, 0),
}


@dataclass(frozen=True)
class Cohort:
    rows: int
    truth: str = "calibrated"
    weights: str | None = None  # "uneven", or "down-sampled" for non-events that each stand for 5
    cluster_size: int = 0  # a cluster's rows share most of their risk, and half of them their luck

    def _draw(self, random):
        clusters = np.arange(self.rows) // (self.cluster_size or 1)
        shared, own = random.standard_normal(self.rows)[clusters], random.standard_normal(self.rows)
        luck = np.where(random.random(self.rows) < 0.5, random.random(self.rows)[clusters], random.random(self.rows))
        stated = 0.8 * shared + 0.6 * own - 2.3
        return stated, expit(0.7 * (stated + 2.3) - 2.2 + 0.5 * random.standard_normal(self.rows)), luck, clusters

    def sample(self, seed):
        """The model, and a noisier baseline on the same rows."""
        random = np.random.default_rng(seed)
        stated, baseline, luck, clusters = self._draw(random)
        happened = luck < expit(TRUTHS[self.truth](stated))
        kept, weights = np.ones(self.rows, dtype=bool), None
        if self.weights == "uneven":
            weights = random.lognormal(0, 0.7, self.rows)
        elif self.weights:
            kept = happened | (random.random(self.rows) < 0.2)
            weights = np.where(happened, 1.0, 5.0)[kept]
        problem = Problem(
            "binary",
            ("0", "1"),
            False,
            risk_model=True,
            scores="class",
            probabilities=True,
            weighted=bool(self.weights),
        )
        names = RowNames(("row",), np.zeros(kept.sum(), dtype=int), np.arange(kept.sum()))
        rows = (Rows(happened[kept].astype(np.uint8), None, p[None, kept], weights) for p in (expit(stated), baseline))
        return [Predictions(problem, each, names, clusters if self.cluster_size else None) for each in rows]

    def true_figures(self):
        stated, baseline, *_ = replace(self, rows=1_000_000)._draw(np.random.default_rng(10**9))
        risk, actual = expit(stated), expit(TRUTHS[self.truth](stated))
        gain = actual - (1 - actual) * RISK / (1 - RISK)
        return {
            "ICI": np.abs(actual - risk).mean(),
            "Net benefit": np.mean(gain * (risk >= RISK)),
            "Over treating all": -np.mean(gain * (risk < RISK)),
            "Over the baseline": np.mean(gain * (risk >= RISK)) - np.mean(gain * (baseline >= RISK)),
        }


def results_of(model):
    return measure_runs({"": model}, OPTIONS).results


def outcomes(cohort, seed, truths):
    """Whether each interval of one sample covers the truth, and whether the bands are called out of order."""
    model, baseline = cohort.sample(seed)
    results = results_of(model).having(bands=bands_of(model, OPTIONS)[0])
    (benefit,), curve = results.net_benefit, results.curves.smooth_calibration
    (gain,) = baseline_risks(results, results, Pair(model, baseline, np.arange(2))).net_benefit.values()
    estimates = (results.metrics["ici"], benefit.model, benefit.over_treat_all, gain)
    found = {name: each.low <= truths[name] <= each.high for name, each in zip(truths, estimates, strict=True)}
    stated = np.array(curve.predicted)
    actual = expit(TRUTHS[cohort.truth](np.log(stated / (1 - stated))))
    found["Curve"] = np.mean((curve.low <= actual) & (actual <= curve.high))
    found["Bands under 0.05"] = np.mean([band.p_value < 0.05 for band in results.bands])
    return found | {"Out of order": bool(results.band_inversions)}


def rates(cohort, runs):
    truths = cohort.true_figures()
    each = [outcomes(cohort, seed, truths) for seed in range(runs)]
    return {name: np.mean([run[name] for run in each]) for name in each[0]}


DESIGNS = {
    "500 rows": Cohort(500),
    "5,000 rows": Cohort(5000),
    "Uneven weights": Cohort(3000, weights="uneven"),
    "Non-events weigh 5": Cohort(5000, weights="down-sampled"),
    "150 clusters of 20": Cohort(3000, cluster_size=20),
}

if __name__ == "__main__":
    runs, truths = int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2:] or TRUTHS
    for truth in truths:
        for design, cohort in DESIGNS.items():
            found = rates(replace(cohort, truth=truth), runs)
            print(f"{truth}, {design}:", ", ".join(f"{name} {rate:.1%}" for name, rate in found.items()), flush=True)
