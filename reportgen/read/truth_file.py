"""Joining a truth file to the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from reportgen.errors import NoTruth, ReportError
from reportgen.options import ReadingOptions
from reportgen.read.roles import Roles
from reportgen.read.survey.abstentions import takes_missing
from reportgen.read.survey.raw_rows import chosen_rows, decode_labels, missing
from reportgen.read.table.blocks import Block, Column, Origin, Source, joined
from reportgen.read.table.cells import as_text, distinct, identifiers
from reportgen.read.table.ids import Side, check_lengths, check_size, examples, match_columns, places_in
from reportgen.read.table.labels import are_names
from reportgen.read.table.names import ColumnRef
from reportgen.rows import Array
from reportgen.wording import counted, quote


@dataclass
class JoinedPart:
    """The predictions with the truth file's columns beside them."""

    name: str
    rows: list[Block] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unpredicted: int = 0  # labelled rows of the truth file that were left out
    beyond_predictions: int = 0  # likewise, but the truth file is meant to cover more
    cautions: list[str] = field(default_factory=list)
    repeated: int = 0  # rows of the truth file that say again what an earlier one says
    header: Sequence[str] = ()
    unanswered: Array | None = None  # rows of the truth file that have no prediction, and count as abstentions

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        return iter(self.rows)


def _gather(source: Source, columns: list[str]) -> list[Block]:
    blocks, rows = [], 0
    for part in source.parts:
        for block in part.blocks(columns):
            blocks.append(block)
            rows += len(block)
            check_size(rows, rows * len(columns), source.name)
    return blocks


def _truth_block(source: Source, columns: list[str]) -> Block:
    blocks = _gather(source, columns)
    numbers = np.concatenate([block.origin.numbers for block in blocks])
    origin = replace(blocks[0].origin, numbers=numbers)
    if len(source.parts) > 1:
        origin = Origin(source.name, "row", np.arange(1, len(numbers) + 1))
    cells = {column: joined([block.columns[column] for block in blocks]) for column in columns}
    return Block(cells, origin)


def _side(name: str, blocks: list[Block], ids: ColumnRef | None, index: ColumnRef | None) -> Side:
    def gathered(column: ColumnRef | None) -> Column | None:
        if column is None:
            return None
        return identifiers(joined([block.columns[column.name] for block in blocks]))

    return Side(name, sum(map(len, blocks)), gathered(ids), gathered(index))


def _check_repeats(truth: Block, ids: Column, roles: Roles, part: JoinedPart) -> Array:
    """The first row with each row's id. Repeats must agree."""
    first = places_in(ids, ids)
    again = np.flatnonzero((first >= 0) & (first != np.arange(len(first))))
    for column in roles.truth.columns if len(again) else ():
        earlier, later = (as_text(truth.columns[column.name].take(rows)).to_pylist() for rows in (first[again], again))
        if len(clashes := again[np.array(earlier, object) != np.array(later, object)]):
            raise ReportError(
                f"{truth.origin.of(clashes[0])} repeats an id with another true label "
                f"({counted(len(clashes), 'duplicated id')}: {examples(ids, clashes)}). Keep one row for each id."
            )
    if len(again):
        part.repeated = len(again)
        part.notes.append(
            f"The truth file repeats {counted(len(again), 'id')} with the same label: {examples(ids, again)}."
        )
    return np.where(first < 0, np.arange(len(first)), first)


def _match_by_id(
    ids: tuple[Column, Column], kept: Array, truth: Block, roles: Roles, options: ReadingOptions, part: JoinedPart
) -> Array:
    own, theirs = ids
    first = _check_repeats(truth, theirs, roles, part)
    places = places_in(own, theirs)
    if len(unmatched := np.flatnonzero((places < 0) & kept)) == np.count_nonzero(kept) > 0:
        raise NoTruth(
            f"No id of {part.name} ({examples(own, unmatched)}) is in {truth.origin.file} "
            f"({examples(theirs, np.arange(len(theirs)))}). Name a column of both with --id."
        )
    if len(unmatched):
        part.notes.append(f"The truth file lacks {counted(len(unmatched), 'id')}: {examples(own, unmatched)}.")
    # Where --where picks one of several stacked models, that model must itself cover every row.
    found = places[places >= 0]
    stacked = len(found) and np.bincount(found).max() > 1
    covered = np.zeros(len(truth), dtype=bool)
    covered[places[(places >= 0) & kept] if stacked else found] = True
    wanted = chosen_rows(truth, roles, options, in_truth_file=True)
    waiting = np.flatnonzero(~covered & wanted & (first == np.arange(len(truth))))
    _check_unpredicted(waiting, theirs, truth, roles, options, part)
    return places


