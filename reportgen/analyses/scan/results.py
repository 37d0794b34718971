"""A scan from end to end: split the rows, search one half, confirm on the other, and measure what holds up."""

from dataclasses import dataclass

import numpy as np

from reportgen.analyses.scan import Scan, WeakGroup
from reportgen.analyses.scan.confirmation import HeldOut, confirmed, is_merely_hard, loss_name, row_losses
from reportgen.analyses.scan.features import Feature, features_of
from reportgen.analyses.scan.search import LEAST_ROWS, search
from reportgen.errors import ReportError
from reportgen.hashing import scrambled
from reportgen.records import Difference
from reportgen.report.report import ReportData
from reportgen.rows import Array, Predictions, Problem, Rows
from reportgen.settings import Options
from reportgen.stats.clusters import clusters_of
from reportgen.stats.evaluation import evaluate
from reportgen.stats.tally import tally_rows
from reportgen.wording import counted


def halves(model: Predictions) -> tuple[Array, Array]:
    """The rows to search and those to hold out. A cluster stays whole, and rows of no weight are in neither."""
    units = np.arange(len(model.rows)) if model.clusters is None else model.clusters
    hashes = scrambled(np.arange(1, int(units.max()) + 2, dtype=np.uint64))
    is_searched = (hashes < np.partition(hashes, len(hashes) // 2)[len(hashes) // 2])[units]
    counts = True if model.rows.weights is None else model.rows.weights > 0
    return np.flatnonzero(is_searched & counts), np.flatnonzero(~is_searched & counts)


def _check_half(rows: Rows, problem: Problem) -> None:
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


def weak_rows(model: Predictions, features: list[Feature], confidence: float) -> tuple[Scan, list[WeakRows]]:
    problem, loss, (searched, unseen) = model.problem, loss_name(model.problem), halves(model)
    first, second = map(model.clustered_rows.take, (searched, unseen))
    for half in (first, second):
        _check_half(half, problem)
    candidates = search(features, searched, row_losses(first, first.weights_or_ones, problem), first.weights_or_ones)
    members = [candidate.holds(unseen) for candidate in candidates]
    held_out = HeldOut(row_losses(second, second.weights_or_ones, problem), second.weights_or_ones, clusters_of(second))
    found = []
    for place, excess in confirmed(members, held_out, confidence).items():
        group = members[place]
        merely_hard = problem.task == "binary" and is_merely_hard(group, second, held_out, loss, confidence)
        found.append(WeakRows(candidates[place].label, unseen[group], unseen[~group], excess, merely_hard))
    scan = Scan(
        columns=[feature.name for feature in features],
        loss=loss,
        searched_rows=len(searched),
        held_out_rows=len(unseen),
        candidates=len(candidates),
    )
    return scan, found


def with_weak_groups(results: ReportData, model: Predictions, options: Options) -> ReportData:
    def measured(group: WeakRows) -> WeakGroup:
        rows = model.clustered_rows.take(np.append(group.own, group.others))
        sides = np.repeat([0, 1], [len(group.own), len(group.others)])
        own, others = evaluate(tally_rows(rows, model.problem, options, sides, 2)).metrics()
        return WeakGroup(label=group.label, rows=len(group.own), metrics=own, others=others, excess_loss=group.excess)

    scan, found = weak_rows(model, features_of(model.names, options), options.confidence)
    scan = scan.having(hard_groups=[measured(group) for group in found if group.merely_hard])
    weak = [measured(group) for group in found if not group.merely_hard]
    return results.having(scan=scan, weak_groups=weak)
