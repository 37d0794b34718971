"""Which column is what."""

from dataclasses import dataclass
from typing import Literal

from reportgen.inputs.detect.layouts import Layout
from reportgen.wording import listing, quote

# Keeps the truth file's columns apart from the prediction file's.
IN_TRUTH_FILE = "\0"


def show(column: str) -> str:
    name = column.removeprefix(IN_TRUTH_FILE)
    return (quote(name) if name else "the unnamed first column") + (" in the truth file" if name != column else "")


def show_all(columns: tuple[str, ...]) -> str:
    names = listing((quote(column.removeprefix(IN_TRUTH_FILE)) for column in columns), most=4)
    return names + (" in the truth file" if columns[0].startswith(IN_TRUTH_FILE) else "")


@dataclass(frozen=True)
class LabelField:
    # One label per cell; a list of them; a vector of 0 and 1; or a column of 0 and 1 for each label.
    form: Literal["single", "list", "vector", "columns"]
    columns: tuple[str, ...]
    names: tuple[str, ...] = ()  # of a vector's items, or of the columns' labels


@dataclass(frozen=True)
class ScoreField:
    # One class's score; the predicted class's probability; a vector per row; or a column per class.
    form: Literal["lone", "top", "vector", "columns"]
    columns: tuple[str, ...]
    names: tuple[str, ...] = ()  # the classes, where the file or the user names them
    named_by_user: bool = False


@dataclass(frozen=True)
class Roles:
    layout: Layout
    truth: LabelField
    predicted: LabelField | None
    score: ScoreField | None
    id: str | None = None
    truth_id: str | None = None
    index: str | None = None  # an unnamed first column, or other text that may identify rows
    truth_index: str | None = None
    weight: str | None = None
    fold: str | None = None
    slices: tuple[tuple[str, ...], ...] = ()
    where: tuple[tuple[str, str], ...] = ()
    shown: tuple[str, ...] = ()
    stacking: tuple[str, ...] = ()  # columns that may tell several models, or splits, apart
    parameters: tuple[str, ...] = ()  # likewise, but only if ids repeat
    notes: tuple[str, ...] = ()

    @property
    def grouped(self) -> list[str]:
        """Columns whose distinct values are surveyed."""
        columns = (*(c for columns in self.slices for c in columns), self.fold, *self.stacking, *self.parameters)
        return list(dict.fromkeys(column for column in columns if column is not None))

    @property
    def needed(self) -> list[str]:
        fields = (self.truth, self.predicted, self.score)
        columns = [column for field in fields if field for column in field.columns]
        others = (self.id, self.truth_id, self.index, self.truth_index, self.weight, *self.shown, *self.grouped)
        columns += [column for column in others if column is not None] + [column for column, _ in self.where]
        return list(dict.fromkeys(columns))
