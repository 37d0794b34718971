"""A baseline's probabilities beside the model's: its curves, and the paired difference in net benefit."""

import numpy as np

from reportgen.predictions import Pair
from reportgen.report.records import Difference, Results
from reportgen.report.records.risk import BaselineRisks
from reportgen.stats.metrics.score_figures import Moments
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters, for_clusters
from reportgen.stats.uncertainty.influence import Noise
from reportgen.stats.uncertainty.intervals import Interval, estimate
from reportgen.stats.uncertainty.significance import student_p


def _gain_over_baseline(risk: float, pair: Pair, clusters: Clusters | None, confidence: float) -> Difference:
    rows, theirs = pair.model.rows, pair.baseline.rows
    assert rows.scores is not None and theirs.scores is not None
    treated_more = (rows.scores[0] >= risk).astype(np.int8) - (theirs.scores[0] >= risk)
    gains = treated_more * np.where(rows.truth == 1, 1, -risk / (1 - risk))
    value = float(np.average(gains, weights=rows.weights))
    influence = (gains - value) / (len(rows) if rows.weights is None else rows.weights.sum())
    terms = influence if rows.weights is None else influence * rows.weights
    squares = terms**2
    moments = Moments(float(squares.sum()), fourth=float(squares @ squares))
    noise = Noise(moments, clusters.effect(influence) if clusters else INDEPENDENT)
    reach = noise.reach(confidence, moments.degrees)
    interval = Interval(value - reach, value + reach, "paired-influence")
    result = estimate(value, for_clusters(interval) if clusters else interval, standard_error=noise.error)
    return Difference(**vars(result), p_value=student_p(value, noise.error, min(moments.degrees, noise.effect.degrees)))


def baseline_risks(own: Results, other: Results, pair: Pair | None = None) -> BaselineRisks | None:
    """None unless both are binary models with probabilities. Without the rows, there are only the curves."""
    if own.curves.decision is None or other.curves.decision is None:
        return None
    curves = other.curves.model_copy(update={"sweep": None, "frontier": None, "histogram": None})
    if pair is None:
        return BaselineRisks(curves=curves)
    clusters = None if pair.model.clusters is None else Clusters(pair.model.clustered_rows)
    gains = {each.label: _gain_over_baseline(each.risk, pair, clusters, own.confidence) for each in own.net_benefit}
    return BaselineRisks(curves=curves, net_benefit=gains)
