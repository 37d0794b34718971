"""Where inputs live. Whatever a location names becomes files on this machine, which `formats` then reads."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from reportgen.addresses import Location, bare, is_web, last_step, location_of, shown
from reportgen.errors import ReportError
from reportgen.read.formats.files import uncompressed_name
from reportgen.read.locations import local, revisions
from reportgen.read.locations.folders import glob_stem, split_glob, tables_among
from reportgen.read.locations.local import STANDARD_INPUT, File, Located, changed, file_digest
from reportgen.read.locations.stores import Store, copy_from, look_up, with_suffixes
from reportgen.read.table.blocks import Block, Part
from reportgen.records import InputFile
from reportgen.wording import printable

Given = str | os.PathLike[str]


def locate(given: Given, cleanup: ExitStack, beside: Location | None = None, here: Path | None = None) -> Located:
    """Closing `cleanup` raises if a file has changed.

    git:REV goes by `beside`, where the predictions are, and git:REV:PATH by `here`, the user's working folder.
    """
    location = location_of(given)
    if isinstance(location, Path):
        return local.locate(location, str(given), cleanup)
    if revisions.is_revision(location):
        return revisions.locate(location, beside, here or Path.cwd(), cleanup)
    return copy_from(open_store(location), cleanup)


@dataclass(frozen=True)
class Copies:
    """Locates inputs for a batch, which reads each several times and fetches it once."""

    keeper: ExitStack | None = None  # the copies last until it closes; without it, none is kept
    here: Path = field(default_factory=Path.cwd)
    kept: dict[Location, Located] = field(default_factory=dict)

    def locate(self, location: Location, cleanup: ExitStack, beside: Location | None = None) -> Located:
        is_remote = isinstance(location, str) and not revisions.is_revision(location)
        if is_remote and self.keeper is not None and location not in self.kept:
            self.kept[location] = locate(location, self.keeper)
        copy = self.kept.get(location)
        if copy and all(file.path.exists() for file in copy.files):  # a worker on another machine fetches its own
            return copy
        return locate(location, cleanup, beside, self.here)

    def for_worker(self, locations: Iterable[Location]) -> "Copies":
        return Copies(None, self.here, {place: self.kept[place] for place in locations if place in self.kept})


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
        return printable(glob_stem(pattern) or local.folder_name(folder))
    if isinstance(location, Path):
        return printable(local.folder_name(location) if location.is_dir() else _stem_of_name(location.name))
    if revisions.is_revision(location):
        return printable(_stem_of_name(PurePosixPath(revisions.parse(location).path or "baseline").name))
    prefix, pattern = split_glob(PurePosixPath(bare(location)))
    if pattern and not is_web(location):
        return printable(glob_stem(pattern) or prefix.name)
    return printable(_stem_of_name(last_step(location)))


def open_store(address: str) -> Store:
    from reportgen.read.locations.buckets import Bucket, WebServer
    from reportgen.read.locations.mlflow_runs import RunFiles

    if address.lower().startswith("mlflow:"):
        raise ReportError(
            f"{printable(shown(address))} is an experiment, which `reportgen batch` takes. "
            "Name one run's file as runs:/RUN/PATH."
        )
    if address.lower().startswith("runs:"):
        return RunFiles(address)
    return WebServer(address) if is_web(address) else Bucket(address)


def tables_at(address: str) -> list[str]:
    """The address of each table beneath a folder, or that a pattern matches: a file, or a folder of parts."""
    if address.lower().startswith("git:") or is_web(address):
        return [address]
    store = open_store(address)
    folder, pattern, listing = look_up(store)
    if list(listing) == [store.path]:
        return [address]
    names = [PurePosixPath(path).relative_to(folder) for path in listing]
    tables = tables_among(folder, names, store.log_finder(folder, listing))
    if pattern:
        # A pattern that names files means each of them, whatever they are called.
        depth = len(PurePosixPath(pattern).parts)
        named: list[PurePath] = [
            folder / name for name in sorted(names) if len(name.parts) == depth and name.match(pattern)
        ]
        tables = named if len(named) == len(names) and "." in pattern else tables
    return [found for table in tables if (found := store.address_of(str(table)))]


def matches(pattern: str) -> list[str]:
    """The address of each file and folder that a pattern matches, as a shell would give them."""
    if pattern.lower().startswith("git:") or is_web(pattern):
        raise ReportError(f"{printable(shown(pattern))} cannot be listed. Name each file, or give a manifest.")
    store = open_store(pattern)
    folder, within, listing = look_up(store)
    depth = None if "**" in within else len(folder.parts) + len(PurePosixPath(within).parts)
    paths = sorted({PurePosixPath(*PurePosixPath(path).parts[:depth]) for path in listing})
    return [found for path in paths if (found := store.address_of(str(path)))]


@dataclass(frozen=True)
class _Fetchable:
    part: Any  # a Part that reads its `path`
    file: File

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def header(self) -> Sequence[str]:
        return list(self.part.header)

    @property
    def notes(self) -> Sequence[str]:
        return list(self.part.notes)

    def blocks(self, columns: Sequence[str], rows: int | None = None) -> Iterator[Block]:
        if self.file.path.exists():
            yield from self.part.blocks(columns, rows)
            return
        with TemporaryDirectory(prefix="reportgen-", ignore_cleanup_errors=True) as scratch:
            yield from replace(self.part, path=self._fetch(Path(scratch) / "part")).blocks(columns, rows)

    def _fetch(self, copy: Path) -> Path:
        assert self.file.address is not None
        store = open_store(self.file.address)
        with store.asking():
            store.download({store.path: copy})
        if file_digest(copy) != self.file.known_digest:
            raise changed(store.title)
        return with_suffixes(copy, self.file.relative)


def fetchable(part: Part, file: File) -> Part:
    """A part that was read whole, such as a workbook's, has no path and takes its rows along."""
    return _Fetchable(part, file) if file.address and hasattr(part, "path") else part
