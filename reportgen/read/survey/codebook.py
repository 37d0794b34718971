"""What the survey decides once, and how every block of cells then becomes Rows."""

from dataclasses import dataclass, replace
from math import prod
from typing import Literal

import numpy as np

from reportgen import limits
from reportgen.columns import DESCRIPTIVE, ColumnKey
from reportgen.errors import ReportError
from reportgen.options import NO_THRESHOLD, ReadingOptions
from reportgen.read.detect.layouts import GENERIC
from reportgen.read.roles import Requested, Roles
from reportgen.read.survey import abstentions, scales
from reportgen.read.survey.classes import Classes, classes_of
from reportgen.read.survey.groups import Factor, groups_of, run_factor
from reportgen.read.survey.raw_rows import CellMeanings, RawRows, UsableRows, check_amounts
from reportgen.read.survey.scores import (
    LabelSource,
    PositiveClass,
    choose,
    choose_for_multilabel,
    how_labelled,
    label_source_of,
    out_of_reach,
)
from reportgen.read.survey.survey import Range, ScoreSurvey, Survey
from reportgen.read.table.cells import PART_MARK, Labels, Numbers
from reportgen.read.table.labels import Vocabulary, by_key
from reportgen.read.table.names import show_all
from reportgen.records import Deployment
from reportgen.rows import Array, Problem, Rows
from reportgen.tasks import Task
from reportgen.wording import counted, quote

ScoreKind = Literal["none", "class", "top"]
_FEW_ROWS = 0.02


@dataclass(frozen=True)
class Codebook:
    problem: Problem
    meanings: CellMeanings
    classes: Classes
    choice: PositiveClass
    label_source: LabelSource
    factors: tuple[tuple[Factor, ...], ...]
    decisions: list[str]
    notes: list[str]
    runs: Factor | None = None  # with --repeat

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


def _task(choice: PositiveClass, multilabel: bool) -> Task:
    if multilabel:
        return "multilabel"
    return "multiclass" if choice.positive is None else "binary"


def _reported_classes(classes: Classes, positive: int | None) -> tuple[str, ...]:
    labels = classes.labels
    if positive is None:
        return tuple(labels)
    negative = labels[1 - positive] if len(labels) == 2 else f"not {labels[positive]}"
    return negative, labels[positive]


def _score_kind(choice: PositiveClass) -> ScoreKind:
    if choice.use == "none" or choice.use == "top":
        return choice.use
    return "class"


def _score_range(found: ScoreSurvey, choice: PositiveClass) -> Range:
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
    problem: Problem, choice: PositiveClass, label_source: LabelSource, roles: Roles, options: ReadingOptions
) -> list[str]:
    decisions = []
    if problem.positive is not None:
        decisions.append(f"The positive class is {quote(problem.positive)} ({choice.reason}).")
    if problem.scale:
        decisions.append(scales.decision(problem))
    if problem.lower_is_positive:
        decisions.append("Lower scores point to it.")
    decisions.append(how_labelled(label_source, problem, roles, options))
    if problem.abstains:
        decisions.append(abstentions.decision(options))
    return decisions


def _choice(survey: Survey, roles: Roles, classes: Classes, source: str, options: ReadingOptions) -> PositiveClass:
    labels_need_scores = options.threshold is not None or roles.predicted is None
    if survey.unscored_abstentions and not labels_need_scores:
        roles = replace(roles, score=None)  # there is no need to ask about scores that will not be used
    return choose(survey.scores, roles, classes, source, options)


def _why_no_scores(
    survey: Survey, roles: Roles, choice: PositiveClass, label_source: LabelSource, source: str
) -> str | None:
    """Figures on the answered rows alone would flatter the model, so scores count only if every row has them."""
    if roles.score is None or not survey.abstentions:
        return None
    if roles.score.form == "top" or choice.use == "top":
        why = "the predicted class's probability means nothing where no class was predicted"
    elif survey.unscored_abstentions:
        why = f"{counted(survey.unscored_abstentions, 'abstention has', 'abstentions have')} none"
    else:
        return None
    if label_source.source == "nowhere":
        raise ReportError(
            f"{source}: the scores cannot be ranked, since {why}, and there are no predicted labels. "
            "Give --threshold, or give --drop-missing in place of --abstain."
        )
    return f"No figure rests on the scores in {show_all(roles.score.columns)}, since {why}."


def _needs_bins(rows: int, score_columns: int, weighted: bool, groupings: int) -> bool:
    """Whether there are too many scores for exact tables."""
    held = rows * (score_columns + weighted) * (1 + groupings)
    return rows > limits.ROWS_AT_ONCE or held > limits.SCORES_AT_ONCE


def _column_keys(roles: Roles) -> tuple[ColumnKey, ...]:
    return tuple(dict.fromkeys(each.key for each in roles.requested_as("amounts", *DESCRIPTIVE)))


