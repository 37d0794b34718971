"""Impact and the scan, for docs/methods.md: `PYTHONPATH=tests python -m simulations.groups impact|scan [RUNS]`."""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

import reportgen


def _warns(report, code):
    return any(finding.code == code and finding.severity == "warning" for finding in report.findings)


@dataclass(frozen=True)
class Applicants:
    rows: int
    groups: int = 2
    rate: float = 0.3
    ratio: float = 1  # of the first group
    weights: bool = False
    cluster_size: int = 0  # a cluster's rows share their group, and half of them their luck

    def report(self, seed):
        random = np.random.default_rng(seed)
        cluster = np.arange(self.rows) // (self.cluster_size or 1)
        group = random.integers(0, self.groups, self.rows)[cluster]
        luck = np.where(random.random(self.rows) < 0.5, random.random(self.rows)[cluster], random.random(self.rows))
        selected = luck < self.rate * np.where(group == 0, self.ratio, 1)
        data = {"y_pred": selected.astype(int), "g": [f"g{code}" for code in group], "c": cluster}
        data["w"] = random.lognormal(0, 0.7, self.rows)
        design = {"weight": "w" if self.weights else None, "cluster": "c" if self.cluster_size else None}
        return reportgen.build(data, truth="none", protected="g", **design)


def impact_rates(applicants, runs):
    """How often the warning is raised, and how often the first group's interval holds its true ratio."""
    warned, covered = [], []
    for report in map(applicants.report, range(runs)):
        ratio = report.slices[0].metrics["impact_ratio"]
        warned.append(_warns(report, "adverse-impact"))
        covered.append(ratio.value is None or ratio.low <= applicants.ratio <= ratio.high)
    return np.mean(warned), np.mean(covered)


@dataclass(frozen=True)
class Scanned:
    """A calibrated model whose risk is driven by its columns. A blind one sees nothing in an eighth of the rows."""

    rows: int = 4000
    columns: int = 50
    level: float = -1.5  # the mean log-odds
    kind: str = "scores"  # or "labels", or "classes"
    weights: bool = False
    cluster_size: int = 0
    blind: bool = False

    def data(self, seed):
        random = np.random.default_rng(seed)
        cluster = np.arange(self.rows) // (self.cluster_size or 1)
        features = random.standard_normal((self.columns, self.rows))[:, cluster]
        log_odds = features[2] + 0.6 * features[3] + 1.2 * random.standard_normal((3, self.rows))
        is_blind = self.blind & (features[0] > 0.674) & (features[1] > 0)
        stated = np.where(is_blind, random.permutation(log_odds, axis=1), log_odds)
        luck = np.where(random.random(self.rows) < 0.5, random.random(self.rows)[cluster], random.random(self.rows))
        if self.kind == "classes":
            data = {"y_true": (luck > softmax(2 * log_odds, axis=0).cumsum(axis=0)).sum(axis=0)}
            data["y_pred"] = stated.argmax(axis=0)
        else:
            data = {"y_true": (luck < expit(log_odds[0] + self.level)).astype(int)}
            risk = expit(stated[0] + self.level)
            data |= {"y_score": risk} if self.kind == "scores" else {"y_pred": (risk >= risk.mean()).astype(int)}
        data |= {"c": cluster, "w": random.lognormal(0, 0.7, self.rows)}
        return data | {f"x{number}": values for number, values in enumerate(features)}

    def report(self, seed):
        design = {"weight": "w" if self.weights else None, "cluster": "c" if self.cluster_size else None}
        return reportgen.build(self.data(seed), scan=[f"x{number}" for number in range(self.columns)], **design)


def scan_rate(scanned, runs):
    return np.mean([_warns(scanned.report(seed), "weak-group") for seed in range(runs)])


APPLICANTS = {
    "2 groups, 200 rows": Applicants(200),
    "2 groups, 2,000 rows": Applicants(2000),
    "8 groups, 2,000 rows": Applicants(2000, groups=8),
    "4 groups, 5% of 2,000 rows selected": Applicants(2000, groups=4, rate=0.05),
    "4 groups, 2,000 rows with uneven weights": Applicants(2000, groups=4, weights=True),
    "2 groups, 100 clusters of 20": Applicants(2000, cluster_size=20),
}
SCANNED = {
    "4,000 rows": Scanned(),
    "1,000 rows": Scanned(1000),
    "40,000 rows, 10 columns": Scanned(40_000, columns=10),
    "20,000 rows, 10 columns, 2% positive": Scanned(20_000, columns=10, level=-5.2),
    "Uneven weights": Scanned(weights=True),
    "400 clusters of 10": Scanned(cluster_size=10),
    "Labels alone": Scanned(kind="labels"),
    "Three classes": Scanned(kind="classes"),
}


def print_impact(runs=400):
    for design, applicants in APPLICANTS.items():
        (alarms, equal), (power, unequal) = (impact_rates(replace(applicants, ratio=r), runs) for r in (1, 0.6))
        print(f"| {design} | {alarms:.1%} | {power:.0%} | {equal:.0%} | {unequal:.0%} |", flush=True)


def print_scan(runs=200):
    for design, scanned in SCANNED.items():
        power = scan_rate(replace(scanned, blind=True), runs // 4)
        print(f"| {design} | {scan_rate(scanned, runs):.1%} | {power:.0%} |", flush=True)


if __name__ == "__main__":
    {"impact": print_impact, "scan": print_scan}[sys.argv[1]](*map(int, sys.argv[2:]))
