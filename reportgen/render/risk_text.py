"""Bands as the text of a table cell."""

from itertools import pairwise

from reportgen.render.figures import NOTHING
from reportgen.report.records import ReportData
from reportgen.report.records.risk import Band
from reportgen.wording import count, percent, significant


def _digits(report: ReportData) -> int:
    """The fewest that tell all the edges apart, and that spell out any that the user gave."""
    edges = sorted({edge for band in report.bands for edge in band.edges or () if edge is not None})
    given = set(report.provenance.options.get("bands", ())) & set(edges)
    for digits in range(3, 12):
        rounded = [float(f"{edge:.{digits}g}") for edge in edges]
        if all(low < high for low, high in pairwise(rounded)) and given <= set(rounded):
            return digits
    return 12


def _score(value: float, report: ReportData, digits: int) -> str:
    if not report.reading.probabilities:
        return significant(value, max(digits, 4))
    return "<0.0001%" if 0 < value < 1e-6 else f"{significant(100 * value, digits)}%"


def band_range(band: Band, report: ReportData) -> str:
    """'1% to <5%'. Of a grade, which has no edges, the scores that it holds."""
    digits = _digits(report)
    if band.edges is None:
        return " to ".join(dict.fromkeys(_score(score, report, digits) for score in band.score_range or ()))
    low, high = (None if edge is None else _score(edge, report, digits) for edge in band.edges)
    above, under = (">", "≤") if report.lower_is_positive else ("≥", "<")
    if low is None:
        return "all" if high is None else f"{under} {high}"
    if high is None:
        return f"{above} {low}"
    return f"> {low} to {high}" if report.lower_is_positive else f"{low} to < {high}"


def mean_score(band: Band, report: ReportData) -> str:
    if band.mean_score is None:
        return NOTHING
    return percent(band.mean_score) if report.reading.probabilities else significant(band.mean_score)


def per_thousand(value: float, sign: bool = False) -> str:
    """A net benefit, in cases for each 1,000 rows."""
    size = abs(1000 * value)
    text = f"{size:,.1f}" if size >= 1 or size < 1e-9 else count(float(f"{size:.2g}"))
    if size < 1e-9:
        return text
    return f"−{text}" if value < 0 else f"+{text}" if sign else text
