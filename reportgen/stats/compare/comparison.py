"""Is this model better than its baseline? Differences, their uncertainty, and the verdict."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Pair
from reportgen.report.records import (
    Changes,
    ClassChange,
    ClassResult,
    Comparison,
    Difference,
    Estimate,
    Metrics,
    Results,
    split_average,
)
from reportgen.stats.compare.paired_labels import Uncertainties, Uncertainty, baseline_labels, label_uncertainty
from reportgen.stats.compare.paired_scores import Errors, score_errors
from reportgen.stats.uncertainty.intervals import estimate, z_value
from reportgen.stats.uncertainty.significance import holm, normal_p
from reportgen.wording import counted, listing, quote

# Testing every metric would find a regression in noise; these few cover labels, ranking and probabilities.
_DECIDING = {
    "binary": ("f1", "balanced_accuracy", "average_precision", "roc_auc", "log_loss"),
    "multiclass": ("f1_macro", "balanced_accuracy", "accuracy", "roc_auc_macro", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "log_loss_macro"),
}
_MEANS_OF_ROWS = ("log_loss", "brier", "brier_skill", "top_k_accuracy")
_EXAMPLES = 5
_ROUGH_BELOW = 30
_LOPSIDED_WEIGHTS = 3

Differences = dict[str, Difference]


def _minus(first: float, second: float) -> float:
    """Sums taken in another row order differ in their last digits, which is no difference."""
    return 0.0 if math.isclose(first, second, rel_tol=1e-12, abs_tol=1e-15) else first - second


def _from_errors(
    errors: Errors, own: Metrics, other: Metrics, size: float, options: StatisticsOptions
) -> Uncertainties:
    from scipy.special import stdtr, stdtrit  # slow to import, and only comparisons need it

    for name in [name for name in errors if split_average(name)[0] == "brier"]:
        # Skill is Brier over a reference that the two models share.
        if name in own and (reference := own[name].trivial):
            errors[name.replace("brier", "brier_skill")] = errors[name] / reference
    found = {}
    for name, error in errors.items():
        first, second = (metrics.get(name, Estimate()).value for metrics in (own, other))
        if first is None or second is None:
            continue
        value, base = _minus(first, second), split_average(name)[0]
        quantile, p = z_value(options.confidence), normal_p(value, error)
        method = "paired-delong" if base == "roc_auc" else "paired-influence"
        if base in _MEANS_OF_ROWS and error > 0:
            quantile, method = stdtrit(size - 1, 0.5 + options.confidence / 2), "paired-t"
            p = 2 * stdtr(size - 1, -abs(value) / error)
        found[name] = Uncertainty(value - quantile * error, value + quantile * error, method, p, error)
    return found


def _unpaired(own: Metrics, other: Metrics, confidence: tuple[float, float]) -> Uncertainties:
    """The two intervals combined as if independent (MOVER). The p-value serves the verdict only."""
    found = {}
    rescale = z_value(confidence[0]) / z_value(confidence[1])
    for name in own.keys() & other.keys():
        ends = np.array([[e.low, e.value, e.high] for e in (own[name], other[name])], dtype=float)
        (own_below, own_above), (other_below, other_above) = np.diff(ends) * [[1], [rescale]]
        value = _minus(ends[0, 1], ends[1, 1])
        below, above = math.hypot(own_below, other_above), math.hypot(own_above, other_below)
        p = normal_p(value, (below if value > 0 else above) / z_value(confidence[0]))
        found[name] = Uncertainty(value - below, value + above, "unpaired", p)
    return found


def _differences(own: Metrics, other: Metrics, uncertainty: Uncertainties) -> Differences:
    differences = {}
    for name in (name for name in own if name in other):
        first, second, known = own[name].value, other[name].value, uncertainty.get(name)
        if first is None or second is None:
            side = "this model" if first is None else "the baseline"
            differences[name] = Difference(
                undefined=f"Undefined for {side}. {own[name].undefined or other[name].undefined}"
            )
        elif known is not None:
            result = estimate(
                _minus(first, second), known.low, known.high, known.method, standard_error=known.standard_error
            )
            p = known.p_value if result.low is not None else None
            differences[name] = Difference(**vars(result), p_value=p)
    return differences


def paired_differences(
    pair: Pair, own: Results, other: Results, options: StatisticsOptions, only: str | None = None
) -> tuple[Differences, list[ClassChange]]:
    """Overall and by class. With `only`, just what that one metric needs is computed."""
    of_labels = only is not None and own.info(only).family == "labels"
    overall: Uncertainties = {}
    each: list[Uncertainties] = [{} for _ in own.classes]
    if (of_labels or not only) and pair.model.problem.has_labels and pair.baseline.problem.has_labels:
        overall, each = label_uncertainty(pair, options)
    errors, class_errors = ({}, {}) if of_labels else score_errors(pair, options)
    size = own.effective_rows or own.rows
    typical = [result.support / result.rows for result in own.classes if result.support]
    lopsided = max(typical, default=1) > _LOPSIDED_WEIGHTS * min(typical, default=1)

    def of_scores(found: Errors, ours: Metrics, theirs: Metrics) -> Uncertainties:
        paired = _from_errors(found, ours, theirs, size, options)
        # Precision then hangs on a few heavy rows, whose influence understates the doubt.
        fragile = {name: ours[name] for name in paired if lopsided and name.startswith("average_precision")}
        return paired | _unpaired(fragile, theirs, (options.confidence, options.confidence))

    overall |= of_scores(errors, own.metrics, other.metrics)
    if options.top_k_for(len(own.classes)) != options.top_k_for(len(other.classes)):
        overall.pop("top_k_accuracy", None)
    changes = []
    for index, theirs in sorted(zip(pair.translation.tolist(), other.classes, strict=True), key=lambda p: p[0]):
        if index < len(own.classes):
            ours = own.classes[index]
            scored = of_scores(class_errors.get(index, {}), ours.metrics, theirs.metrics)
            changes.append(
                _class_change(ours, theirs, _differences(ours.metrics, theirs.metrics, each[index] | scored))
            )
    return _differences(own.metrics, other.metrics, overall), changes


def _class_change(ours: ClassResult, theirs: ClassResult, differences: Differences) -> ClassChange:
    return ClassChange(
        label=ours.label,
        baseline=theirs.metrics,
        differences=differences,
        roc=theirs.roc,
        precision_recall=theirs.precision_recall,
    )


def _changed_rows(pair: Pair) -> Changes | None:
    rows = pair.model.rows
    if rows.predicted is None or pair.baseline.rows.predicted is None:
        return None
    now, before = (np.atleast_2d(said == rows.truth).all(axis=0) for said in (rows.predicted, baseline_labels(pair)))
    fixed, broken = np.flatnonzero(now & ~before), np.flatnonzero(before & ~now)
    return Changes(
        fixed=len(fixed),
        broken=len(broken),
        fixed_examples=[pair.model.names.name(int(row)) for row in fixed[:_EXAMPLES]],
        broken_examples=[pair.model.names.name(int(row)) for row in broken[:_EXAMPLES]],
    )


def _without_p(differences: Differences) -> Differences:
    return {name: difference.model_copy(update={"p_value": None}) for name, difference in differences.items()}


def _unpaired_differences(own: Results, other: Results) -> tuple[Differences, list[ClassChange], list[str]]:
    """Overall and by class, with notes for the reader."""
    levels = own.confidence, other.confidence
    # A metric with other settings, such as another beta, is another metric.
    same = {
        key
        for key, info in own.glossary.items()
        if key not in ("fbeta", "top_k_accuracy", "partial_auc") or other.glossary.get(key) == info
    }

    def unpaired(ours: Metrics, theirs: Metrics) -> Differences:
        alike = {key: result for key, result in theirs.items() if split_average(key)[0] in same}
        return _differences(ours, alike, _unpaired(ours, alike, levels))

    differences = unpaired(own.metrics, other.metrics)
    theirs = {result.label: result for result in other.classes}
    if own.task == "binary":
        theirs = {ours.label: result for ours, result in zip(own.classes, other.classes, strict=True)}
    classes = [
        _class_change(ours, theirs[ours.label], _without_p(unpaired(ours.metrics, theirs[ours.label].metrics)))
        for ours in own.classes
        if ours.label in theirs
    ]
    notes = [
        "This comparison is unpaired: the baseline is a stored report, so rows cannot be matched. "
        "Its intervals are wider than with the baseline's predictions."
    ]
    if [result.rows for result in own.classes if result.rows] != [r.rows for r in other.classes if r.rows]:
        notes.append(
            f"The baseline was evaluated on other data ({counted(other.rows, 'row')}, against "
            f"{own.rows:,} here, or other class sizes), so a difference may come from the data."
        )
    if own.task != "binary" and (odd := {result.label for result in own.classes} ^ theirs.keys()):
        notes.append(f"Only one of the two has {listing(map(quote, sorted(odd)))}, so averages are not tested.")
        untested = [key for key in differences if split_average(key)[1] or own.task == "multilabel"]
        differences |= _without_p({key: differences[key] for key in untested})
    return differences, classes, notes


def compare(own: Results, other: Results, name: str, pair: Pair | None, options: StatisticsOptions) -> Comparison:
    """Paired when both models' rows are at hand; otherwise from the two reports' figures."""
    if pair is not None:
        differences, classes = paired_differences(pair, own, other, options)
        notes = _roughness(own.classes)
    else:
        differences, classes, notes = _unpaired_differences(own, other)

    p_values = {key: differences[key].p_value for key in _DECIDING[own.task] if key in differences}
    tested = {key: p for key, p in p_values.items() if p is not None}
    better: list[str] = []
    worse: list[str] = []
    for key, p in zip(tested, holm(list(tested.values())), strict=True):
        if p < 1 - options.confidence:
            rose = (differences[key].value or 0) > 0
            (better if rose == (own.info(key).better == "higher") else worse).append(key)
    return Comparison(
        baseline=name,
        paired=pair is not None,
        verdict="mixed" if better and worse else "better" if better else "worse" if worse else "indistinguishable",
        tested=list(tested),
        better=better,
        worse=worse,
        baseline_metrics=other.metrics,
        differences=differences if pair else _without_p(differences),
        classes=classes,
        changes=_changed_rows(pair) if pair else None,
        notes=notes,
    )


def _roughness(classes: Sequence[ClassResult]) -> list[str]:
    smallest = min((result for result in classes if result.rows), key=lambda result: result.examples, default=None)
    if smallest is None or smallest.examples >= _ROUGH_BELOW:
        return []
    return [
        f"{quote(smallest.label)} counts for only {counted(smallest.examples, 'row')}. Under {_ROUGH_BELOW}, "
        "the paired intervals and p-values of score metrics are rough."
    ]
