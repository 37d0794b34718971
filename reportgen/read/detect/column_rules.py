"""The roles that options give, which beat detection, and the rules for ids, folds, models, splits and subjects."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from reportgen.errors import ReportError
from reportgen.options import NO_COLUMN, ReadingOptions, flag
from reportgen.read.detect.expectation import class_named_in
from reportgen.read.detect.layouts import SPLITS
from reportgen.read.detect.sample import Claim, Context, Role, Sample, called, claims, is_called
from reportgen.read.graded import FULL_MARKS, log_of
from reportgen.read.table import cells
from reportgen.read.table.labels import MISSING_WORDS
from reportgen.read.table.names import ColumnRef, is_split, is_unnamed, meaning_of, mentions_split, names_subject, show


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
    if context.options.correct:
        return
    if context.sample.declines(name):
        yield _set_aside("predicted", "--predicted")
    elif name is not None:
        yield _given("predicted", "--predicted", context.sample.named(name, "--predicted"))


def given_mark(context: Context) -> Iterator[Claim]:
    if context.options.correct is None:
        return
    yield _given("truth", "--correct", ColumnRef(FULL_MARKS))
    mark = context.sample.named(context.options.correct, "--correct")
    yield replace(_given("predicted", "--correct", mark), option="mark")
    log = log_of(context.sample.source)
    if log and log.models in context.sample.source.header:
        yield Claim("stacking", (ColumnRef(str(log.models)),), f"it tells apart what {log.tool} compared")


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


_COUNTS = ("count", "counts", "cnt", "n", "freq", "frequency", "n_rows", "num_rows", "row_count", "n_obs", "fweight")


def holds_counts(sample: Sample, column: ColumnRef) -> bool:
    found = sample[column]
    return is_called(column, _COUNTS) and found.numeric and not found.fractional


def _counts_and_weights(sample: Sample, options: ReadingOptions) -> Iterator[Claim]:
    count = None
    if options.count is not None and not sample.declines(options.count):
        count = sample.named(options.count, "--count")
        caution = f"Each row stands for as many rows as {show(count)} says."
        yield replace(_given("count", "--count", count), caution=caution)
    if options.weight is None:
        return
    weight = sample.named(options.weight, "--weight")
    if weight == count:
        raise ReportError("--count and --weight name the same column. Give it to one of them.")
    if options.count is None and holds_counts(sample, weight):
        caution = (
            f"The whole numbers in {show(weight)} are read as counts: each row stands for that many independent "
            "rows. If they are sampling weights, add --count none."
        )
        yield replace(_given("count", "--weight", weight), caution=caution)
    else:
        yield _given("weight", "--weight", weight)


def given_row_columns(context: Context) -> Iterator[Claim]:
    sample, options = context.sample, context.options
    yield from _counts_and_weights(sample, options)
    for request in options.columns:
        for columns in sample.requested(request) if request.is_exclusive else ():
            yield replace(_given("requested", flag(request.option), *columns), option=request.option)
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


GIVEN = (given_row_columns, given_baseline, given_fold, given_id, given_truth, given_mark, given_predicted, given_score)


# Columns that say which row this is

_ID_ENDING = re.compile(r"(?i:[_ .-]id)$|[a-z](Id|ID)$")
_MOST_SPLITS = 50
_QUESTIONS = ("question", "question_id", "prompt_id", "problem_id", "task_id")


def named_fold(context: Context) -> Iterator[Claim]:
    named = called(context.free, context.layout.folds)
    # A class may be called fold, or id.
    folds = [column for column in named if not context.sample[column].probabilities]
    return claims("fold", folds[:1], "its name says fold")


def _repeats_as_cluster(context: Context, column: ColumnRef) -> bool:
    sample, name = context.sample, context.options.cluster
    if name is None or sample.find(name) != column:
        return False
    return not sample[column].unique


def _likely_ids(context: Context, columns: list[ColumnRef]) -> list[ColumnRef]:
    sample, layout = context.sample, context.layout
    named = [column for column in called(columns, layout.ids) if not sample[column].probabilities]
    ending = [column for column in columns if _ID_ENDING.search(column.name) and not is_called(column, layout.models)]
    return named + [column for column in ending if sample[column].unique]


def shared_id(context: Context) -> Iterator[Claim]:
    """A column that identifies the truth file's rows, and that the predictions have too."""
    sample, theirs = context.sample, context.free_for_truth
    if sample.truth_source is None:
        return
    named = [column for column in sample.truth_file_columns if not is_unnamed(column.name)]
    distinct = [column for column in theirs if len(named) > 1 and sample[column].unique]
    if len(distinct) == len(named):
        distinct = distinct[:1]  # another is the truth
    for other in (*_likely_ids(context, theirs), *distinct):
        own = sample.namesake(other)
        if own is not None and not sample[own].fractional:
            yield Claim("id", (own, other), "both files have it, and it identifies rows")
            return


