"""The label metrics of many binary tallies in one pass.

Each is a function of the positive class's own table, so those tables can stand side by side as classes do.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Problem
from reportgen.stats.metrics.label_figures import class_figure, class_figures, occurring, summary_figures
from reportgen.stats.tally.tables import Table, majority_table, table_of
from reportgen.stats.uncertainty.class_intervals import Counted, class_intervals, side_by_side
from reportgen.stats.uncertainty.label_estimates import (
    LabelTally,
    Summary,
    class_estimates,
    estimates_of,
    from_accuracy,
    same_as_accuracy,
)


def _stacked(tables: Sequence[Table]) -> Table:
    correct, total = np.array([table.correct for table in tables]), np.array([table.total for table in tables])
    return Table(np.stack([table.cells for table in tables], axis=1), correct, total)


def _with_totals(together: Counted, tables: Table) -> Counted:
    """Totals size the complex step. With their own, tallies get their positive class's limits to the last digit."""
    return replace(together, weight=replace(together.weight, total=tables.total[:, 0]))


def _prevalences(together: Counted, tables: Table, problem: Problem, options: StatisticsOptions) -> list[Summary]:
    (found,) = class_intervals([class_figure("prevalence", options)], _with_totals(together, tables), options)
    metrics = class_estimates([found], together.weight, [problem.classes[1]] * len(tables.total))
    return list(map(Summary, metrics, found.effects))


def _every_metric(
    together: Counted, tables: Table, occurs: Array, problem: Problem, options: StatisticsOptions
) -> list[Summary]:
    trivial, count = majority_table(tables), len(tables.total)
    of_positives = class_intervals(class_figures(options), _with_totals(together, tables), options)
    positive = [problem.classes[1]] * count
    results = class_estimates(of_positives, together.weight, positive, table_of(trivial.cells[..., 1]))

    members = {found.figure.name: found for found in of_positives}
    summaries = [figure for figure in summary_figures(problem, occurs, options) if figure.name not in members]
    trivial_figures = {figure.name: figure for figure in summary_figures(problem, occurring(trivial), options)}
    intervals = class_intervals([figure.of_each_class() for figure in summaries], together, options)
    for figure, found in zip(summaries, intervals, strict=True):
        interval = found.interval
        if same_as_accuracy(figure, problem):
            interval = from_accuracy(figure, members["accuracy"].interval, options)
        values, trivials = figure.value(tables)[:, 0], trivial_figures[figure.name].value(trivial)[:, 0]
        column = estimates_of(values, interval, trivials, [figure.undefined] * count)
        for metrics, result in zip(results, column, strict=True):
            metrics[figure.name] = result
    return list(map(Summary, results, members["balanced_accuracy"].effects))


def _in_one_pass(tallies: Sequence[LabelTally], problem: Problem, options: StatisticsOptions) -> list[Summary]:
    counted = [each.counted for each in tallies]
    together, tables = side_by_side(counted), _stacked([each.weight for each in counted])
    if problem.has_labels:
        return _every_metric(together, tables, tallies[0].occurs, problem, options)
    return _prevalences(together, tables, problem, options)


def binary_estimates(tallies: Sequence[LabelTally], problem: Problem, options: StatisticsOptions) -> list[Summary]:
    # Tables share a pass if they call for the same interval methods, and average over the same classes.
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for index, each in enumerate(tallies):
        alike[each.counted.evenly_weighted, each.counted.has_abstentions, *each.occurs.tolist()].append(index)
    results: dict[int, Summary] = {}
    for indices in alike.values():
        results |= zip(indices, _in_one_pass([tallies[index] for index in indices], problem, options), strict=True)
    return [results[index] for index in range(len(tallies))]
