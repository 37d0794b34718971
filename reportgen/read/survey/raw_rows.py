"""A block's cells decoded by role, and the rows among them that can be evaluated."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen import limits
from reportgen.errors import ReportError
from reportgen.options import ReadingOptions
from reportgen.read.roles import Carried, LabelField, Roles, ScoreField
from reportgen.read.survey.abstentions import FREE_TEXT, UNKNOWN, Abstentions
from reportgen.read.survey.logits import Link, to_probabilities
from reportgen.read.table import cells, lists
from reportgen.read.table.blocks import Block, Column
from reportgen.read.table.cells import Labels, as_text
from reportgen.read.table.conditions import Requirement, selected
from reportgen.read.table.labels import MISSING_WORDS, label_key, tidy, without_prefix, written
from reportgen.read.table.names import ColumnRef, show
from reportgen.rows import Array
from reportgen.wording import plain


def chosen_rows(block: Block, roles: Roles, options: ReadingOptions, in_truth_file: bool | None = None) -> Array:
    """Those that --where keeps and that are not the reference's. With `in_truth_file`, as far as that file shows."""

    def is_at_hand(condition: tuple[ColumnRef, Requirement]) -> bool:
        return in_truth_file in (None, condition[0].in_truth_file)

    kept = selected(block, filter(is_at_hand, roles.where), options)
    if roles.excluded and all(map(is_at_hand, roles.excluded)):
        kept &= ~selected(block, roles.excluded, options)
    return kept


@dataclass(frozen=True)
class RawRows:
    places: Block  # has no columns; it says where each row came from
    truth: Labels
    predicted: Labels | None
    scores: Array | None  # (columns, rows)
    carried: dict[Carried, Column]  # see Roles.carried
    filtered: int = 0  # rows that --where removed
    copy: Array | None = None  # with --count: which copy of its row of the file each is, from 0

    def __len__(self) -> int:
        return len(self.places)

    def cell(self, column: ColumnRef, row: int) -> str:
        return self.places.side(column).cell(column.name, row)

    def identifiers(self, column: ColumnRef | None) -> Column | None:
        return None if column is None else self.carried[Carried(column, "identifiers")]

    def ids(self, column: ColumnRef | None) -> Column | None:
        """The copies of a row are independent rows, so each has an id of its own: 'a7', 'a7 (2)' and so on."""
        ids = self.identifiers(column)
        if ids is None or self.copy is None:
            return ids
        numbered = pc.binary_join_element_wise(as_text(ids), " (", as_text(pa.array(self.copy + 1)), ")", "")
        return pc.if_else(self.copy == 0, as_text(ids), numbered)

    def subjects(self, column: ColumnRef) -> Column:
        """For the same reason, a subject is not repeated by its row's copies."""
        subjects: Column = self.identifiers(column)
        return subjects if self.copy is None else subjects.filter(self.copy == 0)

    def numbers(self, column: ColumnRef | None) -> Array | None:
        return None if column is None else np.asarray(self.carried[Carried(column, "numbers")])

    def categories(self, column: ColumnRef) -> tuple[Array, Column]:
        """Each row's index into the column's distinct values, and those values."""
        encoded = self.carried[Carried(column, "categories")]
        return np.asarray(encoded.indices), encoded.dictionary

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        arrays = [self.scores, self.truth.owners, *self.carried.values()]
        arrays += [column.values for column in (self.truth, self.predicted) if isinstance(column, cells.Numbers)]
        answers = sum(map(len, self.predicted.spellings)) if self.predicted else 0
        return 8 * len(self) + answers + sum(array.nbytes for array in arrays if array is not None)

    def take(self, rows: Array) -> "RawRows":
        return replace(
            self,
            places=self.places.take(rows),
            truth=self.truth.take(rows),
            predicted=self.predicted and self.predicted.take(rows),
            scores=None if self.scores is None else self.scores.take(rows, axis=1),
            carried={key: column.take(rows) for key, column in self.carried.items()},
            copy=None if self.copy is None else self.copy[rows],
        )

    def keep(self, wanted: Array) -> "RawRows":
        return self.take(np.flatnonzero(wanted))


def decode_labels(block: Block, field: LabelField, prefix: str | None, options: ReadingOptions) -> Labels:
    block, first = block.side(field.columns[0]), field.columns[0].name
    if field.form == "number":
        return cells.quantities(block, first, options.decimal)
    if field.form == "mark":
        return cells.marks(block, first, options.decimal)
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
        return pa.array(cells.numbers(block, name, options.decimal))
    if carried.form == "measurements":
        return pa.array(cells.measurements(block, name, options.decimal))
    column = block.columns[name]
    cells.check_length(block, name, column, limits.CELL_CHARACTERS)
    if carried.form == "identifiers":
        return cells.identifiers(column)
    if carried.form == "texts":
        return cells.as_text(column)
    codes, values = cells.distinct(column)
    return pa.DictionaryArray.from_arrays(pa.array(codes), values, safe=False)


