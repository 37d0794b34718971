"""Events against scores, band by band or grade by grade, and whether the bands are in order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import Options
from reportgen.predictions import Array, Model, Predictions, Problem
from reportgen.report.records import Estimate, Metrics, Results
from reportgen.report.records.risk import Band, Inversion
from reportgen.stats.analyses.band_edges import edges_for
from reportgen.stats.analyses.operating_points import check_binary_scores
from reportgen.stats.arithmetic import amount
from reportgen.stats.uncertainty.class_intervals import uneven_size
from reportgen.stats.uncertainty.clusters import INDEPENDENT, Clusters, DesignEffect, for_clusters
from reportgen.stats.uncertainty.intervals import Interval, estimate, wilson
from reportgen.stats.uncertainty.significance import fisher_p, holm


@dataclass(frozen=True)
class _Counted:
    """One band's rows. Higher scores are riskier here, whatever the user's points."""

    label: str
    rows: int
    weight: float
    events: float = 0.0
    scores: tuple[float, float, float] = (math.nan, math.nan, math.nan)  # lowest, mean and highest
    even_rows: float = 0.0  # how many evenly weighted rows would tell as much of its rate
    effect: DesignEffect = INDEPENDENT

    @property
    def rate(self) -> float:
        return min(self.events / self.weight, 1)

    @property
    def mean_score(self) -> float:
        return self.scores[1]

    def size(self, confidence: float) -> float:
        return self.even_rows / self.effect.widening(confidence)


def _counted(label: str, places: Array, rows: Predictions, clusters: Clusters | None) -> _Counted:
    assert rows.scores is not None
    scores, happened = rows.scores[0].take(places), rows.truth.take(places) == 1
    weights = np.ones(len(places)) if rows.weights is None else rows.weights.take(places)
    of_events, of_others = weights[happened], weights[~happened]
    events, others = float(of_events.sum()), float(of_others.sum())
    if not events + others:
        return _Counted(label, len(places), 0.0)
    weighed = scores if rows.weights is None else scores[weights > 0]
    lowest, highest = float(weighed.min()), float(weighed.max())
    mean = float(np.clip(scores @ weights / (events + others), lowest, highest))
    even_rows = uneven_size(*np.array([events, others, of_events @ of_events, of_others @ of_others]))
    effect = clusters.effect_among(places, happened - events / (events + others)) if clusters else INDEPENDENT
    return _Counted(label, len(places), events + others, events, (lowest, mean, highest), float(even_rows), effect)


def _count_bands(model: Model, codes: Array, labels: Sequence[str]) -> list[_Counted]:
    clusters = None if model.clusters is None else Clusters(model.clustered_rows)
    order = np.argsort(codes.astype(np.min_scalar_type(len(labels))), kind="stable")  # narrow integers sort fastest
    parts = np.split(order, np.cumsum(np.bincount(codes, minlength=len(labels)))[:-1])
    return [_counted(label, places, model.rows, clusters) for label, places in zip(labels, parts, strict=True)]


def _jeffreys_p(band: _Counted, confidence: float) -> float:
    from scipy.special import betainc  # slow to import

    size = band.size(confidence)
    return float(betainc(band.rate * size + 0.5, (1 - band.rate) * size + 0.5, band.mean_score))


def _metrics(band: _Counted, model: Model, confidence: float) -> Metrics:
    names = ["prevalence", "oe_ratio"] if model.problem.probabilities else ["prevalence"]
    if not band.weight:
        return dict.fromkeys(names, Estimate(undefined="No row is in this band."))
    rate = Interval(*wilson(band.rate, band.size(confidence), confidence), "wilson")
    rate = rate if model.clusters is None else for_clusters(rate)
    metrics = {"prevalence": estimate(band.rate, rate)}
    if model.problem.probabilities and band.mean_score < 1e-100:
        metrics["oe_ratio"] = Estimate(undefined="The probabilities are all 0, so no event is expected.")
    elif model.problem.probabilities:
        ratio = Interval(rate.low / band.mean_score, rate.high / band.mean_score, rate.method)
        metrics["oe_ratio"] = estimate(band.rate / band.mean_score, ratio)
    return metrics


def _in_users_units(low: float | None, high: float | None, problem: Problem) -> tuple[float | None, float | None]:
    if not problem.lower_is_positive:
        return low, high
    return None if high is None else 0 - high, None if low is None else 0 - low


def _band(band: _Counted, model: Model, confidence: float) -> Band:
    problem = model.problem
    record = Band(
        label=band.label,
        rows=band.rows,
        support=amount(band.weight),
        events=amount(band.events),
        metrics=_metrics(band, model, confidence),
    )
    if not band.weight:
        return record
    lowest, mean, highest = band.scores
    figures = {
        "score_range": _in_users_units(lowest, highest, problem),
        "mean_score": 0 - mean if problem.lower_is_positive else mean,
    }
    if problem.probabilities:
        figures |= {"expected_events": mean * band.weight, "p_value": _jeffreys_p(band, confidence)}
    return record.model_copy(update=figures)


def _with_cumulative_shares(bands: list[Band]) -> list[Band]:
    from_riskiest = np.cumsum([[band.support, band.events] for band in reversed(bands)], axis=0)[::-1].tolist()
    all_rows, all_events = from_riskiest[0]
    shares = (
        {"cumulative_rows": rows / all_rows, "cumulative_events": events / all_events if all_events else None}
        for rows, events in from_riskiest
    )
    return [band.model_copy(update=update) for band, update in zip(bands, shares, strict=True)]


def _inversions(bands: Sequence[_Counted], confidence: float) -> list[Inversion]:
    """Fisher's test of every pair, not only of neighbours: a slow decline shows only between distant bands."""
    filled = [band for band in bands if band.weight]
    pairs = [(safer, riskier) for safer, riskier in combinations(filled, 2) if safer.mean_score < riskier.mean_score]
    reversed_pairs = [(safer, riskier) for safer, riskier in pairs if safer.rate > riskier.rate]

    def counts(band: _Counted) -> tuple[int, int]:
        size = max(round(band.size(confidence)), 1)
        return round(band.rate * size), size

    p_values = holm([fisher_p(*counts(safer), *counts(riskier)) for safer, riskier in reversed_pairs], len(pairs))
    found = [
        Inversion(safer=safer.label, riskier=riskier.label, p_value=p)
        for (safer, riskier), p in zip(reversed_pairs, p_values, strict=True)
        if p < 1 - confidence
    ]
    return sorted(found, key=lambda inversion: inversion.p_value)


