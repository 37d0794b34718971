"""Point values of the label metrics, per class and averaged, for counts and for draws."""

from collections.abc import Iterable

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array
from reportgen.stats.metrics import label_metrics  # noqa: F401  (registers the metrics)
from reportgen.stats.metrics.catalog import Metric, metrics_of
from reportgen.stats.tally.outcomes import Table
from reportgen.stats.uncertainty.intervals import ratio

Figures = dict[str, Array]

# With one label per row, the other micro averages only restate the number of classes.
_MICRO = {"precision", "recall", "f1", "fbeta", "jaccard"}
# With several, only these describe whole rows.
_WHOLE_ROWS = {"accuracy", "error_rate", "hamming_loss"}


def value_of(entry: Metric, table: Table, options: StatisticsOptions) -> Array:
    result = entry.compute(table, options)
    return ratio(*result) if entry.proportion else result


def per_class(table: Table, options: StatisticsOptions) -> Figures:
    """Every label metric for each class against the rest."""
    apart = table.two_by_two()
    return {
        entry.name: value_of(entry, table if entry.source == "class" else apart, options)
        for entry in metrics_of("class", "table")
    }


def occurring(table: Table) -> Array:
    """The classes that averages run over, as in scikit-learn."""
    return (table.tp + table.fp + table.fn > 0) | table.multilabel


def summary(table: Table, options: StatisticsOptions, occurs: Array | None = None) -> Figures:
    """The figures that describe all classes together."""
    figures: Figures = {}
    shares = {"macro": occurring(table) if occurs is None else occurs, "weighted": table.tp + table.fn}
    pooled = table.pooled()
    for entry in metrics_of("class", "table"):
        if entry.source == "table" and (not table.multilabel or entry.name in _WHOLE_ROWS):
            figures[entry.name] = value_of(entry, table, options)
            continue
        members = value_of(entry, table if entry.source == "class" else table.two_by_two(), options)
        if entry.bounds[1] is not None:
            # An undefined member counts as the worst score, so that skipping a class never flatters.
            members = np.nan_to_num(members, nan=float(entry.info.get("better") == "lower"))
        for average, share in shares.items():
            total = np.where(share > 0, members * share, 0).sum(axis=-1)
            figures[f"{entry.name}_{average}"] = ratio(total, share.sum(axis=-1))
        if entry.name in _MICRO or (table.multilabel and entry.source == "class"):
            figures[f"{entry.name}_micro"] = value_of(entry, pooled, options)[..., 0]
    return figures


def stacked(batches: Iterable[Figures]) -> Figures:
    parts = list(batches)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
