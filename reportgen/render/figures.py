"""Estimates as the text of a table cell."""

from dataclasses import dataclass

from reportgen.report.records import Estimate, MetricInfo
from reportgen.wording import number, percent

NOTHING = "–"


def figure(value: float | None, info: MetricInfo) -> str:
    return NOTHING if value is None else info.show(value)


def value_of(result: Estimate | None, info: MetricInfo) -> str:
    if result is None:
        return NOTHING
    return "undefined" if result.value is None else info.show(result.value)


def interval(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.low is None or result.high is None:
        return ""
    return f"{info.show(result.low).removesuffix('%')} to {info.show(result.high)}"


def signed(value: float, info: MetricInfo) -> str:
    """A difference; of two percentages, in points."""
    size = abs(value) if abs(value) > 1e-12 else 0
    text = percent(size).removesuffix("%") if info.percent else number(size)
    if size == 0:
        return text
    return f"+{text}" if value > 0 else f"−{text}"


def change(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.value is None:
        return value_of(result, info)
    return signed(result.value, info) + (" pts" if info.percent else "")


def change_interval(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.low is None or result.high is None:
        return ""
    return f"{signed(result.low, info)} to {signed(result.high, info)}"


def file_size(size: int | None) -> str:
    return NOTHING if size is None else f"{size:,} bytes"


@dataclass(frozen=True)
class Gauge:
    """Places along a scale from 0 to 1, in percent of its length."""

    point: float
    start: float
    width: float
    trivial: float | None


def gauge(result: Estimate, info: MetricInfo) -> Gauge | None:
    """None where the estimate does not lie on such a scale."""
    if result.value is None or result.value < 0 or info.highest != 1:
        return None
    low = max(result.value if result.low is None else result.low, 0)
    high = result.value if result.high is None else result.high
    return Gauge(
        point=round(100 * result.value, 1),
        start=round(100 * low, 1),
        width=round(100 * (high - low), 1),
        trivial=None if result.trivial is None else round(100 * result.trivial, 1),
    )
