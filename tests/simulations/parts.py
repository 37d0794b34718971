"""How often a sound model is warned of when it has every kind of part at once. Each part is one more chance."""

from collections import Counter

import numpy as np
import pandas as pd
from helpers import binary, multiclass

import reportgen

MONTHS = [f"2025-{month:02}" for month in range(1, 13)]


def _with_parts(frame, seed):
    random = np.random.default_rng([seed, 99])
    rows = len(frame)
    return frame.assign(
        g=random.choice(list("abcdefgh"), rows), sex=random.choice(["f", "m"], rows), month=random.choice(MONTHS, rows)
    )


def _beside_its_like(make, seed, **options):
    """The baseline is as good, and the reference is another sample of the same population."""
    own, baseline = (_with_parts(make(seed=seed, model=model), seed) for model in (0, 1))
    reference = _with_parts(make(seed=seed + 10**6), seed + 10**6)
    return reportgen.build(own, baseline=baseline, reference=reference, slice="g", time="month", **options)


def risk_model(seed):
    def make(**which):
        return binary(12_000, 0.1, **which)

    return _beside_its_like(make, seed, threshold="none", bands=10, net_benefit=[0.05, 0.1, 0.2])


def classifier(seed):
    def make(**which):
        return binary(6000, 0.4, **which)

    return _beside_its_like(make, seed, threshold=0.5, bands=10, protected="sex", favourable=1)


def ten_classes(seed):
    def make(**which):
        return multiclass(6000, tuple("ABCDEFGHIJ"), 2.5, **which)

    return _beside_its_like(make, seed)


def five_runs(seed):
    def runs(first):
        each = (binary(3000, 0.4, seed=seed, model=first + run).assign(seed=run, id=range(3000)) for run in range(5))
        return pd.concat(_with_parts(frame, seed) for frame in each)

    return reportgen.build(runs(0), baseline=runs(5), repeat="seed", slice="g", threshold=0.5)


SOUND_MODELS = {
    "A risk model of 12,000 rows, with 10 bands and 3 risks": risk_model,
    "A classifier of 6,000 rows, with 10 bands and a protected column": classifier,
    "Ten classes in 6,000 rows": ten_classes,
    "Five runs of 3,000 rows, with no periods or reference": five_runs,
}


def false_alarms(scenario, runs):
    """The share of reports that are not called sound, and how many had each open finding."""
    reports = map(scenario, range(runs))
    opened = [[f.code for f in report.findings if f.severity != "note" or f.unsettled] for report in reports]
    return sum(map(bool, opened)) / runs, Counter(code for codes in opened for code in codes)
