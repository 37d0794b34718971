"""What each option needs of the data, and the refusal or the note where that is lacking."""

from collections.abc import Iterator

from reportgen.analyses.study import Inputs, Study
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, OPERATING_POINTS, Need, flag
from reportgen.read.formats.columnar import ColumnarPart
from reportgen.read.formats.memory import MemoryPart
from reportgen.rows import Problem
from reportgen.settings import Options
from reportgen.wording import typed


def check_repeats(options: Options) -> None:
    """Some options judge the one model that is to be used, and a mean over runs would hide what it does."""
    refused = [flag(name) for name in options.needing("one model")]
    if options.threshold in OPERATING_POINTS:
        refused.append(f"--threshold {options.threshold}")
    if options.repeat is not None and refused:
        one_run = "that run's file" if options.repeat == "file" else typed("--where", f"{options.repeat}=RUN")
        raise ReportError(
            f"{refused[0]} is for one fitted model, and --repeat evaluates a recipe. Drop one of them: for the run "
            f"that you will use, give {one_run} in place of --repeat."
        )


def check_without_truth(options: Options, inputs: Inputs) -> None:
    if names := options.needing("truth") or ["reference"] * (inputs.reference is not None):
        raise ReportError(f"{flag(names[0])} needs the truth, so it cannot be used with --truth none. Drop one.")
    if isinstance(options.threshold, str):
        raise ReportError("With --truth none, --threshold must be a number: the cut behind your decisions.")


def check_needs(options: Options, problem: Problem) -> None:
    lacks: dict[Need, str] = {}
    if not problem.classes:
        otherwise = ", or give --task classes" if problem.task == "regression" else ""
        refusal = f"needs classes, and this data is {problem.task}. Drop it{otherwise}."
        lacks = dict.fromkeys(
            ("classes", "binary", "if scores", "if labels", "if binary scores", "if class scores"), refusal
        )
    elif problem.task != "binary":
        remedy = "Name a class with --positive, or drop it." if problem.task == "multiclass" else "Drop it."
        lacks["binary"] = f"needs one positive class, and this data is {problem.task}. {remedy}"
    if problem.scores == "none" and problem.abstains:
        lacks["scores"] = (
            "needs a score for the classes in every row, and a row that abstains has none. Drop it, or keep the "
            "answered rows with --where or --drop-missing in place of --abstain."
        )
    elif problem.scores == "none":
        lacks["scores"] = "needs scores, and there are only predicted labels. Name a column with --score."
    if not problem.probabilities:
        lacks["probabilities"] = (
            "needs probabilities, and these scores are not. Save probabilities, or give --logits if the scores are "
            "logits."
        )
    if problem.task == "multilabel":
        lacks["one answer"] = "needs one predicted class in each row, and this data is multilabel. Drop it."
    elif not problem.has_labels and options.threshold not in OPERATING_POINTS:  # those are cut once they are chosen
        lacks["one answer"] = "needs predicted labels, and these scores are not cut. Give --threshold a number."
    for need, refusal in lacks.items():
        if names := [name for name in options.needing(need) if getattr(options, name) != (NO_COLUMN,)]:
            raise ReportError(f"{flag(names[0])} {refusal}")


def _idle_needs(study: Study) -> dict[Need, str]:
    problem, opened, options = study.problem, study.opened, study.options
    classes = study.measured.results.classes
    sources = (opened.predictions, opened.truth, opened.baseline, opened.reference)
    parts = [part for source in sources if source for part in source.parts]
    may_read_dates = bool(problem.groupings or options.scan or options.where or options.reference_where)
    found: dict[Need, tuple[bool, str]] = {
        "if scores": (problem.scores != "none", "there are no scores"),
        "if labels": (problem.has_labels, "there are no predicted labels"),
        "if binary scores": (problem.task == "binary" and problem.scores != "none", "no positive class has a score"),
        "if class scores": (
            problem.task == "multiclass" and problem.scores == "class",
            "it needs a score for each of three classes or more",
        ),
        "if both classes": (all(result.support for result in classes), "every row is of one class"),
        "if groups": (bool(options.slice or options.protected), "there is no --slice or --protected"),
        "if dates": (may_read_dates, "no column is read as dates"),
        "if baseline": (study.baseline is not None, "there is no baseline"),
        "if text": (not all(isinstance(part, ColumnarPart) for part in parts), "no input is a text file"),
        "if workbook": (any(isinstance(part, MemoryPart) for part in parts), "no input is a workbook"),
    }
    return {need: reason for need, (is_met, reason) in found.items() if not is_met}


def idle_options(study: Study) -> Iterator[str]:
    """Options that could change nothing get a note and no refusal, since one settings file may serve many data sets."""
    for need, reason in _idle_needs(study).items():
        for name in study.options.needing(need):
            if getattr(study.options, name) is not False:
                yield f"{flag(name)} has no effect: {reason}."
