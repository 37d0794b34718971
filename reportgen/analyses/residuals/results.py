"""Facts about the errors from every row that is kept, and charts from an even sample of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.analyses.residuals import (
    AlongPredictions,
    Density,
    ErrorHistogram,
    Extremes,
    LargestErrors,
    PreviousValue,
    Residuals,
    Target,
)
from reportgen.rows import Array, Rows, concatenate
from reportgen.stats.arithmetic import quietly
from reportgen.stats.contrast import mean_of_differences
from reportgen.stats.evaluation import evaluate
from reportgen.stats.histograms import AXIS_QUANTILES, bins_of, is_skewed, shares_of
from reportgen.stats.influence import row_units
from reportgen.stats.moments import quantiles
from reportgen.stats.number_metrics import absolute_errors, errors_of
from reportgen.stats.samples import Column, Sample, even_draws, sample_of
from reportgen.stats.tally import Tally, tally_rows

_LARGEST, _EXTREME = 0.01, 0.05  # shares of the rows
_LEAST_DATES = 20
_DRAWN_ROWS = 100_000
_CELLS, _BINS = 40, 30
_MOST_BANDS, _ROWS_IN_A_BAND = 20, 40


def _where(sample: Sample, is_chosen: Column) -> Rows:
    """Rows that have no weight are left out."""
    found = []
    for piece in sample.pieces():
        chosen, weights = is_chosen(piece), piece.rows.weights
        found.append(piece.rows.take(np.flatnonzero(chosen if weights is None else chosen & (weights > 0))))
    return concatenate(found)


def _loss_of_the_others(sample: Sample, is_chosen: Column, loss: Callable[[Array], Array]) -> tuple[float, float]:
    """Their mean loss, and their share of the weight."""
    (share,) = sample.means(lambda piece: ~is_chosen(piece))
    (part,) = sample.means(lambda piece: loss(errors_of(piece.rows)) * ~is_chosen(piece))
    return part / share, share


def _target(tally: Tally, sample: Sample) -> Target:
    assert tally.target is not None
    target, (median,) = tally.target, tally.median_truth
    (share,) = sample.means(lambda piece: piece.rows.truth == median)
    return Target(
        lowest=target.lowest[0], highest=target.highest[0], mean=target.mean[0], median=median, share_at_median=share
    )


def _largest(tally: Tally, sample: Sample) -> LargestErrors | None:
    (edge,) = sample.quantiles(lambda piece: absolute_errors(piece.rows), np.array([[1 - _LARGEST]]))[0]

    def is_large(piece: Sample) -> Array:
        return absolute_errors(piece.rows) > edge

    if not (rows := len(_where(sample, is_large))):
        return None
    of_others, share_of_others = _loss_of_the_others(sample, is_large, np.square)
    of_all = tally.sums["rmse"].item() / tally.weight.item()  # a sample may lack the very largest, but this has them
    return LargestErrors(
        rows=round(rows * tally.rows_per_kept_row[0]),
        share=max(1 - share_of_others * of_others / of_all, 0),
        rmse_of_others=np.sqrt(of_others),
    )


def _extremes(tally: Tally, sample: Sample, label: Literal["highest", "lowest"], edge: float) -> Iterator[Extremes]:
    def is_extreme(piece: Sample) -> Array:
        return piece.rows.truth > edge if label == "highest" else piece.rows.truth < edge

    if len(rows := _where(sample, is_extreme)):
        assert rows.predicted is not None
        yield Extremes(
            label=label,
            rows=round(len(rows) * tally.rows_per_kept_row[0]),
            truth=np.average(rows.truth, weights=rows.weights),
            predicted=np.average(rows.predicted, weights=rows.weights),
            mae=np.average(absolute_errors(rows), weights=rows.weights),
            mae_of_others=_loss_of_the_others(sample, is_extreme, np.abs)[0],
        )


def _previous_value(sample: Sample, confidence: float) -> PreviousValue | None:
    """Only where each date has one row, so that the rows are one series."""
    if sample.blocks[0].column("time") is None:
        return None
    dates = np.concatenate([rows.column("time") for rows in sample.blocks])
    order = np.argsort(dates)[: np.count_nonzero(~np.isnan(dates))]
    if len(order) < _LEAST_DATES or not np.diff(dates[order]).all():
        return None
    rows = sample.rows.take(order[1:])
    if rows.weights is not None and not rows.weights.any():
        return None
    repeating = np.abs(np.diff(sample.rows.truth[order]))
    difference = mean_of_differences(absolute_errors(rows) - repeating, row_units(sample_of(rows)), confidence)
    errors = errors_of(rows) - errors_of(rows).mean()
    return PreviousValue(
        rows=len(rows),
        mae=np.average(repeating, weights=rows.weights),
        difference=difference,
        autocorrelation=errors[1:] @ errors[:-1] / (errors @ errors) if errors.any() else None,
    )


def _drawn(sample: Sample) -> Rows:
    """An even sample of the rows that have weight."""
    counts = (len(rows) if rows.weights is None else np.count_nonzero(rows.weights) for rows in sample.blocks)
    share = _DRAWN_ROWS / sum(counts)
    return _where(sample, lambda piece: even_draws(piece.start + np.arange(len(piece))) < share)


def _span(values: Array, weights: Array | None) -> tuple[float, float, float]:
    """An axis's start, the median and its end."""
    low, median, high = quantiles(values.copy(), weights, AXIS_QUANTILES)
    room = 0 if high - low > 1e-13 * abs(median) else abs(median) / 2 or 1
    return low - room, median, high + room


