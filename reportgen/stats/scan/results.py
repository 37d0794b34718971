"""A scan from end to end: split the rows, search one half, confirm on the other, and measure what holds up."""

from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportError
from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Model, Predictions, Problem
from reportgen.report.records import Difference, Metrics, Results
from reportgen.report.records.scan import Scan, WeakGroup
from reportgen.stats.evaluation import evaluate
from reportgen.stats.scan.conditions import LEAST_ROWS
from reportgen.stats.scan.confirmation import HeldOut, confirmed
from reportgen.stats.scan.difficulty import is_merely_hard
from reportgen.stats.scan.losses import loss_name, row_losses
from reportgen.stats.scan.search import search
from reportgen.stats.tally.tally import tally_rows
from reportgen.stats.uncertainty.label_estimates import LabelTally
from reportgen.wording import counted


def _hashes(count: int) -> Array:
    """SplitMix64's hash of 1, 2, 3 and so on. No two are equal, and no library's version can change them."""
    bits = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def halves(model: Model) -> tuple[Array, Array]:
    """The rows to search and those to hold out. A cluster stays whole, and rows of no weight are in neither."""
    units = np.arange(len(model.rows)) if model.clusters is None else model.clusters
    hashes = _hashes(int(units.max()) + 1)
    is_searched = (hashes < np.partition(hashes, len(hashes) // 2)[len(hashes) // 2])[units]
    counts = True if model.rows.weights is None else model.rows.weights > 0
    return np.flatnonzero(is_searched & counts), np.flatnonzero(~is_searched & counts)


def _weights(rows: Predictions) -> Array:
    return np.ones(len(rows)) if rows.weights is None else rows.weights


def _check_half(rows: Predictions, problem: Problem) -> None:
    if len(rows) < 2 * LEAST_ROWS:
        raise ReportError(
            f"--scan searches half of the rows and checks on the other half. Each needs {2 * LEAST_ROWS} rows, and "
            f"one has {counted(len(rows), 'row')}. Use --slice on the columns that you suspect."
        )
    if problem.task == "binary" and rows.truth.min() == rows.truth.max():
        raise ReportError(
            "--scan searches half of the rows and checks on the other half. Each needs both classes, and one has "
            "a single class. Use --slice on the columns that you suspect."
        )


@dataclass(frozen=True)
class WeakRows:
    """A confirmed group, as indices of held-out rows."""

    label: str
    own: Array
    others: Array
    excess: Difference
    merely_hard: bool


def weak_rows(model: Model, confidence: float) -> tuple[Scan, list[WeakRows]]:
    problem, loss, (searched, unseen) = model.problem, loss_name(model.problem), halves(model)
    first, second = map(model.clustered_rows.take, (searched, unseen))
    for half in (first, second):
        _check_half(half, problem)
    candidates = search(model.features, searched, row_losses(first, _weights(first), problem), _weights(first))
    members = [candidate.holds(unseen) for candidate in candidates]
    held_out = HeldOut(row_losses(second, _weights(second), problem), _weights(second), second.clusters)
    found = []
    for place, excess in confirmed(members, held_out, confidence).items():
        group = members[place]
        merely_hard = problem.task == "binary" and is_merely_hard(group, second, held_out, loss, confidence)
        found.append(WeakRows(candidates[place].label, unseen[group], unseen[~group], excess, merely_hard))
    scan = Scan(
        columns=[feature.name for feature in model.features],
        loss=loss,
        searched_rows=len(searched),
        held_out_rows=len(unseen),
        candidates=len(candidates),
    )
    return scan, found


def with_weak_groups(results: Results, model: Model, options: StatisticsOptions) -> Results:
    def metrics_of(rows: Array) -> Metrics:
        tally = tally_rows(model.clustered_rows.take(rows), model.problem, options)
        return evaluate(LabelTally(tally), model.problem, options).metrics

    def measured(group: WeakRows) -> WeakGroup:
        own, others = metrics_of(group.own), metrics_of(group.others)
        return WeakGroup(label=group.label, rows=len(group.own), metrics=own, others=others, excess_loss=group.excess)

    scan, found = weak_rows(model, options.confidence)
    scan = scan.model_copy(update={"hard_groups": [measured(group) for group in found if group.merely_hard]})
    weak = [measured(group) for group in found if not group.merely_hard]
    return results.model_copy(update={"scan": scan, "weak_groups": weak})
