"""An intercept and a slope, or a temperature, each judged on rows that did not fit it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analyses.recalibration import Recalibration
from reportgen.records import Metrics
from reportgen.rows import Array, Problem, Rows, concatenate
from reportgen.settings import Options
from reportgen.stats.arithmetic import from_log_odds, log_odds, quietly, ratio_or, times
from reportgen.stats.calibration_fits import fit_calibration
from reportgen.stats.evaluation import evaluate
from reportgen.stats.samples import EPSILON, Sample, ThinnedSample, even_draws, sample_of, thinned
from reportgen.stats.tally import tally_rows

_FOLDS = 5
_MOST_SCORES, _LEAST_ROWS = 1 << 19, 2_000  # two parameters need no more
_JUDGED = ("log_loss", "brier", "ece", "oe_ratio")


def _scores(rows: Rows) -> Array:
    assert rows.scores is not None
    return rows.scores


def _most_rows(rows: Rows) -> int:
    return max(_MOST_SCORES // len(_scores(rows)), _LEAST_ROWS)


def kept_rows(rows: Rows, problem: Problem) -> Sample | ThinnedSample:
    """The tally holds the same arrays, so they take no more room. Where it bins them, a sample is kept."""
    return replace(thinned(sample_of(rows)), most=_most_rows(rows)) if problem.binned else sample_of(rows)


def _even_sample(sample: Sample, shares: Array) -> Rows:
    """`shares` of each class's rows, weighted so that they stand for all."""
    kept, start = [], 0
    for block in sample.blocks:
        draws = even_draws(np.arange(start, start + len(block)))
        kept.append(block.take(np.flatnonzero(draws < shares[block.truth])))
        start += len(block)
    rows = concatenate(kept)
    if rows.clusters is not None:  # some may have lost all their rows
        rows = replace(rows, clusters=np.unique(rows.clusters, return_inverse=True)[1])
    return rows if np.ptp(shares) == 0 else replace(rows, weights=times(1 / shares[rows.truth], rows.weights))


def _rows_to_fit(sample: Sample, problem: Problem) -> Rows:
    counts = sum(np.bincount(block.truth, minlength=len(problem.classes)) for block in sample.blocks)
    if problem.task == "binary":  # a rare class keeps all its rows
        shares = ratio_or(_MOST_SCORES / 4, counts, 1)
    else:
        shares = np.full(len(problem.classes), _most_rows(sample.blocks[0]) / len(sample))
    return problem.as_deployed(_even_sample(sample, np.minimum(shares, 1)))


def _folds(rows: Rows) -> Array:
    """Rows, or whole clusters, dealt out in the order of their scores, so that the file's order has no say."""
    top = _scores(rows).max(axis=0)
    if rows.clusters is None:
        units, order = np.arange(len(rows)), np.lexsort((rows.weights_or_ones, rows.truth, top))
    else:
        units = rows.clusters
        order = np.lexsort((np.bincount(units, rows.truth), np.bincount(units, top).round(9)))
    return np.asarray(np.argsort(order)[units] % _FOLDS)


def _line(rows: Rows, problem: Problem) -> Array:
    """The intercept and the slope. Of a lone top score, the event is that it was right."""
    if problem.task != "binary":
        rows = replace(rows, truth=(rows.truth == rows.predicted).view(np.uint8))
    return np.asarray(fit_calibration(sample_of(rows).rankings([0]))[1].coefficients[:, 0])


def _logits(rows: Rows) -> Array:
    return np.asarray(np.log(np.maximum(_scores(rows), EPSILON)))


def _softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def _sharpness(rows: Rows) -> Array:
    """One over the temperature, by Newton's method. The loss is convex in it; short steps keep it above 0."""
    logits, sharpness = _logits(rows), 1.0
    given = logits[rows.truth, np.arange(len(rows))]
    for _ in range(30):
        weighted = _softmax(sharpness * logits) * logits
        mean = weighted.sum(axis=0)
        slope, curvature = (
            times(each, rows.weights).sum() for each in (mean - given, (weighted * logits).sum(axis=0) - mean**2)
        )
        step = np.clip(-slope / curvature, -sharpness / 3, sharpness / 2)
        sharpness += step
        if abs(step) < 1e-7 * sharpness:
            return np.array([sharpness])
    return np.array([np.nan])


def _fit(rows: Rows, problem: Problem) -> Array:
    return _line(rows, problem) if len(_scores(rows)) == 1 else _sharpness(rows)


def _rescaled(rows: Rows, fit: Array) -> Array:
    if len(_scores(rows)) == 1:
        return from_log_odds(fit[0] + fit[1] * log_odds(_scores(rows)))
    return _softmax(fit[0] * _logits(rows))


def _figures(rows: Rows, problem: Problem, options: Options) -> Metrics:
    problem = replace(problem, binned=False, weighted=rows.weights is not None, metrics=())
    (metrics,) = evaluate(tally_rows(rows, problem, options), _JUDGED).metrics()
    return {name: metrics[name] for name in _JUDGED if name in metrics}


def _still_off(rows: Rows, problem: Problem, off: Sequence[str], options: Options) -> list[str]:
    """A temperature moves every class alike, so it cannot mend one that the model favours."""
    if len(_scores(rows)) == 1:
        return []
    observed = np.bincount(rows.truth, rows.weights, len(problem.classes))
    errors = np.abs(ratio_or(observed, _scores(rows) @ rows.weights_or_ones, 1) - 1)
    return [label for label in off if errors[problem.classes.index(label)] > options.limits.oe_error]


@quietly()
def recalibration(
    kept: Sample | ThinnedSample, problem: Problem, off: Sequence[str], options: Options
) -> Recalibration | None:
    """None where some fit does not exist, or would turn the ranking round."""
    sample = kept.sample if isinstance(kept, ThinnedSample) else kept
    rows = _rows_to_fit(sample, problem)
    folds, whole, scores = _folds(rows), _fit(rows, problem), np.empty_like(_scores(rows))
    if folds.max() == 0 or not whole[-1] > 0:
        return None
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        fit = _fit(rows.take(np.flatnonzero(folds != fold)), problem)
        scores[:, held_out] = _rescaled(rows.take(held_out), fit)
    if np.isnan(scores).any():
        return None
    parameters = {"intercept": whole[0], "slope": whole[1]} if len(whole) == 2 else {"temperature": 1 / whole[0]}
    rescaled = replace(rows, scores=scores)
    before, after = (_figures(each, problem, options) for each in (rows, rescaled))
    still_off = _still_off(rescaled, problem, off, options)
    return Recalibration(**parameters, still_off=still_off, rows=len(rows), before=before, metrics=after)
