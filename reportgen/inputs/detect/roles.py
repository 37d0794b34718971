"""Which column is what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reportgen.inputs.detect.layouts import Layout
from reportgen.inputs.table.conditions import Requirement
from reportgen.inputs.table.names import ColumnRef
from reportgen.wording import listing, quote

# How a column's cells travel beside the labels and scores. settle/rows.py decodes each form.
Form = Literal["identifiers", "numbers", "measurements", "texts", "categories"]


def show(column: ColumnRef) -> str:
    name = quote(column.name) if column.name else "the unnamed first column"
    return name + _side(column)


def show_all(columns: Sequence[ColumnRef]) -> str:
    return listing((quote(column.name) for column in columns), most=4) + _side(columns[0])


def _side(column: ColumnRef) -> str:
    return " in the truth file" if column.in_truth_file else ""


class Carried(NamedTuple):
    column: ColumnRef
    form: Form


@dataclass(frozen=True)
class LabelField:
    # One label per cell; a list of them; a vector of 0 and 1; or a column of 0 and 1 for each label.
    form: Literal["single", "list", "vector", "columns"]
    columns: tuple[ColumnRef, ...]
    names: tuple[str, ...] = ()  # of a vector's items, or of the columns' labels
    indexed: tuple[str, ...] = ()  # the classes, where a single label is an index into them


@dataclass(frozen=True)
class ScoreField:
    # One class's score; the predicted class's probability; a vector per row; or a column per class.
    form: Literal["lone", "top", "vector", "columns"]
    columns: tuple[ColumnRef, ...]
    names: tuple[str, ...] = ()  # the classes, where the file or the user names them
    named_by_user: bool = False


@dataclass(frozen=True)
class Roles:
    layout: Layout
    truth: LabelField
    predicted: LabelField | None
    score: ScoreField | None
    id: ColumnRef | None = None
    truth_id: ColumnRef | None = None
    index: ColumnRef | None = None  # an unnamed first column, or other text that may identify rows
    truth_index: ColumnRef | None = None
    weight: ColumnRef | None = None
    fold: ColumnRef | None = None
    cluster: ColumnRef | None = None  # from --cluster
    subject: ColumnRef | None = None  # without --cluster: names a patient, a customer or the like; it may not repeat
    slices: tuple[tuple[ColumnRef, ...], ...] = ()
    protected: tuple[tuple[ColumnRef, ...], ...] = ()  # these are among the slices
    grade: ColumnRef | None = None
    time: ColumnRef | None = None
    repeat: ColumnRef | None = None
    scanned: tuple[Carried, ...] = ()  # as measurements or as categories
    where: tuple[tuple[ColumnRef, Requirement], ...] = ()
    excluded: tuple[tuple[ColumnRef, Requirement], ...] = ()  # the rows that meet these are the reference
    shown: tuple[ColumnRef, ...] = ()
    stacking: tuple[ColumnRef, ...] = ()  # columns that may tell several models, or splits, apart
    parameters: tuple[ColumnRef, ...] = ()  # likewise, but only if ids repeat
    seed: ColumnRef | None = None  # without --repeat: its name says that it tells training runs apart
    dataset: ColumnRef | None = None  # its name says that it tells data sets apart
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()  # choices on which every figure rests, and which the reader should check
    unused: tuple[str, ...] = ()  # sentences on columns that look like predictions
    truth_may_be_prediction: bool = False
    has_truth: bool = True  # with --truth none, `truth` is a column of empty cells

    @property
    def keeps_unlabelled(self) -> bool:
        return bool(self.time or self.protected or not self.has_truth)

    @property
    def grouped(self) -> list[ColumnRef]:
        """Columns whose distinct values are surveyed."""
        sliced = (column for columns in self.slices for column in columns)
        columns = (*sliced, self.fold, self.grade, self.time, self.repeat, self.seed, self.dataset)
        columns += (*self.stacking, *self.parameters)
        return list(dict.fromkeys(column for column in columns if column is not None))

    @property
    def carried(self) -> list[Carried]:
        """Every column that travels with the rows. A new per-row role needs only its place in this table."""
        by_form: dict[Form, Sequence[ColumnRef | None]] = {
            "identifiers": (self.id, self.index, self.cluster, self.subject),
            "numbers": (self.weight,),
            "texts": self.shown,
            "categories": self.grouped,
        }
        found = (Carried(column, form) for form, columns in by_form.items() for column in columns if column)
        return list(dict.fromkeys((*found, *self.scanned)))

    @property
    def needed(self) -> list[ColumnRef]:
        fields = (self.truth, self.predicted, self.score)
        columns = [column for field in fields if field for column in field.columns]
        columns += [carried.column for carried in self.carried]
        columns += [column for column in (self.truth_id, self.truth_index) if column]
        columns += [column for column, _ in (*self.where, *self.excluded)]
        return list(dict.fromkeys(columns))

    def needed_names(self, in_truth_file: bool = False) -> list[str]:
        """What to read from one of the two files."""
        return [column.name for column in self.needed if column.in_truth_file == in_truth_file]
