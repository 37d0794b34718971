"""Label metrics with their intervals, and the trivial model's figure beside each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.report.records import Counts, Estimate, Metrics, split_average
from reportgen.stats.metrics.catalog import METRICS, Metric, metrics_of
from reportgen.stats.metrics.label_figures import Figures, occurring, per_class, stacked, summary, value_of
from reportgen.stats.tally.outcomes import Outcomes, Table, Tabulator, binary_table, dirichlet_cells
from reportgen.stats.uncertainty.intervals import estimate, finite, kish, percentiles, ratio, wilson
from reportgen.wording import counted, quote

Limits = tuple[Any, Any, str]  # low, high, method
_DRAWS = 4000


@dataclass(frozen=True)
class Counted:
    """A table of weights, and the same table of squared weights."""

    weight: Table
    square: Table

    def draws(self, count: int, random: np.random.Generator, classes: slice = slice(None)) -> Table:
        """Dirichlet(counts + 1/2) draws of each class's own two-by-two table."""
        weight, square = (
            np.stack(table.cells, axis=-1)[classes][:, [[0, 2], [1, 3]]] for table in (self.weight, self.square)
        )
        drawn = dirichlet_cells(weight, square, 0.5, count, random)
        tp, fn, fp, tn = (drawn[..., row, cell] for row in (0, 1) for cell in (0, 1))
        return Table(tp, fp, fn, tn, tp + tn, tp + fp + fn + tn)

    def two_by_two(self) -> "Counted":
        return Counted(self.weight.two_by_two(), self.square.two_by_two())


def counted_tables(outcomes: Outcomes) -> Counted:
    tabulate = Tabulator(outcomes.labels[0], outcomes.labels[1], outcomes.classes)
    return Counted(tabulate(outcomes.weight), tabulate(outcomes.square))


def amount(value: float) -> int | float:
    return int(value) if value == int(value) and abs(value) < 2**53 else float(value)


def counts_of(table: Table, index: int) -> Counts:
    tp, fp, fn, tn = (amount(cell[index]) for cell in table.cells)
    return Counts(tp=tp, fp=fp, fn=fn, tn=tn)


def trivial_table(outcomes: Outcomes, table: Table) -> Table:
    """What always giving the commonest answer gets."""
    truth, support = outcomes.labels[0], table.tp + table.fn
    answer = (support > table.total / 2)[:, None] if table.multilabel else support.argmax()
    return Tabulator(truth, np.broadcast_to(answer, truth.shape), outcomes.classes)(outcomes.weight)


def proportion_of(entry: Metric, tables: Counted, options: StatisticsOptions) -> tuple[Array, Array]:
    """A proportion and the effective number of rows beneath it."""
    hits, trials = entry.compute(tables.weight, options)
    return ratio(hits, trials), kish(trials, entry.compute(tables.square, options)[1])


def _wilson_limits(entry: Metric, tables: Counted, options: StatisticsOptions) -> Limits | None:
    if entry.limits_from:
        name, mapped = entry.limits_from
        low, high = wilson(*proportion_of(METRICS[name], tables, options), options.confidence)
        return mapped(low), mapped(high), f"wilson-{name}"
    if entry.proportion:
        return *wilson(*proportion_of(entry, tables, options), options.confidence), "wilson"
    return None


def class_estimates(
    tables: Counted, labels: tuple[str, ...], options: StatisticsOptions, trivial: Table | None = None
) -> list[Metrics]:
    values = per_class(tables.weight, options)
    trivials = per_class(trivial, options) if trivial else {}
    apart = tables.two_by_two()
    entries = metrics_of("class", "table")
    limits = {e.name: _wilson_limits(e, tables if e.source == "class" else apart, options) for e in entries}
    limits |= _dirichlet_limits([e for e in entries if limits[e.name] is None], tables, options)
    results: list[Metrics] = [{} for _ in labels]
    support = tables.weight.tp + tables.weight.fn
    for entry in entries:
        low, high, method = limits[entry.name] or (None, None, "")
        columns: tuple[Any, ...] = (
            values[entry.name],
            low,
            high,
            trivials.get(entry.name, np.full(len(labels), np.nan)),
        )
        for index, (value, *ends, base) in enumerate(np.stack(columns, axis=-1).tolist()):
            if math.isnan(value):
                belong = counted(support[index], "row belongs", "rows belong")
                reason = entry.undefined.format(label=quote(labels[index]), support=belong)
                results[index][entry.name] = Estimate(undefined=reason, trivial=finite(base))
            else:
                results[index][entry.name] = estimate(value, ends[0], ends[1], method, trivial=base)
    return results