def codebook_of_numbers(
    survey: Survey, meanings: CellMeanings, roles: Roles, source: str, options: ReadingOptions
) -> Codebook:
    groups = groups_of(survey, roles, options)
    problem = Problem(
        task="graded" if roles.are_marks else "regression",
        classes=(),
        pass_or_fail=roles.are_marks and not survey.predicted[PART_MARK],
        has_labels=False,
        weighted=roles.weight is not None,
        counted=roles.count is not None,
        binned=survey.rows > limits.ROWS_AT_ONCE,
        groupings=groups.groupings,
        columns=_column_keys(roles),
    )
    decisions = [] if options.task else ["The values are read as amounts. If they are classes, give --task classes."]
    if roles.are_marks:
        tool = "" if roles.layout == GENERIC else f" of {roles.layout.name}"
        decisions = [f"The marks{tool} are taken as they stand. No answer is graded again."]
    no_classes, no_scores = Classes([], Vocabulary({}), {}, {}, [], [], {}, []), PositiveClass(None, "none")
    runs = run_factor(roles.repeat, survey, source) if roles.repeat else None
    return Codebook(
        problem, meanings, no_classes, no_scores, LabelSource("file"), groups.factors, decisions, groups.notes, runs
    )


def _deployment(survey: Survey, classes: Classes, positive: int, runs: int, prevalence: float) -> Deployment:
    sides = [0.0, 0.0]
    for spelling, weight in (survey.truth_weight or survey.truth).items():
        sides[classes.of_truth.get(spelling) == positive] += weight / runs
    return Deployment(prevalence=prevalence, negatives=sides[0], positives=sides[1])


def _has_costs(roles: Roles, options: ReadingOptions) -> bool:
    at_hand = {each.request.option for each in roles.requested}
    return options.cost_fp is not None and all(each.option in at_hand for each in options.cost_columns)


