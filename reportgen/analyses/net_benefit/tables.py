"""Net benefit as the text of table cells."""

from reportgen.records import Estimate
from reportgen.render.decimals import Numerals
from reportgen.render.figures import value_of
from reportgen.report.report import ReportData
from reportgen.wording import share, significant


def per_thousand(value: float, sign: bool = False) -> str:
    """A net benefit, in cases for each 1,000 rows."""
    return Numerals.of(_per_thousand(value, sign), "net benefit", 1000 * value)


def _per_thousand(value: float, sign: bool) -> str:
    size = abs(1000 * value)
    if size < 1e-9:
        return "0.0"
    text = f"{size:,.1f}" if size >= 1 else significant(size, 2)
    if value < 0:
        return f"−{text}"
    return f"+{text}" if sign else text


def _with_limits(result: Estimate, sign: bool = False) -> str:
    value, low, high = (per_thousand(part or 0, sign) for part in (result.value, result.low, result.high))
    return f"{value} ({low} to {high})"


def net_benefit_table(report: ReportData) -> list[list[str]]:
    names = list(report.net_benefit[0].metrics)
    rows = [
        [
            share(row.risk),
            _with_limits(row.model),
            per_thousand(row.treat_all),
            _with_limits(row.over_treat_all, True),
            *(value_of(row.metrics[name], report.info(name)) for name in names),
        ]
        for row in report.net_benefit
    ]
    titles = [report.info(name).title.replace("Precision in deployment", "In deployment") for name in names]
    return [["Risk", "Net benefit per 1,000", "Treat all", "Over treating all", *titles], *rows]
