"""Copying an input from its store. Both the figures and the digest then come from the one copy."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath

from reportgen.addresses import last_step
from reportgen.inputs.formats import folders
from reportgen.inputs.formats.kinds import suffix_by_content, uncompressed_name
from reportgen.inputs.formats.streams import DECOMPRESSORS
from reportgen.inputs.locations import patterns
from reportgen.inputs.locations.local import scratch_folder
from reportgen.inputs.locations.located import File, Located, changed, file_digest, no_data_files
from reportgen.inputs.locations.store import Listing, Store
from reportgen.wording import printable


def look_up(store: Store) -> tuple[PurePosixPath, str, Listing]:
    """The folder, the pattern within it if the address is one, and the files. An exact name comes first."""
    folder, pattern = patterns.split(PurePosixPath(store.path))
    with store.asking():
        if listing := store.listing(store.path):
            return PurePosixPath(store.path), "", listing
        has_query = "://" in store.address and "?" in store.address
        if has_query or not pattern:
            raise store.missing()
        if listing := store.matching(str(folder) if folder.parts else "", pattern):
            return PurePosixPath(folder), pattern, listing
    raise patterns.nothing_matches(store.title)


def with_suffixes(copy: Path, name: PurePosixPath) -> Path:
    """A web server may pack or unpack a file on the way, so the bytes alone say whether it is compressed."""
    named = uncompressed_name(name).suffix
    packed = suffix_by_content(copy, name.name)
    suffixes = (named if re.fullmatch(r"\.\w{1,10}", named) else "") + (packed if packed in DECOMPRESSORS else "")
    return copy.rename(copy.with_name(copy.name + suffixes))


def _copies(store: Store, names: dict[str, PurePosixPath], prefix: str, cleanup: ExitStack) -> list[File]:
    # Numbered, since a store's names need not be legal or harmless here.
    scratch = scratch_folder(cleanup)
    targets = {path: scratch / str(number) for number, path in enumerate(names)}
    with store.asking():
        store.download(targets)
    files = []
    for path, name in names.items():
        copy = with_suffixes(targets[path], name)
        files.append(File(copy, name, printable(f"{prefix}{name}"), store.address_of(path), file_digest(copy)))
    return files


def _parts(store: Store, folder: PurePosixPath, pattern: str, listing: Listing) -> dict[str, PurePosixPath]:
    paths = {PurePosixPath(path).relative_to(folder): path for path in listing}
    names = patterns.parts_among(list(paths)) if pattern else folders.data_names(paths)
    folders.refuse_logged_tables(folder, names, store.log_finder(folder, listing))
    if not names:
        raise no_data_files(store.title)
    return {paths[name]: name for name in names}


def _versions(listing: Listing, folder: PurePosixPath, copied: set[str]) -> Listing:
    """Of the files that matter: a log or a report may well be written beside them meanwhile."""
    data = set(folders.data_names(PurePosixPath(path).relative_to(folder) for path in listing))
    return {
        path: version
        for path, version in listing.items()
        if path in copied or PurePosixPath(path).relative_to(folder) in data
    }


def _file(store: Store, cleanup: ExitStack) -> Located:
    name = PurePosixPath(last_step(store.address if "://" in store.address else store.path))
    files = _copies(store, {store.path: name}, "", cleanup)
    return Located(printable(name.name), printable(uncompressed_name(name).stem), store.title, files)


def _file_or_parts(store: Store, cleanup: ExitStack) -> Located:
    folder, pattern, listing = look_up(store)
    if list(listing) == [store.path]:
        copied, located = set(listing), _file(store, cleanup)
    else:
        names = _parts(store, folder, pattern, listing)
        copied, files = set(names), _copies(store, names, "" if pattern else f"{folder.name}/", cleanup)
        name, stem = PurePosixPath(folder.name, pattern), patterns.stem(pattern) or folder.name
        located = Located(printable(str(name)), printable(stem), store.title, files, has_parts=True)
    # A large object is fetched in ranges, and a folder file by file.
    if _versions(look_up(store)[2], folder, copied) != _versions(listing, folder, copied):
        raise changed(store.title)
    return located


def copy_from(store: Store, cleanup: ExitStack) -> Located:
    located = _file_or_parts(store, cleanup) if store.has_folders else _file(store, cleanup)
    return replace(located, address=store.title, stem=store.model_name() or located.stem)
