"""Bands and net benefit as the text of table cells."""

from itertools import pairwise

from reportgen.render.figures import NOTHING, figure, value_of
from reportgen.report.records import Estimate, ReportData
from reportgen.report.records.risk import Band
from reportgen.wording import count, p_value, percent, printable, share, shorten, significant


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
    if size < 1e-9:
        return "0.0"
    text = f"{size:,.1f}" if size >= 1 else significant(size, 2)
    if value < 0:
        return f"−{text}"
    return f"+{text}" if sign else text


def _band_row(band: Band, report: ReportData) -> list[str]:
    row = [printable(shorten(band.label, 24)), band_range(band, report), count(band.rows), count(band.events)]
    row += [mean_score(band, report), figure(band.metrics["prevalence"].value, report.info("prevalence"))]
    if report.reading.probabilities:
        row.append(value_of(band.metrics["oe_ratio"] if band.support else None, report.info("oe_ratio")))
        row.append(NOTHING if band.p_value is None else p_value(band.p_value))
    return row


def _band_table(report: ReportData) -> list[list[str]]:
    events = "Events" if report.effective_rows is None else "Events by weight"
    headings = ["Grade" if report.bands[0].edges is None else "Band", "Scores", "Rows", events, "Mean score", "Rate"]
    if report.reading.probabilities:
        headings += ["O:E", "p-value"]
    return [headings, *(_band_row(band, report) for band in report.bands)]


def _with_limits(result: Estimate, sign: bool = False) -> str:
    value, low, high = (per_thousand(part or 0, sign) for part in (result.value, result.low, result.high))
    return f"{value} ({low} to {high})"


def _net_benefit_table(report: ReportData) -> list[list[str]]:
    rows = [
        [share(row.risk), _with_limits(row.model), per_thousand(row.treat_all), _with_limits(row.over_treat_all, True)]
        for row in report.net_benefit
    ]
    return [["Risk", "Net benefit per 1,000", "Treat all", "Over treating all"], *rows]


def brief_tables(report: ReportData) -> dict[str, list[list[str]]]:
    """By title, the tables that were asked for, as the terminal and a comment show them. Headings come first."""
    tables = {"Risk bands": _band_table(report)} if report.bands else {}
    if report.net_benefit and report.provenance.options.get("net_benefit"):
        tables["Net benefit"] = _net_benefit_table(report)
    return tables
