"""Differences in label metrics between two models, from the joint table (truth, model, baseline)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Pair
from reportgen.stats.metrics.catalog import Metric, metrics_of
from reportgen.stats.metrics.label_figures import Figures, per_class, stacked, summary
from reportgen.stats.tally.outcomes import Outcomes, Table, Tabulator, added, count_outcomes, dirichlet_cells
from reportgen.stats.uncertainty.intervals import percentiles, ratio, z_value
from reportgen.stats.uncertainty.label_estimates import Counted, proportion_of, recentred
from reportgen.stats.uncertainty.significance import mcnemar_p, normal_p, tango


@dataclass(frozen=True)
class Uncertainty:
    low: float
    high: float
    method: str
    p_value: float | None = None
    standard_error: float | None = None


Uncertainties = dict[str, Uncertainty]


def baseline_labels(pair: Pair) -> Array:
    """The baseline's predictions in the model's numbering of the classes."""
    predicted = pair.baseline.rows.predicted
    assert predicted is not None
    return predicted[np.argsort(pair.translation)] if predicted.ndim == 2 else pair.translation[predicted]


@dataclass(frozen=True)
class _Joint:
    outcomes: Outcomes
    binary: bool
    options: StatisticsOptions

    @cached_property
    def tabulators(self) -> list[Tabulator]:
        truth, *models = self.outcomes.labels
        return [Tabulator(truth, predicted, self.outcomes.classes) for predicted in models]

    def tables(self, amounts: Array) -> tuple[Table, Table]:
        return self.tabulators[0](amounts), self.tabulators[1](amounts)

    def differences(self, tables: tuple[Table, Table]) -> Figures:
        own, other = (summary(table, self.options) for table in tables)
        overall = {name: own[name] - other[name] for name in own}
        if self.binary:
            overall |= {name: both[..., 1] for name, both in self.class_differences(tables).items()}
        return overall

    def class_differences(self, tables: tuple[Table, Table]) -> Figures:
        own, other = (per_class(table, self.options) for table in tables)
        return {name: own[name] - other[name] for name in own}

    def draws(self, random: np.random.Generator) -> Iterator[tuple[Table, Table]]:
        if not self.binary:
            yield from map(self.tables, self.outcomes.resamples(random))
            return
        weight, square = np.zeros((2, 8))
        weight[self.outcomes.keys], square[self.outcomes.keys] = self.outcomes.weight, self.outcomes.square
        # A quarter in each joint cell is the half that each model's own table gets.
        drawn = dirichlet_cells(weight.reshape(2, 4), square.reshape(2, 4), 0.25, 4000, random).reshape(-1, 8)
        truth, own, other = np.unravel_index(np.arange(8), (2, 2, 2))
        yield Tabulator(truth, own, 2)(drawn), Tabulator(truth, other, 2)(drawn)

    def swaps(self, random: np.random.Generator) -> Iterator[tuple[Table, Table]]:
        """Tables after tossing a coin, row by row, for which model gave which answer."""
        size = np.maximum(np.round(self.outcomes.effective()[0]), 1).astype(np.int64)
        for batch in self.outcomes.batches():
            kept = random.binomial(size, 0.5, (batch, len(size))) / size * self.outcomes.weight
            (own, other), (to_other, to_own) = self.tables(kept), self.tables(self.outcomes.weight - kept)
            yield added(own, to_own), added(other, to_other)

    def discordant(self) -> Table:
        """The weight on which the models disagree, placed so that a proportion's trials sum it."""
        truth, own, other = self.outcomes.labels
        weight, (first, second) = self.outcomes.weight, self.tables(self.outcomes.weight)
        if self.outcomes.multilabel:
            both = Tabulator(truth, own & other, self.outcomes.classes)(weight)
        else:
            both = self.tabulators[0](weight * (own == other))
        nothing = np.zeros_like(both.tp)
        rows = weight[self.tabulators[0].right != self.tabulators[1].right].sum()
        positives, negatives = first.tp + second.tp - 2 * both.tp, first.fp + second.fp - 2 * both.fp
        return Table(positives, negatives, nothing, nothing, np.zeros(()), rows, self.outcomes.multilabel)


