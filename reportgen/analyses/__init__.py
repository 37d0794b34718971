"""The list of analyses, and the options and results that they add up to. analysis.py says what one is."""

from reportgen.analyses import (
    auto_accept,
    bands,
    calibration,
    comparison,
    copies,
    drift,
    groups,
    impact,
    mistakes,
    net_benefit,
    parity,
    parts,
    recalibration,
    residuals,
    runs,
    scan,
    thresholds,
)
from reportgen.analyses.analysis import Analysis
from reportgen.records import Performance

# Each may read what those before it have added.
ANALYSES: tuple[Analysis, ...] = (
    groups.GroupAnalysis(),
    runs.RunAnalysis(),
    thresholds.ThresholdAnalysis(),
    parity.ParityAnalysis(),
    calibration.CalibrationAnalysis(),
    residuals.ResidualAnalysis(),
    auto_accept.AutoAcceptAnalysis(),
    recalibration.RecalibrationAnalysis(),
    bands.BandAnalysis(),
    net_benefit.NetBenefitAnalysis(),
    impact.ImpactAnalysis(),
    scan.ScanAnalysis(),
    drift.DriftAnalysis(),
    mistakes.MistakeAnalysis(),
    copies.CopyAnalysis(),
    parts.PartAnalysis(),
    comparison.ComparisonAnalysis(),
)


# Pydantic lists the fields of the last base first, so these two run backwards.
class AnalysisOptions(
    comparison.ComparisonOptions,
    drift.DriftOptions,
    net_benefit.NetBenefitOptions,
    bands.BandOptions,
    auto_accept.AutoAcceptOptions,
    thresholds.ThresholdOptions,
    scan.ScanOptions,
    impact.ImpactOptions,
    mistakes.MistakeOptions,
    groups.GroupOptions,
):
    pass


class Results(
    comparison.ComparisonResults,
    parts.PartResults,
    copies.CopyResults,
    mistakes.MistakeResults,
    drift.DriftResults,
    scan.ScanResults,
    impact.ImpactResults,
    net_benefit.NetBenefitResults,
    bands.BandResults,
    auto_accept.AutoAcceptResults,
    recalibration.RecalibrationResults,
    residuals.ResidualResults,
    calibration.CalibrationResults,
    parity.ParityResults,
    thresholds.ThresholdResults,
    runs.RunResults,
    groups.GroupResults,
    Performance,
):
    """The figures of one model."""
