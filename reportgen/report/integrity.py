"""Faults in a stored report that its records' types allow, and that no release wrote."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from reportgen.json_text import encodable
from reportgen.report.records import DecisionCurve, Line, ReportData, Sweep
from reportgen.report.records.frontier import Frontier

_LARGEST_COUNT = 10**300


def _faults(value: Any, place: str) -> Iterator[str]:
    if isinstance(value, Line | Sweep | Frontier | DecisionCurve):
        # A list that a later release added is empty in an older report.
        required = (name for name, field in type(value).model_fields.items() if field.is_required())
        if len({len(getattr(value, name)) for name in required}) > 1:
            yield f"{place}: its lists differ in length"
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _faults(key, place)
            yield from _faults(item, f"{place}/{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if not isinstance(item, float):
                yield from _faults(item, f"{place}/{index}")
    elif isinstance(value, str) and encodable(value) != value:
        yield f"{place}: it holds half of a character"
    elif isinstance(value, int) and abs(value) > _LARGEST_COUNT:
        yield f"{place}: the number is too large"


def first_fault(report: ReportData) -> str | None:
    if not 0.5 <= report.confidence <= 0.999:
        return "confidence: it is outside 0.5 to 0.999"
    classes = range(len(report.classes))
    if not all(cell.truth in classes and cell.predicted in classes for cell in report.confusion):
        return "confusion: a cell names no class"
    return next((fault.removeprefix("/") for fault in _faults(report, "")), None)
