"""Where inputs live. Whatever a location names becomes files on this machine, which `formats` then reads."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from reportgen.addresses import Location, is_web, last_step, location_of, shown
from reportgen.errors import ReportError
from reportgen.inputs.formats.kinds import uncompressed_name
from reportgen.inputs.locations import local, patterns, revisions
from reportgen.inputs.locations.copying import copy_from
from reportgen.inputs.locations.local import STANDARD_INPUT
from reportgen.inputs.locations.located import Located
from reportgen.inputs.locations.mlflow_runs import Run, runs_of
from reportgen.inputs.locations.stores import matches, open_store, tables_at
from reportgen.report.records import InputFile
from reportgen.wording import printable

__all__ = [
    "STANDARD_INPUT",
    "Located",
    "Run",
    "locate",
    "matches",
    "record_of",
    "records_within_reach",
    "runs_of",
    "stem",
    "tables_at",
]

Given = str | os.PathLike[str]


def locate(given: Given, cleanup: ExitStack, beside: Location | None = None) -> Located:
    """`beside` is where the predictions are, which git:REV needs. Closing `cleanup` raises if a file has changed."""
    location = location_of(given)
    if isinstance(location, Path):
        return local.locate(location, str(given), cleanup)
    if revisions.is_revision(location):
        return revisions.locate(location, beside, cleanup)
    return copy_from(open_store(location), cleanup)


def record_of(given: Given, role: Any = "predictions", beside: Location | None = None) -> InputFile:
    with ExitStack() as cleanup:
        return locate(given, cleanup, beside).record(role)


def records_within_reach(given: Mapping[Any, Location | None]) -> list[InputFile]:
    """By role, of the inputs that can be read again, even if they cannot be parsed."""
    records = []
    for role, location in given.items():
        if location is not None and not (isinstance(location, Path) and local.is_stream(location)):
            with suppress(ReportError):
                records.append(record_of(location, role, given.get("predictions")))
    return records


def _stem_of_name(name: str) -> str:
    return uncompressed_name(PurePosixPath(name)).stem


def stem(given: Given) -> str:
    """A name for the model whose predictions are here. Nothing is fetched."""
    location = location_of(given)
    if str(location) == STANDARD_INPUT:
        return "stdin"
    if isinstance(location, Path) and local.is_pattern(location):
        folder, pattern = local.split_pattern(location)
        return printable(patterns.stem(pattern) or local.folder_name(folder))
    if isinstance(location, Path):
        return printable(local.folder_name(location) if location.is_dir() else _stem_of_name(location.name))
    if revisions.is_revision(location):
        return printable(_stem_of_name(PurePosixPath(revisions.parse(location).path or "baseline").name))
    prefix, pattern = patterns.split(PurePosixPath(shown(location)))
    if pattern and not is_web(location):
        return printable(patterns.stem(pattern) or prefix.name)
    return printable(_stem_of_name(last_step(location)))
