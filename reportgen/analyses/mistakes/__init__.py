"""The rows that the model gets wrong: a sample to look through, their pictures, and a file of every row's result."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from reportgen.analyses.analysis import Analysis
from reportgen.columns import ColumnRequest
from reportgen.errors import ReportError
from reportgen.options import AUDITS, Settings, Text, Texts, option
from reportgen.records import Record
from reportgen.wording import count, counted, listing, number, printable, quantity

if TYPE_CHECKING:
    from reportgen.analyses.study import Study
    from reportgen.report.report import ReportData
    from reportgen.rows import Problem, RowNames, Rows
    from reportgen.settings import Options

Figure = Literal["confidence", "score", "error", "grade"]
Unread = Literal["missing", "outside", "damaged", "too large"]
_WHY_UNREAD: dict[Unread, str] = {
    "missing": "missing",
    "outside": "outside the prediction file's folder and the working folder",
    "damaged": "damaged or in an unknown format",
    "too large": "too large",
}
Thumbnail = Annotated[str, Field(pattern=r"^data:image/(png|jpeg);base64,[A-Za-z0-9+/=]+$")]


class MistakeOptions(Settings):
    show: Texts = option(AUDITS, (), "COL", "Column to show beside the mistakes.", "columns")
    image: Text | None = option(AUDITS, None, "COL", "Paths of pictures, to show beside the mistakes.", "columns")
    rows: Path | None = option(
        AUDITS, None, "FILE", "Also write every row's result, as .csv or .parquet.", "truth", "one model"
    )


class Mistake(Record):
    row: str
    truth: str
    predicted: str
    score: float | None
    cells: list[str] = []


class ListedRow(Record):
    """A graded row has only its mark, so its truth and prediction are empty."""

    row: str
    truth: str
    predicted: str
    figure: float | None = Field(default=None, description="The sample's `figure` says what it is.")
    label_doubt: float | None = None
    cells: list[str] = []
    picture: str | None = Field(default=None, description="A key of `pictures.thumbnails`, if it could be read.")


class MistakeKind(Record):
    """A cell of the confusion matrix or, where one side is null, a class."""

    truth: str | None
    predicted: str | None
    rows: int = Field(description="In the data, and unweighted.")


class MistakeSample(Record):
    """Each list begins with the worst. With several labels to a row, each wrong label is one mistake."""

    wrong: int
    figure: Figure | None = None
    rows: list[ListedRow] = Field(default=[], description="All of each kind, or a fair sample of it.")
    kinds: list[MistakeKind] = Field(default=[], description="Those that `rows` has, the commonest first.")
    leading: list[ListedRow] = Field(default=[], description="The labels most in doubt, or else the worst mistakes.")
    broken: list[ListedRow] = Field(default=[], description="Of the rows that only the baseline gets right.")

    @property
    def has_doubts(self) -> bool:
        return any(row.label_doubt is not None for row in self.leading)

    @property
    def has_brief_cells(self) -> bool:
        """Whether they would fit under a picture."""
        return all(sum(map(len, row.cells)) <= 24 for row in (*self.rows, *self.leading, *self.broken))

    @property
    def leading_title(self) -> str:
        if self.figure == "error":
            return "Largest errors"
        return "Labels to check" if self.has_doubts else "Most confident mistakes"

    @property
    def figure_title(self) -> str:
        return (self.figure or "").capitalize()

    def figure_of(self, row: ListedRow) -> str:
        if row.figure is None or self.figure is None:
            return ""
        return quantity(row.figure) if self.figure == "error" else number(row.figure)

    def first(self, most: int) -> list[ListedRow]:
        """For paper. The true classes take turns, so that misses cannot crowd out false alarms."""
        rows = self.leading or self.rows
        if len({row.truth for row in rows}) > 2 and self.leading:
            return rows[:most]
        turns = [sum(other.truth == row.truth for other in rows[:place]) for place, row in enumerate(rows)]
        return [rows[place] for place in sorted(sorted(range(len(rows)), key=turns.__getitem__)[:most])]

    def for_script(self) -> dict[str, Any]:
        """As mistakes.js reads it."""

        def packed(row: ListedRow) -> list[Any]:
            texts = [row.row, row.truth, row.predicted, *(" ".join(cell.split()) for cell in row.cells)]
            return [row.picture, self.figure_of(row), *map(printable, texts)]

        lists = {"all": self.rows, "leading": self.leading, "broken": self.broken}
        kinds = [[side and printable(side) for side in (kind.truth, kind.predicted)] for kind in self.kinds]
        return {"kinds": kinds, **{name: list(map(packed, rows)) for name, rows in lists.items()}}


class Pictures(Record):
    thumbnails: dict[str, Thumbnail] = {}
    unread: dict[Unread, int] = {}

    @property
    def note(self) -> str | None:
        if not self.unread:
            return None
        left_out = sum(self.unread.values())
        reasons = listing(f"{count(pictures)} {_WHY_UNREAD[why]}" for why, pictures in self.unread.items())
        return f"Left out {count(left_out)} of {counted(left_out + len(self.thumbnails), 'picture')}: {reasons}."


class MistakeResults(Record):
    mistakes: list[Mistake] = Field(default=[], description="The ten most confident.")
    mistake_sample: MistakeSample | None = None
    pictures: Pictures | None = None


class MistakeAnalysis(Analysis):
    def check(self, options: Options) -> None:
        if options.rows is None:
            return
        if options.rows.suffix.lower() not in (".csv", ".parquet"):
            raise ReportError(f"Cannot tell which format {options.rows} should have. --rows writes .csv or .parquet.")
        if options.rows.resolve() in (target.resolve() for target in options.output):
            raise ReportError(f"--rows and --output both name {options.rows}. Give each a file of its own.")

    def columns(self, options: Options) -> Iterator[ColumnRequest]:
        yield ColumnRequest("show", options.show, "texts", "shown")
        yield ColumnRequest("image", (options.image,) if options.image else (), "texts")

    def gather(self, rows: Rows, names: RowNames, problem: Problem, options: Options) -> Any:
        from reportgen.analyses.mistakes.results import tally_mistakes

        return tally_mistakes(rows, names, problem)

    def compute(self, study: Study, report: ReportData) -> ReportData:
        from reportgen.analyses.mistakes.results import with_mistakes

        return with_mistakes(report, study.measured.gathered.get(type(self)), study)
