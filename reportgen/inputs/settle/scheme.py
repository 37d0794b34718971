"""Everything that is settled from the survey, once, before any row is counted."""

from dataclasses import dataclass, replace
from typing import Literal

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show_all
from reportgen.inputs.settle import abstentions
from reportgen.inputs.settle.classes import Classes, settle_classes
from reportgen.inputs.settle.grouping import Cutter, settle_groups
from reportgen.inputs.settle.positive import Choice, choose, choose_for_multilabel
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Range, ScoreSurvey, Survey
from reportgen.options import ReadingOptions
from reportgen.predictions import Problem
from reportgen.wording import counted, plain, quote

Task = Literal["binary", "multiclass", "multilabel"]
ScoreKind = Literal["none", "class", "top"]
_FEW_ROWS = 0.02


@dataclass(frozen=True)
class Labelling:
    """Where the predicted labels come from."""

    source: Literal["file", "threshold", "top score", "nowhere"]
    threshold: float | None = None  # on the scale of the converted scores
    assumed: bool = False  # nobody chose the threshold


@dataclass(frozen=True)
class Scheme:
    problem: Problem
    screen: Screen
    classes: Classes
    choice: Choice
    labelling: Labelling
    cutters: tuple[tuple[Cutter, ...], ...]
    decisions: list[str]
    notes: list[str]


def _scores_sum_to_one(survey: Survey) -> bool:
    return survey.scores.not_summing_to_one <= survey.rows / 2


def _is_multilabel(survey: Survey, roles: Roles, options: ReadingOptions) -> bool:
    if survey.not_one_label:
        return True
    if all(field.form == "single" for field in (roles.truth, roles.predicted) if field):
        return False
    # With one label to a row, only scores that do not compete speak for labels that are independent.
    said_to_be_one_hot = roles.truth.form == "columns" and bool(options.truth)
    return not (said_to_be_one_hot or _scores_sum_to_one(survey))


def _nearly_one_hot(survey: Survey, roles: Roles) -> list[str]:
    """A note for when a few rows, which may be faults, are all that makes the data multilabel."""
    are_few = 0 < survey.not_one_label <= max(1, _FEW_ROWS * survey.rows)
    if not (are_few and roles.truth.form in ("columns", "vector") and _scores_sum_to_one(survey)):
        return []
    return [
        f"The data is read as multilabel only because {counted(survey.not_one_label, 'row has', 'rows have')} "
        f"no label or several, the first in {survey.first_not_one_label}. If it is one-hot, mend that."
    ]


def _task(choice: Choice, multilabel: bool) -> Task:
    if multilabel:
        return "multilabel"
    return "multiclass" if choice.positive is None else "binary"


def _reported_classes(classes: Classes, positive: int | None) -> tuple[str, ...]:
    labels = classes.labels
    if positive is None:
        return tuple(labels)
    negative = labels[1 - positive] if len(labels) == 2 else f"not {labels[positive]}"
    return negative, labels[positive]


def _score_kind(choice: Choice) -> ScoreKind:
    if choice.use == "none" or choice.use == "top":
        return choice.use
    return "class"


def _score_range(found: ScoreSurvey, choice: Choice, probabilities: bool) -> Range:
    """Of the scores as the statistics get them."""
    low, high = found.range
    if probabilities:
        return 0, 1
    if choice.use == "negated":
        return 0 - high, 0 - low
    if choice.use == "difference":
        return low - high, high - low
    return low, high


def _check_threshold(task: Task, choice: Choice) -> None:
    if task == "multiclass":
        raise ReportError(
            "--threshold needs one positive class, and this data is multiclass. "
            "Name a class with --positive, or drop it."
        )
    if choice.use == "none":
        raise ReportError("--threshold needs scores, and there are only predicted labels. Name a column with --score.")


def _labelling(
    found: ScoreSurvey, roles: Roles, classes: Classes, choice: Choice, task: Task, options: ReadingOptions
) -> Labelling:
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


def _how_labelled(labelling: Labelling, problem: Problem, roles: Roles, options: ReadingOptions) -> str:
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


