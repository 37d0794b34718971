"""The training runs of one recipe."""

from pydantic import Field

from reportgen.report.records.figures import Metrics, Record


class Repeat(Record):
    """One run's own figures."""

    label: str
    metrics: Metrics
    class_values: list[dict[str, float | None]] = Field(default=[], description="In the order of the classes.")
    typical: bool = Field(default=False, description="It is nearest the means, and stands in where none exists.")
