"""Where a role stays open, one refusal: its candidates, and a whole command that was tried on the sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.errors import EndsInCommand, NoTruth, ReportError
from reportgen.options import ReadingOptions, flag
from reportgen.read.commands import GivenOptions, command_reading, flags_of
from reportgen.read.detect import evidence
from reportgen.read.detect.assembly import roles_of
from reportgen.read.detect.expectation import label_columns
from reportgen.read.detect.label_rules import copies_truth, holds_the_classes, says_truth
from reportgen.read.detect.resolver import (
    Question,
    Resolution,
    decide,
    is_determined,
    spells_out_prediction,
    with_options,
)
from reportgen.read.detect.sample import Claim, Context, Role
from reportgen.read.roles import Roles
from reportgen.read.table.blocks import Block, Source
from reportgen.read.table.names import ColumnRef, is_beside_the_number, meaning_of, show_all
from reportgen.rows import Array
from reportgen.wording import listing, quote, typed


def choice_of(claim: Claim) -> GivenOptions:
    """The options that give this claim. Empty where none can, as for one column of predicted labels per class."""
    name = claim.column.name
    per_class = tuple(f"{label}={column.name}" for label, column in zip(claim.classes, claim.columns, strict=False))
    if claim.role == "truth":
        return {"truth": per_class or name}
    if claim.role != "score":
        names_one_column = len({column.name for column in claim.columns}) == 1
        return {claim.role: name} if names_one_column and claim.role != "stacking" else {}
    if claim.shape == "top":
        return {"top_score": name}
    if len(claim.classes) > len(claim.columns):
        return {"score": (name,), "classes": claim.classes}
    return {"score": per_class or (name,)}


# The columns that might fill a role for which no rule has a claim

_MOST_CANDIDATES = 8
_MARKS = ("correct", "is_correct", "passed", "pass", "success", "ok", "exact_match")
_MOST_RANKED_COLUMNS = 1_000


def _as_number(context: Context, column: ColumnRef) -> Array:
    values = context.sample[column]
    if values.fractional:
        return np.nan_to_num(values.numbers, posinf=0, neginf=0)
    codes, keys = values.labels
    return codes == keys.index(min(keys))


def _by_closest_partner(context: Context, truths: list[ColumnRef]) -> list[ColumnRef]:
    """The truth goes closely with some other column: one of as many classes, or one of probabilities."""
    sample = context.sample
    can_be_compared = len(sample.source.sample) > 2 and all(sample[column].keys for column in truths)
    if sample.truth_source or len(truths) < 2 or not can_be_compared:
        return truths
    half = _MOST_RANKED_COLUMNS // 2
    truths = list(dict.fromkeys(truths[:half] + truths[-half:]))
    labels = list(dict.fromkeys(truths + [column for column in label_columns(context) if sample[column].keys]))
    columns = labels + [column for column in sample.own_columns if sample[column].probabilities][-half:]
    with np.errstate(all="ignore"):
        closeness = np.nan_to_num(np.abs(np.corrcoef([_as_number(context, column) for column in columns])))
    np.fill_diagonal(closeness, 0)
    sizes = np.array([len(sample[column].keys) for column in labels])
    closeness[: len(labels), : len(labels)] *= sizes[:, None] == sizes
    closest = dict(zip(labels, closeness.max(axis=1).round(6), strict=False))
    return sorted(truths, key=lambda column: -closest[column])


def _guesses(role: Role, columns: list[ColumnRef]) -> list[Claim]:
    return [Claim(role, (column,), "its values would suit", is_guess=True) for column in columns]


def _possible_truths(context: Context) -> list[Claim]:
    sample = context.sample
    columns = [c for c in context.free_for_truth if sample[c].categorical and len(sample[c].keys) > 1]
    if not sample.truth_source:
        predicted = label_columns(context) + context.worded("prediction")
        columns = [column for column in columns if column not in predicted]
    return _guesses("truth", _by_closest_partner(context, columns))


def _possible_predictions(context: Context) -> list[Claim]:
    if context.of_numbers:
        numbers = [column for column in context.free if context.sample[column].numeric and not says_truth(column)]
        numbers.sort(key=lambda column: not is_beside_the_number(column.name))
        return _guesses("predicted", numbers[::-1])
    sample, truth = context.sample, context.truth.column
    labels = [column for column in context.free if holds_the_classes(context, column)]
    labels = [column for column in labels if not copies_truth(context, column)]
    scores = [] if context.is_decided("score") else context.free
    scores = [c for c in scores if sample[c].holds_score_vectors or sample[c].fractional]
    scores = [c for c in scores if sample[c].within_unit or sample[c].holds_lists] or scores
    if not truth.in_truth_file and sample[truth].keys:
        labels.sort(key=lambda column: -evidence.agreement(sample[truth], sample[column]))
        scores.sort(key=lambda column: -evidence.separation(sample[column], sample[truth]))
    found = [] if context.is_decided("predicted") else _guesses("predicted", labels)
    return found[: _MOST_CANDIDATES // 2] + _guesses("score", scores)[: _MOST_CANDIDATES // 2]


def candidates(resolution: Resolution) -> Question:
    """The open question, with every column that might answer it."""
    question = resolution.question
    assert question is not None
    context = resolution.context
    if context.of_numbers and question.role == "truth":
        return question
    if question.role == "truth" and len(question.claims) == 1:
        others = [claim for claim in _possible_truths(context) if claim.column != question.claims[0].column]
        classes = len(context.sample[question.claims[0].column].keys)
        alike = [claim for claim in others if len(context.sample[claim.column].keys) == classes]
        return Question("truth", (*question.claims, *alike))
    if question.role == "truth" and len(question.claims) > _MOST_CANDIDATES:
        by_column = {claim.column: claim for claim in question.claims}
        return Question("truth", tuple(by_column[column] for column in _by_closest_partner(context, list(by_column))))
    if question.claims:
        return question
    possible = _possible_truths if question.role == "truth" else _possible_predictions
    return Question(question.role, tuple(possible(context)))


# Ways to fill the open roles, each tried on the sample

Read = Callable[[Source, Source | None, Roles, ReadingOptions], object]  # raises ReportError
_MOST_TRIALS = 24


@dataclass(frozen=True)
class Suggestion:
    answers: tuple[tuple[Question, Claim], ...]  # each question on the way, with its candidates, and the one taken
    options: ReadingOptions
    further: GivenOptions = field(default_factory=dict)  # what else the sample showed to be needed
    error: ReportError | None = None

    @property
    def guesses(self) -> list[Claim]:
        return [claim for _, claim in self.answers if claim.is_guess]


@dataclass(frozen=True)
class _SampledPart:
    name: str
    block: Block
    notes: Sequence[str] = ()

    @property
    def header(self) -> list[str]:
        return list(self.block.columns)

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        yield replace(self.block, columns={name: self.block.columns[name] for name in columns})


def _sampled(source: Source, rows: int | None = None) -> Source:
    block = source.sample if rows is None else source.sample.take(np.arange(rows))
    return replace(source, parts=(_SampledPart(source.name, block),), sample=block, has_more=False)


def _read_sample(resolution: Resolution, read: Read) -> None:
    sample, options = resolution.context.sample, resolution.context.options
    roles, source, truth = roles_of(resolution), sample.source, sample.truth_source
    if source.has_more:
        # The rows that --where keeps, or that the truth file expects, may lie beyond the sample.
        roles, options = replace(roles, where=()), options.having(where=())
    if truth is not None and roles.id is not None and source.has_more:
        read(_sampled(source), truth, roles, options.having(drop_missing=True))
    elif truth is not None and source.has_more:
        read(_sampled(source, sample.leading_rows), _sampled(truth, sample.leading_rows), roles, options)
    else:
        read(_sampled(source), truth, roles, options)


def _choosing(context: Context, choice: GivenOptions) -> Resolution:
    options = context.options.having(**choice)
    return decide(with_options(Context(context.sample, context.layout, options)))


def _one_of_each_stack(resolution: Resolution) -> GivenOptions:
    context = resolution.context
    conditions = []
    for column in roles_of(resolution).stacking:
        values = sorted(filter(None, context.sample[column].spellings))
        if len(values) > 1:
            tests = [value for value in values if "test" in value.casefold()]
            conditions.append(f"{column.name}={(tests or values)[0]}")
    return {"where": (*context.options.where, *conditions)} if conditions else {}


def _further_choices(resolution: Resolution) -> Iterator[GivenOptions]:
    """What reading may still ask for, once every column has its role."""
    context, score = resolution.context, resolution.context.holder("score")
    stacks = _one_of_each_stack(resolution)
    yield stacks
    codes, keys = context.sample[context.truth.column].labels
    if score and len(score.columns) == 1 and len(keys) == 2 and context.options.positive is None:
        yield stacks | {"positive": keys[int(np.bincount(codes[codes >= 0]).argmin())]}
    predicted = context.holder("predicted")
    codings = {frozenset(keys), frozenset(context.sample[predicted.column].keys if predicted else ())}
    if codings == {frozenset({"0", "1"}), frozenset({"no", "yes"})} and not context.options.class_name:
        yield stacks | {"class_name": ("0=no", "1=yes")}
    yield stacks | {"drop_missing": True}


def _tried(resolution: Resolution, answers: tuple[tuple[Question, Claim], ...], read: Read | None) -> Suggestion:
    context = resolution.context
    if read is None:
        return Suggestion(answers, context.options)
    errors = []
    for choice in _further_choices(resolution):
        attempt = _choosing(context, choice) if choice else resolution
        try:
            _read_sample(attempt, read)
        except ReportError as error:
            errors.append(error)
        else:
            return Suggestion(answers, attempt.context.options, choice)
    return Suggestion(answers, context.options, error=errors[0])


def _takes_prediction_for_truth(resolution: Resolution) -> bool:
    context = resolution.context
    return spells_out_prediction(context) or (not says_truth(context.truth.column) and is_determined(resolution))


def _has_evidence(context: Context, claim: Claim) -> bool:
    """Once every role is filled: the column's name suits its role, or the truth and the prediction go together."""
    sample, truth, meaning = context.sample, context.truth.column, meaning_of(claim.column.name)
    if claim.role == "truth":
        is_named = says_truth(truth) or meaning.kind == "label"
        prediction = context.holder("predicted") or context.holder("score")
    else:
        is_named = meaning.is_score or meaning.kind in ("prediction", "answer")
        prediction = claim
    if is_named or prediction is None:
        return is_named
    can_be_tested = len(sample[truth]) >= evidence.ENOUGH_ROWS and evidence.side_by_side(truth, prediction.column)
    return can_be_tested and evidence.is_related(sample, prediction, truth, evidence.FAR_BEYOND_CHANCE)