def _dirichlet_limits(entries: list[Metric], tables: Counted, options: StatisticsOptions) -> dict[str, Limits]:
    random = np.random.default_rng(options.seed)
    classes = len(tables.weight.tp)
    draws = int(np.clip(400_000 // classes, 400, _DRAWS))
    batches = []
    for start in range(0, classes, 250):
        drawn = tables.draws(draws, random, slice(start, start + 250))
        views = {"class": drawn, "table": drawn.two_by_two()}
        ends = {e.name: percentiles(value_of(e, views[e.source], options), options.confidence) for e in entries}
        batches.append({name: np.stack(pair, axis=-1) for name, pair in ends.items()})
    return {name: (pairs[:, 0], pairs[:, 1], "dirichlet") for name, pairs in stacked(batches).items()}


def label_estimates(outcomes: Outcomes, problem: Problem, options: StatisticsOptions) -> tuple[Metrics, list[Metrics]]:
    """The overall metrics, and each class's."""
    tables = counted_tables(outcomes)
    trivial = trivial_table(outcomes, tables.weight)
    classes = class_estimates(tables, problem.classes, options, trivial)
    tabulate = Tabulator(outcomes.labels[0], outcomes.labels[1], outcomes.classes)
    occurs = occurring(tabulate(outcomes.rows))  # a row of no weight still names its class
    values, trivials = summary(tables.weight, options, occurs), summary(trivial, options)
    random = np.random.default_rng(options.seed)
    if problem.task == "binary":
        cells = (cell[:, 1] for cell in tables.draws(_DRAWS, random).cells)
        draws, method = summary(binary_table(*cells), options, occurs), "dirichlet"
    else:
        draws = stacked(summary(tabulate(amounts), options) for amounts in outcomes.resamples(random))
        draws, method = recentred(draws, values), "multinomial"

    overall: Metrics = dict(classes[1]) if problem.task == "binary" else {}
    for name, value in values.items():
        if name in overall:
            continue
        entry = METRICS[split_average(name)[0]]
        if np.isnan(value):
            reason = entry.undefined if name == entry.name else "It is undefined for a class that it averages."
            overall[name] = Estimate(undefined=reason, trivial=finite(trivials[name]))
            continue
        if exact := _exact_limits(name, entry, tables, options):
            low, high, how = exact
        else:
            (low, high), how = np.clip(percentiles(draws[name], options.confidence), *entry.bounds), method
        flat = high - low < 1e-12 and entry.info.get("better") != "neither"
        if flat or (how == "multinomial" and name.endswith(("_macro", "balanced_accuracy"))):
            # Resampling never finds a fault in a class that shows none, yet the data leave room for some.
            margins = _class_margins(name, classes, occurs)
            below, above = margins.mean(axis=0) if flat else np.hypot.reduce(margins) / len(margins)
            low, high = np.clip([np.minimum(low, value - below), np.maximum(high, value + above)], *entry.bounds)
            how = "mean-of-limits" if flat else how
        overall[name] = estimate(value, low, high, how, trivial=trivials[name])
    return overall, classes


def recentred(draws: Figures, values: Figures) -> Figures:
    """Resampling drags averages over small classes down; keep its spread and not its bias."""
    return {
        name: drawn + (values[name] - ratio(np.nansum(drawn, axis=0), (~np.isnan(drawn)).sum(axis=0)))
        for name, drawn in draws.items()
    }


def _exact_limits(name: str, entry: Metric, tables: Counted, options: StatisticsOptions) -> Limits | None:
    """Wilson's limits for the summaries that are a proportion of rows, or a function of one."""
    if tables.weight.multilabel and name not in ("accuracy", "error_rate"):
        return None
    if name == entry.name:
        return _wilson_limits(entry, tables, options)
    if name.endswith("_micro") or name == "recall_weighted":
        right = np.array(wilson(*proportion_of(METRICS["accuracy"], tables, options), options.confidence))
        low, high = value_of(entry, Table(right, 1 - right, 1 - right, right, right, np.ones(2)), options)
        return low, high, "wilson"
    return None


def _class_margins(name: str, classes: list[Metrics], occurs: Array) -> Array:
    """How far each class's own interval reaches below and above its value."""
    base = "recall" if name == "balanced_accuracy" else split_average(name)[0]
    members = (metrics[base] for metrics, counts in zip(classes, occurs, strict=True) if counts)
    ends = np.array([[m.low, m.value, m.high] for m in members if m.low is not None], dtype=float)
    return np.diff(ends) if len(ends) else np.full((1, 2), np.nan)
