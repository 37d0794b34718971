"""Bands as the text of table cells."""

from itertools import pairwise

from reportgen.analyses.bands import Band
from reportgen.render.figures import NOTHING, figure, percent, value_of
from reportgen.report.report import ReportData
from reportgen.wording import count, p_value, printable, shorten, significant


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


def _band_row(band: Band, report: ReportData) -> list[str]:
    row = [printable(shorten(band.label, 24)), band_range(band, report), count(band.rows), count(band.events)]
    row += [mean_score(band, report), figure(band.metrics["prevalence"].value, report.info("prevalence"))]
    if report.reading.probabilities:
        row.append(value_of(band.metrics["oe_ratio"] if band.support else None, report.info("oe_ratio")))
        row.append(NOTHING if band.p_value is None else p_value(band.p_value))
    return row


def band_table(report: ReportData) -> list[list[str]]:
    events = "Events" if report.effective_rows is None else "Events by weight"
    events += report.in_deployment
    headings = ["Grade" if report.bands[0].edges is None else "Band", "Scores", "Rows", events, "Mean score", "Rate"]
    if report.reading.probabilities:
        headings += ["O:E", "p-value"]
    return [headings, *(_band_row(band, report) for band in report.bands)]
