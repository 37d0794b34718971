"""--threshold with an operating point's label: the number is found first, and the inputs are then read with it."""

from dataclasses import replace

import numpy as np

from reportgen.builder.baseline import Baseline
from reportgen.builder.opening import Opened
from reportgen.builder.referencing import has_reference, read_reference
from reportgen.errors import ReportError
from reportgen.inputs.dataset import Dataset, no_progress
from reportgen.options import OPERATING_POINTS, Options, StatisticsOptions
from reportgen.predictions import Model
from reportgen.report.records import OperatingPoint
from reportgen.report.records.stability import ThresholdChoice
from reportgen.stats.analyses.operating_points import Thresholds
from reportgen.stats.drift.samples import every_row
from reportgen.stats.tally.tally import tally_rows
from reportgen.stats.uncertainty.label_estimates import LabelTally
from reportgen.wording import plain, quote, shortest_cut

_TARGETS = {
    "min-recall": "--min-recall R",
    "min-precision": "--min-precision P",
    "max-fpr": "--max-fpr F",
    "min-cost": "--cost-fp C and --cost-fn C",
}


def _check_can_be_cut(dataset: Dataset, label: str) -> None:
    problem = dataset.scheme.problem
    if problem.task != "binary":
        remedy = "Name a class with --positive" if problem.task == "multiclass" else "Give a number"
        raise ReportError(f"--threshold {label} needs one positive class, and this data is {problem.task}. {remedy}.")
    if problem.scores != "class":
        raise ReportError(f"--threshold {label} needs scores, and {dataset.name} has none. Name a column with --score.")


def _best_point(model: Model, name: str, label: str, options: StatisticsOptions) -> OperatingPoint:
    problem, ranking = replace(model.problem, binned=False), None
    if len(model.rows):
        tally = tally_rows(model.rows, problem, options)
        ranking = tally.scores.ranking([0]) if tally.scores else None
    if ranking is None or not ranking.has_both:
        raise ReportError(
            f"--threshold {label} cannot be chosen on {name}, which needs true labels of both classes for that. "
            "Give the threshold as a number."
        )
    points = Thresholds(ranking, LabelTally(tally), problem, options).best_points()
    point = next((point for point in points if point.label == label), None)
    if point is None:
        raise ReportError(f"--threshold {label} needs its target. Add {_TARGETS[label]}.")
    if point.threshold is None:
        raise ReportError(f"--threshold {label} finds none on {name}. {point.note} Change {_TARGETS[label]}.")
    return point


def _choice(judged: Dataset, chosen_on: Dataset, label: str, options: StatisticsOptions) -> ThresholdChoice:
    _check_can_be_cut(chosen_on, label)
    on_reference = chosen_on is not judged
    models = [chosen_on.whole(), *([judged.whole()] if on_reference else [])]
    point = _best_point(models[0], "the reference" if on_reference else judged.name, label, options)
    assert point.threshold is not None
    scores = np.concatenate([every_row(model).scores for model in models], axis=1)
    below = scores[scores < point.threshold]
    short = shortest_cut(point.threshold, float(below.max()) if len(below) else None)
    sign = -1 if models[0].problem.lower_is_positive else 1
    return ThresholdChoice(
        label=label,
        title=point.title,
        threshold=sign * point.threshold + 0,
        short_threshold=sign * short + 0,
        on_reference=on_reference,
    )


def choose_threshold(opened: Opened, uncut: Dataset, options: Options) -> ThresholdChoice | None:
    """On the reference if there is one, and otherwise on the evaluated rows."""
    label = options.threshold
    if not isinstance(label, str) or label not in OPERATING_POINTS:
        return None
    _check_can_be_cut(uncut, label)
    chosen_on = read_reference(opened, uncut, options) if has_reference(opened, options) else uncut
    return _choice(uncut, chosen_on, label, options.for_statistics())


def with_its_own_cut(baseline: Baseline, uncut: Dataset, choice: ThresholdChoice, options: Options) -> Baseline:
    """A threshold that was fitted to one model would handicap the other, so the baseline gets its own."""
    if not baseline.shares_the_threshold:
        return baseline
    remedy = "Give --baseline-threshold T, or 'own' to keep its labels."
    if choice.on_reference:
        raise ReportError(
            f"--threshold {choice.label} is chosen for this model, and may not suit the baseline. {remedy}"
        )
    theirs = baseline.dataset(uncut.scheme.problem, no_progress)
    if theirs.scheme.problem.scores != "class":
        raise ReportError(f"--threshold {choice.label} needs scores, and the baseline has none. {remedy}")
    return replace(baseline, chosen_cut=_choice(theirs, theirs, choice.label, options.for_statistics()))


def explained(dataset: Dataset, choice: ThresholdChoice) -> Dataset:
    """Its account says where the threshold comes from, and spells it with no more digits than tell the rows apart."""
    where = "on the reference" if choice.on_reference else "on these same rows, so its figures are optimistic"
    decisions = []
    for sentence in dataset.reading.decisions:
        decisions.append(sentence.replace(f" {plain(choice.threshold)}", f" {plain(choice.short_threshold)}"))
    decisions.append(f"The threshold is the operating point {quote(choice.label)}, chosen {where}.")
    return replace(dataset, reading=dataset.reading.model_copy(update={"decisions": decisions}))
