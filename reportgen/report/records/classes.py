"""Each class's figures, and the rows that were taken for another."""

from pydantic import Field

from reportgen.report.records.figures import Amount, Counts, Line, Metrics, Record


class ClassResult(Record):
    label: str
    rows: int
    effective_rows: float | None = Field(default=None, description="Kish's sample size, with weights.")
    support: Amount
    share: float
    counts: Counts | None
    unanswered: Amount = Field(default=0, description="Its rows that got no answer. No confusion cell holds them.")
    metrics: Metrics
    roc: Line | None = None
    precision_recall: Line | None = None

    @property
    def examples(self) -> int:
        """The number of equally weighted rows that would say as much."""
        return self.rows if self.effective_rows is None else round(self.effective_rows)


class ConfusionCell(Record):
    """A non-empty cell. `truth` and `predicted` are indices into the report's classes."""

    truth: int
    predicted: int
    count: Amount
    share: float = Field(description="Of the true class.")


class Mistake(Record):
    row: str
    truth: str
    predicted: str
    score: float | None
    cells: list[str] = []
