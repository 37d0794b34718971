"""Figures for each slice and fold."""

import statistics
from dataclasses import dataclass

from reportgen.options import StatisticsOptions
from reportgen.predictions import Problem
from reportgen.report.records import Group, Spread
from reportgen.stats.analyses.calibration_gaps import Events, events_of
from reportgen.stats.evaluation import evaluate_overall
from reportgen.stats.tally.tally import Tally
from reportgen.stats.uncertainty.label_estimates import LabelTally


@dataclass(frozen=True)
class TalliedGroup:
    result: Group
    labels: LabelTally
    events: dict[int, Events]  # by class, where the scores are probabilities


def evaluate_groups(tally: Tally, problem: Problem, options: StatisticsOptions) -> list[list[TalliedGroup]]:
    """For each grouping, its non-empty groups."""
    groupings: list[list[TalliedGroup]] = [[] for _ in problem.groupings]
    parts = {key: LabelTally(part) for key, part in sorted(tally.groups.items())}
    evaluations = evaluate_overall(list(parts.values()), problem, options)
    for ((index, code), labels), evaluation in zip(parts.items(), evaluations, strict=True):
        grouping, part = problem.groupings[index], labels.tally
        result = Group(
            label=grouping.labels[code],
            by=grouping.name,
            rows=part.rows,
            small=part.rows < options.limits.small_group,
            metrics=evaluation.metrics,
        )
        groupings[index].append(TalliedGroup(result, labels, events_of(evaluation, part)))
    return groupings


def spread(folds: list[Group]) -> dict[str, Spread]:
    values: dict[str, list[float]] = {}
    for fold in folds:
        for name, result in fold.metrics.items():
            if result.value is not None:
                values.setdefault(name, []).append(result.value)
    return {
        name: Spread(
            mean=statistics.fmean(found),
            standard_deviation=statistics.stdev(found) if len(found) > 1 else None,
            lowest=min(found),
            highest=max(found),
            folds=len(found),
        )
        for name, found in values.items()
    }
