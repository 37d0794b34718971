"""A model's rows by period, and the latest periods while their labels are still arriving and give a false picture."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.read.pairs import rows_of
from reportgen.rows import Array, Grouping, Pair, Predictions, Problem, Rows, concatenate
from reportgen.stats.arithmetic import ratio_or
from reportgen.stats.significance import normal_p

_CLEAR = 3  # standard errors
_LEVEL = 0.01
_ENOUGH_LABELS = 30  # to show that a period is complete


@dataclass(frozen=True)
class Calendar:
    """Every row that has a date, from the earliest period on."""

    column: str
    labels: list[str]
    rows: Rows
    period: Array
    labelled: Array
    undated: int  # the rows that are left out

    @cached_property
    def starts(self) -> Array:
        return np.searchsorted(self.period, np.arange(len(self.labels) + 1))

    @cached_property
    def with_weight(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.period, self.rows.weights_or_ones)).tolist()

    def between(self, first: int, last: int) -> Rows:
        return self.rows.view(slice(self.starts[first], self.starts[last + 1]))


def period_grouping(problem: Problem) -> tuple[int, Grouping]:
    return next(each for each in enumerate(problem.groupings) if each[1].kind == "period")


def calendar_of(model: Predictions) -> Calendar:
    index, grouping = period_grouping(model.problem)
    rows, known = model.every_row, [code for code in range(len(grouping.labels)) if code not in grouping.unknown]
    # NumPy sorts so narrow a type in linear time.
    places: Array = np.full(len(grouping.labels), -1, np.int16 if len(known) < 2**15 else np.int32)
    places[known] = range(len(known))
    period = places[rows.groups[index]]
    undated = int(np.count_nonzero(period < 0))
    order = np.argsort(period, kind="stable")[undated:]
    labels = [grouping.labels[code] for code in known]
    return Calendar(grouping.name, labels, rows.take(order), period[order], order < len(model.rows), undated)


def labelled_counts(calendar: Calendar) -> tuple[Array, Array, float]:
    """Each period's labelled rows and all its rows, and the share that the well-labelled periods have."""
    labelled, rows = np.bincount(calendar.period, calendar.labelled, len(calendar.labels)), np.diff(calendar.starts)
    shares = ratio_or(labelled, rows, 0)
    return labelled, rows, float(np.quantile(shares[shares > 0], 0.75))


def _first_short_period(calendar: Calendar, mature_share: float) -> int | None:
    """From it to the latest, the periods clearly lack labels that the others have."""
    labelled, rows, usual = labelled_counts(calendar)
    due = mature_share * usual
    lacking = due * rows - labelled
    complete = np.flatnonzero((lacking <= 0) & (labelled >= _ENOUGH_LABELS))
    start = 1 + int(complete[-1] if len(complete) else np.flatnonzero(labelled)[0])
    if start == len(rows):
        return None
    from_each_on = np.cumsum(lacking[start:][::-1])[::-1]
    first = start + int(np.flatnonzero(from_each_on == from_each_on.max())[-1])
    is_clear = from_each_on.max() > _CLEAR * math.sqrt(rows[first:].sum() * due * (1 - due))
    return first if is_clear else None


def _class_shares(rows: Rows, problem: Problem) -> Array:
    if problem.task == "multilabel":
        return np.asarray(rows.truth.mean(axis=1))
    return np.bincount(rows.truth, minlength=len(problem.classes)) / len(rows)


def _oddest_class(young: Rows, old: Rows, problem: Problem) -> tuple[int, float, float]:
    """The class whose share among the labels differs most clearly, that difference, and its p-value."""
    now, before = _class_shares(young, problem), _class_shares(old, problem)
    pooled = (now * len(young) + before * len(old)) / (len(young) + len(old))
    p_values = normal_p(now - before, np.sqrt(pooled * (1 - pooled) * (1 / len(young) + 1 / len(old))))
    if problem.task == "binary":
        return 1, now[1] - before[1], p_values[1]
    index = int(p_values.argmin())
    return index, now[index] - before[index], p_values[index] * len(p_values)


def _is_of(labels: Array, index: int) -> Array:
    return labels[index] if labels.ndim == 2 else labels == index


