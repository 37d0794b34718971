"""What each stored report's release is called, and the order of the releases."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from reportgen.json_text import encodable
from reportgen.ordering import version_key
from reportgen.report.records import ReportData

_BEFORE_NUMBER = re.compile(r"(\D*?)v?\d", re.IGNORECASE)
_COMMIT = re.compile(r"(?<![a-z\d])(?=\d*[a-f])[a-f\d]{7,}(?![a-z\d])", re.IGNORECASE)
# Such as 31-01-2025, which does not sort as it is written.
_YEAR_LAST = re.compile(r"(?<![\d.-])(\d\d?[-._/]){1,2}(19|20)\d\d(?!\d)")


@dataclass(frozen=True)
class Stored:
    path: Path
    report: ReportData

    @property
    def name(self) -> str:
        return encodable(self.path.name)


def _shared_start(paths: Sequence[tuple[str, ...]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def _from_paths(stored: Sequence[Stored]) -> list[str]:
    """The parts of the paths that differ: v1 and v2 for v1/report.json and v2/report.json."""
    paths = [
        each.path.absolute().with_name(each.path.stem.removesuffix(".report") or "report").parts for each in stored
    ]
    start = _shared_start(paths)
    end = _shared_start([parts[start:][::-1] for parts in paths])
    return [encodable("/".join(parts[start : len(parts) - end] or parts[-1:])) for parts in paths]


def _namings(stored: Sequence[Stored]) -> Iterator[list[str]]:
    """The ways to name the releases that tell them all apart, best first."""
    versions = [each.report.card.version or "" for each in stored]
    names = [each.report.name for each in stored]
    files = _from_paths(stored)
    mixed = [version or file for version, file in zip(versions, files, strict=True)]
    for labels in (versions, names, files, mixed):
        if all(labels) and len(set(labels)) == len(labels):
            yield labels


def _are_versions(labels: Sequence[str]) -> bool:
    """They differ first in a number, which is no commit's hash."""
    starts = [_BEFORE_NUMBER.match(label) for label in labels]
    if not all(starts) or any(_YEAR_LAST.search(label) for label in labels):
        return False
    for label, start in zip(labels, starts, strict=True):
        commit = _COMMIT.search(label)
        if commit and start and commit.start() < start.end():
            return False
    return len({start[1].casefold() for start in starts if start}) == 1


def _numbered(labels: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return numbered


def in_order(stored: Sequence[Stored]) -> tuple[dict[str, Stored], Literal["version", "date"]]:
    """By label, oldest first. Reports without versions go by when they were built, and then as they were given."""
    namings = list(_namings(stored)) or [_numbered(_from_paths(stored))]
    for labels in namings:
        if _are_versions(labels):
            return dict(sorted(zip(labels, stored, strict=True), key=lambda pair: version_key(pair[0]))), "version"
    pairs = zip(namings[0], stored, strict=True)
    return dict(sorted(pairs, key=lambda pair: pair[1].report.provenance.created)), "date"
