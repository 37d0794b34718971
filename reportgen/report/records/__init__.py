"""The report as frozen, typed records. Their JSON is a stored format: add fields, never change one.

The records that most stages need are gathered here. Those of one feature are imported from its own file.
"""

from reportgen.report.records.classes import ClassResult, ConfusionCell, Mistake
from reportgen.report.records.comparison import Changes, ClassChange, Comparison
from reportgen.report.records.curves import CalibrationBin, Curves, DecisionCurve, Histogram, OperatingPoint, Sweep
from reportgen.report.records.figures import (
    AVERAGES,
    Amount,
    Counts,
    Difference,
    Estimate,
    Line,
    MetricInfo,
    Metrics,
    Record,
    metric_info,
    split_average,
)
from reportgen.report.records.groups import CalibrationGap, Disparity, Group, GroupGap, Spread, TradeOff
from reportgen.report.records.reading import Reading, RepeatedSubjects, StrayAnswer
from reportgen.report.records.report import FORMAT, ReportData, Results
from reportgen.report.records.statements import Finding, Gate, InputFile, ModelCard, Provenance, Verdict

__all__ = [
    "AVERAGES",
    "FORMAT",
    "Amount",
    "CalibrationBin",
    "CalibrationGap",
    "Changes",
    "ClassChange",
    "ClassResult",
    "Comparison",
    "ConfusionCell",
    "Counts",
    "Curves",
    "DecisionCurve",
    "Difference",
    "Disparity",
    "Estimate",
    "Finding",
    "Gate",
    "Group",
    "GroupGap",
    "Histogram",
    "InputFile",
    "Line",
    "MetricInfo",
    "Metrics",
    "Mistake",
    "ModelCard",
    "OperatingPoint",
    "Provenance",
    "Reading",
    "Record",
    "RepeatedSubjects",
    "ReportData",
    "Results",
    "Spread",
    "StrayAnswer",
    "Sweep",
    "TradeOff",
    "Verdict",
    "metric_info",
    "split_average",
]
