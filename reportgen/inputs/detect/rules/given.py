"""The roles that options give. They always beat detection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.errors import ReportError
from reportgen.inputs.detect.claims import Claim, Context, Role, called
from reportgen.inputs.detect.roles import show
from reportgen.inputs.detect.rules.families import class_named_in
from reportgen.inputs.detect.sample import Sample
from reportgen.inputs.table.names import ColumnRef
from reportgen.options import NO_COLUMN, flag


def _given(role: Role, option: str, *columns: ColumnRef) -> Claim:
    return Claim(role, columns, f"given to {option}", given=True)


def _set_aside(role: Role, option: str, columns: Sequence[ColumnRef] = ()) -> Claim:
    return Claim(role, tuple(columns), f"set aside by {option} none", "none", given=True)


def _class_and_column(sample: Sample, given: str, option: str) -> tuple[str | None, ColumnRef]:
    """CLASS=COL, or COL alone. Either side may itself hold an equals sign."""
    truth_first = option == "--truth"
    splits = [(given[:at], given[at + 1 :]) for at, letter in enumerate(given) if letter == "="]
    if not splits or _is_column(sample, given, splits):
        return None, sample.named(given, option, truth_first)
    label, name = next((pair for pair in splits if sample.find(pair[1]) is not None), splits[0])
    return label, sample.named(name, option, truth_first)


def _is_column(sample: Sample, given: str, splits: list[tuple[str, str]]) -> bool:
    column = sample.find(given)
    if column is None:
        return False
    # Names match without their punctuation, so 1=2 would otherwise be the column 12.
    return "=" in column.name or not any(sample.find(name) for _, name in splits)


def _per_class(role: Role, option: str, pairs: Sequence[tuple[str | None, ColumnRef]]) -> Claim:
    classes: dict[ColumnRef, str] = {}
    for label, column in pairs:
        if label is None:
            raise ReportError(f"With several {option} options, say whose each is: {option} CLASS={column.name}.")
        if column in classes:
            raise ReportError(f"{option} gives {show(column)} to two classes. Each needs its own column.")
        classes[column] = label
    claim = replace(_given(role, option, *classes), classes=tuple(classes.values()))
    return replace(claim, shape="columns") if len(classes) > 1 else claim


def _last_truth(context: Context) -> Claim | None:
    """As with any other option, a later --truth COL overrides an earlier one."""
    sample, truths = context.sample, context.options.truths
    names_a_class = any("=" in given and _class_and_column(sample, given, "--truth")[0] is not None for given in truths)
    if len(truths) < 2 or names_a_class:
        return None
    claim = _given("truth", "--truth", sample.named(truths[-1], "--truth", truth_first=True))
    if len(set(truths)) == 1:
        return claim
    caution = (
        f"The truth is {show(claim.column)}, the last column given to --truth. For one-hot columns, give "
        "--truth CLASS=COL for each."
    )
    return replace(claim, caution=caution)


def given_truth(context: Context) -> Iterator[Claim]:
    if last := _last_truth(context):
        yield last
        return
    pairs = [_class_and_column(context.sample, given, "--truth") for given in context.options.truths]
    if len(pairs) == 1:
        label, column = pairs[0]
        if label is not None:
            raise ReportError("--truth CLASS=COL is for one-hot columns, so give it for each class, or --truth COL.")
        yield _given("truth", "--truth", column)
    elif pairs:
        if len({column.in_truth_file for _, column in pairs}) > 1:
            raise ReportError("Only some of the columns given to --truth are in the truth file. Keep them in one file.")
        if len({label for label, _ in pairs}) < len(pairs) and all(label for label, _ in pairs):
            raise ReportError("--truth names a class twice. Give each class one column.")
        yield _per_class("truth", "--truth", pairs)


def given_predicted(context: Context) -> Iterator[Claim]:
    name = context.options.predicted
    if context.sample.declines(name):
        yield _set_aside("predicted", "--predicted")
    elif name is not None:
        yield _given("predicted", "--predicted", context.sample.named(name, "--predicted"))


def given_score(context: Context) -> Iterator[Claim]:
    """The columns alone: the classes that their names hold can be read only once the truth is known."""
    sample, options = context.sample, context.options
    if options.top_score is not None:
        yield replace(_given("score", "--top-score", sample.named(options.top_score, "--top-score")), shape="top")
    elif options.score == (NO_COLUMN,):
        yield _set_aside("score", "--score")
    elif options.score:
        yield _given("score", "--score", *(_class_and_column(sample, given, "--score")[1] for given in options.score))


def with_score_classes(context: Context, score: Claim) -> Claim:
    """A claim of `given_score`, with the class of each column."""
    pairs = []
    for given in context.options.score:
        label, column = _class_and_column(context.sample, given, "--score")
        if label is None and not context.sample[column].holds_lists:
            label = class_named_in(context, column)
        pairs.append((label, column))
    if len(pairs) == 1 and pairs[0][0] is None:
        return score
    return _per_class("score", "--score", pairs)


def given_row_columns(context: Context) -> Iterator[Claim]:
    sample, options = context.sample, context.options
    names: dict[Role, str | None] = {"weight": options.weight, "grade": options.grade, "time": options.time}
    for role, name in names.items():
        if name is not None:
            yield _given(role, flag(role), sample.named(name, flag(role)))
    for given in options.protected:
        yield _given("protected", "--protected", *sample.intersected(given, "--protected"))
    if sample.source.run_column is not None:
        yield _given("repeat", "--repeat", ColumnRef(sample.source.run_column))


def given_baseline(context: Context) -> Iterator[Claim]:
    """A column that is not there is for the baseline's own reading to refuse."""
    for given in context.sample.source.set_aside:
        column = context.sample.find(given) or context.sample.find(given.rpartition("=")[2])
        if column is not None:
            yield Claim("baseline", (column,), "given to a --baseline option", given=True)


def given_fold(context: Context) -> Iterator[Claim]:
    name, usual = context.options.fold, called(context.free, context.layout.folds)
    if name is None:
        return
    if not context.sample.declines(name):
        yield _given("fold", "--fold", context.sample.named(name, "--fold"))
    # A fold column that was passed over is still no id, as tidymodels' `id` would be.
    yield _set_aside("fold", "--fold", [column for column in usual if not context.sample[column].probabilities][:1])


def given_id(context: Context) -> Iterator[Claim]:
    sample, name = context.sample, context.options.id
    if sample.declines(name):
        usual = called([*sample.own_columns, *sample.truth_file_columns], context.layout.ids)
        yield _set_aside("id", "--id", [column for column in usual if not sample[column].probabilities])
    elif name is not None:
        columns = []
        for in_truth_file, source in ((False, sample.source), (True, sample.truth_source)):
            if source is None:
                continue
            if (found := source.find(name)) is None:
                raise source.missing(name, "--id")
            columns.append(ColumnRef(found, in_truth_file))
        yield _given("id", "--id", *columns)


GIVEN = (given_row_columns, given_baseline, given_fold, given_id, given_truth, given_predicted, given_score)
