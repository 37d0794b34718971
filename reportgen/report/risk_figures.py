"""Bands and net benefit as named figures, which is how gates and the CSV file take them."""

from collections.abc import Iterator, Mapping

from reportgen.errors import ReportError, suggestion
from reportgen.report.records import Estimate, Metrics, ReportData
from reportgen.report.records.risk import Band, NetBenefit
from reportgen.wording import listing, quote

_OF_NET_BENEFIT = ("net_benefit", "over_treat_all")
# What a gate may name besides the metrics.
GATED_FIGURES = ("p_value", *_OF_NET_BENEFIT)
_EVERY = "*"


def _bare(**values: float | None) -> Metrics:
    return {name: Estimate(value=value) for name, value in values.items() if value is not None}


def _of_band(band: Band) -> Metrics:
    (lower, upper), (lowest, highest) = band.edges or (None, None), band.score_range or (None, None)
    counts = ("rows", "support", "events", "expected_events", "mean_score", "cumulative_rows", "cumulative_events")
    return (
        _bare(lower_edge=lower, upper_edge=upper, lowest_score=lowest, highest_score=highest)
        | _bare(**{name: getattr(band, name) for name in counts})
        | band.metrics
        | _bare(p_value=band.p_value)
    )


def _of_net_benefit(row: NetBenefit) -> Metrics:
    gains = {"net_benefit": row.model, "over_treat_all": row.over_treat_all}
    return gains | _bare(treat_all=row.treat_all, treated=row.treated)


def _gains_over_baseline(report: ReportData) -> dict[str, Mapping[str, Estimate]]:
    baseline = report.comparison.risks if report.comparison else None
    return {label: {"net_benefit": gain} for label, gain in baseline.net_benefit.items()} if baseline else {}


def risk_scopes(report: ReportData) -> Iterator[tuple[str, str | None, Mapping[str, Estimate]]]:
    """Scope, label and figures, for the CSV file."""
    if smooth := report.curves.smooth_calibration:
        yield "calibration_curve", None, _bare(e50=smooth.e50, e90=smooth.e90)
    yield from (("band", band.label, _of_band(band)) for band in report.bands)
    yield from (("net_benefit", row.label, _of_net_benefit(row)) for row in report.net_benefit)
    yield from (("net_benefit_difference", *each) for each in _gains_over_baseline(report).items())


def _named_bands(report: ReportData, wanted: str, gate: str) -> dict[str, Mapping[str, Estimate]]:
    if not report.bands:
        raise ReportError(f"The gate {gate} is on a band, so it needs --bands or --grade.")
    if wanted == _EVERY:
        return {band.label: _of_band(band) for band in report.bands if band.support}
    for band in report.bands:
        if band.label == wanted:
            return {wanted: _of_band(band)}
    hint = suggestion(wanted, [band.label for band in report.bands], "bands")
    raise ReportError(f"The gate {gate} names no band of this report. {hint}")


def _named_risks(report: ReportData, wanted: str, delta: bool, gate: str) -> dict[str, Mapping[str, Estimate]]:
    try:
        risk = float(wanted.removesuffix("%")) / (100 if wanted.endswith("%") else 1)
    except ValueError:
        risk = -1
    rows = [row for row in report.net_benefit if wanted == _EVERY or abs(row.risk - risk) < 1e-12]
    if not rows:
        known = listing((row.label for row in report.net_benefit), 10)
        has = f" This report has {known}." if known else ""
        raise ReportError(f"The gate {gate} must name a risk of --net-benefit, as in net_benefit[0.1].{has}")
    gains = _gains_over_baseline(report)
    return {row.label: gains.get(row.label, {}) if delta else _of_net_benefit(row) for row in rows}


def gated_parts(
    report: ReportData, text: str, metric: str, label: str | None, delta: bool
) -> dict[str, Mapping[str, Estimate]]:
    """The bands or risks that a gate names, by label. Nothing if the gate is of another kind."""
    if metric in _OF_NET_BENEFIT:
        return _named_risks(report, (label or "").strip(), delta, quote(text))
    kind, equals, wanted = (label or "").partition("=")
    is_class = any(result.label == label for result in report.classes)
    if not equals or kind.strip().lower() not in ("band", "grade") or is_class:
        if metric == "p_value":
            raise ReportError(f"The gate {quote(text)} must name a band, as in p_value[band=3] or p_value[band=*].")
        return {}
    if delta:
        raise ReportError(f"The gate {quote(text)} is on a band, which has no difference from the baseline.")
    parts = _named_bands(report, wanted.strip(), quote(text))
    if not any(metric in figures for figures in parts.values()):
        has = (
            "prevalence, oe_ratio and p_value" if report.reading.probabilities else "only prevalence, their event rate"
        )
        raise ReportError(f"The gate {quote(text)} names no figure of a band. These bands have {has}.")
    return parts
