"""False alarms and power of the drift findings, and the coverage of PSI's interval. docs/methods.md sums them up.

    PYTHONPATH=tests python -m simulations.drift [RUNS]

It runs the tests behind the findings, and counts a fall of any size.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit
from simulations.populations import FOUR, Population

from reportgen.analyses.drift.over_time import TimeTests, changes_over_time
from reportgen.analyses.drift.periods import calendar_of
from reportgen.analyses.drift.reference import ReferenceSample
from reportgen.analyses.drift.two_samples import TwoSamples, reference_drifts
from reportgen.options import StatisticsOptions
from reportgen.rows import Grouping, Predictions, concatenate

OPTIONS = StatisticsOptions()
COMMON = Population(1000, (0.3,))
SAMPLES = {
    "100 rows": Population(100, (0.3,)),
    "1,000 rows": COMMON,
    "30 events in 1,500": Population(1500, (0.02,)),
    "Five grades": replace(COMMON, grades=True),
    "Uneven weights, 300 rows": Population(300, (0.3,), weights="uneven"),
    "30 clusters of 20": Population(600, (0.3,), cluster_size=20),
    "4 classes, 300 rows": Population(300, FOUR),
}
# All the rows, and the number of periods.
TIMELINES = {
    "4 periods of 500": (Population(2000, (0.3,)), 4),
    "12 periods of 300": (Population(3600, (0.3,)), 12),
    "100 periods of 20": (Population(2000, (0.3,)), 100),
    "12 periods with 5 events each": (Population(3000, (0.02,)), 12),
    "The same, ROC AUC 0.98": (Population(3000, (0.02,), 3), 12),
    "Uneven weights, 12 of 150": (Population(1800, (0.3,), weights="uneven"), 12),
    "120 clusters of 20 in 12 periods": (Population(2400, (0.3,), cluster_size=20), 12),
    "600 clusters of 20": (Population(12_000, (0.3,), cluster_size=20), 12),
    "4 classes, 12 of 150": (Population(1800, FOUR), 12),
}


def sound(population, seed):
    return population.sample(seed)[0]


def weaker(population, seed):
    return population.sample(seed, [0.7 * population.separation])[0]


def shifted(population, seed):
    """The odds of the positive class, or of the last one, are 3 times as high. Grades move up by one."""
    model = sound(population, seed)
    rows = model.rows
    if population.task == "binary":
        step = population.separation if population.grades else np.log(3)
        return replace(model, rows=replace(rows, scores=expit(logit(rows.scores) + step)))
    scores = rows.scores * np.array([[1], [1], [1], [3]])
    return replace(model, rows=replace(rows, scores=scores / scores.sum(axis=0), predicted=scores.argmax(axis=0)))


def more_events(population, seed):
    """Half as many again, and each class scores as it did."""
    share = population.shares[0]
    model = sound(replace(population, shares=(1.5 * share,)), seed)
    scores = expit(logit(model.rows.scores) + logit(share) - logit(1.5 * share))
    return replace(model, rows=replace(model.rows, scores=scores))


def _two_samples(before, now):
    reference = ReferenceSample("", before, np.arange(len(before.problem.classes)), True, [])
    return TwoSamples(now, reference, OPTIONS)


def _has_fallen(drifts):
    return any(drift.metric != "oe_ratio" and drift.after < drift.before for drift in drifts)


def against_reference(population, change, seed):
    """Whether the scores, and the performance, are found to have drifted."""
    samples = _two_samples(sound(population, 2 * seed), change(population, 2 * seed + 1))
    shift = samples.base_sample.shift(samples.every_row[1])
    return shift.psi.value > 0.1 and shift.p_value < 0.025, _has_fallen(reference_drifts(samples, True)[1])


def over_time(timeline, change, seed):
    """The same, and the calibration. The last third is changed, and a cluster's rows lie in neighbouring periods."""
    population, periods = timeline
    early = sound(replace(population, rows=population.rows * 2 // 3), 2 * seed)
    late = change(replace(population, rows=population.rows // 3), 2 * seed + 1)
    rows, clusters = concatenate([early.rows, late.rows]), None
    places = np.arange(len(rows)) / len(rows) * periods
    if early.clusters is not None:
        clusters = np.concatenate([early.clusters, late.clusters + early.clusters.max() + 1])
        places = np.clip(places + np.random.default_rng(seed).uniform(-1, 1, len(rows)), 0, periods - 1)
    problem = replace(population.problem, groupings=(Grouping("day", tuple(map(str, range(periods))), "period"),))
    model = Predictions(problem, replace(rows, groups=(places.astype(int),)), early.names, clusters)
    found, *_ = changes_over_time(calendar_of(model), problem, TimeTests(by_labels=True), OPTIONS)
    return bool(found.shifted), _has_fallen(found.drifts), any(drift.metric == "oe_ratio" for drift in found.drifts)


def rates(test, setting, change, runs):
    return np.mean([test(setting, change, seed) for seed in range(runs)], axis=0)


def psi_coverage(population, change, runs):
    if change is shifted and population.grades:
        return ""  # a band is then empty, and the true PSI infinite

    def psi(population, seed):
        samples = _two_samples(sound(population, 2 * seed), change(population, 2 * seed + 1))
        return samples.base_sample.shift(samples.every_row[1]).psi

    true = 0 if change is sound else psi(replace(population, rows=300_000), 10**6).value
    return f"{np.mean([(found := psi(population, seed)).low <= true <= found.high for seed in range(runs)]):.0%}"


def _row(name, test, setting, population, runs):
    alarms = rates(test, setting, sound, runs)
    events = f"{rates(test, setting, more_events, runs // 2)[1]:.1%}" if population.task == "binary" else ""
    power = rates(test, setting, shifted, runs // 5)[0], rates(test, setting, weaker, runs // 5)[1]
    cells = [name, f"{alarms[0]:.1%}", f"{power[0]:.0%}", f"{alarms[1]:.1%}", events, f"{power[1]:.0%}"]
    return cells + [f"{rate:.1%}" for rate in alarms[2:]]


def main(runs=500):
    for name, population in SAMPLES.items():
        covered = [psi_coverage(population, change, runs // 2) for change in (sound, shifted)]
        print("|", " | ".join(_row(name, against_reference, population, population, runs) + covered), "|", flush=True)
    for name, timeline in TIMELINES.items():
        print("|", " | ".join(_row(name, over_time, timeline, timeline[0], runs)), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
