"""Everything that is settled from the survey, once, before any row is counted."""

from dataclasses import dataclass, replace
from typing import Literal

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Roles, show_all
from reportgen.inputs.settle import abstentions
from reportgen.inputs.settle.classes import Classes, settle_classes
from reportgen.inputs.settle.cutters import Cutter
from reportgen.inputs.settle.grouping import run_cutter, settle_groups
from reportgen.inputs.settle.labelling import Labelling, how_labelled, labelling_of, out_of_reach
from reportgen.inputs.settle.positive import Choice, choose, choose_for_multilabel
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Range, ScoreSurvey, Survey
from reportgen.options import NO_THRESHOLD, ReadingOptions
from reportgen.predictions import Problem, Task
from reportgen.wording import counted, quote

ScoreKind = Literal["none", "class", "top"]
_FEW_ROWS = 0.02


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
    runs: Cutter | None = None  # with --repeat

    @property
    def run_labels(self) -> tuple[str, ...]:
        return self.runs.labels[:-1] if self.runs else ()


def _scores_sum_to_one(survey: Survey) -> bool:
    return survey.scores.not_summing_to_one <= (survey.rows + survey.unlabelled) / 2


def _is_multilabel(survey: Survey, roles: Roles, options: ReadingOptions) -> bool:
    if survey.not_one_label:
        return True
    if not roles.has_truth and roles.predicted is None and roles.score and len(roles.score.names) > 1:
        return survey.scores.within_0_and_1 and not _scores_sum_to_one(survey)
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


def _score_range(found: ScoreSurvey, choice: Choice) -> Range:
    """Of the scores as the statistics get them."""
    low, high = found.range
    if choice.use == "complement":
        return 1 - high, 1 - low
    if choice.use == "from-top":
        return min(low, 1 - high), max(high, 1 - low)
    if choice.use == "negated":
        return 0 - high, 0 - low
    if choice.use == "difference":
        return low - high, high - low
    return low, high


def _decisions(
    problem: Problem, choice: Choice, labelling: Labelling, roles: Roles, options: ReadingOptions
) -> list[str]:
    decisions = []
    if problem.positive is not None:
        decisions.append(f"The positive class is {quote(problem.positive)} ({choice.reason}).")
    if problem.lower_is_positive:
        decisions.append("Lower scores point to it.")
    decisions.append(how_labelled(labelling, problem, roles, options))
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
    labelling = labelling_of(survey.scores, roles, classes, choice, task, options)
    why_no_scores = _why_no_scores(survey, roles, choice, labelling, source)
    scores = "none" if why_no_scores else _score_kind(choice)
    groups = settle_groups(survey, roles, options)

    runs = run_cutter(roles.repeat, survey, source) if roles.repeat else None
    rows = survey.rows // (len(runs.labels) - 1) if runs else survey.rows
    has_scores, weighted = scores != "none", roles.weight is not None
    probabilities = has_scores and survey.scores.within_0_and_1 and not options.lower_is_positive
    score_columns = 1 if task == "binary" or scores == "top" else len(classes.keys)
    problem = Problem(
        task=task,
        classes=_reported_classes(classes, choice.positive),
        has_labels=labelling.source != "nowhere",
        risk_model=options.threshold == NO_THRESHOLD,
        scores=scores,
        probabilities=probabilities,
        score_range=(0, 1) if probabilities else _score_range(survey.scores, choice),
        threshold=labelling.threshold if has_scores else None,
        weighted=weighted,
        binned=has_scores and _needs_bins(rows, score_columns, weighted, len(groups.groupings)),
        abstains=bool(options.abstain),
        lower_is_positive=has_scores and options.lower_is_positive,
        groupings=groups.groupings,
    )
    decisions = _decisions(problem, choice, labelling, roles, options)
    if has_scores and options.cut is not None:
        decisions += out_of_reach(options.cut, _score_range(survey.scores, choice), problem)
    notes = [*classes.notes, *choice.notes, *_nearly_one_hot(survey, roles), *groups.notes]
    if why_no_scores:
        notes.append(why_no_scores)
    return Scheme(problem, screen, classes, choice, labelling, groups.cutters, decisions, notes, runs)
