"""What buckets, web servers, git revisions and MLflow runs share: files to list, and to copy before they are read."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath

from reportgen.addresses import has_query, last_step, shown
from reportgen.errors import ReportError
from reportgen.read.formats.files import DECOMPRESSORS, suffix_by_content, uncompressed_name
from reportgen.read.locations import folders
from reportgen.read.locations.folders import (
    LOGGED_FORMATS,
    LogFinder,
    LoggedFormat,
    glob_stem,
    nothing_matches,
    parts_among,
    split_glob,
)
from reportgen.read.locations.local import File, Located, changed, file_digest, no_data_files, scratch_folder
from reportgen.wording import printable, shorten

Listing = dict[str, object]  # each file's path in its store, and anything that changes when its bytes do
_PIECES = re.compile(r"[^/:@?#&=;]+")


def reason_of(error: object, address: str = "") -> str:
    """A client's own words, which may repeat the address, or one that it was sent on to, with its secrets."""
    text = re.sub(r"\?\S*=[^\s'\"]*", "", str(error))
    text = re.sub(r"[\w+]+://[^\s'\"]+", lambda found: shown(found[0]), text)
    secrets = set(_PIECES.findall(address)) - set(_PIECES.findall(shown(address)))
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "…", text)
    return printable(shorten(" ".join(text.split()), 300)).rstrip(".") or type(error).__name__


@contextmanager
def explaining(explain: Callable[[Exception], ReportError]) -> Iterator[None]:
    """Each client has failures of its own, which share no base class."""
    try:
        yield
    except (ReportError, MemoryError):
        raise
    except Exception as error:
        raise explain(error) from None


class Store(ABC):
    address: str  # as it was given, perhaps with a secret
    path: str  # what the address names within the store
    has_folders = True

    @property
    def title(self) -> str:
        return printable(shown(self.address))

    @abstractmethod
    def listing(self, path: str) -> Listing:
        """That file, or every file beneath that folder. Empty if there is neither."""

    @abstractmethod
    def download(self, targets: Mapping[str, Path]) -> None: ...

    def address_of(self, path: str) -> str | None:
        """Where another machine finds this file, if it can."""
        return None

    def model_name(self) -> str | None:
        """A better name for the model than its file's, if the store has one."""
        return None

    def matching(self, folder: str, pattern: str) -> Listing:
        """The files that match, and those beneath the folders that do."""
        from fsspec.utils import glob_translate

        matches = re.compile(glob_translate(pattern)).match

        def is_within_a_match(path: str) -> bool:
            name = PurePosixPath(path).relative_to(folder)
            return any(matches(str(each)) for each in (name, *name.parents[:-1]))

        return {path: version for path, version in self.listing(folder).items() if is_within_a_match(path)}

    def missing(self) -> ReportError:
        return ReportError(f"There is no file {self.title}. Check the address.")

    def explain(self, error: Exception) -> ReportError:
        reason = reason_of(error, self.address)
        return ReportError(f"Cannot read {self.title}: {reason}. Check the address and the connection.")

    def asking(self) -> AbstractContextManager[None]:
        return explaining(self.explain)

    def log_finder(self, given: PurePath, listing: Listing) -> LogFinder:
        """The listing shows the logs beneath the given folder. Only for it, and above it, is the store asked."""
        found: dict[PurePath, LoggedFormat | None] = {}

        def note_logs(paths: Listing) -> None:
            for path in map(PurePosixPath, paths):
                for each in LOGGED_FORMATS:
                    if path.match(each.log):
                        found[path.parent.parent] = each

        def log_in(folder: PurePath) -> LoggedFormat | None:
            if folder not in found and given.is_relative_to(folder):
                found[folder] = None
                for each in LOGGED_FORMATS:
                    note_logs(self._listing_if_allowed(str((folder / each.log).parent)))
            return found.get(folder)

        note_logs(listing)
        return log_in

    def _listing_if_allowed(self, path: str) -> Listing:
        """Leave to read a folder need not extend to those above it."""
        try:
            with self.asking():
                return self.listing(path)
        except ReportError:
            return {}


def look_up(store: Store) -> tuple[PurePosixPath, str, Listing]:
    """The folder, the pattern within it if the address is one, and the files. An exact name comes first."""
    folder, pattern = split_glob(PurePosixPath(store.path))
    with store.asking():
        if listing := store.listing(store.path):
            return PurePosixPath(store.path), "", listing
        if has_query(store.address) or not pattern:
            raise store.missing()
        if listing := store.matching(str(folder) if folder.parts else "", pattern):
            return PurePosixPath(folder), pattern, listing
    raise nothing_matches(store.title)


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
    names = parts_among(list(paths)) if pattern else folders.data_names(paths)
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
        name, stem = PurePosixPath(folder.name, pattern), glob_stem(pattern) or folder.name
        located = Located(printable(str(name)), printable(stem), store.title, files, has_parts=True)
    # A large object is fetched in ranges, and a folder file by file.
    if _versions(look_up(store)[2], folder, copied) != _versions(listing, folder, copied):
        raise changed(store.title)
    return located


def copy_from(store: Store, cleanup: ExitStack) -> Located:
    located = _file_or_parts(store, cleanup) if store.has_folders else _file(store, cleanup)
    return replace(located, address=store.title, stem=store.model_name() or located.stem)
