"""The thresholds that can be the best for some target."""

from pydantic import Field

from reportgen.report.records.figures import Amount, Record


class Frontier(Record):
    """Thresholds that no other beats in both positives found and false alarms, from the strictest on."""

    threshold: list[float]
    tp: list[Amount]
    fp: list[Amount]
    complete: bool = Field(
        default=True,
        description="If not, these are the best for each target of recall, precision or false positive rate in steps "
        "of 0.1%, of 0.01% within 1% of either end, and of 0.001% within 0.1%.",
    )
