"""The one conversion path: everything settled from the survey, and rows turned into Predictions by it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show
from reportgen.inputs.settle.classes import Classes, settle_classes
from reportgen.inputs.settle.grouping import Cutter, cutter_for, grouping_of
from reportgen.inputs.settle.positive import Choice, choose
from reportgen.inputs.settle.rows import Rows
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.cells import Labels
from reportgen.options import ReadingOptions
from reportgen.predictions import Array, Grouping, Predictions, Problem
from reportgen.wording import plain, quote

_MOST_FOLDS = 100  # detected ones; more are leave-one-out, where a fold says nothing
LabelSource = Literal["file", "threshold", "top score", "nowhere"]


@dataclass(frozen=True)
class Scheme:
    problem: Problem
    classes: Classes
    choice: Choice
    labels_from: LabelSource
    cutters: tuple[tuple[Cutter, ...], ...]
    decisions: list[str]
    notes: list[str]


def settle(survey: Survey, roles: Roles, source: str, options: ReadingOptions) -> Scheme:
    several = roles.truth.form != "single" or (roles.predicted is not None and roles.predicted.form != "single")
    # One-hot rows with probabilities that sum to one are one class per row, however they are stored.
    multilabel = several and not (survey.one_label_each and survey.not_summing_to_one <= survey.rows / 2)
    classes = settle_classes(survey, roles, multilabel, source, options)
    choice = choose(survey, roles, classes, multilabel, source, options)
    labels, decisions, notes = classes.labels, [], [*classes.notes, *choice.notes]
    task: Literal["binary", "multiclass", "multilabel"] = "multilabel" if multilabel else "multiclass"
    if choice.positive is not None:
        task, positive = "binary", labels[choice.positive]
        labels = [labels[1 - choice.positive] if len(labels) == 2 else f"not {positive}", positive]
        decisions.append(f"The positive class is {quote(positive)} ({choice.reason}).")
    scores: Literal["none", "class", "top"] = (
        "none" if choice.use == "none" else "top" if choice.use == "top" else "class"
    )
    low, high = survey.score_range
    probabilities = scores != "none" and low >= 0 and high <= 1
    ranges = {"reversed": (-high, -low), "difference": (low - high, high - low)}
    if options.threshold is not None:
        _check_threshold(task, scores)

    labels_from, threshold = _label_source(survey, roles, classes, multilabel, probabilities, options)
    decisions.append(_how_labelled(labels_from, "A label" if multilabel else quote(labels[-1]), threshold, roles))
    cutters, groupings = _groups(survey, roles, notes, options)

    columns = 0 if scores == "none" else 1 if task == "binary" or scores == "top" else len(labels)
    held = survey.rows * (columns + (roles.weight is not None)) * (1 + len(groupings))
    problem = Problem(
        task=task,
        classes=tuple(labels),
        has_labels=labels_from != "nowhere",
        scores=scores,
        probabilities=probabilities,
        score_range=(0, 1) if probabilities else ranges.get(choice.use, (low, high)),
        threshold=threshold,
        weighted=roles.weight is not None,
        binned=columns > 0 and (survey.rows > limits.ROWS_AT_ONCE or held > limits.SCORES_AT_ONCE),
        groupings=tuple(groupings),
    )
    return Scheme(problem, classes, choice, labels_from, tuple(cutters), decisions, notes)


def _label_source(
    survey: Survey, roles: Roles, classes: Classes, multilabel: bool, probabilities: bool, options: ReadingOptions
) -> tuple[LabelSource, float | None]:
    """Where the predicted labels come from, and the threshold if they come from one."""
    if options.threshold is not None:
        return "threshold", options.threshold
    if roles.predicted:
        return "file", None
    per_class = len(classes.of_columns) > 1 and not multilabel
    if per_class and (len(classes.keys) > 2 or not probabilities or survey.not_summing_to_one):
        return "top score", None
    return ("threshold", 0.5) if probabilities else ("nowhere", None)


def _how_labelled(source: LabelSource, subject: str, threshold: float | None, roles: Roles) -> str:
    if threshold is not None:
        instead = ", in place of the file's own labels" if roles.predicted else ""
        return f"{subject} is predicted when its score is at least {plain(threshold)}{instead}."
    return {
        "file": "Predicted labels are the file's own.",
        "top score": "The predicted label is the class with the highest score.",
        "nowhere": "There are no predicted labels, and no threshold was given.",
    }[source]


def _groups(
    survey: Survey, roles: Roles, notes: list[str], options: ReadingOptions
) -> tuple[list[tuple[Cutter, ...]], list[Grouping]]:
    cutters = [tuple(cutter_for(c, survey.groups[c], options, False) for c in columns) for columns in roles.slices]
    groupings = [grouping_of(each, is_fold=False) for each in cutters]
    if roles.fold is not None:
        found = survey.groups[roles.fold]
        if options.fold is None and max(len(counts) for _, counts in found) > _MOST_FOLDS:
            notes.append(f"{show(roles.fold)} has over {_MOST_FOLDS} values, so folds are not reported one by one.")
        else:
            cutters.append((cutter_for(roles.fold, found, options, True),))
            groupings.append(grouping_of(cutters[-1], is_fold=True))
    return cutters, groupings


def _check_threshold(task: str, scores: str) -> None:
    if task == "multiclass":
        raise ReportError(
            "--threshold needs one positive class, and this data is multiclass. "
            "Name a class with --positive, or drop it."
        )
    if scores == "none":
        raise ReportError("--threshold needs scores, and there are only predicted labels. Name a column with --score.")


def _indices(labels: Labels, classes: dict[str, int], count: int, rows: int, multilabel: bool) -> Array:
    lookup = np.array([classes.get(spelling, 0) for spelling in labels.spellings], np.min_scalar_type(count))
    if not multilabel:
        return lookup.take(labels.codes)
    matrix = np.zeros((count, rows), dtype=bool)
    matrix[lookup[labels.codes], np.arange(rows) if labels.owners is None else labels.owners] = True
    return matrix


def convert(rows: Rows, roles: Roles, scheme: Scheme, options: ReadingOptions) -> Predictions:
    problem, classes, positive = scheme.problem, scheme.classes, scheme.choice.positive
    shape = len(classes.keys), len(rows), problem.task == "multilabel"
    truth = _indices(rows.truth, classes.of_truth, *shape)
    predicted = _indices(rows.predicted, classes.of_predicted, *shape) if rows.predicted else None
    scores = None if scheme.choice.use == "none" else rows.scores
    if scores is not None and len(scores) > 1:
        if classes.of_columns != sorted(classes.of_columns):
            scores = scores[np.argsort(classes.of_columns)]
        if scheme.labels_from == "top score":
            predicted = scores.argmax(axis=0)
        if positive is not None:
            scores = scores[[positive]] - (scores[1 - positive] if scheme.choice.use == "difference" else 0)
    if positive is not None:
        truth = (truth == positive).view(np.uint8)
        predicted = None if predicted is None else (predicted == positive).view(np.uint8)
    if scores is not None:
        if scheme.choice.use == "reversed":
            scores = 1 - scores if problem.probabilities else -scores
        elif scheme.choice.use == "from-top":
            scores = np.where(predicted == 1, scores, 1 - scores)
        if scheme.labels_from == "threshold":
            predicted = scores >= problem.threshold
            predicted = predicted[0].view(np.uint8) if positive is not None else predicted

    groups = []
    for cutters, grouping in zip(scheme.cutters, problem.groupings, strict=True):
        codes = np.zeros(len(rows), np.min_scalar_type(len(grouping.labels)))
        for cutter in cutters:
            places, values = rows.categories(cutter.column)
            codes = codes * len(cutter.labels) + cutter.groups_of(values, options).astype(codes.dtype).take(places)
        groups.append(codes)
    return Predictions(truth, predicted, scores, rows.numbers(roles.weight), tuple(groups))
