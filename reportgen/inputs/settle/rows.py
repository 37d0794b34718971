"""A block's cells decoded by role."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.inputs.detect.roles import Carried, LabelField, Roles, ScoreField
from reportgen.inputs.settle.abstentions import FREE_TEXT, UNKNOWN
from reportgen.inputs.settle.selection import chosen_rows
from reportgen.inputs.table import cells, lists
from reportgen.inputs.table.cells import Labels
from reportgen.inputs.table.labels import label_key, without_prefix
from reportgen.inputs.table.names import ColumnRef
from reportgen.inputs.table.table import Block, Column, from_numpy, take, to_numpy
from reportgen.options import ReadingOptions
from reportgen.predictions import Array


@dataclass(frozen=True)
class Rows:
    places: Block  # has no columns; it says where each row came from
    truth: Labels
    predicted: Labels | None
    scores: Array | None  # (columns, rows)
    carried: dict[Carried, Column]  # see Roles.carried
    filtered: int = 0  # rows that --where removed

    def __len__(self) -> int:
        return len(self.places)

    def cell(self, column: ColumnRef, row: int) -> str:
        return self.places.side(column).cell(column.name, row)

    def identifiers(self, column: ColumnRef | None) -> Column | None:
        return None if column is None else self.carried[Carried(column, "identifiers")]

    def numbers(self, column: ColumnRef | None) -> Array | None:
        return None if column is None else to_numpy(self.carried[Carried(column, "numbers")])

    def texts(self, column: ColumnRef) -> Column:
        return self.carried[Carried(column, "texts")]

    def categories(self, column: ColumnRef) -> tuple[Array, Column]:
        """Each row's index into the column's distinct values, and those values."""
        encoded = self.carried[Carried(column, "categories")]
        return to_numpy(encoded.indices), encoded.dictionary

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        arrays = [self.scores, self.truth.owners, *self.carried.values()]
        answers = sum(map(len, self.predicted.spellings)) if self.predicted else 0
        return 8 * len(self) + answers + sum(array.nbytes for array in arrays if array is not None)

    def keep(self, wanted: Array) -> "Rows":
        rows = np.flatnonzero(wanted)
        return replace(
            self,
            places=self.places.take(rows),
            truth=self.truth.take(wanted),
            predicted=self.predicted and self.predicted.take(wanted),
            scores=None if self.scores is None else self.scores.take(rows, axis=1),
            carried={key: take(column, rows) for key, column in self.carried.items()},
        )


def decode_labels(block: Block, field: LabelField, prefix: str | None, options: ReadingOptions) -> Labels:
    block, first = block.side(field.columns[0]), field.columns[0].name
    if field.form == "single":
        found = cells.labels(block, first)
        spellings = [without_prefix(spelling, prefix) for spelling in found.spellings]
        if field.indexed:
            names = {str(index): name for index, name in enumerate(field.indexed)}
            spellings = [names.get(label_key(spelling), spelling) for spelling in spellings]
        return replace(found, spellings=spellings)
    if field.form == "list":
        return lists.label_lists(block, first, options.label_separator)
    if field.form == "vector":
        matrix = lists.vectors(block, first, len(field.names))
    else:
        matrix = np.array([lists.indicator(block, column.name) for column in field.columns])
    return lists.indicated(matrix, list(field.names), block, first)


def _decode_predicted(block: Block, field: LabelField, prefix: str | None, options: ReadingOptions) -> Labels:
    if field.form != "single":
        return decode_labels(block, field, prefix, options)
    if UNKNOWN not in options.abstain:
        try:
            return decode_labels(block, field, prefix, options)
        except ReportError as past_a_limit:
            raise ReportError(f"{past_a_limit} {FREE_TEXT}") from None
    # Free text is held to the limits of a cell, and not to those of classes.
    block, name = block.side(field.columns[0]), field.columns[0].name
    cells.check_length(block, name, block.columns[name], limits.CELL_CHARACTERS)
    codes, values = cells.distinct(block.columns[name])
    return Labels(codes, [without_prefix(answer or "", prefix) for answer in cells.as_text(values).to_pylist()])


def _decode_scores(block: Block, field: ScoreField, options: ReadingOptions) -> Array:
    if field.form == "vector":
        return lists.vectors(block.side(field.columns[0]), field.columns[0].name, len(field.names) or 1)
    scores = np.empty((len(field.columns), len(block)))
    for index, column in enumerate(field.columns):
        scores[index] = cells.numbers(block.side(column), column.name, options.decimal)
    return scores


def _decode_carried(block: Block, carried: Carried, options: ReadingOptions) -> Column:
    block, name = block.side(carried.column), carried.column.name
    if carried.form == "numbers":
        return from_numpy(cells.numbers(block, name, options.decimal))
    if carried.form == "measurements":
        return from_numpy(cells.measurements(block, name, options.decimal))
    column = block.columns[name]
    cells.check_length(block, name, column, limits.CELL_CHARACTERS)
    if carried.form == "identifiers":
        return cells.identifiers(column)
    if carried.form == "texts":
        return cells.as_text(column)
    codes, values = cells.distinct(column)
    return pa.DictionaryArray.from_arrays(from_numpy(codes), values, safe=False)


def _places(block: Block) -> Block:
    """Where the rows came from, in little memory."""
    numbers = block.origin.numbers
    origin = replace(block.origin, numbers=numbers.astype(np.min_scalar_type(numbers.max(initial=0))))
    return Block({}, origin, block.done, None if block.truth is None else _places(block.truth))


def decode(block: Block, roles: Roles, options: ReadingOptions) -> Rows:
    read = len(block)
    if (roles.where or roles.excluded) and not (kept := chosen_rows(block, roles, options)).all():
        block = block.take(np.flatnonzero(kept))
    prefix = roles.layout.label_prefix
    return Rows(
        places=_places(block),
        truth=decode_labels(block, roles.truth, prefix, options),
        predicted=_decode_predicted(block, roles.predicted, prefix, options) if roles.predicted else None,
        scores=_decode_scores(block, roles.score, options) if roles.score else None,
        carried={carried: _decode_carried(block, carried, options) for carried in roles.carried},
        filtered=read - len(block),
    )