def _by_grade(model: Model, confidence: float) -> tuple[list[Band], list[Inversion]]:
    index, grouping = next(each for each in enumerate(model.problem.groupings) if each[1].kind == "grade")
    every_grade = _count_bands(model, model.rows.groups[index], grouping.labels)
    counted = [(code, band) for code, band in enumerate(every_grade) if band.weight]
    graded = sorted((band for code, band in counted if code not in grouping.unknown), key=lambda band: band.mean_score)
    ungraded = [_band(band, model, confidence) for code, band in counted if code in grouping.unknown]
    bands = _with_cumulative_shares([_band(band, model, confidence) for band in graded]) if graded else []
    return bands + [band.model_copy(update={"unknown": True}) for band in ungraded], _inversions(graded, confidence)


def _by_score(model: Model, edges: Array, confidence: float) -> tuple[list[Band], list[Inversion]]:
    assert model.rows.scores is not None
    labels = [str(number) for number in range(1, len(edges) + 2)]
    counted = _count_bands(model, np.searchsorted(edges, model.rows.scores[0], "right"), labels)
    bands = [
        _band(band, model, confidence).model_copy(update={"edges": _in_users_units(low, high, model.problem)})
        for band, (low, high) in zip(counted, pairwise([None, *edges.tolist(), None]), strict=True)
    ]
    return _with_cumulative_shares(bands), _inversions(counted, confidence)


def with_bands(results: Results, model: Model, options: Options, reference: Model | None = None) -> Results:
    if not (options.grade or options.bands):
        return results
    option = "--grade" if options.grade else "--bands"
    check_binary_scores(option, model.problem)
    if not len(model.rows):
        raise ReportError(f"{option} counts events, so it needs the truth. Drop it, or name a column with --truth.")
    if options.grade:
        bands, inversions = _by_grade(model, options.confidence)
    else:
        bands, inversions = _by_score(model, edges_for(model, reference, options), options.confidence)
    return results.model_copy(update={"bands": bands, "band_inversions": inversions})