def _output_for(rows: Rows, index: int, problem: Problem) -> Array:
    if rows.scores is not None and problem.scores == "class":
        return np.asarray(rows.scores[0 if problem.task == "binary" else index])
    assert rows.predicted is not None
    return _is_of(rows.predicted, index)


def _slope(outcome: Array, output: Array) -> float:
    return float(ratio_or(np.mean((outcome - outcome.mean()) * output), outcome.var(), 0))


def _are_a_fair_draw(output: Array, labelled: Array, expected: float) -> bool:
    """Had some labels only come first, the model's output for those rows would be higher by what is `expected`."""
    seen = output[labelled].mean() - output.mean()
    error = output.std() * math.sqrt(1 / np.count_nonzero(labelled) - 1 / len(output))
    return bool(abs(seen) < abs(expected) / 2 and abs(expected - seen) > _CLEAR * error)


def _are_unrepresentative(calendar: Calendar, first: int, problem: Problem) -> bool:
    start = calendar.starts[first]
    rows, labelled = calendar.rows.view(slice(start, None)), calendar.labelled[start:]
    if not labelled.any():
        return True
    young, old = rows.take(np.flatnonzero(labelled)), calendar.rows.take(np.flatnonzero(calendar.labelled[:start]))
    if problem.classes:
        index, excess, p_value = _oddest_class(young, old, problem)
        outcome, output = _is_of(young.truth, index), _output_for(rows, index, problem)
        slope = _slope(_is_of(old.truth, index), _output_for(old, index, problem))
    else:
        assert rows.predicted is not None and old.predicted is not None
        outcome, output, excess = young.truth, rows.predicted, young.truth.mean() - old.truth.mean()
        p_value = normal_p(excess, old.truth.std() * math.sqrt(1 / len(young) + 1 / len(old)))
        slope = _slope(old.truth, old.predicted)
    # The slope is the earlier periods'. That of a model that has stopped working is 0, which would hide the failure.
    is_real = bool(outcome.var()) and _are_a_fair_draw(output, labelled, slope * excess)
    return p_value < _LEVEL and not is_real


@dataclass(frozen=True)
class Immature:
    periods: list[str]
    as_read: Predictions  # with the labels that those periods have

    def _is_young(self, model: Predictions) -> Array:
        index, grouping = period_grouping(model.problem)
        return np.isin(model.rows.groups[index], [grouping.labels.index(label) for label in self.periods])

    def left_out_of(self, model: Predictions) -> Predictions:
        """Those periods' rows count as unlabelled."""
        is_young = self._is_young(model)
        if not is_young.any():
            return model
        rows, young = model.clustered_rows, np.flatnonzero(is_young)
        moved = replace(rows.take(young), groups=tuple(codes[young] for codes in rows.groups))
        moved = replace(moved, truth=np.zeros_like(moved.truth))
        unlabelled = moved if model.unlabelled is None else concatenate([model.unlabelled, moved])
        return rows_of(replace(model, unlabelled=unlabelled), np.flatnonzero(~is_young))

    def left_out_of_pair(self, pair: Pair) -> Pair:
        kept = np.flatnonzero(~self._is_young(pair.model))
        return replace(pair, model=self.left_out_of(pair.model), baseline=rows_of(pair.baseline, kept))


def immature_periods(model: Predictions, mature_share: float) -> Immature | None:
    """Labels that are few but look like the others' stay in, so that a failure there is seen."""
    has_periods = any(grouping.kind == "period" for grouping in model.problem.groupings)
    if not has_periods or model.unlabelled is None:
        return None
    calendar = calendar_of(model)
    first = _first_short_period(calendar, mature_share) if calendar.labelled.any() else None
    if first is None:
        return None
    if not _are_unrepresentative(calendar, first, model.problem):
        first = 1 + int(calendar.period[calendar.labelled].max())  # those that have no label at all
    return Immature(calendar.labels[first:], model) if calendar.labels[first:] else None


def mature_rows(model: Predictions, mature_share: float) -> Predictions:
    immature = immature_periods(model, mature_share)
    return immature.left_out_of(model) if immature else model
