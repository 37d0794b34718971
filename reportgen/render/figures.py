"""Estimates as the text of a table cell."""

from dataclasses import dataclass

from reportgen import wording
from reportgen.records import Estimate, MetricInfo
from reportgen.render.decimals import Numerals

NOTHING = "–"


def percent(value: float) -> str:
    return Numerals.of(wording.percent(value), "percent", 100 * value)


def count(amount: float | None) -> str:
    return NOTHING if amount is None else Numerals.of(wording.count(amount), "count", amount)


def share(value: float) -> str:
    return Numerals.of(wording.share(value), "share", 100 * value)


def number(value: float) -> str:
    return Numerals.of(wording.number(value), "number", value)


def _of_metric(text: str, info: MetricInfo, *values: float) -> str:
    return Numerals.of(text, info.title, *(100 * value if info.percent else value for value in values))


def figure(value: float | None, info: MetricInfo) -> str:
    return NOTHING if value is None else _of_metric(info.show(value), info, value)


def value_of(result: Estimate | None, info: MetricInfo) -> str:
    if result is None:
        return NOTHING
    return "undefined" if result.value is None else figure(result.value, info)


def interval(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.low is None or result.high is None:
        return ""
    text = f"{info.show(result.low).removesuffix('%')} to {info.show(result.high)}"
    return _of_metric(text, info, result.low, result.high)


def signed(value: float, info: MetricInfo) -> str:
    """A difference; of two percentages, in points."""
    size = abs(value) if info.in_units or abs(value) > 1e-12 else 0
    text = info.show(size).removesuffix("%") if info.percent or info.in_units else number(size)
    if size == 0:
        return text
    return f"+{text}" if value > 0 else f"−{text}"


def change(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.value is None:
        return value_of(result, info)
    return _of_metric(signed(result.value, info) + (" pts" if info.percent else ""), info, result.value)


def change_interval(result: Estimate | None, info: MetricInfo) -> str:
    if result is None or result.low is None or result.high is None:
        return ""
    return _of_metric(f"{signed(result.low, info)} to {signed(result.high, info)}", info, result.low, result.high)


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
    """None where the estimate does not lie on such a scale. An error's runs to the trivial model's, or past it."""
    if info.in_units and result.value is not None and result.trivial:
        end = max(result.trivial, result.high or result.value)
        shares = {name: (getattr(result, name) or result.value) / end for name in ("value", "low", "high", "trivial")}
        return gauge(result.having(**shares), info.having(in_units=False, highest=1))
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