def _places(block: Block) -> Block:
    """Where the rows came from, in little memory."""
    numbers = block.origin.numbers
    origin = replace(block.origin, numbers=numbers.astype(np.min_scalar_type(numbers.max(initial=0))))
    return Block({}, origin, block.done, None if block.truth is None else _places(block.truth))


def _rows_among(block: Block, chosen: Array, roles: Roles, options: ReadingOptions) -> int:
    if roles.count is None:
        return int(np.count_nonzero(chosen))
    counts = cells.measurements(block.side(roles.count), roles.count.name, options.decimal)
    return int(counts[chosen & (counts > 0) & (counts <= limits.COUNTED_ROWS)].sum())


def decode(block: Block, roles: Roles, options: ReadingOptions) -> RawRows:
    filtered = 0
    if (roles.where or roles.excluded) and not (kept := chosen_rows(block, roles, options)).all():
        filtered = _rows_among(block, ~kept, roles, options)
        block = block.take(np.flatnonzero(kept))
    prefix = roles.layout.label_prefix
    return RawRows(
        places=_places(block),
        truth=decode_labels(block, roles.truth, prefix, options),
        predicted=_decode_predicted(block, roles.predicted, prefix, options) if roles.predicted else None,
        scores=_decode_scores(block, roles.score, options) if roles.score else None,
        carried={carried: _decode_carried(block, carried, options) for carried in roles.carried},
        filtered=filtered,
    )


# Setting aside the rows that cannot be evaluated

IGNORED = "-100"  # PyTorch's mark for a row that is not to be scored


@dataclass(frozen=True)
class CellMeanings:
    """What cells mean, where only the whole table can tell. The defaults are the usual case, and are tried first."""

    words_are_missing: bool = True  # NA, None and their like
    drops_ignored: bool = True  # rows whose true label is IGNORED
    abstentions: Abstentions | None = None
    logits: Link | None = None
    run: str | None = None  # the key of one training run, to set the other runs' rows aside
    # Where a column has a name from --class-name already, the label that the name replaces.
    true_originals: dict[str, str] = field(default_factory=dict)
    predicted_originals: dict[str, str] = field(default_factory=dict)

    def as_abstention(self, spelling: str) -> str:
        """How a report names what an abstaining row holds. It is empty where the answer, or its score, is missing."""
        text = written(spelling)
        was_stray = self.abstentions is not None and self.abstentions.includes(spelling)
        if not was_stray or (self.words_are_missing and text.casefold() in MISSING_WORDS):
            return ""
        return text


@dataclass(frozen=True)
class Gap:
    """A cell where a prediction should be."""

    cell: str
    part: Literal["predicted label", "prediction", "mark", "score"]
    fault: Literal["missing", "infinite"] = "missing"


@dataclass(frozen=True)
class UsableRows:
    rows: RawRows
    abstained: Array  # for each of the rows that are left
    no_truth: int = 0
    ignored: int = 0
    no_prediction: int = 0
    first_without_prediction: Gap | None = None
    unlabelled: "UsableRows | None" = None  # the rows without a true label, where they are kept
    are_labelled: bool = True


def rows_with(labels: Labels, chosen: list[bool]) -> Array:
    """The rows whose one label is among the chosen spellings."""
    if not any(chosen):
        return np.zeros(len(labels.codes), dtype=bool)
    return np.array(chosen).take(labels.codes)


def missing(labels: Labels, words_too: bool) -> Array:
    """Rows without a label. `words_too` counts NA and its like."""
    if labels.absent is not None:
        return labels.absent
    words = MISSING_WORDS if words_too else frozenset()
    return rows_with(labels, [not text or text.casefold() in words for text in map(tidy, labels.spellings)])


def marked_ignored(labels: Labels) -> Array | None:
    """The rows whose label is IGNORED, if there are any."""
    if labels.owners is not None:
        return None
    marks = ["100" in spelling.replace(".", "") and written(spelling) == IGNORED for spelling in labels.spellings]
    return rows_with(labels, marks) if any(marks) else None


def _respelt(labels: Labels, originals: dict[str, str]) -> Labels:
    if not originals:
        return labels
    return replace(labels, spellings=[originals.get(spelling, spelling) for spelling in labels.spellings])


