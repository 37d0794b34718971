"""Where a stored report and a recomputed one differ, as JSON and in both directions."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from reportgen.wording import shorten

Place = tuple[str, ...]
UNCERTAINTY = ("low", "high", "method", "standard_error", "p_value")
_TOLERANCE = 1e-9
# They come last in a report, and are what a reader wants to hear of first.
_TOLD_FIRST = ("verdict", "gates", "findings")


@dataclass(frozen=True)
class Difference:
    place: Place  # such as ("classes", "fraud", "metrics", "recall", "low"): a list's item goes by its label or code
    stored: Any  # None where there is nothing
    today: Any
    method: str | None = None  # today's, of the estimate that holds it; "none" if that has no interval

    @property
    def path(self) -> str:
        return "/".join(self.place)

    @property
    def field(self) -> str:
        """Its name, which a list's items share."""
        return next(step for step in reversed(self.place) if not step.isdigit())

    def is_within(self, patterns: Iterable[str]) -> bool:
        """Whether it lies at or under one of these paths, in which * stands for anything."""
        return any(fnmatchcase(f"{self.path}/", f"{pattern}/*") for pattern in patterns)

    def __str__(self) -> str:
        return f"{self.path}: the report has {_shown(self.stored)}, the data give {_shown(self.today)}"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"{len(value):,} entries"
    return "nothing" if value is None else shorten(repr(value))


def _by_name(items: list[Any]) -> dict[str, Any] | None:
    """The items by their labels or codes, if each has one of its own."""
    names = [item.get("label", item.get("code")) if isinstance(item, dict) else None for item in items]
    if None in names or len(set(names)) < len(names):
        return None
    return dict(zip(map(str, names), items, strict=True))


def _alike(stored: Any, today: Any, renamed: Mapping[str, str]) -> bool:
    if isinstance(stored, int | float) and isinstance(today, int | float):
        is_count = isinstance(stored, int) and isinstance(today, int)
        return not is_count and math.isclose(stored, today, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE / 1000)
    if isinstance(today, str):
        for name, recorded in renamed.items():
            today = today.replace(name, recorded)
    return bool(stored == today)


def _in_lists(stored: list[Any], today: list[Any], renamed: Mapping[str, str], place: Place) -> Iterator[Difference]:
    old, new = _by_name(stored), _by_name(today)
    if old is not None and new is not None:
        yield from differences(old, new, renamed, place)
        shared_then, shared_now = [name for name in old if name in new], [name for name in new if name in old]
        if shared_then != shared_now:
            yield Difference((*place, "(order)"), ", ".join(shared_then), ", ".join(shared_now))
    elif len(stored) == len(today):
        for index, pair in enumerate(zip(stored, today, strict=True)):
            yield from differences(*pair, renamed, (*place, str(index)))
    else:
        yield Difference(place, stored, today)


def differences(
    stored: Any, today: Any, renamed: Mapping[str, str], place: Place = (), method: str | None = None
) -> Iterator[Difference]:
    """`renamed` has each file's recorded name, by its name today."""
    if stored == today:
        return
    if isinstance(stored, dict) and isinstance(today, dict):
        method = str(today["method"] or "none") if "method" in today else None
        for key in sorted(stored | today, key=lambda key: key not in _TOLD_FIRST):
            yield from differences(stored.get(key), today.get(key), renamed, (*place, key), method)
    elif isinstance(stored, list) and isinstance(today, list):
        yield from _in_lists(stored, today, renamed, place)
    elif not _alike(stored, today, renamed):
        yield Difference(place, stored, today, method)