def _check_unpredicted(
    waiting: Array, theirs: Column, truth: Block, roles: Roles, options: ReadingOptions, part: JoinedPart
) -> None:
    """`waiting` are the truth file's rows that no prediction has; those with a label need one."""
    if len(waiting):
        labels = decode_labels(truth, roles.truth, None, options)
        waiting = waiting[~missing(labels, words_too=not are_names(labels.spellings))[waiting]]
    if not len(waiting):
        return
    # An absent row has no weight, cluster or amount, unless the truth file holds them.
    needed = (roles.weight, roles.count, roles.cluster, *roles.columns_as("amounts"))
    is_described = all(column.in_truth_file for column in needed if column)
    may_abstain = is_described and roles.truth.form == "single" and roles.repeat is None
    if may_abstain and takes_missing(options):
        part.unanswered = waiting
    elif roles.requested_as("periods") or options.common_rows:
        # Over time, one file collects the labels of every period.
        part.beyond_predictions = len(waiting)
        more = counted(len(waiting), "more labelled row")
        part.cautions.append(f"The truth file has {more}, with no prediction here. Only the predicted rows count.")
    elif options.drop_missing:
        part.unpredicted = len(waiting)
    else:
        lacking = f"{counted(len(waiting), 'labelled row')} of {truth.origin.file}"
        abstain = "give --abstain missing to count them as wrong, " if may_abstain else ""
        raise ReportError(
            f"{part.name} has no prediction for {lacking} (ids: {examples(theirs, waiting)}; first on "
            f"{truth.origin.unit} {truth.origin.numbers[waiting[0]]}). Leaving out a model's failures flatters it, "
            f"so predict them, {abstain}or give --drop-missing to go on and have them counted. If the truth file "
            "is meant to cover more than these predictions, give --common-rows."
        )
    part.notes.append(f"There is no prediction for these ids of the truth file: {examples(theirs, waiting)}.")


def _places_within_runs(runs: Column, kept: Array, source: str, truth: Side) -> Array:
    """Without ids, each training run follows the truth file row by row."""
    codes, labels = distinct(as_text(runs))
    places = np.full(len(codes), -1)
    for code in np.unique(codes[kept]).tolist():
        rows = np.flatnonzero(codes == code)
        if len(rows) != truth.rows:
            rows = rows[kept[rows]]
        run = f"{source}'s run {quote(labels[code].as_py() or '')}"
        check_lengths(Side(run, len(rows), None, None), truth)
        places[rows] = np.arange(truth.rows)
    return places


def _without_answers(truth: Block, blocks: list[Block], kept: Array, roles: Roles) -> Block:
    """Empty predictions for these rows of the truth file. They belong to the model and split that were chosen."""
    first_kept = np.full(len(truth), kept.argmax())
    chosen_by = [*(column for column, _ in (*roles.where, *roles.excluded)), *roles.stacking, *roles.parameters]
    columns = {name: pa.nulls(len(truth), pa.string()) for name in blocks[0].columns}
    for column in chosen_by:
        if not column.in_truth_file:
            columns[column.name] = joined([block.columns[column.name] for block in blocks]).take(first_kept)
    for own, theirs in ((roles.id, roles.truth_id), (roles.index, roles.truth_index)):
        if own and theirs:
            columns[own.name] = truth.columns[theirs.name]
    return Block(columns, truth.origin, truth=truth)


def join_truth(source: Source, truth_source: Source, roles: Roles, options: ReadingOptions) -> JoinedPart:
    blocks = _gather(source, roles.needed_names())
    truth = _truth_block(truth_source, roles.needed_names(in_truth_file=True))
    own = _side(source.name, blocks, roles.id, roles.index)
    theirs = _side(truth_source.name, [truth], roles.truth_id, roles.truth_index)
    kept = np.concatenate([chosen_rows(block, roles, options, in_truth_file=False) for block in blocks])
    part = JoinedPart(source.name)
    if roles.repeat and own.ids is None and theirs.ids is None:
        runs = joined([block.columns[roles.repeat.name] for block in blocks])
        ids, places = None, _places_within_runs(runs, kept, own.name, theirs)
    elif (ids := match_columns(own, theirs)) is not None:
        places = _match_by_id(ids, kept, truth, roles, options, part)
    elif own.rows == theirs.rows:
        places = np.arange(own.rows)
    else:
        check_lengths(replace(own, rows=int(kept.sum())), theirs)
        places = np.where(kept, np.cumsum(kept) - 1, -1)
    part.notes.insert(0, f"The truth file is joined by {'position' if ids is None else 'id'}.")

    start = 0
    for block in blocks:
        rows, start = places[start : start + len(block)], start + len(block)
        indices = pa.array(rows, mask=rows < 0)
        origin = truth.origin.take(np.maximum(rows, 0))
        columns = {name: column.take(indices) for name, column in truth.columns.items()}
        part.rows.append(replace(block, truth=Block(columns, origin)))
    if part.unanswered is not None:
        part.rows.append(_without_answers(truth.take(part.unanswered), blocks, kept, roles))
    return part