def _following(
    resolution: Resolution, answers: tuple[tuple[Question, Claim], ...], read: Read | None
) -> Iterator[Suggestion]:
    """Every way to go on from here, the likeliest first."""
    if resolution.question is None:
        if not _takes_prediction_for_truth(resolution):
            weighed = tuple(
                (question, replace(claim, is_guess=claim.is_guess and not _has_evidence(resolution.context, claim)))
                for question, claim in answers
            )
            yield _tried(resolution, weighed, read)
        return
    question = candidates(resolution)
    for claim in question.claims[:_MOST_CANDIDATES]:
        yield from _answering(resolution, answers, question, claim, read)


def _answering(
    resolution: Resolution,
    answers: tuple[tuple[Question, Claim], ...],
    question: Question,
    claim: Claim,
    read: Read | None,
) -> Iterator[Suggestion]:
    choice = choice_of(claim)
    is_new = any(getattr(resolution.context.options, name) != value for name, value in choice.items())
    if not is_new or len(answers) > 3:
        return
    try:
        yield from _following(_choosing(resolution.context, choice), (*answers, (question, claim)), read)
    except ReportError as error:
        yield Suggestion((*answers, (question, claim)), resolution.context.options, error=error)


def _likeliest(context: Context, found: list[Suggestion]) -> Suggestion:
    truths = {each.answers[0][1].column: each for each in found if each.answers[0][1].role == "truth"}
    if not truths or context.of_numbers:
        return found[0]
    ranked = _by_closest_partner(context, list(truths))
    return truths[next(filter(says_truth, ranked), ranked[0])]


