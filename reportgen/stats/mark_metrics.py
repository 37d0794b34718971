"""Metrics of graded rows, whose prediction is their mark. Nothing says what guessing would get."""

from reportgen.options import StatisticsOptions
from reportgen.rows import Array, Rows
from reportgen.stats.metrics import STAND_INS, MeanMetric


@MeanMetric(
    "Mean grade", "The mean of the rows' marks, from 0 to 1.", "mean of the marks",
    mean_of_rows=True, applies=lambda problem: problem.task == "graded",
)  # fmt: skip
def mean_grade(rows: Rows, options: StatisticsOptions) -> list[Array]:
    assert rows.predicted is not None
    return [rows.predicted]


def accuracy(rows: Rows, options: StatisticsOptions) -> list[Array]:
    return mean_grade(rows, options)


STAND_INS.append(
    MeanMetric(
        "Accuracy", "The share of rows that are marked right.", "rows marked right / rows",
        percent=True, interval="wilson", mean_of_rows=True, is_share=True, applies=lambda problem: problem.pass_or_fail,
    ).of(accuracy)
)  # fmt: skip
