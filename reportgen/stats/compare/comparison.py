"""Is this model better than its baseline? Differences, their uncertainty, and the verdict."""

from collections.abc import Sequence

from reportgen.options import StatisticsOptions
from reportgen.predictions import Array, Pair
from reportgen.report.records import ClassChange, ClassResult, Comparison, Difference, Results
from reportgen.stats.analyses.baseline_risks import baseline_risks
from reportgen.stats.compare import unpaired
from reportgen.stats.compare.changed_rows import are_identical, changed_rows
from reportgen.stats.compare.differences import Differences, by_direction, without_p
from reportgen.stats.compare.group_changes import paired_group_changes, unpaired_group_changes
from reportgen.stats.compare.paired import all_differences
from reportgen.stats.runs.recipe import Recipe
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
_ROUGH_BELOW = 30


def _roughness(classes: Sequence[ClassResult], has_runs: bool) -> list[str]:
    smallest = min((result for result in classes if result.rows), key=lambda result: result.examples, default=None)
    if smallest is None or smallest.examples >= _ROUGH_BELOW:
        return []
    exception = "" if has_runs else ", other than McNemar's"
    return [
        f"{quote(smallest.label)} counts for only {counted(smallest.examples, 'row')}. Under {_ROUGH_BELOW}, "
        f"the paired intervals and p-values are rough{exception}."
    ]


def _what_is_compared(own_runs: int, their_runs: int) -> str:
    if own_runs == their_runs == 1:
        return (
            "This compares two fitted models, not two recipes: training again with another seed can change the "
            "result. To allow for that, give several runs with --repeat."
        )
    if min(own_runs, their_runs) > 1:
        return (
            f"This compares two recipes, by the means of {own_runs:,} runs and of the baseline's {their_runs:,}. "
            "It allows for the noise of both training and rows."
        )
    if their_runs == 1:
        return f"The baseline has one run, so its training is taken to vary as these {own_runs:,} runs do."
    return f"This model has one run, so its training is taken to vary as the baseline's {their_runs:,} runs do."


def decided_by(tested: Sequence[str], comparison: Comparison, own: Results) -> Comparison:
    """With the verdict that these of its differences give, after Holm's correction."""

    def p_value(found: Difference) -> float:
        if found.p_value is not None:
            return found.p_value
        if comparison.paired:
            return 1
        return unpaired.p_from_limits(found.value or 0, found.low or 0, found.high or 0, own.confidence)

    adjusted = zip(tested, holm([p_value(comparison.differences[name]) for name in tested]), strict=True)
    better, worse = by_direction([name for name, p in adjusted if p < 1 - own.confidence], comparison.differences, own)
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
    runs = len(own.repeats) or 1, len(other.repeats) or 1
    if 2 in runs:
        notes = [*notes, "With two runs, only a very large change can be told from chance. Give three or more."]
    if tested:
        last_note = _what_is_compared(*runs)
    else:
        last_note = (
            "The two share no metric that could decide between them. Save the same kind of prediction from both: "
            "labels, or scores."
        )
    # Limits alone give an unpaired p-value back, unless few runs make its tails heavy.
    keeps_p = paired or own.repeats or other.repeats
    undecided = Comparison(
        baseline=name,
        paired=paired,
        verdict="indistinguishable",
        tested=[],
        better=[],
        worse=[],
        baseline_metrics=other.metrics,
        differences=differences if keeps_p else without_p(differences),
        classes=classes,
        notes=[*notes, last_note],
        baseline_runs=len(other.repeats) or None,
    )
    return decided_by(tested, undecided, own)


def compare_paired(
    own: Recipe, theirs: Recipe, translation: Array, name: str, options: StatisticsOptions
) -> Comparison:
    differences, classes = all_differences(own, theirs, translation, options)
    notes = _roughness(own.results.classes, has_runs=len(own.runs) + len(theirs.runs) > 2)
    comparison = _comparison(name, own.results, theirs.results, differences, classes, notes, paired=True)
    has_one_run_each = len(own.runs) == len(theirs.runs) == 1
    pair = Pair(own.runs[0].model, theirs.runs[0].model, translation) if has_one_run_each else None
    from_rows = {
        "risks": baseline_risks(own.results, theirs.results, pair),
        "changes": changed_rows(own.runs, theirs.runs),
        "identical": are_identical(own.runs, theirs.runs, translation),
        "groups": paired_group_changes(own, theirs, translation, options),
    }
    return comparison.model_copy(update=from_rows)


def compare_unpaired(own: Results, other: Results, name: str) -> Comparison:
    differences, notes = unpaired.overall_differences(own, other)
    comparison = _comparison(name, own, other, differences, unpaired.class_changes(own, other), notes, paired=False)
    of_reports = {"groups": unpaired_group_changes(own, other), "risks": baseline_risks(own, other)}
    return comparison.model_copy(update=of_reports)
