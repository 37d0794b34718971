"""Events against scores, band by band or grade by grade, and whether the bands are in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from reportgen.analyses.bands import Band, Inversion
from reportgen.errors import ReportError
from reportgen.records import Estimate, Metrics
from reportgen.rows import Array, Predictions, Problem
from reportgen.settings import Options
from reportgen.stats.arithmetic import amount, ratio, times
from reportgen.stats.intervals import Interval, estimate, for_clusters, wilson
from reportgen.stats.parts import Rates
from reportgen.stats.ranking import sorted_scores
from reportgen.stats.significance import fisher_p, holm
from reportgen.wording import plain, shortest_cut, significant


def quantile_edges(scores: Array, weights: Array | None, count: int) -> Array:
    """Edges for bands of nearly equal weight. Tied scores stay together, so there may be fewer bands."""
    ordered = sorted_scores(scores.copy(), weights)
    shares = np.arange(1, count) / count
    # Each quantile lies within a tie, and moves to whichever end of it is nearer.
    ties = ordered.quantiles(shares)
    starts, ends = (np.searchsorted(ordered.scores, ties, side) for side in ("left", "right"))
    too_many, too_few = (np.abs(ordered.from_index(places) / ordered.total - shares) for places in (starts, ends))
    places = np.unique(np.where(too_many <= too_few + 1e-12, starts, ends))
    places = places[(places > 0) & (places < len(ordered.scores))]
    return np.array(list(map(shortest_cut, ordered.scores[places], ordered.scores[places - 1])))


def _given_edges(given: tuple[float, ...], scores: Array, problem: Problem) -> Array:
    how = "Give a number of bands from 2 to 100, or edges in the scores' own units."
    if problem.probabilities and (outside := [edge for edge in given if not 0 < edge < 1]):
        raise ReportError(f"--bands has the edge {plain(outside[0])}, and the scores are probabilities. {how}")
    sign = -1 if problem.lower_is_positive else 1
    edges, lowest, highest = np.sort(sign * np.array(given)), scores.min(), scores.max()
    if not problem.probabilities and not ((edges > lowest) & (edges <= highest)).any():
        start, end = (significant(score) for score in sorted([sign * lowest, sign * highest]))
        raise ReportError(f"No edge of --bands divides the scores, which run from {start} to {end}. {how}")
    return edges


def edges_for(model: Predictions, reference: Predictions | None, options: Options) -> Array:
    assert model.rows.scores is not None
    if options.band_count is None:
        return _given_edges(options.bands, model.rows.scores[0], model.problem)
    rows = model.rows if reference is None else reference.every_row
    assert rows.scores is not None
    return quantile_edges(rows.scores[0], rows.weights, options.band_count)


@dataclass(frozen=True)
class _Counted:
    """One band's rows. Higher scores are riskier here, whatever the user's points."""

    label: str
    rows: int
    weight: float
    events: float
    scores: tuple[float, float, float]  # lowest, mean and highest
    size: float  # how many independent, evenly weighted rows would tell as much of its rate

    @property
    def rate(self) -> float:
        return min(self.events / self.weight, 1)

    @property
    def mean_score(self) -> float:
        return self.scores[1]


def _count_bands(model: Predictions, codes: Array, labels: Sequence[str], confidence: float) -> list[_Counted]:
    rows, count = model.clustered_rows, len(labels)
    assert rows.scores is not None
    rates, scores = Rates(rows, rows.truth == 1, codes, count), rows.scores[0]
    weighed = slice(None) if rows.weights is None else rows.weights > 0
    lowest, highest = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(lowest, codes[weighed], scores[weighed])
    np.maximum.at(highest, codes[weighed], scores[weighed])
    mean = np.clip(ratio(np.bincount(codes, times(scores, rows.weights), count), rates.totals.weight), lowest, highest)
    sizes = rates.even_rows / rates.effect.widening(confidence)
    figures = np.column_stack([rates.totals.rows, rates.totals.weight, rates.hits, lowest, mean, highest, sizes])
    return [
        _Counted(label, int(rows), weight, events, (low, middle, high), size)
        for label, (rows, weight, events, low, middle, high, size) in zip(labels, figures.tolist(), strict=True)
    ]


def _jeffreys_p(band: _Counted) -> float:
    from scipy.special import betainc  # slow to import

    size = band.size
    return float(betainc(band.rate * size + 0.5, (1 - band.rate) * size + 0.5, band.mean_score))


def _metrics(band: _Counted, model: Predictions, confidence: float) -> Metrics:
    names = ["prevalence", "oe_ratio"] if model.problem.probabilities else ["prevalence"]
    if not band.weight:
        return dict.fromkeys(names, Estimate(undefined="No row is in this band."))
    rate = Interval(*wilson(band.rate, band.size, confidence), "wilson")
    rate = rate if model.clusters is None else for_clusters(rate)
    metrics = {"prevalence": estimate(band.rate, rate)}
    if model.problem.probabilities and band.mean_score < 1e-100:
        metrics["oe_ratio"] = Estimate(undefined="The probabilities are all 0, so no event is expected.")
    elif model.problem.probabilities:
        limits = Interval(rate.low / band.mean_score, rate.high / band.mean_score, rate.method)
        metrics["oe_ratio"] = estimate(band.rate / band.mean_score, limits)
    return metrics


def _in_users_units(low: float | None, high: float | None, problem: Problem) -> tuple[float | None, float | None]:
    if not problem.lower_is_positive:
        return low, high
    return None if high is None else 0 - high, None if low is None else 0 - low


def _band(band: _Counted, model: Predictions, confidence: float) -> Band:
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
        "mean_score": problem.in_users_units(mean),
    }
    if problem.probabilities:
        figures |= {"expected_events": mean * band.weight, "p_value": _jeffreys_p(band)}
    return record.having(**figures)


def _with_cumulative_shares(bands: list[Band]) -> list[Band]:
    from_riskiest = np.cumsum([[band.support, band.events] for band in reversed(bands)], axis=0)[::-1].tolist()
    all_rows, all_events = from_riskiest[0]
    return [
        band.having(cumulative_rows=rows / all_rows, cumulative_events=events / all_events if all_events else None)
        for band, (rows, events) in zip(bands, from_riskiest, strict=True)
    ]


def _inversions(bands: Sequence[_Counted], confidence: float) -> list[Inversion]:
    """Fisher's test of every pair, not only of neighbours: a slow decline shows only between distant bands."""
    filled = [band for band in bands if band.weight]
    pairs = [(safer, riskier) for safer, riskier in combinations(filled, 2) if safer.mean_score < riskier.mean_score]
    reversed_pairs = [(safer, riskier) for safer, riskier in pairs if safer.rate > riskier.rate]

    def counts(band: _Counted) -> tuple[int, int]:
        size = max(round(band.size), 1)
        return round(band.rate * size), size

    p_values = holm([fisher_p(*counts(safer), *counts(riskier)) for safer, riskier in reversed_pairs], len(pairs))
    found = [
        Inversion(safer=safer.label, riskier=riskier.label, p_value=p)
        for (safer, riskier), p in zip(reversed_pairs, p_values, strict=True)
        if p < 1 - confidence
    ]
    return sorted(found, key=lambda inversion: inversion.p_value)


