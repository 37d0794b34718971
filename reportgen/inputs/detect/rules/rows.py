"""Columns that say which row this is: ids, folds, models and splits."""

import re
from collections.abc import Iterator

from reportgen.inputs.detect.claims import Claim, Context, called, claims, is_called
from reportgen.inputs.detect.layouts import SPLITS
from reportgen.inputs.detect.words import is_split, meaning_of, mentions_split
from reportgen.inputs.table import cells
from reportgen.inputs.table.labels import MISSING_WORDS
from reportgen.inputs.table.names import ColumnRef, is_unnamed

_ID_ENDING = re.compile(r"(?i:[_ .-]id)$|[a-z](Id|ID)$")
_MOST_SPLITS = 50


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