def _translated(rows: RawRows, meanings: CellMeanings) -> RawRows:
    scores = rows.scores
    if meanings.logits and scores is not None:
        scores = to_probabilities(scores, meanings.logits)
    predicted = rows.predicted and _respelt(rows.predicted, meanings.predicted_originals)
    return replace(rows, truth=_respelt(rows.truth, meanings.true_originals), predicted=predicted, scores=scores)


def check_amounts(rows: RawRows, column: ColumnRef, noun: str, needed: Array) -> None:
    amounts = np.asarray(rows.carried[Carried(column, "numbers")])
    wrong = needed & ~((amounts >= 0) & np.isfinite(amounts))
    if wrong.any():
        row = int(wrong.argmax())
        amount = "missing" if np.isnan(amounts[row]) else plain(amounts[row])
        raise ReportError(
            f"{rows.cell(column, row)}: the {noun} is {amount}. Every {noun} must be zero or a positive number."
        )


def _check_weights(rows: RawRows, roles: Roles, labelled: Array, unlabelled: Array) -> None:
    weights = rows.numbers(roles.weight)
    if roles.weight is None or weights is None:
        return
    if roles.weight.in_truth_file and np.isnan(weights[unlabelled]).any():
        raise ReportError(
            f"Rows without a true label need a weight too, and {show(roles.weight)} has none for some of them. "
            "Put the weights in the prediction file."
        )
    check_amounts(rows, roles.weight, "weight", labelled | unlabelled)


def _gap(rows: RawRows, roles: Roles, row: int, lacks_label: bool) -> Gap:
    if roles.predicted and lacks_label:
        cell = rows.cell(roles.predicted.columns[0], row)
        if roles.are_marks:
            return Gap(cell, "mark")
        return Gap(cell, "prediction" if roles.are_numbers else "predicted label")
    assert roles.score is not None and rows.scores is not None
    place = int(np.isfinite(rows.scores[:, row]).argmin())
    column = roles.score.columns[place if roles.score.form == "columns" else 0]
    return Gap(rows.cell(column, row), "score", "missing" if np.isnan(rows.scores[place, row]) else "infinite")


def _abstained(rows: RawRows, no_label: Array, abstentions: Abstentions | None) -> Array:
    abstained = np.zeros(len(rows), dtype=bool)
    if abstentions is None:
        return abstained
    if rows.predicted:
        abstained |= rows_with(rows.predicted, list(map(abstentions.includes, rows.predicted.spellings)))
    if abstentions.missing:
        abstained |= no_label
    if abstentions.missing_scores and rows.scores is not None:
        abstained |= np.isnan(rows.scores).any(axis=0)
    return abstained


def usable_rows(rows: RawRows, roles: Roles, meanings: CellMeanings) -> UsableRows:
    if roles.repeat and meanings.run is not None:
        codes, runs = rows.categories(roles.repeat)
        is_chosen = [label_key(run or "") == meanings.run for run in as_text(runs).to_pylist()]
        rows = rows.keep(np.array(is_chosen, bool)[codes])
    rows = _translated(rows, meanings)
    no_truth = missing(rows.truth, meanings.words_are_missing)
    ignored = marked_ignored(rows.truth) if meanings.drops_ignored else None
    labelled = ~no_truth if ignored is None else ~(no_truth | ignored)
    no_rows = np.zeros(len(rows), dtype=bool)
    no_label = missing(rows.predicted, meanings.words_are_missing) if rows.predicted else no_rows
    no_score = no_rows if rows.scores is None else ~np.isfinite(rows.scores).all(axis=0)
    abstained = _abstained(rows, no_label, meanings.abstentions)
    unanswered = (no_label | no_score) & ~abstained
    needs_answer = labelled if roles.has_truth else no_truth
    unlabelled = no_truth & ~unanswered if roles.keeps_unlabelled else no_rows
    _check_weights(rows, roles, labelled, unlabelled)
    for each in roles.requested_as("amounts"):
        if each.request.of_class is None:  # the others wait until the classes are known
            check_amounts(rows, each.column, each.request.noun, labelled)
    no_prediction = needs_answer & unanswered
    first = None
    if no_prediction.any():
        row = int(no_prediction.argmax())
        first = _gap(rows, roles, row, bool(no_label[row]))
    usable = labelled & ~unanswered
    return UsableRows(
        rows if usable.all() else rows.keep(usable),
        abstained[usable],
        no_truth=int(np.count_nonzero(no_truth & ~unlabelled & ~no_prediction)),
        ignored=0 if ignored is None else int(np.count_nonzero(ignored)),
        no_prediction=int(np.count_nonzero(no_prediction)),
        first_without_prediction=first,
        unlabelled=UsableRows(rows.keep(unlabelled), abstained[unlabelled], are_labelled=False)
        if unlabelled.any()
        else None,
    )
