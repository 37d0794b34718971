"""The records of a batch of models by data sets. Their JSON is a stored format, like a report's."""

from typing import Literal

from pydantic import Field

from reportgen.options import Paper
from reportgen.records import MetricInfo, Record, metric_info
from reportgen.report.leaderboard import Entry

Standing = Literal["leader", "indistinguishable", "behind", "ahead", "untested"]


class DatasetResult(Record):
    """One data set's leaderboard. A model that has no file for it is not listed."""

    label: str
    index: str = Field(description="Its leaderboard's path from the matrix, without an extension.")
    rows: int | None = None
    positive: str | None = None
    trivial: float | None = Field(default=None, description="The trivial model's figure on the ranking metric.")
    counted: bool = Field(default=True, description="Whether it counts towards the mean ranks.")
    models: list[Entry]


class MatrixRow(Record):
    """One model over all data sets. It has a rank only if it has a result on each one that counts."""

    label: str
    rank: int | None = None
    mean_rank: float | None = None
    ranks: dict[str, float] = Field(default={}, description="By data set, among the ranked models. Ties share.")
    unranked: str | None = None
    worst_dataset: str | None = Field(default=None, description="Where its figure is worst, of those that it has.")
    worst_value: float | None = None
    standing: Standing | None = None
    p_value: float | None = Field(default=None, description="Wilcoxon's against the leader, with Holm's correction.")
    passed: bool | None = Field(default=None, description="Null without gates, or if only missing results stop it.")
    failed_on: list[str] = Field(default=[], description="The data sets on which it fails a gate.")
    parameters: dict[str, str] = {}


class RankTest(Record):
    """Whether the ranked models differ over the data sets that count."""

    datasets_needed: int = Field(description="On fewer, no pair could pass the corrected test, and none is made.")
    statistic: float | None = Field(default=None, description="Friedman's. Two models need only Wilcoxon's test.")
    p_value: float | None = None


class Matrix(Record):
    format: Literal[1] = 1
    title: str
    created: str
    version: str
    paper: Paper = "a4"
    pdf: bool = False
    confidence: float
    rank_by: str | None = None
    rank_reason: str = ""
    notes: list[str] = []
    test: RankTest | None = None
    models: list[MatrixRow]
    datasets: list[DatasetResult]
    glossary: dict[str, MetricInfo] = {}

    def info(self, metric: str) -> MetricInfo:
        return metric_info(self.glossary, metric)

    @property
    def ranked(self) -> list[MatrixRow]:
        return [row for row in self.models if row.rank is not None]

    @property
    def counted(self) -> list[DatasetResult]:
        return [dataset for dataset in self.datasets if dataset.counted]

    @property
    def cells(self) -> dict[tuple[str, str], Entry]:
        """By model and data set."""
        return {(entry.label, dataset.label): entry for dataset in self.datasets for entry in dataset.models}

    @property
    def is_gated(self) -> bool:
        return any(entry.gates for entry in self.cells.values())

    @property
    def is_complete(self) -> bool:
        """Whether every file got its report."""
        return not any(entry.error for entry in self.cells.values())

    @property
    def passed(self) -> bool:
        return not any(row.failed_on for row in self.models)