def _density(rows: Rows, predicted: Array) -> Density:
    spans = np.array([_span(values, rows.weights) for values in (rows.truth, predicted)])
    low, median, high = spans[:, 0].min(), spans[0, 1], spans[:, 2].max()
    logarithmic = bool(low > 0 and is_skewed(median, high))
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, _CELLS + 1)
    shares = shares_of(bins_of(predicted, edges) * _CELLS + bins_of(rows.truth, edges), rows.weights, _CELLS**2)
    across, up = np.divmod(np.flatnonzero(shares), _CELLS)
    return Density(
        edges=edges.tolist(),
        logarithmic=logarithmic,
        predicted=across.tolist(),
        truth=up.tolist(),
        shares=shares[shares > 0].tolist(),
    )


def _histogram(rows: Rows) -> ErrorHistogram:
    errors = errors_of(rows)
    low, _, high = _span(errors, rows.weights)
    edges = np.linspace(low, high, _BINS + 1)
    if not (errors % 1).any():  # bins of unequally many whole numbers would make a comb
        width = np.ceil((high - low + 1) / _BINS)
        edges = np.floor(low) - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    return ErrorHistogram(
        edges=edges.tolist(), shares=shares_of(bins_of(errors, edges), rows.weights, len(edges) - 1).tolist()
    )


def _along(rows: Rows, predicted: Array, tally: Tally) -> AlongPredictions:
    wanted = int(np.clip(len(rows) // _ROWS_IN_A_BAND, 2, _MOST_BANDS))
    edges = quantiles(predicted.copy(), rows.weights, np.arange(1, wanted) / wanted)
    used, codes = np.unique(np.searchsorted(edges, predicted), return_inverse=True)
    bands = tally_rows(rows, replace(tally.problem, binned=False), tally.options, codes, len(used))
    assert bands.target is not None and bands.sample is not None
    bias, truth = evaluate(bands, only=["bias"]).overall["bias"], bands.target.mean
    in_order, deciles = bands.sample.narrowed(slice(0, bands.count)), np.tile([0.1, 0.9], (bands.count, 1))
    first, last = in_order.quantiles(lambda piece: errors_of(piece.rows), deciles).tolist()
    low, high = ([None if np.isnan(end) else end for end in ends.tolist()] for ends in (bias.low, bias.high))
    return AlongPredictions(
        predicted=(truth + bias.value).tolist(),
        truth=truth.tolist(),
        bias=bias.value.tolist(),
        low=low,
        high=high,
        first_decile=first,
        last_decile=last,
    )


@quietly()
def residuals_of(tally: Tally) -> Residuals:
    sample = tally.sample
    assert sample is not None
    low, high = sample.quantiles(lambda piece: piece.rows.truth, np.array([[_EXTREME, 1 - _EXTREME]]))[:, 0]
    drawn = _drawn(sample)
    assert drawn.predicted is not None
    return Residuals(
        target=_target(tally, sample),
        largest=_largest(tally, sample),
        extremes=[*_extremes(tally, sample, "highest", high), *_extremes(tally, sample, "lowest", low)],
        previous_value=_previous_value(sample, tally.options.confidence),
        rows_drawn=len(drawn),
        density=_density(drawn, drawn.predicted),
        errors=_histogram(drawn),
        along=_along(drawn, drawn.predicted, tally),
    )
