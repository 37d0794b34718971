"""Means over the runs, of plain numbers and curves. And of groups, whose gap counts when most of the runs show it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from reportgen.analyses import Results
from reportgen.analyses.calibration import CalibrationGap
from reportgen.analyses.groups import GroupGap
from reportgen.records import Amount, Counts, Estimate, Group, Line
from reportgen.rows import Array
from reportgen.stats.arithmetic import amount
from reportgen.stats.contrast import mean_of_runs

Gap = TypeVar("Gap", GroupGap, CalibrationGap)


def mean(values: Iterable[float]) -> float:
    return float(mean_of_runs(np.array(list(values))))


def mean_amount(amounts: Iterable[float]) -> Amount:
    return amount(float(f"{mean(amounts):.15g}"))


def mean_counts(runs: Sequence[Counts | None]) -> Counts | None:
    counts = [each for each in runs if each is not None]
    if len(counts) < len(runs):
        return None
    return Counts(**{cell: mean_amount(getattr(each, cell) for each in counts) for cell in Counts.model_fields})


def _grid(lines: Sequence[Line]) -> Array:
    """Where the lines bend, thinned to about the detail of one of them."""
    bends = np.unique(np.concatenate([line.x for line in lines]))
    most = max(len(line.x) for line in lines)
    return bends[np.unique(np.linspace(0, len(bends) - 1, most).round().astype(int))]


def mean_roc(runs: Sequence[Line | None]) -> Line | None:
    """The mean recall at each false positive rate, so that the area is the mean AUC."""
    lines = [line for line in runs if line]
    if not lines:
        return None
    grid, heights = _grid(lines), []
    for x, y in ((np.array(line.x), np.array(line.y)) for line in lines):
        foot, top = np.interp(-grid, -x[::-1], y[::-1]), np.interp(grid, x, y)  # of each upright stretch
        heights.append(np.column_stack([foot, top]).ravel())
    x, y = np.repeat(grid, 2), np.mean(heights, axis=0)
    moves = np.append(True, (np.diff(x) > 0) | (np.diff(y) > 1e-12))
    return Line(x=x[moves].tolist(), y=y[moves].tolist())


def mean_precision_recall(runs: Sequence[Line | None]) -> Line | None:
    """The mean precision at each recall. Each precision holds back to the recall before it."""
    lines = [line for line in runs if line]
    if not lines:
        return None
    grid = _grid(lines)
    heights = [np.take(line.y, np.searchsorted(line.x, grid), mode="clip") for line in lines]
    return Line(x=grid.tolist(), y=np.mean(heights, axis=0).tolist())


def group_value(group: Group, metric: str) -> float | None:
    return group.metrics.get(metric, Estimate()).value


def in_most_runs(
    each: Sequence[Results], gaps_of: Callable[[Results], list[Gap]], key: Callable[[Gap], Hashable]
) -> list[list[tuple[Results, Gap]]]:
    """Each such gap in the runs that show it, led by the run that makes the majority, whose p-value it gets."""
    found: dict[Hashable, list[tuple[Results, Gap]]] = {}
    for results in each:
        for gap in gaps_of(results):
            found.setdefault(key(gap), []).append((results, gap))
    half = len(each) // 2
    clearest_first = [sorted(runs, key=lambda run: run[1].p_value) for runs in found.values() if len(runs) > half]
    return sorted((runs[half:] + runs[:half] for runs in clearest_first), key=lambda runs: runs[0][1].p_value)


def elsewhere(showing: Sequence[tuple[Results, float]], group: str, metric: str, means: Results) -> float:
    """The other rows' figure, which only the runs that show a gap state. It moves as the other groups' means do."""
    by = next(each.by for each in means.slices if each.label == group)
    moves, rows = [], []
    for index, other in enumerate(means.slices):
        if other.by == by and other.label != group and (overall := group_value(other, metric)) is not None:
            moves.append(overall - mean(group_value(run.slices[index], metric) or 0 for run, _ in showing))
            rows.append(other.rows)
    return mean(figure for _, figure in showing) + (float(np.average(moves, weights=rows)) if rows else 0)