def _suggestions(resolution: Resolution, read: Read | None) -> list[Suggestion]:
    """For each candidate of the open role, the first way on that can be read; or else the first that cannot."""
    question, found = candidates(resolution), []
    for claim in question.claims[:_MOST_CANDIDATES]:
        ways = []
        for way in _answering(resolution, (), question, claim, read):
            ways.append(way)
            if way.error is None or len(ways) * _MOST_CANDIDATES >= _MOST_TRIALS:
                break
        if ways:
            found.append(ways[-1] if ways[-1].error is None else ways[0])
    return found


# The message

_HOLDS = {"truth": "The true labels", "predicted": "The predicted labels", "score": "The scores"}
_FLAGS_SHOWN = 3
_PLACEHOLDER = "COL"
_MOST_MODELS = 50
_WHY_NEEDED = {
    "where": "It stacks several models or splits, so pick one with --where.",
    "positive": "Nothing shows whose the score is, so name that class with --positive.",
    "class_name": "One column says yes and no, and the other 1 and 0, so match them with --class-name.",
    "drop_missing": "Some rows have no prediction, which --drop-missing leaves out and counts.",
}


def _flags(claim: Claim) -> str:
    flags = list(flags_of(choice_of(claim)))
    return " ".join(flags if len(flags) <= _FLAGS_SHOWN else [*flags[:_FLAGS_SHOWN], "…"])


def _candidates_of_roles(claims: Sequence[Claim]) -> Iterator[str]:
    for role, subject in _HOLDS.items():
        if found := [claim for claim in claims if claim.role == role]:
            columns = listing((show_all(claim.columns) for claim in found), _MOST_CANDIDATES, "or")
            founded = [claim for claim in found[:_MOST_CANDIDATES] if not claim.is_guess]
            if role == "truth" and founded:  # a feature that the model follows agrees with it better than the truth
                founded = found[:_MOST_CANDIDATES]
            flags = " or ".join(map(_flags, founded)) or f"{flag(role)} {_PLACEHOLDER}"
            yield f"{subject} could be in {columns}. Say {'which' if len(found) > 1 else 'so'} with {flags}."


