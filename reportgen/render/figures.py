"""Estimates as the text of a table cell."""

import re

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
    return text if size == 0 else f"{'+' if value > 0 else '−'}{text}"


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


def markdown_text(text: str) -> str:
    """Text that cannot become a table cell's end, HTML, a link, a mention or emphasis."""
    # GitHub finds mentions, references, emoji and bare links after unescaping, so they are broken with a joiner.
    text = re.sub(r"(@|#|:(?=\S)|(?i:www|(?<![a-z])gh)(?=[.-]))", "\\1\u2060", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)
