"""Which column is what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast

from reportgen.columns import DESCRIPTIVE, GROUPED, ColumnKey, ColumnRequest, Form
from reportgen.read.detect.layouts import Layout
from reportgen.read.table.conditions import Requirement
from reportgen.read.table.names import ColumnRef

# How a column's cells travel beside the labels and scores. survey/raw_rows.py decodes each form.
Decoding = Literal["identifiers", "numbers", "measurements", "texts", "categories"]


class Carried(NamedTuple):
    column: ColumnRef
    form: Decoding


@dataclass(frozen=True)
class Requested:
    """One column that an analysis has asked for, or the columns of one intersection."""

    request: ColumnRequest
    columns: tuple[ColumnRef, ...]
    form: Form

    @property
    def column(self) -> ColumnRef:
        return self.columns[0]

    @property
    def key(self) -> ColumnKey:
        return ColumnKey(self.request.option, self.column.name)

    @property
    def carried(self) -> Carried:
        """For the forms that are not cut into groups."""
        return Carried(self.column, "numbers" if self.form == "amounts" else cast(Decoding, self.form))


@dataclass(frozen=True)
class LabelField:
    # One label per cell; a list of them; a vector of 0 and 1; or a column of 0 and 1 for each label. A
    # regression has a number in place of a label, and a graded row a mark.
    form: Literal["single", "list", "vector", "columns", "number", "mark"]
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
    id_is_named: bool = False  # by --id
    truth_id: ColumnRef | None = None
    index: ColumnRef | None = None  # an unnamed first column, or other text that may identify rows
    truth_index: ColumnRef | None = None
    weight: ColumnRef | None = None
    count: ColumnRef | None = None
    fold: ColumnRef | None = None
    cluster: ColumnRef | None = None  # from --cluster
    subject: ColumnRef | None = None  # without --cluster: names a patient, a customer or the like; it may not repeat
    repeat: ColumnRef | None = None
    requested: tuple[Requested, ...] = ()
    where: tuple[tuple[ColumnRef, Requirement], ...] = ()
    excluded: tuple[tuple[ColumnRef, Requirement], ...] = ()  # the rows that meet these are the reference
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
    def are_numbers(self) -> bool:
        return self.truth.form in ("number", "mark")

    @property
    def are_marks(self) -> bool:
        return self.truth.form == "mark"

    def requested_as(self, *forms: Form) -> list[Requested]:
        return [each for each in self.requested if each.form in forms]

    def columns_as(self, *forms: Form) -> list[ColumnRef]:
        return [column for each in self.requested_as(*forms) for column in each.columns]

    @property
    def keeps_unlabelled(self) -> bool:
        return bool(self.requested_as("periods", "protected") or not self.has_truth)

    @property
    def grouped(self) -> list[ColumnRef]:
        """Columns whose distinct values are surveyed."""
        columns = (*self.columns_as(*GROUPED), self.fold, self.repeat, self.seed, self.dataset)
        columns += (*self.stacking, *self.parameters)
        return list(dict.fromkeys(column for column in columns if column is not None))

    @property
    def carried(self) -> list[Carried]:
        """Every column that travels with the rows."""
        by_form: dict[Decoding, Sequence[ColumnRef | None]] = {
            "identifiers": (self.id, self.index, self.cluster, self.subject),
            "numbers": (self.weight, self.count),
            "categories": self.grouped,
        }
        found = (Carried(column, form) for form, columns in by_form.items() for column in columns if column)
        requested = (each.carried for each in self.requested_as("amounts", *DESCRIPTIVE))
        return list(dict.fromkeys((*found, *requested)))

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
