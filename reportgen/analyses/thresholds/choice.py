"""--threshold with an operating point's label: the number is found first, and the inputs are then read with it."""

from dataclasses import replace

import numpy as np

from reportgen.analyses.comparison.baseline import Baseline
from reportgen.analyses.drift.periods import immature_periods, mature_rows
from reportgen.analyses.drift.reference import has_reference, read_reference
from reportgen.analyses.study import Opened
from reportgen.analyses.thresholds import OperatingPoint, ThresholdChoice
from reportgen.analyses.thresholds.points import Thresholds
from reportgen.errors import ReportError
from reportgen.options import OPERATING_POINTS
from reportgen.read.dataset import Dataset
from reportgen.read.pairs import pair_up
from reportgen.read.survey.reader import no_progress
from reportgen.rows import Predictions
from reportgen.settings import Options
from reportgen.stats.tally import tally_rows
from reportgen.wording import plain, quote, shortest_cut

_TARGETS = {
    "min-recall": "--min-recall R",
    "min-precision": "--min-precision P",
    "max-fpr": "--max-fpr F",
    "min-cost": "--cost-fp C and --cost-fn C",
    "assured-recall": "--min-recall R",
    "assured-precision": "--min-precision P",
    "assured-fpr": "--max-fpr F",
    "budget": "--budget N",
}


def _check_can_be_cut(dataset: Dataset, label: str) -> None:
    problem = dataset.codebook.problem
    if problem.task != "binary":
        remedy = "Name a class with --positive" if problem.task == "multiclass" else "Give a number"
        raise ReportError(f"--threshold {label} needs one positive class, and this data is {problem.task}. {remedy}.")
    if problem.scores != "class":
        raise ReportError(f"--threshold {label} needs scores, and {dataset.name} has none. Name a column with --score.")


def _best_point(model: Predictions, name: str, label: str, options: Options) -> OperatingPoint:
    problem, ranking = replace(model.problem, binned=False), None
    if len(model.rows):
        tally = tally_rows(model.clustered_rows, problem, options)
        ranking = tally.scores.rankings([0])[0] if tally.scores else None
    if ranking is None or not ranking.has_both:
        raise ReportError(
            f"--threshold {label} cannot be chosen on {name}, which needs true labels of both classes for that. "
            "Give the threshold as a number."
        )
    points = Thresholds(ranking, tally, options).best_points()
    point = next((point for point in points if point.label == label), None)
    if point is None and label == "min-cost" and options.cost_columns:
        raise ReportError(f"--threshold min-cost is chosen on {name}, which lacks the column of costs. Add it there.")
    if point is None:
        raise ReportError(f"--threshold {label} needs its target. Add {_TARGETS[label]}.")
    if point.threshold is None:
        remedy = f"Change {_TARGETS[label]}, or give the threshold as a number."
        raise ReportError(f"--threshold {label} finds none on {name}. {point.note} {remedy}")
    return point


def _choice(name: str, label: str, options: Options, *models: Predictions) -> ThresholdChoice:
    """On the first model's rows. A second holds the evaluated ones, where the first are the reference."""
    on_reference = len(models) > 1
    point = _best_point(mature_rows(models[0], options.limits.mature_share), name, label, options)
    assert point.threshold is not None
    scores = np.concatenate([model.every_row.scores for model in models], axis=1)
    below = scores[scores < point.threshold]
    short = shortest_cut(point.threshold, float(below.max()) if len(below) else None)
    problem = models[0].problem
    return ThresholdChoice(
        label=label,
        title=point.title,
        threshold=problem.in_users_units(point.threshold) + 0,
        short_threshold=problem.in_users_units(short) + 0,
        on_reference=on_reference,
    )


def choose_threshold(opened: Opened, uncut: Dataset, options: Options) -> ThresholdChoice | None:
    """On the reference if there is one, and otherwise on the evaluated rows."""
    label = options.threshold
    if not isinstance(label, str) or label not in OPERATING_POINTS:
        return None
    _check_can_be_cut(uncut, label)
    if label == "budget" or not has_reference(opened, options):  # a budget is of these rows, and reads no label
        return _choice(uncut.name, label, options, uncut.whole())
    reference = read_reference(opened, uncut, options)
    _check_can_be_cut(reference, label)
    return _choice("the reference", label, options, reference.whole(), uncut.whole())


def with_its_own_cut(baseline: Baseline, uncut: Dataset, choice: ThresholdChoice, options: Options) -> Baseline:
    """A threshold that was fitted to one model would handicap the other, so the baseline gets its own."""
    if not baseline.shares_the_threshold:
        return baseline
    remedy = "Give --baseline-threshold T, or 'own' to keep its labels."
    if choice.on_reference:
        raise ReportError(
            f"--threshold {choice.label} is chosen for this model, and may not suit the baseline. {remedy}"
        )
    theirs = baseline.dataset(uncut.codebook.problem, no_progress)
    if theirs.codebook.problem.scores != "class":
        raise ReportError(f"--threshold {choice.label} needs scores, and the baseline has none. {remedy}")
    _check_can_be_cut(theirs, choice.label)
    rows = theirs.whole()
    immature = immature_periods(uncut.whole(), options.limits.mature_share) if options.time else None
    # Only the model's rows come with their periods, costs and clusters.
    if immature or options.cost_columns or (options.cluster and choice.is_assured):
        pair = pair_up(uncut.whole(), rows, baseline.file_names, options.common_rows)
        rows = (immature.left_out_of_pair(pair) if immature else pair).baseline
    return replace(baseline, chosen_cut=_choice(theirs.name, choice.label, options, rows))


def explained(dataset: Dataset, choice: ThresholdChoice) -> Dataset:
    """Its account says where the threshold comes from, and spells it with no more digits than tell the rows apart."""
    where = "on the reference" if choice.on_reference else "on these same rows"
    if choice.is_optimistic:
        where += ", so its figures are optimistic"
    decisions = []
    for sentence in dataset.reading.decisions:
        decisions.append(sentence.replace(f" {plain(choice.threshold)}", f" {plain(choice.short_threshold)}"))
    decisions.append(f"The threshold is the operating point {quote(choice.label)}, chosen {where}.")
    return replace(dataset, reading=dataset.reading.having(decisions=decisions))
