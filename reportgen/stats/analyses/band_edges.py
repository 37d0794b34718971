"""Where the scores are cut into bands. An edge belongs to the riskier band, as a threshold does."""

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Predictions, Problem
from reportgen.stats.tally.ranking import sorted_scores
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


def _scored(model: Model) -> list[Predictions]:
    return [rows for rows in (model.rows, model.unlabelled) if rows is not None and len(rows)]


def edges_for(model: Model, reference: Model | None, options: StatisticsOptions) -> Array:
    assert model.rows.scores is not None
    if options.band_count is None:
        return _given_edges(options.bands, model.rows.scores[0], model.problem)
    parts = [model.rows] if reference is None else _scored(reference)
    scores = np.concatenate([part.scores[0] for part in parts if part.scores is not None])
    weights = [part.weights for part in parts if part.weights is not None]
    return quantile_edges(scores, np.concatenate(weights) if weights else None, options.band_count)
