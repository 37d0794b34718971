"""Comparing with a stored report, whose rows are not at hand."""

import math

import numpy as np

from reportgen.report.records import ClassChange, Estimate, Metrics, Results, split_average
from reportgen.stats.compare.differences import (
    Differences,
    Uncertainties,
    Uncertainty,
    class_change,
    differences_of,
    minus,
    without_p,
)
from reportgen.stats.compare.recipes import run_values, unpaired_runs
from reportgen.stats.metrics.catalog import METRICS
from reportgen.stats.uncertainty.intervals import z_value
from reportgen.stats.uncertainty.significance import normal_p
from reportgen.wording import counted, listing, quote


def p_from_limits(value: float, low: float, high: float, confidence: float) -> float:
    """It serves the verdict only."""
    return normal_p(value, (value - low if value > 0 else high - value) / z_value(confidence))


def combined_limits(own: Estimate, other: Estimate, confidence: float, other_confidence: float) -> Uncertainty:
    """The two intervals combined as if independent (MOVER)."""
    ends = np.array([[each.low, each.value, each.high] for each in (own, other)], dtype=float)
    rescale = z_value(confidence) / z_value(other_confidence)
    (own_below, own_above), (other_below, other_above) = np.diff(ends) * [[1], [rescale]]
    value = minus(ends[0, 1], ends[1, 1])
    low, high = value - math.hypot(own_below, other_above), value + math.hypot(own_above, other_below)
    return Uncertainty(low, high, "unpaired", p_from_limits(value, low, high, confidence))


def combined_intervals(ours: Metrics, theirs: Metrics, own: Results, other: Results) -> Uncertainties:
    def means_the_same(name: str) -> bool:
        """A metric with other settings, such as another beta, is another metric."""
        base = split_average(name)[0]
        has_settings = "{" in METRICS[base].title + METRICS[base].meaning
        return not has_settings or own.glossary.get(base) == other.glossary.get(base)

    alike = [name for name in ours if name in theirs and means_the_same(name)]
    return {name: combined_limits(ours[name], theirs[name], own.confidence, other.confidence) for name in alike}


def _differences(own: Results, other: Results, index: int | None, their_index: int | None) -> Differences:
    """Overall, or for the class with these indices."""
    ours = own.metrics if index is None else own.classes[index].metrics
    theirs = other.metrics if their_index is None else other.classes[their_index].metrics
    combined = combined_intervals(ours, theirs, own, other)
    known = unpaired_runs(run_values(own, index), run_values(other, their_index), combined, own.confidence)
    return differences_of(ours, {name: theirs[name] for name in combined}, known)


def class_changes(own: Results, other: Results) -> list[ClassChange]:
    labels = [result.label for result in (own if own.task == "binary" else other).classes]
    places = {label: index for index, label in enumerate(labels)}
    return [
        class_change(ours, other.classes[place], without_p(_differences(own, other, index, place)))
        for index, ours in enumerate(own.classes)
        if (place := places.get(ours.label)) is not None
    ]


def overall_differences(own: Results, other: Results) -> tuple[Differences, list[str]]:
    """With notes for the reader."""
    differences = _differences(own, other, None, None)
    notes = [
        "This comparison is unpaired: the baseline is a stored report, so rows cannot be matched. "
        "Its intervals are wider than with the baseline's predictions."
    ]
    own_sizes, other_sizes = ([result.rows for result in each.classes if result.rows] for each in (own, other))
    if own_sizes != other_sizes:
        notes.append(
            f"The baseline was evaluated on other data ({counted(other.rows, 'row')}, against "
            f"{own.rows:,} here, or other class sizes), so a difference may come from the data."
        )
    if own.clusters and not other.clusters:
        notes.append("The baseline's report took its rows to be independent, so these intervals are too narrow.")
    odd = {result.label for result in own.classes} ^ {result.label for result in other.classes}
    if odd and own.task != "binary":
        notes.append(f"Only one of the two has {listing(map(quote, sorted(odd)))}, so averages are not tested.")
        untested = [key for key in differences if split_average(key)[1] or own.task == "multilabel"]
        differences |= without_p({key: differences[key] for key in untested})
    return differences, notes
