"""How often a threshold that was chosen for a target misses it on fresh rows, and how well a cost's interval holds."""

from dataclasses import replace

import numpy as np
from simulations.populations import Population

from reportgen.analyses.thresholds import targets_of
from reportgen.analyses.thresholds.points import Search
from reportgen.columns import ColumnKey
from reportgen.settings import Options
from reportgen.stats.evaluation import evaluate
from reportgen.stats.tally import tally_rows

OPTIONS = Options(min_recall=0.9, min_precision=0.6, max_fpr=0.05, cost_fp=5, cost_fn="amount")
TARGETS = list(targets_of(dict(OPTIONS)))
SETTINGS = {
    "100 positives in 500": Population(500, (0.2,)),
    "1,000 positives in 5,000": Population(5000, (0.2,)),
    "Five grades": Population(1000, (0.2,), grades=True),
    "Uneven weights": Population(1000, (0.2,), weights="uneven"),
    "100 clusters of 10": Population(1000, (0.2,), cluster_size=10),
}


def _tally(model, seed):
    """A miss costs a log-normal amount, whose mean is 1.6 times its median."""
    amounts = {ColumnKey("cost_fn", "amount"): np.random.default_rng([seed, 1]).lognormal(3, 1, len(model.rows))}
    return tally_rows(replace(model.clustered_rows, columns=amounts), replace(model.problem, has_costs=True), OPTIONS)


def _misses(target, threshold, fresh):
    tp, fp = fresh.at(threshold)
    figures = {"recall": tp / fresh.positives.total, "precision": tp / (tp + fp), "fpr": fp / fresh.negatives.total}
    return figures[target.metric] < target.limit if target.is_floor else figures[target.metric] > target.limit


def row(setting, runs):
    """For each target, the share of runs in which the point that just meets it misses, and the assured one."""
    population = SETTINGS[setting]
    whole = _tally(population.whole()[0], 0)
    fresh, cost = whole.scores.rankings([0])[0], evaluate(whole, ["cost"]).overall["cost"].value[0]
    missed, assured, covered = np.zeros((len(TARGETS), 2)), np.zeros(len(TARGETS)), 0
    for seed in range(runs):
        tally = _tally(population.sample(seed)[0], seed)
        search = Search(tally.scores.rankings([0])[0], tally, tally.scores, OPTIONS)
        for index, target in enumerate(TARGETS):
            cuts = search.meeting(target), search.assuring(target)
            missed[index] += [cut is not None and _misses(target, cut, fresh) for cut in cuts]
            assured[index] += cuts[1] is not None
        found = evaluate(tally, ["cost"]).overall["cost"]
        covered += found.low[0] <= cost <= found.high[0]
    cells = (
        f"{met:.0%}; **{safe:.1%}** ({exists:.0%})"
        for (met, safe), exists in zip(missed / runs, assured / runs, strict=True)
    )
    return [setting, *cells, f"{covered / runs:.0%}"]
