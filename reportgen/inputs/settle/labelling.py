"""Where the predicted labels come from: the file, a threshold, the top score, or nowhere."""

from dataclasses import dataclass
from typing import Literal

from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show_all
from reportgen.inputs.settle.classes import Classes
from reportgen.inputs.settle.positive import Choice
from reportgen.inputs.settle.survey import Range, ScoreSurvey
from reportgen.options import NO_THRESHOLD, ReadingOptions
from reportgen.predictions import Problem, Task
from reportgen.wording import plain, quote


@dataclass(frozen=True)
class Labelling:
    """Where the predicted labels come from."""

    source: Literal["file", "threshold", "top score", "nowhere"]
    threshold: float | None = None  # on the scale of the converted scores
    assumed: bool = False  # nobody chose the threshold


def _check_threshold(task: Task, choice: Choice) -> None:
    if task == "multiclass":
        raise ReportError(
            "--threshold needs one positive class, and this data is multiclass. "
            "Name a class with --positive, or drop it."
        )
    if choice.use == "none":
        raise ReportError("--threshold needs scores, and there are only predicted labels. Name a column with --score.")


def _check_uncut(task: Task, choice: Choice, options: ReadingOptions) -> None:
    """For a risk model, and for an operating point, whose threshold is found once the scores are counted."""
    given = f"--threshold {options.threshold}"
    if task == "multilabel":
        raise ReportError(f"{given} needs one positive class, and this data is multilabel. Drop it.")
    _check_threshold(task, choice)
    if options.abstain:
        raise ReportError(f"{given} sets the file's answers aside, so it cannot be used with --abstain. Drop one.")


def labelling_of(
    found: ScoreSurvey, roles: Roles, classes: Classes, choice: Choice, task: Task, options: ReadingOptions
) -> Labelling:
    if isinstance(options.threshold, str):
        _check_uncut(task, choice, options)
        return Labelling("nowhere")
    if options.cut is not None:
        _check_threshold(task, choice)
        return Labelling("threshold", 0 - options.cut if options.lower_is_positive else options.cut)
    if roles.predicted:
        return Labelling("file")
    classes_compete = len(classes.of_columns) > 1 and task != "multilabel"
    two_complements = len(classes.keys) == 2 and found.within_0_and_1 and not found.not_summing_to_one
    if classes_compete and not two_complements:
        return Labelling("top score")
    if found.within_0_and_1 and not options.lower_is_positive:
        return Labelling("threshold", 0.5, assumed=True)
    return Labelling("nowhere")


def how_labelled(labelling: Labelling, problem: Problem, roles: Roles, options: ReadingOptions) -> str:
    if isinstance(options.threshold, str):
        unused = f" The labels in {show_all(roles.predicted.columns)} are not evaluated." if roles.predicted else ""
        if options.threshold == NO_THRESHOLD:
            return f"The scores are judged as risks, and no threshold cuts them.{unused}"
        return f"The scores are cut at the operating point {quote(options.threshold)}.{unused}"
    if labelling.threshold is None:
        return {
            "file": "Predicted labels are the file's own.",
            "top score": "The predicted label is the class with the highest score.",
            "nowhere": "There are no predicted labels, and no threshold was given.",
        }[labelling.source]
    subject = "A label" if problem.positive is None else quote(problem.positive)
    if options.lower_is_positive:
        rule = f"{subject} is predicted when the score is at most {plain(0 - labelling.threshold)}"
    else:
        rule = f"{subject} is predicted when its score is at least {plain(labelling.threshold)}"
    if labelling.assumed:
        return f"{rule}, a cut that was assumed; --threshold sets another."
    if roles.predicted:
        return f"{rule}, in place of the file's own labels."
    return f"{rule}."


def out_of_reach(cut: float, scores: Range, problem: Problem) -> list[str]:
    """A sentence if the threshold leaves every score on one side. `scores` are as the statistics get them."""
    assert problem.threshold is not None
    low, high = scores
    if low < problem.threshold <= high:
        return []
    if problem.probabilities and not 0 <= cut <= 1:
        raise ReportError(
            f"--threshold {plain(cut)} would cut nothing: the scores are probabilities, from {low:.3g} to {high:.3g}. "
            "Give a threshold between 0 and 1, or for scorecard points, name their column with --score COL, and add "
            "--lower-is-positive if few points mean a high risk."
        )
    effect = "every" if problem.threshold <= low else "no"
    if problem.lower_is_positive:
        low, high = 0 - high, 0 - low
    return [f"That threshold cuts nothing: the scores run from {low:g} to {high:g}, so {effect} row is positive."]
