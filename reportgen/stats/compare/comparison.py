"""Is this model better than its baseline? Differences, their uncertainty, and the verdict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.options import StatisticsOptions
from reportgen.predictions import Pair
from reportgen.report.records import Changes, ClassChange, ClassResult, Comparison, Difference, Metrics, Results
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
DECIDING = {
    "binary": ("f1", "balanced_accuracy", "average_precision", "roc_auc", "log_loss"),
    "multiclass": ("f1_macro", "balanced_accuracy", "accuracy", "roc_auc_macro", "log_loss"),
    "multilabel": ("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "log_loss_macro"),
}
# By whether any is better, and whether any is worse.
_VERDICTS = {
    (True, True): "mixed",
    (True, False): "better",
    (False, True): "worse",
    (False, False): "indistinguishable",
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


def decided_by(tested: Sequence[str], comparison: Comparison, own: Results) -> Comparison:
    """With the verdict that these of its differences give, after Holm's correction."""

    def p_value(found: Difference) -> float:
        if comparison.paired:
            return 1 if found.p_value is None else found.p_value
        return unpaired.p_from_limits(found.value or 0, found.low or 0, found.high or 0, own.confidence)

    better: list[str] = []
    worse: list[str] = []
    for name, p in zip(tested, holm([p_value(comparison.differences[name]) for name in tested]), strict=True):
        if p < 1 - own.confidence:
            rose, should_rise = (comparison.differences[name].value or 0) > 0, own.info(name).better == "higher"
            (better if rose == should_rise else worse).append(name)
    verdict = _VERDICTS[bool(better), bool(worse)]
    return comparison.model_copy(update={"verdict": verdict, "tested": list(tested), "better": better, "worse": worse})


def _comparison(
    name: str,
    own: Results,
    other: Results,
    differences: Differences,
    classes: list[ClassChange],
    notes: list[str],
    paired: bool,
) -> Comparison:
    tested = [key for key in DECIDING[own.task] if key in differences and differences[key].p_value is not None]
    if not tested:
        notes = [
            *notes,
            "The two share no metric that could decide between them. Save the same kind of prediction from both: "
            "labels, or scores.",
        ]
    undecided = Comparison(
        baseline=name,
        paired=paired,
        verdict="indistinguishable",
        tested=[],
        better=[],
        worse=[],
        baseline_metrics=other.metrics,
        differences=differences if paired else without_p(differences),
        classes=classes,
        notes=notes,
    )
    return decided_by(tested, undecided, own)


def compare_paired(
    pair: Pair, model: Measurement, baseline: Measurement, name: str, options: StatisticsOptions
) -> Comparison:
    differences, classes = paired_differences(pair, model, baseline, options)
    own, notes = model.results, _roughness(model.results.classes)
    comparison = _comparison(name, own, baseline.results, differences, classes, notes, paired=True)
    return comparison.model_copy(update={"changes": _changed_rows(pair)})


def compare_unpaired(own: Results, other: Results, name: str) -> Comparison:
    differences, notes = unpaired.overall_differences(own, other)
    classes = [
        _class_change(ours, theirs, without_p(unpaired.unpaired_differences(ours.metrics, theirs.metrics, own, other)))
        for ours, theirs in unpaired.matching_classes(own, other)
    ]
    return _comparison(name, own, other, differences, classes, notes, paired=False)