def _mcnemar(entry: Metric, joint: _Joint, by_class: bool) -> list[Uncertainty | None]:
    options, outcomes = joint.options, joint.outcomes

    def view(table: Table) -> Table:
        return table.two_by_two() if by_class and entry.source == "table" else table

    (own, size), (other, _) = (
        proportion_of(entry, Counted(view(count(outcomes.weight)), view(count(outcomes.square))), options)
        for count in joint.tabulators
    )
    trials = entry.compute(view(joint.tabulators[0](outcomes.weight)), options)[1]
    apart = ratio(entry.compute(view(joint.discordant()), options)[1], trials)
    gained, lost = (np.maximum(apart + sign * (own - other), 0) / 2 * size for sign in (1, -1))
    return [
        Uncertainty(*tango(won, given, pairs, options.confidence), "tango-mcnemar", mcnemar_p(won, given))
        if pairs
        else None
        for won, given, pairs in np.column_stack([gained, lost, size]).tolist()
    ]


def label_uncertainty(pair: Pair, options: StatisticsOptions) -> tuple[Uncertainties, list[Uncertainties]]:
    """Overall, and by class."""
    rows, problem = pair.model.rows, pair.model.problem
    assert rows.predicted is not None
    classes = max(len(problem.classes), int(pair.translation.max()) + 1)
    outcomes = count_outcomes([rows.truth, rows.predicted, baseline_labels(pair)], classes, rows.weights)
    joint, random = _Joint(outcomes, problem.task == "binary", options), np.random.default_rng(options.seed)
    seen = joint.tables(outcomes.weight)
    observed, by_class = joint.differences(seen), joint.class_differences(seen)

    batches, moments = [], {name: np.zeros((3, classes)) for name in by_class}
    for tables in joint.draws(random):
        batches.append(joint.differences(tables))
        for name, drawn in joint.class_differences(tables).items():
            moments[name] += (~np.isnan(drawn)).sum(axis=0), np.nansum(drawn, 0), np.nansum(drawn**2, 0)
    draws = stacked(batches) if joint.binary else recentred(stacked(batches), observed)
    swapped = stacked(map(joint.differences, joint.swaps(random)))

    overall: Uncertainties = {}
    for name, value in observed.items():
        as_large = int(np.count_nonzero(~(np.abs(swapped[name]) < abs(value) - 1e-12)))
        low, high = map(float, percentiles(draws[name], options.confidence))
        p = (as_large + 1) / (len(swapped[name]) + 1)
        if not as_large:
            # Beyond every swap. Holm's correction over hundreds of models needs to know how far.
            p = min(p, normal_p(float(value), float(np.sqrt(np.mean(swapped[name] ** 2)))))
        overall[name] = Uncertainty(low, high, "joint-draws", p)
    each: list[Uncertainties] = [{} for _ in range(classes)]
    for name, (count, total, square) in moments.items():
        reach = z_value(options.confidence) * np.sqrt(np.abs(ratio(square, count) - ratio(total, count) ** 2))
        for found, value, half in zip(each, by_class[name], reach, strict=True):
            found[name] = Uncertainty(value - half, value + half, "joint-draws")

    for entry in metrics_of("class", "table"):
        if entry.mcnemar:
            for found, exact in zip(each, _mcnemar(entry, joint, by_class=True), strict=True):
                found |= {entry.name: exact} if exact else {}
            by_row = entry.source == "table" and not (outcomes.multilabel and entry.name == "hamming_loss")
            if by_row and (exact := _mcnemar(entry, joint, by_class=False)[0]):
                overall[entry.name] = exact
    if joint.binary:
        overall |= {name: found for name, found in each[1].items() if found.p_value is not None}
        each[1] = {name: overall[name] for name in each[1]}
    return overall, each
