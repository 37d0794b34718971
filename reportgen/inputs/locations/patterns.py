"""Globs, whose matches are the parts of one table."""

import re
from collections.abc import Sequence
from pathlib import PurePath, PurePosixPath

from reportgen.errors import ReportError
from reportgen.inputs.formats.folders import data_names, in_listing_order

_WILDCARD = re.compile(r"[*?]|\[.+?\]")


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def split(pattern: PurePath) -> tuple[PurePath, str]:
    """The folder that holds every match, and the pattern within it."""
    steps = pattern.parts
    first = next((place for place, step in enumerate(steps) if has_wildcard(step)), len(steps))
    return type(pattern)(*steps[:first]), "/".join(steps[first:])


def stem(pattern: str) -> str:
    """What the matches' names begin with: forest for forest_*.csv."""
    return _WILDCARD.split(pattern)[0].rstrip("-_=. ")


def parts_among(matched: Sequence[PurePath]) -> list[PurePosixPath]:
    """A pattern may also pick files whose ending says nothing, such as *.out."""
    return data_names(matched) or in_listing_order(matched)


def nothing_matches(pattern: str) -> ReportError:
    return ReportError(f"There is no file that matches {pattern}. Check the pattern.")