def named_id(context: Context) -> Iterator[Claim]:
    own = [column for column in _likely_ids(context, context.free) if not _repeats_as_cluster(context, column)]
    theirs = _likely_ids(context, context.free_for_truth) if context.sample.truth_source else []
    if own or theirs:
        yield Claim("id", (*own[:1], *theirs[:1]), "its name says id")


def model_column(context: Context) -> Iterator[Claim]:
    return claims("stacking", called(context.free, context.layout.models), "its name says that it tells models apart")


def named_split(context: Context) -> Iterator[Claim]:
    for column in called(context.free, SPLITS):
        values = context.sample[column]
        # Samples named test_001 and test_002 are rows, not splits.
        names_rows = len(values.spellings) > _MOST_SPLITS or (values.unique and not all(map(is_split, values.keys)))
        if not names_rows and any(map(mentions_split, values.spellings)):
            yield Claim("stacking", (column,), "its values are splits, such as train and test")


def split_of_any_name(context: Context) -> Iterator[Claim]:
    """Runs last, since train and test are also the classes of adversarial validation."""
    for column in context.free:
        values = context.sample[column]
        if not cells.is_text(values.column) or not is_split(values.column[0].as_py() or ""):
            continue
        keys = [key for key in values.keys if key.casefold() not in MISSING_WORDS]
        if meaning_of(column.name).kind in ("truth", "prediction") or not all(map(is_split, keys)):
            continue
        # An environment may be dev or test, but only a split is train.
        if any(key.casefold().startswith(("train", "oot", "hold")) for key in values.keys):
            yield Claim("stacking", (column,), "its values are splits, such as train and test")


# Columns whose names say that the file pools training runs or data sets, or has several rows of one subject

SEEDS = ("seed", "random_seed", "random_state", "run", "run_id", "repeat", "repetition", "replicate", "rep", "trial")
DATASETS = ("dataset", "dataset_name", "dataset_id", "benchmark", "corpus", "test_set", "eval_set")
_MOST_VALUES = 200


def pooled_column(context: Context, names: Collection[str], noticed: Collection[ColumnRef | None]) -> ColumnRef | None:
    """`noticed` are the columns that the user is known to be aware of."""
    sample = context.sample
    taken = {column for claim in context.upheld if claim.role != "stacking" for column in claim.columns}
    for column in called(sample.own_columns, names):
        if column in noticed or column in taken or not sample.is_in_every_part(column):
            continue
        values = sample[column]
        if not (values.unique or values.fractional or values.holds_lists) and len(values.spellings) <= _MOST_VALUES:
            return column
    return None


# So few values are kinds of subject, as in the school subjects of a benchmark.
_HANDFUL = 10


def _holds_subjects(context: Context, column: ColumnRef) -> bool:
    values = context.sample[column]
    if values.fractional or values.holds_lists or len(values.spellings) <= _HANDFUL:
        return False
    return context.sample.is_in_every_part(column)


def find_subject(context: Context) -> ColumnRef | None:
    """Of the columns that name a subject, the one that repeats most."""
    sample = context.sample
    # In speaker recognition, the speaker is the class.
    labels = {column for claim in context.upheld if claim.role in ("truth", "predicted") for column in claim.columns}
    named = [column for column in (*sample.own_columns, *sample.truth_file_columns) if names_subject(column.name)]
    if context.options.correct:  # a language model is often asked one question several times
        named += called(sample.own_columns, _QUESTIONS)
    found = [column for column in named if column not in labels and _holds_subjects(context, column)]
    return min(found, key=lambda column: len(sample[column].spellings), default=None)