def _opening(context: Context, question: Question) -> str:
    source = context.sample.source
    if question.claims:
        doubts = dict.fromkeys(claim.doubt for claim in question.claims if claim.doubt)
        return " ".join([f"{source.name} can be read in more than one way.", *doubts])
    if question.role == "predicted":
        if context.of_numbers:
            remedy = ". It must hold plain numbers, with no unit or currency sign"
        else:
            remedy = ", --score COL, or --score CLASS=COL for each class"
        return (
            f"{source.name} has no column that is clearly the prediction. Its columns are "
            f"{listing(map(quote, source.own_header), 12)}. Name it with --predicted COL{remedy}."
        )
    truth_source = context.sample.truth_source
    source = truth_source or source
    elsewhere = "" if truth_source else ", or give --truth-file FILE if the truth is kept apart"
    if any(request.form == "protected" for request in context.options.columns) and not truth_source:
        elsewhere += ", or --truth none for adverse impact alone"
    marks = list(filter(None, map(source.find, _MARKS)))
    sentences = (
        f"{source.name} has no column that is clearly the true label.",
        context.layout.without_truth,
        f"Its columns are {listing(map(quote, source.own_header), 12)}. Name it with --truth COL{elsewhere}.",
        *(f"If each row has only a mark, give {typed('--correct', name)}." for name in marks[:1]),
    )
    return " ".join(filter(None, sentences))


def _are_models(question: Question) -> bool:
    """Whether rival columns are named like nb_predictions and lr_predictions."""
    if question.role == "truth" or any(len(claim.columns) > 1 or claim.doubt for claim in question.claims):
        return False
    if len({claim.role for claim in question.claims}) > 1 or any(claim.shape == "top" for claim in question.claims):
        return False
    meanings = [meaning_of(claim.column.name) for claim in question.claims]
    if not all(meaning.is_score or meaning.kind in ("prediction", "answer") for meaning in meanings):
        return False
    return len({meaning.stem for meaning in meanings}) > 1


def _batch_sentence(context: Context, suggestion: Suggestion) -> Iterator[str]:
    for question, _ in suggestion.answers:
        if _are_models(question) and len(question.claims) <= _MOST_MODELS and context.sample.source.location:
            unpicked = {"predicted": None, "score": (), "top_score": None}
            options = suggestion.options.having(**unpicked)
            each = [typed("--each", claim.column.name) for claim in question.claims]
            batch = command_reading("batch", context.sample.source, options, *each)
            yield f"If each is a model, compare them with `{batch} -o models`."
            return


class _NoTruthWithCommand(NoTruth, EndsInCommand):
    """Some column could be, though nothing points to it."""


def refusal(resolution: Resolution, read: Read | None) -> ReportError:
    """Without `read`, only the first open role's candidates are given."""
    found = _refusal(resolution, read)
    if resolution.question != Question("truth"):
        return found
    return _NoTruthWithCommand(str(found), found.file) if isinstance(found, EndsInCommand) else NoTruth(str(found))


def _refusal(resolution: Resolution, read: Read | None) -> ReportError:
    context, question = resolution.context, resolution.question
    assert question is not None
    opening, first = _opening(context, question), candidates(resolution)
    if read is None:
        return ReportError(" ".join([opening, *_candidates_of_roles(first.claims)]))
    tried = _suggestions(resolution, read)
    working = [suggestion for suggestion in tried if suggestion.error is None]
    if not tried:
        return ReportError(" ".join([opening, *_candidates_of_roles(question.claims)]))
    founded = [suggestion for suggestion in working if not suggestion.guesses]
    best = _likeliest(context, founded or working or tried)
    offered = [suggestion.answers[0][1] for suggestion in working or tried]
    offered += first.claims[_MOST_CANDIDATES:] if question.claims else ()
    for later, taken in best.answers[1:]:
        offered += [taken if claim.columns == taken.columns else claim for claim in later.claims]
    sentences = [opening, *_candidates_of_roles(offered)]
    if best.guesses:
        # What else a trial needed, or failed on, may be due to the guess.
        choice: GivenOptions = {}
        for _, claim in best.answers:
            choice.update({str(claim.role): _PLACEHOLDER} if claim.is_guess else choice_of(claim))
        best = Suggestion((), context.options.having(**choice))
    if best.error is not None:
        return ReportError(" ".join([*sentences, f"That alone is not enough: {best.error}"]))
    sentences += [_WHY_NEEDED[name] for name in best.further]
    sentences += _batch_sentence(context, best)
    sentences.append(f"For example: {command_reading('build', context.sample.source, best.options)}")
    return EndsInCommand(" ".join(sentences), context.sample.source.location)
