"""From an address to its store, and to the addresses of what is there."""

from pathlib import PurePath, PurePosixPath

from reportgen.addresses import is_web, shown
from reportgen.errors import ReportError
from reportgen.inputs.formats.folders import tables_among
from reportgen.inputs.locations.buckets import Bucket, WebServer
from reportgen.inputs.locations.copying import look_up
from reportgen.inputs.locations.mlflow_runs import RunFiles
from reportgen.inputs.locations.store import Store
from reportgen.wording import printable


def open_store(address: str) -> Store:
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
