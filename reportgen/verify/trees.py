"""Comparing a stored report with a fresh one, as JSON and in both directions."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.report.records import ReportData
from reportgen.wording import shorten

Place = tuple[str, ...]
# What the owner stated, or what depends on the day and on the files' names.
NOT_RECOMPUTED = {"provenance", "card", "paper"}


def figures_of(report: ReportData) -> dict[str, Any]:
    return report.model_dump(mode="json", exclude=NOT_RECOMPUTED)


def _shown(value: Any) -> str:
    return "nothing" if value is None else shorten(repr(value))


def _name(item: Any, index: int) -> str:
    return str(item.get("label", item.get("code", index)) if isinstance(item, dict) else index)


@dataclass
class TreeComparison:
    renamed: Mapping[str, str] = field(default_factory=dict)  # each file's recorded name, by its name today
    tolerance: float = 1e-9

    def changes(self, stored: Any, fresh: Any, place: Place) -> Iterator[str]:
        if isinstance(stored, dict) and isinstance(fresh, dict):
            yield from self.changes_in_object(stored, fresh, place)
        elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
            for index, (old, new) in enumerate(zip(stored, fresh, strict=True)):
                yield from self.changes(old, new, (*place, _name(old, index)))
        elif isinstance(stored, list) and isinstance(fresh, list):
            yield f"{'/'.join(place)}: the report has {len(stored):,} entries, the data give {len(fresh):,}"
        elif not self._alike(stored, fresh):
            yield f"{'/'.join(place)}: the report has {_shown(stored)}, the data give {_shown(fresh)}"

    def changes_in_object(self, stored: dict[str, Any], fresh: dict[str, Any], place: Place) -> Iterator[str]:
        # The verdict, the gates and the findings come last in a report, and are what a reader wants to hear of first.
        for key in sorted(stored | fresh, key=lambda key: key not in ("verdict", "gates", "findings")):
            yield from self.changes(stored.get(key), fresh.get(key), (*place, key))

    def _alike(self, stored: Any, fresh: Any) -> bool:
        if stored == fresh:
            return True
        if isinstance(stored, int | float) and isinstance(fresh, int | float):
            is_count = isinstance(stored, int) and isinstance(fresh, int)
            return not is_count and math.isclose(stored, fresh, rel_tol=self.tolerance, abs_tol=self.tolerance / 1000)
        if isinstance(stored, str) and isinstance(fresh, str):
            for today, recorded in self.renamed.items():
                fresh = fresh.replace(today, recorded)
        return bool(stored == fresh)
