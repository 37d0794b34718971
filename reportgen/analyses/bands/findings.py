"""Does the event rate rise from each band to the next?"""

from reportgen.analyses.bands import Band, Inversion
from reportgen.report.findings.rules import Observation, rule
from reportgen.report.report import ReportData
from reportgen.wording import adjusted_p, counted, quote, share


def _bands(inversion: Inversion, report: ReportData) -> tuple[Band, Band]:
    by_label = {band.label: band for band in report.bands}
    return by_label[inversion.safer], by_label[inversion.riskier]


def _is_large(inversion: Inversion, report: ReportData) -> bool:
    safer, riskier = (band.rate for band in _bands(inversion, report))
    least = report.limits.gap_size
    return safer >= least * riskier or 1 - riskier >= least * (1 - safer)


def _name(band: Band) -> str:
    return f"grade {quote(band.label)}" if band.edges is None else f"band {band.label}"


@rule("warning")
def bands_out_of_order(report: ReportData) -> Observation | None:
    if not report.band_inversions:
        return None
    large = [each for each in report.band_inversions if _is_large(each, report)]
    clearest, *others = large or report.band_inversions
    safer, riskier = _bands(clearest, report)
    kind = "grade" if safer.edges is None else "band"
    message = (
        f"The scores call {_name(riskier)} riskier than {_name(safer)}, but its event rate is {share(riskier.rate)} "
        f"against {share(safer.rate)} {adjusted_p(clearest.p_value)}."
    )
    if others:
        message += f" {counted(len(others), 'more pair is', 'more pairs are')} out of order."
    if not large:
        advice = "So small a reversal matters only where the two are treated very differently."
        return Observation(f"The {kind}s are out of order, by too little to matter", message, advice, "note")
    return Observation(
        f"A riskier {kind} has a lower event rate",
        message,
        "Recalibrating keeps the order, so it will not mend this. First check for overrides, and whether the riskier "
        "rows were treated or screened in a way that prevents the event.",
        gist=f"{_name(riskier)} has a lower event rate than {_name(safer)}, which it calls safer",
        parts=[safer.label, riskier.label],
    )
