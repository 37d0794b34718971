"""`reportgen inspect`: each column's role and the reason, and the command that spells this reading out."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from reportgen.addresses import Location
from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions, flag
from reportgen.read.commands import GivenOptions, command_reading
from reportgen.read.dataset import Dataset, open_dataset
from reportgen.read.detect.assembly import roles_of
from reportgen.read.detect.refusal import candidates, choice_of
from reportgen.read.detect.resolver import Resolution, context_of, decide
from reportgen.read.detect.sample import Claim, Context
from reportgen.read.graded import FULL_MARKS
from reportgen.read.roles import Roles
from reportgen.read.sources import open_input, prepared
from reportgen.read.survey.reader import Progress, no_progress
from reportgen.read.table.names import ColumnRef
from reportgen.wording import counted, listing, printable, quote, shorten

_ROLE_NAMES = {"predicted": "predicted label", "stacking": "model or split", "repeat": "training run"}
_MOST_LINES = 60
_MOST_SPELT_COLUMNS = 50

Entry = tuple[ColumnRef, str, str]  # a column, its role and the reason


@dataclass(frozen=True)
class Inspection:
    lines: list[str]
    refusal: ReportError | None = None  # what `build` would say


def _role_name(claim: Claim, place: int) -> str:
    if claim.shape == "top":
        return "predicted class's probability"
    name = claim.option or _ROLE_NAMES.get(claim.role, claim.role)
    if len(claim.classes) == len(claim.columns):
        return f"{name} of {quote(claim.classes[place])}"
    return name


def _claimed(resolution: Resolution) -> Iterator[Entry]:
    for claim in resolution.context.upheld:
        for place, column in enumerate(claim.columns):
            if column.name != FULL_MARKS:
                yield column, "not used" if claim.shape == "none" else _role_name(claim, place), claim.reason
    for claim in candidates(resolution).claims if resolution.question else ():
        for place, column in enumerate(claim.columns):
            yield column, f"{_role_name(claim, place)}?", claim.reason


def _carried(roles: Roles) -> Iterator[Entry]:
    """The roles that may come on top of another."""
    protected = [set(each.columns) for each in roles.requested_as("protected")]
    for each in roles.requested:
        request, is_protected = each.request, each.form == "groups" and set(each.columns) in protected
        if not (request.is_exclusive or is_protected):
            role = f"{request.noun} {each.form}" if request.pick else request.noun
            yield from ((column, role, f"given to {flag(request.option)}") for column in each.columns)
    yield from ((column, "filter", "given to --where") for column, _ in roles.where)
    yield from ((column, "tuning parameter", "it tells models apart if ids repeat") for column in roles.parameters)
    yield from ((column, "reference filter", "given to --reference-where") for column, _ in roles.excluded)
    if roles.cluster:
        yield roles.cluster, "cluster", "given to --cluster"
    if roles.subject:
        yield roles.subject, "subject", "its name says subject, so it is checked for repeats"


def _label(column: ColumnRef) -> str:
    name = printable(shorten(column.name, 40)) or "(unnamed)"
    return f"{name} (truth file)" if column.in_truth_file else name


def _table(context: Context, entries: list[Entry]) -> Iterator[str]:
    columns = [*context.sample.own_columns, *context.sample.truth_file_columns]
    places = {column: place for place, column in enumerate(columns)}
    ordered = sorted(dict.fromkeys(entries), key=lambda entry: places[entry[0]])
    rows = [("Column", "Role", "Reason"), *((_label(column), role, why) for column, role, why in ordered[:_MOST_LINES])]
    name_width, role_width = (max(len(row[place]) for row in rows) for place in (0, 1))
    for name, role, reason in rows:
        yield f"  {name:<{name_width}}  {role:<{role_width}}  {reason}"
    if len(ordered) > _MOST_LINES:
        yield f"  and {len(ordered) - _MOST_LINES:,} more"
    with_role = {column for column, _, _ in entries}
    if others := [_label(column) for column in columns if column not in with_role]:
        yield f"No role: {listing(others, _MOST_LINES)}."


def _score_choice(score: Claim, dataset: Dataset) -> GivenOptions:
    """A lone score means what its values showed, which naming it would override."""
    use = dataset.codebook.choice.use
    if use in ("top", "from-top"):
        return {"top_score": score.column.name}
    if use == "none":
        return {"score": (NO_COLUMN,)}
    is_turned_round = use in ("complement", "negated") and not dataset.codebook.problem.lower_is_positive
    if is_turned_round and not score.classes:
        return {}
    return choice_of(score)


def _spelt_out(resolution: Resolution, dataset: Dataset) -> ReadingOptions:
    context = resolution.context
    choice: GivenOptions = {}
    for claim in context.upheld:
        if claim.given or claim.shape == "none" or len(claim.columns) > _MOST_SPELT_COLUMNS:
            continue
        if claim.role == "truth" and resolution.truth_may_be_prediction:
            continue  # --truth would silence the finding
        if claim.role == "id" and context.sample.truth_source and len(claim.columns) < 2:
            continue
        choice |= _score_choice(claim, dataset) if claim.role == "score" else choice_of(claim)
    return context.options.having(**choice)


def _decisions(resolution: Resolution, dataset: Dataset) -> Iterator[str]:
    reading = dataset.reading
    yield f"The task is {dataset.codebook.problem.task}, with {counted(dataset.rows + reading.rows_unlabelled, 'row')}."
    yield from (*reading.decisions, *reading.notes, *reading.unused)
    if reading.truth_may_be_prediction:
        yield f"The scores determine {quote(resolution.context.truth.column.name)}, so it may be a prediction."


def inspect_file(path: Location, options: ReadingOptions, progress: Progress = no_progress) -> Inspection:
    with ExitStack() as cleanup:
        source = open_input(path, options, cleanup).source
        truth = open_input(options.truth_file, options, cleanup).source if options.truth_file else None
        resolution = decide(context_of(*prepared(source, truth, options)))
        entries = list(_claimed(resolution))
        if resolution.question is None:
            entries += _carried(roles_of(resolution))
        lines = [f"{source.name} is read by the layout: {resolution.context.layout.name}.", ""]
        lines += _table(resolution.context, entries)
        try:
            dataset = open_dataset(source, truth, options, progress=progress)
        except ReportError as refusal:
            return Inspection(lines, refusal)
    lines += ["", *_decisions(resolution, dataset), ""]
    return Inspection([*lines, command_reading("build", source, _spelt_out(resolution, dataset))])