def _decisions(
    problem: Problem, choice: Choice, labelling: Labelling, roles: Roles, options: ReadingOptions
) -> list[str]:
    decisions = []
    if problem.positive is not None:
        decisions.append(f"The positive class is {quote(problem.positive)} ({choice.reason}).")
    if problem.lower_is_positive:
        decisions.append("Lower scores point to it.")
    decisions.append(_how_labelled(labelling, problem, roles, options))
    if problem.abstains:
        decisions.append(abstentions.decision(options))
    return decisions


def _choice(survey: Survey, roles: Roles, classes: Classes, source: str, options: ReadingOptions) -> Choice:
    labels_need_scores = options.threshold is not None or roles.predicted is None
    if survey.unscored_abstentions and not labels_need_scores:
        roles = replace(roles, score=None)  # there is no need to ask about scores that will not be used
    return choose(survey.scores, roles, classes, source, options)


def _why_no_scores(survey: Survey, roles: Roles, choice: Choice, labelling: Labelling, source: str) -> str | None:
    """Figures on the answered rows alone would flatter the model, so scores count only if every row has them."""
    if roles.score is None or not survey.abstentions:
        return None
    if roles.score.form == "top" or choice.use == "top":
        why = "the predicted class's probability means nothing where no class was predicted"
    elif survey.unscored_abstentions:
        why = f"{counted(survey.unscored_abstentions, 'abstention has', 'abstentions have')} none"
    else:
        return None
    if labelling.source == "nowhere":
        raise ReportError(
            f"{source}: the scores cannot be ranked, since {why}, and there are no predicted labels. "
            "Give --threshold, or give --drop-missing in place of --abstain."
        )
    return f"No figure rests on the scores in {show_all(roles.score.columns)}, since {why}."


def _needs_bins(rows: int, score_columns: int, weighted: bool, groupings: int) -> bool:
    """Whether there are too many scores for exact tables."""
    held = rows * (score_columns + weighted) * (1 + groupings)
    return rows > limits.ROWS_AT_ONCE or held > limits.SCORES_AT_ONCE


def settle(survey: Survey, screen: Screen, roles: Roles, source: str, options: ReadingOptions) -> Scheme:
    multilabel = _is_multilabel(survey, roles, options)
    if multilabel and options.abstain:
        raise abstentions.for_multilabel(source)
    classes = settle_classes(survey, roles, multilabel, source, options)
    if multilabel:
        choice = choose_for_multilabel(roles, classes, source, options)
    else:
        choice = _choice(survey, roles, classes, source, options)
    task = _task(choice, multilabel)
    labelling = _labelling(survey.scores, roles, classes, choice, task, options)
    why_no_scores = _why_no_scores(survey, roles, choice, labelling, source)
    scores = "none" if why_no_scores else _score_kind(choice)
    groups = settle_groups(survey, roles, options)

    has_scores, weighted = scores != "none", roles.weight is not None
    probabilities = has_scores and survey.scores.within_0_and_1 and not options.lower_is_positive
    score_columns = 1 if task == "binary" or scores == "top" else len(classes.keys)
    problem = Problem(
        task=task,
        classes=_reported_classes(classes, choice.positive),
        has_labels=labelling.source != "nowhere",
        scores=scores,
        probabilities=probabilities,
        score_range=_score_range(survey.scores, choice, probabilities),
        threshold=labelling.threshold if has_scores else None,
        weighted=weighted,
        binned=has_scores and _needs_bins(survey.rows, score_columns, weighted, len(groups.groupings)),
        abstains=bool(options.abstain),
        lower_is_positive=has_scores and options.lower_is_positive,
        groupings=groups.groupings,
    )
    decisions = _decisions(problem, choice, labelling, roles, options)
    notes = [*classes.notes, *choice.notes, *_nearly_one_hot(survey, roles), *groups.notes]
    if why_no_scores:
        notes.append(why_no_scores)
    return Scheme(problem, screen, classes, choice, labelling, groups.cutters, decisions, notes)
