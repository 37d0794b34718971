"""Ways to settle the roles that stayed open, each tried on the sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.errors import ReportError
from reportgen.inputs.detect.assembly import roles_of
from reportgen.inputs.detect.candidates import MOST_CANDIDATES, by_closest_partner, candidates
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.determined import decide, is_determined
from reportgen.inputs.detect.resolver import Question, Resolution, with_options
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.detect.rules.truth import says_truth
from reportgen.inputs.detect.spelling import Choice, choice_of
from reportgen.inputs.table.table import Block, Source
from reportgen.options import ReadingOptions

Read = Callable[[Source, Source | None, Roles, ReadingOptions], object]  # raises ReportError
_MOST_TRIALS = 24


@dataclass(frozen=True)
class Suggestion:
    answers: tuple[tuple[Question, Claim], ...]  # each question on the way, with its candidates, and the one taken
    options: ReadingOptions
    further: Choice = field(default_factory=dict)  # what else the sample showed to be needed
    error: ReportError | None = None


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
        roles, options = replace(roles, where=()), options.model_copy(update={"where": ()})
    if truth is not None and roles.id is not None and source.has_more:
        read(_sampled(source), truth, roles, options.model_copy(update={"drop_missing": True}))
    elif truth is not None and source.has_more:
        read(_sampled(source, sample.leading_rows), _sampled(truth, sample.leading_rows), roles, options)
    else:
        read(_sampled(source), truth, roles, options)


def _choosing(context: Context, choice: Choice) -> Resolution:
    options = context.options.model_copy(update=choice)
    return decide(with_options(Context(context.sample, context.layout, options)))


def _one_of_each_stack(resolution: Resolution) -> Choice:
    context = resolution.context
    conditions = []
    for column in roles_of(resolution).stacking:
        values = sorted(filter(None, context.sample[column].spellings))
        if len(values) > 1:
            tests = [value for value in values if "test" in value.casefold()]
            conditions.append(f"{column.name}={(tests or values)[0]}")
    return {"where": (*context.options.where, *conditions)} if conditions else {}


def _further_choices(resolution: Resolution) -> Iterator[Choice]:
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
    return not says_truth(resolution.context.truth.column) and is_determined(resolution)


def _following(
    resolution: Resolution, answers: tuple[tuple[Question, Claim], ...], read: Read | None
) -> Iterator[Suggestion]:
    """Every way to go on from here, the likeliest first."""
    if resolution.question is None:
        if not _takes_prediction_for_truth(resolution):
            yield _tried(resolution, answers, read)
        return
    question = candidates(resolution)
    for claim in question.claims[:MOST_CANDIDATES]:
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


def likeliest(context: Context, found: list[Suggestion]) -> Suggestion:
    truths = {each.answers[0][1].column: each for each in found if each.answers[0][1].role == "truth"}
    if not truths:
        return found[0]
    ranked = by_closest_partner(context, list(truths))
    return truths[next(filter(says_truth, ranked), ranked[0])]


def suggestions(resolution: Resolution, read: Read | None) -> list[Suggestion]:
    """For each candidate of the open role, the first way on that can be read; or else the first that cannot."""
    question, found = candidates(resolution), []
    for claim in question.claims[:MOST_CANDIDATES]:
        ways = []
        for way in _answering(resolution, (), question, claim, read):
            ways.append(way)
            if way.error is None or len(ways) * MOST_CANDIDATES >= _MOST_TRIALS:
                break
        if ways:
            found.append(ways[-1] if ways[-1].error is None else ways[0])
    return found