def codebook_of(survey: Survey, meanings: CellMeanings, roles: Roles, source: str, options: ReadingOptions) -> Codebook:
    multilabel = _is_multilabel(survey, roles, options)
    if multilabel and options.abstain:
        raise abstentions.for_multilabel(source)
    if options.ordered:
        scales.check_answers(roles, source)
    classes = classes_of(survey, roles, multilabel, source, options)
    if multilabel:
        choice = choose_for_multilabel(roles, classes, source, options)
    else:
        choice = _choice(survey, roles, classes, source, options)
    task = _task(choice, multilabel)
    label_source = label_source_of(survey.scores, roles, classes, choice, task, options)
    why_no_scores = _why_no_scores(survey, roles, choice, label_source, source)
    scores = "none" if why_no_scores else _score_kind(choice)
    groups = groups_of(survey, roles, options)

    runs = run_factor(roles.repeat, survey, source) if roles.repeat else None
    run_count = len(runs.labels) - 1 if runs else 1
    has_scores, weighted = scores != "none", roles.weight is not None
    probabilities = has_scores and survey.scores.within_0_and_1 and not options.lower_is_positive
    score_columns = 1 if task == "binary" or scores == "top" else len(classes.keys)
    deployment = None
    if options.prevalence is not None and choice.positive is not None:
        deployment = _deployment(survey, classes, choice.positive, run_count, options.prevalence)
    problem = Problem(
        task=task,
        classes=_reported_classes(classes, choice.positive),
        has_labels=label_source.source != "nowhere",
        risk_model=options.threshold == NO_THRESHOLD,
        scores=scores,
        probabilities=probabilities,
        score_range=(0, 1) if probabilities else _score_range(survey.scores, choice),
        threshold=label_source.threshold if has_scores else None,
        weighted=weighted,
        counted=roles.count is not None,
        binned=has_scores and _needs_bins(survey.rows // run_count, score_columns, weighted, len(groups.groupings)),
        abstains=bool(options.abstain),
        lower_is_positive=has_scores and options.lower_is_positive,
        deployment=deployment,
        has_costs=task == "binary" and _has_costs(roles, options),
        groupings=groups.groupings,
        columns=_column_keys(roles),
    )
    if options.ordered:
        problem = replace(problem, scale=scales.scale_of(classes.keys, problem, source, options))
        if not options.classes:
            scales.check_codes(problem.scale, list(by_key(survey.truth)), roles, source)
    decisions = _decisions(problem, choice, label_source, roles, options)
    if has_scores and options.cut is not None:
        decisions += out_of_reach(options.cut, _score_range(survey.scores, choice), problem)
    notes = [*classes.notes, *choice.notes, *_nearly_one_hot(survey, roles), *groups.notes]
    if why_no_scores:
        notes.append(why_no_scores)
    return Codebook(problem, meanings, classes, choice, label_source, groups.factors, decisions, notes, runs)


# The one path from usable rows to Rows


def _against_the_rest(indices: Array, positive: int | None) -> Array:
    return indices if positive is None else (indices == positive).view(np.uint8)


def _indices(labels: Labels, class_of: dict[str, int], rows: int, codebook: Codebook) -> Array:
    count = len(codebook.classes.keys)
    lookup = np.array([class_of.get(spelling, 0) for spelling in labels.spellings], np.min_scalar_type(count))
    if codebook.problem.task != "multilabel":
        return _against_the_rest(lookup.take(labels.codes), codebook.choice.positive)
    owners = np.arange(rows) if labels.owners is None else labels.owners
    matrix = np.zeros((count, rows), dtype=bool)
    matrix[lookup[labels.codes], owners] = True
    return matrix


def _in_class_order(scores: Array, of_columns: list[int]) -> Array:
    return scores if of_columns == sorted(of_columns) else scores[np.argsort(of_columns)]


def _of_positive_class(scores: Array, positive: int, predicted: Array | None, codebook: Codebook) -> Array:
    use = codebook.choice.use
    if use == "difference":
        return scores[[positive]] - scores[1 - positive]
    if use == "complement":
        return 1 - scores
    if use == "negated":
        return 0 - scores  # unlike -scores, this never gives -0.0
    if use == "from-top":
        return np.where(predicted == 1, scores, 1 - scores)
    return scores[[positive]] if len(scores) > 1 else scores


def _labels_and_scores(rows: RawRows, codebook: Codebook) -> tuple[Array | None, Array | None]:
    positive, label_source = codebook.choice.positive, codebook.label_source
    predicted = None
    if rows.predicted:
        predicted = _indices(rows.predicted, codebook.classes.of_predicted, len(rows), codebook)
    if rows.scores is None or codebook.choice.use == "none":
        return predicted, None
    scores = _in_class_order(rows.scores, codebook.classes.of_columns)
    if label_source.source == "top score":
        predicted = _against_the_rest(scores.argmax(axis=0), positive)
    if positive is not None:
        scores = _of_positive_class(scores, positive, predicted, codebook)
    if label_source.threshold is not None:
        called = scores >= label_source.threshold
        predicted = called if positive is None else called[0].view(np.uint8)
    return predicted, scores


def _group_codes(rows: RawRows, factors: tuple[Factor, ...]) -> Array:
    codes = np.zeros(len(rows), np.min_scalar_type(prod(len(factor.labels) for factor in factors)))
    for factor in factors:
        places, values = rows.categories(factor.column)
        group_of_value = factor.groups_of(values).astype(codes.dtype)
        codes = codes * len(factor.labels) + group_of_value.take(places)
    return codes


def _answers(usable: UsableRows, codebook: Codebook) -> tuple[Array, Array | None, Array | None]:
    """The truth, the predictions and the scores."""
    rows, problem = usable.rows, codebook.problem
    if isinstance(rows.truth, Numbers) and isinstance(rows.predicted, Numbers):
        return rows.truth.values if rows.truth.codes.all() else np.zeros(len(rows)), rows.predicted.values, None
    truth = _indices(rows.truth, codebook.classes.of_truth, len(rows), codebook)
    with np.errstate(invalid="ignore"):  # an abstention's scores may be anything
        predicted, scores = _labels_and_scores(rows, codebook)
    if not problem.has_labels:
        predicted = None
    if predicted is not None and problem.abstains:
        predicted[usable.abstained] = problem.no_answer
    if problem.scores == "none":
        scores = None
    return truth, predicted, scores


def _dates(rows: RawRows, factor: Factor) -> Array:
    """Numbers that put the rows in order of time, and NaN for those that have no date."""
    places, values = rows.categories(factor.column)
    groups = factor.groups_of(values)
    dates = groups if factor.numbers_of is None else factor.numbers_of(values)
    return np.where(groups == len(factor.labels) - 1, np.nan, dates)[places]


def _amounts(usable: UsableRows, wanted: Requested, truth: Array) -> Array:
    """Only a positive row can be missed, so only that needs the cost of a miss."""
    amounts = np.asarray(usable.rows.numbers(wanted.column))
    if wanted.request.of_class is None or not usable.are_labelled:
        return amounts
    is_spared = np.isnan(amounts) & (truth != wanted.request.of_class)
    check_amounts(usable.rows, wanted.column, wanted.request.noun, ~is_spared)
    return np.where(is_spared, 0, amounts)


def convert(usable: UsableRows, roles: Roles, codebook: Codebook) -> Rows:
    rows, (truth, predicted, scores) = usable.rows, _answers(usable, codebook)
    groups = tuple(_group_codes(rows, factors) for factors in codebook.factors)
    if codebook.runs:
        groups += (_group_codes(rows, (codebook.runs,)),)  # pairs.split_runs takes it off again
    amounts = {each.key: _amounts(usable, each, truth) for each in roles.requested_as("amounts")}
    for grouping, (factor, *_) in zip(codebook.problem.groupings, codebook.factors, strict=True):
        # A forecast is held against the previous value.
        if codebook.problem.task == "regression" and grouping.kind == "period":
            amounts[ColumnKey("time", factor.column.name)] = _dates(rows, factor)
    return Rows(truth, predicted, scores, rows.numbers(roles.weight), groups, columns=amounts)
