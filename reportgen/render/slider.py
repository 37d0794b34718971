"""The thresholds that a page's script searches, packed small."""

import math
from itertools import pairwise
from typing import Any

from reportgen.records import Amount
from reportgen.report.report import ReportData

_DIGITS = 10  # of a sum of weights


def _packed(amounts: list[Amount]) -> dict[str, Any]:
    """Rising amounts as the steps between them, in whole parts of a unit."""
    are_counts = all(isinstance(amount, int) for amount in amounts)
    parts = 1 if are_counts else 10.0 ** min(_DIGITS - math.ceil(math.log10(max(amounts))), 300)
    steps = [later - earlier for earlier, later in pairwise([0, *(round(amount * parts) for amount in amounts)])]
    return {"steps": steps, "parts": parts, "error": 0 if are_counts else 0.5 / parts}


def packed_frontier(report: ReportData) -> dict[str, Any] | None:
    """For targets.js. A report of an earlier release has none."""
    frontier = report.curves.frontier
    if frontier is None:
        return None
    counts = {"tp": _packed(frontier.tp), "fp": _packed(frontier.fp)}
    return {"threshold": frontier.threshold, **counts, "complete": frontier.complete}