def _by_grade(model: Predictions, confidence: float) -> tuple[list[Band], list[Inversion]]:
    index, grouping = next(each for each in enumerate(model.problem.groupings) if each[1].kind == "grade")
    every_grade = _count_bands(model, model.rows.groups[index], grouping.labels, confidence)
    counted = [(code, band) for code, band in enumerate(every_grade) if band.weight]
    graded = sorted((band for code, band in counted if code not in grouping.unknown), key=lambda band: band.mean_score)
    ungraded = [_band(band, model, confidence) for code, band in counted if code in grouping.unknown]
    bands = _with_cumulative_shares([_band(band, model, confidence) for band in graded]) if graded else []
    return bands + [band.having(unknown=True) for band in ungraded], _inversions(graded, confidence)


def _by_score(model: Predictions, edges: Array, confidence: float) -> tuple[list[Band], list[Inversion]]:
    assert model.rows.scores is not None
    labels = [str(number) for number in range(1, len(edges) + 2)]
    counted = _count_bands(model, np.searchsorted(edges, model.rows.scores[0], "right"), labels, confidence)
    bands = [
        _band(band, model, confidence).having(edges=_in_users_units(low, high, model.problem))
        for band, (low, high) in zip(counted, pairwise([None, *edges.tolist(), None]), strict=True)
    ]
    return _with_cumulative_shares(bands), _inversions(counted, confidence)


def bands_of(
    model: Predictions, options: Options, reference: Predictions | None = None
) -> tuple[list[Band], list[Inversion]]:
    model, reference = model.as_deployed(), reference and reference.as_deployed()
    if options.grade:
        return _by_grade(model, options.confidence)
    return _by_score(model, edges_for(model, reference, options), options.confidence)
