"""Is this model better than its baseline? Differences, their uncertainty, and the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Pair
from reportgen.report.records import Changes, ClassChange, ClassResult, Comparison, Metrics, Results
from reportgen.stats.compare import unpaired
from reportgen.stats.compare.differences import Differences, Uncertainties, differences_of, without_p
from reportgen.stats.compare.paired_labels import answers_of, label_uncertainty
from reportgen.stats.compare.paired_scores import score_noise, score_uncertainty
from reportgen.stats.results import Measurement
from reportgen.stats.uncertainty.clusters import Clusters
from reportgen.stats.uncertainty.influence import Noise
from reportgen.stats.uncertainty.significance import holm
from reportgen.wording import counted, quote

# Testing every metric would find a regression in noise; these few cover labels, ranking and probabilities.
_DECIDING = {
    "binary": ("f1", "balanced_accuracy", "average_precision", "roc_auc", "log_loss"),
    "multiclass": ("f1_macro", "balanced_accuracy", "accuracy", "roc_auc_macro", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "log_loss_macro"),
}
_EXAMPLES = 5
_ROUGH_BELOW = 30


def paired_differences(
    pair: Pair, model: Measurement, baseline: Measurement, options: StatisticsOptions, only: str | None = None
) -> tuple[Differences, list[ClassChange]]:
    """Overall and by class. With `only`, the other label metrics and the classes are left out."""
    own, other = model.results, baseline.results
    clusters = None if pair.model.clusters is None else Clusters(pair.model.clustered_rows)
    of_labels: tuple[Uncertainties, dict[int, Uncertainties]] = {}, {}
    if pair.model.problem.has_labels and pair.baseline.problem.has_labels:
        of_labels = label_uncertainty(pair, clusters, options, only)
    noises: dict[int | None, dict[str, Noise]] = {}
    if model.scores and baseline.scores:
        for (index, name), noise in score_noise(pair, model.scores, baseline.scores, clusters).items():
            noises.setdefault(index, {})[name] = noise

    def differences(ours: Metrics, theirs: Metrics, labels: Uncertainties, scores: dict[str, Noise]) -> Differences:
        known = labels | score_uncertainty(scores, ours, theirs, own, options)
        if clusters:
            known = {name: replace(each, method=f"{each.method}-clustered") for name, each in known.items()}
        return differences_of(ours, theirs, known)

    overall = noises.get(None, {}) | (noises.get(1, {}) if own.task == "binary" else {})
    if options.top_k_for(len(own.classes)) != options.top_k_for(len(other.classes)):
        overall.pop("top_k_accuracy", None)
    by_index = {} if only else dict(zip(pair.translation.tolist(), other.classes, strict=True))
    changes = []
    for index, ours in enumerate(own.classes):
        if (theirs := by_index.get(index)) is not None:
            found = differences(ours.metrics, theirs.metrics, of_labels[1].get(index, {}), noises.get(index, {}))
            changes.append(_class_change(ours, theirs, found))
    return differences(own.metrics, other.metrics, of_labels[0], overall), changes


def _class_change(ours: ClassResult, theirs: ClassResult, differences: Differences) -> ClassChange:
    return ClassChange(
        label=ours.label,
        baseline=theirs.metrics,
        differences=differences,
        roc=theirs.roc,
        precision_recall=theirs.precision_recall,
    )


def _changed_rows(pair: Pair) -> Changes | None:
    if pair.model.rows.predicted is None or pair.baseline.rows.predicted is None:
        return None
    now, before = (np.atleast_2d(said == pair.model.rows.truth).all(axis=0) for said in answers_of(pair)[:2])
    fixed, broken = np.flatnonzero(now & ~before), np.flatnonzero(before & ~now)
    return Changes(
        fixed=len(fixed),
        broken=len(broken),
        fixed_examples=[pair.model.names.name(int(row)) for row in fixed[:_EXAMPLES]],
        broken_examples=[pair.model.names.name(int(row)) for row in broken[:_EXAMPLES]],
    )


def _roughness(classes: Sequence[ClassResult]) -> list[str]:
    smallest = min((result for result in classes if result.rows), key=lambda result: result.examples, default=None)
    if smallest is None or smallest.examples >= _ROUGH_BELOW:
        return []
    return [
        f"{quote(smallest.label)} counts for only {counted(smallest.examples, 'row')}. Under {_ROUGH_BELOW}, "
        "the paired intervals and p-values are rough, other than McNemar's."
    ]


def beyond_chance(p_values: Mapping[str, float], differences: Differences, own: Results) -> tuple[list[str], list[str]]:
    """Of the tested metrics, those that are better and those that are worse, after Holm's correction."""
    better: list[str] = []
    worse: list[str] = []
    for name, p in zip(p_values, holm(list(p_values.values())), strict=True):
        if p < 1 - own.confidence:
            rose, should_rise = (differences[name].value or 0) > 0, own.info(name).better == "higher"
            (better if rose == should_rise else worse).append(name)
    return better, worse


def verdict_on(better: Sequence[str], worse: Sequence[str]) -> Literal["better", "worse", "mixed", "indistinguishable"]:
    if better and worse:
        return "mixed"
    if better:
        return "better"
    return "worse" if worse else "indistinguishable"


def _decided(name: str, own: Results, other: Results, differences: Differences, paired: bool) -> Comparison:
    deciding = {key: differences[key].p_value for key in _DECIDING[own.task] if key in differences}
    p_values = {key: p for key, p in deciding.items() if p is not None}
    better, worse = beyond_chance(p_values, differences, own)
    return Comparison(
        baseline=name,
        paired=paired,
        verdict=verdict_on(better, worse),
        tested=list(p_values),
        better=better,
        worse=worse,
        baseline_metrics=other.metrics,
        differences=differences if paired else without_p(differences),
        classes=[],
    )


def compare_paired(
    pair: Pair, model: Measurement, baseline: Measurement, name: str, options: StatisticsOptions
) -> Comparison:
    differences, classes = paired_differences(pair, model, baseline, options)
    details = {"classes": classes, "changes": _changed_rows(pair), "notes": _roughness(model.results.classes)}
    return _decided(name, model.results, baseline.results, differences, paired=True).model_copy(update=details)


def compare_unpaired(own: Results, other: Results, name: str) -> Comparison:
    differences, notes = unpaired.overall_differences(own, other)
    classes = [
        _class_change(ours, theirs, without_p(unpaired.unpaired_differences(ours.metrics, theirs.metrics, own, other)))
        for ours, theirs in unpaired.matching_classes(own, other)
    ]
    return _decided(name, own, other, differences, paired=False).model_copy(update={"classes": classes, "notes": notes})
